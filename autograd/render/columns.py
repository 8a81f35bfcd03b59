"""What the two layouts of a network share: columns, level wires and hanging biases."""

from collections.abc import Iterator
from dataclasses import replace

from autograd.explain.views import Box, Link
from autograd.render.kit import Kit
from autograd.render.scene import ARROW, LINE, Part, Point, Shape, Wire
from autograd.render.wiring import Wiring

TAG = 2 * LINE + 5  # the height that a weight takes, with the space around it
SHORTEST, HANG = 28, 10  # a wire; the wire to a bias


class Columns:
    """Places columns from left to right."""

    def __init__(self, kit: Kit, wiring: Wiring) -> None:
        self.kit, self.wiring = kit, wiring
        self.shapes: dict[Box, Shape] = {}
        self.right = 0.0  # of the last column placed

    def place(self, shapes: dict[Box, Shape], gap: float, pitch: float) -> list[Shape]:
        """The next column, its boxes all of one width."""
        width, middle = max(shape.width for shape in shapes.values()), (len(shapes) - 1) / 2
        x = self.right + gap + width / 2
        for i, (box, shape) in enumerate(shapes.items()):
            self.shapes[box] = replace(shape, width=width, x=x, y=(i - middle) * pitch)
        self.right = x + width / 2
        return [self.shapes[box] for box in shapes]

    def wire(self, link: Link, start: Point | None = None) -> Wire:
        source, target = self.shapes[link.source], self.shapes[link.target]
        wire = self.kit.wire(link, source, target, start or source.east, target.west)
        if weight := self.wiring.weights.get(link):
            self.kit.lit_by[weight].append(wire.id)
        return wire

    def rider(self, link: Link) -> Shape | None:
        """What sits on a wire: its weight, or failing that its local derivative."""
        if weight := self.wiring.weights.get(link):
            shape = self.kit.shape(weight.source, "bare")
            self.kit.lit_by[link].append(shape.id)
            return shape
        return self.kit.plate(link)

    def is_plain(self, index: int) -> bool:
        """Whether the wires into a column run level and carry no weight, so have room above."""
        left, right = self.wiring.columns[index - 1 : index + 1]
        links = self.wiring.wires_into(right)
        level = [link.source for link in links] == left and len(left) == len(right)
        return level and self.wiring.weights.keys().isdisjoint(links)

    def room_for_labels(self, links: list[Link]) -> float:
        labels = filter(None, map(self.kit.label, links))
        return max([SHORTEST, *(label.width + ARROW for label in labels)])

    def plain_wire(self, link: Link) -> Wire:
        wire = self.wire(link)
        (x, y), (end, _) = wire.points
        return self.kit.labelled_wire(link, wire, (x + end) / 2 - 1, y - LINE / 2 - 3)

    def hanging(self, box: Box) -> Iterator[Part]:
        """A bias hangs from its sum, away from the middle of the picture."""
        shape = self.shapes[box]
        side = -1 if shape.y < 0 else 1
        edge = shape.y + side * shape.height / 2
        y = edge + side * HANG
        for link in sorted(self.wiring.hanging[box], key=lambda link: link.source.name):
            tag = self.kit.shape(link.source, "tag")
            wire = self.kit.wire(link, tag, shape, (shape.x, y), (shape.x, edge))
            yield from (tag.at(shape.x, y + side * tag.height / 2), replace(wire, arrow=False))
            y += side * (tag.height + 3)
