import string

import pytest
from pdflatex import HOSTILE, compiled, needs_latex

from autograd.explain.steps import Step
from autograd.formula.latex import PREAMBLE, escape, latex
from autograd.formula.typeset import name, row
from autograd.render.beamer import beamer
from autograd.render.scene import Label, Scene, Shape, Wire
from autograd.render.tikz import COPY_FROM, COPY_TO, tikz

pytestmark = needs_latex


def article(path, lines, preamble=PREAMBLE):
    body = "\n\n".join(lines)
    source = f"\\documentclass{{article}}{preamble}\\begin{{document}}\n{body}\n\\end{{document}}"
    path.write_text(source, encoding="ascii")
    return path


@pytest.mark.parametrize("preamble", [PREAMBLE, r"\usepackage{lmodern,amsmath,amssymb}"])
def test_every_character_compiles_as_text_and_as_a_name(tmp_path, preamble):
    blocks = [range(0x500), range(0x1D00, 0x2300), range(0xFB00, 0xFB10), range(0xFF00, 0xFF60)]
    labels = [chr(code) for block in blocks for code in block] + HOSTILE + ["\ud800", "𝑥"]
    lines = [f"{escape(s)} ${latex(row(name(s), s, ('word', s)))}$" for s in labels]
    assert compiled(article(tmp_path / "all.tex", lines, preamble))


def test_text_comes_out_as_it_went_in(tmp_path):
    lines = [string.punctuation, r"\input{x}", "a--b,,c<<d", "größe"]
    (page,) = compiled(article(tmp_path / "text.tex", map(escape, [*lines, "中"])))
    assert page.split()[:5] == [*lines, "[U+4E2D]"]


def pages(path, source):
    path.write_text(source, encoding="ascii")
    return compiled(path)


def to_copy(source):
    return source[source.index(COPY_FROM) : source.index(COPY_TO)]


def hostile_scene():
    shapes = [
        Shape(
            s, 120, 40, (Label(s, 0, -9, 110), Label(s, 0, 9, 110, math=name(s))), 70, 50 * i + 25
        )
        for i, s in enumerate(HOSTILE)
    ]
    wires = [
        Wire(s.id, s.id, s.id, ((130, s.y), (150, 0), (170, 0), (300, s.y)), Label(s.id, 220, s.y))
        for s in shapes
    ]
    return Scene(310, 50 * len(shapes), tuple(shapes), tuple(wires))


def test_hostile_labels_stay_text_in_a_picture_and_in_slides(tmp_path):
    scene = hostile_scene()
    (page,) = pages(tmp_path / "picture.tex", tikz(scene))
    assert page.count(r"\undefined{x}") == page.count(r"\end{frame}") == 3
    small = Scene(200, 50, scene.shapes[:1], ())
    slides = [(Step("given", s, [row(name(s), "=", name(s))], s), small) for s in HOSTILE]
    deck = pages(tmp_path / "deck.tex", beamer(slides))
    assert len(deck) == len(HOSTILE) and deck[4].count(r"\end{frame}") == 4


def test_a_picture_too_large_for_latex_is_refused():
    with pytest.raises(ValueError, match="too large for LaTeX"):
        tikz(Scene(20_000, 100, (), ()))
