"""A question bank in Moodle's XML: one question with embedded answers for each sheet.

A blank is {1:NUMERICAL:=12:0.07#feedback~4:0.02#feedback}. Each answer has an absolute tolerance,
and Moodle takes the first one that fits.
"""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable, Iterator
from html import escape
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from autograd.exercises.exercise import Exercise
from autograd.exercises.marking.answers import TOLERANCE
from autograd.exercises.marking.follow_on import expected
from autograd.exercises.marking.marker import Mark
from autograd.exercises.mistakes.table import Diagnosis
from autograd.exercises.questions import Question
from autograd.support.language import tr, tr_later
from autograd.support.notation import printable, rounded
from autograd.typeset.mathml import html_line

# Written as entities: the signs of a blank, since Moodle has no escape for ~, and the bracket with
# which its emoticon filter would turn sin(y) into a thumb.
_RESERVED = str.maketrans({sign: f"&#{ord(sign)};" for sign in "{}~\\("})
WIDEST = 0.15  # of an answer: the most that is put down to rounding
_ADVICE = tr_later(
    "Keep at least four digits in your working. Type numbers only, as in -0.0123 or 1.23e-2."
)


def question_bank(sheets: Iterable[Exercise], name: str) -> str:
    """All the sheets in one category, from which a quiz can draw at random."""
    quiz, name = Element("quiz"), printable(name)
    category = SubElement(quiz, "question", type="category")
    _add_text(category, "category", f"$course$/top/{name.replace('/', '//')}")
    for sheet in sheets:
        question = SubElement(quiz, "question", type="cloze")
        _add_text(question, "name", f"{name}: {sheet.heading}")
        body = _add_text(question, "questiontext", _question(sheet), format="html")
        picture = SubElement(body, "file", name="graph.svg", path="/", encoding="base64")
        picture.text = b64encode(sheet.picture().render("svg")).decode()
        working = "".join(f"<p>{html_line(line)}</p>" for line in sheet.key())
        _add_text(question, "generalfeedback", working.translate(_RESERVED), format="html")
    indent(quiz)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(quiz, encoding="unicode")}\n'


def _add_text(parent: Element, tag: str, text: str, **attributes: str) -> Element:
    element = SubElement(parent, tag, attributes)
    SubElement(element, "text").text = text
    return element


def _question(sheet: Exercise) -> str:
    alt = escape(tr("The graph"))
    picture = f'<img src="@@PLUGINFILE@@/graph.svg" alt="{alt}" style="max-width:100%">'
    blanks = "".join(
        f"<p>{html_line([question.math]).translate(_RESERVED)} = "
        f"{{1:NUMERICAL:{'~'.join(_answers(sheet, question))}}}</p>"
        for question in sheet.questions
    )
    statement = f"{sheet._repr_html_()}<p>{escape(tr(_ADVICE))}</p><p>{picture}</p>"
    return statement.translate(_RESERVED) + blanks


def _answers(sheet: Exercise, question: Question) -> Iterator[str]:
    yield _answer("=", question.value, tr("Correct."))
    alike = defaultdict[float, dict[str, Diagnosis]](dict)
    for slip in question.slips:
        alike[rounded(slip.value, 4)].setdefault(slip.id, slip)
    for likeliest, *others in map(dict.values, alike.values()):
        mark = Mark(question, "wrong", mistakes=(likeliest, *others[:1]))
        yield _answer("", likeliest.value, mark.comment.replace("\n", " "))
    # This comes last, so that its wide tolerance hides no mistake.
    if question.name in (route := sheet.routes[0]):
        for estimate in expected(route, question.name, {}):
            if estimate.radius > TOLERANCE * abs(question.value):
                radius = min(estimate.radius, max(WIDEST * abs(question.value), 1e-12))
                yield _answer("%100%", question.value, tr("Right, but for rounding."), radius)


def _answer(credit: str, number: float, feedback: str, tolerance: float | None = None) -> str:
    tolerance = TOLERANCE * abs(number) if tolerance is None else tolerance
    text = escape(escape(feedback).translate(_RESERVED))  # the importer decodes it once, to HTML
    return f"{credit}{number + 0.0:.6g}:{tolerance:.3g}#{text}"
