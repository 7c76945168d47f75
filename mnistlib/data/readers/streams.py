"""What the file readers share: options, size limits and decompression."""

import csv
import gzip
import posixpath
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple, Self, cast

from ...runtime.files import ARCHIVE_ERRORS, PathLike, wrap_file_errors

Entry = Path | zipfile.Path  # a file or directory, on disk or inside a zip

MAX_IMAGES = 5_000_000
MAX_BYTES = 4_000_000_000
DECODE_ERRORS = (csv.Error, *ARCHIVE_ERRORS)


class ReadOptions(NamedTuple):
    """See `load_dataset`. None means: infer it if exactly one interpretation fits, otherwise raise."""

    classes: int | None = None
    normalise: bool | None = None
    label_column: int | str | None = None
    labels: PathLike | None = None
    max_value: float | None = None
    transpose: bool | None = None
    colour: bool | None = None
    errors: list[ValueError] | None = None  # if a list, an invalid image file is recorded here and skipped
    requires_mnist_form: bool = False  # image files are for a network that was trained on normalised images


def validate_size(image_count: int, byte_count: int) -> None:
    """Raise if a data set of this size exceeds the limits."""
    if image_count > MAX_IMAGES:
        raise ValueError(f"{image_count:,} images exceed the limit of {MAX_IMAGES:,}")
    if byte_count > MAX_BYTES:
        raise ValueError(f"{byte_count:,} bytes of pixels exceed the limit of {MAX_BYTES:,}")


@contextmanager
def open_data(entry: Entry) -> Iterator[IO[bytes]]:
    """Open a file, and decompress it if it is gzipped. Errors inside the block name the file."""
    with wrap_file_errors(str(entry), *DECODE_ERRORS), entry.open("rb") as file:
        is_gzipped = file.read(2) == b"\x1f\x8b"  # not by suffix: browsers may decompress but keep the name
        file.seek(0)
        yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if is_gzipped else file


@contextmanager
def open_zip(entry: Entry) -> Iterator[zipfile.Path]:
    """Open a zip or .npz file as a directory."""
    with entry.open("rb") as file:
        with wrap_file_errors(str(entry), *DECODE_ERRORS):
            archive = zipfile.ZipFile(file)
        for member in archive.filelist:  # some Windows programs separate directories with backslashes
            member.filename = member.filename.replace("\\", "/")
        archive.filename, archive.NameToInfo = str(entry), {m.filename: m for m in archive.filelist}
        children = defaultdict(list)
        for name in zipfile.Path(archive).root.namelist():
            children[posixpath.dirname(name.rstrip("/"))].append(name)

        class IndexedPath(zipfile.Path):  # the inherited iterdir scans the whole archive for each directory
            def iterdir(self) -> Iterator[Self]:
                return (
                    type(self)(archive, name) for name in children[self.at.rstrip("/")] if name.strip("/")
                )

        yield IndexedPath(archive)
