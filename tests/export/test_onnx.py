"""ONNX Runtime computes what the exported network does."""

import json
import sys

import numpy as np
import onnxruntime
import pytest

import mnistlib as ml
from mnistlib.cli import main
from mnistlib.model.file_format import LAYER_TYPES


@pytest.fixture
def open_session(tmp_path):
    def export_and_open(net):
        ml.export_onnx(net, tmp_path / "net.onnx")
        return onnxruntime.InferenceSession(tmp_path / "net.onnx")

    return export_and_open


def compute_probabilities(session, images):
    return session.run(["probabilities"], {"images": images.astype(np.float32) / 255})[0]


@pytest.mark.parametrize("name", ["best", "decay", "one-pass"])
def test_shipped_networks_agree_at_any_batch_size(name, mnist, open_session):
    net = ml.pretrained(name)
    session = open_session(net)
    for count in (1, 7, 300):
        images = mnist[1].images[:count]
        actual = compute_probabilities(session, images[:, None])
        np.testing.assert_allclose(actual, net.predict_proba(images), atol=1e-4, rtol=0)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_built_in_layer_agrees_on_a_non_square_image(dtype, open_session):
    layers = [
        *[ml.Conv2D(1, 3, 4, stride=2, padding=1), ml.BatchNorm(3), ml.LeakyReLU(0.3), ml.MaxPool(2)],
        *[ml.Conv2D(3, 5, 2), ml.Tanh(), ml.Dense(5, 4), ml.Dropout(0.5), ml.Flatten(), ml.Flatten()],
        *[ml.Dense(32, 9), ml.BatchNorm(9), ml.Sigmoid(), ml.Dense(9, 8), ml.ReLU()],
        ml.Residual([ml.Residual([ml.Dropout()]), ml.Dense(8, 8), ml.Residual([ml.Tanh(), ml.Dense(8, 8)])]),
        ml.Sequential([ml.Dense(8, 3)]),
    ]
    layers.insert(2, ml.Residual([ml.Conv2D(3, 3, 3, padding=1), ml.Dense(3, 3)]))
    assert {type(layer) for layer in layers} == set(LAYER_TYPES.values())
    net, rng = ml.Network(layers, (15, 22, 1), dtype=dtype), np.random.default_rng(0)
    for array in net.get_state_dict().values():  # so that no bias is 0 and no variance is 1
        array += rng.uniform(-0.3, 0.3, array.shape)
    images = rng.integers(256, size=(20, 15, 22), dtype=np.uint8)
    expected = net.predict_proba(images)
    assert np.ptp(expected, axis=0).max() > 0.01
    actual = compute_probabilities(open_session(net), images[:, None])
    np.testing.assert_allclose(actual, expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    ("input_shape", "onnx_shape"),
    [((36,), [1, 6, 6]), ((15,), [1, 1, 15]), ((4, 6), [1, 4, 6]), ((4, 6, 3), [3, 4, 6])],
)
def test_the_input_has_channels_first(input_shape, onnx_shape, open_session):
    net = ml.Network([ml.Flatten(), ml.Dense(int(np.prod(input_shape)), 3)], input_shape)
    session = open_session(net)
    assert session.get_inputs()[0].shape == ["n", *onnx_shape]
    images = np.random.default_rng(0).integers(256, size=(5, *onnx_shape), dtype=np.uint8)
    expected = ml.softmax(net.forward(net.to_inputs(np.moveaxis(images, 1, -1))))
    np.testing.assert_allclose(compute_probabilities(session, images), expected, atol=1e-5)


def test_class_names_are_in_the_metadata(open_session):
    net = ml.mlp([784, 3])
    for class_names, expected in [(None, ["0", "1", "2"]), (["a,b", '"', "猫"],) * 2]:
        net.class_names = class_names
        assert json.loads(open_session(net).get_modelmeta().custom_metadata_map["class_names"]) == expected


def test_a_network_for_features_takes_them_unscaled(open_session):
    features = np.random.default_rng(0).normal(0, 5, (40, 2)).astype(np.float32)
    classifier, regressor = ml.mlp([2, 4, 2]), ml.mlp([2, 4, 1])
    ml.fit(classifier, ml.ArrayDataset(features, (features[:, 0] > 0).astype(int)))
    ml.fit(regressor, ml.ArrayDataset(features, features[:, :1] / 5), loss=ml.mean_squared_error)
    [probabilities] = open_session(classifier).run(["probabilities"], {"features": features})
    np.testing.assert_allclose(probabilities, classifier.predict_proba(features), atol=1e-5)
    [outputs] = open_session(regressor).run(["outputs"], {"features": features})
    np.testing.assert_allclose(outputs, regressor.activations(features), rtol=1e-5, atol=1e-4)


def test_a_regression_with_several_outputs_has_no_softmax(open_session, tmp_path):
    features, net = np.float32([[1], [2]]), ml.mlp([1, 2])
    ml.fit(net, ml.ArrayDataset(features, [[5, 22.5], [6, 20]]), 1500, loss=ml.mean_squared_error)
    net.save(tmp_path / "net.npz")
    [outputs] = open_session(ml.load_network(tmp_path / "net.npz")).run(["outputs"], {"features": features})
    np.testing.assert_allclose(outputs, [[5, 22.5], [6, 20]], atol=0.01)
    with pytest.raises(ValueError, match="values, not classes"):
        net.predict_proba(features)


@pytest.mark.parametrize("recipe", ["decay", "quick"])
def test_a_network_for_colour_images_takes_three_channels(recipe, open_session):
    images = np.random.default_rng(0).integers(256, size=(12, 10, 9, 3), dtype=np.uint8)
    net, _ = ml.RECIPES[recipe].run(ml.Dataset(images, np.arange(12) % 3), epochs=1)
    actual = compute_probabilities(open_session(net), np.moveaxis(images, 3, 1))
    np.testing.assert_allclose(actual, net.predict_proba(images), atol=1e-4)


def test_a_subclass_of_a_built_in_layer_is_refused(tmp_path):
    class SquaredReLU(ml.ReLU):
        def forward(self, z, training=False):
            return super().forward(z) ** 2

    with pytest.raises(ValueError, match=r"layer 1, SquaredReLU\(\), is a custom layer"):
        ml.export_onnx(ml.mlp([4, 3, 2], activation=SquaredReLU()), tmp_path / "net.onnx")
    assert not (tmp_path / "net.onnx").exists()


def test_the_command_replaces_a_file_only_with_force(tmp_path, capsys):
    output = tmp_path / "net.onnx"
    ml.mlp([784, 3]).save(tmp_path / "net.npz")
    replace_command = ["export", "onnx", str(output), "--network", str(tmp_path / "net.npz")]
    assert main(["export", "onnx", str(output)]) == 0
    assert main(replace_command) == 1 and "add --force" in capsys.readouterr().err
    assert onnxruntime.InferenceSession(output).get_outputs()[0].shape == ["n", 10]
    assert main([*replace_command, "--force"]) == 0
    assert onnxruntime.InferenceSession(output).get_outputs()[0].shape == ["n", 3]


def test_a_missing_package_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert main(["export", "onnx", str(tmp_path / "net.onnx")]) == 1
    assert "pip install onnx" in capsys.readouterr().err
