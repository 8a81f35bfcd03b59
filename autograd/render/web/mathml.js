// The trees of formula/typeset.py as MathML. Text only ever goes in as text.

/** @import { Tree } from "./data.js" */

/**
 * @typedef {object} Manner
 * @property {string[]} [hide]  The kinds to show as a question mark: "slope", "answer".
 * @property {boolean} [numbers]  Open every grid of colour to its numbers.
 */

/** @typedef {{sign: string, element: Element}} Piece */

const ENDINGS = [",", ":"]; // a line breaks after these, and before the other signs
const BREAKS = [ENDINGS, ["=", "←", "→"], ["+", "−"], ["·", "⊙"]];
const WRAPPERS = ["row", "group", "upstream", "local", "reused", "slope", "answer"];
const LONG_BRACKETS = 14; // pieces; any more, and a line may break between the brackets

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
 * A line of mathematics. MathML never wraps, so each factor is a formula of its own: a line breaks
 * at an equals sign if it can, failing that at a plus or a minus, and last of all in a product.
 * @param {Tree} tree
 * @param {Manner} [manner]
 * @returns {HTMLElement}
 */
export function typeset(tree, manner = {}) {
  if (tree[0] === "table") return table(tree, manner);
  return html("div", "line", ...broken(pieces(tree, manner), BREAKS));
}

/**
 * @param {Piece[]} run
 * @param {string[][]} breaks
 * @returns {Element[]}
 */
function broken(run, [signs, ...weaker]) {
  if (!signs) return [formula(run.map(({ element }) => element))];
  /** @type {Piece[][]} */
  const parts = [];
  run.forEach((piece, i) => {
    const sign = signs === ENDINGS ? run[i - 1]?.sign : piece.sign;
    if (i === 0 || signs.includes(sign)) parts.push([]);
    parts[parts.length - 1].push(piece);
  });
  if (parts.length < 2) return broken(run, weaker);
  return parts.map((part) => html("span", "side", ...broken(part, weaker)));
}

/** @param {Element[]} parts */
function formula(parts) {
  return mathml("math", parts, { displaystyle: "true" });
}

/**
 * The tree's parts side by side, each in its colours, with its sign if it is one.
 * @param {Tree} tree
 * @param {Manner} manner
 * @returns {Piece[]}
 */
function pieces(tree, manner) {
  const [kind, ...parts] = tree;
  if (WRAPPERS.includes(kind) && !manner.hide?.includes(kind)) {
    const inner = parts.flatMap((part) => pieces(part, manner));
    if (kind === "row" || kind === "group") return inner;
    return inner.map(({ sign, element }) => ({ sign, element: mathml("mrow", [element], { class: kind }) }));
  }
  if (kind === "brackets") {
    const inner = pieces(parts[0], manner);
    const bracket = (/** @type {string} */ sign) => ({ sign: "", element: tight(sign, false) });
    if (inner.length > LONG_BRACKETS) return [bracket("("), ...inner, bracket(")")];
  }
  const isHeading = kind === "word" && parts[0].trimEnd().endsWith(":");
  return [{ sign: kind === "symbol" ? parts[0] : isHeading ? ":" : "", element: whole(tree, manner) }];
}

/**
 * @param {Tree} tree
 * @param {Manner} manner
 * @returns {Element}
 */
function whole(tree, manner) {
  const [kind, ...parts] = tree;
  const inner = () => parts.map((part) => whole(part, manner));
  if (manner.hide?.includes(kind)) return mathml("mtext", [html("span", `question ${kind}`, "?")]);
  switch (kind) {
    case "name": {
      const [letter, subscript, rest] = parts;
      const base = mathml([...letter].length === 1 ? "mi" : "mtext", [letter]);
      const name = subscript ? mathml("msub", [base, mathml("mn", [subscript])]) : base;
      return rest ? mathml("mrow", [name, mathml("mn", [rest])]) : name;
    }
    case "number": {
      const [digits, power] = parts[0].split("e");
      if (!power) return mathml("mn", [digits]);
      const ten = mathml("msup", [mathml("mn", ["10"]), mathml("mn", [power])]);
      return mathml("mrow", [mathml("mn", [digits]), tight("×"), ten]);
    }
    case "symbol": return symbol(parts[0]);
    case "sign": return tight("−");
    case "word": return mathml("mtext", [parts[0].replaceAll(" ", "\u00a0")]);
    case "frac": return mathml("mfrac", inner());
    case "sup": {
      const [base, power] = inner();
      return base.tagName === "msub" ? mathml("msubsup", [...base.childNodes, power]) : mathml("msup", [base, power]);
    }
    case "sub": return mathml("msub", inner());
    case "sqrt": return mathml("msqrt", inner());
    case "brackets": {
      const isTall = /"(frac|matrix)"/.test(JSON.stringify(parts));
      return mathml("mrow", [tight("(", isTall), ...inner(), tight(")", isTall)]);
    }
    case "heat": { // in a table of one cell, which centres it on the line
      const grid = mathml("mtext", [heat(parts[2], `${parts[0]} × ${parts[1]}`, manner)]);
      return mathml("mtable", [mathml("mtr", [mathml("mtd", [grid])])]);
    }
    case "matrix": {
      const cell = (/** @type {Tree} */ entry) => mathml("mtd", [whole(entry, manner)]);
      return mathml("mtable", parts.map((row) => mathml("mtr", row.slice(1).map(cell))));
    }
    default: return mathml("mrow", inner(), { class: kind });
  }
}

/**
 * A sign keeps its space at the start of a term, where MathML would take it for a prefix.
 * @param {string} sign
 */
function symbol(sign) {
  if (["∂", "Σ", "…"].includes(sign)) return mathml("mi", [sign], sign === "∂" ? {} : { mathvariant: "normal" });
  const space = "=←→".includes(sign) ? "0.28em" : "+−⊙".includes(sign) ? "0.2em" : sign === "·" ? "0.14em" : "0em";
  return mathml("mo", [sign], { stretchy: "false", lspace: space, rspace: sign === "," ? "0.7em" : space });
}

/**
 * @param {string} sign
 * @param {boolean} [stretchy]
 */
function tight(sign, stretchy = false) {
  return mathml("mo", [sign], { lspace: "0em", rspace: "0em", stretchy: String(stretchy) });
}

/**
 * @param {string} tag
 * @param {(Node | string)[]} children
 * @param {Record<string, string>} [attributes]
 */
function mathml(tag, children, attributes = {}) {
  const element = document.createElementNS("http://www.w3.org/1998/Math/MathML", tag);
  element.append(...children);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

/**
 * @param {Tree} tree
 * @param {Manner} manner
 */
function table([, header, ...rows], manner) {
  const line = (/** @type {Tree} */ row, /** @type {"th" | "td"} */ tag) =>
    html("tr", "", ...row.slice(1).map((cell) => html(tag, "", formula([whole(cell, manner)]))));
  const body = html("tbody", "", ...rows.map((row) => line(row, "td")));
  return html("table", "", html("thead", "", line(header, "th")), body);
}

/**
 * A large vector or matrix as colours, blue above 0 and orange below. A click gives its numbers.
 * @param {string} written  Rows parted by semicolons, and their entries by spaces.
 * @param {string} size
 * @param {Manner} manner
 */
function heat(written, size, manner) {
  const rows = written.split(";").map((row) => row.split(" "));
  const values = rows.map((row) => row.map((entry) => Number(entry.replaceAll("−", "-"))));
  const largest = Math.max(...values.flat().map(Math.abs)) || 1;
  const canvas = html("canvas", "");
  [canvas.width, canvas.height] = [rows[0].length, rows.length];
  const cell = Math.min(0.6, 5 / canvas.height, 9 / canvas.width);
  canvas.style.width = `${Math.max(cell * canvas.width, 0.9)}em`;
  canvas.style.height = `${Math.max(cell * canvas.height, 0.9)}em`;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  values.forEach((row, y) => row.forEach((value, x) => {
    pen.fillStyle = `rgba(${value > 0 ? "20,130,200" : "215,100,10"},${Math.abs(value) / largest})`;
    pen.fillRect(x, y, 1, 1);
  }));

  const numbers = () => {
    const grid = html("span", "numbers", ...rows.flat().map((entry) => html("span", "", entry)));
    grid.style.gridTemplateColumns = `repeat(${rows[0].length}, auto)`;
    return grid;
  };
  const button = html("button", "heat", manner.numbers ? numbers() : canvas);
  button.title = `${size}: click for the numbers or the colours`;
  button.onclick = () => button.replaceChildren(button.contains(canvas) ? numbers() : canvas);
  return button;
}
