"""draw, steps and paths, from the command line."""

import re
from pathlib import Path

import pytest
from in_process import command
from typer.main import get_command

from nn import MLP
from nn.app.cli import app

BOOK = (
    "--network 2-2-2 --at x1=0.05,x2=0.10,y1=0.01,y2=0.99 --biases 0.35,0.60 --lr 0.5 --digits 9 "
    "--weights 0.15,0.20,0.25,0.30,0.40,0.45,0.50,0.55 --loss half_squared_error"
)


@pytest.fixture(autouse=True)
def in_a_folder_with_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    MLP(2, [2, 1], seed=0).save("m.json")


def printed(line):
    result = command(*line.split())
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("view", ["neurons", "layers"])
def test_the_well_known_example(view):
    out = printed(f"steps {BOOK} --view {view}")
    assert "= 0.298371109\n" in out
    assert re.search(r"W₁\[1,1\] +0.15 +0.000438567734 +0.149780716\n", out)


def test_biases_for_each_neuron_or_none():
    given = "steps --network 1-2-1 --weights 1,2,3,4 --at x=1 --view layers --biases"
    assert "b₁ = [5; 6]" in printed(f"{given} 5,6,7")
    assert "u₁ = W₁·x = " in printed(f"{given} none")


def test_forward_mode_and_parameters():
    assert "∂f/∂a = 1/a + b = 5.5" in printed("steps ln(a)+a*b-sin(b) --at a=2,b=5 --forward a")
    assert "f = 1 → 0.25" in printed("steps (w*x-1)^2 --at w=2,x=1 --parameters w --lr 0.25")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("steps x^2 --at x=1 --lr 0.1", "--lr has nothing to update"),
        ("steps x^2 --at x=1 --row 2", "--row"),
        ("steps x^2 --at x=1 --sheet 2", "--sheet"),
        ("steps x^2 --at x=1 --seed 2", "--seed"),
        ("draw x^2 --at x=1 --activation relu", "--activation"),
        ("paths x^2 --at x=1 --loss hinge", "--loss"),
        ("steps x^2 --at x=1,z=2", "has no z"),
        ("steps x^2 --at x=1 --parameters w", "No quantity is named w"),
        ("steps x^2 --at x=1 --parameters x --forward x", "--parameters"),
        ("steps x^2 --at x=1 --by layer --view operations", "no layers"),
        ("steps m.json --data iris --at x1=1", "--at cannot go with --data"),
        ("steps m.json --at x1=1 --output tanh", "--output"),
        ("steps m.json", "needs an example"),
        ("steps --network 2-2-1 --data iris", "--data is for a saved model"),
        ("steps --network 2-2-1 --parameters x1", "--parameters"),
        ("steps --network 2-2-1 --forward x1 --lr 1", "--lr"),
        ("steps --network 2-2-1 --forward x", "is a vector"),
        ("steps --network 2-2-1 --lr -1", "at least 0"),
        ("steps --network 2-1 --activation relu", "there are none"),
        ("steps --network 2-1 --weights 1,2 --biases 0 --seed 1", "--seed"),
        ("steps --network 2-1 --weights 1,2", "--biases none"),
        ("steps --network 2-1 --weights 1,2,3 --biases 0", "has 2 weights"),
        ("steps --network 2-1 --weights 1,two --biases 0", "takes numbers"),
        ("steps --network 2-2-2 --biases 1,2,3", "one for each layer (2)"),
        ("steps --network 2-2 --at y1=1", "all of y1 to y2"),
        ("steps --network 2-2 --loss cubic", "There is no loss"),
        ("draw --network 2-2-1 --view wires --at x1=3", "--at has no effect"),
    ],
)
def test_no_option_is_ignored(line, words):
    result = command(*line.split())
    assert result.returncode == 2 and words in result.stderr, result.stderr


@pytest.mark.parametrize("start", ["u1,2", "u₁,₂", "u1[2]", "u_{1,2}"])
def test_a_name_is_taken_as_the_picture_writes_it(start):
    out = printed(f"paths --network 2-2-1 --from {start}")
    assert "∂ℓ/∂u₁,₂ = the sum of the products = 0.01434" in out


def test_the_paths_of_a_vector_are_those_of_each_member_and_all_can_be_listed():
    out = printed("paths --network 4-8-3 --output softmax --from x --most 72")
    assert out.count("72 paths from") == 4 and out.count(" → ℓ") == 4 * 72


def test_a_page_of_paths_is_whole():
    printed("paths --network 2-2-1 -o p.html")
    page = Path("p.html").read_text("utf-8")
    assert "<style>" in page and page.count("<table") == 2 and page.endswith("</html>\n")


def test_the_wires_of_a_saved_model_need_no_example():
    printed("draw m.json --view wires -o w.svg")
    assert "<svg" in Path("w.svg").read_text("utf-8")


def test_a_row_of_a_table_is_shown_and_the_table_is_never_overwritten():
    table = "mass;pet\n" + "".join(f"{i},5;{'cat' if i < 10 else 'dog'}\n" for i in range(20))
    Path("d.txt").write_text(table, "utf-8")
    printed("train d.txt --epochs 1 --save pets.json")
    out = printed("steps pets.json --data d.txt --row 13 --decimal ,")
    assert re.search(r"x +mass +12,5", out) and "true: dog; predicted: " in out
    result = command("steps", "pets.json", "--data", "d.txt", "--row", 1, "-o", "d.txt")
    assert result.returncode == 2 and Path("d.txt").read_text("utf-8") == table


def test_a_formula_may_start_with_a_minus():
    assert "∂f/∂p = −1/p" in printed("derive -ln(p)") == printed("derive --by p -ln(p)")
    assert "correct" in printed("check -h^2 --at h=-1 --claim -2h")
    printed("draw -tanh(x) -of.svg")
    assert "−tanh" in Path("f.svg").read_text("utf-8")
    assert "Usage" in printed("derive -h")


@pytest.mark.parametrize(("typed", "rate"), [("0,1", 0.1), ("1/4", 0.25), ("1e-3", 0.001)])
def test_a_rate_is_read_as_in_the_lab(typed, rate):
    printed(f"steps w^2 --at w=1 --parameters w --lr {typed} -o s.txt")
    assert f"f = 1 → {(1 - 2 * rate) ** 2:.3g}\n" in Path("s.txt").read_text("utf-8")


def test_every_real_option_names_the_mistake_and_the_fix():
    found = []
    for name, each in get_command(app).commands.items():
        assert "float" not in command(name, "--help").stdout.lower()
        for option in each.params:
            if option.metavar == "NUMBER":
                found.append(flag := option.opts[0])
                said = command(name, "x", flag, "1,000")
                assert said.returncode == 2 and f"{flag}: '1,000' is not a number" in said.stderr
    assert {"--lr", "--timeout", "--test-share", "--momentum"} <= set(found)
    assert "entre 0,1 et" in command("check-layers", "x", "--timeout", 0, "--lang", "fr").stderr
