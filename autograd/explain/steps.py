"""The forward pass, then the backward pass edge by edge, as a list of steps."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import prod
from typing import Any, Literal

from autograd import ops
from autograd.derivatives import gradients_of
from autograd.explain.formulas import Formulas
from autograd.explain.views import Box, Link, View
from autograd.formula.typeset import Math, factor, joined, matrix, name, number, partial, row, text
from autograd.graph import is_stale
from autograd.support.notation import pretty
from autograd.value import Value

MOST_TERMS = 5  # in a sum that is written out


@dataclass(eq=False, repr=False)
class Step:
    """One thing that happens. `lines` is its mathematics, and `note` a remark in words."""

    kind: Literal["given", "forward", "start", "backward", "update", "result"]
    title: str
    lines: list[Math]
    note: str = ""
    box: Box | None = None  # whose value or gradient this step works out
    link: Link | None = None
    # For a backward step. These are floats, or lists of floats in the layers view.
    upstream: Any = None
    local: Any = None
    before: Any = None
    after: Any = None
    contribution: tuple[int, int] = (0, 0)  # (1, 2) is "contribution 1 of 2"
    numbers: dict[str, float] = field(default_factory=dict)  # for an update and its result
    previous: "Step | None" = None

    @property
    def is_final(self) -> bool:
        return self.contribution[0] == self.contribution[1]

    @property
    def running_sum(self) -> list[float]:
        """The gradient of each of the box's members after this step; empty if it sets none."""
        return (
            [] if self.after is None else self.after if type(self.after) is list else [self.after]
        )

    def _back_to_the_start(self) -> Iterator["Step"]:
        step: Step | None = self
        while step:
            yield step
            step = step.previous

    @property
    def gradients(self) -> dict[Value, float]:
        """The running sum of every quantity that the backward pass has reached so far."""
        steps = reversed([s for s in self._back_to_the_start() if s.running_sum])
        return {
            m: g for s in steps if s.box for m, g in zip(s.box.members, s.running_sum, strict=True)
        }

    def status(self, node: Value) -> str:
        """Whether the node's gradient is by now "not reached", "partial" or "final"."""
        for step in self._back_to_the_start():
            if step.running_sum and step.box and node in step.box.members:
                return "final" if step.is_final else "partial"
        return "not reached"

    def __repr__(self) -> str:
        body = [*map(text, self.lines), self.note]
        return "\n".join([self.title, *(f"  {line}" for line in body if line)])


def passes(view: View) -> list[Step]:
    """The steps of both passes. They read the graph, and never its `.grad`."""
    gradients_of(view.root)  # so that an undefined slope gives the engine's own error
    if is_stale(view.order):
        raise ValueError(
            "Some .data has changed since this graph was computed. Compute it again first."
        )
    formulas = Formulas(view)
    return [*_forward(view, formulas), *_Backward(view, formulas).steps()]


def shown(box: Box, numbers: list[float]) -> Math:
    """A box's numbers, as one number, a column or a matrix."""
    if not box.shape:
        return number(numbers[0])
    width = prod(box.shape[1:])
    return matrix([numbers[i : i + width] for i in range(0, len(numbers), width)])


def _forward(view: View, formulas: Formulas) -> Iterator[Step]:
    def value(box: Box) -> Math:
        return shown(box, [member.data for member in box.members])

    given = sorted(
        (box for box in view.boxes if not box.incoming), key=lambda b: b.role == "parameter"
    )
    equations = [row(name(box.name), "=", value(box)) for box in given[:12] if len(box.shape) < 2]
    lines = [joined(",", equations[i : i + 4]) for i in range(0, len(equations), 4)]
    matrices = [box for box in given if len(box.shape) == 2 and max(box.shape) <= 4]
    lines += [row(name(box.name), "=", value(box)) for box in matrices[:2]]
    yield Step(
        "given",
        "What is given",
        lines,
        "The forward pass works out each quantity from those before it.",
    )
    for box in view.boxes:
        if box.incoming:
            ways = [way for style in ("names", "values") if (way := formulas.of_box(box, style))]
            line = _equation(name(box.name), *ways, ("answer", value(box)))
            yield Step("forward", f"Forward: {pretty(box.name)}", [line], box=box)


class _Backward:
    def __init__(self, view: View, formulas: Formulas) -> None:
        self.view, self.formulas = view, formulas
        self.sums: dict[Value, float] = {view.root: 1.0}
        self.arrived: dict[Box, list[tuple[Link, float]]] = {}

    def gradient(self, box: Box) -> Math:
        return partial(self.view.names[self.view.root], box.name)

    def numbers(self, box: Box) -> list[float]:
        return [self.sums.get(member, 0.0) for member in box.members]

    def steps(self) -> Iterator[Step]:
        last = self.view.boxes[-1]
        line = row(self.gradient(last), "=", ("answer", number(1)))
        note = "The result changes exactly as fast as itself. Every other gradient starts from 0."
        yield Step("start", "Backward: start at the result", [line], note, last, after=1.0)
        for box in reversed(self.view.boxes):
            for link in box.incoming:
                if link.source.role != "target":
                    yield self.along(link)

    def along(self, link: Link) -> Step:
        box, upstream, before = link.source, self.numbers(link.target), self.numbers(link.source)
        for source, target, local in link.entries:
            self.sums[source] = self.sums.get(source, 0.0) + local * self.sums[target]
        after, arrived = self.numbers(box), self.arrived.setdefault(box, [])
        arrived.append((link, link.local * upstream[0]))
        k, n = len(arrived), len(box.outgoing)

        is_signal = link.target.members[0].op is ops.dot and any(
            other.source.role == "parameter" for other in link.target.incoming
        )
        colour = "reused" if is_signal else "upstream"
        write = self.scalar_lines if link.is_scalar else self.vector_lines
        lines = write(link, colour, before)
        if k == n > 1 and all(earlier.is_scalar for earlier, _ in arrived):
            lines.append(self.whole_sum(box))
        state = "final" if k == n else "partial"
        note = f"The gradient of {pretty(box.name)} is {state}."
        if is_signal:
            uses = link.target.incoming
            note += (
                f" {text(self.gradient(link.target))} is the error signal, worked out once and "
                f"reused: this is use {uses.index(link) + 1} of {len(uses)}."
            )
        title = (
            f"Backward: {pretty(link.target.name)} → {pretty(box.name)}, contribution {k} of {n}"
        )
        numbers = (upstream, [entry[2] for entry in link.entries], before, after)
        step = Step("backward", title, lines, note, box, link, contribution=(k, n))
        step.upstream, step.local, step.before, step.after = (
            x[0] if link.is_scalar else x for x in numbers
        )
        return step

    def scalar_lines(self, link: Link, colour: str, before: list[float]) -> list[Math]:
        upstream, after = self.numbers(link.target), self.numbers(link.source)
        gradient, local = self.gradient(link.source), partial(link.target.name, link.source.name)
        ways = [way for style in ("names", "values") if (way := self.formulas.of_link(link, style))]
        product = row((colour, factor(upstream[0])), "·", ("local", factor(link.local)))
        return [
            row(gradient, "+=", (colour, self.gradient(link.target)), "·", ("local", local)),
            ("local", _equation(local, *ways, number(link.local))),
            row(gradient, "←", number(before[0]), "+", product, "=", ("answer", number(after[0]))),
        ]

    def vector_lines(self, link: Link, colour: str, before: list[float]) -> list[Math]:
        upstream, after = self.numbers(link.target), self.numbers(link.source)
        source, target = link.source, link.target
        symbol, slopes = self.formulas.jacobian(link), [local for _, _, local in link.entries]
        symbol = (
            ("brackets", symbol) if " " in text(symbol) and text(symbol)[0].isalpha() else symbol
        )
        sign, flip = "·", False
        if len(slopes) == len(source.members) == len(target.members):  # each affects only its own
            sign, local = "⊙", shown(source, slopes)
        elif (
            len(slopes) == len(source.members) and len(source.shape) == 2 and len(target.shape) == 1
        ):
            local, flip = matrix([slopes[: source.shape[1]]]), True  # weights: an outer product
        else:
            known = {(x, y): slope for x, y, slope in link.entries}
            local = matrix(
                [[known.get((x, y), 0) for y in target.members[:5]] for x in source.members[:5]]
            )

        def product(local: Math, upstream: Math) -> Math:
            pair = [("local", local), (colour, upstream)]
            return joined(sign, pair[::-1] if flip else pair)

        gradient = self.gradient(source)
        passed = shown(target, upstream) if target.shape else factor(upstream[0])
        start = shown(source, before) if any(before) else number(0)
        return [
            row(gradient, "+=", product(symbol, self.gradient(target))),
            row(
                gradient,
                "←",
                start,
                "+",
                product(local, passed),
                "=",
                ("answer", shown(source, after)),
            ),
        ]

    def whole_sum(self, box: Box) -> Math:
        arrived = self.arrived[box]
        rest = [row("…")] * (len(arrived) > MOST_TERMS)
        ways = [joined("+", [factor(part) for _, part in arrived[:MOST_TERMS]] + rest)]
        if len(arrived) <= 3:
            terms = [
                row(self.gradient(link.target), "·", partial(link.target.name, box.name))
                for link, _ in arrived
            ]
            ways.insert(0, joined("+", terms))
        return row(
            self.gradient(box),
            "=",
            joined("=", ways),
            "=",
            ("answer", number(self.numbers(box)[0])),
        )


def _equation(*sides: Math) -> Math:
    """a = b = c, without saying the same thing twice."""
    return joined("=", list({text(side): side for side in sides}.values()))
