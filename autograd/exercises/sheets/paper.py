"""Worksheets and their answer keys, to print from a browser or with pdflatex."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from autograd.exercises.exercise import Exercise
from autograd.render import Picture
from autograd.render.documents import document
from autograd.render.formats import tikz
from autograd.support.language import tr
from autograd.support.parallel import in_parallel
from autograd.typeset.text import text_line

Format = Literal["html", "tex"]

# In HTML a long key is shrunk to its page. A row holds so many characters, a page so many rows,
# and a picture takes so many.
ROW, PAGE, PICTURE = 110, 21, 7
WIDTH, SHARED_HEIGHT, USUAL_HEIGHT, FULL_HEIGHT = 480, 130, 260, 640  # of a graph, in points
LEAST_SCALE = 0.55


class Part(NamedTuple):
    """An exercise, with the teacher's own words before it. Without `points`, a blank is worth 1."""

    sheet: Exercise
    text: str = ""
    points: float | None = None


class Paper(NamedTuple):
    """What one student gets. It starts a page, and each of its pages carries their name."""

    parts: list[Part]
    title: str = ""
    text: str = ""
    student: str = ""
    id: str = ""

    @property
    def name(self) -> str:
        return f"{self.student} ({self.id})" if self.id not in ("", self.student) else self.student


def as_papers(sheets: Iterable[Exercise | Paper]) -> list[Paper]:
    return [sheet if isinstance(sheet, Paper) else Paper([Part(sheet)]) for sheet in sheets]


def worksheets(sheets: Iterable[Exercise | Paper], format: Format = "html") -> str:
    def shown(part: Part, shares: bool) -> tuple[object, ...]:
        picture = part.sheet.picture()
        width, height = picture.scene.width, picture.scene.height
        # A graph shrinks to leave room, but not so far that nobody could write in it.
        usual = SHARED_HEIGHT if shares else USUAL_HEIGHT
        scale = min(WIDTH / width, 0.75, max(usual / height, LEAST_SCALE), FULL_HEIGHT / height)
        is_large = height * scale > USUAL_HEIGHT + 1
        return _inline(picture, format, f"{height * scale:.0f}pt"), height * scale, is_large

    return _bound(sheets, "worksheet", format, tr("Worksheet"), shown)


def answer_key(sheets: Iterable[Exercise | Paper], format: Format = "html") -> str:
    def shown(part: Part, shares: bool) -> tuple[object, ...]:
        sheet = part.sheet
        picture, working = None if shares else sheet.solved_picture(), sheet.key()
        rows = sum(1 + len(text_line(line)) // ROW for line in (*sheet.statement, *working))
        rows += len(sheet.questions) // 2 + (PICTURE if picture else 0)
        inline = _inline(picture, format, "6cm") if picture else ""
        return inline, working, round(min(1, PAGE / rows), 2)

    return _bound(sheets, "answer_key", format, tr("Answer key"), shown)


def _bound(
    sheets: Iterable[Exercise | Paper],
    template: str,
    format: Format,
    title: str,
    shown: Callable[[Part, bool], tuple[object, ...]],
) -> str:
    """One document, with the template filled in for each paper and what is shown of its parts."""

    def pages(paper: Paper) -> str:
        parts = [(part, *shown(part, len(paper.parts) > 1)) for part in paper.parts]
        return document(f"{template}.{format}", paper=paper, shown=parts)

    return document(f"sheet.{format}", title=title, pages=in_parallel(pages, as_papers(sheets)))


def _inline(picture: Picture, format: Format, height: str) -> str:
    if format == "tex":
        return tikz.fitted(picture.scene, height=height)
    svg = picture.render("svg").decode()
    return svg[svg.index("<svg") :]
