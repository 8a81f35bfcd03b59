"""A table of results that prints in a terminal and shows itself in a notebook."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import starmap
from unicodedata import combining, east_asian_width

from autograd.support.notation import printable


def width_of(text: str) -> int:
    """In a terminal's columns: two for a Chinese character, and none for an accent."""
    return sum(2 if east_asian_width(c) in "WF" else 1 for c in text if not combining(c))


class Table:
    """Cells are text, and stay text in both outputs. `above` and `below` are sentences."""

    def __init__(
        self, header: Sequence[str], rows: Iterable[Sequence[str]], above: str = "", below: str = ""
    ) -> None:
        self.rows = [[printable(cell) for cell in row] for row in (header, *rows)]
        self.above, self.below = (
            "\n".join(map(printable, text.split("\n"))) for text in (above, below)
        )

    def _is_numeric(self, column: int) -> bool:
        return all(row[column][:1] in "0123456789−±" for row in self.rows[1:])

    def __repr__(self) -> str:
        widths = [max(map(width_of, column)) for column in zip(*self.rows, strict=True)]
        to_the_right = [self._is_numeric(i) for i in range(len(widths))]

        def padded(i: int, cell: str) -> str:
            room = " " * (widths[i] - width_of(cell))
            return room + cell if to_the_right[i] else cell + room

        rows = [self.rows[0], ["─" * width for width in widths], *self.rows[1:]]
        lines = ["  ".join(starmap(padded, enumerate(row))) for row in rows]
        return "\n".join(line.rstrip() for line in (self.above, *lines, self.below) if line)

    def _repr_html_(self) -> str:
        sides = ["right" if self._is_numeric(i) else "left" for i in range(len(self.rows[0]))]

        def line(row: list[str], tag: str) -> str:
            cells = zip(row, sides, strict=True)
            return "".join(f'<{tag} style="text-align:{s}">{escape(c)}</{tag}>' for c, s in cells)

        above, below = (
            f"<p>{escape(text)}</p>".replace("\n", "<br>") if text else ""
            for text in (self.above, self.below)
        )
        body = "".join(f"<tr>{line(row, 'td')}</tr>" for row in self.rows[1:])
        head = line(self.rows[0], "th")
        table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        # The class keeps a notebook from typesetting any dollar signs in a label.
        return f'<div class="tex2jax_ignore mathjax_ignore">{above}{table}{below}</div>'


class ShownAsTable:
    """For results whose printed form is a `Table`."""

    def table(self) -> Table:
        raise NotImplementedError

    def __repr__(self) -> str:
        return repr(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()


class ShownAsTables:
    """For results whose printed form is several tables, one below another."""

    def _tables(self) -> list[Table]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self._tables()))

    def _repr_html_(self) -> str:
        return "".join(table._repr_html_() for table in self._tables())
