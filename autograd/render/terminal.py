"""Steps in a terminal."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress

from rich.console import Console, Group
from rich.panel import Panel
from rich.table import Table
from rich.text import Text
from typer import getchar

from autograd.formula.typeset import spans
from autograd.render.boxes import gradient_lines
from autograd.render.walkthrough import Steps, running_lines

_STYLES = {"upstream": "dodger_blue1", "local": "dark_orange", "reused": "underline spring_green3"}
_NEXT = (" ", "\r", "\n", "n", "\x1b[C", "\x1b[B", "\xe0M")  # the last is Windows' right arrow
_BACK = ("b", "\x7f", "\x1b[D", "\x1b[A", "\xe0K")
_HELP = "→ or space: next    ←: back    p: predict, then reveal    q: quit"


def play(steps: Steps) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        print(steps)
        return
    console = Console()
    index, predicting, hidden = 0, False, False
    keys = _keys()
    with console.screen() as screen:
        while True:
            screen.update(_screen(steps, index, hidden, predicting, console.height - 14))
            key = next(keys, "q")
            if key in ("q", "\x1b"):
                return
            if key == "p":
                predicting, hidden = not predicting, False
            elif key in _BACK:
                index, hidden = max(index - 1, 0), False
            elif key in _NEXT and hidden:
                hidden = False
            elif key in _NEXT and index + 1 < len(steps):
                index, hidden = index + 1, predicting


def _keys() -> Iterator[str]:
    """One read may bring several keys, when they are pressed quickly."""
    with suppress(KeyboardInterrupt, EOFError):
        while pressed := getchar():
            yield from re.findall(r"\x1b\[.|\xe0.|.", pressed, re.DOTALL)


def _screen(steps: Steps, index: int, hidden: bool, predicting: bool, room: int) -> Group:
    step, done = steps[index], steps[: index + 1 - hidden]
    computed = {earlier.box for earlier in done}
    latest = {earlier.box: earlier for earlier in done if earlier.running_sum}
    boxes = list(steps.drawing.faces)
    middle = boxes.index(step.box) if step.box in boxes else len(boxes) * (step.kind != "given")
    first = max(0, min(middle - room // 2, len(boxes) - room))

    table = Table("quantity", "value", "gradient", "", box=None)
    for box in boxes[first : first + max(room, 3)]:
        face, reached = steps.drawing.faces[box], latest.get(box)
        value = " ".join(face.values) if box in computed or not box.incoming else "?"
        gradient = running_lines(reached) if reached else gradient_lines(box, None)
        status = "not reached" if not reached else "final" if reached.is_final else "partial"
        cells = (face.title[0], value, "  ".join(gradient), status if gradient else "")
        table.add_row(*map(Text, cells), style="reverse" if box is step.box else "")

    lines = [
        Text.assemble(
            *((text, _STYLES.get(colour, "")) for text, colour in spans(line, hide=hidden))
        )
        for line in step.lines
    ]
    title = Text(f"{index + 1}/{len(steps)}  {step.title}", "bold")
    panel = Panel(Group(*lines, Text(step.note, "dim")), title=title, title_align="left")
    return Group(table, panel, Text(_HELP + "    (predicting)" * predicting, "dim"))
