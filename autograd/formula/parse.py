"""Reading mathematics as a teacher types it. The text is never executed."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from copy import copy
from functools import lru_cache
from itertools import dropwhile
from typing import Any, NamedTuple

from autograd import ops
from autograd.derivatives import jacobian, sweep
from autograd.formula.algebra.conversion import Builder, Expressions, textbook_edges
from autograd.formula.algebra.expressions import Letter, simplify
from autograd.formula.expansion import (
    NoValueError,
    as_entries,
    as_given,
    expand,
    finite,
    is_array,
    labelled,
    leaf_for,
    named,
    numbers_in,
    of_scalars,
    small_sizes,
)
from autograd.formula.function_symbols import is_symbol, primed
from autograd.formula.read.cursor import Cursor
from autograd.formula.read.grammar import Grammar, Instruction, miscounted, written
from autograd.formula.read.tokens import (
    FormulaError,
    Token,
    spelling,
    with_subscript,
    without_latex,
)
from autograd.formula.read.unclear import require_clear
from autograd.formula.read.vocabulary import CONSTANTS, FUNCTIONS, as_an_entry
from autograd.formula.shapes import (
    DOT,
    DOT_STAR,
    NORM,
    NUMBER,
    ON_ARRAYS,
    UPSTREAM,
    ShapeError,
    Shaper,
    Whole,
    constant,
    entry,
    name_the_parts,
    shape_of,
    with_upstream,
)
from autograd.graph import downstream, require_value
from autograd.ops import Op
from autograd.support.faults import UndefinedError
from autograd.support.language import cached_by_language, tr
from autograd.support.notation import numbered
from autograd.value import Value, data_of, topological_order

MOST_INSTRUCTIONS = 500_000  # that are run, once the calls of a formula's own functions are opened


class Equation(NamedTuple):
    name: str  # empty for a last formula that has none
    position: int
    code: list[Instruction]
    arguments: tuple[str, ...] = ()  # if it defines a function


def parse(text: str, /, **values: Any) -> Any:
    """The graph of a formula, at the given values. Returns the last quantity.

    >>> parse("g = (5-3x)^2; f = 2g", x=1)
    Value(data=8.0, grad=0.0, label='f')
    >>> parse("‖Wx‖²", W=[[1, 0], [2, 3]], x=[1, 2]).data
    65.0

    A value may be a number, a `Value` of your own, a vector or matrix of those, or a function to
    call by that name. A result that is a vector or a matrix comes as a list, unless there is an
    upstream gradient G for it.
    """
    *_, result = _at(text, {name: _input(name, x) for name, x in values.items()}).values()
    if isinstance(result, Value):
        return result
    rows = as_entries("", result)
    return as_given([[x if isinstance(x, Value) else Value(x) for x in row] for row in rows])


def evaluate(text: str, values: Mapping[str, Any], equations: Sequence[Equation] = ()) -> Any:
    """Like `parse`, except that plain numbers stay constants, and G is a letter like any other.

    `equations` are run in place of those that the text is read as.
    """
    return [*_at(text, values, equations, upstream_name="").values()][-1]


def equations_in(text: str, values: Mapping[str, Any]) -> list[Equation]:
    """The instructions that a formula is read as, when its names have these values."""
    functions = tuple(name for name, x in values.items() if isinstance(x, Op))
    has_arrays = any(map(is_array, values.values())) or _HAS_A_LIST.search(_require_text(text))
    names = tuple(name for name in values if name not in functions)
    return _read(text, names, functions, bool(has_arrays))


def loss_at(text: str, values: Mapping[str, Any]) -> Any:
    """Like `parse`, except that plain numbers stay constants."""
    return [*_at(text, values).values()][-1]


def value_of(text: str) -> Any:
    """A value as it is typed: 1/3, [1, 2], [[1, 0], [2, 3]], or the name of a function."""
    function = FUNCTIONS.get(spelling(text.strip()).lower())
    return function or as_given(numbers_in(as_entries(text, evaluate(text, {}))))


def quantities(text: str, values: Mapping[str, Any]) -> dict[str, Any]:
    """Each quantity and function that the formula defines, by name."""
    return {name: x for name, x in _at(text, values).items() if name}


def letters(
    text: str, functions: Iterable[str] = (), variable: str = "", are_numbers: bool = False
) -> list[str]:
    """The names that a formula needs values for, in the order in which it first uses them.

    >>> letters("u = wx + b; f = sinu + rate")
    ['w', 'x', 'b', 'rate']

    `functions` names your own primitives. `variable` is a word that is sure to be a name.
    A formula whose names are in doubt is refused, as xye^z + x is. There are fewer doubts if the
    reader is shown which letters `are_numbers`.
    """
    return list(read_alone(text, (), tuple(functions), variable, are_numbers)[0].letters)


def likely_letters(text: str) -> list[str]:
    """Like `letters`, but with no doubts: for a formula whose names already have numbers."""
    cursor = Cursor(_require_text(text), (), (), find_letters=True)
    _equations(cursor)
    return cursor.letters


@cached_by_language(32)
def read_alone(
    text: str, names: tuple[str, ...], functions: tuple[str, ...], variable: str, are_numbers: bool
) -> tuple[Cursor, list[Equation]]:
    """A formula with no values. The cursor has the letters and functions that were found in it."""
    cursor = Cursor(_require_text(text), names, functions, True, variable, find_functions=True)
    equations = _equations(cursor)
    parts = [equation.name for equation in equations[:-1]]
    require_clear(
        cursor, {spelling(name) for name in (*cursor.letters, *names, *parts)}, are_numbers
    )
    return cursor, equations


def without_a_point(text: str, names: Iterable[str]) -> Value:
    """The graph of a formula whose letters are any numbers, and whose constants are as typed."""
    leaves = {name: Whole(NUMBER, name) for name in names}
    results = OnShapes(text, leaves).run(_read(_require_text(text), tuple(leaves), (), False))
    return require_value([*results.values()][-1])


def _input(name: str, x: Any) -> Any:
    if is_array(x):
        return as_given(
            labelled(
                with_subscript(_label(name)), as_entries(name, x), lambda x, label: _input(label, x)
            )
        )
    if isinstance(x, Value):
        return x.named(x.label or _label(name))
    return x if isinstance(x, Op) else Value(x, _label(name))


@lru_cache(maxsize=4096)
def _label(name: str) -> str:
    return without_latex(name).removeprefix("\\")


def _require_text(text: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"A formula is text, such as 'x^2', not a {type(text).__name__}.")
    return text


@cached_by_language(32)  # a check or a slider runs one formula at many points
def _read(
    text: str, names: tuple[str, ...], functions: tuple[str, ...], has_arrays: bool
) -> list[Equation]:
    return _equations(Cursor(text, names, functions, has_arrays=has_arrays))


def _equations(cursor: Cursor) -> list[Equation]:
    grammar, equations = Grammar(cursor), list[Equation]()
    while cursor.next.kind != "end":
        if cursor.take(";"):
            continue
        if equations and not equations[-1].name:
            problem = tr("Only the last formula may go without a name. Write name = ….")
            raise FormulaError(problem, cursor.text, equations[-1].position)
        first, arguments = cursor.next, written(cursor, 1, length := _left_side(cursor))
        name = spelling(first.text) if length else ""
        if _is_taken(cursor, name):
            raise cursor.error(
                tr("{name} already has a meaning. Give this another name.", name=first.text)
            )
        for _ in range(length + 1 if name else 0):
            cursor.pop()
        grammar.code, uses = [], grammar.uses
        if name in cursor.own_functions:
            equations.append(_function(grammar, first, arguments))
            continue
        grammar.sum()
        equations.append(Equation(_label(first.text) if name else "", first.position, grammar.code))
        if name:
            cursor.words.quantities.add(name)
        if name and (arguments or grammar.uses > uses):
            grammar.defined[name] = arguments
        _end_equation(cursor)
    if not equations:
        raise cursor.error(tr("The formula is empty. Try (5 - 3x)^2."))
    cursor.require_one_sigma()
    _require_all_used(cursor.text, equations)
    return equations


def _function(grammar: Grammar, name: Token, head: list[str]) -> Equation:
    """The right side of g(v) = …, in which v is no letter of the formula."""
    cursor, arguments = grammar.cursor, tuple(head[1:-1:2])
    outside = set(arguments) - cursor.words.quantities
    cursor.words.quantities |= outside
    grammar.sum()
    cursor.words.quantities -= outside
    cursor.words.functions.add(spelling(name.text))
    _end_equation(cursor)
    return Equation(_label(name.text), name.position, grammar.code, arguments)


def _is_taken(cursor: Cursor, name: str) -> bool:
    """A function's name may be given only to the last formula, as in tanh(x) = …."""
    if name == "σ" or not cursor.words.is_function(name):
        return name in cursor.words.quantities
    rest = dropwhile(lambda token: token.kind != "=", reversed(cursor.ahead))
    kinds = [token.kind for token in rest][1:-2]
    return ";" in kinds or "=" in kinds


def _left_side(cursor: Cursor) -> int:
    """How many tokens make up the f or f(x, y) of `f = …`, or 0 if no such thing is next."""
    if cursor.next.kind != "word":
        return 0
    length = 1
    if cursor.peek(1).kind == "(":
        length = 2
        while cursor.peek(length).kind == "word" and cursor.peek(length + 1).kind in (",", ";"):
            length += 2
        if (cursor.peek(length).kind, cursor.peek(length + 1).kind) != ("word", ")"):
            return 0
        length += 2
    return length if cursor.peek(length).kind == "=" else 0


def _end_equation(cursor: Cursor) -> None:
    if comma := cursor.take(","):
        in_latex_list = cursor.text[comma.end : cursor.next.position].strip().endswith("quad")
        if not (cursor.next.kind in (";", "end") or in_latex_list or _left_side(cursor)):
            advice = tr("Write decimals with a point, and separate equations with ';'.")
            raise cursor.error(advice, comma)
    elif cursor.next.kind not in (";", "end"):
        raise cursor.error(tr("Did not expect {symbol} here.", symbol=repr(cursor.next.text)))


def _require_all_used(text: str, equations: list[Equation]) -> None:
    used = {instruction.what for equation in equations for instruction in equation.code}
    for name, position, *_ in equations[:-1]:
        if spelling(name) not in used:
            problem = tr(
                "{name} is never used, and would be lost. Use it, or leave it out. The result is "
                "the last formula.",
                name=name,
            )
            raise FormulaError(problem, text, position)


# ---- Running the instructions


def _at(
    text: str,
    values: Mapping[str, Any],
    equations: Sequence[Equation] = (),
    upstream_name: str = UPSTREAM,
) -> dict[str, Any]:
    """The result of each equation at these values, by name."""
    functions = {name: x for name, x in values.items() if isinstance(x, Op)}
    names = tuple(name for name in values if name not in functions)
    equations = equations or equations_in(text, values)
    if not (any(map(is_array, values.values())) or works_on_arrays(equations, but=(NORM,))):
        return OnNumbers(text, values).run(equations)
    given = {name: as_entries(name, values[name]) for name in names}
    leaves = {name: leaf_for(_label(name), rows) for name, rows in given.items()}
    wholes = OnShapes(text, leaves | functions).run(equations)
    result = [*wholes.values()][-1]
    upstream = leaves.get(upstream_name)
    if shape_of(result).rank and upstream is not None and upstream not in topological_order(result):
        try:
            wholes["L"] = result = with_upstream(result, upstream)
        except ShapeError as error:
            raise FormulaError(str(error), text, equations[-1].position, mismatch=True) from None
    name_the_parts(result, values, arrays_only=True)
    nodes = [x.named(with_subscript(x.label)) for x in wholes.values() if isinstance(x, Value)]
    try:
        found = expand(nodes, {leaves[name]: given[name] for name in names}, small_sizes(True))
    except NoValueError as error:
        raise FormulaError(str(error), text, error.position, undefined=True) from None
    return {name: as_given(found[x]) if isinstance(x, Value) else x for name, x in wholes.items()}


_ON_NUMBERS = {DOT: ops.mul, DOT_STAR: ops.mul, NORM: ops.abs}
_HAS_A_LIST = re.compile(r"(?<!\w)\[[^]]*[,;]|matrix")


def works_on_arrays(equations: Iterable[Equation], but: Container[Op] = ()) -> bool:
    whats = (instruction.what for equation in equations for instruction in equation.code)
    return any(isinstance(op, Op) and op in ON_ARRAYS and op not in but for op in whats)


class OnNumbers:
    """Runs a formula's instructions on a stack, with `Value`s and plain numbers."""

    def __init__(self, text: str, values: Mapping[str, Any]) -> None:
        self.text, self.known = text, {spelling(name): x for name, x in values.items()}
        self._functions: dict[Any, Equation] = {}  # the formula's own
        self._calls: dict[str, list[Value]] = {}  # their results, by the function's name
        self._work = 0

    def run(self, equations: Sequence[Equation]) -> dict[str, Any]:
        """The result of each equation, by name."""
        results: dict[str, Any] = {}
        for equation in equations:
            if equation.arguments:
                result: Any = self._as_an_operation(equation)
            else:
                result = self._result(equation.code, {})
                result = self.named(result, equation.name) if equation.name else result
            self.known[spelling(equation.name)] = results[spelling(equation.name)] = result
        for name, calls in self._calls.items():
            unnamed = [node for node in calls if node.parents and not node.label]
            for i, node in enumerate(unnamed, 1):
                node.label = numbered(name, i) if unnamed[1:] else name
        return results

    def _result(self, code: Sequence[Instruction], arguments: Mapping[str, Any]) -> Any:
        stack: list[Any] = []
        self._work += len(code)
        if self._work > MOST_INSTRUCTIONS:
            problem = tr("These functions call each other too often. Build the graph in Python.")
            raise FormulaError(problem, self.text, code[0].position)
        for what, position, count, primes in code:
            try:
                if isinstance(what, float):
                    stack.append(self.constant(finite(what)))
                elif isinstance(what, str) and not count:
                    stack.append(arguments[what] if what in arguments else self.quantity(what))
                else:
                    op = self.known[what] if isinstance(what, str) else what
                    operands, stack[len(stack) - count :] = stack[len(stack) - count :], []
                    stack.append(self._call(op, operands, position, primes))
            except UndefinedError as error:
                raise FormulaError(str(error), self.text, position, undefined=True) from None
            except ShapeError as error:
                raise FormulaError(str(error), self.text, position, mismatch=True) from None
            except KeyError:  # x1 was taken for an entry of x, which is one number
                problem = tr("{name} has no value. Give it one, as in {name}=1.", name=what)
                raise FormulaError(problem, self.text, position, missing=str(what)) from None
        return stack.pop()

    def _call(self, op: Op, operands: list[Any], position: int, primes: int) -> Any:
        own = self._functions.get(op)
        if is_symbol(op) and operands[1:]:
            problem = tr(
                "{name} is not defined, and an unknown function may have only one argument. "
                "Define it first, as in {name}({arguments}) = {example}.",
                name=op.notation,
                arguments=", ".join(names := [f"u{i}" for i, _ in enumerate(operands, 1)]),
                example=" + ".join(f"{u}^2" for u in names),
            )
            raise FormulaError(problem, self.text, position)
        if op.arity not in (None, len(operands)):
            raise FormulaError(miscounted(op.notation, op, len(operands)), self.text, position)
        if not own:
            return self.apply(primed(op, op.notation, primes) if primes else op, operands, position)
        if primes:
            return self._derivative(own, primes, operands[0], position)
        result = self._result(own.code, dict(zip(own.arguments, operands, strict=True)))
        if isinstance(result, Value):
            self._calls.setdefault(own.name, []).append(result)
        return result

    def _derivative(self, function: Equation, primes: int, x: Any, position: int) -> Any:
        """g′(x), worked out, since it may depend on other letters than its argument."""
        aside, v = copy(self), self.argument_for(x)
        aside._calls = {}
        slope = aside._result(function.code, {function.arguments[0]: v})
        order = topological_order(slope) if isinstance(slope, Value) else []
        if any(shape_of(node).rank for node in order):
            raise ShapeError(tr("A prime is for a function of one number."))
        for _ in range(primes):
            between = downstream(topological_order(slope), [v]) if isinstance(slope, Value) else []
            slope = sweep(between, textbook_edges).get(v, 0.0) if between else 0.0

        def leaf(y: float | Letter | Value) -> Any:
            if isinstance(y, Value):
                return x if y is v else y
            return self.constant(CONSTANTS[y.name] if isinstance(y, Letter) else y)

        tidy = simplify(Expressions(node for node in order if node.birth <= v.birth).of(slope))
        result = Builder(leaf, lambda op, xs: self.apply(op, list(xs), position)).sum(tidy)
        if shape_of(x).rank > shape_of(result).rank:  # a constant slope, for each entry of x
            ones = self.apply(ops.pow, [x, self.constant(0.0)], position)
            return self.apply(ops.mul, [result, ones], position)
        return result

    def _as_an_operation(self, function: Equation) -> Op:
        """For other formulas, such as a claim. In this one its calls are opened out instead."""
        numbers = {name: x for name, x in self.known.items() if not isinstance(x, Whole)}

        def at(*xs: Any) -> Any:
            arguments = dict(zip(function.arguments, xs, strict=True))
            return OnNumbers(self.text, numbers)._result(function.code, arguments)

        def partials(*xs_and_y: Any) -> Any:
            return jacobian(at)(*xs_and_y[:-1])[0]

        name = function.name
        op = Op(name, name, lambda *xs: data_of(at(*xs)), partials, len(function.arguments))
        self._functions[op] = function
        return op

    def constant(self, x: float) -> Any:
        return x

    def argument_for(self, x: Any) -> Value:
        """A new leaf, to differentiate a function by at x."""
        return Value(data_of(x))

    def quantity(self, name: str) -> Any:
        return self.known[name] if name in self.known else self.constant(CONSTANTS[name])

    def apply(self, op: Op, operands: list[Any], position: int) -> Any:
        return of_scalars(_ON_NUMBERS.get(op, op), operands)

    def named(self, result: Any, name: str) -> Value:
        return named(result, name)


class OnShapes(OnNumbers):
    """The same, with a node for each whole vector or matrix, and no numbers."""

    def __init__(self, text: str, values: Mapping[str, Any]) -> None:
        super().__init__(text, values)
        self.shaper = Shaper()

    def constant(self, x: float) -> Any:
        return constant(x)

    def argument_for(self, x: Any) -> Value:
        return Whole(NUMBER)

    def quantity(self, name: str) -> Any:
        found = None if name in self.known else self.entry_named(name)
        return entry(*found) if found else super().quantity(name)

    def entry_named(self, name: str) -> tuple[Value, tuple[int, ...]] | None:
        arrays = ((self.known.get(array), indices) for array, indices in as_an_entry(name))
        fitting = ((x, i) for x, i in arrays if isinstance(x, Whole) and x.shape.rank == len(i))
        return next(fitting, None)

    def apply(self, op: Op, operands: list[Any], position: int) -> Any:
        if op not in (*ON_ARRAYS, *_ON_NUMBERS) and not isinstance(operands[-1], Whole):
            of_scalars(op, [1.0 if isinstance(x, Whole) else x.data for x in operands])  # as x/0
        node = self.shaper.apply(op, operands)
        if isinstance(node, Whole):
            node.position = position
        return node

    def named(self, result: Any, name: str) -> Value:
        if result.label or not result.parents:  # f = x must not rename x
            result = Whole(shape_of(result), "", ops.identity, result)
        return Value.named(result, name)
