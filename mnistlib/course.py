"""Gives the learner their own copy of the course, and opens it in JupyterLab.

A notebook's checksum covers only its cells' sources, so running and saving it does not count as an edit.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import nbformat
from nbformat.sign import NotebookNotary
from tornado.websocket import WebSocketHandler

from .exercises.definition import get_source_directory
from .runtime.files import atomic_write

DEFAULT_DIRECTORY = Path("mnistlib-course")
START_PAGE = "start_here.ipynb"
MANIFEST_NAME = ".mnistlib-editions.json"  # for each file, the checksums of the versions copied here
EXCLUDED_PREFIXES = (".", "__pycache__", "my_")  # running the course in place writes these
NEW_VERSIONS_TEXT = """\
> **Some files that you edited have new versions.** Your own files are unchanged, and the other links on \
this page lead to them. To switch, copy your work into the new version, and give it the old file's name.
>
"""
# Release 0.1 wrote no manifest.
RELEASE_0_1_CHECKSUMS = {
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
    """Bring the course in `directory` up to date, and run JupyterLab there."""
    from jupyterlab.labapp import main as run_jupyterlab

    directory, source_directory = (directory or DEFAULT_DIRECTORY).expanduser(), get_source_directory()
    start_page = START_PAGE
    if directory.resolve() != source_directory.resolve():
        start_page = copy_course(source_directory, directory)
    # Jupyter restores widgets after a page reload only in trusted notebooks. This trusts the course
    # as it is in `source_directory`, and no other file in `directory`.
    notary = NotebookNotary()
    for name in list_course_files(source_directory):
        if name.endswith(".ipynb"):
            notary.sign(nbformat.read(source_directory / name, nbformat.NO_CONVERT))
    print(f"Your copy of the course is in {directory.resolve()}", flush=True)
    with disable_nagle_algorithm():
        run_jupyterlab([str(directory), f"--LabApp.default_url=/lab/tree/{start_page}", *jupyter_options])


@contextmanager
def disable_nagle_algorithm() -> Iterator[None]:
    """Within the block, this process's Jupyter server sends each websocket message at once (TCP_NODELAY).

    A kernel replies to every widget event with a status message first. By default, TCP holds the
    answer that follows until the browser acknowledges that message, which takes up to 40 ms.
    Jupyter has no setting for this, but its handlers call Tornado's `open`, which is otherwise empty.
    """
    original_open = WebSocketHandler.open
    WebSocketHandler.open = lambda self, *args, **kwargs: self.set_nodelay(True)  # type: ignore[method-assign]
    try:
        yield
    finally:
        WebSocketHandler.open = original_open  # type: ignore[method-assign]


def list_course_files(source_directory: Path) -> list[str]:
    """The relative path of each notebook, exercise file and project file."""
    paths = [path.relative_to(source_directory) for path in source_directory.rglob("*") if path.is_file()]
    return sorted(
        p.as_posix() for p in paths if not any(part.startswith(EXCLUDED_PREFIXES) for part in p.parts)
    )


def copy_course(source_directory: Path, directory: Path) -> str:
    """Copy missing files, and replace unedited old versions. Returns the name of the start page to open.

    An edited file is never replaced: its new version is written beside it, and the start page links to that.
    """
    manifest, links = read_manifest(directory / MANIFEST_NAME), ""
    for name in list_course_files(source_directory):
        if name != START_PAGE:
            current_name = update_file(directory, name, (source_directory / name).read_bytes(), manifest)
            if current_name != name:
                links += f"> - `{name}`: open [its new version]({current_name})\n"
    notebook = nbformat.read(source_directory / START_PAGE, 4)
    if links:
        notebook.cells.insert(0, nbformat.v4.new_markdown_cell(NEW_VERSIONS_TEXT + links, id="new-versions"))
    start_page = update_file(directory, START_PAGE, nbformat.writes(notebook).encode(), manifest)
    with atomic_write(directory / MANIFEST_NAME) as file:
        file.write(json.dumps(manifest, indent=1).encode())
    return start_page


def update_file(directory: Path, name: str, content: bytes, manifest: dict[str, list[str]]) -> str:
    """Put `content` at `name`, or beside it if that is edited, and record its checksum in `manifest`.

    Returns the name of the new version if it lies beside an edited file, and otherwise `name`.
    """
    target, checksum = directory / name, compute_checksum(content)
    copied_checksums = manifest.get(name, RELEASE_0_1_CHECKSUMS.get(name, []))
    manifest[name] = list(dict.fromkeys([*copied_checksums, checksum]))
    if target.exists():
        target_checksum = compute_checksum(target.read_bytes())
        if target_checksum == checksum:
            return name
        if target_checksum in copied_checksums:
            print(f"Updated {name}")
        else:
            target = target.with_suffix(f".new-{checksum[:6]}{target.suffix}")
            if target.exists():
                return target.relative_to(directory).as_posix()
            if checksum in copied_checksums:  # the learner edited this version, or deleted its copy
                return name
            print(f"Kept your {name}; its new version is {target.name}")
    target.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(target) as file:
        file.write(content)
    return target.relative_to(directory).as_posix()


def read_manifest(path: Path) -> dict[str, list[str]]:
    """The manifest's intact entries. A file without one counts as edited, so damage loses nothing."""
    with suppress(OSError, ValueError, AttributeError):
        entries = json.loads(path.read_bytes()).items()
        return {name: list(map(str, checksums)) for name, checksums in entries if isinstance(checksums, list)}
    return {}


def compute_checksum(content: bytes) -> str:
    """A hash of the cells' sources if `content` is a notebook, and otherwise of all of it."""
    with suppress(ValueError, LookupError, TypeError):
        content = json.dumps(["".join(cell["source"]) for cell in json.loads(content)["cells"]]).encode()
    return hashlib.sha256(content).hexdigest()[:12]
