"""A small network that learns to separate two classes of 2-D points."""

import time
from contextlib import closing
from itertools import pairwise

from ..data.synthetic.points import generate_circles, generate_spiral, generate_xor
from ..model.network import Network
from ..nn.activations import ReLU, Sigmoid, Tanh
from ..nn.base import Layer
from ..nn.layers import Dense
from ..nn.optimizers import SGD
from ..plots.line_chart import Curve
from ..training.divergence import DivergedError
from ..training.loop import train_steps
from ..training.metrics import evaluate
from . import charts, markup
from .base import Explorer, create_dropdown, create_row
from .playground_view import render_network
from .worker import Worker

DATASETS = {"XOR": generate_xor, "circles": generate_circles, "spiral": generate_spiral}
ACTIVATIONS = {"ReLU": ReLU, "tanh": Tanh, "sigmoid": Sigmoid, "none": None}
LEARNING_RATES = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10]
BATCH_SIZE = 20
MAX_EPOCHS = 500  # for each press of Train
TARGET_LOSS = 0.02
FRAME_INTERVAL_SECONDS = 0.08


class Playground(Explorer):
    """Choose a data set and a network, and watch the decision boundary and each neuron while it trains.

    Training is plain SGD on the cross-entropy. Changing a setting restores the initial weights.
    """

    def __init__(self, dataset: str = "XOR") -> None:
        if dataset not in DATASETS:
            raise ValueError(f"dataset must be one of {list(DATASETS)}, got {dataset!r}")
        super().__init__()
        self.worker = Worker(self.show_error)
        self.worker.claim_group(Playground)
        self.seed = 0
        self.dataset = create_dropdown("Data", list(DATASETS), value=dataset)
        self.depth = create_dropdown("Hidden layers", range(5), value=2)
        self.width = create_dropdown("Width", [1, 2, 3, 4, 6, 8, 12], value=8)
        self.activation = create_dropdown("Activation", list(ACTIVATIONS))
        self.learning_rate = create_dropdown("Learning rate", LEARNING_RATES, value=0.1)
        settings = self.dataset, self.depth, self.width, self.activation, self.learning_rate
        for control in settings:
            self.observe_value(control, lambda _: self.reset())
        self.train_button = self.create_button("Train", self.start, width="90px")
        self.train_button.button_style = "primary"
        self.stop_button = self.create_button("Pause", self.worker.stop, width="90px")
        self.reset_button = self.create_button("New weights", self.reinitialise, width="110px")
        buttons = create_row(self.train_button, self.stop_button, self.reset_button, self.status)
        self.reset()
        self.set_children(create_row(*settings, gap=10), buttons, self.view)

    def reset(self) -> None:
        """Stop training, and create the data set and an untrained network from the settings."""
        self.worker.stop()
        self.data = DATASETS[self.dataset.value]()
        activation = ACTIVATIONS[self.activation.value]
        layers: list[Layer] = []
        for in_features, out_features in pairwise([2, *[self.width.value] * self.depth.value, 2]):
            if layers and activation:
                layers.append(activation())
            layers.append(Dense(in_features, out_features))
        self.net = Network(layers, [2], self.seed)
        self.net.takes_features = True
        self.losses: list[float] = []  # over the whole data set: before training, then after each epoch
        self.has_diverged = False
        self._record_metrics()
        self._update_controls(is_training=False)
        self.show_status("The weights are random. Press Train.")
        self.update()

    def reinitialise(self) -> None:
        """Reset the network to different random weights."""
        self.seed += 1
        self.reset()

    def start(self) -> None:
        """Train in the background, from the current weights."""
        if not self.train_button.disabled:  # a double click can arrive before the browser disables it
            self._update_controls(is_training=True)
            self.show_status("Training.")
            self.worker.request(self._train_network)

    def wait(self) -> None:
        """Block until training has ended and its result is displayed."""
        self.worker.wait()

    def _train_network(self) -> None:
        try:
            self.show_status(self._run_epochs())
        except DivergedError:
            self.has_diverged = True
            self._record_metrics()
            self.show_error(ValueError("Diverged: the loss exploded. Choose a lower learning rate."))
        finally:
            self.update()
            self._update_controls(is_training=False)

    def render(self) -> str:
        curve = Curve(range(len(self.losses)), self.losses, has_diverged=self.has_diverged)
        chart = charts.render_chart([curve], "epoch", "loss", (526, 125), min_extent=[(0, 0), (20, 1)])
        metrics = (
            f"epoch <b>{len(self.losses) - 1}</b><br>training loss <b>{self.losses[-1]:.3g}</b><br>"
            f"training accuracy <b>{self.accuracy:.1%}</b>"
        )
        note = markup.render_note(
            f"{self.net.parameters.size} parameters; SGD, learning rate {self.learning_rate.value}"
        )
        summary = f'<div style="font-size:15px;line-height:1.6;margin-top:10px">{metrics}{note}</div>'
        return render_network(self.net, self.data) + markup.render_row(chart, summary)

    def _run_epochs(self) -> str:
        """Train, and return the reason for stopping."""
        optimizer, next_frame_epoch = SGD(self.learning_rate.value), 0
        steps = train_steps(self.net, self.data, MAX_EPOCHS, BATCH_SIZE, optimizer, seed=len(self.losses))
        with closing(steps):
            for epoch in (step.epoch for step in steps if step.epoch):
                self._record_metrics()
                if self.accuracy == 1 and self.losses[-1] < TARGET_LOSS:
                    return "Solved: every point is classified correctly."
                if epoch.number >= next_frame_epoch:
                    # The first epochs change the most, so each gets a frame; later frames skip more.
                    next_frame_epoch = epoch.number + 1 + len(self.losses) // 20
                    frame_end_time = time.monotonic() + FRAME_INTERVAL_SECONDS
                    self.update()
                    self.worker.stop_event.wait(frame_end_time - time.monotonic())
                if self.worker.stop_event.is_set():
                    return "Paused. Press Train to continue."
        logits = self.net.activations(self.data)
        if (logits == logits[0]).all():
            return "Stalled: a layer's output is constant. Try a lower learning rate, or new weights."
        if max(self.losses[-20:]) > 1.2 * self.losses[0]:
            return "Unstable: the loss rises above its initial value. Choose a lower learning rate."
        return f"Stopped after {MAX_EPOCHS} epochs. Press Train to continue, or change a setting."

    def _record_metrics(self) -> None:
        loss, self.accuracy = evaluate(self.net, self.data)
        self.losses.append(loss)

    def _update_controls(self, is_training: bool) -> None:
        self.train_button.disabled = is_training or self.has_diverged
        self.stop_button.disabled = not is_training
        self.width.disabled = self.activation.disabled = self.depth.value == 0
