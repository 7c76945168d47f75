"""Painting a sketch on an ipycanvas. The stroke in progress is painted by browser_input.js instead."""

import threading

import numpy as np
from ipycanvas import Canvas
from PIL import Image, ImageOps

from .browser_input import INK_STYLE
from .sketch import Sketch

_canvas_lock = threading.RLock()  # all canvases send their commands through one manager, which has no lock


class InkCanvas:
    """Owns the `canvas`, and repaints it when the completed strokes or the upload change."""

    def __init__(self, size: tuple[int, int], line_width: int) -> None:
        self.canvas = Canvas(width=size[0], height=size[1]).add_class("ml-ink")
        self.line_width = line_width
        self._painted_sketch = Sketch()
        self.canvas.on_client_ready(self.repaint)  # a reloaded page starts with a blank canvas

    def show_sketch(self, sketch: Sketch, force: bool = False) -> None:
        """Paint `sketch`, unless it is already displayed. `force` also erases the front end's echo."""
        visible = Sketch(sketch.strokes[:-1] if sketch.is_pen_down else sketch.strokes, sketch.upload)
        painted, self._painted_sketch = self._painted_sketch, visible
        if force or not visible.has_ink_of(painted):
            self.repaint()

    def repaint(self) -> None:
        """Clear the canvas and paint the sketch."""
        canvas, sketch = self.canvas, self._painted_sketch
        with _canvas_lock:
            canvas._canvas_manager._current_canvas = None  # a reloaded page has no current canvas
            canvas.stroke_style, canvas.line_width = INK_STYLE["strokeStyle"], self.line_width
            canvas.line_cap, canvas.line_join = INK_STYLE["lineCap"], INK_STYLE["lineJoin"]
            canvas.clear()
            if sketch.upload:
                photo = ImageOps.pad(Image.fromarray(sketch.upload.pixels), (canvas.width, canvas.height))
                canvas.put_image_data(np.asarray(photo))
            if sketch.strokes:
                # The extra point makes a dot visible: browsers do not paint a zero-length line.
                paths = [np.vstack([stroke, np.add(stroke[-1], 0.01)]) for stroke in sketch.strokes]
                canvas.stroke_line_segments(paths)
