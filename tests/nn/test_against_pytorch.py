"""Each layer, loss and optimizer against PyTorch. Outside CI, these are skipped without PyTorch."""

import os

import numpy as np
import pytest

import mnistlib as ml

if not os.environ.get("CI"):
    pytest.importorskip("torch", reason="PyTorch is optional; install it to run the cross-check")

import torch
from torch.nn import functional


def to_tensors(net):
    return [torch.tensor(parameter.value, requires_grad=True) for parameter in net.get_parameters()]


def assert_gradients_match(net, tensors):
    for parameter, tensor in zip(net.get_parameters(), tensors, strict=True):
        np.testing.assert_allclose(parameter.gradient, tensor.grad, atol=1e-6)


def test_convolutional_layers_and_cross_entropy():
    rng = np.random.default_rng(0)
    features = [ml.Conv2D(2, 3, 3, 1, 1), ml.MaxPool(), ml.BatchNorm(3), ml.ReLU(), ml.Conv2D(3, 4, 3, 2)]
    head = [ml.LeakyReLU(0.1), ml.Flatten(), ml.Dropout(0.3), ml.Dense(16, 5)]
    net = ml.Network(features + head, (11, 10, 2), dtype=np.float64)
    net.parameters += rng.normal(0, 0.1, net.parameters.size)
    x, labels, weights = rng.normal(size=(6, 11, 10, 2)), rng.integers(5, size=6), rng.random(6)
    w1, b1, scales, biases, w2, b2, w3, b3 = tensors = to_tensors(net)
    inputs = torch.tensor(x, requires_grad=True)
    mean, variance = torch.zeros(3).double(), torch.ones(3).double()

    def run_reference(training):
        y = functional.conv2d(inputs.permute(0, 3, 1, 2), w1.permute(3, 2, 0, 1), b1, padding=1)
        y = functional.batch_norm(functional.max_pool2d(y, 2), mean, variance, scales, biases, training)
        y = functional.conv2d(y.relu(), w2.permute(3, 2, 0, 1), b2, stride=2)
        y = functional.leaky_relu(y, 0.1).permute(0, 2, 3, 1).flatten(1)
        return (y * torch.tensor(net.layers[-2].mask > 0) / 0.7 if training else y) @ w3 + b3

    loss, d_logits = ml.cross_entropy(net.forward(x, training=True), ml.one_hot(labels, 5, 0.1), weights)
    d_x = net.backward(d_logits)
    losses = functional.cross_entropy(
        run_reference(True), torch.tensor(labels), label_smoothing=0.1, reduction="none"
    )
    reference_loss = (losses * torch.tensor(weights)).mean()
    reference_loss.backward()

    assert loss == pytest.approx(reference_loss.item())
    assert_gradients_match(net, tensors)
    np.testing.assert_allclose(d_x, inputs.grad, atol=1e-6)
    np.testing.assert_allclose(net.forward(x), run_reference(False).detach(), atol=1e-9)

    inputs.grad = None
    functional.cross_entropy(run_reference(False), torch.tensor(labels)).backward()
    np.testing.assert_allclose(
        ml.compute_input_gradient(net, ml.ArrayDataset(x, labels), labels), inputs.grad, atol=1e-6
    )


def test_sigmoid_tanh_and_mean_squared_error():
    net = ml.Network([ml.Dense(4, 5), ml.Tanh(), ml.Dense(5, 4), ml.Sigmoid()], [4], dtype=np.float64)
    x, targets = np.random.default_rng(0).normal(size=(2, 6, 4))
    w1, b1, w2, b2 = tensors = to_tensors(net)
    loss, d_outputs = ml.mean_squared_error(net.forward(x), targets)
    net.backward(d_outputs)
    reference_loss = functional.mse_loss(
        ((torch.tensor(x) @ w1 + b1).tanh() @ w2 + b2).sigmoid(), torch.tensor(targets)
    )
    reference_loss.backward()
    assert loss == pytest.approx(reference_loss.item())
    assert_gradients_match(net, tensors)


@pytest.mark.parametrize(
    ("optimizer", "reference_type", "options"),
    [
        (ml.SGD(0.1), torch.optim.SGD, {}),
        (ml.SGD(0.1, 0.9), torch.optim.SGD, {"momentum": 0.9}),
        (ml.SGD(0.1, 0.9, 0.3), torch.optim.SGD, {"momentum": 0.9, "weight_decay": 0.3}),
        (ml.Adam(0.01), torch.optim.Adam, {}),
        (ml.Adam(0.01, 0.8, 0.9, 0.3), torch.optim.AdamW, {"betas": (0.8, 0.9), "weight_decay": 0.3}),
    ],
    ids=repr,
)
def test_optimizers(optimizer, reference_type, options):
    net, rng = ml.mlp([4, 3]).copy(np.float64), np.random.default_rng(0)
    weights, biases = tensors = to_tensors(net)
    groups = [{"params": [weights]}, {"params": [biases], "weight_decay": 0}]
    reference = reference_type(groups, optimizer.learning_rate, **options)
    for _ in range(40):
        for parameter, tensor in zip(net.get_parameters(), tensors, strict=True):
            parameter.gradient = rng.normal(size=parameter.value.shape)
            tensor.grad = torch.tensor(parameter.gradient)
        optimizer.step(net.get_parameters())
        reference.step()
    np.testing.assert_allclose(net.parameters, torch.cat([weights.flatten(), biases]).detach(), atol=1e-9)


def test_muon():
    # PyTorch normalises the matrix differently, and works in bfloat16, so only the direction can agree.
    net, optimizer = ml.mlp([40, 12, 3]), ml.Muon(0.02)
    weights = net.layers[0].weights
    start, tensor = weights.value.copy(), torch.tensor(weights.value)
    reference = torch.optim.Muon([tensor], 0.02, weight_decay=0, momentum=0.9, adjust_lr_fn="match_rms_adamw")
    for gradient in (np.random.default_rng(0).normal(size=(10, 40, 12)) * np.arange(1, 13)).astype(
        np.float32
    ):
        weights.gradient, tensor.grad = gradient, torch.tensor(gradient)
        optimizer.step(net.get_parameters())
        reference.step()
    actual, expected = (weights.value - start).ravel(), (tensor.numpy() - start).ravel()
    assert np.corrcoef(actual, expected)[0, 1] > 0.97
    assert np.linalg.norm(actual) == pytest.approx(np.linalg.norm(expected), rel=0.15)
