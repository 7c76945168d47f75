"""Readers for IDX files and 785-byte records."""

import struct
from typing import IO

import numpy as np

from ..dataset import Dataset
from .streams import CHUNK_SIZE, ReadOptions, read_array, validate_size

IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
RECORD_SIZE = 1 + 28 * 28


def is_idx(header: bytes) -> bool:
    """Whether a file starts with IDX's magic number: 0, 0, the type, the number of dimensions."""
    return len(header) >= 4 and header[:2] == b"\0\0" and header[2] in IDX_TYPES and header[3] > 0


def parse_idx(stream: IO[bytes]) -> np.ndarray:
    """The array in a file for which `is_idx` is true."""
    _, _, type_code, dimension_count = stream.read(4)
    if len(sizes := stream.read(4 * dimension_count)) < 4 * dimension_count:
        raise ValueError("the file is truncated inside its header")
    return read_array(stream, struct.unpack(f">{dimension_count}I", sizes), np.dtype(IDX_TYPES[type_code]))


def read_records(stream: IO[bytes], options: ReadOptions) -> Dataset:
    """A file such as mnist.dat: for each image, a label byte and 784 pixel bytes."""
    if options.label_column not in (None, "none", "first", 0, "0"):
        raise ValueError(f"label_column={options.label_column!r}, but a .dat record starts with its label")
    buffer = bytearray()
    while chunk := stream.read(RECORD_SIZE * (CHUNK_SIZE // RECORD_SIZE)):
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
