import itertools
import json
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from pypdf import PdfReader

from autograd import Value, draw, parse, vector
from autograd.render.picture import load, render
from nn import MLP, Layer, cross_entropy, softmax_cross_entropy, squared_error
from nn.support.reference import reference_network

SEVERAL_PATHS = "g = (5-3x)^2; h = (2+3x)^3; u = 2g + 0.5h; f = exp(u)"
AWKWARD = ["a<b", "w_{1}", r"\nu", r"\N\G", "</script>", 'q"&amp;', "[red]x", "{a|b}", "$5"]


def texts(picture):
    return [e.text for e in ElementTree.fromstring(picture.render("svg")).iterfind(".//{*}text")]


def layout(picture):
    return json.loads(render(load(picture.source), "json", "dot"))


def words(item):
    return [op["text"] for op in item.get("_ldraw_", []) if op["op"] == "T"]


def network(sizes, output, loss):
    model = MLP(sizes[0], sizes[1:], "sigmoid", output, seed=0)
    return loss(model([0.1] * sizes[0]), [1] + [0] * (sizes[-1] - 1))


def test_the_layers_view_is_one_straight_line_with_jacobians():
    drawn = layout(draw(reference_network()[1], "layers"))
    boxes = {words(o)[0].split()[0]: o for o in drawn["objects"] if "pos" in o}
    chain = [boxes[name] for name in ["x", "u₁", "h", "u₂", "ŷ", "ℓ"]]
    assert len({box["pos"].split(",")[1] for box in chain}) == 1
    labels = {(edge["tail"], edge["head"]): words(edge) for edge in drawn["edges"]}
    on_chain = [labels[a["_gvid"], b["_gvid"]][0] for a, b in itertools.pairwise(chain)]
    assert on_chain == ["W₁ᵀ", "σ′(u₁)", "w₂", "σ′(u₂)", "−2(y − ŷ)"]


def test_the_named_view_has_formulas_and_composite_derivatives():
    f = parse(SEVERAL_PATHS, x=1)
    f.backward()
    assert {"g = (5 − 3x)²", "u = 2g + 0.5h", "−12", "225", "∂ 3.67e32"} <= set(texts(draw(f)))


@pytest.mark.parametrize("computed", [True, False])
@pytest.mark.parametrize(
    "make",
    [
        lambda: parse(SEVERAL_PATHS, x=1),
        lambda: reference_network()[1],
        lambda: network([4, 8, 3], "sigmoid", squared_error),
        lambda: network([4, 8, 3], "softmax", squared_error),
        lambda: network([4, 8, 3], "linear", softmax_cross_entropy),
        lambda: network([784, 32, 10], "softmax", cross_entropy),
    ],
)
def test_fit_for_a_slide(make, computed):
    root = make()
    if computed:
        root.backward()
    picture = draw(root)
    svg = picture.render("svg").decode()
    width, height = map(float, re.search(r'width="(\d+)pt" height="(\d+)pt"', svg).groups())
    smallest = min(map(float, re.findall(r'font-size="([\d.]+)"', svg)))
    assert smallest * min(960 / width, 540 / height) >= 18

    drawn, areas = layout(picture), []
    for box in (o for o in drawn["objects"] if "pos" in o):
        x, y = map(float, box["pos"].split(","))
        areas.append((x, y, 36 * float(box["width"]), 36 * float(box["height"])))
    for op in (op for edge in drawn["edges"] for op in edge.get("_ldraw_", []) if op["op"] == "T"):
        areas.append((op["pt"][0] + op["width"] / 2, op["pt"][1] + 4, op["width"] / 2, 7))
    for a, b in itertools.combinations(areas, 2):
        assert abs(a[0] - b[0]) >= a[2] + b[2] or abs(a[1] - b[1]) >= a[3] + b[3]


def test_pictures_are_honest():
    x, b = Value(2e-6, "x"), Value(1.0, "b")
    f = x * x - b
    shown = texts(draw(f))
    assert "not computed" in shown[0] and not any("∂" in text for text in shown)
    assert shown.count("2e−6") == 3 and "f = v₁ − b" in shown  # a value and two edges
    f.backward()
    x.data = 5
    assert "has changed" in texts(draw(f))[0]


@pytest.mark.parametrize("view", ["operations", "named", "neurons", "layers"])
def test_labels_are_shown_as_typed(view):
    picture = draw(sum(Value(1.0, label) for label in AWKWARD), view)
    assert set(AWKWARD) <= set(texts(picture))


def test_every_format(tmp_path):
    picture = draw(Value(1.0, "a<b") * 2)
    starts = {"svg": b"<?xml", "png": b"\x89PNG", "pdf": b"%PDF", "dot": b"digraph"}
    for suffix, start in starts.items():
        assert picture.save(tmp_path / f"f.{suffix}").read_bytes().startswith(start)
    assert "a<b" in PdfReader(tmp_path / "f.pdf").pages[0].extract_text()
    with pytest.raises(ValueError, match=r"\.svg"):
        picture.save(tmp_path / "f.docx")


def test_the_same_program_gives_the_same_text():
    code = (
        "import autograd, nn; y = nn.MLP(2, [3, 1])([1, 2]); y.backward();"
        "print(ascii(autograd.draw(y, 'operations').source))"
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
    assert "(5 × 3)" in texts(draw(sum(squared_error(model([i, 1]), 0) for i in range(5))))
    assert "(4)" in texts(draw(sum(v * v for v in vector("v", [1, 2, 3, 4])), "layers"))
    layer = Layer(3, 3, seed=0)
    assert texts(draw(sum(layer(layer([1, 2, 3]))), "layers")).count("h⁽²⁾") == 1


def test_the_wiring_diagram_shows_weights_by_colour_and_width():
    wires = {edge["tooltip"]: edge for edge in layout(draw(reference_network()[0]))["edges"]}
    assert float(wires["1"]["penwidth"]) > float(wires["0.75"]["penwidth"])
    assert wires["0.5"]["color"] != wires["−0.5"]["color"]
    assert "⋮" in texts(draw(MLP(784, [32, 10])))


def test_the_neurons_of_a_dense_layer_stand_in_order():
    loss = squared_error(MLP(3, [4, 1], seed=0)([1, 2, 3]), 1)
    svg = draw(loss, "neurons").render("svg").decode()
    heights = [float(re.search(rf'y="([-\d.]+)"[^>]*>h{k}<', svg)[1]) for k in "₁₂₃₄"]
    assert heights == sorted(set(heights))


def test_very_long_edges_are_refused():
    x = y = Value(1.0, "x")
    for i in range(300):
        y = (y.sin() + x).named(f"a{i}")
    with pytest.raises(ValueError, match="too long to lay out"):
        draw(y)
