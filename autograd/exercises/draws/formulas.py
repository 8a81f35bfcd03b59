"""The kinds of exercise, asked in letters. The order of the random calls must never change."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from random import Random

from autograd import ops
from autograd.exercises.draws.draft import Draft, conventions, shapes_of
from autograd.exercises.draws.kinds import KINDS
from autograd.exercises.marking.formulas import (
    RATE,
    FormulaQuestion,
    NewWeightFormula,
    cases_of,
)
from autograd.exercises.questions import Question
from autograd.formula.algebra.derivative import COMPACT, Formula
from autograd.formula.algebra.printer import Printer
from autograd.formula.in_letters import (
    as_a_loss,
    class_targets,
    in_letters,
    letters_of,
    remarks_on,
    symbols_of,
)
from autograd.formula.read.tokens import FormulaError, spelling
from autograd.graph import downstream
from autograd.support.language import tr
from autograd.support.notation import pretty
from autograd.typeset.tree import Line, between
from autograd.value import Value, topological_order

Posed = tuple[str, str]  # a formula, and what is asked: x for the result's derivative, or g/x

_SQUARED = ["ℓ = (y - ŷ)^2", "ℓ = (y - ŷ)^2/2", "ℓ = (ŷ - y)^2"]


def _as_with_numbers(kind: str, asked: str, rng: Random) -> Posed:
    while True:
        with suppress(FormulaError):  # it has no value at the point that was drawn with it
            return Formula(tuple(Printer().definitions(KINDS[kind].draw(rng).f))).text, asked


def _neuron(rng: Random) -> Posed:
    activation, loss = rng.choice(["σ", "tanh", "g"]), rng.choice(_SQUARED)
    return f"u = w^T x + b; ŷ = {activation}(u); {loss}", "ŷ u b w"


def _two_layers(hidden: str, output: str, loss: str) -> str:
    return f"u1 = W1*x + b1; h = {hidden}(u1); u2 = w2^T h + b2; ŷ = {output}(u2); {loss}"


def _network(rng: Random) -> Posed:
    hidden, output = rng.choice([("σ", "σ"), ("tanh", "σ"), ("σ₁", "σ₂")])
    return _two_layers(hidden, output, rng.choice(_SQUARED)), "u2 w2 u1 W1 x"


def _relu(rng: Random) -> Posed:
    return f"u = W*x + b; h = relu(u); ŷ = v^T h + c; {rng.choice(_SQUARED)}", "ŷ v u W x"


def _softmax(rng: Random) -> Posed:
    level = rng.choice(["W*x + b", "W*x", "W^T x + b"])
    return f"u = {level}; ŷ = softmax(u); ℓ = -y^T ln(ŷ)", "u W x"


def _update(rng: Random) -> Posed:
    n, half = rng.randint(3, 6), rng.choice(["", "/2"])
    return f"X ∈ ℝ^({n}×2); ŷ = X*w; ℓ = mean((y - ŷ)^2){half}", "ŷ w new:w"


def _matrix(rng: Random) -> Posed:
    n, d, m = rng.sample([2, 3, 4, 5], 3)
    sizes = f"X ∈ ℝ^({n}×{d}); W ∈ ℝ^({d}×{m})"
    activation = rng.choice(["relu", "tanh", "σ"])
    return f"{sizes}; U = X*W + b; Y = {activation}(U)", "U W X b"


POSED: dict[str, Callable[[Random], Posed]] = {
    "chain": partial(_as_with_numbers, "chain", "g g/x x"),
    "paths": partial(_as_with_numbers, "paths", "g h g/x h/x x"),
    "gradient": partial(_as_with_numbers, "gradient", "g x1 x2"),
    "jacobian": partial(_as_with_numbers, "jacobian", "u1/x1 u1/x2 u2/x1 u2/x2 x1 x2"),
    "neuron": _neuron,
    "network": _network,
    "relu": _relu,
    "softmax": _softmax,
    "update": _update,
    "matrix": _matrix,
}


def in_formulas(kind: str, rng: Random) -> Draft:
    """One of the kinds, or a teacher's formula, of which every named quantity is asked."""
    if kind in KINDS.keys() - POSED:
        problem = tr("The {kind} kind is about numbers. Ask it without formulas.", kind=kind)
        raise ValueError(problem)
    formula, asked = POSED[kind](rng) if kind in POSED else (kind, "")
    root = as_a_loss(in_letters(formula))
    nodes = {spelling(x.label): x for x in topological_order(root) if x.label and x is not root}
    inputs = [name for name, x in nodes.items() if x.role == "input"]
    targets = class_targets(root)
    if not inputs:
        raise ValueError(tr("This formula computes nothing to differentiate. Try '(5 - 3x)^2'."))
    varying = downstream(topological_order(root), [nodes[name] for name in inputs])
    inner = [name for name, x in nodes.items() if x.parents and x in varying][::-1]
    wanted = asked.split() or inner + [name for name in inputs if nodes[name] not in targets]
    cases = cases_of(formula, root)
    if kind in POSED and "y" in nodes:
        _as_a_network([case.example.entries for case in cases], nodes)

    def question(name: str) -> Question:
        if name.startswith("new:"):
            return NewWeightFormula(root, nodes[name.removeprefix("new:")], cases)
        top, _, x = name.rpartition("/")
        return FormulaQuestion(nodes[top] if top else root, nodes[x], cases)

    def statement() -> list[Line]:
        notes = remarks_on(root)
        notes += [tr("{name} is one-hot.", name=pretty(x.label)) for x in targets]
        notes += [
            tr("Write {name}′ for the derivative of {name}.", name=pretty(name))
            for name in symbols_of(root)
        ]
        if any(x.op is ops.relu for x in topological_order(root)):
            notes.append(tr("step(u) is 1 where u is positive, and otherwise 0."))
        if "new:" in asked:
            notes.append(tr("Make one step of gradient descent at rate {rate}", rate=RATE) + ".")
        formulas, sizes = between("; ", COMPACT.definitions(root)), shapes_of(letters_of(root))
        lines: list[Line] = [formulas, sizes, *conventions(root), [" ".join(notes)]]
        return [line for line in lines if any(line)]

    return Draft(root, lambda _: list(map(question, wanted)), statement)


def _as_a_network(examples: list[dict[Value, list[list[Value]]]], nodes: dict[str, Value]) -> None:
    """A network's own mistakes are looked for only where there are weights and a target."""
    for name, node in nodes.items():
        if node.role == "input" and name.lower() != "x":
            for entry in (x for entries in examples for row in entries[node] for x in row):
                entry.role = "target" if name == "y" else "parameter"
