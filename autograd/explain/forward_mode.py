"""Forward mode: each quantity's value and its derivative along one input, found together."""

from collections.abc import Iterator

from autograd.derivatives import forward_sweep, gradients_of
from autograd.explain.chain_rule import slope_line, slope_sides
from autograd.explain.formulas import Formulas
from autograd.explain.forward_pass import given, unwritten_note, value_line
from autograd.explain.shortcuts import as_a_formula
from autograd.explain.steps import Step, together
from autograd.explain.views import Box, Link
from autograd.support.language import tr
from autograd.support.notation import pretty, whole
from autograd.typeset.equations import equation
from autograd.typeset.tree import Marked, Math, Word, joined, name, partial, row, table
from autograd.value import Value

MOST_TERMS = 3  # in a sum that is written with each of its local derivatives
MOST_IN_NUMBERS = 12
MOST_ROWS = 20


class Tangents:
    def __init__(self, formulas: Formulas, x: Value) -> None:
        self.view, self.formulas, self.symbols = formulas.view, formulas, formulas.symbols
        gradients_of(self.view.root)  # so that an undefined slope gives the engine's own error
        self.x = self.view.box_of[x]
        found = forward_sweep(self.view.names, {x: 1.0}, self.view.edges.__getitem__)
        self.tangents: dict[Box, float] = {self.view.box_of[node]: t for node, t in found.items()}

    def _moving(self, box: Box) -> list[Link]:
        return [link for link in box.incoming if link.source in self.tangents]

    def tangent(self, box: Box) -> Math:
        return partial(box.name, self.x.name)

    def of(self, box: Box) -> float:
        return self.tangents.get(box, 0.0)

    def steps(self) -> Iterator[Step]:
        x = pretty(self.x.name)
        plan = tr(
            "Forward mode works out each value and its tangent, its derivative along {x}.", x=x
        )
        yield given(self.formulas, plan)
        yield self._start()
        yield from (self._at(box) for box in self.view.boxes if box.incoming)
        yield self._summary()

    def _start(self) -> Step:
        leaves = [box for box in self.view.boxes if not box.incoming]
        written = [box for box in leaves if len(leaves) <= MOST_TERMS + 1 or box is self.x]
        seeds = [row(self.tangent(box), "=", self._answer(box)) for box in written]
        x = pretty(self.x.name)
        return Step(
            "start",
            tr("Forward mode: start at {x}", x=x),
            [joined(",", seeds)] if seeds else [],
            tr("Only {x} moves. Everything else that is given stays still.", x=x),
            self.x,
            sums={box: [self.of(box)] for box in leaves},
        )

    def _answer(self, box: Box) -> Math:
        return Marked("answer", self.symbols.number(self.of(box)))

    def _at(self, box: Box) -> Step:
        links = [] if box is self.x else self._moving(box)
        lines = [value_line(self.formulas, box), *self._chain_rule(box, links)]
        notes = [self.symbols.remarks(lines, links), unwritten_note(self.formulas, [box])]
        if box not in self.tangents:
            notes.append(
                tr("{name} does not depend on {x}.", name=pretty(box.name), x=pretty(self.x.name))
            )
        return Step(
            "tangent",
            tr("Forward mode: {name}", name=pretty(box.name)),
            lines,
            together(notes),
            box,
            box.incoming,
            computed=[box],
            sums={box: [self.of(box)]},
        )

    def _chain_rule(self, box: Box, links: list[Link]) -> list[Math]:
        if [link.source for link in links] == [self.x]:
            sides = Marked("answer", Marked("local", slope_sides(self.formulas, links[0])))
            return [row(self.tangent(box), "=", sides)]
        in_symbols, in_numbers = [], []
        for link in links:
            local: Math = Marked("local", self.symbols.local(link))
            slope: Math = Marked("local", Marked("slope", self.symbols.factor([[link.local]])))
            if link.source is not self.x:  # whose tangent is 1, and goes without saying
                local = row(local, "·", Marked("upstream", self.tangent(link.source)))
                slope = row(
                    slope, "·", Marked("upstream", self.symbols.factor([[self.of(link.source)]]))
                )
            in_symbols.append(local)
            in_numbers.append(slope)
        is_short = 0 < len(links) <= MOST_TERMS
        line = equation(
            self.tangent(box),
            joined("+", in_symbols) if is_short else None,
            joined("+", in_numbers) if 0 < len(links) <= MOST_IN_NUMBERS else None,
            self._answer(box),
        )
        return [*(slope_line(self.formulas, link) for link in links if is_short), line]

    def _summary(self) -> Step:
        v, last = self.symbols.stand_in("v", "q", "z"), self.view.box_of[self.view.root]
        boxes = [box for box in self.view.boxes if not box.hidden or box is self.x]
        rows = [
            [name(box.name), *map(self.symbols.number, (*box.values, self.of(box)))]
            for box in boxes[-MOST_ROWS:]
        ]
        header: list[Math] = [
            name(v),
            Word(tr("value")),
            Marked("upstream", partial(v, self.x.name)),
        ]
        notes = [
            tr("One pass gives every derivative along one input. Each other input needs another.")
        ]
        if len(boxes) > MOST_ROWS:
            notes.append(
                tr(
                    "These are the last {shown} of {count} quantities.",
                    shown=MOST_ROWS,
                    count=whole(len(boxes)),
                )
            )
        by_hand = as_a_formula(self.view, self.x.members[0])
        lines = [
            table(header, rows),
            equation(self.tangent(last), by_hand, self.symbols.number(self.of(last))),
        ]
        return Step("result", tr("Values and tangents"), lines, together(notes), last)
