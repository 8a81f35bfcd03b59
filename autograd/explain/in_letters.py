"""Steps with no point: formulas on the edges, and the chain rule line by line."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from math import nan

from autograd.explain.backward_pass import start, sum_of
from autograd.explain.steps import Step, together
from autograd.explain.symbols import Symbols
from autograd.explain.views import Box, Link, View
from autograd.formula.algebra import expressions as algebra
from autograd.formula.algebra.derivative import Answers
from autograd.formula.algebra.expressions import ONE, Expression, Letter, TooLongError
from autograd.formula.algebra.matrix_forms import NoFormError, without
from autograd.formula.algebra.printer import Term
from autograd.formula.in_letters import remarks_on, symbols_of
from autograd.formula.shapes import shape_of
from autograd.support.language import tr
from autograd.support.notation import pretty
from autograd.typeset.equations import equation
from autograd.typeset.text import text
from autograd.typeset.tree import (
    Brackets,
    Marked,
    Math,
    Number,
    Quotient,
    Row,
    Symbol,
    joined,
    name,
    operand,
    row,
    size,
    walk,
)
from autograd.value import Value

LONGEST_LABEL = 16  # names, numbers and symbols on an edge


class InLetters:
    """The formula of each box and link in a view that has no numbers, and its steps."""

    def __init__(self, view: View) -> None:
        self.view, self.symbols = view, Symbols(view)
        for node, label in view.names.items():
            node.label = label  # so that each has entries of its own when a form is checked
        self.answers = Answers(view.root, view.names)

    def of_box(self, box: Box) -> Math | None:
        def by_name(node: Value) -> Term:
            return Term(operand(self.view.names[node]), is_vector=shape_of(node).rank > 0)

        term = self.answers.printer.formula(box.members[0], self.view.names, by_name)
        return term.math if term and box.incoming else None

    def label(self, link: Link) -> Math | None:
        """What the gradient is multiplied by on its way back, or else what becomes of ∂."""
        upstream = self._upstream(link.target)
        passed = self._passed(link, None if upstream.shape.rank else ONE)
        if link.source.role == "target" or passed is None:
            return None
        label = self.answers.written(without(passed, upstream), {upstream: Symbol("∂")})
        return label if size(label) <= LONGEST_LABEL else None

    def _upstream(self, box: Box) -> Letter:
        return Letter("∂", shape=shape_of(box.members[0]))

    def _passed(self, link: Link, upstream: Expression | None = None) -> Expression | None:
        """What goes back along the link, by default in terms of the upstream gradient."""
        source, target, _ = link.entries[0]
        with suppress(NoFormError, TooLongError):
            upstream = algebra.alone(self._upstream(link.target)) if upstream is None else upstream
            return self.answers.gradients.along(target, upstream, source)
        return None

    def steps(self) -> Iterator[Step]:
        view = self.view
        leaves = [name(box.name) for box in view.boxes if not box.incoming]
        notes = [tr("There are no numbers, so each letter stands for any."), *remarks_on(view.root)]
        if unknown := symbols_of(view.root):
            notes.append(
                tr(
                    "A prime marks the derivative of an unknown function: {names}.",
                    names=", ".join(f"{pretty(x)}′" for x in unknown),
                )
            )
        yield Step(
            "given", tr("What is given"), [joined(",", leaves)] if leaves else [], together(notes)
        )
        for box in (box for box in view.boxes if box.incoming):
            title = tr("Forward: {names}", names=pretty(box.name))
            yield Step(
                "forward",
                title,
                [equation(name(box.name), self.of_box(box) or Symbol("…"))],
                "",
                box,
                box.incoming,
                [box],
            )
        yield replace(start(self.symbols), formula=Number(1))
        boxes = [box for box in reversed(view.boxes) if box.outgoing and box.role != "target"]
        yield from map(self._backward, sorted(boxes, key=lambda box: not box.incoming))

    def _backward(self, box: Box) -> Step:
        """A box's whole gradient: by the chain rule, then with what is known put in."""
        x, gradients, links = box.members[0], self.answers.gradients, box.outgoing
        lines, in_symbols, put_in = list[Math](), [], []
        for link in links:
            local, symbols, known = self._along(link)
            lines += local
            in_symbols.append(symbols)
            put_in.append(known)
        result, remarks = self._gradient(box)
        signal = gradients.signal_at.get(x)
        sides = [self.symbols.gradient(box), sum_of(in_symbols)]
        if signal in gradients.signals and signal:
            remarks.append(
                tr(
                    "Call this error signal {name}. The steps that follow reuse it.",
                    name=pretty(signal.name),
                )
            )
            sides.insert(0, name(signal.name))
            result = self.answers.written(gradients.signals[signal])
        working = sum_of(put_in)
        is_new = working and _bare(working) != _bare(result)
        answer = Marked("answer", equation(working if is_new else None, result))
        lines.append(equation(*sides, answer))
        if self.answers.is_plain and not box.incoming:
            with suppress(TooLongError):
                in_full = self.answers.by(x)[0]
                if text(in_full) != text(result) and self._has_inner_names(result):
                    lines.append(row(self.symbols.gradient(box), "=", Marked("answer", in_full)))
                    remarks.append(tr("The last line has every name written out."))
        if links[1:]:
            remarks.insert(
                0,
                tr(
                    "{source} is used more than once, so the contributions add.",
                    source=pretty(box.name),
                ),
            )
        note = together([*remarks, self.symbols.remarks(lines, links)])
        shown = name(signal.name) if signal in gradients.signals and signal else result
        return Step(
            "backward",
            tr("Backward: {names}", names=pretty(box.name)),
            lines,
            note,
            box,
            links,
            sums={box: [nan]},
            formula=shown,
        )

    def _has_inner_names(self, math: Math) -> bool:
        return not {name(box.name) for box in self.view.boxes if box.incoming}.isdisjoint(
            walk(math)
        )

    def _gradient(self, box: Box) -> tuple[Math, list[str]]:
        if not self.answers.is_plain:
            return self.answers.by(box.members[0])
        return self.answers.written(self.answers.gradients.of(box.members[0])), []

    def _along(self, link: Link) -> tuple[list[Math], Math | None, Math | None]:
        """A line for the local derivative, and the link's contribution in symbols and put in."""
        answers, target = self.answers, link.target.members[0]
        upstream = Marked("upstream", self.symbols.gradient(link.target))
        is_last = target is self.view.root
        if shape_of(target).rank or shape_of(link.source.members[0]).rank:
            passed = self._passed(link, ONE if is_last else None)
            letter = self._upstream(link.target)
            is_alone = passed == algebra.alone(letter)
            shown = {letter: upstream if is_alone else Brackets(upstream)}
            return [], None if passed is None or is_last else answers.written(passed, shown), None
        if (slope := self._passed(link, ONE)) is None:
            return [], None, None
        local, written = Marked("local", self.symbols.local(link)), answers.written(slope)
        if is_last and len(link.source.outgoing) == 1:
            return [], None, None  # the local derivative is the gradient, and is said once
        line = Marked("local", row(local, "=", Marked("slope", written)))
        if is_last:
            return [line], local, Marked("local", _as_a_factor(written))
        known = Marked("upstream", _as_a_factor(self._gradient(link.target)[0]))
        return (
            [line],
            row(upstream, "·", local),
            row(known, "·", Marked("local", _as_a_factor(written))),
        )


def _bare(math: Math) -> str:
    return text(math).replace("·", "").replace(" ", "")


def _as_a_factor(math: Math) -> Math:
    parts = math.parts if isinstance(math, Row) else [math]
    is_loose = text(math).startswith("−") or any(
        x in (Symbol("+"), Symbol("−")) or isinstance(x, Quotient) for x in parts
    )
    return Brackets(math) if is_loose else math
