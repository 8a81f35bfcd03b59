"""Finding a model's columns in another table: by name, or by position where there is no header."""

from collections import Counter
from collections.abc import Sequence

from nn.data.cells import folded, is_gap, is_number
from nn.data.header import is_numbered
from nn.data.tables import DataTable
from nn.tabular.codes import Categories, Code
from nn.tabular.spellings import label


class Matching:
    def __init__(
        self, columns: list[str], has_header: bool, inputs: list[Code], targets: list[Code]
    ) -> None:
        self._columns, self._has_header, self._inputs = columns, has_header, inputs
        self.names = [code.column for code in inputs]
        counts = Counter(map(folded, columns))
        self._twins = {name for name in columns if counts[folded(name)] > 1}  # such as m and M

        # Where the columns are, by a table's width: it may lack the targets or unused ones.
        self.layouts: dict[int, dict[str, int]] = {}
        every, given, wanted = set(columns), set(self.names), {code.column for code in targets}
        for present in (every, every - wanted, given | wanted, given):
            names = [name for name in columns if name in present]
            self.layouts.setdefault(len(present), {name: i for i, name in enumerate(names)})

    def place(self, table: DataTable, name: str) -> int:
        if self._has_header and table.has_header:
            place = table.named(name)
            if place is None or (name in self._twins and table.names[place] != name):
                raise ValueError(
                    f"{table.source} has no column {name}, which the model needs. Add it."
                )
            return place
        layout = self.layouts.get(len(table.names), {})
        if any(layout.get(own, 0) < table.unnamed for own in self.names):  # an index came first
            rest = self.layouts.get(len(table.names) - table.unnamed, {})
            layout = {own: i + table.unnamed for own, i in rest.items()}
        if name not in layout:
            raise ValueError(
                f"{table.source} has {len(table.names)} columns, but the model was trained on "
                f"{len(self._columns)}, and needs column {name}. Give the same columns in the "
                "same order."
            )
        return layout[name]

    def is_example(self, cells: Sequence[str]) -> bool:
        return len(cells) in self.layouts and all(self._fitting(cells))

    def is_header(self, rows: Sequence[Sequence[str]]) -> bool | None:
        """Whether the first row has the columns' names, or is no such data. None is a doubt."""
        first = rows[0]
        if self._has_header and set(map(folded, self.names)) <= set(map(folded, first)):
            return True
        if len(rows) > 5 and is_numbered(rows) and not self._has_header:
            return None if first[0] else True
        fitting = self._fitting(first)
        is_indexed = not first[0] and all(first[1:]) and not any(map(is_number, first))
        is_unlike = 2 * (sum(fitting) - is_indexed) < len(fitting) - is_indexed and len(rows) > 1
        if self._has_header or not is_unlike or len(first) not in self.layouts:
            return is_unlike and self._has_header
        misfits = (code for code, fits in zip(self._inputs, fitting, strict=True) if not fits)
        return None if all(isinstance(code, Categories) for code in misfits) else True

    def _fitting(self, cells: Sequence[str]) -> list[bool]:
        """For each input, whether its cell is like those that it was trained on."""
        if len(cells) not in self.layouts:
            return list(map(is_number, cells))
        layout = self.layouts[len(cells)]
        return [_fits(cells[layout[code.column]], code) for code in self._inputs]


def _fits(cell: str, code: Code) -> bool:
    is_known = isinstance(code, Categories) and label(cell, code.exact) in code.labels
    return is_known or is_gap(cell) or is_number(cell)
