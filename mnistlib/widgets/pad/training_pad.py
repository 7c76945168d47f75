"""The pad whose network trains in the background."""

import copy
import time
from typing import Any

import ipywidgets as widgets
import numpy as np

from ...data.dataset import Dataset
from ...data.mnist import load_mnist
from ...handwriting.drawing_store import Drawings, to_dataset
from ...model.architectures import mlp
from ...model.network import Network
from ...nn.optimizers import SGD
from ...nn.schedules import Decay
from ...plots.line_chart import Curve, average_losses
from ...runtime.parallel import limit_blas_threads
from .. import charts, markup
from ..base import create_checkbox, create_learning_rate_slider, create_row
from ..trainer import Trainer
from ..worker import Worker
from .drawing_pad import DrawingPad
from .model import create_training_model

VALIDATION_FRACTION = 0.1
CORRECTIONS_PER_BATCH = 2
REPORT_INTERVAL_SECONDS = 0.25
THROTTLE_SECONDS, THROTTLE_FACTOR = 0.3, 4  # after a pen move, training is this many times slower
TRAINING_NOTES = {
    "ready": "Your drawings join the training when you press Start.",
    "running": "Your drawings are part of every batch.",
    "paused": "New labels are learned when you resume or stop.",
}


class TrainingPad(DrawingPad):
    """A pad whose network trains on `train` (by default MNIST) while you draw.

    `options` are passed to `train_steps`. The network so far is `yours`; `net` is not modified. Stored
    drawings join every batch, and are fine-tuned on, with `train` as the replay set, once training ends.
    """

    def __init__(
        self,
        net: Network | None = None,
        train: Dataset | None = None,
        test: Dataset | None = None,
        drawings: Drawings | None = None,
        **options: Any,
    ) -> None:
        self.comm = None  # Widget.__del__ reads it even if an argument is invalid
        train = load_mnist()[0] if train is None else train
        if not isinstance(train, Dataset) or train.images.shape[1:] != (28, 28):
            raise ValueError(f"train must hold 28x28 greyscale images, as the pad draws them; got {train!r}")
        net = mlp([784, 128, 64, train.classes]) if net is None else net
        if test is None:
            has_mnist_digits = train.is_mnist and train.classes == 10
            train, test = (train, load_mnist()[1]) if has_mnist_digits else train.split(VALIDATION_FRACTION)
        model = create_training_model(net, train, drawings)
        self._trainer_arguments = net, train, test
        self._options = {"epochs": 5, "optimizer": SGD(0.1), "schedule": Decay(0.7), **options}
        self._corrections: Dataset | None = None  # the stored drawings
        self._rng = np.random.default_rng(0)
        self._throttle_end_time = 0.0
        self.training_worker = Worker(self.show_error)
        self.training_worker.claim_group(TrainingPad)
        self._initialise_view(model)
        self._add_training_tab()
        self._create_trainer()
        self.state.select_network("yours")
        self.state.status = "Draw something, then press Start and watch the bars find it."
        self._update_progress()
        self.start_workers()

    def _add_training_tab(self) -> None:
        self.start_button = self.create_button("Start", self.start, "Train from the starting weights", "70px")
        self.start_button.button_style = "primary"
        self.pause_button = self.create_button("Pause", self.pause_or_resume, "Pause or resume", "76px")
        self.stop_button = self.create_button("Stop", self.stop, "End training", "64px")
        self.learning_rate_slider = create_learning_rate_slider(self._options["optimizer"].learning_rate)
        self.full_speed_checkbox = create_checkbox("Full speed", False)
        self.observe_value(
            self.learning_rate_slider, lambda value: setattr(self._optimizer, "learning_rate", value)
        )
        self.progress = widgets.HTML()
        buttons = self.start_button, self.pause_button, self.stop_button
        controls = create_row(*buttons, self.learning_rate_slider, self.full_speed_checkbox)
        titles = ("Training", *self.tabs.titles)
        self.tabs.children = (widgets.VBox([controls, self.progress]), *self.tabs.children)
        self.tabs.titles = titles

    def _create_trainer(self) -> None:
        (net, train, test), options = self._trainer_arguments, copy.deepcopy(self._options)
        self._optimizer = options["optimizer"]
        self._optimizer.learning_rate = self.learning_rate_slider.value
        self.trainer = Trainer(net.copy(), train, test, extra=self._sample_corrections, **options)

    def start(self) -> None:
        """Train from the initial weights."""
        self.stop()
        self._create_trainer()
        self.state.select_network("yours")
        self.show_status("Keep drawing. Whatever you label joins the training.")
        self._request_reload()
        self._resume_training()

    def pause_or_resume(self) -> None:
        """Pause after the current step if running; resume if paused."""
        if self.trainer.state == "paused":
            self._resume_training()
        elif self.trainer.state == "running":
            self.trainer.state = "paused"

    def stop(self) -> None:
        """End training early, and keep the weights of the last step."""
        self.training_worker.stop()
        if self.trainer.is_active:  # paused, so no job has ended it
            self.trainer.advance(stop=True)
            self._update_progress()

    def wait(self) -> None:
        if self.trainer.state != "running":
            self.training_worker.wait()  # for its last report
        super().wait()

    def close(self) -> None:
        if hasattr(self, "trainer"):
            self.training_worker.stop()
        super().close()

    def _extend_stroke(self, x: float, y: float) -> None:
        if self.state.sketch.is_pen_down:
            self._throttle_end_time = time.monotonic() + THROTTLE_SECONDS
        super()._extend_stroke(x, y)

    def _reload_drawings(self) -> None:
        super()._reload_drawings()
        has_names = self.trainer.net.class_names or self.trainer.train.class_names
        class_names = self.state.model.class_names if has_names else None
        self._corrections = to_dataset(self.state.saved_drawings, class_names)

    def _sample_corrections(self) -> Dataset | None:
        if corrections := self._corrections:
            return corrections[self._rng.integers(len(corrections), size=CORRECTIONS_PER_BATCH)]
        return None

    def _resume_training(self) -> None:
        self.training_worker.claim_group(TrainingPad)
        self.trainer.state = "running"
        self.training_worker.request(self._run_training)

    @limit_blas_threads()
    def _run_training(self) -> None:
        """Train until paused or ended. To resume, this job is requested again."""
        trainer, stop_event, report_time = self.trainer, self.training_worker.stop_event, 0.0
        while trainer.state == "running":
            start_time = time.monotonic()
            is_throttled = start_time < self._throttle_end_time
            slowdown = THROTTLE_FACTOR if is_throttled else 1
            if start_time > report_time + slowdown * REPORT_INTERVAL_SECONDS:
                self._update_progress(redraw_chart=not is_throttled)  # drawing it would delay predictions
                report_time = start_time = time.monotonic()
            trainer.advance(stop_event.is_set())
            delay = (slowdown - 1) * (time.monotonic() - start_time)
            if not self.full_speed_checkbox.value:  # the loss falls fastest at first, so make that visible
                delay = max(delay, 1 / min(8 + len(trainer.history.losses) / 5, 1000))
            stop_event.wait(delay)
        self._update_progress()

    def _update_progress(self, redraw_chart: bool = True) -> None:
        """Display the trainer's state. It copies the weights, so it must be called between steps."""
        trainer, state = self.trainer, self.state
        state.is_learning_deferred = True  # until `base` is replaced
        state.base = trainer.net.copy()
        state.is_learning_deferred = trainer.test_accuracy is None
        if state.is_learning:
            self._learning_worker.request(self._learn_drawings)
        self._inference_worker.request(self._update_prediction)
        self.start_button.disabled = trainer.is_active
        self.pause_button.disabled = self.stop_button.disabled = not trainer.is_active
        self.pause_button.description = "Resume" if trainer.state == "paused" else "Pause"
        if trainer.error:
            self.show_error(trainer.error)
        if redraw_chart:
            curve = Curve(*average_losses(trainer.history.losses))
            self._chart = charts.render_chart(
                [curve], "step", "loss", (260, 112), min_extent=[(0, 0), (10, 1)]
            )
        self.progress.value = markup.render_row(self._chart, render_progress(trainer))


def render_progress(trainer: Trainer) -> str:
    """Render the state, the epoch log and a sample of the latest batch."""
    state, step = trainer.state, trainer.step
    lines = [f"<b>{state.capitalize()}</b>"]
    if trainer.test_accuracy is not None:
        lines[0] += f". <b>Test accuracy {trainer.test_accuracy:.2%}</b>"
    elif step:
        lines[0] += f", step {step.number:,} of {step.total:,}"
    if state in TRAINING_NOTES:
        lines.append(markup.render_note(TRAINING_NOTES[state]))
    lines += [markup.render_note(str(epoch)) for epoch in trainer.history.epochs[::-1]]
    batch = (
        markup.render_image(markup.tile_images(step.images[-18:], 6), "From the latest batch", 1)
        if step
        else ""
    )
    return f'<div class="ml-log">{"".join(lines)}</div>{batch}'
