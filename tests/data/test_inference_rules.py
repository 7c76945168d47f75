"""A fact that neither the file nor an argument states is inferred only if one interpretation fits."""

import gzip
import pickle
import struct
import zipfile

import numpy as np
import pytest
import scipy.io

import mnistlib as ml
from tests.data.writers import assert_same, encode_idx, format_csv, to_rows, write_file

PIXEL_NAMES = [f"pixel{index}" for index in range(784)]


@pytest.fixture
def data(mnist):
    return mnist[1][:24]


def assert_resolved_by_option(path, expected, **arguments):
    """Loading fails with a message that names the first of `arguments`, and succeeds with them."""
    with pytest.raises(ValueError, match=next(iter(arguments))):
        ml.load_dataset(path)
    assert_same(ml.load_dataset(path, **arguments), expected)


@pytest.mark.parametrize("label_column", ["last", -1, 784, "784"])
def test_last_column_labels_with_a_faint_corner_pixel(tmp_path, data, label_column):
    data.images = data.images.copy()
    data.images[3, 0, 0] = 1
    path = write_file(tmp_path / "a.csv", format_csv(row[1:] + row[:1] for row in to_rows(data)))
    assert_resolved_by_option(path, data, label_column=label_column)


@pytest.mark.parametrize("header", [[], [["sample", *PIXEL_NAMES]]])
def test_a_shuffled_index_is_not_taken_as_labels(tmp_path, data, header):
    order = np.random.default_rng(0).permutation(len(data))
    rows = [[index, *row[1:]] for index, row in zip(order, to_rows(data), strict=True)]
    path = write_file(tmp_path / "a.csv", format_csv(header + rows))
    assert_resolved_by_option(path, ml.Dataset(data.images), label_column="none")


def test_label_column_selects_among_candidates(tmp_path, data):
    rows = [[index, *row] for index, row in enumerate(to_rows(data))]
    path = write_file(tmp_path / "a.csv", format_csv([["class", "digit", *PIXEL_NAMES], *rows]))
    assert_resolved_by_option(path, data, label_column="Digit")
    assert_same(ml.load_dataset(write_file(path, format_csv(rows)), label_column=1), data)
    with pytest.raises(ValueError, match="label_column='nonsense'"):
        ml.load_dataset(path, label_column="nonsense")


@pytest.mark.parametrize(
    ("images_name", "labels_name"),
    [
        ("X_test-idx3-ubyte", "y_test-idx1-ubyte"),
        ("train/train-images-idx3-ubyte", "train/train-labels-idx1-ubyte"),
        ("trainImages.idx", "trainLabels.idx"),
        ("digits-idx3-ubyte", "digits-idx1-ubyte"),
    ],
)
def test_idx_labels_come_from_the_same_directory(tmp_path, data, images_name, labels_name):
    write_file(tmp_path / "train-labels-idx1-ubyte.old", encode_idx(9 - data.labels))
    if "/" in images_name:
        write_file(tmp_path / "train-labels-idx1-ubyte", encode_idx(9 - data.labels))
    write_file(tmp_path / labels_name, encode_idx(data.labels))
    assert_same(ml.load_dataset(write_file(tmp_path / images_name, encode_idx(data.images))), data)


def test_qmnist_labels_are_the_first_column(tmp_path, data):
    table = np.column_stack([data.labels, np.full((len(data), 7), 300)]).astype(">i4")
    write_file(tmp_path / "q-labels-idx2-int", struct.pack(">3I", 0xC02, *table.shape) + table.tobytes())
    write_file(tmp_path / "q-images-idx3-ubyte", encode_idx(data.images))
    assert_same(ml.load_dataset(tmp_path), data)


def test_separate_labels_files(tmp_path, data):
    np.save(path := tmp_path / "digits.npy", data.images)
    write_file(tmp_path / "label_first.csv", format_csv(to_rows(data)))  # another data set, not a labels file
    assert_same(ml.load_dataset(path), ml.Dataset(data.images))
    np.save(tmp_path / "labels.npy", np.eye(10)[data.labels])
    assert_resolved_by_option(path, data, labels=tmp_path / "labels.npy")
    table = write_file(tmp_path / "answers.csv", format_csv([["id", "digit"], *enumerate(data.labels)]))
    assert_same(ml.load_dataset(path, labels=table), data)
    write_file(table, format_csv([["class", "digit"], *enumerate(data.labels)]))
    with pytest.raises(ValueError, match="answers.csv.*2 columns.*label_column"):
        ml.load_dataset(path, labels=table)
    assert_same(ml.load_dataset(path, labels=table, label_column="digit"), data)
    write_file(table, format_csv([["file", "digit"], *(["a.png", label] for label in data.labels)]))
    assert_same(ml.load_dataset(path, labels=table, label_column="digit"), data)
    write_file(table, format_csv([["id"], *([index] for index in range(len(data)))]))
    with pytest.raises(ValueError, match="label_column='digit' is none"):
        ml.load_dataset(path, labels=table, label_column="digit")


def test_a_pair_of_npz_files(tmp_path, data):
    np.savez(tmp_path / "test-imgs.npz", data.images)
    np.savez(tmp_path / "test-labels.npz", data.labels)
    for path in (tmp_path, tmp_path / "test-imgs.npz"):
        assert_same(ml.load_dataset(path), data)


def test_npz_label_arrays(tmp_path, data):
    path = tmp_path / "a.npz"
    for name in ("label", "targets", "Y"):
        np.savez(path, images=data.images, mean=0.13, **{name: data.labels})
        assert_same(ml.load_dataset(path), data)
    np.savez(path, x=data.images, y=data.labels, labels=9 - data.labels)
    assert_resolved_by_option(path, data, label_column="y")
    np.savez(path, x=data.images, answers=data.labels)
    assert_resolved_by_option(path, data, label_column="answers")


@pytest.mark.parametrize("max_value", [16, 100])
def test_a_dim_file_needs_max_value(tmp_path, data, max_value):
    dim = ml.Dataset(np.rint(data.images / 255 * max_value), data.labels)
    expected = ml.Dataset(dim.images, data.labels, max_value=max_value)
    assert expected.images.max() == 255
    np.savez(tmp_path / "a.npz", x=dim.images, y=dim.labels)
    write_file(tmp_path / "a.csv", format_csv(to_rows(dim)))
    write_file(tmp_path / "a.dat", np.uint8(to_rows(dim)).tobytes())
    for path in tmp_path.glob("a.*"):
        assert_resolved_by_option(path, expected, max_value=max_value)
        assert_same(ml.load_dataset(path, max_value=255), dim)


def test_normalise_applies_to_data_files(tmp_path, data):
    corner = np.pad(data.images, [(0, 0), (0, 20), (20, 0)])
    np.savez(tmp_path / "a.npz", x=corner // 16, y=data.labels)
    write_file(tmp_path / "a.csv", format_csv(to_rows(ml.Dataset(255 - corner, data.labels))))
    for path in tmp_path.glob("a.*"):
        assert ml.pretrained().accuracy(ml.load_dataset(path, normalise=True)) > 0.9


def test_names_never_transpose_upright_images(tmp_path, data):
    assert_same(ml.load_dataset(write_file(tmp_path / "emnist-mine.csv", format_csv(to_rows(data)))), data)
    path = write_file(tmp_path / "emnist-digits-test.csv", format_csv(to_rows(data)))
    assert_resolved_by_option(path, data, transpose=False)
    header = ["label", *(f"x{x}_y{y}" for y in range(28) for x in range(28))]
    assert_same(ml.load_dataset(write_file(tmp_path / "a.csv", format_csv([header, *to_rows(data)]))), data)
    header = ["label", *(f"x{x}_y{y}" for x in range(28) for y in range(28))]
    assert_resolved_by_option(
        write_file(tmp_path / "a.csv", format_csv([header, *to_rows(data)])), data, transpose=False
    )


def test_a_stale_copy_is_not_preferred(tmp_path, data):
    content = format_csv(to_rows(data)).encode()
    write_file(tmp_path / "train.csv", content)
    write_file(tmp_path / "train.csv.gz", gzip.compress(content))
    assert_same(ml.load_dataset(tmp_path), data)
    write_file(tmp_path / "train.csv.gz", gzip.compress(format_csv(to_rows(data[:5])).encode()))
    assert_resolved_by_option(tmp_path, data, split="train.csv")


def test_a_zip_with_backslashes_and_a_readme(tmp_path, data):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("README.md", "digits")
        archive.writestr("notes.txt", "digits")
        archive.writestr("set\\test-images-idx3-ubyte", encode_idx(data.images))
        archive.writestr("set\\test-labels-idx1-ubyte", encode_idx(data.labels))
    assert_same(ml.load_dataset(path), data)


def test_a_zip_inside_a_zip_is_named(tmp_path, data):
    with zipfile.ZipFile(tmp_path / "train.csv.zip", "w") as archive:
        archive.writestr("train.csv", format_csv(to_rows(data)))
    with zipfile.ZipFile(tmp_path / "outer.zip", "w") as archive:
        archive.write(tmp_path / "train.csv.zip", "train.csv.zip")
    with pytest.raises(ValueError, match="train.csv.zip: .*extract it"):
        ml.load_dataset(tmp_path / "outer.zip")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.parquet", b"PAR1\x15\x04", "Parquet.*read_table"),
        ("a.arff", b"% comment\n@RELATION digits\n@data\n0,0,0,0,1\n", "ARFF.*loadarff"),
        ("a.pkl.gz", gzip.compress(pickle.dumps([1, 2])), "pickle.*never loaded"),
        ("a.pkl", pickle.dumps((np.zeros(2),), protocol=0), "pickle.*never loaded"),
        ("a.heic", b"\0\0\0\x18ftypheic", "HEIC.*JPEG"),
        ("a.npz", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS.*git lfs pull"),
        ("a.txt", b"3 -1 -1 0.5 1\n", "space-separated.*-1 to 1"),
    ],
)
def test_unsupported_formats_are_named(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        ml.load_dataset(write_file(tmp_path / name, content))


def test_a_mat_file_is_named(tmp_path, data):
    scipy.io.savemat(tmp_path / "a.mat", {"X": data.images})
    with pytest.raises(ValueError, match="MAT file.*loadmat"):
        ml.load_dataset(tmp_path / "a.mat")


def write_random_layout(directory, data, rng):
    """Returns the path, whether the ink is dark, and the arguments that state the layout."""
    max_value, is_inverted = rng.choice([255, 255, 1, 15, 1 / 255, 65535]), rng.random() < 0.25
    levels = 255 - data.images if is_inverted else data.images
    pixels = levels / 255 * max_value if max_value <= 1 else np.rint(levels / 255 * max_value).astype(int)
    arguments, rows = {"max_value": float(max_value)}, pixels.reshape(len(data), -1)
    container = rng.choice(["table", "table", "npz", "pair"])
    if container == "table":
        is_last, has_index, header = rng.random() < 0.5, rng.random() < 0.3, rng.integers(3)
        columns = [(["label", "answer"][header % 2], data.labels), *zip(PIXEL_NAMES, rows.T, strict=True)]
        columns = columns[1:] + columns[:1] if is_last else columns
        columns = [("id", rng.permutation(len(data)))] * has_index + columns
        table = list(zip(*(values.tolist() for _, values in columns), strict=True))
        text = format_csv([[name for name, _ in columns]] * bool(header) + table, rng.choice(list(",;\t ")))
        path = write_file(directory / rng.choice(["a.csv", "emnist-mine.csv", "with_labels.csv"]), text)
        return path, is_inverted, arguments | {"label_column": "last" if is_last else int(has_index)}
    images = rows if rng.random() < 0.5 else pixels
    images_name, labels_name = (
        rng.choice(["x", "images", "X_test"]),
        rng.choice(["y", "targets", "test_labels"]),
    )
    if container == "npz":
        np.savez(directory / "a.npz", **{images_name: images, labels_name: data.labels})
        return directory / "a.npz", is_inverted, arguments | {"label_column": labels_name}
    np.save(directory / f"{images_name}.npy", images)
    labels_path = write_file(directory / f"{labels_name}.csv", format_csv(data.labels[:, None]))
    return directory / f"{images_name}.npy", is_inverted, arguments | {"labels": labels_path}


def test_random_layouts_scales_and_polarities_give_the_same_data_or_an_error(tmp_path, mnist):
    net, outcomes = ml.pretrained("decay"), []
    for seed in range(150):
        rng = np.random.default_rng(seed)
        data = mnist[1][rng.integers(10_000, size=rng.integers(2, 16))]
        data.images = data.images // 17 * 17  # 16 grey levels, which every scale represents exactly
        data.images[:, 14, 14] = 255
        data.images[0, -seed % 2 * 27, -seed % 2 * 27] = rng.choice([0, 17])  # a faint corner pixel
        (directory := tmp_path / str(seed)).mkdir()
        path, is_inverted, arguments = write_random_layout(directory, data, rng)
        try:
            loaded = ml.load_dataset(path)
            net.predict(loaded)  # polarity is a property of the network's training data, so it checks that
        except ValueError as error:
            assert any(name in str(error) for name in ["label_column", "max_value", "normalise"]), seed
            outcomes.append("refused")
        else:
            assert_same(loaded, data)
            outcomes.append("loaded")
        expected = ml.Dataset(255 - data.images if is_inverted else data.images, data.labels)
        assert_same(ml.load_dataset(path, **arguments), expected)
    assert min(map(outcomes.count, ["loaded", "refused"])) >= 25
