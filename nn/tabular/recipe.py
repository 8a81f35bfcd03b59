"""All that can be chosen about learning from a table. The command's options come from here."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from autograd import Value
from nn.activations import ACTIVATIONS
from nn.losses import LOSSES
from nn.optim import OPTIMIZERS, SGD, LinearDecay, Optimizer
from nn.training.arguments import no_such_option
from nn.training.choice_of_loss import default_loss

CODES = ("one-hot", "binary", "level")
TASKS = ("classification", "regression")
COLUMN_OPTIONS = ("target", "ignore", "keep", "categorical", "exact", "merge")
FILE_OPTIONS = ("header", "decimal", "sheet", "encoding", "footer")
_OUTPUT_FOR = {default_loss(f, True).__name__: f for f in ("softmax", "sigmoid", "linear")}
_CHOICES = {
    "task": TASKS, "categories": CODES, "activation": ACTIVATIONS, "output": ACTIVATIONS,
    "loss": tuple(LOSSES), "optimizer": tuple(OPTIMIZERS), "reduction": ("mean", "sum"),
}  # fmt: skip

Columns = Sequence[str | int]


def _option(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})


@dataclass
class Recipe:
    target: Columns = _option((), "The column to predict, by name or number. By default the last.")
    task: str | None = _option(None, "By default text, or a few whole numbers, means classes.")
    ignore: Columns = _option((), "A column to leave out.")
    keep: Columns = _option((), "A column to use although it looks like an identifier.")
    categorical: Columns = _option((), "A column whose numbers are really categories.")
    exact: Columns = _option((), "A column in which each spelling is its own category: AA, Aa.")
    merge: Columns = _option((), "A column in which such spellings are one, and NA is a gap.")
    header: bool | None = _option(None, "Whether the first row holds names, if the guess is wrong.")
    decimal: str | None = _option(None, "The decimal mark, if the file leaves it in doubt.")
    sheet: str | None = _option(None, "Of a workbook, by name or number. By default the largest.")
    encoding: str | None = _option(None, "Of a text file that is not UTF-8, such as cp1251.")
    footer: int | None = _option(None, "How many of the last rows are totals, and no examples.")
    categories: str = _option("one-hot", "How categories become inputs.")
    ramps: Sequence[int] = _option((), "Cut numbers into this many ramps: 2, or 4,4,3 by column.")
    whiten: bool = _option(False, "Decorrelate the inputs.")
    test_share: float = _option(0.2, "The share of rows held out, if there is no test file.")

    hidden: Sequence[int] = _option((32,), "The hidden layers' sizes: 8, or 16-16, or 0 for none.")
    activation: str = _option("relu", "Of the hidden layers.")
    output: str | None = _option(None, "The last layer's activation. By default it suits the loss.")
    bias: bool = _option(True, "Whether neurons have a bias.")
    loss: str | None = _option(None, "By default cross-entropy, or squared error for regression.")

    optimizer: str = _option("adam", "The update rule.")
    lr: float | None = _option(None, "A constant rate. By default it falls to 0 along the run.")
    final_lr: float | None = _option(None, "Let the rate decay linearly to this.")
    decay_updates: int | None = _option(None, "The updates that decay takes. By default all.")
    momentum: float = _option(0.0, "For sgd.")
    weight_decay: float | None = _option(None, "By default chosen by trial, or 0 with a set rate.")
    batch_size: int = _option(32, "Rows per update, or 0 for all of them.")
    reduction: str = _option("mean", "Of the gradients in a batch.")
    epochs: int | None = _option(None, "By default, enough for 4,000 updates, and at least 20.")
    threshold: float | None = _option(None, "Stop once an epoch's mean loss is below this.")
    restarts: int = _option(1, "Train this many times, and keep the best on the training rows.")
    seed: int = _option(0, "For the split, the first weights and the shuffles.")

    def __post_init__(self) -> None:
        for name in (*COLUMN_OPTIONS, "ramps", "hidden"):
            given = getattr(self, name)
            setattr(self, name, (given,) if isinstance(given, str | int) else tuple(given or ()))
        self.hidden = () if self.hidden == (0,) else self.hidden
        for name, choices in _CHOICES.items():
            given = getattr(self, name)
            if name in ("loss", "optimizer") and given is not None:  # SGD will do for "sgd"
                given = getattr(given, "__name__", str(given))
            if isinstance(given, str):
                spellings = {_plain(choice): choice for choice in choices}
                if _plain(given) not in spellings:
                    raise ValueError(
                        f"There is no {name} {given!r}. Choose from {', '.join(choices)}."
                    )
                setattr(self, name, spellings[_plain(given)])
        if not 0 <= self.test_share < 1:
            raise ValueError(f"The test share is a fraction such as 0.2, not {self.test_share}.")
        if (
            self.restarts < 1
            or self.seed < 0
            or self.batch_size < 0
            or min(self.ramps, default=1) < 1
        ):
            raise ValueError(
                "Restarts and ramps must be at least 1, and the seed and batch size at least 0."
            )
        if self.decay_updates is not None and self.decay_updates < 1:
            raise ValueError(f"Decay takes at least 1 update, not {self.decay_updates}.")
        if self.momentum and self.optimizer != "sgd":
            raise ValueError(
                f"Momentum belongs to sgd, not {self.optimizer}. Choose the optimizer sgd."
            )

    def file_options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in FILE_OPTIONS}

    def output_and_loss(self, classifies: bool) -> tuple[str, str]:
        if not classifies:
            if self.loss not in (None, "squared_error"):
                raise ValueError(f"{self.loss} is for classes. For regression use squared_error.")
            return self.output or "linear", "squared_error"
        loss = self.loss or default_loss(self.output or "softmax", classifies).__name__
        suited = "sigmoid" if loss == "squared_error" else _OUTPUT_FOR.get(loss, "linear")
        return self.output or suited, loss

    def optimizer_for(self, parameters: list[Value], updates: int) -> Optimizer:
        options = {"momentum": self.momentum} if OPTIMIZERS[self.optimizer] is SGD else {}
        options |= {} if self.lr is None else {"lr": self.lr}
        optimizer = OPTIMIZERS[self.optimizer](
            parameters, weight_decay=self.weight_decay or 0, **options
        )
        if self.lr is None or self.final_lr is not None or self.decay_updates:
            assert not callable(optimizer.lr)
            optimizer.lr = LinearDecay(
                optimizer.lr, self.final_lr or 0, self.decay_updates or updates or 1
            )
        return optimizer


def recipe_from(options: dict[str, Any]) -> Recipe:
    known = [field.name for field in fields(Recipe)]
    if unknown := sorted(options.keys() - known):
        raise no_such_option(unknown[0], known)
    return Recipe(**options)


def choices_for(name: str) -> Sequence[str]:
    return _CHOICES.get(name, ())


def _plain(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "").replace(" ", "")
