"""Reading mathematics as a teacher types it. The text is never executed."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from itertools import pairwise
from typing import Any

from autograd import functions, ops
from autograd.formula.tokens import FormulaError, Token, spelling, tokenise
from autograd.functions import Scalar
from autograd.ops import Op
from autograd.support.faults import UndefinedError
from autograd.value import Value, data_of

MAX_NESTING = 60

_CONSTANTS = {"e": math.e, "pi": math.pi, "π": math.pi}
_NAMED = (ops.exp, ops.log, ops.sqrt, ops.sin, ops.cos, ops.abs, ops.tanh, ops.sigmoid,
          ops.softplus, ops.relu, ops.leaky_relu, ops.maximum, ops.minimum, ops.logsumexp,
          ops.step, ops.sign)  # fmt: skip
_FUNCTIONS = {word: op for op in _NAMED for word in (op.name, op.notation)} | {"ln": ops.log}
_FUNCTIONS["tan"] = _TAN = replace(ops.sin, name="tan")  # read as sin/cos, so it needs no rule
# With a quantity named a or h, these would otherwise be read as products.
_LOOKALIKES = {"asin", "acos", "atanh", "sinh", "cosh", "atan", "erf"}
_CLOSERS = {"(": ")", "[": "]", "|": "|"}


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
    if not isinstance(text, str):
        raise TypeError(f"A formula is text, such as 'x^2', not a {type(text).__name__}.")
    return _Parser(text, values).statements()


def quantities(text: str, values: Mapping[str, Scalar | Op]) -> dict[str, Scalar]:
    """Each quantity that the formula defines, by name."""
    parser = _Parser(text, values)
    parser.statements()
    return {name: parser.names[name] for name in parser.defined}


def _input(name: str, x: Scalar | Op) -> Value | Op:
    if isinstance(x, Value):
        return x.named(x.label or name)
    return x if isinstance(x, Op) else Value(x, name)


def _tan(x: Scalar) -> Any:
    return ops.div(ops.sin(x), ops.cos(x))


class _Parser:
    """Recursive descent: one method for each level of precedence, loosest first."""

    def __init__(self, text: str, values: Mapping[str, Scalar | Op]) -> None:
        self.text = text
        self.tokens = list(tokenise(text))[::-1]
        self.given = {spelling(name): x for name, x in values.items()}
        self.names: dict[str, Any] = _CONSTANTS | _FUNCTIONS | self.given
        self.defined: dict[str, list[str]] = {}  # each quantity's arguments, as in f(x) = …
        self.open: list[str] = []  # the brackets, signs and powers that we are inside
        self.uses = 0  # of the given and defined quantities, so far

    @property
    def next(self) -> Token:
        return self.tokens[-1]

    def take(self, *kinds: str) -> Token | None:
        return self.tokens.pop() if self.next.kind in kinds else None

    def error(self, problem: str, token: Token | None = None) -> FormulaError:
        return FormulaError(problem, self.text, (token or self.next).position)

    def apply(self, token: Token, function: Callable[..., Any], *operands: Scalar) -> Any:
        try:
            result = function(*operands)
        except UndefinedError as error:
            raise self.error(str(error), token) from None
        if not math.isfinite(data_of(result)):
            raise self.error("This is too large for a float. Use smaller numbers.", token)
        return result

    def statements(self) -> Scalar:
        result: Scalar | None = None
        while self.next.kind != "end":
            if self.take(";"):
                continue
            name = self.left_side()
            result = self.sum()
            if name:
                if not isinstance(result, Value):
                    result = Value(result)
                elif result.label or not result.parents:
                    result = ops.identity(result)
                self.names[spelling(name)] = result.named(name)
            if self.next.kind == ",":
                raise self.error("Write decimals with a point, and separate equations with ';'.")
            if self.next.kind not in (";", "end"):
                raise self.error(f"Did not expect {self.next.text!r} here.")
            if not name and any(token.kind not in (";", "end") for token in self.tokens):
                raise self.error("Only the last formula may go without a name. Write name = ….")
        if result is None:
            raise self.error("The formula is empty. Try (5 - 3x)^2.")
        return result

    def left_side(self) -> str:
        """The name in `f =` or `f(x, y) =`, if the statement starts so."""
        head = self.tokens[:-40:-1]
        kinds = [token.kind for token in head]
        length = kinds.index("=") if "=" in kinds else 0
        with_arguments = ["word", "(", *["word", ","] * (length // 2 - 2), "word", ")"]
        if kinds[:length] not in (["word"], with_arguments):
            return ""
        name = spelling(head[0].text)
        if name in self.defined or name in self.given or isinstance(self.names.get(name), Op):
            raise self.error(f"{head[0].text} already has a meaning. Give this another name.")
        self.defined[name] = [token.text for token in head[1:length]]
        del self.tokens[-length - 1 :]
        return head[0].text

    def sum(self) -> Any:
        result = self.product()
        while sign := self.take("+", "-"):
            result = self.apply(
                sign, ops.add if sign.kind == "+" else ops.sub, result, self.product()
            )
        return result

    def product(self) -> Any:
        result, divided = self.signed(), False
        while True:
            token = self.next
            if self.take("*", "/"):
                divided = token.kind == "/"
                result = self.apply(token, ops.div if divided else ops.mul, result, self.signed())
            elif not self.factor_follows():
                return result
            elif divided:
                raise self.error("a/bc can be read two ways. Write a/(bc) or (a/b)c.")
            else:
                result = self.apply(token, ops.mul, result, self.power())

    def factor_follows(self) -> bool:
        """Whether a product goes on without a sign, as in 3x."""
        if self.next.kind == "number":
            raise self.error("A sign is missing before this number. Put in +, * or ^.")
        inside = next((kind for kind in reversed(self.open) if kind in _CLOSERS), "")
        return self.next.kind in ("word", "(", "[", "√") or self.next.kind == "|" != inside

    def nested(self, token: Token, read: Callable[[], Any]) -> Any:
        if len(self.open) >= MAX_NESTING:
            raise self.error(f"This is nested over {MAX_NESTING} deep. Name some parts.", token)
        self.open.append(token.kind)
        result = read()
        self.open.pop()
        return result

    def signed(self) -> Any:
        if sign := self.take("+", "-"):
            operand = self.nested(sign, self.signed)
            return -operand if sign.kind == "-" else operand
        return self.power()

    def power(self) -> Any:
        uses, base, token = self.uses, self.atom(), self.next
        is_constant = uses == self.uses  # by how it is written, whether x is a Value or a number
        bare = len(self.tokens) > 1 and self.tokens[-2].kind not in _CLOSERS
        if (exponent := self.exponent()) is None:
            return base
        if token.kind == "^" and bare and is_constant and self.factor_follows():
            raise self.error(
                "The end of this exponent is unclear. Put it in brackets, or put * after it.", token
            )
        if base is math.e:
            return self.apply(token, ops.exp, exponent)
        if not isinstance(exponent, Value):
            return self.apply(token, ops.power, base, exponent)
        return self.apply(
            token, ops.pow if isinstance(base, Value) else ops.exponential, base, exponent
        )

    def exponent(self) -> Any:
        if token := self.take("raised"):
            return self.apply(token, float, token.number)
        return self.nested(token, self.signed) if (token := self.take("^")) else None

    def atom(self) -> Any:
        if token := self.take("number"):
            return self.apply(token, float, token.number)
        if token := self.take(*_CLOSERS):
            (inside,) = self.bracketed(token, 1)
            return self.apply(token, ops.abs, inside) if token.kind == "|" else inside
        if token := self.take("√"):
            bare, inside = self.next.kind not in _CLOSERS, self.nested(token, self.atom)
            if bare and self.factor_follows():
                raise self.error("√ab can be read two ways. Write √(ab) or √(a)b.", token)
            return self.apply(token, ops.sqrt, inside)
        if self.next.kind != "word":
            raise self.error("Expected a number, a name or an opening bracket here.")
        token = self.name()
        meaning = self.names[token.text]
        if isinstance(meaning, Op):
            return self.nested(token, lambda: self.call(token, meaning))
        self.uses += token.text in self.given or token.text in self.defined
        if token.text in self.defined and self.next.kind == "(":
            self.skip_arguments(token)
        return meaning

    def bracketed(self, opener: Token, most: int) -> list[Any]:
        items = [self.nested(opener, self.sum)]
        while len(items) < most and self.take(","):
            items.append(self.nested(opener, self.sum))
        if not self.take(_CLOSERS[opener.kind]):
            if self.next.kind in ("end", ";"):
                raise self.error(f"This is never closed. Add {_CLOSERS[opener.kind]!r}.", opener)
            hint = " Write decimals with a point." * (self.next.kind == ",")
            raise self.error(f"Expected {_CLOSERS[opener.kind]!r} here.{hint}")
        return items

    def name(self) -> Token:
        """The next known name. A word such as `xy` or `x1x2` may be several, side by side."""
        token = self.tokens.pop()
        word = spelling(token.text)
        if word in self.names:
            return token._replace(text=word)
        if word.lower() in _FUNCTIONS:
            return token._replace(text=word.lower())
        parts: list[Token] = []
        start = 0
        while start < len(word) <= 40 and word not in _LOOKALIKES:
            ends = (end for end in range(len(word), start, -1) if self.splits(word, start, end))
            if not (end := next(ends, 0)):
                break
            parts.append(Token("word", word[start:end], token.position + start))
            start = end
        if start < len(word):
            raise self.unknown(token)
        self.tokens += reversed(parts)
        return self.tokens.pop()

    def splits(self, word: str, start: int, end: int) -> bool:
        meaning = self.names.get(word[start:end])
        if isinstance(meaning, Op):
            return end == len(word)
        return meaning is not None and not word[end : end + 1].isdigit()

    def unknown(self, token: Token) -> FormulaError:
        word = token.text
        if len(word) > 2 and self.next.kind == "(":
            known = ", ".join(op.name for op in (*_NAMED, _TAN))
            return self.error(f"There is no function {word}. There are: {known}.", token)
        if any(a.text == word and b.kind == "=" for b, a in pairwise(self.tokens)):
            return self.error(f"{word} is used before it is defined. Define it first.", token)
        close = [name for name in self.given if name.lower() == word.lower()]
        close += get_close_matches(word, list(self.names), 1)
        guess = f" Did you mean {close[0]}?" if close else ""
        error = self.error(f"{word} has no value. Give it one, as in {word}=1.{guess}", token)
        error.missing = word
        return error

    def skip_arguments(self, name: Token) -> None:
        """After g(x) = …, g(x) is g itself. It must not be taken for the product g·x."""
        arguments = self.defined[name.text]
        ahead = [token.text for token in self.tokens[: -max(len(arguments), 3) - 1 : -1]]
        if arguments and ahead == arguments:
            del self.tokens[-len(arguments) :]
        elif arguments or ahead[2:] == [")"]:
            g = name.text
            raise self.error(f"{g} is a quantity, not a function. Write {g} alone, or {g}*(…).")

    def call(self, token: Token, op: Op) -> Any:
        power = self.exponent()  # sin²(x)
        if opener := self.take("(", "["):
            arguments = self.bracketed(opener, len(self.text))
        else:  # sin 2x reaches to the next sign, bracket or function
            arguments = [self.signed()]
            while self.next.kind == "word" and not isinstance(self.names.get(self.next.text), Op):
                arguments = [self.apply(token, ops.mul, arguments[0], self.power())]
        function = functions.leaky_relu if op is ops.leaky_relu and len(arguments) == 1 else op
        if function is op and op.arity not in (None, len(arguments)):
            raise self.error(
                f"{token.text} takes {op.arity}, not {len(arguments)}, arguments.", token
            )
        if power is not None and (isinstance(power, Value) or power < 0):
            raise self.error(f"There are no inverse functions. Write {token.text}(…)^n.", token)
        result = self.apply(token, _tan if op is _TAN else function, *arguments)
        return result if power is None else self.apply(token, ops.power, result, power)
