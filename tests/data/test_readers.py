"""Every format gives the same arrays, and every error message locates its cause."""

import gzip
import hashlib
import io
import struct
import zipfile

import numpy as np
import pytest
from PIL import Image

import mnistlib as ml
from mnistlib.data.readers import csv_table, streams
from tests.data.writers import assert_same, encode_idx, format_csv, save_images, to_rows, write_file

PIXEL_NAMES = [f"pixel{n}" for n in range(784)]


@pytest.fixture
def data(mnist):
    return mnist[1][:12]


def test_mnist_matches_the_published_checksums(mnist):
    arrays = [array for split in mnist for array in (split.images, split.labels)]
    checksums = [hashlib.md5(encode_idx(array)).hexdigest()[:12] for array in arrays]
    assert checksums == ["6bbc9ace898e", "a25bea736e30", "2646ac647ad5", "27ae3e4e0951"]


def test_tiny_sheets():
    train, test = ml.load_tiny()
    assert train.labels.tolist() == sorted(list(range(10)) * 10) and test.labels.tolist() == list(range(10))
    assert np.unique((train + test).images, axis=0).shape == (110, 5, 3)


def test_a_sheet_takes_the_mean_of_its_colours(tmp_path):
    Image.new("RGB", (6, 10), (30, 60, 210)).save(tmp_path / "sheet.png")
    assert_same(ml.read_sheet(tmp_path / "sheet.png"), ml.Dataset(np.full((4, 5, 3), 100), [0, 0, 1, 1]))
    with pytest.raises(ValueError, match="sheet.png.*does not divide"):
        ml.read_sheet(tmp_path / "sheet.png", tile=(4, 4))


@pytest.mark.parametrize(
    "name",
    [
        "t10k-{}-idx{}-ubyte",
        "t10k-{}.idx{}-ubyte",
        "test_{}_idx{}_ubyte.gz",
        "t10k-{0}-idx{1}-ubyte/t10k-{0}-idx{1}-ubyte",
    ],
)
def test_idx_spellings(tmp_path, data, name):
    compress = gzip.compress if name.endswith(".gz") else bytes
    images = write_file(tmp_path / name.format("images", 3), compress(encode_idx(data.images)))
    labels = write_file(tmp_path / name.format("labels", 1), compress(encode_idx(data.labels)))
    for path in (images, labels, tmp_path):
        assert_same(ml.load_dataset(path), data)
    assert_same(ml.load_dataset(tmp_path, split="test"), data)


def test_emnist_is_transposed(tmp_path, data):
    path = write_file(
        tmp_path / "emnist-digits-test-images-idx3-ubyte", encode_idx(data.images.swapaxes(1, 2))
    )
    assert_same(ml.load_dataset(path), ml.Dataset(data.images))


LAYOUTS = {
    "no header": lambda rows: rows,
    "1x1": lambda rows: [["label", *(f"{r}x{c}" for r in range(1, 29) for c in range(1, 29))], *rows],
    "pixel0": lambda rows: [["Label", *PIXEL_NAMES], *rows],
    "label last": lambda rows: [[*PIXEL_NAMES, "CLASS"], *(row[1:] + row[:1] for row in rows)],
    "pandas index": lambda rows: [["", "label", *PIXEL_NAMES], *([n, *row] for n, row in enumerate(rows))],
    "pandas numbers": lambda rows: [["", *range(785)], *([n, *row] for n, row in enumerate(rows))],
    "columns reversed": lambda rows: [row[::-1] for row in [["label", *PIXEL_NAMES], *rows]],
    "remarks": lambda rows: [
        ["id", "label", *PIXEL_NAMES, "remarks"],
        *(["a.png", *row, "odd" * (row[0] % 2)] for row in rows),
    ],
    "0 to 1": lambda rows: [[row[0], *(round(value / 255, 4) for value in row[1:])] for row in rows],
    "floats": lambda rows: [[f"{value:.3e}" for value in row] for row in rows],
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", range(6))
def test_csv_dialects_and_layouts(tmp_path, data, layout, seed):
    rng = np.random.default_rng([seed, len(layout)])
    rows, delimiter = LAYOUTS[layout](to_rows(data)), ",;\t"[seed % 3]
    if delimiter == ";":
        rows = [[str(cell).replace(".", ",") for cell in row] for row in rows]
    if rng.random() < 0.5:
        rows = [[f'"{cell}"' for cell in row] for row in rows]
    if rng.random() < 0.5:
        rows = [["My digits 2027", *[""] * 784], [], *rows[:5], [""] * 785, *rows[5:], []]
    content = (
        rng.choice(["", "\ufeff"]) + format_csv(rows, delimiter, rng.choice(["\n", "\r\n", "\r"]))
    ).encode()
    path = write_file(tmp_path / "digits.csv", gzip.compress(content) if seed == 4 else content)
    if seed == 5:
        with zipfile.ZipFile(path := tmp_path / "digits.zip", "w") as archive:
            archive.writestr("directory/digits.csv", content)
            archive.writestr("__MACOSX/._digits.csv", "junk")
    assert_same(ml.load_dataset(path), data)


@pytest.mark.parametrize("header", [[], [PIXEL_NAMES]])
def test_csv_without_labels(tmp_path, data, header):
    path = write_file(tmp_path / "test.csv", format_csv(header + [row[1:] for row in to_rows(data)]))
    assert_same(ml.load_dataset(path), ml.Dataset(data.images))


def test_csv_scale_is_decided_by_the_whole_file(tmp_path):
    binary_rows = [[n % 2, 1, *[0] * 783] for n in range(600)]
    for last, first_pixel in [(0.5, 255), (200, 1)]:
        path = write_file(tmp_path / "a.csv", format_csv([*binary_rows, [1, last, *[0] * 783]]))
        assert ml.load_dataset(path).images[0, 0, 0] == first_pixel


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        (9, "nan", "row 5, column 10: the pixel nan"),
        (9, "", "row 5, column 10: the cell is empty"),
        (9, "seven", "row 5, column 10: 'seven' is not a number"),
        (9, 256, "row 5, column 10: the pixel 256"),
        (9, -1, "row 5, column 10: the pixel -1"),
        (9, "0,0", "row 5 has 786 columns"),
        (784, "", "row 5 has 784 columns"),
        (0, -1, "row 5, column 1: the label -1"),
        (0, 2.5, "row 5, column 1: the label 2.5"),
        (0, 200, "row 5: the label 200 is out of range"),
    ],
)
def test_invalid_csv_cells_are_located(tmp_path, data, column, value, message):
    rows = to_rows(data)
    rows[4][column] = value
    with pytest.raises(ValueError, match=f"bad.csv: .*{message}"):
        ml.load_dataset(write_file(tmp_path / "bad.csv", format_csv(rows)))


@pytest.mark.parametrize(
    ("name", "build_content", "message"),
    [
        ("a.gz", lambda data: "<!DOCTYPE html><title>404</title>", "web page"),
        ("a.csv", lambda data: "", "empty"),
        ("a.csv", lambda data: format_csv([["label", *PIXEL_NAMES]]), "no rows"),
        ("a.csv", lambda data: format_csv(to_rows(data)).encode("utf-16"), "UTF-8"),
        ("a.csv", lambda data: format_csv(row[1:] + row[:1] for row in to_rows(data)), "label_column"),
        ("a.csv", lambda data: format_csv([to_rows(data)[0][:-1], *to_rows(data)]), "row 2 has 785 columns"),
        ("a.csv", lambda data: format_csv([*row[:-1], ""] for row in to_rows(data)), "one pixel short"),
        (
            "a.csv.gz",
            lambda data: gzip.compress(format_csv(to_rows(data)).encode())[:-300],
            "truncated after row",
        ),
        ("images-idx3-ubyte", lambda data: encode_idx(data.images)[:-800], "truncated.*row 11 of the 12"),
        ("images-idx3-ubyte", lambda data: encode_idx(data.images) + b"x", "trailing data"),
        ("images-idx3-ubyte", lambda data: struct.pack(">4I", 0x803, 2**31, 28, 28), "limit"),
        ("images-idx3-ubyte", lambda data: struct.pack(">4I", 0x803, 1, 2**31, 2**31), "limit"),
        ("labels-idx1-ubyte", lambda data: encode_idx(data.labels), "only labels"),
        ("mnist.dat", lambda data: np.uint8(to_rows(data)).tobytes()[:-5], "record 12 has 780"),
        ("mnist.dat", lambda data: bytes(785) + b"\x0c" + bytes(784), "record 2: the label 12"),
        (
            "a.csv",
            lambda data: format_csv([["label", *range(785)], *([*row, 0] for row in to_rows(data))]),
            "not a pixel",
        ),
        ("a.idx", lambda data: encode_idx(data.images[0, 6:22, 6:22]), "one image or flat rows"),
        ("a.npz", lambda data: b"PK\x03\x04 and no more", "damaged"),
    ],
)
def test_invalid_files_are_rejected(tmp_path, data, name, build_content, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        ml.load_dataset(write_file(tmp_path / name, build_content(data)))


@pytest.mark.parametrize("row", [0, 700])
def test_one_pixel_above_1_is_the_invalid_one(tmp_path, mnist, row):
    data = mnist[1][:701]
    pixels = (data.images.reshape(-1, 784) / 255).round(3)
    pixels[row, 500] = 1.02
    write_file(tmp_path / "a.csv", format_csv(np.column_stack([data.labels, pixels]).tolist()))
    np.save(tmp_path / "a.npy", pixels)
    Image.fromarray(np.float32(pixels[row]).reshape(28, 28)).save(tmp_path / "a.tiff")
    for name, message in [
        ("a.csv", f"row {row + 1}, column 502: the pixel 1.02"),
        ("a.npy", rf"\[{row}, 500\] is 1.02"),
        ("a.tiff", r"\[17, 24\] is 1.02"),
    ]:
        with pytest.raises(ValueError, match=message):
            ml.load_dataset(tmp_path / name)


def test_a_row_may_exceed_a_chunk(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_table, "CHUNK_CELLS", 1000)
    data = ml.Dataset(np.random.default_rng(0).integers(256, size=(2, 200, 200)), [3, 4])
    path = write_file(tmp_path / "a.csv", format_csv(to_rows(data)))
    assert_same(ml.load_dataset(path, label_column="first"), data)


def test_colour_is_kept_on_request(tmp_path):
    data = ml.Dataset(np.random.default_rng(0).integers(256, size=(4, 12, 10, 3)), [0, 0, 1, 1])
    np.savez(tmp_path / "last.npz", x=data.images / 255, y=data.labels)
    np.savez(tmp_path / "first.npz", x=np.moveaxis(data.images, 3, 1), y=data.labels)
    grey = ml.Dataset(np.rint(data.images.mean(axis=3)), data.labels)
    np.savez(tmp_path / "grey.npz", x=grey.images, y=data.labels)
    for path in (tmp_path / "last.npz", tmp_path / "first.npz", save_images(tmp_path / "set", data)):
        assert_same(ml.load_dataset(path, colour=True), data)
        assert_same(ml.load_dataset(path, normalise=False), grey)
        assert ml.load_dataset(path, colour=True, transpose=True).images.shape == (4, 10, 12, 3)
    assert np.array_equal(ml.load_dataset(tmp_path / "grey.npz", colour=True).images[..., 2], grey.images)
    with pytest.raises(ValueError, match="normalise.*contradicts colour"):
        ml.load_dataset(tmp_path / "set", colour=True, normalise=True)
    Image.new("RGB", (5, 5)).save(tmp_path / "set/1/9.png")
    with pytest.raises(ValueError, match=r"9.png: its size \(5, 5\) differs"):
        ml.load_dataset(tmp_path / "set", colour=True)


def test_a_format_that_pillow_lacks_is_not_requested(tmp_path, monkeypatch):
    Image.init()
    monkeypatch.delitem(Image.OPEN, "AVIF", raising=False)  # as in Pillow 11.0
    with pytest.raises(ValueError, match="a.png: this is a PDF"):
        ml.from_picture(write_file(tmp_path / "a.png", b"%PDF-1.7"))


def test_a_file_with_a_whole_split_of_mnist_has_its_origin(tmp_path, mnist):
    np.savez(tmp_path / "a.npz", x=mnist[1].images, y=mnist[1].labels)
    assert ml.load_dataset(tmp_path / "a.npz").origin == "mnist"
    assert ml.load_dataset(tmp_path / "a.npz", transpose=True).origin != "mnist"


def test_stated_classes_and_limits(tmp_path, data, monkeypatch):
    path = write_file(tmp_path / "a.csv", format_csv(to_rows(data)))
    with pytest.raises(ValueError, match="row 8: the label 9 is out of range for 9 classes"):
        ml.load_dataset(path, classes=9)
    monkeypatch.setattr(streams, "MAX_IMAGES", 11)
    with pytest.raises(ValueError, match="limit of 11"):
        ml.load_dataset(path)


def test_records_and_npz(tmp_path, data):
    assert_same(ml.load_dataset(write_file(tmp_path / "mnist.dat", np.uint8(to_rows(data)).tobytes())), data)
    path = tmp_path / "mnist.npz"
    np.savez(path, x_train=data.images, y_train=data.labels, x_test=np.asfortranarray(data.images[:3]) / 255)
    assert_same(ml.load_dataset(path, split="train"), data)
    assert_same(ml.load_dataset(path, split="test"), ml.Dataset(data.images[:3]))
    for split in (None, "validation"):
        with pytest.raises(ValueError, match="mnist.npz.*'test', 'train'"):
            ml.load_dataset(path, split)


@pytest.mark.parametrize("name", ["images-idx3-ubyte.gz", "a.csv.gz", "a.npz", "a.zip"])
def test_random_corruption_is_never_misread(tmp_path, data, name):
    buffer = io.BytesIO()
    if name == "a.npz":
        np.savez_compressed(buffer, images=data.images)
    elif name == "a.zip":
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.csv", format_csv(to_rows(data)))
    else:
        buffer.write(
            gzip.compress(encode_idx(data.images) if "idx" in name else format_csv(to_rows(data)).encode())
        )
    original = buffer.getvalue()
    for offset in np.random.default_rng(0).integers(len(original), size=150).tolist():
        corrupted = original[:offset] + bytes([original[offset] ^ 1 << offset % 8]) + original[offset + 1 :]
        try:
            loaded = ml.load_dataset(
                write_file(tmp_path / name, corrupted if offset % 3 else original[:offset])
            )
        except ValueError as error:
            assert name in str(error)
        else:
            assert np.array_equal(loaded.images, data.images)
