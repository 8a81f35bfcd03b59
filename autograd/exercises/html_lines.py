"""A line of a sheet as plain HTML, which prints anywhere and which Moodle leaves as it is."""

from html import escape

from autograd.exercises.draft import Line
from autograd.formula.typeset import Math, text

_MATRIX = (
    "display:inline-table;vertical-align:middle;border-collapse:separate;border-radius:5px;"
    "border-left:1.5px solid;border-right:1.5px solid;text-align:right;width:auto;margin:2px"
)


def html_line(line: Line) -> str:
    return "".join(_words(piece) if isinstance(piece, str) else _math(piece) for piece in line)


def _words(words: str) -> str:
    return escape(words).replace("  ", "&emsp;").replace("; ", ";&emsp;")


def _math(math: Math) -> str:
    """A short equation is kept on one line."""
    if math[0] == "row" and math[-1][0] == "matrix":
        rows = "".join(
            f'<span style="display:table-row">{"".join(map(_cell, cells))}</span>'
            for _, *cells in math[-1][1:]
        )
        shown = f'{escape(text(math[:-1]))}<span style="{_MATRIX}">{rows}</span>'
    elif len(shown := escape(text(math))) > 40:
        return shown
    return f'<span style="white-space:nowrap">{shown}</span>'


def _cell(math: Math) -> str:
    return f'<span style="display:table-cell;padding:0 0.4em">{escape(text(math))}</span>'
