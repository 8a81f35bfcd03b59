// The offline page: one player, whose place is kept in the address.

import { button } from "./controls.js";
import { tr, useCatalogue } from "./language.js";
import { joinNotebook } from "./notebook.js";
import { mount } from "./player.js";

/** @import { Place, ViewData } from "./data.js" */

const REST = 350; // milliseconds
const isInNotebook = location.protocol === "about:"; // in a frame that has no address

const bytes = Uint8Array.from(atob(document.getElementById("data")?.textContent ?? ""), (c) => c.charCodeAt(0));
const unzipped = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
/** @type {{views: ViewData[], first: string, sentences: Record<string, string>}} */
const { views, first, sentences } = await new Response(unzipped).json();
useCatalogue(sentences);
const load = (/** @type {string | null} */ name) =>
  views.find(({ view }) => view === name) ?? views.filter(({ view }) => view === first)[0];

/** @returns {Place} */
function addressed() {
  const fields = new URLSearchParams(location.hash.slice(1));
  return { view: load(fields.get("view")).view, step: Number(fields.get("step") ?? 1) - 1, predict: fields.has("predict") };
}

let resting = 0;

/** Put the place in the address, at once and again after a rest: browsers allow few changes. */
function address() {
  if (resting || isInNotebook) return;
  const { view, step, predict } = player.place;
  const hash = `#${new URLSearchParams({ view, step: String(step + 1) })}${predict ? "&predict" : ""}`;
  if (hash === location.hash) return;
  history.replaceState(null, "", hash);
  resting = setTimeout(() => {
    resting = 0;
    address();
  }, REST);
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
}

if (isInNotebook && frameElement) joinNotebook(/** @type {HTMLElement} */ (frameElement), views);

const player = mount(document.body, { load, onplace: address, keys: window });
player.controls.header.append(button("theme", "◐", tr("Light or dark (D)"), switchTheme));
player.show(load(addressed().view), addressed());

addEventListener("hashchange", () => player.go(addressed()));
addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey }) => {
  if (key.toLowerCase() === "d" && !(ctrlKey || metaKey || altKey)) switchTheme();
});
