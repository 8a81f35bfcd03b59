"""Training and prediction on the tape. On any trouble the eager engine takes over that batch, so
the errors are its own."""

from collections.abc import Callable
from copy import copy
from functools import cached_property, partial
from math import ceil, prod
from typing import Any

import numpy as np

from autograd import Value, ops
from autograd.tape import NotRecordableError
from autograd.tape.back_ends import machine_for, uncompiled
from autograd.tape.calculations import update_procedure
from autograd.tape.lower import lower
from autograd.tape.machine import CompileError, Machine, aligned, no_targets
from autograd.tape.trace import Trace, trace
from nn.activations import ELEMENTWISE
from nn.data.arrays import Array
from nn.optim import Optimizer
from nn.support.provenance import is_own
from nn.training.eager import EagerTrainer, Model, Task, numbers

MANY_ROWS = 32
PLANNED = 512  # updates whose factors are worked out at once
_STATE = ("parameters", "memory", "updates")  # the rest of an optimiser is its settings


class TapeTrainer:
    engine = "tape"

    def __init__(self, task: Task) -> None:
        self.task, optimizer, width = task, task.optimizer, task.X.shape[1]
        if not is_own(getattr(optimizer.step, "__func__", optimizer.step)):
            raise NotRecordableError(
                "An optimiser with its own step() cannot be replayed. Give it a rule() instead."
            )
        if not is_own(optimizer):
            _require_plain_rule(optimizer)
        self._record = partial(
            _trace,
            lambda *row: task.example_loss([*row[:width]], [*row[width:]]),
            width + task.Y.shape[1],
        )
        self._graph, self._recorded = self._record(task.is_own), self._make_up()
        self._settings: list[object] | None = None
        self._program = lower(
            self._graph, trained=optimizer.parameters, batched=task.batch_size > 1
        )
        self._places = np.array([*map(self._program.place.get, optimizer.parameters)])
        self._machine = machine_for(self._program, task.batch_size)
        shape = len(optimizer.memory), self._program.trained
        self._memory = aligned(prod(shape)).reshape(shape)
        self._X, self._Y = (np.ascontiguousarray(x, np.float64) for x in (task.X, task.Y))
        self.rows_at_once = max(1, self._machine.rows_per_call // task.batch_size) * task.batch_size
        self.refresh()

    def _make_up(self) -> list[object] | None:
        """The library's own code gives the same graph for as long as this stays the same."""
        return (
            _contents([self.task.model, self.task.loss, *ELEMENTWISE.values()])
            if self.task.is_own
            else None
        )

    def is_outdated(self) -> bool:
        """Whether the user's model or loss has changed since it was recorded."""
        if self._recorded is not None and self._recorded == self._make_up():
            return False
        if not {node.op for node in self._graph.made} <= {None, *ops.TABLE}:
            return True  # a primitive's rules are recorded too, and its constants may have changed
        try:
            return not self._record(self.task.is_own).is_like(self._graph)
        except NotRecordableError:
            return True

    def refresh(self) -> None:
        """Take up the weights, and the optimiser's state and settings, as they now are."""
        machine, optimizer = self._machine, self.task.optimizer
        settings = None
        if self.task.is_own or is_own(optimizer):
            settings = _contents([x for name, x in vars(optimizer).items() if name not in _STATE])
        if settings is None or settings != self._settings:
            rule = _trace(optimizer.update, _arity(optimizer), trusted=True)
            try:
                machine.train_with(*update_procedure(rule), self._memory)
            except CompileError:
                machine = self._machine = uncompiled(self._program, self.task.batch_size)
                machine.train_with(*update_procedure(rule), self._memory)
            self._settings, self._planned = settings, (0, np.empty(0))
        machine.read_weights()
        self._memory[:, self._places] = optimizer.memory
        self._updates, self._ahead = optimizer.updates, False

    def publish(self) -> None:
        if self._ahead:
            weights = self._machine.weights[self._places]
            self.task.optimizer.adopt(weights, self._memory[:, self._places], self._updates)
            self._ahead = False

    def train(self, rows: Array) -> float:
        machine, size, total = self._machine, self.task.batch_size, 0.0
        while len(rows):
            before = machine.weights.copy(), self._memory.copy()
            done, settings = 0, (self._factors(ceil(len(rows) / size)), size, self.task.mean)
            try:
                done, loss = machine.train(self._X, self._Y, rows, *settings)
            finally:
                if done < len(rows):  # the last update may be half made, so go back and stop short
                    machine.weights[:], self._memory[:] = before
                    machine.train(self._X, self._Y, rows[:done], *settings)
                self._updates, self._ahead = self._updates + ceil(done / size), True
            total, rows = total + loss, rows[done:]
            if len(rows):
                self.publish()
                total, rows = total + EagerTrainer(self.task).train(rows[:size]), rows[size:]
                self.refresh()
        return total

    def _factors(self, count: int) -> Array:
        """A row for each of the next updates. Short epochs share the cost of working them out."""
        first, table = self._planned
        if not first <= self._updates <= first + len(table) - count:
            first, optimizer = self._updates, self.task.optimizer
            # A user's schedule is never asked about an update that may not come.
            updates = np.arange(first, first + max(count, PLANNED if self._settings else 0))
            table = np.array(optimizer.factors(updates), float).T.copy()
            self._planned = first, table
        return table[self._updates - first :]

    def mean_loss(self, X: Array, Y: Array) -> float:
        def eager(row: int) -> list[float]:
            self.publish()
            return [EagerTrainer(self.task).mean_loss(X[row : row + 1], Y[row : row + 1])]

        judge = self._judge if len(X) > MANY_ROWS else self._machine
        judge.weights[:] = self._machine.weights
        return float(judge.evaluate(X, Y, eager).mean())

    @cached_property
    def _judge(self) -> Machine:
        """A machine for the loss alone, on many rows."""
        return machine_for(self._program.without_gradients(), 2 * MANY_ROWS)


def predict(model: Model, X: Array, trusted: bool) -> Array:
    machine = machine_for(lower(_trace(lambda *x: model(list(x)), X.shape[1], trusted)), len(X))
    return machine.evaluate(X, no_targets(len(X)), lambda row: numbers(model(X[row].tolist())))


def _contents(things: list[Any]) -> list[object]:
    """All that they hold, at any depth: numbers and words as they are, the rest by identity."""
    found: list[object] = []
    seen: set[int] = set()
    for thing in things:
        if isinstance(thing, int | float | str | np.number):
            found.append(thing)
            continue
        found += id(thing), type(thing)
        if id(thing) not in seen:
            seen.add(id(thing))
            held = (
                thing
                if isinstance(thing, list | tuple)
                else getattr(thing, "__dict__", {}).values()
            )
            if set(map(type, held)) == {Value}:
                found += map(id, held)
            else:
                things += held
            found.append(len(held))
    return found


def _arity(optimizer: Optimizer) -> int:
    return 2 + len(optimizer.memory) + len(optimizer.factors(np.array([optimizer.updates])))


def _require_plain_rule(optimizer: Optimizer) -> None:
    """The tape runs a rule on one weight at a time, and tells it only what is in its arguments."""
    numbers, later = np.random.default_rng(0).random((_arity(optimizer), 8)), copy(optimizer)
    together = copy(optimizer).update(*numbers)
    later.updates += 10**9
    apart = np.hstack([later.update(*column) for column in np.hsplit(numbers, 8)])
    if not np.allclose(together, apart, 1e-12, 0):
        raise NotRecordableError(
            "This optimiser cannot be replayed. Give it a rule() that works on each weight alone, "
            "from its arguments, or run it on the eager engine."
        )


def _trace(f: Callable[..., Any], n: int, trusted: bool) -> Trace:
    """`f` has already run on plain numbers, so any error now comes from its meeting `Value`s."""
    try:
        return trace(f, n, trusted)
    except NotRecordableError:
        raise
    except Exception as error:
        raise NotRecordableError(
            f"This model, loss or optimiser cannot be replayed, because it needs plain numbers "
            f"({error}). Run it on the eager engine."
        ) from error
