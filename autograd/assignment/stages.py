"""The tests of each stage, from one operation alone to a whole neuron."""

import random
from collections.abc import Iterator, Sequence

from autograd.assignment.bugs import Bug, Stage
from autograd.assignment.examination import BlockedError, Examination, Failures, Fault
from autograd.assignment.snippets import (
    ADD,
    MUL,
    Form,
    Line,
    Snippet,
    Trial,
    close,
    first_failure,
    gradient_of,
    run,
    snippet,
    trials,
    written,
)
from autograd.support.language import tr
from autograd.support.notation import short, whole
from autograd.value import Value

POINTS = [(3.0, 2.0), (-2.0, 5.0), (0.5, -1.5), (-0.25, -4.0), (0.0, 2.0), (1.0, 0.0)]
NUMBERS = [4, -1, 2, 0.5, -2.5, 1]
LEAVES = [Snippet({"a": a}, []) for a, _ in POINTS]


def alone(form: Form) -> Iterator[Snippet]:
    """The operation on leaves: positive, negative and 0, but never on a kink."""
    for number in NUMBERS if "n" in form.shape else NUMBERS[:1]:
        for a, b in POINTS:
            if a or (form.symbol not in ("relu", "abs") and form != Form("**", "vv")):
                yield snippet(form.line("f", "ab", number), a=a, b=b)


def check_values(exam: Examination, required: Sequence[str]) -> None:
    if trial := first_failure(exam.engine, LEAVES, backward=False):
        raise exam.halt(Stage.VALUES, Bug.WRONG_VALUE, "__init__", trial)
    absent = [m for m in dict.fromkeys([ADD.method, MUL.method, *required]) if not exam.has(m)]
    exam.faults += [Fault(Stage.VALUES, Bug.NOT_WRITTEN, method) for method in absent]
    failures: Failures = {}
    for form in exam.forms:
        if trial := first_failure(exam.engine, alone(form), backward=False):
            failures[form] = _value_bug(exam, form, trial), trial
    exam.blame(Stage.VALUES, failures)
    if not {ADD, MUL} <= set(exam.forms):
        raise BlockedError


def _value_bug(exam: Examination, form: Form, trial: Trial) -> Bug:
    if form.is_reflected and not exam.has(form.method):
        return Bug.REFLECTED_MISSING
    if trial.got.error:
        refused = isinstance(trial.got.error, AttributeError) and form.symbol != "**"
        return Bug.NUMBER_REFUSED if refused and "n" in form.shape else Bug.CRASH
    if not all(close(x, trial.got.data[name]) for name, x in trial.snippet.leaves.items()):
        return Bug.OPERAND_CHANGED
    if form.is_reflected:
        line = Line("f", form.symbol, trial.snippet.lines[0].operands[::-1])
        turned = run(Value, Snippet(trial.snippet.leaves, [line]), backward=False)
        if not turned.error and close(turned.data["f"], trial.got.data["f"]):
            return Bug.REFLECTED_REVERSED
    return Bug.WRONG_VALUE


def check_local(exam: Examination) -> None:
    if not exam.has("backward"):
        exam.faults.append(Fault(Stage.LOCAL, Bug.NOT_WRITTEN, "backward"))
        raise BlockedError
    forms = exam.simple()
    failures = local_failures(exam, forms)
    if MUL in failures:
        _blame_the_start(exam, failures, exam.is_shared(failures, forms))
    exam.blame(Stage.LOCAL, failures)


def local_failures(exam: Examination, forms: Sequence[Form]) -> Failures:
    failures: Failures = {}
    for form in forms:
        if trial := first_failure(exam.engine, alone(form)):
            silent = all(
                not any(run(exam.engine, s).grads.get(name) for name in s.leaves)
                for s in alone(form)
            )
            failures[form] = Bug.NO_GRADIENT if silent else Bug.WRONG_RULE, trial
    return failures


def _blame_the_start(exam: Examination, failures: Failures, shared: bool) -> None:
    """A product's gradient is wrong. See first whether its own rule is really the cause."""
    bug, trial = failures[MUL]
    closure_works = _closure_works(exam, trial)
    start = getattr(exam.engine(3.0), "grad", None)
    if start != 0 and (start is not None or (shared and closure_works is False)):
        raise exam.halt(Stage.LOCAL, Bug.NOT_ZERO, "__init__", trial)
    if isinstance(trial.got.error, NotImplementedError):
        raise exam.halt(Stage.LOCAL, bug, "backward", trial)
    both_doubled = ADD in failures and failures[ADD][1].scaled(2) and trial.scaled(2)
    if not (closure_works or (closure_works is None and (shared or both_doubled))):
        return
    # backward() on a lone leaf shows the seed, even in an engine that keeps no inner gradients.
    seed = run(exam.engine, Snippet({"f": trial.right.data["f"]}, [])).grads.get("f", 1.0)
    helped = run(exam.engine, trial.snippet, preset={"f": 1.0})
    if (seed != 1 and trial.scaled(seed)) or helped.grads == trial.right.grads:
        bug = Bug.NOT_SEEDED
    elif both_doubled:
        bug = Bug.VISITED_TWICE
    raise exam.halt(Stage.LOCAL, bug, "backward", trial)


def _closure_works(exam: Examination, trial: Trial) -> bool | None:
    """Whether the result's own rule is right when called without `backward`, if it keeps one."""
    nodes = trial.snippet.build(exam.engine)
    if not (closure := exam.closure_of(nodes["f"])):
        return None
    try:
        nodes["f"].grad = 1.0
        closure()
        return all(close(gradient_of(nodes[n]), g) for n, g in trial.right.grads.items())
    except Exception:
        return False


# ---- One operation feeding another: the chain rule, and then a Value that is used twice


def check_chain(exam: Examination) -> None:
    _check_twins(exam)  # first, because relu(u) may equal u, and would take the blame
    _check_reach(exam, exam.simple())
    _blame(exam, Stage.CHAIN, upstream_failures(exam, exam.simple()), exam.simple())


def _check_twins(exam: Examination) -> None:
    """A graph that fails when two of its nodes hold one number, and passes when they do not."""
    text = "u = a * b; v = c * d; f = u * v"
    trial = first_failure(exam.engine, [written(text, c=1.5, d=4.0)])
    if trial and not first_failure(exam.engine, [written(text)] * 20):
        raise exam.halt(Stage.CHAIN, Bug.TWINS, "backward", trial)


def _behind(form: Form, place: int) -> Iterator[Snippet]:
    """The operation with an inner node in this place, so that the pass must go on through it."""
    for inner in (MUL, ADD):
        for a, b in ((3.0, 2.0), (0.5, 0.75), (1.5, 0.25)):
            yield snippet(inner.line("u", "ab"), form.line("f", "cu" if place else "uc"), a=a, b=b)


def _stops(exam: Examination, form: Form, place: int) -> list[Trial | None]:
    """For each trial, the trial itself if the gradient got no further than u."""
    nothing = {"a": 0.0, "b": 0.0}
    found = trials(exam.engine, _behind(form, place))
    return [t if not t.passed and t.gave(nothing, "ab") else None for t in found]


def _check_reach(exam: Examination, forms: Sequence[Form]) -> None:
    """A stop at the same few operands every time is their method's fault, or else the walk's."""
    stops = {(form, i): _stops(exam, form, i) for form in forms for i in range(form.arity)}
    first = {slot: next(filter(None, found)) for slot, found in stops.items() if any(found)}
    if not first:
        return
    lost = {form: (Bug.PARENT_LOST, trial) for (form, _), trial in reversed(first.items())}
    if all(all(stops[slot]) for slot in first) and not {ADD, MUL} <= lost.keys():
        return exam.blame(Stage.CHAIN, dict(reversed(lost.items())))
    trial = next(iter(first.values()))
    # Give u a gradient beforehand. If it is passed on, or wiped, then u was reached, but too soon.
    helped = run(exam.engine, trial.snippet, preset={"u": 100.0}).grads
    untouched = helped and helped["a"] == 0 and close(helped["u"], trial.got.grads["u"] + 100)
    raise exam.halt(
        Stage.CHAIN, Bug.NOT_REACHED if untouched else Bug.WRONG_ORDER, "backward", trial
    )


def upstream_failures(exam: Examination, forms: Sequence[Form]) -> Failures:
    """Each operation under a product, which sends it a gradient other than 1."""
    failures: Failures = {}
    for form in forms:
        snippets = [
            snippet(form.line("u", "ab"), MUL.line("f", "uc"), a=a, c=c)
            for a in (3.0, -0.5)
            for c in (7.0, -0.25)
        ]
        if trial := first_failure(exam.engine, snippets):
            inner = snippet(trial.snippet.lines[0], **trial.snippet.leaves)
            local = run(Value, inner).grads
            alone = any(local[n] and trial.gave(local, [n]) for n in inner.leaves)
            failures[form] = Bug.NO_UPSTREAM if alone else Bug.WRONG_RULE, trial
    return failures


def check_paths(exam: Examination) -> None:
    forms = exam.simple()
    _blame(exam, Stage.PATHS, summing_failures(exam, forms), forms)
    forms = [form for form in exam.simple() if form.arity == 2]
    twice = {f: first_failure(exam.engine, [snippet(f.line("f", "aa"))]) for f in forms}
    _blame(exam, Stage.PATHS, {f: (Bug.PATH_LOST, t) for f, t in twice.items() if t}, forms)


def summing_failures(exam: Examination, forms: Sequence[Form]) -> Failures:
    """In f = u + a, a has a gradient already when u's rule adds to it."""
    failures: Failures = {}
    for form in forms:
        snippets = [
            snippet(form.line("u", "ab"), ADD.line("f", operands), a=a)
            for a in (3.0, -0.5)
            for name in "ab"[: form.arity]
            for operands in (["u", name], [name, "u"])  # a recursive pass takes them in turn
        ]
        if trial := first_failure(exam.engine, snippets):
            inner = snippet(trial.snippet.lines[0], **trial.snippet.leaves)
            if trial.gave(run(Value, inner).grads, inner.leaves) or _wipes(exam, inner):
                failures[form] = Bug.OVERWRITTEN, trial
            elif not (ADD in failures and _wipes(exam, written("u = a + b"))):
                failures[form] = Bug.VISITED_TWICE if trial.overshot() else Bug.PATH_LOST, trial
    return failures


def _wipes(exam: Examination, alone: Snippet) -> bool:
    """Whether a gradient that one of the leaves held beforehand is lost."""
    grads = run(exam.engine, alone, preset=dict.fromkeys(alone.leaves, 1000.0)).grads
    return any(grads.get(name, 1000.0) < 500 for name in alone.leaves)


def _blame(exam: Examination, stage: Stage, failures: Failures, tried: Sequence[Form]) -> None:
    """A fault of every operation is in `backward`, unless each has a closure that does the work."""
    if exam.is_shared(failures, tried):
        bug, trial = failures[MUL]
        product = written("f = a * b").build(exam.engine)["f"]
        if bug in (Bug.PATH_LOST, Bug.VISITED_TWICE) or not exam.closure_of(product):
            raise exam.halt(stage, bug, "backward", trial)
    exam.blame(stage, failures)


def check_compounds(exam: Examination) -> None:
    """Now that the walk can be trusted: the operations that are made of others, or reflected."""
    for stage, failures in (
        (Stage.LOCAL, local_failures),
        (Stage.CHAIN, _parent_failures),
        (Stage.CHAIN, upstream_failures),
        (Stage.PATHS, summing_failures),
    ):
        exam.blame(stage, failures(exam, [f for f in exam.trusted() if f not in exam.simple()]))


def _parent_failures(exam: Examination, forms: Sequence[Form]) -> Failures:
    stops = ((f, trial) for f in forms for i in range(f.arity) for trial in _stops(exam, f, i))
    return {form: (Bug.PARENT_LOST, trial) for form, trial in stops if trial}


# ---- Larger graphs: the order of the backward pass, a neuron, and what is worth a remark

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
