"""Labels: from text to class indices, and from a separate file to the images that they belong to."""

import unicodedata
from collections.abc import Collection, Sequence
from itertools import product

import numpy as np

from ...runtime.files import wrap_file_errors
from ..class_names import canonicalise_class_name, sort_class_names
from ..dataset import MAX_CLASSES, Dataset, to_labels
from .binary import ARRAY_PARSERS, identify_format
from .csv_table import NUMBER, CsvTable
from .discovery import get_natural_key
from .layout import INDEX_NAME, LABEL_HINT, LABEL_NAMES, resolve_column
from .streams import Entry, open_data, open_zip

Labels = tuple[np.ndarray, list[str] | None]  # class indices, and the class names unless they are numbers
IdColumns = dict[str, list[str]]  # by column name, the cells that may identify each row
MISSING_VALUES = {"NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "None", "?"}


def encode_labels(names: Sequence[str]) -> Labels:
    """Names that are all class indices are the labels. Any others are numbered in natural order."""
    class_names = sort_class_names(sorted(dict.fromkeys(names), key=get_natural_key))
    if len(class_names) > MAX_CLASSES:
        raise ValueError(f"{len(class_names):,} class names exceed the limit of {MAX_CLASSES:,}")
    is_numbered = all(name.isdecimal() and int(name) < MAX_CLASSES for name in class_names)
    indices = {name: int(name) if is_numbered else index for index, name in enumerate(class_names)}
    return np.array([indices[name] for name in names], np.int64), None if is_numbered else class_names


def parse_label_column(table: CsvTable, column: int) -> Labels:
    """The labels in a text column that has been read. Text is a class name, unless it is a stray value."""
    cells = table.texts[column]
    names = {cell: unicodedata.normalize("NFC", cell) for cell in cells}
    numbers = {cell: float(cell.replace(",", ".")) for cell in names if NUMBER.fullmatch(cell)}
    text_count = sum(cell not in numbers for cell in cells)
    for cell in names:
        if cell in numbers and numbers[cell].is_integer() and 0 <= numbers[cell] < MAX_CLASSES:
            names[cell] = str(int(numbers[cell]))
            continue
        if cell in numbers:
            problem = f"the label {cell} is not an integer from 0 to {MAX_CLASSES - 1}; {LABEL_HINT}"
        elif not cell or (numbers and (text_count == 1 or cell in MISSING_VALUES)):
            problem = f"{cell[:40]!r} is not a number, unlike other labels" if cell else "the cell is empty"
        elif "\N{REPLACEMENT CHARACTER}" in cell:
            problem = "the label is not UTF-8 text; save the file as 'CSV UTF-8'"
        else:
            continue
        raise ValueError(f"row {table.rows[cells.index(cell)]}, column {column + 1}: {problem}")
    return encode_labels([names[cell] for cell in cells])


def select_label_columns(
    names: list[str], label_column: int | str | None, excluded: Collection[int] = ()
) -> list[int]:
    """The column `label_column`; by default those named like labels, or else all that are not an id."""
    columns = [i for i, name in enumerate(names) if i not in excluded and not INDEX_NAME.fullmatch(name)]
    if label_column is None:
        return [index for index in columns if names[index] in LABEL_NAMES] or columns
    index = resolve_column(label_column, names, columns or [0])
    return [] if index is None else [index]


def attach_labels(data: Dataset, image_ids: IdColumns, entry: Entry, label_column: int | str | None) -> None:
    """Set `data.labels` from a file that holds a vector, one-hot rows, or a table with one row an image."""
    values, class_names, label_ids = read_labels(entry, label_column, len(data))
    with wrap_file_errors(str(entry)):
        if data.sources:
            raise ValueError("image files have no row order; load a table of their paths and labels instead")
        if values.ndim == 2 and values.shape[1] != 1:
            if not (np.isin(values, (0, 1)).all() and (values.sum(axis=1) == 1).all()):
                raise ValueError(
                    f"the labels have {values.shape[1]} columns; pass the file as labels, and {LABEL_HINT}"
                )
            values = values.argmax(axis=1)
        rows = _match_rows(image_ids, label_ids)
        data.labels, data.class_names = to_labels(values[rows], len(data)), class_names


def read_labels(
    entry: Entry, label_column: int | str | None, image_count: int
) -> tuple[np.ndarray, list[str] | None, IdColumns]:
    """The values in a file's label columns, their class names, and its other columns."""
    if (file_format := identify_format(entry)) == "npz":
        with open_zip(entry) as archive:
            if len(members := list(archive.iterdir())) > 1:
                raise ValueError(f"{entry}: a labels file must hold one array, got {len(members)}")
            return read_labels(members[0], label_column, image_count)
    with open_data(entry) as stream:
        if file_format not in ARRAY_PARSERS:
            header_names = {*LABEL_NAMES, "id", str(label_column).lower()} - {"y", "none"}  # y may be a class
            table = CsvTable(stream, {name for name in header_names if not NUMBER.fullmatch(name)})
            return _read_label_table(table, label_column, image_count)
        values = np.atleast_1d(ARRAY_PARSERS[file_format](stream))
        if values.ndim == 2 and values.size:
            if file_format == "idx" and label_column is None and values.max() > 1:
                label_column = 0  # QMNIST defines the first column of its idx2 files as the class
            values = values[:, select_label_columns(list(map(str, range(values.shape[1]))), label_column)]
        if values.dtype.kind in "SU" and values.size == len(values):
            return *encode_labels(values.astype(str).ravel().tolist()), {}
        return values, None, {}


def _read_label_table(
    table: CsvTable, label_column: int | str | None, image_count: int
) -> tuple[np.ndarray, list[str] | None, IdColumns]:
    columns = select_label_columns(table.names, label_column, table.path_columns)
    # Of the unnamed columns, which may be hundreds of pixels, only the first two could be ids.
    ids = {i for i, name in enumerate(table.names) if i < 2 or not name.isdecimal()} - {*columns}
    is_vector = len(columns) == 1
    values = table.read_columns(set() if is_vector else {*columns}, ids | {*columns} if is_vector else ids)
    # A header that pandas writes for unnamed columns is indistinguishable from data, except by the row count.
    if not table.has_header and table.first_row in (table.names, ["y"]) and len(values) == image_count + 1:
        values, table.rows = values[1:], table.rows[1:]
        table.texts = {column: cells[1:] for column, cells in table.texts.items()}
    id_columns = {table.names[column]: table.texts[column] for column in sorted(ids)}
    return *(parse_label_column(table, columns[0]) if is_vector else (values[:, columns], None)), id_columns


def _match_rows(image_ids: IdColumns, label_ids: IdColumns) -> list[int] | slice:
    """The row of each image's label: by the ids that both tables have, or else in order."""
    pairs = sorted(product(image_ids, label_ids), key=lambda pair: (pair[0] != pair[1], "" in pair))
    for image_name, label_name in pairs:  # "" is the name of pandas' row index
        images, labels = image_ids[image_name], label_ids[label_name]
        is_named_id = all(name and INDEX_NAME.fullmatch(name) for name in (image_name, label_name))
        has_same_ids = len(set(images)) == len(images) and set(images) <= set(labels)
        if has_same_ids and images != labels and bool(image_name) != bool(label_name):
            raise ValueError(
                f"the unnamed index could be a row number or {image_name or label_name!r}; "
                "give both columns one name to join on them, or remove the index to use the row order"
            )
        if is_named_id or has_same_ids or image_name == label_name == "":
            return _join_ids(images, labels)
    for name, cells in label_ids.items():
        numbers = [int(cell) for cell in cells if cell.isdecimal()]
        if numbers != sorted(numbers) and len(set(numbers)) == len(cells) >= max(numbers):
            raise ValueError(
                f"the column {name!r} is a shuffled row index, but the images have no such column; "
                "sort the rows by it, or remove it if they are in the images' order"
            )
    return slice(None)


def _join_ids(image_ids: list[str], label_ids: list[str]) -> list[int] | slice:
    if image_ids == label_ids:
        return slice(None)
    rows = {canonicalise_class_name(key.removesuffix(".0")): row for row, key in enumerate(label_ids)}
    if len(rows) < len(label_ids) or len(set(image_ids)) < len(image_ids):
        raise ValueError("the ids are not unique, so the labels cannot be joined on them")
    try:
        return [rows[canonicalise_class_name(key.removesuffix(".0"))] for key in image_ids]
    except KeyError as error:
        raise ValueError(f"no row has the id {error}, so that image has no label") from None
