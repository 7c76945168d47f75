"""Matplotlib figures. Each function creates a new figure, which a notebook then displays."""

from . import diagrams
from .figures import confusion, curves, decision_boundary, images
from .style import axes

__all__ = ["axes", "confusion", "curves", "decision_boundary", "diagrams", "images"]
