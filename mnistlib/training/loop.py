"""The training step, and the loop around it. `fit`, the recipes and the widgets all consume that loop."""

import math
from collections.abc import Callable, Generator
from typing import Any

import numpy as np

from ..data.dataset import Dataset
from ..data.pixels import validate_brightness
from ..model.base import BaseNetwork
from ..nn.losses import Loss, cross_entropy
from ..nn.optimizers import SGD, Optimizer
from ..runtime.data_parallel import choose_shard_count, parallelise
from ..runtime.memory import FLUSH_INTERVAL, flush_subnormals
from ..runtime.parallel import create_thread_pool, limit_blas_threads
from .batches import AnyDataset, BatchLoader, Transform, augment_examples
from .divergence import DivergenceMonitor
from .evaluation import compute_metrics
from .history import Epoch, EpochMetrics, Step
from .validation import record_training_data, validate_custom_code, validate_options


def train_step(
    net: BaseNetwork,
    x: np.ndarray,
    targets: np.ndarray,
    optimizer: Optimizer,
    loss: Loss = cross_entropy,
    learning_rate: float | None = None,
) -> tuple[float, np.ndarray]:
    """One step of gradient descent on the mini-batch `x`. Returns the loss and the outputs before it."""
    outputs = net.forward(x, training=True)  # 1. forward pass
    loss_value, d_outputs = loss(outputs, targets)  # 2. the loss, and its gradient
    net.backward(d_outputs, needs_input_gradient=False)  # 3. backward pass (x is not learned)
    optimizer.step(net.get_parameters(), learning_rate)  # 4. update
    return loss_value, outputs


def train_steps(
    net: BaseNetwork,
    data: AnyDataset,
    epochs: int = 1,
    batch_size: int = 32,
    optimizer: Optimizer | None = None,
    *,
    loss: Loss = cross_entropy,
    schedule: Callable[[float, int], float] | None = None,
    shuffle: bool = True,
    validation: AnyDataset | float | None = None,
    augment: Transform | None = None,
    label_smoothing: float = 0.0,
    extra: Callable[[], AnyDataset | None] | None = None,
    outliers: Callable[[], Dataset] | None = None,
    ghost_batch_size: int | None = None,
    threads: int | None = None,
    seed: int = 0,
) -> Generator[Step, None, None]:
    """Train `net` in place by mini-batch gradient descent, yielding after each parameter update.

    batch_size: the maximum size of a mini-batch. Those of an epoch differ in size by at most 1.
    optimizer: the update rule; by default, SGD(0.1).
    loss: a function of (outputs, targets) that returns the mean loss and its gradient.
    schedule: a function of (elapsed_epochs, epochs) that multiplies the learning rate.
    validation: a data set to evaluate after each epoch, or the fraction of `data` to hold out for that.
    augment: a function of (examples, rng) that transforms each mini-batch, such as Augment().
    label_smoothing: the fraction of each one-hot target that is spread over all classes.
    extra: called before each step for labelled examples to add to the mini-batch.
    outliers: the same for examples of no class, whose target is the uniform distribution.
    ghost_batch_size: makes BatchNorm normalise groups of about this size, not the whole mini-batch.
    threads: the maximum number of threads. It changes the speed, never the result.
    seed: fixes the validation split, the shuffling, the augmentation and dropout.
    """
    validate_options(data, epochs, batch_size, label_smoothing, ghost_batch_size)
    if isinstance(validation, int | float | np.number):
        data, validation = data.split(validation, seed) if validation else (data, None)
    loader = BatchLoader(net, data, loss, label_smoothing)
    if validation is not None:
        BatchLoader(net, validation, loss)  # fail now, not after the first epoch
    if isinstance(data, Dataset) and data.max_value is None:
        validate_brightness(data.images)
    validate_custom_code(net, loader.get_batch(slice(2)), loss)
    record_training_data(net, data, loader.is_classification, augment)

    optimizer, monitor = optimizer or SGD(), DivergenceMonitor(loss)
    steps_per_epoch = math.ceil(len(data) / batch_size)
    step_number, step_count = 0, epochs * steps_per_epoch
    rng = np.random.default_rng(seed)
    rngs = rng.spawn(
        choose_shard_count(net.body, net.input_shape, min(batch_size, len(data)), ghost_batch_size)
    )

    def compute_loss(outputs: np.ndarray, _: Any) -> tuple[float, np.ndarray]:
        """The loss of the current batch, with its sample weights. It raises before a diverged update."""
        loss_value, d_outputs = batch.compute_loss(loss, outputs)
        monitor.check_loss(loss_value, step_number, learning_rate)
        return loss_value, d_outputs

    with create_thread_pool(threads) as parallel_map:
        # `model` computes what `net` does, with the same Parameters, on several cores if that is faster.
        model = net.replace_body(parallelise(net.body, rngs, parallel_map, ghost_batch_size is not None))
        for epoch in range(1, epochs + 1):
            metrics = EpochMetrics()
            for batch in loader.iterate_batches(steps_per_epoch, rng if shuffle else None, extra, outliers):
                multiplier = schedule((step_number + 0.5) / steps_per_epoch, epochs) if schedule else 1
                learning_rate = float(optimizer.learning_rate * multiplier)
                step_number += 1
                with limit_blas_threads():  # not across `yield`, since the limit applies to the whole process
                    x = net.to_inputs(augment_examples(batch.examples, augment, rngs, parallel_map))
                    loss_value, outputs = train_step(
                        model, x, batch.targets, optimizer, compute_loss, learning_rate
                    )

                if step_number % FLUSH_INTERVAL == 0:
                    flush_subnormals(optimizer.states.values())
                metrics.add_batch(loss_value, outputs, batch.labels)
                step = Step(step_number, step_count, loss_value, learning_rate, batch.examples, batch.labels)
                if step_number % steps_per_epoch == 0:
                    validation_metrics = () if validation is None else compute_metrics(net, validation, loss)
                    step.epoch = Epoch(epoch, *metrics.compute_means(), learning_rate, *validation_metrics)
                yield step
