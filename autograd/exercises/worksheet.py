"""Worksheets and their answer keys, as pages to print: one exercise to a sheet."""

from collections.abc import Iterable
from html import escape

from autograd.exercises.exercise import Exercise
from autograd.exercises.kinds import KINDS
from autograd.formula.typeset import text
from autograd.notation import short

_STYLE = """
body { max-width: 46rem; margin: auto; font: 12pt/1.5 Arial, "Liberation Sans", sans-serif; }
section { padding: 1rem; break-after: page; }
h1 { display: flex; justify-content: space-between; font-size: 14pt; border-bottom: 1px solid; }
h1 span { font-size: 11pt; font-weight: normal; }
svg { display: block; max-width: 100%; height: auto; margin: 1.5rem auto; }
.answers { columns: 2; line-height: 2.6; }
.working { font-size: 9.5pt; line-height: 1.35; }
"""


def worksheets(exercises: Iterable[Exercise]) -> str:
    def body(exercise: Exercise) -> str:
        svg = exercise.picture().render("svg").decode()
        return svg[svg.index("<svg") :] + _list(
            "answers", (f"{q.title} = {'_' * 16}" for q in exercise.questions)
        )

    return _page("Worksheet", ((e, f"Name: {'_' * 28}", body(e)) for e in exercises))


def answer_key(exercises: Iterable[Exercise]) -> str:
    def body(exercise: Exercise) -> str:
        answers = (f"{q.title} = {short(q.value, 4)}" for q in exercise.questions)
        working = (";   ".join(map(text, s.lines[1:] or s.lines)) for s in exercise.steps()[1:])
        return _list("answers", answers) + "<p>Working:</p>" + _list("working", working)

    return _page("Answer key", ((e, "", body(e)) for e in exercises))


def _list(kind: str, items: Iterable[str]) -> str:
    return f'<ol class="{kind}">{"".join(f"<li>{escape(item)}</li>" for item in items)}</ol>'


def _page(title: str, sheets: Iterable[tuple[Exercise, str, str]]) -> str:
    sections = "".join(
        f"<section><h1>{title}: {f'{e.kind}, ' if e.kind in KINDS else ''}seed {e.seed}"
        f"<span>{corner}</span></h1>{e._repr_html_()}{body}</section>\n"
        for e, corner, body in sheets
    )
    head = f'<meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>'
    return f'<!doctype html>\n<html lang="en"><head>{head}</head><body>\n{sections}</body></html>\n'
