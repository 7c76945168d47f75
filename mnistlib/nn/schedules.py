"""Learning rate schedules.

A schedule is any function of (elapsed_epochs, epoch_count) that returns a multiplier for the
optimizer's learning rate. elapsed_epochs is fractional.
"""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Decay:
    """Exponential decay: the multiplier is factor ** epoch, and never less than `floor`."""

    factor: float = 0.9
    floor: float = 0.05

    def __post_init__(self) -> None:
        if not (0 < self.factor <= 1 and 0 <= self.floor <= 1):
            raise ValueError(f"{self}: factor must be in (0, 1] and floor in [0, 1]")

    def __call__(self, elapsed_epochs: float, epoch_count: int) -> float:
        return max(self.factor ** math.floor(elapsed_epochs), self.floor)


@dataclass(frozen=True)
class WarmupDecay:
    """Linear warm-up from 0 to 1 over the fraction `warmup` of training, then linear decay to 0."""

    warmup: float = 0.1

    def __post_init__(self) -> None:
        if not 0 <= self.warmup < 1:
            raise ValueError(f"{self}: warmup must be in [0, 1)")

    def __call__(self, elapsed_epochs: float, epoch_count: int) -> float:
        progress = elapsed_epochs / epoch_count
        if progress < self.warmup:
            return progress / self.warmup
        return (1 - progress) / (1 - self.warmup)
