"""The formula of one quantity, and of its derivative along one edge."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from math import isclose, log

from autograd import ops
from autograd.explain import softmax_forms as forms
from autograd.explain.views import View
from autograd.formula.algebra import expressions as algebra
from autograd.formula.algebra.conversion import GentleExpressions, as_graph, local_formulas
from autograd.formula.algebra.expressions import Expression
from autograd.formula.algebra.printer import Printer, Term
from autograd.functions import Scalar, scores_behind
from autograd.graph import region
from autograd.support.notation import split_index
from autograd.typeset.tree import ONE, Brackets, Math, Minus, call, operand, row, size
from autograd.value import Value, data_of

LONGEST = 60  # names, numbers and symbols; a longer formula cannot be read from a slide
MOST_EDGES = 50  # merged into one, whose derivative is still written as a formula
MOST_SPELLED_OUT = 3  # exponentials in a sum; more are written with Σ

Style = Callable[[Value], Term]  # how a quantity of the view is written in a formula


class Scalars:
    """Each formula is None where there is none short enough to read."""

    def __init__(self, view: View) -> None:
        self.view, self.printer = view, Printer(view.digits).among(view.order)
        self._slopes: dict[Value, dict[Value, list[Expression]]] = {}

    def by_name(self, node: Value) -> Term:
        return Term(operand(self.view.names[node]))

    def by_value(self, node: Value) -> Term:
        return self.printer.value(node.data)

    def value(self, node: Value, style: Style) -> Math | None:
        """How the node is computed from the quantities before it."""
        if node.op is None:
            return None
        if softmax := self.softmax(node):
            own, scores = softmax
            return _readable(self.fraction(own, scores, style))
        if loss := self.cross_entropy(node):
            k, scores = loss
            return _readable(
                row(Minus(), call("ln", self.fraction(scores[k], scores, style), compute=log))
            )
        return self._written(node, style)

    def _written(self, node: Value, style: Style) -> Math | None:
        term = self.printer.formula(node, self.view.names, style)
        return _readable(term.bare) if term else None

    def slope(
        self, source: Value, target: Value, style: Style, twin: int | None = None
    ) -> Math | None:
        """The local derivative. `twin` picks one of several edges between the same two nodes."""
        if softmax := self.softmax(target):
            return self._softmax_slope(source, target, *softmax, style)
        if (loss := self.cross_entropy(target)) and source in set(loss[1]):
            k, scores = loss
            probability = self.fraction(source, scores, style)
            return _readable(row(probability, "−", ONE) if source is scores[k] else probability)
        slope = self.slope_graph(source, target, twin)
        if slope is None:
            return None
        if not isinstance(slope, Value):
            return self.printer.constant(slope).math
        return style(slope).bare if slope in self.view.names else self._written(slope, style)

    def slope_graph(self, source: Value, target: Value, twin: int | None = None) -> Scalar | None:
        """The local derivative as a graph over the view's quantities, or as a constant."""
        if not (terms := self._terms(source, target)):
            return None
        return as_graph(algebra.add(terms) if twin is None else terms[twin])

    def _terms(self, source: Value, target: Value) -> list[Expression]:
        """One for each edge that arrives. None if they are too long, or need numbers to work on."""
        named = self.view.names
        if target.op is ops.dot and all(map(named.__contains__, target.parents)):
            partners = target.op.partials(*target.operands, target)  # short, however wide the sum
            own = (d for x, d in zip(target.operands, partners, strict=True) if x is source)
            return list(map(GentleExpressions(named).of, own))
        if target not in self._slopes:
            self._slopes[target] = {}
            if sum(len(node.parents) for node in region(target, named)) <= MOST_EDGES:
                with suppress(ArithmeticError, TypeError, ValueError):
                    self._slopes[target] = local_formulas(target, named)
        return self._slopes[target].get(source, [])

    def softmax(self, node: Value) -> tuple[Value, list[Value]] | None:
        """If the node is a softmax of distinct quantities in the view: its own score, and all."""
        found = scores_behind(node)
        if not found:
            return None
        own, scores = found[0], [u for u in found[1] if isinstance(u, Value)]
        sources = {source for source, _ in self.view.edges[node]}
        if len(found[1]) != len(sources) or set(scores) != sources or own not in sources:
            return None
        k = next(j for j, u in enumerate(scores) if u is own)
        fits = isclose(node.data, forms.probabilities(list(map(data_of, scores)))[k], rel_tol=1e-9)
        return (scores[k], scores) if fits else None

    def cross_entropy(self, node: Value) -> tuple[int, list[Value]] | None:
        """If the node is softmax's loss, straight from the scores: the true class, and those."""
        if not any(inner.op is ops.logsumexp for inner in region(node, self.view.names)):
            return None
        slopes = dict(self.view.edges[node])
        sources = sorted(slopes, key=lambda u: u.birth)
        vectors = defaultdict[str, list[Value]](list)  # the targets may be among the sources
        for source in sources:
            vectors[split_index(self.view.names[source])[0]].append(source)
        for scores in (sources, *vectors.values()) if self.view.kind != "operations" else ():
            k = forms.true_class([u.data for u in scores], node.data, [slopes[u] for u in scores])
            if k is not None:
                return k, scores
        return None

    def fraction(self, own: Value, scores: Sequence[Value], style: Style) -> Math:
        """One probability, as a fraction of exponentials."""
        total = forms.sum_of_exponentials([style(u).bare for u in scores])
        if style == self.by_name and len(scores) > MOST_SPELLED_OUT:
            for family in self.view.families:
                if len(family.members) == len(scores) and {*family.members.values()} == {*scores}:
                    total = forms.sum_over(family.name)
        return forms.fraction(style(own).bare, total)

    def probability(self, score: Value, scores: Sequence[Value]) -> Value | None:
        """The quantity in the view, if there is one, that is this score's probability."""
        for link in self.view.box_of[score].outgoing:
            for node in link.target.members:
                found = self.softmax(node)
                if found and found[0] is score and {*found[1]} == {*scores}:
                    return node
        return None

    def _softmax_slope(
        self, source: Value, target: Value, own: Value, scores: Sequence[Value], style: Style
    ) -> Math | None:
        p = style(target).math
        if source is own:
            return row(p, "·", Brackets(row(ONE, "−", p)))
        other = self.probability(source, scores)
        q = self.fraction(source, scores, style) if other is None else style(other).math
        return _readable(row(Minus(), p, "·", q))


def _readable(math: Math) -> Math | None:
    return math if size(math) <= LONGEST else None
