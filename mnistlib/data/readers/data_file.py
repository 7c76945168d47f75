"""Reading the images, or the labels, in one data file of any format."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ...preprocessing.image_file import IMAGE_SUFFIXES
from ...runtime.files import wrap_file_errors
from ...runtime.signatures import HEADER_SIZE, reject_unsupported_format
from ..dataset import Dataset, to_labels
from . import discovery
from .binary import is_idx, parse_idx, read_records
from .csv_file import CsvTable, read_csv
from .image_preparation import prepare_stored_images
from .layout import LABEL_HINT, parse_layout, resolve_column, validate_layout
from .streams import Entry, ReadOptions, open_data, open_zip, parse_npy

ARRAY_PARSERS = {"idx": parse_idx, "npy": parse_npy}


def identify_format(entry: Entry) -> str:
    """One of "image", "dat", "zip", "npz", "npy", "idx" and "csv". Raises for a known unsupported format."""
    with open_data(entry) as stream:
        reject_unsupported_format(header := stream.read(HEADER_SIZE))
    if header.startswith(b"PK"):
        with open_zip(entry) as archive:
            return "npz" if {name[-4:] for name in archive.root.namelist()} == {".npy"} else "zip"
    if entry.name.lower().endswith(IMAGE_SUFFIXES):
        return "image"
    if is_idx(header) or header.startswith(b"\x93NUMPY"):
        return "idx" if is_idx(header) else "npy"
    return "dat" if entry.name.lower().endswith((".dat", ".dat.gz")) else "csv"


def read_data_file(entry: Entry, split: str | None, options: ReadOptions) -> Dataset:
    """The images in `entry`, and any labels in the same file."""
    if (file_format := identify_format(entry)) == "npz":
        with open_zip(entry) as archive:
            return _read_npz(archive, split, options)
    with open_data(entry) as stream:
        if file_format == "csv":
            data = read_csv(stream, options)
        elif file_format == "dat":
            data = read_records(stream, options)
        elif file_format in ARRAY_PARSERS:
            data = _convert_array(ARRAY_PARSERS[file_format](stream), options)
        else:
            raise ValueError(f"this {file_format} file is inside another archive; extract it")
        data.images = prepare_stored_images(data.images, entry.name, options)
        return data


def _convert_array(array: np.ndarray, options: ReadOptions) -> Dataset:
    if array.ndim == 1:
        raise ValueError("this file holds only labels; load the images, and pass this file as labels")
    if array.ndim == 2 and array.shape[0] == array.shape[1] < 28 * 28:
        raise ValueError(
            f"shape {array.shape} could be one image or flat rows; save it as (n, height, width)"
        )
    if array.ndim != 2 or array.size == 0 or math.sqrt(array.shape[1]).is_integer():
        return Dataset(array, max_value=options.max_value)
    layout = parse_layout(list(map(str, range(array.shape[1]))), options)
    labels = None if layout.label_index is None else array[:, layout.label_index]
    data = Dataset(array.take(layout.pixel_indices, axis=1), labels, max_value=options.max_value)
    validate_layout(layout, array[:, layout.end_indices], data.labels)
    return data


def _read_npz(archive: Entry, split: str | None, options: ReadOptions) -> Dataset:
    """The arrays' names give their roles: x_train has the labels y_train."""
    members = {member.stem: member for member in discovery.list_directory(archive)}
    others = {name: member for name, member in members.items() if not discovery.parse_name(name)[1]}
    named = {name: others[name] for name in others if discovery.IMAGE_WORDS & {*discovery.split_words(name)}}
    images = discovery.select_split(named or others or members, split, archive)
    if labels := members.get(str(options.label_column).removesuffix(".npy")):
        data = read_data_file(images, None, options._replace(label_column=None))
        return attach_labels(data, labels, None)
    data, unused = read_data_file(images, None, options), [others[name] for name in others.keys() - named]
    if data.labels is None and options.label_column != "none":
        attach_paired_labels(data, images, list(members.values()), options, unused)
    return data


def attach_paired_labels(
    data: Dataset, entry: Entry, siblings: list[Entry], options: ReadOptions, unused: Sequence[Entry] = ()
) -> None:
    """Attach the one labels file named like `entry`. Raise if there are several, or others that could fit."""
    partners = [] if discovery.parse_name(entry.name)[1] else discovery.find_partners(entry, siblings)
    if len(discovery.remove_duplicates(partners)) == 1:
        attach_labels(data, partners[0], options.label_column)
        return
    others = [f for f in (*discovery.find_unpaired_labels(entry, siblings), *unused) if f.name != entry.name]
    if candidates := partners or [file for file in others if _could_be_labels(file, data)]:
        raise ValueError(
            f"{entry}: the labels could be in {sorted(file.name for file in candidates)}; set labels "
            "(--labels) to a path, or label_column (--label-column) to an .npz array's name or to 'none'"
        )


def _could_be_labels(entry: Entry, data: Dataset) -> bool:
    with suppress(ValueError):
        values = _read_labels(entry, None)
        return len(values) == len(data) and values.size < data.images.size
    return True


def attach_labels(data: Dataset, entry: Entry, label_column: int | str | None) -> Dataset:
    """Set `data.labels` from a file that holds a vector, one-hot rows, or a table with one row an image."""
    values = _read_labels(entry, label_column)
    with wrap_file_errors(str(entry)):
        if data.sources:
            raise ValueError("image files have no row order; put them in one directory for each class")
        if values.ndim == 2 and values.shape[1] > 1:
            if not (np.isin(values, (0, 1)).all() and (values.sum(axis=1) == 1).all()):
                raise ValueError(
                    f"the labels have {values.shape[1]} columns; pass the file as labels, and {LABEL_HINT}"
                )
            values = values.argmax(axis=1)
        data.labels = to_labels(values, len(data))
    return data


def _read_labels(entry: Entry, label_column: int | str | None) -> np.ndarray:
    """The column `label_column` of a file, or else all of its columns."""
    if (file_format := identify_format(entry)) == "npz":
        with open_zip(entry) as archive:
            if len(members := list(archive.iterdir())) > 1:
                raise ValueError(f"{entry}: a labels file must hold one array, got {len(members)}")
            return _read_labels(members[0], label_column)
    with open_data(entry) as stream:
        if file_format not in ARRAY_PARSERS:
            table = CsvTable(stream, holds_labels=True)
            columns = _select_columns(table.names, label_column)
            return np.concatenate([chunk[:, columns] for _, chunk in table.iterate_chunks(set(columns))])
        values = np.atleast_1d(ARRAY_PARSERS[file_format](stream))
        if values.ndim != 2 or values.size == 0:
            return values
        if file_format == "idx" and label_column is None and values.max() > 1:
            label_column = 0  # QMNIST defines the first column of its idx2 files as the class
        return values[:, _select_columns(list(map(str, range(values.shape[1]))), label_column)]


def _select_columns(names: list[str], label_column: int | str | None) -> list:
    columns = list(range(len(names)))
    return columns if label_column is None else [resolve_column(label_column, names, columns)]
