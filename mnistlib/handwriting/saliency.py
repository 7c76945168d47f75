"""Saliency: how much each pixel matters to a prediction."""

import copy

import numpy as np
from numpy.typing import ArrayLike

from ..data.dataset import infer_square_shape, to_labels
from ..model.base import Inputs
from ..model.network import Network
from ..nn.base import has_custom_layers
from ..nn.losses import cross_entropy, one_hot
from ..runtime.parallel import limit_blas_threads

INK_THRESHOLD = 64
GRADIENT_BATCH_SIZE = 128  # bounds the memory that the layers keep for the backward pass


def evidence(net: Network, image: ArrayLike, answer: int) -> np.ndarray:
    """Occlusion saliency: for each ink pixel, how much it supports (+) or opposes (-) the class `answer`.

    It erases one 4x4 patch at a time, and measures the change in the margin between that class's
    logit and the largest other one. The result has the shape of `image`.
    """
    batch = net.to_image_batch(image)
    if len(batch) != 1:
        raise ValueError(f"expected one image, got {len(batch)}")
    if answer not in range(net.classes):
        raise ValueError(f"answer must be a class from 0 to {net.classes - 1}, got {answer!r}")
    shape = net.image_shape or (net.input_shape if len(net.input_shape) > 1 else batch.squeeze().shape)
    pixels = batch.reshape(*(shape[:2] if len(shape) > 1 else infer_square_shape(batch.size)), -1)

    y, x = np.indices(pixels.shape[:2])
    centres = np.unique(np.argwhere(pixels.max(axis=2) > INK_THRESHOLD) // 2 * 2, axis=0)
    rows, columns = centres.T[:, :, None, None] + 0.5
    patch_masks = ((abs(y - rows) < 2) & (abs(x - columns) < 2))[..., None]  # (patches, height, width, 1)
    logits = net.activations(np.concatenate([pixels[None], pixels * ~patch_masks]))
    logit_margin = logits[:, answer] - np.delete(logits, answer, axis=1).max(axis=1)
    total_change = np.tensordot(logit_margin[0] - logit_margin[1:], patch_masks, 1)
    return (total_change / np.maximum(patch_masks.sum(axis=0), 1) * (pixels / 255)).reshape(np.shape(image))


def compute_input_gradient(net: Network, images: Inputs, labels: ArrayLike) -> np.ndarray:
    """The gradient of the mean cross-entropy with respect to `images`, in their shape.

    Pixels are measured from 0 to 1. It uses inference mode, and leaves `net` unchanged.
    """
    batch = net.to_batch(images)
    array = batch if hasattr(images, "split") else np.asarray(images)  # a data set, or an array
    if array.dtype.kind == "f" and array.max(initial=0) <= 1:
        batch = array.reshape(batch.shape)  # not rounded to bytes
    labels = to_labels(np.atleast_1d(labels), len(batch))
    if labels.max(initial=0) >= net.classes:
        raise ValueError(f"labels must be classes from 0 to {net.classes - 1}, got {labels.max()}")

    clone = net.copy()
    gradient = np.empty((len(batch), *net.input_shape), net.parameters.dtype)
    with limit_blas_threads():
        for start in range(0, len(batch), GRADIENT_BATCH_SIZE):
            index = slice(start, start + GRADIENT_BATCH_SIZE)
            logits = _run_inference_for_backward(clone, net.to_inputs(batch[index]))
            _, d_logits = cross_entropy(logits, one_hot(labels[index], net.classes))
            gradient[index] = clone.backward(d_logits * (len(logits) / len(batch)))
    return gradient.reshape(array.shape)


def _run_inference_for_backward(net: Network, x: np.ndarray) -> np.ndarray:
    if has_custom_layers(net.body):  # a custom layer may store only in training mode
        buffers = [(layer, copy.deepcopy(layer.get_buffers())) for layer in net.body.list_layers()]
        net.forward(x.copy(), training=True)
        for layer, arrays in buffers:
            vars(layer).update(arrays)
    return net.forward(x)
