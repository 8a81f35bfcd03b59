"""What the engine does with numbers that it cannot use, and how it says which one is to blame.

The engine imports this file, so nodes and operations go untyped here.
"""

from collections.abc import Callable, Sequence
from math import isfinite, nan
from numbers import Real
from typing import Any, NoReturn, Self

from autograd.support.language import tr, tr_later
from autograd.support.notation import short

MOST_SHOWN = 6  # operands in a message


class UndefinedError(ValueError, ArithmeticError):
    """An operation has no real value, or no finite slope, at its operands."""


class LostGradientError(TypeError):
    """A `Value` was used where only a plain number will do."""


def number(x: Any) -> float:
    """`x` as a Python float, whichever kind of real number it is."""
    if isinstance(x, (float, int, Real)):
        return float(x)
    if getattr(x, "shape", None) == () and x.dtype.kind in "biuf":
        return float(x)
    raise TypeError(
        f"Expected a real number such as 3.0, but got the {type(x).__name__} {x!r:.60}."
    )


def leaf_number(data: Any, label: object) -> float:
    """The number for a new `Value`, if it and its label are fit for one."""
    x = data if type(data) is float else number(data)
    if not isfinite(x):
        raise UndefinedError(f"A Value must be a finite number, but this one is {data}.")
    if not isinstance(label, str):
        raise TypeError(f"A label must be text, as in Value(1.0, label='x'), not {label!r}.")
    return x


def has_gradient(node: Any) -> bool:
    """Whether a backward pass has reached the node, or its gradient has been set by hand."""
    return bool(node.has_grad or node.grad != 0)


def peek(x: Any) -> float:
    """The number in x, for a check that cannot change the result. NaN if x has none yet."""
    if hasattr(x, "parents"):
        return float(x.data) if x.has_number else nan
    return number(x)


def describe(op: Any, numbers: Sequence[float]) -> str:
    """An operation at these numbers, for a message."""
    shown = [short(x, 6) for x in numbers[:MOST_SHOWN]]
    if len(numbers) > MOST_SHOWN:
        shown.append("…")
    return f"{op.name}({', '.join(shown)})"


def undefined(op: Any, numbers: Sequence[float], cause: Exception) -> UndefinedError:
    what = describe(op, numbers)
    if isinstance(cause, OverflowError):
        return UndefinedError(
            tr("{what} is too large for a float. Scale its input down.", what=what)
        )
    return UndefinedError(
        tr("{what} has no real value. Keep its input where it is defined.", what=what)
    )


def miscounted(op: Any, operands: Sequence[Any]) -> TypeError:
    return TypeError(f"{op.name} takes {op.arity} argument(s), but got {len(operands)}.")


def require_a_partial_per_input(table: Sequence[Any]) -> None:
    """Try each row once. With too few partials, an input would silently get no gradient."""
    for op in table:
        inputs = [0.5] * (op.arity or 2)
        try:
            partials = op.partials(*inputs, op.value(*inputs))
        except (ArithmeticError, ValueError):  # it is not defined there
            continue
        if not isinstance(partials, tuple | list) or len(partials) != len(inputs):
            raise TypeError(
                f"The rule of {op.name} must give a tuple of {len(inputs)} partial derivative(s), "
                "one per input. A tuple of one needs a comma, as in (2 * x,)."
            )


def require_finite(order: Sequence[Any], earlier: Sequence[float]) -> None:
    """Undo a backward pass that met an infinity or NaN, and raise the error that explains it."""
    zero = 0.0
    for node in order:
        zero += 0.0 * node.data * node.grad  # 0 times infinity is NaN
    error: Exception
    if hasattr(zero, "parents"):
        error = LostGradientError(
            "The .data of a Value holds another Value. On the right of `p.data -= …`, write p.data "
            "in place of p."
        )
    elif zero == 0.0:
        return
    else:
        error = first_fault(order, lambda node: node.grad)
    for node, grad in zip(order, earlier, strict=True):
        node.grad = grad
    raise error


def first_fault(order: Sequence[Any], gradient: Callable[[Any], float]) -> UndefinedError:
    """The error for the first operation whose value, slope or gradient is not finite."""
    for node in order:
        if not isfinite(node.data):
            fault = tr_later("{what} is {number}, which has no gradient. Scale its inputs down.")
            return _blame(node, fault)
        if not all(map(isfinite, node.local_grads)):
            fault = tr_later("{what} has no finite slope. Move its input away from that point.")
            return _blame(node, fault)
    at_fault = (n for n in reversed(order) if not all(isfinite(gradient(p)) for p in n.parents))
    return _blame(
        next(at_fault, order[-1]),
        tr_later("{what} passes back a gradient too large for a float. Scale it down."),
    )


def _blame(node: Any, fault: str) -> UndefinedError:
    numbers = [getattr(x, "data", x) for x in node.operands]
    what = describe(node.op, numbers) if node.op else tr("a leaf")
    if node.label:
        what = f"{node.label} = {what}"
    return UndefinedError(tr(fault, what=what, number=node.data))


# ---- Errors for the slips that people make with a `Value`. Each says what to write instead


class Instead:
    """An attribute that other libraries have. A subclass is still free to use the name."""

    def __init__(self, ours: str) -> None:
        self.ours = ours

    def __get__(self, instance: object, _: type | None = None) -> Any:
        if instance is None:
            return self
        raise AttributeError(f"That name is from another library. Here, write {self.ours}.")


class Guarded:
    """The base class of `Value`. Nothing here takes part in working out a gradient."""

    __slots__ = ()
    has_number = True  # a subclass may stand for a number that is not known yet

    _prev = _children = children = Instead("node.parents")
    _op = Instead("node.op")
    _backward = Instead("node.local_grads for its derivatives, or primitive() to add an operation")
    item = detach = value = Instead("node.data")
    zero_grad = Instead("node.grad = 0")
    pow, abs = Instead("x ** n"), Instead("abs(x)")
    tan = atan = sinh = cosh = log10 = Instead("it as a function, such as autograd.tan(x)")
    sec = csc = cot = asin = acos = Instead("it as a function, such as autograd.sec(x)")

    # NumPy asks these of the entries of an array, as in np.var.
    imag = 0.0

    @property
    def real(self) -> Self:
        return self

    def conjugate(self) -> Self:
        return self

    def __float__(self) -> NoReturn:
        raise LostGradientError(
            "Turning a Value into a float would lose its gradient. Write x.exp() in place of "
            "math.exp(x), and so on, or x.data for the plain number, also on the right of "
            "`p.data -= …`."
        )

    def __round__(self, *_: object) -> NoReturn:
        raise LostGradientError(
            "Rounding a Value would lose its gradient. Use its plain number, as in "
            "round(x.data, 2), int(x.data) or x.data % 2."
        )

    __int__ = __trunc__ = __floor__ = __ceil__ = __round__
    __mod__ = __rmod__ = __floordiv__ = __rfloordiv__ = __divmod__ = __round__

    def __xor__(self, other: object) -> NoReturn:
        raise TypeError("In Python a power is written x**2, not x^2.")

    __rxor__ = __xor__

    def __iadd__(self: Any, other: Any) -> Any:
        _refuse_update(self, "+", other)
        return self + other

    def __isub__(self: Any, other: Any) -> Any:
        _refuse_update(self, "-", other)
        return self - other

    def __imul__(self: Any, other: Any) -> Any:
        _refuse_update(self, "*", other)
        return self * other

    def __itruediv__(self: Any, other: Any) -> Any:
        _refuse_update(self, "/", other)
        return self / other


def _refuse_update(p: Any, sign: str, change: Any) -> None:
    """`u = bias; u += w * x` builds a sum, but `p -= 0.1 * p.grad` is meant to move the weight."""
    if p.role != "parameter":
        return
    if not isinstance(change, Guarded) or (has_gradient(p) and _comes_from_alone(change, p)):
        raise TypeError(
            f"`p {sign}= …` would make a new Value and leave the network's parameter as it was. "
            f"Write `p.data {sign}= …` to update it, with p.data for p on the right too."
        )


def _comes_from_alone(node: Any, leaf: Any) -> bool:
    """Whether `leaf` is the only leaf behind the node. It goes depth first, to find others soon."""
    pending, seen = [node], set()
    while pending:
        node = pending.pop()
        if node is not leaf and not node.parents:
            return False
        if node.birth not in seen:
            seen.add(node.birth)
            pending += node.parents
    return True
