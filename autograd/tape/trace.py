"""Running a function on placeholders, to see its graph."""

import random
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import isnan, nan
from types import FrameType
from typing import Any, NamedTuple

from autograd import value
from autograd.derivatives import as_list
from autograd.graph import outline
from autograd.value import Value, topological_order

MOST_RERUNS = 32

# The functions in value.py that make nodes may read their numbers, and so may `peek`. Anyone else
# could let them steer the program.
_TRUSTED = {"make_node", "apply", "method", "peek", "__init__", "<lambda>", "<listcomp>"}
_ADVICE = "Use maximum, minimum or relu in place of `if`, or run it on the eager engine."
_lock = threading.RLock()


class NotRecordableError(TypeError):
    """The function does something that a replay would not repeat."""


class Trace(NamedTuple):
    inputs: list[Value]
    outputs: list[Value]

    def is_captured(self, node: Value) -> bool:
        """Whether the node was there before the function ran, as a model's weights are."""
        return node.birth < self.inputs[0].birth

    def is_like(self, other: "Trace") -> bool:
        return outline(self.outputs, self.inputs) == outline(other.outputs, other.inputs)


def trace(f: Callable[..., Any], n: int, trusted: bool = False) -> Trace:
    """The graph of f(x₁, …, xₙ). Unless it is `trusted`, it must give the same one on every run."""
    state, first = random.getstate(), _run(f, n)
    if trusted:
        return first
    # In a small graph, two draws of a random mask may well agree.
    edges = sum(len(node.parents) for node in topological_order(*first.outputs))
    reruns = min(MOST_RERUNS, 1 + 5000 // (edges + 1))
    if not all(_run(f, n).is_like(first) for _ in range(reruns)) or random.getstate() != state:
        raise NotRecordableError(
            "This function cannot be replayed: it does something different each time it runs, "
            "perhaps with random numbers. Pass those in as inputs, or run it on the eager engine."
        )
    return first


def _run(f: Callable[..., Any], n: int) -> Trace:
    inputs = [Value(0.0) for _ in range(n)]
    for x in inputs:
        x.data = nan  # every operation passes NaN on without complaint, so no point is needed
    with _data_watched() as readers:
        try:
            outputs = [y if isinstance(y, Value) else Value(y) for y in as_list(f(*inputs))]
        except NotRecordableError:
            if not readers:
                raise
    if readers:
        raise NotRecordableError(
            f"This function cannot be replayed: {readers[0]} branches on a Value or uses its "
            f".data, and a tape would freeze what it found there. {_ADVICE}"
        )
    return Trace(inputs, outputs)


@contextmanager
def _data_watched() -> Iterator[list[str]]:
    """For a while, note and stop each look at a number from outside the engine, on this thread."""
    readers: list[str] = []
    thread, engine = threading.get_ident(), vars(value)

    def watched(action: Callable[..., Any], may: Callable[..., bool]) -> Callable[..., Any]:
        def access(*arguments: Any) -> Any:
            frame = sys._getframe(1)
            if may(frame, arguments[0]) or threading.get_ident() != thread:
                return action(*arguments)
            while frame.f_globals is engine and frame.f_back:
                frame = frame.f_back
            readers.append(f"{frame.f_code.co_name}, on line {frame.f_lineno},")
            raise NotRecordableError

        return access

    def may_read(frame: FrameType, _: Value) -> bool:
        return frame.f_globals is engine and frame.f_code.co_name in _TRUSTED

    def may_compare(frame: FrameType, node: Value) -> bool:
        """A placeholder may stand for a plain number, which `==` and a dictionary would look at."""
        return frame.f_globals.get("__name__", "").startswith("autograd.") or not isnan(
            _SLOT.__get__(node)
        )

    guards = {
        "data": property(watched(_SLOT.__get__, may_read), watched(_SLOT.__set__, may_read)),
        "__eq__": watched(_EQUAL, may_compare),
        "__hash__": watched(_HASH, may_compare),
    }
    with _lock:
        before = {name: vars(Value)[name] for name in guards}
        try:
            for name, guard in guards.items():
                setattr(Value, name, guard)
            yield readers
        finally:
            for name, original in before.items():
                setattr(Value, name, original)


_SLOT, _EQUAL, _HASH = (vars(Value)[name] for name in ("data", "__eq__", "__hash__"))
