"""Forward mode: each quantity's value and its derivative along one input, found together."""

from collections.abc import Iterator

from autograd.derivatives import forward_sweep, gradients_of
from autograd.explain.chain_rule import slope_line, slope_sides
from autograd.explain.formulas import Formulas
from autograd.explain.forward_pass import given, unwritten_note, value_line
from autograd.explain.shortcuts import as_a_formula
from autograd.explain.steps import Step, together
from autograd.explain.views import Box, Link
from autograd.formula.typeset import Math, equation, joined, name, partial, row, table
from autograd.support.notation import pretty
from autograd.value import Value

MOST_TERMS = 3  # in a sum that is written with each of its local derivatives
MOST_IN_NUMBERS = 12
MOST_ROWS = 20


class Tangents:
    def __init__(self, formulas: Formulas, x: Value) -> None:
        self.view, self.formulas, self.signs = formulas.view, formulas, formulas.signs
        gradients_of(self.view.root)  # so that an undefined slope gives the engine's own error
        self.x = self.view.box_of[x]
        found = forward_sweep(self.view.names, {x: 1.0}, self.view.edges.__getitem__)
        self.tangents: dict[Box, float] = {self.view.box_of[node]: t for node, t in found.items()}

    def _moving(self, box: Box) -> list[Link]:
        return [link for link in box.incoming if link.source in self.tangents]

    def sign(self, box: Box) -> Math:
        return partial(box.name, self.x.name)

    def of(self, box: Box) -> float:
        return self.tangents.get(box, 0.0)

    def steps(self) -> Iterator[Step]:
        x = pretty(self.x.name)
        plan = f"Forward mode works out each value and its tangent, its derivative along {x}."
        yield given(self.formulas, plan)
        yield self._start()
        yield from (self._at(box) for box in self.view.boxes if box.incoming)
        yield self._summary()

    def _start(self) -> Step:
        leaves = [box for box in self.view.boxes if not box.incoming]
        written = [box for box in leaves if len(leaves) <= MOST_TERMS + 1 or box is self.x]
        seeds = [row(self.sign(box), "=", self._answer(box)) for box in written]
        x = pretty(self.x.name)
        return Step(
            "start",
            f"Forward mode: start at {x}",
            [joined(",", seeds)] if seeds else [],
            f"Only {x} moves. Everything else that is given stays still.",
            self.x,
            sums={box: [self.of(box)] for box in leaves},
        )

    def _answer(self, box: Box) -> Math:
        return ("answer", self.signs.number(self.of(box)))

    def _at(self, box: Box) -> Step:
        links = [] if box is self.x else self._moving(box)
        lines = [value_line(self.formulas, box), *self._chain_rule(box, links)]
        notes = [self.signs.introduce(lines, links), unwritten_note(self.formulas, [box])]
        if box not in self.tangents:
            notes.append(f"{pretty(box.name)} does not depend on {pretty(self.x.name)}.")
        return Step(
            "tangent",
            f"Forward mode: {pretty(box.name)}",
            lines,
            together(notes),
            box,
            box.incoming,
            computed=[box],
            sums={box: [self.of(box)]},
        )

    def _chain_rule(self, box: Box, links: list[Link]) -> list[Math]:
        if [link.source for link in links] == [self.x]:
            sides = ("answer", ("local", slope_sides(self.formulas, links[0])))
            return [row(self.sign(box), "=", sides)]
        in_signs, in_numbers = [], []
        for link in links:
            local: Math = ("local", self.signs.local(link))
            slope: Math = ("local", ("slope", self.signs.factor([[link.local]])))
            if link.source is not self.x:  # whose tangent is 1, and goes without saying
                local = row(local, "·", ("upstream", self.sign(link.source)))
                slope = row(slope, "·", ("upstream", self.signs.factor([[self.of(link.source)]])))
            in_signs.append(local)
            in_numbers.append(slope)
        is_short = 0 < len(links) <= MOST_TERMS
        line = equation(
            self.sign(box),
            joined("+", in_signs) if is_short else None,
            joined("+", in_numbers) if 0 < len(links) <= MOST_IN_NUMBERS else None,
            self._answer(box),
        )
        return [*(slope_line(self.formulas, link) for link in links if is_short), line]

    def _summary(self) -> Step:
        v, last = self.signs.stand_in("v", "q", "z"), self.view.box_of[self.view.root]
        boxes = [box for box in self.view.boxes if not box.hidden or box is self.x]
        rows = [
            [name(box.name), *map(self.signs.number, (*box.values, self.of(box)))]
            for box in boxes[-MOST_ROWS:]
        ]
        header = [name(v), ("word", "value"), ("upstream", partial(v, self.x.name))]
        note = "One pass gives every derivative along one input. Each other input needs another."
        if len(boxes) > MOST_ROWS:
            note += f" These are the last {MOST_ROWS} of {len(boxes):,} quantities."
        by_hand = as_a_formula(self.view, self.x.members[0])
        lines = [
            table(header, rows),
            equation(self.sign(last), by_hand, self.signs.number(self.of(last))),
        ]
        return Step("result", "Values and tangents", lines, note, last)
