"""The steps of the backward pass: one for each edge, or one for each neuron or layer."""

from collections.abc import Iterator, Sequence
from operator import add

from autograd.derivatives import gradients_of
from autograd.explain.chain_rule import Product, is_error_signal, product_along, slope_sides
from autograd.explain.formulas import Formulas
from autograd.explain.rows import as_rows
from autograd.explain.shortcuts import softmax_gradient
from autograd.explain.stages import title_of
from autograd.explain.steps import Step
from autograd.explain.vector_rules import passed_back
from autograd.explain.views import Box, Link
from autograd.formula.typeset import Math, equation, joined, name, partial, row, table, text
from autograd.support.notation import counted, pretty

MOST_IN_SIGNS = 3  # terms of a sum that are written as derivatives
MOST_IN_NUMBERS = 12  # terms of a sum, or rows of a table


class Backward:
    """Reads the graph, and never its `.grad`."""

    def __init__(self, formulas: Formulas) -> None:
        self.view, self.formulas, self.signs = formulas.view, formulas, formulas.signs
        self.gradients = gradients_of(self.view.root)

    def start(self) -> Step:
        box = self.view.box_of[self.view.root]
        line = row(self.signs.gradient(box), "=", ("answer", self.signs.number(1)))
        note = "The result changes exactly as fast as itself."
        step = Step("start", "Backward: start at the result", [line], note, box, sums={box: [1.0]})
        step.after = 1.0
        return step

    def final(self, box: Box) -> list[float]:
        return [self.gradients[member] for member in box.members]

    def product(self, link: Link) -> Product:
        return product_along(self.formulas, link, self.final(link.target))

    def by_edge(self) -> Iterator[Step]:
        held: dict[Box, list[float]] = {}
        arrived: dict[Box, list[Product]] = {}
        for target in reversed(self.view.boxes):
            for link in target.incoming:
                box = link.source
                if box.role != "target":
                    arrived.setdefault(box, []).append(self.product(link))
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
            lines = self._only_use(link, arrived[-1])
        else:
            title += f", contribution {k} of {n}"
            lines = [*arrived[-1].lines, self._sum_so_far(link, arrived, before, after)]
            state = "Now its gradient is final." if k == n else "Its gradient is not yet final."
            notes.insert(
                0, f"{pretty(box.name)} is used {'twice' if n == 2 else f'{n} times'}. {state}"
            )
        if k == n:
            shortcut, note = softmax_gradient(self.formulas, box, self.gradients)
            is_direct = n == 1 and self.view.root in link.target.members
            lines = shortcut if shortcut and is_direct else lines + shortcut
            notes.append(note)
        notes.append(self.signs.introduce(lines, [link]))
        step = Step("backward", title, lines, _together(notes), box, [link], sums={box: after})
        step.link, step.contribution = link, (k, n)
        numbers = (upstream, [entry[2] for entry in link.entries], before, after)
        step.upstream, step.local, step.before, step.after = (
            x[0] if link.is_scalar else x for x in numbers
        )
        return step

    def _only_use(self, link: Link, product: Product) -> list[Math]:
        """The gradient of a box that has one link out of it."""
        gradient = self.signs.gradient(link.source)
        if link.is_scalar and self.view.root in link.target.members:
            # Next to the result, the local derivative is the gradient, and is said once.
            return [row(gradient, "=", ("answer", ("local", slope_sides(self.formulas, link))))]
        answer = ("answer", self.signs.shown(link.source, self.final(link.source)))
        return [*product.lines, equation(gradient, product.in_signs, product.in_numbers, answer)]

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
            _sum([*in_signs, *to_come]),
            _sum([*earlier, latest.in_numbers or ("answer", amount), *to_come]),
            _sum([("answer", self.signs.shown(box, after)), *to_come]),
        )

    def _on_reuse(self, link: Link) -> str:
        if not is_error_signal(link) or self.view.root in link.target.members:
            return ""
        uses = link.target.incoming
        return (
            f"{text(self.signs.gradient(link.target))} is the error signal, worked out once and "
            f"reused: this is use {uses.index(link) + 1} of {len(uses)}."
        )

    def by_stage(self, stages: list[list[Box]]) -> Iterator[Step]:
        """Each gradient whole. A parameter comes with the first stage that uses it."""
        first_use: dict[Box, int] = {}
        for i, boxes in enumerate(stages):
            for link in (link for box in boxes for link in box.incoming):
                if link.source.role == "parameter" and not link.source.incoming:
                    first_use.setdefault(link.source, i)
        for i in reversed(range(len(stages))):
            boxes = [box for box in reversed(stages[i]) if box.outgoing]
            weights = [box for box, stage in first_use.items() if stage == i]
            if boxes or weights:
                yield self._stage(title_of(boxes or weights), boxes, weights)
        for box in self.view.boxes:
            if box.outgoing and not box.incoming and box.role not in ("parameter", "target"):
                yield self._stage(title_of([box]), [box], [])

    def _stage(self, title: str, boxes: list[Box], weights: list[Box]) -> Step:
        plain = [
            box
            for box in weights
            if len(box.outgoing) == 1
            and box.outgoing[0].is_scalar
            and box.outgoing[0].target in boxes[-1:]
        ]
        written = [box for box in (*boxes, *weights) if box not in plain]
        lines: list[Math] = []
        notes = []
        for box in written:
            shortcut, note = softmax_gradient(self.formulas, box, self.gradients)
            lines += shortcut or self._whole_gradient(box)
            notes.append(note)
        if plain:
            lines.append(self._table_of(boxes[-1], plain[:MOST_IN_NUMBERS]))
        if len(plain) > MOST_IN_NUMBERS:
            notes.append(f"Its {counted(len(plain) - MOST_IN_NUMBERS, 'other weight')} go alike.")
        if boxes and weights and is_error_signal(weights[0].outgoing[0]):
            signal = text(self.signs.gradient(boxes[-1]))
            notes.append(
                f"{signal} is the error signal, worked out once and reused by each weight."
            )
        everything = [*boxes, *weights]
        links = [link for box in everything for link in box.outgoing]
        notes.append(self.signs.introduce(lines, links))
        return Step(
            "backward",
            f"Backward: {title}{' and the weights' if boxes and weights else ''}",
            lines,
            _together(notes),
            (boxes or weights)[-1],
            links,
            sums={box: self.final(box) for box in everything},
        )

    def _whole_gradient(self, box: Box) -> list[Math]:
        links = box.outgoing
        answer = ("answer", self.signs.shown(box, self.final(box)))
        if len(links) == 1:
            return self._only_use(links[0], self.product(links[0]))
        products = list(map(self.product, links)) if len(links) <= MOST_IN_NUMBERS else []
        in_signs = _sum([p.in_signs for p in products]) if len(links) <= MOST_IN_SIGNS else None
        in_numbers = _sum([p.in_numbers for p in products])
        leading = [line for p in products for line in p.lines] if box.shape else []
        return [*leading, equation(self.signs.gradient(box), in_signs, in_numbers, answer)]

    def _table_of(self, level: Box, weights: list[Box]) -> Math:
        """The gradients of a neuron's weights, which differ only in their local derivatives."""
        w, result = self.signs.spare("w", "θ", "p"), self.view.names[self.view.root]
        local, signal = ("local", partial(level.name, w)), ("reused", self.signs.gradient(level))
        rows = [
            [
                name(box.name),
                ("local", ("slope", self.signs.number(box.outgoing[0].local))),
                ("answer", self.signs.number(self.final(box)[0])),
            ]
            for box in weights
        ]
        return table([name(w), local, row(partial(result, w), "=", signal, "·", local)], rows)


def _sum(terms: Sequence[Math | None]) -> Math | None:
    """The sum, if every term can be written."""
    written = [term for term in terms if term]
    return joined("+", written) if written and len(written) == len(terms) else None


def _on_no_rule(product: Product) -> str:
    if product.in_signs:
        return ""
    return "Each entry adds up upstream gradient × local derivative, over all its uses."


def _together(notes: list[str]) -> str:
    return " ".join(dict.fromkeys(filter(None, notes)))
