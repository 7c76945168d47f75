"""`load_dataset`: determines what a path holds, and dispatches to its reader."""

import os
from itertools import islice
from pathlib import Path

from ...runtime.files import PathLike, wrap_file_errors
from ..class_names import is_digit
from ..dataset import Dataset, validate_label_range
from ..mnist import identify_origin
from ..pixels import validate_max_value
from . import discovery
from .binary import identify_format
from .data_file import find_labels_file, read_data_file
from .image_files import iterate_image_files, read_image_directory, read_sheet
from .labels import IdColumns, attach_labels
from .streams import Entry, ReadOptions, open_zip

TINY_DIRECTORY = Path(__file__).parents[2] / "assets" / "tiny"


def load_tiny() -> tuple[Dataset, Dataset]:
    """100 training and 10 test digits, each 3 pixels wide and 5 high. They are synthetic."""
    return read_sheet(TINY_DIRECTORY / "train.png"), read_sheet(TINY_DIRECTORY / "test.png")


def load_dataset(
    path: PathLike,
    split: str | None = None,
    *,
    classes: int | None = None,
    normalise: bool | None = None,
    label_column: int | str | None = None,
    labels: PathLike | None = None,
    max_value: float | None = None,
    transpose: bool | None = None,
    colour: bool = False,
) -> Dataset:
    """Read IDX, CSV, .dat, .npy, .npz or image files, from a file, a directory or a zip.

    What neither the file nor an argument states is inferred only if exactly one interpretation fits.
    split: the part to read where there are several, such as "train" or "test".
    classes: the class count; a label >= `classes` is an error.
    normalise: whether images go through `from_picture`; by default, only image files that need it do.
    label_column: "first", "last", "none", an index or a name; in an .npz file, the name of an array.
    labels: the path of a separate labels file, to which `label_column` then applies.
    max_value: the value of a fully inked pixel, such as 16.
    transpose: whether images are stored column by column, as in EMNIST.
    colour: return the pixels as stored, with shape (n, height, width, 3), instead of grey images.
    """
    options = ReadOptions(classes, normalise, label_column, labels, max_value, transpose, colour)
    return read_dataset(path, split, options)


def read_dataset(path: PathLike, split: str | None, options: ReadOptions) -> Dataset:
    """`load_dataset`, with its keyword arguments in `options`."""
    if options.max_value is not None:
        validate_max_value(options.max_value)
    if not isinstance(options.labels, str | os.PathLike | None):
        raise ValueError(f"labels must be a file's path, got {type(options.labels).__name__}")
    if options.labels and options.label_column == "none":
        raise ValueError(f"label_column='none' contradicts labels={str(options.labels)!r}")
    if options.colour and options.normalise:
        raise ValueError("normalise (--normalise) makes images grey, which contradicts colour (--colour)")
    if not (entry := Path(path).expanduser()).exists():
        raise ValueError(f"{path}: no such file or directory")
    image_options = options._replace(label_column="none") if options.labels else options
    data, ids = _read_entry(entry, split, image_options)
    if options.labels:
        attach_labels(data, ids, Path(options.labels).expanduser(), options.label_column)
    elif options.label_column == "none":
        data.labels = data.class_names = None
    with wrap_file_errors(path):
        if data.labels is not None:
            validate_label_range(data.labels, options.classes)
        elif options.label_column not in (None, "none"):
            raise ValueError(f"label_column={options.label_column!r}, but there is no such column or array")
    data.max_value = data.max_value or 255  # the readers have validated the scale
    identify_origin(data)
    return data


def _read_entry(entry: Entry, split: str | None, options: ReadOptions) -> tuple[Dataset, IdColumns]:
    if entry.is_dir():
        return _read_directory(entry, split, options)
    file_format = identify_format(entry)
    if file_format == "zip" and isinstance(entry, Path):
        with open_zip(entry) as archive:
            return _read_directory(archive, split, options)
    if file_format != "npz":
        discovery.select_split({entry.name: entry}, split, entry)
    if file_format == "image":
        return read_image_directory([entry], options), {}
    if file_format == "idx" and discovery.parse_name(entry.name)[1]:  # either file of a pair will do
        entry = next(iter(discovery.find_paired_files(entry, discovery.list_siblings(entry))), entry)
    data, ids = read_data_file(entry, split, options)
    needs_labels = data.labels is None and options.label_column != "none"
    if needs_labels and (labels := find_labels_file(data, entry, discovery.list_siblings(entry))):
        attach_labels(data, ids, labels, options.label_column)
    return data, ids


def _read_directory(directory: Entry, split: str | None, options: ReadOptions) -> tuple[Dataset, IdColumns]:
    """Every file belongs to a part: a data file with its labels, a split's directory, or "images"."""
    entries = list(discovery.iterate_entries(directory))
    first_two = list(islice((e for e in entries if any(iterate_image_files([e]))), 2)) or entries  # not text
    if len(first_two) == 1 and not is_digit(first_two[0].name):  # one directory is a wrapper, not a class
        is_selected = split and discovery.is_split(first_two[0].name, split)
        return _read_entry(first_two[0], None if is_selected else split, options)
    splits = {entry.name: entry for entry in entries if entry.is_dir() and discovery.parse_split(entry.name)}
    parts = {file.name: file for file in discovery.remove_paired_labels(entries)} | splits
    others = [entry for entry in entries if not discovery.DATA_FILE.fullmatch(entry.name)]
    if any(iterate_image_files([entry for entry in others if entry.name not in splits])):
        parts["images"] = directory
    if not parts:
        raise ValueError(f"{directory}: found no data files and no image files")
    part = discovery.select_split(parts, split, directory)
    return (
        (read_image_directory(others, options), {}) if part is directory else _read_entry(part, None, options)
    )
