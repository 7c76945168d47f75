"""A data set knows its origin, and a network records the origins of its training data."""

import json

import numpy as np
import pytest

import mnistlib as ml
from mnistlib.data.mnist import identify_origin
from mnistlib.data.origins import compute_checksums, identify_data
from mnistlib.widgets.pad.model import create_model


@pytest.fixture
def other(mnist):
    return ml.Dataset(mnist[0].images[:90].mT, mnist[0].labels[:90])


def train_network(data, net=None):
    net = net or ml.mlp([784, 10])
    ml.fit(net, data)
    return net


def test_subsets_splits_and_known_digits_keep_the_origin(mnist):
    train = mnist[0][:110]
    for data in (train[train.labels < 5], train[[3, 1]], train.split(0.5)[1], train + mnist[1][:5]):
        assert data.origin == "mnist"
    assert (train + ml.synthetic_digits(10)).is_mnist and not ml.synthetic_digits(10).is_mnist


def test_a_mixture_or_changed_data_is_not_mnist(mnist, other):
    assert not train_network(mnist[0][:110] + other).is_trained_on_mnist
    for name in ("images", "labels"):
        data = mnist[0][:90]
        setattr(data, name, getattr(other, name)[::-1])
        assert not data.is_mnist


def test_only_an_exact_split_from_a_file_is_identified(mnist):
    for labels, expected in [(mnist[1].labels, "mnist"), (np.roll(mnist[1].labels, 1), "unknown")]:
        identify_origin(data := ml.Dataset(mnist[1].images, labels))
        assert data.origin == expected


def test_further_training_and_saving_keep_the_record_and_the_drawings(other, tmp_path):
    ml.Drawings().add(7, [[(0, 0), (60, 0), (20, 100)]])
    train_network(other, ml.pretrained("decay")).save(tmp_path / "net.npz")
    net = ml.load_network(tmp_path / "net.npz")
    assert net.is_trained_on_mnist and net.origins == ["mnist", identify_data(other)]
    assert len(create_model(net).store.all()) == 1
    assert ml.pretrained("decay").origins == ["mnist"]

    net = train_network(other)
    create_model(net).store.add(1, [[(0, 0), (0, 100)]])
    assert [drawing.label for drawing in create_model(train_network(other[:9], net)).store.all()] == [1]


def save_as_version_2(net, checksums, path):
    net.save(path)
    with np.load(path) as file:
        arrays = dict(file)
    description = json.loads(arrays["description"].item()) | {"version": 2, "training_fingerprint": checksums}
    for key in ("origins", "image_shape", "is_classifier"):
        del description[key]
    np.savez(path, **arrays | {"description": json.dumps(description)})
    return path


def test_a_version_2_file_gets_its_origin_when_it_is_loaded(mnist, other, tmp_path):
    net, path = ml.mlp([784, 10]), tmp_path / "net.npz"
    assert ml.load_network(save_as_version_2(net, compute_checksums(mnist[1][:32]), path)).origins == [
        "mnist"
    ]
    checksums = compute_checksums(other[np.linspace(0, 89, 32, dtype=int)])
    # The namespace under which release 0.2 filed the drawings of a network with these checksums.
    assert (
        ml.load_network(save_as_version_2(net, checksums, path)).origins
        == [identify_data(other)]
        == ["b6029dffa5cf5b5f"]
    )


def test_a_version_2_file_of_features_does_not_guess_softmax(tmp_path):
    net = ml.mlp([2, 2])
    ml.fit(net, ml.ArrayDataset(np.eye(2), [[5, 22.5], [1, 2]]), loss=ml.mean_squared_error)
    with pytest.raises(ValueError, match="set net.is_classifier"):
        ml.export_onnx(ml.load_network(save_as_version_2(net, [], tmp_path / "a.npz")), tmp_path / "a.onnx")
