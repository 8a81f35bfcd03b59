"""The derivatives under test: the engine's, or the ones that a user claims."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from math import isfinite
from typing import Any

from autograd.check.measurer import Measurer
from autograd.check.precise import Replay, can_replay
from autograd.check.slopes import EPS, probe
from autograd.check.subject import Subject
from autograd.derivatives import sweep, symbolic_edges
from autograd.formula.claimed import ClaimedFormula
from autograd.graph import downstream
from autograd.support.language import tr
from autograd.value import Value, data_of, topological_order


class EngineClaim:
    """What the backward pass gives."""

    def numbers(self, measurer: Measurer) -> list[float]:
        return measurer.engine

    def slack(self, measurer: Measurer, i: int) -> float:
        """How far rounding may have moved the claim from what its rules give."""
        if can_replay(measurer.order):
            with suppress(ArithmeticError, ValueError):
                between = downstream(measurer.order, [measurer.inputs[i]]) or measurer.order
                return _rounding_in(sweep(between, symbolic_edges).get(measurer.inputs[i], 0.0))
        return measurer.cancellation(i)


class UserClaim:
    """Numbers, formulas or a function, in a list, by name or alone."""

    def __init__(self, subject: Subject, claimed: Any) -> None:
        self.subject = subject
        self.claimed = claimed
        parts = self._by_input(claimed) or self._parts(claimed)
        if parts is not None:
            self.claimed = parts  # a generator can be read only once
        self.is_formula = any(isinstance(x, str) or callable(x) for x in parts or [claimed])
        self._given = self.at(subject.point)
        if len(self._given) != len(subject.point) * len(subject.outputs):
            raise ValueError(
                f"{len(self._given)} derivative(s) were claimed, but there are "
                f"{len(subject.point)} input(s) and {len(subject.outputs)} output(s). Give one "
                "for each pair."
            )
        if not all(map(isfinite, self._given)):
            raise ValueError(tr("A claimed derivative is not finite. Claim it at another point."))

    def at(self, point: Sequence[float]) -> list[float]:
        """The claimed derivatives, output by output."""
        with self.subject.standing_at(point):
            try:
                return list(map(data_of, self._flat(self.claimed, point)))
            except AttributeError:  # written with methods, as in x.exp()
                return list(map(data_of, self._flat(self.claimed, list(map(Value, point)))))

    def numbers(self, measurer: Measurer) -> list[float]:
        every = self._given if measurer.point == self.subject.point else self.at(measurer.point)
        return self._row(every, measurer)

    def graphs(
        self, measurer: Measurer, inputs: Sequence[Value] = ()
    ) -> list[Value | float] | None:
        """The claims as `Value`s where they use an input, or None if they take only numbers."""
        inputs = inputs or list(map(Value, measurer.point, self.subject.names))
        try:
            return self._row(self._flat(self.claimed, inputs), measurer)
        except (TypeError, ArithmeticError):
            return None

    def slack(self, measurer: Measurer, i: int) -> float:
        """How far rounding may have moved a claim that is a formula, such as 1 − tanh(20)²."""
        if not self.is_formula:
            return 0.0
        if graphs := self.graphs(measurer):
            with suppress(ArithmeticError, ValueError):
                return _rounding_in(graphs[i])
        # With no graph to go by, allow for terms the size of the function's, cancelling.
        size = abs(measurer.centre.value) / max(abs(measurer.point[i]), 1.0)
        return max(64 * EPS * size, measurer.cancellation(i))

    def _row(self, every: list[Any], measurer: Measurer) -> list[Any]:
        inputs = len(measurer.point)
        return every[measurer.k * inputs : (measurer.k + 1) * inputs]

    def _by_input(self, claimed: Any) -> list[Any] | None:
        """A formula's input may be an array, which takes one claim for all its entries."""
        inputs = self.subject.formula.inputs if self.subject.formula else {}
        if isinstance(claimed, Mapping) and claimed.keys() >= inputs.keys():
            claimed = [claimed[name] for name in inputs]
        claimed = [claimed] if isinstance(claimed, str) else claimed
        is_one_each = isinstance(claimed, list | tuple) and len(claimed) == len(inputs)
        return list(claimed) if is_one_each and not any(map(callable, claimed)) else None

    def _parts(self, claimed: Any) -> list[Any] | None:
        """The single claims within a collection, in order. None if it is itself a single one."""
        if isinstance(claimed, Mapping):
            if missing := [name for name in self.subject.names if name not in claimed]:
                raise ValueError(
                    f"No derivative is claimed for {missing[0]}. Give one for each input."
                )
            claimed = [claimed[name] for name in self.subject.names]
        is_array_of_one = getattr(claimed, "shape", None) == ()
        if isinstance(claimed, str) or not isinstance(claimed, Iterable) or is_array_of_one:
            return None
        singles = []
        for part in claimed:
            inner = self._parts(part)
            singles += [part] if inner is None else inner
        return singles

    def _flat(self, claimed: Any, xs: Sequence[Any]) -> list[Any]:
        if type(claimed) is float:
            return [claimed]
        if type(claimed) is list and not self.subject.formula and {*map(type, claimed)} == {float}:
            return claimed
        formula = self.subject.formula
        if formula and claimed is self.claimed and (claims := self._by_input(claimed)):
            return formula.derivatives(claims, xs, len(self.subject.outputs))
        if isinstance(claimed, str):
            known = formula.known(xs) if formula else dict(zip(self.subject.names, xs, strict=True))
            return ClaimedFormula(claimed, known, (1, 1)).entries()[0]
        if callable(claimed):
            return self._flat(self.subject.call(claimed, xs), xs)
        parts = self._parts(claimed)
        return [claimed] if parts is None else [x for part in parts for x in self._flat(part, xs)]


Claim = EngineClaim | UserClaim


def _rounding_in(claim: Value | float) -> float:
    if not isinstance(claim, Value):
        return 0.0
    order = topological_order(claim)
    if can_replay(order):
        return abs(claim.data - float(Replay(order).result))
    return probe(claim, [node for node in order if not node.op]).noise
