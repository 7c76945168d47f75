"""The wide pad that reads whole numbers."""

import ipywidgets as widgets

from ...handwriting.drawing_store import Drawings
from ...model.network import Network
from .inference import Prediction
from .model import create_model, validate_network
from .number_markup import describe_digit, render_number
from .pad_view import PadView
from .state import PadState

LINE_WIDTH = 16
HELP_TEXT = (
    "Click a digit to see its bars or correct it. "
    "Keys: arrows select, 0 to 9 correct, Backspace undoes, Escape clears."
)


class NumberPad(PadView):
    """Write a number of up to ten digits, and watch `net` (by default `pretrained()`) read it.

    A corrected digit is stored in `drawings` and learned, as on `DrawingPad`.
    """

    def __init__(self, net: Network | None = None, drawings: Drawings | None = None) -> None:
        self.comm = None  # Widget.__del__ reads it even if an argument is invalid
        model = create_model(None if net is None else validate_network(net), drawings)
        if model.class_names != list("0123456789"):
            raise ValueError(
                f"NumberPad requires a network for the digits 0 to 9, got classes {model.class_names}"
            )
        state = PadState(model, reads_numbers=True)
        super().__init__(state, LINE_WIDTH, HELP_TEXT)
        if "as given" not in model.alternatives:
            state.select_network("yours")
        self.boxes = widgets.HTML().add_class("ml-boxes")
        self.answer = widgets.HTML().add_class("ml-number")
        self.bars = widgets.HTML().add_class("ml-bars")
        surface = widgets.Box([self.ink.canvas, self.boxes]).add_class("ml-surface")
        viewport = widgets.Box([surface]).add_class("ml-viewport")
        gallery = widgets.Accordion([self.gallery.box], titles=["Your drawings"])
        grid = widgets.Box([viewport, self.answer, self.tools, self.labels, self.status, self.bars])
        self.set_children(grid.add_class("ml-number-grid"), gallery)
        self.start_workers()

    @property
    def text(self) -> str:
        """The displayed number, with corrections applied; "" for an empty pad."""
        prediction = self.state.prediction
        return "".join(
            str(describe_digit(self.state, prediction, segment)[0]) for segment in prediction.segments
        )

    def show_prediction(self, prediction: Prediction) -> None:
        self.boxes.value, self.answer.value, self.bars.value = render_number(self.state, prediction)
