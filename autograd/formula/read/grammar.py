"""The grammar of one expression: recursive descent, a method for each level, loosest first.

It works nothing out. It lists instructions in postfix order, so 3x + 1 is 3, x, mul, 1, add.
Where a mathematician could read the text in two ways, it refuses and spells out both.
"""

import re
from typing import NamedTuple

from autograd import ops
from autograd.formula import shapes
from autograd.formula.read.cursor import Cursor
from autograd.formula.read.functions import not_a_number
from autograd.formula.read.tokens import (
    CLOSERS,
    NEXT_INDEX,
    OPERAND_STARTS,
    FormulaError,
    Token,
    spelling,
    two_ways,
    without_latex,
)
from autograd.formula.read.vocabulary import CONSTANTS, FUNCTIONS, OF_ARRAYS, logarithm_base
from autograd.ops import Op
from autograd.support.language import tr, tr_plural
from autograd.support.notation import printable

LEAK = 0.01  # of a leaky_relu that is given none
_DOUBLE_BAR = re.compile(r"\\\||Vert|‖")
_PRODUCTS = {"·": shapes.DOT, "⋅": shapes.DOT, r"\cdot": shapes.DOT, ".*": shapes.DOT_STAR}
_TRANSPOSE_IN_FRONT = re.compile(
    r"(?:\{\s*\}\s*)?(?:[ᵗᵀ]|\^[\s{]*(?:\\[a-z]+[\s{]*)?[tT⊤]|\^\{?\\top)"
)
# Its index, and how far that runs. It starts at 1 and leaves nothing out.
_SERIES = re.compile(
    r"[^_]*_[{(]?([a-z])(?:=1|(?:∈|\\in)[^^]*)?[})]?(?:\^\{?(?:([0-9]+)|[^\d+-][^+-]*?)\}?)?"
)
# A comma in their brackets parts arguments. People give log a base, and atan two sides.
_TAKE_SEVERAL = {name for name, op in FUNCTIONS.items() if op.arity != 1}
_TAKE_SEVERAL |= {"log", "atan", "arctan"}


class Instruction(NamedTuple):
    """Push a number or a named quantity, or apply a function to the last few results."""

    what: float | str | Op
    position: int
    operands: int = 0
    primes: int = 0  # on a function's name


class Mark(NamedTuple):
    """Where an operand begins: how many instructions and names with an index come before it."""

    instructions: int
    indexed: int


class Grammar:
    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor
        self.code: list[Instruction] = []
        self.defined: dict[str, list[str]] = {}  # what might be called, and any (x, y) it was given
        self.uses = 0  # of letters, so far: while it stays the same, we are reading a constant
        self.indexed = 0  # names with an index, so far
        self.in_a_list = False  # whether a comma here would part arguments

    def emit(self, what: float | str | Op, token: Token, count: int = 0, primes: int = 0) -> None:
        self.code.append(Instruction(what, token.position, count, primes))

    def mark(self) -> Mark:
        return Mark(len(self.code), self.indexed)

    def join(self, op: Op, sign: Token, left: Mark, right: Mark) -> None:
        """In a Σ, wₖzₖ is w ⊙ z, and what stands beside zₖ with no index is one number."""
        has_index = right.indexed > left.indexed, self.indexed > right.indexed
        if self.cursor.indices and all(has_index):
            op = shapes.EACH if op in (ops.mul, shapes.DOT) else op
        elif self.cursor.indices and any(has_index):
            end = len(self.code) if has_index[0] else right.instructions
            self.code.insert(end, Instruction(shapes.SINGLE, sign.position, 1))
            op = ops.mul if op is shapes.DOT else op
        self.emit(op, sign, 2)

    def require_whole(self, operand: Mark, token: Token) -> None:
        """In a Σ, xₖ is one number, so there is no ‖xₖ‖ or xₖᵀ."""
        if self.cursor.indices and self.indexed > operand.indexed:
            raise self.cursor.error(tr(shapes.ONE_NUMBER_EACH), token)

    def sum(self, is_an_entry: bool = False) -> None:
        start = self.mark()
        self.entry_by_entry()
        while sign := self.cursor.take("+", "-"):
            if is_an_entry and sign.spaced and not self.cursor.next.spaced:
                raise self.cursor.error(tr("Put commas between the entries, as in [1, -2]."), sign)
            middle = self.mark()
            self.entry_by_entry()
            self.join(ops.add if sign.kind == "+" else ops.sub, sign, start, middle)

    def entry_by_entry(self) -> None:
        """⊙ is looser than a product, so a ⊙ Wx is a ⊙ (Wx)."""
        self.product()
        while sign := self.cursor.take("⊙"):
            self.product()
            self.emit(shapes.EACH, sign, 2)

    def product(self) -> None:
        cursor, start, left = self.cursor, self.cursor.next.position, self.mark()
        self.signed()
        while True:
            token, right = cursor.next, self.mark()
            if cursor.take("*", "/"):
                self.signed()
            elif self.factor_follows():
                self.power()
            else:
                return
            if token.kind == "/":
                self.join(ops.div, token, left, right)
                if self.factor_follows() and cursor.next.kind != "series":
                    raise self.unclear_end(start, token.end, cursor.next)
            else:
                self.join(_PRODUCTS.get(cursor.typed(token), ops.mul), token, left, right)

    def factor_follows(self) -> bool:
        """Whether a product goes on without a sign, as in 3x."""
        if self.cursor.next.kind == "number":
            raise self.cursor.error(tr("A sign is missing before this number. Put in +, * or ^."))
        return self.cursor.next.kind in OPERAND_STARTS

    def plain_factor_follows(self) -> bool:
        """A function's name always starts a new factor, so it leaves no doubt."""
        return self.factor_follows() and not self.cursor.function_is_next()

    def unclear_end(self, start: int, inner: int, at: Token, why: str = "") -> FormulaError:
        """The error for a part, begun at `inner`, that may or may not take in what comes next."""
        cursor = self.cursor
        head, part, stop = cursor.text[start:inner].strip(), cursor.since(inner), cursor.last.end
        sign = cursor.take("*", "/")
        with cursor.inside(at):
            self.signed()
        rest = cursor.since(stop)
        wide = f"{head}({cursor.since(inner)})"
        narrow = f"({head}{part})" if head.endswith("/") else f"{head}({part})"
        narrow += rest if sign else f"*{rest}"
        return two_ways(cursor.text, at.position, cursor.since(start), wide, narrow, why=why)

    def signed(self) -> None:
        if sign := self.cursor.take("+", "-"):
            with self.cursor.inside(sign):
                self.signed()
            if sign.kind == "-":
                self.emit(ops.neg, sign, 1)
        else:
            self.power()

    def power(self) -> None:
        """An exponent without brackets is one number, name or call, with its sign and its power."""
        cursor, start, uses = self.cursor, self.cursor.next.position, self.uses
        operand = self.mark()
        self.atom()
        base, base_is_constant = cursor.last, self.uses == uses
        self.transposes(operand)
        if caret := cursor.take("^"):
            first = cursor.next
            with cursor.inside(caret):
                self.signed()
            self.emit(ops.pow, caret, 2)
            if first.kind not in CLOSERS and self.exponent_may_go_on(first, base_is_constant):
                why = tr("The end of this exponent is unclear.")
                raise self.unclear_end(start, caret.end, caret, why)
            self.transposes(operand)
        is_called = cursor.next.kind in ("(", "[") and cursor.last.kind != "transpose"
        if is_called and spelling(base.text) in self.defined:
            raise self.not_a_function(base)

    def transposes(self, operand: Mark) -> None:
        while sign := self.cursor.take("transpose"):
            self.require_whole(operand, sign)
            self.emit(shapes.TRANSPOSE, sign, 1)
        if self.cursor.next.kind == "prime" and self.cursor.words.has_arrays:
            raise self.cursor.error(tr("A prime is for a function. For a transpose, write ^T."))

    def exponent_may_go_on(self, first: Token, base_is_constant: bool) -> bool:
        cursor = self.cursor
        if cursor.next.kind == "/":  # x^1/2 and e^-x/2, but not x^2/2
            is_odd = first.kind == "-" or first.text == "1"
            return is_odd and not cursor.next.spaced and cursor.peek(1).kind == "number"
        if not self.plain_factor_follows():
            return False
        return not cursor.next.spaced or base_is_constant or first.kind == "-"

    def not_a_function(self, name: Token) -> FormulaError:
        cursor, head = self.cursor, self.cursor.since(name.position)
        opener = cursor.pop()
        self.bracketed(opener, several=True)
        rest = cursor.since(opener.position)
        readings = f"{head}*{rest}", f"{name.text}_2 = …"
        problem = tr(
            "{name} is a quantity, not a function. Write {product}, or write its formula out "
            "again at {argument}.",
            name=name.text,
            product=readings[0],
            argument=rest,
        )
        return FormulaError(printable(problem), cursor.text, opener.position, readings=readings)

    def atom(self) -> None:
        cursor = self.cursor
        is_function = cursor.function_is_next()
        at = cursor.next.position
        is_a_power = cursor.last.position == at > 0 and cursor.text[at - 1] not in " ,"  # as in eᵗ
        if _TRANSPOSE_IN_FRONT.match(cursor.text, at) and not is_a_power:
            raise cursor.error(tr("Write a transpose after its letter, as in xᵀ or x^T."))
        if cursor.next.kind not in OPERAND_STARTS:
            raise cursor.error(tr("Expected a number, a name or an opening bracket here."))
        before, token = cursor.last, cursor.pop()
        if token.kind == "number":
            self.emit(self.number(token), token)
        elif token.kind in ("(", "["):
            self.listed(token)
        elif token.kind in CLOSERS:
            self.bracketed(token)
        elif token.kind == "ones":
            self.emit(shapes.ONES, token)
        elif token.kind == "word" and not is_function:
            self.quantity(token)
        else:
            with cursor.inside(token):
                if token.kind == r"\frac":
                    self.fraction(token, before)
                elif token.kind == "word":
                    self.call(token)
                elif token.kind == "series":
                    self.series(token)
                else:
                    self.root(token)

    def number(self, token: Token) -> float:
        """The number that starts with this token. 0,5 is a half, except in a list of arguments."""
        cursor, comma, decimals = self.cursor, self.cursor.next, self.cursor.peek(1)
        has_comma = comma.kind == "," and decimals.kind == "number"
        digits = cursor.text[token.position : decimals.end] if has_comma else token.text
        if has_comma and not self.in_a_list and re.fullmatch(r"\d+,\d+([eE][-+]?\d+)?", digits):
            cursor.pop()
            cursor.pop()
            token = token._replace(text=digits)
        if found := re.fullmatch(r"([1-9]\d{0,2})\{?,\}?(\d{3})", token.text):
            readings = found.expand(r"\1\2"), found.expand(r"\1.\2")
            raise two_ways(cursor.text, token.position, token.text, *readings)
        return token.number

    def quantity(self, token: Token) -> None:
        cursor, name = self.cursor, spelling(token.text)
        if indexed := cursor.indexed(token):
            return self.with_indices(token, *indexed)
        self.emit(name, token)
        if name not in CONSTANTS or name in cursor.words.quantities:
            self.uses += 1
        arguments = self.defined.get(name, [])  # after g(x) = …, g(x) is g itself
        if arguments and arguments == written(cursor, 0, len(arguments)):
            for _ in arguments:
                cursor.pop()

    def series(self, token: Token) -> None:
        """Σₖ takes the product that follows. That is worked out for every k at once, and summed."""
        cursor, sign = self.cursor, token.text
        if sign in ("Σ", "∑", r"\sum") and (index := NEXT_INDEX.match(cursor.text, token.end)):
            sign += index[1]
        sign = re.sub("[ᵢⱼₐ-ₜ]", lambda k: without_latex(k[0]), "".join(sign.split()))
        found = _SERIES.fullmatch(sign)
        if not found or found[1] in cursor.indices or len(cursor.indices) == 2:
            raise cursor.error(
                tr("Write Σ_k or Σ_{{k=1}}^n, and at most one inside another."), token
            )
        cursor.indices.append(found[1])
        cursor.summed_over.discard(found[1])
        self.entry_by_entry()
        cursor.indices.pop()
        if found[1] not in cursor.summed_over:
            raise cursor.error(tr("Nothing in this sum has the index {k}.", k=found[1]), token)
        if cursor.indices:  # the inner index runs along the rows of a matrix
            self.emit(shapes.TRANSPOSE, token, 1)
        if found[2]:
            self.emit(float(found[2]), token)
            self.emit(shapes.COUNTED, token, 2)
        if cursor.indices:
            self.sum_of_rows(token)
        else:
            self.emit(shapes.SERIES, token, 1)

    def sum_of_rows(self, token: Token) -> None:
        """Aᵀ𝟏."""
        self.emit(shapes.TRANSPOSE, token, 1)
        self.emit(shapes.ONES, token)
        self.emit(ops.mul, token, 2)

    def with_indices(self, token: Token, array: str, indices: list[str]) -> None:
        """Inside Σᵢ Σⱼ each name is a matrix, with a row for each i and a column for each j."""
        self.emit(array, token)
        self.uses, self.indexed = self.uses + 1, self.indexed + 1
        self.cursor.summed_over.update(indices)
        if len(indices) > len(set(indices)):
            raise self.cursor.error(
                tr("Each index of {name} needs a Σ of its own.", name=token.text), token
            )
        if len(self.cursor.indices) > len(indices):
            self.emit(shapes.ONES, token)
            self.emit(shapes.TRANSPOSE, token, 1)
            self.emit(ops.mul, token, 2)
        if indices[0] != self.cursor.indices[0]:
            self.emit(shapes.TRANSPOSE, token, 1)

    def listed(self, opener: Token) -> None:
        """Brackets, which with commas or semicolons in them hold a vector or a matrix."""
        cursor, start, rows = self.cursor, len(self.code), [0]
        outside, self.in_a_list = self.in_a_list, opener.kind == "["
        is_nested = opener.kind == cursor.next.kind == "["
        while not rows[-1] or cursor.take(","):
            with cursor.inside(opener):
                self.up_to_a_closer(
                    is_an_entry=self.in_a_list and cursor.has_several_entries(opener)
                )
            rows[-1] += 1
            if self.in_a_list and cursor.take(";") and cursor.next.kind != "]":
                rows.append(0)
        self.in_a_list = outside
        self.close(opener)
        if len(set(rows)) > 1:
            raise cursor.error(tr("The rows of this matrix differ in length."), opener)
        if rows == [1]:
            if is_nested and self.code[-1].what is shapes.LIST:  # [[1, 2]] is one row
                self.emit(shapes.TRANSPOSE, opener, 1)
            return
        # A list on one line is a column, with a ᵀ after it or without.
        is_column = len(rows) == 1 and not opener.text.startswith(r"\begin")
        if is_column:
            cursor.take("transpose")
        self.code.insert(start, Instruction(1.0 if is_column else float(rows[0]), opener.position))
        self.emit(shapes.LIST, opener, 1 + sum(rows))

    def up_to_a_closer(self, is_an_entry: bool = False) -> None:
        self.sum(is_an_entry)
        if over := self.cursor.take(r"\over"):
            self.sum()
            self.emit(ops.div, over, 2)

    def bracketed(self, opener: Token, several: bool = False, is_list: bool = False) -> int:
        """Read on to the closing bracket, and return how many expressions there were."""
        cursor, count, operand = self.cursor, 0, self.mark()
        outside, self.in_a_list = self.in_a_list, is_list
        while not count or (several and cursor.take(",")):
            with cursor.inside(opener):
                self.up_to_a_closer()
            count += 1
            if several and cursor.peek(1).text == "axis":
                break
        self.in_a_list = outside
        if cursor.peek(1).text != "axis":
            self.close(opener)
        if opener.kind == "opening_bar":
            self.size(opener, operand)
        return count

    def close(self, opener: Token) -> None:
        cursor = self.cursor
        if not cursor.take(CLOSERS[opener.kind]):
            closer = "|" if opener.kind == "opening_bar" else CLOSERS[opener.kind]
            if cursor.next.kind in ("end", ";", "="):
                raise cursor.error(
                    tr("This is never closed. Add '{closer}'.", closer=closer), opener
                )
            problem = tr("Expected '{closer}' here.", closer=closer)
            if cursor.next.kind == ",":
                problem += " " + tr("Write decimals with a point.")
            raise cursor.error(problem)

    def size(self, opener: Token, operand: Mark) -> None:
        """Bars have just closed. One pair is each entry's absolute value, and two are the norm."""
        cursor, last = self.cursor, self.code[-1]
        is_doubled = (
            last.what is ops.abs
            and last.position == opener.end
            and cursor.since(opener.position).endswith("||")
        )
        if is_doubled:
            self.code.pop()
        if not (is_doubled or _DOUBLE_BAR.search(cursor.typed(opener))):
            return self.emit(ops.abs, opener, 1)
        self.require_whole(operand, opener)
        if re.match(r"(²|\^\{?2\}?)?(_\{?1|₁)", cursor.text[cursor.last.end :]):
            self.emit(ops.abs, opener, 1)
            self.emit(shapes.SUM, opener, 1)
        else:
            self.emit(shapes.NORM, opener, 1)

    def latex_argument(self) -> str:
        start = self.cursor.next.position
        self.cursor.cut_one_character()
        self.atom()
        return self.cursor.since(start).strip("{ }")

    def fraction(self, token: Token, before: Token) -> None:
        top, bottom = self.latex_argument(), self.latex_argument()
        self.emit(ops.div, token, 2)
        if top.startswith("d") and bottom.startswith("d") and bottom[1:].strip().isalpha():
            raise self.cursor.error(tr("Leave out d/dx, and give the function alone."), token)
        if before.text.isdecimal() and top.isdecimal() and bottom.isdecimal():
            part = self.cursor.since(before.position)
            readings = (f"{before.text}{sign}{top}/{bottom}" for sign in (" + ", "*"))
            raise two_ways(self.cursor.text, token.position, part, *readings)

    def root(self, token: Token) -> None:
        """√ takes one number, name or bracket, with its power."""
        cursor = self.cursor
        has_a_degree = written(cursor, 0, 3) == ["[", "number", "]"]  # as in √[3]x
        if token.kind == "√" and not (has_a_degree and cursor.peek(3).kind in OPERAND_STARTS):
            is_bare = cursor.next.kind not in CLOSERS
            self.power()
            if is_bare and self.plain_factor_follows():
                raise self.unclear_end(token.position, token.end, token)
        elif opener := cursor.take("["):  # \sqrt[3]{x}
            start = len(self.code)
            self.emit(1.0, token)
            self.bracketed(opener)
            exponent, self.code[start:] = self.code[start:], []
            self.latex_argument()
            self.code += exponent
            self.emit(ops.div, token, 2)
            return self.emit(ops.pow, token, 2)
        else:
            is_bare = cursor.next.kind not in CLOSERS
            self.latex_argument()
            if is_bare and not cursor.next.spaced and self.plain_factor_follows():
                raise self.unclear_end(token.position, token.end, token)
        self.emit(ops.sqrt, token, 1)

    def call(self, token: Token) -> None:
        cursor, primes, operand = self.cursor, 0, self.mark()
        while cursor.take("prime"):
            primes += 1
        power = self.power_of_function(token)
        if opener := cursor.take("(", "[", "{"):
            name = spelling(token.text)
            is_list = (
                name in cursor.words.functions or name.lower() in _TAKE_SEVERAL or name in OF_ARRAYS
            )
            count = self.bracketed(opener, several=True, is_list=is_list)
            if opener.kind == "{" and cursor.next.kind == "^":  # LaTeX shows no braces
                part, name = cursor.since(token.position), token.text
                readings = f"{name}(…^n)", f"{name}(…)^n"
                raise two_ways(cursor.text, cursor.next.position, part + "^", *readings)
        elif spelling(token.text) in map(spelling, cursor.symbols):
            raise not_a_number(cursor.text, token, token.text)
        else:
            count = 1
            self.bare_argument(token)
        is_of_arrays = token.text in OF_ARRAYS and not cursor.words.is_function(token.text)
        if count == 1 and (is_of_arrays or token.text == "logsumexp"):
            self.require_whole(operand, token)
        if is_of_arrays:
            self.apply_to_an_array(token, opener, operand.instructions, count)
        else:
            self.apply(token, count, primes)
        if power is not None:
            self.emit(power, token)
            self.emit(ops.pow, token, 2)

    def power_of_function(self, function: Token) -> float | None:
        """The 2 of sin²x or sin^2 x."""
        cursor = self.cursor
        if not cursor.take("^"):
            return None
        opener, power = cursor.take("(", "{"), cursor.take("number")
        if not power or (opener and not cursor.take(CLOSERS[opener.kind])):
            problem = tr(
                "A function's name takes only a plain power. For a power write {name}(…)^n. The "
                "inverse functions are arcsin, arccos and arctan.",
                name=function.text,
            )
            raise cursor.error(problem, function)
        return power.number

    def bare_argument(self, function: Token) -> None:
        """Without brackets a function takes one factor, or numbers and names that touch: sin 2x."""
        cursor, inner = self.cursor, self.cursor.last.end
        is_run = cursor.next.kind in ("number", "word", "-") and not cursor.function_is_next()
        self.signed()
        while is_run and cursor.next.kind == "word" and self.plain_factor_follows():
            token = cursor.next
            if token.spaced and spelling(cursor.last.text) != "π":
                break
            self.power()
            self.emit(ops.mul, token, 2)
        if self.plain_factor_follows() or self.sign_may_be_inside():
            raise self.unclear_end(function.position, inner, function)

    def sign_may_be_inside(self) -> bool:
        """As in sin 2*x and sin x / 2, but not sin x * y or sin x/cos x."""
        sign, after = self.cursor.next, self.cursor.peek(1)
        if sign.kind not in ("*", "/") or self.cursor.words.is_function(after.text):
            return False
        return not sign.spaced or (sign.kind == "/" and after.kind == "number")

    def apply_to_an_array(self, token: Token, opener: Token | None, start: int, count: int) -> None:
        """sum(x), or sum(a, b, c), or as in NumPy sum(G, axis=0)."""
        cursor = self.cursor
        if opener and cursor.peek(1).text == "axis":
            *_, axis = given = [cursor.pop().text for _ in range(min(4, len(cursor.ahead) - 1))]
            if OF_ARRAYS[token.text] is not shapes.SUM or given[2:] not in (["=", "0"], ["=", "1"]):
                raise cursor.error(tr("Only sum takes an axis, which is 0 or 1."), token)
            self.close(opener)
            if axis == "1":
                self.emit(shapes.TRANSPOSE, token, 1)
            return self.sum_of_rows(token)
        if count > 1:
            self.code.insert(start, Instruction(1.0, token.position))
            self.emit(shapes.LIST, token, 1 + count)
        self.emit(OF_ARRAYS[token.text], token, 1)

    def apply(self, token: Token, count: int, primes: int) -> None:
        name = spelling(token.text)
        if primes and (count > 1 or logarithm_base(name)):
            raise self.cursor.error(tr("A prime is for a function of one number."), token)
        if name in self.cursor.words.functions:
            return self.emit(name, token, count, primes)
        op = FUNCTIONS.get(name.lower(), ops.log)
        if op is ops.leaky_relu and count == 1:
            self.emit(LEAK, token)
            count = 2
        while op in (ops.maximum, ops.minimum) and count > 2:
            self.emit(op, token, 2)
            count -= 1
        if op.arity not in (None, count):
            problem = miscounted(name, op, count)
            if re.search(r"\d,\d", self.cursor.since(token.position)):
                problem += " " + tr("Write decimals with a point.")
            raise self.cursor.error(problem, token)
        self.emit(op, token, count, primes)
        if op is ops.log and (base := logarithm_base(name)) is not None:
            self.emit(float(base), token)
            self.emit(ops.log, token, 1)
            self.emit(ops.div, token, 2)


def miscounted(name: str, op: Op, given: int) -> str:
    """What to say when a function is given the wrong number of arguments."""
    return tr_plural(
        "{name} takes {n} argument, not {given}.",
        "{name} takes {n} arguments, not {given}.",
        op.arity or 0,
        name=name,
        given=given,
    )


def written(cursor: Cursor, start: int, stop: int) -> list[str]:
    """Some of the tokens ahead, as names and signs."""
    tokens = map(cursor.peek, range(start, stop))
    return [spelling(token.text) if token.kind == "word" else token.kind for token in tokens]
