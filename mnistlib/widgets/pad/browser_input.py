"""The kernel side of browser_input.js."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import traitlets

MAX_UPLOAD_BYTES = 200_000_000
INK_STYLE = {"strokeStyle": "#f4f6fa", "lineCap": "round", "lineJoin": "round"}


class BrowserInput(anywidget.AnyWidget):
    """Displays the Upload button, and passes each message from the pad's front end to `on_message`.

    The chunks of an upload are joined, and delivered as "content" in its "upload_end" message.
    """

    canvas_label = traitlets.Unicode().tag(sync=True)
    ink_style = traitlets.Dict().tag(sync=True)
    max_upload_bytes = traitlets.Int(MAX_UPLOAD_BYTES).tag(sync=True)

    def __init__(
        self, canvas_label: str, line_width: int, on_message: Callable[[dict[str, Any]], None]
    ) -> None:
        self._esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
        self._css = Path(__file__).with_name("pad.css").read_text(encoding="utf-8")
        super().__init__(canvas_label=canvas_label, ink_style={**INK_STYLE, "lineWidth": line_width})
        self._on_message = on_message
        self._chunks: list[memoryview] = []
        self.on_msg(self._receive_message)

    def _receive_message(self, _: object, message: dict[str, Any], buffers: list[memoryview]) -> None:
        if message["type"] == "upload_chunk":
            self._chunks += buffers
            return
        if message["type"] == "upload_end":
            message = {**message, "content": b"".join(self._chunks)}
        if message["type"] in ("upload_start", "upload_end"):
            self._chunks = []
        self._on_message(message)


def get_upload_content(message: dict[str, Any]) -> bytes:
    """Return the bytes of an "upload_end" message, if the whole file arrived."""
    name, size, content = message["name"], message["size"], message["content"]
    if size > MAX_UPLOAD_BYTES:
        raise ValueError(
            f"{name}: {size / 1e6:,.0f} MB exceeds the upload limit of {MAX_UPLOAD_BYTES / 1e6:.0f} MB"
        )
    if len(content) != size:
        raise ValueError(f"{name}: received {len(content):,} of {size:,} bytes; upload it again")
    return content
