r"""Users' text and typeset mathematics, as LaTeX that pdflatex compiles and cannot take for code.

Everything written here is ASCII and needs only amsmath and amssymb, so it can be pasted into a
file with any encoding and any fonts. A character that pdflatex has no shape for is shown as its
code, such as [U+4E2D].
"""

import re
import unicodedata
from functools import lru_cache
from typing import assert_never

from autograd.support.language import marks
from autograd.support.notation import printable, scientific
from autograd.typeset.tree import (
    COLOURS,
    Brackets,
    Call,
    Grid,
    Group,
    Line,
    Marked,
    Math,
    Matrix,
    Minus,
    Name,
    Number,
    Power,
    Quotient,
    Root,
    Row,
    Subscript,
    Symbol,
    Table,
    Transpose,
    Word,
    joined,
    written_out,
)

MOST_ENTRIES = 8  # along each side of a matrix


def _table(pairs: str) -> dict[str, str]:
    return {pair[0]: pair[1:] for pair in pairs.split()}


GREEK = _table(r"""
    α\alpha β\beta γ\gamma δ\delta ε\varepsilon ϵ\epsilon ζ\zeta η\eta θ\theta ϑ\vartheta ι\iota
    κ\kappa λ\lambda μ\mu ν\nu ξ\xi π\pi ϖ\varpi ρ\rho ϱ\varrho σ\sigma ς\varsigma τ\tau υ\upsilon
    φ\varphi ϕ\phi χ\chi ψ\psi ω\omega Γ\Gamma Δ\Delta Θ\Theta Λ\Lambda Ξ\Xi Π\Pi Σ\Sigma
    Υ\Upsilon Φ\Phi Ψ\Psi Ω\Omega ℓ\ell
""")
_MATH = GREEK | _table(r"""
    ΑA ΒB ΕE ΖZ ΗH ΙI ΚK ΜM ΝN ΟO ΡP ΤT ΧX οo −- ·\cdot ⋅\cdot ×\times ÷\div ±\pm ∓\mp ∗\ast
    ∂\partial ∇\nabla ∑\sum ∏\prod ∫\int √\surd ∞\infty ⊙\odot ⊗\otimes ⊕\oplus ∘\circ •\bullet
    ←\leftarrow →\to ↑\uparrow ↓\downarrow ↔\leftrightarrow ⇒\Rightarrow ↦\mapsto …\dots ⋯\cdots
    ⋮\vdots ⋱\ddots ≈\approx ≠\neq ≤\leq ≥\geq ≡\equiv ∝\propto ∈\in ‖\| ⟨\langle ⟩\rangle
    ⊤\top ′{}' ″{}'' °{}^\circ ✓\checkmark ✗\times ½\tfrac12 ¼\tfrac14 ¾\tfrac34 ℝ\mathbb{R}
    𝟏\mathbf{1}
""")
# Braces keep a character from joining its neighbour (-- is a dash) or a line break (\\[ and \\*).
_TEXT = _table(r"""
    {\{ }\} $\$ &\& #\# %\% _\_ \\textbackslash{} ^\textasciicircum{} ~\textasciitilde{}
    <\textless{} >\textgreater{} |\textbar{} `\textasciigrave{} '\textquotesingle{} [{[} ]{]} *{*}
    –\textendash{} —\textemdash{} ‐-{} ‘\textquoteleft{} ’\textquoteright{} “\textquotedblleft{}
    ”\textquotedblright{} ¡\textexclamdown{} ¿\textquestiondown{} €\texteuro{} £\pounds{}
    ¥\textyen{} §\S{} ©\copyright{} ß\ss{} æ\ae{} Æ\AE{} œ\oe{} Œ\OE{} ø\o{} Ø\O{} ł\l{} Ł\L{} ı\i{}
""") | {"\u00a0": "~", "\u202f": r"\,", "\u200c": "", "\u200d": ""}
# LaTeX's default encoding lacks these, so each one asks for T1 itself.
_T1 = _table(r"""
    "\textquotedbl ð\dh Ð\DH þ\th Þ\TH đ\dj Đ\DJ ŋ\ng Ŋ\NG «\guillemotleft »\guillemotright
    „\quotedblbase ą\k{a} Ą\k{A} ę\k{e} Ę\k{E} į\k{i} Į\k{I} ų\k{u} Ų\k{U}
""")
_ACCENTS = {
    "\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0304": "=", "\u0306": "u",
    "\u0307": ".", "\u0308": '"', "\u030a": "r", "\u030b": "H", "\u030c": "v", "\u0323": "d",
    "\u0326": "textcommabelow", "\u0327": "c", "\u0331": "b",
}  # fmt: skip
MATH_ACCENTS = {"\u0302": r"\hat", "\u0303": r"\tilde", "\u0304": r"\bar", "\u0307": r"\dot"}
_SCRIPTS = {"<sub>": r"\textsubscript", "<super>": r"\textsuperscript"}
_OPERATORS = {"exp", "log", "ln", "sin", "cos", "tan", "sinh", "cosh", "tanh", "max", "min"}
_OPERATORS |= {"sec", "csc", "cot"}
_PLAIN_SYMBOLS = "+-=()[]/|<>,.;:!?'* "
_SPACED = {"+", "−", "=", "+=", "←", "→", "⊙", "·", "≈"}


def escape(text: str) -> str:
    r"""Any text at all, for use outside dollar signs.

    >>> print(escape("50% of ŷ₁ & café"))
    50\% of \^{y}\textsubscript{1} \& caf\'{e}
    """
    composed = unicodedata.normalize("NFC", printable(text))
    # A subscript is set as a whole, and a letter with the accents that it carries.
    letters = re.findall("[₀-₉]+(?:,[₀-₉]+)*|.[\u0300-\u036f]{0,3}", composed)
    return re.sub(r"([-,])(?=\1)", r"\1{}", "".join(map(_character, letters)))


@lru_cache(maxsize=4096)
def _character(letter: str) -> str:
    if letter in _TEXT:
        return _TEXT[letter]
    if letter in _T1:
        return rf"{{\fontencoding{{T1}}\selectfont{_T1[letter]}}}"
    if letter in _MATH:
        return f"${_MATH[letter]}$"
    if letter.isascii():
        return letter
    if re.fullmatch("[₀-₉,]+", letter):
        return rf"\textsubscript{{{unicodedata.normalize('NFKC', letter)}}}"
    decomposed = unicodedata.normalize("NFD", letter)
    base, accent = decomposed[:-1], decomposed[-1]
    if base and base[0].isalpha() and accent in _ACCENTS:
        return rf"\{_ACCENTS[accent]}{{{_character(base)}}}"
    if len(letter) > 1:
        return "".join(map(_character, letter))
    if (plain := unicodedata.normalize("NFKC", letter)) != letter:
        script = _SCRIPTS.get(unicodedata.decomposition(letter).split(" ")[0])
        return f"{script}{{{escape(plain)}}}" if script else escape(plain)
    return rf"{{[}}U+{ord(letter):04X}{{]}}"


def latex(math: Math, coloured: bool = False) -> str:
    """A tree, for use between dollar signs.

    With `coloured`, the document must define the colours rgupstream, rglocal and rgreused.
    """

    def inner(part: Math) -> str:
        return latex(part, coloured)

    match math:
        case Name(letter, subscript, rest):
            return (
                _name(letter) + (f"_{{{_symbols(subscript)}}}" if subscript else "") + _rest(rest)
            )
        case Word(word):
            return _word(word)
        case Number(value, digits):
            mantissa, exponent = map(_symbols, scientific(value, digits))
            mantissa = mantissa.replace(",", "{,}")
            return rf"{mantissa} \times 10^{{{exponent}}}" if exponent else mantissa
        case Symbol(",") if marks().decimal == ",":
            return r"\,;\,"
        case Symbol(symbol):
            return f" {_symbols(symbol).strip()} " if symbol in _SPACED else _symbols(symbol)
        case Minus():
            return "-"
        case Row(parts):
            return "".join(map(inner, parts)).replace("  ", " ")
        case Quotient(top, bottom):
            return rf"\frac{{{inner(top)}}}{{{inner(bottom)}}}"
        case Power(base, exponent):
            written = inner(base)
            needs_braces = isinstance(base, Power | Transpose) or written.endswith("'")
            return (f"{{{written}}}" if needs_braces else written) + f"^{{{inner(exponent)}}}"
        case Transpose(base):
            return inner(Power(base, Symbol("⊤")))
        case Subscript(base, index):
            return f"{{{inner(base)}}}_{{{inner(index)}}}"
        case Root(part):
            return rf"\sqrt{{{inner(part)}}}"
        case Brackets(part):
            return rf"\left({inner(part)}\right)"
        case Call(function, arguments):
            return inner(function) + inner(Brackets(joined(",", arguments)))
        case Marked(mark, part) if coloured and mark in COLOURS:
            return rf"\textcolor{{rg{mark}}}{{{inner(part)}}}"
        case Marked(_, part) | Group(part):
            return inner(part)
        case Matrix(rows):
            body = r" \\ ".join(" & ".join(map(inner, cells)) for cells in rows)
            return rf"\begin{{bmatrix}}{body}\end{{bmatrix}}"
        case Grid():
            return inner(written_out(math, MOST_ENTRIES))
        case Table(rows):
            header, *lines = (" & ".join(map(inner, cells)) + r" \\" for cells in rows)
            columns, body = "l".ljust(len(rows[0]), "r"), " ".join(lines)
            return rf"\begin{{array}}{{{columns}}}{header}[1ex] \hline {body}\end{{array}}"
    assert_never(math)


def latex_line(words_and_math: Line) -> str:
    """For use outside dollar signs. Two spaces in the words make a wide one."""

    def words(text: str) -> str:
        return escape(text).replace("  ", r"\quad ").replace("; ", r";\quad ")

    return "".join(
        words(part) if isinstance(part, str) else rf"$\displaystyle {latex(part)}$"
        for part in words_and_math
    )


def _name(name: str) -> str:
    """One letter is set in italics, and anything longer as the text that it is."""
    if name in _MATH:
        return _symbols(name)
    letter, accent = (decomposed := unicodedata.normalize("NFD", name))[:1], decomposed[1:]
    if letter in _MATH or (letter.isalpha() and letter.isascii()):
        if not accent:
            return _symbols(letter)
        if accent in MATH_ACCENTS:
            return f"{MATH_ACCENTS[accent]}{{{_symbols(letter)}}}"
    return rf"\text{{{escape(name)}}}"


def _rest(rest: str) -> str:
    """What follows a name's subscript: an index, a prime, or the ⁽²⁾ of its second use."""
    before, mark, use = rest.partition("⁽")
    raised = _symbols(unicodedata.normalize("NFKC", mark + use))
    return _symbols(before).replace("{}'", "'") + (f"{{}}^{{{raised}}}" if mark else "")


def _word(word: str) -> str:
    if len(word) > 1 and word.endswith("′"):
        return _word(word[:-1]) + "'"
    if word in _OPERATORS:
        return rf"\{word} "
    if re.fullmatch(r"[A-Za-z]\w+", word, re.ASCII):
        return rf"\operatorname{{{escape(word)}}}"
    return _name(word)


def _symbols(symbols: str) -> str:
    """Digits, letters and symbols, as mathematics."""
    return "".join(map(_symbol, symbols))


def _symbol(symbol: str) -> str:
    if symbol in _MATH:
        return _MATH[symbol] + " " if re.search(r"\\[A-Za-z]+$", _MATH[symbol]) else _MATH[symbol]
    if symbol == "\u00a0":
        return "~"
    if symbol in _PLAIN_SYMBOLS or (symbol.isascii() and symbol.isalnum()):
        return symbol
    return rf"\text{{{escape(symbol)}}}"
