// Forwards input to the pad's state in worker.js, and displays its responses.
"use strict";

const KEYS = ["Backspace", "Escape", "ArrowLeft", "ArrowRight"];
const INK_COLOUR = "#f4f6fa";

const main = document.querySelector("main");
const sections = Object.fromEntries([...main.querySelectorAll("section")].map((s) => [s.dataset.mode, s]));
let worker;
let mode = "symbol";
let pendingActions = [];
let isOutdated = true; // whether there is input that the worker has not been sent
let isWorkerBusy = true; // it starts by loading Python

// One request is in flight at a time, so a slow device predicts less often and never falls behind.
function sendRequest() {
  if (isWorkerBusy) return;
  main.setAttribute("aria-busy", isOutdated);
  if (!isOutdated) return;
  worker.postMessage(JSON.stringify({ mode, actions: pendingActions }));
  [pendingActions, isOutdated, isWorkerBusy] = [[], false, true];
}

function queueAction(...action) {
  pendingActions.push(action);
  isOutdated = true;
  queueMicrotask(sendRequest);
}

function showResponse({ mode, html, pixels, strokes }) {
  const section = sections[mode];
  const focusKey = document.activeElement.dataset.focusKey;
  for (const [name, content] of Object.entries(html)) {
    section.querySelector(`[data-html=${name}]`).innerHTML = content;
  }
  if (focusKey) section.querySelector(`[data-focus-key=${focusKey}]`)?.focus();

  const image = new ImageData(28, 28);
  pixels.forEach((value, index) => image.data.set([value, value, value, 255], 4 * index));
  section.querySelector(".network-input").getContext("2d").putImageData(image, 0, 0);

  if (strokes && !pendingActions.some(([actionMode]) => actionMode === mode)) {
    const canvas = section.querySelector(".ml-ink");
    canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
    strokes.forEach((stroke) => drawStroke(canvas, stroke));
  }
}

function showFailure(reason) {
  const text = `The pad could not run: ${reason}`;
  Object.assign(document.getElementById("failure"), { hidden: false, textContent: text });
  Object.values(sections).forEach((section) => section.remove());
  main.setAttribute("aria-busy", false);
}

function drawStroke(canvas, points) {
  const context = canvas.getContext("2d");
  const lineWidth = Number(canvas.dataset.lineWidth);
  Object.assign(context, { lineWidth, lineCap: "round", lineJoin: "round", strokeStyle: INK_COLOUR });
  context.beginPath();
  context.moveTo(points[0][0] + 0.01, points[0][1]); // a line of length 0 would leave no dot
  points.forEach((point) => context.lineTo(...point));
  context.stroke();
}

function connectCanvas(canvas, mode) {
  let pointerId = null; // of the pointer that is drawing; a second finger is ignored
  let lastPoint;

  function addPoint(event, method) {
    const box = canvas.getBoundingClientRect();
    const scale = canvas.width / box.width;
    const point = [(event.clientX - box.left) * scale, (event.clientY - box.top) * scale];
    drawStroke(canvas, [lastPoint ?? point, point]);
    lastPoint = point;
    queueAction(mode, method, ...point);
  }

  // Chromium otherwise takes a fast stroke for a fling, and uses the next tap on a button to stop it.
  canvas.addEventListener("touchmove", (event) => event.preventDefault(), { passive: false });
  canvas.onpointerdown = (event) => {
    if (pointerId !== null || event.button !== 0) return;
    [pointerId, lastPoint] = [event.pointerId, null];
    canvas.setPointerCapture(pointerId);
    addPoint(event, "begin_stroke");
  };
  canvas.onpointermove = (event) => {
    if (event.pointerId !== pointerId) return;
    const samples = event.getCoalescedEvents?.() ?? []; // the method exists only in secure contexts
    for (const sample of samples.length ? samples : [event]) addPoint(sample, "extend_stroke");
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (event.pointerId !== pointerId) return;
    pointerId = null;
    queueAction(mode, "end_stroke");
  };
}

for (const [name, section] of Object.entries(sections)) {
  connectCanvas(section.querySelector(".ml-ink"), name);
  // Not "click" for the digits: a response may replace their elements between press and release.
  section.onpointerdown = section.onclick = (event) => {
    const { method, id } = event.target.closest("button")?.dataset ?? {};
    if (id) queueAction(name, "select_segment", Number(id));
    if (method && event.type === "click") queueAction(name, method);
  };
}
document.getElementById("modes").onchange = (event) => {
  [mode, isOutdated] = [event.target.value, true];
  for (const [name, section] of Object.entries(sections)) section.hidden = name !== mode;
  sendRequest();
};
document.onkeydown = ({ key, target }) => {
  const movesRadioButton = key.startsWith("Arrow") && target.type === "radio";
  if (KEYS.includes(key) && !movesRadioButton) queueAction(mode, "press_key", key);
};

if (location.protocol === "file:") {
  showFailure("browsers do not run it from a file. Serve its directory, as with python -m http.server.");
} else {
  worker = new Worker("worker.js", { type: "module" });
  worker.onerror = (event) => showFailure(event.message ?? "a script is missing, or this browser is too old.");
  worker.onmessage = ({ data }) => {
    if (data.error) return showFailure(data.error);
    if (data.response) showResponse(JSON.parse(data.response));
    isWorkerBusy = false;
    sendRequest();
  };
}
