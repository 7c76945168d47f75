// A JupyterLab extension. A saved output holds only the id of a widget, whose state is in the kernel.
// Once that kernel has stopped, ipywidgets displays "model not found". This replaces it with instructions.
(() => {
  const INSTRUCTIONS =
    "This widget stopped when its kernel did. To use it again, click this cell, " +
    "choose Run > Run All Above Selected Cell in the menu, then run this cell.";
  // ipywidgets adds this class to the output node itself only when it displays an error.
  const ERROR_SELECTOR = ".jp-OutputArea-output.jupyter-widgets";

  function replaceErrors() {
    for (const output of document.querySelectorAll(ERROR_SELECTOR)) {
      if (output.textContent === "Error displaying widget: model not found") {
        const note = Object.assign(document.createElement("div"), { textContent: INSTRUCTIONS });
        note.style.cssText = "padding: 8px 12px; border-left: 3px solid var(--jp-warn-color1)";
        output.replaceChildren(note);
      }
    }
  }

  const plugin = {
    id: "mnistlib:stopped-widgets",
    autoStart: true,
    activate: () => new MutationObserver(replaceErrors).observe(document.body, { childList: true, subtree: true }),
  };
  // The module federation container that JupyterLab loads. With no imports, it needs no build step.
  (window._JUPYTERLAB ??= {}).mnistlib = { init() {}, get: async () => () => ({ __esModule: true, default: plugin }) };
})();
