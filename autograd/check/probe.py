"""One evaluation of a function, with a bound on its rounding error."""

import sys
from collections.abc import Sequence
from math import inf, ulp
from typing import NamedTuple

from autograd import ops
from autograd.derivatives import numeric_edges
from autograd.value import Value, data_of, topological_order

EPS = sys.float_info.epsilon
_SUMS = (ops.add, ops.sub, ops.neg, ops.identity, ops.total, ops.dot, ops.logsumexp)


class Probe(NamedTuple):
    value: float
    noise: float  # rounding may have moved the value by this much
    slope: float  # the engine's. It may widen the check's error bars, but never confirms anything
    spread: float  # the same sum over paths, with no cancellation between them


def probe(outputs: Sequence[Value], exact: Sequence[Value], along: Value | None) -> list[Probe]:
    """Carry rounding error forward to each output, and the derivative in the input `along`."""
    noise = dict.fromkeys(exact, 0.0)
    slope, spread = {along: 1.0}, {along: 1.0}
    for node in topological_order(*outputs):
        if node not in noise:
            noise[node] = ulp(node.data) + _inherited(node, noise)
        if along is not None and (edges := [e for e in numeric_edges(node) if e[0] in slope]):
            slope[node] = sum(local * slope[parent] for parent, local in edges)
            spread[node] = sum(abs(local) * spread[parent] for parent, local in edges)
    return [Probe(y.data, noise[y], slope.get(y, 0.0), spread.get(y, 0.0)) for y in outputs]


def _inherited(node: Value, noise: dict[Value, float]) -> float:
    """How far the parents' rounding errors can move this node."""
    if node.op is None:
        return 0.0
    if any(noise[parent] == inf for parent in node.parents):
        return inf
    if node.op in _SUMS:
        within = EPS if node.op.arity is None else 0.0  # a long sum rounds along the way too
        return sum(abs(d) * (noise[x] + within * abs(x.data)) for x, d in numeric_edges(node))
    # Try it out, since the local derivative may be the very thing that is wrong.
    numbers, total = [data_of(x) for x in node.operands], 0.0
    if node.op not in ops.TABLE:
        total += 16 * ulp(node.data)  # a user's operation is several roundings in one
    for i, x in enumerate(node.operands):
        if isinstance(x, Value) and noise[x]:
            try:
                moved = [
                    node.op.value(*numbers[:i], x.data + shift, *numbers[i + 1 :])
                    for shift in (noise[x], -noise[x])
                ]
            except (ArithmeticError, ValueError):
                return inf
            if node.op in (ops.sin, ops.cos) and noise[x] > 0.01:
                return inf  # a wave may come back to where it was
            total += max(abs(y - node.data) for y in moved)
    return total
