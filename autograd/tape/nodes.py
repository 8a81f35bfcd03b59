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
from autograd.tape.program import PythonCall
from autograd.tape.rules import Rules
from autograd.tape.trace import Trace
from autograd.value import Value, topological_order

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


class Node:
    __slots__ = ("detail", "group", "op", "operands", "products", "row", "terms")

    def __init__(self, op: Any, operands: tuple["Node", ...] = (), detail: Any = None) -> None:
        self.op, self.operands, self.detail = op, operands, detail
        # Lowering fills in the rest: the nodes that it is computed with, and where it is kept.
        self.group: Any = None
        self.row = -1
        # Its gradient is the sum of these rows, and of the products of these pairs of rows.
        self.terms: list[int] = []
        self.products: list[tuple[int, int]] = []


class Nodes:
    """`inner` has the computed nodes, each after its operands. No two compute the same thing."""

    def __init__(self, graph: Trace, slopes: bool) -> None:
        self._slopes, self._rules = slopes, Rules()
        self._made: dict[object, Node] = {}
        self.inner: list[Node] = []
        self.constants: dict[float, Node] = {}
        self.inputs = [Node(Kind.INPUT) for _ in graph.inputs]
        order = topological_order(*graph.outputs)
        captured = list(filter(graph.is_captured, order))
        self.weights = [Node(Kind.WEIGHT, (), value) for value in captured]
        known = dict(zip(map(id, graph.inputs + captured), self.inputs + self.weights, strict=True))
        self.outputs = self._copy(order[len(captured) :], graph.outputs, known, in_rule=False)

    def constant(self, number: float) -> Node:
        if number not in self.constants:
            self.constants[number] = Node(Kind.CONSTANT, (), number)
        return self.constants[number]

    def _make(self, op: Any, operands: tuple[Node, ...], detail: Any = None) -> Node:
        node = self._made.get(key := (op, operands, detail))
        if node is None:
            node = self._made[key] = Node(op, operands, detail)
            self.inner.append(node)
        return node

    def _copy(
        self, order: list[Value], outputs: list[Value], known: dict[int, Node], in_rule: bool
    ) -> list[Node]:
        def nodes_for(operands: Sequence[Any]) -> tuple[Node, ...]:
            try:
                return tuple(map(known.__getitem__, map(id, operands)))
            except KeyError:
                return tuple([known.get(id(x)) or self.constant(x) for x in operands])

        chains = _Chains(order, outputs, known, in_rule)
        for value in order:
            if (key := id(value)) in known or key in chains.absorbed:
                continue
            if key in chains.found:
                kind, operands, detail = chains.found[key]
                known[key] = self._make(kind, nodes_for(operands), detail)
            elif value.op is None:
                known[key] = self.constant(value.data)
            else:
                known[key] = self._apply(value.op, nodes_for(value.operands))
        return list(nodes_for(outputs))

    def _apply(self, op: Op, operands: tuple[Node, ...]) -> Node:
        if op is ops.identity:
            return operands[0]
        if op is ops.dot:
            return self._make(Kind.SUM, operands, len(operands) // 2)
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
        known = dict(zip(map(id, graph.inputs), variables, strict=True))
        return self._copy(topological_order(*graph.outputs), graph.outputs, known, in_rule=True)


class _Chains:
    """Finds ((a + b) + c) + …, as `sum` and `+=` make it, where nothing else uses the steps.

    Within a rule, which is not itself differentiated, it also finds chains of `maximum`.
    """

    def __init__(
        self, order: list[Value], outputs: list[Value], known: dict[int, Node], in_rule: bool
    ) -> None:
        self.found: dict[int, tuple[Kind, list[Any], int | None]] = {}  # by the last step's id
        self.absorbed: set[int] = set()
        self._known = known
        ends = (ops.add, ops.total, ops.maximum) if in_rule else (ops.add, ops.total)
        candidates = [value for value in reversed(order) if value.op in ends]
        parents: Iterable[Value] = chain(outputs, *(value.parents for value in order))
        self._uses = Counter(map(id, parents) if candidates else ())
        for value in candidates:
            if id(value) not in self.absorbed:
                self._examine(value)

    def _is_private(self, x: Any, op: Op | None) -> bool:
        return getattr(x, "op", None) is op and self._uses[id(x)] == 1 and id(x) not in self._known

    def _examine(self, last: Value) -> None:
        steps = [last]
        while last.op is not ops.total and self._is_private(steps[-1].operands[0], last.op):
            steps.append(steps[-1].operands[0])  # type: ignore[arg-type]
        terms = [*steps[-1].operands, *(step.operands[1] for step in steps[-2::-1])]
        if last.op is ops.maximum:
            self.found[id(last)] = Kind.LARGEST, terms, None
            self.absorbed.update(map(id, steps[1:]))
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
        self.found[id(last)] = Kind.SUM, left + right + plain, len(left)
        self.absorbed.update(map(id, steps[1:] + products))

    def _is_weight(self, x: Any) -> bool:
        return id(x) in self._known and self._known[id(x)].op is Kind.WEIGHT
