// The Practice page. The address names the question, and the student's work stays in this browser.

import { control, find, html, offer, write } from "./dom.js";
import { Page } from "./page.js";
import { recall, remember } from "./storage.js";

/** @import {Fields} from "./address.js" */
/** @import {Ask} from "./engine.js" */
/** @typedef {{title: string, hint: string, working: string}} Question */
/**
 * @typedef {object} Work On one exercise.
 * @property {string} kind
 * @property {string[]} answers
 * @property {number[]} help For each answer: 1 once its hint has been seen, and 2 once its working has.
 * @property {boolean} [done] Whether every answer is right.
 * @property {boolean} [told] Whether any working was seen before then.
 */

const PAUSE = 1200; // ms without typing, after which an answer is taken to be finished
const MOST_KEPT = 1000; // exercises
const SIGNS = new Map([["correct", "✓"], ["follows", "→"], ["wrong", "✗"], ["guessed", "✗"], ["unreadable", "?"]]);
const UNSOLVED = { solved: null, step: null, view: null, predict: null };

export class PracticePage extends Page {
  /** @type {Fields} The exercise on show. */
  #asked = {};
  /** @type {Work} */
  #work = { kind: "", answers: [], help: [] };
  #timer = 0;

  /**
   * @param {Ask} ask
   * @param {any} catalogue
   */
  constructor(ask, catalogue) {
    super("practice", ask, catalogue);
    offer(this.find("[name=kind]"), Object.keys(catalogue.kinds), Object.values(catalogue.kinds));
    this.find(".another").onclick = () => this.#another(this.fields.kind);
    this.find(".solve").onclick = () => this.change(this.fields.solved ? UNSOLVED : { solved: "1" }, true);
  }

  /**
   * @override
   * @param {Fields} fields
   * @param {unknown} extra
   */
  open(fields, extra) {
    super.open({ ...this.catalogue.first, ...(Object.keys(fields).length ? fields : recall("exercise")) }, extra);
    this.note({}); // a bare address means the latest question, so Back and a link need this one named
  }

  /**
   * @override
   * @param {string} name
   * @param {string} value
   * @param {boolean} chosen
   */
  typed(name, value, chosen) {
    if (name === "kind") this.#another(value);
    else super.typed(name, value, chosen);
  }

  /** @override */
  async draw() {
    const { fields } = this;
    const own = fields.kind === "formula";
    /** @type {Fields} */
    const asked = { kind: fields.kind, seed: fields.seed, ...(own && { f: fields.f ?? "" }) };
    this.find(".own").hidden = !own;
    if (keyOf(asked) !== keyOf(this.#asked)) this.#pose(asked, await this.ask("pose", asked));
    const steps = fields.solved ? await this.ask("steps", fields) : null;
    this.playIfAny(steps, fields);
    write(this.find(".solve"), steps ? "Back to the question" : "Worked solution");
    if (steps) {
      this.#work.told ||= !this.#work.done;
      this.#keep();
    }
    await this.#mark();
  }

  /**
   * The next exercise of a kind that has not been started here.
   * @param {string} kind
   */
  #another(kind) {
    const f = kind === "formula" ? this.fields.f ?? this.catalogue.formula : null;
    const started = recall("work") ?? {};
    let seed = kind === this.fields.kind ? Number(this.fields.seed) + 1 || 1 : 1;
    while (keyOf({ kind, seed: String(seed), f }) in started) seed += 1;
    this.change({ ...UNSOLVED, kind, f, seed: String(seed) }, true);
    this.fill();
  }

  /**
   * @param {Fields} asked
   * @param {{statement: string[], picture: string, questions: Question[]}} exercise
   */
  #pose(asked, { statement, picture, questions }) {
    const goOn = document.activeElement === this.find(".another");
    this.#asked = asked;
    this.#work = recall("work")?.[keyOf(asked)] ?? { kind: asked.kind, answers: [], help: [] };
    remember("exercise", asked);
    this.find(".prompt").replaceChildren(...statement.map(sentence));
    const image = html("img", { alt: "The graph, to be filled in", src: `data:image/svg+xml,${encodeURIComponent(picture)}` });
    image.onload = () => image.style.setProperty("--width", `${image.naturalWidth}`);
    this.find(".sheet").replaceChildren(image);
    this.find(".answers").replaceChildren(...questions.map((question, i) => this.#blank(question, i)));
    this.root.classList.add("drawn");
    this.#count();
    if (goOn && matchMedia("(pointer: fine)").matches) this.find(".blank input").focus();
    else if (goOn) this.root.scrollIntoView();
  }

  /**
   * @param {Question} question
   * @param {number} i
   */
  #blank({ title, hint, working }, i) {
    const work = this.#work;
    const input = html("input", { id: `answer${i}`, autocomplete: "off", autocapitalize: "off", enterkeyhint: "next" });
    const button = html("button", { class: "quiet" });
    const help = html("div", { class: "help" }, sentence(hint), sentence(working));
    const row = html("div", { class: "blank" },
      html("label", { for: input.id }, `${title} =`), input, html("b", { role: "img" }), button,
      html("p", { class: "comment", role: "status" }), help);
    const mark = () => this.inTurn(() => this.#mark());

    input.value = work.answers[i] ?? "";
    input.oninput = () => {
      work.answers[i] = input.value;
      this.#keep();
      clearTimeout(this.#timer);
      this.#timer = setTimeout(mark, PAUSE);
    };
    input.onchange = mark;
    input.onkeydown = async ({ key }) => {
      if (key !== "Enter") return;
      await mark();
      if (document.activeElement !== input || !["correct", "follows"].includes(row.dataset.status ?? "")) return;
      (row.nextElementSibling?.querySelector("input") ?? this.find(".another")).focus();
    };

    const showHelp = () => {
      const seen = work.help[i] ?? 0;
      row.dataset.help = String(seen);
      button.textContent = seen ? "Show" : "Hint";
      button.disabled = seen === 2;
    };
    button.onclick = () => {
      work.help[i] = (work.help[i] ?? 0) + 1;
      work.told ||= work.help[i] === 2 && !work.done;
      this.#keep();
      showHelp();
    };
    showHelp();
    return row;
  }

  async #mark() {
    const work = this.#work;
    const answers = work.answers.map((answer, i) => [`answer.${i}`, answer ?? ""]).filter(Boolean);
    const { marks, score, done } = await this.ask("mark", { ...this.#asked, ...Object.fromEntries(answers) });
    this.root.querySelectorAll(".blank").forEach((row, i) => {
      const { status, comment } = marks[i];
      row.setAttribute("data-status", status);
      write(find(row, "b"), SIGNS.get(status) ?? "");
      find(row, "b").ariaLabel = status;
      write(find(row, ".comment"), comment);
    });
    write(this.find(".score"), score);
    if (done === Boolean(work.done)) return;
    work.done = done;
    this.#keep();
  }

  /** Another tab may have added work of its own, so what is stored is read afresh. */
  #keep() {
    const all = Object.entries({ ...recall("work"), [keyOf(this.#asked)]: this.#work });
    remember("work", Object.fromEntries(all.slice(-MOST_KEPT)));
    this.#count();
  }

  #count() {
    /** @type {Work[]} */
    const done = Object.values(recall("work") ?? {}).filter((work) => work.done);
    const alike = done.filter(({ kind }) => kind === control(this.root, "[name=kind]").value);
    const alone = alike.filter(({ told }) => !told);
    const tally = `Solved: ${alike.length} of this kind (${alone.length} unaided), ${done.length} in all`;
    write(this.find(".tally"), done.length ? tally : "Your progress stays in this browser.");
  }
}

/** @param {string} line  Words and mathematics, as Python has marked them up. */
function sentence(line) {
  return Object.assign(html("div", { class: "sentence" }), { innerHTML: line });
}

/** @param {Record<string, string | null>} exercise */
function keyOf({ kind, seed, f }) {
  return JSON.stringify([kind, seed, f ?? ""]);
}
