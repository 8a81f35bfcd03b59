// What the four pages share: a display that follows their fields, which state.js holds.

import { control, echo, find, offer, write } from "./dom.js";
import { Problem } from "./engine.js";
import { forScreen, valueOf } from "./numbers.js";
import { tr } from "./player/language.js";
import { mount } from "./player/player.js";
import { fieldsOf, split, update } from "./state.js";

/** @import {Fields} from "./state.js" */
/** @import {Ask} from "./engine.js" */
/** @typedef {{title: string, story: string, fields: Fields}} Example */

/** The fields that say where the player is, each removed. */
export const NO_PLACE = { view: null, step: null, reveals: null, paths: null };

export class Page {
  /** @type {Promise<void>} */
  #queue = Promise.resolve();
  #jobs = 0;
  #view = "";
  #justOpened = false;
  #redrawWaits = false;
  #longestFormula = ""; // since the last fresh start
  /** @type {Map<string, {question: string, reply: any}>} The last reply to each call that seldom changes. */
  #replies = new Map();

  /**
   * @param {string} name
   * @param {Ask} ask
   * @param {any} catalogue This page's examples and choices, from Python.
   */
  constructor(name, ask, catalogue) {
    this.name = name;
    this.catalogue = catalogue;
    this.root = find(document, `main[data-page=${name}]`);
    /** @type {Ask} */
    this.ask = (call, fields) => ask(`${name}.${call}`, fields);
    this.player = mount(this.find(".steps"), {
      load: (/** @type {string} */ view) => this.ask("steps", { ...this.shown, whole: view }),
      onplace: () => this.#notePlace(),
      keys: window, // so that a presenter's clicker works with no click first
    });
    /** @type {Fields} The fields behind the steps on show: the last good ones. */
    this.shown = {};
    this.root.addEventListener("input", ({ target }) => {
      const input = /** @type {HTMLInputElement} */ (target);
      if (input.name) this.typed(input.name, valueOf(input), target instanceof HTMLSelectElement);
    });
    if (catalogue.examples) this.#offerExamples(catalogue.examples);
  }

  /** @param {string} selector */
  find(selector) {
    return find(this.root, selector);
  }

  get fields() {
    return fieldsOf(this.name);
  }

  /** Whether the fields have changed since the job under way asked Python. */
  get stale() {
    return this.#redrawWaits;
  }

  /** Show the fields, which may all be new. */
  open() {
    const { own, shared } = split(this.fields);
    update(this.name, { ...this.completed(own), ...shared });
    this.root.hidden = false;
    this.#justOpened = true;
    this.#longestFormula = this.fields.f ?? "";
    this.fill();
    this.redraw();
  }

  /**
   * A link's fields, with those that it may leave out. One with none stands for the first example.
   * @param {Fields} fields
   * @returns {Fields}
   */
  completed(fields) {
    return Object.keys(fields).length ? fields : this.catalogue.first;
  }

  close() {
    this.rest();
    this.root.hidden = true;
    this.player.pause();
  }

  /** Stop anything that is under way. */
  rest() {}

  /** What Save can give of the screen as it is. */
  get formats() {
    return ["svg", "tex", ...(this.find(".steps").offsetParent ? ["html"] : [])];
  }

  /**
   * The text of a file. After a mistake, the last good steps are still those on show.
   * @param {string} format
   * @returns {Promise<string>}
   */
  saved(format) {
    const place = this.formats.includes("html") ? { ...this.shown, ...this.#place, view: this.#view } : this.fields;
    return this.ask("save", { ...merged({}, place), format });
  }

  /** Put the fields into the controls. */
  fill() {
    for (const node of this.root.querySelectorAll("[name]")) {
      const input = /** @type {HTMLInputElement} */ (node);
      const value = this.fields[input.name] ?? input.dataset.default ?? "";
      const isTyped = input === document.activeElement && valueOf(input) === value;
      if (!isTyped && !("worded" in input.dataset)) input.value = forScreen(value);
      if (input instanceof HTMLTextAreaElement) echo(input, null);
    }
    this.#nameExample();
  }

  /**
   * Fill the controls that are marked data-worded with Python's words for their fields, such as
   * a long number cut short. What is being typed stays as it is.
   * @param {Fields} words
   */
  fillWorded(words) {
    if (this.stale) return;
    for (const node of this.root.querySelectorAll("[data-worded]")) {
      const input = /** @type {HTMLInputElement} */ (node);
      const isTyped = input === document.activeElement && valueOf(input) === this.fields[input.name];
      if (!isTyped && input.name in words && input.value !== forScreen(words[input.name])) input.value = forScreen(words[input.name]);
    }
  }

  /**
   * The user has changed a control.
   * @param {string} name
   * @param {string} value
   * @param {boolean} chosen From a list, and so worth an entry in the history.
   */
  typed(name, value, chosen) {
    const input = this.root.querySelector(`textarea[name="${CSS.escape(name)}"]`);
    if (input instanceof HTMLTextAreaElement) echo(input, null);
    if (name !== "f") return this.change({ [name]: value }, chosen);

    // What was set for one formula says nothing about another, so that starts afresh.
    const isAnother = !isEditOf(this.#longestFormula, value);
    if (isAnother || value.length >= this.#longestFormula.length) this.#longestFormula = value;
    if (!isAnother) return this.change({ f: value });
    const settings = Object.keys(this.fields).filter((field) => /^(at|learn|claim)\.|^rate$/.test(field));
    this.#justOpened = true;
    this.change({ ...Object.fromEntries(settings.map((field) => [field, null])), ...NO_PLACE, f: value }, true);
    this.fill();
  }

  /**
   * Change some fields and redraw. A change to null removes the field.
   * @param {Record<string, string | null>} changes
   * @param {boolean} entry Whether Back should undo it.
   */
  change(changes, entry = false) {
    this.note(changes, entry);
    this.#nameExample();
    this.redraw();
  }

  /**
   * Change fields that the display already reflects.
   * @param {Record<string, string | null>} changes
   * @param {boolean} entry
   */
  note(changes, entry = false) {
    update(this.name, merged(this.fields, changes), entry);
  }

  /** However many changes come while Python is busy, one more redraw catches up with them all. */
  redraw() {
    if (this.#redrawWaits) return;
    this.#redrawWaits = true;
    this.inTurn(() => {
      this.#redrawWaits = false;
      return this.draw();
    });
  }

  /**
   * Like `ask`, unless the fields are the same as last time.
   * @param {string} call
   * @param {Fields} fields
   */
  async askOnce(call, fields) {
    const question = JSON.stringify(fields);
    if (this.#replies.get(call)?.question !== question) this.#replies.set(call, { question, reply: await this.ask(call, fields) });
    return this.#replies.get(call)?.reply;
  }

  /** Ask Python about the present fields, and show the reply. */
  async draw() {}

  /**
   * Jobs run one at a time and in order, so an older reply can never overwrite a newer one.
   * @param {() => Promise<void>} job
   */
  inTurn(job) {
    this.#jobs += 1;
    this.root.ariaBusy = "true";
    this.#queue = this.#queue.then(async () => {
      try {
        await job();
        this.#report(null);
      } catch (error) {
        if (!(error instanceof Problem)) reportError(error);
        else if (!this.stale) this.#report(error);
      }
      this.#jobs -= 1;
      this.root.ariaBusy = String(this.#jobs > 0);
    });
    return this.#queue;
  }

  /**
   * Give the player new steps. It keeps its place, unless the address has moved to another.
   * @param {import("./player/data.js").ViewData} data
   * @param {Fields} fields Those that the steps were made from.
   */
  play(data, fields) {
    const { step, reveals, paths } = this.fields;
    const predict = Boolean(this.fields.predict);
    const place = { step: (parseInt(step) || 1) - 1, hidden: predict ? Number(reveals ?? Infinity) || 0 : 0, paths };
    this.shown = fields;
    this.#view = data.view;
    this.root.classList.add("drawn");
    this.root.classList.toggle("predicting", predict);
    const stays = !this.#justOpened && place.step === this.player.place.step;
    this.player.show(data, stays ? { predict, paths } : { ...place, predict });
    if (this.stale) return; // newer steps are on their way
    this.#justOpened = false;
    if (place.step !== this.player.place.step) this.#notePlace();
  }

  /**
   * For a page that has the player only some of the time: show it with these steps, or put it away.
   * @param {import("./player/data.js").ViewData | null} data
   * @param {Fields} fields
   */
  playIfAny(data, fields) {
    const appears = data && !this.root.matches(".stepping");
    this.root.classList.toggle("stepping", data !== null);
    if (data) this.play(data, fields);
    else this.player.pause();
    if (appears) this.find(".steps").scrollIntoView({ block: "nearest", behavior: "smooth" });
  }

  /** A view goes into the address only once it is chosen, since the best one depends on the graph. */
  #notePlace() {
    const { view, predict } = this.player.place;
    /** @type {Fields} */
    const chosen = view === this.#view ? {} : { view };
    this.#view = view;
    this.root.classList.toggle("predicting", predict);
    this.note({ ...chosen, ...this.#place });
  }

  get #place() {
    const { step, predict, hidden, paths } = this.player.place;
    return { step: String(step + 1), predict: predict ? "1" : null, reveals: predict ? String(hidden) : null, paths: paths || null };
  }

  /** @param {Problem | null} problem */
  #report(problem) {
    for (const node of this.root.querySelectorAll("[name]")) {
      const wrong = node.getAttribute("name") === problem?.field;
      node.ariaInvalid = wrong ? "true" : null;
      if (node instanceof HTMLTextAreaElement) echo(node, wrong ? problem.position : null);
    }
    this.root.classList.toggle("mistaken", problem !== null);
    const isInLink = problem?.field && !this.root.querySelector("[aria-invalid]");
    const where = isInLink ? tr("The mistake is in the link’s “{field}”.", { field: problem.field }) : "";
    write(this.find(".problem"), `${where} ${problem?.message ?? ""}`.trim());
  }

  /** @param {Example[]} examples */
  #offerExamples(examples) {
    const select = control(this.root, ".examples");
    offer(select, ["", ...examples.map((_, i) => String(i))], [tr("Choose…"), ...examples.map(({ title }) => title)]);
    select.onchange = () => {
      if (!select.value) return;
      this.rest();
      update(this.name, { ...examples[Number(select.value)].fields, ...split(this.fields).shared }, true);
      this.open();
    };
  }

  /**
   * Whether the page still shows this example, though its numbers may have moved.
   * @param {Example} example
   */
  shows(example) {
    return example.fields.f === this.fields.f;
  }

  /** @returns {Example | undefined} */
  get example() {
    return this.catalogue.examples?.find((/** @type {Example} */ example) => this.shows(example));
  }

  #nameExample() {
    if (!this.catalogue.examples) return;
    const select = /** @type {HTMLSelectElement} */ (this.find(".examples"));
    select.selectedIndex = this.catalogue.examples.indexOf(this.example) + 1;
    write(this.find(".story"), this.example?.story ?? "");
  }
}

/**
 * @param {Fields} fields
 * @param {Record<string, string | null>} changes A change to null removes the field.
 */
function merged(fields, changes) {
  const entries = Object.entries({ ...fields, ...changes }).filter(([, value]) => value !== null);
  return /** @type {Fields} */ (Object.fromEntries(entries));
}

/**
 * Whether at least half of the old text still stands, at the start and the end of the new one.
 * @param {string} old
 * @param {string} text
 */
function isEditOf(old, text) {
  const most = Math.min(old.length, text.length);
  let [start, end] = [0, 0];
  while (start < most && old[start] === text[start]) start += 1;
  while (start + end < most && old.at(-1 - end) === text.at(-1 - end)) end += 1;
  return 2 * (start + end) >= old.length;
}
