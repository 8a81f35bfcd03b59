"""One step of an explanation: what it says, and what it changes in the picture."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from textwrap import indent
from typing import Literal

from autograd.explain.views import Box, Link, View
from autograd.functions import scores_behind
from autograd.support.notation import listed, pretty
from autograd.typeset.text import text
from autograd.typeset.tree import Mark, Marked, Math, walk
from autograd.value import Value


@dataclass(eq=False, repr=False)
class Step:
    """One thing that happens. `lines` is its mathematics, and `note` a remark in words.

    Neither the title nor the note gives an answer away.
    """

    kind: Literal["given", "forward", "start", "backward", "tangent", "update", "result"]
    title: str
    lines: list[Math]
    note: str = ""
    box: Box | None = None  # the one in hand
    links: list[Link] = field(default_factory=list)  # the ones to light

    # What the picture shows from this step on.
    computed: list[Box] = field(default_factory=list)  # boxes whose values are now known
    sums: dict[Box, list[float]] = field(default_factory=dict)  # gradients so far, or tangents
    data: dict[Value, float] = field(default_factory=dict)  # new numbers, after an update

    formula: Math | None = None  # with no point: the gradient of `box`, whose `sums` are then NaN

    # For a backward step along one edge. The numbers are floats, or lists in the layers view.
    link: Link | None = None
    upstream: float | list[float] | None = None
    local: float | list[float] | None = None
    before: float | list[float] | None = None
    after: float | list[float] | None = None
    contribution: tuple[int, int] = (0, 0)  # (1, 2) is "contribution 1 of 2"

    previous: "Step | None" = None

    @property
    def is_final(self) -> bool:
        """Whether the gradients in `sums` are complete."""
        return self.contribution[0] == self.contribution[1]

    @property
    def about(self) -> frozenset[Value]:
        """The quantities whose values or gradients this step works out, in any view."""
        return frozenset(m for box in (*self.computed, *self.sums) for m in box.members)

    @property
    def facts(self) -> list[tuple[str, Value]]:
        """The results that this step reaches: values, whole gradients, and updated numbers."""
        final = self.sums if self.is_final else ()
        return [
            *(("value", member) for box in self.computed for member in box.members),
            *(("gradient", member) for box in final for member in box.members),
            *((self.kind, node) for node in self.data),
        ]

    @property
    def reveals(self) -> int:
        """How many times a class can be asked to predict: for the slope, and for the answer."""
        marks = {part.mark for line in self.lines for part in walk(line) if type(part) is Marked}
        return len(marks & {"slope", "answer"})

    def withheld(self, to_reveal: int) -> tuple[Mark, ...]:
        """The parts that a class must not see while so many reveals are still to come."""
        if not to_reveal:
            return ()
        return ("slope", "answer") if to_reveal == self.reveals else ("answer",)

    @property
    def gradients(self) -> dict[Value, float]:
        """The running sum of every quantity that the backward pass has reached so far."""
        return {
            member: gradient
            for step in reversed(list(self._back_to_the_start()))
            for box, sums in step.sums.items()
            for member, gradient in zip(box.members, sums, strict=True)
        }

    def status(self, node: Value) -> str:
        """Whether the node's gradient is by now "not reached", "partial" or "final"."""
        for step in self._back_to_the_start():
            if any(node in box.members for box in step.sums):
                return "final" if step.is_final else "partial"
        return "not reached"

    def _back_to_the_start(self) -> Iterator["Step"]:
        step: Step | None = self
        while step:
            yield step
            step = step.previous

    def __repr__(self) -> str:
        body = [*map(text, self.lines), self.note]
        return "\n".join([self.title, *(indent(line, "  ") for line in body if line)])


def together(remarks: Iterable[str]) -> str:
    """Several remarks as one note, with none said twice."""
    return " ".join(dict.fromkeys(filter(None, remarks)))


# ---- Boxes gathered into neurons or layers, for steps that each take one of those whole


def stages(view: View) -> list[list[Box]]:
    """The computed boxes in order, with each activation beside the sum that it acts on."""
    found: dict[Box, list[Box]] = {}  # by the first box in each
    for box in (box for box in view.boxes if box.incoming):
        before = box.incoming[0].source
        follows = len(box.incoming) == len(before.outgoing) == 1 and box.shape == before.shape
        if follows and len(found.get(before, ())) == 1 and view.root not in box.members:
            found[before].append(box)
        elif first := _softmax_beside(box, found):
            found[first].append(box)
        else:
            found[box] = [box]
    return list(found.values())


def _softmax_beside(box: Box, earlier: Iterable[Box]) -> Box | None:
    """The first output of the same softmax, since none of them is a neuron by itself."""

    def scores(box: Box) -> set[Box]:
        return {link.source for link in box.incoming} if scores_behind(box.members[0]) else set()

    own = scores(box)
    return next((other for other in earlier if scores(other) == own), None) if own else None


def title_of(boxes: list[Box]) -> str:
    return listed([pretty(box.name) for box in boxes], 4)
