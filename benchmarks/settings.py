"""The training runs that every library is given. Hyperparameters were chosen on a validation split."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import mnistlib as ml

Predict = Callable[[np.ndarray], np.ndarray]
Train = Callable[[int], Predict]


@dataclass(frozen=True)
class Settings:
    """A network and how to train it. `warmup` selects linear warm-up and decay; None is a constant rate."""

    architecture: str  # a key of ARCHITECTURES
    optimizer: str  # "SGD", "Adam" or "Muon"
    learning_rate: float
    batch_size: int
    epochs: int = 1
    betas: tuple[float, float] = (0.9, 0.99)
    weight_decay: float = 0.0
    label_smoothing: float = 0.0
    warmup: float | None = None
    initial_multiplier: float = 0.0  # of the learning rate, where the warm-up starts
    include_compile_time: bool = True

    def build_network(self, seed: int) -> ml.Network:
        """The untrained network, which the peers translate layer by layer."""
        return ARCHITECTURES[self.architecture](seed)

    def compute_learning_rates(self, step_count: int) -> list[float]:
        """The learning rate of each step."""
        if self.warmup is None:
            return [self.learning_rate] * step_count
        progress = (np.arange(step_count) + 0.5) / step_count
        multipliers = np.interp(progress, [0, self.warmup, 1], [self.initial_multiplier, 1, 0])
        return (self.learning_rate * multipliers).tolist()


ARCHITECTURES: dict[str, Callable[[int], ml.Network]] = {
    "784-64-128-10": lambda seed: ml.mlp([784, 64, 128, 10], seed),
    "784-128-64-10": lambda seed: ml.mlp([784, 128, 64, 10], seed),
    "784-256-64-10": lambda seed: ml.mlp([784, 256, 64, 10], seed),
    "quick": lambda seed: ml.RECIPES["quick"].build((28, 28), 10, seed),
    # The layer sizes of tuomaso/train_mnist_fast.
    "published": lambda seed: ml.convnet(
        [ml.Stage(24, 5, pool=True), ml.Stage(32, pool=True)], 256, seed=seed
    ),
}

_quick_options = ml.RECIPES["quick"].options
QUICK = Settings(
    "quick",
    "Muon",
    _quick_options["optimizer"].learning_rate,
    _quick_options["batch_size"],
    betas=(_quick_options["optimizer"].beta1, _quick_options["optimizer"].beta2),
    weight_decay=_quick_options["optimizer"].weight_decay,
    label_smoothing=_quick_options["label_smoothing"],
    warmup=_quick_options["schedule"].warmup,
)
QUICK_ADAM = Settings(
    "quick", "Adam", 0.028, 200, betas=(0.7, 0.82), weight_decay=0.13, label_smoothing=0.07, warmup=0.05
)
# warmup and initial_multiplier are the defaults of PyTorch's OneCycleLR, which that recipe uses.
PUBLISHED = Settings("published", "Adam", 0.01, 256, betas=(0.7, 0.9), warmup=0.3, initial_multiplier=1 / 25)
DENSE_MUON = Settings(
    "784-64-128-10",
    "Muon",
    0.05,
    500,
    betas=(0.75, 0.95),
    weight_decay=0.2,
    label_smoothing=0.07,
    warmup=0.04,
)
DENSE_ADAM = Settings(
    "784-128-64-10",
    "Adam",
    0.018,
    250,
    betas=(0.6, 0.86),
    weight_decay=0.17,
    label_smoothing=0.09,
    warmup=0.07,
)
DENSE_SKLEARN = Settings("784-256-64-10", "Adam", 0.009, 500, betas=(0.6, 0.9), warmup=0)


def orthogonalise(matrix: Any, eye: Callable[[int], Any]) -> Any:
    """mnistlib's Newton-Schulz iteration, for a peer's arrays. PyTorch's own is in bfloat16."""
    if matrix.shape[0] < matrix.shape[1]:
        return orthogonalise(matrix.T, eye).T
    gram_matrix = matrix.T @ matrix
    norm = (gram_matrix**2).sum() ** 0.5 + 1e-20
    gram_matrix, identity = gram_matrix / norm, eye(len(gram_matrix))
    transform = identity / norm**0.5
    for iteration in range(3):
        factor = 3.4445 * identity - 4.775 * gram_matrix + 2.0315 * (gram_matrix @ gram_matrix)
        transform = transform @ factor
        if iteration < 2:
            gram_matrix = factor @ gram_matrix @ factor
    return matrix @ transform * (0.2 * len(matrix) ** 0.5)
