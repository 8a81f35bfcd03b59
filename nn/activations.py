"""The activation functions, and the first weights that suit each."""

import random
from collections.abc import Callable
from math import sqrt
from typing import Any

from autograd import Value, leaky_relu, ops

Activation = str | Callable[[Any], Any]
Seed = int | random.Random | None

ELEMENTWISE: dict[str, Callable[[Value], Value]] = {
    "linear": Value.__pos__,
    "sigmoid": Value.sigmoid,
    "tanh": Value.tanh,
    "relu": Value.relu,
    "leaky_relu": Value.leaky_relu,
    "softplus": Value.softplus,
}
ACTIVATIONS = (*ELEMENTWISE, "softmax")
_FUNCTIONS = (ops.identity, ops.sigmoid, ops.tanh, ops.relu, leaky_relu, ops.softplus)
_KNOWN = [*ELEMENTWISE.items(), *zip(ELEMENTWISE, _FUNCTIONS, strict=True)]  # relu is "relu"

# Networks made without a seed differ from each other, yet a program gives the same bits every run.
_unseeded = random.Random(0)


def activate(activation: Activation, u: Value) -> Value:
    """A neuron's output, from its activation level. It is always a new node."""
    if isinstance(activation, str):
        return ELEMENTWISE[activation](u)
    h = activation(u)
    if not isinstance(h, Value):  # as when a hand-written ReLU returns 0
        return 0 * u + float(h)
    return +u if h is u else h


def first_weights(
    nin: int, nout: int, activation: Activation, rng: random.Random
) -> tuple[list[float], float]:
    """Weights and a bias for one of `nout` neurons, such that signals neither fade nor swell.

    The scale is He's for ReLU and its relatives, and Glorot's for the rest.
    """
    rectified = activation in ("relu", "leaky_relu", "softplus")
    limit = sqrt(6 / nin) if rectified else sqrt(6 / (nin + nout))
    bias = 0.1 if activation == "relu" else 0.0
    return [rng.uniform(-limit, limit) for _ in range(nin)], bias


def standard(activation: Activation | None, neurons: int) -> Activation:
    """For a layer of so many neurons: a built-in activation's name, or a user's own function."""
    if callable(activation):
        return next((name for name, f in _KNOWN if f is activation), activation)
    name = str(activation or "linear").lower()
    if name not in ACTIVATIONS:
        raise ValueError(
            f"There is no activation {activation!r}. Choose from {', '.join(ACTIVATIONS)}, "
            "or pass a function of one Value."
        )
    if name == "softmax" and neurons == 1:
        raise ValueError(
            "softmax of one number is always 1. Use 'sigmoid', or one output per class."
        )
    return name


def generator(seed: Seed) -> random.Random:
    if seed is None:
        return _unseeded
    return seed if isinstance(seed, random.Random) else random.Random(int(seed))
