"""The steps after the backward pass: the update of the weights, and the new loss."""

from collections.abc import Iterable, Iterator
from math import isclose, isfinite
from typing import Protocol

from autograd.derivatives import gradients_of
from autograd.explain.steps import Step, together
from autograd.explain.symbols import Symbols
from autograd.explain.views import quantities
from autograd.graph import rerun
from autograd.support.faults import UndefinedError
from autograd.support.language import tr, tr_later
from autograd.support.notation import whole
from autograd.typeset.equations import with_enough_digits
from autograd.typeset.tree import Marked, Math, Word, name, partial, parts_of, row, table
from autograd.value import Value

MOST_UPDATES = 20  # rows of the table; the rest still count towards the new loss

Columns = dict[str, list[float]]
# What the optimisers remember for each weight. One of a user's own is headed by its own name.
_HEADINGS = {
    tr_later("velocity"),
    tr_later("sum of squares"),
    tr_later("mean square"),
    tr_later("mean gradient"),
}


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


def updates(symbols: Symbols, optimizer: Optimizer | None, lr: float) -> Iterator[Step]:
    """What `optimizer` would do next, or else plain descent at rate `lr`. Nothing is changed."""
    view = symbols.view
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
    yield _update(symbols, weights, gradients, columns, has_momentum, new)
    yield _new_loss(symbols, new)


def _update(
    symbols: Symbols,
    weights: list[Value],
    gradients: list[float],
    columns: Columns,
    has_momentum: bool,
    new: dict[Value, float],
) -> Step:
    view, rate = symbols.view, columns["rate"][0]
    used = [i for i, weight in enumerate(weights) if weight in new]
    is_plain = not has_momentum and all(
        isclose(new[weights[i]], weights[i].data - rate * gradients[i], rel_tol=1e-12) for i in used
    )
    remembered = [] if is_plain else [key for key in columns if key not in ("rate", "new weight")]

    w = symbols.stand_in("w", "θ", "p")
    gradient = Marked("upstream", partial(view.names[view.root], w))
    rule = row(name(w), "−", symbols.number(rate), "·", gradient) if is_plain else None
    header: list[Math] = [name(w), Word(tr("value")), gradient]
    header += [
        *(Word(tr(key) if key in _HEADINGS else key) for key in remembered),
        Word(tr("new value")),
    ]

    def cells(i: int) -> list[Math]:
        old, slope, step = map(symbols.number, (weights[i].data, gradients[i], rate))
        results = [symbols.number(columns[key][i]) for key in (*remembered, "new weight")]
        if is_plain:  # a weight that lands near 0 needs more digits in what it came from
            working = with_enough_digits(row(old, "−", step, "·", slope), results[-1])
            old, *_, slope = parts_of(working) if working else (old, slope)
        answers = (Marked("answer", result) for result in results)
        return [name(view.names[weights[i]]), old, Marked("upstream", slope), *answers]

    rows = [cells(i) for i in sorted(sorted(used, key=lambda i: -abs(gradients[i]))[:MOST_UPDATES])]
    notes = [tr("Weights change only now, after the whole backward pass.")]
    if not is_plain:
        notes.append(tr("The learning rate is {rate}.", rate=view.show(rate)))
    if len(used) > MOST_UPDATES:
        sentence = tr_later("Of {count}, these are the {shown} with the largest gradients.")
        notes.append(tr(sentence, count=whole(len(used)), shown=MOST_UPDATES))
    lines = [row(name(w), "←", rule)] if rule else []
    return Step(
        "update", tr("Update the weights"), [*lines, table(header, rows)], together(notes), data=new
    )


def _new_loss(symbols: Symbols, weights: dict[Value, float]) -> Step:
    view = symbols.view
    try:
        copies = rerun(view.root, weights)
        if not all(isfinite(copy.data) for copy in copies.values()):
            raise UndefinedError(tr("A number becomes too large for a float."))
    except UndefinedError as error:
        note = tr("There is none: {reason} Try a lower rate.", reason=error)
        return Step("result", tr("The new loss"), [], note)
    data = {node: copies[node].data for node in view.names}
    old, new = symbols.number(view.root.data), Marked("answer", symbols.number(data[view.root]))
    return Step(
        "result",
        tr("The new loss"),
        [row(name(view.names[view.root]), "=", old, "→", new)],
        tr("This is the same example again, with every weight updated."),
        view.box_of[view.root],
        data=data,
    )
