"""The steps of the forward pass: what is given, and then each quantity in turn."""

from collections.abc import Collection, Iterator

from autograd import ops
from autograd.explain.example import Reading
from autograd.explain.formulas import Formulas
from autograd.explain.remarks import on_example, on_merging, on_rounding, on_vectors
from autograd.explain.shortcuts import one_hot_target
from autograd.explain.steps import Step, title_of, together
from autograd.explain.views import Box
from autograd.support.language import tr, tr_plural
from autograd.support.notation import pretty, printable
from autograd.typeset.equations import equation
from autograd.typeset.tree import Marked, Math, Word, joined, name, row, table

MOST_GIVEN = 12  # equations, or rows of a table
IN_A_LINE = 4


def given(formulas: Formulas, plan: str = "") -> Step:
    view = formulas.view
    leaves = [box for box in view.boxes if not box.incoming]
    leaves.sort(key=lambda box: box.role == "parameter")
    readings = [node for node in view.names if isinstance(node, Reading)]
    lines: list[Math] = []
    if view.example and len(readings) <= MOST_GIVEN:
        lines.append(_row_of_data(formulas, readings))
        leaves = [box for box in leaves if not isinstance(box.members[0], Reading)]
    if len(leaves) > MOST_GIVEN:  # the weights would crowd out the inputs
        leaves, left_out = _without_parameters(leaves)
    else:
        left_out = ""
    equations = [
        row(name(box.name), "=", formulas.symbols.shown(box, box.values)) for box in leaves
    ]
    lines += [joined(",", equations[i : i + IN_A_LINE]) for i in range(0, len(leaves), IN_A_LINE)]
    target, on_target = one_hot_target(formulas)
    notes = [
        on_example(view, with_prediction=False),
        tr("Each value is the cell as read, scaled or coded as in training.") if readings else "",
        on_target,
        left_out,
        on_vectors(view),
        plan or tr("The forward pass works out each quantity from those before it."),
    ]
    return Step("given", tr("What is given"), lines + target, together(notes))


def _without_parameters(leaves: list[Box]) -> tuple[list[Box], str]:
    kept = [box for box in leaves if box.role != "parameter"][:MOST_GIVEN]
    rest = sum(len(box.members) for box in leaves) - sum(len(box.members) for box in kept)
    return kept, tr_plural(
        "The picture has {n} more given number.", "The picture has {n} more given numbers.", rest
    )


def _row_of_data(formulas: Formulas, readings: list[Reading]) -> Math:
    rows: list[list[Math]] = [
        [
            name(formulas.view.names[x]),
            Word(printable(x.column)),
            Word(printable(x.cell)),
            formulas.symbols.number(x.data),
        ]
        for x in readings
    ]
    header = tr("input"), tr("column"), tr("as read"), tr("value")
    return table(list(map(Word, header)), rows)


def value_line(formulas: Formulas, box: Box, asked: Collection[Box] = ()) -> Math:
    """u = its formula = the same with numbers = its value. `asked` are the same step's boxes."""
    in_numbers = formulas.of_box(box, "values")
    if in_numbers and any(link.source in asked for link in box.incoming):
        in_numbers = Marked("answer", in_numbers)
    answer = Marked("answer", formulas.symbols.shown(box, box.values))
    return equation(name(box.name), formulas.of_box(box), in_numbers, answer)


def unwritten_note(formulas: Formulas, boxes: list[Box]) -> str:
    """Where there is no formula to show, a word on what was done instead."""
    box = next((box for box in boxes if not formulas.of_box(box)), None)
    if box and all(member.op is ops.dot for member in box.members):
        inputs = ops.dot_parts(box.members[0].operands)[1]
        n, label = len(inputs), pretty(box.name)
        if box.shape:
            return tr_plural(
                "Each entry of {name} is a weighted sum of {n} input.",
                "Each entry of {name} is a weighted sum of {n} inputs.",
                n,
                name=label,
            )
        return tr_plural(
            "{name} is a weighted sum of {n} input.",
            "{name} is a weighted sum of {n} inputs.",
            n,
            name=label,
        )
    return on_merging(formulas.view, [box], fewest=2) if box else ""


def forward(formulas: Formulas, stages: list[list[Box]]) -> Iterator[Step]:
    view = formulas.view
    for boxes in stages:
        notes = [unwritten_note(formulas, boxes), on_rounding(view, boxes)]
        if view.root in boxes[-1].members:
            notes.append(on_example(view))
        yield Step(
            "forward",
            tr("Forward: {names}", names=title_of(boxes)),
            [value_line(formulas, box, boxes) for box in boxes],
            together(notes),
            boxes[-1],
            [link for box in boxes for link in box.incoming],
            computed=boxes,
        )
