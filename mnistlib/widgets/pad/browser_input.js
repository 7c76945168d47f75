// The pad's front end: pointer capture, local ink echo, keys, chunked upload and accessible names.
// It renders the Upload button, and handles the events of the enclosing .ml-pad element by delegation.

const CHUNK_BYTES = 1 << 20; // the Jupyter server closes the websocket on a message over 10 MiB
const NATIVE_CANVAS_EVENTS = ["mousedown", "mousemove", "mouseup", "mouseout", "wheel",
                              "touchstart", "touchmove", "touchend", "touchcancel"];
const COMMAND_KEYS = ["Enter", "Escape", "Backspace", "ArrowLeft", "ArrowRight"];

// Paints strokes at once, and keeps them visible until the kernel has painted them itself.
class InkEcho {
  constructor(canvas, style) {
    this.context = canvas.getContext("2d");
    this.style = style;
    this.strokes = [];
    // ipycanvas repaints its view with drawImage after each command, which erases the echo.
    this.context.drawImage = (...args) => {
      CanvasRenderingContext2D.prototype.drawImage.apply(this.context, args);
      for (const stroke of this.strokes) this.paintSegments(stroke, 0);
    };
  }

  addPoint(event, startsStroke) {
    const { canvas } = this.context, box = canvas.getBoundingClientRect();
    if (startsStroke) this.strokes.push([]);
    const stroke = this.strokes.at(-1);
    stroke.push([((event.clientX - box.left) * canvas.width) / box.width,
                 ((event.clientY - box.top) * canvas.height) / box.height]);
    this.paintSegments(stroke, stroke.length - 1);
  }

  paintSegments(stroke, firstIndex) {
    const { context } = this;
    Object.assign(context, this.style);
    context.beginPath();
    context.moveTo(...stroke[Math.max(firstIndex - 1, 0)]);
    // The offset makes a single point visible: a zero-length line is not painted.
    for (const [x, y] of stroke.slice(firstIndex)) context.lineTo(x + 0.01, y);
    context.stroke();
  }
}

// Forwards one pointer at a time (mouse, pen or finger) to ipycanvas, as mouse events. Returns endStroke.
function connectPointer(model, canvas, listen) {
  const echo = new InkEcho(canvas, model.get("ink_style"));
  let lastEvent = null; // of the active pointer
  const forward = (type, { clientX, clientY }) =>
    canvas.dispatchEvent(new MouseEvent(type, { clientX, clientY, buttons: type === "mouseup" ? 0 : 1 }));
  const endStroke = () => {
    if (lastEvent) forward("mouseup", lastEvent);
    lastEvent = null;
  };

  for (const type of NATIVE_CANVAS_EVENTS)
    listen(type, (event) => event.isTrusted && event.target === canvas && event.stopPropagation());
  // Otherwise Chromium takes a fast stroke for a fling, and the next tap only ends that.
  listen("touchmove", (event) => event.target === canvas && event.preventDefault());
  listen("pointerdown", (event) => {
    if (event.target !== canvas || event.button !== 0 || lastEvent) return;
    canvas.setPointerCapture(event.pointerId); // so that the stroke continues outside the canvas
    canvas.focus({ preventScroll: true });
    echo.addPoint((lastEvent = event), true);
    forward("mousedown", event);
  });
  listen("pointermove", (event) => {
    if (event.pointerId !== lastEvent?.pointerId) return;
    echo.addPoint((lastEvent = event), false);
    forward("mousemove", event);
  });
  for (const type of ["pointerup", "pointercancel", "lostpointercapture"])
    listen(type, (event) => event.pointerId === lastEvent?.pointerId && endStroke());
  model.on("msg:custom", ({ type }) => {
    if (type === "stroke_received" && echo.strokes.length > (lastEvent ? 1 : 0)) echo.strokes.shift();
  });
  return endStroke;
}

function connectKeys(model, canvas, listen, endStroke) {
  listen("keydown", (event) => {
    const { target } = event, hasModifier = event.ctrlKey || event.metaKey;
    const key = hasModifier && !event.shiftKey && event.key.toLowerCase() === "z" ? "Backspace" : event.key;
    const isPadKey = key !== event.key || (!hasModifier && !event.altKey &&
      (key.length === 1 || (COMMAND_KEYS.includes(key) && !event.shiftKey)));
    const isControlKey = target.matches("select, [contenteditable=true]") ? !hasModifier
      : target !== canvas && ["Enter", " ", "ArrowLeft", "ArrowRight"].includes(key);
    if (isPadKey && !isControlKey) {
      event.preventDefault();
      event.stopPropagation(); // in JupyterLab, "1" would turn the cell into a heading
      if (event.repeat && key !== "Backspace") return;
      endStroke();
      model.send({ type: "key", key });
    } else if (target === canvas) {
      // ipycanvas cancels every key. Keep Tab's default action, and pass shortcuts on to the page.
      event.stopPropagation();
      if (key !== "Tab" && !canvas.parentElement.dispatchEvent(new KeyboardEvent("keydown", event)))
        event.preventDefault();
    }
  });
}

// An element with data-action sends that action, its data-id and its value to the kernel.
function connectActions(model, root, canvas, listen) {
  let focusKey = null;
  const sendAction = (element) => {
    focusKey = element.dataset.focusKey;
    model.send({ type: element.dataset.action, id: Number(element.dataset.id), value: Number(element.value) });
  };
  listen("change", ({ target }) => target.dataset.action && sendAction(target));
  listen("click", (event) => {
    const button = event.target.closest("button");
    // The second click of a double click would delete the drawing that replaced the first.
    if (button?.dataset.action && !(button.dataset.action === "delete" && event.detail > 1)) sendAction(button);
    if (button && event.detail > 0) canvas.focus({ preventScroll: true }); // so that Enter goes to the pad
  });
  // Rendering HTML again removes the focused element. Move the focus to its replacement.
  listen("focusin", ({ target }) => (focusKey = target.dataset.focusKey));
  const observer = new MutationObserver(() => {
    if (focusKey && document.activeElement === document.body)
      (root.querySelector(`[data-focus-key="${focusKey}"]`) ?? canvas).focus({ preventScroll: true });
  });
  observer.observe(root, { childList: true, subtree: true });
  listen("focusout", ({ relatedTarget }) => relatedTarget && (focusKey = null));
}

function createUploadButton(model) {
  const input = Object.assign(document.createElement("input"), { type: "file", hidden: true });
  const button = Object.assign(document.createElement("button"), {
    className: "jupyter-widgets jupyter-button widget-button", textContent: "Upload", title: "Read a photo or a scan",
  });
  input.accept = "image/*";
  button.onclick = () => input.click();
  input.onchange = async () => {
    const [file] = input.files;
    if (!file) return;
    const header = { name: file.name, size: file.size };
    model.send({ type: "upload_start", ...header });
    try {
      if (file.size > model.get("max_upload_bytes")) return; // the kernel reports it
      const content = await file.arrayBuffer();
      for (let offset = 0; offset < file.size; offset += CHUNK_BYTES)
        model.send({ type: "upload_chunk" }, undefined, [content.slice(offset, offset + CHUNK_BYTES)]);
    } finally {
      model.send({ type: "upload_end", ...header });
      input.value = ""; // lets the same file be chosen again
    }
  };
  return [button, input];
}

function connectPad(model, root, canvas, signal) {
  const listen = (type, listener) => root.addEventListener(type, listener, { capture: true, signal });
  canvas.setAttribute("role", "application");
  canvas.setAttribute("aria-label", model.get("canvas_label"));
  connectKeys(model, canvas, listen, connectPointer(model, canvas, listen));
  connectActions(model, root, canvas, listen);
  // Another pad or another kernel may have changed the stored drawings.
  const requestReload = () => root.isConnected && model.send({ type: "reload" });
  root.addEventListener("pointerenter", requestReload, { signal });
  model.on("msg:custom", ({ type }) => type === "store_changed" && requestReload());
  root.classList.add("ml-connected");
}

export default {
  render({ model, el }) {
    el.append(...createUploadButton(model));
    const controller = new AbortController();
    // The views of the pad and of its canvas are attached asynchronously, in no fixed order.
    const timer = setInterval(() => {
      const root = el.closest(".ml-pad"), canvas = root?.querySelector("canvas");
      if (!canvas) return;
      clearInterval(timer);
      connectPad(model, root, canvas, controller.signal);
    }, 20);
    return () => {
      clearInterval(timer);
      controller.abort();
    };
  },
};
