// A field holds a number with a decimal point, so that a link means the same in any language.
// The screen has the language's own mark. Any text but a plain number is left as it is.

import { tr } from "./player/language.js";

const NUMBER = /^\s*[-−+]?\d*[.,]\d+(e[-−+]?\d+)?\s*$/i;

const decimalMark = () => tr("1,234.5").slice(-2, -1);

/** @param {string} text */
export function forScreen(text) {
  return NUMBER.test(text) ? text.replace(".", decimalMark()) : text;
}

/** @param {string} text */
export function forField(text) {
  return NUMBER.test(text) ? text.replace(decimalMark(), ".") : text;
}

/**
 * What a control holds, as its field should have it. In a shape, 2,3 is two numbers.
 * @param {{name: string, value: string}} control
 */
export function valueOf({ name, value }) {
  return name.startsWith("shape.") ? value : forField(value);
}
