"""Losses. Each takes (prediction, target) for one example, and returns a `Value` named ℓ.

A prediction is one `Value` or a list of them. A class may be given as its number, counted from 0,
or as a one-hot list. A loss is only arithmetic on `Value`s, so its gradient needs no code:

    def absolute_error(prediction: Numbers, target: Numbers) -> Value:
        outputs, ys = checks.paired(prediction, target)
        return as_loss(abs(y - ŷ) for ŷ, y in zip(outputs, as_targets(ys), strict=True))

Pass such a function to `fit`. For the commands to know it by name, list it in `LOSSES`.
"""

from collections.abc import Callable, Sequence

from autograd import ops
from autograd.derivatives import as_list
from autograd.functions import Scalar, dot, logsumexp
from autograd.ops import log, relu, softplus
from autograd.value import Value
from nn.support import checks
from nn.support.naming import as_loss, as_targets  # as_loss adds the terms up, and names the sum
from nn.support.saturation import is_certain, saturated_level, saturated_scores

Numbers = Scalar | Sequence[Scalar]
Loss = Callable[[Numbers, Numbers], Value]


def squared_error(prediction: Numbers, target: Numbers) -> Value:
    """ℓ = Σ (y − ŷ)², with no ½."""
    outputs, ys = checks.paired(prediction, target)
    return as_loss((y - ŷ) ** 2 for ŷ, y in zip(outputs, as_targets(ys), strict=True))


def hinge(score: Numbers, target: Numbers) -> Value:
    """ℓ = Σ max(0, 1 − y·ŷ), for targets of −1 and 1."""
    scores, ys = checks.paired(score, target)
    return as_loss(
        relu(1 - y * ŷ) for ŷ, y in zip(scores, as_targets(checks.signs(ys)), strict=True)
    )


def cross_entropy(probabilities: Numbers, target: Numbers) -> Value:
    """ℓ = −Σ y·log ŷ, from probabilities such as a softmax gives. For one class, −log ŷ_y."""
    ŷ = checks.probabilities(probabilities, target)
    y = _per_class(target, ŷ)
    if not (scores := saturated_scores(ŷ, y)):
        # With a one-hot y, dot(y, ŷ) picks the true class's probability.
        return as_loss([-log(dot(y, ŷ)) if _is_one_hot(y) else -_sum_of_y_log_ŷ(y, ŷ)])
    return softmax_cross_entropy(scores, y)  # ŷ has rounded to 0 or 1, so start before the softmax


def softmax_cross_entropy(scores: Numbers, target: Numbers) -> Value:
    """ℓ = log Σ exp(uⱼ − u_y), from scores such as a linear output layer gives."""
    us = checks.scores(scores, target)
    ys = _per_class(target, us)
    true_score = dot(ys, us)  # taken off first, so that large scores cannot swamp a small loss
    gaps = [0.0 if is_certain(y) else u - true_score for u, y in zip(us, ys, strict=True)]
    return as_loss([logsumexp(gaps)])


def binary_cross_entropy(probability: Numbers, target: Numbers) -> Value:
    """ℓ = Σ −y·log ŷ − (1 − y)·log(1 − ŷ)."""

    def of_one_output(ŷ: Scalar, y: Scalar) -> Scalar:
        if (u := saturated_level(ŷ, y)) is None:
            return -_sum_of_y_log_ŷ([y, 1 - y], [ŷ, 1 - ŷ])
        # ŷ = σ(u) has rounded to 0 or 1, so start before it: −log σ(u) is softplus(−u).
        loss: Value = y * softplus(-u) + (1 - y) * softplus(u)
        return loss

    return as_loss(map(of_one_output, *checks.binary(probability, target)))


LOSSES: dict[str, Loss] = {
    loss.__name__: loss
    for loss in (squared_error, cross_entropy, softmax_cross_entropy, binary_cross_entropy, hinge)
}


def one_hot(label: Scalar, classes: int) -> list[Scalar]:
    """1 at the label's place and 0 elsewhere.

    >>> one_hot(1, 3)
    [0.0, 1.0, 0.0]
    """
    checks.class_number(label, classes)
    return [ops.equal(label, j) for j in range(classes)]


def _per_class(target: Numbers, outputs: list[Scalar]) -> list[Scalar]:
    """The target as one probability for each class."""
    ys = as_list(target)
    return one_hot(ys[0], len(outputs)) if len(ys) == 1 else checks.distribution(outputs, ys)


def _is_one_hot(ys: list[Scalar]) -> bool:
    return all(not isinstance(y, Value) and y in (0, 1) for y in ys)


def _sum_of_y_log_ŷ(ys: list[Scalar], outputs: list[Scalar]) -> Scalar:
    """As one would write it: with no factor 1, and no term for a y of 0, whose ŷ may be 0 too."""
    terms: list[Scalar] = []
    for y, ŷ in zip(ys, outputs, strict=True):
        if isinstance(y, Value) or 0 < y < 1:
            terms.append(y * log(ŷ))
        elif y == 1:
            terms.append(log(ŷ))
    return sum(terms[1:], terms[0])
