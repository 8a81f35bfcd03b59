"""What the steps say, beyond being true: they say it as a teacher would."""

import re
from itertools import permutations

import pytest
from evaluator import check_picture, check_script
from pytest import approx
from random_graphs import random_graph

from autograd import Value, find, parse, softmax, vector
from autograd.explain.example import Example
from autograd.explain.remarks import for_picture
from autograd.explain.script import script
from autograd.explain.update import mark_parameters
from autograd.explain.views import View, choose_view
from autograd.support.notation import short
from autograd.typeset.text import text
from autograd.typeset.tree import Grid, hidden, walk
from nn import MLP, SGD, Adam, Layer, cross_entropy, softmax_cross_entropy, squared_error
from nn.reference import reference_network


def said(steps, hide=0):
    return [
        text(hidden(line, ("slope", "answer")[2 - hide :])) for step in steps for line in step.lines
    ]


def classifier_loss():
    return cross_entropy(MLP(4, [8, 3], "tanh", "softmax", seed=0)([0.1, 0.4, -0.6, 0.8]), 1)


def test_the_local_derivative_has_its_own_sign_only_where_it_needs_one():
    steps = script(parse("g = x^2; f = g x", x=2))
    assert said(steps[4:]) == [
        "∂f/∂g = x = 2",
        "(∂f/∂x)_local = g = 4",
        "∂f/∂x = (∂f/∂x)_local + … = 4 + …",
        "∂g/∂x = 2x = 2·2 = 4",
        "∂f/∂x = (∂f/∂x)_local + ∂f/∂g·∂g/∂x = 4 + 2·4 = 12",
        "∂f/∂x = 3x² = 12",
    ]
    assert ["“Local”" in step.note for step in steps] == [False] * 5 + [True, False]


def test_a_network_is_explained_without_noise():
    whole = repr(script(reference_network()[1], lr=0.5))
    assert not re.search(r"1 of 1|← 0|∂ℓ/∂ℓ·|velocity|local", whole)
    assert "∂ℓ/∂u₂ = ∂ℓ/∂ŷ·∂ŷ/∂u₂ = (−0.8207)·0.242 = −0.1986" in whole
    assert whole.count("Update") == 1


def test_a_network_in_vectors():
    lines = said(script(reference_network()[1], "layers"))
    starts = [
        "u₁ = W₁·x + b₁ =",
        "u₂ = w₂ᵀ·h + b₂ =",
        "∂ℓ/∂W₁ = ∂ℓ/∂u₁·xᵀ =",
        "∂ℓ/∂x = W₁ᵀ·∂ℓ/∂u₁ =",
    ]
    assert all(any(line.startswith(start) for line in lines) for start in starts)


@pytest.mark.parametrize("view", ["named", "layers"])
@pytest.mark.parametrize("named_output", [True, False])
def test_softmax_is_a_fraction_and_its_loss_gives_prediction_minus_target(view, named_output):
    u = vector("u", [2, 1, -1])
    loss = (
        cross_entropy(vector("ŷ", softmax(u)), 1) if named_output else softmax_cross_entropy(u, 1)
    )
    whole = repr(script(loss, view))
    assert "logsumexp" not in whole
    if view == "layers":
        assert "ŷ = exp(u)/Σⱼ exp(uⱼ) = [0.7054; 0.2595; 0.03512]" in whole
        assert "∂ℓ/∂u = ŷ − y = [0.7054; 0.2595; 0.03512] − [0; 1; 0]" in whole
    else:
        assert "ŷ₂ = exp(u₂)/(exp(u₁) + exp(u₂) + exp(u₃))" in whole
        assert "∂ℓ/∂u₂ = ŷ₂ − y₂ = 0.2595 − 1 = −0.7405" in whole


def test_twice_the_loss_is_not_taken_for_the_loss():
    u = vector("u", [2, 1, -1])
    assert "− y" not in repr(script(2 * cross_entropy(vector("ŷ", softmax(u)), 1), "layers"))


def test_names_are_made_distinct():
    layer, h = Layer(2, 2, seed=0), [1, 2]
    for _ in range(3):
        h = layer(h)
    view = View(squared_error(h, [0, 1]), "layers")
    assert [box.name for box in view.main_chain] == [
        "x",
        "u⁽¹⁾",
        "h⁽¹⁾",
        "u⁽²⁾",
        "h⁽²⁾",
        "u⁽³⁾",
        "h⁽³⁾",
        "ℓ",
    ]
    y = vector("y", [2 * x for x in vector("x", [1, 2])])
    assert "ℓ = (t₁ − y₁)² + (t₂ − y₂)²" in repr(script(squared_error(y, [1, 1])))
    assert "f = (a + b)·c" in repr(script(Value(1, "a + b") * Value(2, "c")))


def test_a_large_batch_becomes_matrices():
    model = MLP(2, [3, 2], bias=False, seed=0)
    loss = sum(squared_error(model([i, 1]), [0, 1]) for i in range(6))
    steps = script(loss.named("ℓ"), "layers")
    check_script(steps)
    shapes = {box.name: box.shape for box in steps.view.boxes}
    assert (shapes["h"], shapes["each ℓ"], shapes["ℓ"]) == ((6, 3), (6,), ())
    assert "u₁ = x·W₁ᵀ" in repr(steps) and "∂ℓ/∂W₁ = (∂ℓ/∂u₁)ᵀ·x" in repr(steps)


def test_no_number_of_a_vector_is_left_out():
    steps = script(classifier_loss(), "layers")
    step = next(step for step in steps if step.title == "Forward: h")
    (strip,) = (part for part in walk(step.lines[0]) if isinstance(part, Grid))
    assert text(
        strip
    ) == f"[{'; '.join(short(x, 4) for x in step.box.values)}]" and strip.shape == (8, 1)


@pytest.mark.parametrize(("by", "most"), [("edge", 200), ("neuron", 36), ("layer", 13)])
def test_every_pace_reaches_every_gradient(by, most):
    loss = classifier_loss()
    steps = script(loss, "neurons", by=by)
    check_script(steps)
    loss.backward()
    assert len(steps) <= most and steps[-1].gradients.keys() == steps.view.names.keys()
    assert all(g == approx(node.grad) for node, g in steps[-1].gradients.items())
    assert {box for step in steps for box in step.computed} == {
        box for box in steps.view.boxes if box.incoming
    }


def test_a_large_network_goes_by_neuron_and_offers_layers():
    steps = script(classifier_loss(), "neurons")
    assert steps.name == "neurons, by neuron"
    assert [other.name for other in steps.alternatives()] == [
        "neurons, by neuron",
        "neurons, by layer",
        "layers",
    ]


def test_a_change_of_view_keeps_the_place():
    loss = reference_network()[1]
    neurons, layers = script(loss, "neurons"), script(loss, "layers")
    places = dict(zip(neurons, layers.places_of(neurons), strict=True))
    assert [place.shown for place in neurons.places_of(neurons)] == list(range(len(neurons)))
    step = next(step for step in neurons if step.title == "Backward: u₁,₂ → W₁[2,1]")
    assert layers[places[step].shown].title == "Backward: u₁ → W₁"


def known(steps):
    return {fact for step in steps for fact in step.facts}


@pytest.mark.parametrize("seed", range(12))
def test_a_change_of_view_loses_no_result_and_gives_none_away(seed):
    several_paths = parse("g = (5 - 3x)^2; h = (2 + 3x)^3; f = 2g + 0.5h", x=1)
    f = [reference_network()[1], several_paths][seed] if seed < 2 else random_graph(seed)[0]
    for here, there in permutations(script(f).alternatives(), 2):
        for i, (shown, asked) in enumerate(there.places_of(here)):
            assert known(here[: i + 1]) & known(there) <= known(there[: shown + 1])
            assert known(here[i:]).isdisjoint(known(there[:asked]) - known(here[:i]))


@pytest.mark.parametrize(
    ("formula", "x", "words"),
    [
        ("abs(x)", 0, "abs has no derivative at 0. By convention, 0 is used."),
        ("3relu(x - 1)", 1, "relu has no derivative at 0. By convention, 0 is used."),
        ("max(x, 2 - x)", 1, "max has no derivative at a tie. By convention, each input gets ½."),
        ("min(x, x^2)", 1, "min has no derivative at a tie."),
        ("max(x, 2 - x)", 3, "max follows its larger input"),
        ("abs(x)", -2, "sign(u) is 1 where u > 0"),
    ],
)
def test_a_kink_is_called_one_and_a_choice_is_explained(formula, x, words):
    for steps in (script(parse(formula, x=x), "operations"), script(parse(formula, x=x), "named")):
        assert words in repr(steps) and "1 + sign" not in repr(steps)


def test_the_target_and_the_scaling_are_said():
    assert "y = [0; 1; 0]" in repr(script(classifier_loss())[0])
    (x,) = Example("row 1", [("height", "5.9")]).values([0.1133])
    assert "scaled or coded as in training" in script(2 * x)[0].note
    assert "gradient" not in repr(script(parse("x^2 y", x=1, y=2), forward="x"))


def test_predicting_asks_for_the_slope_and_then_the_answer():
    step = script(parse("g = 5 - 3x; f = g^2", x=1))[-1]
    assert step.reveals == 2
    assert said([step], hide=2) == ["∂g/∂x = ?", "∂f/∂x = ∂f/∂g·∂g/∂x = 4·? = ?", "∂f/∂x = ?"]
    assert said([step], hide=1)[:2] == ["∂g/∂x = −3", "∂f/∂x = ∂f/∂g·∂g/∂x = 4·(−3) = ?"]


@pytest.mark.parametrize("seed", range(24))
def test_a_hidden_answer_is_not_a_side_of_any_line(seed):
    for step in script(random_graph(seed)[0], "named"):
        if step.kind in ("forward", "backward"):
            answer = short(step.sums.get(step.box, step.box.values)[0], 4)
            sides = [side for line in said([step], hide=2) for side in line.split(" = ")]
            assert step.reveals and answer not in sides, step


@pytest.mark.parametrize("by", ["neuron", "layer"])
def test_a_line_does_not_give_away_the_answer_of_the_line_before(by):
    for step in script(classifier_loss(), by=by, digits=9):
        answers = [*step.sums.values(), *(box.values for box in step.computed)]
        shown = " ".join(said([step], hide=1))
        assert not [x for xs in answers for x in xs if x % 1 and short(abs(x), 9) in shown], step


def test_the_update_is_one_table_with_what_the_optimiser_remembers():
    model, loss = reference_network()

    def header(optimizer):
        steps = script(loss, optimizer=optimizer)
        check_script(steps)
        return [text(cell) for cell in steps[-2].lines[-1].rows[0][1:]]

    assert header(SGD(model.parameters(), 0.5)) == ["value", "∂ℓ/∂w", "new value"]
    assert "velocity" in header(SGD(model.parameters(), 0.5, momentum=0.9))
    assert len(header(Adam(model.parameters()))) == 5


def test_letters_can_be_parameters():
    f = parse("(w x + b - 1)^2", w=1, x=2, b=0.5)
    w, b = mark_parameters(f, ["w", "b"])
    last = script(f, lr=0.05)[-1]
    assert [last.data[w], last.data[b], last.data[f]] == approx([0.7, 0.35, 0.5625])
    assert (w.data, f.data) == (1, 2.25)
    with pytest.raises(ValueError, match="computed from others"):
        mark_parameters(parse("g = 2x; f = g^2", x=1), ["g"])


def test_forward_mode():
    f = parse("ln(a) + a b - sin(b)", a=2, b=5)
    steps = script(f, forward="a")
    check_script(steps)
    assert said(steps)[-1] == "∂f/∂a = 1/a + b = 5.5" and steps[-2].gradients[f] == 5.5
    assert len(steps[-1].lines[0].rows) == 1 + 7  # its header, and a row for each quantity
    with pytest.raises(ValueError, match="not computed from"):
        script(f, forward=Value(1.0))


def test_the_steps_of_a_formula_close_with_its_derivative():
    steps = script(parse("(5 - 3e^(-4x))^2", x=0.5))
    assert said(steps)[-1] == "∂f/∂x = 24·exp(−4x)·(5 − 3·exp(−4x)) = 14.92"


def test_a_picture_shows_one_pass_and_says_what_grad_holds():
    f = parse("g = 5 - 3x; f = g^2", x=1)
    assert for_picture(choose_view(f)) == (None, ["Gradients not computed yet: call backward()."])
    f.backward()
    assert for_picture(choose_view(f))[1] == []
    f.backward(), f.backward()
    gradients, (note,) = for_picture(choose_view(f))
    assert gradients[find(f, "x")] == -12 and "x.grad holds −36" in note


def test_merged_operations_are_mentioned():
    f = x = Value(0.5, "x")
    for _ in range(30):
        f = (f * x).tanh()
    assert "60 operations are merged into f" in script(f)[1].note
    assert "60 operations are merged into f" in for_picture(choose_view(f))[1][0]


def test_a_view_of_several_results():
    outputs = MLP(2, [3, 2], seed=0)([1, 2])
    view = choose_view(outputs, "layers")
    check_picture(view)
    assert [box.name for box in view.main_chain] == ["x", "u1", "h", "u2", "ŷ"]
    outputs[0].backward()
    gradients, notes = for_picture(view)
    assert [gradients[y] for y in outputs] == [1, 0] and notes == ["∂ is the gradient of ŷ₁."]


def test_a_row_of_data_brings_its_words():
    row = Example("pets, row 3", [("mass", "4 kg"), ("age", "7")], ["cat", "dog"], "cat", "dog")
    steps = script(cross_entropy(MLP(2, [2], output="softmax")(row.values([0.5, -1])), 0))
    check_script(steps)
    assert list(steps.view.captions.values()) == ["mass = 4 kg", "age = 7", "cat", "dog"]
    assert re.search(r"x₁ +mass +4 kg +0.5", repr(steps[0])) and "true: cat" in steps[0].note
    assert "predicted: dog" not in steps[0].note and "predicted: dog" in repr(steps)


def test_a_half_rounds_away_from_zero():
    assert [short(x) for x in (112.5, -0.1125, 1234.5, 0.0)] == ["113", "−0.113", "1235", "0"]


def test_the_closing_formula_has_the_digits_of_the_steps():
    assert said(script(parse("0.123456789 sin(2x)", x=0)))[-1] == "∂f/∂x = 0.2469 cos(2x) = 0.2469"


@pytest.mark.parametrize(
    ("formula", "point", "is_noise"),
    [
        ("u = a + b + c", {"a": -0.3, "b": 0.2, "c": 0.1}, True),
        ("u = tanh(a·b - c)", {"a": 0.1, "b": 3, "c": 0.3}, True),
        ("u = wᵀx", {"w": [0.1, 0.1, -0.3], "x": [1, 2, 1]}, True),
        ("u = a + b + c", {"a": -3e-17, "b": 2e-17, "c": 2e-17}, False),
        ("u = a + b + c", {"a": -0.5, "b": 0.25, "c": 0.25}, False),
    ],
)
def test_a_sum_that_is_0_by_hand_and_not_in_floats_says_so(formula, point, is_noise):
    f = parse(f"{formula}; f = u + 1", **point)
    said = [repr(script(f)), " ".join(for_picture(choose_view(f))[1])]
    assert ["In u, terms cancel" in words for words in said] == [is_noise] * 2


def test_a_one_hot_target_that_is_given_keeps_its_own_name():
    steps = script(parse("p = softmax(z); L = -Σ_k y_k ln p_k", z=[1, 2, 4], y=[0, 1, 0]), "layers")
    check_script(steps)
    assert "∂L/∂z = p − y = " in repr(steps) and "t = " not in repr(steps)


def test_a_subscript_that_is_typed_with_an_underscore_is_shown_as_one():
    assert "f = w₁·x₁₂ = " in repr(script(parse("w_1 x_12", w_1=2, x_12=3)))
