"""Running one snippet on the student's engine and on ours."""

import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from math import isclose, nan
from pathlib import Path
from typing import Any, NamedTuple

from autograd.check.engine.snippets import Snippet
from autograd.support.faults import UndefinedError
from autograd.value import Value

TOLERANCE, NEGLIGIBLE = 1e-5, 1e-7  # loose enough for an engine that uses 32-bit floats


class Outcome(NamedTuple):
    data: dict[str, float]
    grads: dict[str, float]
    error: BaseException | None = None


def run(
    engine: type, snippet: Snippet, backward: bool = True, preset: Mapping[str, float] | None = None
) -> Outcome:
    """`preset` gives gradients to put in place before the backward pass."""
    try:
        nodes = snippet.build(engine)
        data = {name: _number(getattr(node, "data", None)) for name, node in nodes.items()}
        for name, grad in (preset or {}).items():
            nodes[name].grad = grad
        if not backward:
            return Outcome(data, {})
        nodes[snippet.result].backward()
        return Outcome(data, {name: gradient_of(node) for name, node in nodes.items()})
    except (Exception, SystemExit) as error:
        return Outcome({}, {}, error)


def gradient_of(node: Any) -> float:
    return 0.0 if node.grad is None else _number(node.grad)


def _number(x: Any) -> float:
    try:
        return float(x)
    except (TypeError, ValueError):
        return nan


def close(x: float, y: float) -> bool:
    return isclose(x, y, rel_tol=TOLERANCE, abs_tol=NEGLIGIBLE)


class Trial:
    def __init__(self, engine: type, snippet: Snippet, backward: bool = True) -> None:
        self.snippet, self.backward = snippet, backward
        self.right = run(Value, snippet)
        if self.right.error:
            raise UndefinedError(str(self.right.error))
        self.got = run(engine, snippet, backward)

    @property
    def passed(self) -> bool:
        if self.got.error:
            return False
        return all(close(right, got) for _, right, got in self.rows())

    def gave(self, grads: Mapping[str, float], names: Iterable[str]) -> bool:
        """Whether the engine gave these nodes these gradients."""
        return not self.got.error and all(close(self.got.grads[n], grads[n]) for n in names)

    def scaled(self, factor: float) -> bool:
        """Whether every leaf got this multiple of its right gradient."""
        return self.gave({n: factor * g for n, g in self.right.grads.items()}, self.snippet.leaves)

    def overshot(self) -> bool:
        """Whether some node got a larger gradient than it should."""
        pairs = ((got, self.right.grads[name]) for name, got in self.got.grads.items())
        return any(abs(got) > abs(right) and not close(got, right) for got, right in pairs)

    def rows(self) -> list[tuple[str, float, float]]:
        """What is compared: (quantity, right, got). An engine need not keep inner gradients."""
        if self.got.error:
            return []
        data = [(f"{n}.data", x, self.got.data[n]) for n, x in self.right.data.items()]
        wrong_data = [row for row in data if not close(*row[1:])]
        if wrong_data or not self.backward:
            return wrong_data
        return [(f"{n}.grad", self.right.grads[n], self.got.grads[n]) for n in self.snippet.leaves]


def trials(engine: type, snippets: Iterable[Snippet], backward: bool = True) -> Iterator[Trial]:
    """A trial of each snippet that has a value and a gradient."""
    for snippet in snippets:
        with suppress(UndefinedError):
            yield Trial(engine, snippet, backward)


def first_failure(engine: type, snippets: Iterable[Snippet], backward: bool = True) -> Trial | None:
    return next((trial for trial in trials(engine, snippets, backward) if not trial.passed), None)


def described(error: BaseException) -> str:
    """The error in one line, with the place in the student's code."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = Path(__file__).parent
    theirs = [f for f in frames if Path(f.filename).parent != ours and "<frozen" not in f.filename]
    place = f" (line {theirs[-1].lineno} of {Path(theirs[-1].filename).name})" if theirs else ""
    said = f": {error}" if str(error) else ""
    return f"{type(error).__name__}{said[:300]}{place}"
