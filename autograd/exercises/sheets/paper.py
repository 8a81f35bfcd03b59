"""Worksheets and their answer keys, to print from a browser or with pdflatex: one to a page."""

from collections.abc import Iterable
from typing import Literal

from autograd.exercises.exercise import Exercise
from autograd.render import Picture
from autograd.render.documents import document
from autograd.render.formats import tikz
from autograd.typeset.text import text_line

Format = Literal["html", "tex"]

# In HTML a long key is shrunk to its page. A row holds so many characters, a page so many rows,
# and a picture takes so many.
ROW, PAGE, PICTURE = 110, 21, 7


def worksheets(sheets: Iterable[Exercise], format: Format = "html") -> str:
    pages = [(sheet, _inline(sheet.picture(), format, "9cm")) for sheet in sheets]
    return document(f"worksheets.{format}", pages=pages)


def answer_key(sheets: Iterable[Exercise], format: Format = "html") -> str:
    def page(sheet: Exercise) -> tuple[object, ...]:
        picture, working = sheet.solved_picture(), sheet.key()
        rows = sum(1 + len(text_line(line)) // ROW for line in (*sheet.statement, *working))
        rows += len(sheet.questions) // 2 + (PICTURE if picture else 0)
        inline = _inline(picture, format, "6cm") if picture else ""
        return sheet, inline, working, round(min(1, PAGE / rows), 2)

    return document(f"answer_key.{format}", pages=list(map(page, sheets)))


def _inline(picture: Picture, format: Format, height: str) -> str:
    if format == "tex":
        return tikz.fitted(picture.scene, height=height)
    svg = picture.render("svg").decode()
    return svg[svg.index("<svg") :]
