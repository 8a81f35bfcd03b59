"""The kinds of exercise. Each draws its numbers, and says what to ask about them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import Any

from autograd import ops
from autograd.exercises.mistakes import MISTAKES, Diagnosis
from autograd.exercises.questions import Question, Work, gradient_of, new_weight, value_of
from autograd.formula.parse import evaluate, parse
from autograd.formula.tokens import FormulaError
from autograd.formula.write import to_text
from autograd.functions import dot, mean, softmax, vector
from autograd.graph import find
from autograd.support.notation import exact, pretty, short
from autograd.support.primitive import primitive
from autograd.value import Value, topological_order


@dataclass
class Draft:
    """One draw. `ask` makes the questions from `f`, or from a copy of it at other numbers."""

    prompt: list[str]
    f: Value
    ask: Callable[[Value], list[Question]]
    function: Callable[[Any], Any] | None = None  # for the student to run gradcheck on
    point: list[float] = field(default_factory=list)
    lr: float = 0.0  # if the exercise goes on to an update
    words: dict[str, float] = field(default_factory=dict)  # other names that an answer may use


_POINTS = (-2, -1.5, -1, -0.5, 0.5, 1, 1.5, 2, 3)
_WEIGHTS = [k / 10 for k in range(-15, 16) if abs(k) > 1 and abs(k) != 10]


def _given(f: Value) -> str:
    leaves = (node for node in topological_order(f) if not node.parents)
    return ",  ".join(f"{pretty(leaf.label)} = {exact(leaf.data)}" for leaf in leaves)


def _asking(values: str, gradients: str) -> Callable[[Value], list[Question]]:
    return lambda f: [
        *(value_of(f, label) for label in values.split()),
        *(gradient_of(f, label) for label in gradients.split()),
    ]


def _formula(rng: Random, inputs: str, *choices: list[str]) -> tuple[list[str], Value]:
    """One line from each list of choices, with a small number for each #."""
    text = re.sub("#", lambda _: str(rng.randint(2, 5)), "; ".join(map(rng.choice, choices)))
    f = parse(text, **{name: rng.choice(_POINTS) for name in inputs.split()})
    return [to_text(f), f"at {_given(f)}"], f


def chain(rng: Random) -> Draft:
    inner = ["g = # - #x", "g = #x^2 - #", "g = # - #x^3", "g = # - #exp(-0.5x)", "g = #/x - #"]
    outer = [
        "f = g^2",
        "f = g^3",
        "f = #g^2",
        "f = exp(0.#g)",
        "f = ln(g^2 + #)",
        "f = #/g",
        "f = sqrt(g)",
    ]
    return Draft(*_formula(rng, "x", inner, outer), _asking("g f", "g x"))


def paths(rng: Random) -> Draft:
    g = ["g = (# - #x)^2", "g = x*x", "g = # - #x"]
    h = ["h = (# + #x)^2", "h = #x^3", "h = exp(0.#x)", "h = # + #x"]
    f = ["f = #g + 0.5h", "f = g*h", "f = g^2 - #h", "f = g/h"]
    return Draft(*_formula(rng, "x", g, h, f), _asking("g h", "g h x"))


def gradient(rng: Random) -> Draft:
    g = ["g = #x1 - #x1x2", "g = #x1^2 - #x2", "g = x1x2 - #x2^2", "g = #x1/x2 - x2"]
    return Draft(
        *_formula(rng, "x1 x2", g, ["f = g^2", "f = #x1 + g^2", "f = g^3"]), _asking("g f", "x1 x2")
    )


def jacobian(rng: Random) -> Draft:
    u1 = ["u[1] = #x[1]x[2]", "u[1] = #x[1]^2 - #x[2]", "u[1] = #x[1] + x[2]^3"]
    u2 = ["u[2] = #x[1] - #x[2]^2", "u[2] = x[1]^2*x[2]", "u[2] = #x[1]/x[2]"]
    transpose = next(mistake for mistake in MISTAKES if mistake.name == "transpose missing")

    def column_sum(pairs: list[tuple[Question, float]], work: Work) -> list[float]:
        return [sum(work.get(entry.name, entry.value) * outer for entry, outer in pairs)]

    def ask(f: Value) -> list[Question]:
        entries = [gradient_of(find(f, f"u[{k}]"), f"x[{j}]") for k in (1, 2) for j in (1, 2)]
        for entry, mirror in (entries[1:3], entries[2:0:-1]):
            entry.slips.append(
                Diagnosis(transpose.name, f"This is {mirror.title}.", transpose.hint, mirror.value)
            )
        chained = _asking("", "x[1] x[2]")(f)
        for j, question in enumerate(chained):
            outer = [gradient_of(f, f"u[{k}]").value for k in (1, 2)]
            pairs = list(zip(entries[j::2], outer, strict=True))
            question.follows = partial(column_sum, pairs)
        return entries + chained

    return Draft(*_formula(rng, "x[1] x[2]", u1, u2, ["f = #u[1] - #u[2]", "f = u[1]u[2]"]), ask)


def _weights(rng: Random, *labels: str) -> list[Value]:
    return [Value(rng.choice(_WEIGHTS), label, role="parameter") for label in labels]


def _inputs(rng: Random) -> list[Value]:
    return vector("x", rng.sample([-2, -1.5, -0.5, 0.5, 1.5, 2, 3], 2))


def _neuron(rng: Random, x: list[Value], w: str, b: str, u: str, output: str) -> Value:
    *weights, bias = _weights(rng, w.format(1), w.format(2), b)
    level: Value = dot(weights, x, bias).named(u)
    return level.sigmoid().named(output)


def _squared_error(rng: Random, output: Value) -> Value:
    return ((Value(rng.randint(0, 1), "y", role="target") - output) ** 2).named("ℓ")


def neuron(rng: Random) -> Draft:
    f = _squared_error(rng, _neuron(rng, _inputs(rng), "w[{}]", "b", "u", "ŷ"))
    return Draft(
        ["u = w·x + b;  ŷ = σ(u);  ℓ = (y − ŷ)²", f"at {_given(f)}"],
        f,
        _asking("u ŷ", "ŷ b w[1] w[2]"),
    )


def network(rng: Random) -> Draft:
    x = _inputs(rng)
    h = [_neuron(rng, x, f"W1[{k},{{}}]", f"b1[{k}]", f"u1[{k}]", f"h[{k}]") for k in (1, 2)]
    f = _squared_error(rng, _neuron(rng, h, "w2[{}]", "b2", "u2", "ŷ"))
    prompt = [
        "u₁ = W₁x + b₁;  h = σ(u₁);  u₂ = w₂·h + b₂;  ŷ = σ(u₂);  ℓ = (y − ŷ)²",
        f"at {_given(f)}",
    ]
    return Draft(prompt, f, _asking("h[1] h[2] ŷ", "u2 w2[1] u1[1] W1[1,2] x[1]"))


def classification(rng: Random) -> Draft:
    u, k = vector("u", rng.sample([-1, -0.5, 0, 0.5, 1, 1.5, 2, 2.5], 3)), rng.randint(1, 3)
    f = (-ops.log(dot([j == k for j in (1, 2, 3)], vector("ŷ", softmax(u))))).named("ℓ")
    prompt = [
        f"ŷ = softmax(u);  ℓ = −log {pretty(f'ŷ[{k}]')}, with the natural logarithm",
        f"at {_given(f)}",
    ]
    return Draft(prompt, f, _asking("ŷ[1] ŷ[2] ŷ[3] ℓ", "u[1] u[2] u[3]"))


def update(rng: Random) -> Draft:
    (w1, w2), lr, errors = _weights(rng, "w1", "w2"), rng.choice([0.05, 0.1, 0.2]), []
    for i, x in enumerate(_inputs(rng), 1):
        output = dot([w2], [dot([w1], [x]).named(f"h[{i}]")]).named(f"ŷ[{i}]")
        errors.append((Value(rng.randint(-2, 2), f"y[{i}]", role="target") - output) ** 2)

    def ask(f: Value) -> list[Question]:
        gradients = [gradient_of(f, w, lr) for w in ("w2", "w1")]
        return [
            *_asking("ŷ[1] ŷ[2]", "")(f),
            *gradients,
            *(new_weight(f, w, lr) for w in ("w2", "w1")),
        ]

    f = mean(errors).named("ℓ")
    story = "For each of two examples, h = w₁·x and ŷ = w₂·h.  ℓ is the mean of (y − ŷ)²."
    return Draft(
        [story, f"Make one step of gradient descent at rate {lr}", f"at {_given(f)}"], f, ask, lr=lr
    )


# A function of z, its derivative, and a wrong derivative.
_RULES = [
    ("z^3", "3z^2", "3z"),
    ("1/(1 + z^2)", "-2z/(1 + z^2)^2", "-1/(1 + z^2)^2"),
    ("exp(-z/2)", "-exp(-z/2)/2", "exp(-z/2)/2"),
    ("ln(1 + z^2)", "2z/(1 + z^2)", "1/(1 + z^2)"),
    ("sqrt(4 + z^2)", "z/sqrt(4 + z^2)", "2z/sqrt(4 + z^2)"),
    ("z exp(z)", "(1 + z)exp(z)", "z exp(z)"),
    ("σ(z)", "σ(z)(1 - σ(z))", "z(1 - z)"),
    ("cos(2z)", "-2sin(2z)", "-sin(2z)"),
]


def _operation(name: str, value: str, slope: str) -> ops.Op:
    return primitive(
        name, lambda z: evaluate(value, {"z": z}), lambda z, _: evaluate(slope, {"z": z})
    )


def bug(rng: Random) -> Draft:
    rules, faulty, x = rng.sample(_RULES, 3), rng.randint(1, 3), rng.choice(_POINTS)
    prompt, shown, f = ["One of these three derivative rules is wrong."], [], Value(x, "x")
    for i, (name, label, (value, right, wrong)) in enumerate(
        zip("ABC", "abf", rules, strict=True), 1
    ):
        slope = wrong if i == faulty else right
        shown.append(_operation(name, value, slope))
        f = parse(value, z=f).named(label)
        written = [to_text(parse(text, z=1)) for text in (value, slope)]
        prompt.append(f"Rule {i}:  {name}(z) = {written[0]},  {name}′(z) = {written[1]}")
    prompt.append(f"a = A(x);  b = B(a);  f = C(b)  at x = {short(x)}")
    prompt.append(
        "Check the rules numerically. Give the wrong rule's number, and the true derivative."
    )

    def function(x: Any) -> Any:
        return shown[2](shown[1](shown[0](x)))

    def ask(f: Value) -> list[Question]:
        question, leaf = gradient_of(f, "x"), Value(find(f, "x").data)
        function(leaf).backward()
        kept = Diagnosis(
            "wrong rule kept",
            "This is what the rules give as written.",
            "Mend the wrong one first.",
            leaf.grad,
        )
        question.slips.append(kept)
        return [Question("rule", "rule", faulty), question]

    return Draft(prompt, f, ask, function, [x], words={"A": 1, "B": 2, "C": 3})


def from_formula(text: str, rng: Random) -> Draft:
    """A teacher's own formula. A letter that it gives no value is drawn."""
    point: dict[str, float] = {}
    while True:
        try:
            f = parse(text, **point)
            break
        except FormulaError as error:
            letters = re.findall(r"[^\W\d_][_0-9]*", error.missing)
            names = letters if len(letters) <= 2 else [error.missing]
            if not (names := [name for name in names if name not in point]):
                raise
            point |= {name: rng.choice([k / 10 for k in range(-20, 31) if k]) for name in names}
    if not f.parents:
        raise ValueError("This formula computes nothing to differentiate. Try '(5 - 3x)^2'.")
    nodes = topological_order(f.named(f.label or "f"))
    values = " ".join(node.label for node in nodes if node.label and node.parents)
    gradients = " ".join(
        node.label
        for node in sorted(nodes[:-1], key=lambda n: -n.birth * bool(n.parents))
        if node.label
    )
    units = ", in radians" * any(node.op in (ops.sin, ops.cos) for node in nodes)
    return Draft([to_text(f), f"at {_given(f)}{units}"], f, _asking(values, gradients))


KINDS: dict[str, Callable[[Random], Draft]] = {
    "chain": chain,
    "paths": paths,
    "gradient": gradient,
    "jacobian": jacobian,
    "neuron": neuron,
    "network": network,
    "softmax": classification,
    "update": update,
    "bug": bug,
}
