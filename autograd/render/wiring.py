"""A neurons view read as a network: which weight belongs on which wire."""

from collections import defaultdict
from dataclasses import dataclass

from autograd import ops
from autograd.explain.views import Box, Link, View
from autograd.graph import region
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
