"""The engine's backward sweep, with each contribution kept as a row in place of a number."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from autograd import ops
from autograd.ops import Op
from autograd.tape.builder import Builder
from autograd.tape.dense import Dense
from autograd.tape.groups import Group
from autograd.tape.nodes import LONG_SUM, Kind, Node
from autograd.tape.program import Collect, Matrix, Operand, Outer, Product, Rows, is_run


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
                return tuple(
                    [self._builder.constant(0.0) if row < 0 else row for row in columns[0]]
                )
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
        if loose := [node for node in self._builder.loose if node.group.varies]:
            self._builder.emit(
                Collect(
                    self.gradients(loose), [self._builder.program.place[x.detail] for x in loose]
                )
            )
