"""`compare`: several architectures over several seeds, to see what depth buys."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd.support.notation import counted, short
from autograd.support.text_table import ShownAsTable, Table
from nn.data.arrays import Array
from nn.data.builtin import open_table
from nn.tabular.learn import learn, open_test
from nn.tabular.recipe import recipe_from

ARCHITECTURES = ((), (2,), (8,), (32,), (8,) * 2, (8,) * 4, (8,) * 12, (8,) * 40)


@dataclass(repr=False)
class Comparison(ShownAsTable):
    """The errors have a row per architecture and a column per seed."""

    architectures: list[tuple[int, ...]]
    train_errors: Array
    test_errors: Array
    classifies: bool
    notes: list[str]
    is_split: bool  # whether each seed held out rows of its own

    def table(self) -> Table:
        def cell(errors: Array) -> str:
            if np.isnan(errors).any():
                return ""
            numbers = errors.mean(), errors.std()
            return " ± ".join(f"{x:.1%}" if self.classifies else short(x) for x in numbers)

        def name(hidden: tuple[int, ...]) -> str:
            alike = len(hidden) > 2 and len(set(hidden)) == 1
            return (
                f"{len(hidden)} layers of {hidden[0]}"
                if alike
                else "-".join(map(str, hidden)) or "none"
            )

        rows = zip(
            map(name, self.architectures),
            map(cell, self.train_errors),
            map(cell, self.test_errors),
            strict=True,
        )
        seeds = counted(self.train_errors.shape[1], "seed")
        own = "split and first weights" if self.is_split else "first weights"
        below = f"Mean ± standard deviation over {seeds}, each with its own {own}."
        return Table(
            ["hidden layers", "training error", "test error"],
            rows,
            "\n".join([*self.notes, ""]),
            below,
        )


def compare(
    source: Any,
    architectures: Sequence[int | Sequence[int]] = ARCHITECTURES,
    *,
    seeds: int = 5,
    jobs: int = -1,
    test: Any = None,
    **options: Any,
) -> Comparison:
    """Train each list of hidden sizes once per seed. `options` are as for `learn`.

    The runs go through joblib, on every core or on whatever backend `parallel_config` has chosen.
    """
    from joblib import Parallel, delayed

    if (
        seeds < 1
        or not isinstance(architectures, Sized)
        or not len(architectures)
        or "hidden" in options
    ):
        raise ValueError(
            "compare needs at least one seed, and its hidden layers as a list: "
            "compare(data, [0, 8, (8, 8)])."
        )
    recipe = recipe_from(options)
    table = open_table(source, **recipe.file_options())
    shapes = [tuple(recipe_from({"hidden": hidden}).hidden) for hidden in architectures]
    # Workers on other machines cannot see our files, so they are sent the tables.
    untrained: dict[str, Any] = options | {"hidden": (), "epochs": 0}
    trial = learn(table, test=test, **untrained)
    other = test if test is None else open_test(trial.model.encoding, test, recipe)
    runs = [
        options | {"hidden": shape, "seed": recipe.seed + i}
        for shape in shapes
        for i in range(seeds)
    ]
    errors = Parallel(jobs)(delayed(_errors)(table, other, run) for run in runs)
    train, held_out = np.array(errors, float).T.reshape(2, len(shapes), seeds)
    is_split = test is None and trial.test is not None
    classifies = bool(trial.model.encoding.classes)
    return Comparison(shapes, train, held_out, classifies, trial.notes, is_split)


def _errors(table: Any, test: Any, options: dict[str, Any]) -> tuple[float, float | None]:
    result = learn(table, test=test, curves=False, **options)
    return result.train_error, result.test_error
