"""`gradcheck`, and `assert_gradients` for a test suite."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from autograd.check.claims import Claim, EngineClaim, UserClaim
from autograd.check.culprit import culprit
from autograd.check.directions import judge_all
from autograd.check.elsewhere import try_elsewhere
from autograd.check.finding import Finding, Verdict
from autograd.check.gauge import Gauge, VariesError
from autograd.check.gradient_report import MOST_ROWS, Report
from autograd.check.subject import MAX_EDGES, Subject, require_at_most
from autograd.formula.algebra.derivative import as_read
from autograd.formula.algebra.printer import to_text
from autograd.formula.parse import likely_letters
from autograd.support.language import tr, tr_later
from autograd.support.notation import exact, listed, pretty
from autograd.value import Value, topological_order

VARIES = tr_later(
    "the function varies between calls at one point. Fix its random numbers, such as a dropout "
    "mask, outside it"
)


def gradcheck(f: Any, at: Any, claimed: Any = None) -> Report:
    """Compare the engine's gradient of `f`, or a claimed one, with centred differences.

    `f` is a function with one output or several, and `at` its point. For a network, `f` takes no
    arguments and returns the loss, and `at` is the model. `f` may also be a formula, with `at` a
    dictionary. `claimed` is a function, a formula or numbers. No `.data` or `.grad` is changed.

    >>> gradcheck(lambda x: (5 - 3 * x) ** 2, [1.0], claimed=lambda x: 6 * (5 - 3 * x)).verdict
    'wrong'
    """
    subject = Subject(f, at, may_be_opaque=claimed is not None)
    claim = EngineClaim() if claimed is None else UserClaim(subject, claimed)
    findings: list[Finding] = []
    methods = []
    for k in range(len(subject.outputs)):
        gauge = Gauge(subject, k)
        try:
            row, method = _check(gauge, claim)
        except VariesError:
            row, method = [Finding(g, reason=tr(VARIES)) for g in claim.numbers(gauge)], ""
        top = _output_name(subject, k)
        for i, finding in enumerate(row):
            finding.name, finding.place = f"∂{top}/∂{pretty(subject.names[i])}", (k, i)
        findings += row
        if method:
            methods.append(f"{top}: {method}" if len(subject.outputs) > 1 else method)
    at_fault = claimed is None and any(finding.verdict is Verdict.WRONG for finding in findings)
    blame = culprit(subject.outputs) if at_fault else ""
    return Report(subject, findings, blame, "\n".join(methods), _reading(subject, claim, findings))


def assert_gradients(f: Any, at: Any, claimed: Any = None, *, allow: Collection[str] = ()) -> None:
    """`gradcheck` for a test suite. `allow` lists verdicts that pass too, such as "only here"."""
    __tracebackhide__ = True  # pytest then points at the caller's line
    report = gradcheck(f, at, claimed)
    if any(f.verdict is not Verdict.CORRECT and f.verdict not in allow for f in report.findings):
        raise AssertionError(f"\n{report}")


def _check(gauge: Gauge, claim: Claim) -> tuple[list[Finding], str]:
    """The findings on one output, and a word on the method if it was not the usual one."""
    edges = gauge.edges * len(gauge.subject.outputs)
    require_at_most(MAX_EDGES, edges, "edges, over all its outputs")
    gauge.require_repeatable(2)
    findings, method = judge_all(gauge, claim, claim.numbers(gauge))
    if isinstance(claim, UserClaim) and claim.is_formula:
        try_elsewhere(gauge, claim, findings)
    if any(finding.verdict is not Verdict.CORRECT for finding in findings):
        gauge.require_repeatable(16)  # two calls may have agreed by chance
    return findings, method


def _output_name(subject: Subject, k: int) -> str:
    output = subject.outputs[k]
    if output.parents and output.label:
        return pretty(output.label)
    return pretty(f"f{k + 1}") if len(subject.outputs) > 1 else "f"


def _reading(subject: Subject, claim: Claim, findings: list[Finding]) -> list[str]:
    """How text was understood, since a misreading would explain a surprising verdict."""
    if not isinstance(subject.f, str):
        return []
    values = zip(subject.names, subject.point, strict=True)
    point = listed([f"{pretty(name)} = {exact(x)}" for name, x in values], MOST_ROWS)
    lines = [tr("Read as {formula}, at {point}", formula=_as_typed(subject), point=point)]
    if isinstance(claim, UserClaim) and claim.is_formula:
        claims = zip(findings, claim.graphs(Gauge(subject, 0)) or (), strict=False)
        lines += [
            tr("Claimed {name}: {formula}", name=f.name, formula=to_text(g, ln=True))
            for f, g in claims
            if isinstance(g, Value)
        ]
    return lines


def _as_typed(subject: Subject) -> str:
    """With its constants as typed, unless the point's own names change how it is read."""
    used = {node.label for node in topological_order(*subject.outputs) if not node.op} - {""}
    with suppress(ValueError):
        if set(likely_letters(subject.f)) == used:
            return as_read(subject.f).text
    return to_text(subject.outputs[0], ln=True)
