"""Reading a student's answer, and deciding whether it agrees with a number."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from autograd.formula.parse import evaluate
from autograd.support.language import tr
from autograd.value import Value, data_of

TOLERANCE = 0.006  # rounding to three significant digits is at most 0.005

_BLANKS = ("", "-", "–", "—")
# What a spreadsheet makes of 3/2 or 1.5: 2027-03-02, 3/2/2027, 02.03.27, 2-Mar, Mar-02, 01. Mai.
_DATE = re.compile(
    r"""(?: 20\d\d[-/.]\d\d?[-/.]\d\d? | 19\d\d-\d\d-\d\d | \d\d?([-/.])\d\d?\1(?:\d\d){1,2} )
    (?:[ T][\d:.]+)?
    | \d\d?(?:-|\.\ )[^\W\d]{3,5}\.? | [^\W\d]{3,5}-\d\d""",
    re.VERBOSE,
)
_THOUSANDS = re.compile(r"[-−+]?[1-9]\d{0,2}(?:[,'\s]\d{3})+(?:\.\d+)?")
_SPACED_EXPONENT = re.compile(r"([-−+]?[\d.,]+)\s*[eE]\s*([-−+]?)\s*(\d+)")


def agrees(answer: float, number: float, tolerance: float = TOLERANCE) -> bool:
    return abs(answer - number) <= tolerance * abs(number)


def is_blank(answer: Any) -> bool:
    return answer is None or answer is ... or str(answer).strip() in _BLANKS


def readings(answer: Any, given: Mapping[str, float]) -> list[float]:
    """What an answer may mean, likeliest first: 3,645 is 3.645 or 3645.

    It is a number, or text such as 0.25, 0,25, 1/4, or a formula in the given quantities.
    """
    if not isinstance(answer, str):
        return [Value(data_of(answer)).data]
    text = _without_label(answer)
    if _DATE.fullmatch(text):
        raise ValueError(tr("It looks like a date, which a spreadsheet makes of a fraction."))
    if re.fullmatch(r"\([\d.,]+\)", text):
        raise ValueError(tr("In a spreadsheet, brackets may stand for a minus sign."))
    spellings = [text]
    if found := _SPACED_EXPONENT.fullmatch(text):  # 1.5 e-3 is also 1.5·e − 3
        spellings.insert(0, "{}e{}{}".format(*found.groups()))
    elif _THOUSANDS.fullmatch(text):
        spellings.append(re.sub(r"[,'\s]", "", text))
    numbers, errors = [], []
    for spelling in spellings:
        try:
            numbers.append(data_of(require_number(evaluate(_as_formula(spelling), given))))
        except ValueError as error:
            errors.append(error)
    if not numbers:
        raise errors[0]
    return numbers


def typed_number(text: str) -> float:
    """A setting as a person types one: 0.25, 0,25, 1e-3, 1/4 or pi/2."""
    try:
        (number,) = set(readings(text, {}))  # 1,000 has two readings, and so is refused
    except ValueError:
        problem = tr("A number is missing. Type one such as 2, -0.5 or pi/2.")
        if text.strip():
            problem = tr(
                "{text} is not a number. Type one such as 2, -0.5 or pi/2.", text=f"{text!r:.40}"
            )
        raise ValueError(problem) from None
    return number


def worked_out(answer: str, given: Mapping[str, Value]) -> Value | float:
    """The graph of an answer that is a formula in the given quantities."""
    return require_number(evaluate(_as_formula(_without_label(answer)), given))


def _without_label(answer: str) -> str:
    return re.sub(r"^[^;]*[=≈]|^['~]|(?i:^rule|^règle)|(?<=[0-9])\.$", "", answer.strip()).strip()


def _as_formula(text: str) -> str:
    # 4.4 x 10^-1, and 4.4 x 10-1 as it is pasted
    text = re.sub(r"(?<=[0-9]) ?[x×] ?10 ?(?=[-−][0-9]+$)", "*10^", text)
    text = re.sub(r"(?<=[0-9]) ?x ?(?=10 ?[\^⁻⁰¹²³⁴⁵⁶⁷⁸⁹])", "*", text)
    if re.search(r"max|min|logsumexp|leaky|\[", text):  # where a comma separates arguments
        return text
    return re.sub(r"(?<=[0-9]),(?=[0-9])", ".", text)


def ascii_name(name: str) -> str:
    """∂ℓ/∂ŷ as dL/dyhat, which survives any spreadsheet's encoding."""
    return name.replace("∂", "d").replace("ℓ", "L").replace("ŷ", "yhat")


def plain_name(name: str) -> str:
    """One spelling for ∂ℓ/∂W₁[1,2], dL/dW1[1,2] and dL/dW112. Capitals are kept."""
    composed = unicodedata.normalize("NFC", name)
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", ascii_name(composed)))


def require_number(x: object) -> Value | float:
    if not isinstance(x, Value | float):
        raise ValueError(tr("Give one number here, and not a list."))
    return x
