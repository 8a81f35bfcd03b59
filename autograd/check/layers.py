"""`check_layer`, and what `gradcheck` does with arrays: NumPy's or PyTorch's.

Each way of giving a layer becomes a forward and a backward function of named arrays of float64.
PyTorch is never imported here: whoever has a tensor has imported it already.
"""

import inspect
import sys
from collections.abc import Callable, Iterator, Mapping, MutableMapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache
from math import inf, isfinite, nan, prod
from numbers import Real
from typing import Any

import numpy as np

from autograd.check.arrays import (
    Array,
    Arrays,
    Graph,
    Layer,
    Truth,
    exact_truths,
    graph_of,
    largest,
    measured_truths,
    narrow_down,
    precision_of,
)
from autograd.check.causes import Backward, Case, cause_of
from autograd.check.judging import both_slopes
from autograd.check.measurer import VariesError
from autograd.check.report import Grids, Report
from autograd.check.slopes import EPS, Line, Probe
from autograd.check.subject import MAX_DERIVATIVES, argument_names, is_tensor, require_at_most
from autograd.check.user_state import State
from autograd.check.verdicts import TOGETHER, VARIES, Finding, Verdict
from autograd.support.language import tr, tr_plural
from autograd.support.notation import counted, listed, short, whole

# The most entries that are run on Values. Measuring is quicker, but tells less.
MOST_VALUES = {"at once": 300, "after a mismatch": 1500, "in doubt": 10_000}


def check_layer(forward: Any, backward: Any = None, /, *arguments: Any, **keywords: Any) -> Report:
    """Check `backward(dout, cache)` against `forward(*arguments)`, for a `dout` of our choosing.

    `forward` returns its output, or the output and a cache. `backward` returns a gradient for each
    array of floats, or None for one that needs none. With PyTorch, leave `backward` out, or
    give a module, a loss, an input and its targets.

    >>> def forward(x, w): return x @ w, (x, w)
    >>> def backward(dout, cache): return dout @ cache[1].T, dout.T @ cache[0]
    >>> check_layer(forward, backward, np.eye(3), np.ones((3, 3))).culprit
    'The gradient of w is transposed.'
    """
    if not callable(forward):
        raise TypeError("check_layer takes the functions first: check_layer(forward, backward, x).")
    if callable(backward) and hasattr(forward, "named_parameters"):  # a module and a loss
        loss = TorchLayer(
            lambda x, *targets: backward(forward(x), *targets), arguments, keywords, forward, dout=1
        )
        return _check(loss)
    if callable(backward):
        return _check(NumPyLayer(forward, backward, arguments, keywords))
    arguments = arguments if backward is None else (backward, *arguments)
    if not any(map(is_tensor, [*arguments, *keywords.values()])):
        raise TypeError("A NumPy layer needs its backward pass: check_layer(forward, backward, x).")
    return _check(TorchLayer(forward, arguments, keywords, forward))


def check_arrays(f: Any, at: Any, claimed: Any) -> Report:
    """`gradcheck`, when the point holds arrays or tensors, or is a PyTorch module."""
    if not callable(f):
        raise TypeError("With arrays, f is a Python function: gradcheck(f, [x, w], [dx, dw]).")
    if hasattr(at, "named_parameters"):
        if argument_names(f) != []:
            raise TypeError("Compute the loss in a function: lambda: loss(model(x), y).")
        return _check(TorchLayer(f, (), {}, at, claimed, dout=1.0))
    at = [at] if hasattr(at, "shape") else at if isinstance(at, Mapping) else list(at)
    if any(map(is_tensor, at.values() if isinstance(at, Mapping) else at)):
        arguments, keywords = ((), at) if isinstance(at, Mapping) else (at, {})
        return _check(TorchLayer(f, arguments, keywords, f, claimed))
    return _check(NumPyLoss(f, at, claimed))


# ---- The ways to give a layer


class Given:
    """A function and its arguments, of which the arrays of floats are to be checked."""

    takes_values = True
    has_backward = True  # which can be run again, with the same random numbers as the forward pass
    dout: float | None = None  # if it is not ours to choose

    def __init__(self, f: Any, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> None:
        self.f, self.count = f, len(arguments)
        self.given = dict(zip(_names(f, self.count), arguments, strict=True)) | dict(keywords)
        self.checked = {name: x for name, x in self.given.items() if _holds_floats(x)}
        self.others = [x for name, x in self.given.items() if name not in self.checked]
        self.remarks: dict[str, None] = {}
        self.precision = EPS  # of the claims
        self.state = State()
        self.shapes: list[tuple[int, ...]] = []

    def remark(self, sentence: str) -> None:
        self.remarks[sentence] = None

    def call(self, f: Any, inputs: Mapping[str, Any]) -> Any:
        every = list((self.given | {n: inputs[n] for n in self.given if n in inputs}).items())
        return f(*(x for _, x in every[: self.count]), **dict(every[self.count :]))

    def outputs(self, arrays: Arrays) -> Sequence[Any]:
        raise NotImplementedError

    def gradients(self, arrays: Arrays, douts: list[Array], turned: str) -> Any:
        raise NotImplementedError

    def forward(self, arrays: Arrays) -> Array:
        """Several outputs are joined into one."""
        on_values = any(a.dtype == object for a in arrays.values())
        try:
            with self.state.taking_values() if on_values else nullcontext():
                outputs = [np.array(y) for y in self.outputs(_copies(arrays))]
        finally:
            self.state.restore(random_numbers=self.has_backward)
        self.shapes = [y.shape for y in outputs]
        return outputs[0] if len(outputs) == 1 else np.concatenate([y.ravel() for y in outputs])

    def backward(self, arrays: Arrays, dout: Array, turned: str = "") -> Arrays:
        """The claims. The square array named `turned` is transposed between the two passes."""
        parts = np.split(dout.flatten(), np.cumsum(list(map(prod, self.shapes)))[:-1])
        douts = [part.reshape(shape) for part, shape in zip(parts, self.shapes, strict=True)]
        try:
            named = self._by_name(self.gradients(_copies(arrays), douts, turned))
            claims = {name: _as_array(g) for name, g in named.items() if g is not None}
        finally:
            self.state.restore(random_numbers=self.has_backward)
        if not claims:
            raise ValueError(tr("Every gradient is None. Return them from the backward pass."))
        self.precision = max(self.precision, precision_of(*claims.values()))
        if skipped := [name for name in named if name not in claims]:
            sentence = tr(
                "Not checked, as no gradient was given: {names}.", names=listed(skipped, 9)
            )
            self.remark(sentence)
        return {name: self._in_shape(name, g.astype(float), arrays) for name, g in claims.items()}

    def _by_name(self, gradients: Any) -> dict[str, Any]:
        names = list(self.checked)
        if isinstance(gradients, Mapping):
            if missing := [n for n in names if n not in gradients and f"d{n}" not in gradients]:
                raise ValueError(
                    f"No gradient is claimed for {missing[0]}. Give one, or None to leave it out."
                )
            return {name: gradients.get(name, gradients.get(f"d{name}")) for name in names}
        is_one = len(names) == 1 and all(isinstance(x, Real) for x in _listed(gradients))
        gradients = [np.squeeze(gradients)] if is_one else _listed(gradients)
        if len(gradients) == len(self.given) != len(names):  # one for each argument, as in PyTorch
            return self._by_name(dict(zip(self.given, gradients, strict=True)))
        if len(gradients) != len(names):
            raise ValueError(
                f"Got {counted(len(gradients), 'gradient')} for {counted(len(names), 'array')} of "
                f"floats: {listed(names, 9)}. Give one for each, or None for one that needs none. "
                "An array of integers has no gradient: write 1.0 for 1."
            )
        return dict(zip(names, gradients, strict=True))

    def _in_shape(self, name: str, claim: Array, arrays: Arrays) -> Array:
        """An extra axis of length 1 in front is harmless, as broadcasting ignores it."""
        shape = arrays[name].shape
        if claim.shape == shape or np.atleast_2d(claim).shape != np.atleast_2d(arrays[name]).shape:
            return claim
        sentence = tr("The gradient of {name} has the shape {claimed}, for {shape}.",
                      name=name, claimed=claim.shape, shape=shape)  # fmt: skip
        self.remark(sentence)
        return claim.reshape(shape)


class NumPyLayer(Given):
    def __init__(
        self, forward: Any, backward: Any, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> None:
        super().__init__(forward, arguments, keywords)
        self.own_backward, self.state = backward, State(forward, backward, self.others)

    def outputs(self, arrays: Arrays) -> Sequence[Any]:
        result = self.call(self.f, arrays)
        return result[:-1] if isinstance(result, tuple) and len(result) > 1 else [result]

    def gradients(self, arrays: Arrays, douts: list[Array], turned: str) -> Any:
        before = _copies(arrays)
        result = self.call(self.f, arrays)
        for name in arrays:
            if not np.array_equal(arrays[name], before[name]):
                self.remark(tr("The forward pass changes {name}. It was given a copy.", name=name))
        if self.state.has_changed():
            self.remark(tr("The layer keeps a state, such as a running mean. It was put back."))
        if turned:
            arrays[turned][:] = before[turned][:] = before[turned].T.copy()
        if isinstance(result, tuple):
            return self.own_backward(*douts, result[-1])
        # With no cache, the backward pass may ask for the inputs and the output by name.
        known = dict.fromkeys(("out", "output", "y"), result) | self.given | before
        wanted = (argument_names(self.own_backward) or [""])[1:]
        if unknown := [name for name in wanted if name not in known]:
            raise TypeError(
                f"backward asks for {unknown[0]}, but forward returned no cache. End forward with "
                f"`return out, {unknown[0]}`."
            )
        return self.own_backward(*douts, *(known[name] for name in wanted))


class NumPyLoss(Given):
    """`gradcheck`'s f. It takes the arrays, or them all as one, or reads them where they are."""

    has_backward = False

    def __init__(self, f: Any, at: Any, claimed: Any) -> None:
        self.at, self.claimed, wanted = at, claimed, argument_names(f)
        by_name = isinstance(at, Mapping)
        self.in_place = wanted == []
        self.takes_whole = len(wanted or ()) == 1 and (
            len(at) > 1 or (by_name and str([*at]).lower() != str(wanted).lower())
        )
        super().__init__(None if self.takes_whole else f, *(((), at) if by_name else (at, {})))
        self.f = f
        if by_name and wanted and not set(wanted) <= set(at):
            self.count = len(at)  # f has its own names for them
        if isinstance(claimed, Mapping) or len(_listed(claimed)) == len(self.given):
            named = claimed if isinstance(claimed, Mapping) else self.given
            self.checked = {
                name: x
                for name, x in self.given.items()
                if _holds_floats(x) or (isinstance(x, float) and name in named)
            }
        self.state = State(
            f, claimed if callable(claimed) else None, at if self.in_place else self.others
        )
        self.dout = None if claimed is None else 1.0
        if not callable(claimed):  # they were worked out from the arrays as they are
            self.precision = precision_of(*map(np.asarray, self.checked.values()))

    def call(self, f: Any, inputs: Mapping[str, Any]) -> Any:
        if self.takes_whole:
            every = self.given | dict(inputs)
            return f(every if isinstance(self.at, Mapping) else list(every.values()))
        if not self.in_place:
            return super().call(f, inputs)
        for name, array in inputs.items():  # the state is put back after each call
            if isinstance(self.at, MutableMapping):
                self.at[name] = array
            if array.dtype != object:
                np.copyto(self.given[name], array)
        return f()

    def outputs(self, arrays: Arrays) -> Sequence[Any]:
        result = self.call(self.f, arrays)
        if self.claimed is not None and (isinstance(result, tuple) or np.size(result) != 1):
            raise TypeError(
                "With claimed arrays, f must return one number: the loss. For a layer with many "
                "outputs, use check_layer(forward, backward, x, …)."
            )
        return _listed(result)

    def gradients(self, arrays: Arrays, douts: list[Array], turned: str) -> Any:
        return self.call(self.claimed, arrays) if callable(self.claimed) else self.claimed


class TorchLayer(Given):
    """A function of tensors, and the parameters of a module. The claim is PyTorch's gradient."""

    takes_values = False

    def __init__(
        self,
        f: Any,
        arguments: Sequence[Any],
        keywords: Mapping[str, Any],
        module: Any,
        claimed: Any = None,
        dout: float | None = None,
    ) -> None:
        self.torch: Any = sys.modules["torch"]
        if isinstance(f, type):  # a custom Function
            f = getattr(f, "apply", f)
        super().__init__(f, arguments, keywords)
        self.claimed, self.has_backward = claimed, claimed is None
        self.dout = dout if claimed is None else 1.0
        tensors = {name: x for name, x in self.checked.items() if is_tensor(x)}
        self.checked = {name: x for name, x in tensors.items() if x.requires_grad} or tensors
        named = module.named_parameters() if hasattr(module, "named_parameters") else ()
        self.parameters = {name: p for name, p in named if p.requires_grad}
        if not self.parameters and argument_names(f) == []:  # f reads the tensors where they are
            self.parameters, self.given, self.count = self.checked, {}, 0
        self.checked |= self.parameters
        self.state = State(f, module, [x for n, x in self.given.items() if n not in self.checked])
        self.in_doubles = self.own_types = False
        self._choose_precision()

    def _choose_precision(self) -> None:
        """Float64 for the tensors that we hold; failing that for all; failing that, as it is."""
        arrays = {name: _as_array(x).astype(float) for name, x in self.checked.items()}
        runs = False
        for in_doubles in (False, True):
            self.in_doubles = in_doubles
            with suppress(RuntimeError, TypeError):
                output = self.forward(arrays)
                self.backward(arrays, np.ones(output.shape))
                if output.dtype == float:
                    return
                runs, self.precision = True, EPS
        self.in_doubles, self.own_types = False, not runs

    @contextmanager
    def _lent(self, arrays: Arrays) -> Iterator[dict[str, Any]]:
        tensors, own = {}, {name: p.data for name, p in self.parameters.items()}
        try:
            for name, like in self.checked.items():
                dtype = like.dtype if self.own_types else None
                tensors[name] = self.torch.from_numpy(arrays[name]).to(like.device, dtype)
                if name in own:
                    like.data, tensors[name] = tensors[name], like
            with _in_doubles(self.torch)() if self.in_doubles else nullcontext():
                yield tensors
        finally:
            for name, data in own.items():
                self.parameters[name].data = data

    def _run(self, tensors: Mapping[str, Any]) -> list[Any]:
        outputs = [y for y in _flattened(self.call(self.f, tensors)) if _holds_floats(y)]
        if not outputs:
            raise TypeError("The function must return a tensor of floats. Do not call .item().")
        return outputs

    def outputs(self, arrays: Arrays) -> Sequence[Any]:
        with self._lent(arrays) as tensors:
            return [_as_array(y) for y in self._run(tensors)]

    def gradients(self, arrays: Arrays, douts: list[Array], turned: str) -> Any:
        if self.claimed is not None:
            self.precision = precision_of(*map(_as_array, self.checked.values()))
            return self.claimed
        with self._lent(arrays) as tensors, self.torch.enable_grad():
            leaves = [x.requires_grad_() for x in tensors.values()]
            inputs = {name: x.clone() for name, x in tensors.items()}
            outputs = self._run(inputs)
            if turned:
                read = tensors[turned] if turned in self.parameters else inputs[turned]
                read.data.copy_(read.data.T.clone())
            pairs = [(y, dout) for y, dout in zip(outputs, douts, strict=True) if y.requires_grad]
            ys, upstream = [y for y, _ in pairs], [y.new_tensor(dout) for y, dout in pairs]
            found = self.torch.autograd.grad(ys, leaves, upstream, allow_unused=True) if ys else ()
        claims = {name: np.zeros(a.shape) for name, a in arrays.items()}
        return claims | {n: g for n, g in zip(tensors, found, strict=False) if g is not None}


@cache
def _in_doubles(torch: Any) -> Callable[[], AbstractContextManager[Any]]:
    """A mode in which every tensor of floats is read as float64, such as the data in a closure."""

    def doubled(x: Any) -> Any:
        if type(x) in (list, tuple):
            return type(x)(map(doubled, x))
        return x.double() if is_tensor(x) and x.is_floating_point() else x

    def call(self: Any, f: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        f = torch.Tensor.double if f is torch.Tensor.float else f
        return doubled(f(*doubled(args), **{k: doubled(x) for k, x in (kwargs or {}).items()}))

    return type("InDoubles", (torch.overrides.TorchFunctionMode,), {"__torch_function__": call})


def _names(f: Any, count: int) -> list[str]:
    """What f calls its arguments. A PyTorch layer has them in its `forward`."""
    owner = getattr(f, "__self__", None) if getattr(f, "__name__", "") == "apply" else f
    names = []
    with suppress(TypeError, ValueError):
        parameters = inspect.signature(getattr(owner, "forward", f)).parameters.values()
        names = [
            p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD and p.name != "ctx"
        ]
    return names[:count] + [f"x{i + 1}" if count > 1 else "x" for i in range(len(names), count)]


def _holds_floats(x: Any) -> bool:
    if is_tensor(x):
        return bool(x.is_floating_point() and x.numel())
    return isinstance(x, np.ndarray) and x.dtype.kind == "f" and x.size > 0


def _as_array(x: Any) -> Array:
    if is_tensor(x):
        x = (x.to_dense() if x.is_sparse else x).detach().cpu()
        return np.array((x.float() if x.element_size() < 4 else x).numpy())
    array = np.array(x)
    if array.dtype.kind not in "fiub":
        raise TypeError(f"A gradient must be an array of numbers, not {x!r:.60}.")
    return array


def _copies(arrays: Arrays) -> Arrays:
    return {name: a.copy() for name, a in arrays.items()}


def _listed(x: Any) -> Sequence[Any]:
    return x if isinstance(x, tuple | list) else [x]


def _flattened(x: Any) -> list[Any]:
    return [y for part in x for y in _flattened(part)] if isinstance(x, tuple | list) else [x]


# ---- The check, and its report


def _check(given: Given) -> Report:
    if not given.checked:
        raise ValueError("There is no array of floats to check. Write np.array([1.0, 2.0]).")
    own = {name: _as_array(x) for name, x in given.checked.items()}
    require_at_most(MAX_DERIVATIVES, sum(a.size for a in own.values()), "derivatives")
    if unfit := [name for name, a in own.items() if not np.isfinite(a).all()]:
        raise ValueError(tr("{name} holds a number that is not finite.", name=unfit[0]))
    if precision_of(*own.values()) > EPS:
        given.remark(tr("The arrays have fewer digits than float64. The check allows for that."))
    try:
        with np.errstate(all="ignore"):
            arrays = {name: a.astype(float) for name, a in own.items()}
            return _report(given, Layer(given.forward, arrays, given.dout))
    finally:
        given.state.restore()


def _report(given: Given, layer: Layer) -> Report:
    is_engines = isinstance(given, NumPyLoss) and given.claimed is None
    if not is_engines:
        claims = given.backward(layer.arrays, layer.dout)
    elif graph := graph_of(layer, layer.arrays):
        claims = graph.gradients()
    else:
        raise TypeError("f does not run on Values, so give its gradients: claimed=[dx, dw].")
    precision = max(given.precision, layer.precision)
    try:
        layer.require_repeatable(1)
        truths, graph = _truths(layer, claims, precision, given.takes_values and not is_engines)
        findings = [_finding(name, claim, truths[name]) for name, claim in claims.items()]
        if any(finding.verdict is not Verdict.CORRECT for finding in findings):
            layer.require_repeatable(16)  # two calls may have agreed by chance
    except VariesError:
        return Report(None, [Finding(nan, reason=tr(VARIES), name=n, array=n) for n in claims])

    backward: Backward | None = given.backward if given.has_backward else None
    sentences, grids = [], {}
    for finding in findings:
        name = finding.array
        if finding.verdict is Verdict.WRONG:
            named = cause_of(Case(name, layer, claims, truths, graph, backward))
            if named:
                finding.cause, finding.reason = named[0], tr(named[0])
            sentences.append(named[1] if named else _where(name, claims[name], truths[name]))
        grids[name] = Grids(claims[name], truths[name].gradient)
    method = [_method(truths, exact=graph is not None), *given.remarks]

    def line(finding: Finding) -> tuple[Line, float, Probe]:
        array = layer.arrays[finding.array]
        i = int(np.ravel_multi_index(finding.index, array.shape)) if finding.index else 0
        return layer.line(layer.one_entry(finding.array, i)), 0.0, layer.centre

    return Report(line, findings, "\n".join(sentences), "\n".join(method), grids=grids)


def _truths(
    layer: Layer, claims: Arrays, precision: float, on_values: bool
) -> tuple[dict[str, Truth], Graph | None]:
    """By the quickest means that settles the claims. With the graph, if the engine gave them."""
    entries = sum(a.size for a in layer.arrays.values()) if on_values else inf
    measured = cache(lambda: measured_truths(layer, claims, precision))

    def is_worth_a_graph() -> bool:
        if entries <= MOST_VALUES["at once"]:
            return True
        pairs = [(measured()[name], claim) for name, claim in claims.items()]
        if all(truth.is_confirmed_together(claim) for truth, claim in pairs):
            return False
        may_hold = all(truth.holds_along_directions(claim) for truth, claim in pairs)
        return entries <= MOST_VALUES["in doubt" if may_hold else "after a mismatch"]

    graph = graph_of(layer, layer.arrays) if is_worth_a_graph() else None
    if graph and (exact := exact_truths(layer, graph, claims, precision)):
        return exact, graph
    for name, truth in measured().items():
        if not truth.is_confirmed_together(claims[name]):
            narrow_down(layer, name, truth, claims[name])
    return measured(), None


def _finding(name: str, claim: Array, truth: Truth) -> Finding:
    """The verdict on an array, with the numbers of its worst entry."""
    finding = Finding(nan, truth.verdict(claim), name=name, array=name)
    if claim.shape != truth.gradient.shape:
        finding.reason = tr("wrong shape")
        return finding
    right, wrong = truth.compare(claim)
    known = np.isfinite(truth.gradient)
    if finding.verdict is Verdict.KINK:
        i = next((i for i in truth.kinks if not right.flat[i]), next(iter(truth.kinks)))
        kink = truth.kinks[i]
        finding.reason = both_slopes(*kink[:2]) if kink else tr("the slope jumps at this point")
    elif known.any():
        among = wrong if wrong.any() else known & ~right if (known & ~right).any() else known
        i = int(np.argmax(np.where(among, np.abs(claim - truth.gradient), -1)))
    else:
        i = int(np.argmax(np.abs(claim)))
    finding.index = tuple(map(int, np.unravel_index(i, claim.shape)))
    finding.name += f"[{', '.join(map(str, finding.index))}]" if finding.index else ""
    finding.claimed, finding.measured = float(claim.flat[i]), float(truth.gradient.flat[i])
    finding.error = float(truth.error.flat[i])
    if finding.verdict is Verdict.CORRECT and not isfinite(finding.measured):
        finding.error, finding.reason = float(truth.bound()), tr(TOGETHER)
    if finding.verdict is Verdict.INCONCLUSIVE:
        finding.reason = tr("rounding or a nearby kink hides the slope")
    return finding


def _method(truths: Mapping[str, Truth], exact: bool) -> str:
    if exact:
        return tr("The true gradients are the engine's: the forward pass was run on Values.")
    directions = sum(len(truth.directions) for truth in truths.values())
    method = tr_plural(
        "The true gradients were measured by centred differences, along {n} random direction.",
        "The true gradients were measured by centred differences, along {n} random directions.",
        directions,
    )
    if alone := sum(int(np.isfinite(truth.gradient).sum()) for truth in truths.values()):
        also = tr_plural("{n} was measured alone.", "{n} were measured alone.", alone)
        return f"{method} {also}"
    return method


def _where(name: str, claim: Array, truth: Truth) -> str:
    """Where the errors lie, when no cause explains them."""
    if claim.shape != truth.gradient.shape:
        return tr(
            "The gradient of {name} has the shape {claimed}, and needs {shape}.",
            name=name,
            claimed=claim.shape,
            shape=truth.gradient.shape,
        )
    wrong = truth.compare(claim)[1]
    spans = [(int(at.min()), int(at.max()) + 1) for at in np.nonzero(wrong)] if wrong.ndim else []
    slices = [
        ":" if stop - start == length else str(start) if stop == start + 1 else f"{start}:{stop}"
        for (start, stop), length in zip(spans, wrong.shape, strict=True)
    ]
    return tr_plural(
        "No known cause fits {name}. Of {total} entries compared, {place} is wrong, by {most}.",
        "No known cause fits {name}. Of {total} entries compared, {n} are wrong, by up to {most}, "
        "all within {place}.",
        int(wrong.sum()),
        name=name,
        total=whole(int(np.isfinite(truth.gradient).sum())),
        most=short(largest(claim - truth.gradient) if np.isfinite(claim).all() else inf, 2),
        place=f"{name}[{', '.join(slices)}]" if slices else name,
    )
