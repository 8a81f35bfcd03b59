"""What each step changes in the picture. The player, the slides and the terminal all follow it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from autograd.explain.script import Script
from autograd.explain.steps import Step
from autograd.explain.views import Box
from autograd.render.description import of_view
from autograd.render.layout.boxes import TOO_LONG, UNKNOWN, Reading, shown_in
from autograd.render.layout.drawing import Drawing, laid_out
from autograd.render.layout.parts import PartMaker
from autograd.render.scene import Part, Scene, Wire
from autograd.support.notation import pretty
from autograd.typeset.text import text
from autograd.typeset.tree import Math
from autograd.value import Value

LONGEST_GRADIENT = 18  # letters, of a formula in a box
LIT, DIMMED = 3.0, 0.35  # the thickness of what is lit; the opacity of weights not in hand


class Change(NamedTuple):
    """The parts that a step redraws, in the order in which a class is asked to predict them."""

    slopes: list[Part]
    answers: list[Part]


class Spotlight(NamedTuple):
    """What a step is about, as the ids of parts, and the neurons that it has in hand."""

    current: list[str]  # whose numbers it works out
    sources: list[str]  # where those come from
    lit: list[str]  # the way between
    in_hand: list[Box]


class Storyboard:
    def __init__(self, script: Script) -> None:
        self.script, self.view = script, script.view
        along = script.forward
        sign = "∂" if along is None else f"∂/∂{pretty(self.view.names[along])}"
        if self.view.is_in_letters:
            sign += ":"  # or it would be read as part of the formula that follows
        self.opening = {
            box: Reading(
                UNKNOWN if box.incoming and not self.view.is_in_letters else shown_in(box),
                UNKNOWN,
                sign=sign,
            )
            for box in self.view.boxes
        }
        self.readings = list(self._readings())  # for each step, of the boxes that it changes

    def _readings(self) -> Iterator[dict[Box, Reading]]:
        now = dict(self.opening)
        for step in self.script:
            new = {box: now[box]._replace(values=shown_in(box)) for box in step.computed}
            for box, sums in step.sums.items():
                reading = new.get(box, now[box])._replace(
                    gradient=_brief(step.formula) if step.formula else sums
                )
                new[box] = reading._replace(state="final" if step.is_final else "partial")
            for box in dict.fromkeys(self.view.box_of[node] for node in step.data):
                values = [step.data.get(member, member.data) for member in box.members]
                new[box] = now[box]._replace(values=values)
                if values != box.values:
                    new[box] = new[box]._replace(state="updated")
                if step.kind == "result":  # the gradients were those of the old weights
                    new[box] = new[box]._replace(gradient=UNKNOWN)
            now |= new
            yield new

    def readings_after(self, count: int) -> dict[Box, Reading]:
        """What every box shows once this many steps are done."""
        return {
            box: r for step in (self.opening, *self.readings[:count]) for box, r in step.items()
        }

    def description(self, count: int) -> list[str]:
        """The picture in words, once this many steps are done."""
        return of_view(self.drawing.maker.formulas, self.readings_after(count))

    @cached_property
    def drawing(self) -> Drawing:
        ever = defaultdict[Box, list[Reading]](list)
        for readings in (self.opening, *self.readings):
            for box, reading in readings.items():
                ever[box].append(reading)
        drawing = Drawing(PartMaker(self.view, ever.__getitem__, "steps"))
        drawing.empty = laid_out(drawing.empty)
        return drawing

    @cached_property
    def first(self) -> dict[str, Part]:
        """Every part, before any step."""
        return self.drawing.filled(self.opening, labelled=False)

    @cached_property
    def changes(self) -> list[Change]:
        return list(map(self._change, self.script, self.readings))

    def _change(self, step: Step, readings: dict[Box, Reading]) -> Change:
        drawing, parts = self.drawing, self.first
        answers = [p for box, r in readings.items() for p in drawing.showing(parts, box, r)]
        if step.kind == "result" and step.data:
            old = [p for link in self.view.links for p in drawing.labelling(parts, link, False)]
            return Change([], answers + old)
        links = step.links if step.kind in ("backward", "tangent") else []
        return Change([p for link in links for p in drawing.labelling(parts, link, True)], answers)

    def spotlight(self, step: Step) -> Spotlight:
        drawing = self.drawing
        updated = [self.view.box_of[node] for node in step.data] if step.kind == "update" else []
        current = dict.fromkeys([*step.computed, *step.sums, *updated, step.box])
        ends = [link.target if step.kind == "backward" else link.source for link in step.links]
        sources = [box for box in dict.fromkeys(ends) if box not in current and not box.hidden]
        neurons = list(dict.fromkeys(link.target for link in step.links))
        in_column = Counter(self.view.columns.get(box) for box in neurons)
        return Spotlight(
            drawing.shapes_of(current),
            drawing.shapes_of(sources),
            drawing.parts_of(step.links),
            [box for box in neurons if in_column[self.view.columns.get(box)] == 1],
        )

    def path_spotlight(self, box: Box, paths: Iterable[Sequence[Value]]) -> Spotlight:
        """For a box that has been clicked, with these of its paths to the result."""
        boxes = ([self.view.box_of[node] for node in nodes] for nodes in paths)
        pairs = (pair for path in boxes for pair in pairwise(path))
        links = [link for a, b in pairs for link in a.outgoing if link.target is b]
        return Spotlight(self.drawing.shapes_of([box]), [], self.drawing.parts_of(links), [box])

    def scene(self, index: int, hidden: int = 0, light: Spotlight | None = None) -> Scene:
        """The picture at a step, with `hidden` reveals still to come, and what it is about lit."""
        parts, (slopes, answers) = dict(self.first), self.changes[index]
        if hidden := min(hidden, self.script[index].reveals):
            slopes, answers = [] if hidden == self.script[index].reveals else slopes, []
        for change in (*self.changes[:index], Change(slopes, answers)):
            parts |= {part.id: part for part in (*change.slopes, *change.answers)}
        light = light or self.spotlight(self.script[index])
        for id, part in parts.items():
            if id in light.current:
                parts[id] = replace(part, colour="ink", thickness=LIT)
            elif id in light.sources:
                parts[id] = replace(part, colour="upstream", thickness=LIT)
            elif id in light.lit and not _shows_a_weight(part):
                parts[id] = replace(part, colour="local", thickness=LIT - 1)
            elif light.lit and id not in light.lit and isinstance(part, Wire) and part.opacity < 1:
                parts[id] = replace(part, opacity=DIMMED * part.opacity)
        return self.drawing.scene(parts, light.in_hand)


def _brief(formula: Math) -> str:
    """A gradient that is too long for its box is only ticked off."""
    return text(formula) if len(text(formula)) <= LONGEST_GRADIENT else TOO_LONG


def _shows_a_weight(part: Part) -> bool:
    return part.colour in ("positive", "negative")
