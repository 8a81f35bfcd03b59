"""The activation functions, and the first weights that suit each."""

import random
from collections.abc import Callable
from math import sqrt
from typing import Any

from autograd import leaky_relu, ops

Activation = str | Callable[[Any], Any]

ELEMENTWISE: dict[str, Callable[[Any], Any]] = {
    "linear": ops.identity,
    "sigmoid": ops.sigmoid,
    "tanh": ops.tanh,
    "relu": ops.relu,
    "leaky_relu": leaky_relu,
    "softplus": ops.softplus,
}
ACTIVATIONS = (*ELEMENTWISE, "softmax")

# Networks made without a seed differ from each other, yet a program gives the same bits every run.
_unseeded = random.Random(0)


def standard(activation: Activation | None) -> Activation:
    """A built-in activation's name, however it was given; a user's own function as it is."""
    if callable(activation):
        return next((name for name, f in ELEMENTWISE.items() if f is activation), activation)
    name = str(activation or "linear").lower()
    if name not in ACTIVATIONS:
        raise ValueError(
            f"There is no activation {activation!r}. Choose from {', '.join(ACTIVATIONS)}, "
            "or pass a function of one Value."
        )
    return name


def generator(seed: int | random.Random | None) -> random.Random:
    if seed is None:
        return _unseeded
    return seed if isinstance(seed, random.Random) else random.Random(int(seed))


def first_weights(
    nin: int, nout: int, activation: Activation, rng: random.Random
) -> tuple[list[list[float]], float]:
    """A row of weights per neuron, and their bias, scaled so that signals neither fade nor swell.

    The scale is He's for ReLU and its relatives, and Glorot's for the rest.
    """
    rectified = activation in ("relu", "leaky_relu", "softplus")
    limit = sqrt(6 / nin) if rectified else sqrt(6 / (nin + nout))
    rows = [[rng.uniform(-limit, limit) for _ in range(nin)] for _ in range(nout)]
    if activation != "relu":
        return rows, 0.0
    if nout > 1:  # one of two opposite neurons always fires, so the layer is never dead at birth
        rows[1] = [-w for w in rows[0]]
    return rows, 0.1
