"""The backward pass in larger steps: one for each neuron, or for each layer."""

from collections.abc import Iterator

from autograd.explain.backward_pass import MOST_IN_SYMBOLS, Backward, sum_of
from autograd.explain.chain_rule import is_error_signal, product_along
from autograd.explain.shortcuts import softmax_gradient
from autograd.explain.stages import stages, title_of
from autograd.explain.steps import Step, together
from autograd.explain.views import Box
from autograd.support.language import tr, tr_plural
from autograd.typeset.equations import equation
from autograd.typeset.text import text
from autograd.typeset.tree import Marked, Math, name, partial, row, table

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
