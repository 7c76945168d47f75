"""Every derivative against central differences in float64, and the checker against wrong layers."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import mnistlib as ml
from mnistlib.nn.convolution import col2im, im2col
from mnistlib.nn.muon import orthogonalise

ROWS, IMAGES = (5,), (7, 6, 2)
NETWORKS = {
    "dense": (ROWS, [ml.Dense(5, 4), ml.Dense(4, 3)]),
    "relu": (ROWS, [ml.Dense(5, 6), ml.ReLU(), ml.Dense(6, 3)]),
    "leaky relu": (ROWS, [ml.Dense(5, 6), ml.LeakyReLU(0.1), ml.Dense(6, 3)]),
    "sigmoid": (ROWS, [ml.Dense(5, 6), ml.Sigmoid(), ml.Dense(6, 3)]),
    "tanh": (ROWS, [ml.Tanh(), ml.Dense(5, 3)]),
    "dropout": (ROWS, [ml.Dense(5, 6), ml.Dropout(0.4), ml.Dense(6, 3)]),
    "batch norm": (ROWS, [ml.Dense(5, 4), ml.BatchNorm(4), ml.Dense(4, 3)]),
    "convolution": (IMAGES, [ml.Conv2D(2, 2, 2), ml.Conv2D(2, 3, 3), ml.Flatten(), ml.Dense(36, 3)]),
    "stride and padding": (IMAGES, [ml.Conv2D(2, 3, 3, 2, 1), ml.Flatten(), ml.Dense(36, 3)]),
    "pooling with an incomplete block": (
        IMAGES,
        [ml.Conv2D(2, 2, 1), ml.MaxPool(), ml.Flatten(), ml.Dense(18, 3)],
    ),
    "dense on the last axis": ((4, 2, 5), [ml.Dense(5, 2), ml.Tanh(), ml.Flatten(), ml.Dense(16, 3)]),
    "residual": (ROWS, [ml.Residual([ml.Dense(5, 5), ml.Tanh()]), ml.Dense(5, 3)]),
    "residual convolution": (
        IMAGES,
        [ml.Residual([ml.Conv2D(2, 2, 3, 1, 1)]), ml.Flatten(), ml.Dense(84, 3)],
    ),
    "batch norm on images": (IMAGES, [ml.Conv2D(2, 2, 5), ml.BatchNorm(2), ml.Flatten(), ml.Dense(12, 3)]),
}


def compute_error(layers, shape=ROWS, seed=0, **options):
    rng = np.random.default_rng(seed)
    net = ml.Network(layers, shape)
    net.parameters += rng.normal(0, 0.2, net.parameters.size).astype(np.float32)
    return ml.gradient_error(net, rng.normal(size=(4, *shape)), rng.integers(3, size=4), **options)


@pytest.mark.parametrize("loss", [ml.cross_entropy, ml.mean_squared_error])
@pytest.mark.parametrize("name", NETWORKS)
def test_gradients_match_finite_differences(name, loss):
    shape, layers = NETWORKS[name]
    assert compute_error(layers, shape, loss=loss) < 1e-6


class WrongInputGradient(ml.Dense):
    def backward(self, d_z):
        return 1.1 * super().backward(d_z)


class WrongBiasGradient(ml.Dense):
    def backward(self, d_z):
        d_x = super().backward(d_z)
        self.biases.gradient = d_z.mean(axis=0)
        return d_x


class WrongTanh(ml.Tanh):
    def backward(self, d_a):
        return d_a


@pytest.mark.parametrize("layer", [WrongInputGradient(5, 5), WrongBiasGradient(5, 5), WrongTanh()], ids=repr)
@pytest.mark.parametrize("index", [0, 1, 2])
def test_a_wrong_layer_is_caught_at_any_index(layer, index):
    layers = [ml.Dense(5, 5), ml.Dense(5, 5)]
    layers.insert(index, layer)
    assert compute_error(layers) > 0.01


GLOBAL_RNG = np.random.default_rng(0)


class LearnerDropout(ml.Layer):
    def __init__(self, source, backward_scale=1):
        self.source, self.backward_scale, self.generator = source, backward_scale, np.random.RandomState(0)

    def initialise(self, rng):
        self.rng = rng

    def forward(self, x, training=False):
        generators = [self.rng, self.generator, GLOBAL_RNG, np.random, np.random.default_rng()]
        self.mask = 2 * (generators[self.source].random(x.shape) > 0.5) if training else 1
        return x * self.mask

    def backward(self, d_out):
        return d_out * self.mask * self.backward_scale


@pytest.mark.parametrize("source", range(4))
def test_a_custom_dropout_is_checked_with_the_same_masks_in_every_pass(source):
    assert compute_error([ml.Dense(5, 6), LearnerDropout(source), ml.Dense(6, 3)]) < 1e-6
    assert compute_error([ml.Dense(5, 6), ml.Residual([LearnerDropout(source, 0.5)]), ml.Dense(6, 3)]) > 0.01


def test_a_forward_pass_that_cannot_be_repeated_is_refused():
    with pytest.raises(ValueError, match="differs between identical forward passes.*self.rng"):
        compute_error([ml.Dense(5, 6), LearnerDropout(4), ml.Dense(6, 3)])


@pytest.mark.parametrize("out_features", [1, 4])
def test_a_residual_branch_must_keep_the_shape(out_features):
    with pytest.raises(
        ValueError, match=rf"layer 0, Residual.*keep the shape \(5,\), got \({out_features},\)"
    ):
        ml.Network([ml.Residual([ml.Dense(5, out_features)])], [5])


def test_a_first_layer_without_backward_raises():
    class ForwardOnly(ml.Layer):
        def forward(self, x, training=False):
            return x

    with pytest.raises(NotImplementedError, match="ForwardOnly defines no backward"):
        compute_error([ForwardOnly(), ml.Dense(5, 3)])


def test_col2im_is_the_adjoint_of_im2col():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3, 7, 6, 2))
    windows = im2col(x, 3, 2, 1)
    d_windows = rng.normal(size=windows.shape)
    assert np.vdot(windows, d_windows) == pytest.approx(np.vdot(x, col2im(d_windows, x.shape, 3, 2, 1)))


@pytest.mark.parametrize("seed", range(40))
def test_convolution_equals_its_definition_for_any_shape_and_memory_order(seed):
    rng = np.random.default_rng(seed)
    batch, in_channels, out_channels, kernel_size, stride = rng.integers(1, 4, 5)
    padding = rng.integers(kernel_size)
    height, width = kernel_size + rng.integers(5, size=2)
    layer = ml.Conv2D(in_channels, out_channels, kernel_size, stride, padding)
    layer.initialise(rng)
    layer.biases.value = rng.normal(size=out_channels)
    x = np.asarray(rng.normal(size=(batch, height, width, in_channels)), order=rng.choice(["C", "F"]))

    padded = np.pad(x, [(0, 0), (padding, padding), (padding, padding), (0, 0)])
    windows = sliding_window_view(padded, (kernel_size, kernel_size), axis=(1, 2))[:, ::stride, ::stride]
    expected = np.einsum("nhwcij,ijco->nhwo", windows, layer.weights.value) + layer.biases.value
    np.testing.assert_allclose(layer.forward(x), expected, atol=1e-12)

    d_z = rng.normal(size=expected.shape)
    d_x = layer.backward(d_z)
    np.testing.assert_allclose(
        layer.weights.gradient, np.einsum("nhwcij,nhwo->ijco", windows, d_z), atol=1e-12
    )
    assert np.vdot(x, d_x) == pytest.approx(np.vdot(expected - layer.biases.value, d_z))


def test_pooling_routes_a_tie_to_the_first_maximum():
    pool = ml.MaxPool()
    pool.forward(np.ones((1, 2, 2, 1)), training=True)
    assert pool.backward(np.full((1, 1, 1, 1), 3.0)).ravel().tolist() == [3, 0, 0, 0]


@pytest.mark.parametrize("loss", [ml.cross_entropy, ml.mean_squared_error])
def test_loss_gradient_with_smoothing_and_weights(loss):
    rng = np.random.default_rng(0)
    logits, weights = rng.normal(size=(5, 4)), rng.random(5)
    targets = ml.one_hot(rng.integers(4, size=5), 4, smoothing=0.25)
    expected = ml.numerical_gradient(lambda: loss(logits, targets, weights)[0], logits)
    np.testing.assert_allclose(loss(logits, targets, weights)[1], expected, atol=1e-8)
    with pytest.raises(ValueError, match="shape"):
        loss(logits, np.arange(4))


@pytest.mark.filterwarnings("error")
def test_extreme_logits_do_not_overflow():
    logits = np.array([[1e4, 0, -1e4]], np.float32)
    assert ml.softmax(logits).tolist() == [[1, 0, 0]]
    assert ml.cross_entropy(logits, ml.one_hot(np.array([1]), 3))[0] == 1e4
    assert ml.Sigmoid().forward(logits).tolist() == [[1, 0.5, 0]]


def test_orthogonalise_equalises_singular_values():
    matrix = np.random.default_rng(0).normal(size=(8, 40)) * np.arange(1, 9)[:, None]
    singular_values = np.linalg.svd(orthogonalise(matrix), compute_uv=False)
    assert 0.6 < singular_values.min() <= singular_values.max() < 1.3
