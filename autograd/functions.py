"""Functions of several `Value`s."""

from collections.abc import Iterable, Sequence
from math import inf
from typing import Any

from autograd import ops
from autograd.value import Value, make_node

Scalar = Value | float


def leaky_relu(x: Scalar, leak: float = 0.01) -> Any:
    """x where it is positive, and leak·x elsewhere."""
    return ops.leaky_relu(x, leak)


def dot(weights: Iterable[Scalar], inputs: Iterable[Scalar], bias: Scalar | None = None) -> Any:
    """The weighted sum Σ wᵢ·xᵢ + bias, as one node."""
    ws, xs = tuple(weights), tuple(inputs)
    if len(ws) != len(xs):
        raise ValueError(f"dot needs one weight per input, but got {len(ws)} and {len(xs)}.")
    operands: tuple[Any, ...] = ws + xs if bias is None else ws + xs + (bias,)
    if not xs or type(xs[0]) is not Value:
        return ops.dot(*operands)
    # A network spends most of its time here, so the node is made without a detour through `apply`.
    numbers = []
    for operand in operands:
        if type(operand) is not Value:
            return ops.dot(*operands)
        numbers.append(operand.data)
    y, partials = ops.weighted_sum(numbers), ops.weighted_sum_partials(numbers)
    return make_node(ops.dot, operands, operands, y, partials)


def mean(terms: Iterable[Scalar]) -> Any:
    """The sum of the terms, divided by their number."""
    xs = _some(terms, "mean")
    return ops.total(*xs) / len(xs)


def logsumexp(scores: Iterable[Scalar]) -> Any:
    """log Σ exp(uᵢ), without overflow."""
    return ops.logsumexp(*_some(scores, "logsumexp"))


def softmax(scores: Iterable[Scalar]) -> list[Any]:
    """The probabilities exp(uᵢ) / Σ exp(uⱼ), without overflow. A score of −inf is masked out."""
    given = _some(scores, "softmax")
    us = [u for u in given if not is_masked(u)]
    shares = iter(ops.logsumexp.partials(*us, logsumexp(us)))  # softmax is logsumexp's gradient
    return [0.0 if is_masked(u) else next(shares) for u in given]


def is_masked(score: Scalar) -> bool:
    """Whether it is a plain −inf. That must stay out of the graph, where all is finite."""
    return not isinstance(score, Value) and score == -inf


def scores_behind(probability: Scalar) -> tuple[Scalar, Sequence[Scalar]] | None:
    """If this is an output of `softmax`: its own score, and all the scores. Otherwise None."""
    node: Any = probability
    for op, branch in ((ops.div, 0), (ops.exp, 0), (ops.sub, 1)):
        if not isinstance(node, Value) or node.op is not op:
            return None
        score, node = node.operands[0], node.operands[branch]
    return (score, node.operands) if getattr(node, "op", None) is ops.logsumexp else None


def vector(name: str, values: Iterable[Scalar]) -> list[Value]:
    """Name the values name[1], name[2], …, so that the layers view draws them as one box."""
    nodes = [x if isinstance(x, Value) else Value(x) for x in values]
    return [node.named(f"{name}[{i}]") for i, node in enumerate(nodes, 1)]


def _some(values: Iterable[Scalar], caller: str) -> list[Scalar]:
    if not isinstance(values, Iterable) or not (xs := list(values)):
        raise ValueError(f"{caller} needs a list of at least one value, as in {caller}([a, b]).")
    return xs
