"""How a view writes its numbers and its derivatives.

∂f/∂x always counts every path from x to f. An edge's own derivative is written the same way
where the edge is the only path, and (∂f/∂x)_local where it is not.
"""

from collections.abc import Sequence
from functools import cached_property

from autograd.explain.names import numbered
from autograd.explain.rows import Rows, as_rows
from autograd.explain.views import Box, Link, View
from autograd.formula import typeset
from autograd.formula.typeset import Math, partial, text, walk
from autograd.support.notation import pretty, split_name

_MEANINGS: dict[Math, str] = {
    ("symbol", "⊙"): "⊙ multiplies entry by entry.",
    ("word", "step"): "step(u) is 1 where u > 0, and 0 elsewhere.",
    ("word", "diag"): "diag puts a vector on the diagonal of a matrix.",
}


class Signs:
    def __init__(self, view: View) -> None:
        self.view = view
        self._introduced: set[Math] = set()

    def number(self, x: float) -> Math:
        return typeset.number(x, self.view.digits)

    def array(self, rows: Rows) -> Math:
        is_number = len(rows) == len(rows[0]) == 1
        return self.number(rows[0][0]) if is_number else typeset.array(rows, self.view.digits)

    def factor(self, rows: Rows) -> Math:
        """The same, for use after a sign: a negative number gets brackets."""
        is_number = len(rows) == len(rows[0]) == 1
        return typeset.factor(rows[0][0], self.view.digits) if is_number else self.array(rows)

    def shown(self, box: Box, numbers: Sequence[float]) -> Math:
        return self.array(as_rows(box, numbers))

    def gradient(self, box: Box) -> Math:
        return partial(self.view.names[self.view.root], box.name)

    def local(self, link: Link) -> Math:
        """The derivative along this link alone."""
        sign = partial(link.target.name, link.source.name)
        if not self.has_detour(link):
            return sign
        place = twin_number(link)
        return ("sub", ("brackets", sign), ("word", f"local{'' if place is None else place + 1}"))

    def has_detour(self, link: Link) -> bool:
        """Whether there is another way from the link's source to its target."""
        return link in self._with_detours

    def introduce(self, lines: Sequence[Math], links: Sequence[Link]) -> str:
        """A word on each sign in these lines that may be new to a class, if it has not had one."""
        used = {part for line in lines for part in walk(line)}
        words = {sign: meaning for sign, meaning in _MEANINGS.items() if sign in used}
        for link in filter(self.has_detour, links):
            if self.local(link) in used:
                source, target = link.source.name, link.target.name
                words["word", "local"] = (
                    f"{pretty(source)} reaches {pretty(target)} by more than one path. “Local” "
                    f"marks the slope along one edge; {text(partial(target, source))} counts all."
                )
        new = [meaning for sign, meaning in words.items() if sign not in self._introduced]
        self._introduced |= words.keys()
        return " ".join(new)

    def spare(self, *letters: str) -> str:
        """The first of these letters that the view has not used."""
        free = (letter for letter in letters if letter not in self._letters)
        return next(free, numbered(letters[0], 0))

    def stand_in(self, *letters: str) -> str:
        """A letter to head a table's column of names. It may be w where there is only a w₂."""
        names = {family.name for family in self.view.families}
        return next((letter for letter in letters if letter not in names), self.spare(*letters))

    @cached_property
    def _letters(self) -> set[str]:
        return {split_name(family.name)[0] for family in self.view.families}

    @cached_property
    def _with_detours(self) -> set[Link]:
        after: dict[Box, set[Box]] = {}  # every box that each one leads to
        found = set()
        for box in reversed(self.view.boxes):
            further = set[Box]().union(*(after[link.target] for link in box.outgoing))
            after[box] = further | {link.target for link in box.outgoing}
            for link in box.outgoing:
                if link.target in further or twin_number(link) is not None:
                    found.add(link)
        return found


def twin_number(link: Link) -> int | None:
    """Where several links join the same two boxes, as in x·x: which this is, counted from 0."""
    twins = [other for other in link.source.outgoing if other.target is link.target]
    return twins.index(link) if len(twins) > 1 else None
