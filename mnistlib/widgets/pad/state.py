"""The state of a pad: the sketch, its labels, the undo history and the current network.

Input methods are fast, and only change state. The three slow methods, `reload_drawings`, `learn` and
`predict`, each read immutable values and assign one immutable result. A view can therefore call them on
background threads without locks, or in that order where there are no threads.
"""

import itertools
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...handwriting.drawing_store import Drawing, Drawings
from ...model.network import Network
from .inference import Classifier, Prediction, Segment, predict_digits, predict_symbol
from .model import PadModel
from .sketch import CANVAS_SIZE, Point, Sketch, decode_upload

MAX_POINTS = 50_000
MAX_UNDO_ENTRIES = 500
OVERSHOOT_MARGIN = 140  # a stroke keeps its shape this far outside the canvas, and is clamped beyond
MAX_TAP_EXTENT = 8
BOX_PADDING = 20  # around a digit's box, as displayed and as tapped
NUMBER_CANVAS_SIZE = 1720, 400


class UndoEntry(NamedTuple):
    """The sketch before an action, and a function that reverts the action's change to the store."""

    sketch: Sketch
    description: str
    revert_store: Callable[[], None] | None


class LearningResult(NamedTuple):
    """The network that resulted from `base` learning `drawings`; None if there were none, or on error."""

    base: Classifier
    drawings: tuple[Drawing, ...]
    network: Network | None = None
    error: Exception | None = None


class PadState:
    """The logic of every pad. With `reads_numbers`, a sketch is a whole number instead of one symbol."""

    def __init__(self, model: PadModel, reads_numbers: bool = False) -> None:
        self.model, self.reads_numbers = model, reads_numbers
        self.canvas_size = NUMBER_CANVAS_SIZE if reads_numbers else (CANVAS_SIZE, CANVAS_SIZE)
        self.label_keys = assign_label_keys(model.class_names) if model.store else {}
        self.base = model.base  # TrainingPad replaces it as training progresses
        self.is_learning_deferred = False  # set while TrainingPad's own loop is responsible for learning
        self.normalise = True
        self.sketch = Sketch()
        self.selected_index = -1  # of the segment that a label applies to
        self.status: str | Exception = ""  # the outcome of the last action
        self.saved_drawings: tuple[Drawing, ...] = ()
        self.store_revision = 0  # incremented when this pad writes to the store
        self.store_error: Exception | None = None
        self.learning_result = LearningResult(self.base, ())
        self.prediction = Prediction(self.sketch, None)
        self._selected_network_name: str | None = None
        self._undo_history: deque[UndoEntry] = deque(maxlen=MAX_UNDO_ENTRIES)

    # Drawing

    def begin_stroke(self, x: float, y: float) -> None:
        """Start a stroke. On a finished sketch, this starts a new sketch."""
        self._push_undo_entry("the stroke")
        sketch = Sketch() if self.sketch.is_finished else self.sketch
        self._set_sketch(replace(sketch, strokes=(*sketch.strokes, (self._clamp(x, y),)), is_pen_down=True))

    def extend_stroke(self, x: float, y: float) -> None:
        """Append a point to the current stroke, if the pen is down."""
        sketch, point = self.sketch, self._clamp(x, y)
        if not sketch.is_pen_down or point == sketch.strokes[-1][-1]:
            return
        if sketch.point_count >= MAX_POINTS:
            raise ValueError(
                f"The drawing has reached the limit of {MAX_POINTS:,} points. Clear it to go on."
            )
        self.sketch = replace(sketch, strokes=(*sketch.strokes[:-1], (*sketch.strokes[-1], point)))

    def end_stroke(self) -> None:
        """End the current stroke. A tap inside a digit's box selects that digit and leaves no ink."""
        if not self.sketch.is_pen_down:
            return
        self.sketch = replace(self.sketch, is_pen_down=False)
        stroke = self.sketch.strokes[-1]
        if self.reads_numbers and np.ptp(stroke, axis=0).max() <= MAX_TAP_EXTENT:
            self._select_tapped_digit(*stroke[0])

    def clear(self) -> None:
        """Empty the pad."""
        if not self.sketch.is_empty:
            self._push_undo_entry("Clear")
        self._set_sketch(Sketch())

    def begin_upload(self, name: str) -> None:
        """Empty the pad, so that no old answer is displayed beside the upload's progress or error."""
        self._push_undo_entry("the upload")
        self._set_sketch(Sketch(), f"Reading {name}\N{HORIZONTAL ELLIPSIS}")

    def load_upload(self, name: str, content: bytes) -> None:
        """Complete `begin_upload`: decode the image file `content`, and make it the sketch."""
        upload = decode_upload(name, content, self.reads_numbers)
        if not self.sketch.is_empty:  # drawn during the transfer
            self._push_undo_entry("the upload")
        self._set_sketch(Sketch(upload=upload, is_finished=True), f"Read {name}.")

    def undo(self) -> None:
        """Revert the last stroke, Clear, upload, label, relabelling or deletion."""
        if not self._undo_history:
            self.status = "There is nothing to undo."
            return
        entry = self._undo_history[-1]
        if entry.revert_store:
            entry.revert_store()  # if this raises, the entry remains for another attempt
            self.store_revision += 1
        self._undo_history.pop()
        self._set_sketch(replace(entry.sketch, awaits_confirmation=False), f"Undid {entry.description}.")

    def finish(self) -> None:
        """End the sketch and ask to confirm the predicted class. A second call confirms it."""
        self.end_stroke()
        if (label := self._get_pending_label()) is not None:
            self.label_drawing(label)
        elif not self.sketch.is_empty and (self.reads_numbers or not self.sketch.saved_ids):
            can_confirm = self.model.store is not None and not self.reads_numbers
            sketch = replace(self.sketch, is_finished=True, awaits_confirmation=can_confirm)
            self._set_sketch(sketch, "A new stroke starts the next drawing.")
            self.predict()  # so that a second call has a class to confirm

    def get_status(self) -> str | Exception:
        """Return the status line. A question is derived from `prediction`, so the two cannot disagree."""
        if isinstance(self.status, Exception):
            return self.status
        if (label := self._get_pending_label()) is None:
            return self.status
        return f"Is it {self._describe_class(label)}? Enter confirms, a label corrects. {self.status}"

    def press_key(self, key: str) -> None:
        """Perform the action bound to `key`, a KeyboardEvent.key value, if there is one."""
        label = self.label_keys.get(key, self.label_keys.get(key.swapcase()))
        actions = {"Backspace": self.undo, "Escape": self.clear, "Enter": self.finish}
        if label is not None:
            self.label_drawing(label)
        elif key in actions:
            actions[key]()
        elif key in ("ArrowLeft", "ArrowRight") and (count := len(self.prediction.segments)):
            self.select_segment((self.selected_index + (1 if key == "ArrowRight" else -1)) % count)

    def select_segment(self, index: int) -> None:
        """Select the digit of a number that labels apply to."""
        if self.reads_numbers:
            self.selected_index, self.status = index, ""

    # Labelling

    def label_drawing(self, label: int) -> None:
        """Store the selected segment with `label`. Labelling it again replaces the label."""
        store = self._require_store()
        self.end_stroke()
        segment = self.get_selected_segment(self.predict())
        if segment is None:
            self.status = "Draw something first, then say what it is."
            return
        sketch = self.sketch
        drawing_id = sketch.saved_ids.get(segment.key)
        if drawing_id is not None and store.find(drawing_id):
            self.relabel_drawing(drawing_id, label)
            return
        drawing_id = store.add(label, segment.strokes or None, segment.image)
        self._record_store_change("the label", partial(self._revert_label, drawing_id, None))
        self.sketch = replace(
            sketch,
            is_finished=sketch.is_finished or not self.reads_numbers,
            awaits_confirmation=False,
            saved_ids={**sketch.saved_ids, segment.key: drawing_id},
        )
        self.status = f"Saved as {self._describe_class(label)}."
        if self.sketch.is_finished:
            self.status += " A new stroke starts the next drawing."

    def relabel_drawing(self, drawing_id: int, label: int) -> None:
        """Change the label of a stored drawing. Does nothing if it has been deleted."""
        store = self._require_store()
        drawing = store.find(drawing_id)
        if drawing and drawing.label != label:
            store.relabel(drawing_id, label)
            self._record_store_change("the new label", partial(self._revert_label, drawing_id, drawing.label))
            self.status = f"Relabelled as {self._describe_class(label)}."

    def delete_drawing(self, drawing_id: int) -> None:
        """Delete a stored drawing. Does nothing if it has already been deleted."""
        store = self._require_store()
        if drawing := store.find(drawing_id):
            store.delete(drawing_id)
            self._record_store_change("the deletion", partial(store.restore, drawing))
            self.status = "Deleted. Undo restores it."

    def get_saved_label(self, sketch: Sketch, segment: Segment) -> int | None:
        """Return the label that `segment` of `sketch` is stored with, if any."""
        drawing_id = sketch.saved_ids.get(segment.key)
        return drawing_id and next(
            (d.label for d in reversed(self.saved_drawings) if d.id == drawing_id), None
        )

    # The current network

    @property
    def network_name(self) -> str:
        """The selected network. By default "yours" if there are drawings, unless a network was given."""
        default_name = next(iter(self.model.alternatives), "yours")
        if self.saved_drawings and default_name != "as given":
            default_name = "yours"
        return self._selected_network_name or default_name

    def select_network(self, name: str) -> None:
        """Classify with "yours", or with one of `model.alternatives`."""
        self._selected_network_name = name

    def set_normalise(self, normalise: bool) -> None:
        """Enable or disable centring and scaling."""
        self.normalise = normalise

    @property
    def yours(self) -> Classifier | None:
        """The base classifier after learning the stored drawings. None for new symbols without drawings."""
        base, result = self.base, self.learning_result
        if result.network is not None and result.base is base and not self.is_learning_deferred:
            return result.network
        return None if self.model.base_is_feature_extractor else base

    @property
    def is_learning(self) -> bool:
        """Whether `learn` has work to do."""
        result, drawings = self.learning_result, self.saved_drawings
        is_outdated = result.drawings is not drawings or (result.base is not self.base and bool(drawings))
        return is_outdated and not self.is_learning_deferred

    def save_network(self, path: Path | None = None) -> Path:
        """Write `yours` to `path`, by default a new file beside the drawings, and return the path."""
        directory, network = self._require_store().path.parent, self.yours
        if not isinstance(network, Network):
            raise ValueError("There is no network to save yet. Label a drawing first.")
        if path is None:
            directory.mkdir(parents=True, exist_ok=True)
            candidates = (directory / f"my-network-{number}.npz" for number in itertools.count(1))
            path = next(candidate for candidate in candidates if not candidate.exists())
        network.save(path)
        self.status = f"Saved to {path}. Open it with mnistlib.load_network."
        return path

    # Slow computations

    def reload_drawings(self) -> None:
        """Read `saved_drawings` from the store, which other pads and processes also write to."""
        if (store := self.model.store) is None:
            return
        try:
            drawings, damaged_ids = store.read_rows()
        except ValueError as error:
            self.store_error = error
            return
        message = f"{store.path}: skipped the damaged drawings with ids {damaged_ids}"
        self.store_error = ValueError(message) if damaged_ids else None
        if tuple(drawings) != self.saved_drawings:
            self.saved_drawings = tuple(drawings)

    def learn(self) -> None:
        """Update `yours` to `base` after learning `saved_drawings`."""
        if not self.is_learning:
            return
        result = LearningResult(self.base, self.saved_drawings)
        try:
            if result.drawings and self.model.learn and isinstance(result.base, Network):
                result = result._replace(network=self.model.learn(result.base, result.drawings))
        except Exception as error:
            result = result._replace(error=error)
        self.learning_result = result

    def predict(self) -> Prediction:
        """Classify the sketch with the selected network, and update `prediction`."""
        sketch, name, previous = self.sketch, self.network_name, self.prediction
        classifier = self.yours if name == "yours" else self.model.alternatives[name]()
        try:
            if sketch.is_empty:
                prediction = Prediction(sketch, classifier)
            elif self.reads_numbers and isinstance(classifier, Network):
                # Selecting or labelling a digit changes no ink, and segmenting a photo is slow.
                is_unchanged = previous.classifier is classifier and previous.sketch.has_ink_of(sketch)
                prediction = (
                    replace(previous, sketch=sketch) if is_unchanged else predict_digits(sketch, classifier)
                )
            else:
                prediction = predict_symbol(sketch, classifier, self.normalise, self.model.reads_digits)
        except Exception as error:  # stored with the prediction, so that it disappears with the sketch
            prediction = Prediction(sketch, classifier, error=error)
        self.prediction = prediction
        return prediction

    def get_selected_segment(self, prediction: Prediction) -> Segment | None:
        """Return the segment at `selected_index`, or the last one if there are fewer."""
        segments = prediction.segments
        return segments[min(self.selected_index, len(segments) - 1)] if segments else None

    # Internals

    def _set_sketch(self, sketch: Sketch, status: str = "") -> None:
        """Replace the sketch together with the status and selection, which describe it."""
        self.sketch, self.status, self.selected_index = sketch, status, -1

    def _push_undo_entry(self, description: str, revert_store: Callable[[], None] | None = None) -> None:
        self.sketch = replace(self.sketch, is_pen_down=False)
        self._undo_history.append(UndoEntry(self.sketch, description, revert_store))

    def _record_store_change(self, description: str, revert_store: Callable[[], None]) -> None:
        self._push_undo_entry(description, revert_store)
        self.store_revision += 1
        self.select_network("yours")

    def _revert_label(self, drawing_id: int, label: int | None) -> None:
        """Restore `label`, or delete the drawing if it had none. Another pad may have deleted it."""
        store = self._require_store()
        if not store.find(drawing_id):
            return
        if label is None:
            store.delete(drawing_id)
        else:
            store.relabel(drawing_id, label)

    def _get_pending_label(self) -> int | None:
        """Return the displayed class, if the sketch awaits its confirmation."""
        sketch, prediction = self.sketch, self.prediction
        if (
            not (sketch.awaits_confirmation and prediction.sketch.has_ink_of(sketch))
            or prediction.has_several_digits
        ):
            return None
        return next((segment.reading.answer for segment in prediction.segments if segment.reading), None)

    def _select_tapped_digit(self, x: float, y: float) -> None:
        tapped_sketch, self.sketch = self.sketch, self._undo_history[-1].sketch
        for index, segment in enumerate(self.predict().segments if self.sketch.strokes else ()):
            left, top, right, bottom = segment.box
            if (
                left - BOX_PADDING <= x <= right + BOX_PADDING
                and top - BOX_PADDING <= y <= bottom + BOX_PADDING
            ):
                self._undo_history.pop()
                self.selected_index = index
                return
        self.sketch = tapped_sketch

    def _require_store(self) -> Drawings:
        if self.model.store is None:
            raise ValueError("a pad that runs a function cannot be taught")
        return self.model.store

    def _describe_class(self, label: int) -> str:
        name = self.model.class_names[label]
        return f"{'an' if name == '8' else 'a'} {name}" if self.model.reads_digits else f'"{name}"'

    def _clamp(self, x: float, y: float) -> Point:
        width, height = self.canvas_size
        x = min(max(x, -OVERSHOOT_MARGIN), width + OVERSHOOT_MARGIN)
        y = min(max(y, -OVERSHOOT_MARGIN), height + OVERSHOOT_MARGIN)
        return round(x, 1), round(y, 1)


def assign_label_keys(class_names: list[str]) -> dict[str, int]:
    """Map keys to labels: each one-character name is its own key; with none, digits index the classes."""
    keys = {name: label for label, name in enumerate(class_names) if len(name) == 1}
    return keys or {str(label): label for label in range(min(len(class_names), 10))}
