// The Check page: a claimed derivative for each letter, the verdict, and the error against the step.

import { Chart } from "./chart.js";
import { html } from "./dom.js";
import { fieldOf, gridOf, outline, wordsOf } from "./letters.js";
import { Page } from "./page.js";
import { tr } from "./player/language.js";
import { typeset } from "./player/markup.js";

/** @import {Letter} from "./letters.js" */
/** @import {Ask} from "./engine.js" */
/** @typedef {{verdict: string, heading: string, sentences: string[]}} Verdict */

export class CheckPage extends Page {
  #chart = new Chart(this.find(".chart"), { x: tr("step"), logX: true });
  #letters = "";

  /**
   * @param {Ask} ask
   * @param {any} catalogue
   */
  constructor(ask, catalogue) {
    super("check", ask, catalogue);
  }

  /**
   * @override
   * @param {import("./page.js").Example} example
   */
  shows({ fields }) {
    return Object.entries(fields).every(([name, value]) => this.fields[name] === value);
  }

  /** @override */
  async draw() {
    const { fields } = this;
    // What a claim says changes neither the letters nor the steps.
    const unclaimed = Object.fromEntries(Object.entries(fields).map(([name, text]) => [name, name.startsWith("claim.") ? "" : text]));
    /** @type {Letter[]} */
    const letters = await this.askOnce("letters", unclaimed);
    this.#list(letters);
    this.fillWorded(wordsOf(letters));
    this.play(await this.askOnce("steps", unclaimed), fields);
    const { reading, verdicts, curves } = await this.ask("judge", fields);
    const cards = /** @type {Verdict[]} */ (verdicts).map(({ verdict, heading, sentences }) =>
      html("div", { class: "verdict", "data-verdict": verdict },
        html("h2", {}, heading), ...sentences.map((sentence) => html("p", {}, sentence))));
    this.find(".reading").replaceChildren(tr("Read as"), ...reading.map((/** @type {any} */ line) => typeset(line)));
    this.find(".verdicts").replaceChildren(...(cards.length ? cards : [tr("Type a derivative above, and it is checked at once.")]));
    /** @type {{kind: string, name: string, points: number[][]}[]} */
    const series = curves.map((/** @type {object} */ curve, /** @type {number} */ i) => ({ ...curve, kind: `line${i % 3}` }));
    this.find("figure").hidden = series.length === 0;
    this.#chart.show(series);
    this.find(".key").replaceChildren(...series.map(({ kind, name }) => html("span", { class: kind }, name)));
  }

  /** @param {Letter[]} letters */
  #list(letters) {
    const names = outline(letters);
    if (names === this.#letters) return;
    this.#letters = names;
    this.find(".claims").replaceChildren(...letters.map((letter) => {
      const { name, title, grid, isFunction } = letter;
      const plain = { spellcheck: "false", autocapitalize: "off", autocorrect: "off", autocomplete: "off" };
      const claim = html("textarea", { ...plain, name: `claim.${name}`, rows: 1, placeholder: tr("a formula or a number") });
      const typed = html("span", { class: "typed" }, html("span", { "aria-hidden": "true" }), claim);
      const at = html("label", { class: "inline" }, grid ? tr("Shape of {name}", { name: title }) : tr("at {name} =", { name: title }), fieldOf(letter));
      const asked = html("label", { class: "inline" }, tr("Derivative by {name}", { name: title }), typed);
      return html("div", { class: "claim" }, ...(isFunction ? [] : [asked]), at, ...(grid ? [gridOf(grid)] : []));
    }));
    this.fill();
  }
}
