"""Checks on what `fit` and `predict` are given."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from numbers import Integral
from typing import Any

from autograd import Value
from autograd.support.notation import listed
from nn.data.arrays import Array, as_examples, as_rows
from nn.data.cells import folded
from nn.optim import Adam, Optimizer
from nn.training.own_code import is_own

Names = tuple[str, ...]

_OF_THE_OPTIMISER = ("lr", "learning_rate", "rate", "momentum", "weight_decay", "betas")


def refuse_unknown(options: Iterable[str], function: Callable[..., Any]) -> None:
    known = list(function.__kwdefaults__ or ())
    for name in options:
        if name in _OF_THE_OPTIMISER:
            raise TypeError(
                f"{name} belongs to the optimiser. Write "
                "fit(model, X, Y, optimizer=SGD(model.parameters(), lr=0.1))."
            )
        raise no_such_option(name, known)


def no_such_option(name: str, known: list[str]) -> TypeError:
    close = get_close_matches(name, known) or known
    return TypeError(f"There is no option {name}. Choose from {', '.join(close)}.")


def count(name: str, n: int, least: int) -> int:
    if not isinstance(n, Integral) or n < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, but it is {n!r}.")
    return int(n)


def choice(name: str, given: str, *choices: str) -> str:
    if given not in choices:
        raise ValueError(f"{name} is {' or '.join(map(repr, choices))}, not {given!r}.")
    return given


def weights_of(model: Any) -> list[Value]:
    """Its `parameters`, as a method or a list, without any that was fixed as a plain number."""
    given = getattr(model, "parameters", ())
    weights = given() if callable(given) else given
    return [p for p in weights if type(p) is Value or not isinstance(p, int | float)]


def optimizer_for(model: Any, optimizer: Optimizer | None) -> Optimizer:
    if isinstance(model, type) or not callable(model):
        raise TypeError("fit takes the model first, as in fit(MLP(2, [4, 1]), X, Y).")
    if optimizer is None and not hasattr(model, "parameters"):
        raise TypeError(
            "A plain function does not say which Values are its weights. Name them with "
            "optimizer=Adam([w, b]), or make it a Module with a parameters() method."
        )
    if optimizer is None:
        return Adam(weights_of(model))
    if not isinstance(optimizer, Optimizer):
        raise TypeError("optimizer must be made first, as in SGD(model.parameters(), lr=0.1).")
    return optimizer


def require_memory(optimizer: Optimizer) -> None:
    """Its memory must still fit its parameters, which `on_epoch` may have replaced."""
    if len(optimizer.memory) and len(optimizer.memory[0]) != len(optimizer.parameters):
        raise ValueError(
            f"The optimiser remembers {len(optimizer.memory[0])} weights, but now has "
            f"{len(optimizer.parameters)}. To train other weights, set it up again, as in "
            "optimizer.__init__(layer.parameters(), lr=0.01)."
        )


def names_in(frame: Any) -> Names:
    """The names of a data frame's columns. A list or an array has none."""
    return tuple(map(str, getattr(frame, "columns", ())))


def input_columns(model: Any, X: Any) -> Names:
    """The names of the inputs: those that the model knows if X has them, and else X's own."""
    return _matched(tuple(getattr(model, "fitted_columns", ())), names_in(X))


def _matched(known: Names, given: Names) -> Names:
    """Only a frame whose columns are just numbered goes by position."""
    missing = [name for name in known if _place(name, given) is None]
    if not given or (known and not missing):
        return known
    if missing and not any(names == tuple(map(str, range(len(names)))) for names in (known, given)):
        raise ValueError(
            f"Training used the columns {listed(known, 12)}, and this frame has no "
            f"{missing[0]}. Rename it, or pass the frame's .to_numpy() to go by position."
        )
    return given


def _place(name: str, names: Names) -> int | None:
    """Where the name is, or else the only one that differs from it just in case or spaces."""
    if name in names:
        return names.index(name)
    alike = [i for i, other in enumerate(names) if folded(other) == folded(name)]
    return alike[0] if len(alike) == 1 else None


def _in_order(frame: Any, columns: Names) -> Any:
    names = names_in(frame)
    if not columns or not names or names == columns:
        return frame
    places = [_place(name, names) for name in columns]
    labels = [frame.columns[i] for i in dict.fromkeys(places) if i is not None]
    if len(labels) < len(columns):
        raise ValueError(
            f"Training used the columns {listed(columns, 12)}, which this frame's names do not "
            "tell apart. Rename them, or pass the frame's .to_numpy() to go by position."
        )
    return frame[labels]


def inputs(model: Any, X: Any, columns: Names) -> Array:
    """X as rows of floats. A data frame's columns are put in the order of `columns`."""
    rows = as_rows(_in_order(X, columns), "X")
    # Only the library's own network is sure to feed a row straight to its first layer.
    is_network = is_own(type(model)) and hasattr(model, "sizes")
    if is_network and rows.shape[1] != (expected := model.sizes[0]):
        hint = " For one example, write [x]." if rows.shape == (expected, 1) else ""
        raise ValueError(
            f"The network takes {expected} inputs, but each row of X has {rows.shape[1]}.{hint}"
        )
    return rows


def validation_rows(
    validation: Any, names: tuple[Names, Names], training: tuple[Array, Array]
) -> tuple[Array, Array]:
    """The pair (X, Y), with the columns that the training pair has."""
    if not isinstance(validation, tuple | list) or len(validation) != 2:
        raise TypeError("validation is a pair of other rows: validation=(X_test, Y_test).")
    frames = [
        _in_order(frame, _matched(known, names_in(frame)))
        for frame, known in zip(validation, names, strict=True)
    ]
    (rows, targets), (X, Y) = as_examples(*frames), training
    if (rows.shape[1], targets.shape[1]) != (X.shape[1], Y.shape[1]):
        raise ValueError(
            f"Validation rows have {rows.shape[1]} inputs and {targets.shape[1]} targets, but "
            f"training rows have {X.shape[1]} and {Y.shape[1]}. Give them the same columns."
        )
    return rows, targets
