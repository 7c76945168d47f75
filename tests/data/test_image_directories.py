"""Directories of image files: every image is read, with the right class and preprocessing."""

import shutil

import numpy as np
import pytest
from matplotlib import colormaps

import mnistlib as ml
from mnistlib.data.class_names import DIGIT_WORDS
from tests.data.writers import assert_same, save_images, sort_by_label, write_file


@pytest.fixture
def data(mnist):
    return sort_by_label(mnist[1][:12])


@pytest.mark.parametrize("names", [("training", "testing"), ("train_images", "test_images")])
def test_preprocessed_images_keep_their_pixels(tmp_path, data, names):
    for name in names:
        save_images(tmp_path / "set" / name, data)
    write_file(tmp_path / "set" / names[1] / "7/.DS_Store", "junk")
    for path in (tmp_path / "set", shutil.make_archive(tmp_path / "set", "zip", tmp_path, "set")):
        assert_same(ml.load_dataset(path, split="test"), data)
        with pytest.raises(ValueError, match="set split.*'test', 'train'"):
            ml.load_dataset(path)


def test_a_preprocessed_set_need_not_resemble_mnist(tmp_path, data):
    data.images = np.pad(data.images, [(0, 0), (0, 8), (8, 0)])
    assert_same(ml.load_dataset(save_images(tmp_path, data)), data)
    save_images(tmp_path, data[:1], transform=lambda image: 255 - image)
    with pytest.raises(ValueError, match="0.png: .*normalise"):
        ml.load_dataset(tmp_path)


TRANSFORMS = {
    "scan": lambda image: (255 - image).repeat(5, axis=0).repeat(5, axis=1),
    "colormap": lambda image: colormaps["viridis"](image, bytes=True),
    "dim paper": lambda image: 110 - image // 3,
    "dim ink": lambda image: image // 8,
    "mixed polarity": lambda image: 255 - image if image.sum() % 2 else image,
    "16 bits": lambda image: image.astype(np.uint16),
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_other_images_are_normalised(tmp_path, data, name):
    loaded = ml.load_dataset(save_images(tmp_path, data, transform=TRANSFORMS[name]))
    assert ml.pretrained().accuracy(loaded) == 1


def test_normalise_false_only_inverts_a_light_background(tmp_path, data):
    save_images(tmp_path, data, transform=lambda image: 255 - image)
    assert_same(ml.load_dataset(tmp_path, normalise=False), data)


def test_nested_directories_and_other_formats_are_read(tmp_path, data):
    for index, suffix in enumerate(["gif", "tiff", "webp"]):
        names = [f"{label}/writer-{suffix}" if index else str(label) for label in range(10)]
        save_images(tmp_path, data[index::3], names, suffix=suffix)
    loaded = ml.load_dataset(tmp_path)
    assert loaded.labels.tolist() == data.labels.tolist()
    assert sorted(map(bytes, loaded.images)) == sorted(map(bytes, data.images))
    write_file(tmp_path / "7/scan.raw", b"\x01\x02")
    with pytest.raises(ValueError, match="scan.raw: .*supported image"):
        ml.load_dataset(tmp_path)


def test_two_levels_of_possible_classes_are_rejected(tmp_path, data):
    for writer in ("alice", "bob"):
        save_images(tmp_path / writer, data)
    with pytest.raises(ValueError, match="alice: .*subdirectories could be classes"):
        ml.load_dataset(tmp_path)


def test_a_cache_does_not_replace_the_images(tmp_path, data):
    np.savez(save_images(tmp_path, data, DIGIT_WORDS) / "cache.npz", x=data.images[:2], y=[0, 0])
    with pytest.raises(ValueError, match="'cache.npz', 'images'"):
        ml.load_dataset(tmp_path)
    np.testing.assert_array_equal(ml.load_dataset(tmp_path, "images").images, data.images)


def test_a_single_directory_is_a_class_only_if_it_names_a_digit(tmp_path, data):
    for name, expected in [("scans", None), ("7", [7] * len(data))]:
        save_images(tmp_path / f"set-{name}", data, [name] * 10)
        path = shutil.make_archive(tmp_path / name, "zip", tmp_path / f"set-{name}")
        np.testing.assert_equal(ml.load_dataset(path).labels, expected)


def test_classes_are_matched_by_name(tmp_path, data):
    assert ml.pretrained().accuracy(ml.load_dataset(save_images(tmp_path / "words", data, DIGIT_WORDS))) == 1
    named = ml.load_dataset(save_images(tmp_path / "unsure", data, ["unsure", *"123456789"]))
    with pytest.raises(ValueError, match="the class 'unsure'"):
        ml.pretrained().accuracy(named)
    assert ml.pretrained().accuracy(named[named.labels != named.class_names.index("unsure")]) == 1

    net = ml.mlp([784, 32, named.classes])
    ml.fit(net, named, epochs=40)
    assert net.class_names == [*"1245679", "unsure"]
    assert net.accuracy(data[data.labels > 0]) == 1
    shutil.rmtree(tmp_path / "unsure/1")  # every class now has another label
    assert net.accuracy(ml.load_dataset(tmp_path / "unsure")) == 1
    with pytest.raises(ValueError, match="the class '0'"):
        net.accuracy(data)
