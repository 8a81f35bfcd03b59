// How the picture and the panel share the player. It is the same at every step, so nothing jumps.

/** @import { Stage } from "./stage.js" */

const LETTERS = 14; // the size of the picture's text, before it is scaled
// From this width and height on, smaller text than this cannot be read, so the picture pans instead.
const LEGIBLE = [[1600, 900, 18.1], [1000, 700, 14.05], [0, 0, 11.1]];

/**
 * The panel goes below the picture, or beside it on a phone that is held sideways.
 * @param {HTMLElement} element  The whole player.
 * @param {HTMLElement} middle  What the buttons leave of it.
 * @param {Stage} stage
 * @param {{width: number, height: number}} data  The picture's own size.
 */
export function shareRoom(element, middle, stage, data) {
  const [width, height] = [element.clientWidth, element.clientHeight];
  const em = Math.max(14, Math.min(width / 60, height / 42));
  const narrow = width < 640;
  element.style.fontSize = `${em}px`;
  element.classList.toggle("narrow", narrow);
  element.classList.toggle("roomy", width >= 960);

  const [, , letters] = LEGIBLE.filter(([w, h]) => width >= w && height >= h)[0];
  const least = Number(getComputedStyle(element).getPropertyValue("--least-in-picture")); // a page may ask for more
  const smallest = Math.max(letters, least) / LETTERS;
  const [across, down] = [middle.clientWidth, middle.clientHeight];
  const sideways = height < 480 && !narrow && down - smallest * data.height < 11 * em;
  element.classList.toggle("sideways", sideways);

  // The picture gets its usual share, or more to stay legible, and what the panel can spare.
  const most = sideways ? down : down * (narrow ? 0.45 : 0.66);
  const usual = sideways ? down : Math.min(most, down - (least ? 17 : 14) * em);
  const fitting = Math.min((sideways ? 0.42 * across : width) / data.width, usual / data.height);
  const scale = Math.max(smallest, Math.min(0.995 * fitting, (1.3 * em) / LETTERS));
  const spare = down - (narrow ? 30 : 16) * em;
  const tall = Math.max(Math.min(Math.ceil(data.height * scale) + 1, most), spare);
  stage.element.style.height = sideways ? "" : `${tall}px`;
  stage.resize(scale);
}
