"""Identifying a file's format, and the readers for IDX files, .npy files and 785-byte records."""

import math
import struct
from contextlib import suppress
from typing import IO

import numpy as np

from ...preprocessing.image_file import is_image_name
from ...preprocessing.signatures import HEADER_SIZE, reject_unsupported_format
from ..dataset import Dataset
from .streams import Entry, ReadOptions, open_data, open_zip, validate_size

IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
RECORD_SIZE = 1 + 28 * 28
CHUNK_SIZE = 1000 * RECORD_SIZE


def identify_format(entry: Entry) -> str:
    """One of "image", "dat", "zip", "npz", "npy", "idx" and "csv". Raises for a known unsupported format."""
    with open_data(entry) as stream:
        reject_unsupported_format(header := stream.read(HEADER_SIZE))
    if header.startswith(b"PK"):
        with open_zip(entry) as archive:
            return "npz" if {name[-4:] for name in archive.root.namelist()} == {".npy"} else "zip"
    if is_image_name(entry.name):
        return "image"
    if header.startswith(b"\x93NUMPY"):
        return "npy"
    if len(header) >= 4 and header[:2] == b"\0\0" and header[2] in IDX_TYPES and header[3] > 0:
        return "idx"
    return "dat" if entry.name.lower().endswith((".dat", ".dat.gz")) else "csv"


def parse_idx(stream: IO[bytes]) -> np.ndarray:
    """The array in an IDX file, which starts with 0, 0, the type and the number of dimensions."""
    _, _, type_code, dimension_count = stream.read(4)
    if len(sizes := stream.read(4 * dimension_count)) < 4 * dimension_count:
        raise ValueError("the file is truncated inside its header")
    return read_array(stream, struct.unpack(f">{dimension_count}I", sizes), np.dtype(IDX_TYPES[type_code]))


def parse_npy(stream: IO[bytes]) -> np.ndarray:
    """Unlike np.load, this does not allocate the declared size in advance."""
    npy = np.lib.format
    parse = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, fortran_order, dtype = parse(stream)
    if dtype.hasobject:
        raise ValueError("the array holds pickled Python objects, which are never loaded")
    return read_array(stream, shape[::-1], dtype).T if fortran_order else read_array(stream, shape, dtype)


ARRAY_PARSERS = {"idx": parse_idx, "npy": parse_npy}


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


def read_records(stream: IO[bytes], options: ReadOptions) -> Dataset:
    """A file such as mnist.dat: for each image, a label byte and 784 pixel bytes."""
    if options.label_column not in (None, "none", "first", 0, "0"):
        raise ValueError(f"label_column={options.label_column!r}, but a .dat record starts with its label")
    buffer = bytearray()
    while chunk := stream.read(CHUNK_SIZE):
        for record, label in enumerate(chunk[::RECORD_SIZE], len(buffer) // RECORD_SIZE + 1):
            if label > 9:
                raise ValueError(f"record {record}: the label {label} is not a digit")
        buffer += chunk
        validate_size(len(buffer) // RECORD_SIZE, len(buffer))
    count, remainder = divmod(len(buffer), RECORD_SIZE)
    if remainder:
        raise ValueError(f"the file is truncated: record {count + 1} has {remainder} of {RECORD_SIZE} bytes")
    records = np.frombuffer(buffer, np.uint8).reshape(count, RECORD_SIZE)
    return Dataset(np.ascontiguousarray(records[:, 1:]), records[:, 0], max_value=options.max_value)
