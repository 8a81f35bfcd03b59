"""Why a layer's gradient is wrong: a table of causes, each with a test.

A test is a repair that must turn the claim into the true gradient, or a faulty backward pass that
must reproduce the claim. It returns the sentence for the learner, or None. The first to hold is
named, so the table goes from the particular to the general.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import combinations, groupby, permutations
from math import isclose, prod
from time import process_time

import numpy as np

from autograd import ops
from autograd.check.arrays import SECONDS_ALONE, Array, Arrays, Graph, Layer, Truth, largest
from autograd.check.slopes import USUAL_STEP
from autograd.check.verdicts import TOLERANCE
from autograd.derivatives import numeric_edges, sweep
from autograd.support.language import tr, tr_later
from autograd.support.notation import short
from autograd.value import Value

Backward = Callable[[Arrays, Array, str], Arrays]  # the claims: see `Given.backward`
Axes = tuple[int, ...]


class Cause(StrEnum):
    """Each is equal to its English name, which is its identifier."""

    SWAPPED = tr_later("swapped")
    TRANSPOSED = tr_later("transposed")
    SHAPE = tr_later("wrong shape")
    NOT_SUMMED = tr_later("not summed")
    WRONG_AXIS = tr_later("wrong axis")
    ZERO = tr_later("left at zero")
    NO_DOUT = tr_later("dout left out")
    FACTOR = tr_later("factor")
    PENALTY = tr_later("penalty missing")
    MEAN = tr_later("path through the mean lost")
    VARIANCE = tr_later("path through the variance lost")
    MEAN_AND_VARIANCE = tr_later("paths through the mean and the variance lost")
    DIVISOR = tr_later("path through the divisor lost")
    MASK = tr_later("mask not applied")
    ACTIVATION = tr_later("activation's derivative left out")
    OVERWRITTEN = tr_later("overwritten")

    __repr__ = str.__repr__


@dataclass
class Case:
    """One array whose claimed gradient is wrong, and all that is known of its layer."""

    name: str
    layer: Layer
    claims: Arrays
    truths: dict[str, Truth]
    graph: Graph | None
    backward: Backward | None

    def __post_init__(self) -> None:
        self.claim, self.truth = self.claims[self.name], self.truths[self.name]
        self.array, self.true = self.layer.arrays[self.name], self.truth.gradient
        self.known = np.asarray(np.isfinite(self.true))
        self.known.flat[list(self.truth.kinks)] = False

    def is_right(self, repaired: Array) -> bool:
        return fits(self.truth, repaired)

    def is_claim(self, faulty: Array, claim: Array | None = None) -> bool:
        claim = self.claim if claim is None else claim
        slack = max(self.truth.grain, 1e-7) * largest(claim)
        return faulty.shape == claim.shape and np.allclose(faulty, claim, TOLERANCE, slack)

    def multiple(self, a: Array, b: Array) -> float:
        """The k for which k·b comes nearest to a, over the entries whose gradient is known."""
        a, b = a[self.known], b[self.known]
        return float(np.vdot(a, b) / np.vdot(b, b))

    def is_claim_if(self, nodes: Collection[Value], local: Callable[[int, float], float]) -> bool:
        """Whether the claim comes of changing the local derivative on each edge of these nodes."""
        changed = set(nodes)

        def edges(node: Value) -> list[tuple[Value, float]]:
            own = enumerate(numeric_edges(node))
            return [(x, local(k, d) if node in changed else d) for k, (x, d) in own]

        if not (self.graph and changed):
            return False
        return self.is_claim(self.graph.gradients(edges)[self.name])

    @property
    def nodes(self) -> list[Value]:
        return self.graph.order if self.graph else []

    @cached_property
    def uses(self) -> list[tuple[int, float]]:
        """For each use of an entry, in the forward pass's order: the entry, and what flows back."""
        if not self.graph:
            return []
        places = {x: i for i, x in enumerate(self.graph.leaves[self.name].flat)}
        upstream = sweep(self.nodes)
        edges = ((x, d * upstream[node]) for node in self.nodes for x, d in numeric_edges(node))
        return [(places[x], part) for x, part in edges if x in places]

    @cached_property
    def terms(self) -> dict[int, Array]:
        """For as many entries as there is time for: what each output adds to the gradient."""
        step, start, terms = USUAL_STEP * self.layer.scale(self.name), process_time(), {}
        for i in np.argsort(-np.nan_to_num(np.abs(self.claim - self.true)), axis=None).tolist():
            move = self.layer.one_entry(self.name, i)
            rise = self.layer.change(move, step) - self.layer.change(move, -step)
            terms[i] = self.layer.dout * rise / (2 * step)
            if process_time() > start + SECONDS_ALONE or len(terms) * rise.size > 4_000_000:
                break
        return terms


def fits(truth: Truth, gradient: Array) -> bool:
    if gradient.shape != truth.gradient.shape:
        return False
    right, wrong = truth.compare(gradient)
    is_all_known = np.isfinite(truth.gradient).all()
    if wrong.any() or not (is_all_known or truth.kinks or truth.holds_along_directions(gradient)):
        return False
    return bool(right.any() or truth.is_confirmed_together(gradient))


def cause_of(case: Case) -> tuple[Cause, str] | None:
    is_in_shape = case.claim.shape == case.array.shape
    for cause, test in (ANY_SHAPE | SAME_SHAPE if is_in_shape else ANY_SHAPE).items():
        if sentence := test(case):
            return cause, sentence
    return None


def _sets_of_axes(array: Array) -> Iterator[Axes]:
    for count in range(1, array.ndim + 1):
        yield from combinations(range(array.ndim), count)


def _as_typed(axes: Axes) -> str:
    return f"axis={axes[0] if len(axes) == 1 else axes}"


def _summed(array: Array, axes: Axes, like: Array) -> Array:
    """With the axes of length 1 that `like` has, if that is all that they differ by."""
    total = np.asarray(array.sum(axes))
    return total.reshape(like.shape) if total.squeeze().shape == like.squeeze().shape else total


# ---- The right numbers in the wrong places


def _swapped(case: Case) -> str | None:
    for other, claim in case.claims.items():
        if other != case.name and case.is_right(claim):
            theirs = case.truths[other]
            if fits(theirs, case.claim) and not fits(theirs, claim):
                sentence = tr_later(
                    "The gradients of {name} and {other} are in each other's place."
                )
                return tr(sentence, name=case.name, other=other)
    return None


def _transposed(case: Case) -> str | None:
    claim, shape = case.claim, case.array.shape
    turned = [claim.transpose(axes) for axes in permutations(range(min(claim.ndim, 5)))
              if len(axes) == claim.ndim]  # fmt: skip
    if claim.size == case.array.size:  # a reshape in place of a transpose
        turned += [claim.reshape(shape[::-1]).T, claim.T.reshape(shape)]
    if any(map(case.is_right, turned)):
        return tr("The gradient of {name} is transposed.", name=case.name)
    for other, array in case.layer.arrays.items():
        if case.backward and array.ndim == 2 and array.shape[0] == array.shape[1]:
            with suppress(Exception):  # the user's code may refuse other numbers in any way
                again = case.backward(case.layer.arrays, case.layer.dout, other)
                if case.is_right(again[case.name]):
                    sentence = tr_later("The gradient of {name} needs {other} the other way round.")
                    return tr(sentence, name=case.name, other=other)
    return None


def _shape(case: Case) -> str | None:
    if case.claim.size == case.array.size and case.is_right(case.claim.reshape(case.array.shape)):
        sentence = tr_later("The gradient of {name} has the right numbers. Reshape it to {shape}.")
        return tr(sentence, name=case.name, shape=case.array.shape)
    return None


def _not_summed(case: Case) -> str | None:
    for axes in _sets_of_axes(case.claim):
        if case.is_right(_summed(case.claim, axes, case.array)):
            return tr(
                "The forward pass broadcasts {name}, so its gradient must be summed, with {axes}.",
                name=case.name,
                axes=_as_typed(axes),
            )
    return None


def _wrong_axis(case: Case) -> str | None:
    parts = np.array([part for _, part in case.uses])
    shapes = [a.shape for a in (case.layer.dout, *case.layer.arrays.values())]
    shapes.append((parts.size // case.array.size, case.array.size))
    unsummed = [parts.reshape(shape) for shape in shapes if prod(shape) == parts.size > 0]
    for whole in [case.layer.dout, *unsummed]:
        every = list(_sets_of_axes(whole))
        right = [axes for axes in every if case.is_right(_summed(whole, axes, case.array))]
        for axes in every if right else ():
            total = _summed(whole, axes, case.claim)
            if case.is_claim(total if total.ndim else np.full(case.claim.shape, total)):
                return tr(
                    "The gradient of {name} is summed with {used}, and needs {right}.",
                    name=case.name,
                    used=_as_typed(axes),
                    right=_as_typed(right[0]),
                )
    return None


# ---- A factor or a term left out


def _zero(case: Case) -> str | None:
    if case.claim.any():
        return None
    return tr("The gradient of {name} is all 0: nothing is passed back to it.", name=case.name)


def _no_dout(case: Case) -> str | None:
    """The claim is the same for any dout, and is the true gradient for a dout of ones."""
    layer = case.layer
    again = case.backward(layer.arrays, -layer.dout, "") if case.backward else {}
    if case.name not in again or not case.is_claim(again[case.name]):
        return None
    with_ones = Layer(layer.forward, layer.arrays, dout=1.0)
    for _ in range(3):
        v = layer.random(case.array.shape) * layer.scale(case.name)
        if not case.truth.mismatch(case.claim, v, with_ones.slope_along({case.name: v})) <= 0:
            return None
    return tr("The gradient of {name} is not multiplied by dout.", name=case.name)


def _factor(case: Case) -> str | None:
    k, name = case.multiple(case.claim, case.true), case.name
    if not (np.isfinite(k) and k and case.is_right(case.claim / k)):
        return None
    ratio = max(abs(k), 1 / abs(k))
    is_whole = isclose(ratio, round(ratio), rel_tol=TOLERANCE)
    if not is_whole and np.count_nonzero(case.true[case.known]) < 2:
        return None  # any one number is some multiple of any other
    if isclose(k, -1, rel_tol=TOLERANCE):
        return tr("The gradient of {name} has the wrong sign: a factor of −1.", name=name)
    if abs(k) < 1 and is_whole and k > 0:
        sentence = tr("The gradient of {name} is {k} times too small.", name=name, k=round(ratio))
    else:
        sentence = tr("The gradient of {name} is {k} times the true one.", name=name, k=short(k, 4))
    first = next(iter(case.layer.arrays.values()))
    if is_whole and first.ndim > 1 and round(ratio) == len(first) > 2:
        size = tr("The batch has {n} examples: compare a sum with a mean.", n=len(first))
        return f"{sentence} {size}"
    return sentence


def _penalty(case: Case) -> str | None:
    if case.layer.output.size > 1 or case.known.sum() < 3:
        return None
    for term, written in ((case.array, case.name), (np.sign(case.array), f"sign({case.name})")):
        k = case.multiple(case.true - case.claim, term)
        if np.ptp(term) and case.is_right(case.claim + k * term):
            return tr(
                "The gradient of {name} is right once {term} is added: the penalty's term is "
                "missing, or has the wrong size.",
                name=case.name,
                term=f"{short(k, 4)}·{written}",
            )
    return None


def _mask(case: Case) -> str | None:
    is_shut = np.abs(case.true) + case.truth.error <= TOLERANCE / 10 * largest(case.true)
    masked = np.where(is_shut & (np.abs(case.true) <= case.truth.error), 0.0, case.claim)
    kept = masked[case.known].any() and (masked != case.claim).any()
    k = case.multiple(case.true, masked) if np.count_nonzero(masked) > 2 else 1.0  # dropout's 1/p
    is_repaired = kept and k > 0 and not case.truth.compare(k * masked)[1].any()
    if is_repaired or _skips(case, _is_gate):
        return tr(
            "The gradient of {name} flows through entries that the forward pass shut off. Apply "
            "the same mask on the way back.",
            name=case.name,
        )
    return None


def _is_gate(node: Value) -> bool:
    """max(x, 0), or x times an entry of a mask."""
    constants = [x for x in node.operands if not isinstance(x, Value)]
    if node.op is ops.mul:
        return constants in ([0.0], [1.0])
    return node.op is ops.relu or (node.op is ops.maximum and bool(constants))


def _activation(case: Case) -> str | None:
    if _skips(case, lambda node: node.op in (ops.tanh, ops.sigmoid)):
        sentence = tr_later("The gradient of {name} lacks the derivative of the activation.")
        return tr(sentence, name=case.name)
    return None


def _skips(case: Case, is_kind: Callable[[Value], bool]) -> bool:
    """Whether the claim passes straight through all such nodes, or through one array of them."""
    runs = [list(run) for wanted, run in groupby(case.nodes, is_kind) if wanted]
    choices = [[node for run in runs for node in run], *(runs if 1 < len(runs) <= 12 else [])]
    return any(case.is_claim_if(nodes, lambda k, d: 1.0) for nodes in choices)


# ---- A path lost


def _loses(case: Case, mean: bool, variance: bool) -> bool:
    """Whether the claim treats these statistics of a batch as constants."""
    averages = [node for node in case.nodes if _is_average(node)]
    means = [node for node in averages if not _is_of_squares(node)]
    variances = [node for node in averages if _is_of_squares(node)]
    subtracted = {node.operands[1] for node in case.nodes if node.op is ops.sub}
    means = [node for node in means if node in subtracted]
    if (mean and not means) or (variance and not variances):
        return not case.graph and _lacks_projection(case, mean, variance)
    lost = (means if mean else []) + (variances if variance else [])
    return case.is_claim_if(lost, lambda k, d: 0.0)


def _is_average(node: Value) -> bool:
    is_scaled = node.op in (ops.div, ops.mul) and len(node.parents) == 1
    return is_scaled and node.parents[0].op is ops.add and 0 < node.local_grads[0] < 1


def _is_of_squares(average: Value) -> bool:
    last = average.parents[0].parents[-1]
    is_product = last.op is ops.mul and len(last.parents) == 2
    return last.op is ops.power or (is_product and last.parents[0].data == last.parents[1].data)


def _lacks_projection(case: Case, mean: bool, variance: bool) -> bool:
    """With no graph, a repair: those paths take away the gradient's parts along 1 and along x̂."""
    for axes in _sets_of_axes(case.array):
        repaired = case.claim - case.claim.mean(axes, keepdims=True) if mean else case.claim
        if variance:
            x = case.array - case.array.mean(axes, keepdims=True)
            squares = (x * x).sum(axes, keepdims=True)
            lost = ((repaired - case.true) * x).sum(axes, keepdims=True)
            whole = (repaired * x).sum(axes, keepdims=True)
            # The two differ by the ε that is added to the variance.
            if x.size < 4 * squares.size or not np.allclose(lost, whole, 0.05):
                continue
            repaired = repaired - x * lost / squares
        if case.is_right(repaired):
            return True
    return False


def _statistics(sentence: str, *, mean: bool, variance: bool) -> Callable[[Case], str | None]:
    return lambda case: tr(sentence, name=case.name) if _loses(case, mean, variance) else None


def _divisor(case: Case) -> str | None:
    quotients = [node for node in case.nodes if node.op is ops.div and len(node.parents) == 2]
    powers = [node.parents[0] for node in case.nodes if node.op is ops.exp]
    shifts = [node for node in powers if node.op is ops.sub]  # by the largest score
    if quotients and case.is_claim_if(quotients + shifts, lambda k, d: 0.0 if k else d):
        return tr(
            "The gradient of {name} treats a divisor as a constant, as if softmax's sum did not "
            "depend on each score.",
            name=case.name,
        )
    return None


def _overwritten(case: Case) -> str | None:
    if _keeps_some_uses(case) or _keeps_one_turn(case):
        return tr(
            "An entry of {name} is used several times, and its gradient keeps only part of the "
            "sum. Add the parts up, with += or np.add.at, and do not overwrite them.",
            name=case.name,
        )
    return None


def _keeps_some_uses(case: Case) -> bool:
    """Whether each entry has only its first few uses or its last few, as of one step in time."""
    parts = defaultdict(list)
    for i, part in case.uses:
        parts[i].append(part)
    most = max(map(len, parts.values()), default=0)
    for side in (1, -1):
        table = np.zeros((case.array.size, most))
        for i, own in parts.items():
            table[i, : len(own)] = own[::side]
        sums = table.cumsum(axis=1).T[:-1]
        if any(case.is_claim(kept.reshape(case.array.shape)) for kept in sums):
            return True
    return False


def _keeps_one_turn(case: Case) -> bool:
    """Whether, of a loop over some axes of the output, only the last turn to reach it counts."""

    def kept(terms: Array, looped: Axes, end: int) -> float:
        turns = terms.sum(tuple(set(range(terms.ndim)) - set(looped))).ravel()
        reached = turns[np.abs(turns) > 1e-8 * largest(case.true)]
        return float(reached[end]) if reached.size else 0.0

    return any(
        case.is_claim(
            np.array([kept(terms, looped, end) for terms in case.terms.values()]),
            case.claim.ravel()[list(case.terms)],
        )
        for looped in _sets_of_axes(case.layer.output)
        for end in (-1, 0)
    )


ANY_SHAPE: dict[Cause, Callable[[Case], str | None]] = {
    Cause.SWAPPED: _swapped,
    Cause.SHAPE: _shape,
    Cause.TRANSPOSED: _transposed,
    Cause.NOT_SUMMED: _not_summed,
    Cause.WRONG_AXIS: _wrong_axis,
}
SAME_SHAPE: dict[Cause, Callable[[Case], str | None]] = {
    Cause.ZERO: _zero,
    Cause.NO_DOUT: _no_dout,
    Cause.FACTOR: _factor,
    Cause.PENALTY: _penalty,
    Cause.MEAN: _statistics(
        tr_later("The mean depends on {name} too, and the path through it is lost."),
        mean=True,
        variance=False,
    ),
    Cause.VARIANCE: _statistics(
        tr_later("The variance depends on {name} too, and the path through it is lost."),
        mean=False,
        variance=True,
    ),
    Cause.MEAN_AND_VARIANCE: _statistics(
        tr_later("The mean and the variance depend on {name} too, and both paths are lost."),
        mean=True,
        variance=True,
    ),
    Cause.DIVISOR: _divisor,
    Cause.MASK: _mask,
    Cause.ACTIVATION: _activation,
    Cause.OVERWRITTEN: _overwritten,
}
