"""Checking a student's derivatives of a formula: what `retrograd check` and the lab both show."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import isfinite
from typing import Any

from autograd.check.gradcheck import gradcheck
from autograd.check.report import HEADER, Report, cells
from autograd.check.verdicts import Finding, Verdict
from autograd.exercises.marking.answers import agrees
from autograd.exercises.mistakes.table import diagnose
from autograd.formula.parse import likely_letters, parse
from autograd.formula.read.tokens import spelling
from autograd.support.language import tr
from autograd.support.other_points import far_points

_LABEL = re.compile(r"[^=;]*(?:/\s*[d∂](\S+?)|['′][^=;]*)\s*=")  # df/dy = or f'(x) =


class FormulaCheck:
    """`claims` are formulas by input, or in the inputs' order. With none, the engine is checked.

    Claims that name their inputs may leave some out, and only the others are reported.
    """

    def __init__(
        self,
        formula: str,
        point: Mapping[str, float],
        claims: Mapping[str, str] | Sequence[str] | None = None,
    ) -> None:
        self.formula, self.point = formula, point
        self.claimed = claimed = _by_input(claims, list(point)) if claims else {}
        whole = self._check(point)
        pairs = zip(point, whole.findings, strict=True)
        self.findings = {name: found for name, found in pairs if name in (claimed or point)}
        self.report: Report = whole.only(list(self.findings.values()))
        self.advice = {
            name: self._advice(name, finding) if claimed else []
            for name, finding in self.findings.items()
        }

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
        point, claimed = self.point, finding.claimed
        if finding.counterexample:
            point, claimed, _ = finding.counterexample
        elif agrees(claimed, finding.measured):
            return [
                tr("{name} is close, but needs five digits. Or claim a formula.", name=finding.name)
            ]
        mistakes = self._mistakes(name, point, claimed)
        # A mistake may give the same number by chance. One that fits the formula fits anywhere.
        other = dict(zip(point, far_points(list(point.values()))[0], strict=True))
        with suppress(ValueError):
            there = self._check(other).findings[finding.place[1]].claimed
            lasting = self._mistakes(name, other, there).keys() if there != claimed else set()
            mistakes = {key: mistakes[key] for key in mistakes if key in lasting} or mistakes
        return list(mistakes.values())

    def _is_number(self, name: str) -> bool:
        """Whether the claim has no letter in it, and so is about this point alone."""
        return name in self.claimed and not likely_letters(self.claimed[name])

    def _mistakes(self, name: str, point: Mapping[str, float], claimed: float) -> dict[str, str]:
        with suppress(ValueError):  # an unused input, or too long a formula
            found = diagnose(parse(self.formula, **point), name, claimed)
            return {mistake.name: tr("Possibly {mistake}", mistake=mistake) for mistake in found}
        return {}

    def _check(self, point: Mapping[str, float]) -> Report:
        claims = [self.claimed.get(name, 0) for name in point]
        return gradcheck(self.formula, point, claims if self.claimed else None)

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


def _by_input(claims: Mapping[str, str] | Sequence[str], inputs: list[str]) -> dict[str, str]:
    """A claim labelled df/dy = … is for y, wherever it stands."""
    if isinstance(claims, Mapping):
        placed = list(claims.items())
    else:
        places = inputs if len(claims) == len(inputs) else [""] * len(claims)
        placed = list(zip(places, claims, strict=True))
    named, found = {spelling(name): name for name in inputs}, {}
    for own, claim in placed:
        label = _LABEL.match(claim)
        name = spelling(label[1] if label and label[1] else own)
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
        found[named[name]] = claim[label.end() :] if label else claim
    return found
