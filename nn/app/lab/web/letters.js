// The fields that give a formula's letter its value: one, or a grid for a vector or a matrix.

import { html } from "./dom.js";
import { forScreen } from "./numbers.js";
import { tr } from "./player/language.js";

/**
 * @typedef {{name: string, value: string}} Cell
 * @typedef {object} Letter
 * @property {string} name
 * @property {string} title
 * @property {string} value A number or a function, or the shape of an array.
 * @property {Cell[][]} [grid]
 * @property {boolean} [isFunction]
 */

const PLAIN = { spellcheck: "false", autocapitalize: "off", autocomplete: "off", "data-worded": "" };

/**
 * @param {string} name
 * @param {string} value
 * @param {string} label
 */
function input(name, value, label) {
  const made = html("input", { ...PLAIN, name, "aria-label": label });
  made.value = forScreen(value);
  return made;
}

/**
 * The letter's own field, which for an array holds its shape.
 * @param {Letter} letter
 */
export function fieldOf({ name, title, value, grid }) {
  return grid ? input(`shape.${name}`, value, tr("Shape of {name}", { name: title })) : input(`at.${name}`, value, title);
}

/** @param {Cell[][]} grid */
export function gridOf(grid) {
  const cells = grid.flat().map(({ name, value }) => input(name, value, name.slice("at.".length)));
  const made = html("div", { class: "entries" }, ...cells);
  made.style.setProperty("--columns", String(grid[0].length));
  return made;
}

/**
 * What each field should show, by its name.
 * @param {Letter[]} letters
 */
export function wordsOf(letters) {
  const cells = letters.flatMap(({ name, value, grid }) =>
    grid ? [{ name: `shape.${name}`, value }, ...grid.flat()] : [{ name: `at.${name}`, value }]);
  return Object.fromEntries(cells.map(({ name, value }) => [name, value]));
}

/**
 * The same for two lists of letters if they need the same fields.
 * @param {Letter[]} letters
 */
export function outline(letters) {
  return JSON.stringify([Object.keys(wordsOf(letters)), letters.map(({ isFunction }) => isFunction)]);
}
