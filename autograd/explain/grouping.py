"""Which quantities share a box in the layers view, and what shape they make."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from math import prod
from typing import NamedTuple

from autograd.explain.names import Family
from autograd.support.language import tr
from autograd.value import Value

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
