"""The Check page: the verdict on each claimed derivative, its mistake, and its error's curve."""

from math import isfinite
from typing import Any

from autograd.check.formula_check import FormulaCheck
from autograd.check.report import HEADER
from autograd.check.verdicts import Verdict
from autograd.formula.algebra.derivative import as_read
from autograd.formula.read.tokens import FormulaError
from autograd.support.language import marks, tr, tr_later
from autograd.support.notation import listed, pretty, short
from autograd.typeset.mathml import line
from nn.app.lab import formula_page, formula_point
from nn.app.lab.fields import FieldError, Fields, Reply, blamed_on

MOST_LETTERS = 8
DIFFERENCES = {"centred": tr_later("centred difference"), "one_sided": tr_later("one-sided")}


def letters(fields: Fields) -> list[Reply]:
    return formula_point.letters(fields, formula_point.letters_needed(fields, MOST_LETTERS))


def judge(fields: Fields) -> Reply:
    """A letter with no claim yet is passed over."""
    formula, needed = fields.text("f"), formula_point.letters_needed(fields, MOST_LETTERS)
    point = formula_point.point_of(fields, needed)
    formula_page.graph_at(fields, point)  # so that a fault in the formula is shown in its own field
    shapes = formula_point.shapes_given(fields) if needed.root else None
    claims = {name: text for name in needed.sizes if (text := fields.text(f"claim.{name}")).strip()}
    findings = [_finding(formula, point, name, claim) for name, claim in claims.items()]
    curves = [_curve(found, "centred", found["name"]) for found in findings]
    if len(findings) == 1:
        curves = [_curve(findings[0], kind, tr(name)) for kind, name in DIFFERENCES.items()]
    return {
        "reading": list(map(line, as_read(formula, shapes).lines)),
        "verdicts": [_verdict(found, point) for found in findings],
        "curves": [curve for curve in curves if curve["points"]],
    }


def _finding(formula: str, point: dict[str, Any], name: str, claim: str) -> Reply:
    """Each claim is checked apart, so that a mistake in its text is shown in its own field."""
    field = f"claim.{name}"
    with blamed_on(field):
        try:
            check = FormulaCheck(formula, point, {name: claim})
        except FormulaError as error:
            if not error.missing:
                raise
            # The parser would ask for its value, but this page has no field to type one in.
            problem = tr(
                "The function has no {missing}. Use {letters}, and write a power as in {name}^2.",
                missing=error.missing,
                letters=listed(list(point), 8),
                name=name,
            )
            raise FieldError(problem, field, error.position) from None
    found: Reply = check.data()["derivatives"][0]
    return found


def _verdict(found: Reply, point: dict[str, Any]) -> Reply:
    cells = dict(zip(HEADER, found["cells"], strict=True))
    where = marks().between.join(
        f"{pretty(name)} = {short(x, 6)}" for name, x in point.items() if isinstance(x, int | float)
    )
    if len(point) > where.count(" = "):  # arrays are too long to list
        where = tr("this point")
    numbers = tr_later("at {point}: claimed {claimed}, measured {measured}")
    if found["name"] != found["title"]:
        where += marks().between + found["name"]
    if not cells["measured"]:
        numbers = tr_later("at {point}: claimed {claimed}")
    sentences = [
        cells["claimed"]
        and tr(numbers, point=where, claimed=cells["claimed"], measured=cells["measured"]),
        found["reason"],
    ]
    heading = tr("{name}: {verdict}", name=found["title"], verdict=Verdict(found["verdict"]).word)
    if found["is_number"] and found["verdict"] == Verdict.CORRECT:
        heading = tr("{name}: correct at this point", name=found["title"])
    return {
        "verdict": found["verdict"],
        "heading": heading,
        "sentences": [f"{s[0].upper()}{s[1:].removesuffix('.')}." for s in sentences if s]
        + found["advice"],
    }


def _curve(found: Reply, difference: str, name: str) -> Reply:
    points = zip(found["curve"]["steps"], found["curve"][difference], strict=True)
    return {"name": name, "points": [(step, gap) for step, gap in points if isfinite(gap)]}
