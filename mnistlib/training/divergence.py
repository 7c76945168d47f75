"""Stopping a run whose loss explodes."""

import math

from ..nn.losses import Loss, cross_entropy


class DivergedError(ValueError):
    """The loss exploded instead of decreasing."""


class DivergenceMonitor:
    """Raises DivergedError when the loss is NaN, or far above its first value."""

    def __init__(self, loss: Loss) -> None:
        # Other losses have the units of their targets, and may differ widely between mini-batches.
        self.max_ratio = 80 if loss is cross_entropy else 1e12
        self.threshold = math.inf

    def check_loss(self, loss_value: float, step_number: int, learning_rate: float) -> None:
        """Check the loss of a step, before its update is applied."""
        if not loss_value < self.threshold:
            raise DivergedError(
                f"training diverged at step {step_number}: the loss reached {loss_value:.3g}. The learning "
                f"rate, {learning_rate:.3g}, is probably too high; try a new network at a tenth of it"
            )
        if step_number == 1:
            self.threshold = self.max_ratio * max(loss_value, 2.5)  # guessing among ten classes gives 2.3
