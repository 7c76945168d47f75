// The front end of clickable.py.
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
