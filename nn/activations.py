"""The activation functions, and the first weights that suit each."""

import random
from collections.abc import Callable
from math import sqrt
from typing import Any

from autograd import Value, leaky_relu, ops, softmax
from autograd.support.faults import LostGradientError, peek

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
_FUNCTIONS = (ops.identity, ops.sigmoid, ops.tanh, ops.relu, leaky_relu, ops.softplus, softmax)
_KNOWN = [*ELEMENTWISE.items(), *zip(ACTIVATIONS, _FUNCTIONS, strict=True)]  # relu is "relu"

# Networks made without a seed differ from each other, yet a program gives the same bits every run.
_unseeded = random.Random(0)


def activate(activation: Activation, u: Value) -> Value:
    """A neuron's output, from its activation level. It is always a new node."""
    if not callable(activation):  # a name, which may have been assigned in any spelling
        f = ELEMENTWISE.get(activation) or ELEMENTWISE[str(standard(activation, neurons=1))]
        return f(u)
    h: Value | float = activation(u)
    if isinstance(h, Value) and (h.parents or h is u):
        return +u if h is u else h
    _require_flat(activation, u, peek(h))
    return 0 * u + h  # as when a hand-written ReLU returns 0


def _require_flat(activation: Callable[[Any], Any], u: Value, h: float) -> None:
    """An output with no edge to u has no slope. If it follows u even so, it came from u.data."""
    if h % 1 == 0:  # a step's or a ReLU's usual output, which needs no second call
        return
    nearby = activation(u + 1e-7)
    if not getattr(nearby, "parents", ()) and 0 < abs(peek(nearby) - h) < 1e-5:
        raise LostGradientError(
            "The activation is worked out from its input's .data, so no gradient can pass "
            "through it. Compute it from the Value itself, as in u.tanh()."
        )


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
    activation = next((name for name, f in _KNOWN if f is activation), activation)
    if callable(activation):
        return activation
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
