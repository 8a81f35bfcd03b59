"""The steps of the backward pass, one for each edge."""

from collections.abc import Iterator, Sequence
from operator import add

from autograd.derivatives import gradients_of
from autograd.explain.chain_rule import Product, is_error_signal, product_along, slope_sides
from autograd.explain.formulas import Formulas
from autograd.explain.rows import as_rows
from autograd.explain.shortcuts import softmax_gradient
from autograd.explain.steps import Step, together
from autograd.explain.vector_rules import passed_back
from autograd.explain.views import Box, Link
from autograd.formula.typeset import Math, equation, joined, row, text
from autograd.support.notation import pretty

MOST_IN_SIGNS = 3  # terms of a sum that are written as derivatives


class Backward:
    """Reads the graph, and never its `.grad`."""

    def __init__(self, formulas: Formulas) -> None:
        self.view, self.formulas, self.signs = formulas.view, formulas, formulas.signs
        self.gradients = gradients_of(self.view.root)

    def start(self) -> Step:
        box = self.view.box_of[self.view.root]
        line = row(self.signs.gradient(box), "=", ("answer", self.signs.number(1)))
        note = "The result changes exactly as fast as itself. In a box, ∂ marks the gradient."
        step = Step("start", "Backward: start at the result", [line], note, box, sums={box: [1.0]})
        step.after = 1.0
        return step

    def steps(self) -> Iterator[Step]:
        raise NotImplementedError

    def final(self, box: Box) -> list[float]:
        return [self.gradients[member] for member in box.members]

    def only_use(self, link: Link, product: Product) -> list[Math]:
        """The gradient of a box that has one link out of it."""
        gradient = self.signs.gradient(link.source)
        if link.is_scalar and self.view.root in link.target.members:
            # Next to the result, the local derivative is the gradient, and is said once.
            return [row(gradient, "=", ("answer", ("local", slope_sides(self.formulas, link))))]
        answer = ("answer", self.signs.shown(link.source, self.final(link.source)))
        return [*product.lines, equation(gradient, product.in_signs, product.in_numbers, answer)]


class ByEdge(Backward):
    """Each contribution by itself, added to its gradient as it arrives."""

    def steps(self) -> Iterator[Step]:
        held: dict[Box, list[float]] = {}
        arrived: dict[Box, list[Product]] = {}
        for target in reversed(self.view.boxes):
            for link in target.incoming:
                box = link.source
                if box.role != "target":
                    product = product_along(self.formulas, link, self.final(target))
                    arrived.setdefault(box, []).append(product)
                    step = self._along(link, arrived[box], held.get(box, [0.0] * len(box.members)))
                    held |= step.sums
                    yield step

    def _along(self, link: Link, arrived: list[Product], before: list[float]) -> Step:
        box, upstream = link.source, self.final(link.target)
        after = list(map(add, before, passed_back(link, upstream)))
        k, n = len(arrived), len(box.outgoing)
        title = f"Backward: {pretty(link.target.name)} → {pretty(box.name)}"
        notes = [self._on_reuse(link), _on_no_rule(arrived[-1])]
        if n == 1:
            lines = self.only_use(link, arrived[-1])
        else:
            title += f", contribution {k} of {n}"
            lines = [*arrived[-1].lines, self._sum_so_far(link, arrived, before, after)]
            times = "twice" if n == 2 else f"{n} times"
            state = "Now its gradient is final." if k == n else "Its gradient is not yet final."
            notes.insert(0, f"{pretty(box.name)} is used {times}. {state}")
        if k == n:
            shortcut, note = softmax_gradient(self.formulas, box, self.gradients)
            is_direct = n == 1 and self.view.root in link.target.members
            lines = shortcut if shortcut and is_direct else lines + shortcut
            notes.append(note)
        notes.append(self.signs.introduce(lines, [link]))
        step = Step("backward", title, lines, together(notes), box, [link], sums={box: after})
        step.link, step.contribution = link, (k, n)
        numbers = (upstream, [entry[2] for entry in link.entries], before, after)
        step.upstream, step.local, step.before, step.after = (
            x[0] if link.is_scalar else x for x in numbers
        )
        return step

    def _sum_so_far(
        self, link: Link, arrived: list[Product], before: list[float], after: list[float]
    ) -> Math:
        """∂f/∂x = what had arrived + this link's product, and + … while more is to come."""
        box, latest = link.source, arrived[-1]
        earlier = [self.signs.shown(box, before)] if len(arrived) > 1 else []
        to_come = [row("…")] if len(arrived) < len(box.outgoing) else []
        in_signs = [product.in_signs for product in arrived]
        if len(arrived) > MOST_IN_SIGNS or not all(in_signs):
            in_signs = [*earlier, latest.in_signs]
        amount = self.signs.factor(as_rows(box, passed_back(link, self.final(link.target))))
        return equation(
            self.signs.gradient(box),
            sum_of([*in_signs, *to_come]),
            sum_of([*earlier, latest.in_numbers or ("answer", amount), *to_come]),
            sum_of([("answer", self.signs.shown(box, after)), *to_come]),
        )

    def _on_reuse(self, link: Link) -> str:
        if not is_error_signal(link) or self.view.root in link.target.members:
            return ""
        uses = link.target.incoming
        return (
            f"{text(self.signs.gradient(link.target))} is the error signal, worked out once and "
            f"reused: this is use {uses.index(link) + 1} of {len(uses)}."
        )


def sum_of(terms: Sequence[Math | None]) -> Math | None:
    """The sum, if every term can be written."""
    written = [term for term in terms if term]
    return joined("+", written) if written and len(written) == len(terms) else None


def _on_no_rule(product: Product) -> str:
    if product.in_signs:
        return ""
    return "Each entry adds up upstream gradient × local derivative, over all its uses."
