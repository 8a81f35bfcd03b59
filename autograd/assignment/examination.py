"""What is known so far about an engine: which operations can be trusted, and which faults."""

import inspect
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from statistics import fmean
from typing import Any, NamedTuple

from autograd.assignment.accidents import TimeLimitError, described
from autograd.assignment.bugs import Bug, Stage
from autograd.assignment.snippets import (
    ADD,
    FORMS,
    MUL,
    OPTIONAL,
    Form,
    Snippet,
    Trial,
    alone,
    first_failure,
    run,
    snippet,
)
from autograd.assignment.topic import Mark
from autograd.value import Value

BACKWARD = re.compile(r"(?i)back_?(wards?|prop|propagate|propagation)?(_pass)?|reverse(_pass)?")
ACTIVATIONS = ("tanh", "relu", "sigmoid")
Failures = dict[Form, tuple[Bug, Trial]]


class Fault(NamedTuple):
    """A bug, the method that holds it, and the smallest expression that shows it."""

    stage: Stage
    bug: Bug
    method: str
    snippet: Snippet | None = None
    backward: bool = False  # whether the snippet needs a backward pass to show it
    rows: tuple[tuple[str, float, float], ...] = ()  # quantity, right, got
    error: str = ""


class Examination(ExitStack):
    """Within its `with` block the class may be mended. Afterwards it is as it was."""

    def __init__(self, engine: type, required: Sequence[str]) -> None:
        super().__init__()
        self.engine = engine
        self.faults: list[Fault] = []
        self.remarks: list[str] = []
        offered = [f for f in FORMS if self.has(f.plain.method)]
        symbols = {"+", "*", *(required or (form.symbol for form in offered))}
        self.asked = [f for f in FORMS if f.symbol in symbols and f not in OPTIONAL]
        self.forms = [form for form in offered if form in self.asked]
        self.extras = [form for form in offered if form not in self.asked]
        self.calls = {form: _calls(engine, form) for form in self.forms}
        self.broken: set[Form] = set()
        self.blamed: set[Form] = set()
        self.passed = {stage: set[Form]() for stage in Stage}
        self.halved: set[Stage] = set()  # for a fault that is in no one operation
        self.blocked_at: Stage | None = None  # later failures may follow from this stage's fault

    def has(self, method: str) -> bool:
        return any(vars(kind).get(method) is not None for kind in self.engine.__mro__)

    def rests_on(self, form: Form) -> set[Form]:
        """The other forms whose faults would show in this one."""
        plain = set() if form.symbol == "**" else {form.plain}
        return set() if form in (ADD, MUL) else (self.calls[form] | plain) - {form}

    def trusted(self) -> list[Form]:
        return [f for f in self.forms if not self.broken & {f, *self.rests_on(f)}]

    def simple(self) -> list[Form]:
        """The trusted forms that make one node, and so show least of the backward pass."""
        whole = [f for f in self.trusted() if f in (ADD, MUL) or not self.calls[f] - {f}]
        return [form for form in whole if not form.is_reflected]

    def joins(self) -> list[Form]:
        """The trusted operations with which a test can bring two nodes together."""
        return [form for form in (ADD, MUL) if form in self.trusted()]

    def report(self, stage: Stage, bug: Bug, method: str, trial: Trial) -> None:
        error = trial.got.error
        if self.blocked_at:
            return
        if isinstance(error, NotImplementedError):
            self.faults.append(Fault(stage, Bug.NOT_WRITTEN, method))
            return
        if error and bug not in _RAISING:
            bug = Bug.ENDLESS if isinstance(error, TimeLimitError) else Bug.CRASH
        rows, said = tuple(trial.rows()), described(error) if error else ""
        self.faults.append(Fault(stage, bug, method, trial.snippet, trial.backward, rows, said))

    def block(self, stage: Stage, bug: Bug, method: str, trial: Trial) -> None:
        """Report a fault that later tests may meet again. They still earn marks, but name none."""
        self.report(stage, bug, method, trial)
        self.blocked_at = self.blocked_at or stage

    def mend(self, name: str, method: Any, stage: Stage, bug: Bug, at: str, trial: Trial) -> bool:
        """If this method makes the trial pass, keep it. The fault costs half a stage."""
        with ExitStack() as mended:
            mended.enter_context(replaced(self.engine, name, method))
            if first_failure(self.engine, [trial.snippet], trial.backward):
                return False
            self.enter_context(mended.pop_all())
        self.report(stage, bug, at, trial)
        self.halved.add(stage)
        return True

    def blame(self, stage: Stage, tried: Collection[Form], failures: Failures) -> None:
        """Report each failure that does not follow from another, as a − b's may from a + b's."""
        for form, (bug, trial) in self.causes(failures).items():
            self.report(Stage.LEFT if form.is_reflected else stage, bug, form.method, trial)
            if not self.blocked_at:
                self.blamed.add(form)
        self.broken |= failures.keys()
        self.passed[stage] = {*self.passed[stage], *tried} - failures.keys()

    def causes(self, failures: Failures) -> Failures:
        own = {f: found for f, found in failures.items() if not self.rests_on(f) & failures.keys()}
        return own or dict(list(failures.items())[:1])  # two methods may each call the other

    def is_shared(self, failures: Mapping[Form, object], tried: Collection[Form]) -> bool:
        """Whether all the operations fail alike. Addition may escape, since its slopes are 1."""
        independent = {form for form in tried if not self.rests_on(form) & set(tried)}
        return len(independent & failures.keys()) > 1 and independent - {ADD} <= failures.keys()

    def closure_of(self, node: Any) -> Callable[[], Any] | None:
        """In micrograd's style a node keeps a function of no arguments, which applies its rule."""
        for name in dir(node):
            with suppress(AttributeError, TypeError, ValueError):
                if inspect.isfunction(kept := getattr(node, name)):
                    inspect.signature(kept).bind()
                    return kept
        return None

    # ---- Part marks

    def credit_compounds(self) -> None:
        """An operation that is made of others loses nothing for their bugs, or for the walk's."""
        reached = [stage for stage in Stage if self.passed[stage]]
        for form in set(self.forms) - set(self.trusted()) - self.blamed:
            if self.calls[form] - {form}:
                with _on_our_engine(self.engine, form.method) as stand_in:
                    if not first_failure(stand_in, alone(form)):
                        for stage in reached:
                            self.passed[stage].add(form)
                    elif not first_failure(stand_in, alone(form), backward=False):
                        self.passed[Stage.VALUES].add(form)

    def shares(self, stage: Stage) -> dict[str, float]:
        """How much of its part of this stage each operation has earned, from 0 to 1."""
        if stage is Stage.ORDER:
            return {"backward": bool(self.passed[stage])}
        is_left = stage is Stage.LEFT
        earned: dict[str, list[bool]] = {}
        for form in (form for form in self.asked if form.is_reflected == is_left):
            skills = (Stage.VALUES, Stage.LOCAL) if is_left else (stage,)
            earned.setdefault(form.symbol, []).extend(form in self.passed[s] for s in skills)
        return {symbol: fmean(parts) for symbol, parts in earned.items()}

    def credit(self, stage: Stage) -> float:
        return fmean(self.shares(stage).values()) / (2 if stage in self.halved else 1)

    def mark(self, stage: Stage) -> Mark:
        """A stage is passed by the operations that came so far."""
        if any(fault.stage is stage for fault in self.faults):
            return Mark.FAILED
        order = list(Stage).index
        is_blocked = self.blocked_at is not None and order(self.blocked_at) <= order(stage)
        if is_blocked or not self.credit(stage):
            return Mark.WAITING
        activations = {form for form in self.asked if form.symbol in ACTIVATIONS}
        if stage is Stage.NEURON and activations and not activations & self.passed[stage]:
            return Mark.FAILED  # there was nothing to build a neuron with
        return Mark.PASSED


# The bugs whose sign is an error.
_RAISING = (Bug.NUMBER_REFUSED, Bug.REFLECTED_MISSING, Bug.NOT_ZERO, Bug.MISNAMED, Bug.NEEDS_FLAG)


@contextmanager
def replaced(engine: type, name: str, method: Any) -> Iterator[None]:
    """Give the class this method for a while."""
    before = dict(vars(engine))
    setattr(engine, name, method)
    try:
        yield
    finally:
        if name in before:
            setattr(engine, name, before[name])
        else:
            delattr(engine, name)


@contextmanager
def _on_our_engine(engine: type, method: str) -> Iterator[type]:
    """Our own class, but for this one method of the student's and any helpers that it calls."""
    members = {name: x for kind in reversed(engine.__mro__) for name, x in vars(kind).items()}
    kinds = (staticmethod, classmethod, type(lambda: None))
    kept = {n: x for n, x in members.items() if isinstance(x, kinds) and not hasattr(Value, n)}
    function = members.get(method)
    names = getattr(function, "__globals__", {})
    aliases = [name for name, x in names.items() if x is engine]
    names.update(dict.fromkeys(aliases, Value))
    try:
        yield type(engine.__name__, (Value,), {**kept, method: function})
    finally:
        names.update(dict.fromkeys(aliases, engine))


def _calls(engine: type, form: Form) -> set[Form]:
    """The forms that run when this one does, seen by listening in on the class for one call."""
    heard: set[Form] = set()

    def listener(method: str, original: Any) -> Callable[..., Any]:
        def call(self: Any, *others: Any, **named: Any) -> Any:
            with_value = any(isinstance(x, engine) for x in others)
            alike = [f for f in FORMS if f.method == method]
            heard.update(f for f in alike if len(alike) == 1 or (f.shape == "vv") == with_value)
            return original(self, *others, **named)

        return call

    with ExitStack() as restore:
        for method in {f.method for f in FORMS}:
            if hasattr(engine, method) or method.startswith("__r"):
                original = getattr(engine, method, lambda *_: NotImplemented)
                restore.enter_context(replaced(engine, method, listener(method, original)))
        run(engine, snippet(form.line("f", "ab")), backward=False)
    return heard
