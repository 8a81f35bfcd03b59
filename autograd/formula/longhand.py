"""An expression as a person writes it: 24e^(−4x)(5 − 3e^(−4x)), in a form that `parse` reads."""

import re
from dataclasses import dataclass
from fractions import Fraction

from autograd import ops
from autograd.formula.algebra import EULER, HALF, ONE, Base, Call, Expression, Letter, scale
from autograd.formula.typeset import Math, call, name, operand, row, text
from autograd.formula.vocabulary import Vocabulary
from autograd.formula.write import constant
from autograd.support.notation import exact

_POWER_ON_NAME = {"sin", "cos", "tan", "sec", "csc", "cot", "sinh", "cosh", "tanh"}  # cos²(x)


@dataclass(frozen=True)
class Longhand:
    """`decimals` writes 0.5x for x/2. `e_is_taken` writes exp(x), where e is one of the letters."""

    decimals: bool = False
    e_is_taken: bool = False

    def sum(self, x: Expression) -> Math:
        terms = list(x.terms.items())
        if len(terms) == 2 and terms[0][1] < 0 < terms[1][1]:
            terms.reverse()  # 1 − x, not −x + 1
        parts: list[Math | str] = []
        for product, share in terms:
            if parts:
                parts.append("−" if share < 0 else "+")
            elif share < 0:
                parts.append(("sign",))
            parts.append(self.term(abs(share), product.powers))
        return _row(parts) if parts else ("number", "0")

    def term(self, share: Fraction, powers: dict[Base, Expression]) -> Math:
        above, below = self.coefficient(share)
        for base, exponent in sorted(powers.items(), key=_place):
            if (exponent.number or 0) < 0 and base != EULER:
                below.append(self.power(base, scale(exponent, -1)))
            else:
                above.append(self.power(base, exponent))
        if not below:
            return _side_by_side(above)
        bottom = _side_by_side(below)
        bottom = ("group", bottom) if len(below) > 1 else _as_group(bottom)
        return ("frac", _as_group(_side_by_side(above)), bottom)

    def coefficient(self, share: Fraction) -> tuple[list[Math], list[Math]]:
        """What a number puts above the line and below it."""
        terminates = 10**12 % share.denominator == 0
        is_long = max(share.numerator, share.denominator) >= 10**6
        if share != 1 and (is_long or (self.decimals and terminates)):
            return [constant(float(share), exact).math], []
        above, below = ([("number", str(n))] if n > 1 else [] for n in share.as_integer_ratio())
        return [*above], [*below]

    def power(self, base: Base, exponent: Expression) -> Math:
        if base == EULER and self.e_is_taken:
            return call("exp", self.sum(exponent))
        if exponent == ONE:
            return self.base(base)
        if exponent == HALF and base != EULER:
            return ("sqrt", self.sum(base) if isinstance(base, Expression) else self.base(base))
        raised = self.sum(exponent)
        is_whole = raised[0] == "number" and raised[1].isdecimal()
        if is_whole and isinstance(base, Call) and base.op.notation in _POWER_ON_NAME:
            word = ("sup", ("word", base.op.notation), raised)
            return row(word, ("brackets", self.sum(base.arguments[0])))
        is_bare = is_whole or (raised[0] == "name" and raised[1] != "T")
        return ("sup", self.base(base), raised if is_bare else ("group", raised))

    def base(self, base: Base) -> Math:
        if isinstance(base, Letter):
            return name(base.name) if base.is_constant else operand(base.name)
        if isinstance(base, Call):
            word = "ln" if base.op is ops.log else base.op.notation
            return call(word, *map(self.sum, base.arguments))
        inside = self.sum(base)
        return inside if inside[0] == "number" and "e" not in inside[1] else ("brackets", inside)


def _place(factor: tuple[Base, Expression]) -> tuple[int, str]:
    """Factors go in the usual order: π, letters, roots, exponentials, functions, brackets."""
    base, exponent = factor
    if exponent.number is None or base == EULER:
        return 3, ""
    if exponent == HALF:
        return 2, ""
    if isinstance(base, Letter):
        return (0, "") if base.is_constant else (1, base.name)
    return (4, "") if isinstance(base, Call) else (5, "")


def _row(parts: list[Math | str]) -> Math:
    return parts[0] if len(parts) == 1 and not isinstance(parts[0], str) else row(*parts)


def _as_group(math: Math) -> Math:
    """Over or under a fraction's bar, brackets are needed only in one-line text."""
    return ("group", math[1]) if math[0] == "brackets" else math


def _side_by_side(factors: list[Math]) -> Math:
    parts: list[Math | str] = []
    for i, factor in enumerate(factors):
        if i and (sign := _sign_between(factors[:i], factor)):
            parts.append(sign)
        parts.append(factor)
    return _row(parts) if parts else ("number", "1")


def _sign_between(earlier: list[Math], factor: Math) -> str:
    """Nothing, a space or a dot: the least that keeps the two from being read as one."""
    last, left, right = earlier[-1], text(earlier[-1]), text(factor)
    has_open_exponent = last[0] == "sup" and re.search(r"\^[^(]+$", left)
    if right[0].isdecimal() or has_open_exponent or (last[0] == "number" and "e" in left):
        return "·"
    if last[0] == "number":
        # 2e1 is a number, and 1.128e^(−x) looks like one.
        return "·" if re.match("[eE]" if "." in left else "[eE][0-9]", right) else ""
    if right[0] in "(√":
        is_callable = last[0] == "name" and (len(last[1]) > 1 or left in "fgσ")
        return "·" if is_callable else ""
    letter = factor[1] if factor[0] == "sup" else factor
    if letter[0] != "name" or len(letter[1]) > 1:
        return " "
    if last[0] != "name":
        return "" if last[0] == "sup" else " "
    is_third = len(earlier) > 1 and earlier[-2][0] == "name"
    is_word = Vocabulary((), ()).knows(left + letter[1]) or left + letter[1] == "lg"
    return " " if is_third or is_word or len(last[1]) > 1 else ""
