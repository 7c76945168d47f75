"""A custom layer trains, saves and loads, or is refused with the reason."""

from dataclasses import dataclass

import numpy as np
import pytest

import mnistlib as ml

DATA = ml.ArrayDataset(np.eye(3), [0, 1, 2])


@dataclass
class Scale(ml.Layer):
    shape: tuple[int, ...]
    axis: int = 0

    def initialise(self, rng):
        self.scales = ml.Parameter(np.ones(self.shape))

    def forward(self, x, training=False):
        self.x = x
        return x * self.scales.value

    def backward(self, d_out):
        self.scales.gradient = (d_out * self.x).sum(axis=self.axis)
        return d_out * self.scales.value


class Dense(ml.Layer):
    """It has a built-in layer's name, a plain constructor and a buffer, and fills its gradient in place."""

    buffer_names = ("offset",)

    def __init__(self, size):
        self.size, self.weights, self.offset = size, ml.Parameter(np.eye(size)), np.ones(size)

    def forward(self, x, training=False):
        if training:
            self.x = x
        return x @ self.weights.value + self.offset

    def backward(self, d_out):
        self.weights.gradient[...] = self.x.T @ d_out
        return d_out @ self.weights.value.T


@pytest.mark.parametrize("layer", [Scale((3,)), Dense(3)], ids=repr)
def test_a_custom_layer_trains_saves_and_loads(layer, tmp_path):
    net = ml.Network([layer, ml.Dense(3, 3)], [3])
    assert ml.gradient_error(net, DATA.features, DATA.targets) < 1e-6
    before = net.parameters.copy()
    ml.fit(net, DATA, 5)
    assert (net.parameters != before).all()

    net.save(tmp_path / "net.npz")
    with pytest.raises(ValueError, match=f"custom layer '{type(layer).__name__}'.*layer_types"):
        ml.load_network(tmp_path / "net.npz")
    loaded = ml.load_network(tmp_path / "net.npz", [type(layer)])
    assert loaded.layers[0].get_config() == layer.get_config()
    assert np.array_equal(loaded.activations(DATA), net.activations(DATA))
    np.testing.assert_allclose(
        ml.compute_input_gradient(loaded, DATA, DATA.targets),
        ml.compute_input_gradient(net, DATA, DATA.targets),
    )


class PlainArrayWeights(ml.Layer):
    def __init__(self):
        self.weights = np.ones(3)

    def forward(self, x, training=False):
        return x * self.weights

    def backward(self, d_out):
        return d_out * self.weights


class Residual(ml.Layer):
    def initialise(self, rng):
        self.branch = [ml.mlp([3, 3])]

    def forward(self, x, training=False):
        return x + self.branch[0].forward(x)

    def backward(self, d_out):
        return d_out + self.branch[0].backward(d_out)


class GradientNotSet(Scale):
    def backward(self, d_out):
        return d_out * self.scales.value


class GradientAccumulated(Scale):
    def backward(self, d_out):
        self.scales.gradient += (d_out * self.x).sum(axis=0)
        return d_out * self.scales.value


class NothingReturned(Scale):
    def backward(self, d_out):
        super().backward(d_out)


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (PlainArrayWeights(), "self.weights would be neither trained nor saved"),
        (Residual(), "inside self.branch would be neither trained"),
        (GradientNotSet((3,)), "must assign self.scales.gradient"),
        (GradientAccumulated((3,)), "must assign self.scales.gradient"),
        (NothingReturned((3,)), "must return the input gradient"),
        (Scale((3,), axis=1), r"scales.gradient must have shape \(3,\)"),
    ],
)
def test_a_layer_that_would_not_train_is_refused(layer, message):
    with pytest.raises(ValueError, match=f"layer 1.*{message}"):
        ml.fit(ml.Network([ml.Dense(3, 3), layer], [3]), DATA)


def test_a_layer_that_could_not_be_loaded_is_not_saved(tmp_path):
    with pytest.raises(ValueError, match="cannot be saved"):
        ml.Network([Scale((3,), axis=print)], [3]).save(tmp_path / "net.npz")
    assert not list(tmp_path.iterdir())
