"""The glossary defines every bold term of the course, and links each entry to a notebook that uses it.

`**text**` is a term unless it ends in punctuation, as a run-in heading does. Other bold text, such as the
name of a button, is written `__text__`.
"""

import re
from pathlib import Path

import nbformat
import pytest

NOTEBOOK_DIRECTORY = Path(__file__).parents[1] / "notebooks"
PATHS = sorted([*NOTEBOOK_DIRECTORY.glob("*.ipynb"), *NOTEBOOK_DIRECTORY.glob("projects/*.ipynb")])


def read_markdown(path):
    return "\n\n".join(cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "markdown")


def read_entries():
    """Each row's (names, notebook path). The first column separates synonyms with commas."""
    glossary = read_markdown(NOTEBOOK_DIRECTORY / "glossary.ipynb")
    rows = re.findall(r"^\| (.+?) \|.*\]\((.+?\.ipynb)\)", glossary, re.MULTILINE)
    return [(names.lower().split(", "), NOTEBOOK_DIRECTORY / target) for names, target in rows]


def find_bold_terms(markdown):
    prose = re.sub(r"(`+).+?\1", "code", markdown, flags=re.DOTALL)  # in code, ** is a power
    return [text for text in re.findall(r"\*\*(.+?)\*\*", prose) if not text.endswith(tuple(".:?!"))]


def get_inflections(term):
    return {term.lower() + suffix for suffix in ("", "s", "es")}


def find_undefined_terms(markdown, names):
    defined_forms = set().union(*map(get_inflections, names))
    return [term for term in find_bold_terms(markdown) if not get_inflections(term) & defined_forms]


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("A **kernel** has a **stride**.", ["stride"]),
        ("**Kernels**, **classes** and one **logit**", []),
        ("**1.** **Draw slowly.** **Hint:** press __Train__", []),
        ("`a ** 2 + b ** 2`\n```python\na**2 + b**2\n```\n**stride**", ["stride"]),
    ],
)
def test_only_unpunctuated_bold_prose_needs_a_definition(markdown, expected):
    assert find_undefined_terms(markdown, ["kernel", "class", "logits"]) == expected


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_glossary_defines_every_bold_term(path):
    names = [name for names, _ in read_entries() for name in names]
    undefined_terms = find_undefined_terms(read_markdown(path), names)
    assert undefined_terms == [], "add each to glossary.ipynb, or write it as __text__ if it is not a term"


def test_each_entry_links_to_a_notebook_that_uses_it():
    texts = {path: read_markdown(path).lower() for path in PATHS}
    assert [names for names, path in read_entries() if not any(name in texts[path] for name in names)] == []


def test_entries_are_sorted_and_distinct():
    first_names = [names[0] for names, _ in read_entries()]
    assert len(first_names) > 100 and first_names == sorted(set(first_names))
