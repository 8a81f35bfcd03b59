"""Reading a student's answer, and deciding whether it agrees with a number."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from autograd.formula.parse import evaluate
from autograd.value import Value, data_of

TOLERANCE = 0.006  # rounding to three significant digits is at most 0.005


def agrees(answer: float, number: float, size: float = 0.0) -> bool:
    """`size` is that of the terms behind the number, whose rounding remains when they cancel."""
    return abs(answer - number) <= TOLERANCE * max(abs(number), size)


def read_answer(answer: Any, given: Mapping[str, float]) -> float:
    """A number, or text such as 0.25, 0,25, 1/4, or a formula in the given quantities."""
    if not isinstance(answer, str):
        return Value(data_of(answer)).data
    text = re.sub(r"^[^=≈;]*[=≈]|^['~]|(?i:^rule)|(?<=[0-9])\.$", "", answer.strip())
    text = re.sub(r"(?<=[0-9]) ?x ?(?=10[\^⁻⁰¹²³⁴⁵⁶⁷⁸⁹])", "*", text)  # 4.4 x 10^-1
    if not re.search(r"max|min|logsumexp|leaky|\[", text):  # where a comma separates arguments
        text = re.sub(r"(?<=[0-9]),(?=[0-9])", ".", text)
    return data_of(evaluate(text, given))


def ascii_name(name: str) -> str:
    """∂ℓ/∂ŷ as dL/dyhat, which survives any spreadsheet's encoding."""
    return name.replace("∂", "d").replace("ℓ", "L").replace("ŷ", "yhat")


def plain_name(name: str) -> str:
    """One spelling for ∂ℓ/∂W₁[1,2], dL/dW1[1,2] and dl/dw112."""
    spelled = ascii_name(unicodedata.normalize("NFKC", name))
    return re.sub(r"[\W_]", "", spelled).casefold()
