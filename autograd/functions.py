"""Functions of several `Value`s, and `primitive` for an operation of your own."""

from collections.abc import Callable, Iterable, Sequence
from inspect import CO_VARARGS, isfunction
from math import isfinite, isnan
from numbers import Complex, Real
from typing import Any

from autograd import ops
from autograd.ops import Op
from autograd.value import Value, data_of

Scalar = Value | float


def leaky_relu(x: Scalar, leak: float = 0.01) -> Any:
    """x where it is positive, and leak·x elsewhere."""
    return ops.leaky_relu(x, leak)


def dot(weights: Iterable[Scalar], inputs: Iterable[Scalar], bias: Scalar | None = None) -> Any:
    """The weighted sum Σ wᵢ·xᵢ + bias, as one node."""
    ws, xs = tuple(weights), tuple(inputs)
    if len(ws) != len(xs):
        raise ValueError(f"dot needs one weight per input, but got {len(ws)} and {len(xs)}.")
    return ops.dot(*ws, *xs) if bias is None else ops.dot(*ws, *xs, bias)


def mean(terms: Iterable[Scalar]) -> Any:
    """The sum of the terms, divided by their number."""
    xs = _some(terms, "mean")
    return ops.total(*xs) / len(xs)


def logsumexp(scores: Iterable[Scalar]) -> Any:
    """log Σ exp(uᵢ), without overflow."""
    return ops.logsumexp(*_some(scores, "logsumexp"))


def softmax(scores: Iterable[Scalar]) -> list[Any]:
    """The probabilities exp(uᵢ) / Σ exp(uⱼ), without overflow."""
    us = _some(scores, "softmax")
    return list(ops.logsumexp.partials(*us, logsumexp(us)))  # softmax is logsumexp's gradient


def scores_behind(probability: Scalar) -> tuple[Scalar, Sequence[Scalar]] | None:
    """If this is an output of `softmax`: its own score, and all the scores. Otherwise None."""
    node: Any = probability
    for op, branch in ((ops.div, 0), (ops.exp, 0), (ops.sub, 1)):
        if not isinstance(node, Value) or node.op is not op:
            return None
        score, node = node.operands[0], node.operands[branch]
    return (score, node.operands) if getattr(node, "op", None) is ops.logsumexp else None


def vector(name: str, values: Iterable[Scalar]) -> list[Value]:
    """Name the values name[1], name[2], …, so that the layers view draws them as one box."""
    nodes = [x if isinstance(x, Value) else Value(x) for x in values]
    return [node.named(f"{name}[{i}]") for i, node in enumerate(nodes, 1)]


def primitive(name: str, value: Callable[..., Any], partials: Callable[..., Any]) -> Op:
    """An operation of your own. `partials(*inputs, output)` gives one derivative per input.

    Write `partials` with arithmetic and this library's functions, and the operation will also have
    higher derivatives and printed formulas.

    >>> cube = primitive("cube", lambda x: x**3, lambda x, y: (3 * x**2,))
    >>> cube(Value(2.0)).local_grads
    (12.0,)
    """
    if not (isinstance(name, str) and callable(value) and callable(partials)):
        raise TypeError("primitive takes a name and two functions: value, then partials.")
    counts = [_argument_count(f) for f in (value, partials)]
    if counts[0] and counts[0] == counts[1]:
        raise TypeError(
            "partials takes the inputs and then the output, as in lambda x, y: (2 * x,)."
        )
    rules = UserRules(name, value, partials)
    return Op(name, name, rules.value, rules.partials, arity=None)


class UserRules:
    """A user's two functions, held to what the table's own rules promise."""

    def __init__(self, name: str, value: Callable[..., Any], partials: Callable[..., Any]) -> None:
        self.name, self._value, self._partials = name, value, partials

    def value(self, *xs: Any) -> Any:
        if any(type(x) is float and isnan(x) for x in xs):
            return float("nan")  # the tape records with NaN, which user code need not expect
        y = _real(self._value(*xs))
        if type(y) is float and not isfinite(y):
            raise (ValueError if isnan(y) else OverflowError)(self.name)
        return y

    def partials(self, *xs_and_y: Any) -> tuple[Any, ...]:
        inputs = len(xs_and_y) - 1
        if type(xs_and_y[-1]) is float and isnan(xs_and_y[-1]):
            return (float("nan"),) * inputs
        result = self._partials(*xs_and_y)
        slopes = tuple(result) if isinstance(result, Iterable) else (result,)
        if len(slopes) != inputs:
            raise TypeError(
                f"{self.name} has {inputs} input(s), but its partials gave {len(slopes)} "
                "derivative(s). Return one per input."
            )
        return tuple(map(_real, slopes))


def _argument_count(f: Callable[..., Any]) -> int | None:
    """For a plain function that takes a fixed number of arguments, that number."""
    if not isfunction(f) or f.__defaults__ or f.__code__.co_flags & CO_VARARGS:
        return None
    return f.__code__.co_argcount


def _real(x: Any) -> Scalar:
    if isinstance(x, Complex) and not isinstance(x, Real):
        raise ValueError("not a real number")
    return x if isinstance(x, Value) else data_of(x)


def _some(values: Iterable[Scalar], caller: str) -> list[Scalar]:
    if not isinstance(values, Iterable) or not (xs := list(values)):
        raise ValueError(f"{caller} needs a list of at least one value, as in {caller}([a, b]).")
    return xs
