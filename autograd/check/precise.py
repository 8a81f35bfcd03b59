"""A second opinion where rounding swamps a slope: the same differences, with far more digits."""

from functools import cache
from math import isfinite
from types import SimpleNamespace
from typing import Any

from autograd import ops
from autograd.check.slopes import TOLERANCE, Finding
from autograd.check.subject import Subject
from autograd.graph import outline
from autograd.support.retarget import retarget
from autograd.value import Value, topological_order

DIGITS, STEP = 500, 1e-100
MAX_NODES = 2000


def reconsider(
    finding: Finding, subject: Subject, i: int, k: int, engine: float, slack: float
) -> Finding:
    """`engine` is the engine's slope, and `slack` how far rounding may have moved the claim."""
    measured = _slope(subject, i, k)
    if measured is None or not isfinite(finding.claimed):
        return finding
    allowed = TOLERANCE * abs(measured)
    if abs(finding.claimed - measured) <= allowed:
        verdict = "correct"
    elif abs(engine - measured) <= allowed and abs(finding.claimed - measured) > allowed + slack:
        verdict = "wrong"
    else:  # floats cannot work this derivative out, however right the rule
        return finding
    reason = f"rounding swamps this slope in floats, so it was measured with {DIGITS} digits"
    step = STEP * (abs(subject.point[i]) or 1)
    return Finding(finding.claimed, verdict, reason, measured, 1e-16 * abs(measured), step)


def _slope(subject: Subject, i: int, k: int) -> float | None:
    """None unless the graph is the whole function, is smooth, and uses the table alone."""
    order, x, mp = topological_order(subject.outputs[k]), subject.point[i], _context()
    if (
        subject.opaque
        or len(order) > MAX_NODES
        or any(n.op not in _values() for n in order if n.op)
    ):
        return None

    def at(shift: Any) -> Any:
        numbers: dict[Value, Any] = {}
        for node in order:
            operands = [numbers[a] if isinstance(a, Value) else mp.mpf(a) for a in node.operands]
            moved = shift if node is subject.inputs[i] else 0
            numbers[node] = mp.mpf(_values()[node.op](*operands) if node.op else node.data) + moved
        return numbers[order[-1]]

    try:
        inputs, outputs = subject.run(
            [*subject.point[:i], x + 1e-9 * (x or 1), *subject.point[i + 1 :]]
        )
        if outline([outputs[k]], inputs) != outline([subject.outputs[k]], subject.inputs):
            return None
        step, centre = mp.mpf(STEP) * (abs(x) or 1), at(0)
        left, right = (centre - at(-step)) / step, (at(step) - centre) / step
    except (ArithmeticError, ValueError, TypeError):
        return None
    return float((left + right) / 2) if abs(left - right) <= 1e-20 * abs(right) else None


@cache
def _context() -> Any:
    import mpmath

    context = mpmath.mp.clone()
    context.dps = DIGITS
    return context


@cache
def _values() -> dict[ops.Op | None, Any]:
    mp = _context()
    names = (
        "exp",
        "log",
        "log1p",
        "sqrt",
        "sin",
        "cos",
        "tanh",
        "fabs",
        "sinh",
        "cosh",
        "atan",
        "log10",
    )
    library = SimpleNamespace(pow=mp.power, **{name: getattr(mp, name) for name in names})
    # logsumexp's value calls other operations, which round to floats.
    return {op: retarget(op.value, library) for op in ops.TABLE if op is not ops.logsumexp}
