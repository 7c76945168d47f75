"""Write the folded hint and solution below each exercise cell, from the definitions in exercises/.

python -m tools.fold_solutions [01 05 ...]
"""

import sys
from pathlib import Path

import nbformat

from mnistlib.exercises.definition import (
    Exercise,
    fold_text,
    get_exercise_name,
    get_source_directory,
    read_exercises,
)


def update_folded_cells(path: Path, exercises: dict[str, Exercise]) -> nbformat.NotebookNode:
    """The notebook at `path`, with an up-to-date folded cell after each exercise cell, and no other."""
    notebook = nbformat.read(path, 4)
    folded_cells = {cell.metadata.solution: cell for cell in notebook.cells if "solution" in cell.metadata}
    cells = []
    for cell in notebook.cells:
        if "solution" not in cell.metadata:
            cells.append(cell)
        if name := get_exercise_name(cell):
            if name not in exercises:
                raise ValueError(f"{path}: no file in exercises/ defines the exercise {name}")
            new_cell = nbformat.v4.new_markdown_cell(id=f"solution-{name}", metadata={"solution": name})
            cells.append(folded_cells.get(name, new_cell))
            sections = {"Hint": exercises[name].hint, "Solution": f"```python\n{exercises[name].source}```"}
            cells[-1].source = "\n\n".join(fold_text(*section) for section in sections.items() if section[1])
    notebook.cells = cells
    return notebook


def main() -> None:
    """Update the notebooks whose names start with the arguments, or all of them."""
    exercises = read_exercises(get_source_directory())
    for path in sorted(get_source_directory().glob("*.ipynb")):
        if path.name.startswith(tuple(sys.argv[1:]) or ""):
            notebook = update_folded_cells(path, exercises)
            if notebook != nbformat.read(path, 4):
                nbformat.write(notebook, path)
                print(f"Updated {path.name}")


if __name__ == "__main__":
    main()
