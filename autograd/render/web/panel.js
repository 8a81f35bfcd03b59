// The words and mathematics of one step, made to fit the room that the picture leaves.

import { html } from "./markup.js";

const SMALLEST_LETTERS = 11; // in pixels
const MATHS = 1.115; // its letters are at least so many times the size of the words around it
const LARGEST = 1.25; // times the size of the title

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

  /** Bring everything into sight. As a last resort, the panel takes room from the picture. */
  fit() {
    this.element.classList.remove("crowded");
    if (this.scrolls) this.element.style.removeProperty("--fit");
    if (this.scrolls || this.shrink()) return;
    this.element.classList.add("crowded");
    for (const share of ["50%", "68%"]) {
      this.element.style.setProperty("--share", share);
      if (this.shrink()) return;
    }
  }

  /** Make the letters smaller until all fits, and say whether it does. */
  shrink() {
    const { lines, element } = this;
    const style = getComputedStyle(element);
    const least = Number(style.getPropertyValue("--least-in-working")) / MATHS; // a page may ask for more
    const smallest = Math.max(SMALLEST_LETTERS, least) / parseFloat(style.fontSize);
    for (let scale = Math.max(LARGEST, smallest); ; ) {
      element.style.setProperty("--fit", String(scale));
      this.spreadTables();
      const excess = Math.max(lines.scrollHeight / (lines.clientHeight + 1), lines.scrollWidth / (lines.clientWidth + 1));
      if (excess <= 1 || scale <= smallest) return excess <= 1;
      // The room needed goes with the square of the size. Each try costs a layout, so make few.
      scale = Math.max(scale * Math.min(0.93, excess ** -0.4), smallest);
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
