// The one state: each page's fields. The screen is drawn from them, and the address, the history
// and this tab's storage are written from them. What follows # never reaches a host.

import { recall, remember } from "./storage.js";

/** @typedef {Record<string, string>} Fields */

const PAUSE = 350; // ms between writes: Safari refuses more than 100 in 30 seconds
const SHARED = ["lang", "present"]; // fields that go along from page to page
const PRIVATE = ["file", "file_name", "rows", "names"]; // an opened file, and what was read from it, are in no link
const LONGEST_MEMORY = 4000; // characters of the optimiser's memory that a link takes
const LINKED_LOSSES = 50; // points of the loss curve that a link takes

/**
 * `pages` has each page's fields, and `latest` those of the entries in the history that may be
 * behind: one can be written to only now and then, and never once Back or a reload is under way.
 * `left` is where this tab last was.
 * @type {{pages: Record<string, Fields>, latest: Record<string, Fields>, left?: {page: string, entry: string}}}
 */
const { pages, latest, left } = { pages: {}, latest: {}, ...recall("state", "sessionStorage") };
let isWritten = true; // whether the present entry is up to date
let present = { page: "", entry: "" };
let timer = 0;

/** @param {string} page */
export function fieldsOf(page) {
  return Object.hasOwn(pages, page) ? pages[page] : {};
}

/**
 * The fields that belong to no one page, and the rest.
 * @param {Fields} fields
 */
export function split(fields) {
  const part = (/** @type {boolean} */ shared) =>
    Object.fromEntries(Object.entries(fields).filter(([name]) => SHARED.includes(name) === shared));
  return { shared: part(true), own: part(false) };
}

/**
 * Give a page new fields.
 * @param {string} page
 * @param {Fields} fields
 * @param {boolean} undoable Whether Back should return to the old ones.
 */
export function update(page, fields, undoable = false) {
  if (undoable && page === present.page && JSON.stringify(fields) !== JSON.stringify(pages[page])) {
    return visit(page, fields);
  }
  pages[page] = fields;
  if (page === present.page) [latest[present.entry], isWritten] = [fields, false];
  store();
  if (!timer) writeAndRest();
}

/**
 * Add an entry to the history. By default it is for the page as that was left.
 * @param {string} page
 * @param {Fields} fields
 */
export function visit(page, fields = { ...split(fieldsOf(page)).own, ...split(fieldsOf(present.page)).shared }) {
  write();
  enter(page, newEntry(), fields);
  history.pushState({ ...present, fields }, "", linkTo(page));
}

/** Take up the entry that the browser is at, after a load, Back or a typed address. Returns its page. */
export function arrive() {
  const { page, fields } = history.state?.entry ? history.state : read(location.hash);
  const entry = history.state?.entry ?? reloadedEntry(page) ?? newEntry();
  enter(page, entry, latest[entry] ?? fields);
  isWritten = false;
  write();
  return present.page;
}

/**
 * Keep the link that the lab was opened with, if a tab led elsewhere before the pages had loaded.
 * @param {string} link
 */
export function keep(link) {
  const { page, fields } = read(link);
  if (link !== location.hash) pages[page] = fields;
}

/** @param {string} page */
export function linkTo(page) {
  const fields = { ...fieldsOf(page) };
  for (const name of PRIVATE) delete fields[name];
  for (const name of ["memory", "from.memory"]) if (fields[name]?.length > LONGEST_MEMORY) delete fields[name];
  if (fields.curve) fields.curve = thinned(fields.curve, LINKED_LOSSES);
  const query = new URLSearchParams(fields).toString().replaceAll("%2C", ",").replaceAll("%3A", ":");
  return query ? `#${page}?${query}` : `#${page}`;
}

/**
 * A loss curve, written epoch,training,test:epoch,…, with about `most` points at most.
 * @param {string} curve
 * @param {number} most
 */
export function thinned(curve, most) {
  const points = curve.split(":");
  if (points.length <= most) return curve;
  const end = parseFloat(points[points.length - 1]);
  const slot = (/** @type {number} */ i) => Math.floor(Math.sqrt(parseFloat(points[i]) / end) * 0.8 * most);
  return points.filter((_, i) => i === 0 || i === points.length - 1 || slot(i) !== slot(i - 1)).join(":");
}

/** Bring the address and the present entry up to date. */
export function write() {
  const { page, entry } = present;
  // Back may have led to another entry, of which `arrive` has yet to hear.
  if (isWritten || (history.state?.entry ?? entry) !== entry || read(location.hash).page !== page) return;
  history.replaceState({ page, entry, fields: pages[page] }, "", linkTo(page));
  isWritten = true;
}

function writeAndRest() {
  timer = isWritten ? 0 : setTimeout(writeAndRest, PAUSE);
  write();
}

/**
 * @param {string} page
 * @param {string} entry
 * @param {Fields} fields
 */
function enter(page, entry, fields) {
  if (isWritten) delete latest[present.entry];
  present = { page, entry };
  pages[page] = latest[entry] = fields;
  store();
}

function store() {
  remember("state", { pages, latest, left: present }, "sessionStorage");
}

/** @param {string} link Such as #formula?f=x^2&at.x=3. */
function read(link) {
  const [name, ...query] = link.slice(1).split("?");
  const page = name.toLowerCase().replace(/[^a-z]/g, "") || "formula";
  return { page, fields: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

/**
 * Chromium forgets an entry's state if the address is written while a reload is under way.
 * @param {string} page
 */
function reloadedEntry(page) {
  const [load] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  return !present.entry && load?.type === "reload" && left?.page === page ? left.entry : null;
}

function newEntry() {
  return Math.random().toString(36).slice(2);
}
