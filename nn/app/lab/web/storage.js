// What stays in this browser. Where storage is forbidden or full, it lasts until the page is closed.

/** @typedef {"localStorage" | "sessionStorage"} Store */

/** @type {Map<string, string>} */
const refused = new Map();

/**
 * @param {string} key
 * @param {Store} store
 * @returns {any}
 */
export function recall(key, store = "localStorage") {
  try {
    return JSON.parse(refused.get(key) ?? window[store].getItem(`retrograd.${key}`) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {string} key
 * @param {unknown} value
 * @param {Store} store
 */
export function remember(key, value, store = "localStorage") {
  const text = JSON.stringify(value);
  try {
    window[store].setItem(`retrograd.${key}`, text);
    refused.delete(key);
  } catch {
    refused.set(key, text);
  }
}
