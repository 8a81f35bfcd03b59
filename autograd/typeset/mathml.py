"""Mathematics as MathML, for the player, the lab, the sheets and Moodle. Text stays text."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from html import escape
from typing import assert_never

from autograd.support.language import marks, tr
from autograd.support.notation import scientific, short
from autograd.typeset.breaks import Piece, pieces, split
from autograd.typeset.tree import (
    Brackets,
    Call,
    Grid,
    Group,
    Line,
    Mark,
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
    walk,
)

# The space on each side of a symbol, in em. Left to itself, MathML would take one at the start of
# a piece for a prefix, and give it none.
_SPACE = dict.fromkeys("=←→", 0.28) | dict.fromkeys("+−⊙;", 0.2) | {"·": 0.14}
# Borders stand in for a matrix's brackets, which do not stretch on a phone that has no maths font.
# They must be round, or it is a determinant, and collapsed borders are never round.
_MATRIX = (
    '<mtable style="border-inline:1.5px solid;border-collapse:separate;border-radius:.45em;'
    'margin-inline:.12em">'
)


def line(math: Math) -> str:
    """HTML for a line that may have to wrap.

    MathML never wraps, so each piece is a formula of its own, in spans that nest by where the line
    should break first. A piece's marks are its classes.
    """
    if isinstance(math, Table):
        header, *rows = math.rows
        body = "".join(_html_row("td", cells) for cells in rows)
        return f"<table><thead>{_html_row('th', header)}</thead><tbody>{body}</tbody></table>"
    return f'<span class="line">{_nested(pieces(math))}</span>'


def html_line(words_and_math: Line) -> str:
    """HTML for a sentence, which needs no style sheet. Two spaces in the words make a wide one."""

    def words(text: str) -> str:
        return escape(text).replace("  ", "&emsp;").replace("; ", ";&emsp;")

    return "".join(words(x) if isinstance(x, str) else line(x) for x in words_and_math)


def _html_row(tag: str, cells: Sequence[Math]) -> str:
    marked = (_formula(pieces(cell)) for cell in cells)
    return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in marked) + "</tr>"


def _nested(run: list[Piece]) -> str:
    runs = split(run)
    if len(runs) == 1:
        return _formula(run)
    return "".join(f'<span class="side">{_nested(shorter)}</span>' for shorter in runs)


def _formula(run: Sequence[Piece]) -> str:
    parts = (_with_marks(mathml(piece.math), piece.marks) for piece in run)
    return f'<math displaystyle="true">{"".join(parts)}</math>'


def _with_marks(markup: str, marks: Sequence[Mark]) -> str:
    return f'<mrow class="{" ".join(marks)}">{markup}</mrow>' if marks else markup


def mathml(math: Math) -> str:
    """One MathML element, to go inside <math>.

    >>> mathml(Power(Name("x"), Number(2)))
    '<msup><mi>x</mi><mn>2</mn></msup>'
    """
    match math:
        case Symbol():
            return _symbol(marks().between.strip() if math.text == "," else math.text)
        case Name():
            return _name(math)
        case Number(value, digits):
            mantissa, exponent = scientific(value, digits)
            if not exponent:
                return _leaf("mn", mantissa)
            power = _element("msup", _leaf("mn", "10"), _leaf("mn", exponent))
            return _element("mrow", _leaf("mn", mantissa), _tight("×"), power)
        case Row(parts):
            return _element("mrow", *map(mathml, parts))
        case Quotient(top, bottom):
            return _element("mfrac", mathml(top), mathml(bottom))
        case Word(word):
            return _leaf("mtext", word.replace(" ", "\u00a0"))
        case Minus():
            return _tight("−")
        case Brackets(inner):
            is_tall = any(isinstance(part, Quotient | Matrix) for part in walk(inner))
            return _element("mrow", _tight("(", is_tall), mathml(inner), _tight(")", is_tall))
        case Group(inner):
            return mathml(inner)
        case Call(function, arguments):
            return _element("mrow", mathml(function), mathml(Brackets(joined(",", arguments))))
        case Power(base, exponent):
            return _raised(base, mathml(exponent))
        case Transpose(inner):
            return _raised(inner, _leaf("mtext", "T"))
        case Subscript(base, index):
            return _element("msub", mathml(base), mathml(index))
        case Root(inner):
            return _element("msqrt", mathml(inner))
        case Marked(mark, inner):
            return _with_marks(mathml(inner), [mark])
        case Matrix(rows) | Table(rows):
            return _matrix([list(map(mathml, cells)) for cells in rows])
        case Grid():
            return _matrix([[f"<mtext>{''.join(_grid(math))}</mtext>"]])
    assert_never(math)


def _element(tag: str, *children: str) -> str:
    return f"<{tag}>{''.join(children)}</{tag}>"


def _leaf(tag: str, text: str) -> str:
    return f"<{tag}>{escape(text)}</{tag}>"


@lru_cache(maxsize=4096)
def _name(name: Name) -> str:
    markup = _leaf("mi", name.letter.replace(" ", "\u00a0"))
    markup = _element("msub", markup, _leaf("mn", name.subscript)) if name.subscript else markup
    return _element("mrow", markup, _leaf("mn", name.rest)) if name.rest else markup


@lru_cache
def _symbol(symbol: str) -> str:
    if symbol == "∂":
        return "<mi>∂</mi>"
    if symbol in ("Σ", "…", "⋮"):
        return f'<mi mathvariant="normal">{symbol}</mi>'
    if symbol.isspace():
        return '<mspace width="0.17em"></mspace>'
    left = _SPACE.get(symbol, 0)
    right = 0.5 if symbol in (",", ";") else left
    return f'<mo stretchy="false" lspace="{left}em" rspace="{right}em">{escape(symbol)}</mo>'


def _tight(symbol: str, stretchy: bool = False) -> str:
    return f'<mo stretchy="{str(stretchy).lower()}" lspace="0em" rspace="0em">{symbol}</mo>'


def _raised(base: Math, exponent: str) -> str:
    """Over a subscript, an exponent stands directly above it."""
    if isinstance(base, Name) and base.subscript and not base.rest:
        return _element("msubsup", mathml(Name(base.letter)), _leaf("mn", base.subscript), exponent)
    return _element("msup", mathml(base), exponent)


def _matrix(rows: Sequence[Sequence[str]]) -> str:
    lines = (_element("mtr", *(_element("mtd", cell) for cell in cells)) for cells in rows)
    return f"{_MATRIX}{''.join(lines)}</mtable>"


def _grid(grid: Grid) -> Iterator[str]:
    """A button with the numbers in it. The player paints the shades, and a click swaps the two."""
    numbers, columns = [x for entries in grid.rows for x in entries], len(grid.rows[0])
    largest = max(map(abs, numbers)) or 1
    shades = " ".join(f"{100 * x / largest:.0f}" for x in numbers)
    height, width = grid.shape
    title = tr(
        "{rows} × {columns}: click for the numbers or the colours", rows=height, columns=width
    )
    yield f'<button type="button" class="heat" title="{escape(title)}" '
    yield f'data-columns="{columns}" data-shades="{shades}"><span class="numbers">'
    yield from (f"<span>{short(x, grid.digits)}</span>" for x in numbers)
    yield "</span></button>"
