"""The choice between the eager engine and the tape.

The tape replays one recorded run, so it is right only for code that does the same every time.
Unasked, it is used for the library's own code alone.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from autograd import NotRecordableError, Value
from autograd.derivatives import as_list
from nn.activations import ELEMENTWISE
from nn.data.arrays import Array
from nn.training import arguments, audit, eager
from nn.training.eager import EagerTrainer, Model, Task
from nn.training.own_code import is_own
from nn.training.progress import tell

TAPE_PAYS_AFTER = 0.3  # seconds of eager work; a first compilation takes about as long
LONG = 2.0  # seconds of eager work that are worth a word about the tape


def eager_seconds(nodes: list[Value]) -> float:
    """An estimate for one example. It is counted, not timed, so every run picks the same engine."""
    return 3e-5 + sum(2e-6 + 1.5e-7 * len(node.parents) for node in nodes if node.parents)


def all_own(*parts: Any) -> bool:
    return is_own([*parts, *ELEMENTWISE.values()])


def on_engine(
    engine: str, own: bool, seconds: float, taped: Callable[[], Any], untaped: Callable[[], Any]
) -> Any:
    """The result of `taped` or of `untaped`, for work that would take the latter so long."""
    if arguments.choice("engine", engine, "auto", "eager", "tape") == "tape":
        return taped()
    if engine == "auto" and own and seconds > TAPE_PAYS_AFTER:
        try:
            return taped()
        except NotRecordableError:  # as when a weight has been replaced by a computed Value
            pass
    return untaped()


def suggest_tape(engine: str, own: bool, seconds: float) -> None:
    if engine == "auto" and not own and seconds > LONG:
        tell(
            'This runs your own code on the eager engine, and will take a while. engine="tape" is '
            "far faster. It requires code that does the same on every call: no random numbers, "
            "no state that changes, and no `if` on a Value."
        )


def trainer_for(task: Task, engine: str, seconds: float, current: Any = None) -> Any:
    """A trainer for the model as it now is. `current` is kept if it is still right."""

    def taped() -> Any:
        from nn.training.taped import TapeTrainer  # the back ends load only now

        if isinstance(current, TapeTrainer) and not current.is_outdated():
            current.refresh()
            return current
        return TapeTrainer(task)

    task.is_own = all_own(task.model, task.loss, task.optimizer)
    return on_engine(engine, task.is_own, seconds, taped, lambda: EagerTrainer(task))


# ---- `predict`: a model's outputs on many rows, as plain numbers


def predict(model: Model, X: Any, *, engine: str = "auto") -> Array:
    """The output for each row of X as a plain number, or a row of them if there are several."""
    rows = arguments.inputs(model, X, arguments.input_columns(model, X))
    first = as_list(model(rows[0].tolist()))
    per_row = eager_seconds(eager.computed_nodes(first))
    own, seconds = all_own(model), per_row * len(rows) / 2

    def taped() -> Array:
        from nn.training import taped  # the back ends load only now

        outputs = taped.predict(model, rows, own)
        if not own:
            some = audit.sample(len(rows), per_row, seed=0)
            audit.require_same(outputs[some], eager.predict(model, rows[some]), "the output")
        return outputs

    def untaped() -> Array:  # a model that remembers must meet each row once
        return np.array([eager.numbers(first), *eager.predict(model, rows[1:])])

    suggest_tape(engine, own, seconds)
    outputs: Array = on_engine(engine, own, seconds, taped, untaped)
    return outputs[:, 0] if outputs.shape[1] == 1 else outputs
