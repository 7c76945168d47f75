"""Every kind of image source decodes to the same pixels."""

import io

import numpy as np
import pytest
from PIL import Image

import mnistlib as ml
from mnistlib.preprocessing.image_file import read_image_file


@pytest.fixture
def seven(mnist):
    return mnist[1].images[0]


@pytest.mark.parametrize("suffix", ["png", "bmp", "gif", "tiff", "webp", "pgm", "tga", "jp2"])
def test_lossless_formats_decode_exactly(tmp_path, seven, suffix):
    path = tmp_path / f"seven.{suffix}"
    Image.fromarray(seven).save(path, lossless=True)
    for source in (path, str(path), io.BytesIO(path.read_bytes())):
        np.testing.assert_array_equal(read_image_file(source), np.dstack([seven] * 3))


def test_arrays_and_pil_images_match_files(tmp_path, seven):
    Image.fromarray(seven).save(tmp_path / "seven.png")
    expected = ml.from_picture(tmp_path / "seven.png")
    rgba = np.dstack([seven, seven, seven, np.full_like(seven, 255)])
    for source in (seven, seven / 255, seven[..., None], seven.astype(int), rgba, Image.fromarray(seven)):
        np.testing.assert_array_equal(ml.from_picture(source), expected)


def test_a_pil_image_is_not_modified():
    image = Image.new("RGB", (900, 700))
    assert read_image_file(image).shape == (498, 640, 3) and image.size == (900, 700)


@pytest.mark.parametrize("max_value", [255, 4095, 65535])
def test_16_bit_files_are_scaled_by_the_bits_in_use(tmp_path, seven, max_value):
    Image.fromarray(np.rint(seven / 255 * max_value).astype(np.uint16)).save(tmp_path / "seven.png")
    np.testing.assert_array_equal(read_image_file(tmp_path / "seven.png")[..., 0], seven)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (np.zeros(784), "shape"),
        (np.zeros((5, 28, 28)), "shape"),
        (np.full((28, 28), np.nan), "finite"),
        (None, "got NoneType"),
        (io.BytesIO(b"\0\0\0\x18ftypheic" + bytes(50)), "HEIC.*JPEG"),
    ],
)
def test_invalid_sources_are_rejected(source, message):
    with pytest.raises(ValueError, match=message):
        ml.from_picture(source)


def test_further_frames_are_not_dropped(tmp_path, seven):
    Image.fromarray(seven).save(tmp_path / "a.tiff", save_all=True, append_images=[Image.fromarray(seven.T)])
    with pytest.raises(ValueError, match="a.tiff.*several frames"):
        ml.from_picture(tmp_path / "a.tiff")
