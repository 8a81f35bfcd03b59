"""The neurons view of a network that is too tall to carry every weight.

A wire shows its weight by colour and width, a long column has compact boxes, and a neuron's
numbers come in a close-up while it is in hand.
"""

from collections.abc import Iterator
from dataclasses import replace

from autograd.explain.views import Box, Link
from autograd.render.columns import SHORTEST, TAG, Columns
from autograd.render.lettering import words
from autograd.render.scene import LINE, Part, Shape, Wire
from autograd.support.notation import pretty, split_index

MOST_IN_FULL = 5  # boxes in a column; a longer one is compact
APART, FANNING = 6, 36  # from one shape to the next; the width in which wires draw together


class WithCloseUps(Columns):
    def parts(self) -> Iterator[Part]:
        for i, column in enumerate(self.wiring.columns):
            links, compact = self.wiring.wires_into(column), len(column) > MOST_IN_FULL
            shapes = {box: self._shape(box, compact) for box in column}
            plain = i == 0 or self.is_plain(i)
            has_close_ups = self.kit.purpose == "steps"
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
        if len(self.wiring.columns[i]) > MOST_IN_FULL:
            parts.append(self._enlarged(box))
        self.kit.close_ups[box].shows += [part.id for part in parts]
        return parts

    def _shape(self, box: Box, compact: bool) -> Shape:
        if compact:
            return replace(self.kit.shape(box, "bare"), height=2 * LINE)
        return self.kit.shape(box)

    def _room_for_riders(self, links: list[Link], riders: dict[Link, Shape]) -> float:
        widest = max((rider.width for rider in riders.values()), default=3 * SHORTEST)
        return widest + APART + (0 if self.wiring.weights.keys().isdisjoint(links) else FANNING)

    def _pitch(self, i: int) -> float:
        """Columns of one length agree, so that the wires between them are level."""
        column = self.wiring.columns[i]
        if len(column) > MOST_IN_FULL:
            return 2.5 * LINE + 1  # just room for one box to be enlarged
        return (4 if self.kit.view.captions else 3) * LINE + 8 + 2 * APART

    def _thin_wire(self, link: Link) -> Wire:
        wire = replace(self.wire(link), arrow=False)
        if weight := self.wiring.weights.get(link):
            self.kit.weighted[weight.source].append(wire.id)
        return wire

    def _heading(self, column: list[Box]) -> Shape:
        names = dict.fromkeys(pretty(split_index(box.name)[0]) for box in column)
        heading = words(self.kit.new_id("words"), [", ".join(list(names)[:3])], "ink", bold=True)
        top = self.shapes[column[0]]
        self.kit.close_ups[column[0]].hides.append(heading.id)
        return heading.at(top.x, top.y - top.height / 2 - LINE / 2 - 2)

    def _enlarged(self, box: Box) -> Shape:
        small, large = self.shapes[box], self.kit.shape(box)
        self.kit.close_ups[box].hides.append(small.id)
        self.kit.close_ups[box].stand_ins[large.id] = small.id
        width = max(large.width, small.width)
        return replace(large, x=small.x, y=small.y, width=width, height=3 * LINE)

    def _ridden(self, link: Link, rider: Shape) -> list[Part]:
        """A weight stands beside the quantity that it multiplies, and its wire bends to it."""
        (x, y), (end_x, end_y) = self.shapes[link.source].east, self.shapes[link.target].west
        if link not in self.wiring.weights:
            return [rider.at((x + end_x) / 2, (y + end_y) / 2)]
        rider = rider.at(x + APART + rider.width / 2, y)
        straight = [id for id in self.kit.lit_by[link] if id != rider.id]
        self.kit.close_ups[link.target].hides += straight
        lead = replace(self.wire(link), points=((x, y), rider.east), arrow=False)
        return [lead, replace(self.wire(link, rider.east), arrow=False), rider]

    def _bias(self, box: Box, i: int) -> Iterator[Part]:
        """It stands above the weights, as the weight of an input that is always 1."""
        shape = self.shapes[box]
        top = self.shapes[self.wiring.columns[max(i - 1, 0)][0]]
        for link in self.wiring.hanging[box]:
            tag = self.kit.shape(link.source, "brief")
            tag = tag.at(top.east[0] + APART + tag.width / 2, top.y - TAG - 1)
            wire = self.kit.wire(link, tag, shape, tag.east, shape.west)
            yield from (tag, replace(wire, arrow=False))
