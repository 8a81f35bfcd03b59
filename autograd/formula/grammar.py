"""The grammar of one expression: recursive descent, a method for each level, loosest first.

It works nothing out. It lists instructions in postfix order, so 3x + 1 is 3, x, mul, 1, add.
Where a mathematician could read the text in two ways, it refuses and spells out both.
"""

from typing import NamedTuple

from autograd import ops
from autograd.formula.reader import Reader
from autograd.formula.tokens import CLOSERS, OPERAND_STARTS, FormulaError, Token, spelling, two_ways
from autograd.formula.vocabulary import FUNCTIONS, logarithm_base
from autograd.ops import Op

LEAK = 0.01  # of a leaky_relu that is given none
_BINARY = {"+": ops.add, "-": ops.sub, "*": ops.mul, "/": ops.div}


class Instruction(NamedTuple):
    """Push a number or a named quantity, or apply a function to the last few results."""

    what: float | str | Op
    position: int
    operands: int = 0


class Grammar:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.code: list[Instruction] = []
        self.defined: dict[str, list[str]] = {}  # what might be called, and any (x, y) it was given
        self.uses = 0  # of letters, so far: while it stays the same, we are reading a constant

    def emit(self, what: float | str | Op, token: Token, count: int = 0) -> None:
        self.code.append(Instruction(what, token.position, count))

    def sum(self) -> None:
        self.product()
        while sign := self.reader.take("+", "-"):
            self.product()
            self.emit(_BINARY[sign.kind], sign, 2)

    def product(self) -> None:
        reader, start = self.reader, self.reader.next.position
        self.signed()
        while True:
            token = reader.next
            if reader.take("*", "/"):
                self.signed()
                self.emit(_BINARY[token.kind], token, 2)
                if token.kind == "/" and self.factor_follows():
                    raise self.unclear_end(start, token.end, reader.next)
            elif self.factor_follows():
                self.power()
                self.emit(ops.mul, token, 2)
            else:
                return

    def factor_follows(self) -> bool:
        """Whether a product goes on without a sign, as in 3x."""
        if self.reader.next.kind == "number":
            raise self.reader.error("A sign is missing before this number. Put in +, * or ^.")
        return self.reader.next.kind in OPERAND_STARTS

    def plain_factor_follows(self) -> bool:
        """A function's name always starts a new factor, so it leaves no doubt."""
        return self.factor_follows() and not self.reader.function_is_next()

    def unclear_end(self, start: int, inner: int, at: Token, why: str = "") -> FormulaError:
        """The error for a part, begun at `inner`, that may or may not take in what comes next."""
        reader = self.reader
        head, part, stop = reader.text[start:inner].strip(), reader.since(inner), reader.last.end
        sign = reader.take("*", "/")
        with reader.inside(at):
            self.signed()
        rest = reader.since(stop)
        wide = f"{head}({reader.since(inner)})"
        narrow = f"({head}{part})" if head.endswith("/") else f"{head}({part})"
        narrow += rest if sign else f"*{rest}"
        return two_ways(reader.text, at.position, reader.since(start), wide, narrow, why=why)

    def signed(self) -> None:
        if sign := self.reader.take("+", "-"):
            with self.reader.inside(sign):
                self.signed()
            if sign.kind == "-":
                self.emit(ops.neg, sign, 1)
        else:
            self.power()

    def power(self) -> None:
        """An exponent without brackets is one number, name or call, with its sign and its power."""
        reader, start, uses = self.reader, self.reader.next.position, self.uses
        self.atom()
        base, base_is_constant = reader.last, self.uses == uses
        if caret := reader.take("^"):
            first = reader.next
            with reader.inside(caret):
                self.signed()
            self.emit(ops.pow, caret, 2)
            if first.kind not in CLOSERS and self.exponent_may_go_on(first, base_is_constant):
                why = "The end of this exponent is unclear: "
                raise self.unclear_end(start, caret.end, caret, why)
        if spelling(base.text) in self.defined and reader.next.kind in ("(", "["):
            raise self.not_a_function(base)

    def exponent_may_go_on(self, first: Token, base_is_constant: bool) -> bool:
        reader = self.reader
        if reader.next.kind == "/":  # x^1/2 and e^-x/2, but not x^2/2
            is_odd = first.kind == "-" or first.text == "1"
            return is_odd and not reader.next.spaced and reader.peek(1).kind == "number"
        if not self.plain_factor_follows():
            return False
        return not reader.next.spaced or base_is_constant or first.kind == "-"

    def not_a_function(self, name: Token) -> FormulaError:
        reader, head = self.reader, self.reader.since(name.position)
        opener = reader.pop()
        self.bracketed(opener, several=True)
        rest = reader.since(opener.position)
        why = f"{name.text} is a quantity, not a function, so "
        readings = f"{head}*{rest}", f"{name.text}'s formula out again at {rest}"
        return two_ways(reader.text, opener.position, head + rest, *readings, why=why)

    def atom(self) -> None:
        reader = self.reader
        is_function = reader.function_is_next()
        if reader.next.kind not in OPERAND_STARTS:
            raise reader.error("Expected a number, a name or an opening bracket here.")
        before, token = reader.last, reader.pop()
        if token.kind == "number":
            self.emit(token.number, token)
        elif token.kind in CLOSERS:
            self.bracketed(token)
        elif token.kind == "word" and not is_function:
            self.quantity(token)
        else:
            with reader.inside(token):
                if token.kind == r"\frac":
                    self.fraction(token, before)
                elif token.kind == "word":
                    self.call(token)
                else:
                    self.root(token)

    def quantity(self, token: Token) -> None:
        reader, name = self.reader, spelling(token.text)
        self.emit(name, token)
        if name in reader.words.quantities:
            self.uses += 1
        arguments = self.defined.get(name, [])  # after g(x) = …, g(x) is g itself
        if arguments and arguments == written(reader, 0, len(arguments)):
            for _ in arguments:
                reader.pop()

    def bracketed(self, opener: Token, several: bool = False) -> int:
        """Read on to the closing bracket, and return how many expressions there were."""
        reader, count = self.reader, 0
        while not count or (several and reader.take(",")):
            with reader.inside(opener):
                self.sum()
            count += 1
        if not reader.take(CLOSERS[opener.kind]):
            closer = "|" if opener.kind == "opening_bar" else CLOSERS[opener.kind]
            if reader.next.kind in ("end", ";", "="):
                raise reader.error(f"This is never closed. Add {closer!r}.", opener)
            hint = " Write decimals with a point." if reader.next.kind == "," else ""
            raise reader.error(f"Expected {closer!r} here.{hint}")
        if opener.kind == "opening_bar":
            self.emit(ops.abs, opener, 1)
        return count

    def latex_argument(self) -> str:
        start = self.reader.next.position
        self.reader.cut_one_character()
        self.atom()
        return self.reader.since(start).strip("{ }")

    def fraction(self, token: Token, before: Token) -> None:
        top, bottom = self.latex_argument(), self.latex_argument()
        self.emit(ops.div, token, 2)
        if top.startswith("d") and bottom.startswith("d") and bottom[1:].strip().isalpha():
            raise self.reader.error("Leave out d/dx, and give the function alone.", token)
        if before.text.isdecimal() and top.isdecimal() and bottom.isdecimal():
            part = self.reader.since(before.position)
            readings = (f"{before.text}{sign}{top}/{bottom}" for sign in (" + ", "*"))
            raise two_ways(self.reader.text, token.position, part, *readings)

    def root(self, token: Token) -> None:
        """√ takes one number, name or bracket, with its power."""
        reader = self.reader
        if token.kind == "√":
            is_bare = reader.next.kind not in CLOSERS
            self.power()
            if is_bare and self.plain_factor_follows():
                raise self.unclear_end(token.position, token.end, token)
        elif opener := reader.take("["):  # \sqrt[3]{x}
            start = len(self.code)
            self.emit(1.0, token)
            self.bracketed(opener)
            exponent, self.code[start:] = self.code[start:], []
            self.latex_argument()
            self.code += exponent
            self.emit(ops.div, token, 2)
            return self.emit(ops.pow, token, 2)
        else:
            is_bare = reader.next.kind not in CLOSERS
            self.latex_argument()
            if is_bare and not reader.next.spaced and self.plain_factor_follows():
                raise self.unclear_end(token.position, token.end, token)
        self.emit(ops.sqrt, token, 1)

    def call(self, token: Token) -> None:
        reader, power = self.reader, self.power_of_function(token)
        if opener := reader.take("(", "[", "{"):
            count = self.bracketed(opener, several=True)
            if opener.kind == "{" and reader.next.kind == "^":  # LaTeX shows no braces
                part, name = reader.since(token.position), token.text
                readings = f"{name}(…^n)", f"{name}(…)^n"
                raise two_ways(reader.text, reader.next.position, part + "^", *readings)
        else:
            count = 1
            self.bare_argument(token)
        self.apply(token, count)
        if power is not None:
            self.emit(power, token)
            self.emit(ops.pow, token, 2)

    def power_of_function(self, function: Token) -> float | None:
        """The 2 of sin²x or sin^2 x."""
        reader = self.reader
        if not reader.take("^"):
            return None
        opener, power = reader.take("(", "{"), reader.take("number")
        if not power or (opener and not reader.take(CLOSERS[opener.kind])):
            advice = f"For a power write {function.text}(…)^n. The only inverse function is atan."
            raise reader.error(f"A function's name takes only a plain power. {advice}", function)
        return power.number

    def bare_argument(self, function: Token) -> None:
        """Without brackets a function takes one factor, or numbers and names that touch: sin 2x."""
        reader, inner = self.reader, self.reader.last.end
        is_run = reader.next.kind in ("number", "word", "-") and not reader.function_is_next()
        self.signed()
        while is_run and reader.next.kind == "word" and self.plain_factor_follows():
            token = reader.next
            if token.spaced and spelling(reader.last.text) != "π":
                break
            self.power()
            self.emit(ops.mul, token, 2)
        if self.plain_factor_follows() or self.sign_may_be_inside():
            raise self.unclear_end(function.position, inner, function)

    def sign_may_be_inside(self) -> bool:
        """As in sin 2*x and sin x / 2, but not sin x * y or sin x/cos x."""
        sign, after = self.reader.next, self.reader.peek(1)
        if sign.kind not in ("*", "/") or self.reader.words.is_function(after.text):
            return False
        return not sign.spaced or (sign.kind == "/" and after.kind == "number")

    def apply(self, token: Token, count: int) -> None:
        name = spelling(token.text)
        if name in self.reader.words.functions:
            return self.emit(name, token, count)
        op = FUNCTIONS.get(name.lower(), ops.log)
        if op is ops.leaky_relu and count == 1:
            self.emit(LEAK, token)
            count = 2
        if op.arity not in (None, count):
            raise self.reader.error(f"{name} takes {op.arity}, not {count}, arguments.", token)
        self.emit(op, token, count)
        if op is ops.log and (base := logarithm_base(name)) is not None:
            self.emit(float(base), token)
            self.emit(ops.log, token, 1)
            self.emit(ops.div, token, 2)


def written(reader: Reader, start: int, stop: int) -> list[str]:
    """Some of the tokens ahead, as names and signs."""
    tokens = map(reader.peek, range(start, stop))
    return [spelling(token.text) if token.kind == "word" else token.kind for token in tokens]
