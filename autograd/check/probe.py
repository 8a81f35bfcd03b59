"""One evaluation of a function, with a bound on its rounding error."""

import sys
from collections.abc import Sequence
from math import inf, ulp
from typing import NamedTuple

from autograd import ops
from autograd.value import Value, data_of, topological_order

EPS = sys.float_info.epsilon
_SUMS = (ops.add, ops.sub, ops.neg, ops.identity, ops.total, ops.dot)
BUILT_IN = frozenset(ops.TABLE)
CORNERED = (ops.abs, ops.relu, ops.leaky_relu, ops.maximum, ops.minimum)


class Probe(NamedTuple):
    value: float
    noise: float  # rounding may have moved the value by this much


def probe(output: Value, exact: Sequence[Value]) -> Probe:
    """Carry rounding error forward to the output, from inputs that have none."""
    noise = dict.fromkeys(exact, 0.0)
    for node in topological_order(output):
        if node not in noise:
            noise[node] = ulp(node.data) + _inherited(node, noise)
    return Probe(output.data, noise[output])


def _inherited(node: Value, noise: dict[Value, float]) -> float:
    """How far the parents' rounding errors can move this node."""
    if node.op is None:
        return 0.0
    if any(noise[parent] == inf for parent in node.parents):
        return inf
    if node.op in _SUMS:
        within = EPS if node.op.arity is None else 0.0  # a long sum rounds along the way too
        edges = zip(node.parents, node.local_grads, strict=True)
        return sum(abs(weight) * (noise[x] + within * abs(x.data)) for x, weight in edges)
    # Try it out, since the local derivative may be the very thing that is wrong.
    numbers, total = [data_of(x) for x in node.operands], 0.0
    if node.op not in BUILT_IN:
        total += 16 * ulp(node.data)  # a user's operation is several roundings in one
    for i, x in enumerate(node.operands):
        if isinstance(x, Value) and noise[x]:
            if node.op in ops.OF_AN_ANGLE and noise[x] > 0.01:
                return inf  # a wave may come back to where it was
            try:
                moved = [
                    node.op.value(*numbers[:i], x.data + shift, *numbers[i + 1 :])
                    for shift in (noise[x], -noise[x])
                ]
            except (ArithmeticError, ValueError):
                return inf
            total += max(abs(y - node.data) for y in moved)
    return total
