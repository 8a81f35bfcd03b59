"""Exercises on neurons, losses and descent. The order of the random calls must not change."""

from collections.abc import Callable
from functools import reduce
from operator import add
from random import Random

from autograd import ops
from autograd.exercises.draws.draft import (
    Draft,
    as_math,
    asking,
    at,
    conventions,
    equals,
    equations,
    leaves,
)
from autograd.exercises.marking.working import Entry, Route, backpropagation
from autograd.exercises.questions import Gradient, NewWeight, Quantity, Question
from autograd.functions import Scalar, dot, mean, softmax, vector
from autograd.graph import find
from autograd.support.language import tr
from autograd.support.notation import exact
from autograd.typeset.tree import Line, Minus, call, name, row, tr_line
from autograd.value import Value

_WEIGHTS = [k / 10 for k in range(-15, 16) if abs(k) > 1 and abs(k) != 10]


def _weights(rng: Random, *labels: str) -> list[Value]:
    return [Value(rng.choice(_WEIGHTS), label, role="parameter") for label in labels]


def _inputs(rng: Random) -> list[Value]:
    return vector("x", rng.sample([-2, -1.5, -0.5, 0.5, 1.5, 2, 3], 2))


def _level(rng: Random, x: list[Value], w: str, b: str, u: str) -> Value:
    *weights, bias = _weights(rng, w.format(1), w.format(2), b)
    level: Value = dot(weights, x, bias).named(u)
    return level


def _hidden_layer(rng: Random, activation: Callable[[Value], Value]) -> list[Value]:
    x = _inputs(rng)
    return [
        activation(_level(rng, x, f"W1[{k},{{}}]", f"b1[{k}]", f"u1[{k}]")).named(f"h[{k}]")
        for k in (1, 2)
    ]


def _squared_error(y: float, output: Value) -> Value:
    return ((Value(y, "y", role="target") - output) ** 2).named("ℓ")


def neuron(rng: Random) -> Draft:
    output = _level(rng, _inputs(rng), "w[{}]", "b", "u").sigmoid().named("ŷ")
    f = _squared_error(rng.randint(0, 1), output)
    formulas = "u = w1*x1 + w2*x2 + b; ŷ = σ(u); ℓ = (y - ŷ)^2"
    return Draft(
        f,
        asking(["u", "ŷ"], ["ŷ", "b", "w[1]", "w[2]"]),
        lambda: [equations(formulas), at(leaves(f)), *conventions(f)],
    )


def network(rng: Random) -> Draft:
    output = _level(rng, _hidden_layer(rng, ops.sigmoid), "w2[{}]", "b2", "u2").sigmoid().named("ŷ")
    f = _squared_error(rng.randint(0, 1), output)
    return Draft(
        f,
        asking(["h[1]", "h[2]", "ŷ"], ["u2", "w2[1]", "u1[1]", "W1[1,2]", "x[1]"]),
        lambda: _two_layers(f, "h = σ(u1); u2 = w2*h + b2; ŷ = σ(u2)"),
    )


def relu(rng: Random) -> Draft:
    output = _level(rng, _hidden_layer(rng, ops.relu), "w2[{}]", "b2", "ŷ")
    f = _squared_error(rng.randint(-2, 3), output)
    if not (find(f, "h[1]").data or find(f, "h[2]").data):
        return relu(rng)  # with both units dead, there is nothing to work out
    return Draft(
        f,
        asking(["u1[1]", "u1[2]", "ŷ"], ["ŷ", "w2[1]", "u1[1]", "W1[2,1]", "x[1]"]),
        lambda: _two_layers(f, "h = relu(u1); ŷ = w2*h + b2"),
        has_dead_units=True,
    )


def _two_layers(f: Value, formulas: str) -> list[Line]:
    number = {leaf.label: leaf.data for leaf in leaves(f)}
    columns = {x: equals(x, [[number[f"{x}[{k}]"]] for k in (1, 2)]) for x in ("x", "b1", "w2")}
    weights = equals("W1", [[number[f"W1[{k},{j}]"] for j in (1, 2)] for k in (1, 2)])
    given = [columns["x"], weights, columns["b1"], columns["w2"]]
    given += [equals(x, number[x]) for x in ("b2", "y")]
    indices = tr_line(
        "{entry} is entry 2 of {vector}, and {weight} is row 1, column 2 of {matrix}.",
        entry=name("u1[2]"),
        vector=name("u1"),
        weight=name("W1[1,2]"),
        matrix=name("W1"),
    )
    return [
        equations(f"u1 = W1*x + b1; {formulas}; ℓ = (y - ŷ)^2"),
        at(given),
        [*conventions(f)[0], " ", *indices],
    ]


def classification(rng: Random) -> Draft:
    u, k = vector("u", rng.sample([-1, -0.5, 0, 0.5, 1, 1.5, 2, 2.5], 3)), rng.randint(1, 3)
    f = (-ops.log(dot([j == k for j in (1, 2, 3)], vector("ŷ", softmax(u))))).named("ℓ")

    def statement() -> list[Line]:
        total = as_math("S = exp(u1) + exp(u2) + exp(u3)")
        loss = row(name("ℓ"), "=", Minus(), call("ln", name(f"ŷ[{k}]")))
        return [
            [row(name("ŷ"), "=", call("softmax", name("u"))), "; ", loss],
            at(u),
            [
                *tr_line(
                    "{first} and so on, where {total}.",
                    first=as_math("ŷ1 = exp(u1)/S"),
                    total=total,
                ),
                " ",
                *conventions(f)[0],
            ],
        ]

    ask = asking(["ŷ[1]", "ŷ[2]", "ŷ[3]", "ℓ"], ["u[1]", "u[2]", "u[3]"])
    return Draft(f, ask, statement, lambda _: [_softmax_route(u, k, s) for s in (False, True)])


def _softmax_route(given: list[Value], k: int, by_short_cuts: bool) -> Route:
    """The gradient is ŷ − y. The short cuts are ŷ₃ = 1 − ŷ₁ − ŷ₂, and ℓ from the scores."""
    route = Route()
    u = [route.quantity(score.label, Value(score.data)) for score in given]
    powers = [score.exp() for score in u]
    total = route.quantity("S", reduce(add, powers))
    p = [power / total for power in powers]
    if by_short_cuts:
        p[2] = 1 - p[0] - p[1]
    for j, probability in enumerate(p, 1):
        route.quantity(f"ŷ[{j}]", probability)
    route.quantity("ℓ", total.log() - u[k - 1] if by_short_cuts else -p[k - 1].log())
    sign = Value(1.0)  # a slip here is y − ŷ throughout
    for j, probability in enumerate(p, 1):
        error: Scalar = probability - float(j == k)
        route.derivative("ℓ", f"u[{j}]", sign * error if by_short_cuts else error)
    return route


def update(rng: Random) -> Draft:
    (w1, w2), lr, errors = _weights(rng, "w1", "w2"), rng.choice([0.05, 0.1, 0.2]), []
    for i, x in enumerate(_inputs(rng), 1):
        output = dot([w2], [dot([w1], [x]).named(f"h[{i}]")]).named(f"ŷ[{i}]")
        errors.append((Value(rng.randint(-2, 2), f"y[{i}]", role="target") - output) ** 2)
    f = mean(errors).named("ℓ")

    def ask(f: Value) -> list[Question]:
        gradients = [Gradient(f, w, lr) for w in ("w2", "w1")]
        outputs = [Quantity(f, f"ŷ[{i}]") for i in (1, 2)]
        return [*outputs, *gradients, *(NewWeight(gradient, lr) for gradient in gradients)]

    def routes(f: Value) -> list[Route]:
        found = backpropagation(f)
        for route in found:
            for w in ("w2", "w1"):
                stepped = route[w].node - lr * route[f"∂ℓ/∂{w}"].node
                route[f"new {w}"] = Entry(stepped, NewWeight.heading(w))
        return found

    def statement() -> list[Line]:
        h, output = as_math("h = w1*x"), as_math("ŷ = w2*h")
        loss = as_math("ℓ = ((y1 - ŷ1)^2 + (y2 - ŷ2)^2)/2")
        return [
            tr_line(
                "For each of two examples, {h} and {output}. The mean loss is {loss}.",
                h=h,
                output=output,
                loss=loss,
            ),
            [tr("Make one step of gradient descent at rate {rate}", rate=exact(lr))],
            at(leaves(f)),
        ]

    return Draft(f, ask, statement, routes, lr=lr)
