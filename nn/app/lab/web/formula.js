// The Formula page: a field and a slider for each letter, the steps, and the derivatives.

import { brief, control, html, set } from "./dom.js";
import { Page } from "./page.js";
import { typeset } from "./player/markup.js";

/** @import {Fields} from "./address.js" */
/** @import {Ask} from "./engine.js" */
/** @typedef {{name: string, title: string}} Letter */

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
      if (!this.#updated) return this.draw();
      this.version += 1;
      this.note(this.#updated, true);
      this.fill();
      await this.draw();
    });
  }

  /**
   * The first example comes with the page, so there is something to step through at once.
   * @override
   * @param {Fields} fields
   * @param {unknown} extra
   */
  open(fields, extra) {
    super.open(fields, extra);
    if (Object.keys(fields).length || this.root.matches(".drawn")) return;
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
    const { fields, version } = this;
    this.#updated = null;
    this.#list(await this.ask("letters", fields));
    const reply = await this.ask("show", fields);
    if (version === this.version) this.#updated = reply.updated;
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
    if (JSON.stringify(letters) === JSON.stringify(this.#letters)) return;
    this.#letters = letters;
    this.find(".letters").replaceChildren(...letters.map(({ name, title }) => {
      const field = html("input", { name: `at.${name}`, "aria-label": title, "data-default": "1", autocomplete: "off" });
      field.value = brief(this.fields[field.name] ?? "1");
      const slider = html("input", { type: "range", "aria-label": `Slide ${title}` });
      slider.oninput = () => this.change({ [field.name]: (field.value = slider.value) });
      const box = html("input", { type: "checkbox", "aria-label": `Learn ${title}`, "data-letter": name });
      box.checked = Boolean(this.fields[`learn.${name}`]);
      box.onchange = () => this.change({ [`learn.${name}`]: box.checked ? "1" : null });
      const learn = html("label", { class: "inline", title: `Make ${title} a parameter` }, box, "learn");
      return html("div", { class: "letter" }, html("b", {}, title), field, learn, slider);
    }));
  }
}
