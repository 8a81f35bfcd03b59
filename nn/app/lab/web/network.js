// The Network page. Python keeps nothing between calls: the weights are fields like any other.

import { Chart } from "./chart.js";
import { control, html, offer, write } from "./dom.js";
import { Problem } from "./engine.js";
import { forScreen, valueOf } from "./numbers.js";
import { NO_PLACE, Page } from "./page.js";
import { Plane, marker } from "./plane.js";
import { tr } from "./player/language.js";
import { thinned } from "./state.js";
import { Wiring } from "./wiring.js";

/** @import {Fields} from "./state.js" */
/** @import {Ask} from "./engine.js" */
/** @import {Plot} from "./plane.js" */
/** @typedef {Record<string, string | null>} Changes */

const SPEEDS = [0.2, 1, 4, 15, 60, 600]; // epochs a second
const MOST_LOSSES = 400; // points kept for the chart
const MOST_BYTES = 200_000; // in a file
const MOST_CLASSES = 4;
const DATA = ["data", "points", "frame", "rows", "names", "noise", "test", "inputs"]; // the fields that make the plot

const without = (/** @type {string[]} */ ...names) => Object.fromEntries(names.map((name) => [name, null]));
const NO_POINT = { ...NO_PLACE, point: null };
const NO_RUN = without("memory", "seen", "updates", "curve", "run", ...["weights", "memory", "seen", "updates", "loss"].map((name) => `from.${name}`));
const UNTRAINED = { ...NO_RUN, weights: null, neuron: null };
const NO_COLUMNS = without("across", "up", "target", "rows", "names");

export class NetworkPage extends Page {
  #running = false;
  #run = {}; // stands for the present spell of training
  /** @type {any} What Python last said of the network. */
  #view = null;
  /** @type {Plot | null} */
  #plot = null;
  #wiring = new Wiring(this.find(".wiring"), this.find(".weights"), (neuron, weight) => this.#inspect(neuron, weight));
  #plane = new Plane(this.find(".plane"), {
    tool: () => (this.fields.data === "file" ? "" : this.fields.tool ?? ""),
    pick: (point) => this.#pick(point),
    edit: (point, numbers) => this.#editPoint(point, numbers),
  });
  #chart = new Chart(this.find(".chart"), { x: tr("epoch") });

  /**
   * @param {Ask} ask
   * @param {any} catalogue
   */
  constructor(ask, catalogue) {
    super("network", ask, catalogue);
    for (const [name, values] of Object.entries(catalogue.choices)) this.#offer(name, values);
    const classes = Array.from({ length: MOST_CLASSES }, (_, n) => String(n));
    offer(this.find("[name=tool]"), ["", ...classes, "move", "remove"], [
      tr("picks a point"), ...classes.map((n) => tr("adds to class {n}", { n })), tr("moves a point"), tr("removes a point"),
    ]);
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
    this.find(".clear").onclick = () => this.#newData({ data: "own", points: "", frame: "-1.5,1.5,-1.5,1.5", tool: "0" });
    this.find(".weights").addEventListener("focusout", () => this.redraw()); // to show the number as it was read
    const chooser = control(this.root, "[type=file]");
    this.find(".open").onclick = () => chooser.click();
    chooser.onchange = () => this.#openFile(chooser);
    // On the way to 1e-3 a field holds 1, so during training a typed number waits for Enter.
    this.find(".settings").addEventListener("change", ({ target }) => {
      if (target instanceof HTMLInputElement && target.name && this.#running) this.typed(target.name, valueOf(target), true);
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
  get formats() {
    return [...super.formats, "json", "py"];
  }

  /** @override */
  fill() {
    const { mostLayers, mostNeurons } = this.catalogue;
    const widths = Array.from({ length: mostNeurons }, (_, i) => String(i + 1));
    const hidden = this.#hidden.slice(0, mostLayers);
    const lists = this.find(".sizes");
    while (lists.children.length > hidden.length) lists.lastElementChild?.remove();
    while (lists.children.length < hidden.length) {
      const select = html("select", { "aria-label": tr("Neurons in hidden layer {n}", { n: lists.children.length + 1 }) });
      offer(select, widths);
      select.onchange = () => this.#reshape([...lists.querySelectorAll("select")].map(({ value }) => value));
      lists.append(select);
    }
    lists.querySelectorAll("select").forEach((select, i) => (select.value = hidden[i]));
    control(this.root, ".deeper").disabled = hidden.length === mostLayers;
    control(this.root, ".shallower").disabled = hidden.length === 0;
    this.root.dataset.data = this.fields.data;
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
    const change = { [name]: value };
    if (name === "speed" || name === "tool") {
      this.note(change);
      this.#nameSpeed();
    } else if (name === "data") {
      this.#newData({ ...change, ...(value === "own" && { tool: "0" }) });
      if (value === "file" && !this.fields.file) this.find("[type=file]").click();
    } else if (name in NO_COLUMNS) this.#newData(change);
    else if (name === "optimiser") this.change({ ...change, memory: null, updates: null }, true);
    else if (this.#running && !chosen) return;
    else if (name === "inputs") this.change({ ...change, ...UNTRAINED, ...NO_PLACE }, "weights" in this.fields);
    else if (name === "noise" || name === "test") this.change({ ...change, ...NO_RUN }, "seen" in this.fields);
    else this.change({ ...change, ...(name === "loss" && { curve: null }) }, chosen);
  }

  /** @override */
  async draw() {
    await this.#readFile();
    const plot = await this.askOnce("plot", this.#only(DATA));
    if (this.stale) return;
    if (plot !== this.#plot) this.#showPlot(plot);
    const { loss } = this.fields;
    if (!plot.losses.includes(loss) && loss in this.catalogue.words) this.note({ loss: plot.losses[0] });
    control(this.root, "[name=loss]").value = this.fields.loss;

    const mistake = await this.#takeUpWeights().catch((problem) => problem);
    const view = await this.ask("look", this.#asked);
    if (this.stale) return;
    this.#show(view);
    await this.#explain();
    if (mistake) throw mistake;
  }

  /** The fields, less the large ones that Python seldom needs. */
  get #asked() {
    return { ...this.fields, file: "", curve: "" };
  }

  get #hidden() {
    return this.fields.hidden.split(",").filter(Boolean);
  }

  /** The weights that have been typed, and that Python has yet to read. */
  get #typedWeights() {
    return without(...Object.keys(this.fields).filter((name) => name.startsWith("weight.")));
  }

  async #takeUpWeights() {
    if (!Object.keys(this.#typedWeights).length) return;
    const weights = await this.ask("weigh", this.#asked);
    if (!this.stale) this.note({ ...this.#typedWeights, weights });
  }

  /** @param {string[]} names */
  #only(names) {
    return Object.fromEntries(Object.entries(this.fields).filter(([name]) => names.includes(name)));
  }

  /**
   * @param {string} name
   * @param {string[]} values
   */
  #offer(name, values) {
    offer(this.find(`[name=${name}]`), values, values.map((value) => this.catalogue.words[value] ?? value));
  }

  /** @param {Changes} changes */
  #restart(changes) {
    this.rest();
    this.change({ ...UNTRAINED, ...this.#typedWeights, ...changes }, true);
    this.fill();
  }

  /** @param {string[]} hidden */
  #reshape(hidden) {
    const story = this.example?.fields.weights ? "" : this.fields.story; // its own weights no longer fit
    this.#restart({ ...NO_PLACE, hidden: hidden.join(","), story });
  }

  // ---- The data

  /** @param {Changes} changes */
  #newData(changes) {
    const changesLetters = [changes.data, this.fields.data].includes("wave") || this.#plot?.classes.length === 0;
    this.#restart({ ...NO_POINT, story: "", ...(changesLetters && { inputs: "" }), ...changes });
  }

  /** @param {HTMLInputElement} chooser */
  async #openFile(chooser) {
    const file = chooser.files?.[0];
    if (!file) return;
    if (file.size > MOST_BYTES) {
      const text = tr("This file is over {size} kB. Use a sample of its rows, or fewer columns.", { size: MOST_BYTES / 1000 });
      this.inTurn(() => Promise.reject(new Problem({ text })));
    } else {
      const bytes = Array.from(new Uint8Array(await file.arrayBuffer()), (byte) => String.fromCharCode(byte));
      this.#newData({ ...NO_COLUMNS, data: "file", file: btoa(bytes.join("")), file_name: file.name });
    }
    chooser.value = ""; // so that the same file can be opened again, once it is mended
  }

  async #readFile() {
    const hasFile = this.fields.data === "file" && Boolean(this.fields.file);
    this.find(".columns").hidden = !hasFile;
    if (!hasFile) return;
    const { columns, fields, note, problem } = await this.askOnce("read", this.#only(["file", "file_name", "across", "up", "target"]));
    if (this.stale) return;
    this.note(fields);
    for (const select of this.find(".columns").querySelectorAll("select")) {
      offer(select, Object.keys(columns), columns);
      select.value = fields[select.name];
    }
    write(this.find(".columns .caption"), note);
    if (problem) throw new Problem({ text: problem });
  }

  /**
   * The points become the user's own. The weights stay, unless the number of classes changes.
   * @param {number} point Past the last, for a new one.
   * @param {string[]} numbers In place of its first ones. With none, it is removed.
   */
  #editPoint(point, numbers) {
    if (!this.#plot) return;
    const isOwn = this.fields.data === "own";
    const old = isOwn
      ? (this.fields.points ?? "").split(":").filter(Boolean).map((row) => row.split(","))
      : this.#plot.points.map((row) => row.map((x) => String(Number(x.toPrecision(4)))));
    const rows = [...old];
    rows.splice(Math.min(point, rows.length), 1, ...(numbers.length ? [[...numbers, ...(old[point] ?? []).slice(numbers.length)]] : []));
    const shape = (/** @type {string[][]} */ all) => [all[0]?.length, Math.max(1, ...all.map((row) => Number(row[2] ?? 0)))].join();
    this.change({
      ...(shape(rows) === shape(old) ? NO_RUN : UNTRAINED),
      ...NO_POINT,
      ...(!isOwn && { data: "own", noise: "0", story: "" }),
      frame: this.#plot.bounds.map((x) => Number(x.toPrecision(4))).join(),
      points: rows.join(":"),
    }, true);
    this.fill();
  }

  /** @param {Plot} plot */
  #showPlot(plot) {
    this.#plot = plot;
    this.#plane.plot(plot);
    this.#offer("loss", plot.losses);
    write(this.find(".input-count"), String(plot.inputs));
    write(this.find(".output-count"), String(plot.outputs));
    this.find(".key").replaceChildren(
      ...plot.classes.map((name, k) => html("span", {}, marker(k), name)),
      ...plot.axes.map((axis) => html("span", {}, axis)),
    );
    this.root.classList.add("drawn");
    this.root.classList.toggle("empty", plot.points.length === 0);
  }

  // ---- One point's steps

  /** @param {number | null} point */
  #pick(point) {
    this.rest();
    if (point === null) this.change(NO_POINT, true);
    else this.change({ point: String(point + 1) }, !this.fields.point);
  }

  async #explain() {
    const fields = this.#asked;
    const { point } = this.fields;
    const steps = point ? await this.ask("steps", fields) : null;
    if (this.stale) return;
    write(this.find(".explain"), steps ? tr("Back to the network") : tr("Step through a point"));
    this.#plane.ring(steps ? Number(point) - 1 : null);
    this.playIfAny(steps, fields);
  }

  // ---- Training

  async #train() {
    this.#setRunning(true);
    this.change({ ...NO_POINT, ...this.#typedWeights }, Boolean(this.fields.point));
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
    const view = await this.ask("train", { ...this.#asked, more: String(updates) });
    if (this.stale) return;
    const curve = [this.fields.curve ?? this.#view?.point, view.point].filter(Boolean).join(":");
    this.note({ ...view.state, curve: thinned(curve, MOST_LOSSES) });
    this.#view = view;
    if (view.diverged) this.#setRunning(false);
    if (this.#running) {
      requestAnimationFrame(() => this.stale || this.#show(this.#view)); // while Python is at the next burst
      return;
    }
    this.#show(view);
    await this.#explain();
  }

  /** @override */
  rest() {
    if (!this.#running) return;
    this.#setRunning(false);
    this.redraw(); // which drops the burst under way
  }

  /** @param {boolean} running */
  #setRunning(running) {
    this.#running = running;
    this.root.classList.toggle("running", running);
    write(this.find(".train"), running ? tr("Pause") : tr("Train"));
  }

  get #speed() {
    return SPEEDS[Number(this.fields.speed)] ?? 1;
  }

  #nameSpeed() {
    const pace = this.#speed === SPEEDS.at(-1) ? tr("Full speed") : tr("Epochs a second: {n}", { n: forScreen(String(this.#speed)) });
    write(this.find(".pace"), pace);
    this.find("[name=speed]").setAttribute("aria-valuetext", pace);
  }

  /** @param {any} view */
  #show(view) {
    this.#view = view;
    this.#wiring.show(view);
    this.#plane.show(view);
    for (const [name, text] of Object.entries(view.shown)) {
      const isQuiet = this.#running && name === "summary"; // or a screen reader would never finish
      if (!isQuiet) write(this.find(`[data-shows=${name}]`), text);
    }
    this.#wiring.edit(view, this.fields);
    /** @type {number[][]} */
    const losses = (this.fields.curve ?? view.point).split(":").map((/** @type {string} */ point) => point.split(",").map(Number));
    const known = losses.filter((row) => row.every(Number.isFinite));
    this.#chart.show(["training", "test"].map((kind, i) => ({ kind, points: known.map((row) => [row[0], row[i + 1]]) })));
  }

  /**
   * @param {number} neuron
   * @param {number} [weight]
   */
  #inspect(neuron, weight) {
    this.rest();
    const closes = String(neuron) === this.fields.neuron && weight === undefined;
    this.change({ ...this.#typedWeights, neuron: closes ? null : String(neuron) });
    this.#wiring.edit(this.#view, this.fields, weight);
  }
}
