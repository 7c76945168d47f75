// Runs export/site_pad.py under Pyodide, off the main thread, so that predictions never delay the ink.
import createPyodideModule from "./runtime/pyodide.asm.js";
import { loadPyodide } from "./runtime/pyodide.js";

const DIRECTORY = "/home/pyodide"; // the working directory, which is on sys.path

function postFailure(error) {
  postMessage({ error: error.message });
}

// Pyodide only logs a failed download or compilation, and then waits for ever. These two report it.
const nativeFetch = fetch;
self.fetch = async (url, options) => {
  try {
    const response = await nativeFetch(url, options);
    if (!response.ok) throw new Error(`HTTP status ${response.status}`);
    return response;
  } catch (error) {
    postFailure(new Error(`${url}: ${error.message}`));
    return new Promise(() => {});
  }
};
const instantiateStreaming = WebAssembly.instantiateStreaming;
WebAssembly.instantiateStreaming = async (response, imports) => {
  // The MIME type is required, and not every server sends it.
  const source = new Response((await response).body, { headers: { "Content-Type": "application/wasm" } });
  return instantiateStreaming(source, imports).catch(postFailure);
};

try {
  const [pyodide, ...archives] = await Promise.all([
    loadPyodide({ indexURL: new URL("runtime/", location).href, createPyodideModule }),
    ...["runtime/numpy.zip", "application.zip"].map(async (url) => (await fetch(url)).arrayBuffer()),
  ]);
  archives.forEach((archive) => pyodide.unpackArchive(archive, "zip", { extractDir: DIRECTORY }));
  const pad = pyodide.pyimport("mnistlib.export.site_pad").SitePad(DIRECTORY);
  onmessage = ({ data }) => postMessage({ response: pad.handle_request(data) });
  postMessage({});
} catch (error) {
  postFailure(error);
}
