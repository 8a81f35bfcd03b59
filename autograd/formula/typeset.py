"""Mathematics as a small tree of plain tuples, and that tree as text or LaTeX.

A tree is `(kind, *parts)`. The kinds are:

    name, number, symbol, word    leaves, whose parts are strings
    sign                          a minus in front of a term
    row, frac, sup, sqrt, matrix  layout
    brackets                      always shown
    group                         brackets that only one-line text needs
    upstream, local, reused       the three colours of a backward step
    answer                        hidden until revealed, when a class is asked to predict

The player turns the same tree into MathML.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from autograd.support.notation import SUBSCRIPTS, SUPERSCRIPTS, short, split_name

Math = tuple[Any, ...]
COLOURS = ("upstream", "local", "reused")
_SPACED = {"+", "−", "=", "+=", "←", "→", "⊙"}


def name(label: str) -> Math:
    return ("name", *split_name(label))


def number(x: float, digits: int = 4) -> Math:
    return ("number", short(x, digits))


def factor(x: float) -> Math:
    """A number, in brackets if its sign could be misread."""
    return ("brackets", number(x)) if x < 0 else number(x)


def row(*parts: Math | str) -> Math:
    """Parts side by side. A bare string is a symbol."""
    return ("row", *(("symbol", part) if isinstance(part, str) else part for part in parts))


def joined(symbol: str, parts: Sequence[Math]) -> Math:
    return row(*[piece for part in parts for piece in (symbol, part)][1:])


def call(function: str, *arguments: Math) -> Math:
    return row(("word", function), ("brackets", joined(",", arguments)))


def partial(top: str, bottom: str) -> Math:
    return ("frac", row("∂", name(top)), row("∂", name(bottom)))


def transposed(math: Math) -> Math:
    return ("sup", math, ("word", "T"))


def matrix(rows: Sequence[Sequence[float]], most: int = 4) -> Math:
    """A table of numbers, cut short after `most` rows and columns."""
    dots = ("symbol", "…")
    shown = [row(*[number(x, 3) for x in r[:most]], *[dots] * (len(r) > most)) for r in rows[:most]]
    return ("matrix", *shown, *[row(dots)] * (len(rows) > most))


def spans(math: Math, colour: str = "", hide: bool = False) -> Iterator[tuple[str, str]]:
    """One line of text, as (text, colour) pieces. With `hide`, each answer is a question mark."""
    kind, *parts = math

    def inner(*pieces: Math | str) -> Iterator[tuple[str, str]]:
        for piece in pieces:
            if isinstance(piece, str):
                yield piece, colour
            else:
                yield from spans(piece, kind if kind in COLOURS else colour, hide)

    match kind:
        case "name":
            return inner(parts[0] + parts[1].translate(SUBSCRIPTS) + parts[2])
        case "symbol":
            return inner(f" {parts[0]} " if parts[0] in _SPACED else parts[0].replace(",", ", "))
        case "sign":
            return inner("−")
        case "frac":
            return inner(parts[0], "/", parts[1])
        case "sup" if parts[1] == ("word", "T"):
            return inner(parts[0], "ᵀ")
        case "sup" if re.fullmatch(r"\(?−?[0-9]+\)?", power := text(parts[1])):
            return inner(parts[0], power.strip("()").translate(SUPERSCRIPTS))
        case "sup":
            return inner(parts[0], "^", parts[1])
        case "sqrt":
            return inner("√(", parts[0], ")")
        case "brackets" | "group":
            return inner("(", parts[0], ")")
        case "matrix":
            return inner("[" + "; ".join(" ".join(map(text, r[1:])) for r in parts) + "]")
        case "answer" if hide:
            return inner("?")
    return inner(*parts)


def text(math: Math) -> str:
    return "".join(piece for piece, _ in spans(math))


_LATEX_SYMBOLS = {
    "−": "-", "·": r"\cdot ", "∂": r"\partial ", "ℓ": r"\ell ", "ŷ": r"\hat{y}", "σ": r"\sigma ",
    "←": r"\leftarrow ", "→": r"\to ", "⊙": r"\odot ", "…": r"\dots ", "×": r"\times ",
    "α": r"\alpha ", "β": r"\beta ", "γ": r"\gamma ", "δ": r"\delta ", "θ": r"\theta ",
    "λ": r"\lambda ", "μ": r"\mu ", "τ": r"\tau ", "φ": r"\phi ", "ω": r"\omega ", "T": "T",
}  # fmt: skip
_LATEX_ESCAPES = {c: "\\" + c for c in "{}$&#%_"} | {
    "\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}",
}  # fmt: skip


def latex(math: Math) -> str:
    kind, *parts = math
    match kind:
        case "name" | "word":
            word: str = parts[0]
            if word in _LATEX_SYMBOLS or (len(word) == 1 and word.isalpha()):
                word = _LATEX_SYMBOLS.get(word, word)
            elif kind == "word" and word.isalpha():
                word = rf"\operatorname{{{word}}}"
            else:
                word = rf"\text{{{word.translate(str.maketrans(_LATEX_ESCAPES))}}}"
            return word if kind == "word" else word + (parts[1] and f"_{{{parts[1]}}}") + parts[2]
        case "number":
            return re.sub(r"e(.+)", r" \\times 10^{\1}", parts[0].replace("−", "-"))
        case "symbol":
            symbol: str = _LATEX_SYMBOLS.get(parts[0]) or parts[0]
            return f" {symbol} " if parts[0] in _SPACED or parts[0] == "·" else symbol
        case "sign":
            return "-"
        case "frac":
            return rf"\frac{{{latex(parts[0])}}}{{{latex(parts[1])}}}"
        case "sup":
            return f"{latex(parts[0])}^{{{latex(parts[1])}}}"
        case "sqrt":
            return rf"\sqrt{{{latex(parts[0])}}}"
        case "brackets":
            return rf"\left({latex(parts[0])}\right)"
        case "matrix":
            body = r" \\ ".join(" & ".join(map(latex, r[1:])) for r in parts)
            return rf"\begin{{bmatrix}}{body}\end{{bmatrix}}"
    return "".join(map(latex, parts)).replace("  ", " ")
