"""The player's page: pictures and steps as data, inside `player.html`, `.css` and `.js`."""

import json
import re
from importlib.resources import files
from itertools import islice
from typing import Any
from xml.etree import ElementTree

from autograd.explain.paths import Paths
from autograd.explain.signs import Signs
from autograd.explain.steps import Step
from autograd.explain.views import Box
from autograd.formula.typeset import Math, factor, joined, number, partial, row
from autograd.render.boxes import gradient_lines
from autograd.render.picture import Picture
from autograd.render.walkthrough import Steps, running_lines
from autograd.support.notation import counted, pretty

MOST_PATHS = 4


def page(steps: Steps) -> str:
    pool = _Pool()
    views = [_view(each, pool) for each in steps.in_every_view()]
    data = {"views": views, "first": steps.view.kind, "math": list(pool)}
    parts = {
        "style": _asset("player.css"),
        "script": _asset("player.js"),
        "data": json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
    }
    return re.sub(
        r"/\* (style|script|data) \*/", lambda match: parts[match[1]], _asset("player.html")
    )


def _asset(filename: str) -> str:
    return files("autograd.render").joinpath(filename).read_text("utf-8")


class _Pool(dict[Math, int]):
    """Every distinct piece of mathematics once, with its parts given by their numbers."""

    def add(self, math: Math) -> int:
        flat = tuple(part if isinstance(part, str) else self.add(part) for part in math)
        return self.setdefault(flat, len(self))


def _view(steps: Steps, pool: _Pool) -> dict[str, Any]:
    ids, gradients = steps.drawing.ids, steps[-1].gradients

    def step_data(step: Step) -> dict[str, Any]:
        near = (
            step.box.outgoing[0].target
            if step.box and step.box.hidden and step.box.outgoing
            else None
        )
        links = (
            [step.link]
            if step.link
            else step.box.incoming
            if step.box and step.kind == "forward"
            else []
        )
        source = step.link.target if step.link else near
        data = {
            "kind": step.kind,
            "title": step.title,
            "lines": [pool.add(line) for line in step.lines],
            "note": step.note,
            "box": step.box and ids.get(step.box),
            "source": source and ids.get(source),
            "links": [ids[link] for link in links if link in ids],
            "gradient": step.running_sum and running_lines(step),
            "final": step.is_final,
        }
        return {key: value for key, value in data.items() if value}

    def box_data(box: Box) -> dict[str, Any]:
        lines, note = _paths(steps, box, [gradients.get(member, 0.0) for member in box.members])
        return {
            "name": pretty(box.name),
            "given": not box.incoming,
            "blank": gradient_lines(box, None),
            "onward": [(ids[link], ids[link.target]) for link in box.outgoing],
            "lines": [pool.add(line) for line in lines],
            "note": note,
        }

    return {
        "name": steps.view.kind,
        "svg": _svg(steps),
        "steps": list(map(step_data, steps)),
        "boxes": {ids[box]: box_data(box) for box in steps.drawing.faces},
    }


def _paths(steps: Steps, box: Box, gradient: list[float]) -> tuple[list[Math], str]:
    """What the player says when a box is clicked."""
    if box.role == "target":
        return [], "A target is given and never changed, so its gradient is not needed."
    view = steps.view
    whole = partial(view.names[view.root], box.name)
    found = Paths(box.members[0], view)
    lines = [
        row(("word", path.route + ":  "), ("local", path.working), "=", number(path.product))
        for path in islice(found, MOST_PATHS)
    ]
    note = f"{counted(found.number, 'path')} from {pretty(view.names[found.x])} to the result"
    note += f"; the first {MOST_PATHS} are shown." if found.number > MOST_PATHS else "."
    if box.shape:
        first = partial(view.names[view.root], view.names[found.x])
        sums = [
            row(first, "=", number(found.total)),
            row(whole, "=", Signs(view).shown(box, gradient)),
        ]
        return [*lines, ("upstream", joined(",", sums))], note
    products = [factor(path.product) for path in islice(found, MOST_PATHS)]
    terms = [joined("+", products)] * (1 < found.number <= MOST_PATHS)
    return [*lines, ("upstream", joined("=", [whole, *terms, number(found.total)]))], note


def _svg(steps: Steps) -> str:
    """The picture, stripped of Graphviz's styling, with each line of a box centred and classed."""
    faces = steps.widest_faces
    svg = ElementTree.fromstring(Picture(steps.drawing.graph(faces)).render("svg"))
    roles = {
        steps.drawing.ids[box]: ["title"] * len(f.title)
        + ["value"] * len(f.values)
        + ["gradient"] * len(f.gradient)
        for box, f in faces.items()
    }
    for element in svg.iter():
        element.tag = element.tag.partition("}")[2]
        for attribute in (
            "fill",
            "stroke",
            "stroke-width",
            "font-family",
            "font-size",
            "font-weight",
        ):
            element.attrib.pop(attribute, None)
    for group in svg.iter("g"):
        for title in group.findall("title"):
            group.remove(title)
        if kinds := roles.get(group.get("id", "")):
            outline = group[0].get("d") or group[0].get("points") or ""
            xs = [float(x) for x in re.findall(r"(-?[\d.]+),", outline)]
            for text, kind in zip(group.findall("text"), kinds, strict=False):
                text.attrib |= {
                    "class": kind,
                    "text-anchor": "middle",
                    "x": f"{(min(xs) + max(xs)) / 2:.1f}",
                }
    svg[0].remove(svg[0][0])  # the white background
    return ElementTree.tostring(svg, "unicode")
