"use strict";
// Shows steps that Python has already worked out. Nothing is computed here.

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const SECONDS_PER_STEP = 2;
const SMALLEST_SCALE = innerWidth < 700 ? 0.5 : 0.7; // below this a picture cannot be read, so it scrolls instead

const state = { view: null, index: 0, predicting: false, hidden: false, picked: null, timer: 0 };

// ---- Mathematics: the trees of typeset.py, as MathML. Text only ever goes in as text.

function element(tag, children, attributes = {}) {
  const node = document.createElementNS("http://www.w3.org/1998/Math/MathML", tag);
  node.append(...[children].flat());
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  return node;
}

function typeset(id) {
  const [kind, ...parts] = data.math[id];
  const inner = () => parts.map(typeset);
  const tight = (sign) => element("mo", sign, { lspace: 0, rspace: 0 });
  switch (kind) {
    case "name": {
      const [letter, subscript, rest] = parts;
      const base = element([...letter].length === 1 ? "mi" : "mtext", letter);
      const name = subscript ? element("msub", [base, element("mn", subscript)]) : base;
      return rest ? element("mrow", [name, element("mn", rest)]) : name;
    }
    case "number": {
      const [digits, power] = parts[0].split("e");
      if (!power) return element("mn", digits);
      const ten = element("msup", [element("mn", "10"), element("mn", power)]);
      return element("mrow", [element("mn", digits), tight("×"), ten]);
    }
    case "symbol":
      if (parts[0] === "∂") return element("mi", "∂");
      return element("mo", parts[0], { stretchy: false, ...(parts[0] === "," && { rspace: "0.8em" }) });
    case "sign": return tight("−");
    case "word": return element("mtext", parts[0]);
    case "frac": return element("mfrac", inner());
    case "sup": return element("msup", inner());
    case "sqrt": return element("msqrt", inner());
    case "brackets": return element("mrow", [tight("("), ...inner(), tight(")")]);
    case "matrix": {
      const cells = (row) => data.math[row].slice(1).map((cell) => element("mtd", typeset(cell)));
      return element("mtable", parts.map((row) => element("mtr", cells(row))));
    }
    case "answer":
      if (state.hidden) return element("mtext", "?", { class: "question" });
  }
  return element("mrow", inner(), { class: kind });
}

function say(title, lines, note) {
  $("title").textContent = title;
  $("note").textContent = note ?? "";
  $("lines").replaceChildren(...lines.map((line) => {
    const holder = document.createElement("div");
    holder.append(element("math", typeset(line)));
    return holder;
  }));
}

// ---- The picture

function showGradient(id, lines) {
  $(id).querySelectorAll(".gradient").forEach((text, i) => (text.textContent = lines[i]));
}

function replay() {
  const { view, index, hidden } = state;
  for (const group of $("stage").querySelectorAll(".node, .edge")) {
    group.classList.remove("partial", "final", "current", "source", "signal", "crossed", "lit");
  }
  for (const [id, box] of Object.entries(view.boxes)) {
    $(id).classList.toggle("waiting", !box.given);
    showGradient(id, box.blank);
  }
  view.steps.slice(0, index + 1).forEach((step, i) => {
    if (step.kind === "backward") step.links?.forEach((id) => $(id).classList.add("crossed"));
    if (!step.box || (hidden && i === index)) return;
    $(step.box).classList.remove("waiting");
    if (!step.gradient) return;
    showGradient(step.box, step.gradient);
    $(step.box).classList.toggle("final", Boolean(step.final));
    $(step.box).classList.toggle("partial", !step.final);
  });
}

function lightPaths(start) {
  const reached = new Set([start]);
  for (const id of reached) {
    $(id).classList.add("lit");
    for (const [link, target] of state.view.boxes[id].onward) {
      $(link).classList.add("lit");
      reached.add(target);
    }
  }
}

function show() {
  const { view, index, picked, hidden } = state;
  const step = view.steps[index];
  replay();
  if (picked) {
    const box = view.boxes[picked];
    lightPaths(picked);
    say(`Paths from ${box.name}`, box.lines, `${box.note} Click it again to go back.`);
  } else {
    say(step.title, step.lines ?? [], step.note);
    for (const id of [step.box, ...(step.links ?? [])]) $(id)?.classList.add("current");
    $(step.source)?.classList.add("source");
    $(step.source)?.classList.toggle("signal", Boolean($("lines").querySelector(".reused")));
  }
  $("slider").value = index;
  $("count").textContent = `${index + 1} / ${view.steps.length}`;
  $("next").textContent = hidden ? "Reveal" : "Next";
  $("back").disabled = index === 0;
  $("next").disabled = !hidden && index === view.steps.length - 1;
}

// Size the panel for the longest steps, and give the picture the room that is left.
function fit() {
  const length = (step) => 100 * (step.lines?.length ?? 0) + (step.note?.length ?? 0);
  const longest = [...state.view.steps].sort((a, b) => length(b) - length(a)).slice(0, 30);
  $("panel").style.height = "auto";
  const heights = longest.map((step) => {
    say(step.title, step.lines ?? [], step.note);
    return $("panel").offsetHeight;
  });
  $("panel").style.height = `${Math.max(...heights) + 2}px`;

  const svg = $("stage").firstElementChild;
  const { width, height } = svg.viewBox.baseVal;
  const room = $("stage").getBoundingClientRect();
  const largest = parseFloat(getComputedStyle(document.body).fontSize) / 9;
  const fitting = Math.min((room.width - 4) / width, (room.height - 4) / height, largest);
  const scale = Math.max(fitting, SMALLEST_SCALE);
  svg.style.width = `${width * scale}px`;
  svg.style.height = `${height * scale}px`;
}

// ---- Controls

function go(index, hide = false) {
  state.index = Math.max(0, Math.min(index, state.view.steps.length - 1));
  state.hidden = hide && state.view.steps[state.index].kind !== "given";
  state.picked = null;
  show();
  const step = state.view.steps[state.index];
  const stage = $("stage");
  if (stage.scrollWidth > stage.clientWidth || stage.scrollHeight > stage.clientHeight) {
    $(step.box ?? step.source)?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
}

function next() {
  if (state.hidden) go(state.index);
  else if (state.index < state.view.steps.length - 1) go(state.index + 1, state.predicting);
  else play(false);
}

function play(on = !state.timer) {
  clearInterval(state.timer);
  if (on && $("next").disabled) go(0);
  state.timer = on ? setInterval(next, 1000 * SECONDS_PER_STEP) : 0;
  $("play").textContent = on ? "Pause" : "Play";
}

function pick(id) {
  play(false);
  state.picked = state.picked === id ? null : id;
  show();
}

// The same step in another view, or failing that the same share of the same pass.
function counterpart(view) {
  const step = state.view?.steps[state.index];
  if (!step) return 0;
  const ofKind = (v) => v.steps.filter((other) => other.kind === step.kind);
  const share = ofKind(state.view).indexOf(step) / ofKind(state.view).length;
  const same = view.steps.find((other) => other.title === step.title);
  return view.steps.indexOf(same ?? ofKind(view)[Math.floor(share * ofKind(view).length)]);
}

function choose(view) {
  const index = counterpart(view);
  state.view = view;
  $("stage").innerHTML = view.svg;
  $("slider").max = view.steps.length - 1;
  for (const button of $("views").children) button.ariaPressed = button.textContent === view.name;
  for (const id of Object.keys(view.boxes)) {
    $(id).tabIndex = 0;
    $(id).onclick = () => pick(id);
    $(id).onkeydown = (event) => event.key === "Enter" && pick(id);
  }
  fit();
  go(index, state.hidden);
}

$("next").onclick = next;
$("back").onclick = () => go(state.index - 1);
$("play").onclick = () => play();
$("slider").oninput = (event) => go(Number(event.target.value), state.predicting);
$("predict").onclick = () => {
  $("predict").ariaPressed = state.predicting = !state.predicting;
  if (state.hidden) go(state.index);
};
$("theme").onclick = () => {
  const style = document.documentElement.style;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
};

const KEYS = {
  ArrowRight: next, PageDown: next, // a presenter's clicker sends the page keys
  ArrowLeft: $("back").onclick, PageUp: $("back").onclick,
  Home: () => go(0), End: () => go(Infinity),
  " ": $("play").onclick, p: $("predict").onclick, d: $("theme").onclick,
  v: () => choose(data.views[(data.views.indexOf(state.view) + 1) % data.views.length]),
  Escape: () => pick(null),
};
addEventListener("keydown", (event) => {
  const action = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});

for (const view of data.views) {
  const button = document.createElement("button");
  button.textContent = view.name;
  button.onclick = () => choose(view);
  $("views").append(button);
}
choose(data.views.find((view) => view.name === data.first));
new ResizeObserver(() => {
  fit();
  show();
}).observe(document.body);
