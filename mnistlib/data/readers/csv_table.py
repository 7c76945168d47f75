"""Delimited text: its delimiter, its header and its cells."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain, compress, islice
from statistics import median
from typing import IO

import numpy as np

from ...preprocessing.image_file import is_image_name
from .streams import validate_size

DELIMITERS = ";\t|,"
PADDING = DELIMITERS + " \n\x1a"  # may follow the last cell of a row
NUMBER = re.compile(r"[-+]?((\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE | re.ASCII)
FILE_SUFFIX = re.compile(r"\.[a-z]\w{1,3}$", re.IGNORECASE)
MAX_TITLE_ROWS = 50
MAX_LINE_LENGTH = 4_000_000
MIN_PIXEL_COLUMNS = 15  # in a table that also has a column of file names
CHUNK_CELLS = 500_000  # parsed at a time, so that only the uint8 pixels accumulate


class CsvTable:
    """The table below any title.

    header_names: for a table with few numeric columns, the names that identify its header.
    names: the lower-case header, or else the column indices.
    path_columns: the columns with paths of image files, in a table that holds no pixels.
    rows, texts: the row numbers, and the cells of each text column, that `iterate_chunks` has read.
    """

    def __init__(self, stream: IO[bytes], header_names: Collection[str] = ()) -> None:
        lines = _iterate_lines(stream)
        if not (head := list(islice(lines, MAX_TITLE_ROWS))) or any("\0" in text for _, text in head):
            raise ValueError("this is neither a supported binary format nor a table in UTF-8 ('CSV UTF-8')")
        sample = [text for _, text in head[len(head) // 2 :]]  # below any title
        self.delimiter = _detect_delimiter(sample)
        cells = self._split_cells(sample[-1])
        paths = [index for index, cell in enumerate(cells) if is_image_name(cell)]
        self.path_columns = paths if paths and _count_numbers(cells) < MIN_PIXEL_COLUMNS else []
        rows = (self._split_cells(text) for _, text in head)
        if self.path_columns:
            start = next(index for index, cells in enumerate(rows) if any(map(FILE_SUFFIX.search, cells)))
        elif header_names:
            start = _find_first_label_row(list(rows), header_names)
        else:
            start = next((index for index, cells in enumerate(rows) if _is_pixel_row(cells)), len(head))
        if start == len(head):
            raise ValueError("found no rows of data; this is not an IDX, CSV, .npy, .npz or .dat data file")
        self.first_row, self.lines = self._split_cells(head[start][1]), chain(head[start:], lines)
        headers = (self._split_cells(text.lower()) for _, text in reversed(head[:start]))
        header = next((cells for cells in headers if len(cells) >= len(self.first_row) / 2), None)
        self.names, self.has_header = header or list(map(str, range(len(self.first_row)))), bool(header)
        self.rows: list[int] = []
        self.texts: dict[int, list[str]] = {}

    def iterate_chunks(self, numeric_columns: set[int], text_columns: set[int]) -> Iterator[np.ndarray]:
        """Yield arrays (rows, columns) that are 0 outside `numeric_columns`, and collect `text_columns`."""
        width, delimiter = len(self.names), self.delimiter
        other_columns = set(range(width)) - numeric_columns
        self.texts = {column: [] for column in text_columns}
        # Only the ends of a row are split here; the pixels between them stay one string, for the parser.
        offsets = {c: c if c < width / 2 else c - width for c in other_columns | text_columns}
        left, right = max([-1, *offsets.values()]) + 1, -min([0, *offsets.values()])
        min_width = max(numeric_columns, default=0) + 1  # text cells at the end of a row may be omitted
        while lines := list(islice(self.lines, CHUNK_CELLS // width + 1)):
            numeric_lines = []
            for row, line in lines:
                text = _remove_redundant_quotes(line.rstrip(PADDING), delimiter)
                if '"' in text or (delimiter == " " and ("  " in text or text[0] == " ")):
                    cell_count = len(cells := self._split_cells(text))
                    cells += [""] * (width - cell_count)
                else:
                    cell_count = text.count(delimiter) + 1
                    cells = (text + delimiter * (width - cell_count)).split(delimiter, left)
                    cells += cells.pop().rsplit(delimiter, right)
                if not min_width <= cell_count <= width:
                    raise ValueError(f"row {row} has {cell_count} columns, but the table has {width}")
                for column, texts in self.texts.items():
                    texts.append(cells[offsets[column]].strip())
                for column in other_columns:
                    cells[offsets[column]] = "0"
                numeric_lines.append(delimiter.join(cells))
                self.rows.append(row)
            validate_size(len(self.rows), 0)
            values = _parse_numbers(delimiter.join([*numeric_lines, ""]), delimiter)
            if values is None or len(values) != len(lines) * width:
                raise ValueError(self._describe_invalid_cell(lines, numeric_columns))
            yield values.reshape(-1, width)

    def read_columns(self, numeric_columns: set[int], text_columns: set[int]) -> np.ndarray:
        """The concatenation of `iterate_chunks`."""
        return np.concatenate(list(self.iterate_chunks(numeric_columns, text_columns)))

    def _describe_invalid_cell(self, lines: list[tuple[int, str]], numeric_columns: set[int]) -> str:
        for row, text in lines:
            for column, cell in enumerate(self._split_cells(text)):
                is_number = NUMBER.fullmatch(cell) and self.delimiter not in cell
                if column in numeric_columns and not is_number:
                    problem = f"{cell[:40]!r} is not a number" if cell else "the cell is empty"
                    return f"row {row}, column {column + 1}: {problem}"
        return f"rows {lines[0][0]} to {lines[-1][0]} have a number with an invisible character in its cell"

    def _split_cells(self, text: str) -> list[str]:
        reader = csv.reader([text.rstrip(PADDING)], delimiter=self.delimiter, skipinitialspace=True)
        return [cell.strip() for cell in next(reader)]


def _remove_redundant_quotes(text: str, delimiter: str) -> str:
    """A row without quotes, such as those around R's row names, need not be split into all its cells."""
    if '"' not in text or '""' in text or text.count('"') % 2 or delimiter in "".join(text.split('"')[1::2]):
        return text
    return text.replace('"', "")


def _parse_numbers(text: str, delimiter: str) -> np.ndarray | None:
    """The numbers in `text`, each followed by `delimiter`, or None if a cell is not a number.

    pyarrow reads them as one column, because it allocates about 10 kB for each column of a table.
    """
    import pyarrow.csv  # slow to import

    content = text.encode().translate(bytes.maketrans(b"," + delimiter.encode(), b".\n"))
    read_options = pyarrow.csv.ReadOptions(column_names=["cell"], block_size=1 << 17)
    parse_options = pyarrow.csv.ParseOptions(quote_char=False, ignore_empty_lines=False)
    for dtype in ["float32"] if b"." in content else ["uint8", "float32"]:  # integers are faster to parse
        conversion = pyarrow.csv.ConvertOptions(column_types={"cell": dtype}, null_values=[])
        with suppress(pyarrow.ArrowInvalid):
            table = pyarrow.csv.read_csv(pyarrow.py_buffer(content), read_options, parse_options, conversion)
            return np.from_dlpack(table["cell"].combine_chunks())  # to_numpy() would import pandas
    return None


def _detect_delimiter(lines: list[str]) -> str:
    """Beside another delimiter, commas are decimal commas. Spaces delimit only if nothing else does."""
    counts = {mark: median(text.count(mark) for text in lines) for mark in DELIMITERS}
    mark = max(DELIMITERS, key=lambda mark: counts[mark] * (1 if mark == "," else 2))
    if counts[mark]:
        return mark
    words = lines[-1].replace('"', "").split()
    return " " if len(words) > 1 and any(map(NUMBER.fullmatch, words)) else "\t"  # one column has none


def _count_numbers(cells: list[str]) -> int:
    return sum(1 for cell in cells if NUMBER.fullmatch(cell))


def _is_pixel_row(cells: list[str]) -> bool:
    """Whether most cells are numbers, other than the column indices that pandas writes as a header."""
    numbers, filled_count = list(filter(NUMBER.fullmatch, cells)), len(cells) - cells.count("")
    start = int("0" not in numbers[:1])
    is_sequence = len(numbers) > 8 and numbers == list(map(str, range(start, start + len(numbers))))
    return len(numbers) >= min(filled_count, max(4, filled_count / 2)) and not is_sequence


def _find_first_label_row(rows: list[list[str]], header_names: Collection[str]) -> int:
    """The index of the row after a named header, or else of the first with the later rows' numeric cells."""
    named = [index for index, cells in enumerate(rows) if any(c.lower() in header_names for c in cells)]
    if len(named) == 1:  # a name that recurs is a class
        return named[0] + 1
    is_numeric = [_count_numbers(list(c)) == len(c) for c in zip(*rows[len(rows) // 2 :], strict=False)]
    for index, cells in enumerate(rows):
        has_numbers = all(map(NUMBER.fullmatch, compress(cells, is_numeric)))
        if has_numbers and cells[0] and len(cells) >= len(is_numeric):
            return index
    return len(rows)


def _iterate_lines(stream: IO[bytes]) -> Iterator[tuple[int, str]]:
    """Yield the number and text of each row that is not empty."""
    row = 0
    with io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace") as text:
        try:
            for row, line in enumerate(iter(lambda: text.readline(MAX_LINE_LENGTH), ""), 1):
                if len(line) == MAX_LINE_LENGTH:
                    raise ValueError(f"row {row} exceeds the limit of {MAX_LINE_LENGTH:,} characters")
                if line.strip(PADDING + '"'):
                    yield row, line
        except EOFError as error:
            raise ValueError(f"the file is truncated after row {row}") from error
