"""Reading mathematics as a teacher types it. The text is never executed."""

import math
from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from itertools import dropwhile
from typing import Any, NamedTuple

from autograd import ops
from autograd.formula.read.cursor import Cursor
from autograd.formula.read.grammar import Grammar, Instruction, written
from autograd.formula.read.tokens import FormulaError, spelling, without_latex
from autograd.formula.read.unclear import require_clear
from autograd.formula.read.vocabulary import CONSTANTS
from autograd.functions import Scalar
from autograd.graph import require_value
from autograd.ops import Op
from autograd.support.faults import UndefinedError
from autograd.support.language import tr
from autograd.value import Value


class Equation(NamedTuple):
    name: str  # empty for a last formula that has none
    position: int
    code: list[Instruction]


def parse(text: str, /, **values: Scalar | Op) -> Value:
    """The graph of a formula, at the given values. Returns the last quantity.

    >>> parse("g = (5-3x)^2; f = 2g", x=1)
    Value(data=8.0, grad=0.0, label='f')

    A value may be a number, a `Value` of your own, or a `primitive` to call by that name.
    """
    result = evaluate(text, {name: _input(name, x) for name, x in values.items()})
    return result if isinstance(result, Value) else Value(result)


def evaluate(text: str, values: Mapping[str, Scalar | Op]) -> Scalar:
    """Like `parse`, except that plain numbers stay constants."""
    return [*_run(text, values).values()][-1]


def quantities(text: str, values: Mapping[str, Scalar | Op]) -> dict[str, Scalar]:
    """Each quantity that the formula defines, by name."""
    return {name: x for name, x in _run(text, values).items() if name}


def letters(
    text: str, functions: Iterable[str] = (), variable: str = "", are_numbers: bool = False
) -> list[str]:
    """The names that a formula needs values for, in the order in which it first uses them.

    >>> letters("u = wx + b; f = sinu + rate")
    ['w', 'x', 'b', 'rate']

    `functions` names your own primitives. `variable` is a word that is sure to be a name.
    A formula whose names are in doubt is refused, as xye^z + x is. So are bold letters and
    norms, unless the reader is shown that the letters `are_numbers`.
    """
    cursor = Cursor(_require_text(text), (), functions, find_letters=True, variable=variable)
    parts = [equation.name for equation in _equations(cursor)[:-1]]
    require_clear(cursor, {spelling(name) for name in (*cursor.letters, *parts)}, are_numbers)
    return cursor.letters


def likely_letters(text: str) -> list[str]:
    """Like `letters`, but with no doubts: for a formula whose names already have values."""
    cursor = Cursor(_require_text(text), (), (), find_letters=True)
    _equations(cursor)
    return cursor.letters


def without_a_point(text: str, names: Iterable[str]) -> Value:
    """The graph of a formula whose letters hold NaN, and whose constants are leaves, as typed."""
    leaves = {name: unknown(name) for name in names}
    return require_value([*_run(text, leaves, as_typed=True).values()][-1])


def unknown(label: str = "") -> Value:
    """A leaf that stands for any number. Every operation passes its NaN on."""
    leaf = Value(0.0, label)
    leaf.data = math.nan
    return leaf


def _input(name: str, x: Scalar | Op) -> Value | Op:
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


@lru_cache(maxsize=32)  # a check or a slider runs one formula at many points
def _read(text: str, names: tuple[str, ...], functions: tuple[str, ...]) -> list[Equation]:
    return _equations(Cursor(text, names, functions))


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
        grammar.sum()
        equations.append(Equation(_label(first.text) if name else "", first.position, grammar.code))
        if name:
            cursor.words.quantities.add(name)
        if name and (arguments or grammar.uses > uses):
            grammar.defined[name] = arguments
        _end_equation(cursor)
    if not equations:
        raise cursor.error(tr("The formula is empty. Try (5 - 3x)^2."))
    _require_all_used(cursor.text, equations)
    return equations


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
    for name, position, _ in equations[:-1]:
        if spelling(name) not in used:
            problem = tr(
                "{name} is never used, and would be lost. Use it, or leave it out. The result is "
                "the last formula.",
                name=name,
            )
            raise FormulaError(problem, text, position)


def _run(text: str, values: Mapping[str, Scalar | Op], as_typed: bool = False) -> dict[str, Scalar]:
    """The result of each equation, by name."""
    functions = tuple(name for name, x in values.items() if isinstance(x, Op))
    names = tuple(name for name, x in values.items() if not isinstance(x, Op))
    known: dict[str, Any] = {spelling(name): x for name, x in values.items()}
    constant = partial(Value, role="constant") if as_typed else float
    results: dict[str, Scalar] = {}
    for name, _, code in _read(_require_text(text), names, functions):
        stack: list[Any] = []
        for what, position, count in code:
            try:
                if count:
                    op = known[what] if isinstance(what, str) else what
                    stack[-count:] = [_apply(op, stack[-count:])]
                elif isinstance(what, str):
                    stack.append(known[what] if what in known else constant(CONSTANTS[what]))
                else:
                    stack.append(constant(_finite(what)))
            except UndefinedError as error:
                raise FormulaError(str(error), text, position, undefined=True) from None
        result = _named(stack.pop(), name) if name else stack.pop()
        known[spelling(name)] = results[spelling(name)] = result
    return results


def _apply(op: Any, operands: list[Any]) -> Any:
    if op is ops.pow:
        base, exponent = operands
        if base is math.e:
            op, operands = ops.exp, [exponent]
        elif not isinstance(exponent, Value):
            op = ops.power
        elif not isinstance(base, Value):
            op = ops.exponential
    return _finite(op(*operands))


def _finite(x: Any) -> Any:
    if math.isinf(x.data if isinstance(x, Value) else x):
        raise UndefinedError(tr("This is too large for a float. Use smaller numbers."))
    return x


def _named(result: Scalar, name: str) -> Value:
    if not isinstance(result, Value):
        return Value(result, name)
    if result.label or not result.parents:  # f = x must not rename x
        return Value.named(ops.identity(result), name)
    return result.named(name)
