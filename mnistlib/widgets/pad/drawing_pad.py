"""The pad for one symbol: live classification, saliency, activations, and learning from corrections."""

import time
from collections.abc import Sequence
from typing import Any

import ipywidgets as widgets
import numpy as np

from ...data.dataset import Dataset
from ...handwriting.drawing_store import Drawings
from ...handwriting.prediction import Reading
from ...handwriting.saliency import evidence
from ...model.network import Network
from .. import markup
from ..base import create_checkbox, create_dropdown
from .function_classifier import ProbabilityFunction
from .inference import Prediction
from .model import PadModel, create_model
from .pad_view import PadView
from .state import PadState

LINE_WIDTH = 26
EXPLANATION_INTERVAL_SECONDS = 0.5  # while the pen is down


class DrawingPad(PadView):
    """Draw a symbol and watch `net` classify it. Labelled drawings are stored and learned.

    net: a Network for 28x28 images, by default `pretrained()`; or a function from uint8 images
        (n, 28, 28) to probabilities (n, class_count), which cannot be taught.
    drawings: selects the file for labelled drawings.
    class_names: new symbols to learn on the features of `net`, or the names of a function's classes.
    replay: the training set of `net`, mixed into fine-tuning to prevent forgetting.
    """

    def __init__(
        self,
        net: Network | ProbabilityFunction | None = None,
        drawings: Drawings | None = None,
        *,
        class_names: Sequence[str] | None = None,
        replay: Dataset | None = None,
    ) -> None:
        self.comm = None  # Widget.__del__ reads it even if an argument is invalid
        self._initialise_view(create_model(net, drawings, class_names, replay))
        self.start_workers()

    def _initialise_view(self, model: PadModel) -> None:
        state = PadState(model)
        super().__init__(state, LINE_WIDTH, describe_keys(state))
        self.bars = widgets.HTML().add_class("ml-bars")
        self.saliency_view, self.activation_view = widgets.HTML(), widgets.HTML()
        self.network_selector = create_dropdown("Network", [*model.alternatives, "yours"])
        self.observe_value(self.network_selector, self._select_network)
        self.normalise_checkbox = create_checkbox("Centre and scale", True)
        self.observe_value(
            self.normalise_checkbox, lambda value: self.apply_action(state.set_normalise, value)
        )
        selectors = [self.network_selector] if model.alternatives else []
        side_panel = widgets.VBox([*selectors, self.normalise_checkbox, self.saliency_view]).add_class(
            "ml-side"
        )

        self.tabs = widgets.Tab(
            [self.activation_view, self.gallery.box], titles=["Inside the network", "Your drawings"]
        )
        self.tabs.selected_index = int(model.base_is_feature_extractor)
        self.tabs.observe(self.catch_errors(self._handle_tab_change), "selected_index")
        grid = widgets.Box([self.ink.canvas, self.tools, self.labels, self.status, self.bars, side_panel])
        self.set_children(grid.add_class("ml-pad-grid"), *([self.tabs] if model.store else []))

    @property
    def reading(self) -> Reading | None:
        """The displayed classification, or None for an empty pad."""
        segments = self.state.prediction.segments
        return segments[0].reading if segments else None

    def render_state(self) -> None:
        with self._render_lock:
            super().render_state()
            self._is_rendering = True
            self.network_selector.value = self.state.network_name
            self._is_rendering = False

    def show_prediction(self, prediction: Prediction) -> None:
        model = self.state.model
        reading = prediction.segments[0].reading if prediction.segments else None
        hint = "Draw a digit" if model.class_names == list("0123456789") else "Draw a symbol"
        if prediction.classifier is None:
            hint = "Draw a symbol, then press its name to teach it"
        elif prediction.has_several_digits:
            reading, hint = (
                None,
                "This looks like several digits. Draw one, or use NumberPad for whole numbers.",
            )
        bars = markup.render_probabilities(reading, model.class_names, hint)
        # benchmarks/pad.py matches a prediction to a pointer move by data-points.
        self.bars.value = f'<div data-points="{prediction.sketch.point_count}">{bars}</div>'
        self._detail_worker.request(self._update_explanation)

    def _select_network(self, name: str) -> None:
        with self._render_lock:
            if not self._is_rendering:
                self.apply_action(self.state.select_network, name)

    def _handle_tab_change(self, _: Any) -> None:
        self._detail_worker.request(self._update_explanation)
        self._request_reload()

    def _update_explanation(self) -> None:
        prediction = self.state.prediction
        net, segment = prediction.classifier, next(iter(prediction.segments), None)
        image = segment.image if segment else np.zeros((28, 28), np.uint8)
        saliency, caption = np.zeros((28, 28)), "Why"
        activations = markup.render_note("Each layer's activations appear here as you draw.")
        if segment and segment.reading and isinstance(net, Network) and not prediction.has_several_digits:
            if not prediction.sketch.is_pen_down:  # saliency costs dozens of forward passes
                label = segment.reading.answer
                saliency, name = evidence(net, image, label), self.state.model.class_names[label]
                caption = f"Blue ink raises the probability of {name}; orange lowers it"
            if self.tabs.children[self.tabs.selected_index or 0] is self.activation_view:
                activations = markup.render_activations(net, image)
        figures = [markup.render_image(image, "What the network sees")]
        if isinstance(self.net, Network):
            figures.append(markup.render_image(markup.apply_diverging_colormap(saliency), caption))
        self.saliency_view.value, self.activation_view.value = markup.render_row(*figures), activations
        deadline = time.monotonic() + EXPLANATION_INTERVAL_SECONDS
        while self.state.sketch.is_pen_down and time.monotonic() < deadline:
            time.sleep(EXPLANATION_INTERVAL_SECONDS / 5)


def describe_keys(state: PadState) -> str:
    """Return the help text for the keys that this pad binds."""
    keys, names = list(state.label_keys), state.model.class_names
    label_help = ""
    if state.model.reads_digits:
        label_help = "0 to 9 label it, "
    elif keys and keys[0] in names:
        label_help = "a name's own key labels it, "
    elif keys:
        label_help = f"0 to {keys[-1]} label it (0 is {names[0]}), "
    return f"Keys: {label_help}Enter finishes, Backspace undoes, Escape clears."
