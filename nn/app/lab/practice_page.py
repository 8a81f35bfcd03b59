"""The Practice page: an exercise, its marks, and its worked solution."""

from functools import lru_cache

from autograd.exercises.draws.kinds import KINDS
from autograd.exercises.exercise import Exercise, exercise
from autograd.render.walkthrough import Steps
from autograd.support.language import tr
from autograd.typeset.mathml import html_line
from nn.app.lab import formula_page
from nn.app.lab.fields import Fields, Reply, blamed_on
from nn.app.lab.steps_on_show import saved

OWN = "formula"  # the kind that stands for a teacher's own
LAST_SEED = 10**9

_drawn = lru_cache(maxsize=16)(exercise)  # every answer is marked against the same draw


def pose(fields: Fields) -> Reply:
    sheet = _exercise(fields)
    return {
        "statement": list(map(html_line, [*sheet.statement, sheet.request])),
        "picture": sheet.picture().render("svg").decode(),
        "questions": [
            {
                "title": q.title,
                "hint": html_line([sheet.hint(q.name)]),
                "working": html_line(sheet.key([q.name])[-1]),
            }
            for q in sheet.questions
        ],
    }


def mark(fields: Fields) -> Reply:
    sheet = _exercise(fields)
    feedback = sheet.check([fields.text(f"answer.{i}") for i in range(len(sheet.questions))])
    marks = feedback.marks
    if feedback.correct:
        score = tr("All correct.")
    elif any(mark.status != "missing" for mark in marks):
        score = feedback.score
    else:
        score = ""
    return {
        "marks": [
            {"status": mark.status, "comment": "" if mark.status == "missing" else mark.comment}
            for mark in marks
        ],
        "score": score,
        "done": feedback.correct,
    }


def walk(fields: Fields) -> Steps:
    return _exercise(fields).steps()


def save(fields: Fields) -> str:
    sheet = _exercise(fields)
    return saved(sheet.steps(), fields, None if fields.text("solved") else sheet.picture())


def _exercise(fields: Fields) -> Exercise:
    kind, seed = fields.choice("kind", [*KINDS, OWN]), fields.whole("seed", 0, LAST_SEED)
    if kind != OWN:
        return _drawn(kind, seed)
    formula_page.names_in(fields)
    with blamed_on("f"):
        return _drawn(fields.text("f"), seed)
