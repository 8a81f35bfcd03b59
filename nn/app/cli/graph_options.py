"""The graph that `draw`, `steps`, `paths` and `check` work on, from the command line."""

import re
from typing import Annotated

from typer import Argument, Option

from autograd import FormulaError, Value, parse
from autograd.formula.parse import evaluate
from autograd.value import data_of
from nn import MLP, Predictor, cross_entropy, one_hot, squared_error
from nn.support.reference import WEIGHTS

Formula = Annotated[
    str | None,
    Argument(
        help="A formula, such as 'g = (5-3x)^2; f = exp(g)', or a saved model.", show_default=False
    ),
]
At = Annotated[
    list[str] | None, Option(metavar="x=1", help="The point. Repeat it, or write x=1,y=2.")
]
Network = Annotated[
    str | None, Option(metavar="2-2-1", help="A network of these sizes, in place of a formula.")
]
Activation = Annotated[str, Option(help="For --network: the hidden layers' activation.")]
Output = Annotated[str, Option(help="For --network: the last layer's activation.")]
Seed = Annotated[int | None, Option(help="For --network: draw the weights from this seed.")]
Data = Annotated[str | None, Option(help="For a saved model: the table to take a row from.")]
Row = Annotated[int, Option(min=1, help="Which row of --data, counted from 1.")]
ViewName = Annotated[str | None, Option(help="operations, named, neurons or layers.")]


def assignments(at: list[str] | None) -> dict[str, str]:
    """--at x=1,y=2 --at z=3, as names and the text of their values."""
    given = {}
    for entry in at or ():
        for part in re.split(r"[,;\s]+(?=[^\s,;=]+\s*=)", entry.strip()):
            name, sign, value = (piece.strip() for piece in part.partition("="))
            if not (name and sign and value):
                raise ValueError(
                    f"--at takes a name and a value, as in --at x=1, but got {part!r}."
                )
            if name in given:
                raise ValueError(f"--at gives {name} twice. Keep one of them.")
            given[name] = value
    return given


def point(at: list[str] | None) -> dict[str, float]:
    return {name: data_of(evaluate(text, {})) for name, text in assignments(at).items()}


def from_formula(formula: str, values: dict[str, float]) -> Value:
    try:
        return parse(formula, **values)
    except FormulaError as error:
        raise ValueError(
            str(error).replace("Give it one, as in ", "Give it one, as in --at ")
        ) from None


def subject(
    formula: str | None,
    at: list[str] | None,
    network: str | None,
    activation: str,
    output: str,
    seed: int | None,
    data: str | None,
    row: int,
) -> tuple[Value, MLP | None]:
    """The result to differentiate, and the network behind it if there is one."""
    if (formula is None) == (network is None):
        raise ValueError("Give either a formula, as in '(5-3x)^2' --at x=1, or --network 2-2-1.")
    if formula is not None and data:
        saved = Predictor.load(formula)
        table = saved.encoding.open(data)
        loss = saved.loss_on(table, row)
        print(saved.key(table, row), end="\n\n")
        return loss, saved.network
    if formula is not None and not formula.lower().endswith(".json"):
        return from_formula(formula, point(at)), None
    if formula is None:
        model = _new_network(str(network), activation, output, seed)
    elif at:
        model = MLP.load(formula)
    else:
        raise ValueError(
            "A saved model needs an example. Add --data FILE --row N, or --at x1=1,x2=2,y=0."
        )
    return _loss_at(model, at), model


def _new_network(network: str, activation: str, output: str, seed: int | None) -> MLP:
    nin, *nouts = sizes(network, "--network", "2-2-1", fewest=2)
    model = MLP(nin, nouts, activation, output, seed=seed or 0)
    if seed is None and model.sizes == [2, 2, 1]:
        for own, fixed in zip(model.parameters(), WEIGHTS, strict=True):
            own.data = fixed
    return model


def _loss_at(model: MLP, at: list[str] | None) -> Value:
    nin, *nouts = model.sizes
    example = {f"x{j}": float(j) if nin <= 2 else round(j / nin, 2) for j in range(1, nin + 1)}
    example["y"] = 1.0 if nouts[-1] == 1 else 0.0
    if unknown := point(at).keys() - example.keys():
        raise ValueError(
            f"The network has no {min(unknown)}. --at takes x1 to x{nin}, and the target y."
        )
    *x, y = (example | point(at)).values()
    if model.layers[-1].activation == "softmax":
        return cross_entropy(model(x), y)
    return squared_error(model(x), y if nouts[-1] == 1 else one_hot(y, nouts[-1]))


def sizes(text: str, option: str, example: str, fewest: int = 1) -> list[int]:
    parts = re.split(r"[-–,x×\s]+", text.strip())
    if len(parts) < fewest or not all(part.isdecimal() for part in parts):
        raise ValueError(f"{option} takes sizes, as in {option} {example}, but got {text!r}.")
    return list(map(int, parts))
