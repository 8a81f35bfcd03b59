"""The kinds of exercise, by name."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

from autograd.exercises.draws import formulas, networks
from autograd.exercises.draws.draft import Draft
from autograd.exercises.draws.wrong_rule import bug
from autograd.support.language import tr_later


class Kind(NamedTuple):
    draw: Callable[[Random], Draft]
    about: str


KINDS = {
    "chain": Kind(formulas.chain, tr_later("The chain rule")),
    "paths": Kind(formulas.paths, tr_later("Summing over paths")),
    "gradient": Kind(formulas.gradient, tr_later("Partial derivatives")),
    "jacobian": Kind(formulas.jacobian, tr_later("A Jacobian and its transpose")),
    "neuron": Kind(networks.neuron, tr_later("One sigmoid neuron")),
    "network": Kind(networks.network, tr_later("A 2-2-1 network of sigmoids")),
    "relu": Kind(networks.relu, tr_later("A 2-2-1 network of ReLUs, one of them often dead")),
    "softmax": Kind(networks.classification, tr_later("Softmax and cross-entropy")),
    "update": Kind(networks.update, tr_later("One step of descent on a batch")),
    "bug": Kind(bug, tr_later("Finding the wrong rule with a gradient check")),
}
