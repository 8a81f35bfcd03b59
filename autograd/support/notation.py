"""How numbers and names are shown."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import count
from math import copysign, inf, isfinite, nextafter

from autograd.support.language import marks, tr

SUBSCRIPTS = str.maketrans("0123456789j", "₀₁₂₃₄₅₆₇₈₉ⱼ")
SUPERSCRIPTS = str.maketrans("0123456789−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")

_HARMLESS = "\u00a0\u202f\u200c\u200d"  # spaces and joiners, which names in some scripts need
_INDEXED = re.compile(r"(.+)\[([0-9]+(?:,[0-9]+)*)\]")
_ONE_NAME = re.compile(r"\\?[^\W\d]([\w′'⁽⁾{}\u0300-\u036f]|_\{\w+[-+]\w+\})*(\[[\w,]+\])?")
_WITH_A_NUMBER = re.compile(r"(?:^|= )[-−]?[0-9]")
_NUMBERED = re.compile(r"([^\W\d_])(?:_(?=[0-9]))?([0-9]*)(⁽[⁰¹²³⁴⁵⁶⁷⁸⁹]+⁾|)")


def short(x: float, digits: int = 3) -> str:
    """A number to a few significant digits. A half rounds away from 0, as it does by hand.

    >>> short(-0.04952), short(2e-6), short(8.2903e30), short(1234.5)
    ('−0.0495', '2e−6', '8.29e30', '1235')
    """
    return written(x, digits)


def exact(x: float) -> str:
    """A number with just the digits needed to read it back."""
    return written(x, None)


def written(x: float, digits: int | None) -> str:
    """A number to so many significant digits, or with None to all that it has."""
    mantissa, exponent = scientific(x, digits)
    return f"{mantissa}e{exponent}" if exponent else mantissa


def scientific(x: float, digits: int | None) -> tuple[str, str]:
    """The digits of a number, and the power of ten that follows them, if it needs one.

    Every number that a learner sees is made here.
    """
    return _scientific(x, digits, marks().decimal)


@lru_cache(maxsize=4096)  # a step's numbers come again in its box, its words and later steps
def _scientific(x: float, digits: int | None, decimal_mark: str) -> tuple[str, str]:
    mantissa, _, exponent = _in_python(x, digits).partition("e")
    mantissa = mantissa.replace(".", decimal_mark)
    return mantissa.replace("-", "−"), exponent and str(int(exponent)).replace("-", "−")


def rounded(x: float, digits: int) -> float:
    """The number that a reader sees, when x is written to so many digits."""
    return float(_in_python(x, digits))


def _in_python(x: float, digits: int | None) -> str:
    if digits is None:
        return repr(x + 0.0).removesuffix(".0")
    if 1e-300 < abs(x) < 1e300 and digits < 15:
        x = nextafter(x, copysign(inf, x))
    return f"{x:.0f}" if isfinite(x) and 10**digits <= abs(x) < 1e5 else f"{x + 0.0:.{digits}g}"


def reads_as_one_name(label: str) -> bool:
    """Whether a label can stand in a formula without brackets, as `a + b` cannot."""
    return bool(_ONE_NAME.fullmatch(label))


def split_index(label: str) -> tuple[str, str]:
    """'W1[2,3]' gives ('W1', '2,3'): the vector that a quantity belongs to, and its place in it."""
    match = _INDEXED.fullmatch(label)
    return (match[1], match[2]) if match else (label, "")


@lru_cache(maxsize=4096)
def split_name(label: str) -> tuple[str, str, str]:
    """A label as (letter, subscript, rest). Any other kind of label stays whole, as typed."""
    vector, index = split_index(label)
    match = _NUMBERED.fullmatch(vector)
    if not match:
        return printable(label), "", ""
    if "," in index:
        return match[1], match[2], f"{match[3]}[{index}]"
    return match[1], ",".join(filter(None, (match[2], index))), match[3]


@lru_cache(maxsize=4096)
def pretty(label: str) -> str:
    """A label with real subscripts.

    >>> pretty("x_1"), pretty("u1[2]"), pretty("W1[1,2]"), pretty("w_{1}")
    ('x₁', 'u₁,₂', 'W₁[1,2]', 'w_{1}')
    """
    letter, subscript, rest = split_name(label)
    return letter + subscript.translate(SUBSCRIPTS) + rest


def printable(text: str) -> str:
    """Text with its control characters spelled out, so that they cannot act on any output."""
    return "".join(c if c.isprintable() or c in _HARMLESS else repr(c)[1:-1] for c in text)


def numbered(label: str, n: int) -> str:
    """h⁽²⁾, for the second quantity that is called h."""
    return f"{label}⁽{str(n).translate(SUPERSCRIPTS)}⁾"


def spare_names(taken: Iterable[str]) -> Iterator[str]:
    """v1, v2, … for unnamed quantities, passing over the names in use."""
    used = {pretty(label) for label in taken if label.startswith("v")}
    return (name for i in count(1) if pretty(name := f"v{i}") not in used)


def listed(items: Sequence[object], most: int) -> str:
    """'1, 2, 3', or with more than `most` of them, '1, 2, …'."""
    shown = list(map(str, items if len(items) <= most else [*items[:most], "…"]))
    has_numbers = any(_WITH_A_NUMBER.search(item) for item in shown)
    return (marks().between if has_numbers else ", ").join(shown)


def clauses(items: Iterable[str]) -> str:
    """'a; b; c', with the language's own space before a semicolon."""
    first, *others = [*items] or [""]
    return reduce(lambda a, b: tr("{first}; {next}", first=a, next=b), others, first)


def whole(n: int) -> str:
    """A count, which may be far too large to write out.

    >>> whole(1024), whole(2**100)
    ('1,024', '≈2^100')
    """
    return f"{n:,}".replace(",", marks().thousands) if n < 10**24 else f"≈2^{n.bit_length() - 1}"


def counted(n: int, noun: str) -> str:
    """'1 row', '1,024 rows'. This is English only: text for learners uses `tr_plural`."""
    return f"{whole(n)} {noun}{'' if n == 1 else 's'}"
