"""HTML that reports clicks to Python, which `ipywidgets.HTML` cannot do."""

from collections.abc import Callable

import anywidget
import traitlets


class ClickableHTML(anywidget.AnyWidget):
    """Displays `value`, and calls `on_click(index)` when an element with `data-index` is clicked.

    The elements whose index is in `selected` get the attribute `data-selected`.
    """

    value = traitlets.Unicode().tag(sync=True)
    selected = traitlets.List(traitlets.Int()).tag(sync=True)

    _esm = """
    const MAX_CLICK_DISTANCE = 20;  // pixels from an element's centre, so that small points are easy to hit

    function render({ model, el }) {
      const getTargets = () => [...el.querySelectorAll("[data-index]")];
      const updateSelection = () => {
        const selected = new Set(model.get("selected"));
        for (const target of getTargets()) {
          target.toggleAttribute("data-selected", selected.has(Number(target.dataset.index)));
        }
      };
      const updateContent = () => {
        el.innerHTML = model.get("value");
        updateSelection();
      };
      const findNearestTarget = (event) => {
        let nearest = null, minDistance = MAX_CLICK_DISTANCE;
        for (const target of getTargets()) {
          const { x, y, width, height } = target.getBoundingClientRect();
          const distance = Math.hypot(x + width / 2 - event.clientX, y + height / 2 - event.clientY);
          if (distance < minDistance) [nearest, minDistance] = [target, distance];
        }
        return nearest;
      };
      el.addEventListener("click", (event) => {
        const target = event.target.closest("button[data-index]") ?? findNearestTarget(event);
        if (target) model.send({ index: Number(target.dataset.index) });
      });
      model.on("change:value", updateContent);
      model.on("change:selected", updateSelection);
      updateContent();
    }
    export default { render };
    """
    _css = """
    .ml [data-index] { cursor: pointer; }
    .ml circle[data-selected] { r: 8px; stroke: var(--jp-ui-font-color0); stroke-width: 3px; }
    .ml button[data-index] { padding: 0; border: 0; background: none; position: relative; }
    .ml button[data-index]:hover { outline: 2px solid var(--ml-accent); }
    .ml button[data-selected] img { opacity: 0.25; }
    .ml button[data-selected]::after { content: "off"; position: absolute; inset: 0; display: grid;
      place-items: center; font-size: 11px; font-weight: 700; color: var(--jp-ui-font-color0);
      border: 2px solid var(--ml-warn); border-radius: 3px; }
    """

    def __init__(self, on_click: Callable[[int], object]) -> None:
        super().__init__()
        self.on_msg(lambda widget, content, buffers: on_click(content["index"]))
