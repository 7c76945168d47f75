"""Labels as text, in another table, or beside the paths of image files."""

import shutil

import numpy as np
import pytest
from PIL import Image

import mnistlib as ml
from tests.data.writers import assert_same, format_csv, to_rows, write_file

PIXEL_NAMES = [f"pixel{index}" for index in range(784)]
LETTERS = ["a", "ankle boot", "c", "d", "e", "f", "g", "h", "top, long", "y"]


@pytest.fixture
def data(mnist):
    return mnist[1][:24]


@pytest.fixture
def order(data):
    return np.random.default_rng(0).permutation(len(data))


@pytest.fixture
def file_names(tmp_path, data):
    (tmp_path / "set/img").mkdir(parents=True)
    for index, image in enumerate(data.images):
        Image.fromarray(image).save(tmp_path / f"set/img/s {index}.png")
    return [f"img/s {index}.png" for index in range(len(data))]


def get_label_names(data):
    return [data.class_names[label] for label in data.labels]


def quote_names(labels):
    return [f'"{LETTERS[label]}"' if "," in LETTERS[label] else LETTERS[label] for label in labels]


def write_images(path, data, id_name, ids):
    rows = ([key, *row[1:]] for key, row in zip(ids, to_rows(data), strict=True))
    return write_file(path, format_csv([[id_name, *PIXEL_NAMES], *rows]))


@pytest.mark.parametrize(
    ("images_id", "labels_id", "pattern"),
    [("id", "id", "{}"), ("", "", "{}"), ("id", "ImageId", "{}"), ("filename", "filename", "{}.png")],
)
def test_labels_are_joined_on_the_id(tmp_path, data, order, images_id, labels_id, pattern):
    path = write_images(tmp_path / "images.csv", data, images_id, map(pattern.format, range(len(data))))
    rows = [[labels_id, "label"], *([pattern.format(index), data.labels[index]] for index in order)]
    labels = write_file(tmp_path / "labels.csv", format_csv(rows))
    assert_same(ml.load_dataset(path, labels=labels, label_column="label"), data)
    assert_same(ml.load_dataset(tmp_path), data)


@pytest.mark.parametrize("header", [[], [["key", "answer"]]])
def test_ids_are_recognised_by_their_values(tmp_path, data, order, header):
    path = write_images(tmp_path / "a.csv", data, "id", range(100, 100 + len(data)))
    labels = write_file(tmp_path / "b.csv", format_csv(header + [[100 + i, data.labels[i]] for i in order]))
    assert_same(ml.load_dataset(path, labels=labels, label_column=1), data)


@pytest.mark.parametrize(("ids", "message"), [(range(1, 25), "id '0'"), ([0, *range(23)], "not unique")])
def test_ids_that_do_not_match_are_rejected(tmp_path, data, ids, message):
    write_images(tmp_path / "images.csv", data, "id", range(len(data)))
    write_file(tmp_path / "labels.csv", format_csv([["id", "label"], *zip(ids, data.labels, strict=True)]))
    with pytest.raises(ValueError, match=f"labels.csv: .*{message}"):
        ml.load_dataset(tmp_path)


def test_an_unnamed_index_is_not_assumed_to_be_the_id(tmp_path, data, order):
    write_images(tmp_path / "x.csv", data, "id", order)
    write_file(tmp_path / "y.csv", format_csv([["", "label"], *enumerate(data.labels)]))
    with pytest.raises(ValueError, match="y.csv: the unnamed index could be a row number or 'id'"):
        ml.load_dataset(tmp_path)


def test_ids_do_not_replace_an_empty_label_column(tmp_path, data):
    np.save(tmp_path / "x.npy", data.images)
    write_file(
        tmp_path / "y.csv", format_csv([["id", "label"], *([index, ""] for index in range(len(data)))])
    )
    with pytest.raises(ValueError, match="y.csv: row 2, column 2: the cell is empty"):
        ml.load_dataset(tmp_path)


def test_a_shuffled_index_needs_ids_in_the_images(tmp_path, data, order):
    np.save(tmp_path / "x.npy", data.images)
    write_file(tmp_path / "y.csv", format_csv([["id", "label"], *([i, data.labels[i]] for i in order)]))
    with pytest.raises(ValueError, match="y.csv: .*'id' is a shuffled row index.*sort"):
        ml.load_dataset(tmp_path)


LABEL_TABLES = {
    "pandas": lambda labels: [[0], *labels[:, None]],
    "pandas with index": lambda labels: [["", 0], *enumerate(labels)],
    "pandas one-hot": lambda labels: [range(10), *np.eye(10)[labels]],
    "title": lambda labels: [["Labels, 2027"], ["true label"], *labels[:, None]],
    "floats": lambda labels: [[f"{label:.3e}"] for label in labels],
    "remarks": lambda labels: [
        ["id", "y", "remark"],
        *([i, y, "a; b" * (i == 20)] for i, y in enumerate(labels)),
    ],
}


@pytest.mark.parametrize("name", LABEL_TABLES)
def test_forms_of_a_labels_table(tmp_path, data, name):
    data = data[3:]  # the first label is 0, like pandas' header
    np.save(tmp_path / "X.npy", data.images)
    write_file(tmp_path / "y.csv", format_csv(LABEL_TABLES[name](data.labels)))
    assert_same(ml.load_dataset(tmp_path), data)


def test_only_a_header_may_be_the_extra_row(tmp_path, data):
    np.save(tmp_path / "X.npy", data.images)
    write_file(tmp_path / "y.csv", format_csv([[3], *data.labels[:, None]]))
    with pytest.raises(ValueError, match="24 images need 24 labels"):
        ml.load_dataset(tmp_path)


@pytest.mark.parametrize("header", [[], ["label"], ["y"], [0]])
def test_text_labels_in_a_separate_file(tmp_path, data, header):
    np.save(tmp_path / "X.npy", data.images)
    write_file(tmp_path / "y.csv", format_csv([name] for name in header + quote_names(data.labels)))
    assert get_label_names(ml.load_dataset(tmp_path)) == [LETTERS[label] for label in data.labels]


@pytest.mark.parametrize("column", [0, 300, 784])
def test_text_labels_become_class_names(tmp_path, data, column):
    rows = [PIXEL_NAMES, *(row[1:] for row in to_rows(data))]
    cells = ["label", *quote_names(data.labels)]
    rows = [[*row[:column], cell, *row[column:]] for row, cell in zip(rows, cells, strict=True)]
    for has_header in (True, False) if column != 300 else (True,):
        loaded = ml.load_dataset(write_file(tmp_path / "a.csv", format_csv(rows[not has_header :])))
        assert get_label_names(loaded) == [LETTERS[label] for label in data.labels]
        assert loaded.class_names == sorted(loaded.class_names)
        np.testing.assert_array_equal(loaded.images, data.images)


def test_text_labels_in_an_array(tmp_path, data):
    np.savez(tmp_path / "a.npz", x=data.images, y=data.labels.astype(str))
    assert_same(ml.load_dataset(tmp_path / "a.npz"), data)
    np.savez(tmp_path / "a.npz", x=data.images, y=np.take(LETTERS, data.labels))
    assert get_label_names(ml.load_dataset(tmp_path / "a.npz")) == [LETTERS[label] for label in data.labels]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["l"], "'l' is not a number"),
        (["NA", "NA"], "'NA' is not a number"),
        ([""], "the cell is empty"),
        (["é", "è"], "the label is not UTF-8"),
    ],
)
def test_a_stray_label_is_not_a_class(tmp_path, data, cells, message):
    rows = [["label", *PIXEL_NAMES], *to_rows(data)]
    for row, cell in zip(rows[4:], cells, strict=False):
        row[0] = cell
    with pytest.raises(ValueError, match=f"row 5, column 1: {message}"):
        ml.load_dataset(write_file(tmp_path / "a.csv", format_csv(rows).encode("latin-1")))


def test_names_that_never_repeat_are_not_classes(tmp_path, data):
    path = write_images(tmp_path / "a.csv", data[:5], "sample", "abcde")
    with pytest.raises(ValueError, match="rarely repeat.*label_column"):
        ml.load_dataset(path)


@pytest.mark.parametrize("header", [[], [["file", "label"]], [["My digits"], ["Scan", "Answer"]], [[0, 1]]])
@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_a_table_of_image_paths(tmp_path, data, file_names, order, header, delimiter):
    rows = header + [[file_names[index], data.labels[index]] for index in order]
    path = write_file(tmp_path / "set/index.csv", format_csv(rows, delimiter))
    assert_same(ml.load_dataset(path), data[order])
    assert_same(
        ml.load_dataset(shutil.make_archive(tmp_path / "a", "zip", path.parent), "index.csv"), data[order]
    )
    assert_same(ml.load_dataset(path, label_column="none"), ml.Dataset(data.images[order]))


def test_an_image_list_with_text_labels_and_backslashes(tmp_path, data, file_names):
    paths = [name.replace("/", "\\") for name in file_names]
    path = write_file(tmp_path / "set/a.csv", format_csv(zip(quote_names(data.labels), paths, strict=True)))
    assert get_label_names(ml.load_dataset(path)) == [LETTERS[label] for label in data.labels]
    (tmp_path / "set" / file_names[3]).unlink()
    with pytest.raises(ValueError, match="a.csv: .*s 3.png: No such file"):
        ml.load_dataset(path)


def test_an_unsupported_first_file_is_not_a_header(tmp_path, data, file_names):
    write_file(tmp_path / "set/first.heic", b"\0\0\0\x18ftypheic")
    rows = [["file", "label"], ["first.heic", 3], *zip(file_names, data.labels, strict=True)]
    with pytest.raises(ValueError, match="first.heic: this is a HEIC"):
        ml.load_dataset(write_file(tmp_path / "set/a.csv", format_csv(rows)))


def test_a_directory_has_no_row_order(tmp_path, data, file_names):
    labels = write_file(tmp_path / "answers.csv", format_csv(data.labels[:, None]))
    with pytest.raises(ValueError, match="no row order; load a table of their paths"):
        ml.load_dataset(tmp_path / "set/img", labels=labels)
