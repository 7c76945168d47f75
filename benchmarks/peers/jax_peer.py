"""JAX, with the training step or the whole run compiled."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import mnistlib as ml

from ..settings import Predict, Settings, Train, orthogonalise


def run_forward(layers: list[ml.Layer], parameters: list[Any], x: Any) -> Any:
    """The logits of mnistlib's `layers`, with the weights `parameters`."""
    values = iter(parameters)
    for layer in layers:
        if isinstance(layer, ml.Dense):
            x = x @ next(values) + next(values)
        elif isinstance(layer, ml.Conv2D):
            strides, axes = (layer.stride,) * 2, ("NHWC", "HWIO", "NHWC")
            x = jax.lax.conv_general_dilated(
                x, next(values), strides, "VALID", dimension_numbers=axes
            ) + next(values)
        elif isinstance(layer, ml.MaxPool):
            x = jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
        else:
            x = jax.nn.relu(x) if isinstance(layer, ml.ReLU) else x.reshape(len(x), -1)
    return x


def update_parameter(
    settings: Settings, is_hidden: bool, state: Any, gradient: Any, t: Any, learning_rate: Any
) -> Any:
    """One step for one parameter, whose `state` is (value, first moment, second moment)."""
    (value, m, v), (beta1, beta2) = state, settings.betas
    if settings.optimizer == "SGD":
        return value - learning_rate * gradient, m, v
    if settings.optimizer == "Muon" and is_hidden:
        m = beta1 * m + gradient
        direction = orthogonalise((gradient + beta1 * m).reshape(-1, value.shape[-1]), jnp.eye).reshape(
            value.shape
        )
    else:
        m, v = beta1 * m + (1 - beta1) * gradient, beta2 * v + (1 - beta2) * gradient**2
        direction = m / (1 - beta1**t) / (jnp.sqrt(v / (1 - beta2**t)) + 1e-8)
    return value - learning_rate * (direction + settings.weight_decay * (value.ndim > 1) * value), m, v


def prepare(data: ml.Dataset, settings: Settings) -> Train:
    """See the package's docstring."""
    template = settings.build_network(0)
    x, targets = (
        jnp.asarray(template.to_inputs(data.images)),
        jnp.asarray(ml.one_hot(data.labels, 10, settings.label_smoothing)),
    )

    def compute_loss(parameters: list[Any], x: Any, targets: Any) -> Any:
        return -(targets * jax.nn.log_softmax(run_forward(template.layers, parameters, x))).sum() / len(x)

    def run_step(
        states: list[Any], x: Any, targets: Any, indices: Any, t: Any, learning_rate: Any
    ) -> list[Any]:
        gradients = jax.grad(compute_loss)([state[0] for state in states], x[indices], targets[indices])
        return [
            update_parameter(
                settings, gradient.ndim > 1 and index < len(states) - 2, state, gradient, t, learning_rate
            )
            for index, (state, gradient) in enumerate(zip(states, gradients, strict=True))
        ]

    @jax.jit
    def run_scan(states: list[Any], x: Any, targets: Any, schedule: Any) -> list[Any]:
        return jax.lax.scan(
            lambda states, step: (run_step(states, x, targets, *step), None), states, schedule
        )[0]

    compiled_step = jax.jit(run_step)

    def train(seed: int) -> Predict:
        if settings.include_compile_time:
            jax.clear_caches()
        rng = np.random.default_rng(seed)
        indices = np.concatenate([rng.permutation(len(x)) for _ in range(settings.epochs)]).reshape(
            -1, settings.batch_size
        )
        learning_rates = np.array(settings.compute_learning_rates(len(indices)), np.float32)
        schedule = indices, np.arange(1, len(indices) + 1, dtype=np.float32), learning_rates
        values = [parameter.value for parameter in settings.build_network(seed).get_parameters()]
        states = [(value, np.zeros_like(value), np.zeros_like(value)) for value in values]
        if len(template.input_shape) == 1:
            states = run_scan(states, x, targets, schedule)
        else:  # XLA's CPU convolutions are slower inside a scan
            for step in zip(*schedule, strict=True):
                states = compiled_step(states, x, targets, *step)
        parameters = [state[0] for state in jax.block_until_ready(states)]
        return lambda images: np.asarray(
            run_forward(template.layers, parameters, template.to_inputs(images)).argmax(1)
        )

    return train
