"""A traced graph as plainer nodes, in which a sum of products is one node however it was written.

An operation with any number of operands, such as logsumexp or a user's primitive, is spelled out
in simpler ones, and so are its slopes.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from itertools import chain
from typing import Any

from autograd import ops
from autograd.ops import Op
from autograd.tape.calculations import Rules
from autograd.tape.program import PythonCall
from autograd.tape.trace import Trace
from autograd.value import Value

LONG_SUM = 4  # terms; fewer are quicker as separate additions


class Kind(Enum):
    """The nodes that are not one operation of the table, and what their `detail` holds."""

    INPUT = "nothing"
    CONSTANT = "its number"
    WEIGHT = "its Value"
    SUM = "n, where the operands are n factors, the n that they multiply, and any plain terms"
    LARGEST = "nothing: it is the largest operand"
    SPELLED = "its real operands and their slopes; its one operand here is its value"
    WEIGHTED = "its matrix and its row in that; the operands are the vector"

    __hash__ = object.__hash__  # several times quicker than an Enum's own


class Node:
    __slots__ = ("detail", "group", "op", "operands", "row")

    def __init__(self, op: Any, operands: tuple["Node", ...] = (), detail: Any = None) -> None:
        self.op, self.operands, self.detail = op, operands, detail
        # Lowering fills in the rest: the nodes that it is computed with, and where it is kept.
        self.group: Any = None
        self.row = -1


class Weight(Node):
    """A `Value` that was there before the function ran, and that is read afresh for a replay."""

    __slots__ = ("home", "place", "trains")

    def __init__(self, value: Value, trains: bool) -> None:
        self.op, self.detail, self.trains = Kind.WEIGHT, value, trains
        self.operands, self.row = (), -1
        self.home: int | None = None  # the number of the matrix row that it is in
        self.place = -1  # among the program's weights


class _Known(dict[Any, Node]):
    """The node for each `Value` so far, and for any number or weight."""

    def __init__(self, nodes: "Nodes", values: Iterable[Value], known: Iterable[Node]) -> None:
        super().__init__(zip(values, known, strict=True))
        self._nodes = nodes

    def __missing__(self, x: Value | float) -> Node:
        if not isinstance(x, Value):
            return self.setdefault(x, self._nodes.constant(x))
        self._nodes.fixed.append(Weight(x, trains=False))
        return self.setdefault(x, self._nodes.fixed[-1])

    def all(self, operands: Iterable[Any]) -> tuple[Any, ...]:
        return tuple(map(self.__getitem__, operands))


class Nodes:
    """`inner` has the computed nodes, each after its operands. No two compute the same thing."""

    def __init__(self, graph: Trace, slopes: bool, trained: Sequence[Value]) -> None:
        self._slopes, self._rules = slopes or bool(trained), Rules()
        self._made: dict[object, Node] = {}
        self.inner: list[Node] = []
        self.constants: dict[float, Node] = {}
        self.inputs = [Node(Kind.INPUT) for _ in graph.inputs]
        weights = [Weight(value, True) for value in trained]
        known = _Known(self, [*graph.inputs, *trained], self.inputs + weights)
        self.trained: tuple[Weight, ...] = known.all(trained)  # which may name a Value twice
        self.fixed: list[Weight] = []
        self.outputs = self._copy(graph.made, graph.outputs, known, maxima=False)

    def constant(self, number: float) -> Node:
        if number not in self.constants:
            self.constants[number] = Node(Kind.CONSTANT, (), number)
        return self.constants[number]

    def _make(self, op: Any, operands: tuple[Node, ...], detail: Any = None) -> Node:
        node = self._made.setdefault((op, operands, detail), new := Node(op, operands, detail))
        if node is new:
            self.inner.append(node)
        return node

    def _copy(
        self, order: list[Value], outputs: list[Value], known: _Known, maxima: bool
    ) -> list[Node]:
        chains = _Chains(order, outputs, known, maxima)
        for value in order:
            if value in known or value in chains.absorbed:
                continue
            if value in chains.found:
                kind, operands, detail = chains.found[value]
                known[value] = self._make(kind, known.all(operands), detail)
            elif value.op is None:
                known[value] = self.constant(value.data)
            else:
                known[value] = self._apply(value.op, known.all(value.operands))
        return list(known.all(outputs))

    def _apply(self, op: Op, operands: tuple[Node, ...]) -> Node:
        if op is ops.identity:
            return operands[0]
        if op is ops.dot:
            return self._make(Kind.SUM, operands, len(ops.dot_parts(operands)[0]))
        if op.arity:
            return self._make(op, operands)
        if (op, operands) not in self._made:
            (value,) = self._spelled(op.value, operands) or [
                self._make(PythonCall(op.value), operands)
            ]
            self._made[op, operands] = Node(Kind.SPELLED, (value,), (operands, []))
            self.inner.append(self._made[op, operands])
        node = self._made[op, operands]
        if self._slopes and not node.detail[1]:
            node.detail[1].extend(self._partials(op, (*operands, node)))
        return node

    def _partials(self, op: Op, given: tuple[Node, ...]) -> list[Node]:
        # The slopes may use other such operations, whose own slopes are not wanted.
        self._slopes, calls = False, (PythonCall(op.partials, i) for i in range(len(given) - 1))
        slopes = self._spelled(op.partials, given) or [self._make(f, given) for f in calls]
        self._slopes = True
        return slopes

    def _spelled(self, rule: Callable[..., Any], given: tuple[Node, ...]) -> list[Node]:
        constants = tuple(x.detail if x.op is Kind.CONSTANT else None for x in given)
        if (graph := self._rules.graph(rule, constants)) is None:
            return []
        variables = (x for x in given if x.op is not Kind.CONSTANT)
        known = _Known(self, graph.inputs, variables)
        return self._copy(graph.order, graph.outputs, known, maxima=rule is ops.logsumexp.value)


class _Chains:
    """Finds ((a + b) + c) + …, as `sum` and `+=` make it, where nothing else uses the steps.

    With `maxima` it also finds chains of `maximum`. LARGEST has no slopes and may hide a NaN, so
    that suits only logsumexp, which has slopes of its own and uses each operand again.
    """

    def __init__(
        self, order: list[Value], outputs: list[Value], known: _Known, maxima: bool
    ) -> None:
        self.found: dict[Value, tuple[Kind, list[Any], int | None]] = {}  # by the last step
        self.absorbed: set[Value] = set()
        self._known, self._new = known, {value for value in order if value not in known}
        ends = (ops.add, ops.total, ops.maximum) if maxima else (ops.add, ops.total)
        candidates = [value for value in reversed(order) if value.op in ends]
        parents: Iterable[Value] = chain(outputs, *(value.parents for value in order))
        self._uses = Counter(filter(self._new.__contains__, parents) if candidates else ())
        for value in candidates:
            if value not in self.absorbed:
                self._examine(value)

    def _is_private(self, x: Any, op: Op | None) -> bool:
        return getattr(x, "op", None) is op and self._uses[x] == 1

    def _examine(self, last: Value) -> None:
        steps = [last]
        while last.op is not ops.total and self._is_private(steps[-1].operands[0], last.op):
            steps.append(steps[-1].operands[0])  # type: ignore[arg-type]
        terms = [*steps[-1].operands, *(step.operands[1] for step in steps[-2::-1])]
        if last.op is ops.maximum:
            self.found[last] = Kind.LARGEST, terms, None
            self.absorbed.update(steps[1:])
            return

        products: list[Any] = []
        plain: list[Any] = []
        for term in terms:
            (products if self._is_private(term, ops.mul) else plain).append(term)
        left, right = [p.operands[0] for p in products], [p.operands[1] for p in products]
        from_zero = type(terms[0]) is float and terms[0] == 0  # as `sum` starts
        if from_zero:
            del plain[0]
        elif self._is_private(terms[0], ops.dot) and any(map(self._is_weight, plain)):
            weighted = plain.pop(0)  # dot(w, x) + b
            weights, inputs, bias = ops.dot_parts(weighted.operands)
            left, right, plain = [*weights, *left], [*inputs, *right], [*plain, *bias]
            products.append(weighted)
        elif last.op is not ops.total and len(terms) < LONG_SUM and len(products) < 2:
            return
        self.found[last] = Kind.SUM, left + right + plain, len(left)
        self.absorbed.update(steps[1:] + products)

    def _is_weight(self, x: Any) -> bool:
        return isinstance(x, Value) and x not in self._new and self._known[x].op is Kind.WEIGHT
