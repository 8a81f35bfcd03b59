"""Errors for what people type out of habit from other libraries. Each says what to write."""

from typing import Any, Self

from autograd.support.guards import Instead

_OUR_OPTIONS = {
    "nonlin": "activation='relu' or activation='linear'",
    "random_state": "seed=…",
    "learning_rate": "lr=…",
    "params": "parameters=…",
}


class Habits:
    """The base class of modules and optimisers. Nothing here takes part in training."""

    forward = Instead("model(x)")
    fit = Instead("fit(model, X, Y)")
    backward = Instead("loss.backward()")

    def __new__(cls, *_: Any, **options: Any) -> Self:
        if cls.__module__.startswith("nn."):  # a user's subclass may have such an option
            for name in options.keys() & _OUR_OPTIONS.keys():
                raise TypeError(
                    f"{name} is from another library. Here, write {_OUR_OPTIONS[name]}."
                )
        return super().__new__(cls)
