"""The steps of the backward pass: one for each edge, or for each neuron or layer."""

from collections.abc import Iterator, Sequence
from operator import add

from autograd.derivatives import gradients_of
from autograd.explain.chain_rule import Product, is_error_signal, product_along, slope_sides
from autograd.explain.formulas import Formulas
from autograd.explain.shortcuts import softmax_gradient
from autograd.explain.steps import Step, stages, title_of, together
from autograd.explain.symbols import Symbols
from autograd.explain.vector_formulas import passed_back
from autograd.explain.views import Box, Link
from autograd.support.language import tr, tr_plural
from autograd.support.notation import pretty
from autograd.typeset.equations import equation
from autograd.typeset.text import text
from autograd.typeset.tree import Marked, Math, Symbol, joined, name, partial, row, table

MOST_IN_SYMBOLS = 3  # terms of a sum that are written as derivatives


def start(symbols: Symbols) -> Step:
    box = symbols.view.box_of[symbols.view.root]
    line = row(symbols.gradient(box), "=", Marked("answer", symbols.number(1)))
    note = tr("The result changes exactly as fast as itself. In a box, ∂ marks the gradient.")
    title = tr("Backward: start at the result")
    return Step("start", title, [line], note, box, sums={box: [1.0]}, after=1.0)


class Backward:
    """Reads the graph, and never its `.grad`."""

    def __init__(self, formulas: Formulas) -> None:
        self.view, self.formulas, self.symbols = formulas.view, formulas, formulas.symbols
        self.gradients = gradients_of(self.view.root)

    def steps(self) -> Iterator[Step]:
        raise NotImplementedError

    def final(self, box: Box) -> list[float]:
        return [self.gradients[member] for member in box.members]

    def only_use(self, link: Link, product: Product) -> list[Math]:
        """The gradient of a box that has one link out of it."""
        gradient = self.symbols.gradient(link.source)
        if link.is_scalar and self.view.root in link.target.members:
            # Next to the result, the local derivative is the gradient, and is said once.
            return [
                row(
                    gradient,
                    "=",
                    Marked("answer", Marked("local", slope_sides(self.formulas, link))),
                )
            ]
        answer = Marked("answer", self.symbols.shown(link.source, self.final(link.source)))
        return [*product.lines, equation(gradient, product.in_symbols, product.in_numbers, answer)]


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
        names = {"target": pretty(link.target.name), "source": pretty(box.name)}
        notes = [self._on_reuse(link), _on_no_rule(arrived[-1])]
        if n == 1:
            title = tr("Backward: {target} → {source}", **names)
            lines = self.only_use(link, arrived[-1])
        else:
            title = tr("Backward: {target} → {source}, contribution {k} of {n}", k=k, n=n, **names)
            lines = [*arrived[-1].lines, self._sum_so_far(link, arrived, before, after)]
            uses = tr("{source} is used twice.", **names)
            if n > 2:
                uses = tr("{source} is used {n} times.", n=n, **names)
            state = (
                tr("Now its gradient is final.") if k == n else tr("Its gradient is not yet final.")
            )
            notes = [uses, state, *notes]
        if k == n:
            shortcut, note = softmax_gradient(self.formulas, box, self.gradients)
            is_direct = n == 1 and self.view.root in link.target.members
            lines = shortcut if shortcut and is_direct else lines + shortcut
            notes.append(note)
        notes.append(self.symbols.remarks(lines, [link]))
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
        earlier = [self.symbols.shown(box, before)] if len(arrived) > 1 else []
        to_come = [Symbol("…")] if len(arrived) < len(box.outgoing) else []
        in_symbols = [product.in_symbols for product in arrived]
        if len(arrived) > MOST_IN_SYMBOLS or not all(in_symbols):
            in_symbols = [*earlier, latest.in_symbols]
        amount = self.symbols.factor(box.as_rows(passed_back(link, self.final(link.target))))
        return equation(
            self.symbols.gradient(box),
            sum_of([*in_symbols, *to_come]),
            sum_of([*earlier, latest.in_numbers or Marked("answer", amount), *to_come]),
            sum_of([Marked("answer", self.symbols.shown(box, after)), *to_come]),
        )

    def _on_reuse(self, link: Link) -> str:
        if not is_error_signal(link) or self.view.root in link.target.members:
            return ""
        uses = link.target.incoming
        return tr(
            "{gradient} is the error signal, worked out once and reused: this is use {k} of {n}.",
            gradient=text(self.symbols.gradient(link.target)),
            k=uses.index(link) + 1,
            n=len(uses),
        )


def sum_of(terms: Sequence[Math | None]) -> Math | None:
    """The sum, if every term can be written."""
    written = [term for term in terms if term]
    return joined("+", written) if written and len(written) == len(terms) else None


def _on_no_rule(product: Product) -> str:
    if product.in_symbols:
        return ""
    return tr("Each entry adds up upstream gradient × local derivative, over all its uses.")


# ---- The backward pass in larger steps: one for each neuron, or for each layer

MOST_IN_NUMBERS = 12  # terms of a sum, or rows of a table


class ByStage(Backward):
    """Each gradient whole, as the sum over its uses."""

    def steps(self) -> Iterator[Step]:
        groups = stages(self.view)
        first_use: dict[Box, int] = {}  # a weight's gradient is whole only once that is passed
        for i, boxes in enumerate(groups):
            for link in (link for box in boxes for link in box.incoming):
                if link.source.role == "parameter" and not link.source.incoming:
                    first_use.setdefault(link.source, i)
        for i in reversed(range(len(groups))):
            boxes = [box for box in reversed(groups[i]) if box.outgoing]
            weights = [box for box, stage in first_use.items() if stage == i]
            if boxes or weights:
                yield self._step(boxes, weights)
        for box in self.view.boxes:
            if box.outgoing and not box.incoming and box.role not in ("parameter", "target"):
                yield self._step([box], [])

    def _step(self, boxes: list[Box], weights: list[Box]) -> Step:
        everything = [*boxes, *weights]
        tabled = [w for w in weights if boxes and _feeds_only(w, boxes[-1])]
        lines: list[Math] = []
        notes = []
        for box in (box for box in everything if box not in tabled):
            shortcut, note = softmax_gradient(self.formulas, box, self.gradients)
            lines += shortcut or self._whole_gradient(box, boxes)
            notes.append(note)
        if tabled:
            lines.append(self._table_of(boxes[-1], tabled[:MOST_IN_NUMBERS]))
        if len(tabled) > MOST_IN_NUMBERS:
            notes.append(
                tr_plural(
                    "The same goes for {n} more weight.",
                    "The same goes for {n} more weights.",
                    len(tabled) - MOST_IN_NUMBERS,
                )
            )

        title = tr("Backward: {names}", names=title_of(boxes or weights))
        if boxes and weights:
            title = tr("Backward: {names} and the weights", names=title_of(boxes))
            if any(map(is_error_signal, boxes[-1].incoming)):
                signal = text(self.symbols.gradient(boxes[-1]))
                notes.append(
                    tr("{gradient} is the error signal, which each weight reuses.", gradient=signal)
                )
        links = [link for box in everything for link in box.outgoing]
        notes.append(self.symbols.remarks(lines, links))
        sums = {box: self.final(box) for box in everything}
        in_hand = (boxes or weights)[-1]
        return Step("backward", title, lines, together(notes), in_hand, links, sums=sums)

    def _whole_gradient(self, box: Box, asked: list[Box]) -> list[Math]:
        links = box.outgoing if len(box.outgoing) <= MOST_IN_NUMBERS else []
        products = [
            product_along(self.formulas, link, self.final(link.target), link.target in asked)
            for link in links
        ]
        if len(links) == 1:
            return self.only_use(links[0], products[0])
        in_symbols = (
            sum_of([p.in_symbols for p in products]) if len(links) <= MOST_IN_SYMBOLS else None
        )
        in_numbers = sum_of([p.in_numbers for p in products])
        answer = Marked("answer", self.symbols.shown(box, self.final(box)))
        leading = [line for p in products for line in p.lines] if box.shape else []
        return [*leading, equation(self.symbols.gradient(box), in_symbols, in_numbers, answer)]

    def _table_of(self, level: Box, weights: list[Box]) -> Math:
        """The gradients of a neuron's weights, which differ only in their local derivatives."""
        w, result = self.symbols.stand_in("w", "θ", "p"), self.view.names[self.view.root]
        local, signal = (
            Marked("local", partial(level.name, w)),
            Marked("reused", self.symbols.gradient(level)),
        )
        rows: list[list[Math]] = [
            [
                name(box.name),
                Marked("local", Marked("slope", self.symbols.number(box.outgoing[0].local))),
                Marked("answer", self.symbols.number(self.final(box)[0])),
            ]
            for box in weights
        ]
        return table([name(w), local, row(partial(result, w), "=", signal, "·", local)], rows)


def _feeds_only(weight: Box, level: Box) -> bool:
    first, *others = weight.outgoing
    return not others and first.is_scalar and first.target is level
