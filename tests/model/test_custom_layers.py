"""A custom layer trains, saves and loads, or is refused with the reason."""

import pickle
from dataclasses import dataclass
from types import SimpleNamespace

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


class Branches(ml.Layer):
    """The sum of the layers in a list."""

    def __init__(self, branches):
        self.branches = branches

    def forward(self, x, training=False):
        return sum(branch.forward(x, training) for branch in self.branches)

    def backward(self, d_out):
        return sum(branch.backward(d_out) for branch in self.branches)


class BranchNotTrained(Branches):
    def backward(self, d_out):
        return self.branches[0].backward(d_out)


class ParameterInObject(ml.Tanh):
    def __init__(self):
        self.settings = SimpleNamespace(scales=ml.Parameter(np.ones(3)))


class ParameterFromForward(ml.Tanh):
    def forward(self, z, training=False):
        self.scales = ml.Parameter(np.ones(3))
        return super().forward(z)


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
        (Branches([PlainArrayWeights()]), "self.branches.0.weights would be neither trained nor saved"),
        (Branches([ml.Dense(3, 3)] * 2), r"self.branches.0, Dense.*runs twice"),
        (BranchNotTrained([ml.ReLU(), ml.Dense(3, 3)]), "must assign self.branches.1.weights.gradient"),
        (Branches([ml.mlp([3, 3])]), r"branches.0 is a Network.*Sequential\(net.layers\)"),
        (ParameterInObject(), "a Parameter would be neither trained nor saved"),
        (ParameterFromForward(), "create each one in __init__ or initialise"),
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


class Gate(ml.Layer):
    """It creates its layers itself: in an attribute, a dictionary and a list, and adjusts one's weights."""

    def __init__(self, size):
        self.size, self.linear = size, ml.Dense(size, size)
        self.parts = {"gate": ml.Sequential([ml.Dense(size, size), ml.BatchNorm(size), ml.Sigmoid()])}

    def initialise(self, rng):
        self.linear.biases.value = 1
        self.extras = [Scale((self.size,))]

    def forward(self, x, training=False):
        self.values = self.linear.forward(x, training), self.parts["gate"].forward(x, training)
        return self.extras[0].forward(self.values[0] * self.values[1])

    def backward(self, d_out):
        d_out = self.extras[0].backward(d_out)
        return self.linear.backward(d_out * self.values[1]) + self.parts["gate"].backward(
            d_out * self.values[0]
        )


@pytest.mark.parametrize(
    ("layer", "parameter_count"),
    [
        (Gate(3), 7),
        (Branches([ml.Dense(3, 3), ml.Residual([ml.Dense(3, 3), ml.Tanh(), Scale((3,))])]), 5),
        (ml.Residual([ml.Residual([ml.Dense(3, 3), ml.Dropout(0.1)]), ml.BatchNorm(3)]), 4),
    ],
    ids=repr,
)
def test_inner_layers_are_initialised_trained_checked_copied_and_saved(layer, parameter_count, tmp_path):
    net = ml.Network([layer, ml.Dense(3, 3)], [3])
    assert len(net.get_parameters()) == parameter_count + 2 and not layer.get_parameters()
    assert ml.gradient_error(net, DATA.features, DATA.targets) < 1e-6
    clone, outputs_before = net.copy(), net.activations(DATA)
    ml.fit(net, DATA, 100, optimizer=ml.Adam(0.05))
    assert net.accuracy(DATA) == 1 and np.array_equal(clone.activations(DATA), outputs_before)
    for trained, untrained in zip(net.get_parameters(), clone.get_parameters(), strict=True):
        assert not np.array_equal(trained.value, untrained.value)

    net.save(tmp_path / "net.npz")
    loaded = ml.load_network(tmp_path / "net.npz", [Gate, Branches, Scale])
    for other in (loaded, ml.Network(net.layers, [3], seed=1), pickle.loads(pickle.dumps(net))):
        np.testing.assert_equal(other.get_state_dict(), net.get_state_dict())
        assert np.array_equal(other.activations(DATA), net.activations(DATA))


def test_initialise_sees_the_weights_of_inner_layers():
    assert ml.Network([Gate(3)], [3]).layers[0].linear.biases.value.tolist() == [1, 1, 1]


class CachingTanh(ml.Layer):
    def __init__(self):
        self.cache = {}

    def forward(self, z, training=False):
        self.cache["a"] = np.tanh(z)
        return self.cache["a"]

    def backward(self, d_a):
        return d_a * (1 - self.cache["a"] ** 2)


def test_copies_of_a_layer_share_no_mutable_state():
    net = ml.mlp([3, 3, 3, 3], activation=CachingTanh())
    assert ml.gradient_error(net, DATA.features, DATA.targets) < 1e-6
    net.forward(DATA.features)
    stored = net.layers[1].cache["a"]
    net.copy().forward(2 * DATA.features)
    net.activations(ml.ArrayDataset(np.ones((9, 3)), np.zeros(9)))
    assert net.layers[1].cache["a"] is stored


class RunningMean(ml.Layer):
    buffer_names = ("mean",)

    def initialise(self, rng):
        self.mean = np.zeros(3)

    def forward(self, x, training=False):
        if training:
            self.mean += 0.1 * (x.mean(axis=0) - self.mean)
        return x - self.mean

    def backward(self, d_out):
        return d_out


def test_rebuilding_a_network_keeps_the_buffers_of_a_layer_without_parameters():
    net = ml.Network([RunningMean(), ml.Dense(3, 3)], [3])
    ml.fit(net, DATA, 5)
    rebuilt = ml.Network(net.layers, [3])
    assert net.layers[0].mean.all() and np.array_equal(rebuilt.layers[0].mean, net.layers[0].mean)
    assert not np.shares_memory(rebuilt.layers[0].mean, net.layers[0].mean)


def test_backward_works_after_an_interrupted_backward():
    class InterruptedOnce(ml.Tanh):
        def backward(self, d_a):
            if not interruptions:
                interruptions.append(self)
                raise KeyboardInterrupt
            return super().backward(d_a)

    interruptions, net = [], ml.mlp([3, 3, 3], activation=InterruptedOnce())
    with pytest.raises(KeyboardInterrupt):
        ml.train_step(net, DATA.features, np.eye(3), ml.SGD())
    assert net.layers[0].backward(np.ones((3, 3))).shape == net.backward(np.ones((3, 3))).shape == (3, 3)
