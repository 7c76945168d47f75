"""The drawing store: round trips, class sets, migration, and invalid files."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import mnistlib as ml

SAMPLES = (
    Path(__file__).parents[1] / "samples"
)  # written by the format version in their names; never regenerate these
SEVEN = [[(0, 0), (60, 0), (25, 100)]]


def execute_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def get_labels(store):
    return [drawing.label for drawing in store.all()]


def test_version_1_drawings_still_open(tmp_path):
    strokes, upload = ml.Drawings(shutil.copy(SAMPLES / "drawings-v1.sqlite", tmp_path)).all()
    assert (strokes.label, strokes.strokes) == (7, [[[0, 0], [60, 0], [25, 100]]])
    assert (upload.label, upload.strokes, upload.image[1, 2]) == (3, None, 30)


def test_concurrent_writers_lose_no_drawings():
    code = f"import mnistlib, sys\nfor _ in range(25): mnistlib.Drawings().add(int(sys.argv[1]), {SEVEN})"
    writers = [subprocess.Popen([sys.executable, "-c", code, label]) for label in "123"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert np.bincount(ml.Drawings().dataset().labels).tolist() == [0, 25, 25, 25]


def test_newer_or_damaged_files_are_rejected_and_unmodified(tmp_path):
    newer, damaged = ml.Drawings(tmp_path / "newer"), ml.Drawings(tmp_path / "damaged")
    with closing(sqlite3.connect(newer.path)) as database:
        database.execute("PRAGMA user_version = 3")
    damaged.path.write_bytes(b"not a database" * 100)
    for drawings, message in [(newer, "newer: format version 3"), (damaged, "damaged: cannot use")]:
        before = drawings.path.read_bytes()
        with pytest.raises(ValueError, match=message):
            drawings.add(7, SEVEN)
        assert drawings.path.read_bytes() == before


def test_version_1_is_migrated_by_the_first_successful_write(tmp_path):
    path = Path(shutil.copy(SAMPLES / "drawings-v1.sqlite", tmp_path))
    digits, symbols = ml.Drawings(path), ml.Drawings(path, ["cat", "house"])
    original = digits.all()
    assert symbols.all() == []
    with pytest.raises(ValueError, match="no drawing with id 99"):
        digits.delete(99)
    assert path.read_bytes() == (SAMPLES / "drawings-v1.sqlite").read_bytes()

    symbols.add(1, SEVEN)
    assert digits.all() == original and get_labels(symbols) == [1]
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (2,)


def test_version_2_sample_opens(tmp_path):
    path = shutil.copy(SAMPLES / "drawings-v2.sqlite", tmp_path)
    assert [(drawing.label, drawing.strokes) for drawing in ml.Drawings(path).all()] == [
        (7, [[[0, 0], [60, 0], [25, 100]]])
    ]
    symbols = ml.Drawings(path, ["house", "cat", "étoile"]).dataset()
    assert symbols.labels.tolist() == [0, 2] and symbols.class_names == ["house", "cat", "étoile"]
    assert symbols.images[1, 1, 2] == 30
    assert get_labels(ml.Drawings(path, namespace="0123456789abcdef")) == [9]


def test_class_sets_are_isolated_and_independent_of_order():
    symbols = ml.Drawings(class_names=["house", "cat"])
    drawing_id = symbols.add(0, SEVEN)
    assert get_labels(ml.Drawings(class_names=["cat", "house"])) == [1]
    for other in (ml.Drawings(), ml.Drawings(class_names=["house", "cat"], namespace="other")):
        assert other.all() == [] and other.find(drawing_id) is None
        with pytest.raises(ValueError, match="no drawing with id"):
            other.delete(drawing_id)
    with pytest.raises(ValueError, match="from 0 to 1, got 2"):
        symbols.add(2, SEVEN)


@pytest.mark.parametrize("class_names", ["cat", [], ["cat", " "], ["cat", "cat"], [1, 2], 3, {"a", "b"}])
def test_invalid_class_names_are_rejected(class_names):
    with pytest.raises(ValueError, match="class_names"):
        ml.Drawings(class_names=class_names)


@pytest.mark.parametrize("version", [0, 1, 2])
@pytest.mark.parametrize("table", ["invoices", "drawings"])
def test_an_unrelated_database_is_rejected_and_unmodified(tmp_path, version, table):
    store = ml.Drawings(tmp_path / "other.sqlite")
    execute_sql(store.path, f"CREATE TABLE {table} (title TEXT); PRAGMA user_version = {version}")
    original = store.path.read_bytes()
    for operation in (store.all, lambda: store.add(7, SEVEN), lambda: store.delete(1)):
        with pytest.raises(ValueError, match="other.sqlite: this SQLite database is not a file of drawings"):
            operation()
    assert store.path.read_bytes() == original


def test_ids_may_be_numpy_integers_and_must_exist():
    store = ml.Drawings()
    drawing_id = np.int64(store.add(7, SEVEN))
    store.relabel(drawing_id, np.int64(1))
    assert get_labels(store) == [1]
    store.delete(drawing_id)
    assert store.all() == []
    for invalid_id, message in [(drawing_id, "no drawing with id 1"), ("1", "integer"), (2**70, "integer")]:
        with pytest.raises(ValueError, match=message):
            store.delete(invalid_id)
        with pytest.raises(ValueError, match=message):
            store.relabel(invalid_id, 3)


@pytest.mark.parametrize(
    "assignment",
    [
        "strokes = '[[[0, 0], [1'",
        "strokes = '[]'",
        "strokes = NULL",
        "strokes = CAST(x'ff' AS TEXT)",
        "strokes = NULL, pixels = x'0102'",
        "pixels = 'text'",
        "label = 10",
        "label = 'seven'",
    ],
)
def test_a_damaged_row_is_skipped_with_a_warning(assignment):
    store = ml.Drawings()
    for label in (1, 2, 3):
        store.add(label, SEVEN)
    execute_sql(store.path, f"UPDATE drawings SET {assignment} WHERE id = 2")
    with pytest.warns(UserWarning, match=r"ids \[2\]"):
        assert store.dataset().labels.tolist() == [1, 3]
    store.delete(2)
    assert store.read_rows()[1] == []
