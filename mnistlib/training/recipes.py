"""The named recipes."""

import math
from collections.abc import Sequence

import numpy as np

from ..data.augmentation import Augment
from ..data.dataset import Dataset
from ..data.synthetic.glyphs import synthetic_digits
from ..data.synthetic.outliers import generate_outliers
from ..model.architectures import Stage, convnet, mlp
from ..model.network import Network
from ..nn.activations import LeakyReLU
from ..nn.layers import Dense
from ..nn.muon import Muon
from ..nn.optimizers import SGD
from ..nn.schedules import Decay, WarmupDecay
from .recipe import ImageShape, Options, Recipe

ONE_PASS_EXAMPLE_COUNT = 12_000
MAX_TINY_PIXELS = 64
MAX_SYNTHETIC_DIGIT_COUNT = 50_000
SYNTHETIC_DIGITS_PER_BATCH, OUTLIERS_PER_BATCH = 32, 8


def _build_mlp(shape: ImageShape, class_count: int, seed: int) -> Network:
    return mlp([math.prod(shape), 128, 64, class_count], seed)


def _build_one_pass_network(shape: ImageShape, class_count: int, seed: int) -> Network:
    """The MLP with uniform initial weights, whose variance is a twelfth of He initialisation's."""
    net, rng = _build_mlp(shape, class_count, seed), np.random.default_rng(seed)
    for layer in net.layers:
        if isinstance(layer, Dense):
            layer.weights.value = rng.uniform(-0.5, 0.5, layer.weight_shape) * math.sqrt(
                2 / layer.in_features
            )
    return net


def _build_tiny_network(shape: ImageShape, class_count: int, seed: int) -> Network:
    if math.prod(shape) > MAX_TINY_PIXELS:
        raise ValueError(
            f"the tiny recipe takes at most {MAX_TINY_PIXELS} pixels, as from load_tiny(), got {shape}"
        )
    return mlp([math.prod(shape), 70, 30, class_count], seed, activation=LeakyReLU(0.01))


def _build_quick_network(shape: ImageShape, class_count: int, seed: int) -> Network:
    stages = _adapt_stages([Stage(16, kernel_size=6, stride=2, pool=True), Stage(24)], shape)
    return convnet(stages, 64, image_shape=shape, classes=class_count, seed=seed)


def _build_best_network(shape: ImageShape, class_count: int, seed: int) -> Network:
    stages = [Stage(32, kernel_size=5, pool=True), Stage(64, padding=1, pool=True), Stage(128)]
    return convnet(
        _adapt_stages(stages, shape), 256, image_shape=shape, classes=class_count, batch_norm=True, seed=seed
    )


def _adapt_stages(stages: Sequence[Stage], shape: ImageShape) -> list[Stage]:
    """The stages with less downsampling, and more padding, wherever the feature map would get too small."""
    adapted_stages, size = [], min(shape[:2])
    for stage in stages:
        if size < 2 * stage.kernel_size:
            stage = stage._replace(stride=1)
        if size < stage.kernel_size + 2:
            stage = stage._replace(padding=stage.kernel_size // 2)
        if stage.compute_output_size(size) < 3:
            stage = stage._replace(pool=False)
        adapted_stages.append(stage)
        size = stage.compute_output_size(size)
    return adapted_stages


def _select_training_subset(data: Dataset, seed: int, overrides: Options) -> tuple[Dataset, Options]:
    """The first 12,000 examples. Unless shuffle=False, data in an unknown order is shuffled first."""
    if overrides.get("shuffle", True) and not data.is_shuffled:
        return data[np.random.default_rng(seed).permutation(len(data))[:ONE_PASS_EXAMPLE_COUNT]], {}
    return data[:ONE_PASS_EXAMPLE_COUNT], {}


def _add_synthetic_examples(data: Dataset, seed: int, overrides: Options) -> tuple[Dataset, Options]:
    """Add synthetic digits and outliers to each mini-batch, if `synthetic` is set or the data is MNIST."""
    synthetic = overrides.pop("synthetic", None)
    if not (data.is_mnist if synthetic is None else synthetic):
        return data, {}
    if data.images.shape[1:] != (28, 28) or data.classes > 10:
        raise ValueError(f"synthetic=True needs 28x28 images of the digits 0 to 9, got {data}")
    if data.classes < 10:
        if synthetic:
            raise ValueError(f"synthetic=True needs all ten digits as classes, got {data}")
        return data, {}

    count, rng = min(len(data), MAX_SYNTHETIC_DIGIT_COUNT), np.random.default_rng(seed)
    digits, outliers = synthetic_digits(count, seed), generate_outliers(count // 2 + 1, seed)
    digits += digits[digits.labels == 1]  # no digit differs more between countries
    return data, {
        "extra": lambda: digits[rng.integers(len(digits), size=SYNTHETIC_DIGITS_PER_BATCH)],
        "outliers": lambda: outliers[rng.integers(len(outliers), size=OUTLIERS_PER_BATCH)],
    }


RECIPES = {
    "one-pass": Recipe(
        "784-128-64-10; one unshuffled epoch of 12,000 images",
        _build_one_pass_network,
        {"epochs": 1, "batch_size": 32, "optimizer": SGD(0.1), "shuffle": False},
        _select_training_subset,
    ),
    "decay": Recipe(
        "784-128-64-10; 50 shuffled epochs with learning rate decay",
        _build_mlp,
        {
            "epochs": 50,
            "batch_size": 200,
            "optimizer": SGD(0.1, momentum=0.9),
            "schedule": Decay(0.9, floor=0.05),
        },
    ),
    "tiny": Recipe(
        "15-70-30-10 with leaky ReLU, for 3x5 glyphs; batch size 1",
        _build_tiny_network,
        {"epochs": 1200, "batch_size": 1, "optimizer": SGD(0.005, momentum=0.03)},
    ),
    "quick": Recipe(
        "two convolutions; 99% on MNIST in one epoch",
        _build_quick_network,
        {
            "epochs": 1,
            "batch_size": 200,
            "optimizer": Muon(0.05, beta1=0.8, weight_decay=0.15),
            "schedule": WarmupDecay(0.05),
            "label_smoothing": 0.15,
        },
        min_steps=200,
        temperature=0.625,
    ),
    "best": Recipe(
        "three convolutions, augmentation and synthetic handwriting; makes pretrained()",
        _build_best_network,
        {
            "epochs": 28,
            "batch_size": 160,
            "ghost_batch_size": 80,  # lets two cores work independently
            "optimizer": Muon(0.004, weight_decay=0.2),
            "schedule": WarmupDecay(0.03),
            "label_smoothing": 0.1,
            "augment": Augment(),
        },
        _add_synthetic_examples,
        temperature=0.625,
    ),
}
