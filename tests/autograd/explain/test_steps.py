import os
import select
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import graph, points, programs
from pypdf import PdfReader
from pytest import approx

from autograd import (
    Value,
    dot,
    find,
    jacobians,
    parse,
    paths,
    steps,
    topological_order,
    vector,
    wrong_order,
)
from autograd.explain.formulas import Formulas
from autograd.explain.views import VIEWS, View
from autograd.typeset.text import text
from nn import MLP, SGD, Adam, cross_entropy, squared_error
from nn.reference import reference_network

SEVERAL_PATHS = "g = (5-3x)^2; h = (2+3x)^3; f = exp(2g + 0.5h)"


@given(programs, points, st.sampled_from(VIEWS))
def test_steps_and_paths_agree_with_backward(program, point, view):
    inputs, f = graph(program, point)
    last, found = steps(f, view)[-1], [paths(x, f, view) for x in inputs]
    assert not any(node.grad for node in topological_order(f))
    f.backward()
    assert all(g == approx(node.grad, abs=1e-11) for node, g in last.gradients.items())
    for x, its_paths in zip(inputs, found, strict=True):
        assert last.gradients.get(x, 0) == approx(x.grad, abs=1e-11)
        assert its_paths.total == approx(x.grad, abs=1e-11)
        if len(its_paths) < 2000:
            assert sum(path.product for path in its_paths) == approx(x.grad, abs=1e-11)


@given(programs, points, st.sampled_from(["operations", "named"]))
def test_each_printed_derivative_evaluates_to_the_number_on_its_edge(program, point, kind):
    view = View(graph(program, point)[1], kind)
    for link in view.links:
        if formula := Formulas(view).of_link(link):
            again = parse(text(formula), **{name: node.data for node, name in view.names.items()})
            assert again.data == approx(
                link.local, rel=2e-3, abs=2e-3
            )  # constants show four digits


@pytest.mark.parametrize("view", VIEWS)
def test_a_batch_through_softmax_in_every_view(view):
    model = MLP(2, [3, 3], "relu", "softmax", seed=0)
    loss = cross_entropy(model([1, 2]), 0) + cross_entropy(model([-1, 0.5]), 2)
    walkthrough = steps(loss, view)
    loss.backward()
    assert [walkthrough[-1].gradients[p] for p in model.parameters()] == approx(
        [p.grad for p in model.parameters()]
    )
    assert "<svg" not in walkthrough.html()  # pictures travel as escaped data


def test_a_backward_step_shows_its_working():
    f = parse(SEVERAL_PATHS, x=1)
    *_, earlier, first, second = steps(f)
    x = find(f, "x")
    assert [step.status(x) for step in (earlier, first, second)] == [
        "not reached",
        "partial",
        "final",
    ]
    assert (first.contribution, second.local, second.before) == ((1, 2), -12, first.after)
    assert "contribution 1 of 2" in first.title
    assert [text(line) for line in second.lines] == [
        "∂g/∂x = −6(5 − 3x) = −6(5 − 3·1) = −12",
        "∂f/∂x = ∂f/∂h·∂h/∂x + ∂f/∂g·∂g/∂x = 4.666e32 + 8.295e30·(−12) = 3.67e32",
        "∂f/∂x = exp(2(5 − 3x)² + 0.5(2 + 3x)³)·(−60 + 36x + 4.5(2 + 3x)²) = 3.67e32",
    ]


@pytest.mark.parametrize("make", [lambda ps: SGD(ps, 0.5, momentum=0.9), Adam])
def test_the_update_is_the_one_the_optimiser_then_makes(make):
    model, loss = reference_network()
    optimizer = make(model.parameters())
    loss.backward()
    optimizer.step()
    loss = squared_error(model([1, 2]), 1)
    walkthrough = steps(loss, optimizer=optimizer)
    assert sum("∂ℓ/∂u₂ is the error signal" in step.note for step in walkthrough) == 5
    loss.backward()
    optimizer.step()
    shown = [walkthrough[-2].data[p] for p in model.parameters()]
    assert shown == approx([p.data for p in model.parameters()])
    assert walkthrough[-1].data[loss] == approx(squared_error(model([1, 2]), 1).data)
    with pytest.raises(ValueError, match="Compute it again"):
        steps(loss)


def test_paths_are_counted_without_being_listed():
    x = f = Value(1.0)
    for _ in range(60):
        f = f + f
    found = paths(x, f)
    assert (len(found), found.total, found[2**59].product) == (2**60, 2.0**60, 1)
    assert "1,152,921,504,606,846,976 paths" in repr(found)
    assert len(paths(Value(1.0), f)) == 0
    with pytest.raises(ValueError, match="input first"):
        paths(f, x)


@given(programs, points)
def test_paths_come_largest_first_and_each_once(program, point):
    inputs, f = graph(program, point)
    found = paths(inputs[0], f, "named")[:300]
    sizes = [abs(path.product) for path in found]
    assert sizes == approx(sorted(sizes, reverse=True))
    assert len({path.nodes for path in found}) == len(found)


def test_paths_beyond_those_that_are_ranked_can_all_be_reached(monkeypatch):
    monkeypatch.setattr(sys.modules["autograd.explain.paths"], "MOST_RANKED", 5)
    x = f = Value(1.0)
    for k in (2, 3, 5, 7):
        f = f + k * f
    products = [path.product for path in paths(x, f)]
    assert products[:5] == [210, 105, 70, 42, 35]
    assert sorted(products) == [n for n in range(1, 211) if 210 % n == 0]


def test_jacobians_and_their_cost():
    rng = np.random.default_rng(0)
    m, n1, n2 = 5, 4, 3
    A, B = rng.normal(size=(n1, m)), rng.normal(size=(n2, n1))
    x = vector("x", range(m))
    v = vector("v", [dot(row, x) for row in A])
    u = vector("u", [dot(row, v) for row in B])
    chain = jacobians(dot([1, 2, 3], u))
    assert [j.name for j in chain] == ["∂v/∂x", "∂u/∂v", "∂f/∂u"]
    assert (np.array(chain[0].rows), np.array(chain[1].rows)) == (approx(A), approx(B))
    assert (chain.from_the_input, chain.from_the_output) == (m * n1 * n2 + m * n2, n1 * n2 + m * n1)


def test_the_wrong_order_is_explained():
    assert "h passed on 1 before" in repr(wrong_order(parse("h = x*x; f = h*h + h", x=3)))
    assert not wrong_order(parse("exp(3x)", x=1)).too_early


def test_frames_keep_one_layout_and_show_labels_as_typed(tmp_path):
    walkthrough = steps((Value(2.0, r"\nu") * Value(3.0, "a<b")).named("</script>"))
    files = walkthrough.save(tmp_path / "s.svg")
    assert [file.name for file in files] == [f"s-0{i}.svg" for i in range(1, 6)]
    trees = [ElementTree.parse(file).getroot() for file in files]
    outlines = {
        (tree.get("viewBox"), tree.find(".//*[@id='box1']/{*}rect").get("x")) for tree in trees
    }
    assert len(outlines) == 1
    assert {r"\nu", "a<b"} <= {e.text for e in trees[-1].iterfind(".//{*}text")}
    (slides,) = walkthrough.save(tmp_path / "s.pdf")
    assert (
        len(PdfReader(slides).pages) == 5
        and "</script>" in PdfReader(slides).pages[4].extract_text()
    )
    assert r"∂(</script>)/∂\nu" in repr(walkthrough)


def test_the_commands(retrograd, tmp_path):
    assert "contribution 2 of 2" in retrograd("steps", SEVERAL_PATHS, "--at", "x=1").stdout
    assert (
        "the sum of the products = −48"
        in retrograd("paths", "(5x1 - 3x1x2)^2", "--at", "x1=2,x2=1").stdout
    )
    retrograd("draw", "--network", "4-8-3", "-o", "n.dot")
    assert "(8 × 4)" in (tmp_path / "n.dot").read_text("utf-8")
    retrograd("steps", "--network", "2-2-1", "-o", "n.html")
    assert 10_000 < (tmp_path / "n.html").stat().st_size < 300_000
    failed = retrograd("draw", "x + y", "--at", "x=1")
    assert failed.returncode == 2 and "--at y=1" in failed.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_the_terminal_is_interactive_on_a_tty():
    import pty
    import subprocess

    ours, theirs = pty.openpty()
    code = "from autograd import *; steps((Value(3.0, '[red]x') ** 2)).play()"
    settings = os.environ | {"TERM": "xterm", "LINES": "30", "COLUMNS": "100"}
    process = subprocess.Popen(
        [sys.executable, "-c", code], stdin=theirs, stdout=theirs, env=settings
    )

    def press(key, expected):
        seen = b""
        while expected.encode() not in seen:
            os.write(ours, key)
            while select.select([ours], [], [], 0.5)[0]:
                seen += os.read(ours, 65536)
            assert process.poll() is None and len(seen) < 100_000, seen

    press(b"", "[red]x")
    press(b"p", "predicting")
    press(b" ", "= ?")
    press(b" ", "= 9")
    os.write(ours, b"q")
    assert process.wait(20) == 0
