"""Running a function on placeholders, to see its graph."""

import random
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from autograd import derivatives
from autograd.derivatives import as_list
from autograd.graph import outline
from autograd.tape.placeholder import NotRecordableError, Placeholder, real, refusals, settle
from autograd.tape.understudy import Understudy
from autograd.value import Value, topological_order

MOST_RERUNS = 32


class Trace(NamedTuple):
    """A graph of ordinary `Value`s. Those that depend on the inputs hold NaN."""

    inputs: list[Value]
    outputs: list[Value]

    def is_captured(self, node: Value) -> bool:
        """Whether the node was there before the function ran, as a model's weights are."""
        return node.birth < self.inputs[0].birth

    def is_like(self, other: "Trace") -> bool:
        """Whether the two compute the same function of their inputs and of the same weights."""
        weights = list(filter(self.is_captured, topological_order(*self.outputs)))
        ours, theirs = (outline(each.outputs, each.inputs + weights) for each in (self, other))
        return ours == theirs


def trace(f: Callable[..., Any], n: int, trusted: bool = False) -> Trace:
    """The graph of f(x₁, …, xₙ). Only the library's own code is `trusted` to be pure."""
    if trusted:
        return _run(f, n)
    understudy = Understudy(f)
    before, shared = understudy.randomness(), (random.getstate(), np.random.get_state())
    try:
        first = _run(understudy.function, n)
        # In a small graph, two draws from a generator that is out of our sight may well agree.
        edges = sum(len(node.parents) for node in topological_order(*first.outputs))
        reruns = range(min(MOST_RERUNS, 1 + 5000 // (edges + 1)))
        steady = all(first.is_like(_run(understudy.function, n)) for _ in reruns)
        if steady and understudy.randomness() == before:
            return first
    finally:
        random.setstate(shared[0])
        np.random.set_state(shared[1])
    raise NotRecordableError(
        "This function cannot be replayed: it does something different each time it runs, with "
        "random numbers or with something that it remembers. Pass those in as inputs, or run it "
        "on the eager engine."
    )


def _run(f: Callable[..., Any], n: int) -> Trace:
    inputs: list[Value] = [Placeholder() for _ in range(n)]
    refused: list[NotRecordableError] = []
    outer_refusals, outer_depth = refusals.set(refused), derivatives.depth.set(0)
    try:
        results = map(real, as_list(f(*inputs)))
        outputs = [y if isinstance(y, Value) else Value(y) for y in results]
    finally:
        refusals.reset(outer_refusals)
        derivatives.depth.reset(outer_depth)
    if refused:
        raise refused[0]
    settle(inputs + outputs)
    return Trace(inputs, outputs)
