// The address holds the state, as in #formula?f=x^2&at.x=3. What follows # never reaches a host.

/** @typedef {Record<string, string>} Fields */

const PAUSE = 350; // ms between writes: Safari refuses more than 100 in 30 seconds

/** @type {(() => void) | null} */
let waiting = null;
let timer = 0;

/** @returns {{page: string, fields: Fields}} */
export function readAddress() {
  const [page, ...query] = location.hash.slice(1).split("?");
  return { page, fields: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

/**
 * @param {string} page
 * @param {Fields} fields
 */
export function addressOf(page, fields) {
  const query = new URLSearchParams(fields).toString().replaceAll("%2C", ",");
  return query ? `#${page}?${query}` : `#${page}`;
}

/**
 * Correct the present entry in the history. `extra` outlives a reload, but is no part of a link.
 * @param {string} address
 * @param {unknown} extra
 */
export function replaceAddress(address, extra) {
  const from = location.hash;
  // By the time a late write comes, Back may have led to another entry.
  waiting = () => location.hash === from && history.replaceState(extra, "", address);
  if (!timer) writeAndRest();
}

/**
 * Add an entry to the history, so that Back returns to the present one.
 * @param {string} address
 * @param {unknown} extra
 */
export function pushAddress(address, extra) {
  settleAddress();
  if (address !== location.hash) history.pushState(extra, "", address);
}

export function settleAddress() {
  waiting?.();
  waiting = null;
}

function writeAndRest() {
  timer = waiting ? setTimeout(writeAndRest, PAUSE) : 0;
  settleAddress();
}
