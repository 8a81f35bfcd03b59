"""The graph that `draw`, `steps` and `paths` work on: a formula, a new network or a saved one."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any

from typer import Argument, Option

from autograd import Value, topological_order
from autograd.explain.update import mark_parameters
from autograd.formula.read.tokens import spelling
from nn import MLP, Predictor
from nn.app.cli.graph_options import At, from_formula, listed_in, point, refuse
from nn.app.cli.recipe_options import with_options
from nn.app.cli.worked_network import LOSS_NAMES, loss_at, new_network
from nn.tabular.recipe import FILE_OPTIONS


def _option(help: str, metavar: str = "NAME") -> Any:
    return Option(help=help, metavar=metavar, show_default=False)


@dataclass(frozen=True)
class Subject:
    """The options as they were given. None stands for one that was not."""

    formula: Annotated[
        str | None,
        Argument(
            help="A formula, such as 'g = (5-3x)^2; f = exp(g)', or a saved model.",
            show_default=False,
        ),
    ] = None
    at: At = None
    network: Annotated[
        str | None, _option("A network of these sizes, in place of a formula.", "2-2-1")
    ] = None
    activation: Annotated[
        str | None, _option("For --network: the hidden layers' activation. By default sigmoid.")
    ] = None
    output: Annotated[
        str | None, _option("For --network: the last layer's activation. By default sigmoid.")
    ] = None
    seed: Annotated[int | None, _option("For --network: draw the weights from this.", "N")] = None
    weights: Annotated[
        str | None, _option("For --network: its weights, neuron by neuron.", "0.1,0.2,…")
    ] = None
    biases: Annotated[
        str | None,
        _option("For --network: one for each neuron or for each layer, or none.", "0.3,…"),
    ] = None
    loss: Annotated[str | None, _option(f"For a network: {', '.join(LOSS_NAMES)}.")] = None
    data: Annotated[
        str | None, _option("For a saved model: the table to take a row from.", "FILE")
    ] = None
    row: Annotated[
        int | None, Option(min=1, help="Which row of --data, counted from 1. By default 1.")
    ] = None
    reading: dict[str, Any] = field(default_factory=dict)  # how to read --data, as for train

    def __post_init__(self) -> None:
        if (self.formula is None) == (self.network is None):
            raise ValueError(
                "Give either a formula, as in '(5-3x)^2' --at x=1, or --network 2-2-1."
            )
        if self.network is None:
            refuse(
                "describes a new network. Use it with --network, or leave it out.",
                activation=self.activation,
                output=self.output,
                seed=self.seed,
                weights=self.weights,
                biases=self.biases,
            )
        if self.data is None:
            refuse("picks a row of a table. Name the table with --data.", row=self.row)
            refuse("is for reading a table. Name the table with --data.", **self.reading)
        elif self.network is not None:
            raise ValueError("--data is for a saved model. Make one with retrograd train --save.")
        else:
            refuse("cannot go with --data, which gives the example. Keep one of them.", at=self.at)
            refuse("cannot go with --data: the model has its own. Leave it out.", loss=self.loss)
        if self.is_formula:
            refuse("is for a network. Write the loss into the formula.", loss=self.loss)

    @property
    def is_formula(self) -> bool:
        is_text = self.formula is not None and not self.formula.lower().endswith(".json")
        return is_text and self.data is None

    def model(self) -> MLP:
        if self.network is None:
            return MLP.load(str(self.formula))
        return new_network(
            self.network, self.activation, self.output, self.seed, self.weights, self.biases
        )

    def result(self, parameters: list[str] | None = None) -> Value:
        """What to differentiate. `parameters` are the letters of a formula that are weights."""
        if self.is_formula:
            f = self._of_the_formula(point(self.at))
            mark_parameters(f, listed_in(*parameters or ()))
            return f
        refuse("is for a formula: a network knows its own. Leave it out.", parameters=parameters)
        if self.data is not None:
            return self._on_a_row(self.data, self.row or 1)
        if self.network is None and not self.at:
            raise ValueError(
                "A saved model needs an example. Add --data FILE --row N, or --at x1=1,x2=2,y=0."
            )
        at = {spelling(name): number for name, number in point(self.at).items()}
        return loss_at(self.model(), at, self.loss)

    def _of_the_formula(self, values: dict[str, float]) -> Value:
        f = from_formula(str(self.formula), values)
        used = {spelling(node.label) for node in topological_order(f)}
        if unused := [name for name in values if spelling(name) not in used]:
            raise ValueError(f"The formula has no {unused[0]}. Leave it out of --at.")
        return f

    def _on_a_row(self, data: str, row: int) -> Value:
        saved = Predictor.load(str(self.formula))
        table = saved.encoding.open(data, **self.reading)
        loss = saved.loss_on(table, row)
        print(saved.key(table, row), end="\n\n")
        return loss


def on_a_subject(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of a `Subject`, in place of its first parameter."""
    _, *own = inspect.signature(command).parameters.values()
    formula, at, *shared, _ = inspect.signature(Subject).parameters.values()

    def run(**given: Any) -> None:
        reading = {name: given.pop(name) for name in FILE_OPTIONS}
        described = {option.name: given.pop(option.name) for option in (formula, at, *shared)}
        command(Subject(**described, reading=reading), **given)

    rest = inspect.signature(run).parameters["given"]
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__signature__ = inspect.Signature([formula, at, *own, *shared, rest])  # type: ignore[attr-defined]
    return with_options(FILE_OPTIONS)(run)  # type: ignore[no-any-return]
