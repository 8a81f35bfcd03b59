r"""Users' text and typeset mathematics, as LaTeX that pdflatex compiles and cannot take for code.

Everything written here is ASCII and needs only amsmath and amssymb, so it can be pasted into a
file with any encoding and any fonts. A character that pdflatex has no shape for is shown as its
code, such as [U+4E2D].
"""

import re
import unicodedata
from functools import lru_cache

from autograd.formula.typeset import COLOURS, Math, cells
from autograd.support.notation import printable

PREAMBLE = r"""\usepackage[T1]{fontenc}
\usepackage{lmodern}
\usepackage{amsmath,amssymb}
"""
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
_PLAIN_SIGNS = "+-=()[]/|<>,.;:!?'* "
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

    kind, *parts = math
    match kind:
        case "name":
            letter, subscript, rest = parts
            return _name(letter) + (f"_{{{_signs(subscript)}}}" if subscript else "") + _rest(rest)
        case "word":
            return _word(parts[0])
        case "number":
            return re.sub(r"(?<=[0-9])e(.+)", r" \\times 10^{\1}", _signs(parts[0]))
        case "symbol":
            return f" {_signs(parts[0]).strip()} " if parts[0] in _SPACED else _signs(parts[0])
        case "sign":
            return "-"
        case "frac":
            return rf"\frac{{{inner(parts[0])}}}{{{inner(parts[1])}}}"
        case "sup":
            base = inner(parts[0])
            base = f"{{{base}}}" if parts[0][0] == "sup" or base.endswith("'") else base
            return f"{base}^{{{inner(parts[1])}}}"
        case "sub":
            return f"{{{inner(parts[0])}}}_{{{inner(parts[1])}}}"
        case "sqrt":
            return rf"\sqrt{{{inner(parts[0])}}}"
        case "brackets":
            return rf"\left({inner(parts[0])}\right)"
        case "matrix":
            return _matrix([[inner(entry) for entry in r[1:]] for r in parts])
        case "heat":
            return _matrix(_corner(cells(math)))
        case "table":
            header, *rows = (" & ".join(map(inner, r[1:])) + r" \\" for r in parts)
            columns, body = "l".ljust(len(parts[0]) - 1, "r"), " ".join(rows)
            return rf"\begin{{array}}{{{columns}}}{header}[1ex] \hline {body}\end{{array}}"
    body = "".join(map(inner, parts)).replace("  ", " ")
    return rf"\textcolor{{rg{kind}}}{{{body}}}" if coloured and kind in COLOURS else body


def _matrix(rows: list[list[str]]) -> str:
    body = r" \\ ".join(" & ".join(entries) for entries in rows)
    return rf"\begin{{bmatrix}}{body}\end{{bmatrix}}"


def _corner(numbers: list[list[str]]) -> list[list[str]]:
    """As much of a large matrix as a page can show, with dots for the rest."""
    rows = [[latex(("number", x)) for x in r[:MOST_ENTRIES]] for r in numbers[:MOST_ENTRIES]]
    if len(numbers) > MOST_ENTRIES:
        rows.append([r"\vdots"] * len(rows[0]))
    return [[*r, r"\cdots"] for r in rows] if len(numbers[0]) > MOST_ENTRIES else rows


def _name(name: str) -> str:
    """One letter is set in italics, and anything longer as the text that it is."""
    letter, accent = (decomposed := unicodedata.normalize("NFD", name))[:1], decomposed[1:]
    if letter.isalpha() and (letter.isascii() or letter in _MATH):
        if not accent:
            return _signs(letter)
        if accent in MATH_ACCENTS:
            return f"{MATH_ACCENTS[accent]}{{{_signs(letter)}}}"
    return rf"\text{{{escape(name)}}}"


def _rest(rest: str) -> str:
    """What follows a name's subscript: an index, a prime, or the ⁽²⁾ of its second use."""
    before, mark, use = rest.partition("⁽")
    raised = _signs(unicodedata.normalize("NFKC", mark + use))
    return _signs(before) + (f"{{}}^{{{raised}}}" if mark else "")


def _word(word: str) -> str:
    if len(word) > 1 and word.endswith("′"):
        return _word(word[:-1]) + "'"
    if word in _OPERATORS:
        return rf"\{word} "
    if re.fullmatch(r"[A-Za-z]\w+", word, re.ASCII):
        return rf"\operatorname{{{escape(word)}}}"
    return _name(word)


def _signs(signs: str) -> str:
    """Digits, letters and signs, as mathematics."""
    return "".join(map(_sign, signs))


def _sign(sign: str) -> str:
    if sign in _MATH:
        return _MATH[sign] + " " if re.search(r"\\[A-Za-z]+$", _MATH[sign]) else _MATH[sign]
    if sign == "\u00a0":
        return "~"
    if sign in _PLAIN_SIGNS or (sign.isascii() and sign.isalnum()):
        return sign
    return rf"\text{{{escape(sign)}}}"
