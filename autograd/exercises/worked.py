"""A route written out as a teacher would: each line in letters, in numbers, and as a result."""

from collections.abc import Iterable
from functools import partial

from autograd.exercises.draft import Line, plain
from autograd.exercises.routes import Entry, Route
from autograd.formula import typeset
from autograd.formula.typeset import Math, joined, name, row, text
from autograd.formula.write import Term, formula
from autograd.support.notation import pretty, short
from autograd.value import Value, topological_order

_digits = partial(short, digits=4)


class Worked:
    def __init__(self, route: Route) -> None:
        self.route = route
        self._letters = {entry.node: Term(entry.math) for entry in route.values()}
        self._numbers = {node: _number(node.data) for node in self._letters}

    def needed_for(self, asked: Iterable[str]) -> list[str]:
        """The lines that lead to these answers, in order."""
        behind = set(topological_order(*(self.route[x].node for x in asked if x in self.route)))
        return [x for x, entry in self.route.items() if entry.node.parents and entry.node in behind]

    def line(self, quantity: str) -> Line:
        entry = self.route[quantity]
        sides = [
            entry.math,
            self._chain_rule(entry),
            self._written(entry.node, self._letters),
            self._written(entry.node, self._numbers),
            typeset.number(entry.node.data),
        ]
        different = {text(_single_brackets(("brackets", side))): side for side in sides if side}
        return [joined("=", list(different.values()))]

    def hint(self, quantity: str) -> str:
        """The rule to use, with no numbers in it."""
        entry = self.route[quantity]
        if rule := self._chain_rule(entry):
            return f"Use the chain rule: {text(row(entry.math, '=', rule))}."
        by = pretty(entry.by)
        if others := [pretty(label) for label in entry.via if label != entry.of]:
            through = ", ".join(others)
            return f"{by} reaches {pretty(entry.of)} directly and through {through}. Add the paths."
        if entry.via:
            return f"Differentiate {self._definition(entry.of)} with respect to {by}."
        return f"Use {self._definition(quantity)}."

    def _definition(self, quantity: str) -> str:
        entry = self.route[quantity]
        written = self._written(entry.node, self._letters)
        return plain([row(entry.math, "=", written) if written else name(quantity)])

    def _chain_rule(self, entry: Entry) -> Math | None:
        """None where the result uses a quantity directly, as ∂f/∂x would stand on both sides."""
        if not entry.via or entry.of in entry.via:
            return None
        terms = [
            row(typeset.partial(entry.of, x), "·", typeset.partial(x, entry.by)) for x in entry.via
        ]
        return joined("+", terms)

    def _written(self, node: Value, atoms: dict[Value, Term]) -> Math | None:
        others = {other: term for other, term in atoms.items() if other is not node}
        term = formula(node, others, _digits, ln=True)
        return typeset.rewritten(term.math, _single_brackets) if term else None


def _number(x: float) -> Term:
    """A number put in for a letter keeps the letter's place, and a dot on each side."""
    if x < 0 or "e" in _digits(x):
        return Term(("brackets", typeset.number(x)), first="digit")
    return Term(row(typeset.number(x)), first="digit")


def _single_brackets(math: Math) -> Math:
    """σ(−2), not σ((−2))."""
    if math[0] not in ("brackets", "group", "sqrt"):
        return math
    inner = math[1]
    while inner[0] == "brackets" or (inner[0] == "row" and len(inner) == 2):
        inner = inner[1]
    return (math[0], inner)
