"""Each operation alone: its value, and then its local derivatives."""

from collections.abc import Iterator, Sequence

from autograd.check.engine.bugs import Bug, Stage
from autograd.check.engine.examination import BlockedError, Examination, Failures, Fault
from autograd.check.engine.snippets import ADD, MUL, Form, Line, Snippet, snippet
from autograd.check.engine.trials import Trial, close, first_failure, gradient_of, run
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
