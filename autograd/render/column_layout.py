"""The neurons view: columns in line, straight wires, and each weight on its wire."""

from collections.abc import Iterator
from dataclasses import replace

from autograd.explain.views import Box, Link
from autograd.render.close_ups import WithCloseUps
from autograd.render.columns import HANG, SHORTEST, TAG, Columns
from autograd.render.kit import Kit
from autograd.render.scene import ARROW, LINE, Part, Shape
from autograd.render.wiring import wiring_of

TALLEST, TALLEST_STEP = 800, 420  # in points; the second is what a small projector has to spare
PORTS = 18  # how far from the middle of a box's side its steepest wire starts


def in_columns(kit: Kit) -> list[Part] | None:
    wiring = wiring_of(kit.view)
    if wiring is None:
        return None
    ridden = [
        i
        for i, column in enumerate(wiring.columns)
        if any(link in wiring.weights or kit.label(link) for link in wiring.wires_into(column))
    ]
    fans = list(map(wiring.fan, ridden))
    apart = 7 if kit.purpose == "steps" else 12  # from one weight to the next
    pitch = (TAG + apart) * max(3 if any(wiring.hanging.values()) else 2, max(fans, default=1) + 1)
    if kit.view.captions:
        pitch = max(pitch, 3 * TAG + 2 * LINE)
    room = TALLEST_STEP if kit.purpose == "steps" else TALLEST
    if pitch * max(map(len, wiring.columns)) <= room:
        return list(_InFull(kit, wiring).parts(pitch))
    return list(WithCloseUps(kit, wiring).parts())


class _InFull(Columns):
    def parts(self, pitch: float) -> Iterator[Part]:
        for i, column in enumerate(self.wiring.columns):
            shapes = {box: self.kit.shape(box) for box in column}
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
