"""What networks, losses and optimisers ask of their arguments, and the errors that say so.

The checks on numbers use `peek`, and are written so that NaN passes them: that is all it sees while
the tape is recording.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from math import inf
from numbers import Integral
from typing import Any, Self, SupportsFloat

from autograd.derivatives import as_list
from autograd.functions import Scalar, is_masked, scores_behind
from autograd.support.faults import Instead, LostGradientError, has_gradient, peek
from autograd.value import Value

MAX_PARAMETERS = 5_000_000  # each is a Python object, and this many take about a gigabyte

_OUR_OPTIONS = {
    "nonlin": "activation='relu' or activation='linear'",
    "random_state": "seed=…",
    "learning_rate": "lr=…",
    "params": "parameters=…",
}


class Guarded:
    """The base class of modules and optimisers: errors for habits from other libraries."""

    forward = Instead("model(x)")
    fit = Instead("fit(model, X, Y)")
    backward = Instead("loss.backward()")

    def __new__(cls, *_: Any, **options: Any) -> Self:
        if cls.__module__.startswith("nn."):  # a user's subclass may have such an option
            for name in options.keys() & _OUR_OPTIONS.keys():
                raise TypeError(
                    f"{name} is from another library. Here, write {_OUR_OPTIONS[name]}."
                )
        return super().__new__(cls)


# ---- Networks


def network(nin: Any, nouts: Any) -> None:
    if isinstance(nin, Iterable) or not isinstance(nouts, Iterable) or not len(list(nouts)):
        raise ValueError(
            "Give the number of inputs, and then a list of the layers' sizes with the output's "
            "last, as in MLP(2, [4, 1])."
        )
    sizes(nin, *nouts)


def sizes(*counts: int) -> None:
    if not all(isinstance(count, Integral) and count > 0 for count in counts):
        raise ValueError(f"Sizes must be whole numbers of at least 1, but they are {list(counts)}.")
    if (weights := sum(m * n for m, n in pairwise(counts))) > MAX_PARAMETERS:
        raise ValueError(
            f"That is {weights:,} weights, and the limit is {MAX_PARAMETERS:,}. Use smaller layers."
        )


def activation_per_layer(hidden: Any, output: Any, depth: int) -> list[Any]:
    if isinstance(hidden, str) or not isinstance(hidden, Sequence):
        hidden = [hidden] * (depth - 1)
    if len(hidden) == depth - 1:
        return [*hidden, output]
    if len(hidden) == depth and output is None:
        return list(hidden)
    raise ValueError(
        f"There are {depth - 1} hidden layers but {len(hidden)} activations. Give one for each."
    )


def own_output(activation: Callable[[Any], Any], u: Value) -> Value:
    """What a user's activation gives, as a new node that has an edge to u."""
    h: Scalar = activation(u)
    if isinstance(h, Value) and (h.parents or h is u):
        return +u if h is u else h
    if peek(h) % 1 != 0:  # 0 and 1 are the usual outputs of a flat part, and need no second call
        nearby = activation(u + 1e-7)
        if not getattr(nearby, "parents", ()) and 0 < abs(peek(nearby) - peek(h)) < 1e-5:
            raise LostGradientError(
                "The activation is worked out from its input's .data, so no gradient can pass "
                "through it. Compute it from the Value itself, as in u.tanh()."
            )
    return 0 * u + h  # as when a hand-written ReLU returns 0


# ---- Losses


def paired(prediction: Any, target: Any) -> tuple[list[Any], list[Any]]:
    """The outputs, and a target for each."""
    outputs, targets = as_list(prediction), as_list(target)
    if len(outputs) != len(targets):
        hint = f" For a class number, pass one_hot(y, {len(outputs)})." if len(targets) == 1 else ""
        raise ValueError(f"There are {len(outputs)} predictions but {len(targets)} targets.{hint}")
    return outputs, targets


def probabilities(prediction: Any, target: Any) -> list[Any]:
    ps = _prediction_first(prediction, target)
    if len(ps) == 1:
        raise ValueError(
            "cross_entropy needs a probability per class. For one, use binary_cross_entropy."
        )
    if _is_no_distribution(ps):
        raise ValueError(
            "cross_entropy takes probabilities that add up to 1, and these do not. Give the "
            "network output='softmax', or use softmax_cross_entropy, which takes scores."
        )
    return ps


def scores(prediction: Any, target: Any) -> list[Any]:
    us = _prediction_first(prediction, target)
    if len(us) == 1:
        raise ValueError("softmax_cross_entropy needs a score per class, but got only one.")
    if any(map(is_masked, us)):
        raise ValueError(
            "softmax_cross_entropy takes finite scores. Use cross_entropy(softmax(scores), y)."
        )
    typed_in = not any(isinstance(u, Value) and u.parents for u in us)
    if all(map(scores_behind, us)) or (
        typed_in and min(map(peek, us)) > 0 and abs(sum(map(peek, us)) - 1) < 1e-9
    ):
        raise ValueError(
            "softmax_cross_entropy takes scores, but these are probabilities already, so softmax "
            "would be applied twice. Use cross_entropy."
        )
    return us


def distribution(outputs: list[Any], target: list[Any]) -> list[Any]:
    if _is_no_distribution(paired(outputs, target)[1]):
        raise ValueError("The target must be a class number, or a one-hot list that adds up to 1.")
    return target


def class_number(label: Scalar, classes: int) -> None:
    k = peek(label)
    if k < 0 or k >= classes or k % 1 > 0:
        raise ValueError(
            f"With {classes} outputs the classes are 0 to {classes - 1}, but this one is {k:g}."
        )


def binary(prediction: Any, target: Any) -> tuple[list[Any], list[Any]]:
    ps, ys = paired(_prediction_first(prediction, target), target)
    for p, y in zip(map(peek, ps), map(peek, ys), strict=True):
        if y < 0 or y > 1:
            raise ValueError(f"binary_cross_entropy takes targets from 0 to 1, not {y:g}.")
        if p < 0 or p > 1:
            raise ValueError(
                f"binary_cross_entropy takes a probability, not {p:g}. Give the network "
                "output='sigmoid'."
            )
    return ps, ys


def signs(targets: list[Any]) -> list[Any]:
    for y in map(peek, targets):
        if abs(abs(y) - 1) > 0:
            raise ValueError(
                f"hinge takes targets of −1 and 1, not {y:g}. For 0 and 1, pass 2*y - 1."
            )
    return targets


def _is_no_distribution(ps: list[Any]) -> bool:
    numbers = list(map(peek, ps))
    return min(numbers) < 0 or abs(sum(numbers) - 1) > 1e-6


def _prediction_first(prediction: Any, target: Any) -> list[Any]:
    outputs = as_list(prediction)
    if all(type(x) in (int, float) and x in (0, 1) for x in outputs) and all(
        isinstance(y, Value) and y.parents and peek(y) > 0 for y in as_list(target)
    ):
        raise ValueError("A loss takes the prediction first, and then the target. Swap them.")
    return outputs


# ---- Optimisers


def setting(name: str, x: Any, least: float = 0, below: float = inf) -> float:
    if not isinstance(x, SupportsFloat) or not least <= float(x) < below:
        limit = f" and below {below}" if below < inf else ""
        raise ValueError(f"{name} must be a number of at least {least}{limit}, but it is {x!r}.")
    return float(x)


def leaves(parameters: Iterable[Value]) -> list[Value]:
    """Each of them once."""
    given = list(parameters) if isinstance(parameters, Iterable) else []
    if not given or not all(isinstance(p, Value) and not p.parents for p in given):
        raise TypeError("An optimiser takes a list of leaf Values, such as model.parameters().")
    return list(dict.fromkeys(given))


def gradients(parameters: list[Value]) -> list[float]:
    if not any(map(has_gradient, parameters)):
        raise ValueError(
            "None of this optimiser's parameters has a gradient. Call loss.backward() before "
            "step(), give the optimiser the parameters of the model that made the loss, and "
            "compute the loss from Values, not from their .data."
        )
    return [p.grad for p in parameters]
