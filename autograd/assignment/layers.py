"""The layers assignment: a student's own gradient check, three layers and a network, in NumPy.

Each stage is a few parts of equal worth. Gradients are held to our forward pass, and the network is
lent right layers in place of wrong ones, so that a bug costs only the part that it is in.
"""

import ast
import dis
import inspect
import io
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, Self

import numpy as np

from autograd.assignment.accidents import ACCIDENTS, described, time_limit
from autograd.assignment.topic import Mark, Report, Topic, UnmarkableError, Work, stages_up_to
from autograd.check.arrays import Array, Arrays
from autograd.check.gradcheck import gradcheck
from autograd.check.layers import check_layer
from autograd.check.report import Report as GradientReport
from autograd.support.language import tr, tr_later
from autograd.support.notation import short
from autograd.support.text_table import Table

SECONDS_A_PART = 1.0
NOT_ALLOWED = {"autograd", "jax", "keras", "scipy", "sklearn", "tensorflow", "torch"}
Names = dict[str, Any]


class Stage(StrEnum):
    MEASURE = tr_later("numerical gradient")
    COMPARE = tr_later("a check")
    DENSE = tr_later("dense")
    RELU = tr_later("relu")
    SOFTMAX = tr_later("softmax loss")
    NETWORK = tr_later("a network")

    __repr__ = str.__repr__


class Bug(StrEnum):
    """Besides these, a wrong gradient has its cause from `check/causes.py`."""

    NOT_WRITTEN = tr_later("not written yet")
    ERROR = tr_later("stops with an error")
    H_FOR_2H = tr_later("h for 2h")
    ONE_SIDED = tr_later("one-sided difference")
    NOT_PUT_BACK = tr_later("input not put back")
    INTEGERS = tr_later("integer array")
    LENIENT = tr_later("passes a wrong gradient")
    FALSE_ALARM = tr_later("fails a right gradient")
    VALUE = tr_later("wrong value")
    OVERFLOW = tr_later("overflow")
    INPUT_CHANGED = tr_later("input changed")
    GRADIENT = tr_later("wrong gradient")

    __repr__ = str.__repr__


class Fault(NamedTuple):
    function: str
    bug: str
    evidence: str = ""
    table: Sequence[Any] = ()  # what a `Table` is made from, so that it can be sent as JSON


@dataclass(repr=False, kw_only=True)
class LayersReport(Report):
    faults: list[Fault] = field(default_factory=list)

    def heading(self) -> str:
        return tr(
            "Layers check: {n} of {total} stages passed", n=self.passed, total=len(self.stages)
        )

    def findings(self) -> list[str]:
        return list(dict.fromkeys(map(_title, self.faults)))

    def evidence(self) -> list[str | Table]:
        lines: list[str | Table] = []
        for fault in self.faults:
            lines += ["", _title(fault), *(f"    {line}" for line in fault.evidence.splitlines())]
            lines += [Table(*fault.table)] if fault.table else []
        return lines

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return super().from_json(data | {"faults": [Fault(*fault) for fault in data["faults"]]})


def _title(fault: Fault) -> str:
    return tr("{method}: {bug}", method=fault.function, bug=tr(fault.bug))


class Slip(NamedTuple):
    """What one part found, and the share of that part's mark that is still earned."""

    bug: str
    evidence: str = ""
    credit: float = 0.0
    table: Sequence[Any] = ()


def _numbers(*shapes: tuple[int, ...]) -> list[Array]:
    rng = np.random.default_rng(7)
    return [rng.normal(size=shape) for shape in shapes]


def _same(got: Any, right: Any, within: float = 1e-6) -> bool:
    fits = got is not None and np.shape(got) == np.shape(right)
    return fits and np.allclose(got, right, rtol=within, atol=within)


def _is_finite(x: Any) -> bool:
    return x is not None and bool(np.all(np.isfinite(x)))


# ---- The student's own check

_CALL_F = tr_later("Call f on each side of x, and return the slopes.")
_USE_FLOATS = tr_later("An array of integers cannot hold x + h, or a slope. Work on floats.")


def _measure(names: Names, x: Array) -> tuple[Any, list[Array]]:
    """Their gradient of Σx³, and every point at which they asked for its value."""
    points = []

    def cubes(at: Array) -> Any:
        points.append(np.array(at, float))
        return np.sum(at**3)

    return names["numerical_gradient"](cubes, x), points


def _slopes(names: Names) -> Slip | None:
    within = 0.01 if _centred(names) or _puts_back(names) else 1e-6  # those are paid for apart
    for x in _numbers((2, 3), (4,), (2, 1, 2)):
        got, right = _measure(names, x.copy())[0], 3 * x**2
        if np.asarray(got).dtype.kind == "i":
            return Slip(Bug.INTEGERS, tr(_USE_FLOATS))
        if _same(got, 2 * right, 0.01):
            hint = tr("Each slope is twice the true one. The points x − h and x + h are 2h apart.")
            return Slip(Bug.H_FOR_2H, hint)
        if not _same(got, right, within):
            hint = tr("For the sum of x³, the gradient should be 3x², in the shape of x.")
            return Slip(Bug.VALUE, hint)
    return None


def _centred(names: Names) -> Slip | None:
    got, points = _measure(names, np.array([1.0]))
    if got is None or not points:
        return Slip(Bug.VALUE, tr(_CALL_F))
    if not np.min(points) < 1 < np.max(points):
        hint = tr("f is called on one side of x only. Step both ways: the error then falls as h².")
        return Slip(Bug.ONE_SIDED, hint)
    return None


def _puts_back(names: Names) -> Slip | None:
    (x,) = _numbers((2, 3))
    given = x.copy()
    got, points = _measure(names, given)
    if got is None or not points:
        return Slip(Bug.VALUE, tr(_CALL_F))
    if any(np.sum(np.abs(point - x) > 1e-14) > 1 for point in points) or not np.allclose(
        given, x, 0, 1e-14
    ):
        hint = tr("An entry stays moved after its slope is measured. Give it back its old value.")
        return Slip(Bug.NOT_PUT_BACK, hint)
    return None


def _takes_integers(names: Names) -> Slip | None:
    x = np.array([1, 2, 3])
    as_floats = _measure(names, x.astype(float))[0]
    if as_floats is None or not np.any(as_floats):
        return Slip(Bug.VALUE, tr(_CALL_F))
    try:
        if _same(_measure(names, x)[0], as_floats):
            return None
    except TypeError:  # as for x += h
        pass
    return Slip(Bug.INTEGERS, tr(_USE_FLOATS))


def _compares(names: Names) -> Slip | None:
    """A check that always says the same earns nothing."""
    (g,) = _numbers((20, 20))
    first = np.arange(g.size).reshape(g.shape) == 0
    # Both are clear of a millionth, whether of one entry or of the two together.
    g, close, off = np.where(first, 1.0, g), 1 + 2e-7 * np.sign(g), 1 + 5e-6 * first
    small, mixed = 1e-8 * g, np.where(first, 1e-3, 1e3 * g)
    right = [
        (g * close, g, tr("It fails gradients that agree to one part in five million.")),
        (1e8 * g * close, 1e8 * g, tr("It fails large gradients that agree just as well.")),
        (g * ~first, g * ~first, tr("It fails equal gradients that hold a 0.")),
    ]
    wrong = [
        (2 * g, g, tr("It passes a gradient that is twice too large.")),
        (-np.abs(g), np.abs(g), tr("It passes a gradient with the wrong sign.")),
        (g * off, g, tr("It passes one entry of 400 that is off by five parts in a million.")),
        (small * off, small, tr("It passes 1.000005e−8 for 1e−8. Compare relative to their size.")),
        (mixed + 1e-4 * first, mixed, tr("It passes a small wrong entry among large right ones.")),
        (g, g * ~first, tr("It passes 1 where the gradient is 0.")),
        (np.where(first, np.nan, g), g, tr("It passes a gradient that holds NaN.")),
    ]
    alarms = [hint for a, b, hint in right if not names["gradients_agree"](a.copy(), b.copy())]
    misses = [hint for a, b, hint in wrong if names["gradients_agree"](a.copy(), b.copy())]
    credit = max(0.0, 1 - len(alarms) / len(right) - len(misses) / len(wrong))
    if not (alarms or misses):
        return None
    return Slip(Bug.LENIENT if misses else Bug.FALSE_ALARM, "\n".join(misses + alarms), credit)


# ---- The layers as they should be. Their caches are their inputs


def dense_forward(x: Array, w: Array, b: Array) -> tuple[Array, Any]:
    return x @ w + b, (x, w, b)


def dense_backward(dout: Array, cache: Any) -> tuple[Array, ...]:
    return dout @ cache[1].T, cache[0].T @ dout, dout.sum(axis=0)


def relu_forward(x: Array) -> tuple[Array, Any]:
    return np.maximum(0, x), (x,)


def relu_backward(dout: Array, cache: Any) -> Any:
    return dout * (cache[0] > 0)


def softmax_loss(scores: Array, y: Array) -> tuple[Any, Array]:
    shifted = scores - scores.max(axis=1, keepdims=True)
    logs = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    chosen = np.eye(scores.shape[1])[y]
    return -np.sum(logs * chosen) / len(y), (np.exp(logs) - chosen) / len(y)


def _network_loss(p: Arrays, x: Array, y: Array, penalty: float) -> Any:
    scores = np.maximum(0, x @ p["W1"] + p["b1"]) @ p["W2"] + p["b2"]
    return softmax_loss(scores, y)[0] + penalty / 2 * (np.sum(p["W1"] ** 2) + np.sum(p["W2"] ** 2))


Part = Callable[[Names], Slip | None]
# A square case comes first, as there a slip gives wrong numbers, which can be explained.
DENSE = [[(4, 4), (4, 4), (4,)], [(5, 3), (3, 2), (2,)]]
RELU = [[(4, 5)]]
LABELS = np.array([0, 2, 1, 2, 2])


def _value_slip(got: Any, right: Any) -> Slip | None:
    if _same(got, right):
        return None
    if np.shape(got) != np.shape(right):
        got, right = np.shape(got), np.shape(right)
        return Slip(
            Bug.VALUE, tr("It has the shape {got}, and needs {right}.", got=got, right=right)
        )
    got, right = np.ravel(got).astype(float), np.ravel(right)
    i = np.argmax(np.abs(got - right))
    sentence = tr_later("It gives {got} where it should give {right}.")
    return Slip(
        Bug.VALUE, tr(sentence, got=short(float(got[i]), 6), right=short(float(right[i]), 6))
    )


def _gradient_slip(report: GradientReport, claimed: Any, arrays: list[Array]) -> Slip | None:
    """Each array's gradient has an equal share. One that is None has no finding."""
    right = sum(finding.verdict == "correct" for finding in report.findings)
    if right < len(arrays):
        shown = report.table()
        table = shown.rows[0], shown.rows[1:], shown.above, shown.below
        return Slip(report.worst.cause or Bug.GRADIENT, "", right / len(arrays), table)
    for gradient, array in zip(claimed, arrays, strict=False):  # the check lets (1, M) pass for M
        if np.shape(gradient) != array.shape and (slip := _value_slip(gradient, array)):
            return Slip(Bug.GRADIENT, slip.evidence, 1 - 0.5 / len(arrays))
    return None


def _forward(right: Any, cases: list[Any]) -> Part:
    def part(names: Names) -> Slip | None:
        for shapes in cases:
            given = _numbers(*shapes)
            result = names[right.__name__](*given)
            if not (isinstance(result, tuple) and len(result) == 2):
                return Slip(Bug.VALUE, tr("Return two things: the output, and a cache."))
            if slip := _value_slip(result[0], right(*_numbers(*shapes))[0]):
                return slip
            if not all(map(np.array_equal, given, _numbers(*shapes))):
                hint = tr("It changes the array that it is given. Make a new one.")
                return Slip(Bug.INPUT_CHANGED, hint, 0.5)
        return None

    return part


def _backward(name: str, right: Any, cases: list[Any]) -> Part:
    def part(names: Names) -> Slip | None:
        def backward(dout: Array, inputs: Any) -> Any:
            return names[name](dout, names[right.__name__](*inputs)[1])

        for shapes in cases:
            report, arrays = check_layer(right, backward, *_numbers(*shapes)), _numbers(*shapes)
            claimed = backward(right(*arrays)[0], arrays) if report else ()
            each = claimed if isinstance(claimed, tuple | list) else [claimed]
            if slip := _gradient_slip(report, each, arrays):
                return slip
        return None

    return part


def _softmax_value(names: Names) -> Slip | None:
    (scores,) = _numbers((5, 3))
    right = softmax_loss(scores, LABELS)[0]
    if slip := _value_slip(names["softmax_loss"](scores.copy(), LABELS.copy())[0], right):
        return slip
    far = scores + np.array([[1000], [0], [1000], [-1000], [0]])  # which changes no probability
    near, (loss, gradient) = (names["softmax_loss"](x, LABELS.copy()) for x in (scores, far))
    if not _same(loss, right) or (_is_finite(near[1]) and not _same(gradient, near[1])):
        hint = tr("It fails on scores near 1000. Subtract each row's largest score before exp.")
        return Slip(Bug.OVERFLOW, hint, 0.5)
    return None


def _softmax_gradient(names: Names) -> Slip | None:
    (scores,) = _numbers((5, 3))
    claimed = names["softmax_loss"](scores.copy(), LABELS.copy())[1]
    report = gradcheck(lambda scores: softmax_loss(scores, LABELS)[0], [scores], [claimed])
    return _gradient_slip(report, [claimed], [scores])


def _network_case() -> tuple[Arrays, Array, Array, float]:
    x, *weights = _numbers((5, 4), (4, 6), (6,), (6, 3), (3,))
    return dict(zip(("W1", "b1", "W2", "b2"), weights, strict=True)), x, LABELS.copy(), 0.3


def _network_value(names: Names) -> Slip | None:
    return _value_slip(names["network_loss"](*_network_case())[0], _network_loss(*_network_case()))


def _network_gradient(names: Names) -> Slip | None:
    params, x, y, penalty = _network_case()
    gradients = names["network_loss"](*_network_case())[1]
    claimed = {key: gradients.get(key) for key in params}
    report = gradcheck(lambda p: _network_loss(p, x, y, penalty), params, claimed)
    return _gradient_slip(report, claimed.values(), list(params.values()))


PARTS: dict[Stage, list[tuple[str, Part]]] = {
    Stage.MEASURE: [
        ("numerical_gradient", part) for part in (_slopes, _centred, _puts_back, _takes_integers)
    ],
    Stage.COMPARE: [("gradients_agree", _compares)],
    Stage.DENSE: [
        ("dense_forward", _forward(dense_forward, DENSE)),
        ("dense_backward", _backward("dense_backward", dense_forward, DENSE)),
    ],
    Stage.RELU: [
        ("relu_forward", _forward(relu_forward, RELU)),
        ("relu_backward", _backward("relu_backward", relu_forward, RELU)),
    ],
    Stage.SOFTMAX: [("softmax_loss", _softmax_value), ("softmax_loss", _softmax_gradient)],
    Stage.NETWORK: [("network_loss", _network_value), ("network_loss", _network_gradient)],
}
FUNCTIONS = list(dict.fromkeys(name for parts in PARTS.values() for name, _ in parts))
TO_LEND: dict[Stage, list[Any]] = {
    Stage.DENSE: [dense_forward, dense_backward],
    Stage.RELU: [relu_forward, relu_backward],
    Stage.SOFTMAX: [softmax_loss],
}


def check_layers(
    work: ModuleType | Mapping[str, Any], stage: str | int | None = None
) -> LayersReport:
    """Mark the functions in a module, or in a notebook's `globals()`, as far as this stage."""
    names = dict(vars(work) if isinstance(work, ModuleType) else work)
    report = LayersReport(stages={})
    for current in stages_up_to(stage, list(Stage)):
        failed = [s for s in TO_LEND if report.stages.get(s) is Mark.FAILED]
        lent = [f for s in failed for f in TO_LEND[s]] if current is Stage.NETWORK else []
        slips = [(name, _try(part, name, names, lent)) for name, part in PARTS[current]]
        faults = {
            slip.bug + name: Fault(name, *slip[:2], slip.table) for name, slip in slips if slip
        }
        report.stages[current] = Mark.FAILED if faults else Mark.PASSED
        report.credit[current] = sum(slip.credit if slip else 1 for _, slip in slips) / len(slips)
        report.faults += faults.values()
        if faults:
            report.lacking[current] = list(dict.fromkeys(f.function for f in faults.values()))
    return report


def _try(part: Part, name: str, names: Names, lent: list[Any]) -> Slip | None:
    if not callable(names.get(name)):
        return Slip(Bug.NOT_WRITTEN)
    home = getattr(names[name], "__globals__", {})
    own = {f.__name__: home[f.__name__] for f in lent if f.__name__ in home}
    home.update({f.__name__: f for f in lent if f.__name__ in own})
    try:
        with time_limit(SECONDS_A_PART), redirect_stdout(io.StringIO()), np.errstate(all="ignore"):
            return part(names)
    except NotImplementedError:
        return Slip(Bug.NOT_WRITTEN)
    except ACCIDENTS as error:
        return Slip(Bug.ERROR, described(error))
    finally:
        home.update(own)


# ---- As an assignment: finding the work among a student's files


def _likeness(tree: ast.Module) -> int:
    """1 for each of the brief's functions, and 2 if it is more than the skeleton's."""
    asked = (f for f in tree.body if isinstance(f, ast.FunctionDef) and f.name in FUNCTIONS)
    return sum(2 - isinstance(f.body[-1], ast.Raise | ast.Pass) for f in asked)


def _libraries(function: Any, work: Work) -> set[str]:
    """The packages that it imports or names, itself or through the student's other functions."""
    modules, reached = set[str](), [function]
    for caller in reached:
        for step in dis.get_instructions(caller):
            if step.opname == "IMPORT_NAME":
                modules.add(step.argval)
            elif step.opname == "LOAD_GLOBAL":
                x = caller.__globals__.get(step.argval)
                if not (inspect.isfunction(x) and work.is_own(x)):
                    modules.add(getattr(inspect.getmodule(x), "__name__", ""))
                elif x not in reached:
                    reached.append(x)
    return {module.partition(".")[0] for module in modules}


def _check(work: Work, stages: int, require: str) -> LayersReport:
    functions = [work.names[name] for name in FUNCTIONS if callable(work.names.get(name))]
    if not functions:
        raise UnmarkableError(tr("The file has none of the functions that the brief asks for."))
    work.require_own(*functions)
    for function in filter(inspect.isfunction, functions):
        if used := _libraries(function, work) & NOT_ALLOWED:
            problem = tr_later("{name} uses {library}, and the brief allows only NumPy.")
            raise UnmarkableError(tr(problem, name=function.__name__, library=min(used)))
    return check_layers(work.names, stages)


HANDOUT = Path(__file__).with_name("handout") / "layers"
LAYERS = Topic("layers.py", HANDOUT, list(Stage), _likeness, _check, LayersReport)
