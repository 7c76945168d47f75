"""Data parallelism: the forward and backward passes of a large batch, split over threads.

The batch is cut into shards, each shard goes through its own replica of the layers, and the
replicas' gradients are summed. The result is that of the whole batch. The number of shards depends
on the amount of work alone, so the number of threads never changes a result.
"""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from ..nn.base import Layer, has_custom_layers
from ..nn.batchnorm import BatchNorm
from ..nn.layers import WeightedLayer
from ..nn.sequential import Sequential
from ..nn.state import replicate_layer, seed_layers
from .chunked_forward import run_inference
from .parallel import MAX_THREADS, ParallelMap, limit_blas_threads

# Below either size, a shard is not worth handing to another thread.
MIN_SHARD_SIZE = 60
MIN_SHARD_MULTIPLICATIONS = 12_000_000


@limit_blas_threads()
def choose_shard_count(
    body: Sequential, input_shape: Sequence[int], batch_size: int, ghost_batch_size: int | None = None
) -> int:
    """1, 2 or MAX_THREADS shards, whichever the work in one batch justifies; or one per ghost batch."""
    if ghost_batch_size:
        return math.ceil(batch_size / ghost_batch_size)
    x, multiplication_count = np.zeros((1, *input_shape), np.float32), 0
    for layer in body.layers:
        x = run_inference(layer, x)
        weight_shapes = [
            inner.weight_shape for inner in layer.list_layers() if isinstance(inner, WeightedLayer)
        ]
        multiplication_count += batch_size * x.size * sum(math.prod(shape[:-1]) for shape in weight_shapes)
    max_shard_count = min(batch_size // MIN_SHARD_SIZE, multiplication_count // MIN_SHARD_MULTIPLICATIONS)
    return MAX_THREADS if max_shard_count >= MAX_THREADS else 2 if max_shard_count >= 2 else 1


def parallelise(
    body: Sequential, rngs: Sequence[np.random.Generator], parallel_map: ParallelMap, ghost_batch_norm: bool
) -> Sequential:
    """Layers with the Parameters of `body`, whose runs of per-example layers work on shards.

    There is one shard for each generator in `rngs`. With `ghost_batch_norm`, BatchNorm is sharded too,
    and so normalises each shard separately.
    """

    def is_shardable(layer: Layer) -> bool:  # BatchNorm couples the examples, and a custom layer might
        has_batch_norm = any(isinstance(inner, BatchNorm) for inner in layer.list_layers())
        is_custom = has_custom_layers(layer)
        if ghost_batch_norm and has_batch_norm and is_custom:
            raise ValueError(f"ghost_batch_size cannot split {layer}, which has custom code and a BatchNorm")
        return not is_custom and (ghost_batch_norm or not has_batch_norm)

    seed_layers(body, rngs[0])
    if len(rngs) == 1:
        return body
    layers: list[Layer] = []
    for can_shard, group in groupby(body.layers, is_shardable):
        run = list(group)
        layers += [DataParallel(run, parallel_map, rngs, ghost_batch_norm)] if can_shard else run
    if isinstance(layers[0], DataParallel):
        layers[0].needs_input_gradient = False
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
        self.parallel_map, self.interleave, self.needs_input_gradient = parallel_map, interleave, True
        # The first replica is the original, so it receives the summed gradients and updates the buffers.
        self.replicas = [_wrap_layers(layers)]
        for rng in rngs[1:]:
            self.replicas.append(replicate_layer(self.replicas[0]))
            seed_layers(self.replicas[-1], rng)
        self.replica_parameters = [list(replica.get_parameters().values()) for replica in self.replicas]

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

    def backward(self, d_out: np.ndarray) -> Any:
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
