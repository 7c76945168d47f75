"""Problems other than image classification train through `fit`, and survive saving and loading."""

import numpy as np
import pytest

import mnistlib as ml

XOR_FEATURES, XOR_LABELS = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
XOR = ml.ArrayDataset(XOR_FEATURES, XOR_LABELS)


@pytest.fixture
def reload(tmp_path):
    def save_and_load(net):
        net.save(tmp_path / "net.npz")
        return ml.load_network(tmp_path / "net.npz")

    return save_and_load


def test_xor_with_labels(reload):
    net = ml.mlp([2, 8, 2], activation=ml.Tanh())
    ml.fit(net, XOR, 200, optimizer=ml.Adam(0.05))
    assert reload(net).predict(XOR_FEATURES).tolist() == XOR_LABELS


def test_xor_with_one_output_and_squared_error(reload):
    net = ml.Network([ml.Dense(2, 8), ml.Tanh(), ml.Dense(8, 1), ml.Sigmoid()], [2])
    history = ml.fit(net, XOR, 300, optimizer=ml.Adam(0.05), loss=ml.mean_squared_error, validation=XOR)
    np.testing.assert_allclose(reload(net).activations(XOR_FEATURES)[:, 0], XOR_LABELS, atol=0.05)
    assert history.epochs[-1].accuracy is None and "validation loss" in str(history.epochs[-1])
    with pytest.raises(ValueError, match="one output"):
        net.predict(XOR_FEATURES)


def test_spiral_with_negative_and_large_features(reload):
    labels, radius = np.arange(400) % 2, np.linspace(0.5, 5, 400)
    angle = 1.5 * radius + np.pi * labels
    train, test = ml.ArrayDataset((radius * [np.cos(angle), np.sin(angle)]).T, labels).split(0.2)
    net = ml.mlp([2, 32, 32, 2])
    ml.fit(net, train, 60, optimizer=ml.Adam(0.01))
    assert net.accuracy(test) > 0.97
    assert np.array_equal(reload(net).predict(test.features), net.predict(test))


def test_sigmoid_network_with_squared_error(mnist, reload):
    net = ml.Network([ml.Dense(784, 30), ml.Sigmoid(), ml.Dense(30, 10), ml.Sigmoid()], [784])
    ml.fit(net, mnist[0][:20_000], 2, 10, ml.SGD(10), loss=ml.mean_squared_error)
    assert reload(net).accuracy(mnist[1]) > 0.9


def test_autoencoder(mnist, reload):
    x, unseen = (data.images[:5000].reshape(-1, 784) / 255 for data in mnist)
    net = ml.Network([ml.Dense(784, 32), ml.Dense(32, 784), ml.Sigmoid()], [784])
    ml.fit(net, ml.ArrayDataset(x, x), 3, optimizer=ml.Adam(0.005), loss=ml.mean_squared_error)
    error = np.mean((reload(net).activations(unseen) - unseen) ** 2)
    assert error < 0.4 * unseen.var(axis=0).mean()
    assert ml.evaluate(net, ml.ArrayDataset(unseen, unseen), ml.mean_squared_error) == (
        pytest.approx(error, rel=1e-3),
        None,
    )
    with pytest.raises(ValueError, match="does not scale uint8"):
        net.activations(mnist[1].images[:2])


def test_regression_on_large_targets_is_not_reported_as_diverged():
    x = np.linspace(-1, 1, 50)
    net = ml.mlp([1, 1])
    ml.fit(net, ml.ArrayDataset(x, 1000 * x + 500), 60, 10, loss=ml.mean_squared_error)
    np.testing.assert_allclose(net.parameters, [1000, 500], rtol=1e-3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ml.ArrayDataset([[0, np.nan]], [0]), r"features\[0, 1\] is nan"),
        (lambda: ml.ArrayDataset(XOR_FEATURES, [0, 1]), "4 examples, but targets has 2"),
        (lambda: ml.fit(ml.mlp([2, 1]), XOR), "loss=mean_squared_error"),
        (
            lambda: ml.fit(ml.mlp([2, 2]), ml.ArrayDataset(XOR_FEATURES, XOR_FEATURES)),
            "loss=mean_squared_error",
        ),
        (
            lambda: ml.fit(
                ml.mlp([2, 3]), ml.ArrayDataset(XOR_FEATURES, XOR_FEATURES), loss=ml.mean_squared_error
            ),
            "3 outputs",
        ),
        (lambda: ml.fit(ml.mlp([3, 2]), XOR), r"3 features.*\(4, 2\)"),
        (lambda: ml.fit(ml.mlp([2, 2]), XOR, loss=lambda outputs, targets: 0.0), "loss must return"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
