import string

import pytest
from pdflatex import HOSTILE, compiled, needs_latex

from autograd.formula.latex import PREAMBLE, escape, latex
from autograd.formula.typeset import name, row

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
