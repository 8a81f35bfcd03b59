// The picture: Python's drawing of each part, swapped as the steps go by.

import { tr } from "./language.js";
import { html } from "./markup.js";

/** @import { Redrawn, ViewData } from "./data.js" */

const SVG = "http://www.w3.org/2000/svg";

export class Stage {
  /** @param {(box: number) => void} onpick */
  constructor(onpick) {
    this.onpick = onpick;
    this.svg = document.createElementNS(SVG, "svg");
    this.element = html("div", "stage", this.svg);
    this.list = html("ol", "unseen");
    this.list.setAttribute("aria-label", tr("The picture in words"));
    /** @type {Map<string, {group: SVGGElement, now: string}>} */
    this.parts = new Map();
    /** @type {Map<string, string>} Each part's markup before any step. */
    this.first = new Map();
    /** @type {ViewData["boxes"]} */
    this.boxes = [];
    this.outline = "";
  }

  /**
   * Where only numbers have changed, the elements stay, and with them the focus.
   * @param {ViewData} data
   */
  load(data) {
    const outline = JSON.stringify([data.parts.map(([id, kind]) => [id, kind]), data.boxes.map(({ ids, name }) => [ids, name])]);
    if (outline !== this.outline) this.build(data);
    [this.boxes, this.outline] = [data.boxes, outline];
    this.first = new Map(data.parts.map(([id, , markup]) => [id, markup]));
    this.svg.setAttribute("viewBox", `0 0 ${data.width} ${data.height}`);
  }

  /** @param {ViewData} data */
  build(data) {
    this.parts = new Map(data.parts.map(([id, kind]) => {
      const group = document.createElementNS(SVG, "g");
      group.setAttribute("class", kind);
      return [id, { group, now: "" }];
    }));
    data.boxes.forEach((box, index) => {
      for (const group of this.groups(box.ids)) {
        group.dataset.name = box.name;
        group.setAttribute("tabindex", "0");
        group.setAttribute("role", "button");
        group.setAttribute("aria-label", tr("Paths from {name}", { name: box.name }));
        group.onclick = () => this.onpick(index);
        group.onkeydown = (event) => {
          if (event.key === "Enter" && !event.shiftKey) this.onpick(index);
        };
      }
    });
    this.svg.replaceChildren(...this.groups([...this.parts.keys()]));
  }

  /** @param {string[]} ids */
  groups(ids) {
    return ids.flatMap((id) => this.parts.get(id)?.group ?? []);
  }

  /**
   * Draw each part as the last of these changes leaves it.
   * @param {Redrawn[]} changes
   */
  draw(changes) {
    const latest = new Map([...this.first, ...changes]);
    for (const [id, part] of this.parts) {
      const markup = latest.get(id) ?? "";
      if (markup !== part.now) part.group.innerHTML = part.now = markup;
    }
  }

  /**
   * Put the picture into words, with each box as the last of these changes leaves it.
   * @param {[box: number, words: string][]} changes
   */
  describe(changes) {
    const latest = new Map(changes);
    const lines = this.boxes.map(({ place, origin, words }, i) => ({ place, text: `${origin} ${latest.get(i) ?? words}` }));
    this.list.replaceChildren(...lines.sort((a, b) => a.place - b.place).map(({ text }) => html("li", "", text)));
  }

  /**
   * @param {{focus: string[], current: string[], sources: string[], lit: string[], inHand: number[]}} light
   */
  light({ focus, current, sources, lit, inHand }) {
    const away = new Set(this.boxes.flatMap((box) => box.shows));
    for (const { shows, hides } of inHand.map((index) => this.boxes[index])) {
      shows.forEach((id) => away.delete(id));
      hides.forEach((id) => away.add(id));
    }
    const classes = { focus: new Set(focus), current: new Set(current), source: new Set(sources), lit: new Set(lit), away };
    for (const [id, { group }] of this.parts) {
      for (const [name, ids] of Object.entries(classes)) group.classList.toggle(name, ids.has(id));
    }
    this.svg.classList.toggle("spotlit", lit.length > 0);
  }

  /** @param {number} scale */
  resize(scale) {
    const { width, height } = this.svg.viewBox.baseVal;
    this.svg.style.width = `${width * scale}px`;
    this.svg.style.height = `${height * scale}px`;
  }

  /**
   * Pan to what is lit, or to as much of it as fits. Only the stage moves, never the page.
   * @param {boolean} smoothly
   */
  follow(smoothly) {
    const stage = this.element;
    if (stage.scrollWidth <= stage.clientWidth && stage.scrollHeight <= stage.clientHeight) return;
    const areas = (/** @type {string} */ which) =>
      [...this.svg.querySelectorAll(`:is(${which}):not(.away)`)].map((group) => group.getBoundingClientRect());
    const current = areas(".current");
    const choices = [areas(".current, .source, .lit"), current, [...areas(".focus"), ...current].slice(0, 1)];
    const frame = stage.getBoundingClientRect();
    const left = stage.scrollLeft + shift(choices.map((all) => all.map((a) => [a.left, a.right])), frame.left, stage.clientWidth);
    const top = stage.scrollTop + shift(choices.map((all) => all.map((a) => [a.top, a.bottom])), frame.top, stage.clientHeight);
    const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
    const to = current.length ? { left, top } : { left: 0, top: (stage.scrollHeight - stage.clientHeight) / 2 };
    stage.scrollTo({ ...to, behavior: smoothly && !calm ? "smooth" : "auto" });
  }
}

/**
 * How far to pan along one axis, to centre the first choice that fits unless it is in sight.
 * @param {number[][][]} choices  Each is a list of spans.
 * @param {number} start  Of the stage.
 * @param {number} length
 */
function shift(choices, start, length) {
  const spans = choices.map((choice) => [Math.min(...choice.flat()), Math.max(...choice.flat())]);
  const [low, high] = spans.find(([a, b]) => b - a <= length - 4) ?? spans[spans.length - 1];
  return low >= start && high <= start + length ? 0 : (low + high) / 2 - (start + length / 2);
}
