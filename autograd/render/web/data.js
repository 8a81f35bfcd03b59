// What player.py sends. Python has worked out every number; the player only shows them.

/** @typedef {string} MathML  One line of mathematics, or one table. */

/** @typedef {[id: string, markup: string]} Redrawn  New SVG for one part of the picture. */

/**
 * @typedef {object} Step
 * @property {string} kind
 * @property {string} title
 * @property {MathML[]} lines
 * @property {string} note
 * @property {number} reveals  How many times a class is asked to predict: 0, 1 or 2.
 * @property {Redrawn[]} slopes  What the first reveal draws.
 * @property {Redrawn[]} answers  What the last one draws.
 * @property {[box: number, lines: MathML[]][]} numbers  New numbers behind boxes of colour.
 * @property {[box: number, words: string][]} words  What boxes now hold, for a screen reader.
 * @property {string[]} focus  The ids of the shapes of the box in hand.
 * @property {string[]} current  The ids of the shapes whose numbers it works out,
 * @property {string[]} sources  of those that they come from,
 * @property {string[]} lit  and of the path between.
 * @property {number[]} inHand  The boxes whose close-ups are open.
 */

/**
 * @typedef {object} Box
 * @property {string} name
 * @property {string[]} ids  Its shapes.
 * @property {number} place  In the order of the work.
 * @property {string} origin  For a screen reader: where it comes from,
 * @property {string} words  and what it holds before any step.
 * @property {string[]} shows  The parts that its close-up adds,
 * @property {string[]} hides  and those that make way.
 * @property {MathML[]} numbers  What is behind its colours, before any step.
 */

/**
 * @typedef {object} Paths  From one quantity to the result.
 * @property {string} name
 * @property {string} title
 * @property {MathML} sum
 * @property {[line: MathML, lit: string[]][]} list  Largest first.
 * @property {string} note
 */

/**
 * @typedef {object} ViewData
 * @property {string} view
 * @property {Record<string, string>} views  The name and the title of each that is on offer.
 * @property {string} derivative  What ∂ stands for in a box.
 * @property {number} width
 * @property {number} height
 * @property {[id: string, kind: string, markup: string][]} parts  Before any step.
 * @property {Box[]} boxes
 * @property {Step[]} steps
 * @property {Record<string, [shown: number, asked: number][]>} [places]  Where each step of each
 *   other view falls here: so that no result is lost, and so that none is given away.
 * @property {Paths[][]} [paths]  For each box, from each of its members.
 */

/**
 * @typedef {object} Place
 * @property {string} view
 * @property {number} step  The first is 0.
 * @property {boolean} predict
 * @property {number} [hidden]  The reveals still to come at this step.
 * @property {string} [paths]  Those on show, by number: "box.member", or "box.member.path" for one.
 */

export {};
