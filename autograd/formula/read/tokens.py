"""Cutting a formula into numbers, names and signs, and the error that points into it."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple

from autograd.support.language import marks, tr, tr_later
from autograd.support.notation import printable, whole
from autograd.support.text_table import width_of
from autograd.typeset.latex import GREEK, MATH_ACCENTS

MAX_LENGTH = 100_000
A_DERIVATIVE_SIGN = tr_later(
    "A derivative sign cannot stand here. Write the derivative out in the formula's letters."
)

# One character stands for one, so that a position in the plain text is a position in the user's.
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_ALIKE = {"-": "‐‑‒–—―−﹣", "*": "·×∗⋅∙•\u2062", "/": "÷∕⁄", "|": "∣‖", " ": "\u200b\u2061\ufeff"}
_PLAIN = _FULL_WIDTH | {ord(c): ord(sign) for sign, others in _ALIKE.items() for c in others}

_GREEK = {command[1:]: letter for letter, command in GREEK.items()}
_ACCENTS = {command[1:]: accent for accent, command in MATH_ACCENTS.items()}
BOLD_LETTER = re.compile("[𝐀-𝐳𝑨-𝒛𝚨-𝛡𝜜-𝝕]")
_FRACTIONS = "½⅓⅔¼¾⅕⅙⅛"
_HIGH = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᵀ"
_LETTER = rf"[^\W\d_{_FRACTIONS}{_HIGH}]"
_END = "(?![A-Za-z])"  # of a LaTeX command
_FONT = rf"\\(?:math(?:rm|it|bf|cal|sf)|text(?:rm|it)?|operatorname|boldsymbol|bm|vec){_END}"
_ACCENT = rf"\\(?:wide)?({'|'.join(_ACCENTS)}){_END}"
_SIZE = r"\\(?:[bB]igg?)"
_DISPLAY = r"(?:equation|align|aligned|gather|gathered|split|multline|eqnarray|displaymath)\*?"
_BRACED = r"\{(?:[^{}]|\{[^{}]{0,40}\}){1,40}\}"
_BAR = rf"(?:\\?\||\\[lr]?[vV]ert{_END})"  # for one number, a norm is the absolute value
_LOW = rf"(?:(?:{_FONT}\s*)?{_BRACED}|\\[A-Za-z]+)"  # a subscript that only LaTeX can write
_SUBSCRIPT = rf"\ ?_\ ?(?:{_LOW}|[0-9]+|{_LETTER})"

_POINT = r"(?:\.(?!\*(?!\*)))"  # of a number, but not that of x.^2.*y
_TOP = r"(?:\\top|\\intercal|⊤|\\(?:math(?:sf|rm)|text)\s*(?:\{T\}|T))"
_INDEX = r"(?:_\s*\{[^{}]{1,20}\}|_[a-z](?:=[0-9]+)?|_\([^()]{1,20}\)|[ᵢⱼₐ-ₜ])"
NEXT_INDEX = re.compile(
    r"[^;=]{1,40}?(_\{?[i-n](?![a-z]{2})|[ᵢⱼₖ-ₙ])"
)  # which a Σ that names none runs over
_PATTERNS = {
    "transpose": rf"ᵀ | \^\s*(?:{_TOP}|\{{\s*(?:{_TOP}|T)\s*\}}|T(?![a-z]{{2}}))",
    "prime": r"['′’″] | \^\s*(?:\\prime|\{\s*\\prime\s*\})",
    "series": rf"""(?:\\sum(?:\\(?:no)?limits)?|[Σ∑]|sum) {_INDEX}
        (?:\^(?:\{{[^{{}}]*\}}|[0-9]+|\w))?
        | (?<![ᵀT])(?<![ᵀT]\ ) (?:\\sum{_END}|[Σ∑])
          (?=\s*(?:{_LETTER}|[(\[{{|\\√]|(?<=\ )[0-9])) (?={NEXT_INDEX.pattern})""",
    "ones": r"𝟏 | \\(?:mathbf|boldsymbol|bm|mathbb)\s*(?:\{1\}|1)",
    "matrix": r"\\(?:begin|end)\{[bp]matrix\}",
    "newline": r"\n|\\\\(?:\[[0-9.]+[a-z]{2}\])?",
    "subscript": _SUBSCRIPT,
    "space": rf"""[^\S\n]+ | [$&~] | \\[][(),;:!\ ] | \\(?:begin|end)\{{{_DISPLAY}\}}
        | \\(?:q?quad|displaystyle|textstyle|nonumber|notag|boxed){_END}
        | \\(?:label|tag)\{{[^{{}}]*\}} | \.(?=\s*(?:\}}?$|\$|\\\]|\\end))""",
    "layer": r"\^\{(?:\\left)?[(\[](?:[0-9]+|[ikltL])(?:\\right)?[)\]]\} | ⁽[⁰¹²³⁴⁵⁶⁷⁸⁹ⁱˡ]+⁾",
    "number": rf"""(?:[0-9]+(?:\{{,\}}[0-9]+|{_POINT}?[0-9]*)|\.[0-9]+) (?:[eE][-+]?[0-9]+)?
        | [{_FRACTIONS}]""",
    "raised": f"[{_HIGH}][{_HIGH.removesuffix('ᵀ')}]*",
    "opening_bar": rf"(?:\\left|{_SIZE}l)\s*{_BAR} | \\l[vV]ert{_END}",
    "closing_bar": rf"(?:\\right|{_SIZE}r)\s*{_BAR} | \\r[vV]ert{_END}",
    "sign": rf"""(?:(?:\\left|\\right|{_SIZE}[lr]?)\s*)? (?P<bracket>[][()|]|\\[{{}}|])
        | \*\* | \.[*/^] | :?= | [-+*/^{{}},;√⊙∘@]
        | \\(?:cdot|times|ast|odot|circ|div|over|[dtc]?frac|sqrt
            |[vV]ert|coloneqq|triangleq){_END}""",
    "word": rf"""∑ | (?: (?:{_FONT}|{_ACCENT}) \s* (?:{_BRACED}|\\?{_LETTER}(?:(?<!\ .)[a-z])*)
                   | \\[A-Za-z]+ ) (?:{_SUBSCRIPT})?
        | {_LETTER} (?:{_LETTER}|[0-9\u0300-\u036f]|_(?![{{\\])|(?<=[₀-₉]),(?=[₀-₉]))*
          (?:\ ?_{_LOW}|\[[0-9]+(?:,[0-9]+)*\])?""",
}


@cache
def _token_pattern(has_t: bool) -> re.Pattern[str]:
    """Where T is a quantity, x^T is a power."""
    patterns = (
        _PATTERNS | {"transpose": rf"\^\s*(?:{_TOP}|\{{\s*{_TOP}\s*\}})"} if has_t else _PATTERNS
    )
    return re.compile("|".join(f"(?P<{k}>{v})" for k, v in patterns.items()), re.VERBOSE)


_KIND_OF_NORM = re.compile(r"(?:‖|\\\||Vert|\|\|)(?:²|\^\{?2\}?)?(_\{?[12F]\}?|[₁₂])")
_DECLARATION = re.compile(
    r"""([^\s;,$]+) \s* (?:∈|\\in\b) \s* (?:ℝ|R|\\mathbb\s*(?:\{R\}|R))
    (?: \^?[({] ([^(){}]+) [)}] | \^(\w+(?:×\w+)?) | ([²³⁴-⁹]) )? \s*[;,]?""",
    re.VERBOSE,
)
_COLOUR = re.compile(r"(\{\s*)?\\(text)?color\s*(?:\[\w+\])?\{[^{}]*\}(?(2)\s*(\{)?)")
_CARET = re.compile(r" *(?:\^|\*\*)")
_SIGNS = {
    "**": "^", ":=": "=", r"\{": "(", r"\}": ")", r"\cdot": "*", r"\times": "*", r"\ast": "*",
    r"\div": "/", r"\vert": "|", r"\dfrac": r"\frac", r"\tfrac": r"\frac", r"\cfrac": r"\frac",
    "∘": "⊙", r"\odot": "⊙", r"\circ": "⊙", "@": "*", ".*": "*", "./": "/", ".^": "^",
    r"\|": "|", r"\Vert": "|", r"\coloneqq": "=", r"\triangleq": "=",
}  # fmt: skip

CLOSERS = {"(": ")", "[": "]", "{": "}", "opening_bar": "closing_bar"}
OPERAND_STARTS = {"number", "word", "series", "ones", "√", r"\sqrt", r"\frac", *CLOSERS}
_JOINERS = {"⊙", "+", "-", "*", "/", "^", "="}


class FormulaError(ValueError):
    """A formula could not be read or has no value.

    `problem` is the message alone, and `position` is the character at fault. `missing` is the name
    that has no value, if that is the fault. `readings` are the two clear spellings of a part that
    reads two ways. `undefined` says that the formula was read, but has no value at this point,
    and `mismatch` that two shapes do not fit.
    """

    def __init__(
        self,
        problem: str,
        text: str = "",
        position: int = 0,
        *,
        missing: str = "",
        readings: tuple[str, ...] = (),
        undefined: bool = False,
        mismatch: bool = False,
    ) -> None:
        before = printable(text[max(0, position - 50) : position].replace("\n", " "))
        after = printable(text[position : position + 25].replace("\n", " "))
        columns = width_of(before)
        super().__init__(f"{problem}\n  {before}{after}\n  {' ' * columns}^" if text else problem)
        self.problem, self.position = problem, position
        self.missing, self.readings, self.undefined = missing, readings, undefined
        self.mismatch = mismatch


def two_ways(text: str, position: int, part: str, *readings: str, why: str = "") -> FormulaError:
    """The error for a part of the text that a mathematician could read in either of two ways."""
    one, other = readings
    advice = tr(
        "{part} can be read two ways. Write {one} or {other}.", part=part, one=one, other=other
    )
    problem = f"{why} {advice}".lstrip()
    return FormulaError(printable(problem.replace("\n", " ")), text, position, readings=readings)


class Token(NamedTuple):
    kind: str  # "number", "word", "opening_bar", "closing_bar", "end", or the sign itself
    text: str
    position: int
    end: int
    spaced: bool = False  # whether a space comes before it

    @property
    def number(self) -> float:
        if self.is_fraction:
            return unicodedata.numeric(self.text)
        return float(re.sub(r"\{?,\}?", ".", self.text))

    @property
    def is_fraction(self) -> bool:
        return self.text in _FRACTIONS


def without_latex(name: str) -> str:
    r"""A name as it would be typed: \hat{y}_{1} is ŷ_1, and w₁,₂ is w1[2]."""
    name = re.sub(r"[₀-₉]", lambda digit: str(unicodedata.digit(digit[0])), name)
    name = BOLD_LETTER.sub(lambda letter: unicodedata.normalize("NFKC", letter[0]), name)
    name = re.sub("[ᵢⱼₐ-ₜ]+", lambda low: "_" + unicodedata.normalize("NFKC", low[0]), name)
    if is_latex := "\\" in name or "{" in name:
        name = re.sub(_FONT, "", name).replace(r"\_", "_")
        name = re.sub(r"\\([A-Za-z]+)", lambda m: _GREEK.get(m[1], m[0]), name)
        name = re.sub(rf"{_ACCENT}[\s{{]*(\w)", lambda m: m[2] + _ACCENTS[m[1]], name)
    if is_latex:  # x_{t-1} alone keeps its braces, or it would be read back as x_t − 1
        name = re.sub(r"_(.*[-+].*)", r"_{\1}", re.sub(r"[\s{}]", "", name))
    name = re.sub(r"_?(?<![0-9,\[])([0-9]+),([0-9]+)$", r"\1[\2]", name)
    return unicodedata.normalize("NFC", name)


def with_subscript(label: str) -> str:
    """W_1 as W1, which pictures show as W₁."""
    return re.sub(r"^([^\W\d_])_([0-9]+)$", r"\1\2", label)


@lru_cache(maxsize=4096)
def spelling(name: str) -> str:
    r"""One spelling for x1, x_1, x₁, x_{1} and x[1], and one for θ, theta and \theta."""
    plain = without_latex(name).removeprefix("\\")
    plain = re.sub(r"^(\w)_?hat(?![a-z])", "\\1\u0302", plain)
    plain = re.sub(r"^[A-Za-z]+(?<!^ell)", lambda word: _GREEK.get(word[0], word[0]), plain)
    plain = unicodedata.normalize("NFKC", plain)  # as Python does to the names of keyword arguments
    return re.sub(r"_([0-9]+)|(?<![0-9])\[([0-9]+)\]", r"\1\2", plain)


def declarations(shapes: Mapping[str, Sequence[int]]) -> str:
    """Shapes as text that can stand before a formula."""
    return "".join(f"{x} ∈ ℝ^({'×'.join(map(str, sizes))}); " for x, sizes in shapes.items())


def declared_shapes(text: str) -> dict[str, tuple[int | None, ...]]:
    """The sizes that a formula states, as in W ∈ ℝ^(2×3). One that is a letter is None."""
    found = {}
    for name, *sizes in _DECLARATION.findall(text) if "∈" in text or r"\in" in text else ():
        parts = re.split(r"\\times|[×x*]", unicodedata.normalize("NFKC", "".join(sizes)))
        found[without_latex(name)] = tuple(
            int(n) if n.strip().isdecimal() else None for n in parts if n
        )
    return found


def tokenise(text: str, has_t: bool = False) -> list[Token]:
    """The tokens. A line break becomes ';', unless the formula plainly goes on past it."""
    if len(text) > MAX_LENGTH:
        raise FormulaError(
            tr("A formula may have {n} characters. Build this one in Python.", n=whole(MAX_LENGTH))
        )
    tokens: list[Token] = []
    depth, line_break = 0, None
    for token in _scan(_with_commas_between(text), has_t):
        if token.kind == "newline":
            line_break = token
            continue
        if token.kind == "subscript":
            _attach(token, tokens, text)
            continue
        if line_break and tokens and not depth and not _JOINERS & {tokens[-1].kind, token.kind}:
            tokens.append(line_break._replace(kind=";"))
        line_break = None
        if token.kind in CLOSERS:
            depth += 1
        elif token.kind in CLOSERS.values():
            depth -= 1
        tokens.append(token)
    return [*_unwrapped(tokens), Token("end", "", len(text), len(text))]


def _with_commas_between(text: str) -> str:
    """max(0,5 ; x) as max(0.5 , x). Where commas are decimal marks, semicolons part a list."""
    characters, groups = list(text), list[list[int]]()
    for found in re.finditer(r"(?<!\\)[][();,]", text if ";" in text or "[" in text else ""):
        if found[0] in "([":
            groups.append([found.start()])
        elif groups and found[0] in ",;":
            groups[-1].append(found.start())
        elif groups:
            opening, *inside = groups.pop()
            if _has_decimal_commas(text, opening, inside, found.end()):
                decimals = {i for i in inside if _DECIMAL_COMMA.match(text, i - 1)}
                has_rows = text[opening] == "[" and any(
                    text[i] == "," for i in {*inside} - decimals
                )
                for i in inside:
                    characters[i] = "." if i in decimals else text[i] if has_rows else ","
    return "".join(characters)


_DECIMAL_COMMA = re.compile("[0-9],[0-9]")
_DECIMAL = re.compile(r"(?<![\w.])(?<![0-9],)[0-9]+(,)[0-9]+(?![.0-9]|,[0-9])")
_LEADING_ZERO = re.compile(",0[0-9]")  # which no entry of a list has


def _has_decimal_commas(text: str, start: int, signs: list[int], end: int) -> bool:
    """Whether these brackets are written as [0,5 ; 1,5] is. If they may be, that is an error."""
    semicolons, commas = ([i for i in signs if text[i] == sign] for sign in ";,")
    if text[start] == "(" or (not semicolons and text[start - 1 : start].isalnum()):
        return bool(semicolons)
    spaces = {text[i - 1] for i in semicolons}
    is_spaced = bool(semicolons) and all(map(str.isspace, spaces))
    if not commas:
        return is_spaced
    tight = [i for i in commas if not text[i + 1].isspace()]
    has_a_zero = any(_LEADING_ZERO.match(text, i) for i in tight)
    decimals = {found.start(1) for found in _DECIMAL.finditer(text, start, end)}
    if not (tight and decimals.issuperset(tight)):
        if has_a_zero:
            raise FormulaError(tr("Write decimals with a point."), text, tight[0])
        return False
    if has_a_zero:
        return True
    if tight == commas:
        rows, is_usual = "".join(text[i] for i in signs).split(";"), marks().decimal == ","
        if is_spaced and (is_usual or " " not in spaces or len(set(rows)) > 1):
            return True  # we print a no-break space
        if not (is_spaced or (is_usual and any(text[i + 1] == " " for i in semicolons))):
            return False  # [1,2] or [1,2; 3,4]
    readings = (
        "".join(comma if i in tight else text[i] for i in range(start, end))
        for comma in (".", ", ")
    )
    raise two_ways(text, start, text[start:end], *readings)


def _attach(subscript: Token, tokens: list[Token], text: str) -> None:
    """LaTeX lets a subscript follow the power: w^2_1 and w^{2}_1 are both w_1^2."""
    marks = (["word", "transpose"], ["word", "prime"])
    for shape in (["word"], *marks, ["word", "^", "number"], ["word", "^", "{", "number", "}"]):
        if [token.kind for token in tokens[-len(shape) :]] == shape:
            base = tokens[-len(shape)]
            name = without_latex(base.text + subscript.text.replace(" ", ""))
            tokens[-len(shape)] = base._replace(text=name)
            return
    raise FormulaError(
        tr("Put a subscript right after its name, as in w_1^n."), text, subscript.position
    )


def _unwrapped(tokens: list[Token]) -> list[Token]:
    r"""Without braces around a whole equation, as Wikipedia's {\displaystyle f = …} has."""
    kinds = [token.kind for token in tokens]
    if "=" not in kinds or kinds[0] != "{":
        return tokens
    depths = list(accumulate({"{": 1, "}": -1}.get(kind, 0) for kind in kinds))
    return tokens[1:-1] if depths[-1] == 0 and all(depths[:-1]) else tokens


def _uncoloured(text: str) -> str:
    r"""The text with spaces for its colours. Their braces group nothing: x\textcolor{red}{-1}."""
    if "color" not in text:
        return text
    closers, opened, kept = dict[int, int](), list[int](), list(text)
    for found in re.finditer(r"(?<!\\)[{}]", text):
        if found[0] == "{":
            opened.append(found.start())
        elif opened:
            closers[opened.pop()] = found.start()
    for colour in _COLOUR.finditer(text):
        start = colour.end(1) if colour[1] else colour.start()
        kept[start : colour.end()] = " " * (colour.end() - start)
        # The braces are those of \textcolor{red}{…}, or else of {\color{red} …}.
        brace, outside = (colour.start(3), start) if colour[2] else (colour.start(1),) * 2
        if brace in closers:
            before = text[max(0, outside - 200) : outside]
            is_argument = re.search(rf"(?:[_^]|frac\s*(?:{_BRACED})?|sqrt|{_FONT})\s*$", before)
            kept[brace], kept[closers[brace]] = ("{", "}") if is_argument else (" ", " ")
    return "".join(kept)


def _blanked(text: str) -> str:
    """The text with spaces for what is read elsewhere: declared shapes, and the 2 of ‖x‖₂."""
    if declared_shapes(text):
        text = _DECLARATION.sub(lambda found: " " * len(found[0]), text)
    return _KIND_OF_NORM.sub(lambda norm: norm[0][: -len(norm[1])].ljust(len(norm[0])), text)


def _scan(text: str, has_t: bool = False) -> Iterator[Token]:
    plain, position, spaced = _uncoloured(_blanked(text).translate(_PLAIN)), 0, False
    in_a_matrix = False
    while position < len(plain):
        match = _token_pattern(has_t).match(plain, position)
        if not match:
            problem = tr("{symbol} has no meaning in a formula.", symbol=repr(text[position]))
            if plain[position] in "∂∇":
                problem = tr(A_DERIVATIVE_SIGN)
            elif re.fullmatch(r"\w\.[a-z]", plain[max(position - 1, 0) : position + 2]):
                problem += " " + tr("Write exp(x), not math.exp(x).")
            raise FormulaError(problem, text, position)
        token = Token(str(match.lastgroup), match[0], position, match.end(), spaced)
        match token.kind:
            case "matrix":
                in_a_matrix = token.text.startswith(r"\begin")
                yield token._replace(kind="[" if in_a_matrix else "]")
            case "space" | "newline" if in_a_matrix and token.text[0] in "&\\":
                if token.text == "&" or token.kind == "newline":
                    yield token._replace(kind="," if token.text == "&" else ";")
            case "prime" if token.text == "″":
                yield from (token, token)
            case "space":
                pass
            case "sign":
                sign = match["bracket"] or token.text
                yield token._replace(kind=_SIGNS.get(sign, sign))
            case "word":
                name = "sum" if token.text in ("∑", r"\sum") else without_latex(token.text)
                if re.match(r"\\text\w*\{(\s|.*\s\})", token.text):
                    raise FormulaError(
                        tr("Leave out the words around the formula."), text, position
                    )
                if not (name[:1].isalpha() or name.startswith("\\")):
                    raise FormulaError(tr("A name must start with a letter."), text, position)
                yield token._replace(text=name)
            case "raised":
                if _CARET.match(plain, token.end):
                    problem = tr("A power of a power needs brackets, as in (x²)^3 or x^(2^3).")
                    raise FormulaError(problem, text, token.end)
                yield from _lowered(token)
            case "layer":
                index = re.sub(r"\\[a-z]+|\W", "", unicodedata.normalize("NFKC", token.text))
                why = tr("This may be a layer's number or a power.")
                raise two_ways(text, position, token.text, f"_{index}", f"^{index}", why=why)
            case "number" if parts := _run_on(token, plain):
                digits, power, letter = parts
                readings = f"{digits}e^({power}{letter})", f"{token.text}*{letter}"
                raise two_ways(text, position, token.text + letter, *readings)
            case _:
                yield token
        position, spaced = token.end, token.kind in ("space", "newline")


def _lowered(raised: Token) -> Iterator[Token]:
    """e⁻⁴ˣ is e^(-4x)."""
    inside = " ".join(re.findall("[⁰¹²³⁴⁵⁶⁷⁸⁹]+|[ᵃ-ᶻⁱⁿʰ-ˣ]+|.", raised.text))
    for token in _scan(f"^({unicodedata.normalize('NFKC', inside)})", True):
        yield token._replace(position=raised.position, end=raised.end, spaced=False)


def _run_on(number: Token, plain: str) -> tuple[str, ...]:
    """The parts of 3e-4x, where the e may be Euler's number with its ^ lost."""
    match = re.fullmatch(rf"(.+)[eE](.+)({_LETTER})", plain[number.position : number.end + 1])
    return match.groups() if match else ()
