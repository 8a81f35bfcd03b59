"""Cutting a formula into numbers, names and signs, and the error that points into it."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from autograd.support.notation import printable

MAX_LENGTH = 100_000

_SPELLINGS = str.maketrans("−–—·×∗⋅÷{}₀₁₂₃₄₅₆₇₈₉\n", "---****/()0123456789;")
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_HIGH = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᵀ"
_LETTER = rf"[^\W\d_½¼¾{_HIGH}]"
_TOKEN = re.compile(
    rf"""(?P<space>\s+)
    | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[½¼¾])
    | (?P<raised>⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+(?![{_HIGH}]))
    | (?P<exponent>[{_HIGH}]+)
    | (?P<word>{_LETTER}(?:{_LETTER}|[0-9_])*(?:\[[0-9]+(?:,[0-9]+)*\])?)
    | (?P<sign>\*\*|[-+*/^()\[\]|,;=√])""",
    re.VERBOSE,
)


class FormulaError(ValueError):
    """A formula could not be read or has no value. `position` is the character at fault."""

    missing = ""  # the word that has no value, if that is the fault

    def __init__(self, problem: str, text: str = "", position: int = 0) -> None:
        start = max(0, position - 50)
        before = printable(text[start:position].replace("\n", ";"))
        after = printable(text[position : position + 25].replace("\n", ";"))
        super().__init__(
            f"{problem}\n  {before}{after}\n  {' ' * len(before)}^" if text else problem
        )
        self.problem, self.position = problem, position


class Token(NamedTuple):
    kind: str  # "number", "raised", "word", "end", or the sign itself
    text: str
    position: int

    @property
    def number(self) -> float:
        return unicodedata.numeric(self.text) if self.text in "½¼¾" else float(self.text)


def spelling(name: str) -> str:
    """One spelling for x1, x_1, x₁ and x[1]."""
    plain = unicodedata.normalize("NFKC", name)  # as Python does to the names of keyword arguments
    return re.sub(r"_([0-9]+)|(?<![0-9])\[([0-9]+)\]", r"\1\2", plain)


def tokenise(text: str) -> Iterator[Token]:
    if len(text) > MAX_LENGTH:
        raise FormulaError(
            f"A formula may have {MAX_LENGTH:,} characters. Build this one in Python."
        )
    plain, position = text.translate(_SPELLINGS), 0
    while position < len(plain):
        match = _TOKEN.match(plain, position)
        if not match:
            hint = " Write exp(x), not math.exp(x)." * (text[position] == ".")
            raise FormulaError(
                f"{text[position]!r} has no meaning in a formula.{hint}", text, position
            )
        kind, found = str(match.lastgroup), match[0]
        if kind == "sign":
            kind = "^" if found == "**" else found
        if kind == "number" and re.fullmatch(
            rf".*[eE]-[0-9]+{_LETTER}", plain[position : match.end() + 1]
        ):
            raise FormulaError(
                "3e-4x can be read two ways. Write 3e^(-4x) or 3e-4*x.", text, position
            )
        if kind == "exponent":  # e⁻⁴ˣ is e^(-4x)
            *lowered, _ = tokenise(f"^({unicodedata.normalize('NFKC', found)})")
            yield from (token._replace(position=position) for token in lowered)
        elif kind != "space":
            yield Token(kind, found.translate(_RAISED), position)
        position = match.end()
    yield Token("end", "", len(text))
