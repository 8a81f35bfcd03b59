"""The whole list of steps for a result, in one view and at one pace."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from autograd.explain.backward_pass import ByEdge, ByStage, start
from autograd.explain.formulas import Formulas
from autograd.explain.forward_mode import Tangents
from autograd.explain.forward_pass import forward, given
from autograd.explain.in_letters import InLetters
from autograd.explain.shortcuts import closing_formulas
from autograd.explain.steps import Step, stages, together
from autograd.explain.update import Optimizer, updates
from autograd.explain.views import VIEWS, Box, Link, View, choose_view, quantity
from autograd.formula.shapes import Whole
from autograd.graph import is_stale, region, require_value
from autograd.support.language import tr
from autograd.value import Value

PACES = ("edge", "neuron", "layer")
MOST_EDGE_STEPS = 40  # a larger neurons view takes a step for each neuron
MOST_BOXES_ON_OFFER = 45  # in a view that is offered without being asked for


@dataclass(frozen=True)
class Options:
    """What stays the same when the view changes."""

    optimizer: Optimizer | None = None
    lr: float = 0.1
    forward: Value | None = None


class Place(NamedTuple):
    """Where a step falls in another view, as the index of a step there."""

    shown: int  # no result that has been reached is lost
    asked: int  # no result that is still to be predicted is given away


class _Subject(NamedTuple):
    """What a step works out, and the nodes that it passes through."""

    kind: str
    about: frozenset[Value]
    through: set[Value]


class Script(Sequence[Step]):
    """The steps, as plain data. `by` is what one step covers: an edge, a neuron or a layer."""

    def __init__(self, view: View, options: Options, by: str | None = None) -> None:
        if not view.is_in_letters and is_stale(view.order):
            raise ValueError(
                "Some .data has changed since this graph was computed. Compute it again first."
            )
        self.view, self.options, self.forward = view, options, options.forward
        self.by = by or self._usual_pace(view)
        self._steps = list(self._written())
        for earlier, later in pairwise(self._steps):
            later.previous = earlier

    def _usual_pace(self, view: View) -> str:
        is_large = view.kind == "neurons" and len(view.links) > MOST_EDGE_STEPS
        return "neuron" if is_large and self.forward is None else "edge"

    def _written(self) -> Iterator[Step]:
        view = self.view
        if view.is_in_letters:
            yield from InLetters(view).steps()
            return
        formulas = Formulas(view)
        if self.forward is not None:
            yield from Tangents(formulas, self.forward).steps()
            return
        if self.by == "layer" and view.kind != "layers":
            layers = Formulas(view.regrouped("layers"))
            yield from (_shown_on(view, step) for step in _passes(layers, self.by))
        else:
            yield from _passes(formulas, self.by)
        yield from updates(formulas.symbols, self.options.optimizer, self.options.lr)

    def __len__(self) -> int:
        return len(self._steps)

    def __getitem__(self, index: Any) -> Any:
        return self._steps[index]

    def __repr__(self) -> str:
        return "\n\n".join(f"{i}. {step!r}" for i, step in enumerate(self, 1))

    @property
    def name(self) -> str:
        return _name(self.view.kind, self.by)

    def on_offer(self) -> dict[str, tuple[View, str]]:
        """By name, the view and pace of these steps, and of others that are small and differ."""

        def outline(view: View) -> tuple[tuple[int, bool], ...]:
            return tuple(sorted((len(box.members), box.hidden) for box in view.boxes))

        views = {outline(self.view): self.view}
        # A network's neurons view has all that its named view has, in half the width.
        kinds = VIEWS[2:] if self.view.is_network else ("operations", "named", "layers")
        for kind in () if self.view.is_in_letters else kinds:
            if kind != self.view.kind and not (kind == "layers" and self.forward is not None):
                view = self.view.regrouped(kind)
                if view.fits(MOST_BOXES_ON_OFFER) and len(view.links) <= 4 * MOST_BOXES_ON_OFFER:
                    views.setdefault(outline(view), view)
        offer: dict[str, tuple[View, str]] = {}
        for view in sorted(views.values(), key=lambda view: VIEWS.index(view.kind)):
            usual = self._usual_pace(view)
            paces = {usual, "layer"} if usual == "neuron" else {usual}
            if view is self.view:
                paces.add(self.by)
            offer |= {_name(view.kind, by): (view, by) for by in PACES if by in paces}
        return offer

    def alternative(self, name: str) -> "Script":
        """The same explanation in one of the views that are on offer."""
        if name == self.name:
            return self
        offer = self.on_offer()
        if name not in offer:
            raise ValueError(f"These steps have no view {name!r}. Choose from {'; '.join(offer)}.")
        return Script(offer[name][0], self.options, offer[name][1])

    def alternatives(self) -> list["Script"]:
        """These steps, and those of every other view on offer."""
        return [
            self if name == self.name else Script(view, self.options, by)
            for name, (view, by) in self.on_offer().items()
        ]

    def places_of(self, other: "Script") -> list[Place]:
        """For each step of another view of the same graph, the step here that is nearest to it."""
        when = {fact: i for i, step in enumerate(self) for fact in step.facts}
        # For each of the other's steps, the steps here at which its results come out.
        reached = [[when[fact] for fact in step.facts if fact in when] for step in other]
        earliest = accumulate((max(steps, default=0) for steps in reached), max)
        last = len(self) - 1
        latest = [*accumulate((min(steps, default=last) for steps in reversed(reached)), min)][::-1]
        return [
            Place(
                self._nearest(subject, range(first, last + 1)),
                self._nearest(subject, range(end, -1, -1)),
            )
            for subject, first, end in zip(other._subjects, earliest, latest, strict=True)
        ]

    @cached_property
    def _subjects(self) -> list[_Subject]:
        def subject(step: Step) -> _Subject:
            targets = {member for link in step.links for member in link.target.members}
            through = {node for target in targets for node in region(target, self.view.names)}
            return _Subject(step.kind, step.about, through)

        return list(map(subject, self))

    def _nearest(self, other: _Subject, among: range) -> int:
        """Of those that are equally near, the first in the range."""

        def nearness(i: int) -> tuple[bool, bool, bool]:
            kind, about, through = self._subjects[i]
            same_branch = not through.isdisjoint(other.through)
            return kind == other.kind, not about.isdisjoint(other.about), same_branch

        return max(among, key=nearness)


def _name(kind: str, by: str) -> str:
    return kind if by == "edge" else f"{kind}, by {by}"


def _passes(formulas: Formulas, by: str) -> Iterator[Step]:
    view, backward = formulas.view, (ByEdge if by == "edge" else ByStage)(formulas)
    groups = [[box] for box in view.boxes if box.incoming] if by == "edge" else stages(view)
    yield given(formulas)
    yield from forward(formulas, groups)
    yield start(formulas.symbols)
    steps = list(backward.steps())
    if steps and (closing := closing_formulas(formulas, backward.gradients)):
        steps[-1].lines += closing
        steps[-1].note = together(
            [steps[-1].note, tr("By hand, the same comes out as one formula.")]
        )
    yield from steps


def _shown_on(view: View, step: Step) -> Step:
    """A step about whole vectors, for a picture that has a box for each of their members."""

    def boxes(vectors: list[Box]) -> list[Box]:
        return [view.box_of[member] for vector in vectors for member in vector.members]

    def links(bundle: Link) -> list[Link]:
        sources = set(boxes([bundle.source]))
        return [
            own for box in boxes([bundle.target]) for own in box.incoming if own.source in sources
        ]

    return replace(
        step,
        box=boxes([step.box])[0] if step.box else None,
        links=[link for bundle in step.links for link in links(bundle)],
        computed=boxes(step.computed),
        sums={
            box: [gradient]
            for vector, sums in step.sums.items()
            for box, gradient in zip(boxes([vector]), sums, strict=True)
        },
    )


def script(
    f: Value,
    view: str | None = None,
    *,
    optimizer: Optimizer | None = None,
    lr: float = 0.1,
    forward: Value | str | None = None,
    by: str | None = None,
    digits: int = 4,
) -> Script:
    """The forward pass to `f`, the backward pass, and the update if `f` has parameters.

    With `forward`, it is instead one pass of forward mode along that quantity.

    >>> x = Value(3.0, label="x")
    >>> [step.kind for step in script(x**2)]
    ['given', 'forward', 'start', 'backward']
    """
    if isinstance(f, list):
        raise TypeError(
            "Steps need one number as the result. Add a loss, or give the upstream gradient G."
        )
    require_value(f)
    if isinstance(f, Whole) and (optimizer or forward or by):
        raise ValueError(
            "With no point, the steps go backward, one quantity at a time. Give numbers to choose."
        )
    if by not in (None, *PACES):
        raise ValueError(f"A step cannot go by {by!r}. Choose from {', '.join(PACES)}.")
    if forward is not None:
        return _forward_mode(f, view, quantity(f, forward), optimizer, by, digits)
    if by == "neuron" and view == "layers":
        raise ValueError("The layers view has no single neurons. Go by layer, or by edge.")
    if by == "layer" and view == "operations":
        raise ValueError("The operations view has no layers. Choose the neurons or layers view.")
    if view is None and by in ("neuron", "layer"):
        view = "neurons" if by == "neuron" or View(f, "neurons").fits() else "layers"
    return Script(choose_view(f, view, digits), Options(optimizer, lr), by)


def _forward_mode(
    f: Value, kind: str | None, x: Value, optimizer: Optimizer | None, by: str | None, digits: int
) -> Script:
    if optimizer:
        raise ValueError(
            "Forward mode gives one derivative, and no update. Leave out the optimiser."
        )
    if kind == "layers" or by not in (None, "edge"):
        raise ValueError(
            "Forward mode takes one quantity at a time. Choose the operations, named or neurons "
            "view, and go by edge."
        )
    chosen = choose_view(f, kind, digits)
    if chosen.kind == "layers":
        chosen = choose_view(f, "neurons", digits)
    view = View(f, chosen.kind, [x], digits)
    if x not in view.names:
        raise ValueError("The result is not computed from that quantity. Choose one of its inputs.")
    return Script(view, Options(forward=x))
