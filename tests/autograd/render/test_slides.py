"""Steps as slides, and in the terminal."""

from io import BytesIO

import pytest
from networks import formula, four_eight_three, two_two_one
from PIL import Image
from pypdf import PdfReader
from random_graphs import random_graph
from rich.console import Console

from autograd import draw, parse, steps
from autograd.render.formats.terminal import screens
from autograd.typeset.text import text


def words(slide):
    return [shape for shape in slide.shapes if shape.id.startswith("type")]


def test_a_page_of_the_pdf_is_not_stretched(tmp_path):
    walk = steps(parse("g = 5 - 3x; f = g^2", x=1))
    (file,) = walk.save(tmp_path / "s.pdf")
    assert {(page.mediabox.width, page.mediabox.height) for page in PdfReader(file).pages} == {
        (960, 540)
    }
    unscaled = PdfReader(BytesIO(walk.frame(0).render("pdf"))).pages[0].mediabox
    assert unscaled.width / unscaled.height == pytest.approx(16 / 9, rel=0.003)


def test_a_fraction_is_set_above_and_below_its_rule():
    slide = steps(parse("f = 7x", x=6)).frame(2).scene  # ∂f/∂f = 1
    top, bottom = (shape for shape in words(slide) if shape.labels[0].text == "∂")
    (rule,) = (wire for wire in slide.wires if wire.id.startswith("rule"))
    assert top.y < rule.points[0][1] < bottom.y and top.x == bottom.x


@pytest.mark.parametrize("make, view", [(two_two_one, None), (four_eight_three, "neurons")])
def test_a_slide_holds_its_whole_step_below_the_picture(make, view):
    walk = steps(make(), view)
    for index in (0, len(walk) // 2 + 3, -6, -2, -1):
        slide = walk.frame(index).scene
        title, *body = words(slide)
        floor = max(s.y + s.height / 2 for s in slide.shapes if not s.id.startswith("type"))
        assert walk[index].title in title.labels[0].text.replace("\u00a0", " ")
        for shape in body:
            assert floor < shape.y < slide.height
            assert shape.width / 2 <= shape.x <= slide.width - shape.width / 2
        printed = {shape.labels[0].text for shape in body}
        if walk[index].kind != "update":
            assert (
                text(walk[index].lines[-1]).removesuffix(" + …").split()[-1].strip("]") in printed
            )
    picture = Image.open(BytesIO(walk.frame(-6).render("png")))
    assert picture.width / picture.height == pytest.approx(16 / 9, rel=0.003)


@pytest.mark.parametrize("seed", range(16))
def test_any_graph_ends_with_the_engines_numbers_in_its_boxes(seed):
    f, _ = random_graph(seed)
    f.backward()
    for view in ("named", "neurons", "layers"):
        walk = steps(f, view)
        last = max(i for i, step in enumerate(walk) if step.sums)
        shapes = {shape.id: shape for shape in walk.frame(last).scene.shapes}
        for box in (box for box in walk.view.boxes if not box.shape and box.role != "target"):
            (node,) = box.members
            for id in shapes.keys() & walk.storyboard.drawing.shapes_of([box]):
                shown = [label.text.split()[-1].replace("−", "-") for label in shapes[id].labels]
                expected = pytest.approx([node.data, node.grad], rel=6e-4, abs=1e-12)
                assert list(map(float, shown[-2:])) == expected
        assert draw(f, view).render("png").startswith(b"\x89PNG")


def terminal(walk, keys, height=30):
    console = Console(width=80, height=height)
    *_, last = screens(walk.storyboard, keys, console)
    with console.capture() as captured:
        console.print(last)
    return captured.get()


def test_the_terminal_asks_for_the_slope_and_then_the_answer():
    walk = steps(parse("g = 7x; f = g^2", x=6))
    shown = [terminal(walk, "nnnnpn" + reveals) for reveals in ("", "n", "nn")]
    assert ["∂g/∂x = 7" in screen for screen in shown] == [False, True, True]
    assert ["588" in screen for screen in shown] == [False, False, True]


def test_the_terminal_follows_the_update_and_forward_mode():
    walk = steps(two_two_one(), lr=0.5)
    screen = terminal(walk, "n" * 99)
    (loss,) = (line.split() for line in screen.splitlines() if line.startswith(" ℓ"))
    assert loss[1] == text(walk[-1].lines[0]).split()[-1] != "0.1684"
    along = terminal(steps(parse("ln(a) + a*b - sin(b)", a=2, b=5), forward="a"), "n" * 99)
    assert "tangent" in along and "5.5" in along


def test_the_terminal_keeps_the_step_on_a_small_screen():
    for walk in (steps(formula()), steps(two_two_one())):
        for index in range(len(walk)):
            assert len(terminal(walk, "n" * index, height=24).splitlines()) <= 24


def test_a_gradient_in_letters_is_set_apart_in_its_box_and_given_in_words():
    walked = steps("u = 3x; f = -sin(u)")
    board = walked.storyboard
    labels = {label.text for shape in walked.scene(-1).shapes for label in shape.labels}
    assert {"∂: −cos(u)", "∂: −3cos(u)"} <= {label.replace("3 cos", "3cos") for label in labels}
    assert "u = 3x. Derivative: −cos(u)." in board.description(len(walked))
    assert "u = 3x." in board.description(1)


@pytest.mark.parametrize(
    ("typed", "slope"),
    [("u = α·g(x) + β·h(x); f = σ(u)", "αg′(x)+βh′(x)"), ("xᵀAx", "(A+Aᵀ)x")],
)
def test_the_line_starts_at_x_and_an_edge_into_a_number_has_its_local_derivative(typed, slope):
    scene = draw(typed).scene
    first = min(scene.shapes, key=lambda shape: shape.x)
    (wire,) = (wire for wire in scene.wires if wire.source == first.id)
    assert (first.labels[0].text, wire.label.text.replace(" ", "")) == ("x", slope)
