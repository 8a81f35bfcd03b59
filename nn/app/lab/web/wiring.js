// The network while it trains: a picture in each neuron, the weights as wires, and under each
// layer the size of its gradient. Places are percentages, so it fits any room with no measuring.

import { html, set, svg } from "./dom.js";
import { forField, forScreen } from "./numbers.js";
import { tr } from "./player/language.js";
import { samplesOf, shade, trace } from "./surface.js";

/** @typedef {{name: string, layer: number, weights: number[]}} Neuron `weights` are places in the list of all. */

const WIDEST = 7; // px, the wire of a huge weight
const SMALLEST_GRADIENT = -8; // the power of ten at which a bar is empty; it is full at 10

export class Wiring {
  /** @type {{wire: SVGElement, tip: SVGElement, weight: number}[]} */
  #wires = [];
  /** @type {{button: HTMLElement, canvas: HTMLCanvasElement}[]} */
  #neurons = [];
  /** @type {{bar: HTMLElement, text: HTMLElement}[]} */
  #gauges = [];
  #shape = "";

  /**
   * @param {HTMLElement} root
   * @param {HTMLElement} editor Where a chosen neuron's weights go.
   * @param {(neuron: number, weight?: number) => void} choose
   */
  constructor(root, editor, choose) {
    this.root = root;
    this.editor = editor;
    this.choose = choose;
  }

  /** @param {any} view What Python says of the network at its present weights. */
  show(view) {
    const shape = JSON.stringify(view.neurons);
    if (shape !== this.#shape) this.#build(view.sizes, view.neurons);
    this.#shape = shape;
    for (const { wire, tip, weight } of this.#wires) {
      const w = Number(forField(view.weights[weight]).replaceAll("−", "-"));
      const width = 0.5 + WIDEST * Math.tanh(Math.abs(w) / 4);
      set(wire, { class: w < 0 ? "negative" : "positive", "stroke-width": width.toFixed(2) });
      tip.textContent = `${view.names[weight]} = ${view.weights[weight]}`;
    }
    this.#neurons.forEach(({ button, canvas }, i) => {
      const samples = samplesOf(view.pictures[i]);
      if (view.curve) trace(canvas, samples);
      else shade(canvas, [samples], [0, 0.85]);
      button.classList.toggle("dead", view.dead.includes(i));
      button.lastElementChild?.setAttribute("data-note", view.dead.includes(i) ? tr("dead") : "");
    });
    this.#gauges.forEach(({ bar, text }, i) => {
      const { size, shown } = view.gradients[i];
      const share = (Math.log10(size) - SMALLEST_GRADIENT) / (1 - SMALLEST_GRADIENT);
      bar.style.width = `${100 * Math.max(0, Math.min(1, share))}%`;
      text.textContent = shown;
    });
  }

  /**
   * Offer a field for each weight of the chosen neuron.
   * @param {any} view
   * @param {import("./state.js").Fields} fields They name the neuron, and hold any weight that could not be read.
   * @param {number} [selected] The weight to start with.
   */
  edit({ neurons, names, weights }, fields, selected) {
    const chosen = Number(fields.neuron);
    /** @type {number[]} */
    const places = neurons[chosen]?.weights ?? [];
    this.#neurons.forEach(({ button }, i) => (button.ariaPressed = String(i === chosen)));
    if (this.editor.dataset.of !== String(places.map((i) => [i, names[i]]))) {
      this.editor.dataset.of = String(places.map((i) => [i, names[i]]));
      this.editor.replaceChildren(...places.map((i) =>
        html("label", {}, names[i], html("input", { name: `weight.${i}`, autocomplete: "off" }))));
    }
    this.editor.querySelectorAll("input").forEach((input, i) => {
      if (input !== document.activeElement) input.value = forScreen(fields[input.name] ?? weights[places[i]]);
      if (places[i] === selected) {
        input.focus();
        input.select();
      }
    });
  }

  /**
   * @param {number[]} sizes
   * @param {Neuron[]} neurons The inputs first.
   */
  #build(sizes, neurons) {
    const tallest = Math.max(...sizes, 3);
    const first = (/** @type {number} */ layer) => neurons.findIndex((neuron) => neuron.layer === layer);
    const places = neurons.map(({ layer }, i) => ({
      x: `${((layer + 0.5) / sizes.length) * 100}%`,
      y: `${50 + ((i - first(layer) - (sizes[layer] - 1) / 2) / tallest) * 100}%`,
    }));
    const drawing = svg("svg", { "aria-hidden": "true" });
    this.#wires = neurons.flatMap(({ layer, weights }, i) =>
      weights.slice(0, -1).map((weight, j) => {
        const from = places[first(layer - 1) + j];
        const ends = { x1: from.x, y1: from.y, x2: places[i].x, y2: places[i].y };
        const [wire, tip] = [svg("line", ends), svg("title")];
        const group = svg("g", {}, tip, wire, svg("line", { ...ends, class: "reach" }));
        group.onclick = () => this.choose(i, weight);
        drawing.append(group);
        return { wire, tip, weight };
      }),
    );
    this.#neurons = neurons.map(({ name, layer }, i) => {
      const canvas = html("canvas", { width: 48, height: 48 });
      const style = `left: ${places[i].x}; top: ${places[i].y}`;
      const button = html("button", { class: "neuron", style }, canvas, html("span", {}, name));
      button.disabled = layer === 0;
      button.title = layer === 0 ? "" : tr("The weights of {name}", { name });
      button.onclick = () => this.choose(i);
      return { button, canvas };
    });
    this.#gauges = sizes.slice(1).map(() => ({ bar: html("i"), text: html("span") }));
    const gauges = this.#gauges.map(({ bar, text }) => html("div", {}, html("b", {}, bar), text));
    this.root.style.cssText = `--columns: ${sizes.length}; --rows: ${tallest}`;
    this.root.replaceChildren(
      html("div", { class: "neurons" }, drawing, ...this.#neurons.map(({ button }) => button)),
      html("div", { class: "gauges" }, ...gauges),
      html("p", { class: "caption" }, tr("The size of each layer’s gradient, at a typical point")),
    );
  }
}
