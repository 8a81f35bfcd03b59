"""Finding the matrices in a graph, and the other groups of like nodes that can be one instruction.

A list of weights that stands in some sum of products is a row. Rows that are applied to the same
vectors make one matrix: a layer has one vector, a recurrent layer one for each time, and a set of
filters one for each patch. A bias is a weight whose input is 1.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple, cast

from autograd import ops
from autograd.tape.nodes import Kind, Node, Nodes, Weight

Vector = tuple[Node, ...]
Row = tuple[Weight, ...]

SHORT_ROW, FEW_ROWS = 4, 4
LEAST_PART = 1 / 8  # of a row; with less, multiplying the rest by 0 would be most of the work

_group, _home, _trains = map(attrgetter, ("group", "home", "trains"))


@dataclass(eq=False)
class Dense:
    rows: list[Row]
    trained: bool


class _Parts(NamedTuple):
    """A sum, as weights·inputs + the other products + plain terms."""

    weights: Row
    inputs: Vector
    others: list[tuple[Node, Node]]
    plain: Vector


def find_matrices(nodes: Nodes) -> list[Dense]:
    """Turn sums into WEIGHTED nodes, wherever each weight can have one place in one matrix."""
    sums = {x: _parts(x) for x in nodes.inner if x.op is Kind.SUM and x.detail}
    rows = _Rows(list(sums.values()))
    zero, one = nodes.constant(0.0), nodes.constant(1.0)

    vectors: dict[Vector, int] = {}
    applied: list[dict[int, Node]] = [{} for _ in rows.found]  # each row's sums, by vector
    inner: list[Node] = []
    for node in nodes.inner:
        if (parts := sums.get(node)) and (row := rows.number.get(parts.weights)) is not None:
            vector, plain = rows.vector(row, parts, zero, one)
            is_whole = not (plain or parts.others)
            weighted = applied[row].setdefault(
                vectors.setdefault(vector, len(vectors)), node if is_whole else Node(Kind.SUM)
            )
            if weighted.op is Kind.SUM:
                weighted.op, weighted.operands = Kind.WEIGHTED, vector
                inner.append(weighted)
            if weighted is node:
                continue
            rest = _rest(parts.others, plain, inner) or zero
            node.op, node.operands, node.detail = ops.add, (weighted, rest), None
        inner.append(node)
    nodes.inner = inner

    matrices: dict[object, Dense] = {}
    for members, sums_of_row in zip(rows.found, applied, strict=True):
        trains = members[0].trains
        matrix = matrices.setdefault((frozenset(sums_of_row), trains), Dense([], trains))
        for node in sums_of_row.values():
            node.detail = matrix, len(matrix.rows)
        matrix.rows.append(members)
    return list(matrices.values())


def _parts(
    node: Node,
) -> _Parts:
    n = node.detail
    left, right, plain = node.operands[:n], node.operands[n : 2 * n], node.operands[2 * n :]
    if set(map(type, left)) == {Weight} and left != right:
        return _Parts(cast(Row, left), right, [], plain)
    if Weight not in map(type, node.operands):
        return _Parts((), (), [], plain)
    own, others = [], []
    for a, b in zip(left, right, strict=True):
        weight, x = (a, b) if isinstance(a, Weight) else (b, a)
        if isinstance(weight, Weight) and a is not b:  # w·w belongs to a penalty, not a layer
            own.append((weight, x))
        else:
            others.append((a, b))
    return _Parts(tuple(w for w, _ in own), tuple(x for _, x in own), others, plain)


def _scattered(sums: list[_Parts]) -> set[Row]:
    """Short rows that share their inputs with no other. If many, plain sums are quicker."""
    short, rows = [x for x in sums if len(x.weights) <= SHORT_ROW], defaultdict(set)
    for parts in short:
        rows[parts.inputs].add(parts.weights)
    lone = {row for sharing in rows.values() if len(sharing) == 1 for row in sharing}
    return lone if len(lone) > FEW_ROWS else set()


def _rest(products: list[tuple[Node, Node]], plain: Vector, inner: list[Node]) -> Node | None:
    """A node for the part of a sum that its matrix does not cover."""
    if not products and len(plain) < 2:
        return plain[0] if plain else None
    factors = (*(a for a, _ in products), *(b for _, b in products))
    inner.append(Node(Kind.SUM, factors + plain, len(products)))
    return inner[-1]


class _Rows:
    """The rows, and the `number` of the row that each list of weights is all or part of.

    A part is what a filter uses at the edge of a picture. Its other inputs count as 0.
    """

    def __init__(self, sums: list[_Parts]) -> None:
        self.found: list[Row] = []
        self.number: dict[Row, int] = {}
        biases = defaultdict[Row, set[Weight | None]](set)
        for parts in sums:
            biases[parts.weights].add(next((x for x in parts.plain if isinstance(x, Weight)), None))
        scattered = _scattered(sums)
        for row in sorted((x for x in biases if x not in scattered), key=len, reverse=True):
            homes = set(map(_home, row))
            if len(homes) != 1 or len(set(row)) < len(row):
                continue
            if (home := homes.pop()) is not None:
                if len(row) >= LEAST_PART * len(self.found[home]):
                    self.number[row] = home
            elif len(set(map(_trains, row))) == 1:
                self.number[row] = home = len(self.found)
                bias, *more = biases[row]
                if bias and not more and bias.home is None and bias not in row:
                    row += (bias,) if bias.trains == row[0].trains else ()
                self.found.append(row)
                for weight in row:
                    weight.home = home

    def vector(self, number: int, parts: _Parts, zero: Node, one: Node) -> tuple[Vector, Vector]:
        """What multiplies each weight of the row in this sum, and the plain terms left over."""
        row = self.found[number]
        if row == parts.weights + parts.plain:
            return parts.inputs + (one,) * len(parts.plain), ()
        inputs, plain = dict(zip(parts.weights, parts.inputs, strict=True)), []
        for term in parts.plain:
            if isinstance(term, Weight) and term.home == number and term not in inputs:
                inputs[term] = one
            else:
                plain.append(term)
        return tuple([inputs.get(weight, zero) for weight in row]), tuple(plain)


# ---- Gathering like nodes into groups, each of which can be one instruction

# Spelling out takes fewer steps for fewer operands. Counting it as a fixed number keeps the
# softmaxes of a masked attention head, and all that follows them, in step.
_SPELLED_DEPTH = 8


@dataclass(eq=False)
class Group:
    """Nodes that do the same thing at the same depth, so that none can depend on another."""

    op: Any
    depth: int = 0
    varies: bool = False  # whether they depend on something whose gradient is wanted
    nodes: list[Node] = field(default_factory=list)


def group_nodes(nodes: Nodes, slopes: bool) -> list[Group]:
    """Set each node's group. Gives the computed groups, in an order fit to compute them in."""
    for group, leaves in (
        (Group(Kind.INPUT, varies=slopes), nodes.inputs),
        (Group(Kind.WEIGHT, varies=True), nodes.trained),
        (Group(Kind.WEIGHT), nodes.fixed),
        (Group(Kind.CONSTANT), nodes.constants.values()),
    ):
        for leaf in leaves:
            leaf.group = group

    groups: dict[object, Group] = {}
    for node in nodes.inner:
        if isinstance(node.op, Kind):
            depth, varies = _standing(node)
            key: object = (node.op, depth, varies, _variety(node))
            group = groups.get(key) or groups.setdefault(key, Group(node.op, depth, varies))
        else:
            # Operands from the same groups are likely to lie in consecutive rows.
            exponent = node.operands[1] if node.op is ops.power else None
            key = (node.op, exponent, *map(_group, node.operands))
            group = groups.get(key) or groups.setdefault(key, Group(node.op, *_standing(node)))
        node.group = group
        group.nodes.append(node)
    return sorted(groups.values(), key=attrgetter("depth"))


def _standing(node: Node) -> tuple[int, bool]:
    """The node's depth, and whether it varies."""
    depth, varies = 0, node.op is Kind.WEIGHTED and node.detail[0].trained
    for group in set(map(_group, node.operands)):
        depth, varies = max(depth, group.depth + 1), varies or group.varies
    if node.op is Kind.SPELLED:
        for group in set(map(_group, node.detail[0])):
            depth, varies = max(depth, group.depth + _SPELLED_DEPTH), varies or group.varies
    return depth, varies


def _variety(node: Node) -> object:
    """What must also agree among the nodes of a group."""
    if node.op is Kind.WEIGHTED:
        return node.detail[0]
    return node.op is Kind.SUM and node.detail > 0
