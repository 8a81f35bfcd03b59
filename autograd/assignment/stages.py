"""The tests of each stage, from one operation alone to a whole neuron."""

import inspect
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from autograd.assignment.accidents import ACCIDENTS, TimeLimitError, time_limit
from autograd.assignment.bugs import Bug, Stage
from autograd.assignment.examination import (
    ACTIVATIONS,
    BACKWARD,
    Examination,
    Failures,
    Fault,
    replaced,
)
from autograd.assignment.snippets import (
    ADD,
    MUL,
    POINTS,
    SECONDS,
    Form,
    Line,
    Snippet,
    Trial,
    alone,
    close,
    first_failure,
    gradient_of,
    right_outcome,
    run,
    snippet,
    trials,
    written,
)
from autograd.support.language import cached_by_language, tr
from autograd.support.notation import short, whole

LEAVES = [Snippet({"a": a}, []) for a, _ in POINTS]


def check_values(exam: Examination) -> None:
    if trial := first_failure(exam.engine, LEAVES, backward=False):
        bug = Bug.ROUNDED if _is_rounded(trial) else Bug.WRONG_VALUE
        keeping = _then_setting(exam, "data", lambda data: data)
        if not exam.mend("__init__", keeping, Stage.VALUES, bug, "__init__", trial):
            exam.block(Stage.VALUES, bug, "__init__", trial)
    absent = [f.method for f in exam.asked if f not in exam.forms and not f.is_reflected]
    exam.faults += [Fault(Stage.VALUES, Bug.NOT_WRITTEN, name) for name in dict.fromkeys(absent)]
    failures: Failures = {}
    for form in exam.forms:
        if trial := first_failure(exam.engine, alone(form), backward=False):
            failures[form] = _value_bug(exam, form, trial), trial
    exam.blame(Stage.VALUES, exam.forms, failures)


def _then_setting(exam: Examination, name: str, value: Callable[[Any], Any]) -> Any:
    """The class's `__init__`, followed by one more assignment."""
    original = inspect.getattr_static(exam.engine, "__init__")

    def init(self: Any, data: Any, *others: Any, **named: Any) -> None:
        original(self, data, *others, **named)
        setattr(self, name, value(data))

    return init


def _is_rounded(trial: Trial) -> bool:
    rows = trial.rows()
    return any(got == round(right, k) for _, right, got in rows[:1] for k in range(1, 8))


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
        turned = right_outcome(Snippet(trial.snippet.leaves, [line]))
        if not turned.error and close(turned.data["f"], trial.got.data["f"]):
            return Bug.REFLECTED_REVERSED
    return Bug.ROUNDED if trial.got.data["f"] and _is_rounded(trial) else Bug.WRONG_VALUE


def check_local(exam: Examination) -> None:
    forms = exam.simple()
    # A product shows most of the backward pass, and a sum least.
    probes = sorted(forms, key=lambda form: (form != MUL, form.symbol == "+"))
    for form in probes[:3]:  # the first may have a bug of its own as well
        trial = first_failure(exam.engine, alone(form))
        if not trial or isinstance(trial.got.error, TimeLimitError) or _mend_the_start(exam, trial):
            break
    probe = next(iter(probes), None)
    if not exam.has("backward"):
        exam.faults.append(Fault(Stage.LOCAL, Bug.NOT_WRITTEN, "backward"))
        exam.blocked_at = exam.blocked_at or Stage.LOCAL
    failures = local_failures(exam, forms)
    if probe and probe in failures:
        _check_recursion(exam, Stage.LOCAL, failures[probe][1])
        _blame_the_start(exam, probe, failures, exam.is_shared(failures, forms))
    exam.blame(Stage.LOCAL, forms, failures)


def _mend_the_start(exam: Examination, trial: Trial) -> bool:
    """Name a fault that would hide every rule, if one small change lets the rules be tested."""
    engine: Any = exam.engine
    original: Any = getattr(engine, "backward", None)

    def seeding(self: Any) -> None:
        self.grad = 1.0
        original(self)

    others = [name for name in dir(engine) if BACKWARD.fullmatch(name) and name != "backward"]
    flagged = _then_setting(exam, "requires_grad", lambda _: True)
    mends = [
        *(("backward", getattr(engine, name), Bug.MISNAMED, name) for name in others),
        ("__init__", _then_setting(exam, "grad", lambda _: 0.0), Bug.NOT_ZERO, "__init__"),
        ("backward", seeding, Bug.NOT_SEEDED, "backward"),
        ("__init__", flagged, Bug.NEEDS_FLAG, "__init__"),
    ]
    return any(exam.mend(name, new, Stage.LOCAL, bug, at, trial) for name, new, bug, at in mends)


def _check_recursion(exam: Examination, stage: Stage, trial: Trial) -> None:
    """See whether the trial failed because `backward` ran on a parent, and seeded it."""
    original, reseeded = getattr(exam.engine, "backward", None), []

    def backward(self: Any, *others: Any, **named: Any) -> None:
        before = self.grad
        assert original
        original(self, *others, **named)
        reseeded.append(before not in (0, 1, None) and self.grad == 1)

    with replaced(exam.engine, "backward", backward):
        run(exam.engine, trial.snippet)
    if any(reseeded[:-1]):
        exam.block(stage, Bug.RESEEDED, "backward", trial)


def local_failures(exam: Examination, forms: Sequence[Form]) -> Failures:
    failures: Failures = {}
    for form in forms:
        if trial := first_failure(exam.engine, alone(form)):
            silent = not trial.got.error and all(
                not any(run(exam.engine, s).grads.get(name) for name in s.leaves)
                for s in alone(form)
            )
            failures[form] = Bug.NO_GRADIENT if silent else Bug.WRONG_RULE, trial
    return failures


def _blame_the_start(exam: Examination, probe: Form, failures: Failures, shared: bool) -> None:
    """This operation's gradient is wrong. See first whether its own rule is really the cause."""
    bug, trial = failures[probe]
    closure_works = _closure_works(exam, trial)
    start = getattr(exam.engine(3.0), "grad", None)
    if start != 0 and (start is not None or (shared and closure_works is False)):
        return exam.block(Stage.LOCAL, Bug.NOT_ZERO, "__init__", trial)
    if isinstance(trial.got.error, NotImplementedError):
        return exam.block(Stage.LOCAL, bug, "backward", trial)
    both_doubled = ADD in failures and failures[ADD][1].scaled(2) and trial.scaled(2)
    if not (closure_works or (closure_works is None and (shared or both_doubled))):
        return
    # backward() on a lone leaf shows the seed, even in an engine that keeps no inner gradients.
    seed = run(exam.engine, Snippet({"f": trial.right.data["f"]}, [])).grads.get("f", 1.0)
    if seed != 1 and trial.scaled(seed):
        bug = Bug.NOT_SEEDED
    elif both_doubled:
        bug = Bug.VISITED_TWICE
    exam.block(Stage.LOCAL, bug, "backward", trial)


def _closure_works(exam: Examination, trial: Trial) -> bool | None:
    """Whether the result's own rule is right when called without `backward`, if it keeps one."""
    nodes = trial.snippet.build(exam.engine)
    if not (closure := exam.closure_of(nodes["f"])):
        return None
    try:
        nodes["f"].grad = 1.0
        with time_limit(SECONDS):
            closure()
        return all(close(gradient_of(nodes[n]), g) for n, g in trial.right.grads.items())
    except ACCIDENTS:
        return False


# ---- One operation feeding another: the chain rule, and then a Value that is used twice


def check_chain(exam: Examination) -> None:
    for join in exam.joins()[-1:]:
        _check_twins(exam, join)  # first, because relu(u) may equal u, and would take the blame
        if trial := first_failure(exam.engine, [_joined("u = a * b; f = u * c", [join])]):
            _check_recursion(exam, Stage.CHAIN, trial)
    _check_reach(exam, exam.simple())
    forms = exam.simple() if _outer(exam) else []
    _blame(exam, Stage.CHAIN, upstream_failures(exam, forms), forms)


def _joined(text: str, joins: Sequence[Form], **numbers: float) -> Snippet:
    """A snippet of sums and products, with the one in place of the other if that is broken."""
    return written(text.replace("+", joins[0].symbol).replace("*", joins[-1].symbol), **numbers)


def _check_twins(exam: Examination, join: Form) -> None:
    """A graph that fails when two of its nodes hold one number, and passes when they do not."""
    text = "u = a * b; v = c * d; f = u * v"
    trial = first_failure(
        exam.engine, [_joined(text, [join], c=1.5 if join == MUL else 1.0, d=4.0)]
    )
    if trial and not first_failure(exam.engine, [_joined(text, [join])] * 20):
        exam.block(Stage.CHAIN, Bug.TWINS, "backward", trial)
        exam.halved.add(Stage.CHAIN)


def _behind(exam: Examination, form: Form, place: int) -> Iterator[Snippet]:
    """The operation with an inner node in this place, so that the pass must go on through it."""
    for inner in exam.joins()[::-1] or exam.simple()[:1]:
        for a, b in ((3.0, 2.0), (0.5, 0.75), (1.5, 0.25)):
            yield snippet(inner.line("u", "ab"), form.line("f", "cu" if place else "uc"), a=a, b=b)


def _stops(exam: Examination, form: Form, place: int) -> list[Trial | None]:
    """For each trial, the trial itself if the gradient got no further than u."""
    found = trials(exam.engine, _behind(exam, form, place))
    return [t if not t.passed and t.gave({"a": 0.0}, "a") else None for t in found]


def _check_reach(exam: Examination, forms: Sequence[Form]) -> None:
    """A stop at the same few operands every time is their method's fault, or else the walk's."""
    stops = {(form, i): _stops(exam, form, i) for form in forms for i in range(form.arity)}
    first = {slot: next(filter(None, found)) for slot, found in stops.items() if any(found)}
    if not first:
        return
    lost = {form: (Bug.PARENT_LOST, trial) for (form, _), trial in reversed(first.items())}
    if all(all(stops[slot]) for slot in first) and not {ADD, MUL} <= lost.keys():
        return exam.blame(Stage.CHAIN, [], dict(reversed(lost.items())))
    trial = next(iter(first.values()))
    # Give u a gradient beforehand. If it is passed on, or wiped, then u was reached, but too soon.
    helped = run(exam.engine, trial.snippet, preset={"u": 100.0}).grads
    untouched = helped and helped["a"] == 0 and close(helped["u"], trial.got.grads["u"] + 100)
    exam.block(Stage.CHAIN, Bug.NOT_REACHED if untouched else Bug.WRONG_ORDER, "backward", trial)
    exam.broken |= set(forms)


def _outer(exam: Examination) -> Form | None:
    """A right operation that sends back a gradient other than 1: a product, if possible."""
    scaling = (form for form in exam.simple() if form.symbol in ("*", "/", "**", "exp"))
    return next(scaling, None)


def upstream_failures(exam: Examination, forms: Sequence[Form]) -> Failures:
    """Each operation under another, which sends it a gradient other than 1."""
    failures: Failures = {}
    outer = _outer(exam) or ADD
    for form in forms:
        snippets = [
            snippet(form.line("u", "ab"), outer.line("f", "uc", -1), a=a, c=c)
            for a in (3.0, -0.5)
            for c in (7.0, -0.25)
        ]
        if trial := first_failure(exam.engine, snippets):
            inner = snippet(trial.snippet.lines[0], **trial.snippet.leaves)
            local = right_outcome(inner).grads
            is_alone = any(local[n] and trial.gave(local, [n]) for n in inner.leaves)
            failures[form] = Bug.NO_UPSTREAM if is_alone else Bug.WRONG_RULE, trial
    return failures


def check_paths(exam: Examination) -> None:
    forms = exam.simple() if exam.joins() else []
    _blame(exam, Stage.PATHS, summing_failures(exam, forms), forms)
    forms = [form for form in forms if form.arity == 2 and form in exam.simple()]
    twice = {f: first_failure(exam.engine, [snippet(f.line("f", "aa"))]) for f in forms}
    _blame(exam, Stage.PATHS, {f: (Bug.PATH_LOST, t) for f, t in twice.items() if t}, forms)


def summing_failures(exam: Examination, forms: Sequence[Form]) -> Failures:
    """In f = u + a, a has a gradient already when u's rule adds to it."""
    failures: Failures = {}
    for form in forms:
        join = exam.joins()[0]
        snippets = [
            snippet(form.line("u", "ab"), join.line("f", operands), a=a)
            for a in (3.0, -0.5)
            for name in "ab"[: form.arity]
            for operands in (["u", name], [name, "u"])  # a recursive pass takes them in turn
        ]
        if trial := first_failure(exam.engine, snippets):
            inner = snippet(trial.snippet.lines[0], **trial.snippet.leaves)
            if trial.gave(right_outcome(inner).grads, inner.leaves) or _wipes(exam, inner):
                failures[form] = Bug.OVERWRITTEN, trial
            elif not (join in failures and _wipes(exam, snippet(join.line("u", "ab")))):
                failures[form] = Bug.VISITED_TWICE if trial.overshot() else Bug.PATH_LOST, trial
    return failures


def _wipes(exam: Examination, single: Snippet) -> bool:
    """Whether a gradient that one of the leaves held beforehand is lost."""
    grads = run(exam.engine, single, preset=dict.fromkeys(single.leaves, 1000.0)).grads
    return any(grads.get(name, 1000.0) < 500 for name in single.leaves)


def _blame(exam: Examination, stage: Stage, failures: Failures, tried: Sequence[Form]) -> None:
    """A fault of every operation is in `backward`, unless each has a closure that does the work."""
    if exam.is_shared(failures, tried):
        bug, trial = failures.get(MUL) or next(iter(failures.values()))
        result = trial.snippet.build(exam.engine)["f"]
        if bug in (Bug.PATH_LOST, Bug.VISITED_TWICE) or not exam.closure_of(result):
            exam.block(stage, bug, "backward", trial)
    exam.blame(stage, tried, failures)


def check_compounds(exam: Examination) -> None:
    """Now that the walk is known: the operations that are made of others, or reflected."""
    for stage, failures in (
        (Stage.LOCAL, local_failures),
        (Stage.CHAIN, _parent_failures),
        (Stage.CHAIN, upstream_failures),
        (Stage.PATHS, summing_failures),
    ):
        forms = [form for form in exam.trusted() if form not in exam.simple()]
        if exam.passed[stage] and (exam.joins() or stage is not Stage.PATHS):
            exam.blame(stage, forms, failures(exam, forms))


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
    if not (joins := exam.joins()):
        return
    diamonds = [_joined(text, joins) for text in DIAMONDS] * REPEATS
    if trial := first_failure(
        exam.engine, [*diamonds, *random_graphs(tuple(joins), tuple(joins), 0.5, 1.5)]
    ):
        exam.block(Stage.ORDER, _order_bug(trial), "backward", trial)
    else:
        exam.passed[Stage.ORDER].update(joins)


def _order_bug(trial: Trial) -> Bug:
    right, got = trial.right.grads, trial.got.grads
    if trial.overshot():
        return Bug.VISITED_TWICE
    # In a diamond all of u's gradient arrives in the end, even if too late.
    cut_short = got.get("u") and not close(got["u"], right["u"])
    return Bug.OVERWRITTEN if cut_short else Bug.WRONG_ORDER


def check_neuron(exam: Examination) -> None:
    forms, joins = exam.trusted(), exam.joins()
    if not (joins and exam.passed[Stage.ORDER]):
        return
    lines = [joins[-1].line("u", "ab"), joins[-1].line("f", "ac")]
    if trial := first_failure(exam.engine, [Snippet({"a": 3.0, "b": 2.0, "c": 7.0}, lines, "u")]):
        return exam.report(Stage.NEURON, Bug.STALE, "backward", trial)
    if trial := _mixed_failure(exam, forms, joins):
        exam.report(Stage.NEURON, Bug.UNEXPLAINED, "", trial)
        forms = [f for f in forms if any(not _mixed_failure(exam, [f], [j]) for j in joins)]
        exam.halved |= {Stage.NEURON} if forms == exam.trusted() else set()
    exam.passed[Stage.NEURON].update(forms)


def _mixed_failure(exam: Examination, forms: Sequence[Form], joins: Sequence[Form]) -> Trial | None:
    """The smallest graph that is off by more than 32-bit floats lose when terms cancel."""
    graphs = [*_neurons(forms, joins), *random_graphs(tuple(forms), tuple(joins), -2.0, 2.0)]
    for trial in trials(exam.engine, sorted(graphs, key=lambda graph: len(graph.lines))):
        is_near = all(abs(got - right) <= 1e-3 * (1 + abs(right)) for _, right, got in trial.rows())
        if trial.got.error or not is_near:
            return trial
    return None


def _neurons(forms: Sequence[Form], joins: Sequence[Form]) -> Iterator[Snippet]:
    """A neuron's squared error, for each activation that the engine has."""
    numbers = {"w1": 0.5, "x1": 1.5, "w2": -0.25, "x2": 2.0, "b": 0.1, "t": -1.0}
    level = written("p = w1 * x1; q = w2 * x2; s = p + q; u = s + b", **numbers).lines
    error = [Line("e", "+", ["h", "t"]), Line("f", "*", ["e", "e"])]
    for form in forms if len(joins) == 2 else ():
        if form.symbol in ACTIVATIONS:
            yield snippet(*level, form.line("h", "u"), *error, **numbers)


@cached_by_language(100)
def random_graphs(
    forms: Sequence[Form], joins: Sequence[Form], low: float, high: float
) -> list[Snippet]:
    """Smallest first, with many nodes shared, and clear of kinks, poles and huge numbers."""
    rng, graphs = random.Random(0), []
    for size in [3, 4, 5, 6, 8, 12] * 20:
        names, lines = list("abc"), []
        for name in [*(f"v{i}" for i in range(1, size)), "f"]:
            operands = rng.sample([rng.choice(names[-2:]), rng.choice(names)], 2)
            form = rng.choice(rng.choice([forms, joins]))
            lines.append(form.line(name, operands, rng.choice([2, 3, -1, 0.5])))
            names.append(name)
        graph = snippet(*lines, **{name: round(rng.uniform(low, high), 2) for name in "abc"})
        ours = right_outcome(graph)
        if not ours.error and all(0.01 < abs(x) < 50 for x in ours.data.values()):
            graphs.append(graph)
    return sorted(graphs, key=lambda graph: len(graph.lines))


def remarks(exam: Examination) -> Iterator[str]:
    """What costs no mark, but is worth knowing: micrograd does it too, or it was not asked for."""
    if len(exam.joins()) < 2 or not exam.passed[Stage.NEURON]:
        return
    chain = [Line("f", "+", ["f", "a"])] * DEPTH
    if isinstance(run(exam.engine, Snippet({"f": 1.0, "a": 3.0}, chain)).error, RecursionError):
        yield tr(
            "backward runs out of recursion on a chain of {n} operations. A loop with a stack of "
            "its own would not.",
            n=whole(DEPTH),
        )
    yield from _second_pass(exam.engine)
    for form in exam.extras:
        if (trial := first_failure(exam.engine, alone(form))) and not trial.got.error:
            yield tr(
                "{line} gives a wrong value or gradient. It was not asked for, and costs nothing.",
                line=trial.snippet.lines[0],
            )


def _second_pass(engine: type) -> Iterator[str]:
    nodes = written("u = a * b; f = u * c").build(engine)
    try:
        with time_limit(SECONDS):
            nodes["f"].backward()
            first = gradient_of(nodes["a"])
            nodes["f"].backward()
    except ACCIDENTS:
        yield tr("A second backward() on one graph raises an error.")
        return
    if not close(second := gradient_of(nodes["a"]), first):
        yield tr(
            "A second backward() on (a * b) * c takes a.grad from {first} to {second}. Set the "
            "gradients to 0 between passes.",
            first=short(first, 6),
            second=short(second, 6),
        )
