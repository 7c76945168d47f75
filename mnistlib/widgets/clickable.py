"""HTML that reports clicks to Python, which `ipywidgets.HTML` cannot do."""

from collections.abc import Callable
from pathlib import Path

import anywidget
import traitlets


class ClickableHTML(anywidget.AnyWidget):
    """Displays `value`, and calls `on_click(index)` when an element with `data-index` is clicked.

    The elements whose index is in `selected` get the attribute `data-selected`.
    """

    value = traitlets.Unicode().tag(sync=True)
    selected = traitlets.List(traitlets.Int()).tag(sync=True)

    def __init__(self, on_click: Callable[[int], object]) -> None:
        self._esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
        super().__init__()
        self.on_msg(lambda widget, content, buffers: on_click(content["index"]))
