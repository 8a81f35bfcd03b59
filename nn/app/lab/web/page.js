// What the four pages share: fields that live in the address, and a display that follows them.

import { addressOf, pushAddress, replaceAddress } from "./address.js";
import { brief, control, echo, find, offer, write } from "./dom.js";
import { Problem } from "./engine.js";
import { mount } from "./player/player.js";

/** @import {Fields} from "./address.js" */
/** @import {Ask} from "./engine.js" */
/** @typedef {{title: string, story: string, fields: Fields}} Example */

export class Page {
  /** @type {Fields} */
  fields = {};
  /** @type {any} What outlives a reload but is no part of a link. */
  extra = null;
  /** Counts the changes to what Python is asked, so that a reply can tell that it is stale. */
  version = 0;

  /** @type {Promise<void>} */
  #queue = Promise.resolve();
  #jobs = 0;
  #view = "";
  #justOpened = false;
  #redrawWaits = false;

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
      const { name, value } = /** @type {HTMLInputElement} */ (target);
      if (name) this.typed(name, value, target instanceof HTMLSelectElement);
    });
    if (catalogue.examples) this.#offerExamples(catalogue.examples);
  }

  /** @param {string} selector */
  find(selector) {
    return find(this.root, selector);
  }

  get address() {
    return addressOf(this.name, this.fields);
  }

  /**
   * Take up an address. One with no fields stands for the first example.
   * @param {Fields} fields
   * @param {unknown} extra
   */
  open(fields, extra) {
    this.root.hidden = false;
    this.fields = Object.keys(fields).length ? fields : { ...this.catalogue.first };
    this.extra = extra;
    this.#justOpened = true;
    this.version += 1;
    this.fill();
    this.redraw();
  }

  close() {
    this.root.hidden = true;
    this.player.pause();
  }

  /** Stop anything that is under way, and bring the address up to date. */
  rest() {}

  /** Put the fields into the controls. */
  fill() {
    for (const node of this.root.querySelectorAll("[name]")) {
      const input = /** @type {HTMLInputElement} */ (node);
      const value = this.fields[input.name] ?? input.dataset.default ?? "";
      if (input.value !== value) input.value = brief(value);
      if (input instanceof HTMLTextAreaElement) echo(input, null);
    }
    this.#nameExample();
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
    this.change({ [name]: value }, chosen);
  }

  /**
   * Change some fields and redraw. A change to null removes the field.
   * @param {Record<string, string | null>} changes
   * @param {boolean} entry Whether Back should undo it.
   */
  change(changes, entry = false) {
    this.version += 1;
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
    const merged = Object.entries({ ...this.fields, ...changes });
    this.fields = /** @type {Fields} */ (Object.fromEntries(merged.filter(([, value]) => value !== null)));
    if (!this.root.hidden) (entry ? pushAddress : replaceAddress)(this.address, this.extra);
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
      const version = this.version;
      try {
        await job();
        this.#report(null);
      } catch (error) {
        if (!(error instanceof Problem)) reportError(error);
        else if (version === this.version) this.#report(error);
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
    const step = (parseInt(this.fields.step) || 1) - 1;
    const predict = Boolean(this.fields.predict);
    this.shown = fields;
    this.#view = data.view;
    this.root.classList.add("drawn");
    this.root.classList.toggle("predicting", predict);
    const stays = !this.#justOpened && step === this.player.place.step;
    this.player.show(data, stays ? { predict } : { step, predict });
    if (fields !== this.fields) return; // newer steps are on their way
    this.#justOpened = false;
    if (step !== this.player.place.step) this.#notePlace();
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
    const { view, step, predict } = this.player.place;
    /** @type {Fields} */
    const chosen = view === this.#view ? {} : { view };
    this.#view = view;
    this.root.classList.toggle("predicting", predict);
    this.note({ ...chosen, step: String(step + 1), predict: predict ? "1" : null });
  }

  /** @param {Problem | null} problem */
  #report(problem) {
    for (const node of this.root.querySelectorAll("[name]")) {
      const wrong = node.getAttribute("name") === problem?.field;
      node.ariaInvalid = wrong ? "true" : null;
      if (node instanceof HTMLTextAreaElement) echo(node, wrong ? problem.position : null);
    }
    this.root.classList.toggle("mistaken", problem !== null);
    write(this.find(".problem"), problem?.message ?? "");
  }

  /** @param {Example[]} examples */
  #offerExamples(examples) {
    const select = control(this.root, ".examples");
    offer(select, ["", ...examples.map((_, i) => String(i))], ["Choose…", ...examples.map(({ title }) => title)]);
    select.onchange = () => {
      if (!select.value) return;
      this.rest();
      const fields = { ...examples[Number(select.value)].fields };
      pushAddress(addressOf(this.name, fields), null);
      this.open(fields, null);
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
