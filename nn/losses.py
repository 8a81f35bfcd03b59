"""Losses. Each takes (prediction, target) for one example, and returns a `Value` named ℓ.

A class may be given as its number, counted from 0, or as a one-hot list.
"""

from collections.abc import Callable
from typing import Any

from autograd import Value, dot, log, logsumexp, ops, relu, softplus
from autograd.derivatives import as_list
from autograd.functions import Scalar
from nn.support import requirements
from nn.support.naming import as_loss, as_targets
from nn.support.rounding import is_certain, saturated_level, saturated_scores

Loss = Callable[[Any, Any], Value]


def squared_error(prediction: Any, target: Any) -> Value:
    """ℓ = Σ (y − ŷ)², with no ½."""
    outputs, ys = requirements.paired(prediction, target)
    return as_loss((y - output) ** 2 for output, y in zip(outputs, as_targets(ys), strict=True))


def hinge(score: Any, target: Any) -> Value:
    """ℓ = Σ max(0, 1 − y·ŷ), for targets of −1 and 1."""
    scores, ys = requirements.paired(score, target)
    ys = as_targets(requirements.signs(ys))
    return as_loss(relu(1 - y * s) for s, y in zip(scores, ys, strict=True))


def cross_entropy(probabilities: Any, target: Any) -> Value:
    """ℓ = −log ŷ_y, from probabilities such as a softmax layer gives."""
    ps, ys = _with_classes(requirements.probabilities, probabilities, target)
    if scores := saturated_scores(ps, ys):
        return softmax_cross_entropy(scores, ys)
    if all(not isinstance(y, Value) and y in (0, 1) for y in ys):
        return as_loss([-log(dot(ys, ps))])  # picked by a sum, so every class is in the picture
    return as_loss(-term for term in _weighted_logs(ys, ps))


def softmax_cross_entropy(scores: Any, target: Any) -> Value:
    """ℓ = log Σ exp(uⱼ − u_y), from scores such as a linear output layer gives."""
    us, ys = _with_classes(requirements.scores, scores, target)
    true_score = dot(ys, us)  # taken off first, so that large scores cannot swamp a small loss
    gaps = [0.0 if is_certain(y) else u - true_score for u, y in zip(us, ys, strict=True)]
    return as_loss([logsumexp(gaps)])


def binary_cross_entropy(probability: Any, target: Any) -> Value:
    """ℓ = Σ −y·log ŷ − (1 − y)·log(1 − ŷ)."""

    def one_output(p: Any, y: Any) -> Any:
        if (u := saturated_level(p, y)) is not None:  # for ŷ = σ(u), −log ŷ is softplus(−u)
            return y * softplus(-u) + (1 - y) * softplus(u)
        first, *rest = _weighted_logs([y, 1 - y], [p, 1 - p])
        return -sum(rest, first)

    return as_loss(map(one_output, *requirements.binary(probability, target)))


def one_hot(label: Scalar, classes: int) -> list[Any]:
    """1 at the label's place and 0 elsewhere.

    >>> one_hot(1, 3)
    [0.0, 1.0, 0.0]
    """
    requirements.class_number(label, classes)
    return [ops.equal(label, j) for j in range(classes)]


LOSSES: dict[str, Loss] = {
    loss.__name__: loss
    for loss in (squared_error, cross_entropy, softmax_cross_entropy, binary_cross_entropy, hinge)
}


def default_loss(output: object, classifies: bool) -> Loss:
    """The loss for a last layer with this activation, whose outputs stand for classes or not."""
    if output == "softmax":
        return cross_entropy
    if classifies and output == "sigmoid":
        return binary_cross_entropy
    if classifies and output == "linear":
        return softmax_cross_entropy
    return squared_error


def for_labels(loss: Loss) -> Loss:
    """The same loss, taking a class number where it would want one target for each output."""

    def on_label(outputs: Any, label: Any) -> Value:
        if loss is hinge:
            return loss(outputs, [2 * one - 1 for one in one_hot(label, len(outputs))])
        if loss in (squared_error, binary_cross_entropy):
            return loss(outputs, one_hot(label, len(outputs)))
        return loss(outputs, int(label) if isinstance(label, float) else label)

    return on_label


def _with_classes(
    checked: Callable[[Any, list[Any]], list[Any]], prediction: Any, target: Any
) -> tuple[list[Any], list[Any]]:
    """The outputs, and the target as one probability per class."""
    ys = as_list(target)
    outputs = checked(prediction, ys)
    if len(ys) == 1:
        return outputs, one_hot(ys[0], len(outputs))
    return outputs, requirements.distribution(outputs, ys)


def _weighted_logs(ys: list[Any], ps: list[Any]) -> list[Any]:
    """Each y·log p, as one would write it: with no factor 1, and no term for a y of 0."""
    terms = []
    for y, p in zip(ys, ps, strict=True):
        if isinstance(y, Value) or 0 < y < 1:
            terms.append(y * log(p))
        elif y:
            terms.append(log(p))
    return terms
