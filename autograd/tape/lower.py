"""A traced graph, and the backward pass over it, as a program.

Both passes go group by group, so a rule of the table is applied once to a whole group's rows.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count, filterfalse, zip_longest
from operator import attrgetter

from autograd import ops
from autograd.ops import Op
from autograd.tape.calculations import Calculations
from autograd.tape.dense import Dense, find_matrices
from autograd.tape.groups import Group, group_nodes
from autograd.tape.nodes import LONG_SUM, Kind, Node, Nodes
from autograd.tape.placeholder import NotRecordableError
from autograd.tape.program import (
    PADDING,
    PADDING_WEIGHT,
    Collect,
    Elementwise,
    Largest,
    Matrix,
    Operand,
    Outer,
    Product,
    Program,
    PythonCall,
    Rows,
    Spread,
    Sums,
    is_run,
)
from autograd.tape.trace import Trace, collector_paused
from autograd.value import Value

_row, _detail = attrgetter("row"), attrgetter("detail")


@collector_paused()
def lower(
    graph: Trace, slopes: bool = False, trained: Sequence[Value] = (), batched: bool = True
) -> Program:
    """The program's outputs are the function's, followed by its gradient if `slopes` is set.

    With `trained`, it gathers the gradients of those weights instead.
    """
    nodes = Nodes(graph, slopes or bool(trained))
    if trained and any(node.detail.parents for node in nodes.weights):
        raise NotRecordableError(
            "This model cannot be replayed: it uses a Value that was computed beforehand. "
            "Compute it inside the model."
        )
    chosen = set(trained)
    learners = {node for node in nodes.weights if node.detail in chosen}
    matrices = find_matrices(nodes, learners)
    groups = group_nodes(nodes, set(nodes.inputs) if slopes else learners)

    builder = _Builder(nodes, matrices, trained)
    for group in groups:
        builder.forward(group)
    program, root = builder.program, nodes.outputs[0]
    program.outputs = builder.rows(nodes.outputs)
    if slopes or trained:
        if trained and batched:
            (program.share,) = builder.reserve(1)
        builder.terms[root].append(
            builder.constant(1.0) if program.share is None else program.share
        )
        for group in reversed(groups):
            if group.varies and any(map(builder.is_reached, group.nodes)):
                builder.backward(group)
        if slopes:
            program.outputs += builder.gradients(nodes.inputs)
        builder.gather_gradients()
    return program.pruned()


class _Builder:
    def __init__(self, nodes: Nodes, matrices: list[Dense], trained: Sequence[Value]) -> None:
        self.program = Program(inputs=len(nodes.inputs), size=len(nodes.inputs))
        for row, node in enumerate(nodes.inputs):
            node.row = row
        self._constants: dict[float, int] = {}
        self._make, self._emit = Calculations(self._elementwise), self.program.instructions.append
        self._matrices: dict[Dense, Matrix] = {}
        self._place_weights(nodes.weights, matrices, trained)
        # A node's gradient is the sum of some rows, and of the products of some pairs of rows.
        self.terms = defaultdict[Node, list[int]](list)
        self._products = defaultdict[Node, list[tuple[int, int]]](list)
        self._outer = defaultdict[Dense, list[tuple[Rows, Rows]]](list)

        # A weight that is used outside a matrix needs a row. They get them in order of use.
        used = set(chain(nodes.outputs, *(node.operands for node in nodes.inner)))
        used.update(*(node.detail[0] for node in nodes.inner if node.op is Kind.SPELLED))
        self._spread_places: list[int] = []
        self._spread = self.reserve(len(used.intersection(nodes.weights)))
        self._loose: list[Node] = []
        if self._spread:
            self._emit(Spread(self._spread, self._spread_places))

    def _place_weights(
        self, nodes: list[Node], matrices: list[Dense], trained: Sequence[Value]
    ) -> None:
        weights, place = self.program.weights, self.program.place
        for trains, values in ((True, trained), (False, map(_detail, nodes))):
            start = len(weights)
            for dense in (x for x in matrices if x.trained == trains):
                height, width = len(dense.rows), len(dense.rows[0])
                matrix = Matrix(len(weights), height, width, height + -height % PADDING)
                self._matrices[dense] = matrix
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
                node.row = self._spread[len(self._loose)]
                self._loose.append(node)
                self._spread_places.append(self.program.place[node.detail])
        return tuple(map(_row, nodes))

    def _operand(self, rows: Rows) -> Operand:
        """Rows that all hold one constant are given as that number, which may simplify things."""
        is_number = rows[0] in self.program.constants and len(set(rows)) == 1
        return self.program.constants[rows[0]] if is_number else rows

    def _rows_of(self, x: Operand, n: int) -> Rows:
        return x if isinstance(x, tuple) else (self.constant(x),) * n

    def _elementwise(self, op: Op | PythonCall, operands: tuple[Operand, ...]) -> Rows:
        out = self.reserve(max((len(x) for x in operands if isinstance(x, tuple)), default=1))
        self._emit(Elementwise(out, op, operands))
        return out

    def _operands(self, group: Group) -> tuple[list[tuple[Node, ...]], list[Operand]]:
        """The first operand of every node, the second, …: as nodes, and ready to calculate with."""
        columns = list(zip(*(node.operands for node in group.nodes), strict=True))
        return columns, [self._operand(self.rows(column)) for column in columns]

    def forward(self, group: Group) -> None:
        nodes = group.nodes
        if group.op is Kind.WEIGHTED:
            dense = nodes[0].detail[0]
            by_vector = defaultdict[tuple[Node, ...], list[Node]](lambda: nodes[: len(dense.rows)])
            for node in nodes[:]:
                by_vector[node.operands][node.detail[1]] = node
            nodes[:] = chain(*by_vector.values())
            out = self.reserve(len(nodes))
            self._emit(Product(out, self._matrices[dense], list(map(self.rows, by_vector))))
        elif group.op is Kind.SUM:
            out = self._sums([self._summands(node) for node in nodes])
        elif group.op is Kind.LARGEST:
            out = self.reserve(len(nodes))
            self._emit(Largest(out, [self.rows(node.operands) for node in nodes]))
        elif group.op is Kind.SPELLED:
            out = self.rows([node.operands[0] for node in nodes])
        else:
            _follow_operands(nodes)
            out = self._rows_of(self._make.value(group.op, *self._operands(group)[1]), len(nodes))
        for node, row in zip(nodes, out, strict=True):
            node.row = row

    def _summands(self, node: Node) -> tuple[Rows, Rows]:
        rows, n = self.rows(node.operands), node.detail
        return rows[n:], rows[:n]

    def _sums(self, sums: list[tuple[Rows, Rows]]) -> Rows:
        """Each sum is given as its terms, and the factors of as many of the first as have one."""
        out, zero, one = self.reserve(len(sums)), self.constant(0.0), self.constant(1.0)
        terms = [terms or (zero,) for terms, _ in sums]
        if not any(factors for _, factors in sums):
            self._emit(Sums(out, terms))
        else:
            padded = [f + (one,) * (len(t) - len(f)) for t, (_, f) in zip(terms, sums, strict=True)]
            self._emit(Sums(out, terms, padded))
        return out

    def is_reached(self, node: Node) -> bool:
        return node in self.terms or node in self._products

    def gradients(self, nodes: Sequence[Node]) -> Rows:
        """Add up what each node has been sent."""
        plain = [self.terms.get(node, ()) for node in nodes]
        if self._products.keys().isdisjoint(nodes):
            columns = list(zip_longest(*plain, fillvalue=-1))
            if len(columns) == 1:
                return tuple([self.constant(0.0) if row < 0 else row for row in columns[0]])
            if 0 < len(columns) < LONG_SUM and all(-1 not in c and is_run(c) for c in columns):
                total = self._make.value(ops.total, *map(self._operand, columns))
                return self._rows_of(total, len(nodes))
        sums = []
        for pairs, rows in zip(map(self._products.get, nodes), plain, strict=True):
            terms, factors = zip(*pairs, strict=True) if pairs else ((), ())
            sums.append(((*terms, *rows), factors))
        return self._sums(sums)

    def backward(self, group: Group) -> None:
        """The engine's sweep, with each contribution kept as rows in place of a number."""
        signals = self.gradients(group.nodes)
        if group.op is Kind.WEIGHTED:
            self._backward_product(group, signals)
        elif group.op in (Kind.SUM, Kind.SPELLED):
            one = self.constant(1.0)
            for node, signal in zip(group.nodes, signals, strict=True):
                for operand, slope in self._edges(node, one) if self.is_reached(node) else ():
                    if slope == one:
                        self.terms[operand].append(signal)
                    elif operand.group.varies:
                        self._products[operand].append((slope, signal))
        elif isinstance(group.op, Op):  # any others are only steps in a spelled-out value
            columns, operands = self._operands(group)
            output, upstream = self._operand(self.rows(group.nodes)), self._operand(signals)
            slopes = self._make.partials(group.op, operands, output)
            for column, slope in zip(columns, slopes, strict=True):
                if column[0].group.varies and slope != 0:
                    sent = self._rows_of(self._make.value(ops.mul, slope, upstream), len(column))
                    for operand, row in zip(column, sent, strict=True):
                        self.terms[operand].append(row)

    def _edges(self, node: Node, one: int) -> "zip[tuple[Node, int]]":
        """Each operand, with the row of its local derivative."""
        if node.op is Kind.SPELLED:
            operands, slopes = node.detail
            return zip(operands, self.rows(slopes), strict=True)
        rows, n = self.rows(node.operands), 2 * node.detail
        # The rule of `dot` only rearranges its operands, so it can rearrange their rows.
        slopes = (*ops.dot.partials(*rows[:n], node.row), *[one] * (len(rows) - n))
        return zip(node.operands, slopes, strict=True)

    def _backward_product(self, group: Group, rows: Rows) -> None:
        dense = group.nodes[0].detail[0]
        start, height, width, stride = self._matrices[dense]
        vectors = [node.operands for node in group.nodes[::height]]
        signals = [rows[i : i + height] for i in range(0, len(rows), height)]
        if dense.trained:
            self._outer[dense] += zip(signals, map(self.rows, vectors), strict=True)
        varying = [k for k in range(width) if any(vector[k].group.varies for vector in vectors)]
        if varying:
            first, end = varying[0], varying[-1] + 1
            part = Matrix(start + first * stride, height, end - first, stride)
            out = self.reserve(part.width * len(vectors))
            self._emit(Product(out, part, signals, transposed=True))
            for operand, row in zip(chain(*(v[first:end] for v in vectors)), out, strict=True):
                self.terms[operand].append(row)

    def gather_gradients(self) -> None:
        for dense, uses in self._outer.items():
            signals, vectors = zip(*uses, strict=True)
            self._emit(Outer(self._matrices[dense], signals, vectors))
        if loose := [node for node in self._loose if node.group.varies]:
            self._emit(
                Collect(self.gradients(loose), [self.program.place[x.detail] for x in loose])
            )


def _follow_operands(nodes: list[Node]) -> None:
    """Put the nodes in the order of some operand's rows, so that those can be read straight off."""
    for i in range(len(nodes[0].operands) if len(nodes) > 1 else 0):
        rows = {node.operands[i].row: node for node in nodes}
        if len(rows) == len(nodes) and nodes[0].operands[i].op is not Kind.CONSTANT:
            nodes[:] = map(rows.__getitem__, sorted(rows))
            return
