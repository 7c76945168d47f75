"""Gives the learner their own copies of the notebooks, and opens them in JupyterLab.

A notebook's edition is a hash of its cells' sources, so running and saving it does not count as an edit.
"""

import hashlib
import json
from pathlib import Path

import nbformat
from nbformat.sign import NotebookNotary
from tornado.websocket import WebSocketHandler

from .runtime.files import atomic_write, wrap_file_errors

DEFAULT_DIRECTORY = Path("mnistlib-course")
START_PAGE = "start_here.ipynb"
MANIFEST_NAME = ".mnistlib-editions.json"  # for each notebook, the editions copied to this directory
# Release 0.1 wrote no manifest.
RELEASE_0_1_EDITIONS = {
    "01_loading_mnist.ipynb": ["d2b1b98f0ffb"],
    "02_one_neuron.ipynb": ["2a1223c22fbb"],
    "03_forward_pass.ipynb": ["20b725a62067"],
    "04_backpropagation.ipynb": ["69c705de555e"],
    "05_training_curves.ipynb": ["67af9ec37c8a"],
    "06_confusion_matrices.ipynb": ["df5a5b42eb18"],
    "07_training_better.ipynb": ["5b4462171ee6"],
    "08_convolutions.ipynb": ["c84f11752c5f"],
    "09_from_ink_to_mnist.ipynb": ["9bf4074bd0f7"],
    "10_drawing_pad.ipynb": ["2baa01698d78"],
}


def open_course(directory: Path | None, jupyter_options: list[str]) -> None:
    """Bring the notebooks in `directory` up to date, and run JupyterLab there."""
    from jupyterlab.labapp import main as run_jupyterlab

    directory, source_directory = (directory or DEFAULT_DIRECTORY).expanduser(), get_source_directory()
    if directory.resolve() != source_directory.resolve():
        for message in copy_notebooks(source_directory, directory):
            print(message)
    # Jupyter restores widgets after a page reload only in trusted notebooks. This trusts the course
    # as it is in `source_directory`, and no other file in `directory`.
    notary = NotebookNotary()
    for path in source_directory.glob("*.ipynb"):
        notary.sign(nbformat.read(path, nbformat.NO_CONVERT))
    print(f"Your copy of the course is in {directory.resolve()}", flush=True)
    disable_nagle_algorithm()
    run_jupyterlab([str(directory), f"--LabApp.default_url=/lab/tree/{START_PAGE}", *jupyter_options])


def disable_nagle_algorithm() -> None:
    """Make this process's Jupyter server send each websocket message at once (TCP_NODELAY).

    A kernel replies to every widget event with a status message first. By default, TCP holds the
    answer that follows until the browser acknowledges that message, which takes up to 40 ms.
    Jupyter has no setting for this, but its handlers call Tornado's `open`, which is otherwise empty.
    """
    WebSocketHandler.open = lambda self, *args, **kwargs: self.set_nodelay(True)  # type: ignore[method-assign]


def get_source_directory() -> Path:
    """The shipped notebooks: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parent
    return package / "notebooks" if (package / "notebooks").is_dir() else package.parent / "notebooks"


def copy_notebooks(source_directory: Path, directory: Path) -> list[str]:
    """Copy missing notebooks, and replace unedited old editions. Returns a message for each update.

    An edited notebook is never replaced: a new edition is written beside it, once.
    """
    directory.mkdir(parents=True, exist_ok=True)
    manifest_path, messages = directory / MANIFEST_NAME, []
    with wrap_file_errors(manifest_path):
        manifest = json.loads(manifest_path.read_bytes()) if manifest_path.exists() else {}
    for source in sorted(source_directory.glob("*.ipynb")):
        target, edition = directory / source.name, compute_edition(source)
        copied_editions = manifest.get(source.name, RELEASE_0_1_EDITIONS.get(source.name, []))
        manifest[source.name] = list(dict.fromkeys([*copied_editions, edition]))
        if target.exists():
            target_edition = compute_edition(target)
            if target_edition == edition:
                continue
            if target_edition in copied_editions:
                messages.append(f"Updated {target.name}")
            else:
                target = target.with_suffix(f".new-{edition[:6]}.ipynb")
                if edition in copied_editions or target.exists():
                    continue
                messages.append(f"Kept your {source.name}; its new edition is {target.name}")
        with atomic_write(target) as file:
            file.write(source.read_bytes())
    with atomic_write(manifest_path) as file:
        file.write(json.dumps(manifest, indent=1).encode())
    return messages


def compute_edition(path: Path) -> str:
    """A hash of the cells' sources, or "" if the file is not a readable notebook."""
    try:
        sources = ["".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"]]
    except (ValueError, LookupError, TypeError):
        return ""
    return hashlib.sha256(json.dumps(sources).encode()).hexdigest()[:12]
