// The Formula page: a field and a slider for each letter, the steps, and the derivatives.

import { control, html, set, write } from "./dom.js";
import { fieldOf, gridOf, outline, wordsOf } from "./letters.js";
import { forScreen } from "./numbers.js";
import { Page } from "./page.js";
import { tr } from "./player/language.js";
import { typeset } from "./player/markup.js";

/** @import {Fields} from "./state.js" */
/** @import {Ask} from "./engine.js" */
/** @import {Letter} from "./letters.js" */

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
    const letters = html("label", { class: "inline in-letters" }, this.#box("letters"), tr("In letters, with no numbers"));
    this.find(".letters").before(letters);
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
    this.#showDerivatives(this.catalogue.derivatives);
    this.#show(this.catalogue.shown, this.fields);
  }

  /** @override */
  fill() {
    super.fill();
    for (const box of this.root.querySelectorAll("input")) {
      if (box.type === "checkbox") box.checked = Boolean(this.fields[box.dataset.field ?? ""]);
    }
  }

  /** @override */
  async draw() {
    const { fields } = this;
    this.#updated = null;
    // Python works the derivatives out while the steps are being drawn.
    const [shown, derivatives] = ["show", "derivatives"].map((call) => this.ask(call, fields));
    derivatives.catch(() => {}); // a mistake is reported once
    const reply = await shown.catch(async (problem) => {
      this.#list(await this.ask("letters", fields)); // the mistake may be mended in one of their fields
      throw problem;
    });
    if (!this.stale) this.#updated = reply.updated;
    this.#show(reply, fields);
    this.#showDerivatives(await derivatives);
  }

  /** @param {string[]} lines */
  #showDerivatives(lines) {
    this.find(".derivatives").replaceChildren(...lines.map((line) => typeset(line)));
  }

  /**
   * @param {any} reply
   * @param {Fields} fields
   */
  #show({ letters, advice, steps, point }, fields) {
    write(this.find(".advice"), advice);
    this.#list(letters);
    this.root.querySelectorAll(".letter:has([type=range])").forEach((row, i) => {
      const slider = control(row, "[type=range]");
      if (i >= point.length || (slider === document.activeElement && slider.value === this.fields[control(row, "[name]").name])) return;
      const reach = Math.abs(point[i]) <= 5 ? 5 : 10 ** Math.ceil(Math.log10(Math.abs(point[i])));
      set(slider, { min: -reach, max: reach, step: reach / 100 }).value = point[i];
    });
    this.play(steps, fields); // last, since it measures the room that is left
  }

  /** @param {Letter[]} letters */
  #list(letters) {
    if (outline(letters) !== outline(this.#letters)) this.#makeFields(letters);
    this.fillWorded(wordsOf(letters));
  }

  /** @param {Letter[]} letters */
  #makeFields(letters) {
    this.#letters = letters;
    const typing = /** @type {HTMLInputElement | null} */ (this.root.querySelector(".letters :focus"));
    this.find(".letters").replaceChildren(...letters.map((letter) => this.#row(letter)));
    // A new shape brings new fields, and must not take the caret away.
    const fields = [...this.root.querySelectorAll("input")];
    if (typing?.name) fields.find(({ name }) => name === typing.name)?.focus();
  }

  /** @param {Letter} letter */
  #row(letter) {
    const { name, title, grid, isFunction } = letter;
    const field = fieldOf(letter);
    const row = html("div", { class: grid ? "letter array" : "letter" }, html("b", {}, title), field);
    if (isFunction) return row;
    const box = this.#box(`learn.${name}`);
    box.ariaLabel = tr("Learn {name}", { name: title });
    row.append(html("label", { class: "inline", title: tr("Make {name} a parameter", { name: title }) }, box, tr("learn")));
    const slider = html("input", { type: "range", "aria-label": tr("Slide {name}", { name: title }) });
    slider.oninput = () => {
      field.value = forScreen(slider.value);
      this.change({ [field.name]: slider.value });
    };
    row.append(grid ? gridOf(grid) : slider);
    return row;
  }

  /** @param {string} field */
  #box(field) {
    const box = html("input", { type: "checkbox", "data-field": field });
    box.checked = Boolean(this.fields?.[field]);
    box.onchange = () => this.change({ [field]: box.checked ? "1" : null });
    return box;
  }
}
