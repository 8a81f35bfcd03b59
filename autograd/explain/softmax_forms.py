"""Softmax and its loss as a teacher writes them, in place of the graph's own safe arithmetic.

Each is recognised by its numbers, so a form is never shown for something that only resembles it.
"""

from collections.abc import Sequence
from math import exp, isclose, log

from autograd.formula.typeset import Math, call, joined, name, rewritten, row
from autograd.support.notation import printable, split_name


def log_shares(scores: Sequence[float]) -> list[float]:
    """The logarithm of each probability."""
    top = max(scores)
    whole = log(sum(exp(u - top) for u in scores))
    return [u - top - whole for u in scores]


def shares(scores: Sequence[float]) -> list[float]:
    return list(map(exp, log_shares(scores)))


def true_class(scores: Sequence[float], loss: float, slopes: Sequence[float]) -> int | None:
    """k, if the loss is −log softmax(scores)[k] and its slopes are softmax(scores) − one_hot(k)."""
    targets = [p - slope for p, slope in zip(shares(scores), slopes, strict=True)]
    k = targets.index(max(targets))
    is_one_hot = all(isclose(y, j == k, abs_tol=1e-10) for j, y in enumerate(targets))
    fits = isclose(loss, -log_shares(scores)[k], rel_tol=1e-9, abs_tol=1e-12)
    return k if len(scores) > 1 and is_one_hot and fits else None


def sum_of_exponentials(scores: Sequence[Math]) -> Math:
    return joined("+", [call("exp", score) for score in scores])


def sum_over(vector: str) -> Math:
    """Σⱼ exp(uⱼ), over the members of a vector."""
    letter, subscript, rest = split_name(f"{vector}[0]")
    member = ("name", f"{printable(vector)}[j]", "", "")
    if subscript:
        member = ("name", letter, f"{subscript[:-1]}j", rest)
    return row(("sub", ("symbol", "Σ"), name("j")), call("exp", member))


def fraction(score: Math, total: Math) -> Math:
    """exp(score) over a sum of exponentials."""
    is_spelled_out = ("symbol", "+") in total
    return ("frac", call("exp", score), ("group", total) if is_spelled_out else total)


def without_logsumexp(math: Math) -> Math:
    """The same formula, with logsumexp(a, b) as ln(exp(a) + exp(b))."""

    def spelled(part: Math) -> Math:
        if part[:2] != ("row", ("word", "logsumexp")):
            return part
        _, arguments = part[2]
        return call("ln", sum_of_exponentials(arguments[1::2]))

    return rewritten(math, spelled)
