// The data, and over it what the network says: a boundary between classes, or a curve.

import { html, set, svg } from "./dom.js";
import { shade } from "./surface.js";

/**
 * @typedef {object} DataSet
 * @property {number[][]} points The training points first: across, up, and a class if there is one.
 * @property {number} training How many of them are trained on.
 * @property {number[]} bounds Left, right, bottom and top.
 */

const SIDE = 100; // of the drawing, in its own units
const DIRECTIONS = new Map([["ArrowLeft", [-1, 0]], ["ArrowRight", [1, 0]], ["ArrowUp", [0, -1]], ["ArrowDown", [0, 1]]]);

export class Plane {
  #canvas = html("canvas", { width: 260, height: 260 });
  #dots = svg("g");
  #curve = svg("polyline", { class: "curve" });
  #ring = svg("circle", { class: "ring", r: 3.2 });
  /** @type {number[][]} */
  #places = [];
  /** @type {DataSet | null} */
  #data = null;
  /** @type {number | null} */
  #picked = null;

  /**
   * @param {HTMLElement} root
   * @param {(point: number) => void} pick
   */
  constructor(root, pick) {
    root.append(this.#canvas, svg("svg", { viewBox: `0 0 ${SIDE} ${SIDE}` }, this.#dots, this.#curve, this.#ring));
    root.onclick = ({ clientX, clientY }) => {
      const { left, top, width } = root.getBoundingClientRect();
      const [x, y] = [clientX - left, clientY - top].map((offset) => (offset / width) * SIDE);
      if (this.#data) pick(this.#nearest(x, y, () => true));
    };
    root.onkeydown = (event) => {
      const direction = DIRECTIONS.get(event.key);
      if (!direction || !this.#data) return;
      event.preventDefault();
      event.stopPropagation(); // or the player would take a step too
      const [x, y] = this.#places[this.#picked ?? -1] ?? [SIDE / 2, SIDE / 2];
      const ahead = this.#nearest(x, y, (dx, dy) => dx * direction[0] + dy * direction[1] > 0.7 * Math.hypot(dx, dy));
      if (ahead >= 0) pick(ahead);
    };
    this.ring(null);
  }

  /**
   * @param {DataSet} data
   * @param {any} view What Python says of the network at its present weights.
   */
  show(data, view) {
    if (data !== this.#data) this.#plot(data);
    const [, , bottom, top] = data.bounds;
    /** @type {number[]} */
    const curve = view.curve ?? [];
    const height = (/** @type {number} */ y) => Math.max(-SIDE, Math.min(2 * SIDE, ((top - y) / (top - bottom)) * SIDE));
    set(this.#curve, { points: curve.map((y, i) => `${(i / (curve.length - 1)) * SIDE},${height(y)}`).join(" ") });
    this.#canvas.hidden = curve.length > 0;
    if (!curve.length) shade(this.#canvas, view.boundary, (size) => 0.12 + 0.24 * size);
  }

  /** @param {number | null} point */
  ring(point) {
    this.#picked = point;
    const [cx, cy] = this.#places[point ?? -1] ?? [-SIDE, -SIDE];
    set(this.#ring, { cx, cy });
  }

  /** @param {DataSet} data */
  #plot(data) {
    const [left, right, bottom, top] = data.bounds;
    this.#data = data;
    this.#places = data.points.map(([x, y]) => [((x - left) / (right - left)) * SIDE, ((top - y) / (top - bottom)) * SIDE]);
    this.#dots.replaceChildren(...this.#places.map(([cx, cy], i) => {
      const colour = ["negative", "positive"][data.points[i][2]] ?? "plain";
      return svg("circle", { cx, cy, r: 0.95, class: `${colour} ${i < data.training ? "training" : "test"}` });
    }));
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {(dx: number, dy: number) => boolean} allowed
   */
  #nearest(x, y, allowed) {
    const distances = this.#places.map(([px, py]) => (allowed(px - x, py - y) ? Math.hypot(px - x, py - y) : Infinity));
    const least = Math.min(...distances);
    return least < Infinity ? distances.indexOf(least) : -1;
  }
}
