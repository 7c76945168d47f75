"""Readers for image files: directories of them, and sheets of small tiles."""

from collections.abc import Iterator

import numpy as np

from ...preprocessing.image_file import convert_to_grey, read_image_file
from ...runtime.files import PathLike
from ..class_names import is_digit, sort_class_names
from ..dataset import Dataset
from .discovery import list_directory, parse_split
from .image_preparation import decode_image_files
from .labels import encode_labels
from .streams import Entry, ReadOptions

TEXT_SUFFIXES = (".txt", ".md", ".json", ".xml", ".yaml", ".yml", ".html", ".py", ".ipynb", ".log")


def iterate_image_files(entries: list[Entry]) -> Iterator[Entry]:
    """Yield the files at any depth. Only text is skipped: any other file must decode, or it is reported."""
    for entry in entries:
        if entry.is_dir():
            yield from iterate_image_files(list_directory(entry))
        elif not entry.name.lower().endswith(TEXT_SUFFIXES):
            yield entry


def read_image_directory(entries: list[Entry], options: ReadOptions) -> Dataset:
    """Unlabelled images, or one directory for each class. Names other than numbers become `class_names`."""
    if options.label_column == "none" or options.errors is not None:  # no labels are needed
        return read_images(list(iterate_image_files(entries)), None, None, options)
    groups = {}
    for directory in (entry for entry in entries if entry.is_dir()):
        children = list_directory(directory)
        if files := list(iterate_image_files(children)):
            groups[directory.name] = files
            if files != children and _could_hold_classes(directory, children):
                raise ValueError(f"{directory}: its subdirectories could be classes; load it on its own")
    unlabelled = list(iterate_image_files([entry for entry in entries if not entry.is_dir()]))
    if groups and unlabelled:
        raise ValueError(f"{unlabelled[0]}: this file has no class; move it into a class directory")
    if not groups:
        return read_images(unlabelled, None, None, options)
    names = sort_class_names(groups)
    labels, class_names = encode_labels([name for name in names for _ in groups[name]])
    return read_images([file for name in names for file in groups[name]], labels, class_names, options)


def read_images(
    files: list[Entry], labels: np.ndarray | None, class_names: list[str] | None, options: ReadOptions
) -> Dataset:
    """The images in `files`, which have one of `labels` each."""
    images, indices = decode_image_files(files, options)
    data = Dataset(images, None if labels is None else labels[indices], None, class_names, max_value=255)
    data.sources = [str(files[index]) for index in indices]
    return data


def _could_hold_classes(directory: Entry, children: list[Entry]) -> bool:
    """Whether a subdirectory is named like a class or split, or nothing shows that `directory` is a class."""
    names = [child.name for child in children if child.is_dir()]
    has_images = any(iterate_image_files([child for child in children if child.is_file()]))
    is_class = has_images or directory.name.isdecimal() or is_digit(directory.name)
    return not is_class or any(name.isdecimal() or is_digit(name) or parse_split(name) for name in names)


def read_sheet(path: PathLike, tile: tuple[int, int] = (5, 3)) -> Dataset:
    """An image of (height, width) tiles with no gaps, light on black, with one row for each label."""
    sheet, (height, width) = convert_to_grey(read_image_file(path, None)), tile
    if min(tile) < 1 or sheet.shape[0] % height or sheet.shape[1] % width:
        raise ValueError(f"{path}: a sheet of (height, width) {sheet.shape} does not divide by tile={tile}")
    row_count, column_count = sheet.shape[0] // height, sheet.shape[1] // width
    tiles = sheet.reshape(row_count, height, column_count, width).swapaxes(1, 2).reshape(-1, height, width)
    filled_mask = tiles.any(axis=(1, 2))  # rows may differ in length
    labels = np.repeat(np.arange(row_count), column_count)
    return Dataset(tiles[filled_mask], labels[filled_mask], max_value=255)
