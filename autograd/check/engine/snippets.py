"""A few lines of Python, held as data: to run on any engine, to print, and to draw."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

BINARY = {"+": "add", "-": "sub", "*": "mul", "/": "truediv", "**": "pow"}
PREFIX = {"neg": "-{}", "abs": "abs({})"}
METHODS = ("tanh", "relu", "sigmoid", "exp", "log", "sqrt", "sin", "cos")
NUMBERS = {"a": 3.0, "b": 2.0, "c": 7.0, "d": 11.0}  # no sum or product of which coincides

Operand = str | float  # a name, or a plain number


class Form(NamedTuple):
    """One way to use an operation. `shape` has a v for each Value and an n for a plain number."""

    symbol: str
    shape: str

    @property
    def method(self) -> str:
        if self.symbol in BINARY:
            return f"__{'r' if self.is_reflected else ''}{BINARY[self.symbol]}__"
        return f"__{self.symbol}__" if self.symbol in PREFIX else self.symbol

    @property
    def is_reflected(self) -> bool:
        return self.shape == "nv"

    @property
    def arity(self) -> int:
        return self.shape.count("v")

    def line(self, name: str, values: Sequence[str], number: float = 4) -> "Line":
        """`name` = this operation on the first of these Values, and on the number if it has one."""
        names = iter(values)
        return Line(name, self.symbol, [next(names) if s == "v" else number for s in self.shape])


FORMS = [
    *(Form(symbol, shape) for shape in ("vv", "vn") for symbol in BINARY),
    *(Form(symbol, "v") for symbol in (*PREFIX, *METHODS)),
    *(Form(symbol, "nv") for symbol in BINARY),
]
ADD, MUL = Form("+", "vv"), Form("*", "vv")
OPTIONAL = (Form("**", "vv"), Form("**", "nv"))  # most engines have only constant powers


class Line(NamedTuple):
    name: str
    symbol: str
    operands: list[Operand]

    @property
    def function(self) -> Callable[..., Any]:
        if self.symbol in METHODS:
            return operator.methodcaller(self.symbol)
        return getattr(operator, BINARY.get(self.symbol, self.symbol))  # type: ignore[no-any-return]

    def __str__(self) -> str:
        shown = [x if isinstance(x, str) or x >= 0 else f"({x})" for x in self.operands]
        if self.symbol in BINARY:
            return f"{self.name} = {shown[0]} {self.symbol} {shown[1]}"
        return f"{self.name} = " + PREFIX.get(self.symbol, f"{{}}.{self.symbol}()").format(*shown)


class Snippet(NamedTuple):
    leaves: dict[str, float]
    lines: list[Line]

    @property
    def result(self) -> str:
        return self.lines[-1].name if self.lines else next(iter(self.leaves))

    def build(self, engine: type) -> dict[str, Any]:
        """Every node, by name."""
        return self.run_on({name: engine(x) for name, x in self.leaves.items()})

    def run_on(self, leaves: dict[str, Any]) -> dict[str, Any]:
        nodes = dict(leaves)
        for line in self.lines:
            operands = [nodes[x] if isinstance(x, str) else x for x in line.operands]
            nodes[line.name] = line.function(*operands)
        return nodes

    def source(self) -> list[str]:
        values = ", ".join(f"Value({x})" for x in self.leaves.values())
        return [f"{', '.join(self.leaves)} = {values}", *map(str, self.lines)]


def snippet(*lines: Line, **numbers: float) -> Snippet:
    """These lines, less any that the last does not need, with the usual numbers unless given."""
    needed, kept = {lines[-1].name}, []
    for line in reversed(lines):
        if line.name in needed:
            kept.append(line)
            needed |= {x for x in line.operands if isinstance(x, str)}
    leaves = {name: x for name, x in (NUMBERS | numbers).items() if name in needed}
    return Snippet(leaves, kept[::-1])


def written(text: str, **numbers: float) -> Snippet:
    """A snippet of binary operations, from text such as 'u = a * b; f = u + a'."""
    words = map(str.split, text.split(";"))
    return snippet(*(Line(name, op, [x, y]) for name, _, x, op, y in words), **numbers)
