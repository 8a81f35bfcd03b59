"""One draw of an exercise, and the pieces that its statement is written from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from autograd import ops
from autograd.exercises.marking.working import Route, backpropagation
from autograd.exercises.questions import Gradient, Quantity, Question
from autograd.formula.algebra.derivative import Formula, as_read
from autograd.formula.algebra.printer import Printer
from autograd.formula.expansion import as_entries, is_array
from autograd.formula.read.tokens import with_subscript
from autograd.formula.shapes import shape_of
from autograd.support.language import cached_by_language, marks, tr
from autograd.typeset.tree import Line, Math, Word, between, matrix, name, row, tr_line
from autograd.value import Value, topological_order


@dataclass
class Draft:
    """`ask` makes the questions from `f`, or from a copy of it at other numbers.

    Most drafts are thrown away, so words and working are functions, called only for one that stays.
    """

    f: Value
    ask: Callable[[Value], list[Question]]
    statement: Callable[[], list[Line]]
    routes: Callable[[Value], list[Route]] = backpropagation  # the first is the key's
    reasons: dict[str, Callable[[], Line]] = field(default_factory=dict)  # for answers on no route
    hint: str = ""  # for those answers
    function: Callable[[Any], Any] | None = None  # for the student to run gradcheck on
    point: list[float] = field(default_factory=list)
    lr: float = 0.0  # if the exercise goes on to an update
    words: dict[str, float] = field(default_factory=dict)  # other names that an answer may use
    has_dead_units: bool = False  # so that a gradient of 0 is as welcome as any

    @cached_property
    def questions(self) -> list[Question]:
        return self.ask(self.f)


def asking(values: Iterable[str], gradients: Iterable[str]) -> Callable[[Value], list[Question]]:
    labels = list(values), list(gradients)

    def ask(f: Value) -> list[Question]:
        nodes = {node.label: node for node in topological_order(f)}
        quantities = (Quantity(nodes[x]) for x in labels[0])
        return [*quantities, *(Gradient(f, nodes[x]) for x in labels[1])]

    return ask


def equations(formulas: str) -> Line:
    """Formulas that are separated by semicolons, as they were typed."""
    return between("; ", map(as_math, formulas.split(";")))


@cached_by_language(256)
def as_typed(formula: str) -> Formula:
    return as_read(formula)


def as_math(formula: str) -> Math:
    return as_typed(formula).math


def leaves(f: Value) -> list[Value]:
    return [node for node in topological_order(f) if not node.parents]


def equals(label: str, numbers: float | Sequence[Sequence[float]]) -> Math:
    """A given number, or a given matrix."""
    if not isinstance(numbers, Sequence):
        return row(name(label), "=", Printer().constant(numbers).math)
    rows = [[Printer().constant(x).math for x in entries] for entries in numbers]
    return row(name(label), "=", matrix(rows))


def at(given: Iterable[Value | Math]) -> Line:
    equations = (equals(x.label, x.data) if isinstance(x, Value) else x for x in given)
    return tr_line("at {point}", point=between(marks().between + " ", equations))


def given_arrays(values: Mapping[str, Any]) -> Line:
    """The point, with each vector and matrix in brackets."""
    return at(
        equals(with_subscript(label), as_entries(label, x) if is_array(x) else x)
        for label, x in values.items()
    )


def shapes_of(letters: Iterable[Value]) -> Line:
    """The sizes that are known, of a graph in letters."""
    arrays = (x for x in letters if shape_of(x).rank and all(n.known for n in shape_of(x)))
    return between(
        marks().between + " ", (row(name(x.label), Word(f": {shape_of(x)}")) for x in arrays)
    )


_DEFINITIONS = {
    ops.sigmoid: ("σ(u)", "1/(1 + e^(-u))"),
    ops.relu: ("relu(u)", "max(0, u)"),
    ops.softplus: ("softplus(u)", "ln(1 + e^u)"),
}


def conventions(f: Value) -> list[Line]:
    """What a student must be told about the functions in `f`, to solve the sheet alone."""
    used = {node.op for node in topological_order(f)}
    notes: list[Line] = [
        [row(as_math(left), "=", as_math(right)), "."]
        for op, (left, right) in _DEFINITIONS.items()
        if op in used
    ]
    if ops.leaky_relu in used:
        notes.append(
            [tr("leaky_relu(u, c) is u where u is positive, else c·u; c is 0.01 unless given.")]
        )
    if ops.log in used:
        notes.append([tr("ln is the natural logarithm.")])
    if used & {*ops.OF_AN_ANGLE, *ops.TO_AN_ANGLE}:
        notes.append([tr("Angles are in radians.")])
    return [[part for note in notes for part in (" ", *note)][1:]] if notes else []
