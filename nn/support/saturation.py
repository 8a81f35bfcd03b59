"""When a probability is too near 0 or 1 for its logarithm, and the scores must serve instead.

While the tape is recording there are no numbers, so it always takes the scores.
"""

from typing import Any

from autograd import ops
from autograd.functions import scores_behind
from autograd.support.faults import peek
from autograd.value import Value


def _has_digits(p: Any) -> bool:
    """Whether log p is good to seven digits, and its slope is of an ordinary size."""
    return 1e-100 < peek(p) < 1 - 1e-9


def is_certain(y: Any) -> bool:
    """Whether this is the true class. Its u − u is then a plain 0, since the two slopes of that
    difference, which cancel, would take the digits of a small gradient with them."""
    return not isinstance(y, Value) and y == 1


def saturated_scores(ps: list[Any], ys: list[Any]) -> list[Any] | None:
    """The scores behind a softmax, if rounding has spoilt a probability that counts."""
    if all(_has_digits(p) for p, y in zip(ps, ys, strict=True) if peek(y) != 0):
        return None
    behind = [found[0] for p in ps if (found := scores_behind(p))]
    return behind if len(behind) == len(ps) else None


def saturated_level(p: Any, y: Any) -> Value | None:
    """The activation level behind a sigmoid, if rounding has spoilt log ŷ or log(1 − ŷ)."""
    if not (isinstance(p, Value) and p.op is ops.sigmoid):
        return None
    sound = 1e-9 < peek(p) < 1 - 1e-9 and (peek(y) == 1 or 1 - peek(p) > 1e-5)
    return None if sound else p.parents[0]
