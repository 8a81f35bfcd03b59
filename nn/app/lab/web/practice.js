// The Practice page. The address names the question, and the student's work stays in this browser.

import { control, find, html, offer, write } from "./dom.js";
import { NO_PLACE, Page } from "./page.js";
import { tr } from "./player/language.js";
import { recall, remember } from "./storage.js";

/** @import {Fields} from "./state.js" */
/** @import {Ask} from "./engine.js" */
/** @typedef {{title: string, hint: string, working: string}} Question */
/**
 * @typedef {object} Work On one exercise.
 * @property {string} kind
 * @property {string[]} answers
 * @property {number[]} help For each answer: 1 once its hint has been seen, and 2 once its working has.
 * @property {boolean} [done] Whether every answer is right.
 * @property {boolean} [told] Whether any hint or working was seen before then.
 */

const PAUSE = 1200; // ms without typing, after which an answer is taken to be finished
const MOST_KEPT = 1000; // exercises
const SIGNS = new Map([["correct", "✓"], ["follows", "→"], ["wrong", "✗"], ["guessed", "✗"], ["unreadable", "?"]]);
const UNSOLVED = { ...NO_PLACE, solved: null, predict: null };

export class PracticePage extends Page {
  /** @type {Fields} The exercise on show. */
  #asked = {};
  /** @type {Question[]} */
  #questions = [];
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
    addEventListener("storage", () => this.root.hidden || this.redraw()); // another tab has been at work
  }

  /**
   * @override
   * @param {Fields} fields
   */
  completed(fields) {
    const given = Object.keys(fields).length ? fields : recall("exercise");
    return { ...this.catalogue.first, ...(given?.f && { kind: "formula" }), ...given };
  }

  /**
   * @override
   * @param {string} name
   * @param {string} value
   * @param {boolean} chosen
   */
  typed(name, value, chosen) {
    if (name === "kind") return this.#another(value);
    this.note({ ...UNSOLVED, ...(name === "f" && { typed: "1" }) });
    super.typed(name, value, chosen);
  }

  /** @override */
  async draw() {
    const { fields } = this;
    const own = fields.kind?.endsWith("formula");
    /** @type {Fields} */
    const asked = { kind: fields.kind, seed: fields.seed, ...(own && { f: fields.f ?? "", typed: fields.typed ?? "" }) };
    this.find(".own").hidden = !own;
    if (keyOf(asked) !== keyOf(this.#asked)) this.#pose(asked, await this.ask("pose", asked));
    this.#showWork();
    const steps = fields.solved ? await this.ask("steps", fields) : null;
    this.playIfAny(steps, fields);
    write(this.find(".solve"), steps ? tr("Back to the question") : tr("Worked solution"));
    if (steps) this.#amend((work) => (work.told ||= !work.done));
    await this.#mark();
  }

  /**
   * The next exercise of a kind that has not been started here.
   * @param {string} kind
   */
  #another(kind) {
    const f = kind.endsWith("formula") ? this.fields.f ?? this.catalogue.formula : null;
    const started = recall("work") ?? {};
    let seed = kind === this.fields.kind ? Number(this.fields.seed) + 1 || 1 : 1;
    while (keyOf({ kind, seed: String(seed), f }) in started) seed += 1;
    this.change({ ...UNSOLVED, kind, f, seed: String(seed) }, true);
    this.fill();
  }

  /**
   * @param {Fields} asked
   * @param {{statement: string[], advice: string, picture: string, description: string, questions: Question[]}} exercise
   */
  #pose(asked, { statement, advice, picture, description, questions }) {
    const goOn = document.activeElement === this.find(".another");
    this.#asked = asked;
    this.#questions = questions;
    remember("exercise", asked);
    this.find(".prompt").replaceChildren(...statement.map(sentence));
    write(this.find(".advice"), advice);
    const image = html("img", { alt: description, src: `data:image/svg+xml,${encodeURIComponent(picture)}` });
    image.onload = () => image.style.setProperty("--width", `${image.naturalWidth}`);
    this.find(".sheet").replaceChildren(image);
    this.find(".answers").replaceChildren(...questions.map((question, i) => this.#blank(question, i)));
    this.root.classList.add("drawn");
    if (goOn && matchMedia("(pointer: fine)").matches) this.find(".blank input").focus();
    else if (goOn) this.root.scrollIntoView();
  }

  /**
   * @param {Question} question
   * @param {number} i
   */
  #blank({ title }, i) {
    const input = html("input", { id: `answer${i}`, autocomplete: "off", autocapitalize: "off", enterkeyhint: "next" });
    const button = html("button", { class: "quiet" });
    const help = html("div", { class: "help", "aria-live": "polite" });
    const row = html("div", { class: "blank" },
      html("label", { for: input.id }, `${title} =`), input, html("b", { "aria-hidden": "true" }), button,
      html("p", { role: "status" }, html("span", { class: "unseen" }), " ", html("span", { class: "comment" })), help);
    const mark = () => this.inTurn(() => this.#mark());

    input.oninput = () => {
      this.#amend((work) => (work.answers[i] = input.value));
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

    button.onclick = () => this.#amend((work) => {
      work.help[i] = Math.min((work.help[i] ?? 0) + 1, 2);
      work.told ||= !work.done;
    });
    return row;
  }

  /** @returns {Work} */
  get #work() {
    return recall("work")?.[keyOf(this.#asked)] ?? { kind: this.#asked.kind, answers: [], help: [] };
  }

  /**
   * Change one thing in the work as it is stored now, so that what another tab has added stays.
   * @param {(work: Work) => unknown} change
   */
  #amend(change) {
    const work = this.#work;
    change(work);
    const all = Object.entries({ ...recall("work"), [keyOf(this.#asked)]: work });
    remember("work", Object.fromEntries(all.slice(-MOST_KEPT)));
    this.#showWork();
  }

  #showWork() {
    const { answers, help } = this.#work;
    this.root.querySelectorAll(".blank").forEach((row, i) => {
      const [input, button, box] = [control(row, "input"), find(row, "button"), find(row, ".help")];
      const { title: name, hint, working } = this.#questions[i];
      const seen = help[i] ?? 0;
      if (input.value !== (answers[i] ?? "")) input.value = answers[i] ?? "";
      write(button, seen ? tr("Show") : tr("Hint"));
      button.setAttribute("aria-label", seen ? tr("Show the working for {name}", { name }) : tr("Hint for {name}", { name }));
      button.setAttribute("aria-disabled", String(seen === 2));
      const lines = this.fields.solved ? [working] : [hint, working].slice(0, seen);
      if (box.dataset.lines !== lines.join()) box.replaceChildren(...lines.map(sentence));
      box.dataset.lines = lines.join();
    });
    this.#count();
  }

  async #mark() {
    const work = this.#work;
    const answers = work.answers.map((answer, i) => [`answer.${i}`, answer ?? ""]).filter(Boolean);
    const { marks, score, done } = await this.ask("mark", { ...this.#asked, ...Object.fromEntries(answers) });
    this.root.querySelectorAll(".blank").forEach((row, i) => {
      const { status, spoken, comment } = marks[i];
      row.setAttribute("data-status", status);
      write(find(row, "b"), SIGNS.get(status) ?? "");
      write(find(row, ".unseen"), spoken);
      write(find(row, ".comment"), comment);
    });
    write(this.find(".score"), score);
    const isCurrent = String(work.answers) === String(this.#work.answers);
    if (isCurrent && done !== Boolean(this.#work.done)) this.#amend((stored) => (stored.done = done));
  }

  #count() {
    /** @type {Work[]} */
    const done = Object.values(recall("work") ?? {}).filter((work) => work.done);
    const alike = done.filter(({ kind }) => kind === control(this.root, "[name=kind]").value);
    const alone = alike.filter(({ told }) => !told);
    const counts = { alike: alike.length, unaided: alone.length, all: done.length };
    const tally = tr("Solved: {alike} of this kind ({unaided} unaided), {all} in all", counts);
    write(this.find(".tally"), done.length ? tally : tr("Your progress stays in this browser."));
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
