"""Turning a data set into mini-batches of inputs and targets."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..data.array_dataset import ArrayDataset
from ..data.dataset import Dataset
from ..data.pixels import to_pixels
from ..model.base import BaseNetwork
from ..nn.losses import Loss, cross_entropy, mean_squared_error, one_hot
from ..runtime.parallel import ParallelMap

AnyDataset = Dataset | ArrayDataset
Transform = Callable[[np.ndarray, np.random.Generator], np.ndarray]

BLOCK_SIZE = 1024


class Batch(NamedTuple):
    """Examples with the outputs that the network should give for them."""

    examples: np.ndarray  # images (uint8) or features
    targets: np.ndarray  # (n, outputs)
    labels: np.ndarray | None
    weights: np.ndarray | None

    def compute_loss(self, loss: Loss, outputs: np.ndarray) -> tuple[float, np.ndarray]:
        """The loss of `outputs` and its gradient, with each example's loss multiplied by its weight."""
        if self.weights is None:
            return loss(outputs, self.targets)
        if not takes_no_weights(loss):
            return loss(outputs, self.targets, self.weights)
        # The loss is a mean over examples, so those of equal weight can be measured together.
        loss_value, d_outputs = 0.0, np.empty_like(outputs)
        for weight in np.unique(self.weights):
            mask = self.weights == weight
            group_loss, d_group = loss(outputs[mask], self.targets[mask])
            loss_value += float(weight * mask.mean() * group_loss)
            d_outputs[mask] = weight * mask.mean() * d_group
        return loss_value, d_outputs


def takes_no_weights(loss: Loss) -> bool:
    """Whether `loss` lacks a third parameter for sample weights. One like `delta=1.0` is a setting."""
    parameters = list(inspect.signature(loss).parameters.values())[2:3]
    return not any(
        p.kind != p.KEYWORD_ONLY and (p.default is None or p.default is p.empty) for p in parameters
    )


class BatchLoader:
    """Checks that `data` suits `net` and `loss`, and makes batches of it (PyTorch's DataLoader)."""

    def __init__(self, net: BaseNetwork, data: AnyDataset, loss: Loss, label_smoothing: float = 0.0) -> None:
        self.net, self.loss, self.label_smoothing = net, loss, label_smoothing
        self.labels: np.ndarray | None = None
        if isinstance(data, ArrayDataset) and (net.classes == 1 or data.targets.ndim > 1):
            self.targets = _validate_targets(net, data, loss, label_smoothing)
        else:
            self.labels = net.validate_labels(data)
        # Vectors are classes if they are one-hot, or if cross-entropy takes them as probabilities.
        self.is_classification = (
            self.labels is not None
            or loss is cross_entropy
            or (
                net.classes > 1
                and np.array_equal(self.targets, one_hot(self.targets.argmax(1), self.targets.shape[1]))
            )
        )
        self.examples, self.weights = net.to_batch(data), data.weights
        if len(self.examples) != len(data):
            raise ValueError(
                f"the features have shape {self.examples.shape[1:]}, not (n, *{net.input_shape})"
            )

    def get_batch(self, index: np.ndarray | slice = slice(None)) -> Batch:
        """The examples at `index`."""
        labels = None if self.labels is None else self.labels[index]
        targets = (
            self.targets[index] if labels is None else one_hot(labels, self.net.classes, self.label_smoothing)
        )
        return Batch(
            self.examples[index], targets, labels, None if self.weights is None else self.weights[index]
        )

    def iterate_batches(
        self,
        batch_count: int,
        rng: np.random.Generator | None,
        extra: Callable[[], AnyDataset | None] | None,
        outliers: Callable[[], Dataset] | None,
    ) -> Iterator[Batch]:
        """Every example once, shuffled if there is an `rng`, in `batch_count` batches of nearly equal size.

        A last batch of a few leftover examples would take a full step on a very noisy gradient.
        What `extra` and `outliers` return is appended to each batch.
        """
        if self.weights is not None:
            if not self.weights.any():
                raise ValueError("every example has weight 0, so there is nothing to learn")
            self.weights = self.weights / self.weights.mean()  # only their ratios matter
        order = rng.permutation(len(self.examples)) if rng else None
        for batch in self._slice_batches(batch_count, order):
            if extra and (extra_examples := extra()):
                extra_loader = BatchLoader(self.net, extra_examples, self.loss, self.label_smoothing)
                batch = concatenate_batches(batch, extra_loader.get_batch())
            if outliers:
                batch = concatenate_batches(batch, create_outlier_batch(self.net, outliers()))
            yield batch

    def _slice_batches(self, batch_count: int, order: np.ndarray | None) -> Iterator[Batch]:
        bounds = [len(self.examples) * index // batch_count for index in range(batch_count + 1)]
        block_start = block_stop = 0
        for start, stop in pairwise(bounds):
            if stop > block_stop:  # gathering a block of examples at once is faster than for each batch
                size = stop - start
                block_start, block_stop = start, start + max(BLOCK_SIZE // size, 1) * size
                index = slice(block_start, block_stop)
                block = self.get_batch(index if order is None else order[index])
            rows = slice(start - block_start, stop - block_start)
            yield Batch(*[None if array is None else array[rows] for array in block])  # type: ignore[arg-type]


def create_outlier_batch(net: BaseNetwork, outliers: Dataset) -> Batch:
    """Examples of no class. Their target is the uniform distribution (Hendrycks et al., 2019)."""
    targets = np.full((len(outliers), net.classes), 1 / net.classes, np.float32)
    return Batch(net.to_batch(outliers), targets, None, outliers.weights)


def concatenate_batches(first: Batch, second: Batch) -> Batch:
    """The examples of both. `labels` covers only those that have one."""
    batches = first, second
    labels = [batch.labels for batch in batches if batch.labels is not None]
    weights = [np.ones(len(b.targets), np.float32) if b.weights is None else b.weights for b in batches]
    if (first.examples.dtype == np.uint8) != (second.examples.dtype == np.uint8):
        raise ValueError("extra and outliers must return the same type of data set as the training data")
    return Batch(
        np.concatenate([first.examples, second.examples.reshape(-1, *first.examples.shape[1:])]),
        np.concatenate([first.targets, second.targets]),
        np.concatenate(labels) if labels else None,
        None if first.weights is None and second.weights is None else np.concatenate(weights),
    )


def augment_examples(
    examples: np.ndarray,
    augment: Transform | None,
    rngs: Sequence[np.random.Generator],
    parallel_map: ParallelMap,
) -> np.ndarray:
    """Apply `augment` to one shard of `examples` for each generator in `rngs`."""
    if augment is None:
        return examples
    shards = [shard for shard in np.array_split(examples, len(rngs)) if len(shard)]
    augmented = np.concatenate(parallel_map(lambda i: augment(shards[i], rngs[i]), range(len(shards))))
    return to_pixels(augmented) if examples.dtype == np.uint8 != augmented.dtype else augmented


def _validate_targets(net: BaseNetwork, data: ArrayDataset, loss: Loss, label_smoothing: float) -> np.ndarray:
    """The targets of `data` as (n, size) floats, where they are values and not labels."""
    if len(data) == 0:
        raise ValueError("the data set holds no examples")
    targets = data.targets.reshape(len(data), -1).astype(net.parameters.dtype, copy=False)
    if label_smoothing:
        raise ValueError(f"label_smoothing={label_smoothing} needs labels, but the targets are values")
    if loss in (cross_entropy, mean_squared_error) and targets.shape[1] != net.classes:
        raise ValueError(
            f"the network has {net.classes} outputs, but the targets have shape {data.targets.shape}; "
            "labels must have shape (n,)"
        )
    is_distribution = (
        net.classes > 1 and targets.min() >= 0 and np.allclose(targets.sum(axis=1), 1, atol=1e-3)
    )
    if loss is cross_entropy and not is_distribution:
        raise ValueError(
            "cross_entropy needs two or more outputs, and targets that are labels or probabilities with a "
            "sum of 1; for other targets, pass loss=mean_squared_error"
        )
    return targets
