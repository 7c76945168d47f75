"""Folding batch normalisation changes neither the outputs nor the network."""

import numpy as np
import pytest

import mnistlib as ml
from mnistlib.runtime.folding import fold_batch_norm


@pytest.mark.parametrize(
    ("between", "first_scale", "is_folded"),
    [([], 2, True), ([ml.MaxPool()], 2, True), ([ml.MaxPool()], -2, False), ([ml.ReLU()], 2, False)],
)
def test_prediction_equals_the_plain_forward_pass(mnist, between, first_scale, is_folded):
    rng, batch_norm = np.random.default_rng(0), ml.BatchNorm(3)
    batch_norm.initialise(rng)
    batch_norm.scales.value, batch_norm.biases.value = [first_scale, 0.5, 1], rng.normal(size=3)
    batch_norm.mean, batch_norm.variance = rng.normal(size=3), rng.uniform(0.5, 2, 3)
    net = ml.Network([ml.Conv2D(1, 3), *between, batch_norm, ml.Flatten()], (28, 28, 1))
    net.layers[0].biases.value = rng.normal(size=3)
    images = mnist[1].images[:200]
    expected = net.forward(net.to_inputs(images))

    assert len(net.layers) - len(fold_batch_norm(net.layers)) == is_folded
    np.testing.assert_allclose(net.activations(images), expected, atol=1e-5)
    assert np.array_equal(net.forward(net.to_inputs(images)), expected)
