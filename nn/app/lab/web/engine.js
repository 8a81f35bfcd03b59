// The way to Python: a request to the lab's server, or a message to Pyodide in a worker.

import { tr } from "./player/language.js";

/** @import {Fields} from "./state.js" */
/** @typedef {(call: string, fields: Fields) => Promise<any>} Ask */
/** @typedef {(request: string) => Promise<string>} Send */
/** @typedef {(trouble: string) => void} Report The empty string says that all is well again. */
/** @typedef {{download: (name: string) => Promise<Blob>, worker: string}} Files From boot.js. */

const PATIENCE = 30_000; // ms for one call, far more than any within the lab's limits takes
const MOST_CHARACTERS = 300_000; // in a request
const FIRST = ["loader", "runtime", "interpreter", "lock", "library", "retrograd"]; // files, to start Python
/** @type {Record<string, string[]>} The parts that a page is sure to need, which come along with those. */
const NEEDS = { formula: ["graphviz"], check: ["graphviz"], network: ["numpy"] };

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
 * @param {{way: "server" | "worker", isTranslated: boolean}} opening
 * @param {Report} report
 * @param {Files} files
 * @returns {Ask}
 */
export function connect({ way, isTranslated }, report, files) {
  const send = way === "server" ? toServer(report) : toWorker(report, files, isTranslated ? [...FIRST, "languages"] : FIRST);
  return async (call, fields) => {
    if (way === "worker") NEEDS[call.split(".")[0]]?.forEach(files.download);
    const request = JSON.stringify({ call, lang: document.documentElement.lang, fields });
    if (request.length > MOST_CHARACTERS) {
      throw new Problem({ text: tr("This is far more text than the lab takes. Shorten it, or choose an example.") });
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
  let last = Promise.resolve("");
  // One at a time, so that they are answered in the order in which they were asked.
  return (body) => (last = last.then(() => post(body)));

  /** @type {Send} */
  async function post(body) {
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
      report(tr("The lab’s server is not answering. Start it again with “retrograd lab --port {port}”. What you typed is kept, and this page will carry on.", { port: location.port }));
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }
}

/**
 * @param {Report} report
 * @param {Files} files
 * @param {string[]} names Of the files that Python starts with.
 * @returns {Send}
 */
function toWorker(report, files, names) {
  let started = start();
  /** @type {Promise<unknown>} */
  let queue = Promise.resolve();

  /** @returns {Promise<Worker>} */
  async function start() {
    document.body.classList.add("starting");
    const first = await Promise.all(names.map(async (name) => [name, await files.download(name)]));
    const worker = new Worker(files.worker, { type: "module" });
    try {
      await exchange(worker, { start: Object.fromEntries(first) }, 4 * PATIENCE);
    } catch {
      report(tr("Python could not start in this browser. Reload the page, or open this link in a newer browser."));
      return new Promise(() => {});
    }
    return worker;
  }

  /**
   * @param {Worker} worker
   * @param {object} message
   * @param {number} patience
   * @returns {Promise<string>}
   */
  function exchange(worker, message, patience) {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(reject, patience);
      worker.onerror = (error) => {
        console.error(error.message);
        reject(error);
      };
      worker.onmessage = ({ data }) => {
        clearTimeout(timer);
        resolve(data);
      };
      worker.postMessage(message);
    });
  }

  /** @type {(message: object) => Promise<string>} */
  function inTurn(message) {
    const reply = queue.then(async () => {
      const worker = await started;
      return exchange(worker, message, PATIENCE).catch(() => {
        worker.terminate();
        started = start();
        throw new Problem({ text: tr("This was too much for Python in this browser. Try something smaller.") });
      });
    });
    queue = reply.catch(() => {});
    return reply;
  }

  // While one page waits for a part, the others are still answered.
  return async (request) => {
    for (const added = new Set(); ; ) {
      const reply = await inTurn({ request });
      const part = reply.startsWith('{"needs"') && JSON.parse(reply).needs;
      document.body.classList.toggle("starting", Boolean(part));
      if (!part) return reply;
      if (added.has(part)) throw new Problem({ text: tr("Python could not start in this browser. Reload the page, or open this link in a newer browser.") });
      await inTurn({ add: part, file: await files.download(part) });
      added.add(part);
    }
  };
}
