"""How a view writes its numbers and its derivatives.

∂f/∂x always counts every path from x to f. An edge's own derivative is written the same way
where the edge is the only path, and (∂f/∂x)_local where it is not.
"""

from collections.abc import Sequence
from functools import cached_property

from autograd import ops
from autograd.explain.views import Box, Link, View
from autograd.formula.algebra.printer import ONES
from autograd.graph import is_on_a_kink, region
from autograd.support.language import tr, tr_later
from autograd.support.matrices import Rows
from autograd.support.notation import numbered, pretty, split_name
from autograd.typeset.text import text
from autograd.typeset.tree import (
    Brackets,
    Math,
    Name,
    Number,
    Subscript,
    Symbol,
    Word,
    array,
    factor,
    partial,
    walk,
)
from autograd.value import Value

_MEANINGS: dict[Math, str] = {
    Symbol("⊙"): tr_later("⊙ multiplies entry by entry."),
    ONES: tr_later("𝟏 is a vector of ones, so Aᵀ𝟏 is the sum of A's rows."),
    Word("step"): tr_later("step(u) is 1 where u > 0, and 0 elsewhere."),
    Word("sign"): tr_later("sign(u) is 1 where u > 0, and −1 where u < 0."),
    Word("diag"): tr_later("diag puts a vector on the diagonal of a matrix."),
}
_EXPLAINED = (Symbol, Word, Subscript, Name)
_CHOICES = {
    ops.maximum: tr_later("max follows its larger input: its derivative is 1 there, else 0."),
    ops.minimum: tr_later("min follows its smaller input: its derivative is 1 there, else 0."),
}


class Symbols:
    def __init__(self, view: View) -> None:
        self.view = view
        self._introduced: set[str] = set()

    def number(self, x: float) -> Math:
        return Number(x, self.view.digits)

    def array(self, rows: Rows) -> Math:
        is_number = len(rows) == len(rows[0]) == 1
        return self.number(rows[0][0]) if is_number else array(rows, self.view.digits)

    def factor(self, rows: Rows) -> Math:
        """The same, for use after a sign: a negative number gets brackets."""
        is_number = len(rows) == len(rows[0]) == 1
        return factor(rows[0][0], self.view.digits) if is_number else self.array(rows)

    def shown(self, box: Box, numbers: Sequence[float]) -> Math:
        return self.array(box.as_rows(numbers))

    def gradient(self, box: Box) -> Math:
        return partial(self.view.names[self.view.root], box.name)

    def local(self, link: Link) -> Math:
        """The derivative along this link alone."""
        sign = partial(link.target.name, link.source.name)
        if not self.has_detour(link):
            return sign
        place = twin_number(link)
        return Subscript(
            Brackets(sign), Word(tr("local") + ("" if place is None else f"{place + 1}"))
        )

    def has_detour(self, link: Link) -> bool:
        """Whether there is another path from the link's source to its target."""
        return link in self._with_detours

    def remarks(self, lines: Sequence[Math], links: Sequence[Link]) -> str:
        """A word on each symbol that is new to the class, and on each kink along these links."""
        used = {part for line in lines for part in walk(line) if type(part) in _EXPLAINED}
        targets = dict.fromkeys(member for link in links for member in link.target.members)
        passed = [node for target in targets for node in region(target, self.view.names)]
        kinks = list(filter(is_on_a_kink, passed))
        meanings = [_CHOICES[n.op] for n in passed if n.op in _CHOICES and n not in kinks]
        meanings += [meaning for symbol, meaning in _MEANINGS.items() if symbol in used]
        words = {meaning: tr(meaning) for meaning in meanings}
        for link in filter(self.has_detour, links):
            if self.local(link) in used:
                words["local"] = tr(
                    "{source} reaches {target} by more than one path. “Local” marks the derivative "
                    "along one edge; {derivative} counts all.",
                    source=pretty(link.source.name),
                    target=pretty(link.target.name),
                    derivative=text(partial(link.target.name, link.source.name)),
                )
        new = [sentence for key, sentence in words.items() if key not in self._introduced]
        self._introduced |= words.keys()
        return " ".join(dict.fromkeys([*map(self._on_a_kink, kinks), *new]))

    def _on_a_kink(self, node: Value) -> str:
        assert node.op
        if node.op in _CHOICES:
            sentence = tr_later(
                "{function} has no derivative at a tie. By convention, each input gets ½."
            )
            return tr(sentence, function=node.op.notation)
        return tr(
            "{function} has no derivative at 0. By convention, {slope} is used.",
            function=node.op.notation,
            slope=self.view.show(node.local_grads[0]),
        )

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
