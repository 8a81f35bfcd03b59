import re
import string
from statistics import median

import pytest
from in_process import command
from pdflatex import HOSTILE, compiled, needs_latex
from reference_numbers import REFERENCE

from autograd import Value, draw, parse, steps
from autograd.explain.steps import Step
from autograd.render.formats.beamer import beamer
from autograd.render.formats.tikz import tikz
from autograd.render.scene import Label, Scene, Shape, Wire
from autograd.typeset.latex import escape, latex
from autograd.typeset.tree import Word, name, row

pytestmark = needs_latex

PREAMBLE = r"\usepackage[T1]{fontenc}\usepackage{lmodern,amsmath,amssymb}"


def article(path, lines, preamble=PREAMBLE):
    body = "\n\n".join(lines)
    source = f"\\documentclass{{article}}{preamble}\\begin{{document}}\n{body}\n\\end{{document}}"
    path.write_text(source, encoding="ascii")
    return path


@pytest.mark.parametrize("preamble", [PREAMBLE, r"\usepackage{lmodern,amsmath,amssymb}"])
def test_every_character_compiles_as_text_and_as_a_name(tmp_path, preamble):
    blocks = [range(0x500), range(0x1D00, 0x2300), range(0xFB00, 0xFB10), range(0xFF00, 0xFF60)]
    labels = [chr(code) for block in blocks for code in block] + HOSTILE + ["\ud800", "𝑥"]
    lines = [f"{escape(s)} ${latex(row(name(s), s, Word(s)))}$" for s in labels]
    assert compiled(article(tmp_path / "all.tex", lines, preamble))


def test_text_comes_out_as_it_went_in(tmp_path):
    lines = [string.punctuation, r"\input{x}", "a--b,,c<<d", "größe"]
    (page,) = compiled(article(tmp_path / "text.tex", map(escape, [*lines, "中"])))
    assert page.split()[:5] == [*lines, "[U+4E2D]"]


def pages(path, source):
    path.write_text(source, encoding="ascii")
    return compiled(path)


def to_copy(source):
    return source[source.index("% To use this") : source.index("% ... to here")]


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


def test_a_networks_picture_shows_the_reference_numbers_on_one_page(tmp_path):
    assert command("draw", "--network", "2-2-1", "-o", str(tmp_path / "net.tex")).returncode == 0
    (page,) = compiled(tmp_path / "net.tex")
    for number in ("0.1684", "−0.04952", "−0.09904", "0.02868", "−0.1986", "0.5897"):
        assert number in page


def test_each_box_of_a_networks_picture_has_its_own_value_and_gradient(tmp_path):
    assert command("draw", "--network", "2-2-1", "-o", str(tmp_path / "net.tex")).returncode == 0
    source = (tmp_path / "net.tex").read_text("ascii").replace("$-$", "-")
    boxes = re.findall(r"([-\d.]+)\}\s+\S+ node\S* \{\$\\partial\$ ([-\d.]+)\}", source)
    assert sorted(boxes) == sorted((f"{x:.4g}", f"{g:.4g}") for x, g in REFERENCE.values())


@pytest.mark.parametrize(
    ("arguments", "last"),
    [
        (["(5 - 3e^(-4x))^2", "--at", "x=0.5", "--view", "named"], "14.92"),
        (["ln(a) + a b - sin(b)", "--at", "a=2,b=5", "--forward", "a"], "5.5"),
        (["--network", "2-5-2", "--view", "layers", "--output", "softmax"], "The new loss"),
    ],
)
def test_a_deck_has_a_frame_for_each_step_and_nothing_runs_off_one(tmp_path, arguments, last):
    for ending in ("tex", "txt"):
        result = command("steps", *arguments, "-o", str(tmp_path / f"deck.{ending}"))
        assert result.returncode == 0, result.stderr
    frames = compiled(tmp_path / "deck.tex")
    titles = re.findall(r"^[0-9]+\. ", (tmp_path / "deck.txt").read_text("utf-8"), re.MULTILINE)
    assert len(frames) == len(titles) and last in frames[-1]
    assert "Overfull" not in (tmp_path / "deck.log").read_text(errors="replace")


def test_a_wide_network_gets_most_of_a_frame_and_no_name_is_parted_from_its_value(tmp_path):
    deck = tmp_path / "deck.tex"
    command("steps", "--network", "4-8-3", "--output", "softmax", "-o", str(deck))
    given, *frames = deck.read_text().split(r"\begin{frame}")[1:]
    shares = [re.search(r"\{([0-9.]+)\\textheight", frame)[1] for frame in frames]
    assert median(map(float, shares)) > 0.6
    assert all(f"{x} = " in given for x in ("W_{1}", "b_{1}", "W_{2}", "b_{2}"))
    assert not any("bmatrix" in frame.partition(r"\end{tikzpicture}")[0] for frame in frames)


def test_both_can_be_pasted_into_a_teachers_own_file(tmp_path):
    f = (Value(3.0, r"}\bad{50%") * Value(7.0, "größe_$")).named("a & b")
    draw(f).save(tmp_path / "picture.tex")
    steps(parse("x^2", x=3)).save(tmp_path / "deck.tex")
    picture, deck = (to_copy((tmp_path / n).read_text()) for n in ("picture.tex", "deck.tex"))
    packages = r"\usepackage{tikz,amsmath,amssymb}"

    (page,) = compiled(article(tmp_path / "notes.tex", [picture, picture], packages))
    assert page.count("21") == page.count(r"a & b = (}\bad{50%)") == 2

    lecture = rf"\documentclass{{beamer}}{packages}\begin{{document}}{deck}\end{{document}}"
    assert "= 6" in pages(tmp_path / "lecture.tex", lecture)[-1]


@pytest.mark.parametrize("language", ["spanish", "czech", "turkish", "french"])
def test_both_can_be_pasted_into_slides_and_notes_in_any_language(tmp_path, language):
    f = (Value(3.0, "a@b: <c>; -d=e!?") * Value(-7.0, "w")).named("#1")
    draw(f).save(tmp_path / "picture.tex")
    command("steps", "--network", "2-2", "--view", "layers", "-o", str(tmp_path / "deck.tex"))
    picture, deck = (to_copy((tmp_path / n).read_text()) for n in ("picture.tex", "deck.tex"))
    packages = rf"\usepackage[{language}]{{babel}}\usepackage{{tikz,amsmath,amssymb}}"
    packages += r"\usepackage[T1]{fontenc}\usepackage{lmodern}"
    frame = rf"\begin{{frame}}{{Mine}}{picture}\end{{frame}}"
    slides = rf"\documentclass{{beamer}}{packages}\begin{{document}}{frame}{deck}{frame}"
    first, *frames, last = pages(tmp_path / "slides.tex", slides + r"\end{document}")
    assert len(frames) == deck.count(r"\begin{frame}")

    signs = r"\typeout{signs \the\catcode45,\the\catcode59,\the\catcode61,\the\catcode62}"
    (notes,) = compiled(article(tmp_path / "notes.tex", [signs, picture, signs], packages))
    before, after = re.findall("signs .*", (tmp_path / "notes.log").read_text(errors="replace"))
    assert before == after
    for page in (first, last, notes):
        assert "−21" in page and "a@b:<c>;-d=e!?" in page.replace(" ", "")


def test_a_picture_may_be_longer_than_a_line_of_tex(tmp_path):
    label = Label("word " * 400, 0, 0, size=1)
    shapes = tuple(Shape(str(i), 20, 4, (label,), 500, 5 * i) for i in range(110))
    source = tikz(Scene(1000, 560, shapes, ()))
    assert len(source) > 200_000 and len(pages(tmp_path / "long.tex", source)) == 1
