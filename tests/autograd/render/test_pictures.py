import itertools
import re
import subprocess
import sys
from io import BytesIO
from itertools import pairwise
from xml.etree import ElementTree

import pytest
from networks import CLASSROOM, formula, four_eight_three, three_four_two, two_two_one
from PIL import Image
from pypdf import PdfReader

from autograd import Value, draw, parse, steps, topological_order, vector
from autograd.explain.example import Example
from autograd.render import dot_engine
from autograd.render.picture import blank
from nn import MLP, Layer, cross_entropy, softmax_cross_entropy, squared_error
from nn.reference import reference_network

AWKWARD = ["a<b", "w_{1}", r"\nu", r"\N\G", "</script>", 'q"&amp;', "[red]x", "{a|b}", "$5"]


def texts(picture):
    return [e.text for e in ElementTree.fromstring(picture.render("svg")).iterfind(".//{*}text")]


def said(shape):
    return [label.text for label in shape.labels if label.text]


def titled(scene):
    return {said(shape)[0]: shape for shape in scene.shapes if said(shape)}


def read(text):
    return float(text.split()[-1].replace("−", "-"))


def differentiated(root):
    root.backward()
    return root


def network(sizes, output, loss):
    model = MLP(sizes[0], sizes[1:], "sigmoid", output, seed=0)
    return loss(model([0.1] * sizes[0]), [1] + [0] * (sizes[-1] - 1))


def assert_nothing_overlaps(scene):
    areas = [*scene.shapes, *(wire.label for wire in scene.wires if wire.label)]
    for a, b in itertools.combinations(areas, 2):
        apart = abs(a.x - b.x) - (a.width + b.width) / 2, abs(a.y - b.y) - (a.height + b.height) / 2
        assert max(apart) > -4, (a, b)  # the spare room in a label may be shared
    for area in areas:
        assert area.width / 2 <= area.x <= scene.width - area.width / 2
        assert area.height / 2 <= area.y <= scene.height - area.height / 2


def test_the_layers_view_is_one_straight_line_with_jacobians():
    scene = draw(two_two_one(), "layers").scene
    chain = [titled(scene)[name] for name in ["x", "u₁", "h", "u₂", "ŷ", "ℓ"]]
    assert len({box.y for box in chain}) == 1
    labels = {(wire.source, wire.target): wire.label for wire in scene.wires}
    on_chain = [labels[a.id, b.id].text for a, b in itertools.pairwise(chain)]
    assert on_chain == ["W₁ᵀ", "σ′(u₁)", "w₂", "σ′(u₂)", "−2(y − ŷ)"]
    assert said(titled(scene)["W₁"]) == ["W₁", "0.5", "−0.25", "0.75", "0.5"]


def test_the_named_view_has_formulas_and_composite_derivatives():
    shown = set(texts(draw(differentiated(formula()))))
    assert {"g = (5 − 3x)²", "−12", "225", "∂ 3.67e32"} <= shown


@pytest.mark.parametrize("sizes", [(2, 2, 1), (3, 4, 2), (2, 3, 3, 1), (4, 2, 2), (1, 3, 1)])
def test_each_weight_sits_on_its_own_wire_with_its_gradient(sizes):
    model = MLP(sizes[0], sizes[1:], seed=1)
    loss = squared_error(model([0.3, -0.7, 0.9, 0.2][: sizes[0]]), [1, 0][: sizes[-1]])
    scene = draw(differentiated(loss), "neurons").scene
    boxes = [shape for shape in scene.shapes if shape.role not in ("parameter", "target")]
    xs = sorted({shape.x for shape in boxes if len(said(shape)) == 3})
    columns = [sorted((s for s in boxes if s.x == x), key=lambda s: s.y) for x in xs]
    wires = {(wire.source, wire.target): wire.points for wire in scene.wires}
    parameters = [shape for shape in scene.shapes if shape.role == "parameter"]

    def shows(shape, value):
        return list(map(read, said(shape))) == pytest.approx([value.data, value.grad], rel=6e-4)

    for depth, layer in enumerate(model.layers):
        for neuron, box in zip(layer.neurons, columns[2 * depth + 1], strict=True):
            for weight, source in zip(neuron.w, columns[2 * depth], strict=True):
                (x, y), (end_x, end_y) = wires[source.id, box.id]
                (shape,) = (shape for shape in parameters if shows(shape, weight))
                assert x < shape.x < end_x
                assert shape.y == pytest.approx(y + (end_y - y) * (shape.x - x) / (end_x - x))
            (bias,) = (shape for shape in parameters if (shape.id, box.id) in wires)
            assert shows(bias, neuron.b) and bias.x == box.x
    assert_nothing_overlaps(scene)


@pytest.mark.parametrize("computed", [True, False])
@pytest.mark.parametrize(
    "make",
    [
        formula,
        two_two_one,
        four_eight_three,
        lambda: network([4, 8, 3], "sigmoid", squared_error),
        lambda: network([4, 8, 3], "linear", softmax_cross_entropy),
        lambda: network([784, 32, 10], "softmax", cross_entropy),
    ],
)
def test_fit_for_a_slide(make, computed):
    scene = draw(differentiated(make()) if computed else make()).scene
    assert 14 * min(960 / scene.width, 540 / scene.height) >= 13
    assert_nothing_overlaps(scene)


def test_a_wide_network_has_large_letters_on_a_slide():
    scene = draw(differentiated(network([30, 12, 4], "softmax", cross_entropy)), "layers").scene
    assert 14 * min(960 / scene.width, 540 / scene.height) >= 18


def test_the_weights_of_a_small_network_stand_apart():
    scene = draw(differentiated(network([2, 3, 1], "linear", squared_error))).scene
    weights = [shape for shape in scene.shapes if shape.role == "parameter"]
    column = sorted((s for s in weights if s.x < min(w.x for w in weights) + 40), key=lambda s: s.y)
    assert len(column) == 6
    assert all(b.y - a.y - a.height >= 12 for a, b in pairwise(column))


@pytest.mark.parametrize("make", CLASSROOM)
def test_nothing_overlaps_at_any_step(make):
    for script in steps(make()).script.alternatives():
        walk = steps(make()).in_view(script.name)
        for index in range(0, len(walk), 3):
            assert_nothing_overlaps(walk.scene(index))


def test_pictures_are_honest():
    x, b = Value(2e-6, "x"), Value(1.0, "b")
    f = x * x - b
    shown = texts(draw(f))
    assert "not computed" in shown[-1] and not any("∂" in text for text in shown)
    assert shown.count("2e−6") == 3 and "f = v₁ − b" in shown  # a value and two edges
    f.backward()
    x.data = 5
    assert "has changed" in texts(draw(f))[-1]


def test_several_backward_passes_do_not_add_up_in_the_picture():
    f = parse("g = 5 - 3x; f = g^2", x=1)
    for _ in range(3):
        f.backward()
    picture = draw(f)
    assert said(titled(picture.scene)["x"]) == ["x", "1", "∂ −12"]
    assert "x.grad holds −36" in texts(picture)[-1]


def test_several_results_share_one_picture():
    x = Value(2.0, "x")
    scene = draw([(x * x).named("a"), (3 * x).named("b")]).scene
    assert [said(s) for s in scene.shapes if s.role == "output"] == [
        ["a = x·x", "4"],
        ["b = 3x", "6"],
    ]


@pytest.mark.parametrize("view", ["neurons", "layers"])
def test_each_input_of_a_category_says_which_value_it_stands_for(view):
    columns = ["Usual way to work (is it bus?)", "Usual way to work (is it bicycle?)"]
    row = Example("row 1", [(column, "bus") for column in columns]).values([1.0, 0.0])
    shown = texts(draw(squared_error(MLP(2, [2, 1], seed=0)(row), 1.0), view))
    assert [x.partition("(")[2] for x in shown if "?)" in x] == ["is it bus?)", "is it bicycle?)"]


def test_a_wide_png_is_1600_pixels_across_unless_more_are_asked_for():
    picture = draw(two_two_one())
    with Image.open(BytesIO(picture.render("png"))) as image:
        assert 1550 < image.width < 1700
        assert image.convert("RGB").getpixel((2, 2)) == (255, 255, 255)
    picture.graph.attr(dpi="216")
    with Image.open(BytesIO(picture.render("png"))) as image:
        assert image.width == pytest.approx(3 * picture.scene.width, abs=6)


def test_a_row_of_data_brings_its_names():
    for view in ("neurons", "layers"):
        shown = " ".join(texts(draw(four_eight_three(), view)))
        for words in ("petal length", "4.8", "setosa", "true: versicolor", "predicted: virginica"):
            assert words in shown


def test_a_large_matrix_is_a_grid_of_colour_with_its_numbers_on_demand():
    model = MLP(4, [8, 1], seed=0)
    grid = titled(draw(squared_error(model([1, 2, 3, 4]), 0), "layers").scene)["W₁ (8 × 4)"]
    weights = [w.data for neuron in model.layers[0].neurons for w in neuron.w]
    shades = [label.shade for label in grid.labels if label.shade is not None]
    assert shades == pytest.approx([w / max(map(abs, weights)) for w in weights], abs=0.006)
    assert list(map(read, grid.tooltip.split(","))) == pytest.approx(weights, rel=6e-4)


def test_after_the_update_the_picture_has_the_new_weights_and_loss():
    model, loss = reference_network()
    walk = steps(loss, "neurons", lr=0.5)
    before, after = walk.scene(-2), walk.scene(-1)
    loss.backward()
    for p in model.parameters():
        p.data -= 0.5 * p.grad
    for scene in (before, after):
        shown = [read(said(shape)[0]) for shape in scene.shapes if shape.role == "parameter"]
        assert sorted(shown) == pytest.approx(sorted(p.data for p in model.parameters()), rel=6e-4)
    _, value, gradient = said(titled(after)["ℓ"])
    assert read(value) == pytest.approx(squared_error(model([1, 2]), 1).data, rel=6e-4)
    assert gradient == "∂ ?" and not any(wire.label and wire.label.text for wire in after.wires)


def test_the_neuron_in_hand_is_enlarged_with_its_weights():
    loss = four_eight_three()
    walk = steps(loss, "neurons")
    index = next(i for i, step in enumerate(walk) if "u₁,₃" in step.title and step.sums)
    scene = walk.scene(index)
    assert "u₁,₃" in titled(scene) and "u₁,₄" not in titled(scene)
    nodes = {node.label: node for node in topological_order(loss)}
    own = [nodes[name] for name in ("b1[3]", "W1[3,1]", "W1[3,2]", "W1[3,3]", "W1[3,4]")]
    shown = sorted((s for s in scene.shapes if s.role == "parameter"), key=lambda s: s.y)
    assert [read(said(s)[0]) for s in shown] == pytest.approx([w.data for w in own], rel=6e-4)


def test_a_blank_picture_gives_the_weights_and_no_answers():
    numbers = re.findall(r"−?[\d.]+", " ".join(texts(blank(two_two_one()))))
    given = ["1", "2", "1", "0.5", "−0.25", "0.1", "0.75", "0.5", "−0.2", "1", "−0.5", "0.25"]
    assert sorted(numbers) == sorted(given)
    assert all(said(shape) for shape in blank(three_four_two(), "neurons").scene.shapes)


@pytest.mark.parametrize("view", ["operations", "named", "neurons", "layers"])
def test_labels_are_shown_as_typed(view):
    picture = draw(sum(Value(1.0, label) for label in AWKWARD), view)
    assert set(AWKWARD) <= set(texts(picture))
    picture.graph.attr(bgcolor="ivory")  # now Graphviz paints it
    assert set(AWKWARD) <= set(texts(picture))


@pytest.mark.parametrize("make", [lambda: Value(1.0, "a<b") * 2, two_two_one, four_eight_three])
def test_every_format(tmp_path, make):
    picture = draw(make())
    starts = {"svg": b"<?xml", "png": b"\x89PNG", "pdf": b"%PDF", "dot": b"digraph"}
    for suffix, start in starts.items():
        assert picture.save(tmp_path / f"f.{suffix}").read_bytes().startswith(start)
    assert texts(picture)[1] in PdfReader(tmp_path / "f.pdf").pages[0].extract_text()
    with pytest.raises(ValueError, match=r"\.svg"):
        picture.save(tmp_path / "f.docx")


def test_the_graph_can_be_restyled():
    picture = draw(formula())
    picture.graph.attr(rankdir="TB")
    upright, usual = (Image.open(BytesIO(p.render("png"))) for p in (picture, draw(formula())))
    assert upright.height > 1.5 * usual.height
    picture = draw(two_two_one())
    picture.graph.attr(bgcolor="ivory")
    assert "ivory" in picture.source and b"ivory" in picture.render("svg")


def test_a_network_needs_no_graphviz_and_a_formula_says_that_it_does(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    dot_engine._pygraphviz.cache_clear()
    assert "u₂" in texts(draw(two_two_one()))
    picture = draw(parse("a_name_that_was_never_laid_out + 1", a_name_that_was_never_laid_out=1))
    assert picture.source.startswith("digraph")
    with pytest.raises(ImportError, match="pip install pygraphviz"):
        picture.render("svg")


def test_the_same_program_gives_the_same_text():
    code = (
        "import autograd, nn; y = nn.MLP(2, [3, 1])([1, 2]); y.backward();"
        "print(ascii([autograd.draw(y, 'operations').source, autograd.steps(y).html()]))"
    )
    assert len({subprocess.check_output([sys.executable, "-c", code]) for _ in range(2)}) == 1


def test_a_graph_too_large_names_the_view_to_use():
    with pytest.raises(ValueError, match='view="layers"'):
        draw(network([64, 32, 10], "softmax", cross_entropy), "neurons")
    x = Value(1.0, "x")
    with pytest.raises(ValueError, match='view="named"'):
        draw(sum(x * 1.0 for _ in range(5000)), "operations")


def test_batches_own_vectors_and_layers_used_twice():
    model = MLP(2, [3, 1], seed=0)
    assert "h (5 × 3)" in texts(draw(sum(squared_error(model([i, 1]), 0) for i in range(5))))
    own = draw(sum(v * v for v in vector("v", [1, 2, 3, 4])), "layers")
    assert said(titled(own.scene)["v"]) == ["v", "1", "2", "3", "4"]
    layer = Layer(3, 3, seed=0)
    twice = texts(draw(sum(layer(layer([1, 2, 3]))), "layers"))
    assert len({text for text in twice if re.fullmatch("h(⁽.⁾)?", text)}) == 2


def test_the_wiring_diagram_shows_weights_by_colour_and_width():
    wires = {wire.tooltip: wire for wire in draw(reference_network()[0]).scene.wires}
    assert wires["1"].thickness > wires["0.75"].thickness
    assert wires["0.5"].colour != wires["−0.5"].colour
    assert (wires["0.75"].source, wires["0.75"].target) == ("n0_0", "n1_1")
    assert "⋮" in texts(draw(MLP(784, [32, 10])))


def test_very_long_edges_are_refused():
    x = y = Value(1.0, "x")
    for i in range(300):
        y = (y.sin() + x).named(f"a{i}")
    with pytest.raises(ValueError, match="too long to lay out"):
        draw(y)
