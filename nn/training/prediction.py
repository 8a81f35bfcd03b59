"""`predict`: a model's outputs on many rows, as plain numbers."""

from typing import Any

import numpy as np

from autograd import Value, topological_order
from autograd.derivatives import as_list
from nn.data.arrays import Array
from nn.training import arguments, audit, eager, engines
from nn.training.eager import Model


def predict(model: Model, X: Any, *, engine: str = "auto") -> Array:
    """The output for each row of X as a plain number, or a row of them if there are several."""
    rows = arguments.inputs(model, X, arguments.input_columns(model, X))
    first = as_list(model(rows[0].tolist()))
    per_row = engines.eager_seconds(topological_order(*(y for y in first if isinstance(y, Value))))
    own, seconds = engines.all_own(model), per_row * len(rows) / 2

    def taped() -> Array:
        from nn.training import taped  # the back ends load only now

        outputs = taped.predict(model, rows, own)
        if not own:
            some = audit.sample(len(rows), per_row, seed=0)
            audit.require_same(outputs[some], eager.predict(model, rows[some]), "the output")
        return outputs

    def untaped() -> Array:  # a model that remembers must meet each row once
        return np.array([eager.numbers(first), *eager.predict(model, rows[1:])])

    engines.suggest_tape(engine, own, seconds)
    outputs: Array = engines.on_engine(engine, own, seconds, taped, untaped)
    return outputs[:, 0] if outputs.shape[1] == 1 else outputs
