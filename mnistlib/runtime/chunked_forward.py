"""Inference on any number of examples, in chunks that fit in the cache and are spread over threads."""

from collections.abc import Callable, Sequence

import numpy as np

from ..nn.base import Layer, is_built_in
from ..nn.sequential import Sequential
from ..nn.state import replicate_layer
from .parallel import MAX_THREADS, create_thread_pool, limit_blas_threads

MIN_CHUNK_VALUES, MAX_CHUNK_VALUES = 400_000, 2_000_000  # in the largest activation of a chunk
MAX_CHUNK_SIZE = 512
MIN_CHUNK_SIZE = 4  # of the first chunk, which measures the activations


def run_inference(layer: Layer, x: np.ndarray) -> np.ndarray:
    """The output of `layer` in inference mode. It runs on a copy, which takes what `forward` stores."""
    if not is_built_in(layer) or isinstance(layer, Sequential):
        return replicate_layer(layer).forward(x, False)
    clone = object.__new__(type(layer))  # a shallow copy; copy.copy takes longer than a small layer
    vars(clone).update(vars(layer))
    return clone.forward(x, False)


@limit_blas_threads()
def run_forward_in_chunks(
    layers: Sequence[Layer], examples: np.ndarray, to_inputs: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """The output of `layers` for `to_inputs(examples)`, in inference mode. It is thread-safe."""

    def run_forward(chunk: np.ndarray) -> tuple[np.ndarray, int]:
        x = to_inputs(chunk)
        max_activation_size = x.size
        for layer in layers:
            x = run_inference(layer, x)
            max_activation_size = max(max_activation_size, x.size)
        return x, max_activation_size // len(x)

    if len(examples) == 0:
        return run_forward(np.zeros((1, *examples.shape[1:]), examples.dtype))[0][:0]
    outputs, max_activation_size = run_forward(examples[:MIN_CHUNK_SIZE])
    if len(examples) <= MIN_CHUNK_SIZE:
        return outputs
    with create_thread_pool() as parallel_map:
        # Large chunks make efficient matrix products, but load balancing needs two for each thread.
        value_count = len(examples) * max_activation_size // (2 * MAX_THREADS)
        value_count = min(max(value_count, MIN_CHUNK_VALUES), MAX_CHUNK_VALUES)
        size = min(max(value_count // max_activation_size, 1), MAX_CHUNK_SIZE)
        starts = range(MIN_CHUNK_SIZE, len(examples), size)
        rest = parallel_map(lambda start: run_forward(examples[start : start + size])[0], starts)
    return np.concatenate([outputs, *rest])
