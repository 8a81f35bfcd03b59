"""Worksheets and their answer keys, as pages to print from a browser: one exercise to a page."""

from collections.abc import Iterable
from html import escape

from autograd.exercises.draft import Line, plain
from autograd.exercises.exercise import Exercise
from autograd.exercises.html_lines import html_line
from autograd.render import Picture

# A long key is shrunk to its page. A row holds so many characters, and a page so many rows.
ROW, PAGE, PICTURE = 110, 30, 10

_STYLE = """
@page { margin: 16mm; }
body { max-width: 46rem; margin: auto; font: 12pt/1.5 Arial, "Liberation Sans", sans-serif; }
section { padding: 0.5rem; }
section + section { break-before: page; }
h1 { display: flex; justify-content: space-between; font-size: 14pt; border-bottom: 1px solid; }
h1 span { font-size: 11pt; font-weight: normal; }
p { margin: 0.5em 0; }
svg { display: block; max-width: 100%; max-height: 22rem; height: auto; margin: 1rem auto; }
ol { columns: 2; line-height: 2.6; }
.key { font-size: 10.5pt; }
.key svg { max-height: 15rem; margin: 0.5rem auto; }
.key ol { line-height: 1.5; font-weight: bold; }
.key ul { padding-left: 2em; text-indent: -2em; font-size: 10pt; list-style: none; }
.key ul li { margin: 0.3em 0; }
"""


def worksheets(sheets: Iterable[Exercise]) -> str:
    def section(sheet: Exercise) -> str:
        blanks: list[Line] = [[question.math, f" = {'_' * 16}"] for question in sheet.questions]
        return (
            f"<section><h1>Worksheet: {escape(sheet.heading)}<span>Name: {'_' * 28}</span></h1>"
            f"{sheet._repr_html_()}{_inline(sheet.picture())}{_list('ol', blanks)}</section>"
        )

    return _page("Worksheet", map(section, sheets))


def answer_key(sheets: Iterable[Exercise]) -> str:
    def section(sheet: Exercise) -> str:
        picture, working = sheet.solved_picture(), sheet.key()
        rows = sum(1 + len(plain(line)) // ROW for line in (*sheet.statement, *working))
        rows += len(sheet.questions) // 2 + (PICTURE if picture else 0)
        return (
            f'<section class="key" style="zoom:{min(1, PAGE / rows):.2f}">'
            f"<h1>Answer key: {escape(sheet.heading)}</h1>"
            f"{sheet._repr_html_()}{_inline(picture) if picture else ''}"
            f"{_list('ol', sheet.answers())}<p>Working:</p>{_list('ul', working)}</section>"
        )

    return _page("Answer key", map(section, sheets))


def _inline(picture: Picture) -> str:
    svg = picture.render("svg").decode()
    return svg[svg.index("<svg") :]


def _list(tag: str, lines: Iterable[Line]) -> str:
    return f"<{tag}>{''.join(f'<li>{html_line(line)}</li>' for line in lines)}</{tag}>"


def _page(title: str, sections: Iterable[str]) -> str:
    head = f'<meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>'
    body = "\n".join(sections)
    return f'<!doctype html>\n<html lang="en"><head>{head}</head><body>\n{body}\n</body></html>\n'
