"""The Practice page: an exercise, its marks, and its worked solution."""

from autograd.exercises.draws.formulas import POSED
from autograd.exercises.draws.kinds import KINDS
from autograd.exercises.exercise import FORMULAS, Exercise
from autograd.exercises.setting import as_printed, exercise
from autograd.formula.parse import likely_letters
from autograd.render.walkthrough import Steps
from autograd.support.language import cached_by_language, tr, tr_later
from autograd.typeset.mathml import html_line
from nn.app.lab.fields import Fields, Reply, blamed_on
from nn.app.lab.formula_point import letters_needed
from nn.app.lab.steps_on_show import saved

OWN = "formula"  # the kind that stands for a teacher's own
LAST_SEED = 10**9

_FOR_NUMBERS = tr_later(
    "Type a number, or a calculation such as 2*exp(-1). It is marked when you stop typing."
)
_FOR_FORMULAS = tr_later(
    "Type a formula, with ^ for a power and ^T for a transpose. It is marked when you stop typing."
)

# What a screen reader says, in place of the sign beside an answer.
_SPOKEN = {
    "correct": tr_later("{name} is correct."),
    "follows": tr_later("{name} follows from an earlier mistake."),
    "wrong": tr_later("{name} is wrong."),
    "guessed": tr_later("{name} is wrong."),
    "unreadable": tr_later("{name} cannot be read."),
}

_drawn = cached_by_language(16)(exercise)  # every answer is marked against the same draw
_as_printed = cached_by_language(16)(as_printed)


def kinds() -> dict[str, str]:
    """What each kind is about: those in numbers, and then those in letters."""
    about = {name: tr(kind.about) for name, kind in KINDS.items()}
    about[OWN] = tr("A formula of your own")
    return about | {
        FORMULAS + name: tr("In letters: {topic}", topic=about[name]) for name in (*POSED, OWN)
    }


def pose(fields: Fields) -> Reply:
    sheet = _exercise(fields)
    picture = sheet.picture()
    return {
        "statement": list(map(html_line, [*sheet.statement, sheet.request])),
        "advice": tr(_FOR_FORMULAS if sheet.kind.startswith(FORMULAS) else _FOR_NUMBERS),
        "picture": picture.render("svg").decode(),
        "description": " ".join(picture.description),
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
            {
                "status": mark.status,
                "spoken": tr(_SPOKEN[mark.status], name=question.title)
                if mark.status in _SPOKEN
                else "",
                "comment": "" if mark.status == "missing" else mark.comment,
            }
            for mark, question in zip(marks, sheet.questions, strict=True)
        ],
        "score": score,
        "done": feedback.correct,
    }


def walk(fields: Fields) -> Steps:
    return _exercise(fields).steps()


def save(fields: Fields) -> str:
    sheet = _exercise(fields)
    if fields.text("solved"):
        return saved(sheet.steps(), fields)
    return sheet.picture().render(fields.choice("format", ("svg", "tex"))).decode()


def _exercise(fields: Fields) -> Exercise:
    kind, seed = fields.choice("kind", kinds()), fields.whole("seed", 0, LAST_SEED)
    if not kind.endswith(OWN):
        return _drawn(kind, seed)
    formula = fields.text("f")
    with blamed_on("f"):
        if fields.text("typed") or kind != OWN:
            letters_needed(fields)
            return _drawn(formula, seed, formulas=kind != OWN)
        # A link or stored work may have names that would now be in doubt, and must still open.
        values = {f"at.{name}": "1" for name in likely_letters(formula)}
        letters_needed(Fields({"f": formula} | values))
        return _as_printed(formula, seed)
