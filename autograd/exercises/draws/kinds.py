"""The kinds of exercise. In each, the order of the random calls must never change."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial, reduce
from operator import add
from random import Random
from typing import Any, NamedTuple

from autograd import ops
from autograd.exercises.draws.draft import (
    Draft,
    as_math,
    as_typed,
    asking,
    at,
    conventions,
    equals,
    equations,
    given_arrays,
    leaves,
)
from autograd.exercises.marking.working import Entry, Route, backpropagation
from autograd.exercises.mistakes.matrices import LAYOUT, MEAN_FOR_SUM, WRONG_AXIS
from autograd.exercises.mistakes.networks import transpose_missing
from autograd.exercises.mistakes.table import MISTAKES, Diagnosis
from autograd.exercises.questions import Gradient, NewWeight, Quantity, Question
from autograd.formula.algebra.derivative import COMPACT, as_read
from autograd.formula.algebra.printer import Printer
from autograd.formula.expansion import as_given, small_sizes
from autograd.formula.in_letters import class_targets, letters_of, remarks_on
from autograd.formula.parse import evaluate, parse
from autograd.formula.read.tokens import spelling
from autograd.formula.shapes import name_the_parts, shape_of
from autograd.functions import Scalar, dot, mean, softmax, vector
from autograd.graph import find, require_value
from autograd.support.language import tr, tr_later, tr_lazy
from autograd.support.notation import exact, pretty, spare_names
from autograd.support.primitive import primitive
from autograd.typeset.text import text
from autograd.typeset.tree import (
    Line,
    Math,
    Minus,
    Number,
    Word,
    between,
    call,
    in_a_row,
    name,
    row,
    tr_line,
)
from autograd.typeset.tree import partial as partial_of
from autograd.value import Value, data_of, topological_order

POINTS = (-2, -1.5, -1, -0.5, 0.5, 1, 1.5, 2, 3)
_OWN_POINTS = [k / 10 for k in range(-20, 31) if k]


def _formula(rng: Random, inputs: str, *choices: list[str]) -> Value:
    """One line from each list of choices, with a small number for each #."""
    text = re.sub("#", lambda _: str(rng.randint(2, 5)), "; ".join(map(rng.choice, choices)))
    return require_value(parse(text, **{name: rng.choice(POINTS) for name in inputs.split()}))


def _statement(f: Value) -> list[Line]:
    return [between("; ", Printer().definitions(f)), at(leaves(f)), *conventions(f)]


def _draft(f: Value, values: str, gradients: str) -> Draft:
    return Draft(f, asking(values.split(), gradients.split()), partial(_statement, f))


def chain(rng: Random) -> Draft:
    g = ["g = # - #x", "g = #x^2 - #", "g = # - #x^3", "g = # - #exp(-0.5x)", "g = #/x - #"]
    f = [
        "f = g^2",
        "f = g^3",
        "f = #g^2",
        "f = exp(0.#g)",
        "f = ln(g^2 + #)",
        "f = #/g",
        "f = sqrt(g)",
    ]
    return _draft(_formula(rng, "x", g, f), "g f", "g x")


def paths(rng: Random) -> Draft:
    g = ["g = (# - #x)^2", "g = x*x", "g = # - #x"]
    h = ["h = (# + #x)^2", "h = #x^3", "h = exp(0.#x)", "h = # + #x"]
    f = ["f = #g + 0.5h", "f = g*h", "f = g^2 - #h", "f = g/h"]
    return _draft(_formula(rng, "x", g, h, f), "g h", "g h x")


def gradient(rng: Random) -> Draft:
    g = ["g = #x1 - #x1x2", "g = #x1^2 - #x2", "g = x1x2 - #x2^2", "g = #x1/x2 - x2"]
    f = ["f = g^2", "f = #x1 + g^2", "f = g^3"]
    return _draft(_formula(rng, "x1 x2", g, f), "g f", "x1 x2")


def jacobian(rng: Random) -> Draft:
    u1 = ["u[1] = #x[1]x[2]", "u[1] = #x[1]^2 - #x[2]", "u[1] = #x[1] + x[2]^3"]
    u2 = ["u[2] = #x[1] - #x[2]^2", "u[2] = x[1]^2 x[2]", "u[2] = #x[1]/x[2]"]
    f = _formula(rng, "x[1] x[2]", u1, u2, ["f = #u[1] - #u[2]", "f = u[1]u[2]"])
    return Draft(f, _ask_jacobian, partial(_statement, f), partial(backpropagation, jacobians=True))


def _ask_jacobian(f: Value) -> list[Question]:
    entries = [Gradient(find(f, f"u[{k}]"), f"x[{j}]") for k in (1, 2) for j in (1, 2)]
    mistake = next(mistake for mistake in MISTAKES if mistake.answers is transpose_missing)
    for entry, mirror in (entries[1:3], entries[2:0:-1]):
        where = tr_lazy("This is {derivative}.", derivative=mirror.title)
        entry.traps.append(mistake.diagnosis(where, mirror.value))
    return [*entries, Gradient(f, "x[1]"), Gradient(f, "x[2]")]


def own_formula(formula: str, drawn: list[str], rng: Random) -> Draft:
    """A teacher's formula, with a number for each of the letters that it gives no value."""
    f = parse(formula, **{name: rng.choice(_OWN_POINTS) for name in drawn})
    if not (isinstance(f, Value) and f.parents):
        raise ValueError(tr("This formula computes nothing to differentiate. Try '(5 - 3x)^2'."))
    order = topological_order(f)
    taken = [node.label for node in order]
    f.label = f.label or ("f" if "f" not in taken else next(spare_names(taken)))
    nodes = [node for node in order if node.label]
    inner = [node.label for node in nodes if node.parents]
    inputs = [node.label for node in nodes if not node.parents]

    def statement() -> list[Line]:
        # The typed text is shown, and not the graph, in which 1/3 has become 0.333….
        *lines, last = as_typed(formula).lines
        named = last if text(last).startswith(f"{pretty(f.label)} = ") else None
        fixed = tuple(f"{pretty(label)} = " for label in inputs)
        lines = [line for line in lines if not text(line).startswith(fixed)]
        formulas = between("; ", [*lines, named or row(name(f.label), "=", last)])
        return [formulas, at(leaves(f)), *conventions(f)]

    return Draft(f, asking(inner, inner[-2::-1] + inputs), statement)


def own_arrays(formula: str, root: Value, rng: Random) -> Draft:
    """A teacher's formula with vectors or matrices, and its graph in letters.

    One entry of each array is asked for.
    """
    sizes, targets, values = small_sizes(keep_known=True), class_targets(root), {}
    for x in letters_of(root):
        height, width = map(sizes, shape_of(x))
        rows = [[rng.choice(_OWN_POINTS) for _ in range(width)] for _ in range(height)]
        values[x.label] = as_given(rows)
        if x in targets:
            values[x.label] = rng.sample([1, *[0] * (height - 1)], height)
    f = parse(formula, **values)
    f.label = f.label or root.label
    entries = defaultdict[str, list[Value]](list)
    for node in topological_order(f):
        if node.label:
            entries[spelling(node.label.partition("[")[0])].append(node)
    left_out = {spelling(x.label) for x in letters_of(root) if x in targets or x.role == "target"}
    for node in (node for array in left_out for node in entries[array]):
        node.role = "target"
    chosen = [rng.choice(each) for array, each in entries.items() if array not in left_out]
    inner = [node.label for node in chosen if node.parents]
    inputs = [node.label for node in chosen if not node.parents]

    def statement() -> list[Line]:
        formulas = between("; ", COMPACT.definitions(name_the_parts(root, arrays_only=True)))
        return [formulas, given_arrays(values), *conventions(root), [" ".join(remarks_on(root))]]

    return Draft(f, asking(inner, inner[-2::-1] + inputs), statement)


# ---- Exercises on neurons, losses and descent. The order of the random calls must not change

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
        outputs = [Quantity(find(f, f"ŷ[{i}]")) for i in (1, 2)]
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


def layer(rng: Random) -> Draft:
    n, d, m = rng.sample([2, 3, 4], 3)

    def matrix(height: int, width: int) -> list[list[int]]:
        return [rng.sample([-4, -3, -2, -1, 1, 2, 3, 4, 5], width) for _ in range(height)]

    values = {"X": matrix(n, d), "W": matrix(d, m), "b": matrix(1, m)[0], "G": matrix(n, m)}
    f = parse("Y = X*W + b", **values)
    for leaf in leaves(f):
        leaf.role = {"X": "input", "G": "target"}.get(leaf.label[0], "parameter")
    i, j = rng.sample([1, 2], 2)  # so that the entry has a mirror image

    def ask(f: Value) -> list[Question]:
        gradients = [Gradient(f, x) for x in (f"W[{i},{j}]", f"X[{j},{i}]", f"b[{j}]")]
        for gradient, mirror in zip(gradients, (f"W[{j},{i}]", f"X[{i},{j}]"), strict=False):
            gradient.traps.append(LAYOUT.diagnosis(Gradient(f, mirror).value))
        along_a_row = sum(find(f, f"G[{j},{k}]").data for k in range(1, m + 1))
        mean_for_sum = MEAN_FOR_SUM.diagnosis(gradients[2].value / n)
        gradients[2].traps += [WRONG_AXIS.diagnosis(along_a_row), mean_for_sum]
        return [*_size_of("W", d, m), gradients[0], *_size_of("X", n, d), *gradients[1:]]

    def statement() -> list[Line]:
        upstream = row(name("G"), "=", partial_of("L", "Y"))
        return [
            tr_line(
                "A layer computes {layer}, with an example in each row of X, and b added to each "
                "row. The upstream gradient is {upstream}.",
                layer=row(name("Y"), "=", name("X"), name("W"), "+", name("b")),
                upstream=upstream,
            ),
            given_arrays(values | {"b": [values["b"]]}),
            tr_line(
                "Give the shapes of {first} and {second}. {entry} is in row 1, column 2.",
                first=partial_of("L", "W"),
                second=partial_of("L", "X"),
                entry=name("W[1,2]"),
            ),
        ]

    def reason(x: str, rule: str, height: int, width: int) -> Line:
        form = row(partial_of("L", x), "=", as_read(rule, {"G": (n, m)}).math)
        shape = f"{height} × {width}"
        return tr_line("{form} is {shape}, as {name} is.", form=form, shape=shape, name=name(x))

    reasons: dict[str, Callable[[], Line]] = {}
    for x, rule, size in (("W", "X^T G", (d, m)), ("X", "G W^T", (n, d))):
        reasons |= dict.fromkeys(
            (q.name for q in _size_of(x, *size)), partial(reason, x, rule, *size)
        )
    hint = tr_later("A gradient has the shape of its variable.")
    return Draft(f, ask, statement, reasons=reasons, hint=hint)


def _size_of(x: str, height: int, width: int) -> Iterator[Question]:
    for side, sentence, size, other in (
        ("rows", tr_later("rows of {gradient}"), height, width),
        ("columns", tr_later("columns of {gradient}"), width, height),
    ):
        heading = in_a_row(tr_line(sentence, gradient=partial_of("L", x)))
        question = Question(f"{side} of ∂L/∂{x}", heading, size)
        question.traps.append(LAYOUT.diagnosis(other))
        yield question


# ---- The exercise in which one of three derivative rules is wrong, and a gradient check finds it

STEP = 0.001  # of the key's centred difference


class _Rule(NamedTuple):
    """A function of z, its derivative, a wrong derivative, and what is wrong with that."""

    value: str
    right: str
    wrong: str
    fault: str


# fmt: off
_RULES = [
    _Rule("z^3", "3z^2", "3z",
          tr_later("The exponent is lowered by two.")),
    _Rule("1/(1 + z^2)", "-2z/(1 + z^2)^2", "-1/(1 + z^2)^2",
          tr_later("The inner derivative 2z is missing.")),
    _Rule("exp(-z/2)", "-exp(-z/2)/2", "exp(-z/2)/2",
          tr_later("The inner derivative has lost its sign.")),
    _Rule("ln(1 + z^2)", "2z/(1 + z^2)", "1/(1 + z^2)",
          tr_later("The inner derivative 2z is missing.")),
    _Rule("sqrt(4 + z^2)", "z/sqrt(4 + z^2)", "2z/sqrt(4 + z^2)",
          tr_later("The root's ½ is missing.")),
    _Rule("z exp(z)", "(1 + z)exp(z)", "z exp(z)",
          tr_later("One term of the product rule is missing.")),
    _Rule("σ(z)", "σ(z)(1 - σ(z))", "z(1 - z)",
          tr_later("It has the input z where the output belongs.")),
    _Rule("cos(2z)", "-2sin(2z)", "-sin(2z)",
          tr_later("The inner derivative 2 is missing.")),
]
# fmt: on


def _operation(letter: str, value: str, slope: str) -> ops.Op:
    return primitive(
        letter, lambda z: evaluate(value, {"z": z}), lambda z, _: evaluate(slope, {"z": z})
    )


def _defines(function: str, formula: str) -> Math:
    return row(call(function, name("z")), "=", as_math(formula))


def bug(rng: Random) -> Draft:
    rules, faulty, x = rng.sample(_RULES, 3), rng.randint(1, 3), rng.choice(POINTS)
    slopes = [rule.wrong if i == faulty else rule.right for i, rule in enumerate(rules, 1)]
    shown = list(map(_operation, "ABC", (rule.value for rule in rules), slopes))
    f = Value(x, "x")
    for label, rule in zip("abf", rules, strict=True):
        f = parse(rule.value, z=f).named(label)

    def function(x: Any) -> Any:
        return shown[2](shown[1](shown[0](x)))

    def ask(f: Value) -> list[Question]:
        gradient, leaf = Gradient(f, "x"), Value(find(f, "x").data)
        function(leaf).backward()
        where, hint = tr("This is what the rules give as written."), tr("Mend the wrong one first.")
        kept = Diagnosis(tr("wrong rule kept"), where, hint, leaf.grad, "wrong_rule_kept")
        gradient.traps.append(kept)
        return [Question("rule", Word(tr("rule")), faulty), gradient]

    def statement() -> list[Line]:
        listed: list[Line] = [
            tr_line(
                "Rule {n}:  {function},  {derivative}",
                n=str(i),
                function=_defines(letter, rule.value),
                derivative=_defines(f"{letter}′", slope),
            )
            for i, (letter, rule, slope) in enumerate(zip("ABC", rules, slopes, strict=True), 1)
        ]
        chained = (row(name(y), "=", call(g, name(z))) for y, g, z in ("aAx", "bBa", "fCb"))
        return [
            [tr("One of these three derivative rules is wrong.")],
            *listed,
            [*between("; ", chained), "  ", *at([equals("x", x)])],
            *conventions(f),
            [
                tr(
                    "Check the rules numerically. Give the wrong rule's number, and the true "
                    "derivative."
                )
            ],
        ]

    def reason() -> Line:
        rule, letter, z = rules[faulty - 1], "ABC"[faulty - 1], find(f, "xab"[faulty - 1]).data
        up, down = (data_of(evaluate(rule.value, {"z": z + h})) for h in (STEP, -STEP))
        claimed = data_of(evaluate(rule.wrong, {"z": z}))
        return tr_line(
            "Rule {n} is wrong. {fault} At {point} it gives {claimed}, but a centred difference "
            "gives {measured}. It should be {rule}.",
            n=str(faulty),
            fault=tr(rule.fault),
            point=row(name("z"), "=", Number(z)),
            claimed=Number(claimed),
            measured=Number((up - down) / (2 * STEP)),
            rule=_defines(f"{letter}′", rule.right),
        )

    words = {"A": 1.0, "B": 2.0, "C": 3.0}
    hint = tr_later("Compare each rule with (F(z + h) − F(z − h))/2h, for a small h.")
    reasons: dict[str, Callable[[], Line]] = {"rule": reason}
    return Draft(
        f, ask, statement, reasons=reasons, hint=hint, function=function, point=[x], words=words
    )


# ---- The kinds of exercise, by name


class Kind(NamedTuple):
    draw: Callable[[Random], Draft]
    about: str


KINDS = {
    tr_later("chain"): Kind(chain, tr_later("The chain rule")),
    tr_later("paths"): Kind(paths, tr_later("Summing over paths")),
    tr_later("gradient"): Kind(gradient, tr_later("Partial derivatives")),
    tr_later("jacobian"): Kind(jacobian, tr_later("A Jacobian and its transpose")),
    tr_later("neuron"): Kind(neuron, tr_later("One sigmoid neuron")),
    tr_later("network"): Kind(network, tr_later("A 2-2-1 network of sigmoids")),
    tr_later("relu"): Kind(relu, tr_later("A 2-2-1 network of ReLUs, one of them often dead")),
    tr_later("softmax"): Kind(classification, tr_later("Softmax and cross-entropy")),
    tr_later("update"): Kind(update, tr_later("One step of descent on a batch")),
    tr_later("matrix"): Kind(layer, tr_later("One layer's backward pass, with its shapes")),
    tr_later("bug"): Kind(bug, tr_later("Finding the wrong rule with a gradient check")),
}
