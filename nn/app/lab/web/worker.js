// For the static site: our Python under Pyodide, with Graphviz beside it, off the page's thread.
// It fetches nothing. Each message gets one reply: `start` with the first files, `add` with a part
// that Python has asked for, or a `request` for it to answer.

/** @type {any} */
let python;
/** @type {any} nn/app/lab/in_browser.py */
let lab;

/** @param {Blob} code */
function imported(code) {
  return import(URL.createObjectURL(new Blob([code], { type: "text/javascript" })));
}

/** @param {Record<string, Blob>} files */
async function start(files) {
  const [{ loadPyodide }, { default: create }, wasm] = await Promise.all([
    imported(files.loader),
    imported(files.runtime),
    files.interpreter.arrayBuffer(),
  ]);
  const compiled = await WebAssembly.compile(wasm);
  // Pyodide offers no way to be handed its WebAssembly, so its one download is answered here.
  self.fetch = ((fetch) => (url, options) => (String(url).endsWith(".wasm") ? Promise.resolve(new Response()) : fetch(url, options)))(self.fetch);
  WebAssembly.instantiateStreaming = async (_, imports) =>
    ({ module: compiled, instance: await WebAssembly.instantiate(compiled, imports) });
  python = await loadPyodide({
    indexURL: `${location.origin}/`,
    stdLibURL: URL.createObjectURL(files.library),
    lockFileContents: await files.lock.text(),
    createPyodideModule: create,
  });
  python.unpackArchive(await files.retrograd.arrayBuffer(), "zip");
  if (files.languages) await add("languages", files.languages);
  lab = python.pyimport("nn.app.lab.in_browser").start();
}

/**
 * @param {string} part
 * @param {Blob} file
 */
async function add(part, file) {
  if (part !== "graphviz") return python.unpackArchive(await file.arrayBuffer(), "zip");
  const viz = await (await imported(file)).instance();
  lab.use_graphviz((/** @type {string} */ dot, /** @type {string} */ format) => viz.renderString(dot, { format }));
}

addEventListener("message", async ({ data }) => {
  try {
    if (data.start) await start(data.start);
    else if (data.add) await add(data.add, data.file);
    postMessage(data.request ? lab.answer(data.request) : "");
  } catch (error) {
    reportError(error);
  }
});
