"""What the lab's pages are told, against the library's ordinary ways and against plain NumPy."""

import json
import math
import re
import runpy
from base64 import b64decode, b64encode

import numpy as np
import pytest
from read_back import as_typed, from_mathml

from autograd import exercise
from autograd.exercises.draws.kinds import KINDS
from autograd.support.notation import short
from nn import MLP, SGD, Adam, LinearDecay, binary_cross_entropy, fit, hinge, squared_error
from nn.app.lab import catalogue
from nn.app.lab.calls import answer
from nn.data.builtin import arrays

STORIES = {story["fields"]["story"]: story["fields"] for story in catalogue.STORIES}


def ask(call, fields):
    return json.loads(answer(json.dumps({"call": call, "fields": fields})))


def reply(call, fields):
    answered = ask(call, fields)
    assert "problem" not in answered, answered
    return answered["reply"]


def trained(fields, updates, at_once=10**6):
    """The page's own loop: each call starts from the state that the last one gave."""
    while True:
        more = min(at_once, updates - int(fields.get("updates", 0)))
        seen = reply("network.train", fields | {"more": str(more)})
        fields = {name: x for name, x in (fields | seen["state"]).items() if x is not None}
        if seen["diverged"] or int(fields["updates"]) == updates:
            return fields, seen


def least_loss(fields, updates):
    """The loss bounces, and where it is at any one update depends on the processor's rounding."""
    losses = []
    for tenth in range(1, 11):
        fields, seen = trained(fields, updates * tenth // 10)
        losses.append(seen["losses"][0])
    return min(losses)


def weights(fields):
    return np.array(fields["weights"].split(","), float)


# ---- Formula


@pytest.mark.parametrize("classic", catalogue.CLASSICS, ids=lambda classic: classic["title"])
def test_every_classic_plays(classic):
    shown = reply("formula.show", classic["fields"])
    assert "backward" in [step["kind"] for step in shown["steps"]["steps"]]
    assert reply("formula.derivatives", classic["fields"])


def test_each_derivative_has_its_formula_and_its_value():
    lines = reply("formula.derivatives", {"f": "x^3 y", "at.x": "2", "at.y": "1/2"})
    by_x, by_y = (as_typed(from_mathml(line)) for line in lines)
    assert by_x.startswith("∂f/∂x = 3x^{2}") and by_x.endswith("= 6")
    assert by_y == "∂f/∂y = x^{3} = 8"


def test_the_update_moves_the_parameters_alone():
    fields = {"f": "(w x - 1)^2", "at.w": "2", "at.x": "3", "learn.w": "1", "rate": "0.01"}
    assert reply("formula.show", fields)["updated"] == {"at.w": repr(2 - 0.01 * 30)}


def test_a_formula_with_no_value_still_has_its_letters():
    fields = {"f": "2 + ln(x - 1)", "at.x": "1"}
    assert [letter["name"] for letter in reply("formula.letters", fields)] == ["x"]
    problem = ask("formula.show", fields)["problem"]
    assert (problem["field"], problem["position"]) == ("f", 4)


@pytest.mark.parametrize(
    "formula", ["(x+1)/(x-1)", "sqrt(1-x^2)", "ln(x - 3)", "1/(x - y)", "ln(-x) + sqrt(y - 1)"]
)
def test_new_letters_start_where_the_formula_has_a_value(formula):
    letters = reply("check.letters", {"f": formula})
    point = reply("formula.show", {"f": formula})["point"]
    assert [float(letter["value"].replace("−", "-")) for letter in letters] == point
    assert (
        reply("check.judge", {"f": formula, "claim.x": "123"})["verdicts"][0]["verdict"] == "wrong"
    )


@pytest.mark.parametrize(
    ("values", "names", "slope"),
    [({"at.tab": "5"}, ["tab", "a"], 1), ({"at.t": "2", "at.a": "1", "at.b": "3"}, [*"tab"], 7)],
)
def test_the_values_in_a_link_settle_names_that_are_in_doubt(values, names, slope):
    fields = {"f": "tab + a"} | values
    assert [letter["name"] for letter in reply("formula.letters", fields)] == names
    by_a = reply("formula.derivatives", fields)[1]
    assert as_typed(from_mathml(by_a)).endswith(f"= {slope}")
    assert (
        reply("check.judge", fields | {"claim.a": str(slope)})["verdicts"][0]["verdict"]
        == "correct"
    )


def test_an_old_question_with_a_name_in_doubt_opens_but_cannot_be_typed():
    fields = {"kind": "formula", "f": "tab^2 + a", "seed": "1"}
    assert "∂f/∂tab" in [q["title"] for q in reply("practice.pose", fields)["questions"]]
    assert ask("practice.pose", fields | {"typed": "1"})["problem"]["field"] == "f"


def test_a_view_that_is_no_longer_on_offer_gives_way():
    assert reply("formula.steps", {"f": "x^2", "view": "layers"})["view"] == "operations"


@pytest.mark.parametrize(
    ("call", "fields", "field", "words"),
    [
        ("formula.show", {"f": "x+" * 400 + "x"}, "f", "600"),
        ("formula.show", {"f": "x+" * 200 + "x"}, "f", "operations"),
        ("formula.show", {"f": "(" * 200 + "x" + ")" * 200}, "f", ""),
        ("formula.letters", {"f": "+".join(f"x{i}" for i in range(17))}, "f", "16"),
        ("formula.show", {"f": "x", "at.x": "nan"}, "at.x", "not a number"),
        ("formula.show", {"f": "x", "at.x": "1e999"}, "at.x", "not a number"),
        ("formula.show", {"f": "x^2", "learn.x": "1", "rate": "-1"}, "rate", "from"),
        ("formula.show", {"f": "open('x')"}, "f", ""),
        ("check.judge", {"f": "x^2", "claim.x": "2x)"}, "claim.x", ""),
        ("network.look", STORIES["ring"] | {"hidden": "9"}, "hidden", "1 to 8"),
        ("network.look", STORIES["ring"] | {"hidden": "1," * 7}, "hidden", "6 hidden"),
        ("network.look", STORIES["ring"] | {"data": "pyproject.toml"}, "data", "circles"),
        ("network.look", STORIES["ring"] | {"batch": "2.5"}, "batch", "whole"),
        ("network.look", STORIES["ring"] | {"weights": "1,2"}, "weights", "25"),
        ("network.look", STORIES["xor"] | {"weights": "1,nan,2"}, "weights", "3"),
        ("network.steps", STORIES["ring"] | {"point": "401"}, "point", "400"),
        ("practice.pose", {"kind": "chain", "seed": "1e30"}, "seed", "whole"),
        ("practice.pose", {"kind": "formula", "f": "x+" * 200 + "x", "seed": "1"}, "f", "100"),
    ],
)
def test_a_refusal_names_its_field(call, fields, field, words):
    problem = ask(call, fields)["problem"]
    assert problem["field"] == field and words in problem["text"]


# ---- Network


@pytest.mark.parametrize(
    ("changes", "output", "loss", "optimizer"),
    [
        ({}, "sigmoid", binary_cross_entropy, lambda p: SGD(p, 0.1)),
        (
            {"loss": "hinge", "optimiser": "momentum", "batch": "32", "weight_decay": "0.01"},
            "linear",
            hinge,
            lambda p: SGD(p, 0.1, 0.9, weight_decay=0.01),
        ),
        (
            {"data": "wave", "loss": "squared error", "optimiser": "Adam", "decay": "2"},
            "linear",
            squared_error,
            lambda p: Adam(p, LinearDecay(0.1, 0.001, 50)),
        ),
    ],
)
def test_training_in_bursts_is_fit(changes, output, loss, optimizer):
    fields = STORIES["ring"] | changes
    X, y = arrays(fields["data"])
    y, batch = 2 * y - 1 if loss is hinge else y, int(fields["batch"])
    model = MLP(X.shape[1], [4, 2, 1], "tanh", output, seed=0)
    settings = {"batch_size": batch, "epochs": 3, "shuffle": False, "engine": "eager"}
    fit(model, X[:250], y[:250], loss=loss, optimizer=optimizer(model.parameters()), **settings)

    fields, seen = trained(fields, 3 * math.ceil(250 / batch), at_once=7)
    assert seen["epoch"] == 3
    assert weights(fields) == pytest.approx([p.data for p in model.parameters()], rel=1e-7)
    losses = [loss(model(x), target).data for x, target in zip(X, y.tolist(), strict=True)]
    assert seen["losses"] == pytest.approx([np.mean(losses[:250]), np.mean(losses[250:])])


def test_what_is_drawn_is_what_the_weights_give():
    fields = STORIES["xor"] | {"hidden": "1", "weights": "2,-1,0.5,-3,0.25"}
    seen, (X, y) = reply("network.look", fields), arrays("xor")

    def network(x1, x2):
        h = np.tanh(2 * x1 - x2 + 0.5)
        return h, 1 / (1 + np.exp(3 * h - 0.25))

    left, right, bottom, top = reply("network.plot", fields)["bounds"]
    h, p = network(*np.meshgrid(np.linspace(left, right, 41), np.linspace(top, bottom, 41)))
    assert seen["boundary"][0] == pytest.approx(2 * p.ravel() - 1, abs=1e-5)
    picture = np.frombuffer(b64decode(seen["pictures"][2]), np.int8) / 127
    assert picture == pytest.approx(h[::2, ::2].ravel(), abs=0.005)

    h, p = network(*X.T)
    assert seen["shown"]["test_right"] == f"{100 * ((p > 0.5) == y)[250:].mean():.3g}%"
    assert seen["wrong"] == np.flatnonzero((p > 0.5) != y).tolist()
    assert seen["worst"] == abs(p - y)[:250].argmax()
    first = ((p - y) * -3 * (1 - h**2)) ** 2 * ((X**2).sum(1) + 1)
    second = (p - y) ** 2 * (h**2 + 1)
    sizes = [np.sqrt(squares[:25].mean()) for squares in (first, second)]
    assert [layer["size"] for layer in seen["gradients"]] == pytest.approx(sizes)


def test_xor_needs_a_hidden_layer():
    assert float(trained(STORIES["xor"], 2500)[1]["shown"]["test_right"][:-1]) < 80
    assert trained(STORIES["xor"] | {"hidden": "4"}, 2500)[1]["shown"]["test_right"] == "100%"


def test_gradients_vanish_through_sigmoids_and_not_through_tanh():
    _, stuck = trained(STORIES["vanishing"], 1000)
    sizes = [layer["size"] for layer in stuck["gradients"]]
    assert sizes == sorted(sizes) and sizes[0] < sizes[-1] / 1000 and stuck["losses"][0] > 0.68
    assert least_loss(STORIES["vanishing"] | {"activation": "tanh"}, 1000) < 0.3


def test_relus_die_at_the_high_rate_alone():
    _, seen = trained(STORIES["dead"], 125)
    assert len(seen["dead"]) >= 3 and f"{len(seen['dead'])} dead ReLUs" in seen["shown"]["remark"]
    assert len(trained(STORIES["dead"] | {"rate": "0.02"}, 125)[1]["dead"]) <= 1


def test_divergence_stops_at_the_last_good_update_and_is_explained():
    fields, seen = trained(STORIES["rate"], 100)
    assert seen["diverged"] and "Lower the rate" in seen["shown"]["remark"]
    assert trained(STORIES["rate"], 100, at_once=1)[0] == fields
    assert abs(weights(fields)).max() < 1e6 < seen["losses"][0]
    assert reply("network.steps", fields | {"point": "1"})["steps"]


def test_the_cure_for_a_rate_too_high_never_lets_the_loss_rise():
    (story,) = (
        story["story"] for story in catalogue.STORIES if story["title"] == "A rate too high"
    )
    fields = STORIES["rate"] | {"rate": re.search(r"try ([\d.]+)", story)[1]}
    losses = [reply("network.look", fields)["losses"][0]]
    for updates in [*range(1, 30), *range(30, 3001, 30)]:
        fields, seen = trained(fields, updates)
        losses.append(seen["losses"][0])
    assert losses == sorted(losses, reverse=True) and losses[-1] < 0.1


@pytest.mark.parametrize("change", [{"activation": "softplus"}, {"weight.24": "40/3"}])
def test_a_change_by_hand_is_not_blamed_on_the_rate(change):
    fields, _ = trained(STORIES["ring"], 1000)
    fields |= change | {"weights": reply("network.weigh", fields | change)}
    changed = reply("network.look", fields)
    assert changed["losses"][0] > 2.1 and not changed["shown"]["remark"]
    assert not trained(fields, 1001)[1]["shown"]["remark"]


def test_the_point_to_step_through_has_the_largest_loss():
    fields, (X, y) = STORIES["xor"] | {"loss": "hinge", "weights": "5,1,-1"}, arrays("xor")
    losses = np.maximum(0, 1 - (2 * y - 1) * (X @ [5, 1] - 1))
    assert reply("network.look", fields)["worst"] == losses[:250].argmax()


def test_l1_adds_the_sign_of_each_weight_to_its_gradient():
    fields = STORIES["xor"] | {"weights": "0.5,-2,0", "rate": "0.1"}
    plain, penalised = (weights(trained(fields | {"l1": l1}, 1)[0]) for l1 in ("0", "0.3"))
    assert penalised - plain == pytest.approx([-0.03, 0.03, 0])


def test_with_three_classes_the_gradient_at_the_levels_is_the_error():
    fields = STORIES["classes"] | {"hidden": "", "weights": "1,0,0,0,1,0,0,0,0.5", "point": "2"}
    x1, x2, label = map(float, fields["points"].split(":")[1].split(","))
    p = np.exp([x1, x2, 0.5]) / np.exp([x1, x2, 0.5]).sum()
    steps = reply("network.steps", fields)["steps"]
    said = " ".join(words for step in steps for _, words in step["words"])
    assert all(f"Derivative: {short(error, 4)}." in said for error in p - np.eye(3)[int(label)])


def opened(text, **chosen):
    file = {"file": b64encode(text.encode()).decode(), "file_name": "mine.csv"}
    found = reply("network.read", file | chosen)
    return found, STORIES["ring"] | {"data": "file"} | found["fields"]


SIZES = "id;Größe;mass;kind\n" + "".join(
    f"p{i};{1 + i // 10},{i % 7};{900 + 31 * i % 200};{'abc'[i // 10]}\n" for i in range(30)
)


def test_a_file_is_read_as_a_table_is_and_scaled_by_its_training_rows():
    found, fields = opened(SIZES + "gap;;950;a\n")
    assert found["columns"] == ["id", "Größe", "mass", "kind"] and "30 of 31" in found["note"]
    plot = reply("network.plot", fields)
    assert plot["classes"] == ["a", "b", "c"] and plot["points"][11] == [2.4, 1041, 1]
    assert {plot["points"][i][2] for i in plot["test"]} == {0, 1, 2}
    training = np.delete(plot["points"], plot["test"], 0)
    x1 = (2.4 - training[:, 0].mean()) / training[:, 0].std()
    boxes = reply("network.steps", fields | {"point": "12"})["boxes"]
    assert f"Value: {short(x1, 4)}." in [box["words"] for box in boxes]


@pytest.mark.parametrize(
    ("text", "chosen", "words"),
    [
        (SIZES, {"target": "0"}, "2 to 4 classes"),
        (SIZES, {"across": "0"}, "mine.csv, line 2"),
        (SIZES, {"across": "2"}, "three different"),
        ("a,b,c\n" + "1,2,x\n3,4,y\n" * 501, {}, "1,002 rows"),
    ],
    ids=["classes", "words", "twice", "rows"],
)
def test_columns_that_will_not_do_are_refused_and_others_offered(text, chosen, words):
    found, _ = opened(text, **chosen)
    assert words in found["problem"] and found["columns"]


RUNS = {
    "first weights": lambda: STORIES["ring"],
    "own weights": lambda: STORIES["chain"] | {"batch": "50"},
    "hinge": lambda: STORIES["inputs"] | {"loss": "hinge", "noise": "20", "test": "0", "l1": ".01"},
    "curve": lambda: STORIES["curve"] | {"noise": "10", "inputs": "sin(3x)", "decay": "30"},
    "drawn": lambda: STORIES["classes"] | {"optimiser": "momentum", "weight_decay": "0.01"},
    "file": lambda: opened(SIZES)[1] | {"inputs": "x1 x2", "batch": "7"},
    "numbers": lambda: (
        opened(
            SIZES.replace(";a\n", ";1\n").replace(";b\n", ";2\n").replace(";c\n", ";4\n"),
            across="1",
            up="3",
            target="2",
        )[1]
        | {"loss": "squared error"}
    ),
}


@pytest.mark.parametrize("name", RUNS)
def test_the_saved_script_repeats_the_run_and_the_model_file_takes_the_data(name, tmp_path):
    fields, _ = trained(RUNS[name](), 31, at_once=9)
    if name in ("curve", "drawn"):
        fields, _ = trained(fields | {"rate": "0.05"}, 90)
    (tmp_path / "run.py").write_text(reply("network.save", fields | {"format": "py"}), "utf-8")
    left = runpy.run_path(tmp_path / "run.py")
    assert [p.data for p in left["model"].parameters()] == pytest.approx(weights(fields), rel=1e-6)

    (tmp_path / "model.json").write_text(reply("network.save", fields | {"format": "json"}))
    raw, expected = left["X"], left["model"].predict(left["X"])
    if fields["data"] == "file":
        points = np.array(left["points"])
        raw = np.column_stack([points[:, :2], points[:, 0] * points[:, 1]])[:, : raw.shape[1]]
        if name == "numbers":
            masses = points[left["train"], 2]
            expected = expected * masses.std() + masses.mean()
    assert MLP.load(tmp_path / "model.json").predict(raw) == pytest.approx(expected)


@pytest.mark.parametrize("activation", ["linear", "sigmoid", "relu", "softplus"])
@pytest.mark.parametrize("loss", ["cross-entropy", "hinge"])
def test_the_largest_weights_overflow_nothing(activation, loss):
    fields = STORIES["vanishing"] | {"activation": activation, "loss": loss}
    huge = ",".join(map(str, np.random.default_rng(0).choice([-9e5, 9e5], 117)))
    assert reply("network.train", fields | {"weights": huge, "more": "3"})["losses"][0] > 0


# ---- Check and Practice


def test_each_example_of_a_claim_gets_the_verdict_that_it_is_there_for():
    judged = [reply("check.judge", claim["fields"])["verdicts"] for claim in catalogue.CLAIMS]
    verdicts = [[found["verdict"] for found in each] for each in judged]
    assert verdicts == [
        ["wrong"],
        ["correct"],
        ["wrong"],
        ["wrong"],
        ["kink"],
        ["correct", "wrong"],
    ]
    assert "inner derivative" in judged[0][0]["sentences"][-1]
    assert "quotient rule" in judged[3][0]["sentences"][1]


@pytest.mark.parametrize(
    ("claim", "heading"),
    [("2", "correct at this point"), ("f'(x) = 4/2", "correct at this point"), ("2x", "correct")],
)
def test_a_right_number_is_not_passed_off_as_the_derivative(claim, heading):
    (verdict,) = reply("check.judge", {"f": "x^2", "claim.x": claim})["verdicts"]
    assert verdict["heading"] == f"∂f/∂x: {heading}"
    assert verdict["sentences"][0] == "At x = 1: claimed 2, measured 2."


@pytest.mark.parametrize("word", ["x2", "X", "t"])
def test_a_claim_in_another_letter_is_told_which_to_use(word):
    answered = json.dumps(ask("check.judge", {"f": "x^3", "claim.x": f"3{word}"}))
    assert f"The function has no {word}. Use x," in answered and "claim.x" in answered


def test_a_decimal_comma_is_read_unless_it_may_mark_thousands():
    for typed, number in {"1,5": 1.5, "-0,125": -0.125, "1e-3": 0.001, "pi/2": math.pi / 2}.items():
        assert reply("formula.show", {"f": "x^2", "at.x": typed})["point"] == [number]
    assert "problem" in ask("formula.show", {"f": "x^2", "at.x": "1,000"})


def test_a_step_that_overflows_is_left_off_the_curve():
    judged = reply("check.judge", {"f": "(x + 1)^1000", "claim.x": "2"})
    assert judged["verdicts"][0]["verdict"] == "wrong" and judged["curves"]


def test_a_letter_with_no_claim_is_passed_over():
    judged = reply("check.judge", {"f": "x^3 y", "at.x": "2", "claim.y": "x^3"})
    assert [found["heading"] for found in judged["verdicts"]] == ["∂f/∂y: correct"]


@pytest.mark.parametrize("kind", [*KINDS, "formula"])
def test_every_kind_is_posed_marked_and_solved(kind):
    fields = {"kind": kind, "seed": "3", "f": catalogue.OWN_FORMULA}
    solution = exercise(fields["f"] if kind == "formula" else kind, 3).solution
    assert len(reply("practice.pose", fields)["questions"]) == len(solution)
    answers = {f"answer.{i}": f"{x:.4g}" for i, x in enumerate(solution.values())}
    assert reply("practice.mark", fields | answers)["done"]
    spoilt = reply("practice.mark", fields | answers | {"answer.0": "123.4"})
    assert not spoilt["done"] and spoilt["marks"][0]["status"] == "wrong"
    assert reply("practice.steps", fields)["steps"]


@pytest.mark.parametrize(
    ("page", "fields"),
    [
        ("formula", catalogue.CLASSICS[0]["fields"]),
        ("network", STORIES["chain"]),
        ("check", catalogue.CLAIMS[0]["fields"]),
        ("practice", catalogue.EXERCISE | {"solved": "1"}),
    ],
)
def test_every_page_saves_in_every_format(page, fields):
    for format, sign in (("svg", "<svg"), ("tex", "{tikzpicture}"), ("html", "<!doctype html>")):
        assert sign in reply(f"{page}.save", fields | {"format": format})


def test_a_claim_that_holds_only_here_is_told_where_it_fails():
    (verdict,) = reply("check.judge", {"f": "ln|x|", "claim.x": "1/|x|"})["verdicts"]
    assert (verdict["verdict"], verdict["heading"]) == ("only here", "∂f/∂x: only here")
    assert verdict["sentences"][1].startswith("At x = −")


@pytest.mark.parametrize("formula", ["xye^z + x", "silu x", "h(x + 1)"])
def test_a_formula_whose_names_are_in_doubt_is_refused(formula):
    assert "problem" in ask("formula.show", {"f": formula})


@pytest.mark.parametrize(("kind", "start"), [("chain", "number"), ("formulas: chain", "formula")])
def test_practice_says_what_sort_of_answer_to_type(kind, start):
    assert reply("practice.pose", {"kind": kind, "seed": "1"})["advice"].startswith(
        f"Type a {start}"
    )


def test_a_plain_product_of_capitals_comes_with_the_way_to_matrices():
    def advice(formula, **fields):
        return reply("formula.show", {"f": formula} | fields)["advice"]

    assert "X ∈ ℝ^(m×n)" in advice("Y = XW + b") == advice("Y = XW + b", letters="1")
    assert not (advice("X ∈ ℝ^(m×n); Y = XW + b") or advice("y = w x + b"))
