"""Training runs side by side."""

import math
import time

import numpy as np

from ..data.dataset import Dataset
from ..model.architectures import mlp
from ..nn.optimizers import SGD
from ..training.divergence import DivergedError
from ..training.loop import train_steps
from ..training.metrics import evaluate
from . import charts, markup
from .background import BackgroundExplorer
from .base import create_checkbox, create_dropdown, create_learning_rate_slider, create_row

EPOCHS = 2
FIRST_STEP_COUNT = 30
FRAME_INTERVAL_SECONDS = 0.15
MAX_RUN_COUNT = len(charts.COLOURS)
CHART_SIZE = (410, 230)


class Run:
    """A new network and its training. `result` is None until the training has ended."""

    def __init__(
        self, train: Dataset, validation: Dataset, optimizer: SGD, batch_size: int, shuffle: bool, colour: str
    ) -> None:
        self.train, self.validation, self.colour = train, validation, colour
        self.name = (
            f"learning rate {optimizer.learning_rate:.3g}, momentum {optimizer.momentum:g}, "
            f"batch size {batch_size}{'' if shuffle else ', unshuffled'}"
        )
        self.net = mlp([math.prod(train.images.shape[1:]), 128, 64, train.classes])
        for data in (train, validation):
            self.net.validate_labels(data)
        self.steps = train_steps(self.net, train, EPOCHS, batch_size, optimizer, shuffle=shuffle)
        self.steps_per_epoch = math.ceil(len(train) / batch_size)
        self.losses: list[float] = []
        self.result: str | None = None
        self.has_diverged = False

    def advance(self, seconds: float) -> None:
        """Train for about `seconds`, or until the training ends."""
        deadline = time.monotonic() + seconds
        try:
            for step in self.steps:
                self.losses.append(step.loss)
                if time.monotonic() > deadline:
                    return
            self.result = f"validation accuracy {self.net.accuracy(self.validation):.1%}"
        except DivergedError:
            # The failed step reports no loss, so measure it on a sample of the training set.
            self.losses.append(evaluate(self.net, self.train[:200])[0])
            self.result = f"diverged at step {len(self.losses)}, with a loss of {self.losses[-1]:.4g}"
            self.has_diverged = True

    def build_curves(self) -> tuple[charts.Curve, charts.Curve]:
        """The loss of the first steps by step, and the loss of the whole run by epoch."""
        losses = list(self.losses)
        first = charts.build_loss_curve("", losses[:FIRST_STEP_COUNT])
        whole = charts.build_loss_curve("", losses, 1 / self.steps_per_epoch)
        # One diverged run must not flatten the others: guessing gives a loss of log(classes).
        max_loss = 2 * math.log(max(self.net.classes, 2))
        whole = whole._replace(ys=np.minimum(whole.ys, max_loss), has_diverged=self.has_diverged)
        first = first._replace(has_diverged=self.has_diverged and len(losses) <= FIRST_STEP_COUNT)
        return first._replace(colour=self.colour), whole._replace(colour=self.colour)


class RunComparison(BackgroundExplorer):
    """Choose hyperparameters, train a small network for two epochs, and compare it with earlier runs.

    Runs train concurrently, and all start from the same weights.
    """

    def __init__(self, train: Dataset, validation: Dataset) -> None:
        super().__init__()
        self.data = train, validation
        self.runs: list[Run] = []
        self.learning_rate = create_learning_rate_slider(0.1)
        self.momentum = create_dropdown("Momentum", [0.0, 0.5, 0.9, 0.99])
        self.batch_size = create_dropdown("Batch size", [8, 32, 200, 1000], value=32)
        self.shuffle = create_checkbox("Shuffle", True)
        self.train_button = self.create_button("Train", self.add_run, width="90px")
        self.train_button.button_style = "primary"
        self.set_children(
            create_row(self.learning_rate, self.momentum, self.batch_size, self.shuffle, gap=8),
            create_row(self.train_button, self.create_button("Clear", self.clear, width="90px"), self.status),
            self.view,
        )
        self.add_run()
        self.wait()

    def add_run(self) -> None:
        """Start a run with the current settings. Beyond MAX_RUN_COUNT, it replaces the oldest ended run."""
        runs = list(self.runs)
        if len(runs) == MAX_RUN_COUNT:
            ended_runs = [run for run in runs if run.result]
            if not ended_runs:
                raise ValueError(f"{MAX_RUN_COUNT} runs are training; wait for one to end, or press Clear")
            runs.remove(ended_runs[0])
        colour = next(colour for colour in charts.COLOURS if all(run.colour != colour for run in runs))
        optimizer = SGD(self.learning_rate.value, self.momentum.value)
        self.runs = [*runs, Run(*self.data, optimizer, self.batch_size.value, self.shuffle.value, colour)]
        self.status.value = ""
        self.start()

    def clear(self) -> None:
        """Stop and remove every run."""
        self.stop()
        self.runs = []
        self.status.value = ""
        self.update()

    def train(self) -> None:
        while active_runs := [run for run in self.runs if run.result is None]:
            for run in active_runs:
                if self.stop_event.is_set():
                    run.steps.close()
                    run.result = "stopped"
                else:
                    run.advance(FRAME_INTERVAL_SECONDS / len(active_runs))
            self.update()

    def render(self) -> str:
        runs = self.runs
        curves = [run.build_curves() for run in runs]
        initial_loss = math.log(max(self.data[0].classes, 2))
        panels = []
        for index, (x_label, max_x, y_label) in enumerate(
            [
                (f"step (the first {FIRST_STEP_COUNT})", FIRST_STEP_COUNT, "mini-batch loss"),
                ("epoch", EPOCHS, "training loss"),
            ]
        ):
            extent = [(0, initial_loss), (max_x, initial_loss / 3)]
            panel_curves = [pair[index] for pair in curves]
            panels.append(
                charts.render_chart(panel_curves, x_label, y_label, CHART_SIZE, log_y=True, min_extent=extent)
            )
        legend = "".join(
            charts.render_legend_entry(f"{run.name}: {run.result or 'training'}", run.colour) for run in runs
        )
        note = "Both loss axes are logarithmic, and the right one is capped. A cross marks divergence."
        return (
            f'{markup.render_row(*panels)}<div style="margin:8px 0">{legend}</div>{markup.render_note(note)}'
        )
