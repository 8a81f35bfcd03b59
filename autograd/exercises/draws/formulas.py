"""Exercises on formulas, ours and a teacher's. The order of the random calls must not change."""

import re
from functools import partial
from random import Random

from autograd.exercises.draws.draft import Draft, asking, at, conventions, leaves
from autograd.exercises.marking.working import backpropagation
from autograd.exercises.mistakes.networks import transpose_missing
from autograd.exercises.mistakes.table import MISTAKES
from autograd.exercises.questions import Gradient, Question
from autograd.formula.algebra.derivative import as_read
from autograd.formula.algebra.printer import Printer
from autograd.formula.parse import parse
from autograd.graph import find
from autograd.support.language import tr, tr_lazy
from autograd.support.notation import pretty, spare_names
from autograd.typeset.text import text
from autograd.typeset.tree import Line, between, name, row
from autograd.value import Value, topological_order

POINTS = (-2, -1.5, -1, -0.5, 0.5, 1, 1.5, 2, 3)
_OWN_POINTS = [k / 10 for k in range(-20, 31) if k]


def _formula(rng: Random, inputs: str, *choices: list[str]) -> Value:
    """One line from each list of choices, with a small number for each #."""
    text = re.sub("#", lambda _: str(rng.randint(2, 5)), "; ".join(map(rng.choice, choices)))
    return parse(text, **{name: rng.choice(POINTS) for name in inputs.split()})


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
    if not f.parents:
        raise ValueError(tr("This formula computes nothing to differentiate. Try '(5 - 3x)^2'."))
    taken = [node.label for node in topological_order(f)]
    f.label = f.label or ("f" if "f" not in taken else next(spare_names(taken)))
    nodes = [node for node in topological_order(f) if node.label]
    inner = [node.label for node in nodes if node.parents]
    inputs = [node.label for node in nodes if not node.parents]

    def statement() -> list[Line]:
        # The typed text is shown, and not the graph, in which 1/3 has become 0.333….
        *lines, last = as_read(formula).lines
        named = last if text(last).startswith(f"{pretty(f.label)} = ") else None
        fixed = tuple(f"{pretty(label)} = " for label in inputs)
        lines = [line for line in lines if not text(line).startswith(fixed)]
        formulas = between("; ", [*lines, named or row(name(f.label), "=", last)])
        return [formulas, at(leaves(f)), *conventions(f)]

    return Draft(f, asking(inner, inner[-2::-1] + inputs), statement)
