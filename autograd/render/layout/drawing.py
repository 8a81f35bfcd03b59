"""A view, laid out once, on which any moment's numbers can be shown."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from autograd.explain.views import Box, Link
from autograd.render.dot_engine import run
from autograd.render.layout.boxes import Reading
from autograd.render.layout.chain import as_chain
from autograd.render.layout.network import in_columns
from autograd.render.layout.parts import PartMaker
from autograd.render.scene import Part, Point, Scene, Shape, Wire, framed, scene_of
from autograd.support.language import marks
from autograd.support.notation import pretty

MOST_LOOSE_WEIGHTS = 40  # that get a box each, in a network that is not in layers


class Drawing:
    def __init__(self, maker: PartMaker) -> None:
        self.maker = maker
        placed = in_columns(maker) or as_chain(maker)
        self.empty = framed(placed) if placed else scene_of(_unplaced(maker))
        self._extras = {id for close_up in maker.close_ups.values() for id in close_up.shows}
        self._heaviest = max((abs(box.members[0].data) for box in maker.weighted), default=0) or 1

    def shapes_of(self, boxes: Iterable[Box | None]) -> list[str]:
        return [id for box in boxes if box for id in self.maker.contents.get(box, ())]

    def parts_of(self, links: Iterable[Link]) -> list[str]:
        return [id for link in links for id in self.maker.lit_by.get(link, ())]

    def showing(self, parts: Mapping[str, Part], box: Box, reading: Reading) -> Iterator[Part]:
        """Those of `parts` that show the box, with these numbers."""
        for id, content in self.maker.contents.get(box, {}).items():
            shape = parts[id]
            assert isinstance(shape, Shape)
            yield content.showing(shape, reading)
        for id in self.maker.weighted.get(box, ()):
            wire = parts[id]
            assert isinstance(wire, Wire) and not isinstance(reading.values, str)
            yield weighted(wire, reading.values[0], self._heaviest, self._tooltip(box, reading))

    def _tooltip(self, box: Box, reading: Reading) -> str:
        named = ((f"{pretty(box.name)} =", reading.values), (reading.sign, reading.gradient or ""))
        show = self.maker.view.show
        return marks().between.join(
            f"{name} {show(xs[0])}" for name, xs in named if not isinstance(xs, str)
        )

    def labelling(self, parts: Mapping[str, Part], link: Link, known: bool) -> Iterator[Part]:
        """Those of `parts` that carry the link's local derivative, with it or without."""
        for id, label in self.maker.labels.get(link, {}).items():
            part = parts[id]
            if not known:
                label = label._replace(text="", math=None)
            if isinstance(part, Shape):
                yield replace(part, labels=(label,), outline="round" if known else "none")
            elif part.label:
                yield replace(part, label=label._replace(x=part.label.x, y=part.label.y))

    def filled(self, readings: Mapping[Box, Reading], labelled: bool) -> dict[str, Part]:
        """Every part by its id, close-ups included."""
        parts = {part.id: part for part in self.empty.parts}
        for box, reading in readings.items():
            parts |= {part.id: part for part in self.showing(parts, box, reading)}
        for link in self.maker.labels:
            parts |= {part.id: part for part in self.labelling(parts, link, labelled)}
        return parts

    def scene(self, parts: Mapping[str, Part], in_hand: Collection[Box] = ()) -> Scene:
        """What is in sight while these neurons are in hand."""
        unseen, stand_ins = set(self._extras), dict[str, str]()
        for close_up in (self.maker.close_ups[box] for box in in_hand):
            unseen = unseen.difference(close_up.shows).union(close_up.hides)
            stand_ins |= close_up.stand_ins
        # An enlarged box takes the id of the small one, to which the wires are joined.
        seen = (
            replace(part, id=stand_ins[id]) if id in stand_ins else part
            for id, part in parts.items()
            if id not in unseen
        )
        return scene_of(seen, self.empty.width, self.empty.height)


def weighted(wire: Wire, weight: float, heaviest: float, tooltip: str) -> Wire:
    """Positive weights are blue, negative ones orange and dashed, and larger ones wider."""
    strength = min(abs(weight) / heaviest, 1)
    return replace(
        wire,
        colour="positive" if weight >= 0 else "negative",
        dashed=weight < 0,
        thickness=round(0.6 + 2.6 * strength, 2),
        opacity=round(0.3 + 0.6 * strength, 2),
        tooltip=tooltip,
    )


def _unplaced(maker: PartMaker) -> Iterator[Part]:
    """A shape for each box and a wire for each link, for Graphviz to place."""
    view = maker.view
    too_many = sum(box.hidden for box in view.boxes) > MOST_LOOSE_WEIGHTS
    shapes = {
        box: maker.shape(
            box,
            "tag" if box.role in ("parameter", "target") else "box",
            formula=view.kind in ("operations", "named"),
        )
        for box in view.boxes
        if not (box.hidden and too_many)
    }
    yield from shapes.values()
    for link in view.links:
        if link.source in shapes:
            yield maker.labelled_wire(
                link, maker.wire(link, shapes[link.source], shapes[link.target])
            )


# ---- Places from Graphviz, for a graph that is not a network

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
