"""Data parallelism: the forward and backward passes of a large batch, split over threads.

The batch is cut into shards, each shard goes through its own replica of the layers, and the
replicas' gradients are summed. The result is that of the whole batch. The number of shards depends
on the amount of work alone, so the number of threads never changes a result.
"""

import copy
import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from ..nn.activations import LeakyReLU, ReLU, Sigmoid, Tanh
from ..nn.base import Layer, Parameter
from ..nn.batchnorm import BatchNorm
from ..nn.convolution import Conv2D, MaxPool
from ..nn.layers import Dense, Dropout, Flatten, WeightedLayer
from ..nn.sequential import Sequential
from .parallel import MAX_THREADS, ParallelMap, limit_blas_threads

# Below either size, a shard is not worth handing to another thread.
MIN_SHARD_SIZE = 60
MIN_SHARD_MULTIPLICATIONS = 10_000_000

# These treat each example independently. BatchNorm does not, and a custom layer might not.
PER_EXAMPLE_LAYER_TYPES = (Dense, Conv2D, MaxPool, Flatten, Dropout, ReLU, LeakyReLU, Sigmoid, Tanh)


@limit_blas_threads()
def count_multiplications(layers: Sequence[Layer], input_shape: Sequence[int]) -> int:
    """The multiplications in the matrix products of one example's forward pass."""
    x, count = np.zeros((1, *input_shape), np.float32), 0
    for layer in layers:
        x = copy.copy(layer).forward(x, False)
        if isinstance(layer, WeightedLayer):
            count += x.size * math.prod(layer.weight_shape[:-1])
    return count


def choose_shard_count(
    net: Sequential, input_shape: Sequence[int], batch_size: int, ghost_batch_size: int | None = None
) -> int:
    """1, 2 or MAX_THREADS shards, whichever the work in one batch justifies; or one per ghost batch."""
    if ghost_batch_size:
        return math.ceil(batch_size / ghost_batch_size)
    multiplication_count = batch_size * count_multiplications(net.layers, input_shape)
    max_shard_count = min(batch_size // MIN_SHARD_SIZE, multiplication_count // MIN_SHARD_MULTIPLICATIONS)
    return MAX_THREADS if max_shard_count >= MAX_THREADS else 2 if max_shard_count >= 2 else 1


def parallelise(
    net: Sequential,
    rngs: Sequence[np.random.Generator],
    parallel_map: ParallelMap,
    ghost_batch_norm: bool = False,
) -> Sequential:
    """A model with the Parameters of `net`, whose runs of per-example layers work on shards.

    There is one shard for each generator in `rngs`. With `ghost_batch_norm`, BatchNorm is sharded too,
    and so normalises each shard separately.
    """
    net.seed_dropout(rngs[0])
    if len(rngs) == 1:
        return net
    shardable_types = (*PER_EXAMPLE_LAYER_TYPES, BatchNorm) if ghost_batch_norm else PER_EXAMPLE_LAYER_TYPES
    layers: list[Layer] = []
    for is_shardable, group in groupby(net.layers, lambda layer: type(layer) in shardable_types):
        run = list(group)
        layers += [DataParallel(run, parallel_map, rngs, ghost_batch_norm)] if is_shardable else run
    return _wrap_layers(layers)


class DataParallel(Layer):
    """Runs `layers` on one shard of the batch for each generator in `rngs`.

    Shards are contiguous, which is fastest. With `interleave`, each takes every n-th example instead,
    so that examples appended to a mini-batch are spread over all of its ghost batches.
    """

    def __init__(
        self,
        layers: list[Layer],
        parallel_map: ParallelMap,
        rngs: Sequence[np.random.Generator],
        interleave: bool,
    ) -> None:
        self.parallel_map, self.interleave = parallel_map, interleave
        # The first replica is the original, so it receives the summed gradients and updates the buffers.
        self.replicas = [_wrap_layers(layers), *(_create_replica(layers, rng) for rng in rngs[1:])]
        self.replica_parameters = [replica.get_parameters() for replica in self.replicas]

    def get_parameters(self) -> dict[str, Parameter]:
        return {str(index): parameter for index, parameter in enumerate(self.replica_parameters[0])}

    def forward(self, x: np.ndarray, training: bool = False) -> np.ndarray:
        count = min(len(self.replicas), len(x))
        self.shards = [
            slice(i, None, count)
            if self.interleave
            else slice(i * len(x) // count, (i + 1) * len(x) // count)
            for i in range(count)
        ]
        return self._join_shards(
            self.parallel_map(lambda i: self.replicas[i].forward(x[self.shards[i]], training), range(count))
        )

    def backward(self, d_out: np.ndarray) -> np.ndarray | None:
        d_x_shards = self.parallel_map(
            lambda i: self.replicas[i].backward(d_out[self.shards[i]], self.needs_input_gradient),
            range(len(self.shards)),
        )
        for original, *copies in zip(*self.replica_parameters[: len(self.shards)], strict=True):
            for parameter in copies:
                original.gradient += parameter.gradient
        return self._join_shards(d_x_shards) if self.needs_input_gradient else None

    def _join_shards(self, arrays: list[np.ndarray]) -> np.ndarray:
        joined = np.empty_like(arrays[0], shape=(sum(map(len, arrays)), *arrays[0].shape[1:]))
        for shard, array in zip(self.shards, arrays, strict=True):
            joined[shard] = array
        return joined


def _wrap_layers(layers: list[Layer]) -> Sequential:
    """A Sequential of these very layers; its constructor would copy them."""
    model = Sequential([])
    model.layers = layers
    return model


def _create_replica(layers: list[Layer], rng: np.random.Generator) -> Sequential:
    """Layers that share their parameter values with `layers`, but have their own gradients and buffers."""
    replica = _wrap_layers([copy.copy(layer) for layer in layers])
    replica.seed_dropout(rng)
    for layer in replica.layers:
        for name, parameter in layer.get_parameters().items():
            setattr(layer, name, Parameter(parameter.value))
        for name, array in layer.get_buffers().items():
            setattr(layer, name, array.copy())
    return replica
