"""Trying a claimed formula at other points, in case it is right at this one only by luck."""

from collections.abc import Iterator, Sequence
from math import copysign, isfinite

from autograd import ops
from autograd.check.claims import UserClaim
from autograd.check.finding import Counterexample, Finding, Verdict
from autograd.check.gauge import Gauge
from autograd.check.judging import judge
from autograd.check.probe import CORNERED
from autograd.support.notation import exact, listed, pretty, short
from autograd.value import Value

FAR = (0.7, 1.9, 0.4, 1.3, 2.3, 0.6, 1.7)
NEAR = 0.02

_STEPPED = (ops.step, ops.sign, ops.equal)


def other_points(point: Sequence[float]) -> Iterator[tuple[list[float], bool]]:
    """Each point, and whether it is near: two far off, two close by, and one with signs turned."""

    def size(i: int, turn: int) -> float:
        return FAR[(i + turn) % len(FAR)] + i // len(FAR) / 100

    for turn in (0, 1):
        yield [copysign(size(i, turn), x) for i, x in enumerate(point)], False
    for turn, share in enumerate((NEAR, -NEAR)):
        moved = [x + share * size(i, turn) * (abs(x) or 1) for i, x in enumerate(point)]
        yield [float(f"{x:.4g}") for x in moved], True
    yield [-copysign(size(i, 3), x) for i, x in enumerate(point)], False


def try_elsewhere(gauge: Gauge, claim: UserClaim, findings: list[Finding]) -> None:
    """Amend the findings on formulas that fail at another point.

    Beyond a kink, a branch or 0, another formula may rightly take over. That earns a note only.
    """
    pending = {i for i, f in enumerate(findings) if f.verdict in _OPEN}
    graphs = claim.graphs(gauge) if pending else None
    for point, near in other_points(gauge.point) if pending else ():
        try:
            there = Gauge(gauge.subject, gauge.k, point)
            numbers = claim.numbers(there)
        except (ArithmeticError, ValueError):
            continue
        same_piece = _signs_agree(gauge.point, point) and (
            near if gauge.subject.opaque else _piece(there) == _piece(gauge)
        )
        for i in sorted(pending) if isfinite(there.centre.value) else ():
            finding = findings[i]
            if numbers[i] == finding.claimed and not (graphs and isinstance(graphs[i], Value)):
                continue  # a plain number, which is a claim about one point
            other = judge(there, i, numbers[i], claim.slack)
            if other.verdict is not Verdict.WRONG:
                continue
            there.require_repeatable(4)
            where = dict(zip(gauge.subject.names, point, strict=True))
            failure = Counterexample(where, other.claimed, other.measured)
            if same_piece:
                finding.verdict, finding.counterexample = Verdict.WRONG, failure
                finding.reason = f"the formula fails at other points: {_describe(failure)}"
                pending.remove(i)
            elif finding.verdict is Verdict.CORRECT:
                finding.reason = f"here, but not everywhere: {_describe(failure)}"


_OPEN = (Verdict.CORRECT, Verdict.INCONCLUSIVE)


def _signs_agree(point: Sequence[float], other: Sequence[float]) -> bool:
    return all(x * y >= 0 for x, y in zip(point, other, strict=True))


def _piece(gauge: Gauge) -> list[object]:
    """What tells one smooth piece of a function from the next."""
    sides = [node.local_grads[0] for node in gauge.order if node.op in CORNERED]
    return [gauge.outline, sides, [node.data for node in gauge.order if node.op in _STEPPED]]


def _describe(failure: Counterexample) -> str:
    where = listed([f"{pretty(name)} = {exact(x)}" for name, x in failure.point.items()], 6)
    claimed, slope = short(failure.claimed, 6), short(failure.measured, 6)
    return f"at {where} it gives {claimed}, and the slope is {slope}"
