"""The graph that `draw`, `steps` and `paths` work on: a formula, a new network or a saved one."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any

from typer import Argument, Option

from autograd import Value, topological_order
from autograd.explain.update import mark_parameters
from autograd.explain.views import as_a_graph
from autograd.formula.parse import letters
from autograd.formula.read.tokens import spelling
from autograd.ops import Op
from autograd.support.notation import split_index
from nn import MLP, Predictor, one_hot, squared_error
from nn.app.cli.graph_options import (
    At,
    ShapeOption,
    advise_on_shapes,
    from_formula,
    listed_in,
    numbers,
    point,
    refuse,
    shapes_in,
    sizes,
)
from nn.app.cli.recipe_options import with_options
from nn.losses import LOSSES, Loss
from nn.reference import WEIGHTS
from nn.tabular.recipe import FILE_OPTIONS
from nn.training.choice_of_loss import default_loss, for_labels


def half_squared_error(prediction: Any, target: Any) -> Value:
    """ℓ = ½ Σ (y − ŷ)², as many books have it."""
    whole = squared_error(prediction, target)
    label, whole.label = whole.label, ""
    return (0.5 * whole).named(label)


_LOSSES: dict[str, Loss] = {"half_squared_error": half_squared_error, **LOSSES}
LOSS_NAMES = sorted(_LOSSES)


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
    shape: ShapeOption = None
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
        if self.at or not self.is_formula:
            refuse("is for a formula with no point. Leave it out.", shape=self.shape)
        if self.is_formula:
            refuse("is for a network. Write the loss into the formula.", loss=self.loss)

    @property
    def is_formula(self) -> bool:
        is_text = self.formula is not None and not self.formula.lower().endswith(".json")
        return is_text and self.data is None

    @property
    def is_in_letters(self) -> bool:
        """Whether it is a formula that has letters, and no point for them."""
        return self.is_formula and not self.at and bool(self.shape or letters(str(self.formula)))

    def model(self) -> MLP:
        if self.network is None:
            return MLP.load(str(self.formula))
        return new_network(
            self.network, self.activation, self.output, self.seed, self.weights, self.biases
        )

    def result(self, parameters: list[str] | None = None) -> Value:
        """What to differentiate. `parameters` are the letters of a formula that are weights."""
        if self.is_in_letters:
            refuse("needs numbers to update. Give them with --at.", parameters=parameters)
            advise_on_shapes(str(self.formula), self.shape)
            in_letters: Value = as_a_graph(self.formula, shapes_in(self.shape))
            return in_letters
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

    def _of_the_formula(self, values: dict[str, Any]) -> Value:
        f = from_formula(str(self.formula), values)
        if not isinstance(f, Value):
            raise ValueError(
                "The result is not one number. Add a loss, or give its upstream gradient G in --at."
            )
        used = {spelling(split_index(node.label)[0]) for node in topological_order(f)}
        used |= {spelling(node.label) for node in topological_order(f)}
        numbers = (name for name, x in values.items() if not isinstance(x, Op))
        if unused := [name for name in numbers if spelling(name) not in used]:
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


# ---- A book's own example from the command line: a network with given weights, and its loss


def new_network(
    network: str,
    activation: str | None,
    output: str | None,
    seed: int | None,
    weights: str | None,
    biases: str | None,
) -> MLP:
    nin, *nouts = sizes(network, "--network", "2-2-1", fewest=2)
    if len(nouts) == 1:
        refuse("is for hidden layers, and there are none. Use --output.", activation=activation)
    if weights is not None:
        refuse("draws the weights that --weights gives. Keep one of them.", seed=seed)
    has_bias = (biases or "").lower() != "none"
    model = MLP(
        nin, nouts, activation or "sigmoid", output or "sigmoid", bias=has_bias, seed=seed or 0
    )
    if weights is not None:
        _set_weights(model, numbers(weights, "--weights"))
    elif seed is None and model.sizes == [2, 2, 1] and has_bias:
        _fill(model.parameters(), list(WEIGHTS))
    if has_bias and biases is not None:
        _set_biases(model, numbers(biases, "--biases"))
    elif has_bias and weights is not None:
        raise ValueError("With --weights, give --biases too: their numbers, or --biases none.")
    return model


def _fill(parameters: list[Value], given: list[float]) -> None:
    for parameter, number in zip(parameters, given, strict=True):
        parameter.data = number


def _set_weights(model: MLP, given: list[float]) -> None:
    weights = [w for layer in model.layers for neuron in layer.neurons for w in neuron.w]
    if len(given) != len(weights):
        raise ValueError(
            f"This network has {len(weights)} weights, but --weights gives {len(given)}. List "
            "those of each neuron in turn, and give the biases with --biases."
        )
    _fill(weights, given)


def _set_biases(model: MLP, given: list[float]) -> None:
    layers = [[n.b for n in layer.neurons if n.b is not None] for layer in model.layers]
    biases = [b for layer in layers for b in layer]
    if len(given) == len(layers):
        given = [number for number, layer in zip(given, layers, strict=True) for _ in layer]
    elif len(given) != len(biases):
        raise ValueError(
            f"--biases gives {len(given)}. Give one for each layer ({len(layers)}), or one for "
            f"each neuron ({len(biases)})."
        )
    _fill(biases, given)


def loss_at(model: MLP, at: dict[str, float], loss_name: str | None) -> Value:
    """The loss at x1, x2, …. The target is y, which may be a class, or else y1, y2, …."""
    nin, nout = model.sizes[0], model.sizes[-1]
    inputs = {f"x{j}": float(j) if nin <= 2 else round(j / nin, 2) for j in range(1, nin + 1)}
    targets = [f"y{k}" for k in range(1, nout + 1)]
    if nin == 1 and "x1" not in at:
        inputs = {"x": 1.0}
    if unknown := at.keys() - {*inputs, *targets, "y"}:
        y = f"y, or y1 to y{nout}" if nout > 1 else "y"
        raise ValueError(
            f"The network has no {min(unknown)}. --at takes x1 to x{nin}, and the target {y}."
        )
    prediction = model([at.get(name, usual) for name, usual in inputs.items()])
    loss = _chosen(loss_name) if loss_name else default_loss(model.layers[-1].activation, False)
    if not at.keys().isdisjoint(targets):
        if "y" in at or not at.keys() >= {*targets}:
            raise ValueError(f"Give the target either as y, or as all of y1 to y{nout}.")
        return loss(prediction, [at[name] for name in targets])
    if nout == 1:
        return loss(prediction, at.get("y", 1.0))
    if loss is half_squared_error:
        return loss(prediction, one_hot(at.get("y", 0.0), nout))
    return for_labels(loss)(prediction, at.get("y", 0.0))


def _chosen(name: str) -> Loss:
    if loss := _LOSSES.get(name.lower().replace("-", "_")):
        return loss
    raise ValueError(f"There is no loss {name!r}. Choose from {', '.join(LOSS_NAMES)}.")
