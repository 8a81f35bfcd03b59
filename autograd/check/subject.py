"""The function under test, however it was given, as one that takes and gives lists."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from math import inf, isfinite
from typing import Any

from autograd.check.probe import Probe, probe
from autograd.derivatives import as_list
from autograd.formula.parse import evaluate, quantities
from autograd.graph import rerun
from autograd.value import Value, data_of, topological_order


class Subject:
    def __init__(self, f: Any, at: Any, may_be_opaque: bool) -> None:
        at = at.parameters() if hasattr(at, "parameters") else at
        given = list(at.values()) if isinstance(at, Mapping) else as_list(at)
        if not given:
            raise ValueError(
                "There is no input to check. Give the point, as in gradcheck(f, [1.0])."
            )
        self.f, self.given, self.point = f, given, [data_of(x) for x in given]
        arguments = _argument_names(f)
        own = all(isinstance(x, Value) and not x.parents for x in given)
        self.in_place = own and arguments == []  # f() reads the Values themselves, as a model does
        if isinstance(f, Value) and not own:
            raise TypeError("To check a finished graph, pass its leaves: gradcheck(f, [x, y]).")
        if isinstance(f, str) and not isinstance(at, Mapping):
            raise TypeError("A formula needs its point by name: gradcheck('x^2', {'x': 1}).")
        numbered = [f"x{i}" for i in range(1, len(given) + 1)] if len(given) > 1 else ["x"]
        spare = arguments if arguments and len(arguments) == len(given) else numbered
        self.names = [getattr(x, "label", "") or name for x, name in zip(given, spare, strict=True)]
        if isinstance(at, Mapping):
            self.names = list(at)
        self._by_name = isinstance(at, Mapping) and set(at) == set(arguments or ())

        self.opaque = False
        try:
            self.inputs, self.outputs = self.run(self.point)
        except TypeError as error:
            if not (may_be_opaque and "lose its gradient" in str(error)):
                raise
            self.opaque = True  # written with math's functions: fine, when the gradient is claimed
            self.inputs, self.outputs = self.run(self.point)
        if self.in_place:
            self._require_fresh_loss()

    def _require_fresh_loss(self) -> None:
        if set(self.given).isdisjoint(topological_order(*self.outputs)):
            raise ValueError("The function uses none of these parameters. Pass its own model.")
        if self.outputs[0].parents and self.run(self.point)[1][0] is self.outputs[0]:
            raise ValueError("Compute the loss inside the function: lambda: loss(model(x), y).")

    def run(self, point: list[float]) -> tuple[list[Value], list[Value]]:
        """The input nodes and the output nodes at a point."""
        if isinstance(self.f, Value):
            copies = rerun(self.f, dict(zip(self.given, point, strict=True)))
            return [copies.get(x, x) for x in self.given], [copies[self.f]]
        if self.in_place:
            try:
                self._set(point)
                inputs, result = self.given, self.f()
            finally:
                self._set(self.point)
        else:
            inputs = [Value(x, name) for x, name in zip(point, self.names, strict=True)]
            result = self.call(self.f, point if self.opaque else inputs)
        return inputs, [y if isinstance(y, Value) else Value(y) for y in as_list(result)]

    def _set(self, point: list[float]) -> None:
        for node, x in zip(self.given, point, strict=True):
            node.data = x

    def call(self, f: Any, xs: list[Any]) -> Any:
        if isinstance(f, str):
            known = dict(zip(self.names, xs, strict=True))
            if isinstance(self.f, str) and f is not self.f and "=" not in f:
                known |= quantities(self.f, known)  # a claim may use what the formula defines
            return evaluate(f, known)
        if self._by_name and set(self.names) == set(_argument_names(f) or ()):
            return f(**dict(zip(self.names, xs, strict=True)))
        return f() if self.in_place and _argument_names(f) == [] else f(*xs)

    def line(self, i: int, k: int, quick: Probe | None = None) -> Callable[[float], Probe | None]:
        """Output k as a function of input i. With `quick`, only the value is worked out afresh."""

        def at(x: float) -> Probe | None:
            try:
                inputs, outputs = self.run([*self.point[:i], x, *self.point[i + 1 :]])
                if quick:
                    return quick._replace(value=outputs[k].data)
                found = probe([outputs[k]], inputs, inputs[i])[0]
            except (ArithmeticError, ValueError):
                return None
            return found._replace(noise=1024 * found.noise) if self.opaque else found

        return at

    def claims(self, claimed: Any) -> list[float]:
        """The claimed derivatives, output by output."""
        try:
            numbers = list(map(data_of, self._flat(claimed, self.point)))
        except AttributeError:  # written with methods, as in x.exp()
            numbers = list(map(data_of, self._flat(claimed, [Value(x) for x in self.point])))
        if len(numbers) != len(self.point) * len(self.outputs):
            raise ValueError(
                f"{len(numbers)} derivative(s) were claimed, but there are {len(self.point)} "
                f"input(s) and {len(self.outputs)} output(s). Give one for each pair."
            )
        if not all(map(isfinite, numbers)):
            raise ValueError("A claimed derivative is not finite. Claim it at another point.")
        return numbers

    def slack(self, claimed: Any) -> float:
        """How far rounding may have moved a claim that is a formula, such as 1 − tanh(20)²."""
        inputs = [Value(x) for x in self.point]
        try:
            nodes = [x for x in self._flat(claimed, inputs) if isinstance(x, Value)]
        except (TypeError, ArithmeticError):
            return inf
        return max((found.noise for found in probe(nodes, inputs, None)), default=0.0)

    def _flat(self, claimed: Any, point: list[Any]) -> list[Any]:
        if isinstance(claimed, Mapping):
            if missing := [name for name in self.names if name not in claimed]:
                raise ValueError(
                    f"No derivative is claimed for {missing[0]}. Give one for each input."
                )
            claimed = [claimed[name] for name in self.names]
        elif isinstance(claimed, str) or callable(claimed):
            claimed = self.call(claimed, point)
        if isinstance(claimed, Iterable) and getattr(claimed, "shape", None) != ():
            return [number for part in claimed for number in self._flat(part, point)]
        return [claimed]


def _argument_names(f: Any) -> list[str] | None:
    """The names of the arguments that f must be given, or None if it takes any number."""
    try:
        parameters = inspect.signature(f).parameters.values()
    except (TypeError, ValueError):
        return None
    if any(p.kind is p.VAR_POSITIONAL for p in parameters):
        return None
    return [p.name for p in parameters if p.default is p.empty]
