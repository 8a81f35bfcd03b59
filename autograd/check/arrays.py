"""The true gradient of a function of arrays, and the verdict on a claimed one.

A layer has many outputs, so we check the one number Σ dout·output, whose gradient is what the
backward pass should give for that `dout`. NumPy code mostly runs unchanged on arrays of `Value`s,
and the engine then gives that gradient exactly. Otherwise it is measured, as in `directions.py`:
along a random direction, and entry by entry if that shows a mismatch.
"""

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import pairwise
from math import inf, isfinite, nan
from time import process_time
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from autograd.check.measurer import VariesError
from autograd.check.slopes import (
    EPS,
    RUNG,
    Kink,
    Line,
    Probe,
    Rung,
    Slope,
    bending,
    climb,
    ladder,
    rung_at,
)
from autograd.check.user_state import ArrayOfValues
from autograd.check.verdicts import TOLERANCE, ZERO, Verdict
from autograd.derivatives import Edges, numeric_edges, sweep
from autograd.functions import dot
from autograd.support.faults import UndefinedError
from autograd.support.language import tr
from autograd.value import Value, data_of, topological_order

Array = NDArray[Any]
Arrays = dict[str, Array]

FEWEST_ALONE, SECONDS_ALONE = 6, 1.0  # for measuring the entries of one array, after a mismatch
FINEST, USUAL, COARSEST = 2.0**-47, 2.0**-26, 2.0**-2  # steps, as shares of a typical entry
SINGLE = float(np.finfo(np.float32).eps)


def named_array(name: str, numbers: ArrayLike) -> Array:
    """An array of `Value`s named W[1,1], W[1,2], …, so that the layers view draws one box.

    Given an array that was computed from `Value`s, it names those.

    >>> W = named_array("W", [[1, 2], [3, 4]])
    >>> (W @ [5, 6]).sum().backward()
    >>> W[0, 1].label, gradient_of(W).tolist()
    ('W[1,2]', [[5.0, 6.0], [5.0, 6.0]])
    """
    array = np.array(numbers, dtype=object)
    taken = set()
    for index, x in np.ndenumerate(array):
        if not isinstance(x, Value):
            x = Value(x)
        elif x.label or x in taken:  # it has a name already, which it keeps
            x = +x
        taken.add(x)
        place = ",".join(str(i + 1) for i in index)
        array[index] = x.named(f"{name}[{place}]" if index else name)
    return array.view(ArrayOfValues)


def gradient_of(array: ArrayLike) -> Array:
    """The `.grad` of each `Value` in an array, as an array of floats of the same shape."""
    nodes = np.asarray(array, dtype=object)
    if not all(isinstance(x, Value) for x in nodes.flat):
        raise TypeError("gradient_of takes an array of Values. Make one with named_array.")
    return np.array([x.grad for x in nodes.flat], float).reshape(nodes.shape)


def precision_of(*arrays: Array) -> float:
    """The relative rounding error of the coarsest of these arrays."""
    return max([EPS, *(float(np.finfo(a.dtype).eps) for a in arrays if a.dtype.kind == "f")])


def largest(array: Array) -> float:
    return float(np.abs(array).max(initial=0.0, where=np.isfinite(array)))


def typical(array: Array) -> float:
    """The root mean square."""
    return float(np.sqrt(np.vdot(array, array) / array.size))


class Layer:
    """The number Σ dout·forward(arrays), as a function of arrays of floats."""

    def __init__(
        self, forward: Callable[[Arrays], Array], arrays: Arrays, dout: ArrayLike | None = None
    ) -> None:
        self.forward, self.arrays = forward, arrays
        self.rng = np.random.default_rng(20_011)  # not a seed that the user's arrays came from
        output = forward(arrays)
        if output.dtype.kind not in "fiub" or not output.size:
            raise TypeError("The function must return real numbers: a loss, or an array.")
        self.precision, self.output = precision_of(output), output.astype(float)
        if not np.isfinite(self.output).all():
            raise UndefinedError(tr("The output is not finite at this point. Check it at another."))
        self.dout = self.random(output.shape) if dout is None else np.full(output.shape, dout)

    def random(self, shape: tuple[int, ...]) -> Array:
        """Numbers of both signs, with none so near 0 that it would hide an entry."""
        numbers = self.rng.uniform(-1, 1, shape)
        return np.asarray(numbers + np.copysign(0.5, numbers))

    def change(self, moves: Arrays, t: float) -> Array:
        """How the output changes when some arrays move. NaN where it is undefined."""
        moved = {name: np.asarray(self.arrays[name] + t * v) for name, v in moves.items()}
        try:
            return np.asarray(self.forward(self.arrays | moved) - self.output)
        except (ArithmeticError, ValueError):
            return np.full(self.output.shape, nan)

    def line(self, moves: Arrays) -> Line:
        def at(t: float) -> Probe | None:
            value = float(np.vdot(self.dout, self.change(moves, t)))
            return Probe(value, self.centre.noise) if isfinite(value) else None

        return at

    @cached_property
    def roughness(self) -> float:
        """The rounding in an output, as its third differences show it. It may be hidden inside."""
        moves = {name: self.random(a.shape) * a for name, a in self.arrays.items()}
        changes = [self.change(moves, k * 2 * SINGLE) for k in range(1, 5)]
        jitter = np.abs(np.diff([0 * self.output, *changes], 3, axis=0)).max(axis=0)
        ranked = np.sort(np.nan_to_num(jitter), axis=None)
        return float(ranked[int(0.9 * ranked.size)])  # the rest may have crossed a kink

    @cached_property
    def centre(self) -> Probe:
        each = 8 * self.precision * typical(self.output) + 2 * self.roughness
        return Probe(0.0, each * float(np.linalg.norm(self.dout)))

    def require_repeatable(self, times: int) -> None:
        for _ in range(times):
            if largest(self.change({}, 0.0)) > 64 * self.precision * largest(self.output):
                raise VariesError

    def slope_along(self, moves: Arrays, enough: float = 0.0) -> Slope:
        return self.sharpest(self.line(moves), enough)

    def rungs(self, line: Line, first: float = FINEST) -> Iterator[Rung]:
        return ladder(line, 0.0, self.centre, first, COARSEST)

    def sharpest(self, line: Line, enough: float, first: float = USUAL) -> Slope:
        """The slope by the best step, or by the first whose error is small enough."""
        best, is_bent = Slope(0.0, inf, first), True
        for fine, coarse in pairwise(self.rungs(line, first)):
            error = fine.rounding + bending(fine, coarse)
            if error > best.error:
                break
            best, is_bent = Slope(fine.centred, error, fine.step), error > 4 * fine.rounding
            if error <= enough:
                return best
        if is_bent and first == USUAL:  # in a deep network, kinks may be nearer than that step
            return self.sharpest(line, enough, FINEST)
        return best

    def scale(self, name: str) -> float:
        return typical(self.arrays[name]) or 1.0

    def one_entry(self, name: str, i: int, size: float = 1.0) -> Arrays:
        move = np.zeros(self.arrays[name].shape)
        move.flat[i] = size
        return {name: move}


class Graph:
    """The layer run on `Value`s. It raises an error if the code cannot take them."""

    def __init__(self, layer: Layer, arrays: Arrays) -> None:
        leaf = np.frompyfunc(Value, 1, 1)
        self.leaves: Arrays = {
            name: np.asarray(leaf(a), object).view(ArrayOfValues) for name, a in arrays.items()
        }
        outputs = layer.forward(self.leaves)
        self.output = np.reshape([data_of(y) for y in outputs.flat], layer.output.shape)
        self.order = topological_order(dot(layer.dout.ravel().tolist(), outputs.flat))

    def gradients(self, edges: Edges = numeric_edges) -> Arrays:
        """By the backward pass, or by a faulty one that sees other edges."""
        found = sweep(self.order, edges)
        return {
            name: np.reshape([found.get(x, 0.0) for x in leaves.flat], leaves.shape)
            for name, leaves in self.leaves.items()
        }


def graph_of(layer: Layer, arrays: Arrays) -> Graph | None:
    """None unless the code runs on `Value`s, and gives the output that it gives on floats."""
    try:
        with warnings.catch_warnings(action="ignore"):
            graph = Graph(layer, arrays)
    except Exception:  # the user's code may refuse a Value in any way
        return None
    close = max(1e-9, 256 * layer.precision) * largest(layer.output)
    is_same = arrays is not layer.arrays or np.abs(graph.output - layer.output).max() <= close
    return graph if is_same else None


@dataclass
class Truth:
    """What is known of one array's gradient. An entry that was not measured is NaN."""

    gradient: Array
    error: Array
    precision: float  # of the claim
    overall: float  # the size of the layer's largest gradient, which rounding is a share of
    kinks: dict[int, Kink | None] = field(default_factory=dict)
    directions: list[tuple[Array, Slope]] = field(default_factory=list)

    @property
    def grain(self) -> float:
        """What rounding can do to a claim, as a share of the numbers that it was summed from."""
        return max(256 * self.precision, 1e-12)

    def compare(self, claim: Array) -> tuple[Array, Array]:
        """Which entries are right, and which are wrong. The rest cannot be told."""
        top, swamp = largest(self.gradient), self.grain * self.overall
        difference = np.abs(np.where(np.isfinite(claim), claim, inf) - self.gradient)
        is_zero = top <= 1e-12 * self.overall + 2 * largest(self.error)  # all its paths cancel
        floor = swamp if is_zero else self.grain * top
        allowed = TOLERANCE * np.abs(self.gradient) + 2 * self.error
        is_sharp = self.error <= max(TOLERANCE * top, ZERO * self.overall if is_zero else 0.0)
        is_sharp &= self.grain <= TOLERANCE  # float16 has too few digits to be called correct
        right = np.asarray((difference <= allowed + floor) & is_sharp)
        wrong = np.asarray(difference > allowed + max(floor, swamp))
        wrong.flat[list(self.kinks)] = False
        return right, wrong

    def mismatch(self, claim: Array, v: Array, slope: Slope) -> float:
        """Along a direction: what is left after all that errors and rounding account for."""
        rounding = self.grain * (typical(claim) + self.overall / 16) * float(np.linalg.norm(v)) / 4
        return abs(float(np.vdot(claim, v)) - slope.value) - slope.error - rounding

    def bound(self) -> float:
        """The largest error in one entry that the directions might not show."""
        return min((2 * s.error / np.abs(v).min() for v, s in self.directions), default=inf)

    def holds_along_directions(self, claim: Array) -> bool:
        holds = (self.mismatch(claim, v, slope) <= 0 for v, slope in self.directions)
        return claim.shape == self.gradient.shape and all(holds)

    def verdict(self, claim: Array) -> Verdict:
        if claim.shape != self.gradient.shape:
            return Verdict.WRONG
        right, wrong = self.compare(claim)
        if wrong.any():
            return Verdict.WRONG
        if right.all() or self.is_confirmed_together(claim):
            return Verdict.CORRECT
        return Verdict.KINK if self.kinks else Verdict.INCONCLUSIVE

    def is_confirmed_together(self, claim: Array) -> bool:
        loosest = max(TOLERANCE * largest(claim), ZERO * ZERO * self.overall)
        is_sharp = self.bound() <= loosest and self.grain <= TOLERANCE
        return is_sharp and self.holds_along_directions(claim)


def exact_truths(
    layer: Layer, graph: Graph, claims: Mapping[str, Array], precision: float
) -> dict[str, Truth] | None:
    """The engine's gradients. None if they are not finite, or if a measurement refutes them."""
    gradients = graph.gradients()
    moves = {name: layer.random(a.shape) * layer.scale(name) for name, a in layer.arrays.items()}
    expected = sum(float(np.vdot(gradients[name], v)) for name, v in moves.items())
    slope = layer.slope_along(moves, TOLERANCE * abs(expected))
    if not abs(expected - slope.value) <= 32 * slope.error + TOLERANCE * abs(expected):
        return None
    overall = max(map(largest, [layer.dout, *gradients.values()]))
    truths = {n: Truth(g, np.zeros(g.shape), precision, overall) for n, g in gradients.items()}
    if any(truths[name].verdict(claim) is not Verdict.CORRECT for name, claim in claims.items()):
        for nearby in _gradients_nearby(layer, max(2.0**-40, 4 * precision)):
            for name, truth in truths.items():
                jumps = np.flatnonzero(truth.compare(nearby[name])[1])
                truth.kinks |= dict.fromkeys(jumps.tolist())
        for name, claim in claims.items():
            _find_ties(layer, name, truths[name], claim)
    return truths


def _find_ties(layer: Layer, name: str, truth: Truth, claim: Array) -> None:
    """Of many that tie for a maximum, a few nudges do not let each win. So measure them alone."""
    if truth.kinks and claim.shape == truth.gradient.shape:
        for i in np.flatnonzero(truth.compare(claim)[1]).tolist():
            found = _measure_alone(layer, name, i, largest(truth.gradient))
            if not isinstance(found, Kink):
                return  # this one is wrong, whatever the rest are
            truth.kinks[i] = found


def _gradients_nearby(layer: Layer, share: float) -> Iterator[Arrays]:
    """On a kink the engine follows one branch. The others show a hair's breadth away."""
    for _ in range(3):
        moves = {n: layer.random(a.shape) * (share * a + 1e-40) for n, a in layer.arrays.items()}
        for side in (-1, 1):
            moved = {name: a + side * moves[name] for name, a in layer.arrays.items()}
            if graph := graph_of(layer, moved):
                yield graph.gradients()


def measured_truths(
    layer: Layer, claims: Mapping[str, Array], precision: float
) -> dict[str, Truth]:
    """The slopes along a few random directions for each array, or one if that settles it."""
    if layer.roughness > SINGLE / 64 * typical(layer.output):  # it rounds to float32 inside
        precision = max(precision, SINGLE)
    overall = max(map(largest, [layer.dout, *claims.values()]))
    truths = {}
    for name, claim in claims.items():
        shape = layer.arrays[name].shape
        truth = truths[name] = Truth(np.full(shape, nan), np.full(shape, nan), precision, overall)
        for _ in range(3):
            v = layer.random(shape) * layer.scale(name)
            enough = TOLERANCE / 64 * largest(claim) * layer.scale(name)
            truth.directions.append((v, layer.slope_along({name: v}, enough)))
            if truth.is_confirmed_together(claim):
                break
    return truths


def narrow_down(layer: Layer, name: str, truth: Truth, claim: Array) -> None:
    """Measure entries alone: the likeliest to be wrong, and then all that there is time for."""
    array, start = layer.arrays[name], process_time()
    suspects: list[int] = []
    if claim.shape == array.shape:
        suspects = np.flatnonzero(~np.isfinite(claim))[:1].tolist() or [
            _suspect(layer, name, claim, *truth.directions[0])
        ]
    for count, i in enumerate(dict.fromkeys([*suspects, *layer.rng.permutation(array.size)])):
        if count >= FEWEST_ALONE and process_time() > start + SECONDS_ALONE:
            break
        match _measure_alone(layer, name, i, largest(claim)):
            case Kink() as kink:
                truth.kinks[int(i)] = kink
            case Slope(value, error) if isfinite(error):
                truth.gradient.flat[i], truth.error.flat[i] = value, error


def _measure_alone(layer: Layer, name: str, i: int, size: float) -> Slope | Kink:
    """One entry's slope, to a few digits more than a gradient of this size needs."""
    scale = layer.scale(name)
    line = cache(layer.line(layer.one_entry(name, i, scale)))
    slope = layer.sharpest(line, 1e-3 * TOLERANCE * size * scale)
    kink = None if slope.is_sharp else climb(layer.rungs(line, slope.step / RUNG))
    if isinstance(kink, Kink) and abs(kink.right - kink.left) < 4 * slope.error:
        return Kink(kink.left / scale, kink.right / scale, kink.step * scale)
    return Slope(slope.value / scale, slope.error / scale, slope.step * scale)


def _suspect(layer: Layer, name: str, claim: Array, v: Array, whole: Slope) -> int:
    """Halve the entries, keeping the half with the greater mismatch, until one is left."""

    def trouble(entries: range) -> float:
        part = np.zeros(v.shape)
        part.flat[entries.start : entries.stop] = v.flat[entries.start : entries.stop]
        rung = rung_at(layer.line({name: part}), 0.0, layer.centre, whole.step)
        expected = float(np.vdot(claim, part))
        return abs(rung.left - expected) + abs(rung.right - expected) if rung else inf

    entries = range(v.size)
    while len(entries) > 1:
        entries = max(entries[: len(entries) // 2], entries[len(entries) // 2 :], key=trouble)
    return entries[0]
