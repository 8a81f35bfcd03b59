// A box that has been clicked: the numbers behind its colours, and its paths to the result.

import { button } from "./controls.js";
import { html, typeset } from "./mathml.js";

/**
 * @import { Paths, Step, ViewData } from "./data.js"
 * @import { Panel } from "./panel.js"
 * @import { Stage } from "./stage.js"
 */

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
  if (predicting) withheld = "Its paths are hidden while you predict.";
  else if (done.some((step) => step.kind === "update")) withheld = "For its paths, go back to before the update.";
  const members = withheld ? [] : (data.paths?.[index] ?? []);

  /** @param {Paths["list"]} paths */
  function light(paths) {
    stage.light({ current: box.ids, sources: [], lit: paths.flatMap(([, lit]) => lit), inHand: [index] });
  }

  /** @param {Paths | undefined} chosen  The paths from one member. */
  function list(chosen) {
    const all = chosen?.list ?? [];
    const menu = members.map((paths) => {
      const choice = button("", paths.name, `Paths from ${paths.name}`, () => list(paths));
      choice.setAttribute("aria-pressed", String(paths === chosen));
      return choice;
    });
    const rows = all.map((path) => {
      const row = button("path", "", "Light this path alone", () => {
        const alone = !row.classList.contains("chosen");
        for (const each of rows) each.classList.toggle("chosen", alone && each === row);
        light(alone ? [path] : all);
      });
      row.append(typeset(path[0]));
      return row;
    });
    const content = numbers.map((line) => typeset(line, { numbers: true }));
    if (menu.length > 1) content.push(html("div", "members", ...menu));
    if (chosen) content.push(typeset(chosen.sum), html("div", "paths", ...rows));

    const fromMenu = panel.lines.contains(document.activeElement);
    panel.say(chosen?.title ?? box.name, content, `${chosen?.note ?? withheld} Click the box again to go back.`, true);
    if (fromMenu && chosen) menu[members.indexOf(chosen)].focus();
    light(all);
  }

  list(members[0]);
}
