// Good manners for a player in a frame of a notebook.

/** @import { ViewData } from "./data.js" */

const AROUND_THE_PICTURE = 340; // pixels, for the buttons and the panel

/**
 * @param {HTMLElement} frame
 * @param {ViewData[]} views
 */
export function joinNotebook(frame, views) {
  const host = frame.ownerDocument;
  if (frame.previousElementSibling?.matches(".retrograd-still")) frame.previousElementSibling.remove();

  // Tall enough for the tallest view, and never taller than the notebook's window.
  const fitHeight = () => {
    const pictures = views.map(({ width, height }) => height * Math.max(0.8, Math.min(1.2, innerWidth / width)));
    const tallest = Math.max(0.8 * parent.innerHeight, 480);
    frame.style.height = `${Math.max(Math.min(Math.max(...pictures) + AROUND_THE_PICTURE, tallest), 480)}px`;
  };
  fitHeight();
  addEventListener("resize", fitHeight);

  const followTheme = () => {
    const { jpThemeLight, vscodeThemeKind } = host.body.dataset;
    const isDark = jpThemeLight === "false" || vscodeThemeKind === "vscode-dark";
    if (jpThemeLight || vscodeThemeKind) document.documentElement.dataset.theme = isDark ? "dark" : "light";
  };
  followTheme();
  new MutationObserver(followTheme).observe(host.body, { attributes: true });

  // Shift+Enter and its like belong to the notebook, which cannot hear keys inside a frame.
  addEventListener("keydown", (event) => {
    const { key, code, keyCode, shiftKey, ctrlKey, metaKey, altKey } = event;
    const runs = key === "Enter" && (shiftKey || ctrlKey || metaKey || altKey);
    const cell = frame.closest(".jp-Cell");
    if (!cell || !(runs || (key === "s" && (ctrlKey || metaKey)))) return;
    event.preventDefault();
    /** @type {HTMLElement} */ (cell).focus({ preventScroll: true });
    const keys = { key, code, keyCode, shiftKey, ctrlKey, metaKey, altKey };
    cell.dispatchEvent(new KeyboardEvent("keydown", { ...keys, bubbles: true, cancelable: true }));
  });
}
