"""Larger graphs: the order of the backward pass, a neuron, and what is worth a remark."""

import random
from collections.abc import Iterator, Sequence

from autograd.check.engine.bugs import Bug, Stage
from autograd.check.engine.examination import Examination
from autograd.check.engine.snippets import ADD, MUL, Form, Line, Snippet, snippet, written
from autograd.check.engine.trials import Trial, close, first_failure, gradient_of, run
from autograd.support.language import tr
from autograd.support.notation import short, whole
from autograd.value import Value

DIAMONDS = [
    "u = a * b; f = u + u",
    "u = a * b; v = u * c; f = u + v",
    "u = a * b; v = u * c; f = v + u",
    "u = a * b; v = u * c; w = u * d; f = v + w",
    "u = a * b; v = u * c; w = v * d; f = u + w",
    "u = a * b; v = u * c; w = v * d; f = w + u",
]
REPEATS = 12  # an engine that keeps parents in a set walks them in another order each time
DEPTH = 5000


def check_order(exam: Examination) -> None:
    """All is positive here, so a visit too many adds gradient and one too soon loses it."""
    diamonds = [written(text) for text in DIAMONDS for _ in range(REPEATS)]
    trial = first_failure(exam.engine, [*diamonds, *random_graphs([ADD, MUL], 0.5, 1.5)])
    if trial:
        raise exam.halt(Stage.ORDER, _order_bug(trial), "backward", trial)


def _order_bug(trial: Trial) -> Bug:
    right, got = trial.right.grads, trial.got.grads
    if trial.overshot():
        return Bug.VISITED_TWICE
    # In a diamond all of u's gradient arrives in the end, even if too late.
    cut_short = got.get("u") and not close(got["u"], right["u"])
    return Bug.OVERWRITTEN if cut_short else Bug.WRONG_ORDER


def check_neuron(exam: Examination) -> None:
    forms = exam.trusted()
    graphs = [*_neurons(forms), *random_graphs(forms, -2.0, 2.0)]
    if trial := first_failure(exam.engine, sorted(graphs, key=lambda graph: len(graph.lines))):
        exam.report(Stage.NEURON, Bug.UNEXPLAINED, "", trial)


def _neurons(forms: Sequence[Form]) -> Iterator[Snippet]:
    """A neuron's squared error, for each activation that the engine has."""
    numbers = {"w1": 0.5, "x1": 1.5, "w2": -0.25, "x2": 2.0, "b": 0.1, "t": -1.0}
    level = written("p = w1 * x1; q = w2 * x2; s = p + q; u = s + b", **numbers).lines
    error = [Line("e", "+", ["h", "t"]), Line("f", "*", ["e", "e"])]
    for form in forms:
        if form.symbol in ("tanh", "relu", "sigmoid"):
            yield snippet(*level, form.line("h", "u"), *error, **numbers)


def random_graphs(forms: Sequence[Form], low: float, high: float) -> list[Snippet]:
    """Smallest first, with many nodes shared, and clear of kinks, poles and huge numbers."""
    rng, graphs = random.Random(0), []
    for size in [3, 4, 5, 6, 8, 12] * 40:
        names, lines = list("abc"), []
        for name in [*(f"v{i}" for i in range(1, size)), "f"]:
            operands = rng.sample([rng.choice(names[-2:]), rng.choice(names)], 2)
            form = rng.choice(rng.choice([forms, [ADD, MUL]]))
            lines.append(form.line(name, operands, rng.choice([2, 3, -1, 0.5])))
            names.append(name)
        graph = snippet(*lines, **{name: round(rng.uniform(low, high), 2) for name in "abc"})
        ours = run(Value, graph)
        if not ours.error and all(0.01 < abs(x) < 50 for x in ours.data.values()):
            graphs.append(graph)
    return sorted(graphs, key=lambda graph: len(graph.lines))


def remarks(engine: type) -> Iterator[str]:
    """What micrograd does too, and so is no failure, but is worth knowing."""
    chain = [Line(f"v{i + 1}", "+", [f"v{i}", "a"]) for i in range(DEPTH)]
    if isinstance(run(engine, snippet(*chain, v0=1.0)).error, RecursionError):
        yield tr(
            "backward runs out of recursion on a chain of {n} operations. A loop with a stack of "
            "its own would not.",
            n=whole(DEPTH),
        )
    nodes = written("u = a * b; f = u * c").build(engine)
    try:
        nodes["f"].backward()
        first = gradient_of(nodes["a"])
        nodes["f"].backward()
    except Exception:
        yield tr("A second backward() on one graph raises an error.")
        return
    if not close(second := gradient_of(nodes["a"]), first):
        yield tr(
            "A second backward() on (a * b) * c takes a.grad from {first} to {second}. Set the "
            "gradients to 0 between passes.",
            first=short(first, 6),
            second=short(second, 6),
        )
