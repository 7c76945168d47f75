"""What training reports as it runs."""

from dataclasses import dataclass, field, replace

import numpy as np


@dataclass
class Epoch:
    """One pass over the data. `loss` and `accuracy` are averages over its mini-batches.

    The accuracies are None unless the targets are labels.
    """

    number: int  # from 1
    loss: float
    accuracy: float | None
    learning_rate: float  # at its last step
    validation_loss: float | None = None
    validation_accuracy: float | None = None

    def __str__(self) -> str:
        parts = [] if self.accuracy is None else [f"accuracy {self.accuracy:.2%}"]
        parts += [f"loss {self.loss:.4f}", f"learning rate {self.learning_rate:.3g}"]
        if self.validation_accuracy is not None:
            parts.append(f"validation accuracy {self.validation_accuracy:.2%}")
        elif self.validation_loss is not None:
            parts.append(f"validation loss {self.validation_loss:.4f}")
        return f"epoch {self.number}: {', '.join(parts)}"


@dataclass(slots=True)
class Step:
    """One parameter update."""

    number: int  # from 1
    total: int  # the number of steps in the run
    loss: float
    learning_rate: float
    images: np.ndarray = field(repr=False)  # the mini-batch's images or features, before augmentation
    labels: np.ndarray | None = field(repr=False)
    epoch: Epoch | None = None  # set on the last step of each epoch


@dataclass(repr=False)
class History:
    """The loss and learning rate of every step, and a summary of every completed epoch.

    `first + second` joins the histories of a run and its continuation.
    """

    losses: list[float] = field(default_factory=list)
    learning_rates: list[float] = field(default_factory=list)
    epochs: list[Epoch] = field(default_factory=list)
    interrupted: bool = False

    def record(self, step: Step) -> None:
        """Append one step."""
        self.losses.append(step.loss)
        self.learning_rates.append(step.learning_rate)
        if step.epoch:
            self.epochs.append(step.epoch)

    def __add__(self, other: "History") -> "History":
        epochs = [replace(epoch, number=number) for number, epoch in enumerate(self.epochs + other.epochs, 1)]
        return History(
            self.losses + other.losses, self.learning_rates + other.learning_rates, epochs, other.interrupted
        )

    def __repr__(self) -> str:
        suffix = ", interrupted" if self.interrupted else ""
        return f"History({len(self.epochs)} epochs, {len(self.losses):,} steps{suffix})"


@dataclass
class EpochMetrics:
    """Running totals over the mini-batches of an epoch."""

    loss_sum: float = 0.0
    example_count: int = 0
    labels: list[np.ndarray] = field(default_factory=list)
    predictions: list[np.ndarray] = field(default_factory=list)

    def add_batch(self, loss: float, outputs: np.ndarray, labels: np.ndarray | None) -> None:
        """Add one mini-batch. `labels` are those of its first examples; outliers follow and have none."""
        self.loss_sum += loss * len(outputs)
        self.example_count += len(outputs)
        if labels is not None:
            self.labels.append(labels)
            self.predictions.append(outputs[: len(labels)].argmax(axis=1))

    def compute_means(self) -> tuple[float, float | None]:
        """The mean loss and the accuracy."""
        accuracy = None
        if self.labels:
            accuracy = float(np.mean(np.concatenate(self.predictions) == np.concatenate(self.labels)))
        return self.loss_sum / self.example_count, accuracy
