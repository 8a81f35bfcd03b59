"""The Jacobians along a chain of vectors, and what it costs to multiply them in each order."""

from dataclasses import dataclass
from itertools import pairwise

from autograd.explain.symbols import Symbols
from autograd.explain.views import choose_view
from autograd.support.language import tr
from autograd.support.notation import pretty, short, whole
from autograd.support.text_table import ShownAsTable, ShownAsTables, Table
from autograd.typeset.text import text
from autograd.value import Value

MOST_SHOWN = 8  # rows and columns


@dataclass(repr=False)
class Jacobian(ShownAsTable):
    """One row per output and one column per input."""

    name: str
    outputs: list[str]
    inputs: list[str]
    rows: list[list[float]]

    def table(self) -> Table:
        more = ["…"] if len(self.inputs) > MOST_SHOWN else []
        rows = [
            [output, *map(short, row[:MOST_SHOWN]), *more]
            for output, row in zip(self.outputs[:MOST_SHOWN], self.rows, strict=False)
        ]
        title = f"{self.name}  ({len(self.outputs)} × {len(self.inputs)})"
        below = "…" if len(self.rows) > MOST_SHOWN else ""
        return Table(["", *self.inputs[:MOST_SHOWN], *more], rows, title, below)


class Chain(ShownAsTables, list[Jacobian]):
    """The Jacobians from input to result, with the multiplications counted in each order."""

    complete = True  # whether every path from the input to the result runs along this chain

    @property
    def _sizes(self) -> list[int]:
        return [len(jacobian.inputs) for jacobian in self] + [1]

    @property
    def from_the_input(self) -> int:
        """Matrix times matrix at every stage."""
        m, *later = self._sizes
        return sum(m * a * b for a, b in pairwise(later))

    @property
    def from_the_output(self) -> int:
        """Matrix times vector at every stage. This is backpropagation."""
        return sum(a * b for a, b in pairwise(self._sizes[:-1]))

    def _tables(self) -> list[Table]:
        counts = [
            [tr("from the input"), whole(self.from_the_input)],
            [tr("from the output"), whole(self.from_the_output)],
        ]
        note = (
            ""
            if self.complete
            else tr("Other paths bypass this chain, so its product is only part of the gradient.")
        )
        return [
            *(j.table() for j in self),
            Table([tr("multiplying"), tr("multiplications")], counts, below=note),
        ]


def jacobians(f: Value) -> Chain:
    """The Jacobians along the main chain of the layers view. `vector` names your own vectors."""
    view, chain = choose_view(f, "layers"), Chain()
    symbols = Symbols(view)
    for source, target in pairwise(view.main_chain):
        link = next(link for link in target.incoming if link.source is source)
        known = {(x, y): local for x, y, local in link.entries}
        outputs, inputs = ([pretty(view.names[m]) for m in box.members] for box in (target, source))
        rows = [[known.get((x, y), 0.0) for x in source.members] for y in target.members]
        chain.append(Jacobian(text(symbols.local(link)), outputs, inputs, rows))
        chain.complete &= len(source.outgoing) == 1
    return chain
