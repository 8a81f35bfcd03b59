"""The shapes and wires that a layout places, and what each one stands for."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from math import ceil
from typing import Literal

from autograd.explain.formulas import Formulas
from autograd.explain.in_letters import InLetters
from autograd.explain.views import Box, Link, View
from autograd.render.layout.boxes import BoxContent, Reading, Style
from autograd.render.scene import LINE, Label, Point, Shape, Wire, line
from autograd.typeset.text import text
from autograd.typeset.tree import Math, Word, name, row

LONGEST_FORMULA = 30  # letters, in a box's title
MOST_LABELS = 150  # on wires


@dataclass
class CloseUp:
    """The ids of the parts that appear while a neuron is in hand, and of those that make way."""

    shows: list[str] = field(default_factory=list)
    hides: list[str] = field(default_factory=list)
    stand_ins: dict[str, str] = field(default_factory=dict)  # a shape's id, by its enlargement's


class PartMaker:
    """`readings(box)` is all that a box will ever show.

    Only steps have close-ups, and a sheet, which is to be filled in, has no labels on its wires.
    """

    def __init__(
        self,
        view: View,
        readings: Callable[[Box], Sequence[Reading]],
        purpose: Literal["picture", "sheet", "steps"],
    ) -> None:
        self.view, self.readings, self.purpose = view, readings, purpose
        self.formulas = InLetters(view) if view.is_in_letters else Formulas(view)
        self._serial = count()
        self.contents = defaultdict[Box, dict[str, BoxContent]](
            dict
        )  # by the id of each of its shapes
        self.lit_by = defaultdict[Link, list[str]](list)  # the ids that light up with each link
        self.labels = defaultdict[Link, dict[str, Label]](dict)  # by the id of what carries it
        self.weighted = defaultdict[Box, list[str]](list)  # wires whose width shows this weight
        self._written: dict[Link, Label | None] = {}
        self.close_ups = defaultdict[Box, CloseUp](CloseUp)

    def new_id(self, kind: str) -> str:
        return f"{kind}{next(self._serial)}"

    def shape(self, box: Box, style: Style = "box", formula: bool = False) -> Shape:
        if self.view.is_in_letters:  # formulas are all that there is to show
            style, formula = "box", True
        title = self._with_formula(box) if formula else None
        content, id = (
            BoxContent(self.view, box, style, self.readings(box), title),
            self.new_id("box"),
        )
        self.contents[box][id] = content
        return content.shape(id)

    def _with_formula(self, box: Box) -> Math | None:
        formula, op = self.formulas.of_box(box), box.members[0].op
        if formula is None:
            return None
        if len(text(formula)) > LONGEST_FORMULA:
            is_function = op and op.arity in (1, None) and op.notation.isalpha()
            formula = row(Word(op.notation), "(…)") if op and is_function else row("…")
        return row(name(box.name), "=", formula)

    def wire(self, link: Link, source: Shape, target: Shape, *points: Point) -> Wire:
        wire = Wire(self.new_id("link"), source.id, target.id, points)
        self.lit_by[link].append(wire.id)
        return wire

    def label(self, link: Link) -> Label | None:
        """The link's local derivative, not yet placed."""
        if link not in self._written:
            math = self.formulas.label(link) if self._is_labelled else None
            self._written[link] = _label(math) if math and link.source.role != "target" else None
        return self._written[link]

    @cached_property
    def _is_labelled(self) -> bool:
        links = sum(not link.source.hidden for link in self.view.links)
        return self.purpose != "sheet" and links <= MOST_LABELS

    def labelled_wire(self, link: Link, wire: Wire, x: float = 0, y: float = 0) -> Wire:
        """The wire with the link's label centred on (x, y)."""
        if (label := self.label(link)) is None:
            return wire
        self.labels[link][wire.id] = label
        return replace(wire, label=label._replace(x=x, y=y))

    def plate(self, link: Link) -> Shape | None:
        """The link's label in a small box, to sit on a wire that has others close by."""
        if (label := self.label(link)) is None:
            return None
        plate = Shape(self.new_id("plate"), label.width + 8, LINE + 1, (label,), outline="none")
        self.labels[link][plate.id] = label
        return plate


def _label(math: Math) -> Label:
    label = line(text(math), "local")
    return label._replace(math=math, width=4 * ceil(label.width / 4))
