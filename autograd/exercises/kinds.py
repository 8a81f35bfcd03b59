"""The kinds of exercise, by name."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

from autograd.exercises import formula_kinds as formulas
from autograd.exercises import network_kinds as networks
from autograd.exercises.bug_kind import bug
from autograd.exercises.draft import Draft


class Kind(NamedTuple):
    draw: Callable[[Random], Draft]
    about: str


KINDS = {
    "chain": Kind(formulas.chain, "The chain rule"),
    "paths": Kind(formulas.paths, "Summing over paths"),
    "gradient": Kind(formulas.gradient, "Partial derivatives"),
    "jacobian": Kind(formulas.jacobian, "A Jacobian and its transpose"),
    "neuron": Kind(networks.neuron, "One sigmoid neuron"),
    "network": Kind(networks.network, "A 2-2-1 network of sigmoids"),
    "relu": Kind(networks.relu, "A 2-2-1 network of ReLUs, one of them often dead"),
    "softmax": Kind(networks.classification, "Softmax and cross-entropy"),
    "update": Kind(networks.update, "One step of descent on a batch"),
    "bug": Kind(bug, "Finding the wrong rule with a gradient check"),
}
