"""What the pads' views share: forwarding input to a PadState, and rendering that state."""

import threading
import time
import weakref
from collections.abc import Callable
from functools import partial
from html import escape
from pathlib import Path
from typing import Any, ClassVar

import ipywidgets as widgets

from ...handwriting.drawing_store import Drawings
from ...model.network import Network
from ...runtime.files import PathLike
from .. import markup
from ..base import Panel, create_row
from ..worker import Worker
from .browser_input import BrowserInput, get_upload_content
from .gallery import Gallery
from .inference import Classifier, Prediction
from .ink_canvas import InkCanvas
from .state import PadState

FRAME_INTERVAL_SECONDS = 1 / 120  # the minimum between predictions; 1 / 60 would delay moves at 60 Hz
MAX_INLINE_SECONDS = 0.005  # a slower prediction would delay the next pointer event, so it gets a thread
MAX_LABEL_BUTTONS = 36  # more classes are listed in a dropdown


class PadView(Panel):
    """The canvas, tools, labels, status line and gallery. A subclass adds the layout and the prediction."""

    _instances: ClassVar["weakref.WeakSet[PadView]"] = weakref.WeakSet()

    def __init__(self, state: PadState, line_width: int, help_text: str) -> None:
        super().__init__()
        self.add_class("ml-pad")
        self.state, self.help_text = state, help_text
        self._render_lock = threading.RLock()  # so that an older state cannot overwrite a newer one
        # Three workers, so that learning delays no display update, and nothing delays a prediction.
        self._inference_worker = Worker(self.show_error)
        self._detail_worker = Worker(self.show_error)  # the gallery, saliency and activations
        self._learning_worker = Worker(self.show_error)
        self._prediction_start_time = self._prediction_seconds = 0.0  # of the latest prediction

        self.ink = InkCanvas(state.canvas_size, line_width)
        self.ink.canvas.on_mouse_down(partial(self.apply_action, state.begin_stroke))
        self.ink.canvas.on_mouse_move(self.catch_errors(self._extend_stroke))
        self.ink.canvas.on_mouse_up(self.catch_errors(self._end_stroke))
        on_message = self.catch_errors(self._handle_message)
        self.browser_input = BrowserInput(f"Drawing area. {help_text}", line_width, on_message)
        self.undo_button = self.create_action_button("Undo", state.undo, "Undo the last action (Backspace)")
        self.clear_button = self.create_action_button("Clear", state.clear, "Clear (Escape)")
        self.tools = widgets.HBox([self.undo_button, self.clear_button, self.browser_input]).add_class(
            "ml-tools"
        )
        self.label_buttons: list[widgets.Button] = []
        self.labels = create_row(*self._create_label_controls(), gap=0).add_class("ml-labels")
        save_button = self.create_button("Save your network", self.save_network)
        self.gallery = Gallery(self, state.model.class_names, save_button)

    @property
    def net(self) -> Classifier:
        """The classifier that the pad was created with. It is never modified."""
        return self.state.model.base

    @property
    def drawings(self) -> Drawings | None:
        """The store of this pad's classes."""
        return self.state.model.store

    @property
    def yours(self) -> Classifier | None:
        """`net` after learning the stored drawings. Blocks until it is up to date."""
        self.wait()
        return self.state.yours

    def save_network(self, path: PathLike | None = None) -> Path:
        """Write `yours` to `path`, by default a new file beside the drawings, and return the path."""
        self.wait()
        saved_path = self.state.save_network(None if path is None else Path(path))
        self.render_state()
        return saved_path

    def wait(self) -> None:
        """Block until the stored drawings are learned and the display is up to date."""
        self._request_reload()
        # Each worker's jobs request those of the next.
        for worker in (
            self._detail_worker,
            self._learning_worker,
            self._inference_worker,
            self._detail_worker,
        ):
            worker.wait()

    # Input

    def apply_action(self, action: Callable[..., object], *arguments: Any) -> None:
        """Call `action`, which changes the state, then update the display and start background work."""
        store_revision = self.state.store_revision
        self.catch_errors(action)(*arguments)
        self.ink.show_sketch(self.state.sketch)
        self.render_state()
        self._inference_worker.request(self._update_prediction)
        if self.state.store_revision != store_revision:
            self._request_reload()
            # Only pads that are still on a page reply, so those of re-run cells do not train again.
            for pad in list(self._instances):
                if pad is not self:
                    pad.browser_input.send({"type": "store_changed"})

    def create_action_button(self, text: str, action: Callable[[], object], tooltip: str) -> widgets.Button:
        """Create a button that passes `action` to `apply_action`."""
        return self.create_button(text, partial(self.apply_action, action), tooltip)

    def _create_label_controls(self) -> list[widgets.Widget]:
        state, names = self.state, self.state.model.class_names
        if state.model.store is None:
            return []
        prompt = widgets.Label("Teach it. This is")
        if len(names) > MAX_LABEL_BUTTONS:
            dropdown = widgets.Dropdown(options=names, tooltip="Label", layout={"width": "auto"})
            teach = self.create_action_button("Teach", lambda: state.label_drawing(dropdown.index), "Save it")
            return [prompt, dropdown, teach]
        key_hints = {label: f" (key {key})" for key, label in state.label_keys.items()}
        for label, name in enumerate(names):
            tooltip = f"Save it as {name}{key_hints.get(label, '')}"
            self.label_buttons.append(
                self.create_action_button(name, partial(state.label_drawing, label), tooltip)
            )
        return [prompt, *self.label_buttons]

    def _extend_stroke(self, x: float, y: float) -> None:
        if self.state.sketch.is_pen_down:
            self.state.extend_stroke(x, y)
            # An inline answer reaches the browser about 2 ms sooner. A FunctionClassifier may block.
            is_fast = isinstance(self.net, Network) and self._prediction_seconds < MAX_INLINE_SECONDS
            is_inline = is_fast and self._get_prediction_delay() == 0
            self._inference_worker.request(self._update_prediction, is_inline)

    def _end_stroke(self, x: float, y: float) -> None:
        self.browser_input.send({"type": "stroke_received"})
        self.apply_action(self.state.end_stroke)
        self.ink.show_sketch(self.state.sketch, force=True)

    def _handle_message(self, message: dict[str, Any]) -> None:
        state = self.state
        match message["type"]:
            case "key":
                self.apply_action(state.press_key, message["key"])
            case "select":
                self.apply_action(state.select_segment, message["id"])
            case "relabel":
                self.apply_action(state.relabel_drawing, message["id"], message["value"])
            case "delete":
                self.apply_action(state.delete_drawing, message["id"])
            case "upload_start":
                self.apply_action(state.begin_upload, message["name"])
            case "upload_end":
                self.apply_action(state.load_upload, message["name"], get_upload_content(message))
            case "reload":
                self._request_reload()

    # Background work

    def start_workers(self) -> None:
        """Render the initial state and load the stored drawings. A subclass calls this after its layout."""
        self._instances.add(self)
        self.show_prediction(self.state.predict())
        self.render_state()
        self._request_reload()

    def _request_reload(self) -> None:
        self._detail_worker.request(self._reload_drawings)

    def _reload_drawings(self) -> None:
        previous_drawings = self.state.saved_drawings
        self.state.reload_drawings()
        self.render_state()
        if self.state.saved_drawings is not previous_drawings:
            self._inference_worker.request(self._update_prediction)
        if self.state.is_learning:
            self._learning_worker.request(self._learn_drawings)

    def _learn_drawings(self) -> None:
        self.state.learn()
        self._inference_worker.request(self._update_prediction)

    def _update_prediction(self) -> None:
        if delay := self._get_prediction_delay():
            time.sleep(delay)
        self._prediction_start_time = time.monotonic()
        self.show_prediction(self.state.predict())
        self.render_state()
        self._prediction_seconds = time.monotonic() - self._prediction_start_time

    def _get_prediction_delay(self) -> float:
        return max(0, self._prediction_start_time + FRAME_INTERVAL_SECONDS - time.monotonic())

    # Rendering

    def show_prediction(self, prediction: Prediction) -> None:
        """Display `prediction`."""
        raise NotImplementedError

    def show_status(self, text: str) -> None:
        self.state.status = text
        self.render_state()

    def show_error(self, error: Exception) -> None:
        self.state.status = error
        self.render_state()

    def render_state(self) -> None:
        """Update the status line and the gallery."""
        state = self.state
        with self._render_lock:
            status = state.get_status()
            text = "" if isinstance(status, Exception) else escape(status or self.help_text)
            if state.is_learning:
                text = f'<span class="ml-learning">Learning&hellip;</span> {text}'
            errors = status, state.prediction.error, state.store_error, state.learning_result.error
            alerts = "".join(markup.render_error(error) for error in errors if isinstance(error, Exception))
            self.status.value = f'<div role="status">{text}</div>{alerts}'
            self.gallery.show_drawings(state.saved_drawings)
