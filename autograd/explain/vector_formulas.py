"""What a gradient is multiplied by on its way back along a link between vectors.

A rule is either written from the formulas of the link's own entries, or recognised as a pattern
such as Wᵀ·δ. A pattern is kept only if it does what the link's real Jacobian does.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import cos
from typing import Literal

from autograd import ops
from autograd.explain import softmax_forms as forms
from autograd.explain.scalar_formulas import Scalars, Style
from autograd.explain.symbols import Symbols
from autograd.explain.views import Box, Link
from autograd.formula.algebra.printer import ONES, Term
from autograd.support.matrices import Rows, agree, can_multiply, product, transpose
from autograd.typeset.tree import (
    WHOLE,
    Brackets,
    Math,
    Name,
    call,
    matrix,
    name,
    operand,
    row,
    size,
    transposed,
    walk,
)
from autograd.value import Value

MOST_IN_A_CELL = 9  # names, numbers and symbols in one entry of a matrix of formulas

# With δ for the upstream gradient and F for the factor: F·δ, δ·F, F·δᵀ, δᵀ·F and F ⊙ δ.
Side = Literal["before", "after", "before transposed", "after transposed", "each"]


@dataclass
class Rule:
    """`factor` is F as a formula or a sign, and `numbers` is what it comes to."""

    factor: Math
    numbers: Rows
    side: Side
    entries: Math | None = None  # F entry by entry, where `factor` is only its sign
    partner: Box | None = None  # in a product of two boxes, the other one
    true_class: int | None = None  # for softmax's loss

    def gives(self, upstream: Rows, result: Rows) -> bool:
        """Whether, from this upstream gradient, the rule gives this result."""
        delta = transpose(upstream) if self.side.endswith("transposed") else upstream
        a, b = (self.numbers, delta) if self.side.startswith("before") else (delta, self.numbers)
        return can_multiply(a, b) and agree(product(a, b), result)


def passed_back(link: Link, upstream: Sequence[float]) -> list[float]:
    """What each member of the link's source receives from these gradients of its target."""
    held = dict(zip(link.target.members, upstream, strict=True))
    received = dict.fromkeys(link.source.members, 0.0)
    for source, target, local in link.entries:
        received[source] += local * held[target]
    return list(received.values())


class VectorRules:
    def __init__(self, scalars: Scalars, symbols: Symbols) -> None:
        self.view, self.scalars, self.symbols = scalars.view, scalars, symbols
        self._found: dict[Link, Rule | None] = {}

    def of(self, link: Link) -> Rule | None:
        """None where the link joins a matrix to something else in no way that has a name."""
        if link not in self._found:
            # Two linear maps that agree on numbers with no pattern in them are the same map.
            probe = [2 + cos(i * i) for i in range(1, len(link.target.members) + 1)]
            upstream = link.target.as_rows(probe)
            right = link.source.as_rows(passed_back(link, probe))
            patterns = (*self._softmax(link), *self._products(link), *_biases(link))
            proved = next((rule for rule in patterns if rule.gives(upstream, right)), None)
            self._found[link] = proved or self._elementwise(link) or self._jacobian(link)
        return self._found[link]

    def whole_names(self, box: Box, i: int) -> Style:
        """For member i of the box: member i of each vector of its shape stands for that vector."""

        def write(node: Value) -> Term:
            home = self.view.box_of[node]
            if home.shape == box.shape and home.members[i] is node:
                return Term(operand(home.name), is_vector=bool(home.shape))
            return self.scalars.by_name(node)

        return write

    def for_all(self, formulas: Iterator[Math | None]) -> Math | None:
        """The formula that every member has, with ⊙ between vectors. None if they differ."""
        first = next(formulas)
        return first if first and all(other == first for other in formulas) else None

    def has_vector(self, math: Math) -> bool:
        return not self._vectors.isdisjoint(walk(math))

    @cached_property
    def _vectors(self) -> set[Math]:
        return {name(box.name) for box in self.view.boxes if box.shape}

    def is_softmax(self, box: Box) -> bool:
        """Whether the box is the softmax of the one vector before it."""
        if (
            len(box.incoming) != 1
            or len(box.shape) != 1
            or not self.scalars.softmax(box.members[0])
        ):
            return False
        return agree([forms.probabilities(box.incoming[0].source.values)], [box.values])

    def _softmax(self, link: Link) -> Iterator[Rule]:
        source, target = link.source, link.target
        if self.is_softmax(target):
            p, ps = operand(target.name), list(enumerate(target.values))
            numbers = [[a * (1 - a) if i == j else -a * b for j, b in ps] for i, a in ps]
            yield Rule(row(call("diag", p), "−", p, "·", transposed(p)), numbers, "before")
        elif not target.shape and (loss := self.scalars.cross_entropy(target.members[0])):
            right = loss[1][loss[0]]
            if {*loss[1]} == {*source.members}:
                k = next(j for j, u in enumerate(source.members) if u is right)
                y = operand(self.symbols.spare("y", "t"))
                factor = row(call("softmax", operand(source.name)), "−", y)
                numbers = [[local] for local in passed_back(link, [1.0])]
                yield Rule(factor, numbers, "before", true_class=k)

    def _products(self, link: Link) -> Iterator[Rule]:
        """The ways in which the box that multiplies the link's source could come into its rule."""
        source, target, _ = link.entries[0]
        slope = self.scalars.slope_graph(source, target)
        partner = self.view.box_of.get(slope) if isinstance(slope, Value) else None
        if partner and partner.shape and partner not in (link.source, link.target):
            label, rows = operand(partner.name), partner.as_rows(partner.values)
            yield Rule(transposed(label), transpose(rows), "before", partner=partner)
            yield Rule(transposed(label), transpose(rows), "after", partner=partner)
            for side in ("before", "after", "after transposed", "before transposed"):
                yield Rule(label, rows, side, partner=partner)

    def _elementwise(self, link: Link) -> Rule | None:
        """Where each member has one partner across the link, and one formula serves for all."""
        source, target = link.source, link.target
        wide = source if source.shape else target
        pairs = [
            (source.members[i if source.shape else 0], target.members[i if target.shape else 0])
            for i in range(len(wide.members))
            if {source.shape, target.shape} <= {wide.shape, ()}
        ]
        slopes = {(x, y): local for x, y, local in link.entries}
        if slopes.keys() != set(pairs):
            return None
        prime = self.prime(link) if source.shape == target.shape else None
        distinct = enumerate(pairs[:1] if prime else pairs)  # one function has one derivative
        factor = self.for_all(
            self.scalars.slope(x, y, self.whole_names(wide, i)) for i, (x, y) in distinct
        )
        if factor is None:
            return None
        numbers = wide.as_rows([slopes[pair] for pair in pairs])
        if not self.has_vector(factor):
            is_scaling = source.shape == target.shape
            return Rule(factor, [numbers[0][:1]], "before") if is_scaling else None
        if source.shape == target.shape:
            return Rule(prime or factor, numbers, "each", entries=factor if prime else None)
        if source.shape:
            return Rule(factor, numbers, "before")
        if len(target.shape) == 2:
            return None
        column = factor if isinstance(factor, Name) else Brackets(factor)
        return Rule(transposed(column), transpose(numbers), "before")

    def prime(self, link: Link) -> Math | None:
        """σ′(u), where one function with a name takes each member to the next."""
        op = link.target.members[0].op
        is_direct = all(y.op is op and y.operands == (x,) for x, y, _ in link.entries)
        if op and is_direct and op.arity == 1 and op.notation.isalnum() and not op.spelled:
            return call("ln′" if op is ops.log else f"{op.notation}′", operand(link.source.name))
        return None

    def _jacobian(self, link: Link) -> Rule | None:
        """(∂v/∂u)ᵀ, which is always right. The derivative of one number is a column as it is."""
        source, target = link.source, link.target
        if len(source.shape) == 2 or len(target.shape) == 2:
            return None
        slopes = {(x, y): local for x, y, local in link.entries}
        numbers = [[slopes.get((x, y), 0.0) for y in target.members] for x in source.members]
        sign = self.symbols.local(link)
        factor = transposed(sign) if target.shape else sign
        if max(len(source.members), len(target.members)) > WHOLE:
            return Rule(factor, numbers, "before")
        style, zero = self.scalars.by_name, self.symbols.number(0)
        cells = [
            [self.scalars.slope(x, y, style) if (x, y) in slopes else zero for y in target.members]
            for x in source.members
        ]
        return Rule(factor, numbers, "before", entries=small_matrix(cells))


def _biases(link: Link) -> Iterator[Rule]:
    """For a vector that is added to each row of a matrix, or to each column: δᵀ·𝟏 and δ·𝟏."""
    if len(link.source.shape) == 1 and len(link.target.shape) == 2:
        height, width = link.target.shape
        yield Rule(ONES, [[1.0]] * height, "after transposed")
        yield Rule(ONES, [[1.0]] * width, "after")


def small_matrix(cells: Sequence[Sequence[Math | None]]) -> Math | None:
    """A matrix of formulas, if there is a short one for every entry."""
    rows = [
        [cell for cell in entries if cell and size(cell) <= MOST_IN_A_CELL] for entries in cells
    ]
    return matrix(rows) if list(map(len, rows)) == list(map(len, cells)) else None
