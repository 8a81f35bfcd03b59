import re

from pytest import approx
from reference_numbers import REFERENCE

from autograd.support.notation import pretty
from nn.app.cli.first_commands import _gradients
from nn.reference import reference_network


def columns(loss):
    _, *rows = _gradients(loss).rows
    return {name: [float(cell.replace("−", "-")) for cell in cells] for name, *cells in rows}


def test_every_row_has_its_value_its_gradient_and_a_finite_difference_found_without_it():
    _, loss = reference_network()
    before = columns(loss)
    loss.backward()
    after = columns(loss)
    assert len(after) == len(REFERENCE)
    for name, (value, gradient) in REFERENCE.items():
        assert before[pretty(name)] == approx([value, 0, gradient])
        assert after[pretty(name)] == approx([value, gradient, gradient])


def test_the_demo(retrograd, tmp_path):
    result = retrograd("demo", "--out", "here")
    assert (result.returncode, result.stderr) == (0, "")
    assert re.search(r"ŷ +0.58965088 +−0.82069824 +−0.82069824", result.stdout)
    assert float(re.search(r"test accuracy: ([\d.]+)%", result.stdout)[1]) >= 93
    assert "σ′(u₁)" in (tmp_path / "here/network.svg").read_text("utf-8")
