// The shell: which page is open, and the tools beside the tabs.

import { CheckPage } from "./check.js";
import { find, html, write } from "./dom.js";
import { connect } from "./engine.js";
import { FormulaPage } from "./formula.js";
import { NetworkPage } from "./network.js";
import { tr } from "./player/language.js";
import { PracticePage } from "./practice.js";
import * as state from "./state.js";
import { recall, remember } from "./storage.js";

const TYPES = new Map([["svg", "image/svg+xml"], ["tex", "application/x-tex"], ["html", "text/html"]]);

const { dataset } = document.documentElement;
if (recall("theme")) dataset.theme = recall("theme");

const report = (/** @type {string} */ trouble) => write(find(document, "#trouble"), trouble);
const opening = await (await fetch("opening.json")).json();
const ask = connect(opening.way, report);
const pages = [
  new FormulaPage(ask, opening.formula),
  new NetworkPage(ask, opening.network),
  new CheckPage(ask, opening.check),
  new PracticePage(ask, opening.practice),
];
const tabs = [...find(document, "nav").querySelectorAll("a")];
let page = pages[0];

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
    source.inTurn(async () => {
      const text = await source.saved(format);
      const href = URL.createObjectURL(new Blob([text], { type: TYPES.get(format) }));
      html("a", { href, download: `${source.name}.${format}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    });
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

addEventListener("pagehide", state.leave);
addEventListener("popstate", () => open(state.arrive()));
open(state.arrive());
