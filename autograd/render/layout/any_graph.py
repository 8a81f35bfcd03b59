"""Places from Graphviz, for a graph that is not a network."""

import json
from dataclasses import replace
from functools import lru_cache
from typing import Any

from autograd.render.dot_engine import run
from autograd.render.scene import Part, Point, Scene, framed

MANY = 150  # wires; with more, Graphviz would spend seconds on straightening them


def settings(scene: Scene) -> dict[str, str]:
    hurry = {"nslimit": "2"} if len(scene.wires) > MANY else {}
    return {"rankdir": "LR", "ranksep": "0.22", "nodesep": "0.2"} | hurry


def laid_out(scene: Scene) -> Scene:
    """The scene with a place for everything."""
    if scene.width:
        return scene
    places = _places(_sizes_only(scene))
    parts: list[Part] = [shape.at(*_point(places[shape.id]["pos"])) for shape in scene.shapes]
    for wire in scene.wires:
        found, label = places[wire.id], wire.label
        tip, *curve = map(_point, found["pos"].removeprefix("e,").split())
        if label:
            x, y = _point(found["lp"])
            label = label._replace(x=x, y=y)
        # Graphviz stops short, where the arrowhead starts. A scene's wire runs on to the tip.
        parts.append(replace(wire, points=(*curve[:-2], curve[-1], tip), label=label))
    return framed(parts)


def _sizes_only(scene: Scene) -> str:
    """DOT with no text in it, which stays the same when only the numbers change."""
    lines = [f"{key}={value}" for key, value in settings(scene).items()]
    lines += ['node [shape=box fixedsize=true label=""]', "edge [arrowsize=0.7]"]
    lines += [
        f"{s.id} [id={s.id} width={s.width / 72:.3f} height={s.height / 72:.3f}]"
        for s in scene.shapes
    ]
    for wire in scene.wires:
        room = ""
        if wire.label:
            size = f'width="{wire.label.width + 4:.0f}" height="{wire.label.height + 2:.0f}"'
            room = f' label=<<table border="0" fixedsize="true" {size}><tr><td></td></tr></table>>'
        lines.append(f"{wire.source} -> {wire.target} [id={wire.id}{room}]")
    return "digraph {\n" + "\n".join(lines) + "\n}"


@lru_cache(maxsize=32)
def _places(source: str) -> dict[str, Any]:
    layout = json.loads(run(source, "json0"))
    return {part["id"]: part for part in layout["objects"] + layout.get("edges", [])}


def _point(text: str) -> Point:
    x, y = map(float, text.split(","))
    return x, -y
