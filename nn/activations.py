"""The activation functions, and the first weights that suit each."""

import random
from collections.abc import Callable
from math import sqrt

from autograd import ops
from autograd.functions import Scalar, leaky_relu, softmax
from autograd.value import Value
from nn.support import checks

Activation = str | Callable[[Value], Scalar]  # a name from the table, or a function of your own
Seed = int | random.Random | None

ELEMENTWISE: dict[str, Callable[[Value], Value]] = {
    "linear": Value.__pos__,  # u
    "sigmoid": Value.sigmoid,  # 1 / (1 + e⁻ᵘ)
    "tanh": Value.tanh,
    "relu": Value.relu,  # max(0, u)
    "leaky_relu": Value.leaky_relu,  # u where it is positive, and 0.01·u elsewhere
    "softplus": Value.softplus,  # log(1 + eᵘ)
}
ACTIVATIONS = (*ELEMENTWISE, "softmax")  # softmax acts on a whole layer

# The same activations as functions, so that `autograd.relu` means what "relu" does.
_FUNCTIONS = (ops.identity, ops.sigmoid, ops.tanh, ops.relu, leaky_relu, ops.softplus, softmax)
_NAMES = [*ELEMENTWISE.items(), *zip(ACTIVATIONS, _FUNCTIONS, strict=True)]

# Networks made without a seed differ from each other, yet a program gives the same bits every run.
_unseeded = random.Random(0)


def activate(activation: Activation, u: Value) -> Value:
    """A neuron's output, from its activation level. It is always a new node."""
    if callable(activation):
        return checks.own_output(activation, u)
    if activation not in ELEMENTWISE:  # as after `neuron.activation = "ReLU"`
        activation = str(recognised(activation, neurons=1))
    return ELEMENTWISE[activation](u)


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


def recognised(activation: Activation | None, neurons: int) -> Activation:
    """For a layer of so many neurons: a built-in activation's name, or a user's own function."""
    activation = next((name for name, f in _NAMES if f is activation), activation)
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
