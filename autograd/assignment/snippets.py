"""A few lines of Python, held as data, and their trial on a student's engine and on ours."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import starmap
from math import isclose, nan
from typing import Any, NamedTuple
from weakref import WeakSet

from autograd.assignment.accidents import ACCIDENTS, TimeLimitError, time_limit
from autograd.support.faults import UndefinedError
from autograd.value import Value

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
    def plain(self) -> "Form":
        """The same operation with no plain number in it."""
        return Form(self.symbol, "v" * len(self.shape))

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
    earlier: str = ""  # the result of a graph whose backward pass is over before the next is built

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
            if line.name == self.earlier:
                nodes[line.name].backward()
                for leaf in leaves.values():
                    leaf.grad = 0.0
        return nodes

    def source(self) -> list[str]:
        values = ", ".join(f"Value({x})" for x in self.leaves.values())
        lines = [f"{', '.join(self.leaves)} = {values}"]
        for line in self.lines:
            lines.append(str(line))
            if line.name == self.earlier:
                reset = "".join(f"{leaf}.grad = " for leaf in self.leaves)
                lines += [f"{line.name}.backward()", f"{reset}0.0"]
        return lines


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


POINTS = [(3.0, 2.0), (-2.0, 5.0), (0.5, -1.5), (-0.25, -4.0), (0.0, 2.0), (1.0, 0.0)]
POINTS += [(0.00123456, 0.00654321)]  # whose digits do not survive rounding
CONSTANTS = [4, -1, 2, 0.5, -2.5, 1]


def alone(form: Form) -> Iterator[Snippet]:
    """The operation on leaves: positive, negative and 0, but never on a kink."""
    for number in CONSTANTS if "n" in form.shape else CONSTANTS[:1]:
        for a, b in POINTS:
            if a or (form.symbol not in ("relu", "abs") and form != Form("**", "vv")):
                yield snippet(form.line("f", "ab", number), a=a, b=b)


# ---- Running one snippet on the student's engine and on ours

TOLERANCE, NEGLIGIBLE = 1e-5, 1e-7  # loose enough for an engine that uses 32-bit floats
SECONDS, SECONDS_AFTER_A_LOOP = 1.0, 0.05  # a snippet takes a ten-thousandth of a second
_looped = WeakSet[type]()


class Outcome(NamedTuple):
    data: dict[str, float]
    grads: dict[str, float]
    error: BaseException | None = None


def run(
    engine: type, snippet: Snippet, backward: bool = True, preset: Mapping[str, float] | None = None
) -> Outcome:
    """`preset` gives gradients to put in place before the backward pass."""
    try:
        with time_limit(SECONDS_AFTER_A_LOOP if engine in _looped else SECONDS):
            return _outcome(engine, snippet, backward, preset or {})
    except ACCIDENTS as error:
        if isinstance(error, TimeLimitError):
            _looped.add(engine)
        return Outcome({}, {}, error)


def _outcome(
    engine: type, snippet: Snippet, backward: bool, preset: Mapping[str, float]
) -> Outcome:
    nodes = snippet.build(engine)
    data = {name: _number(getattr(node, "data", None)) for name, node in nodes.items()}
    for name, grad in preset.items():
        nodes[name].grad = grad
    if not backward:
        return Outcome(data, {})
    nodes[snippet.result].backward()
    return Outcome(data, {name: gradient_of(node) for name, node in nodes.items()})


def right_outcome(snippet: Snippet) -> Outcome:
    lines = tuple((name, symbol, tuple(operands)) for name, symbol, operands in snippet.lines)
    return _right_outcome(tuple(snippet.leaves.items()), lines, snippet.earlier)


@lru_cache(maxsize=10_000)  # it is the same for every student
def _right_outcome(leaves: tuple[Any, ...], lines: tuple[Any, ...], earlier: str) -> Outcome:
    snippet = Snippet(dict(leaves), list(starmap(Line, lines)), earlier)
    try:
        return _outcome(Value, snippet, True, {})
    except (ArithmeticError, ValueError) as error:
        return Outcome({}, {}, error)


def gradient_of(node: Any) -> float:
    return 0.0 if node.grad is None else _number(node.grad)


def _number(x: Any) -> float:
    try:
        return float(x)
    except (TypeError, ValueError):
        return nan


def close(x: float, y: float) -> bool:
    return isclose(x, y, rel_tol=TOLERANCE, abs_tol=NEGLIGIBLE)


class Trial:
    def __init__(self, engine: type, snippet: Snippet, backward: bool = True) -> None:
        self.snippet, self.backward = snippet, backward
        self.right = right_outcome(snippet)
        if self.right.error:
            raise UndefinedError(str(self.right.error))
        self.got = run(engine, snippet, backward)

    @property
    def passed(self) -> bool:
        if self.got.error:
            return False
        return all(close(right, got) for _, right, got in self.rows())

    def gave(self, grads: Mapping[str, float], names: Iterable[str]) -> bool:
        """Whether the engine gave these nodes these gradients."""
        return not self.got.error and all(close(self.got.grads[n], grads[n]) for n in names)

    def scaled(self, factor: float) -> bool:
        """Whether every leaf got this multiple of its right gradient."""
        return self.gave({n: factor * g for n, g in self.right.grads.items()}, self.snippet.leaves)

    def overshot(self) -> bool:
        """Whether some node got a larger gradient than it should."""
        pairs = ((got, self.right.grads[name]) for name, got in self.got.grads.items())
        return any(abs(got) > abs(right) and not close(got, right) for got, right in pairs)

    def rows(self) -> list[tuple[str, float, float]]:
        """What is compared: (quantity, right, got). An engine need not keep inner gradients."""
        if self.got.error:
            return []
        data = [(f"{n}.data", x, self.got.data[n]) for n, x in self.right.data.items()]
        wrong_data = [row for row in data if not close(*row[1:])]
        if wrong_data or not self.backward:
            return wrong_data
        return [(f"{n}.grad", self.right.grads[n], self.got.grads[n]) for n in self.snippet.leaves]


def trials(engine: type, snippets: Iterable[Snippet], backward: bool = True) -> Iterator[Trial]:
    """A trial of each snippet that has a value and a gradient."""
    for snippet in snippets:
        with suppress(UndefinedError):
            yield Trial(engine, snippet, backward)


def first_failure(engine: type, snippets: Iterable[Snippet], backward: bool = True) -> Trial | None:
    return next((trial for trial in trials(engine, snippets, backward) if not trial.passed), None)
