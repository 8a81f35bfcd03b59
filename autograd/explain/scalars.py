"""The formula of one quantity, and of its derivative along one edge."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import isclose

from autograd import ops
from autograd.explain import softmax_forms as forms
from autograd.explain.views import View
from autograd.formula.tidy import local_formulas, tidy_sum
from autograd.formula.typeset import ONE, Math, call, operand, rewritten, row, size
from autograd.formula.write import Term, constant, formula
from autograd.functions import Scalar, scores_behind
from autograd.graph import region
from autograd.support.notation import split_index
from autograd.value import Value, data_of

LONGEST = 60  # names, numbers and signs; a longer formula cannot be read from a slide
MOST_SPELLED_OUT = 3  # exponentials in a sum; more are written with Σ

Style = Callable[[Value], Term]  # how a quantity of the view is written in a formula


class _Atoms(Mapping[Value, Term]):
    """The view's quantities in one style, written only when they are asked for."""

    def __init__(self, view: View, style: Style) -> None:
        self.names, self.style = view.names, style

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Value]:
        return iter(self.names)

    def __contains__(self, node: object) -> bool:
        return node in self.names

    def __getitem__(self, node: Value) -> Term:
        if node not in self.names:
            raise KeyError(node)
        return self.style(node)


class Scalars:
    """Each formula is None where there is none short enough to read."""

    def __init__(self, view: View) -> None:
        self.view = view
        self._slopes: dict[Value, dict[Value, list[Scalar]]] = {}

    def by_name(self, node: Value) -> Term:
        return Term(operand(self.view.names[node]))

    def by_value(self, node: Value) -> Term:
        """As a number that is multiplied with a dot, and keeps its minus sign in brackets."""
        term = constant(node.data, self.view.show)
        return Term(("brackets", term.math), first="digit") if node.data < 0 else term

    def value(self, node: Value, style: Style) -> Math | None:
        """How the node is computed from the quantities before it."""
        if node.op is None:
            return None
        if softmax := self.softmax(node):
            own, scores = softmax
            return _readable(self.fraction(own, scores, style))
        if loss := self.cross_entropy(node):
            k, scores = loss
            return _readable(row(("sign",), call("ln", self.fraction(scores[k], scores, style))))
        term = formula(node, _Atoms(self.view, style), self.view.show, ln=True)
        return _readable(term.math) if term else None

    def slope(
        self, source: Value, target: Value, style: Style, twin: int | None = None
    ) -> Math | None:
        """The local derivative. `twin` picks one of several edges between the same two nodes."""
        if softmax := self.softmax(target):
            return self._softmax_slope(source, target, *softmax, style)
        if (loss := self.cross_entropy(target)) and source in set(loss[1]):
            k, scores = loss
            share = self.fraction(source, scores, style)
            return _readable(row(share, "−", ONE) if source is scores[k] else share)
        slope = self.slope_graph(source, target, twin)
        if slope is None:
            return None
        if not isinstance(slope, Value):
            return constant(slope, self.view.show).math
        atoms = _Atoms(self.view, style)
        known = {(target.op, *target.operands): style(target)}
        term = atoms.get(slope) or formula(slope, atoms, self.view.show, known, ln=True)
        return _readable(term.math) if term else None

    def slope_graph(self, source: Value, target: Value, twin: int | None = None) -> Scalar | None:
        """The local derivative as a graph over the view's quantities, or as a constant."""
        if not (parts := self._local_graphs(source, target)):
            return None
        return tidy_sum(parts, self.view.names) if twin is None else parts[twin]

    def _local_graphs(self, source: Value, target: Value) -> list[Scalar]:
        if target.op is ops.dot and all(map(self.view.names.__contains__, target.parents)):
            partners = target.op.partials(*target.operands, target)  # short, however wide the sum
            return [d for x, d in zip(target.operands, partners, strict=True) if x is source]
        if target not in self._slopes:
            self._slopes[target] = local_formulas(target, self.view.names)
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
        fits = isclose(node.data, forms.shares(list(map(data_of, scores)))[k], rel_tol=1e-9)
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
        total = forms.sum_of_exponentials([style(u).math for u in scores])
        if style == self.by_name and len(scores) > MOST_SPELLED_OUT:
            for family in self.view.families:
                if len(family.members) == len(scores) and {*family.members.values()} == {*scores}:
                    total = forms.sum_over(family.name)
        return forms.fraction(style(own).math, total)

    def probability(self, score: Value, scores: Sequence[Value]) -> Value | None:
        """The quantity in the view, if there is one, that is this score's share of the softmax."""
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
            return row(p, "·", ("brackets", row(ONE, "−", p)))
        other = self.probability(source, scores)
        q = self.fraction(source, scores, style) if other is None else style(other).math
        return _readable(row(("sign",), p, "·", q))


def _readable(math: Math) -> Math | None:
    math = rewritten(forms.without_logsumexp(math), _tidied)
    if math[0] == "brackets" and math[1][0] == "number":
        math = math[1]
    return math if size(math) <= LONGEST else None


def _tidied(part: Math) -> Math:
    match part:
        case ("brackets", ("row", ("brackets", ("number", _)) as inner)):  # σ((−1))
            return tuple(inner)
        case ("row", ("number", "0"), ("symbol", "+"), term):  # as Python's sum begins
            return tuple(term)
        case ("sup", ("name", _, _, rest) as base, power) if "⁾" in rest:  # (h⁽²⁾)²
            return ("sup", ("brackets", base), power)
    return part
