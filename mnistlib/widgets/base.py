"""What all the widgets share: a look, a place for errors, and work done off the event thread."""

import threading
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any

import ipywidgets as widgets

STYLE = (Path(__file__).parent / "style.css").read_text(encoding="utf-8")


class Panel(widgets.VBox):
    """A widget that shows its own errors, since Jupyter silently drops those from callbacks."""

    def __init__(self) -> None:
        super().__init__()
        self.add_class("ml")
        self.status = widgets.HTML().add_class("ml-status")

    def set_children(self, *children: widgets.Widget) -> None:
        """Show these, top to bottom. One of them should be, or hold, `status`."""
        self.children = [widgets.HTML(f"<style>{STYLE}</style>").add_class("ml-hidden"), *children]

    def show_status(self, text: str) -> None:
        """Put a message on the status line."""
        self.status.value = f'<div role="status">{escape(text)}</div>'

    def show_error(self, error: Exception) -> None:
        """Put an error on the status line."""
        text = str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
        self.status.value = f'<div class="ml-error" role="alert">{escape(text)}</div>'

    def catch_errors(self, action: Callable[..., object]) -> Callable[..., None]:
        """`action`, with any error sent to the status line."""

        def run(*arguments: Any) -> None:
            try:
                action(*arguments)
            except Exception as error:
                self.show_error(error)

        return run

    def create_button(
        self, text: str, action: Callable[[], object], tooltip: str = "", width: str = "auto"
    ) -> widgets.Button:
        """A button that calls `action`."""
        button = widgets.Button(
            description=text, tooltip=tooltip or text, layout={"width": width, "flex": "none"}
        )
        button.on_click(self.catch_errors(lambda _: action()))
        return button

    def observe_value(self, control: widgets.Widget, action: Callable[[Any], object]) -> None:
        """Call `action` with a control's new value whenever it changes."""
        control.observe(self.catch_errors(lambda change: action(change["new"])), "value")

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: run this cell to use it>"


class Explorer(Panel):
    """A panel whose view is drawn afresh by `render` whenever a control changes."""

    def __init__(self) -> None:
        super().__init__()
        self.view = widgets.HTML()

    def render(self) -> str:
        """The view, as HTML."""
        raise NotImplementedError

    def update(self) -> None:
        """Bring the view up to date."""
        self.view.value = self.render()

    def bind_controls(self, *controls: widgets.Widget, above: widgets.Widget | None = None) -> None:
        """Show the controls (as arranged in `above`, if given) over a view that follows them."""
        for control in controls:
            self.observe_value(control, lambda _: self.update())
        self.update()
        self.set_children(above or create_row(*controls), self.view, self.status)


def create_row(*children: widgets.Widget, gap: int = 4, align: str = "center") -> widgets.HBox:
    """Widgets in a row that wraps on a narrow screen."""
    return widgets.HBox(
        children, layout={"flex_flow": "row wrap", "align_items": align, "grid_gap": f"{gap}px"}
    )


def create_checkbox(text: str, value: bool) -> widgets.Checkbox:
    """A checkbox no wider than its text."""
    return widgets.Checkbox(value, description=text, indent=False, layout={"width": "auto"})


def create_dropdown(text: str, options: Any, **more: Any) -> widgets.Dropdown:
    """A dropdown no wider than its text."""
    return widgets.Dropdown(
        description=text,
        options=options,
        layout={"width": "auto"},
        style={"description_width": "auto"},
        **more,
    )


def create_slider(
    text: str, value: float, low: float, high: float, step: float, width: int = 280
) -> widgets.FloatSlider:
    """A slider from `low` to `high`."""
    return widgets.FloatSlider(
        value, min=low, max=high, step=step, description=text, layout={"width": f"{width}px"}
    )


def create_learning_rate_slider(rate: float) -> widgets.FloatLogSlider:
    """A slider for the learning rate, with each tenfold the same length."""
    return widgets.FloatLogSlider(
        rate, min=-5, max=1, step=0.1, description="Rate", style={"description_width": "auto"}
    )


class CoalescingWorker:
    """A job that runs in the background when asked. Requests that pile up meanwhile count as one.

    So a slow job skips ahead to the newest state instead of lagging further and further behind.
    """

    def __init__(self, job: Callable[[], None]) -> None:
        self._job = job
        self._lock = threading.Lock()
        self._wanted = False
        self._idle = threading.Event()
        self._idle.set()

    def request(self) -> None:
        """Have the job start again soon."""
        with self._lock:
            self._wanted = True
            if self._idle.is_set():
                self._idle.clear()
                threading.Thread(target=self._run, daemon=True).start()

    def wait(self) -> None:
        """Return once every request has been served."""
        self._idle.wait()

    def _run(self) -> None:
        while True:
            with self._lock:
                if not self._wanted:
                    self._idle.set()
                    return
                self._wanted = False
            self._job()
