// The Formula page: a field and a slider for each letter, the steps, and the derivatives.

import { control, html, set } from "./dom.js";
import { Page } from "./page.js";
import { tr } from "./player/language.js";
import { typeset } from "./player/markup.js";

/** @import {Fields} from "./state.js" */
/** @import {Ask} from "./engine.js" */
/** @typedef {{name: string, title: string, value: string}} Letter */

export class FormulaPage extends Page {
  /** @type {Letter[]} */
  #letters = [];
  /** @type {Fields | null} The changes that the update on show would make. */
  #updated = null;

  /**
   * @param {Ask} ask
   * @param {any} catalogue
   */
  constructor(ask, catalogue) {
    super("formula", ask, catalogue);
    // In turn, so that each of several quick clicks starts from the numbers that the last one left.
    this.find(".update").onclick = () => this.inTurn(async () => {
      if (!this.#updated || this.stale) return this.draw();
      this.note(this.#updated, true);
      await this.draw();
    });
  }

  /**
   * The first example comes with the page, so there is something to step through at once.
   * @override
   */
  open() {
    super.open();
    const { first } = this.catalogue;
    if (this.root.matches(".drawn") || Object.keys(first).some((name) => first[name] !== this.fields[name])) return;
    this.#list(this.catalogue.letters);
    this.#show(this.catalogue.shown, this.fields);
  }

  /** @override */
  fill() {
    super.fill();
    for (const box of this.root.querySelectorAll("input")) {
      if (box.type === "checkbox") box.checked = Boolean(this.fields[`learn.${box.dataset.letter}`]);
    }
  }

  /** @override */
  async draw() {
    const { fields } = this;
    this.#updated = null;
    /** @type {Letter[]} */
    const letters = await this.ask("letters", fields);
    this.#list(letters);
    this.fillWorded(Object.fromEntries(letters.map(({ name, value }) => [`at.${name}`, value])));
    const reply = await this.ask("show", fields);
    if (!this.stale) this.#updated = reply.updated;
    this.#show(reply, fields);
  }

  /**
   * @param {any} reply
   * @param {Fields} fields
   */
  #show({ steps, point, derivatives }, fields) {
    this.play(steps, fields);
    this.find(".derivatives").replaceChildren(...derivatives.map((/** @type {any} */ line) => typeset(line)));
    this.root.querySelectorAll(".letter").forEach((row, i) => {
      const slider = control(row, "[type=range]");
      if (slider === document.activeElement && slider.value === this.fields[`at.${this.#letters[i].name}`]) return;
      const reach = Math.abs(point[i]) <= 5 ? 5 : 10 ** Math.ceil(Math.log10(Math.abs(point[i])));
      set(slider, { min: -reach, max: reach, step: reach / 100 }).value = point[i];
    });
  }

  /** @param {Letter[]} letters */
  #list(letters) {
    if (letters.length === this.#letters.length && letters.every(({ name }, i) => name === this.#letters[i].name)) return;
    this.#letters = letters;
    this.find(".letters").replaceChildren(...letters.map(({ name, title, value }) => {
      const field = html("input", { name: `at.${name}`, "aria-label": title, "data-worded": "", autocomplete: "off" });
      field.value = value;
      const slider = html("input", { type: "range", "aria-label": tr("Slide {name}", { name: title }) });
      slider.oninput = () => this.change({ [field.name]: (field.value = slider.value) });
      const box = html("input", { type: "checkbox", "aria-label": tr("Learn {name}", { name: title }), "data-letter": name });
      box.checked = Boolean(this.fields[`learn.${name}`]);
      box.onchange = () => this.change({ [`learn.${name}`]: box.checked ? "1" : null });
      const learn = html("label", { class: "inline", title: tr("Make {name} a parameter", { name: title }) }, box, tr("learn"));
      return html("div", { class: "letter" }, html("b", {}, title), field, learn, slider);
    }));
  }
}
