"""Softmax and its loss as a teacher writes them, in place of the graph's own safe arithmetic.

Each is recognised by its numbers, so a form is never shown for something that only resembles it.
"""

from collections.abc import Sequence
from math import exp, isclose, log

from autograd.support.notation import printable, split_name
from autograd.typeset.tree import (
    Group,
    Math,
    Name,
    Quotient,
    Row,
    Subscript,
    Symbol,
    call,
    joined,
    name,
    row,
)


def log_probabilities(scores: Sequence[float]) -> list[float]:
    """The logarithm of each probability."""
    top = max(scores)
    whole = log(sum(exp(u - top) for u in scores))
    return [u - top - whole for u in scores]


def probabilities(scores: Sequence[float]) -> list[float]:
    return list(map(exp, log_probabilities(scores)))


def true_class(scores: Sequence[float], loss: float, slopes: Sequence[float]) -> int | None:
    """k, if the loss is −log softmax(scores)[k] and its slopes are softmax(scores) − one_hot(k)."""
    targets = [p - slope for p, slope in zip(probabilities(scores), slopes, strict=True)]
    k = targets.index(max(targets))
    is_one_hot = all(isclose(y, j == k, abs_tol=1e-10) for j, y in enumerate(targets))
    fits = isclose(loss, -log_probabilities(scores)[k], rel_tol=1e-9, abs_tol=1e-12)
    return k if len(scores) > 1 and is_one_hot and fits else None


def sum_of_exponentials(scores: Sequence[Math]) -> Math:
    return joined("+", [call("exp", score, compute=exp) for score in scores])


def sum_over(vector: str) -> Math:
    """Σⱼ exp(uⱼ), over the members of a vector."""
    letter, subscript, rest = split_name(f"{vector}[0]")
    member = Name(f"{printable(vector)}[j]")
    if subscript:
        member = Name(letter, f"{subscript[:-1]}j", rest)
    return row(Subscript(Symbol("Σ"), name("j")), call("exp", member))


def fraction(score: Math, total: Math) -> Math:
    """exp(score) over a sum of exponentials."""
    is_spelled_out = isinstance(total, Row) and Symbol("+") in total.parts
    return Quotient(call("exp", score, compute=exp), Group(total) if is_spelled_out else total)
