"""The function under test, however it was given, as one that takes and gives lists."""

import inspect
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from math import isfinite
from typing import Any

from autograd.check.slopes import Probe, probe
from autograd.derivatives import as_list
from autograd.formula.claimed import FormulaPoint
from autograd.graph import rerun
from autograd.support.faults import LostGradientError, UndefinedError
from autograd.support.language import tr
from autograd.support.notation import counted
from autograd.value import Value, data_of, topological_order

MAX_DERIVATIVES, MAX_EDGES = 1_000_000, 10_000_000
HIDDEN_ROUNDINGS = 1024  # allowed for in a function that gives plain numbers, and so has no graph

Graph = tuple[list[Value], list[Value]]  # the input nodes and the output nodes


class Subject:
    def __init__(self, f: Any, at: Any, may_be_opaque: bool = False) -> None:
        if isinstance(f, str) and not isinstance(at, Mapping):
            raise TypeError("A formula needs its point by name: gradcheck('x^2', {'x': 1}).")
        self.formula = FormulaPoint(f, at) if isinstance(f, str) else None
        at = self.formula.numbers if self.formula else at
        at = at.parameters() if hasattr(at, "parameters") else at
        given = list(at.values()) if isinstance(at, Mapping) else as_list(at)
        if not isinstance(at, Mapping):  # the Values of named arrays
            given = [
                x for part in given for x in (part.flat if getattr(part, "ndim", 0) else [part])
            ]
        if not given:
            raise ValueError(
                "There is no input to check. Give the point, as in gradcheck(f, [1.0])."
            )
        require_at_most(MAX_DERIVATIVES, len(given), "derivatives")
        self.f, self.given, self.point = f, given, [data_of(x) for x in given]
        self._arguments = arguments = argument_names(f)
        own = all(isinstance(x, Value) and not x.parents for x in given)
        self.in_place = own and arguments == []  # f() reads the Values themselves, as a model does
        self.is_code = not isinstance(f, str | Value)  # which may branch, or draw random numbers
        if isinstance(f, Value) and not own:
            raise TypeError("To check a finished graph, pass its leaves: gradcheck(f, [x, y]).")
        self.names = list(at) if isinstance(at, Mapping) else _names(given, arguments)
        self._by_name = isinstance(at, Mapping) and set(at) == set(arguments or ())
        if self.is_code and not (self.in_place or self._by_name):
            _require_room(f, arguments, len(given))

        self.opaque = False
        try:
            self.inputs, self.outputs = self.run(self.point)
        except LostGradientError:
            if not may_be_opaque:
                raise
            self.opaque = True  # written with math's functions: fine, when the gradient is claimed
            self.inputs, self.outputs = self.run(self.point)
        require_at_most(MAX_DERIVATIVES, len(given) * len(self.outputs), "derivatives")
        for output in self.outputs:
            if not isfinite(output.data):
                raise UndefinedError(
                    tr(
                        "The function is {value} at this point. Check it at another.",
                        value=output.data,
                    )
                )
        if self.in_place:
            self._require_fresh_loss()

    def _require_fresh_loss(self) -> None:
        if set(self.given).isdisjoint(topological_order(*self.outputs)):
            raise ValueError("The function uses none of these parameters. Pass its own model.")
        if self.outputs[0].parents and self.run(self.point)[1][0] is self.outputs[0]:
            raise ValueError("Compute the loss inside the function: lambda: loss(model(x), y).")

    def run(self, point: Sequence[float]) -> Graph:
        if isinstance(self.f, Value):
            copies = rerun(self.f, dict(zip(self.given, point, strict=True)))
            return [copies.get(x, x) for x in self.given], [copies[self.f]]
        if self.in_place:
            with self._lending(point):
                inputs, result = self.given, self.f()
        else:
            inputs = list(map(Value, point, self.names))
            result = self.call(self.f, point if self.opaque else inputs)
        return inputs, [y if isinstance(y, Value) else Value(y) for y in as_list(result)]

    def standing_at(self, point: Sequence[float]) -> AbstractContextManager[None]:
        """Lend a model's parameters these numbers, and then give them back the ones they had."""
        return self._lending(point) if self.in_place else nullcontext()

    @contextmanager
    def _lending(self, point: Sequence[float]) -> Iterator[None]:
        before = [node.data for node in self.given]
        try:
            self._set(point)
            yield
        finally:
            self._set(before)

    def _set(self, point: Sequence[float]) -> None:
        for node, x in zip(self.given, point, strict=True):
            node.data = x

    def call(self, f: Any, xs: Sequence[Any]) -> Any:
        """The function, or a claim written like it, at these inputs."""
        if self.formula and f is self.f:
            return self.formula.outputs(xs)
        if not (self._by_name or self.in_place):
            return f(*xs)
        arguments = self._arguments if f is self.f else argument_names(f)
        if self._by_name and set(self.names) == set(arguments or ()):
            return f(**dict(zip(self.names, xs, strict=True)))
        return f() if self.in_place and arguments == [] else f(*xs)

    def probe(self, graph: Graph, k: int) -> Probe:
        found = probe(graph[1][k], graph[0])
        return Probe(found.value, HIDDEN_ROUNDINGS * found.noise) if self.opaque else found


def is_tensor(x: object) -> bool:
    return "torch" in sys.modules and isinstance(x, sys.modules["torch"].Tensor)


def holds_arrays(f: Any, at: Any) -> bool:
    """One flat array is a list of numbers, as ever, unless f takes it as its only argument."""
    if isinstance(f, str):  # whose arrays are many single numbers
        return False
    if hasattr(at, "named_parameters") and "torch" in sys.modules:
        return isinstance(at, sys.modules["torch"].nn.Module)
    if hasattr(at, "ndim") and not is_tensor(at):
        is_whole = at.ndim > 1 or (at.size > 1 and len(argument_names(f) or ()) == 1)
        return bool(is_whole and at.dtype != object)
    parts = at.values() if isinstance(at, Mapping) else at if isinstance(at, list | tuple) else [at]
    return any(is_tensor(x) or (getattr(x, "ndim", 0) and x.dtype != object) for x in parts)


def require_at_most(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise ValueError(
            f"gradcheck takes up to {limit:,} {what}, and this has {count:,}. Check a smaller "
            "network of the same kind, or fewer examples."
        )


def argument_names(f: Any) -> list[str] | None:
    """The names of the arguments that f must be given, or None if it takes any number."""
    try:
        parameters = inspect.signature(f).parameters.values()
    except (TypeError, ValueError):
        return None
    if any(p.kind is p.VAR_POSITIONAL for p in parameters):
        return None
    return [p.name for p in parameters if p.default is p.empty]


def _require_room(f: Any, needed: list[str] | None, count: int) -> None:
    """Say what to write if f cannot take one argument for each number of the point."""
    if needed is None:
        return
    try:
        inspect.signature(f).bind(*range(count))
    except TypeError:
        if len(needed) > count:
            fix = f"Give the point as one list: gradcheck(f, [{', '.join(needed)}])"
        elif needed:
            fix = "For a function of one list, write gradcheck(lambda *xs: f(xs), point)"
        else:
            fix = "A function of no arguments needs the model or the Values that it uses"
        raise TypeError(
            f"The function takes {counted(len(needed), 'argument')}, but the point has "
            f"{counted(count, 'number')}. {fix}."
        ) from None


def _names(given: list[Any], arguments: list[str] | None) -> list[str]:
    numbered = [f"x{i}" for i in range(1, len(given) + 1)] if len(given) > 1 else ["x"]
    spare = arguments if arguments and len(arguments) == len(given) else numbered
    return [getattr(x, "label", "") or name for x, name in zip(given, spare, strict=True)]
