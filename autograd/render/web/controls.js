// The buttons above and below the picture, and the keys that stand for them.

import { tr } from "./language.js";
import { html } from "./markup.js";

/** @import { ViewData } from "./data.js" */

/**
 * @typedef {object} Actions
 * @property {() => void} next
 * @property {() => void} back
 * @property {(step: number) => void} jump
 * @property {() => void} play
 * @property {() => void} predict
 * @property {(name?: string) => void} view  Without a name, the next one.
 * @property {() => void} dismiss
 */

/**
 * @param {string} name
 * @param {string} text
 * @param {string} title
 * @param {() => void} action
 */
export function button(name, text, title, action) {
  const element = html("button", name, text);
  Object.assign(element, { type: "button", title, onclick: () => action() });
  return element;
}

export class Controls {
  /** @param {Actions} actions */
  constructor(actions) {
    this.actions = actions;
    this.views = html("div", "views");
    this.menu = html("select", "menu"); // in place of the buttons, where they would not fit
    this.menu.setAttribute("aria-label", tr("View"));
    this.menu.onchange = () => actions.view(this.menu.value);
    this.predict = button("predict", tr("Predict"), tr("Hide each answer until you ask for it (P)"), actions.predict);
    this.derivative = html("span", "upstream");
    const legend = html("div", "legend", this.derivative, ...[
      ["local", tr("local derivative")], ["reused", tr("reused")], ["partial", tr("more to add")],
    ].map(([kind, words]) => html("span", kind, words)));
    this.header = html("header", "", this.views, this.menu, legend, this.predict);

    this.back = button("back", tr("Back"), tr("Left arrow"), actions.back);
    this.play = button("play", tr("Play"), tr("Space"), actions.play);
    this.next = button("next", tr("Next"), tr("Right arrow"), actions.next);
    this.slider = Object.assign(html("input", "slider"), { type: "range", min: "0" });
    this.slider.setAttribute("aria-label", tr("Step"));
    this.slider.oninput = () => actions.jump(Number(this.slider.value));
    this.count = html("output", "count");
    this.footer = html("footer", "", this.back, this.play, this.next, this.slider, this.count);
  }

  /** @param {ViewData} data */
  offer({ views, view, derivative }) {
    const offered = Object.entries(views);
    if (offered.join() !== [...this.menu.options].map(({ value, text }) => [value, text]).join()) {
      this.views.replaceChildren(...offered.map(([name, title]) => button("", title, "V", () => this.actions.view(name))));
      this.menu.replaceChildren(...offered.map(([name, title]) => new Option(title, name)));
    }
    this.menu.value = view;
    offered.forEach(([name], i) => this.views.children[i].setAttribute("aria-pressed", String(name === view)));
    this.derivative.textContent = derivative;
  }

  /** @param {{step: number, steps: number, hidden: boolean, predict: boolean, playing: boolean}} state */
  update({ step, steps, hidden, predict, playing }) {
    this.slider.max = String(steps - 1);
    this.slider.value = String(step);
    this.count.textContent = `${step + 1} / ${steps}`;
    this.next.textContent = hidden ? tr("Reveal") : tr("Next");
    this.play.textContent = playing ? tr("Pause") : tr("Play");
    // A button that is disabled outright loses the focus, and the player its keys.
    this.back.setAttribute("aria-disabled", String(step === 0));
    this.next.setAttribute("aria-disabled", String(step === steps - 1 && !hidden));
    this.predict.setAttribute("aria-pressed", String(predict));
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { actions } = this;
    /** @type {Record<string, () => void>} */
    const keys = {
      ArrowRight: actions.next, PageDown: actions.next, // a presenter's clicker sends the page keys
      ArrowLeft: actions.back, PageUp: actions.back,
      Home: () => actions.jump(0), End: () => actions.jump(Infinity),
      " ": this.predict.getAttribute("aria-pressed") === "true" ? actions.next : actions.play,
      p: actions.predict, v: () => actions.view(), Escape: actions.dismiss,
    };
    const action = keys[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey || this.isForTarget(event)) return;
    event.preventDefault();
    action();
  }

  /**
   * Whether the key means something already where it was pressed: in a field, or Space on a button.
   * @param {KeyboardEvent} event
   */
  isForTarget({ target, key }) {
    if (!(target instanceof HTMLElement) || target === this.slider) return false;
    return target.isContentEditable || target.matches(key === " " ? "input, select, textarea, button, summary" : "input, select, textarea");
  }
}
