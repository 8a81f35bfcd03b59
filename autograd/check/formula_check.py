"""Checking a student's derivatives of a formula: what `retrograd check` and the lab both show."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from math import isfinite, nan
from typing import Any

from autograd.check.gradcheck import gradcheck
from autograd.check.report import HEADER, Report, cells
from autograd.check.verdicts import Finding, Verdict
from autograd.derivatives import gradients_of
from autograd.exercises.marking.answers import agrees
from autograd.exercises.mistakes.matrices import matrix_mistakes
from autograd.exercises.mistakes.problem import Problem, called_in_letters
from autograd.exercises.mistakes.table import Diagnosis, diagnosed
from autograd.formula.algebra.derivative import Answers
from autograd.formula.claimed import ClaimedFormula, FormulaPoint, without_label
from autograd.formula.expansion import as_entries, expand
from autograd.formula.in_letters import (
    Example,
    Shapes,
    as_a_loss,
    class_targets,
    examples,
    in_letters,
    letters_of,
)
from autograd.formula.read.tokens import FormulaError, spelling
from autograd.formula.read.vocabulary import CONSTANTS
from autograd.formula.shapes import shape_of
from autograd.graph import find
from autograd.support.language import tr
from autograd.support.notation import pretty
from autograd.support.other_points import far_points
from autograd.value import Value


class FormulaCheck:
    """`claims` are formulas by input, or in the inputs' order. With none, the engine is checked.

    Claims that name their inputs may leave some out, and only the others are reported. `findings`
    has the worst for each input. With no point, one is chosen for a formula of these `shapes`.
    """

    def __init__(
        self,
        formula: str,
        point: Mapping[str, Any],
        claims: Mapping[str, str] | Sequence[str] | None = None,
        shapes: Shapes | None = None,
    ) -> None:
        self._letters = None if point else _in_letters(formula, shapes)
        self._counts: dict[str, int] = {}
        if self._letters is not None:
            self._example = _any_example(self._letters)
            point = self._example.point(self._letters)
            self._counts = Answers(self._letters).counts_in(self._example)
        self.formula, self.point = formula, FormulaPoint(formula, point)
        self.numbers = list(self.point.numbers.values())
        self.claimed = _by_input(claims, list(self.point.inputs)) if claims else {}
        self.outputs = len(self.point.outputs(self.numbers))
        self._misfits = {name: x for name in self.claimed if (x := self._misfit(name))}
        self._whole = whole = self._check(self.numbers)
        entries = {name: self._findings_on(name) for name in self.point.inputs}
        entries = {
            name: each for name, each in entries.items() if name in (self.claimed or entries)
        }
        self.findings = {name: whole.only(each).worst for name, each in entries.items()}
        self.report: Report = whole.only([found for each in entries.values() for found in each])
        self.advice = {
            name: self._advice(name, finding) if self.claimed else []
            for name, finding in self.findings.items()
        }

    def _claim(self, name: str) -> ClaimedFormula:
        known, size = self.point.known(self.numbers), self.point.size_by(name, self.outputs)
        return ClaimedFormula(self.claimed[name], known, size)

    def _misfit(self, name: str) -> str:
        """What is amiss with the shapes in a claim. That is a wrong answer, and no typing error."""
        try:
            self._claim(name).entries()
        except FormulaError as error:
            if error.missing in self._counts:  # as the n of a mean
                count = f"{error.missing} = {self._counts[error.missing]}; "
                self.claimed[name] = count + self.claimed[name]
                return self._misfit(name)
            if not error.mismatch:
                raise
            return error.problem
        return ""

    def _entries(self, name: str) -> list[Finding]:
        return [f for f in self._whole.findings if f.place[1] in self.point.places[name]]

    def _findings_on(self, name: str) -> list[Finding]:
        if name not in self._misfits:
            return self._entries(name)
        place, problem = self._entries(name)[0].place, self._misfits[name]
        return [Finding(nan, Verdict.WRONG, problem, name=self._title(name), place=place)]

    def _title(self, name: str) -> str:
        """The whole derivative, of which a finding is on one entry."""
        top = self._entries(name)[0].name.partition("/")[0] if self.outputs == 1 else "∂f"
        return f"{top}/∂{pretty(name)}"

    def _matrix_mistakes(self, name: str) -> list[Diagnosis]:
        if not self.point.has_arrays:
            return []
        claim, right = self._claim(name), iter(self._engine(name))
        rows = [[next(right) for _ in range(claim.size[1])] for _ in range(claim.size[0])]
        return matrix_mistakes(claim, rows)

    def _engine(self, name: str) -> Iterator[float]:
        xs = list(map(Value, self.numbers))
        for y in self._results(xs):
            gradients = gradients_of(y)
            yield from (gradients.get(xs[i], 0.0) for i in self.point.places[name])

    def _results(self, xs: Sequence[Value]) -> list[Value]:
        return [y if isinstance(y, Value) else Value(y) for y in self.point.outputs(xs)]

    def _advice(self, name: str, finding: Finding) -> list[str]:
        """The mistakes that would give a wrong claim, likeliest first."""
        if finding.verdict is Verdict.CORRECT and self._is_number(name):
            return [tr("A number is checked at this point alone. The slope may differ elsewhere.")]
        if finding.verdict is Verdict.ONLY_HERE:
            return [
                tr(
                    "A derivative must hold wherever the function is smooth. Check the signs, and "
                    "each side of every kink."
                )
            ]
        if finding.verdict is not Verdict.WRONG:
            return []
        if found := self._matrix_mistakes(name):
            return [tr("Possibly {mistake}", mistake=mistake) for mistake in found]
        if name in self._misfits:
            return []
        point, claimed = self.numbers, finding.claimed
        if failure := finding.counterexample:
            point, claimed = list(failure.point.values()), failure.claimed
        elif agrees(claimed, finding.measured):
            return [
                tr("{name} is close, but needs five digits. Or claim a formula.", name=finding.name)
            ]
        mistakes = self._mistakes(finding, point, claimed)
        # A mistake may give the same number by chance. One that fits the formula fits anywhere.
        other = far_points(point)[0]
        with suppress(ValueError):
            there = self._check(other).findings[self._whole.findings.index(finding)].claimed
            lasting = self._mistakes(finding, other, there).keys() if there != claimed else set()
            mistakes = {key: mistakes[key] for key in mistakes if key in lasting} or mistakes
        return list(mistakes.values())

    def _is_number(self, name: str) -> bool:
        """Whether the claim has no letter in it, and so is about this point alone."""
        equations = self._claim(name).equations if name in self.claimed else []
        used = {instruction.what for equation in equations for instruction in equation.code}
        constants = CONSTANTS.keys() - map(spelling, self.point.inputs)
        return bool(used) and not any(isinstance(x, str) for x in used - constants)

    def _mistakes(self, finding: Finding, point: Sequence[float], claimed: float) -> dict[str, str]:
        with suppress(ValueError):  # an unused input, or too long a formula
            found = diagnosed(self._problem(*finding.place, point), claimed)
            return {mistake.name: tr("Possibly {mistake}", mistake=mistake) for mistake in found}
        return {}

    def _problem(self, k: int, i: int, point: Sequence[float]) -> Problem:
        """The derivative of output k by input i. With no point given, no entry has a name."""
        xs, root = list(map(Value, point, self.point.numbers)), self._letters
        if root is None:
            return Problem(self._results(xs)[k], xs[i])
        values = self.point.values(xs)
        given = {x: as_entries(x.label, values[x.label]) for x in letters_of(root)}
        entries = expand([root], given, self._example.sizes)
        result = [y for row in entries[root] for y in row][k]
        return Problem(result, find(result, xs[i]), called=called_in_letters(entries, root))

    def _check(self, point: Sequence[float]) -> Report:
        fitting = {name: x for name, x in self.claimed.items() if name not in self._misfits}
        claims = [fitting.get(name, 0) for name in self.point.inputs]
        return gradcheck(self.formula, self.point.values(point), claims if self.claimed else None)

    def __repr__(self) -> str:
        return "\n".join([repr(self.report), *(s for said in self.advice.values() for s in said)])

    def data(self) -> dict[str, Any]:
        """All of it, fit for JSON. A number that could not be measured is None."""
        report = self.report
        return {
            "verdict": str(report.verdict),
            "reading": report.reading,
            "culprit": report.culprit,
            "header": list(map(tr, HEADER)),
            "derivatives": [
                {
                    "input": name,
                    "name": finding.name,
                    "title": self._title(name),
                    "verdict": str(finding.verdict),
                    "reason": finding.reason,
                    **{
                        key: x if isfinite(x := getattr(finding, key)) else None
                        for key in ("claimed", "measured", "error", "step")
                    },
                    "is_number": self._is_number(name),
                    "cells": cells(finding),
                    "advice": self.advice[name],
                    "curve": report.curve(finding)._asdict(),
                }
                for name, finding in self.findings.items()
            ],
        }


def _in_letters(formula: str, shapes: Shapes | None) -> Value:
    root = in_letters(formula, shapes)
    if shape_of(root).rank and any(shape_of(x).rank == 2 for x in (root, *letters_of(root))):
        root = as_a_loss(root)  # there is no Jacobian to write down, so there is an upstream G
    return root


def _any_example(root: Value) -> Example:
    """Numbers for every letter, and a stand-in for each unknown function."""
    for example in examples(root, keep_sizes=True, one_hot=class_targets(root)):
        return example
    raise ValueError(tr("No point was found at which this formula has a value. Give one."))


def _by_input(claims: Mapping[str, str] | Sequence[str], inputs: list[str]) -> dict[str, str]:
    """A claim labelled df/dy = … is for y, wherever it stands."""
    if isinstance(claims, Mapping):
        placed = list(claims.items())
    else:
        places = inputs if len(claims) == len(inputs) else [""] * len(claims)
        placed = list(zip(places, claims, strict=True))
    named, found = {spelling(name): name for name in inputs}, {}
    for own, claim in placed:
        claim, labelled = without_label(claim)
        name = spelling(labelled or own)
        if not name:
            raise ValueError(
                tr(
                    "Give one claim for each of {names}, in that order, or label each "
                    'as in "df/d{first} = …".',
                    names=", ".join(inputs),
                    first=inputs[0],
                )
            )
        if name not in named:
            raise ValueError(
                tr("A claim is for {name}, which has no value. Add it to the point.", name=name)
            )
        if named[name] in found:
            raise ValueError(tr("Two claims are for {name}. Keep one of them.", name=name))
        found[named[name]] = claim
    return found
