// The shell: which page is open, and the tools beside the tabs.

import { CheckPage } from "./check.js";
import { find, html, write } from "./dom.js";
import { connect } from "./engine.js";
import { FormulaPage } from "./formula.js";
import { NetworkPage } from "./network.js";
import { tr, useCatalogue } from "./player/language.js";
import { PracticePage } from "./practice.js";
import * as state from "./state.js";
import { recall, remember } from "./storage.js";

const TYPES = new Map([
  ["svg", "image/svg+xml"], ["tex", "application/x-tex"], ["html", "text/html"],
  ["json", "application/json"], ["py", "text/x-python"],
]);

const { dataset, lang } = document.documentElement;
if (recall("theme")) dataset.theme = recall("theme");

const report = (/** @type {string} */ trouble) => write(find(document, "#trouble"), trouble);
const tabs = [...find(document, "nav").querySelectorAll("a")];
/** @type {import("./page.js").Page[]} */
const pages = [];
/** @type {import("./page.js").Page} */
let page;

/**
 * @param {any} opening All that the pages can show before Python has started.
 * @param {string} link The address as it was when the lab began to load.
 * @param {import("./engine.js").Files} files
 */
export function start(opening, link, files) {
  useCatalogue(opening.sentences);
  const ask = connect(opening, report, files);
  pages.push(
    (page = new FormulaPage(ask, opening.formula)),
    new NetworkPage(ask, opening.network),
    new CheckPage(ask, opening.check),
    new PracticePage(ask, opening.practice),
  );
  find(document, "#poster img").setAttribute("src", `data:image/svg+xml,${encodeURIComponent(opening.poster)}`);
  find(document, ".credits").hidden = opening.way === "server";
  addEventListener("popstate", () => open(state.arrive()));
  state.keep(link);
  open(state.arrive());
}

/** @param {string} name */
function open(name) {
  page.close();
  const named = pages.find((each) => each.name === name);
  if (!named) {
    state.visit(page.name);
    report(tr("The lab has no page “{name}”. Choose one of the tabs.", { name }));
  }
  page = named ?? page;
  tabs.forEach((tab, i) => (tab.ariaCurrent = pages[i] === page ? "page" : null));
  document.title = tr("{page} · Retrograd lab", { page: tabs[pages.indexOf(page)].textContent });
  page.open();
  showPresenting();
  followLanguage();
}

const languages = /** @type {HTMLSelectElement} */ (find(document, "#language"));
languages.value = lang;
languages.onchange = () => {
  page.rest();
  page.note({ lang: languages.value }, true);
  followLanguage();
};

/** Every word depends on the language, so another one starts the lab again. The fields are kept. */
function followLanguage() {
  const wanted = page.fields.lang;
  if (wanted !== lang && [...languages.options].some(({ value }) => value === wanted)) {
    state.write();
    location.reload();
  } else if (!wanted && lang !== "en") page.note({ lang });
}

// A tab leads back to its page as that was left.
tabs.forEach((tab, i) => {
  tab.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    page.rest();
    report("");
    if (pages[i] !== page) state.visit(pages[i].name);
    open(pages[i].name);
  };
});

const copy = find(document, "#copy");
copy.onclick = async () => {
  page.rest();
  state.write();
  try {
    await navigator.clipboard.writeText(location.href);
    write(copy, tr("Copied"));
    setTimeout(() => write(copy, tr("Copy link")), 1500);
  } catch {
    prompt(tr("Copy this link:"), location.href); // a site without HTTPS has no clipboard
  }
};

const menu = find(document, "#save");
menu.onclick = () => menu.querySelectorAll("button").forEach((button) => (button.hidden = !page.formats.includes(button.value)));
for (const button of menu.querySelectorAll("button")) {
  button.onclick = () => {
    const [source, format] = [page, button.value];
    menu.removeAttribute("open");
    source.rest();
    const isMistaken = source.root.matches(".mistaken");
    source.inTurn(async () => {
      const text = await source.saved(format);
      const href = URL.createObjectURL(new Blob([text], { type: TYPES.get(format) }));
      html("a", { href, download: `${source.name}.${format}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    });
    if (isMistaken) source.redraw(); // so that the message stays
  };
}
addEventListener("click", (event) => event.composedPath().includes(menu) || menu.removeAttribute("open"));
menu.addEventListener("keydown", ({ key }) => key === "Escape" && menu.removeAttribute("open"));

find(document, "#theme").onclick = () => {
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
  remember("theme", dataset.theme);
};

// A presenter's clicker sends the page keys. They take a step even just after a slider was moved.
addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (!["PageUp", "PageDown"].includes(key) || !(target instanceof HTMLElement)) return;
  if (!target.matches("input, select, textarea") || !page.find(".steps").offsetParent) return;
  event.preventDefault();
  event.stopPropagation();
  target.blur();
  dispatchEvent(new KeyboardEvent("keydown", { key }));
}, { capture: true });

function showPresenting() {
  document.documentElement.classList.toggle("presenting", Boolean(page.fields.present));
  find(document, "#present").setAttribute("aria-pressed", String(Boolean(page.fields.present)));
}

function togglePresenting() {
  page.note({ present: page.fields.present ? null : "1" });
  showPresenting();
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur(); // so that Space takes a step
}

find(document, "#present").onclick = togglePresenting;
addEventListener("keydown", ({ key, target, ctrlKey, metaKey, altKey }) => {
  const isTyping = target instanceof HTMLElement && target.matches("input:not([type]), textarea, select");
  if (key.toLowerCase() === "f" && !(isTyping || ctrlKey || metaKey || altKey)) togglePresenting();
});
