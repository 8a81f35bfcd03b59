// The player: a picture, a panel and buttons, showing steps that Python has already worked out.

import { Controls } from "./controls.js";
import { inspect } from "./inspect.js";
import { html, typeset } from "./markup.js";
import { Panel } from "./panel.js";
import { shareRoom } from "./room.js";
import { Stage } from "./stage.js";

/** @import { Place, ViewData } from "./data.js" */

/**
 * @typedef {object} Options
 * @property {(view: string) => ViewData | Promise<ViewData>} load  `player_data(steps, view)`.
 * @property {(place: Place) => void} [onplace]  Told each time that the user moves.
 * @property {HTMLElement | Window} [keys]  Where keys are heard; the player itself by default.
 */

const SECONDS_PER_STEP = 2.5;

/**
 * Put a player in an element, which it fills. It stays empty until `show` gives it data.
 * @param {HTMLElement} element
 * @param {Options} options
 */
export function mount(element, options) {
  return new Player(element, options);
}

export class Player {
  /**
   * @param {HTMLElement} host
   * @param {Options} options
   */
  constructor(host, options) {
    this.options = options;
    /** @type {ViewData | null} */
    this.data = null;
    this.step = 0;
    this.predict = false;
    this.hidden = 0; // the reveals still to come at this step
    this.anchor = { view: "", step: 0 }; // where the user last moved to, so that views go round
    /** @type {number[]} The box that has been clicked, its member, and perhaps one of its paths. */
    this.picked = [];
    this.timer = 0;
    this.requests = 0; // counts them, so that a late reply is dropped

    const byHand = (/** @type {(to: any) => unknown} */ act) => (/** @type {any} */ to = undefined) => {
      this.pause();
      act(to);
    };
    this.controls = new Controls({
      next: byHand(() => this.advance()),
      back: byHand(() => this.move(this.step - 1, false)),
      jump: byHand((step) => this.move(step, this.predict)),
      play: () => this.togglePlay(),
      predict: () => this.togglePredict(),
      view: byHand((name) => this.changeView(name)),
      dismiss: () => this.dismiss(),
    });
    this.stage = new Stage(byHand((box) => (this.picked[0] === box ? this.dismiss() : this.pick([box, 0]))));
    this.panel = new Panel();
    this.middle = html("div", "middle", this.stage.element, this.panel.element);
    this.element = html("div", "player", this.controls.header, this.middle, this.controls.footer, this.stage.list);
    this.element.tabIndex = -1;
    // After a click, Space must take a step, and not press the same button again.
    this.controls.header.addEventListener("click", ({ detail, target }) => {
      if (detail && target instanceof HTMLButtonElement) this.element.focus({ preventScroll: true });
    });
    host.replaceChildren(this.element);

    this.listening = new AbortController();
    (options.keys ?? this.element).addEventListener("keydown", (event) => {
      if (this.element.offsetParent) this.controls.press(/** @type {KeyboardEvent} */ (event));
    }, { signal: this.listening.signal });
    this.sizes = new ResizeObserver(() => this.arrange());
    this.sizes.observe(this.element);
  }

  /** @returns {Place} */
  get place() {
    return { view: this.data?.view ?? "", step: this.step, predict: this.predict, hidden: this.hidden, paths: this.picked.join(".") };
  }

  /**
   * Take new data. Unless a place is given, stay at the step that has the same title.
   * @param {ViewData} data
   * @param {Partial<Place>} [place]
   */
  show(data, place = {}) {
    const before = this.data?.steps ?? [];
    const alike = (/** @type {ViewData["steps"]} */ steps) =>
      steps.flatMap(({ title }, index) => (title === before[this.step]?.title ? [index] : []));
    const same = alike(data.steps)[alike(before).indexOf(this.step)] ?? this.step;
    const step = place.step ?? same;
    const stays = this.data !== null && step === same && (place.predict ?? this.predict) === this.predict;
    this.predict = place.predict ?? this.predict;
    this.take(data, step, place.hidden ?? (stays ? this.hidden : this.predict ? Infinity : 0));
    this.anchor = this.place;
    if (place.paths) this.pick(place.paths.split(".").map(Number));
  }

  /** @param {Partial<Place>} place */
  async go({ view, step, predict = this.predict }) {
    this.pause();
    const changes = predict !== this.predict;
    this.predict = predict;
    if (view !== undefined && view !== this.data?.view) await this.changeView(view);
    if (changes || (step ?? this.step) !== this.step) this.move(step ?? this.step, predict);
  }

  destroy() {
    this.pause();
    this.requests++;
    this.listening.abort();
    this.sizes.disconnect();
    this.element.remove();
  }

  // ---- Moving

  /**
   * @param {ViewData} data
   * @param {number} step
   * @param {number} hidden
   */
  take(data, step, hidden) {
    this.requests++;
    this.data = data;
    this.stage.load(data);
    this.controls.offer(data);
    if (this.element.clientWidth) shareRoom(this.element, this.middle, this.stage, data);
    this.settle(step, hidden);
    this.stage.follow(false);
  }

  /**
   * @param {number} step
   * @param {number} hidden  At most this many reveals are still to come.
   */
  settle(step, hidden) {
    if (!this.data) return;
    this.step = Math.max(0, Math.min(Math.trunc(step) || 0, this.data.steps.length - 1));
    this.hidden = Math.min(hidden, this.data.steps[this.step].reveals);
    this.picked = [];
    this.paint();
  }

  /**
   * @param {number} step
   * @param {boolean} hide
   */
  move(step, hide) {
    this.settle(step, hide ? Infinity : 0);
    this.anchor = this.place;
    this.options.onplace?.(this.place);
  }

  get isOver() {
    return !this.data || (this.step === this.data.steps.length - 1 && !this.hidden);
  }

  advance() {
    if (this.hidden) {
      this.settle(this.step, this.hidden - 1);
      this.options.onplace?.(this.place);
    } else if (!this.isOver) this.move(this.step + 1, this.predict);
    if (this.isOver) this.pause();
  }

  togglePlay() {
    if (this.timer) return this.pause();
    if (this.isOver) this.move(0, this.predict);
    this.timer = setInterval(() => this.advance(), 1000 * SECONDS_PER_STEP);
    this.updateControls();
  }

  pause() {
    clearInterval(this.timer);
    this.timer = 0;
    this.updateControls();
  }

  togglePredict() {
    this.predict = !this.predict;
    this.move(this.step, this.predict);
  }

  /**
   * The data of a view, or null if something newer has come in the meantime.
   * @param {string} view
   */
  async request(view) {
    const ticket = ++this.requests;
    const data = await this.options.load(view);
    return ticket === this.requests ? data : null;
  }

  /** @param {string} [name] */
  async changeView(name) {
    if (!this.data) return;
    const { view } = this.data;
    const views = Object.keys(this.data.views);
    name ??= views[(views.indexOf(view) + 1) % views.length];
    const data = name !== view && views.includes(name) && (await this.request(name));
    if (!data) return;
    const { view: from, step } = this.anchor;
    const [shown, asked] = from === data.view ? [step, step] : (data.places?.[from]?.[step] ?? [0, 0]);
    this.take(data, this.predict ? asked : shown, this.predict ? Infinity : 0);
    this.options.onplace?.(this.place);
  }

  // ---- A box that has been clicked

  /** @param {number[]} picked */
  async pick(picked) {
    if (!this.data?.boxes[picked[0]]) return;
    const data = this.data.paths ? this.data : await this.request(this.data.view);
    if (!data) return;
    this.data = data;
    this.picked = picked;
    this.paint();
    this.options.onplace?.(this.place);
  }

  dismiss() {
    if (this.element.querySelector(".shape:focus")) this.element.focus({ preventScroll: true });
    this.settle(this.step, this.hidden);
    this.options.onplace?.(this.place);
  }

  // ---- Showing

  paint() {
    const { data, hidden } = this;
    if (!data) return;
    const step = data.steps[this.step];
    const hide = !hidden ? [] : hidden === step.reveals ? ["slope", "answer"] : ["answer"];
    this.stage.draw([
      ...data.steps.slice(0, this.step).flatMap(({ slopes, answers }) => [...slopes, ...answers]),
      ...(hide.includes("slope") ? [] : step.slopes),
      ...(hidden ? [] : step.answers),
    ]);
    const done = data.steps.slice(0, hidden ? this.step : this.step + 1);
    this.stage.describe(done.flatMap(({ words }) => words));
    this.updateControls();
    if (this.picked.length) {
      inspect(data, this.picked, done, this.predict, this.stage, this.panel, (picked) => {
        this.picked = picked;
        this.options.onplace?.(this.place);
      });
    } else {
      this.stage.light(step);
      this.panel.say(step.title, step.lines.map((line) => typeset(line, { hide })), step.note);
      this.stage.follow(true);
    }
  }

  updateControls() {
    const { step, predict } = this;
    const steps = this.data?.steps.length ?? 1;
    this.controls.update({ step, steps, predict, hidden: this.hidden > 0, playing: this.timer !== 0 });
  }

  arrange() {
    if (!this.data || !this.element.clientWidth) return;
    shareRoom(this.element, this.middle, this.stage, this.data);
    this.panel.fit();
    this.stage.follow(false);
  }
}
