"""What the file readers share: options, size limits, decompression and bounded reads."""

import csv
import gzip
import math
import posixpath
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tokenize import TokenError
from typing import IO, NamedTuple, Self, cast

import numpy as np

from ...runtime.files import PathLike, wrap_file_errors

Entry = Path | zipfile.Path  # a file or directory, on disk or inside a zip

MAX_IMAGES = 5_000_000
MAX_BYTES = 4_000_000_000
CHUNK_SIZE = 1 << 20
DECODE_ERRORS = (csv.Error, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError, SyntaxError, TokenError)


class ReadOptions(NamedTuple):
    """See `load_dataset`. None means: infer it if exactly one interpretation fits, otherwise raise."""

    classes: int | None = None
    normalise: bool | None = None
    label_column: int | str | None = None
    labels: PathLike | None = None
    max_value: float | None = None
    transpose: bool | None = None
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


def read_array(stream: IO[bytes], shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """The rest of the stream as an array. Allocation is bounded by the bytes read, not by `shape`."""
    row_count, size = shape[0] if shape else 1, math.prod(shape) * dtype.itemsize
    validate_size(row_count, size)
    buffer = bytearray()
    with suppress(EOFError):  # a truncated gzip stream is reported below, with the row
        while len(buffer) < size and (chunk := stream.read(min(CHUNK_SIZE, size - len(buffer)))):
            buffer += chunk
    if len(buffer) < size:
        row = len(buffer) * row_count // size + 1
        raise ValueError(f"the file is truncated at row {row:,} of the {row_count:,} declared in the header")
    if stream.read(1):  # reading to the end also verifies the gzip or zip checksum
        raise ValueError(f"trailing data after the {row_count:,} rows declared in the header")
    return np.frombuffer(buffer, dtype).reshape(shape)


def read_npy(entry: Entry) -> np.ndarray:
    """The array in a .npy file."""
    with open_data(entry) as stream:
        return parse_npy(stream)


def parse_npy(stream: IO[bytes]) -> np.ndarray:
    """Unlike np.load, this does not allocate the declared size in advance."""
    npy = np.lib.format
    parse = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, fortran_order, dtype = parse(stream)
    if dtype.hasobject:
        raise ValueError("the array holds pickled Python objects, which are never loaded")
    return read_array(stream, shape[::-1], dtype).T if fortran_order else read_array(stream, shape, dtype)
