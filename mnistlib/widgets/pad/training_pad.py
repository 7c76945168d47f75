"""The pad whose network trains in the background."""

import copy
from typing import Any

import ipywidgets as widgets

from ...data.dataset import Dataset
from ...data.mnist import load_mnist
from ...handwriting.drawing_store import Drawings, to_dataset
from ...model.architectures import mlp
from ...model.network import Network
from ...nn.optimizers import SGD
from ...nn.schedules import Decay
from .. import charts, markup
from ..base import CoalescingWorker, create_checkbox, create_learning_rate_slider, create_row
from ..trainer import Trainer
from .drawing_pad import DrawingPad
from .model import create_training_model

VALIDATION_FRACTION = 0.1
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
        net = mlp([784, 128, 64, train.classes]) if net is None else net
        if test is None:
            has_mnist_digits = train.is_mnist and train.classes == 10
            train, test = (train, load_mnist()[1]) if has_mnist_digits else train.split(VALIDATION_FRACTION)
        model = create_training_model(net, train, drawings)
        self._trainer_arguments = net, train, test
        self._options = {"epochs": 5, "optimizer": SGD(0.1), "schedule": Decay(0.7), **options}
        self._progress_worker = CoalescingWorker(self.catch_errors(self._update_progress))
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
        self.stop_button = self.create_button("Stop", lambda: self.trainer.stop(), "End training", "64px")
        self.learning_rate_slider = create_learning_rate_slider(self._options["optimizer"].learning_rate)
        self.full_speed_checkbox = create_checkbox("Full speed", False)
        self.observe_value(
            self.learning_rate_slider, lambda value: setattr(self.trainer.optimizer, "learning_rate", value)
        )
        self.observe_value(self.full_speed_checkbox, lambda value: setattr(self.trainer, "full_speed", value))
        self.progress = widgets.HTML()
        buttons = self.start_button, self.pause_button, self.stop_button
        controls = create_row(*buttons, self.learning_rate_slider, self.full_speed_checkbox)
        titles = ("Training", *self.tabs.titles)
        self.tabs.children = (widgets.VBox([controls, self.progress]), *self.tabs.children)
        self.tabs.titles = titles

    def _create_trainer(self) -> None:
        options = copy.deepcopy(self._options)
        self.trainer = Trainer(*self._trainer_arguments, self._progress_worker.request, **options)
        self.trainer.optimizer.learning_rate = self.learning_rate_slider.value
        self.trainer.full_speed = self.full_speed_checkbox.value

    def start(self) -> None:
        """Train from the initial weights."""
        if self.trainer.state != "ready":
            self._create_trainer()
        self.state.select_network("yours")
        self.show_status("Keep drawing. Whatever you label joins the training.")
        self._reload_worker.request()
        self.trainer.start()

    def pause_or_resume(self) -> None:
        """Pause if running; resume if paused."""
        if self.trainer.state == "paused":
            self.trainer.resume()
        else:
            self.trainer.pause()

    def wait(self) -> None:
        self._progress_worker.wait()
        super().wait()
        self._progress_worker.wait()

    def close(self) -> None:
        if hasattr(self, "trainer"):
            self.trainer.stop()
        super().close()

    def _extend_stroke(self, x: float, y: float) -> None:
        if self.state.sketch.is_pen_down:
            self.trainer.throttle()
        super()._extend_stroke(x, y)

    def _reload_drawings(self) -> None:
        super()._reload_drawings()
        has_names = self.trainer.snapshot.class_names or self.trainer.train.class_names
        class_names = self.state.model.class_names if has_names else None
        self.trainer.corrections = to_dataset(self.state.saved_drawings, class_names)

    def _update_progress(self) -> None:
        trainer, state = self.trainer, self.state
        # test_accuracy is assigned after the final snapshot, so it is read first.
        state.is_learning_deferred = trainer.test_accuracy is None
        state.base = trainer.snapshot
        if state.is_learning:
            self._learning_worker.request()
        self._inference_worker.request()
        is_active = trainer.state in ("running", "paused")
        self.start_button.disabled = is_active
        self.pause_button.disabled = self.stop_button.disabled = not is_active
        self.pause_button.description = "Resume" if trainer.state == "paused" else "Pause"
        if trainer.error:
            self.show_error(trainer.error)
        self.progress.value = render_progress(trainer)


def render_progress(trainer: Trainer) -> str:
    """Render the loss curve, the epoch log and a sample of the latest batch."""
    state, step = trainer.state, trainer.step
    lines = [f"<b>{state.capitalize()}</b>"]
    if trainer.test_accuracy is not None:
        lines[0] += f". <b>Test accuracy {trainer.test_accuracy:.2%}</b>"
    elif step:
        lines[0] += f", step {step.number:,} of {step.total:,}"
    if state in TRAINING_NOTES:
        lines.append(markup.render_note(TRAINING_NOTES[state]))
    lines += [markup.render_note(str(epoch)) for epoch in trainer.history.epochs[::-1]]
    curve = charts.build_loss_curve("", list(trainer.history.losses))
    return markup.render_row(
        charts.render_chart([curve], "step", "loss", (280, 112)),
        f'<div class="ml-log">{"".join(lines)}</div>',
        markup.render_image(markup.tile_images(step.images[-18:], 6), "From the latest batch", 1)
        if step
        else "",
    )
