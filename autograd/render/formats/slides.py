"""Steps as slides: the picture, laid out once, above each step's mathematics."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from io import BytesIO
from math import ceil
from textwrap import wrap

from autograd.explain.steps import Step
from autograd.render.formats.math_layout import Block, Pen, above, beside
from autograd.render.picture import Picture
from autograd.render.scene import Part, Scene, Shape, scene_of
from autograd.render.storyboard import Storyboard
from autograd.typeset.breaks import wrapped
from autograd.typeset.tree import Math, Table, table

PAGE = (960, 540)  # of the PDF, in points
SMALLEST = 720  # the width of a slide whose picture is small, which so comes out larger
LETTERS = 52  # a slide's width, in units of its mathematics' size
MOST_ROWS = 7  # of a table, before it goes on beside itself


def slides(board: Storyboard, indices: Iterable[int]) -> Iterator[Scene]:
    """Slides of one size: 16:9, and large enough for the picture, which is not scaled."""
    picture = board.drawing.empty
    width = ceil(max(SMALLEST, picture.width / 0.94, picture.height / 0.55 * 16 / 9) / 16) * 16
    height, size = width * 9 / 16, width / LETTERS
    top = 2.8 * size  # below the title
    floor = top + max(picture.height, 0.4 * height)
    for index in indices:
        step = board.script[index]
        title = Pen(size, bold=True).write(f"{index + 1}. {step.title}")
        words = _fitted(step, size, width - 3 * size, height - floor - size)
        left, down = (width - picture.width) / 2, (top + floor - picture.height) / 2
        type_set = (
            *title.at(1.5 * size, 1.5 * size),
            *words.at((width - words.width) / 2, (floor + height) / 2),
        )
        drawn = [part.moved(left, down) for part in board.scene(index).parts]
        yield scene_of([*drawn, *_named(type_set)], width, height)


def as_pdf(slides: Iterable[Scene]) -> bytes:
    from pypdf import PdfWriter

    writer, out = PdfWriter(), BytesIO()
    for slide in slides:
        writer.append(BytesIO(Picture(slide).render("pdf")))
        writer.pages[-1].scale_to(*PAGE)
        writer.pages[-1].compress_content_streams()
    writer.write(out)
    return out.getvalue()


def _named(parts: Iterable[Part]) -> Iterator[Part]:
    """Give set type the ids that a scene needs. Its rules hang from the first piece of text."""
    for i, part in enumerate(parts):
        if isinstance(part, Shape):
            yield replace(part, id=f"type{i}")
        else:
            yield replace(part, id=f"rule{i}", source="type0", target="type0")


def _fitted(step: Step, size: float, width: float, height: float) -> Block:
    """The step's lines and its note, in letters just small enough for them to fit."""
    while True:
        pen, faint = Pen(size), Pen(0.75 * size, "faint")
        lines = [block for line in step.lines for block in _wrapped(line, pen, width)]
        rows = _filled(lines, width, 2.5 * size)
        note = [faint.write(words) for words in wrap(step.note, int(2 * width / faint.size))]
        block = above([Block(0), *rows, *([above(note, 0)] if note else [])], 0.4 * size)
        if block.width <= width and block.height <= height:
            return block
        size *= 0.92


def _wrapped(line: Math, pen: Pen, width: float) -> list[Block]:
    if isinstance(line, Table):
        header, *rows = line.rows
        each = ceil(len(rows) / ceil(len(rows) / MOST_ROWS))
        pen = pen._replace(size=0.85 * pen.size)
        return [pen.draw(table(header, rows[i : i + each])) for i in range(0, len(rows), each)]
    parts = wrapped(line, width, lambda piece: pen.draw(piece).width)
    return [above(list(map(pen.draw, parts)), 0.3 * pen.size)]


def _filled(blocks: Iterable[Block], width: float, gap: float) -> list[Block]:
    """Blocks side by side, in as few rows as will hold them."""
    rows: list[Block] = []
    for block in blocks:
        if rows and rows[-1].width + gap + block.width <= width:
            rows[-1] = beside([rows[-1], Block(gap), block])
        else:
            rows.append(block)
    return rows
