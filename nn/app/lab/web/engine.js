// The way to Python: a request to the lab's server, or a message to Pyodide in a worker.

/** @import {Fields} from "./state.js" */
/** @typedef {(call: string, fields: Fields) => Promise<any>} Ask */
/** @typedef {(request: string) => Promise<string>} Send */
/** @typedef {(trouble: string) => void} Report The empty string says that all is well again. */

const PATIENCE = 30_000; // ms for one call, far more than any within the lab's limits takes
const MOST_CHARACTERS = 60_000; // in a request

/** A mistake in what was asked, in Python's words. */
export class Problem extends Error {
  /** @param {{text: string, field?: string, position?: number | null}} found */
  constructor({ text, field, position }) {
    super(text);
    this.field = field ?? "";
    this.position = position ?? null;
  }
}

/**
 * @param {"server" | "worker"} way
 * @param {Report} report
 * @returns {Ask}
 */
export function connect(way, report) {
  const send = way === "server" ? toServer(report) : toWorker(report);
  return async (call, fields) => {
    const request = JSON.stringify({ call, fields });
    if (request.length > MOST_CHARACTERS) {
      throw new Problem({ text: "This is far more text than the lab takes. Shorten it, or choose an example." });
    }
    const { reply, problem } = JSON.parse(await send(request));
    if (problem) throw new Problem(problem);
    return reply;
  };
}

/**
 * The server remembers nothing, so a request can simply wait until it is back.
 * @param {Report} report
 * @returns {Send}
 */
function toServer(report) {
  return async (body) => {
    for (;;) {
      try {
        const response = await fetch("call", { method: "POST", body, signal: AbortSignal.timeout(PATIENCE) });
        const text = await response.text();
        if (response.ok) {
          report("");
          return text;
        }
      } catch {
        // reported below
      }
      report(`The lab’s server is not answering. Start it again with “retrograd lab --port ${location.port}”. What you typed is kept, and this page will carry on.`);
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  };
}

/**
 * @param {Report} report
 * @returns {Send}
 */
function toWorker(report) {
  let started = startWorker(report);
  /** @type {Promise<unknown>} */
  let queue = Promise.resolve();

  /** @type {Send} */
  async function exchange(request) {
    const worker = await started;
    return new Promise((resolve, reject) => {
      const giveUp = () => {
        clearTimeout(timer);
        worker.terminate();
        started = startWorker(report);
        reject(new Problem({ text: "This was too much for Python in this browser. Try something smaller." }));
      };
      const timer = setTimeout(giveUp, PATIENCE);
      worker.onerror = giveUp;
      worker.onmessage = ({ data }) => {
        clearTimeout(timer);
        resolve(data);
      };
      worker.postMessage(request);
    });
  }

  return (request) => {
    const reply = queue.then(() => exchange(request));
    queue = reply.catch(() => {});
    return reply;
  };
}

/**
 * @param {Report} report
 * @returns {Promise<Worker>}
 */
function startWorker(report) {
  const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  document.body.classList.add("starting");
  return new Promise((resolve) => {
    worker.onmessage = () => {
      document.body.classList.remove("starting");
      resolve(worker);
    };
    worker.onerror = () => {
      document.body.classList.remove("starting");
      report("Python could not start in this browser. Check the connection and reload: what you typed is kept in the address.");
    };
  });
}
