// Text for learners, in their language. It follows support/language.py, and uses its catalogue.

/** @type {Map<string, string>} */
let catalogue = new Map();

/** @param {Record<string, string>} sentences  The translation of each English one. */
export function useCatalogue(sentences) {
  catalogue = new Map(Object.entries(sentences));
}

/**
 * The sentence in the current language, with its placeholders filled in.
 * @param {string} sentence
 * @param {Record<string, unknown>} [fields]
 */
export function tr(sentence, fields = {}) {
  return (catalogue.get(sentence) ?? sentence).replace(/\{\{|\}\}|\{(\w+)\}/g, (brace, name) => (name ? String(fields[name]) : brace[0]));
}
