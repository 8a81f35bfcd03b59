// What stays in this browser. Where storage is forbidden or full, the lab works and forgets.

/**
 * @param {string} key
 * @returns {any}
 */
export function recall(key) {
  try {
    return JSON.parse(localStorage.getItem(`retrograd.${key}`) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {string} key
 * @param {unknown} value
 */
export function remember(key, value) {
  try {
    localStorage.setItem(`retrograd.${key}`, JSON.stringify(value));
  } catch {
    // forgotten, then
  }
}
