// This stands inside index.html, so it runs before any other file has come. Every download goes
// through it. A file is gzipped, and named by its contents, so a kept copy is never out of date.

const SILENCE = 12_000; // ms with no byte, after which a download has stalled
const RETRY = 3000; // ms

/** The page's body, in the link's language, or else the teacher's, or the browser's, or English. */
function chooseLanguage() {
  const bodies = [...document.querySelectorAll("template")];
  const linked = new URLSearchParams(location.hash.replace(/^[^?]*/, "")).get("lang");
  const wanted = [linked, bodies.find((body) => "default" in body.dataset)?.lang, ...navigator.languages];
  const found = wanted.map((name) => bodies.find(({ lang }) => lang === name?.toLowerCase().split(/[-_]/)[0]));
  return found.find(Boolean) ?? bodies[0];
}

const { lang, content } = chooseLanguage();
document.documentElement.lang = lang;
document.body.prepend(content);

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @type {Record<string, {path: string, size: number}>} */
const files = JSON.parse(byId("files").textContent ?? "");
const urlOf = (/** @type {{path: string}} */ { path }) => new URL(path, location.href).href;
/** @type {Map<string, {bytes: number, failed: boolean}>} The downloads since the bar was last hidden. */
const tally = new Map();
/** @type {Map<string, Promise<Blob>>} */
const downloads = new Map();

// A site without HTTPS has no such cache, and relies on the browser's usual one.
const kept = window.caches?.open(`retrograd ${new URL(".", location.href).pathname}`).catch(() => undefined);
kept?.then(async (cache) => {
  const current = Object.values(files).map(urlOf);
  for (const { url } of (await cache?.keys()) ?? []) if (!current.includes(url)) cache?.delete(url);
});

function showProgress() {
  const all = [...tally];
  const done = all.reduce((sum, [, { bytes }]) => sum + bytes, 0);
  const total = all.reduce((sum, [name]) => sum + files[name].size, 0);
  Object.assign(byId("bar"), { value: done, max: total || 1 });
  const kB = new Intl.NumberFormat(lang, { style: "unit", unit: "kilobyte" });
  byId("bytes").textContent = [done, total].map((bytes) => kB.format(Math.ceil(bytes / 1000))).join(" / ");
  byId("loading").hidden = !all.length;
  byId("failed").hidden = !all.some(([, { failed }]) => failed);
}

/**
 * @param {string} name
 * @param {{bytes: number, failed: boolean}} progress
 */
async function fetchOnce(name, progress) {
  const [url, cache, stop] = [urlOf(files[name]), await kept, new AbortController()];
  let timer = setTimeout(() => stop.abort(), SILENCE);
  const stored = progress.failed ? undefined : await cache?.match(url);
  const response = stored ?? (await fetch(url, { cache: progress.failed ? "reload" : "force-cache", signal: stop.signal }));
  if (!response.ok || !response.body) throw new Error(response.statusText);
  const reader = response.body.getReader();
  /** @type {Uint8Array<ArrayBuffer>[]} */
  const chunks = [];
  for (let read; !(read = await reader.read()).done; ) {
    chunks.push(read.value);
    Object.assign(progress, { bytes: progress.bytes + read.value.length, failed: false });
    showProgress();
    clearTimeout(timer);
    timer = setTimeout(() => stop.abort(), SILENCE);
  }
  clearTimeout(timer);
  const packed = new Blob(chunks); // gzip's own checksum finds any damage
  const unpacked = await new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  if (!stored) cache?.put(url, new Response(packed)).catch(() => {});
  return new Blob([unpacked]);
}

/**
 * Keep trying until the file has come, and meanwhile say that it has not.
 * @param {string} name
 */
async function fetchAtLast(name) {
  const progress = { bytes: 0, failed: false };
  tally.set(name, progress);
  for (;;) {
    showProgress();
    try {
      const file = await fetchOnce(name, progress);
      if ([...tally].every(([each, { bytes }]) => bytes === files[each].size)) tally.clear();
      showProgress();
      return file;
    } catch {
      tally.set(name, Object.assign(progress, { bytes: 0, failed: true }));
      showProgress();
      await new Promise((resolve) => setTimeout(resolve, RETRY));
    }
  }
}

/** @param {string} name */
function download(name) {
  if (!downloads.has(name)) downloads.set(name, fetchAtLast(name));
  return /** @type {Promise<Blob>} */ (downloads.get(name));
}

async function boot() {
  if (!window.DecompressionStream) throw new Error("This browser cannot unpack the lab's files.");
  const link = location.hash;
  // The pages' own files come as one, and all their words as another.
  const [texts, opening] = await Promise.all(["pages", `opening-${lang}`].map(async (name) => JSON.parse(await (await download(name)).text())));
  /** @type {Record<string, string>} */
  const modules = {};
  /** @type {(name: string) => string} A module's address, with those that it imports put in. */
  const moduleAt = (name) => (modules[name] ??= URL.createObjectURL(new Blob(
    [texts[name].replace(/^(import .* from )"\.\/(.*)"/gm, (/** @type {string} */ _, /** @type {string} */ start, /** @type {string} */ path) => `${start}"${moduleAt(name.replace(/[^/]*$/, path))}"`)],
    { type: "text/javascript" },
  )));
  const styles = ["player/player.css", "lab.css", "pages.css"].map((name) => texts[name]);
  document.head.append(Object.assign(document.createElement("style"), { textContent: styles.join("\n") }));
  const { start } = await import(moduleAt("main.js"));
  start(opening, link, { download, worker: moduleAt("worker.js") });
}

boot().catch((error) => {
  byId("broken").hidden = false;
  throw error;
});
