"""Losses. Each takes (prediction, target) for one example, and returns a `Value` named ℓ.

A class may be given as its number, counted from 0, or as a one-hot list. The checks use `peek`,
and are written so that NaN passes them, because NaN is what the tape records with.
"""

from collections.abc import Callable, Iterable
from typing import Any

from autograd import Value, dot, log, logsumexp, ops, relu, softplus, vector
from autograd.derivatives import as_list
from autograd.functions import Scalar, scores_behind
from autograd.value import peek

Loss = Callable[[Any, Any], Value]


def squared_error(prediction: Any, target: Any) -> Value:
    """Σ (y − ŷ)², with no ½."""
    outputs, targets = as_list(prediction), _targets(target)
    _require_same_size(outputs, targets)
    return _loss((y - output) ** 2 for output, y in zip(outputs, targets, strict=True))


def cross_entropy(probabilities: Any, target: Any) -> Value:
    """−log ŷ_y, from probabilities such as a softmax layer gives."""
    ps = _predicted(probabilities, target)
    if len(ps) == 1:
        raise ValueError(
            "cross_entropy needs a probability per class. For one, use binary_cross_entropy."
        )
    if min(map(peek, ps)) < 0 or abs(sum(map(peek, ps)) - 1) > 1e-6:
        raise ValueError(
            "cross_entropy takes probabilities that add up to 1, and these do not. Give the "
            "network output='softmax', or use softmax_cross_entropy, which takes scores."
        )
    ys = _distribution(ps, target)
    terms = [(y, p) for y, p in zip(ys, ps, strict=True) if isinstance(y, Value) or y]
    behind = [found for p in ps if (found := scores_behind(p))]
    # A probability that has rounded to 0 has no logarithm, but its score still does.
    if len(behind) == len(ps) and not all(peek(p) > 1e-100 for _, p in terms):
        return _from_scores([score for score, _ in behind], ys)
    if len(terms) == 1:  # picked by a weighted sum, so that every class stays in the picture
        return _loss([-log(dot(ys, ps))])
    return _loss(-_times(y, log(p)) for y, p in terms)


def softmax_cross_entropy(scores: Any, target: Any) -> Value:
    """−u_y + log Σ exp(u_j), from scores such as a linear output layer gives."""
    us = _predicted(scores, target)
    if len(us) == 1:
        raise ValueError("softmax_cross_entropy needs a score per class, but got only one.")
    numbers = [peek(u) for u in us]
    typed_in = not any(isinstance(u, Value) and u.parents for u in us)
    if all(map(scores_behind, us)) or (
        typed_in and min(numbers) > 0 and abs(sum(numbers) - 1) < 1e-9
    ):
        raise ValueError(
            "softmax_cross_entropy takes scores, but these are probabilities already, so softmax "
            "would be applied twice. Use cross_entropy."
        )
    return _from_scores(us, _distribution(us, target))


def binary_cross_entropy(probability: Any, target: Any) -> Value:
    """−y·log ŷ − (1 − y)·log(1 − ŷ), summed if there are several outputs."""
    ps, ys = _predicted(probability, target), as_list(target)
    _require_same_size(ps, ys)
    return _loss(_binary(p, y) for p, y in zip(ps, ys, strict=True))


def hinge(score: Any, target: Any) -> Value:
    """max(0, 1 − y·ŷ) for targets of −1 and 1, summed if there are several outputs."""
    scores, ys = as_list(score), _targets(target)
    _require_same_size(scores, ys)
    if wrong := [peek(y) for y in ys if abs(abs(peek(y)) - 1) > 0]:
        raise ValueError(
            f"hinge takes targets of −1 and 1, not {wrong[0]:g}. For 0 and 1, pass 2*y - 1."
        )
    return _loss(relu(1 - y * s) for s, y in zip(scores, ys, strict=True))


LOSSES: dict[str, Loss] = {
    loss.__name__: loss
    for loss in (squared_error, cross_entropy, softmax_cross_entropy, binary_cross_entropy, hinge)
}
# The loss that suits each kind of output, when the outputs stand for classes.
LOSS_FOR: dict[str, Loss] = {
    "softmax": cross_entropy,
    "sigmoid": binary_cross_entropy,
    "linear": softmax_cross_entropy,
}


def one_hot(label: Scalar, classes: int) -> list[Any]:
    """1 at the label's place and 0 elsewhere.

    >>> one_hot(1, 3)
    [0.0, 1.0, 0.0]
    """
    k = peek(label)
    if k < 0 or k >= classes or k % 1 > 0:
        raise ValueError(
            f"With {classes} outputs the classes are 0 to {classes - 1}, but this one is {k:g}."
        )
    return [ops.equal(label, j) for j in range(classes)]


def for_labels(loss: Loss) -> Loss:
    """The same loss, taking a class number where it would want one target for each output."""
    if loss not in (squared_error, binary_cross_entropy, hinge):
        return lambda outputs, label: loss(
            outputs, int(label) if isinstance(label, float) else label
        )

    def on_label(outputs: Any, label: Any) -> Value:
        ones = one_hot(label, len(outputs))
        return loss(outputs, [2 * one - 1 for one in ones] if loss is hinge else ones)

    return on_label


def _predicted(prediction: Any, target: Any) -> list[Any]:
    outputs = as_list(prediction)
    if all(type(x) in (int, float) and x in (0, 1) for x in outputs) and all(
        isinstance(y, Value) and y.parents and peek(y) > 0 for y in as_list(target)
    ):
        raise ValueError("A loss takes the prediction first, and then the target. Swap them.")
    return outputs


def _binary(p: Any, y: Any) -> Any:
    if peek(y) < 0 or peek(y) > 1:
        raise ValueError(f"binary_cross_entropy takes targets from 0 to 1, not {peek(y):g}.")
    if peek(p) < 0 or peek(p) > 1:
        raise ValueError(
            f"binary_cross_entropy takes a probability, not {peek(p):g}. Give the network "
            "output='sigmoid'."
        )
    # Near 1, rounding has taken the digits of 1 − ŷ; the activation level still has them.
    precise = (peek(y) == 0 or peek(p) > 1e-100) and (peek(y) == 1 or 1 - peek(p) > 1e-5)
    if isinstance(p, Value) and p.op is ops.sigmoid and not precise:
        return softplus(p.parents[0]) - y * p.parents[0]
    terms = [_times(w, log(q)) for w, q in ((y, p), (1 - y, 1 - p)) if isinstance(w, Value) or w]
    return -sum(terms[1:], terms[0])


def _from_scores(scores: list[Any], ys: list[Any]) -> Value:
    return _loss([logsumexp(scores) - dot(ys, scores)])


def _distribution(outputs: list[Any], target: Any) -> list[Any]:
    """The target as one probability per class."""
    ys = as_list(target)
    ys = one_hot(ys[0], len(outputs)) if len(ys) == 1 else ys
    _require_same_size(outputs, ys)
    if min(map(peek, ys)) < 0 or abs(sum(map(peek, ys)) - 1) > 1e-6:
        raise ValueError("The target must be a class number, or a one-hot list that adds up to 1.")
    return ys


def _times(weight: Scalar, x: Any) -> Any:
    return x if not isinstance(weight, Value) and weight == 1 else weight * x


def _targets(target: Any) -> list[Value]:
    """The targets as `Value`s. Plain numbers are named y, so that formulas can mention them."""
    given = as_list(target)
    made = [Value(peek(y), "y", role="target") for y in given if not isinstance(y, Value)]
    if len(made) < len(given):
        return [y if isinstance(y, Value) else Value(y, role="target") for y in given]
    return vector("y", made) if len(made) > 1 else made


def _loss(terms: Iterable[Any]) -> Value:
    first, *rest = terms
    loss = ops.total(first, *rest) if rest else first
    return (loss if isinstance(loss, Value) else Value(loss)).named("ℓ")


def _require_same_size(outputs: list[Any], targets: list[Any]) -> None:
    if len(outputs) != len(targets):
        hint = f" For a class number, pass one_hot(y, {len(outputs)})." * (len(targets) == 1)
        raise ValueError(f"There are {len(outputs)} predictions but {len(targets)} targets.{hint}")
