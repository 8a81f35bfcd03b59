"""Measuring the slopes of one output at one point, by the cheapest means that can be trusted.

The engine's slope enters no measurement and no error bound. When it disagrees with one, that is
only a reason to measure again, more carefully.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from math import isclose, isfinite, nan

from autograd.check.precise import Replay, can_replay
from autograd.check.slopes import (
    EPS,
    USUAL_STEP,
    Kink,
    Line,
    Measurement,
    Obstacle,
    Probe,
    Rung,
    climb,
    finest_step,
    glance,
    is_rough,
    ladder,
)
from autograd.check.subject import Subject
from autograd.check.verdicts import TOLERANCE
from autograd.derivatives import numeric_edges, sweep
from autograd.graph import outline
from autograd.value import Value, topological_order


class VariesError(Exception):
    """The function gave two different values at one point."""


class Measurer:
    """Output k of the subject, at its own point or at another."""

    def __init__(self, subject: Subject, k: int, point: Sequence[float] | None = None) -> None:
        self.subject, self.k, self.point = subject, k, list(point or subject.point)
        graph = subject.run(point) if point else (subject.inputs, subject.outputs)
        self.inputs, self.output = graph[0], graph[1][k]
        self.order = topological_order(self.output)
        self._graph = graph
        self._replays: dict[int, Replay | None] = {}  # by input
        self._seen: list[tuple[Sequence[float], Probe]] = []

    @cached_property
    def centre(self) -> Probe:
        return self.subject.probe(self._graph, self.k)

    @cached_property
    def engine(self) -> list[float]:
        """The backward pass's gradient, where there is a graph to take it from."""
        slopes = sweep(self.order)
        return [nan if self.subject.opaque else slopes.get(x, 0.0) for x in self.inputs]

    @cached_property
    def edges(self) -> int:
        return sum(len(node.parents) for node in self.order)

    @property
    def work(self) -> int:
        """About what it costs to measure each slope alone: inputs times edges."""
        return len(self.point) * max(self.edges, len(self.point))

    def cancellation(self, i: int) -> float:
        """What rounding can leave in the engine's slope when its paths cancel."""
        size = self._path_sizes.get(self.inputs[i], 0.0)
        return 64 * EPS * size if isfinite(size) else 0.0

    @cached_property
    def _path_sizes(self) -> dict[Value, float]:
        return sweep(self.order, lambda node: [(x, abs(d)) for x, d in numeric_edges(node)])

    def moved(self, i: int, x: float) -> list[float]:
        return [*self.point[:i], x, *self.point[i + 1 :]]

    def evaluate(self, point: Sequence[float], rough: bool = False) -> Probe | None:
        """None where the function is undefined. `rough` borrows the centre's rounding error."""
        try:
            if rough:
                return Probe(self.subject.run(point)[1][self.k].data, self.centre.noise)
            with self.subject.standing_at(point):
                found = self.subject.probe(self.subject.run(point), self.k)
        except (ArithmeticError, ValueError):
            return None
        self._seen.append((point, found))
        return found

    def line(self, i: int, rough: bool = False) -> Line:
        return lambda x: self.evaluate(self.moved(i, x), rough)

    def rungs(self, i: int, top: float = 1.0) -> Iterator[Rung]:
        x = self.point[i]
        first = 2.0**-29 * (abs(x) or 1.0) if self.subject.opaque else finest_step(x)
        return ladder(self.line(i), x, self.centre, first, top * max(abs(x), 1.0))

    def measure(self, i: int) -> Measurement:
        for slope in glance(self.line(i, rough=True), self.point[i], self.centre, self.engine[i]):
            if slope.is_sharp and isclose(slope.value, self.engine[i], rel_tol=TOLERANCE / 10):
                return slope
        if replay := self.replay_for(i):
            return replay.measure(self.inputs[i])
        found = climb(self.rungs(i))
        if isinstance(found, Kink) and is_rough(self.line(i), self.point[i], found):
            return Obstacle.ROUNDING
        return found

    def replay_for(self, i: int) -> Replay | None:
        if i not in self._replays:
            x = self.point[i]
            steps = {USUAL_STEP * (abs(x) or 1.0), USUAL_STEP * max(abs(x), 1.0)}
            around = (self.moved(i, x + side * step) for step in steps for side in (-1, 1))
            self._replays[i] = self.replay(around)
        return self._replays[i]

    def replay(self, neighbours: Iterable[Sequence[float]]) -> Replay | None:
        """The graph with many digits, if it is the whole function as far as these points."""
        if self._replay and self.subject.is_code and not all(map(self._same_graph, neighbours)):
            return None
        return self._replay

    @cached_property
    def _replay(self) -> Replay | None:
        with suppress(ArithmeticError, ValueError):  # defined in floats only thanks to rounding
            if not self.subject.opaque and can_replay(self.order):
                return Replay(self.order)
        return None

    def _same_graph(self, point: Sequence[float]) -> bool:
        """An `if` or a use of `.data` shows as another graph nearby."""
        try:
            inputs, outputs = self.subject.run(point)
        except (ArithmeticError, ValueError):
            return True
        return outline([outputs[self.k]], inputs) == self.outline

    @cached_property
    def outline(self) -> list[object]:
        return outline([self.output], self.inputs)

    def require_repeatable(self, times: int) -> None:
        """Go back to the centre so many times, and once to each point that a ladder visited."""
        visits, self._seen = [(self.point, self.centre)] * times + self._seen, []
        for point, first in visits if self.subject.is_code else ():
            again = self.evaluate(point, rough=True)
            if again is None or abs(again.value - first.value) > 4 * first.noise:
                raise VariesError
