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
 * @param {number[]} picked  The box, its member, and perhaps one of its paths.
 * @param {Step[]} done  The steps that have been revealed.
 * @param {boolean} predicting
 * @param {Stage} stage
 * @param {Panel} panel
 * @param {(picked: number[]) => void} onpick  Told of another member or path.
 */
export function inspect(data, [index, member, path], done, predicting, stage, panel, onpick) {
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

  /**
   * @param {number} place  Of the member whose paths these are.
   * @param {number} [first]  The path to light alone.
   */
  function list(place, first = -1) {
    const chosen = members.at(place);
    const all = chosen?.list ?? [];
    const single = (/** @type {number} */ k) => {
      rows.forEach((row, i) => row.classList.toggle("chosen", i === k));
      light(all[k] ? [all[k]] : all);
      onpick(all[k] ? [index, place, k] : [index, place]);
    };
    const rows = all.map(([line], k) => {
      const row = button("path", "", tr("Light this path alone"), () => single(row.matches(".chosen") ? -1 : k));
      row.append(typeset(line));
      return row;
    });
    /** @type {HTMLElement[]} */
    const content = [];
    if (chosen && members.length > 1) content.push(menu(members, chosen, list));
    if (chosen) content.push(typeset(chosen.sum), html("div", "paths", ...rows));
    content.push(...numbers.map((line) => typeset(line, { numbers: true })));
    const fromMenu = panel.lines.contains(document.activeElement);
    const notes = [chosen?.note ?? withheld, tr("Click the box again to go back.")];
    panel.say(chosen?.title ?? box.name, content, notes.join(" "), true);
    if (fromMenu) /** @type {HTMLElement?} */ (panel.lines.querySelector('select, [aria-pressed="true"]'))?.focus();
    single(first);
  }

  list(member || 0, path);
}

/**
 * @param {Paths[]} members
 * @param {Paths} chosen
 * @param {(place: number) => void} choose
 */
function menu(members, chosen, choose) {
  if (members.length > MOST_BUTTONS) {
    const list = html("select", "", ...members.map((paths) => new Option(paths.name, "", false, paths === chosen)));
    list.setAttribute("aria-label", tr("Where the paths start"));
    list.onchange = () => choose(list.selectedIndex);
    return html("div", "members", list);
  }
  return html("div", "members", ...members.map((paths, place) => {
    const choice = button("", paths.name, tr("Paths from {name}", { name: paths.name }), () => choose(place));
    choice.setAttribute("aria-pressed", String(paths === chosen));
    return choice;
  }));
}
