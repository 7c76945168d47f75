"""Labelled drawings, stored per set of classes in one SQLite file in the user's data directory.

SQLite makes each change atomic, and lets several notebooks write concurrently.
"""

import json
import os
import sqlite3
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..data.dataset import Dataset
from ..data.pixels import to_pixels
from ..preprocessing.rasterisation import Strokes, from_strokes, validate_strokes
from ..runtime.files import PathLike, wrap_file_errors

DIGIT_NAMES = tuple("0123456789")
DIGIT_CLASS_SET = json.dumps(DIGIT_NAMES)
# MIGRATIONS[n] converts format version n to n + 1. Version 0 is an empty database.
MIGRATIONS = [
    """CREATE TABLE drawings (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        label INTEGER NOT NULL,
        strokes TEXT,  -- JSON: [[[x, y], ...], ...]
        pixels BLOB    -- 28x28 bytes, for an uploaded image
    )""",
    f"ALTER TABLE drawings ADD COLUMN class_set TEXT NOT NULL DEFAULT '{DIGIT_CLASS_SET}'",
]
FORMAT_VERSION = len(MIGRATIONS)


def get_data_directory() -> Path:
    """Return the directory for drawings and saved networks. MNISTLIB_DATA_DIR overrides the default."""
    import platformdirs  # the pad's state imports this module, and also runs with NumPy alone

    return Path(
        os.environ.get("MNISTLIB_DATA_DIR") or platformdirs.user_data_dir("mnistlib", appauthor=False)
    )


def validate_class_names(class_names: Sequence[str]) -> list[str]:
    """Return `class_names` as a list of distinct, non-blank strings."""
    names = list(class_names) if isinstance(class_names, Sequence | np.ndarray) else []
    if isinstance(class_names, str) or not names or not all(isinstance(n, str) and n.strip() for n in names):
        raise ValueError(
            f'class_names must be a list of non-blank strings, such as ["cat", "house"], got {class_names!r}'
        )
    if len(set(names)) < len(names):
        raise ValueError(f"class_names contains {max(names, key=names.count)!r} more than once")
    return [str(name) for name in names]


@dataclass(frozen=True)
class Drawing:
    """One stored drawing. `label` is an index into the store's `class_names`."""

    id: int
    label: int
    strokes_json: str | None
    pixels: bytes | None

    @property
    def strokes(self) -> list[list[list[float]]] | None:
        """The points as they were drawn, or None for an uploaded image."""
        return json.loads(self.strokes_json) if self.strokes_json else None

    @property
    def image(self) -> np.ndarray:
        """The normalised uint8 (28, 28) image."""
        return np.frombuffer(self.pixels or _rasterise_json(self.strokes_json), np.uint8).reshape(28, 28)


@lru_cache(maxsize=20_000)
def _rasterise_json(strokes_json: str) -> bytes:
    return from_strokes(json.loads(strokes_json)).tobytes()


class Drawings:
    """The stored drawings of one set of classes: `class_names` in any order, or by default the digits.

    `namespace` separates sets that have the same names, such as two data sets labelled 0 to 9.
    Every call accesses the file, so it sees changes made by other processes.
    """

    def __init__(
        self, path: PathLike | None = None, class_names: Sequence[str] | None = None, namespace: str = ""
    ) -> None:
        self.path = Path(path).expanduser() if path else get_data_directory() / "drawings.sqlite"
        self.class_names = validate_class_names(DIGIT_NAMES if class_names is None else class_names)
        # The file indexes the sorted names, so that the order of `class_names` does not matter.
        sorted_names = sorted(self.class_names)
        self.class_set = namespace + json.dumps(sorted_names)
        stored_labels = {name: index for index, name in enumerate(sorted_names)}
        self._stored_labels = [stored_labels[name] for name in self.class_names]
        self._labels = {stored: label for label, stored in enumerate(self._stored_labels)}

    def add(self, label: int, strokes: Strokes | None = None, image: np.ndarray | None = None) -> int:
        """Store `strokes`, or else a (28, 28) `image`. Return the new drawing's id."""
        if strokes is not None:
            strokes_json = json.dumps([stroke.tolist() for stroke in validate_strokes(strokes)])
            return self._insert_row(None, label, strokes_json, None)
        if image is None or np.shape(image) != (28, 28):
            raise ValueError("a drawing requires strokes, or an image of shape (28, 28)")
        return self._insert_row(None, label, None, to_pixels(image).tobytes())

    def restore(self, drawing: Drawing) -> None:
        """Store `drawing` again under its id, reverting a deletion or a relabelling."""
        self._insert_row(drawing.id, drawing.label, drawing.strokes_json, drawing.pixels)

    def relabel(self, drawing_id: int, label: int) -> None:
        """Change a drawing's label. Raise ValueError if there is no such drawing."""
        self._modify_row("UPDATE drawings SET label = ?", drawing_id, self._encode_label(label))

    def delete(self, drawing_id: int) -> None:
        """Delete a drawing. Raise ValueError if there is no such drawing."""
        self._modify_row("DELETE FROM drawings", drawing_id)

    def find(self, drawing_id: int) -> Drawing | None:
        """Return the drawing with this id, or None if it is missing or damaged."""
        return next(iter(self.read_rows(drawing_id)[0]), None)

    def all(self) -> list[Drawing]:
        """Return every drawing, oldest first. Damaged rows are skipped with a warning."""
        drawings, damaged_ids = self.read_rows()
        if damaged_ids:
            message = (
                f"{self.path}: skipped the damaged drawings with ids {damaged_ids}; delete(id) removes one"
            )
            warnings.warn(message, stacklevel=2)
        return drawings

    def dataset(self) -> Dataset:
        """Return the drawings as labelled images, for `teach` or `train_head`."""
        is_numbered = self.class_names == [str(label) for label in range(len(self.class_names))]
        data = to_dataset(self.all(), None if is_numbered else self.class_names)
        data.origin = "drawn digits" if is_numbered and self.class_set == DIGIT_CLASS_SET else "drawings"
        return data

    def read_rows(self, drawing_id: int | None = None) -> tuple[list[Drawing], list[int]]:
        """Return the valid drawings and the ids of damaged rows, for all ids or for one. Never writes."""
        if not self.path.exists():
            return [], []
        with self._open_transaction("DEFERRED") as (connection, version):
            if version == 0:
                return [], []
            class_set_column = "class_set" if version > 1 else f"'{DIGIT_CLASS_SET}'"
            query = f"SELECT id, label, strokes, pixels FROM drawings WHERE {class_set_column} = ?"
            if drawing_id is not None:
                query += f" AND id = {_validate_id(drawing_id)}"
            rows = connection.execute(f"{query} ORDER BY id", [self.class_set]).fetchall()
        drawings, damaged_ids = [], []
        for row_id, stored_label, strokes_json, pixels in rows:
            try:
                drawing = Drawing(row_id, self._labels[stored_label], strokes_json, pixels)
                _ = drawing.image  # raises if the row cannot be decoded
                drawings.append(drawing)
            except (KeyError, TypeError, ValueError):
                damaged_ids.append(row_id)
        return drawings, damaged_ids

    def _encode_label(self, label: int) -> int:
        if label not in range(len(self.class_names)):
            raise ValueError(f"label must be an integer from 0 to {len(self.class_names) - 1}, got {label!r}")
        return self._stored_labels[int(label)]

    def _insert_row(self, row_id: int | None, label: int, strokes: str | None, pixels: bytes | None) -> int:
        values = row_id, self._encode_label(label), strokes, pixels, self.class_set
        with self._open_for_writing() as connection:
            return connection.execute("REPLACE INTO drawings VALUES (?, ?, ?, ?, ?)", values).lastrowid or 0

    def _modify_row(self, statement: str, drawing_id: int, *values: int) -> None:
        parameters = *values, _validate_id(drawing_id), self.class_set
        with self._open_for_writing() as connection:
            if connection.execute(f"{statement} WHERE id = ? AND class_set = ?", parameters).rowcount == 0:
                raise ValueError(f"there is no drawing with id {drawing_id} for these classes")

    @contextmanager
    def _open_for_writing(self) -> Iterator[sqlite3.Connection]:
        """Lock the file and migrate it, in the same transaction as the caller's change."""
        with wrap_file_errors(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._open_transaction("IMMEDIATE") as (connection, version):
            for statement in MIGRATIONS[version:]:
                connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            yield connection

    @contextmanager
    def _open_transaction(self, mode: str) -> Iterator[tuple[sqlite3.Connection, int]]:
        """Yield a connection and the file's format version. An exception rolls the transaction back."""
        with wrap_file_errors(self.path):
            try:
                with closing(sqlite3.connect(self.path, timeout=30)) as connection, connection:
                    # Invalid UTF-8 must fail one row's JSON, not the whole query.
                    connection.text_factory = lambda data: data.decode(errors="replace")
                    connection.execute(f"BEGIN {mode}")
                    yield connection, _read_format_version(connection)
            except sqlite3.Error as error:
                raise ValueError(f"cannot use this file of drawings: {error}") from error


def to_dataset(drawings: Sequence[Drawing], class_names: Sequence[str] | None) -> Dataset:
    """Convert `drawings` to labelled images."""
    images = np.array([drawing.image for drawing in drawings], np.uint8).reshape(-1, 28, 28)
    return Dataset(images, [drawing.label for drawing in drawings], class_names=class_names)


def _read_format_version(connection: sqlite3.Connection) -> int:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > FORMAT_VERSION:
        raise ValueError(f"format version {version} is newer than this mnistlib; upgrade it")
    is_empty = version == 0 and not connection.execute("SELECT 1 FROM sqlite_master").fetchone()
    columns = [row[1] for row in connection.execute("PRAGMA table_info(drawings)")]
    if not (is_empty or (version > 0 and columns[:4] == ["id", "label", "strokes", "pixels"])):
        raise ValueError("this SQLite database is not a file of drawings; choose another path")
    return version


def _validate_id(drawing_id: int) -> int:
    if not isinstance(drawing_id, int | np.integer) or abs(int(drawing_id)) >= 2**63:
        raise ValueError(f"drawing_id must be a 64-bit integer, such as drawing.id, got {drawing_id!r:.80}")
    return int(drawing_id)  # sqlite3 would bind a NumPy integer as a blob, which matches no row
