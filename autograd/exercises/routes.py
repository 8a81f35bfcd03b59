"""The ways to work a sheet by hand. Each is a graph in which the gradients are nodes too.

Printed, a route is the answer key. With a student's own numbers held in it, it gives what their
next answer should be.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import add, attrgetter
from typing import Any, NamedTuple

from autograd import ops
from autograd.derivatives import sweep
from autograd.exercises.questions import gradient_name
from autograd.formula import typeset
from autograd.formula.tidy import tidy, tidy_sum
from autograd.formula.typeset import Math, name
from autograd.functions import Scalar
from autograd.graph import region
from autograd.value import Value, topological_order

Slopes = Callable[[Value], Sequence[Any]]  # a node's local derivatives, as graphs
# ∂node/∂x, for each of the named quantities x that the node is computed from
Derivatives = Callable[[Value, Container[Value]], dict[Value, Scalar]]

_SIN_AND_COS = [(ops.sin, ""), (ops.cos, "")]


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
        self[gradient_name(of, by)] = Entry(node, typeset.partial(of, by), of, by, tuple(via))
        return node


def fresh(x: Scalar) -> Value:
    """A node of its own, since one answer may equal another, as ∂f/∂g = h does."""
    node: Value = ops.identity(x if isinstance(x, Value) else Value(x))
    return node


def backpropagation(f: Value, jacobians: bool = False) -> list[Route]:
    """Forward and then backward. With `jacobians`, each local derivative has a line of its own."""
    found = [_backward(_forward(f), _tidied, 1, jacobians)]
    for slopes in (_by_output, _by_inputs):
        # These start from a 1 that can go wrong, as when y − ŷ is turned round throughout.
        found.append(_backward(_forward(f), partial(_step_by_step, slopes), Value(1.0), jacobians))
    found[-1].repeats_work = True
    return found


def _forward(f: Value) -> Route:
    route, copies, done = Route(), dict[Value, Value](), dict[object, Value]()
    for node in topological_order(f):
        xs = [copies[x] if isinstance(x, Value) else x for x in node.operands]
        if node.op is ops.dot:  # by hand, each product is rounded before it is added
            weights, inputs, bias = ops.dot_parts(xs)
            copies[node] = reduce(add, [*map(ops.mul, weights, inputs), *bias])
        elif _is_tangent(node):
            copies[node] = ops.tan(copies[node.parents[0].parents[0]])
        else:
            copies[node] = node.op(*xs) if node.op else Value(node.data)
        if node.label:
            route.quantity(node.label, copies[node])
        elif node.op:  # a part that is written twice is worked out once
            parts = tuple((id(x),) if isinstance(x, Value) else x for x in xs)
            copies[node] = done.setdefault((node.op, parts), copies[node])
    return route


def _is_tangent(node: Value) -> bool:
    """A formula's tan is read as sin/cos, but by hand it is one step."""
    if node.op is not ops.div or [(x.op, x.label) for x in node.parents] != _SIN_AND_COS:
        return False
    return node.parents[0].parents[0] is node.parents[1].parents[0]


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


def _tidied(node: Value, named: Container[Value]) -> dict[Value, Scalar]:
    """Each derivative as one formula, with its constants gathered."""
    parts = defaultdict[Value, list[Scalar]](list, {node: [1.0]})
    for inner in reversed(region(node, named)):
        upstream = tidy_sum(parts.pop(inner), named)
        for x, slope in _edges(_as_taught, inner):
            parts[x].append(tidy(upstream * slope, named))
    return {x: tidy_sum(parts[x], named) for x in sorted(parts, key=attrgetter("birth"))}


def _step_by_step(slopes: Slopes, node: Value, named: Container[Value]) -> dict[Value, Scalar]:
    """Each derivative from the numbers of the forward pass, one operation at a time."""
    reached = sweep(region(node, named), partial(_edges, slopes))
    return {x: slope for x, slope in reached.items() if x in named and x is not node}


def _edges(slopes: Slopes, node: Value) -> list[tuple[Value, Scalar]]:
    pairs = zip(node.operands, slopes(node), strict=True)
    return [(x, slope) for x, slope in pairs if isinstance(x, Value)]


# ---- Three ways to take a slope. They agree, unless the student has slipped on the output.

_RELU_SLOPE = replace(ops.step, name="relu′", notation="relu′")


def _slopes(node: Value, y: Value) -> Sequence[Any]:
    assert node.op
    a, b = node.operands[0], node.operands[-1]
    match node.op:
        case ops.sigmoid:
            return (y * (1 - y),)
        case ops.tanh:
            return (1 - y**2,)
        case ops.relu:
            return (_RELU_SLOPE(a),)
        case ops.maximum:
            return ops.step(a - b), ops.step(b - a)
        case ops.minimum:
            return ops.step(b - a), ops.step(a - b)
    return node.op.partials(*node.operands, y)


def _by_output(node: Value) -> Sequence[Any]:
    return (_RELU_SLOPE(node),) if node.op is ops.relu else _slopes(node, node)


def _by_inputs(node: Value) -> Sequence[Any]:
    assert node.op
    return _slopes(node, node.op(*node.operands))


def _as_taught(node: Value) -> Sequence[Any]:
    if node.op is ops.div:
        a, b = node.operands
        return 1 / b, -a / b**2
    return _slopes(node, node)
