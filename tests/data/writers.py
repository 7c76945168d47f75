"""Writing data files for the readers' tests."""

import struct

import numpy as np
from PIL import Image


def assert_same(loaded, data):
    np.testing.assert_array_equal(loaded.images, data.images, strict=True)
    np.testing.assert_equal(loaded.labels, data.labels)


def encode_idx(array):
    return (
        struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape) + array.astype(np.uint8).tobytes()
    )


def to_rows(data):
    return np.column_stack([data.labels, data.images.reshape(len(data), -1)]).tolist()


def format_csv(rows, delimiter=",", end="\n"):
    return "".join(delimiter.join(map(str, row)) + end for row in rows)


def write_file(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def save_images(directory, data, names="0123456789", transform=lambda image: image, suffix="png"):
    for index, (image, label) in enumerate(zip(data.images, data.labels, strict=True)):
        (directory / names[label]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(transform(image)).save(directory / names[label] / f"{index}.{suffix}", lossless=True)
    return directory


def sort_by_label(data):
    return data[np.argsort(data.labels, kind="stable")]
