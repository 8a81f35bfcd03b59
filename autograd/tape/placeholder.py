"""A `Value` with no number yet. Arithmetic on it builds a graph, and any look at it is refused."""

from collections.abc import Iterable
from contextvars import ContextVar
from functools import cache
from math import nan
from operator import attrgetter
from typing import Any, NoReturn

from autograd import derivatives, ops
from autograd.functions import Scalar, dot
from autograd.ops import Op
from autograd.support.faults import number
from autograd.value import Value, clock, data_of

_ADVICE = "Use maximum, minimum or relu in place of `if`, or run it on the eager engine."


class NotRecordableError(TypeError):
    """The function does something that a replay would not repeat."""


# Those of the recording in hand, so that a refusal counts even if the function catches it.
refusals: ContextVar[list[NotRecordableError]] = ContextVar("refusals")


def _refuse(deed: str) -> NoReturn:
    error = NotRecordableError(
        f"This function cannot be replayed: it {deed}, and a tape would freeze what it found "
        f"there. {_ADVICE}"
    )
    refusals.get([]).append(error)
    raise error


class Placeholder(Value):
    """An input of the function that is being recorded, or anything computed from one."""

    __slots__ = ()
    has_number = False

    def __init__(self, op: Op | None = None, operands: tuple[Any, ...] = ()) -> None:
        self.parents = operands
        if not _KINDS.issuperset(map(type, operands)):
            operands = tuple([x if isinstance(x, Value) else number(x) for x in operands])
            self.parents = tuple([x for x in operands if type(x) is not float])
        self.op, self.operands, self.birth = op, operands, next(clock)
        self.local_grads, self.grad, self.has_grad, self.label = (), 0.0, False, ""
        self.role = "result" if op else "input"

    @classmethod
    def apply(cls, op: Op, operands: tuple[Any, ...]) -> Value:
        if cls is Placeholder or _is_recording():
            return Placeholder(op, operands)
        return super().apply(op, operands)  # another thread is using a `Watched` weight

    @property
    def data(self) -> float:
        _refuse("branches on a Value or uses its .data")

    @data.setter
    def data(self, _: float) -> None:
        _refuse("sets the .data of a Value")

    def __eq__(self, other: object) -> bool:
        """On the eager engine this may be a plain number, which `==` would look at."""
        if not derivatives.depth.get():
            _refuse("compares a Value")
        return super().__eq__(other)

    def __hash__(self) -> int:
        """Inside `grad` it is a node on either engine, and the sweep keeps a dictionary of them."""
        if not derivatives.depth.get():
            _refuse("looks a Value up in a dictionary or a set")
        return object.__hash__(self)

    def __repr__(self) -> str:
        return "Placeholder()"


class Watched(Placeholder):
    """What a `Value` that the function has from elsewhere, such as a weight, is while the function
    is recorded. To any other thread it is the `Value` that it was."""

    __slots__ = ()

    @property
    def data(self) -> float:
        return super().data if _is_recording() else float(_DATA.__get__(self))

    @data.setter
    def data(self, data: float) -> None:
        if _is_recording():
            _refuse("sets the .data of a Value")
        _DATA.__set__(self, data)

    @property
    def grad(self) -> Any:
        return _refuse("uses the .grad of a Value") if _is_recording() else _GRAD.__get__(self)

    @grad.setter
    def grad(self, grad: float) -> None:
        if not _is_recording():  # a recording leaves it as it was
            _GRAD.__set__(self, grad)

    __eq__, __hash__ = Value.__eq__, Value.__hash__


_KINDS = {Value, Placeholder, Watched}
_DATA, _GRAD = vars(Value)["data"], vars(Value)["grad"]  # the slots, which the properties hide


@cache
def watched(kind: type[Value]) -> type[Value]:
    """`Watched`, for `Value` or a user's subclass of it."""
    return Watched if kind is Value else type(kind.__name__, (kind, Watched), {"__slots__": ()})


def _is_recording() -> bool:
    return refusals.get(None) is not None


def settle(inputs: list[Value], outputs: list[Value], start: int) -> list[Value]:
    """The recording is over, so its placeholders become ordinary `Value`s.

    Returns the nodes behind the outputs that were born after `start`, without the inputs, in order.
    """
    made, pending = set[Value](), inputs + outputs
    for node in pending:
        if node.birth > start:
            if type(node) is Placeholder:
                node.__class__ = Value  # type: ignore[assignment]
                node.data = nan
            if node not in made:
                made.add(node)
                pending += node.parents
    return sorted(made, key=attrgetter("birth"))[len(inputs) :]


# ---- `pick`: an entry of a table by its number, in a way that the tape can replay


def pick(table: Iterable[Any], index: Scalar) -> Any:
    """`table[index]`, where the index may be an input, such as a letter's number.

    The entries are `Value`s, or lists of them such as embeddings. Only the one that is picked
    gets a gradient.

    >>> pick([[1.0, 2.0], [3.0, 4.0]], 1.0)
    [3.0, 4.0]
    """
    entries = list(table)
    if isinstance(index, Placeholder) and entries:
        return _by_weighted_sums(entries, index)
    if (k := data_of(index)) not in range(len(entries)):
        raise ValueError(
            f"This table has {len(entries)} entries, numbered from 0, so it has no entry {k:g}. "
            "Give pick a whole number, not one that has been scaled."
        )
    entry = entries[int(k)]
    return list(entry) if isinstance(entry, Iterable) else entry


def _by_weighted_sums(entries: list[Any], index: Placeholder) -> Any:
    """The index has no number yet, so each entry counts, times 1 or 0."""
    matches = [ops.equal(index, k) for k in range(len(entries))]
    found = ops.total(*matches)  # with no match this divides 0 by 0, and the tape stops there
    one_hot = [match / found for match in matches]
    if not isinstance(entries[0], Iterable):
        return dot(entries, one_hot)
    if len(set(map(len, entries))) > 1:
        raise ValueError("To be replayed, pick needs entries that are all of one length.")
    return [dot(column, one_hot) for column in zip(*entries, strict=True)]
