"""Errors for the slips that people make with a `Value`. Each says what to write instead."""

from typing import Any, NoReturn

from autograd.support.faults import LostGradientError, has_gradient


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
