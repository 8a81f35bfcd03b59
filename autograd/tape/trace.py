"""Running a function on placeholders, to see its graph."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

from autograd import derivatives
from autograd.derivatives import as_list
from autograd.tape.placeholder import NotRecordableError, Placeholder, refusals, settle
from autograd.tape.snapshot import Snapshot
from autograd.value import Value, clock, data_of, topological_order

MOST_RERUNS = 32
RERUN_EDGES = 500  # a graph is run again until about this many have been compared


@dataclass
class Trace:
    """A graph of ordinary `Value`s. Those that depend on the inputs hold NaN."""

    inputs: list[Value]
    outputs: list[Value]
    made: list[Value]  # by the function, each after its parents: not the inputs, nor the weights

    @cached_property
    def order(self) -> list[Value]:
        """All the nodes, each after its parents."""
        return topological_order(*self.outputs)

    def is_like(self, other: "Trace") -> bool:
        """Whether the two compute the same function of their inputs and of the same weights."""
        ours, theirs = (
            [(x.op, len(x.operands)) if x.op else x.data for x in each.made]
            for each in (self, other)
        )
        if ours != theirs:
            return False
        twin = dict(zip(other.inputs + other.made, self.inputs + self.made, strict=True)).get
        our_links, their_links = self._links(), other._links()
        return our_links == list(map(twin, their_links, their_links)) and (
            list(map(type, our_links)) == list(map(type, their_links))  # a Value can equal a number
        )

    def _links(self) -> list[Any]:
        return list(chain(self.outputs, *(node.operands for node in self.made)))


@contextmanager
def collector_paused() -> Iterator[None]:
    """Python would search a growing graph for cycles again and again, and find none."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@collector_paused()
def trace(f: Callable[..., Any], n: int, trusted: bool = False) -> Trace:
    """The graph of f(x₁, …, xₙ). Only the library's own code is `trusted` to be pure."""
    if trusted:
        return _run(f, n)
    with Snapshot(f) as snapshot:
        first = _run(f, n)
        remembered = snapshot.numbers()
        # In a small graph, two draws from a generator that is out of our sight may well agree.
        edges = sum(len(node.parents) for node in first.made)
        reruns = range(min(MOST_RERUNS, 1 + RERUN_EDGES // (edges + 1)))
        if all(first.is_like(_run(f, n)) for _ in reruns) and snapshot.numbers() == remembered:
            return first
    raise NotRecordableError(
        "This function cannot be replayed: it does something different each time it runs, with "
        "random numbers or with something that it remembers. Pass those in as inputs, or run it "
        "on the eager engine."
    )


def _run(f: Callable[..., Any], n: int) -> Trace:
    start = next(clock)
    inputs: list[Value] = [Placeholder() for _ in range(n)]
    refused: list[NotRecordableError] = []
    outer_refusals, outer_depth = refusals.set(refused), derivatives.depth.set(0)
    try:
        outputs = [y if isinstance(y, Value) else Value(data_of(y)) for y in as_list(f(*inputs))]
    finally:
        refusals.reset(outer_refusals)
        derivatives.depth.reset(outer_depth)
    if refused:
        raise refused[0]
    return Trace(inputs, outputs, settle(inputs, outputs, start))
