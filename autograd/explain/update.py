"""The steps after the backward pass: the update of the weights, and the new loss."""

from collections.abc import Iterable, Iterator
from math import isclose, isfinite
from typing import Protocol

from autograd.derivatives import gradients_of
from autograd.explain.lookup import quantities
from autograd.explain.signs import Signs
from autograd.explain.steps import Step
from autograd.formula.typeset import Math, name, partial, row, table
from autograd.graph import rerun
from autograd.support.faults import UndefinedError
from autograd.value import Value

MOST_UPDATES = 20  # rows of the table; the rest still count towards the new loss

Columns = dict[str, list[float]]


class Optimizer(Protocol):
    parameters: list[Value]

    def preview(self, gradients: Iterable[float]) -> Columns: ...


def mark_parameters(f: Value, names: Iterable[Value | str]) -> list[Value]:
    """Make these inputs of `f` its parameters, so that its steps end by updating them.

    >>> from autograd import parse, steps
    >>> f = parse("(w x - 1)^2", w=2, x=1)
    >>> (w,) = mark_parameters(f, ["w"])
    >>> steps(f, lr=0.25)[-1].data[w]
    1.5
    """
    wanted = [names] if isinstance(names, str) else names
    nodes = [node for each in wanted for node in quantities(f, each)]
    for node in nodes:
        if node.parents:
            raise ValueError(
                f"{node.label or 'That quantity'} is computed from others, so it cannot be a "
                "parameter. Choose one that is given."
            )
    for node in nodes:
        node.role = "parameter"
    return nodes


def updates(signs: Signs, optimizer: Optimizer | None, lr: float) -> Iterator[Step]:
    """What `optimizer` would do next, or else plain descent at rate `lr`. Nothing is changed."""
    view = signs.view
    if not (isfinite(lr) and lr >= 0):
        raise ValueError(f"The learning rate must be a number of at least 0, not {lr}.")
    weights = (
        optimizer.parameters if optimizer else [n for n in view.order if n.role == "parameter"]
    )
    if not weights or not (optimizer or lr):
        return
    found = gradients_of(view.root)
    if found.keys().isdisjoint(weights):
        raise ValueError(
            "None of the optimiser's parameters is in this graph. Pass the one for this model."
        )
    gradients = [found.get(w, 0.0) for w in weights]
    if optimizer:
        columns = optimizer.preview(gradients)
    else:
        moved = [w.data - lr * g for w, g in zip(weights, gradients, strict=True)]
        columns = {"rate": [lr] * len(weights), "new weight": moved}
    new = {w: x for w, x in zip(weights, columns["new weight"], strict=True) if w in found}
    has_momentum = bool(getattr(optimizer, "momentum", 0))
    yield _update(signs, weights, gradients, columns, has_momentum, new)
    yield _new_loss(signs, new)


def _update(
    signs: Signs,
    weights: list[Value],
    gradients: list[float],
    columns: Columns,
    has_momentum: bool,
    new: dict[Value, float],
) -> Step:
    view, rate = signs.view, columns["rate"][0]
    used = [i for i, weight in enumerate(weights) if weight in new]
    is_plain = not has_momentum and all(
        isclose(new[weights[i]], weights[i].data - rate * gradients[i], rel_tol=1e-12) for i in used
    )
    remembered = [] if is_plain else [key for key in columns if key not in ("rate", "new weight")]

    w = signs.stand_in("w", "θ", "p")
    gradient = ("upstream", partial(view.names[view.root], w))
    rule = row(name(w), "−", signs.number(rate), "·", gradient) if is_plain else None
    header: list[Math] = [name(w), ("word", "value"), gradient]
    header += [*(("word", key) for key in remembered), ("word", "new value")]
    rows = [
        [
            name(view.names[weights[i]]),
            signs.number(weights[i].data),
            ("upstream", signs.number(gradients[i])),
            *(("answer", signs.number(columns[key][i])) for key in (*remembered, "new weight")),
        ]
        for i in sorted(sorted(used, key=lambda i: -abs(gradients[i]))[:MOST_UPDATES])
    ]
    note = "Weights change only now, after the whole backward pass."
    if not is_plain:
        note += f" The learning rate is {view.show(rate)}."
    if len(used) > MOST_UPDATES:
        note += f" Of {len(used):,}, these are the {MOST_UPDATES} with the largest gradients."
    lines = [row(name(w), "←", rule)] if rule else []
    return Step("update", "Update the weights", [*lines, table(header, rows)], note, data=new)


def _new_loss(signs: Signs, weights: dict[Value, float]) -> Step:
    view = signs.view
    try:
        copies = rerun(view.root, weights)
        if not all(isfinite(copy.data) for copy in copies.values()):
            raise UndefinedError("a number becomes too large for a float.")
    except UndefinedError as error:
        return Step("result", "The new loss", [], f"There is none: {error} Try a lower rate.")
    data = {node: copies[node].data for node in view.names}
    old, new = signs.number(view.root.data), ("answer", signs.number(data[view.root]))
    return Step(
        "result",
        "The new loss",
        [row(name(view.names[view.root]), "=", old, "→", new)],
        "This is the same example again, with every weight updated.",
        view.box_of[view.root],
        data=data,
    )
