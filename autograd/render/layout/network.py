"""The neurons view of a network: columns in line, straight wires, and each weight on its wire."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from autograd import ops
from autograd.explain.views import Box, Link, View
from autograd.graph import region
from autograd.render.layout.parts import PartMaker
from autograd.render.scene import ARROW, LINE, Part, Point, Shape, Wire, words
from autograd.support.notation import pretty, split_index
from autograd.value import Value

MOST_HANGING = 12  # from a box that has its column to itself


@dataclass
class Wiring:
    columns: list[list[Box]]
    weights: dict[Link, Link]  # for the wire x → u, the link w → u of the weight that x meets
    hanging: dict[Box, list[Link]]  # what else feeds each box: its bias, or its targets

    def wires_into(self, column: list[Box]) -> list[Link]:
        return [link for box in column for link in box.incoming if not link.source.hidden]

    def fan(self, index: int) -> int:
        """How many wires share the narrow end of the gap before a column; 1 if none cross."""
        left, right = self.columns[index - 1 : index + 1]
        ends = sorted(
            (left.index(link.source), right.index(link.target)) for link in self.wires_into(right)
        )
        targets = [target for _, target in ends]
        return 1 if targets == sorted(targets) else min(len(left), len(right))


def wiring_of(view: View) -> Wiring | None:
    """None unless every wire runs from one column to the next, as a network's layers do."""
    if view.kind != "neurons":
        return None
    columns = defaultdict[int, list[Box]](list)
    for box, depth in view.columns.items():
        columns[depth].append(box)
    wiring = Wiring([columns[depth] for depth in range(len(columns))], {}, {})
    for box, depth in view.columns.items():
        wires = wiring.wires_into([box])
        if any(view.columns[link.source] != depth - 1 for link in wires):
            return None
        weights = _weights(view, box, wires)
        wiring.weights |= weights
        taken = {*wires, *weights.values()}
        wiring.hanging[box] = [link for link in box.incoming if link not in taken]
        if len(wiring.hanging[box]) > (MOST_HANGING if len(columns[depth]) == 1 else 1):
            return None
    return wiring


def _weights(view: View, box: Box, wires: list[Link]) -> dict[Link, Link]:
    """A weight goes on a wire if it multiplies the wire's source, and is its local derivative."""
    parameters = {
        link.source.members[0]: link for link in box.incoming if link.source.role == "parameter"
    }
    partners: dict[object, Value] = {}
    for node in region(box.members[0], view.names) if parameters else ():
        if node.op in (ops.dot, ops.mul):
            firsts, seconds, _ = ops.dot_parts(node.operands)
            for a, b in zip(firsts, seconds, strict=True):
                partners |= {x: w for w, x in ((a, b), (b, a)) if isinstance(w, Value)}
    found = {link: partners.get(link.source.members[0]) for link in wires}
    return {
        link: parameters[w]
        for link, w in found.items()
        if w is not None and w in parameters and w.data == link.local
    }


# ---- What the two layouts of a network share: columns, level wires and hanging biases

TAG = 2 * LINE + 5  # the height that a weight takes, with the space around it
SHORTEST, HANG = 28, 10  # a wire; the wire to a bias


class Columns:
    """Places columns from left to right."""

    def __init__(self, maker: PartMaker, wiring: Wiring) -> None:
        self.maker, self.wiring = maker, wiring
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
        wire = self.maker.wire(link, source, target, start or source.east, target.west)
        if weight := self.wiring.weights.get(link):
            self.maker.lit_by[weight].append(wire.id)
        return wire

    def rider(self, link: Link) -> Shape | None:
        """What sits on a wire: its weight, or failing that its local derivative."""
        if weight := self.wiring.weights.get(link):
            shape = self.maker.shape(weight.source, "bare")
            self.maker.lit_by[link].append(shape.id)
            return shape
        return self.maker.plate(link)

    def is_plain(self, index: int) -> bool:
        """Whether the wires into a column run level and carry no weight, so have room above."""
        left, right = self.wiring.columns[index - 1 : index + 1]
        links = self.wiring.wires_into(right)
        level = [link.source for link in links] == left and len(left) == len(right)
        return level and self.wiring.weights.keys().isdisjoint(links)

    def room_for_labels(self, links: list[Link]) -> float:
        labels = filter(None, map(self.maker.label, links))
        return max([SHORTEST, *(label.width + ARROW for label in labels)])

    def plain_wire(self, link: Link) -> Wire:
        wire = self.wire(link)
        (x, y), (end, _) = wire.points
        return self.maker.labelled_wire(link, wire, (x + end) / 2 - 1, y - LINE / 2 - 3)

    def hanging(self, box: Box) -> Iterator[Part]:
        """A bias hangs from its sum, away from the middle of the picture."""
        shape = self.shapes[box]
        side = -1 if shape.y < 0 else 1
        edge = shape.y + side * shape.height / 2
        y = edge + side * HANG
        for link in sorted(self.wiring.hanging[box], key=lambda link: link.source.name):
            tag = self.maker.shape(link.source, "tag")
            wire = self.maker.wire(link, tag, shape, (shape.x, y), (shape.x, edge))
            yield from (tag.at(shape.x, y + side * tag.height / 2), replace(wire, arrow=False))
            y += side * (tag.height + 3)


# ---- The neurons view of a network that is too tall to carry every weight
# A wire shows its weight by colour and width, a long column has compact boxes, and a neuron's
# numbers come in a close-up while it is in hand.

MOST_IN_FULL = 5  # boxes in a column; a longer one is compact
APART, FANNING = 6, 36  # from one shape to the next; the width in which wires draw together


def _is_compact(column: list[Box]) -> bool:
    """Only the entries of one vector can do without their names."""
    return len(column) > MOST_IN_FULL and len({split_index(box.name)[0] for box in column}) == 1


class WithCloseUps(Columns):
    def parts(self) -> Iterator[Part]:
        for i, column in enumerate(self.wiring.columns):
            links, compact = self.wiring.wires_into(column), _is_compact(column)
            shapes = {box: self._shape(box, compact) for box in column}
            plain = i == 0 or self.is_plain(i)
            has_close_ups = self.maker.purpose == "steps"
            ridden = links if has_close_ups and not plain else []
            riders = {link: rider for link in ridden if (rider := self.rider(link))}
            gap = self.room_for_labels(links) if plain else self._room_for_riders(links, riders)
            yield from self.place(shapes, gap, self._pitch(i))
            yield from map(self.plain_wire if plain else self._thin_wire, links)
            if compact:
                yield self._heading(column)
            if len(column) == 1:
                yield from self.hanging(column[0])
            for box in column if has_close_ups else ():
                yield from self._close_up(box, i, riders)

    def _close_up(self, box: Box, i: int, riders: dict[Link, Shape]) -> list[Part]:
        ridden = (link for link in box.incoming if link in riders)
        parts = [part for link in ridden for part in self._ridden(link, riders[link])]
        if len(self.wiring.columns[i]) > 1:
            parts += self._bias(box, i)
        if _is_compact(self.wiring.columns[i]):
            parts.append(self._enlarged(box))
        self.maker.close_ups[box].shows += [part.id for part in parts]
        return parts

    def _shape(self, box: Box, compact: bool) -> Shape:
        if compact:
            return replace(self.maker.shape(box, "bare"), height=2 * LINE)
        return self.maker.shape(box)

    def _room_for_riders(self, links: list[Link], riders: dict[Link, Shape]) -> float:
        widest = max((rider.width for rider in riders.values()), default=3 * SHORTEST)
        return widest + APART + (0 if self.wiring.weights.keys().isdisjoint(links) else FANNING)

    def _pitch(self, i: int) -> float:
        """Columns of one length agree, so that the wires between them are level."""
        if _is_compact(self.wiring.columns[i]):
            return 2.5 * LINE + 1  # just room for one box to be enlarged
        return (4 if self.maker.view.captions else 3) * LINE + 8 + 2 * APART

    def _thin_wire(self, link: Link) -> Wire:
        wire = replace(self.wire(link), arrow=False)
        if weight := self.wiring.weights.get(link):
            self.maker.weighted[weight.source].append(wire.id)
        return wire

    def _heading(self, column: list[Box]) -> Shape:
        name = pretty(split_index(column[0].name)[0])
        heading = words(self.maker.new_id("words"), [name], "ink", bold=True)
        top = self.shapes[column[0]]
        self.maker.close_ups[column[0]].hides.append(heading.id)
        return heading.at(top.x, top.y - top.height / 2 - LINE / 2 - 2)

    def _enlarged(self, box: Box) -> Shape:
        small, large = self.shapes[box], self.maker.shape(box)
        self.maker.close_ups[box].hides.append(small.id)
        self.maker.close_ups[box].stand_ins[large.id] = small.id
        width = max(large.width, small.width)
        return replace(large, x=small.x, y=small.y, width=width, height=3 * LINE)

    def _ridden(self, link: Link, rider: Shape) -> list[Part]:
        """A weight stands beside the quantity that it multiplies, and its wire bends to it."""
        (x, y), (end_x, end_y) = self.shapes[link.source].east, self.shapes[link.target].west
        if link not in self.wiring.weights:
            return [rider.at((x + end_x) / 2, (y + end_y) / 2)]
        rider = rider.at(x + APART + rider.width / 2, y)
        straight = [id for id in self.maker.lit_by[link] if id != rider.id]
        self.maker.close_ups[link.target].hides += straight
        lead = replace(self.wire(link), points=((x, y), rider.east), arrow=False)
        return [lead, replace(self.wire(link, rider.east), arrow=False), rider]

    def _bias(self, box: Box, i: int) -> Iterator[Part]:
        """It stands above the weights, as the weight of an input that is always 1."""
        shape = self.shapes[box]
        top = self.shapes[self.wiring.columns[max(i - 1, 0)][0]]
        for link in self.wiring.hanging[box]:
            tag = self.maker.shape(link.source, "brief")
            tag = tag.at(top.east[0] + APART + tag.width / 2, top.y - TAG - 1)
            wire = self.maker.wire(link, tag, shape, tag.east, shape.west)
            yield from (tag, replace(wire, arrow=False))


# ---- The neurons view: columns in line, straight wires, and each weight on its wire

TALLEST, TALLEST_STEP = 950, 420  # in points; the second is what a small projector has to spare
PORTS = 18  # how far from the middle of a box's side its steepest wire starts


def in_columns(maker: PartMaker) -> list[Part] | None:
    wiring = wiring_of(maker.view)
    if wiring is None:
        return None
    ridden = [
        i
        for i, column in enumerate(wiring.columns)
        if any(link in wiring.weights or maker.label(link) for link in wiring.wires_into(column))
    ]
    fans = list(map(wiring.fan, ridden))
    apart = 7 if maker.purpose == "steps" else 12  # from one weight to the next
    pitch = (TAG + apart) * max(3 if any(wiring.hanging.values()) else 2, max(fans, default=1) + 1)
    if maker.view.captions:
        pitch = max(pitch, 3 * TAG + 2 * LINE)
    room = TALLEST_STEP if maker.purpose == "steps" else TALLEST
    if pitch * max(map(len, wiring.columns)) <= room:
        return list(_InFull(maker, wiring).parts(pitch))
    return list(WithCloseUps(maker, wiring).parts())


class _InFull(Columns):
    def parts(self, pitch: float) -> Iterator[Part]:
        for i, column in enumerate(self.wiring.columns):
            shapes = {box: self.maker.shape(box) for box in column}
            links = self.wiring.wires_into(column)
            if i == 0 or self.is_plain(i):
                yield from self.place(shapes, self.room_for_labels(links), pitch)
                yield from map(self.plain_wire, links)
            else:
                yield from self._with_riders(i, shapes, links, pitch)
            for box in column:
                yield from self.hanging(box)

    def _with_riders(
        self, i: int, shapes: dict[Box, Shape], links: list[Link], pitch: float
    ) -> Iterator[Part]:
        """Where n wires meet, all the wires are evenly spaced 1/(n + 1) of the way from there."""
        riders = {link: rider for link in links if (rider := self.rider(link))}
        before, fan = self.wiring.columns[i - 1], self.wiring.fan(i)
        steepest = max(pitch * (len(before) + len(shapes) - 2) / 2, pitch)
        lean = PORTS / steepest  # a wire leaves and arrives a little towards its other end
        share = (1 / (fan + 1) - lean) / (1 - 2 * lean)
        gap = 0.4 * steepest + SHORTEST
        if riders:
            widest = max(rider.width for rider in riders.values())
            gap = max((widest / 2 + ARROW + HANG) / share, 0.8 * steepest)
        yield from self.place(shapes, gap, pitch)
        for link in links:
            wire = self.wire(link)
            (x, y), (end_x, end_y) = wire.points
            y, end_y = y + lean * (end_y - y), end_y - lean * (end_y - y)
            yield replace(wire, points=((x, y), (end_x, end_y)))
            if link in riders:
                back = 0.4 if fan == 2 and y == end_y else share  # staggered, where there is room
                along = 1 - back if len(before) <= len(shapes) else back
                yield riders[link].at(x + along * (end_x - x), y + along * (end_y - y))
