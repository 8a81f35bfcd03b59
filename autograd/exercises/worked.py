"""A route written out as a teacher would: each line in letters, in numbers, and as a result."""

from collections.abc import Iterable

from autograd.exercises.routes import Entry, Route
from autograd.formula.algebra.printer import Printer, Term
from autograd.support.language import tr, tr_later
from autograd.support.notation import pretty
from autograd.typeset.equations import equation
from autograd.typeset.text import text
from autograd.typeset.tree import Line, Math, Number, joined, name, partial, row
from autograd.value import Value, topological_order

_PRINTER = Printer(digits=4)


class Worked:
    def __init__(self, route: Route) -> None:
        self.route = route
        self._letters = {entry.node: Term(entry.math) for entry in route.values()}
        self._numbers = {node: _PRINTER.value(node.data) for node in self._letters}

    def needed_for(self, asked: Iterable[str]) -> list[str]:
        """The lines that lead to these answers, in order."""
        behind = set(topological_order(*(self.route[x].node for x in asked if x in self.route)))
        return [x for x, entry in self.route.items() if entry.node.parents and entry.node in behind]

    def line(self, quantity: str) -> Line:
        entry = self.route[quantity]
        in_letters, in_numbers = (
            self._written(entry.node, x) for x in (self._letters, self._numbers)
        )
        result = Number(entry.node.data)
        return [equation(entry.math, self._chain_rule(entry), in_letters, in_numbers, result)]

    def hint(self, quantity: str) -> str:
        """The rule to use, with no numbers in it."""
        entry = self.route[quantity]
        if rule := self._chain_rule(entry):
            return tr("Use the chain rule: {rule}.", rule=text(row(entry.math, "=", rule)))
        x = pretty(entry.by)
        if others := [pretty(label) for label in entry.via if label != entry.of]:
            sentence = tr_later("{x} reaches {f} directly and through {others}. Add the paths.")
            return tr(sentence, x=x, f=pretty(entry.of), others=", ".join(others))
        if entry.via:
            return tr(
                "Differentiate {formula} with respect to {x}.",
                formula=self._definition(entry.of),
                x=x,
            )
        return tr("Use {formula}.", formula=self._definition(quantity))

    def _definition(self, quantity: str) -> str:
        entry = self.route[quantity]
        written = self._written(entry.node, self._letters)
        return text(row(entry.math, "=", written) if written else name(quantity))

    def _chain_rule(self, entry: Entry) -> Math | None:
        """None where the result uses a quantity directly, as ∂f/∂x would stand on both sides."""
        if not entry.via or entry.of in entry.via:
            return None
        terms = [row(partial(entry.of, x), "·", partial(x, entry.by)) for x in entry.via]
        return joined("+", terms)

    def _written(self, node: Value, atoms: dict[Value, Term]) -> Math | None:
        term = _PRINTER.formula(node, atoms, atoms.__getitem__)
        return term.bare if term else None
