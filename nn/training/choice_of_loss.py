"""The loss that suits a network's last layer, and a loss on class numbers."""

from typing import Any

from autograd.value import Value
from nn.losses import (
    Loss,
    binary_cross_entropy,
    cross_entropy,
    hinge,
    one_hot,
    softmax_cross_entropy,
    squared_error,
)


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
