"""The reader for delimited text."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, repeat
from typing import IO

import numpy as np

from ..dataset import MAX_CLASSES, Dataset
from ..pixels import find_invalid_values, infer_max_value, scale_to_bytes
from .layout import INDEX_NAME, parse_layout, validate_layout
from .streams import ReadOptions, validate_size

DELIMITERS = ",;\t|"
NUMBER = re.compile(r"[-+]?((\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE | re.ASCII)
MAX_TITLE_ROWS = 50
MAX_LINE_LENGTH = 4_000_000
CHUNK_CELLS = 200_000  # parsed at a time, so that only the uint8 pixels accumulate
SCALE_HINT = "check max_value (--max-value) and label_column (--label-column)"
NEGATIVE_HINT = "space-separated text from -1 to 1, as in USPS, needs (pixels + 1) / 2; see docs/formats.md"


def read_csv(stream: IO[bytes], options: ReadOptions) -> Dataset:
    """Read a table with one image a row."""
    table = CsvTable(stream)
    layout = parse_layout(table.names, options)
    pixels, labels, ends, max_value = bytearray(), [], [], options.max_value
    for rows, chunk in table.iterate_chunks({layout.label_index, *layout.end_indices, *layout.pixel_indices}):
        ends.append(chunk[:, layout.end_indices])
        if layout.label_index is not None:
            labels.append(chunk[:, [layout.label_index]])
            _validate_cells(labels[-1], rows, [layout.label_index], "label", MAX_CLASSES - 1, True)
        values = chunk.take(layout.pixel_indices, axis=1)
        if max_value is None and (values != values.astype(bool)).any():  # 0 and 1 fit both scales
            max_value = infer_max_value(values)
            np.frombuffer(pixels, np.uint8)[...] *= 255 // max_value
        is_bytes = options.max_value is None and max_value != 1
        _validate_cells(values, rows, layout.pixel_indices, "pixel", max_value or 255, is_bytes)
        pixels += (values.astype(np.uint8) if is_bytes else scale_to_bytes(values, max_value or 1)).tobytes()
        validate_size(len(pixels) // values.shape[1], len(pixels))
    images = np.frombuffer(pixels, np.uint8).reshape(-1, *layout.shape)
    data = Dataset(images, np.concatenate(labels) if labels else None, max_value=max_value and 255)
    validate_layout(layout, np.concatenate(ends), data.labels)
    return data


def _validate_cells(
    values: np.ndarray,
    rows: list[int],
    columns: np.ndarray | list,
    field: str,
    maximum: float,
    integers: bool,
) -> None:
    for row, column in find_invalid_values(values, maximum, integers):
        hint = NEGATIVE_HINT if field == "pixel" and values[row, column] < 0 else SCALE_HINT
        raise ValueError(
            f"row {rows[row]}, column {columns[column] + 1}: the {field} {values[row, column]:g} is not "
            f"{'an integer' if integers else 'a number'} from 0 to {maximum:g}; {hint}"
        )


class CsvTable:
    """The table below any title. `names` is its lower-case header, or else the column indices."""

    def __init__(self, stream: IO[bytes], holds_labels: bool = False) -> None:
        lines = _iterate_lines(stream)
        header: list[str] = []
        for row, text in islice(lines, MAX_TITLE_ROWS):
            if "\0" in text:
                raise ValueError("this is neither a supported binary format nor UTF-8 text ('CSV UTF-8')")
            # Beside another delimiter, commas are decimal commas. Spaces delimit only if nothing else does.
            mark = max(DELIMITERS, key=lambda mark: text.count(mark) * (1 if mark == "," else 2))
            self.delimiter = mark if mark in text else " "
            cells = self._split_cells(text)
            numbers, filled_count = list(filter(NUMBER.fullmatch, cells)), len(cells) - cells.count("")
            start = int("0" not in numbers[:1])
            counts_up = len(numbers) > 8 and numbers == list(map(str, range(start, start + len(numbers))))
            is_data = len(numbers) >= min(filled_count, max(4, filled_count / 2)) and not counts_up
            if holds_labels and self.delimiter != " ":  # few columns, so one number below a header is enough
                is_data = bool(cells[0] and (is_data or (numbers and len(cells) == len(header))))
            if is_data:
                self.names = header if len(header) >= len(cells) / 2 else list(map(str, range(len(cells))))
                self.first_row, self.lines = cells, chain([(row, text)], lines)
                return
            if filled_count >= len(header) / 2:  # a header, unless a wider one follows
                header = [cell.lower() for cell in cells]
        raise ValueError("found no rows of numbers; this is not an IDX, CSV, .npy, .npz or .dat data file")

    def iterate_chunks(self, used_columns: set) -> Iterator[tuple[list[int], np.ndarray]]:
        """Yield row numbers and their values. Unused columns, such as remarks, may hold any text."""
        text_columns = {
            index
            for index, (name, cell) in enumerate(
                zip(self.names, chain(self.first_row, repeat("")), strict=False)
            )
            if index not in used_columns and not (INDEX_NAME.fullmatch(name) and NUMBER.fullmatch(cell))
        }
        while lines := list(islice(self.lines, CHUNK_CELLS // len(self.names) + 1)):
            rows = [row for row, _ in lines]
            texts = [text if self.delimiter == "," else text.replace(",", ".") for _, text in lines]
            if text_columns:
                texts = [self._blank_columns(text, text_columns) for text in texts]
            yield rows, self._parse_rows(rows, texts)

    def _parse_rows(self, rows: list[int], texts: list[str]) -> np.ndarray:
        delimiter = None if self.delimiter == " " else self.delimiter  # None: any run of whitespace
        for dtype in (np.int16, np.float64):  # small integers are much faster to parse
            with suppress(ValueError):
                values = np.loadtxt(texts, dtype, comments=None, delimiter=delimiter, quotechar='"', ndmin=2)
                if values.shape == (len(rows), len(self.names)):
                    return values
        for row, cells in zip(rows, map(self._split_cells, texts), strict=True):
            if len(cells) != len(self.names):
                raise ValueError(f"row {row} has {len(cells)} columns, but the table has {len(self.names)}")
            for column, cell in enumerate(cells, 1):
                if not NUMBER.fullmatch(cell) or "," in cell:
                    problem = f"{cell[:40]!r} is not a number" if cell else "the cell is empty"
                    raise ValueError(f"row {row}, column {column}: {problem}")
        raise ValueError(f"rows {rows[0]} to {rows[-1]} have misplaced quotation marks")

    def _split_cells(self, text: str) -> list[str]:
        return [c.strip() for c in next(csv.reader([text], delimiter=self.delimiter, skipinitialspace=True))]

    def _blank_columns(self, text: str, columns: set[int]) -> str:
        cells = self._split_cells(text)
        while len(cells) in columns:  # trailing empty cells were stripped
            cells.append("")
        return self.delimiter.join("0" if index in columns else cell for index, cell in enumerate(cells))


def _iterate_lines(stream: IO[bytes]) -> Iterator[tuple[int, str]]:
    """Yield the number and text of each row that is not empty, without trailing empty cells."""
    row = 0
    with io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace") as text:
        try:
            for row, line in enumerate(iter(lambda: text.readline(MAX_LINE_LENGTH), ""), 1):
                if len(line) == MAX_LINE_LENGTH:
                    raise ValueError(f"row {row} exceeds the limit of {MAX_LINE_LENGTH:,} characters")
                if line.strip(DELIMITERS + ' "\n\x1a'):
                    yield row, line.rstrip(DELIMITERS + " \n\x1a")
        except EOFError as error:
            raise ValueError(f"the file is truncated after row {row}") from error
