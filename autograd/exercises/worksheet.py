"""Worksheets and their answer keys, as pages to print: one exercise to a sheet."""

from collections.abc import Iterable
from html import escape

from autograd.exercises.exercise import Exercise
from autograd.exercises.kinds import KINDS
from autograd.formula.typeset import text
from autograd.graph import rerun
from autograd.render import Picture, draw
from autograd.support.notation import short

_STYLE = """
body { max-width: 46rem; margin: auto; font: 12pt/1.5 Arial, "Liberation Sans", sans-serif; }
section { padding: 1rem; break-after: page; }
h1 { display: flex; justify-content: space-between; font-size: 14pt; border-bottom: 1px solid; }
h1 span { font-size: 11pt; font-weight: normal; }
svg { display: block; max-width: 100%; max-height: 22rem; height: auto; margin: 1rem auto; }
ol { columns: 2; line-height: 2.6; }
ol:has(+ p) { line-height: 1.5; }
ul { font-size: 9.5pt; line-height: 1.35; }
"""


def worksheets(exercises: Iterable[Exercise]) -> str:
    def body(exercise: Exercise) -> str:
        blanks = (f"{q.title} = {'_' * 16}" for q in exercise.questions)
        return _inline(exercise.picture()) + _list("ol", blanks)

    return _page("Worksheet", ((e, f"Name: {'_' * 28}", body(e)) for e in exercises))


def answer_key(exercises: Iterable[Exercise]) -> str:
    def body(exercise: Exercise) -> str:
        answers = (f"{q.title} = {short(q.value, 4)}" for q in exercise.questions)
        working = (";   ".join(map(text, s.lines[1:] or s.lines)) for s in exercise.steps()[1:])
        filled = rerun(exercise.f, {})[exercise.f]
        filled.backward()
        return f"{_inline(draw(filled))}{_list('ol', answers)}<p>Working:</p>{_list('ul', working)}"

    return _page("Answer key", ((e, "", body(e)) for e in exercises))


def _inline(picture: Picture) -> str:
    svg = picture.render("svg").decode()
    return svg[svg.index("<svg") :]


def _list(tag: str, items: Iterable[str]) -> str:
    return f"<{tag}>{''.join(f'<li>{escape(item)}</li>' for item in items)}</{tag}>"


def _page(title: str, sheets: Iterable[tuple[Exercise, str, str]]) -> str:
    sections = "".join(
        f"<section><h1>{title}: {f'{e.kind}, ' if e.kind in KINDS else ''}seed {e.seed}"
        f"<span>{corner}</span></h1>{e._repr_html_()}{body}</section>\n"
        for e, corner, body in sheets
    )
    head = f'<meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>'
    return f'<!doctype html>\n<html lang="en"><head>{head}</head><body>\n{sections}</body></html>\n'
