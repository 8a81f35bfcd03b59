"""Local derivatives as formulas, from the table's own rules, tidied as one would by hand."""

from collections import Counter
from collections.abc import Container
from functools import reduce
from operator import mul
from typing import Any

from autograd import ops
from autograd.derivatives import symbolic_edges
from autograd.formula.write import LONGEST
from autograd.functions import Scalar
from autograd.graph import region
from autograd.value import Value


def local_formulas(node: Value, boundary: Container[Value]) -> dict[Value, list[Scalar]]:
    """∂node/∂source for each source on the boundary, as graphs: one for each edge that arrives.

    Empty when the way is too long, or passes through a rule that only works on numbers.
    """
    inside = region(node, boundary)
    if sum(len(n.parents) for n in inside) > LONGEST:
        return {}
    parts: dict[Value, list[Scalar]] = {node: [1.0]}
    try:
        for inner in reversed(inside):
            upstream = tidy_sum(parts.pop(inner), boundary)
            for parent, local in symbolic_edges(inner):
                parts.setdefault(parent, []).append(tidy(upstream * local, boundary))
    except (ArithmeticError, TypeError):
        return {}
    return parts


def tidy(product: Scalar, atoms: Container[Value]) -> Scalar:
    """The same product with its constants gathered in front: 2·a¹·(−1)·3 becomes −6a."""
    return _rebuild(*_factorise(product, atoms))


def tidy_sum(terms: list[Scalar], atoms: Container[Value]) -> Scalar:
    """The sum, with like terms gathered and a minus sign for each negative one."""
    like: dict[tuple[tuple[Value, int], ...], float] = {}
    for term in terms:
        coefficient, powers = _factorise(term, atoms)
        key = tuple(powers.items())
        like[key] = like.get(key, 0.0) + coefficient
    result: Scalar | None = None
    for key, coefficient in like.items():
        if coefficient and result is None:
            result = _rebuild(coefficient, dict(key))
        elif coefficient and result is not None:
            part = _rebuild(abs(coefficient), dict(key))
            result = result + part if coefficient > 0 else result - part
    return 0.0 if result is None else result


def _factorise(product: Scalar, atoms: Container[Value]) -> tuple[float, dict[Value, int]]:
    coefficient, powers = 1.0, Counter[Value]()
    pending, budget = [(product, 1)], LONGEST
    while pending:
        x, power = pending.pop()
        budget -= 1
        if not isinstance(x, Value):
            coefficient *= x**power
        elif x in atoms or budget < 0:
            powers[x] += power
        elif x.op in (ops.mul, ops.div):
            pending += [
                (x.operands[1], power if x.op is ops.mul else -power),
                (x.operands[0], power),
            ]
        elif x.op in (ops.neg, ops.identity):
            pending.append((x.operands[0], power))
            coefficient *= -1 if x.op is ops.neg else 1
        elif x.op is ops.power and x.operands[1] in (0, 1):
            if x.operands[1] == 1:
                pending.append((x.operands[0], power))
        else:
            powers[x] += power
    return coefficient, {x: power for x, power in powers.items() if power}


def _rebuild(coefficient: float, powers: dict[Value, int]) -> Scalar:
    if not coefficient:
        return 0.0
    top: list[Any] = [x if n == 1 else x**n for x, n in powers.items() if n > 0]
    bottom = [x if n == -1 else x**-n for x, n in powers.items() if n < 0]
    if not top or abs(coefficient) != 1:
        top.insert(0, coefficient)
    elif coefficient < 0:
        top[0] = -top[0]
    result: Scalar = reduce(mul, top)
    return result / reduce(mul, bottom) if bottom else result
