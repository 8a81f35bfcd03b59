"""A name of its own for each quantity, and the vectors and matrices that the names make."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import count
from math import prod
from typing import NamedTuple

from autograd.support.language import tr
from autograd.support.notation import numbered, pretty, spare_names, split_index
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


# ---- Which quantities share a box in the layers view, and what shape they make

MOST_APART = 24  # with more vectors than this, the examples of a batch become the rows of a matrix

Edges = Mapping[Value, Sequence[tuple[Value, float]]]


class Group(NamedTuple):
    name: str
    members: list[Value]
    shape: tuple[int, ...] = ()


def vectors(families: list[Family], edges: Edges, names: Mapping[Value, str]) -> list[Group]:
    """Groups in topological order. A vector that is computed from itself stays apart."""
    if len(families) > MOST_APART:
        try:
            return _in_order(_stacked(families), edges)
        except CycleError:
            pass  # the copies follow one another, as time steps do
    groups = [group for family in families for group in _whole(family)]
    while True:
        try:
            return _in_order(groups, edges)
        except CycleError as error:
            circle = set(error.args[1])
            groups = [
                part
                for i, group in enumerate(groups)
                for part in (
                    [Group(names[m], [m]) for m in group.members] if i in circle else [group]
                )
            ]


def _whole(family: Family) -> list[Group]:
    """The family as one vector or matrix, or member by member if they differ in role."""
    if len(family.members) == 1 or len({node.role for node in family.members.values()}) > 1:
        return [Group(family.name_of(index), [node]) for index, node in family.members.items()]
    numbers = list(map(int, ",".join(family.members).split(",")))  # every index, in one go
    rank = len(numbers) // len(family.members)
    axes = [numbers[i::rank] for i in range(rank)]
    sizes = tuple(len(set(axis)) for axis in axes)
    is_matrix = rank == 2 and sizes[1] > 1 and prod(sizes) == len(family.members)
    members = list(family.members.values())
    for axis in reversed(axes):  # a stable sort by each index, the first one last
        members.sort(key=dict(zip(family.members.values(), axis, strict=True)).__getitem__)
    return [Group(family.name, members, sizes if is_matrix else (len(members),))]


def _stacked(families: list[Family]) -> list[Group]:
    """The same, with the copies of a number or a vector made into one box, a row for each."""
    copies = defaultdict[str, list[Group]](list)
    groups = []
    for family in families:
        if family.name == family.label:
            groups += _whole(family)
        else:
            copies[family.label] += _whole(family)
    taken = {family.name for family in families}
    for label, alike in copies.items():
        shape, kinds = alike[0].shape, {(g.shape, g.members[0].role) for g in alike}
        if len(alike) > 1 and len(kinds) == 1 and len(shape) < 2:
            members = [member for group in alike for member in group.members]
            name = tr("each {name}", name=label) if label in taken else label
            groups.append(Group(name, members, (len(alike), *shape)))
        else:
            groups += alike
    return groups


def _in_order(groups: list[Group], edges: Edges) -> list[Group]:
    place = {member: i for i, group in enumerate(groups) for member in group.members}
    sources = {
        i: dict.fromkeys(place[source] for member in group.members for source, _ in edges[member])
        for i, group in enumerate(groups)
    }
    return [groups[i] for i in TopologicalSorter(sources).static_order()]
