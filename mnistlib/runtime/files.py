"""Atomic file writes, and errors that name their file."""

import os
import shutil
import uuid
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import BinaryIO

PathLike = str | os.PathLike[str]
# What gzip, zipfile and the .npy header parser raise for a damaged file.
ARCHIVE_ERRORS = (EOFError, zlib.error, zipfile.BadZipFile, RuntimeError, SyntaxError, TokenError)


def resolve_output_path(path: PathLike) -> Path:
    """The absolute path, if a file can be created or replaced there."""
    target = Path(path).expanduser().resolve()
    if target.is_dir():
        raise ValueError(f"{path}: this is a directory; give a file name")
    if not (target.parent.is_dir() and os.access(target.parent, os.W_OK)):
        raise ValueError(f"{path}: the directory {target.parent} does not exist, or is read-only")
    if target.exists() and not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        raise ValueError(f"{path}: the file is read-only; choose another name, or make it writable")
    return target


@contextmanager
def atomic_write(path: PathLike, *, overwrite: bool = True) -> Iterator[BinaryIO]:
    """Write to a temporary file, which becomes `path` only once it is complete.

    overwrite: if False, raise FileExistsError instead of replacing a file, whenever that was created.
    """
    target = resolve_output_path(path)
    temporary_path = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with temporary_path.open("xb") as file:
            if target.exists():
                shutil.copymode(target, temporary_path)  # a private file stays private
            yield file
            file.flush()
            os.fsync(file.fileno())
        if not overwrite:
            target.touch(exist_ok=False)  # reserves the name atomically, on any file system
        temporary_path.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        temporary_path.unlink(missing_ok=True)


@contextmanager
def wrap_file_errors(path: PathLike, *errors: type[Exception]) -> Iterator[None]:
    """Convert an OSError, a ValueError or one of the decoding `errors` to a ValueError that names `path`."""
    try:
        yield
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror or error}") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    except errors as error:
        raise ValueError(f"{path}: the file is damaged or truncated ({error})") from error
