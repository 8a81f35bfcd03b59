// A box that has been clicked: the numbers behind its colours, and its paths to the result.

import { button } from "./controls.js";
import { tr } from "./language.js";
import { html, typeset } from "./markup.js";

/**
 * @import { Paths, Step, ViewData } from "./data.js"
 * @import { Panel } from "./panel.js"
 * @import { Stage } from "./stage.js"
 */

const MOST_BUTTONS = 6; // with more members, a list to choose from leaves room for the paths

/**
 * @param {ViewData} data
 * @param {number} index  Of the box.
 * @param {Step[]} done  The steps that have been revealed.
 * @param {boolean} predicting
 * @param {Stage} stage
 * @param {Panel} panel
 */
export function inspect(data, index, done, predicting, stage, panel) {
  const box = data.boxes[index];
  const numbers = new Map(done.flatMap((step) => step.numbers)).get(index) ?? box.numbers;
  let withheld = "";
  if (predicting) withheld = tr("Its paths are hidden while you predict.");
  else if (done.some((step) => step.kind === "update")) withheld = tr("For its paths, go back to before the update.");
  const members = withheld ? [] : (data.paths?.[index] ?? []);

  /** @param {Paths["list"]} paths */
  function light(paths) {
    stage.light({ focus: box.ids, current: box.ids, sources: [], lit: paths.flatMap(([, lit]) => lit), inHand: [index] });
  }

  /** @param {Paths | undefined} chosen  The paths from one member. */
  function list(chosen) {
    const all = chosen?.list ?? [];
    const rows = all.map((path) => {
      const row = button("path", "", tr("Light this path alone"), () => {
        const alone = !row.classList.contains("chosen");
        for (const each of rows) each.classList.toggle("chosen", alone && each === row);
        light(alone ? [path] : all);
      });
      row.append(typeset(path[0]));
      return row;
    });
    /** @type {HTMLElement[]} */
    const content = [];
    if (chosen && members.length > 1) content.push(menu(members, chosen, list));
    if (chosen) content.push(typeset(chosen.sum), html("div", "paths", ...rows));
    content.push(...numbers.map((line) => typeset(line, { numbers: true })));
    const fromMenu = panel.lines.contains(document.activeElement);
    panel.say(chosen?.title ?? box.name, content, `${chosen?.note ?? withheld} ${tr("Click the box again to go back.")}`, true);
    if (fromMenu) /** @type {HTMLElement?} */ (panel.lines.querySelector('select, [aria-pressed="true"]'))?.focus();
    light(all);
  }

  list(members[0]);
}

/**
 * @param {Paths[]} members
 * @param {Paths} chosen
 * @param {(paths: Paths) => void} choose
 */
function menu(members, chosen, choose) {
  if (members.length > MOST_BUTTONS) {
    const list = html("select", "", ...members.map((paths) => new Option(paths.name, "", false, paths === chosen)));
    list.setAttribute("aria-label", tr("Where the paths start"));
    list.onchange = () => choose(members[list.selectedIndex]);
    return html("div", "members", list);
  }
  return html("div", "members", ...members.map((paths) => {
    const choice = button("", paths.name, tr("Paths from {name}", { name: paths.name }), () => choose(paths));
    choice.setAttribute("aria-pressed", String(paths === chosen));
    return choice;
  }));
}
