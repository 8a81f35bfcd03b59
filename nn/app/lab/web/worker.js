// For the static site: our Python under Pyodide, with Graphviz beside it, off the page's thread.
// The first message says that it is ready. After that, each request gets one reply.

const runtime = new URL("runtime/", import.meta.url).href;

// If its WebAssembly does not arrive, or a host mislabels it, Pyodide says nothing and waits for ever.
const { instantiateStreaming } = WebAssembly;
WebAssembly.instantiateStreaming = async (
  /** @type {Response | PromiseLike<Response>} */ source,
  /** @type {WebAssembly.Imports | undefined} */ imports,
) => {
  try {
    const labelled = new Response((await source).body, { headers: { "Content-Type": "application/wasm" } });
    return await instantiateStreaming(labelled, imports);
  } catch (error) {
    reportError(error);
    throw error;
  }
};

async function start() {
  const packages = fetch(`${runtime}packages.zip`).then((response) => response.arrayBuffer());
  const graphviz = import(`${runtime}viz.js`).then((viz) => viz.instance());
  const [{ loadPyodide }, { default: createPyodideModule }] = await Promise.all([
    import(`${runtime}pyodide.js`),
    import(`${runtime}pyodide.asm.js`),
  ]);
  const python = await loadPyodide({ indexURL: runtime, createPyodideModule });
  python.unpackArchive(await packages, "zip");

  const viz = await graphviz;
  const calls = python.pyimport("nn.app.lab.calls");
  python.pyimport("autograd.render.dot_engine").use(
    (/** @type {string} */ dot, /** @type {string} */ format) => viz.renderString(dot, { format }),
  );
  addEventListener("message", ({ data }) => postMessage(calls.answer(data)));
  postMessage("ready");
}

start().catch(reportError);
