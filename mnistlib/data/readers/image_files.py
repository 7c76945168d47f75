"""Readers for image files: directories of them, and sheets of small tiles."""

from collections.abc import Iterator

import numpy as np

from ...preprocessing.image_file import WORKING_SIDE, convert_to_grey, decode_image, read_image_file
from ...runtime.files import PathLike, wrap_file_errors
from ..class_names import is_digit, sort_class_names
from ..dataset import MAX_CLASSES, Dataset
from ..pixels import to_pixels
from .discovery import list_directory, parse_split
from .image_preparation import prepare_decoded_images
from .streams import DECODE_ERRORS, Entry, ReadOptions, validate_size

TEXT_SUFFIXES = (".txt", ".md", ".json", ".xml", ".yaml", ".yml", ".html", ".py", ".ipynb", ".log")


def iterate_image_files(entries: list[Entry]) -> Iterator[Entry]:
    """Yield the files at any depth. Only text is skipped: any other file must decode, or it is reported."""
    for entry in entries:
        if entry.is_dir():
            yield from iterate_image_files(list_directory(entry))
        elif not entry.name.lower().endswith(TEXT_SUFFIXES):
            yield entry


def read_image_files(entries: list[Entry], options: ReadOptions) -> Dataset:
    """Unlabelled images, or one directory for each class. Names other than numbers become `class_names`."""
    groups = {}
    for directory in (entry for entry in entries if entry.is_dir()):
        children = list_directory(directory)
        if files := list(iterate_image_files(children)):
            groups[directory.name] = files
            if files != children and _could_hold_classes(directory, children):
                raise ValueError(f"{directory}: its subdirectories could be classes; load it on its own")
    unlabelled = list(iterate_image_files([entry for entry in entries if not entry.is_dir()]))
    if groups and unlabelled:
        raise ValueError(
            f"{unlabelled[0]}: this file has no class; move it into a class directory, or remove it"
        )
    names = sort_class_names(groups)
    files = unlabelled or [file for name in names for file in groups[name]]
    data = Dataset(prepare_decoded_images(_decode_files(files, options), options), max_value=255)
    data.sources = [str(file) for file in files]
    if groups:
        is_numbered = all(name.isdecimal() and int(name) < MAX_CLASSES for name in names)
        labels = [int(name) if is_numbered else index for index, name in enumerate(names)]
        data.labels = np.repeat(np.array(labels, np.int64), [len(groups[name]) for name in names])
        data.class_names = None if is_numbered else names
    return data


def _could_hold_classes(directory: Entry, children: list[Entry]) -> bool:
    """Whether a subdirectory is named like a class or split, or nothing shows that `directory` is a class."""
    names = [child.name for child in children if child.is_dir()]
    has_images = any(iterate_image_files([child for child in children if child.is_file()]))
    is_class = has_images or directory.name.isdecimal() or is_digit(directory.name)
    return not is_class or any(name.isdecimal() or is_digit(name) or parse_split(name) for name in names)


def _decode_files(files: list[Entry], options: ReadOptions) -> Iterator[tuple[str, np.ndarray]]:
    for file in files:
        with wrap_file_errors(str(file), *DECODE_ERRORS), file.open("rb") as stream:
            colours, _ = decode_image(stream, None if options.normalise is False else WORKING_SIDE)
            validate_size(len(files), len(files) * colours.size // 3 if options.normalise is False else 0)
            colours = to_pixels(colours, min(options.max_value, 255)) if options.max_value else colours
        yield str(file), colours.swapaxes(0, 1) if options.transpose else colours


def read_sheet(path: PathLike, tile: tuple[int, int] = (5, 3)) -> Dataset:
    """An image of (height, width) tiles with no gaps, light on black, with one row for each label."""
    sheet, (height, width) = convert_to_grey(read_image_file(path, None)), tile
    if min(tile) < 1 or sheet.shape[0] % height or sheet.shape[1] % width:
        raise ValueError(f"{path}: a sheet of (height, width) {sheet.shape} does not divide by tile={tile}")
    row_count, column_count = sheet.shape[0] // height, sheet.shape[1] // width
    tiles = sheet.reshape(row_count, height, column_count, width).swapaxes(1, 2).reshape(-1, height, width)
    filled_mask = tiles.any(axis=(1, 2))  # rows may differ in length
    return Dataset(tiles[filled_mask], np.repeat(np.arange(row_count), column_count)[filled_mask])
