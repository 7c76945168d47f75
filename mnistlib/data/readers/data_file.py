"""Reading the images in one data file of any format, and finding the labels that are paired with it."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ..dataset import Dataset
from . import discovery
from .binary import ARRAY_PARSERS, identify_format, read_records
from .csv_file import read_csv
from .image_preparation import prepare_stored_images
from .labels import IdColumns, attach_labels, read_labels
from .layout import parse_layout, validate_layout
from .streams import Entry, ReadOptions, open_data, open_zip


def read_data_file(entry: Entry, split: str | None, options: ReadOptions) -> tuple[Dataset, IdColumns]:
    """The images in `entry` with any labels in the same file, and the columns that may identify them."""
    ids: IdColumns = {}
    if (file_format := identify_format(entry)) == "npz":
        with open_zip(entry) as archive:
            return _read_npz(archive, split, options), ids
    with open_data(entry) as stream:
        if file_format == "csv":
            data, ids = read_csv(stream, entry, options)
        elif file_format == "dat":
            data = read_records(stream, options)
        elif file_format in ARRAY_PARSERS:
            data = _convert_array(ARRAY_PARSERS[file_format](stream), options)
        else:
            raise ValueError(f"this {file_format} file is inside another archive; extract it")
        if not data.sources:
            data.images = prepare_stored_images(data.images, entry.name, options)
        return data, ids


def _convert_array(array: np.ndarray, options: ReadOptions) -> Dataset:
    if array.ndim == 1:
        raise ValueError("this file holds only labels; load the images, and pass this file as labels")
    if array.ndim == 2 and array.shape[0] == array.shape[1] < 28 * 28:
        raise ValueError(f"shape {array.shape} could be one image or flat rows; save (n, height, width)")
    if array.ndim == 4 and array.shape[1] == 3 and array.shape[3] not in (1, 3):  # PyTorch's order
        array = np.ascontiguousarray(np.moveaxis(array, 1, 3))
    if array.ndim != 2 or array.size == 0 or math.sqrt(array.shape[1]).is_integer():
        return Dataset(array, max_value=options.max_value)
    layout = parse_layout(list(map(str, range(array.shape[1]))), options)
    labels = None if layout.label_index is None else array[:, layout.label_index]
    data = Dataset(array.take(layout.pixel_indices, axis=1), labels, max_value=options.max_value)
    validate_layout(layout, array[:, layout.end_indices], data)
    return data


def _read_npz(archive: Entry, split: str | None, options: ReadOptions) -> Dataset:
    """The arrays' names give their roles: x_train has the labels y_train."""
    members = {member.stem: member for member in discovery.list_directory(archive)}
    others = {name: member for name, member in members.items() if not discovery.parse_name(name)[1]}
    named = {name: others[name] for name in others if discovery.IMAGE_WORDS & {*discovery.split_words(name)}}
    images = discovery.select_split(named or others or members, split, archive)
    labels = members.get(str(options.label_column).removesuffix(".npy"))
    data, _ = read_data_file(images, None, options._replace(label_column=None) if labels else options)
    if labels:
        attach_labels(data, {}, labels, None)
    elif data.labels is None and options.label_column != "none":
        unused = [others[name] for name in others.keys() - named]
        if labels := find_labels_file(data, images, list(members.values()), unused):
            attach_labels(data, {}, labels, options.label_column)
    return data


def find_labels_file(
    data: Dataset, entry: Entry, siblings: list[Entry], unused: Sequence[Entry] = ()
) -> Entry | None:
    """The one labels file named like `entry`. Raises if there are several, or others that could fit."""
    paired = [] if discovery.parse_name(entry.name)[1] else discovery.find_paired_files(entry, siblings)
    if len(discovery.remove_duplicates(paired)) == 1:
        return paired[0]
    others = [f for f in (*discovery.find_unpaired_labels(entry, siblings), *unused) if f.name != entry.name]
    if candidates := paired or [file for file in others if _could_be_labels(file, data)]:
        raise ValueError(
            f"{entry}: the labels could be in {sorted(file.name for file in candidates)}; set labels "
            "(--labels) to a path, or label_column (--label-column) to an .npz array's name or to 'none'"
        )
    return None


def _could_be_labels(entry: Entry, data: Dataset) -> bool:
    with suppress(ValueError):
        values = read_labels(entry, None, len(data))[0]
        return len(values) == len(data) and values.size < data.images.size
    return True
