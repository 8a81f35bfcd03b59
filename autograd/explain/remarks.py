"""What has to be said in words, beside a picture or a step."""

from math import isclose
from operator import mul

from autograd import ops
from autograd.derivatives import gradients_of
from autograd.explain.views import Box, View
from autograd.formula.in_letters import remarks_on
from autograd.graph import is_stale, region
from autograd.support.faults import has_gradient
from autograd.support.language import tr, tr_later
from autograd.support.notation import listed, pretty, printable, split_index, whole
from autograd.value import Value, data_of

MANY_MERGED = 8  # operations in one box; with fewer, its formula speaks for itself
NOISE = 1e-15  # of a sum's largest term: a few units in its last place
_SUMS = (ops.add, ops.sub, ops.total, ops.dot)


def for_picture(view: View) -> tuple[dict[Value, float] | None, list[str]]:
    """The gradients to draw, or None before `backward()`, and the notes to put below them.

    The gradients are worked out afresh, so they agree with the arrows whatever `.grad` holds.
    """
    if view.is_in_letters:
        return None, list(filter(None, [" ".join(remarks_on(view.root))]))
    notes = [on_example(view), on_merging(view, view.boxes), on_rounding(view, view.boxes)]
    if is_stale(view.order):
        notes.append(tr("Some data has changed since this graph was computed."))
    reached = [root for root in view.roots if has_gradient(root)]
    if not reached:
        notes.append(tr("Gradients not computed yet: call backward()."))
        return None, list(filter(None, notes))
    root = next((root for root in reversed(reached) if root.grad == 1), reached[-1])
    found = gradients_of(root)
    gradients = {node: found.get(node, 0.0) for node in view.names}
    stored = _on_stored(view, found)
    if stored or len(view.roots) > 1:
        whose = tr("∂ is the gradient of {name}.", name=pretty(view.names[root]))
        notes.append(f"{whose} {stored}".strip())
    return gradients, list(filter(None, notes))


def _on_stored(view: View, gradients: dict[Value, float]) -> str:
    for node in [node for node in view.names if node.grad != gradients.get(node, node.grad)]:
        is_same = isclose(node.grad, gradients[node], rel_tol=1e-9, abs_tol=1e-12)
        if has_gradient(node) and not is_same:
            sentence = tr_later("{name}.grad holds {number}, left by other calls of backward().")
            return tr(sentence, name=pretty(view.names[node]), number=view.show(node.grad))
    return ""


def on_example(view: View, *, with_prediction: bool = True) -> str:
    """Which row this is, what its target is, and what the network makes of it."""
    if not (example := view.example):
        return ""
    facts = []
    if example.truth:
        facts.append(tr("true: {target}", target=example.truth))
    if example.predicted and with_prediction:
        facts.append(tr("predicted: {output}", output=example.predicted))
    return printable("; ".join([example.title, *facts]) + ".")


def on_vectors(view: View) -> str:
    """A word on a box that holds a whole batch, or on a vector that has members missing."""
    for box in (box for box in view.boxes if box.shape):
        names = [view.names[member] for member in box.members]
        if split_index(names[0])[0] != box.name:
            return tr("Each row of {name} belongs to one example.", name=pretty(box.name))
        last_index = split_index(names[-1])[1]
        if len(box.shape) == 1 and last_index not in (f"{len(names)}", f"{len(names)},1"):
            held = listed(list(map(pretty, names)), 6)
            return tr("{name} holds only {members}.", name=pretty(box.name), members=held)
    return ""


def on_rounding(view: View, boxes: list[Box]) -> str:
    """A word on a sum such as −0.3 + 0.2 + 0.1, which floats do not bring to exactly 0."""
    for member in (member for box in boxes for member in box.members):
        for node in region(member, view.names) if member.parents else ():
            if node.op in _SUMS and 0 < abs(node.data) < NOISE * _largest_term(node):
                return tr(
                    "In {name}, terms cancel, and {number} is within the computer's rounding "
                    "error. By hand, take it as 0.",
                    name=pretty(view.names[member]),
                    number=view.show(node.data),
                )
    return ""


def _largest_term(total: Value) -> float:
    terms = list(map(data_of, total.operands))
    if total.op is ops.dot:
        weights, inputs, bias = ops.dot_parts(terms)
        terms = [*map(mul, weights, inputs), *bias]
    return max(map(abs, terms))


def on_merging(view: View, boxes: list[Box], fewest: int = MANY_MERGED) -> str:
    """A word on the box, among these, that hides the most operations, if they are many."""
    if view.kind != "named":
        return ""
    counts = {box: len(region(box.members[0], view.names)) for box in boxes}
    box = max(counts, key=counts.__getitem__)
    if counts[box] < fewest:
        return ""
    return tr(
        "{count} operations are merged into {name}. Name them, or choose the operations view, to "
        "see each.",
        count=whole(counts[box]),
        name=pretty(box.name),
    )
