"""Steps in a terminal."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress

from rich.console import Console, Group
from rich.panel import Panel
from rich.table import Table
from rich.text import Text
from typer import getchar

from autograd.render.layout.boxes import Numbers
from autograd.render.storyboard import Storyboard
from autograd.support.language import tr, tr_later
from autograd.support.notation import listed, pretty
from autograd.typeset.breaks import pieces
from autograd.typeset.text import text
from autograd.typeset.tree import Mark, Math, hidden

MOST_NUMBERS = 4  # of a vector, in the table
_STYLES = {"upstream": "dodger_blue1", "local": "dark_orange", "reused": "underline spring_green3"}
_NEXT = (" ", "\r", "\n", "n", "\x1b[C", "\x1b[B", "\xe0M")  # the last is Windows' right arrow
_BACK = ("b", "\x7f", "\x1b[D", "\x1b[A", "\xe0K")
_STATES = {
    "partial": tr_later("partial"),
    "final": tr_later("final"),
    "updated": tr_later("updated"),
}


def play(board: Storyboard) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        print(board.script)
        return
    console = Console()
    with console.screen() as shown:
        for screen in screens(board, _keys(), console):
            shown.update(screen)


def screens(board: Storyboard, keys: Iterable[str], console: Console) -> Iterator[Group]:
    """What is on show at the start, and after each key."""
    index, predicting, to_reveal = 0, False, 0  # `to_reveal` counts the reveals still to come
    yield _screen(board, index, to_reveal, predicting, console)
    for key in keys:
        if key in ("q", "\x1b"):
            return
        if key == "p":
            predicting, to_reveal = not predicting, 0
        elif key in _BACK:
            index, to_reveal = max(index - 1, 0), 0
        elif key in _NEXT and to_reveal:
            to_reveal -= 1
        elif key in _NEXT and index + 1 < len(board.script):
            index += 1
            to_reveal = board.script[index].reveals if predicting else 0
        yield _screen(board, index, to_reveal, predicting, console)


def _keys() -> Iterator[str]:
    """One read may bring several keys, when they are pressed quickly."""
    with suppress(KeyboardInterrupt, EOFError):
        while pressed := getchar():
            yield from re.findall(r"\x1b\[.|\xe0.|.", pressed, re.DOTALL)


def _screen(
    board: Storyboard, index: int, to_reveal: int, predicting: bool, console: Console
) -> Group:
    step = board.script[index]
    lines = [_coloured(hidden(line, step.withheld(to_reveal))) for line in step.lines]
    title = Text(f"{index + 1}/{len(board.script)}  {step.title}", "bold")
    panel = Panel(Group(*lines, Text(step.note, "dim")), title=title, title_align="left")
    keys = tr("→ or space: next    ←: back    p: predict, then reveal    q: quit")
    help = Text(f"{keys}    {tr('(predicting)')}" if predicting else keys, "dim")
    # The step comes first: the table has what room is left.
    room = console.height - len(console.render_lines(Group(panel, help))) - 1
    return Group(*([_table(board, index, to_reveal, room)] if room > 0 else []), panel, help)


def _coloured(line: Math) -> Text:
    def style(marks: Iterable[Mark]) -> str:
        return " ".join(_STYLES.get(mark, "") for mark in marks)

    return Text.assemble(*((text(piece.math), style(piece.marks)) for piece in pieces(line)))


def _table(board: Storyboard, index: int, to_reveal: int, room: int) -> Table:
    """The quantities around the one in hand."""

    def written(numbers: Numbers | None) -> str:
        if numbers is None or isinstance(numbers, str):
            return numbers or ""
        return listed([board.view.show(x) for x in numbers[: MOST_NUMBERS + 1]], MOST_NUMBERS)

    step, readings = board.script[index], board.readings_after(index if to_reveal else index + 1)
    boxes, touched = list(readings), board.readings[index]
    middle = boxes.index(step.box or next(iter(touched), boxes[0]))
    first = max(0, min(middle - room // 2, len(boxes) - room))
    derivative = tr("gradient") if board.script.forward is None else tr("tangent")
    table = Table(tr("quantity"), tr("value"), derivative, "", box=None)
    for box in boxes[first : first + room]:
        values, gradient, state, _ = readings[box]
        cells = (pretty(box.name), written(values), written(gradient), state and tr(_STATES[state]))
        if box.role == "target":
            cells = (*cells[:2], "", "")
        style = "reverse" if box in touched else ""
        table.add_row(
            *(Text(cell, no_wrap=True, overflow="ellipsis") for cell in cells), style=style
        )
    return table
