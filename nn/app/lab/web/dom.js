// Making and finding elements. Text only ever goes in as text.

/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} T
 * @param {T} node
 * @param {Attributes} attributes
 */
export function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function html(tag, attributes = {}, ...children) {
  const node = set(document.createElement(tag), attributes);
  node.append(...children);
  return node;
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  const node = set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  node.append(...children);
  return node;
}

/**
 * An element that body.html is known to hold.
 * @param {ParentNode} root
 * @param {string} selector
 */
export function find(root, selector) {
  const node = root.querySelector(selector);
  if (!(node instanceof HTMLElement)) throw new Error(`The page has no ${selector}.`);
  return node;
}

/**
 * An input, a text area or a list to choose from: each has a name, a value and `disabled`.
 * @param {ParentNode} root
 * @param {string} selector
 */
export function control(root, selector) {
  return /** @type {HTMLInputElement} */ (find(root, selector));
}

/**
 * @param {HTMLElement} select
 * @param {string[]} values
 * @param {string[]} labels
 */
export function offer(select, values, labels = values) {
  select.replaceChildren(...values.map((value, i) => new Option(labels[i], value)));
}

/**
 * Set text only if it differs, so that a screen reader does not say it again.
 * @param {HTMLElement} node
 * @param {string} text
 */
export function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/**
 * Behind each formula lies an unseen copy of it, which gives it its height and marks a mistake.
 * @param {HTMLTextAreaElement} input
 * @param {number | null} position Counted as Python does, in whole characters.
 */
export function echo(input, position) {
  const letters = [...input.value, " "];
  const at = Math.min(position ?? 0, letters.length - 1);
  const copy = /** @type {HTMLElement} */ (input.previousElementSibling);
  if (position === null && !copy.childElementCount) return write(copy, letters.join(""));
  const wrong = position === null ? letters[at] : html("mark", {}, letters[at].replace("\n", " \n"));
  copy.replaceChildren(letters.slice(0, at).join(""), wrong, letters.slice(at + 1).join(""));
}
