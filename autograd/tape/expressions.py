"""The table's value functions without their `if`s, so that they can run on many numbers at once.

A function is run on symbols, once for each way through it. ReLU's `0.0 if x <= 0 else x` becomes
("where", ("less_equal", x, 0.0), 0.0, x). The names are NumPy's.
"""

from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any

from autograd.ops import Op
from autograd.support.retarget import retarget

Expression = float | tuple[Any, ...]  # a number, ("operand", i), or (name, *expressions)

COMPARISONS = ("less", "less_equal", "greater", "greater_equal", "equal", "not_equal")
FUNCTIONS = (
    *("exp", "log", "log1p", "expm1", "log10", "sqrt", "fabs", "pow", "floor"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"),
)
_MOST_BRANCHES = 8


class _Undecided(Exception):
    """The function has come to an `if`. The argument is its condition."""


def _operation(name: str, reflected: bool = False) -> Callable[..., Any]:
    def build(*operands: Any) -> Any:
        decided = next(x.decided for x in operands if isinstance(x, _Symbol))
        in_order = operands[::-1] if reflected else operands
        return _Symbol((name, *map(_expression, in_order)), decided)

    return build


class _Symbol:
    def __init__(self, expression: tuple[Any, ...], decided: dict[Expression, bool]) -> None:
        self.expression, self.decided = expression, decided

    __add__, __radd__ = _operation("add"), _operation("add", reflected=True)
    __sub__, __rsub__ = _operation("subtract"), _operation("subtract", reflected=True)
    __mul__, __rmul__ = _operation("multiply"), _operation("multiply", reflected=True)
    __truediv__, __rtruediv__ = _operation("divide"), _operation("divide", reflected=True)
    __lt__, __le__, __gt__, __ge__, __eq__, __ne__ = map(_operation, COMPARISONS)
    __neg__, __abs__ = _operation("negative"), _operation("fabs")

    def __pos__(self) -> "_Symbol":
        return self

    def __bool__(self) -> bool:
        is_comparison = self.expression[0] in COMPARISONS
        condition = self.expression if is_comparison else ("not_equal", self.expression, 0.0)
        if condition not in self.decided:
            raise _Undecided(condition)
        return self.decided[condition]


_MATH = SimpleNamespace(**{name: _operation(name) for name in FUNCTIONS})


@cache
def expression_of(op: Op) -> Expression | None:
    """None if the value function needs more than arithmetic, `if` and the usual functions."""

    def explore(decided: dict[Expression, bool]) -> Expression:
        operands = [_Symbol(("operand", i), decided) for i in range(op.arity or 0)]
        try:
            return _expression(retarget(op.value, _MATH)(*operands))
        except _Undecided as fork:
            if len(decided) == _MOST_BRANCHES:  # a loop, perhaps
                raise
            (condition,) = fork.args
            yes, no = (explore(decided | {condition: answer}) for answer in (True, False))
            return _where(condition, yes, no)

    try:
        return explore({})
    except Exception:  # whatever the function raises on meeting a symbol
        return None


def _expression(x: Any) -> Expression:
    if not isinstance(x, _Symbol):
        return float(x)
    return ("where", x.expression, 1.0, 0.0) if x.expression[0] in COMPARISONS else x.expression


def _where(condition: Expression, yes: Expression, no: Expression) -> Expression:
    """Branches that end in the same operation share it, so that σ needs only one division."""
    if yes == no:
        return yes
    if isinstance(yes, tuple) and isinstance(no, tuple):
        name, *operands = yes
        if name == no[0] and name in ("add", "divide"):
            pairs = zip(operands, no[1:], strict=True)
            return (name, *(_where(condition, a, b) for a, b in pairs))
    return ("where", condition, yes, no)


def evaluate(expression: Any, operands: list[Any], apply: Callable[..., Any]) -> Any:
    """Call `apply(name, *arguments)` once for each distinct part, and give the last result."""

    @cache
    def visit(part: Expression) -> Any:
        if not isinstance(part, tuple):
            return part
        name, *rest = part
        return operands[rest[0]] if name == "operand" else apply(name, *map(visit, rest))

    return visit(expression)
