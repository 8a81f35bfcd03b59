// The data, and over it what the network says: a boundary between classes, or a curve.

import { html, set, svg } from "./dom.js";
import { shade } from "./surface.js";

/**
 * @typedef {object} Plot
 * @property {number[][]} points Across, up, and a class if there is one.
 * @property {number[]} test The numbers of those that are not trained on.
 * @property {number[]} bounds Left, right, bottom and top.
 * @property {string[]} classes
 * @property {string[]} axes
 * @property {string[]} losses
 * @property {number} inputs
 * @property {number} outputs
 */

/**
 * @typedef {object} Actions
 * @property {() => string} tool "move", "remove", a class to add to, or "" to pick.
 * @property {(point: number) => void} pick
 * @property {(point: number, numbers: string[]) => void} edit
 */

const SIDE = 100; // of the drawing, in its own units
const REACH = 6; // within which a point is moved or removed
const DIRECTIONS = new Map([["ArrowLeft", [-1, 0]], ["ArrowRight", [1, 0]], ["ArrowUp", [0, -1]], ["ArrowDown", [0, 1]]]);
// Each class has a shape as well as a colour: a circle, a square, a triangle, a diamond.
const SHAPES = ["M-1 0a1 1 0 0 0 2 0a1 1 0 0 0-2 0", "M-.9-.9h1.8v1.8h-1.8z", "M0-1.3l1.2 2.1h-2.4z", "M0-1.3l1.2 1.3-1.2 1.3-1.2-1.3z"];

/**
 * A class's mark, for a key.
 * @param {number} k
 */
export function marker(k) {
  return svg("svg", { viewBox: "-1.5 -1.5 3 3", "aria-hidden": "true" }, svg("path", { d: SHAPES[k], class: `class${k}` }));
}

export class Plane {
  #canvas = html("canvas", { width: 260, height: 260 });
  #dots = svg("g");
  #wrong = svg("path", { class: "wrong" });
  #curve = svg("polyline", { class: "curve" });
  #ring = svg("circle", { class: "ring", r: 3.2 });
  /** @type {number[][]} */
  #places = [];
  /** @type {Plot | null} */
  #plot = null;
  /** @type {number | null} */
  #picked = null;

  /**
   * @param {HTMLElement} root
   * @param {Actions} actions
   */
  constructor(root, { tool, pick, edit }) {
    const drawing = svg("svg", { viewBox: `0 0 ${SIDE} ${SIDE}` }, this.#dots, this.#wrong, this.#curve, this.#ring);
    root.append(this.#canvas, drawing);
    const placeOf = (/** @type {MouseEvent} */ { clientX, clientY }) => {
      const { left, top, width } = root.getBoundingClientRect();
      return [clientX - left, clientY - top].map((offset) => Math.max(0, Math.min(1, offset / width)) * SIDE);
    };
    const within = (/** @type {MouseEvent} */ event) => this.#nearest(placeOf(event), (dx, dy) => Math.hypot(dx, dy) < REACH);

    root.onclick = (event) => {
      if (!this.#plot || tool() === "move") return;
      if (tool() === "remove") return within(event) >= 0 && edit(within(event), []);
      const isCurve = this.#plot.classes.length === 0;
      if (tool()) return edit(Infinity, [...this.#numbers(placeOf(event)), ...(isCurve ? [] : [tool()])]);
      if (this.#places.length) pick(this.#nearest(placeOf(event), () => true));
    };
    root.onpointerdown = (down) => {
      const point = tool() === "move" ? within(down) : -1;
      if (point < 0) return;
      root.setPointerCapture(down.pointerId);
      root.onpointermove = (event) => this.#dots.children[point].setAttribute("transform", `translate(${placeOf(event)})`);
      root.onpointerup = (event) => {
        root.onpointermove = root.onpointerup = null;
        edit(point, this.#numbers(placeOf(event)));
      };
    };
    root.onkeydown = (event) => {
      const direction = DIRECTIONS.get(event.key);
      if (!direction) return;
      event.preventDefault();
      event.stopPropagation(); // or the player would take a step too
      const from = this.#places[this.#picked ?? -1] ?? [SIDE / 2, SIDE / 2];
      const ahead = this.#nearest(from, (dx, dy) => dx * direction[0] + dy * direction[1] > 0.7 * Math.hypot(dx, dy));
      if (ahead >= 0) pick(ahead);
    };
    this.ring(null);
  }

  /** @param {Plot} plot */
  plot(plot) {
    const [left, right, bottom, top] = plot.bounds;
    const tested = new Set(plot.test);
    this.#plot = plot;
    this.#places = plot.points.map(([x, y]) => [((x - left) / (right - left)) * SIDE, ((top - y) / (top - bottom)) * SIDE]);
    this.#dots.replaceChildren(...this.#places.map((place, i) => {
      const k = plot.points[i][2];
      const kinds = `${k === undefined ? "plain" : `class${k}`} ${tested.has(i) ? "test" : "training"}`;
      return svg("path", { d: SHAPES[k ?? 0], transform: `translate(${place})`, class: kinds });
    }));
    this.show({ wrong: [] });
  }

  /** @param {{wrong: number[], curve?: number[], boundary?: number[][]}} view What Python says of the network. */
  show({ wrong, curve = [], boundary }) {
    const [, , bottom, top] = this.#plot?.bounds ?? [];
    const height = (/** @type {number} */ y) => Math.max(-SIDE, Math.min(2 * SIDE, ((top - y) / (top - bottom)) * SIDE));
    set(this.#curve, { points: curve.map((y, i) => `${(i / (curve.length - 1)) * SIDE},${height(y)}`).join(" ") });
    set(this.#wrong, { d: wrong.map((i) => `M${this.#places[i]}m-1.7 0a1.7 1.7 0 0 0 3.4 0a1.7 1.7 0 0 0-3.4 0`).join("") });
    this.#canvas.hidden = !boundary;
    if (boundary) shade(this.#canvas, boundary, [0.12, 0.36]);
  }

  /** @param {number | null} point */
  ring(point) {
    this.#picked = point;
    const [cx, cy] = this.#places[point ?? -1] ?? [-SIDE, -SIDE];
    set(this.#ring, { cx, cy });
  }

  /**
   * A place in the drawing as a point's first two numbers, as finely as a hand can put it.
   * @param {number[]} place
   */
  #numbers([x, y]) {
    const [left, right, bottom, top] = this.#plot?.bounds ?? [];
    const decimals = Math.max(0, Math.ceil(Math.log10(250 / (right - left))));
    return [left + (x / SIDE) * (right - left), top - (y / SIDE) * (top - bottom)].map((number) => number.toFixed(decimals));
  }

  /**
   * @param {number[]} place
   * @param {(dx: number, dy: number) => boolean} allowed
   */
  #nearest([x, y], allowed) {
    const distances = this.#places.map(([px, py]) => (allowed(px - x, py - y) ? Math.hypot(px - x, py - y) : Infinity));
    const least = Math.min(...distances);
    return least < Infinity ? distances.indexOf(least) : -1;
  }
}
