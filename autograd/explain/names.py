"""A name of its own for each quantity, so that no formula can mean two things."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count

from autograd.support.notation import SUPERSCRIPTS, pretty, spare_names, split_index
from autograd.value import Value


@dataclass(eq=False)
class Family:
    """The quantities that share a name and differ in their index, as h[1] and h[2] do."""

    label: str  # as it was typed
    is_target: bool
    members: dict[str, Value] = field(default_factory=dict)  # by index, which is "" for a number
    name: str = ""  # as it is shown

    def name_of(self, index: str) -> str:
        return f"{self.name}[{index}]" if index else self.name

    def as_printed(self) -> set[str]:
        """The names that this takes up. x[1] prints as x1 does; W[1,2] is like nothing else."""
        return {pretty(self.name_of(i)) for i in ("", *self.members) if "," not in i}


def families(nodes: Sequence[Value], roots: Sequence[Value]) -> list[Family]:
    """The nodes, sorted into families with distinct names.

    A name that comes again, as in a layer used at each time step, is numbered: h⁽¹⁾, h⁽²⁾. The
    result keeps its own, and a target that shares its name with a prediction becomes t.
    """
    found = _gathered(nodes, _labels(nodes, roots))
    others = {family.label for family in found if not family.is_target}
    for family in found:
        if family.is_target and family.label in others and "t" not in others:
            family.label = "t"

    uses, seen = Counter(family.label for family in found), Counter[str]()
    taken: set[str] = set()
    for family in found:
        seen[family.label] += 1
        family.name = family.label
        is_the_result = len(roots) == 1 and family.members.get("") is roots[0]
        if uses[family.label] > 1 and not is_the_result:
            family.name = numbered(family.label, seen[family.label])
        later = count(max(2, seen[family.label] + 1))
        while not taken.isdisjoint(printed := family.as_printed()):
            family.name = numbered(family.label, next(later))
        taken |= printed
    return found


def numbered(label: str, n: int) -> str:
    return f"{label}⁽{str(n).translate(SUPERSCRIPTS)}⁾"


def _labels(nodes: Sequence[Value], roots: Sequence[Value]) -> Iterable[str]:
    """Each node's label. One that has none is f if it is the only result, or else v1, v2, …."""
    spare = spare_names(node.label for node in nodes)
    may_be_f = len(roots) == 1 and all(node.label.partition("[")[0] != "f" for node in nodes)
    for node in nodes:
        yield node.label or ("f" if may_be_f and node is roots[0] else next(spare))


def _gathered(nodes: Sequence[Value], labels: Iterable[str]) -> list[Family]:
    """A new family starts whenever an index comes round again."""
    found: list[Family] = []
    latest: dict[tuple[str, int, bool], Family] = {}
    for node, whole_label in zip(nodes, labels, strict=True):
        label, index = split_index(whole_label)
        is_target = node.role == "target"
        kind = (label, index.count(",") if index else -1, is_target)
        family = latest.get(kind)
        if family is None or index in family.members:
            family = latest[kind] = Family(label, is_target)
            found.append(family)
        family.members[index] = node
    return found
