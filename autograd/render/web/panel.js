// The words and mathematics of one step, made to fit the room that the picture leaves.

import { html } from "./mathml.js";

const SMALLEST_LETTERS = 11; // in pixels

export class Panel {
  constructor() {
    this.title = html("h2", "title");
    this.lines = html("div", "lines");
    this.note = html("p", "note");
    this.element = html("section", "panel", this.title, this.lines, this.note);
    this.element.setAttribute("aria-live", "polite");
    this.lines.addEventListener("click", () => this.fit()); // a grid of colour may have opened
    /** @type {HTMLElement[]} */
    this.content = [];
    this.scrolls = false;
  }

  /**
   * @param {string} title
   * @param {HTMLElement[]} content
   * @param {string} note
   * @param {boolean} [scrolls]  For a list of any length, which keeps its size.
   */
  say(title, content, note, scrolls = false) {
    this.title.textContent = title;
    this.note.textContent = note;
    [this.content, this.scrolls] = [content, scrolls];
    this.lines.classList.toggle("scrolls", scrolls);
    this.lines.replaceChildren(...content);
    this.lines.scrollTo(0, 0);
    this.fit();
  }

  /** Shrink the letters until everything is in sight. */
  fit() {
    const { lines, element } = this;
    const smallest = SMALLEST_LETTERS / parseFloat(getComputedStyle(element).fontSize);
    element.style.removeProperty("--fit");
    if (this.scrolls) return;
    for (let scale = 1.15; ; scale = Math.max(0.92 * scale, smallest)) {
      element.style.setProperty("--fit", String(scale));
      this.spreadTables();
      const overflows = lines.scrollHeight > lines.clientHeight + 1 || lines.scrollWidth > lines.clientWidth + 1;
      if (!overflows || scale <= smallest) return;
    }
  }

  /** A table too long for the panel goes on beside itself, as often as there is room. */
  spreadTables() {
    if (!this.content.some((line) => line instanceof HTMLTableElement)) return;
    const { lines } = this;
    lines.replaceChildren(...this.content);
    if (lines.scrollHeight <= lines.clientHeight + 1) return;
    const gap = parseFloat(getComputedStyle(lines).fontSize);
    for (const table of this.content) {
      if (!(table instanceof HTMLTableElement)) continue;
      const rows = table.tBodies[0].rows.length;
      const across = Math.max(Math.floor((lines.clientWidth + gap) / (table.offsetWidth + gap)), 1);
      const each = Math.ceil(rows / across);
      const copies = Array.from({ length: Math.ceil(rows / each) }, (_, k) => {
        const copy = /** @type {HTMLTableElement} */ (table.cloneNode(true));
        copy.tBodies[0].replaceChildren(...[...copy.tBodies[0].rows].slice(k * each, (k + 1) * each));
        return copy;
      });
      table.replaceWith(html("div", "tables", ...copies));
    }
  }
}
