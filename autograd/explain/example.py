"""A row of real data, carried by the graph that was computed from it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from autograd.support.notation import printable, split_index
from autograd.value import Value


@dataclass(frozen=True)
class Example:
    """What a network's inputs and outputs stand for, so that pictures and steps can say.

    `inputs` has a (column, cell) for each input, and `outputs` a name for each output.

    >>> from autograd import steps
    >>> (x,) = Example("row 1", [("height", "172 cm")]).values([0.4])
    >>> steps(2 * x).view.captions[x]
    'height = 172 cm'
    """

    title: str
    inputs: Sequence[tuple[str, str]]
    outputs: Sequence[str] = ()
    truth: str = ""
    predicted: str = ""

    def values(self, numbers: Iterable[float]) -> list[Value]:
        """The inputs to give the network: these numbers, which remember where they came from."""
        return [Reading(x, self, *cell) for x, cell in zip(numbers, self.inputs, strict=True)]

    def captions(self, nodes: Iterable[Value]) -> dict[Value, str]:
        """A few words for each of the nodes that is an input or an output."""
        outputs = {str(k): name for k, name in enumerate(self.outputs, 1)}
        found: dict[Value, str] = {}
        for node in nodes:
            if isinstance(node, Reading):
                found[node] = printable(node.caption)
            elif node.label.partition("[")[0] == "ŷ":
                found[node] = printable(outputs.get(split_index(node.label)[1] or "1", ""))
        return {node: words for node, words in found.items() if words}


class Reading(Value):
    """An input that was read from a cell of a table."""

    __slots__ = ("cell", "column", "example")

    def __init__(self, data: float, example: Example, column: str, cell: str) -> None:
        super().__init__(data)
        self.example, self.column, self.cell = example, str(column), str(cell)

    @property
    def caption(self) -> str:
        """A question such as "soil (is it clay?)" is answered by the input's own 0 or 1."""
        return self.column if self.column.endswith("?)") else f"{self.column} = {self.cell}"


def example_behind(nodes: Iterable[Value]) -> Example | None:
    """The row that the nodes were computed from, if there is just one."""
    found = {id(node.example): node.example for node in nodes if isinstance(node, Reading)}
    return found.popitem()[1] if len(found) == 1 else None
