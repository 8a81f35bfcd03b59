// The Network page. Python keeps nothing between calls: the weights are fields like any other.

import { Chart } from "./chart.js";
import { control, html, offer, write } from "./dom.js";
import { NO_PLACE, Page } from "./page.js";
import { Plane } from "./plane.js";
import { thinned } from "./state.js";
import { Wiring } from "./wiring.js";

/** @import {Fields} from "./state.js" */
/** @import {Ask} from "./engine.js" */

const SPEEDS = [0.2, 1, 4, 15, 60, 600]; // epochs a second
const MOST_LOSSES = 600; // points kept for the chart
const NO_POINT = { ...NO_PLACE, point: null };
const UNTRAINED = { weights: null, memory: null, seen: null, updates: null, curve: null };

export class NetworkPage extends Page {
  #running = false;
  #run = {}; // stands for the present spell of training
  /** @type {any} */
  #view = null;
  /** @type {number | null} The neuron whose weights are open for editing. */
  #neuron = null;
  #wiring = new Wiring(this.find(".wiring"), this.find(".weights"), (neuron, weight) => this.#inspect(neuron, weight));
  #plane = new Plane(this.find(".plane"), (point) => this.#pick(point));
  #chart = new Chart(this.find(".chart"), { x: "epoch" });

  /**
   * @param {Ask} ask
   * @param {any} catalogue
   */
  constructor(ask, catalogue) {
    super("network", ask, catalogue);
    for (const [name, values] of Object.entries(catalogue.choices)) offer(this.find(`[name=${name}]`), values);
    this.find(".train").onclick = () => (this.#running ? this.rest() : this.#train());
    this.find(".once").onclick = () => {
      this.rest();
      this.inTurn(() => this.#advance(1));
    };
    this.find(".reset").onclick = () => this.#restart({ weights: this.example?.fields.weights ?? null });
    this.find(".reseed").onclick = () => this.#restart({ seed: String(Number(this.fields.seed) + 1 || 0) });
    this.find(".explain").onclick = () => this.#pick(this.fields.point ? null : this.#view?.worst ?? 0);
    this.find(".deeper").onclick = () => this.#reshape([...this.#hidden, this.#hidden.at(-1) ?? "4"]);
    this.find(".shallower").onclick = () => this.#reshape(this.#hidden.slice(0, -1));
    // On the way to 1e-3 a field holds 1, so during training a typed number waits for Enter.
    this.find(".settings").addEventListener("change", ({ target }) => {
      if (target instanceof HTMLInputElement && this.#running) this.change({ [target.name]: target.value });
    });
  }

  /**
   * @override
   * @param {Fields} fields
   */
  completed(fields) {
    return { ...this.catalogue.defaults, ...super.completed(fields) };
  }

  /**
   * @override
   * @param {{fields: Fields}} example
   */
  shows({ fields }) {
    return fields.story === this.fields.story;
  }

  /** @override */
  fill() {
    const { mostLayers, mostNeurons, sets } = this.catalogue;
    const widths = Array.from({ length: mostNeurons }, (_, i) => String(i + 1));
    const selects = this.#hidden.slice(0, mostLayers).map((width, i) => {
      const select = html("select", { "aria-label": `Neurons in hidden layer ${i + 1}` });
      offer(select, widths);
      select.value = width;
      select.onchange = () => this.#reshape(selects.map(({ value }) => value), i);
      return select;
    });
    const set = sets[this.fields.data];
    this.find(".sizes").replaceChildren(html("span", {}, String(set?.inputs ?? 2)), ...selects, html("span", {}, "1"));
    control(this.root, ".deeper").disabled = selects.length === mostLayers;
    control(this.root, ".shallower").disabled = selects.length === 0;
    offer(this.find("[name=loss]"), set?.losses ?? []);
    super.fill();
    this.#nameSpeed();
  }

  /**
   * Where it can, a new setting takes over the weights as they are.
   * @override
   * @param {string} name
   * @param {string} value
   * @param {boolean} chosen
   */
  typed(name, value, chosen) {
    if (name === "speed") {
      this.note({ speed: value });
      this.#nameSpeed();
    } else if (name === "data") {
      const { losses } = this.catalogue.sets[value];
      const loss = losses.includes(this.fields.loss) ? this.fields.loss : losses[0];
      this.#restart({ data: value, loss, story: "" });
    } else if (name === "optimiser") {
      this.change({ optimiser: value, memory: null, updates: null }, true);
    } else if (name.startsWith("weight.")) {
      const weights = (this.fields.weights ?? this.#view.state.weights).split(",");
      weights[Number(name.slice("weight.".length))] = value.replaceAll(",", ".");
      this.change({ weights: weights.join(",") });
    } else if (chosen || !this.#running) {
      if (name === "loss") this.note({ curve: null });
      this.change({ [name]: value }, chosen);
    }
  }

  /** @override */
  async draw() {
    const { fields } = this;
    const view = await this.ask("look", fields);
    if (this.stale) return;
    this.#show(view);
    await this.#explain();
  }

  get #hidden() {
    return this.fields.hidden.split(",").filter(Boolean);
  }

  /** @param {Record<string, string | null>} changes */
  #restart(changes) {
    this.rest();
    this.#neuron = null;
    this.change({ ...UNTRAINED, ...changes }, true);
    this.fill();
  }

  /**
   * @param {string[]} hidden
   * @param {number} [focus] The list that was in use, which is about to be made anew.
   */
  #reshape(hidden, focus = -1) {
    const story = this.example?.fields.weights ? "" : this.fields.story; // its own weights no longer fit
    this.#restart({ hidden: hidden.join(","), story, view: null, step: null });
    this.find(".sizes").querySelectorAll("select")[focus]?.focus();
  }

  /** @param {number | null} point */
  #pick(point) {
    this.rest();
    if (point === null) this.change(NO_POINT, true);
    else this.change({ point: String(point + 1) }, !this.fields.point);
  }

  async #explain() {
    const { fields } = this;
    const steps = fields.point ? await this.ask("steps", fields) : null;
    if (this.stale) return;
    write(this.find(".explain"), steps ? "Back to the network" : "Step through a point");
    this.#plane.ring(steps ? Number(fields.point) - 1 : null);
    this.playIfAny(steps, fields);
  }

  async #train() {
    this.#setRunning(true);
    this.change(NO_POINT, Boolean(this.fields.point));
    const run = (this.#run = {});
    for (let owed = 1, before = performance.now(); this.#running && run === this.#run; ) {
      const frame = new Promise(requestAnimationFrame);
      const seconds = Math.min(performance.now() - before, 100) / 1000;
      before = performance.now();
      // Most is learnt in the first epochs, so they are shown one by one.
      const epochs = Math.min(seconds * this.#speed, 1 + (this.#view?.epoch ?? 0) / 6);
      owed += epochs * (this.#view?.updatesInEpoch ?? 1);
      const updates = Math.floor(owed);
      owed -= updates;
      if (updates && !this.root.matches(".mistaken")) await this.inTurn(() => this.#advance(updates));
      await frame;
    }
  }

  /** @param {number} updates */
  async #advance(updates) {
    const { fields } = this;
    const view = await this.ask("train", { ...fields, more: String(updates) });
    if (this.stale) return;
    const curve = [fields.curve ?? this.#view.point, view.point].join(":");
    this.note({ ...view.state, curve: thinned(curve, MOST_LOSSES) });
    this.#view = view;
    if (view.diverged) this.#setRunning(false);
    if (this.#running) {
      // Drawn while Python is at the next burst.
      requestAnimationFrame(() => this.stale || this.#show(this.#view));
      return;
    }
    this.#show(view);
    await this.#explain();
  }

  /** @override */
  rest() {
    if (!this.#running) return;
    this.#setRunning(false);
    this.change({}); // which drops the burst under way, so that the address is what is on show
  }

  /** @param {boolean} running */
  #setRunning(running) {
    this.#running = running;
    this.root.classList.toggle("running", running);
    write(this.find(".train"), running ? "Pause" : "Train");
  }

  get #speed() {
    return SPEEDS[Number(this.fields.speed)] ?? 1;
  }

  #nameSpeed() {
    const fastest = this.#speed === SPEEDS.at(-1);
    write(this.find(".pace"), fastest ? "Full speed" : `${this.#speed} epoch${this.#speed === 1 ? "" : "s"} a second`);
  }

  /** @param {any} view */
  #show(view) {
    this.#view = view;
    this.root.classList.add("drawn");
    this.#wiring.show(view);
    this.#plane.show(this.catalogue.sets[this.fields.data], view);
    for (const [name, text] of Object.entries(view.shown)) write(this.find(`[data-shows=${name}]`), text);
    this.#wiring.edit(view, this.#neuron);

    const losses = (this.fields.curve ?? view.point).split(":").map((/** @type {string} */ point) => point.split(",").map(Number));
    this.#chart.show(["training", "test"].map((kind, i) => ({ kind, points: losses.map((/** @type {number[]} */ row) => [row[0], row[i + 1]]) })));
  }

  /**
   * @param {number} neuron
   * @param {number} [weight]
   */
  #inspect(neuron, weight) {
    this.rest();
    this.#neuron = neuron === this.#neuron && weight === undefined ? null : neuron;
    this.#wiring.edit(this.#view, this.#neuron, weight);
  }
}
