"""One operation feeding another: the chain rule, and then a Value that is used twice."""

from collections.abc import Iterator, Sequence

from autograd.check.engine.bugs import Bug, Stage
from autograd.check.engine.examination import Examination, Failures
from autograd.check.engine.one_operation import local_failures
from autograd.check.engine.snippets import ADD, MUL, Form, Snippet, snippet, written
from autograd.check.engine.trials import Trial, close, first_failure, run, trials
from autograd.value import Value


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
