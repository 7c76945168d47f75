"""The reader for a table with one image a row, as pixels or as the path of an image file."""

from typing import IO, cast

import numpy as np

from ..dataset import Dataset
from ..pixels import find_invalid_index, infer_max_value, scale_to_bytes
from .csv_table import NUMBER, CsvTable
from .image_files import read_images
from .labels import IdColumns, parse_label_column, select_label_columns
from .layout import LABEL_HINT, parse_layout, validate_layout
from .streams import Entry, ReadOptions, validate_size

SCALE_HINT = "check max_value (--max-value) and label_column (--label-column)"
NEGATIVE_HINT = "space-separated text from -1 to 1, as in USPS, needs (pixels + 1) / 2; see docs/formats.md"


def read_csv(stream: IO[bytes], entry: Entry, options: ReadOptions) -> tuple[Dataset, IdColumns]:
    """The images of the table in `entry`, and the named columns that are neither pixels nor labels."""
    table = CsvTable(stream)
    if table.path_columns:
        return _read_image_list(table, cast(Entry, entry.parent), options), {}
    names = list(table.names)
    for end in (0, -1):
        if not table.has_header and table.first_row[end] and not NUMBER.fullmatch(table.first_row[end]):
            names[end] = "text"  # without a number in its name, it is not a pixel
    layout = parse_layout(names, options)
    numeric_columns = {*layout.end_indices.tolist(), *layout.pixel_indices.tolist()}
    id_columns = set(range(len(names))) - numeric_columns - {layout.label_index}
    text_columns = id_columns if layout.label_index is None else {*id_columns, layout.label_index}

    pixels, ends, max_value = bytearray(), [], options.max_value
    for chunk in table.iterate_chunks(numeric_columns, text_columns):
        ends.append(chunk[:, layout.end_indices])
        values = chunk.take(layout.pixel_indices, axis=1)
        if max_value is None and (values != values.astype(bool)).any():  # 0 and 1 fit both scales
            max_value = infer_max_value(values)
            np.frombuffer(pixels, np.uint8)[...] *= 255 // max_value
        is_bytes = options.max_value is None and max_value != 1
        if index := find_invalid_index(values, max_value or 255, is_bytes):
            row, column = index
            raise ValueError(
                f"row {table.rows[row - len(chunk)]}, column {layout.pixel_indices[column] + 1}: the pixel "
                f"{values[row, column]:g} is not {'an integer' if is_bytes else 'a number'} from 0 to "
                f"{max_value or 255:g}; {NEGATIVE_HINT if values[row, column] < 0 else SCALE_HINT}"
            )
        pixels += (values.astype(np.uint8) if is_bytes else scale_to_bytes(values, max_value or 1)).tobytes()
        validate_size(len(table.rows), len(pixels))
    data = Dataset(np.frombuffer(pixels, np.uint8).reshape(-1, *layout.shape), max_value=max_value and 255)
    if layout.label_index is not None:
        data.labels, data.class_names = parse_label_column(table, layout.label_index)
    validate_layout(layout, np.concatenate(ends), data)
    return data, {names[column]: table.texts[column] for column in sorted(id_columns) if table.has_header}


def _read_image_list(table: CsvTable, directory: Entry, options: ReadOptions) -> Dataset:
    """The image files that a column names, relative to `directory`."""
    path_columns = table.path_columns
    columns = select_label_columns(table.names, options.label_column, path_columns)
    if len(path_columns) > 1:
        raise ValueError(f"{len(path_columns)} columns hold image paths; keep only one")
    if len(columns) > 1:
        raise ValueError(f"the labels could be in {[table.names[c] for c in columns[:5]]}; {LABEL_HINT}")
    table.read_columns(set(), {*path_columns, *columns})
    if "" in (paths := table.texts[path_columns[0]]):
        raise ValueError(f"row {table.rows[paths.index('')]}: the image path is empty")
    labels, class_names = parse_label_column(table, columns[0]) if columns else (None, None)
    return read_images([directory / path.replace("\\", "/") for path in paths], labels, class_names, options)
