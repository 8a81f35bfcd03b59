"""The steps after the backward pass: each weight's update, and the new loss."""

from collections.abc import Iterable, Iterator
from math import isclose
from typing import Protocol

from autograd.derivatives import gradients_of
from autograd.explain.steps import Step
from autograd.explain.views import View
from autograd.formula.typeset import Math, factor, joined, name, number, partial, row
from autograd.graph import rerun
from autograd.ops import UndefinedError
from autograd.support.notation import pretty
from autograd.value import Value

MOST_UPDATES = 20  # shown one by one; the rest still count towards the new loss


class Optimizer(Protocol):
    parameters: list[Value]

    def preview(self, gradients: Iterable[float]) -> dict[str, list[float]]: ...


def updates(view: View, optimizer: Optimizer | None, lr: float) -> Iterator[Step]:
    """What `optimizer` would do next, or else plain descent at rate `lr`. Nothing is changed."""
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
        moves = [-lr * g for g in gradients]
        columns = {"velocity": moves, "rate": [lr] * len(moves)}
        columns["new weight"] = [w.data + move for w, move in zip(weights, moves, strict=True)]

    loss, box_of = view.names[view.root], {m: box for box in view.boxes for m in box.members}
    used = [i for i, w in enumerate(weights) if w in box_of]
    note = "Weights change only now, after the whole backward pass."
    if len(used) > MOST_UPDATES:
        note += f" Of {len(used):,}, these are the {MOST_UPDATES} with the largest gradients."
    for i in sorted(sorted(used, key=lambda i: -abs(gradients[i]))[:MOST_UPDATES]):
        w, label = weights[i], view.names[weights[i]]
        own = {key: column[i] for key, column in columns.items()}
        new = own["new weight"]
        settings: list[Math] = [
            row(("word", key), "=", number(x)) for key, x in own.items() if key != "new weight"
        ]
        gradient = ("upstream", row(partial(loss, label), "=", number(gradients[i])))
        is_plain = isclose(new, w.data - own["rate"] * gradients[i], rel_tol=1e-12)
        descent = ("−", number(own["rate"]), "·", ("upstream", factor(gradients[i])))
        move: tuple[Math | str, ...] = descent if is_plain else ("+", factor(new - w.data))
        lines = [
            joined(",", [row(name(label), "=", number(w.data)), gradient]),
            joined(",", settings),
            row(
                name(label),
                "←",
                number(w.data),
                *move,
                "=",
                ("answer", number(new)),
            ),
        ]
        numbers = {"weight": w.data, "gradient": gradients[i]} | own
        yield Step("update", f"Update: {pretty(label)}", lines, note, box_of[w], numbers=numbers)

    old = view.root.data
    try:
        new = rerun(view.root, dict(zip(weights, columns["new weight"], strict=True)))[
            view.root
        ].data
    except UndefinedError as error:
        yield Step("result", "The new loss", [], f"There is none: {error} Try a lower rate.")
        return
    lines = [row(name(loss), "=", number(old), "→", ("answer", number(new)))]
    note = "This is the same example again, with every weight updated."
    yield Step(
        "result",
        "The new loss",
        lines,
        note,
        view.boxes[-1],
        numbers={"loss": old, "new loss": new},
    )
