"""Checking a student's derivatives of a formula: what `retrograd check` and the lab both show."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import isfinite
from typing import Any

from autograd.check.finding import Finding, Verdict
from autograd.check.gradient_report import HEADER, Report, cells
from autograd.check.verdicts import gradcheck
from autograd.exercises.answers import agrees
from autograd.exercises.mistakes import diagnose
from autograd.formula.parse import parse
from autograd.formula.tokens import spelling

_LABEL = re.compile(r"[^=;]*(?:/\s*[d∂](\S+?)|['′][^=;]*)\s*=")  # df/dy = or f'(x) =


class FormulaCheck:
    """`claims` are formulas by input, or in the inputs' order. With none, the engine is checked."""

    def __init__(
        self,
        formula: str,
        point: Mapping[str, float],
        claims: Mapping[str, str] | Sequence[str] | None = None,
    ) -> None:
        self.formula, self.point = formula, point
        claimed = _by_input(claims, list(point)) if claims else None
        self.report: Report = gradcheck(formula, point, claimed)
        self.advice = {
            name: self._advice(name, finding) if claims else []
            for name, finding in zip(point, self.report.findings, strict=True)
        }

    def _advice(self, name: str, finding: Finding) -> list[str]:
        """The mistakes that would give a wrong claim, likeliest first."""
        if finding.verdict is not Verdict.WRONG:
            return []
        point, claimed = self.point, finding.claimed
        if finding.counterexample:
            point, claimed, _ = finding.counterexample
        elif agrees(claimed, finding.measured):
            return [f"{finding.name} is close, but needs five digits. Or claim a formula."]
        with suppress(ValueError):  # an unused input, or too long a formula
            return [f"Possibly {m}" for m in diagnose(parse(self.formula, **point), name, claimed)]
        return []

    def __repr__(self) -> str:
        return "\n".join([repr(self.report), *(s for said in self.advice.values() for s in said)])

    def data(self) -> dict[str, Any]:
        """All of it, fit for JSON. A number that could not be measured is None."""
        report = self.report
        return {
            "verdict": str(report.verdict),
            "reading": report.reading,
            "culprit": report.culprit,
            "header": HEADER,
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
                    "cells": cells(finding),
                    "advice": self.advice[name],
                    "curve": report.curve(finding)._asdict(),
                }
                for name, finding in zip(self.point, report.findings, strict=True)
            ],
        }


def _by_input(claims: Mapping[str, str] | Sequence[str], inputs: list[str]) -> dict[str, str]:
    """A claim labelled df/dy = … is for y, wherever it stands."""
    if len(claims) != len(inputs):
        raise ValueError(f"Give one claim for each of {', '.join(inputs)}, in that order.")
    named, found = {spelling(name): name for name in inputs}, {}
    placed = claims.items() if isinstance(claims, Mapping) else zip(inputs, claims, strict=True)
    for own, claim in placed:
        label = _LABEL.match(claim)
        name = spelling(label[1] if label and label[1] else own)
        if name not in named:
            raise ValueError(f"A claim is for {name}, which has no value. Add it to the point.")
        found[named[name]] = claim[label.end() :] if label else claim
    return found
