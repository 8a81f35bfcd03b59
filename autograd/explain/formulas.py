"""The formula of each box and each link in a view."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial

from autograd import ops
from autograd.explain.views import Box, Link, View
from autograd.formula import typeset
from autograd.formula.tidy import local_formulas, tidy_sum
from autograd.formula.typeset import Math, call, name, row, transposed
from autograd.formula.write import Term, constant, formula
from autograd.functions import Scalar, scores_behind
from autograd.support.notation import short, split_index
from autograd.value import Value

_digits = partial(short, digits=4)


class _Atoms(Mapping[Value, Term]):
    """How the view's quantities are written: by name, by their vector's name, or by value."""

    def __init__(self, view: View, style: str) -> None:
        self.names, self.style = view.names, style

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Value]:
        return iter(self.names)

    def __getitem__(self, node: Value) -> Term:
        label = self.names[node]
        if self.style == "values":
            return constant(node.data, _digits)
        return Term(name(split_index(label)[0] if self.style == "vectors" else label))


class Formulas:
    """Each method gives None where there is no formula short enough to read."""

    def __init__(self, view: View) -> None:
        self.view = view

    def of_box(self, box: Box, style: str = "names") -> Math | None:
        """How the box is computed from the boxes before it."""
        node = box.members[0]
        if node.op is None:
            return None
        if self.view.kind != "layers" or all(link.is_scalar for link in box.incoming):
            term = formula(node, _Atoms(self.view, style), _digits)
            return term.math if term else None
        return self._of_vector(box) if style == "names" else None

    def _of_vector(self, box: Box) -> Math | None:
        node = box.members[0]
        if node.op is ops.dot and all(member.op is ops.dot for member in box.members):
            n = len(node.operands) // 2
            w, x, b = (
                self._vector_name(member.operands[i:j] for member in box.members)
                for i, j in ((0, n), (n, 2 * n), (2 * n, None))
            )
            if w and x and (b or len(node.operands) == 2 * n):
                product = row(name(w) if box.shape else transposed(name(w)), "·", name(x))
                return row(product, "+", name(b)) if b else product
        if len(box.incoming) == 1 and scores_behind(node):
            return call("softmax", name(box.incoming[0].source.name))
        if all(len(link.entries) == len(box.members) > 1 for link in box.incoming):
            atoms = _Atoms(self.view, "vectors")
            return _if_all_alike(formula(member, atoms, _digits) for member in box.members)
        term = formula(node, _Atoms(self.view, "names"), _digits) if len(box.members) == 1 else None
        return term.math if term else None

    def of_link(self, link: Link, style: str = "names") -> Math | None:
        """The local derivative of a link between single numbers."""
        source, target, _ = link.entries[0]
        twins = [other for other in link.target.incoming if other.source is link.source]
        term = self._derivative(
            source, target, style, twins.index(link) if len(twins) > 1 else None
        )
        return term.math if term else None

    def jacobian(self, link: Link) -> Math:
        """What the gradient is multiplied by on its way back along a link of the layers view."""
        source, target, _ = link.entries[0]
        elementwise = len(link.entries) == len(link.target.members) == len(link.source.members)
        same_op = all(member.op is target.op for member in link.target.members)
        is_bias = len(target.operands) % 2 == 1 and target.operands[-1] is source
        if same_op and target.op in (ops.dot, ops.identity) and is_bias:
            return typeset.number(1)
        if same_op and target.op is ops.dot and (partner := self._partner(link)):
            return transposed(name(partner)) if link.target.shape else name(partner)
        if (
            same_op
            and elementwise
            and target.op
            and target.op.notation[0].isalpha()
            and target.parents == (source,)
        ):
            return call(target.op.notation + "′", name(link.source.name))
        if scores_behind(target):
            p = name(link.target.name)
            return row(call("diag", p), "−", p, transposed(p))
        if target.op is ops.sub and getattr(target.operands[0], "op", None) is ops.logsumexp:
            return row(call("softmax", name(link.source.name)), "−", name("y"))
        live = [entry for entry in link.entries if entry[2]] or link.entries
        terms = (
            self._derivative(x, y, "vectors" if len(live) > 1 else "names") for x, y, _ in live[:50]
        )
        simple = len(link.entries) <= max(len(link.source.members), len(link.target.members))
        found = _if_all_alike(terms) if simple else None
        if found and len(typeset.text(found)) <= 18:
            return found
        return typeset.partial(link.target.name, link.source.name)

    def _partner(self, link: Link) -> str | None:
        """In a weighted sum, the vector that the link's source is multiplied by."""
        members, halves = set(link.source.members), []
        for node in link.target.members:
            n = len(node.operands) // 2
            first, second = node.operands[:n], node.operands[n : 2 * n]
            if not (members.issuperset(first) or members.issuperset(second)):
                return None
            halves.append(second if first[0] in members else first)
        return self._vector_name(halves)

    def _vector_name(self, groups: Iterable[Iterable[Scalar]]) -> str | None:
        boxes = {self._box_of.get(x) for group in groups for x in group}
        box = boxes.pop() if len(boxes) == 1 else None
        return box.name if box else None

    @cached_property
    def _box_of(self) -> dict[Scalar, Box]:
        return {member: box for box in self.view.boxes for member in box.members}

    def _derivative(
        self, source: Value, target: Value, style: str, twin: int | None = None
    ) -> Term | None:
        atoms = _Atoms(self.view, style)
        direct = all(parent in atoms for parent in target.parents)
        if target.op is ops.dot and direct and target.parents.count(source) == 1:
            partners = target.op.partials(*target.operands, target)  # however wide the sum is
            parts = [next(d for x, d in zip(target.operands, partners, strict=True) if x is source)]
        elif not (parts := local_formulas(target, atoms).get(source, [])):
            return None
        slope = tidy_sum(parts, atoms) if twin is None else parts[twin]
        if not isinstance(slope, Value):
            return constant(slope, _digits)
        itself = atoms.get(target)
        known = {(target.op, *target.operands): itself} if itself else None
        return atoms.get(slope) or formula(slope, atoms, _digits, known)


def _if_all_alike(terms: Iterable[Term | None]) -> Math | None:
    found = {term.math if term else None for term in terms}
    return found.pop() if len(found) == 1 else None
