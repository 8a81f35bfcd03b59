"""`primitive`: an operation of your own, held to what the table's rows promise."""

from collections.abc import Callable, Iterable
from inspect import CO_VARARGS, isfunction
from math import isfinite, isnan
from numbers import Complex, Real
from typing import Any

from autograd.ops import Op
from autograd.value import Value, data_of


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
        y = _real(self._value(*xs))
        if type(y) is float and not isfinite(y):
            raise (ValueError if isnan(y) else OverflowError)(self.name)
        return y

    def partials(self, *xs_and_y: Any) -> tuple[Any, ...]:
        inputs = len(xs_and_y) - 1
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


def _real(x: Any) -> Value | float:
    if isinstance(x, Complex) and not isinstance(x, Real):
        raise ValueError("not a real number")
    return x if isinstance(x, Value) else data_of(x)
