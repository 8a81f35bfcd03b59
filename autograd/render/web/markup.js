// Elements for the page, and the mathematics that typeset/mathml.py has already written.

const QUESTION = '<mtext><span class="question">?</span></mtext>';

/**
 * An HTML element.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function html(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/**
 * A line of mathematics, from Python's markup.
 * @param {string} markup
 * @param {object} [manner]
 * @param {string[]} [manner.hide]  The marks to show as a question mark: "slope", "answer".
 * @param {boolean} [manner.numbers]  Open every grid of colour to its numbers.
 */
export function typeset(markup, { hide = [], numbers = false } = {}) {
  const template = document.createElement("template");
  template.innerHTML = markup;
  const line = /** @type {HTMLElement} */ (document.adoptNode(template.content).firstElementChild);
  if (hide.length) conceal(line, hide.map((mark) => `.${mark}`).join());
  for (const grid of line.querySelectorAll("button")) paint(grid, numbers);
  return line;
}

/**
 * Put one question mark in the place of each run of marked pieces.
 * @param {HTMLElement} line
 * @param {string} marked  A selector.
 */
function conceal(line, marked) {
  /** @type {Element | null} The line or cell, while a run goes on in it. */
  let within = null;
  for (const piece of line.querySelectorAll("math > *")) {
    const place = piece.matches(marked) ? (piece.closest("td") ?? line) : null;
    if (place && place === within) piece.remove();
    else for (const part of place ? [piece] : piece.querySelectorAll(marked)) part.innerHTML = QUESTION;
    within = place;
  }
}

/**
 * A large vector or matrix as colours, blue above 0 and orange below. A click gives its numbers.
 * @param {HTMLButtonElement} grid
 * @param {boolean} open
 */
function paint(grid, open) {
  const shades = (grid.dataset.shades ?? "").split(" ").map(Number);
  const columns = Number(grid.dataset.columns);
  const canvas = html("canvas", "");
  [canvas.width, canvas.height] = [columns, shades.length / columns];
  const cell = Math.min(0.6, 5 / canvas.height, 9 / canvas.width);
  canvas.style.width = `${Math.max(cell * canvas.width, 0.9)}em`;
  canvas.style.height = `${Math.max(cell * canvas.height, 0.9)}em`;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  shades.forEach((shade, i) => {
    pen.fillStyle = `rgba(${shade > 0 ? "20,130,200" : "215,100,10"},${Math.abs(shade) / 100})`;
    pen.fillRect(i % columns, Math.floor(i / columns), 1, 1);
  });
  const numbers = /** @type {HTMLElement} */ (grid.firstElementChild);
  numbers.style.gridTemplateColumns = `repeat(${columns}, auto)`;
  grid.replaceChildren(open ? numbers : canvas);
  grid.onclick = () => grid.replaceChildren(grid.contains(canvas) ? numbers : canvas);
}
