"""The formula of each box and each link in a view."""

from autograd.explain import softmax_forms as forms
from autograd.explain.scalar_formulas import Scalars
from autograd.explain.symbols import Symbols, twin_number
from autograd.explain.vector_formulas import Rule, VectorRules, small_matrix
from autograd.explain.views import Box, Link, View
from autograd.formula.algebra.printer import ONES
from autograd.support.matrices import Rows, agree, can_multiply, product, transpose
from autograd.typeset.tree import WHOLE, Math, Matrix, joined, operand, row, size, transposed

LONGEST_LABEL = 10  # names, numbers and symbols on an edge


class Formulas:
    """Each method gives None where there is no formula short enough to read."""

    def __init__(self, view: View) -> None:
        self.view, self.symbols, self.scalars = view, Symbols(view), Scalars(view)
        self.rules = VectorRules(self.scalars, self.symbols)

    def of_box(self, box: Box, style: str = "names") -> Math | None:
        """How the box is computed from the boxes before it, in their "names" or their "values"."""
        if not box.incoming:
            return None
        in_numbers = style == "values"
        if any(not link.is_scalar for link in box.incoming):
            if linear := self._linear(box, in_numbers):
                return linear
            if box.shape:
                return None if in_numbers else self._of_vector(box)
        write = self.scalars.by_value if in_numbers else self.scalars.by_name
        return self.scalars.value(box.members[0], write)

    def of_link(self, link: Link, style: str = "names") -> Math | None:
        """The local derivative of a link between single numbers."""
        source, target, _ = link.entries[0]
        write = self.scalars.by_value if style == "values" else self.scalars.by_name
        return self.scalars.slope(source, target, write, twin_number(link))

    def label(self, link: Link) -> Math | None:
        """What to write on an edge: what the gradient is multiplied by on its way back along it."""
        if link.source.role == "target":
            return None
        if link.is_scalar:
            formula = self._brief_slope(link) if self.view.kind == "layers" else None
            return formula or self.symbols.number(link.local)
        rule = self.rules.of(link)
        if rule is None:
            return None
        is_brief = isinstance(rule.entries, Matrix) and size(rule.entries) <= WHOLE
        label = rule.entries if rule.entries and is_brief else rule.factor
        return label if size(label) <= LONGEST_LABEL else None

    def _brief_slope(self, link: Link) -> Math | None:
        formula = self.rules.prime(link) or self.of_link(link)
        return formula if formula and size(formula) <= LONGEST_LABEL else None

    def _of_vector(self, box: Box) -> Math | None:
        if self.rules.is_softmax(box):
            scores = box.incoming[0].source.name
            return forms.fraction(operand(scores), forms.sum_over(scores))
        members = list(enumerate(box.members))
        alike = self.rules.for_all(
            self.scalars.value(member, self.rules.whole_names(box, i)) for i, member in members
        )
        if alike and self.rules.has_vector(alike):
            return alike
        if len(box.shape) > 1 or len(members) > WHOLE:
            return None
        return small_matrix([[self.scalars.value(m, self.scalars.by_name)] for m in box.members])

    def _linear(self, box: Box, in_numbers: bool) -> Math | None:
        """W·x + b and its relatives, if that gives the box's numbers."""
        products: dict[frozenset[Box], tuple[Math, list[float]]] = {}
        biases = []
        for link in box.incoming:
            rule = None if link.is_scalar else self.rules.of(link)
            if rule and rule.partner:
                pair = frozenset((link.source, rule.partner))
                if pair not in products:
                    if not (term := self._product(link, rule.partner, in_numbers)):
                        return None
                    products[pair] = term
            elif rule and rule.factor == ONES:
                biases.append(self._repeated(link.source, rule, in_numbers))
            elif link.source.shape == box.shape and all(d == 1 for *_, d in link.entries):
                biases.append((self._written(link.source, in_numbers), link.source.values))
            else:
                return None
        terms = [*products.values(), *biases]
        sums = [sum(parts) for parts in zip(*(numbers for _, numbers in terms), strict=True)]
        if not (products and agree([sums], [box.values])):
            return None
        line = joined("+", [math for math, _ in terms])
        is_small = all(max(link.source.shape, default=1) <= WHOLE for link in box.incoming)
        return line if is_small or not in_numbers else None

    def _product(
        self, link: Link, partner: Box, in_numbers: bool
    ) -> tuple[Math, list[float]] | None:
        """The product of the link's source and its partner: W·x, wᵀ·x, or X·Wᵀ in a batch."""
        term = dict.fromkeys(link.target.members, 0.0)
        for source, target, local in link.entries:
            term[target] += local * source.data
        numbers = list(term.values())
        weights, inputs = sorted(
            (link.source, partner), key=lambda x: (x.role != "parameter", -len(x.shape))
        )
        (w, wT), (x, xT) = self._both_ways(weights, in_numbers), self._both_ways(inputs, in_numbers)
        in_a_batch = [(x, wT), (x, w)] if len(inputs.shape) == 2 else []
        orders = [*in_a_batch, (w, x), (wT, x), (w, xT), (xT, w)]
        for (left_math, left), (right_math, right) in orders:
            if can_multiply(left, right) and agree(
                product(left, right), link.target.as_rows(numbers)
            ):
                return row(left_math, "·", right_math), numbers
        return None

    def _both_ways(self, box: Box, in_numbers: bool) -> list[tuple[Math, Rows]]:
        """The box and its transpose, each as it is written and as numbers."""
        math, rows = self._written(box, in_numbers), box.as_rows(box.values)
        turned = self.symbols.array(transpose(rows)) if in_numbers else transposed(math)
        return [(math, rows), (turned, transpose(rows))]

    def _repeated(self, bias: Box, rule: Rule, in_numbers: bool) -> tuple[Math, list[float]]:
        """𝟏·bᵀ, which has b in each row, or b·𝟏ᵀ, which has it in each column."""
        factors = [(ONES, rule.numbers), (operand(bias.name), bias.as_rows(bias.values))]
        (left_name, left), (right_name, right) = factors[::-1] if rule.side == "after" else factors
        math = row(left_name, "·", transposed(right_name))
        if in_numbers:
            math = row(self.symbols.array(left), "·", self.symbols.array(transpose(right)))
        return math, [y for entries in product(left, transpose(right)) for y in entries]

    def _written(self, box: Box, in_numbers: bool) -> Math:
        return self.symbols.factor(box.as_rows(box.values)) if in_numbers else operand(box.name)
