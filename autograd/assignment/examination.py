"""What is known so far about an engine: which operations can be trusted, and which faults."""

import inspect
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple

from autograd.assignment.bugs import Bug, Stage
from autograd.assignment.snippets import (
    ADD,
    FORMS,
    MUL,
    OPTIONAL,
    Form,
    Snippet,
    Trial,
    described,
    run,
    snippet,
)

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


class BlockedError(Exception):
    """The tests that remain rest on something that is broken."""


class Examination:
    def __init__(self, engine: type) -> None:
        self.engine = engine
        self.faults: list[Fault] = []
        self.remarks: list[str] = []
        self.forms = [form for form in FORMS if self._offers(form)]
        self.calls = {form: _calls(engine, form) for form in self.forms}
        self.broken: set[Form] = set()

    def has(self, method: str) -> bool:
        return any(vars(kind).get(method) is not None for kind in self.engine.__mro__)

    def _offers(self, form: Form) -> bool:
        if form in OPTIONAL:
            return not run(self.engine, snippet(form.line("f", "ab")), backward=False).error
        return self.has(form._replace(shape="vv").method if form.is_reflected else form.method)

    def rests_on(self, form: Form) -> set[Form]:
        """The other forms whose faults would show in this one."""
        plain = {form._replace(shape="vv")} if "n" in form.shape and form.symbol != "**" else set()
        return set() if form in (ADD, MUL) else (self.calls[form] | plain) - {form}

    def trusted(self) -> list[Form]:
        return [f for f in self.forms if not self.broken & {f, *self.rests_on(f)}]

    def simple(self) -> list[Form]:
        """The trusted forms that make one node, and so show least of the backward pass."""
        whole = [f for f in self.trusted() if f in (ADD, MUL) or not self.calls[f] - {f}]
        return [form for form in whole if not form.is_reflected]

    def report(self, stage: Stage, bug: Bug, method: str, trial: Trial) -> None:
        error = trial.got.error
        if isinstance(error, NotImplementedError):
            self.faults.append(Fault(stage, Bug.NOT_WRITTEN, method))
            return
        bug = Bug.CRASH if error and bug not in _RAISING else bug
        rows, said = tuple(trial.rows()), described(error) if error else ""
        self.faults.append(Fault(stage, bug, method, trial.snippet, trial.backward, rows, said))

    def halt(self, stage: Stage, bug: Bug, method: str, trial: Trial) -> BlockedError:
        """Report a fault that every later test would meet again."""
        self.report(stage, bug, method, trial)
        return BlockedError()

    def blame(self, stage: Stage, failures: Failures) -> None:
        """Report each failure that does not follow from another, as a − b's may from a + b's."""
        for form, (bug, trial) in self.causes(failures).items():
            self.report(Stage.LEFT if form.is_reflected else stage, bug, form.method, trial)
        self.broken |= failures.keys()
        if self.broken & {ADD, MUL}:
            raise BlockedError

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


_RAISING = (Bug.NUMBER_REFUSED, Bug.REFLECTED_MISSING, Bug.NOT_ZERO)  # whose sign is an error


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
            if method in vars(engine):
                restore.callback(setattr, engine, method, vars(engine)[method])
            elif hasattr(engine, method) or method.startswith("__r"):
                restore.callback(delattr, engine, method)
            else:
                continue
            original = getattr(engine, method, lambda *_: NotImplemented)
            setattr(engine, method, listener(method, original))
        run(engine, snippet(form.line("f", "ab")), backward=False)
    return heard
