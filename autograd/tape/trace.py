"""Running a function on placeholders, to see its graph."""

import random
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import nan
from typing import Any, NamedTuple

from autograd import value
from autograd.derivatives import as_list
from autograd.graph import outline
from autograd.value import Value

# What makes nodes may read their numbers. Anyone else could let them steer the program.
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


def trace(f: Callable[..., Any], n: int, twice: bool = True) -> Trace:
    """The graph of f(x₁, …, xₙ). It is run `twice` to see that it does the same each time."""
    state = random.getstate()
    first = _run(f, n)
    if twice and (
        outline(*_run(f, n)[::-1]) != outline(*first[::-1]) or random.getstate() != state
    ):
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
    """For a while, note and stop each use of `.data` from outside the engine, on this thread."""
    readers: list[str] = []
    thread, engine = threading.get_ident(), vars(value)

    def watched(action: Callable[..., Any]) -> Callable[..., Any]:
        def access(*arguments: Any) -> Any:
            frame = sys._getframe(1)
            if (
                frame.f_globals is engine and frame.f_code.co_name in _TRUSTED
            ) or threading.get_ident() != thread:
                return action(*arguments)
            while frame.f_globals is engine and frame.f_back:
                frame = frame.f_back
            readers.append(f"{frame.f_code.co_name}, on line {frame.f_lineno},")
            raise NotRecordableError

        return access

    with _lock:
        before = vars(Value)["data"]
        try:
            setattr(Value, "data", property(watched(_SLOT.__get__), watched(_SLOT.__set__)))  # noqa: B010
            yield readers
        finally:
            setattr(Value, "data", before)  # noqa: B010


_SLOT = vars(Value)["data"]
