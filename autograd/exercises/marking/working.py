"""The ways to work a sheet by hand. Each is a graph in which the gradients are nodes too.

Printed, a route is the answer key. With a student's own numbers held in it, it gives what their
next answer should be.
"""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import replace
from functools import reduce
from operator import add, attrgetter
from typing import NamedTuple

from autograd import ops
from autograd.derivatives import merged_edges, symbolic_edges
from autograd.exercises.questions import gradient_name
from autograd.formula.algebra import expressions as algebra
from autograd.formula.algebra.conversion import as_graph, local_formulas, textbook_edges
from autograd.formula.algebra.printer import Printer, Term
from autograd.functions import Scalar
from autograd.graph import fold
from autograd.support.language import tr, tr_later
from autograd.support.notation import pretty
from autograd.typeset.equations import equation
from autograd.typeset.text import text
from autograd.typeset.tree import Line, Math, Number, joined, name, partial, row
from autograd.value import Value, topological_order

# ∂node/∂x, for each of the named quantities x that the node is computed from
Derivatives = Callable[[Value, Container[Value]], dict[Value, Scalar]]


class Entry(NamedTuple):
    """A line of working. A derivative also has `of`, `by`, and the quantities it comes `via`."""

    node: Value
    math: Math
    of: str = ""
    by: str = ""
    via: tuple[str, ...] = ()


class Route(dict[str, Entry]):
    """The lines of working by name, in the order that one would write them."""

    repeats_work = False  # whether it works out again what the student has written down

    def quantity(self, label: str, node: Value) -> Value:
        self[label] = Entry(node, name(label))
        return node

    def derivative(self, of: str, by: str, result: Scalar, via: Sequence[str] = ()) -> Value:
        node = fresh(result)
        self[gradient_name(of, by)] = Entry(node, partial(of, by), of, by, tuple(via))
        return node


def fresh(x: Scalar) -> Value:
    """A node of its own, since one answer may equal another, as ∂f/∂g = h does."""
    node: Value = ops.identity(x if isinstance(x, Value) else Value(x))
    return node


def backpropagation(f: Value, jacobians: bool = False) -> list[Route]:
    """Forward and then backward. With `jacobians`, each local derivative has a line of its own."""
    found = [_backward(_forward(f), _tidied, 1, jacobians)]
    for derivatives in (_from_outputs, _from_inputs):
        # These start from a 1 that can go wrong, as when y − ŷ is turned round throughout.
        found.append(_backward(_forward(f), derivatives, Value(1.0), jacobians))
    found[-1].repeats_work = True
    return found


def _forward(f: Value) -> Route:
    route, done = Route(), dict[object, Value]()

    def copy(node: Value, xs: list[Value | float]) -> Value:
        new: Value
        if node.op is ops.dot:  # by hand, each product is rounded before it is added
            weights, inputs, bias = ops.dot_parts(xs)
            new = reduce(add, [*map(ops.mul, weights, inputs), *bias])
        else:
            new = node.op(*xs) if node.op else Value(node.data)
        if node.label:
            return route.quantity(node.label, new)
        parts = tuple((id(x),) if isinstance(x, Value) else x for x in xs)
        return done.setdefault((node.op, parts), new) if node.op else new  # worked out only once

    fold(topological_order(f), copy)
    return route


def _backward(route: Route, derivatives: Derivatives, seed: Scalar, jacobians: bool) -> Route:
    labels = {entry.node: label for label, entry in route.items()}
    root = next(reversed(labels))
    local = {node: derivatives(node, labels) for node in labels if node.parents}
    for node, slope_by in local.items() if jacobians else ():
        for x, slope in slope_by.items() if node is not root else ():
            slope_by[x] = route.derivative(labels[node], labels[x], slope, [labels[node]])
    gradients: dict[Value, Scalar] = {root: seed}
    inner_first = sorted(labels, key=lambda node: -node.birth if node.parents else 0)
    for x in inner_first[1:]:
        users = [node for node in local if x in local[node]]
        total = reduce(add, (_times(gradients[node], local[node][x]) for node in users))
        gradients[x] = route.derivative(labels[root], labels[x], total, [labels[n] for n in users])
    return route


def _times(a: Scalar, b: Scalar) -> Scalar:
    if not isinstance(a, Value) and a == 1:
        return b
    return a if not isinstance(b, Value) and b == 1 else a * b


# ---- Three ways to take a local derivative. They agree, unless the student has slipped.

_RELU_SLOPE = replace(ops.step, name="relu′", notation="relu′")


def _as_taught(node: Value) -> list[tuple[Value, Scalar]]:
    if node.op is ops.relu:
        return [(x, _RELU_SLOPE(x)) for x in node.parents]
    return textbook_edges(node)


def _tidied(node: Value, named: Container[Value]) -> dict[Value, Scalar]:
    """Each derivative as one formula, with its constants gathered."""
    terms = local_formulas(node, named, _as_taught)
    return {x: as_graph(algebra.add(terms[x])) for x in sorted(terms, key=attrgetter("birth"))}


def _from_outputs(node: Value, named: Container[Value]) -> dict[Value, Scalar]:
    """One operation at a time, from the result that the student wrote for each."""

    def edges(y: Value) -> list[tuple[Value, Scalar]]:
        if y.op is ops.relu:
            return [(x, _RELU_SLOPE(y)) for x in y.parents]
        return symbolic_edges(y) if y.op is ops.div else textbook_edges(y)

    return dict(merged_edges(node, named, edges))


def _from_inputs(node: Value, named: Container[Value]) -> dict[Value, Scalar]:
    """One operation at a time, with each result worked out again from its inputs."""
    return dict(merged_edges(node, named, lambda y: _as_taught(y.op(*y.operands) if y.op else y)))


# ---- A route written out as a teacher would: each line in letters, in numbers, and as a result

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
