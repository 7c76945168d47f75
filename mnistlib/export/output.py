"""Writing an export that consists of several files."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

from ..runtime.files import PathLike, atomic_write

PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]


def write_files(output_directory: PathLike, files: Mapping[str, bytes], overwrite: bool) -> None:
    """Write `files`, keyed by relative path. Unless `overwrite`, write none if one of them exists."""
    paths = {Path(output_directory).expanduser() / name: content for name, content in files.items()}
    if not overwrite and (existing_path := next(filter(Path.exists, paths), None)):
        raise ValueError(f"{existing_path} already exists; choose another directory, or add --force")
    for path, content in paths.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            file.write(content)


def create_zip(files: Mapping[str, bytes]) -> bytes:
    """Return a zip archive of `files`. It has no timestamps, so equal files give an equal archive."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def read_package_files(pattern: str) -> dict[str, bytes]:
    """Return the installed files that match the glob `pattern`, under names such as "mnistlib/cli.py"."""
    paths = {path.relative_to(PACKAGE_DIRECTORY).as_posix(): path for path in PACKAGE_DIRECTORY.glob(pattern)}
    return {
        f"mnistlib/{name}": path.read_bytes()
        for name, path in sorted(paths.items())
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in name.split("/"))
    }
