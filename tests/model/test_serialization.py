"""Networks on disk: they load unchanged, or the error names the file."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mnistlib as ml
from mnistlib.model.file_format import PRETRAINED_DIRECTORY

SAMPLES = Path(__file__).parents[1] / "samples"  # one of each format version; never regenerate these


def test_a_version_1_network_with_every_layer_still_opens(tmp_path):
    net = ml.load_network(SAMPLES / "network-v1.npz")
    expected = json.loads((SAMPLES / "network-v1.json").read_text())
    np.testing.assert_allclose(net.predict_proba(ml.load_tiny()[1]), expected, atol=1e-4)
    assert net.class_names == list("abcdefghij")
    assert "Dropout(probability=" in repr(net) and "LeakyReLU(negative_slope=" in repr(net)

    net.save(tmp_path / "any name")
    reloaded = ml.load_network(tmp_path / "any name")
    assert repr(reloaded) == repr(net) and reloaded.class_names == net.class_names
    np.testing.assert_equal(reloaded.get_state_dict(), net.get_state_dict())


def test_a_version_2_network_with_every_layer_still_opens():
    net, test = ml.load_network(SAMPLES / "network-v2.npz"), ml.load_tiny()[1]
    expected = json.loads((SAMPLES / "network-v2.json").read_text())
    np.testing.assert_allclose(net.predict_proba(test), expected, atol=1e-4)
    assert net.class_names == list("abcdefghij") and not net.is_trained_on_mnist
    with pytest.raises(ValueError, match="max_value"):
        net.predict(test.images // 32)


def test_a_version_3_network_with_nested_layers_still_opens():
    net, test = ml.load_network(SAMPLES / "network-v3.npz"), ml.load_tiny()[1]
    expected = json.loads((SAMPLES / "network-v3.json").read_text())
    np.testing.assert_allclose(net.predict_proba(test), expected, atol=1e-4)
    assert net.image_shape == (5, 3) and net.is_classifier and len(net.origins) == 1


def write_modified_network(tmp_path, description=None, **arrays):
    with np.load(SAMPLES / "network-v1.npz") as file:
        contents = dict(file) | arrays
    contents["description"] = json.dumps(json.loads(contents["description"].item()) | (description or {}))
    np.savez(
        tmp_path / "invalid.npz", **{name: array for name, array in contents.items() if array is not None}
    )
    return tmp_path / "invalid.npz"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"description": {"version": 4}}, "version 4.*newer"),
        ({"description": {"format": "other"}}, "not a network file"),
        ({"description": {"layers": [{"type": "os.system"}]}}, "unknown layer"),
        ({"description": {"layers": [{"type": "Dense", "inputs": 9000, "outputs": 9000}]}}, "more weights"),
        ({"description": {"input_shape": [10**6, 10**6, 1]}}, "inputs"),
        ({"description": {"class_names": ["a"]}}, "class names"),
        ({"description": {"input_profile": {"contrast": [1]}}}, "input_profile"),
        ({"description": {"origins": [1]}}, "origins"),
        ({"description": {"image_shape": [2, 2]}}, "image_shape"),
        ({"0.biases": None}, "0.biases is missing"),
        ({"0.biases": np.zeros(1)}, "0.biases has shape"),
        ({"0.biases": np.full(4, np.nan)}, "NaN"),
        ({"0.biases": np.array([print] * 4)}, "pickle"),
    ],
)
def test_invalid_network_files_are_refused(tmp_path, changes, message):
    with pytest.raises(ValueError, match=f"invalid.npz.*{message}"):
        ml.load_network(write_modified_network(tmp_path, **changes))


def test_random_corruption_is_refused_or_harmless(tmp_path):
    original, rng = (SAMPLES / "network-v1.npz").read_bytes(), np.random.default_rng(0)
    expected, path = ml.load_network(SAMPLES / "network-v1.npz").get_state_dict(), tmp_path / "corrupted.npz"
    for offset in rng.integers(len(original), size=300).tolist():
        flipped = original[:offset] + bytes([original[offset] ^ 1 << offset % 8]) + original[offset + 1 :]
        path.write_bytes(flipped if offset % 5 else original[:offset])
        try:
            np.testing.assert_equal(ml.load_network(path).get_state_dict(), expected)
        except ValueError as error:
            assert "corrupted.npz" in str(error)


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "net.npz"
    ml.mlp([4, 2]).save(path)
    before = path.read_bytes()

    def raise_disk_full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(OSError, match="No space.*net.npz"):
        ml.mlp([4, 3]).save(path)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


def test_a_kill_during_a_save_leaves_the_old_file(tmp_path):
    path = tmp_path / "net.npz"
    ml.mlp([4, 2]).save(path)
    code = (
        "import os, sys, numpy, mnistlib\n"
        "numpy.savez = lambda file, **arrays: (file.write(b'PK half'), file.flush(), os._exit(9))\n"
        "mnistlib.mlp([4, 3]).save(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == 9
    assert ml.load_network(path).classes == 2
    assert [file for file in tmp_path.iterdir() if not file.name.startswith(".")] == [path]


def test_pretrained_files_cannot_be_overwritten():
    with pytest.raises(ValueError, match="shipped"):
        ml.mlp([4, 2]).save(PRETRAINED_DIRECTORY / "new.npz")
    ml.pretrained().parameters[:] = 0
    assert ml.pretrained().parameters.any()
    assert (PRETRAINED_DIRECTORY / "best.npz").stat().st_size < 5_000_000
