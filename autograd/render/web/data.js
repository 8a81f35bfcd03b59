// What player.py sends. Python has worked out every number; the player only shows them.

/** @typedef {[string, ...any[]]} Tree  Mathematics, as in formula/typeset.py. */

/** @typedef {[id: string, markup: string]} Redrawn  New SVG for one part of the picture. */

/**
 * @typedef {object} Step
 * @property {string} kind
 * @property {string} title
 * @property {Tree[]} lines
 * @property {string} note
 * @property {number} reveals  How many times a class is asked to predict: 0, 1 or 2.
 * @property {Redrawn[]} slopes  What the first reveal draws.
 * @property {Redrawn[]} answers  What the last one draws.
 * @property {[box: number, lines: Tree[]][]} numbers  New numbers behind boxes of colour.
 * @property {string[]} current  The ids of the shapes whose numbers it works out,
 * @property {string[]} sources  of those that they come from,
 * @property {string[]} lit  and of the way between.
 * @property {number[]} inHand  The boxes whose close-ups are open.
 */

/**
 * @typedef {object} Box
 * @property {string} name
 * @property {string[]} ids  Its shapes.
 * @property {string[]} shows  The parts that its close-up adds,
 * @property {string[]} hides  and those that make way.
 * @property {Tree[]} numbers  What is behind its colours, before any step.
 */

/**
 * @typedef {object} Paths  From one quantity to the result.
 * @property {string} name
 * @property {string} title
 * @property {Tree} sum
 * @property {[line: Tree, lit: string[]][]} list  Largest first.
 * @property {string} note
 */

/**
 * @typedef {object} ViewData
 * @property {string} view
 * @property {string[]} views  The names of all that are on offer.
 * @property {number} width
 * @property {number} height
 * @property {[id: string, kind: string, markup: string][]} parts  Before any step.
 * @property {Box[]} boxes
 * @property {Step[]} steps
 * @property {Record<string, number[]>} [places]  Where each step of each other view falls here.
 * @property {Paths[][]} [paths]  For each box, from each of its members.
 */

/** @typedef {{view: string, step: number, predict: boolean}} Place  The first step is 0. */

export {};
