"""A picture in words, for those who cannot see it: its quantities, in the order of the work."""

from collections.abc import Mapping, Sequence

from autograd.explain.formulas import Formulas
from autograd.explain.in_letters import InLetters
from autograd.explain.views import Box, View
from autograd.render.layout.boxes import TOO_LONG, Reading
from autograd.render.scene import Scene
from autograd.support.language import tr
from autograd.support.notation import listed, pretty
from autograd.typeset.text import text

MOST_ROWS, MOST_IN_A_ROW, MOST_SOURCES = 12, 12, 8
LONGEST_FORMULA = 60  # letters


def of_view(formulas: Formulas | InLetters, readings: Mapping[Box, Reading]) -> list[str]:
    return [
        f"{origin(formulas, box)} {contents(formulas, box, readings[box])}".strip()
        for box in formulas.view.boxes
    ]


def origin(formulas: Formulas | InLetters, box: Box) -> str:
    """Where a quantity comes from."""
    name = pretty(box.name)
    if not box.incoming:
        return tr("{name} is given.", name=name)
    formula = formulas.of_box(box)
    if formula is not None and len(written := text(formula)) <= LONGEST_FORMULA:
        return f"{name} = {written}."
    sources = list(dict.fromkeys(pretty(link.source.name) for link in box.incoming))
    return tr("{name} comes from {sources}.", name=name, sources=listed(sources, MOST_SOURCES))


def contents(formulas: Formulas | InLetters, box: Box, reading: Reading) -> str:
    """The numbers that its box shows, or its gradient's formula, and nothing that it does not."""
    view, sentences = formulas.view, []
    if isinstance(formulas, InLetters):
        is_shown = reading.state == "final" and reading.gradient != TOO_LONG
        return tr("Derivative: {numbers}.", numbers=reading.gradient) if is_shown else ""
    if not isinstance(reading.values, str):
        sentences.append(tr("Value: {numbers}.", numbers=_written(view, box, reading.values)))
    if box.role != "target" and not isinstance(known := reading.gradient or "", str):
        sentences.append(
            tr("Derivative so far: {numbers}.", numbers=_written(view, box, known))
            if reading.state == "partial"
            else tr("Derivative: {numbers}.", numbers=_written(view, box, known))
        )
    return " ".join(sentences)


def _written(view: View, box: Box, numbers: Sequence[float]) -> str:
    if len(box.shape) < 2:
        return listed(list(map(view.show, numbers[: MOST_IN_A_ROW + 1])), MOST_IN_A_ROW)
    return by_rows(
        [
            list(map(view.show, row[: MOST_IN_A_ROW + 1]))
            for row in box.as_rows(numbers)[: MOST_ROWS + 1]
        ]
    )


def by_rows(rows: Sequence[Sequence[str]]) -> str:
    """A matrix, read out.

    >>> by_rows([["1", "2"], ["3", "4"]])
    'row 1: 1, 2; row 2: 3, 4'
    """
    said = [
        tr("row {n}: {numbers}", n=n, numbers=listed(row, MOST_IN_A_ROW))
        for n, row in enumerate(rows[:MOST_ROWS], 1)
    ]
    return "; ".join([*said, "…"] if len(rows) > MOST_ROWS else said)


def of_scene(scene: Scene) -> list[str]:
    """For a picture with no view behind it: the words in each shape."""
    said = (" ".join(label.text for label in shape.labels if label.text) for shape in scene.shapes)
    return [words for words in said if words]
