"""All that exists only so that sheets which earlier versions printed keep their numbers.

Their answer tables hold a formula as it was typed. If it is now refused, as x^2y is, it is spelled
out as that version read it.
"""

import re
from collections.abc import Iterator

from autograd import ops
from autograd.formula.parse import likely_letters
from autograd.formula.read.tokens import FormulaError
from autograd.formula.read.vocabulary import FUNCTIONS
from autograd.graph import fold
from autograd.value import Value, topological_order

_WORD = r"[^\W\d_]\w*"
_ATOM = r"(?:[\d.]+|[^\W\d_]\d*)"
_POWER = rf"(?:\^|\*\*)\s*-?(?:{_ATOM}|\([^()]*\))"
_FUNCTION = "|".join(map(re.escape, sorted(FUNCTIONS, key=len, reverse=True)))
_FACTOR = rf"\s*(?!{_FUNCTION})(?:{_WORD}|[\d.]+)(?:{_POWER})?"

# At the place that is refused: what to look for, and what it meant.
_MEANINGS = [
    (re.compile(f"({_POWER})"), r"\1*"),  # x^2y is x²·y
    (re.compile(r"\("), "*("),  # g(x + 1) is a product
    (re.compile(rf"({_FUNCTION})({_POWER}|[²³])?(\s*-?(?:{_FACTOR})+)"), r"\1\2(\3)"),  # cos x y
]
_DEFINITION = re.compile(rf"({_WORD})[^=;\n]*=[^;\n]*[;\n]\s*")


# A line break or a tab as 0.2 wrote it in a table, and LaTeX's commands that start as those do.
_ESCAPED = {r"\n": "\n", r"\r": " ", r"\t": " ", r"\xa0": " "}
_LATEX = (
    r"(?:nabla|nu|rho|right|r[a-z]*vert|rbrack|rm|tanh?|tau|text[a-z]*|tfrac|theta|tilde|times|top)"
)


def unescaped(text: str) -> Iterator[str]:
    """What a formula with a written-out line break may have been, likeliest first."""
    if re.search(r"\\[nrtx]", text):
        for unless in (rf"(?!\\{_LATEX}(?![a-z]))", ""):  # \nu is ν, or else u on a new line
            yield re.sub(rf"(?<!\\){unless}\\(?:[nrt]|xa0)", lambda m: _ESCAPED[m[0]], text)


def with_tan_as_a_quotient(f: Value) -> Value:
    """The graph with sin/cos for each tan. Draws are judged on that, as they always have been."""
    order = topological_order(f)
    if all(node.op is not ops.tan for node in order):
        return f

    def copy(node: Value, xs: list[Value | float]) -> Value:
        if not node.op:
            return node
        new: Value = ops.sin(*xs) / ops.cos(*xs) if node.op is ops.tan else node.op(*xs)
        return new.named(node.label)

    return fold(order, copy)[f]


def spelled_out(text: str) -> tuple[str, list[str]] | None:
    """The formula in today's spelling, and the letters that were drawn for it."""
    text = whole = _made_clear(text)
    while (error := _refusal(text)) and (unused := _DEFINITION.match(text, error.position)):
        text = text[: unused.start()] + text[unused.end() :]
        whole = f"{whole.rstrip('; ')} + {unused[1]}"  # it was ignored, but its letters were drawn
    return None if error or _refusal(whole) else (text, likely_letters(whole))


def _made_clear(text: str) -> str:
    """With a bracket or a * wherever there are two readings."""
    for _ in range(len(text)):
        error = _refusal(text)
        if not error or not error.readings:
            break
        for pattern, meaning in _MEANINGS:
            if found := pattern.match(text, error.position):
                text = text[: found.start()] + found.expand(meaning) + text[found.end() :]
                break
        else:
            break
    return text


def _refusal(text: str) -> FormulaError | None:
    try:
        likely_letters(text)
    except FormulaError as error:
        return error
    return None
