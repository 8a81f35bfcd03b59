// A small line chart with a logarithmic y axis, for the losses and for the checker's errors.

import { svg } from "./dom.js";
import { forScreen } from "./numbers.js";

/** @typedef {{kind: string, points: number[][]}} Series `kind` is its CSS class. */

const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹";

export class Chart {
  /** @type {Series[]} */
  #series = [];
  #size = { width: 0, height: 0, em: 0 };

  /**
   * @param {HTMLElement} root
   * @param {{x: string, logX?: boolean}} axes The name of the x axis, and its scale.
   */
  constructor(root, axes) {
    this.root = root;
    this.axes = axes;
    new ResizeObserver(([{ contentRect: { width, height } }]) => {
      this.#size = { width, height, em: parseFloat(getComputedStyle(root).fontSize) };
      this.show(this.#series);
    }).observe(root);
  }

  /** @param {Series[]} series */
  show(series) {
    this.#series = series;
    const { width, height, em } = this.#size;
    const { x: name, logX } = this.axes;
    const lines = series.map(({ points }) =>
      points.filter(([, y]) => y > 0).map(([x, y]) => [logX ? Math.log10(x) : x, Math.log10(y)]));
    if (!width || !lines.flat().length) return this.root.replaceChildren();

    const [xs, ys] = [0, 1].map((axis) => lines.flat().map((point) => point[axis]));
    const left = logX ? Math.floor(Math.min(...xs)) : 0;
    const right = Math.max(Math.ceil(Math.max(...xs)), left + 1);
    const bottom = Math.floor(Math.min(...ys));
    const top = Math.max(Math.ceil(Math.max(...ys)), bottom + 1);
    const across = (/** @type {number} */ x) => 3 * em + ((x - left) / (right - left)) * (width - 4.4 * em);
    const up = (/** @type {number} */ y) => 0.7 * em + ((top - y) / (top - bottom)) * (height - 3.3 * em);

    const xTicks = ticks(left, right, width / (5 * em));
    this.root.replaceChildren(svg("svg", { width, height },
      ...ticks(bottom, top, height / (2.5 * em)).flatMap((y) => [
        svg("line", { x1: across(left), x2: across(right), y1: up(y), y2: up(y) }),
        svg("text", { x: 2.6 * em, y: up(y) + 0.35 * em, "text-anchor": "end" }, powerOfTen(y)),
      ]),
      ...xTicks.map((x) => svg("text", { x: across(x), y: height - 1.4 * em }, logX ? powerOfTen(x) : String(x))),
      svg("text", { x: across((left + right) / 2), y: height - 0.3 * em }, name),
      ...lines.map((line, i) => {
        // A line of one point needs it twice, to be seen as a dot.
        const points = [...line.slice(0, 1), ...line].map(([x, y]) => `${across(x).toFixed(1)},${up(y).toFixed(1)}`);
        return svg("polyline", { class: series[i].kind, points: points.join(" ") });
      }),
    ));
  }
}

/**
 * Round whole numbers in a range, and about `most` of them at most.
 * @param {number} low
 * @param {number} high
 * @param {number} most
 */
function ticks(low, high, most) {
  const least = Math.max(1, (high - low) / Math.max(2, most));
  const unit = 10 ** Math.floor(Math.log10(least));
  const gap = unit * ([1, 2, 5].find((factor) => unit * factor >= least) ?? 10);
  const first = Math.ceil(low / gap);
  return Array.from({ length: Math.floor(high / gap) - first + 1 }, (_, i) => (first + i) * gap);
}

/** @param {number} power */
function powerOfTen(power) {
  if (Math.abs(power) <= 2) return forScreen(String(Number(`1e${power}`)));
  return `10${[...String(power)].map((digit) => SUPERSCRIPTS[Number(digit)] ?? "⁻").join("")}`;
}
