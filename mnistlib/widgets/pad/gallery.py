"""The stored drawings as paginated HTML, with controls to relabel and delete them."""

from collections import Counter
from collections.abc import Sequence
from html import escape

import ipywidgets as widgets

from ...handwriting.drawing_store import Drawing
from .. import markup
from ..base import Panel, create_row

PAGE_SIZE = 9
MAX_LISTED_CLASSES = 6


class Gallery:
    """Owns the `box` that lists drawings, newest first. Each control carries its drawing's id."""

    def __init__(self, panel: Panel, class_names: Sequence[str], save_button: widgets.Button) -> None:
        self.class_names = class_names
        self.drawings: Sequence[Drawing] = ()
        self.page_index = 0
        self.cards, self.summary = widgets.HTML(), widgets.HTML()
        self.newer_button = panel.create_button("Newer", lambda: self._change_page(-1))
        self.older_button = panel.create_button("Older", lambda: self._change_page(1))
        controls = create_row(self.newer_button, self.older_button, save_button, self.summary)
        self.box = widgets.VBox([self.cards, controls])
        self._change_page(0)

    def show_drawings(self, drawings: Sequence[Drawing]) -> None:
        """Display `drawings`, on the current page if it still exists."""
        if drawings is not self.drawings:
            self.drawings = drawings
            self._change_page(0)

    def _change_page(self, offset: int) -> None:
        drawings = self.drawings
        last_page_index = max(len(drawings) - 1, 0) // PAGE_SIZE
        self.page_index = min(max(self.page_index + offset, 0), last_page_index)
        page = drawings[::-1][self.page_index * PAGE_SIZE :][:PAGE_SIZE]
        self.cards.value = markup.render_row(*(self._render_card(*item) for item in enumerate(page)))
        self.newer_button.disabled = self.page_index == 0
        self.older_button.disabled = self.page_index == last_page_index
        summary = f"{len(drawings):,} saved" if drawings else "Drawings that you label appear here."
        if drawings and len(self.class_names) <= MAX_LISTED_CLASSES:
            counts = Counter(drawing.label for drawing in drawings)
            summary += ": " + ", ".join(f"{name} {counts[i]}" for i, name in enumerate(self.class_names))
        self.summary.value = markup.render_note(summary)

    def _render_card(self, index: int, drawing: Drawing) -> str:
        alt_text = f"Your {self.class_names[drawing.label]}"
        options = "".join(
            f'<option value="{label}"{" selected" * (label == drawing.label)}>{escape(name)}</option>'
            for label, name in enumerate(self.class_names)
        )
        return (
            f'<div class="ml-card">{markup.render_image(drawing.image, alt_text, 2.7, show_caption=False)}'
            f'<select aria-label="Label" data-action="relabel" data-id="{drawing.id}" '
            f'data-focus-key="relabel-{index}">{options}</select>'
            '<button title="Delete this drawing" aria-label="Delete this drawing" data-action="delete" '
            f'data-id="{drawing.id}" data-focus-key="delete-{index}">&times;</button></div>'
        )
