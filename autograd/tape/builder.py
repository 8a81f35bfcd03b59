"""A program in the making: a place for each weight, and a row for each quantity."""

from collections.abc import Sequence
from itertools import chain, count, filterfalse
from operator import attrgetter

from autograd.ops import Op
from autograd.tape.calculations import Calculations
from autograd.tape.dense import Dense
from autograd.tape.groups import Group
from autograd.tape.nodes import Kind, Node, Nodes
from autograd.tape.program import (
    PADDING,
    PADDING_WEIGHT,
    Elementwise,
    Matrix,
    Operand,
    Program,
    PythonCall,
    Rows,
    Spread,
    Sums,
)
from autograd.value import Value

_row, _detail = attrgetter("row"), attrgetter("detail")


class Builder:
    def __init__(self, nodes: Nodes, matrices: list[Dense], trained: Sequence[Value]) -> None:
        self.program = Program(inputs=len(nodes.inputs), size=len(nodes.inputs))
        for row, node in enumerate(nodes.inputs):
            node.row = row
        self._constants: dict[float, int] = {}
        self.make, self.emit = Calculations(self._elementwise), self.program.instructions.append
        self.matrices: dict[Dense, Matrix] = {}
        self._place_weights(nodes.weights, matrices, trained)

        # A weight that is used outside a matrix needs a row. They get them in order of use.
        used = set(chain(nodes.outputs, *(node.operands for node in nodes.inner)))
        used.update(*(node.detail[0] for node in nodes.inner if node.op is Kind.SPELLED))
        self._spread_places: list[int] = []
        self._spread = self.reserve(len(used.intersection(nodes.weights)))
        self.loose: list[Node] = []
        if self._spread:
            self.emit(Spread(self._spread, self._spread_places))

    def _place_weights(
        self, nodes: list[Node], matrices: list[Dense], trained: Sequence[Value]
    ) -> None:
        weights, place = self.program.weights, self.program.place
        for trains, values in ((True, trained), (False, map(_detail, nodes))):
            start = len(weights)
            for dense in (x for x in matrices if x.trained == trains):
                height, width = len(dense.rows), len(dense.rows[0])
                matrix = Matrix(len(weights), height, width, height + -height % PADDING)
                self.matrices[dense] = matrix
                weights += [PADDING_WEIGHT] * (width * matrix.stride)
                for i, row in enumerate(dense.rows):
                    weights[matrix.start + i :: matrix.stride] = map(_detail, row)
            place.update(zip(weights[start:], count(start)))
            for value in filterfalse(place.__contains__, values):
                place[value] = len(weights)
                weights.append(value)
            if trains:
                weights += [PADDING_WEIGHT] * (-len(weights) % PADDING)
                self.program.trained = len(weights)

    def reserve(self, n: int) -> Rows:
        self.program.size += n
        return tuple(range(self.program.size - n, self.program.size))

    def constant(self, number: float) -> int:
        if number not in self._constants:
            (self._constants[number],) = self.reserve(1)
            self.program.constants[self._constants[number]] = number
        return self._constants[number]

    def rows(self, nodes: Sequence[Node]) -> Rows:
        rows = tuple(map(_row, nodes))
        if -1 not in rows:
            return rows
        for node in nodes:
            if node.row < 0 and node.op is Kind.CONSTANT:
                node.row = self.constant(node.detail)
            elif node.row < 0:
                node.row = self._spread[len(self.loose)]
                self.loose.append(node)
                self._spread_places.append(self.program.place[node.detail])
        return tuple(map(_row, nodes))

    def operand(self, rows: Rows) -> Operand:
        """Rows that all hold one constant are given as that number, which may simplify things."""
        is_number = rows[0] in self.program.constants and len(set(rows)) == 1
        return self.program.constants[rows[0]] if is_number else rows

    def rows_of(self, x: Operand, n: int) -> Rows:
        return x if isinstance(x, tuple) else (self.constant(x),) * n

    def _elementwise(self, op: Op | PythonCall, operands: tuple[Operand, ...]) -> Rows:
        out = self.reserve(max((len(x) for x in operands if isinstance(x, tuple)), default=1))
        self.emit(Elementwise(out, op, operands))
        return out

    def operands(self, group: Group) -> tuple[list[tuple[Node, ...]], list[Operand]]:
        """The first operand of every node, the second, …: as nodes, and ready to calculate with."""
        columns = list(zip(*(node.operands for node in group.nodes), strict=True))
        return columns, [self.operand(self.rows(column)) for column in columns]

    def sums(self, sums: list[tuple[Rows, Rows]]) -> Rows:
        """Each sum is given as its terms, and the factors of as many of the first as have one."""
        out, zero, one = self.reserve(len(sums)), self.constant(0.0), self.constant(1.0)
        terms = [terms or (zero,) for terms, _ in sums]
        if not any(factors for _, factors in sums):
            self.emit(Sums(out, terms))
        else:
            padded = [f + (one,) * (len(t) - len(f)) for t, (_, f) in zip(terms, sums, strict=True)]
            self.emit(Sums(out, terms, padded))
        return out
