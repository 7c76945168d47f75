"""Training runs side by side."""

import math
import time

import numpy as np

from ..data.dataset import Dataset
from ..model.architectures import mlp
from ..nn.optimizers import SGD
from ..palette import PALETTE
from ..plots.line_chart import Curve, average_losses
from ..runtime.parallel import limit_blas_threads
from ..training.divergence import DivergedError
from ..training.metrics import evaluate
from . import charts, markup
from .base import Explorer, create_checkbox, create_dropdown, create_learning_rate_slider, create_row
from .trainer import Trainer
from .worker import Worker

EPOCHS = 2
FIRST_STEP_COUNT = 30
FRAME_INTERVAL_SECONDS = 0.3
MAX_RUN_COUNT = len(PALETTE)
CHART_SIZE = (410, 230)
CHART_AXES = [
    (f"step (the first {FIRST_STEP_COUNT})", "mini-batch loss", FIRST_STEP_COUNT),
    ("epoch", "training loss", EPOCHS),
]


class Run(Trainer):
    """The training of a new network, with its colour and its description in the legend."""

    def __init__(
        self, train: Dataset, validation: Dataset, optimizer: SGD, batch_size: int, shuffle: bool, colour: str
    ) -> None:
        net = mlp([math.prod(train.images.shape[1:]), 128, 64, train.classes])
        for data in (train, validation):
            net.validate_labels(data)
        super().__init__(
            net, train, validation, epochs=EPOCHS, batch_size=batch_size, optimizer=optimizer, shuffle=shuffle
        )
        self.state, self.colour, self.result = "running", colour, "training"
        self.name = (
            f"learning rate {optimizer.learning_rate:.3g}, momentum {optimizer.momentum:g}, "
            f"batch size {batch_size}{'' if shuffle else ', unshuffled'}"
        )

    def advance(self, stop: bool = False) -> None:
        super().advance(stop)
        losses = self.history.losses
        if isinstance(self.error, DivergedError):
            # The failed step reports no loss, so measure it on a sample of the training set.
            losses.append(evaluate(self.net, self.train[:200])[0])
            self.result = f"diverged at step {len(losses)}, with a loss of {losses[-1]:.4g}"
        elif self.error:
            self.result = f"failed: {self.error}"
        elif not self.is_active:
            prefix = f"stopped at step {len(losses)}, " if stop else ""
            self.result = f"{prefix}validation accuracy {self.test_accuracy:.1%}"

    def build_curves(self) -> tuple[Curve, Curve]:
        """The loss of the first steps by step, and the loss of the whole run by epoch."""
        losses, has_diverged = list(self.history.losses), isinstance(self.error, DivergedError)
        steps, mean_losses = average_losses(losses)
        epochs = steps * EPOCHS / (self.step.total if self.step else 1)
        # One diverged run must not flatten the others: guessing gives a loss of log(classes).
        max_loss = 2 * math.log(max(self.net.classes, 2))
        has_diverged_early = has_diverged and len(losses) <= FIRST_STEP_COUNT
        return (
            Curve(*average_losses(losses[:FIRST_STEP_COUNT]), self.colour, has_diverged=has_diverged_early),
            Curve(epochs, np.minimum(mean_losses, max_loss), self.colour, has_diverged=has_diverged),
        )


class RunComparison(Explorer):
    """Choose hyperparameters, train a small network for two epochs, and compare it with earlier runs.

    Runs train concurrently, and all start from the same weights.
    """

    def __init__(self, train: Dataset, validation: Dataset) -> None:
        super().__init__()
        self.worker = Worker(self.show_error)
        self.worker.claim_group(RunComparison)
        self.data = train, validation
        self.runs: list[Run] = []
        self.learning_rate = create_learning_rate_slider(0.1)
        self.momentum = create_dropdown("Momentum", [0.0, 0.5, 0.9, 0.99])
        self.batch_size = create_dropdown("Batch size", [8, 32, 200, 1000], value=32)
        self.shuffle = create_checkbox("Shuffle", True)
        self.train_button = self.create_button("Train", self.add_run, width="90px")
        self.train_button.button_style = "primary"
        self.stop_button = self.create_button("Stop", self.worker.stop, "Stop every run", "90px")
        clear_button = self.create_button("Clear", self.clear, width="90px")
        self.set_children(
            create_row(self.learning_rate, self.momentum, self.batch_size, self.shuffle, gap=8),
            create_row(self.train_button, self.stop_button, clear_button, self.status),
            self.view,
        )
        self.add_run()
        try:
            self.wait()
        finally:
            self.worker.stop()  # interrupting the cell stops the first run

    def add_run(self) -> None:
        """Start a run with the current settings. Beyond MAX_RUN_COUNT, it replaces the oldest ended run."""
        runs = list(self.runs)
        if len(runs) == MAX_RUN_COUNT:
            ended_runs = [run for run in runs if not run.is_active]
            if not ended_runs:
                raise ValueError(f"{MAX_RUN_COUNT} runs are training; wait for one to end, or press Stop")
            runs.remove(ended_runs[0])
        colour = next(colour for colour in PALETTE.values() if all(run.colour != colour for run in runs))
        optimizer = SGD(self.learning_rate.value, self.momentum.value)
        self.runs = [*runs, Run(*self.data, optimizer, self.batch_size.value, self.shuffle.value, colour)]
        self.status.value = ""
        self.worker.request(self._train_runs)

    def clear(self) -> None:
        """Stop and remove every run."""
        self.worker.stop()
        self.runs = []
        self.status.value = ""
        self.update()

    def wait(self) -> None:
        """Block until every run has ended and its result is displayed."""
        self.worker.wait()

    @limit_blas_threads()
    def _train_runs(self) -> None:
        while active_runs := [run for run in self.runs if run.is_active]:
            self.stop_button.disabled = False
            for run in active_runs:
                deadline = time.monotonic() + FRAME_INTERVAL_SECONDS / len(active_runs)
                while run.is_active and time.monotonic() < deadline:
                    run.advance(self.worker.stop_event.is_set())
            self.update()
        self.stop_button.disabled = True

    def render(self) -> str:
        runs = self.runs
        curves = [run.build_curves() for run in runs]
        initial_loss = math.log(max(self.data[0].classes, 2))
        panels = []
        for index, (x_label, y_label, max_x) in enumerate(CHART_AXES):
            extent = [(0, initial_loss), (max_x, initial_loss / 3)]
            panel_curves = [pair[index] for pair in curves]
            panels.append(charts.render_chart(panel_curves, x_label, y_label, CHART_SIZE, True, extent))
        legend = "".join(markup.render_legend_entry(f"{run.name}: {run.result}", run.colour) for run in runs)
        note = "Both loss axes are logarithmic, and the right one is capped. A cross marks divergence."
        return (
            f'{markup.render_row(*panels)}<div style="margin:8px 0">{legend}</div>{markup.render_note(note)}'
        )
