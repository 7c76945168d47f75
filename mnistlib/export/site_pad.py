"""The site's view of the pad. It runs under Pyodide, with only NumPy and the standard library."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..data.class_names import get_class_names
from ..model.serialization import load_network
from ..widgets import markup
from ..widgets.pad.inference import Prediction
from ..widgets.pad.model import PadModel
from ..widgets.pad.number_markup import render_number
from ..widgets.pad.state import PadState


@dataclass(frozen=True)
class SiteModel(PadModel):
    """A model without a drawing store, from which a PadModel would derive `reads_digits`."""

    reads_digits: bool = False


class SitePad:
    """A PadState for each mode of the page, for the application that is unpacked in `directory`."""

    def __init__(self, directory: str) -> None:
        net = load_network(Path(directory, "network.npz"))
        model = SiteModel(
            get_class_names(net.class_names, net.classes), net, reads_digits=net.is_trained_on_mnist
        )
        self.states = {"symbol": PadState(model), "number": PadState(model, reads_numbers=True)}

    def handle_request(self, request_json: str) -> str:
        """Apply the request's actions, each [mode, PadState method, *arguments], and render its mode."""
        request, errors = json.loads(request_json), []
        for mode, method_name, *arguments in request["actions"]:
            try:
                getattr(self.states[mode], method_name)(*arguments)
            except ValueError as error:
                errors = [error]
        state = self.states[request["mode"]]
        prediction = state.predict()
        segment = state.get_selected_segment(prediction)
        html = _render_prediction(state, prediction)
        html["status"] = "".join(markup.render_error(e) for e in (*errors, prediction.error) if e)
        response: dict[str, Any] = {
            "mode": request["mode"],
            "html": html,
            "pixels": segment.image.ravel().tolist() if segment else [],
            "strokes": None if state.sketch.is_pen_down else state.sketch.strokes,
        }
        return json.dumps(response)


def _render_prediction(state: PadState, prediction: Prediction) -> dict[str, str]:
    """Return the HTML of each element that displays `prediction`."""
    if state.reads_numbers:
        return dict(zip(("boxes", "number", "bars"), render_number(state, prediction), strict=True))
    reading = prediction.segments[0].reading if prediction.segments else None
    hint = "Draw a digit" if state.model.reads_digits else "Draw a symbol"
    if prediction.has_several_digits:
        reading, hint = None, 'This looks like several digits. Draw one, or choose "Whole number".'
    return {"bars": markup.render_probabilities(reading, hint=hint, class_names=state.model.class_names)}
