"""A question bank in Moodle's XML: one question with embedded answers for each sheet.

A blank is {1:NUMERICAL:=12:0.07#feedback~4:0.02#feedback}. Each answer has an absolute tolerance,
and Moodle takes the first one that fits.
"""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from autograd.exercises.exercise import Exercise, FormulaExercise
from autograd.exercises.marking.answers import TOLERANCE, agrees
from autograd.exercises.marking.follow_on import NEAR, SPARE, leeway, workings
from autograd.exercises.marking.marker import Mark
from autograd.exercises.mistakes.table import Diagnosis
from autograd.exercises.questions import Question
from autograd.exercises.sheets.paper import Paper, Part, as_papers
from autograd.render.description import by_rows
from autograd.support.language import tr, tr_later
from autograd.support.notation import printable, rounded
from autograd.support.parallel import in_parallel
from autograd.typeset.mathml import html_line
from autograd.typeset.text import text_line
from autograd.typeset.tree import Math, Matrix, walk

# Written as entities: the signs of a blank, since Moodle has no escape for ~, and the bracket with
# which its emoticon filter would turn sin(y) into a thumb.
_RESERVED = str.maketrans({sign: f"&#{ord(sign)};" for sign in "{}~\\("})
_COPIABLE = _RESERVED | {ord("−"): "-"}  # Moodle reads no other minus in an answer
WIDEST = 0.15  # of an answer: the most that is put down to rounding
WORKINGS = 16  # along each route
_ADVICE = tr_later(
    "Keep at least four digits in your working. Type numbers only, with the decimal sign of the "
    "language that Moodle is in. The form -123e-4 needs none."
)


def question_bank(sheets: Iterable[Exercise | Paper], name: str) -> str:
    """A category for each exercise, with its variants, from which a quiz can draw at random."""
    quiz, name, papers = Element("quiz"), printable(name), as_papers(sheets)
    if any(isinstance(part.sheet, FormulaExercise) for paper in papers for part in paper.parts):
        raise ValueError(tr("Moodle's blanks take numbers, and no formulas. Print these sheets."))
    columns = list(zip(*(paper.parts for paper in papers), strict=True))
    for number, variants in enumerate(columns, 1):
        _add_category(
            quiz, f"{name} ({number})" if len(columns) > 1 else name, variants, papers[0].text
        )
    indent(quiz)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(quiz, encoding="unicode")}\n'


def _add_category(quiz: Element, name: str, variants: Iterable[Part], opening: str) -> None:
    category = SubElement(quiz, "question", type="category")
    _add_text(category, "category", f"$course$/top/{name.replace('/', '//')}")
    quiz.extend(in_parallel(lambda part: _variant(part, name, opening), list(variants)))


def _variant(part: Part, name: str, opening: str) -> Element:
    sheet, picture, question = part.sheet, part.sheet.picture(), Element("question", type="cloze")
    _add_text(question, "name", f"{name}: {sheet.heading}")
    lines = (line for line in f"{opening}\n\n{part.text}".split("\n\n") if line.strip())
    words = "".join(f"<p>{escape(printable(' '.join(line.split())))}</p>" for line in lines)
    html = words.translate(_RESERVED) + _question(sheet, picture.description)
    body = _add_text(question, "questiontext", html, format="html")
    file = SubElement(body, "file", name="graph.svg", path="/", encoding="base64")
    file.text = b64encode(picture.render("svg")).decode()
    working = "".join(f"<p>{html_line(line)}</p>" for line in sheet.key())
    _add_text(question, "generalfeedback", working.translate(_COPIABLE), format="html")
    return question


def _add_text(parent: Element, tag: str, text: str, **attributes: str) -> Element:
    element = SubElement(parent, tag, attributes)
    SubElement(element, "text").text = text
    return element


def _question(sheet: Exercise, description: Sequence[str]) -> str:
    alt = escape(" ".join(description))
    picture = f'<img src="@@PLUGINFILE@@/graph.svg" alt="{alt}" style="max-width:100%">'
    results = _rounded_results(sheet)
    blanks = "".join(
        f"<p>{html_line([question.math]).translate(_RESERVED)} = "
        f"{{1:NUMERICAL:{'~'.join(_answers(question, results.get(question.name, [])))}}}</p>"
        for question in sheet.questions
    )
    lines = (f"<p>{html_line(x)}{_matrices(x)}</p>" for x in (*sheet.statement, sheet.request))
    statement = f"{''.join(lines)}<p>{escape(tr(_ADVICE))}</p><p>{picture}</p>"
    return statement.translate(_COPIABLE) + blanks


def _matrices(line: Sequence[str | Math]) -> str:
    """Each matrix row by row, for a screen reader alone: Moodle's own style hides this class."""
    parts = (part for math in line if not isinstance(math, str) for part in walk(math))
    said = [
        by_rows([[text_line([cell]) for cell in row] for row in part.rows])
        for part in parts
        if isinstance(part, Matrix) and len(part.rows) > 1 and len(part.rows[0]) > 1
    ]
    return "".join(f'<span class="accesshide"> {escape(rows)}.</span>' for rows in said)


def _answers(question: Question, results: list[float]) -> Iterator[str]:
    yield _answer("=", question.value, tr("Correct."))
    alike = defaultdict[float, dict[str, Diagnosis]](dict)
    for slip in question.slips:
        alike[rounded(slip.value, 4)].setdefault(slip.id, slip)
    for likeliest, *others in map(dict.values, alike.values()):
        mark = Mark(question, "wrong", mistakes=(likeliest, *others[:1]))
        yield _answer("", likeliest.value, mark.comment.replace("\n", " "))
    # These come last, so that they hide no mistake.
    for low, high in _spans(question.value, results):
        yield _answer("%100%", (low + high) / 2, tr("Right, but for rounding."), (high - low) / 2)


def _rounded_results(sheet: Exercise) -> dict[str, list[float]]:
    """What working to three digits makes of each answer."""
    names = [name for name in sheet.solution if name in sheet.routes[0]]
    routes = (route for route in sheet.routes if not route.repeats_work)
    found = [results for route in routes for results in workings(route, names, {}, WORKINGS)]
    return {name: [results[name] for results in found] for name in names}


def _spans(x: float, results: list[float]) -> list[list[float]]:
    """The stretches of the number line that these results cover, if any is far from the answer."""
    far = {y for y in results if agrees(y, x, WIDEST) and not agrees(rounded(y, 3), x)}
    around = [(y, leeway(y) + SPARE * abs(y)) for y in far] + [(x, NEAR * abs(x))]
    spans: list[list[float]] = []
    for low, high in sorted((y - radius, y + radius) for y, radius in around) if far else ():
        if spans and low <= spans[-1][1]:
            spans[-1][1] = max(spans[-1][1], high)
        else:
            spans.append([low, high])
    return spans


def _answer(credit: str, number: float, feedback: str, tolerance: float | None = None) -> str:
    tolerance = TOLERANCE * abs(number) if tolerance is None else tolerance
    text = escape(escape(feedback).translate(_RESERVED))  # the importer decodes it once, to HTML
    return f"{credit}{number + 0.0:.6g}:{tolerance:.3g}#{text}"
