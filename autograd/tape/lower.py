"""A traced graph, and the backward pass over it, as a program."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, count, zip_longest
from operator import attrgetter

from autograd import ops
from autograd.ops import Op
from autograd.tape.calculations import Calculations
from autograd.tape.groups import Dense, Group, find_matrices, group_nodes
from autograd.tape.nodes import LONG_SUM, Kind, Node, Nodes, Weight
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

_row = attrgetter("row")


class Builder:
    def __init__(self, nodes: Nodes, matrices: list[Dense]) -> None:
        self.program = Program(inputs=len(nodes.inputs), size=len(nodes.inputs))
        for row, node in enumerate(nodes.inputs):
            node.row = row
        self._constants: dict[float, int] = {}
        self.make, self.emit = Calculations(self._elementwise), self.program.instructions.append
        self.matrices: dict[Dense, Matrix] = {}
        self._place_weights(matrices, nodes)

        # A weight that is used outside a matrix needs a row. They get them in order of use.
        used = set(chain(nodes.outputs, *(node.operands for node in nodes.inner)))
        used.update(*(node.detail[0] for node in nodes.inner if node.op is Kind.SPELLED))
        self._spread_places: list[int] = []
        self._spread = self.reserve([node.op for node in used].count(Kind.WEIGHT))
        self.loose: list[Weight] = []
        if self._spread:
            self.emit(Spread(self._spread, self._spread_places))

    def _place_weights(self, matrices: list[Dense], nodes: Nodes) -> None:
        weights = self.program.weights
        for trains, members in ((True, nodes.trained), (False, nodes.fixed)):
            for dense in (x for x in matrices if x.trained == trains):
                height, width = len(dense.rows), len(dense.rows[0])
                matrix = Matrix(len(weights), height, width, height + -height % PADDING)
                self.matrices[dense] = matrix
                weights += [PADDING_WEIGHT] * (width * matrix.stride)
                for first, row in enumerate(dense.rows, matrix.start):
                    for place, weight in zip(count(first, matrix.stride), row):
                        weight.place, weights[place] = place, weight.detail
            for weight in members:
                if weight.place < 0:
                    weight.place = len(weights)
                    weights.append(weight.detail)
            if trains:
                weights += [PADDING_WEIGHT] * (-len(weights) % PADDING)
                self.program.trained = len(weights)
                self.program.places = [weight.place for weight in members]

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
            elif node.row < 0 and isinstance(node, Weight):
                node.row = self._spread[len(self.loose)]
                self.loose.append(node)
                self._spread_places.append(node.place)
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


# ---- The engine's backward sweep, with each contribution kept as a row in place of a number


class Backward:
    def __init__(self, builder: Builder, groups: list[Group], root: Node, seed: int) -> None:
        self._builder = builder
        # A node's gradient is the sum of some rows, and of the products of some pairs of rows.
        self._terms = defaultdict[Node, list[int]](list)
        self._products = defaultdict[Node, list[tuple[int, int]]](list)
        # What is sent to the very same nodes is added up whole, before it is shared out among them.
        self._whole = defaultdict[Group, dict[tuple[Node, ...], Operand]](dict)
        self._outer = defaultdict[Dense, list[tuple[Rows, Rows]]](list)
        self._terms[root].append(seed)
        for group in reversed(groups):
            self._share_out(group)
            if group.varies and any(map(self._is_reached, group.nodes)):
                self._pass_back(group)
        for leaves in list(self._whole):
            self._share_out(leaves)

    def _share_out(self, group: Group) -> None:
        for nodes, sent in self._whole.pop(group, {}).items():
            for node, row in zip(nodes, self._builder.rows_of(sent, len(nodes)), strict=True):
                self._terms[node].append(row)

    def _is_reached(self, node: Node) -> bool:
        return node in self._terms or node in self._products

    def gradients(self, nodes: Sequence[Node]) -> Rows:
        """Add up what each node has been sent."""
        plain = [self._terms.get(node, ()) for node in nodes]
        if self._products.keys().isdisjoint(nodes):
            columns = list(zip_longest(*plain, fillvalue=-1))
            if len(columns) == 1:
                return tuple([self._builder.constant(0.0) if x < 0 else x for x in columns[0]])
            if 0 < len(columns) < LONG_SUM and all(-1 not in c and is_run(c) for c in columns):
                total = self._builder.make.value(ops.total, *map(self._builder.operand, columns))
                return self._builder.rows_of(total, len(nodes))
        sums = []
        for pairs, rows in zip(map(self._products.get, nodes), plain, strict=True):
            terms, factors = zip(*pairs, strict=True) if pairs else ((), ())
            sums.append(((*terms, *rows), factors))
        return self._builder.sums(sums)

    def _pass_back(self, group: Group) -> None:
        signals = self.gradients(group.nodes)
        if group.op is Kind.WEIGHTED:
            self._through_matrix(group, signals)
        elif group.op in (Kind.SUM, Kind.SPELLED):
            self._through_edges(group, signals)
        elif isinstance(group.op, Op):  # any others are only steps in a spelled-out value
            self._through_rule(group, signals)

    def _through_rule(self, group: Group, signals: Rows) -> None:
        """The table's rule is applied once, to the rows of the whole group."""
        builder = self._builder
        columns, operands = builder.operands(group)
        output, upstream = builder.operand(builder.rows(group.nodes)), builder.operand(signals)
        slopes = builder.make.partials(group.op, operands, output)
        for column, slope in zip(columns, slopes, strict=True):
            if column[0].group.varies and slope != 0:
                whole = self._whole[column[0].group]
                sent = builder.make.value(ops.mul, slope, upstream)
                whole[column] = builder.make.value(ops.add, whole.get(column, 0.0), sent)

    def _through_edges(self, group: Group, signals: Rows) -> None:
        one = self._builder.constant(1.0)
        for node, signal in zip(group.nodes, signals, strict=True):
            for operand, slope in self._edges(node, one) if self._is_reached(node) else ():
                if slope == one:
                    self._terms[operand].append(signal)
                elif operand.group.varies:
                    self._products[operand].append((slope, signal))

    def _edges(self, node: Node, one: int) -> Iterator[tuple[Node, int]]:
        """Each operand, with the row of its local derivative."""
        if node.op is Kind.SPELLED:
            operands, slopes = node.detail
            return zip(operands, self._builder.rows(slopes), strict=True)
        rows, n = self._builder.rows(node.operands), 2 * node.detail
        # The rule of `dot` only rearranges its operands, so it can rearrange their rows.
        slopes = (*ops.dot.partials(*rows[:n], node.row), *[one] * (len(rows) - n))
        return zip(node.operands, slopes, strict=True)

    def _through_matrix(self, group: Group, rows: Rows) -> None:
        dense = group.nodes[0].detail[0]
        start, height, width, stride = self._builder.matrices[dense]
        vectors = [node.operands for node in group.nodes[::height]]
        signals = [rows[i : i + height] for i in range(0, len(rows), height)]
        if dense.trained:
            self._outer[dense] += zip(signals, map(self._builder.rows, vectors), strict=True)
        varying = [k for k in range(width) if any(vector[k].group.varies for vector in vectors)]
        if varying:
            first, end = varying[0], varying[-1] + 1
            part = Matrix(start + first * stride, height, end - first, stride)
            out = self._builder.reserve(part.width * len(vectors))
            self._builder.emit(Product(out, part, signals, transposed=True))
            for operand, row in zip(chain(*(v[first:end] for v in vectors)), out, strict=True):
                self._terms[operand].append(row)

    def gather(self) -> None:
        """Add to the gradients of the weights that train."""
        for dense, uses in self._outer.items():
            signals, vectors = zip(*uses, strict=True)
            self._builder.emit(Outer(self._builder.matrices[dense], signals, vectors))
        if loose := [node for node in self._builder.loose if node.trains]:
            self._builder.emit(Collect(self.gradients(loose), [node.place for node in loose]))


# ---- The stages in order, and the forward pass


@collector_paused()
def lower(
    graph: Trace, slopes: bool = False, trained: Sequence[Value] = (), batched: bool = True
) -> Program:
    """The program's outputs are the function's, followed by its gradient if `slopes` is set.

    With `trained`, it gathers the gradients of those weights instead. Unless it is `batched`, each
    example is a batch by itself.
    """
    nodes = Nodes(graph, slopes, trained)
    if trained and any(weight.detail.parents for weight in nodes.fixed):
        raise NotRecordableError(
            "This model cannot be replayed: it uses a Value that was computed beforehand. "
            "Compute it inside the model."
        )
    matrices = find_matrices(nodes)
    groups, root = group_nodes(nodes, slopes), nodes.outputs[0]
    if trained and not root.group.varies:
        raise NotRecordableError(
            "The loss uses none of the optimiser's weights. Make it from this model's."
        )

    builder = Builder(nodes, matrices)
    for group in groups:
        _forward(builder, group)
    program = builder.program
    program.outputs = builder.rows(nodes.outputs)
    if slopes:
        backward = Backward(builder, groups, root, seed=builder.constant(1.0))
        program.outputs += backward.gradients(nodes.inputs)
    elif trained:
        if batched:
            (program.share,) = builder.reserve(1)
        Backward(builder, groups, root, seed=program.share or builder.constant(1.0)).gather()
    _unlink(groups, matrices)
    return program.pruned()


def _unlink(groups: list[Group], matrices: list[Dense]) -> None:
    """Break the cycles among the nodes, which Python would otherwise have to search for."""
    for node in chain(*(group.nodes for group in groups)):
        node.operands, node.detail, node.group = (), None, None
    for dense in matrices:
        dense.rows.clear()


def _forward(builder: Builder, group: Group) -> None:
    nodes = group.nodes
    if group.op is Kind.WEIGHTED:
        dense = nodes[0].detail[0]
        by_vector = defaultdict[tuple[Node, ...], list[Node]](lambda: nodes[: len(dense.rows)])
        for node in nodes[:]:
            by_vector[node.operands][node.detail[1]] = node
        nodes[:] = chain(*by_vector.values())
        out = builder.reserve(len(nodes))
        builder.emit(Product(out, builder.matrices[dense], list(map(builder.rows, by_vector))))
    elif group.op is Kind.SUM:
        given = [(builder.rows(node.operands), node.detail) for node in nodes]
        out = builder.sums([(rows[n:], rows[:n]) for rows, n in given])
    elif group.op is Kind.LARGEST:
        out = builder.reserve(len(nodes))
        builder.emit(Largest(out, [builder.rows(node.operands) for node in nodes]))
    elif group.op is Kind.SPELLED:
        out = builder.rows([node.operands[0] for node in nodes])
    else:
        _follow_operands(nodes)
        out = builder.rows_of(builder.make.value(group.op, *builder.operands(group)[1]), len(nodes))
    for node, row in zip(nodes, out, strict=True):
        node.row = row


def _follow_operands(nodes: list[Node]) -> None:
    """Put the nodes in the order of some operand's rows, so that those can be read straight off."""
    for i in range(len(nodes[0].operands) if len(nodes) > 1 else 0):
        rows = {node.operands[i].row: node for node in nodes}
        if len(rows) == len(nodes) and nodes[0].operands[i].op is not Kind.CONSTANT:
            nodes[:] = map(rows.__getitem__, sorted(rows))
            return
