"""A rule's arithmetic, found by running it on placeholders."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from autograd import ops
from autograd.tape.trace import Trace, trace
from autograd.value import Value

_OWN_RULES = {rule for op in ops.TABLE for rule in (op.value, op.partials)}


class Rules:
    """Remembers each rule's graph for as long as one function is being lowered."""

    def __init__(self) -> None:
        self._graphs: dict[object, Trace | None] = {}

    def graph(self, rule: Callable[..., Any], constants: tuple[float | None, ...]) -> Trace | None:
        """Its inputs are the arguments that are None. There is no graph if it needs floats."""

        def on_values(*xs: Value) -> Any:
            remaining = iter(xs)
            return rule(*(next(remaining) if c is None else c for c in constants))

        if (rule, constants) not in self._graphs:
            try:
                graph = trace(on_values, constants.count(None), trusted=rule in _OWN_RULES)
            except Exception:  # whatever a user's code raises on meeting a Value
                graph = None
                _require_self_contained(rule, [0.5 if c is None else c for c in constants])
            self._graphs[rule, constants] = graph
        return self._graphs[rule, constants]


def _require_self_contained(rule: Callable[..., Any], numbers: list[float]) -> None:
    """A rule that reads a `Value` of its own would see it as it was before the replay began."""

    def attempt(_: Value) -> Any:
        with suppress(Exception):  # the numbers are made up, so the rule may well refuse them
            return rule(*numbers)
        return 0.0

    trace(attempt, 1)  # which notes any look at a Value, even one whose error was caught
