"""Training and prediction on the tape. On any trouble the eager engine takes over that batch, so
the errors are its own."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import ceil, prod
from typing import Any, NoReturn

import numpy as np

from autograd import Value, ops
from autograd.tape import NotRecordableError
from autograd.tape.back_ends import machine_for, uncompiled
from autograd.tape.calculations import update_procedure
from autograd.tape.lower import lower
from autograd.tape.machine import CompileError, Machine, aligned, no_targets
from autograd.tape.snapshot import Snapshot
from autograd.tape.trace import Trace, collector_paused, trace
from nn.activations import ELEMENTWISE
from nn.data.arrays import Array
from nn.optim import Optimizer
from nn.support.updates import store
from nn.training.audit import without_schedule
from nn.training.eager import EagerTrainer, Model, Task, numbers
from nn.training.own_code import is_own

MANY_ROWS = 32
PLANNED = 2048  # updates whose factors are worked out at once
_STATE = ("parameters", "memory", "updates")  # the rest of an optimiser is its settings
_NOT_REPLAYED = ("zero_grad", "step", "next_state")  # its methods that the tape replaces


class TapeTrainer:
    engine = "tape"

    @collector_paused()
    def __init__(self, task: Task) -> None:
        self.task, optimizer = task, task.optimizer
        self._graph, self._trained = self._record(), list(optimizer.parameters)
        self._recorded: list[object] | None = None  # the last make-up known to give this graph
        self._settings: list[object] | None = None
        self._program = lower(self._graph, trained=self._trained, batched=task.batch_size > 1)
        self._places = np.fromiter(self._program.places, int)
        self._machine = machine_for(self._program, task.batch_size)
        self._judge: Machine | None = None  # for the loss alone, on many rows
        shape = len(optimizer.memory), self._program.trained
        self._memory = aligned(prod(shape)).reshape(shape)
        self.refresh()

    @property
    def rows_at_once(self) -> int:
        return max(1, self._machine.rows_per_call // self.task.batch_size) * self.task.batch_size

    def _record(self) -> Trace:
        task, width = self.task, self.task.X.shape[1]
        loss = task.example_loss
        with _updates_hidden(task.optimizer):
            return _trace(
                lambda *row: loss([*row[:width]], [*row[width:]]),
                width + task.Y.shape[1],
                task.is_own,
            )

    def _make_up(self) -> list[object] | None:
        """The library's own code gives the same graph for as long as this stays the same."""
        return (
            _contents([self.task.model, self.task.loss, *ELEMENTWISE.values()])
            if self.task.is_own
            else None
        )

    def is_outdated(self) -> bool:
        """Whether the user's model, loss or choice of weights has changed since it was recorded."""
        optimizer = self.task.optimizer
        is_same = [*map(id, optimizer.parameters)] == [*map(id, self._trained)]
        if not is_same or len(optimizer.memory) != len(self._memory):
            return True
        before, self._recorded = self._recorded, self._make_up()
        if before is not None and before == self._recorded:
            return False
        if not {node.op for node in self._graph.made} <= {None, *ops.TABLE}:
            return True  # a primitive's rules are recorded too, and its constants may have changed
        try:
            return not self._record().is_like(self._graph)
        except NotRecordableError:
            return True

    def refresh(self) -> None:
        """Take up the rows, the weights, and the optimiser's state and settings, as they are."""
        optimizer, settings = self.task.optimizer, None
        if self.task.is_own or is_own(optimizer):
            settings = _contents([x for name, x in vars(optimizer).items() if name not in _STATE])
            settings.append(type(optimizer))
        if settings is None or settings != self._settings:
            rule = *update_procedure(_record_rule(optimizer)), self._memory
            try:
                self._machine.train_with(*rule)
            except CompileError:
                self._machine = uncompiled(self._program, self.task.batch_size)
                self._machine.train_with(*rule)
            self._settings, self._planned = settings, (0, np.empty(0))
        self._X, self._Y = (np.ascontiguousarray(x, np.float64) for x in (self.task.X, self.task.Y))
        self._machine.read_weights()
        if len(self._memory):
            self._memory[:, self._places] = optimizer.memory
        self._updates, self._ahead = optimizer.updates, False

    def publish(self) -> None:
        if self._ahead:
            weights = self._machine.weights[self._places]
            store(self.task.optimizer, weights, self._memory[:, self._places], self._updates)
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
            with _updates_hidden(optimizer):
                table = np.array(optimizer.factors(updates), float).T.copy()
            self._planned = first, table
        return table[self._updates - first :]

    def mean_loss(self, X: Array, Y: Array) -> float:
        def eager(row: int) -> list[float]:
            self.publish()
            return [EagerTrainer(self.task).mean_loss(X[row : row + 1], Y[row : row + 1])]

        judge = self._machine
        if len(X) > MANY_ROWS:
            judge = self._judge = self._judge or machine_for(
                self._program.without_gradients(), 2 * MANY_ROWS
            )
            judge.weights[:] = self._machine.weights
        return float(judge.evaluate(X, Y, eager).mean())

    def trial_update(self, rows: Array, factors: Array) -> Array | None:
        """The weights, and below them the memory, that one update from these rows would give.

        Nothing is changed. There is no result if the update meets an undefined value.
        """
        machine, task = self._machine, self.task
        before = machine.weights.copy(), self._memory.copy()
        try:
            done, _ = machine.train(self._X, self._Y, rows, factors, task.batch_size, task.mean)
            state = np.vstack([machine.weights[self._places], self._memory[:, self._places]])
        finally:
            machine.weights[:], self._memory[:] = before
        return state if done == len(rows) else None


def predict(model: Model, X: Array, trusted: bool) -> Array:
    machine = machine_for(lower(_trace(lambda *x: model(list(x)), X.shape[1], trusted)), len(X))
    machine.read_weights()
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
            is_list = isinstance(thing, list | tuple)
            held = thing if is_list else getattr(thing, "__dict__", {}).values()
            if set(map(type, held)) == {Value}:
                found += map(id, held)
            else:
                things += held
            found.append(len(held))
    return found


class _HiddenCount:
    """Stands for `optimizer.updates`, which is out of date while the tape runs."""

    def _refuse(self, *_: object) -> NoReturn:
        raise NotRecordableError(
            "This code cannot be replayed: it reads the optimiser's .updates, and a tape would "
            "freeze what it found there. Make the rate a function of t, or run it on the eager "
            "engine."
        )

    __bool__ = __index__ = __float__ = __hash__ = __neg__ = _refuse
    __eq__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse
    __add__ = __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = __pow__ = _refuse
    __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rpow__ = _refuse


@contextmanager
def _updates_hidden(optimizer: Optimizer) -> Iterator[None]:
    updates = optimizer.updates
    try:
        vars(optimizer)["updates"] = _HiddenCount()
        yield
    finally:
        optimizer.updates = updates


def _record_rule(optimizer: Optimizer) -> Trace:
    """The graph of one weight's update."""
    for name in _NOT_REPLAYED:
        method = getattr(optimizer, name)
        if not is_own(getattr(method, "__func__", method)):
            raise NotRecordableError(
                f"An optimiser with its own {name}() cannot be replayed. Give it a rule() instead."
            )
    steady = without_schedule(optimizer)
    arity = 2 + len(steady.memory) + len(steady.factors(np.array([steady.updates])))
    if is_own(steady):
        return _trace(optimizer.update, arity, trusted=True)
    with _updates_hidden(optimizer):
        rule = _trace(optimizer.update, arity, trusted=False)
    # The tape runs a rule on one weight at a time, and never calls it again.
    numbers = np.random.default_rng(0).random((arity, 8))
    with Snapshot(optimizer.update) as snapshot:
        together = optimizer.update(*numbers)
        apart = np.hstack([optimizer.update(*column) for column in np.hsplit(numbers, 8)])
        if np.allclose(together, apart, 1e-12, 0) and not snapshot.is_changed():
            return rule
    raise NotRecordableError(
        "This optimiser cannot be replayed. Give it a rule() that works on each weight alone, "
        "from its arguments, and keeps nothing else. Or run it on the eager engine."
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
