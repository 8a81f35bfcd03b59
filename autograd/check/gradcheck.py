"""`gradcheck`, and `assert_gradients` for a test suite."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from autograd import ops
from autograd.check.claims import Claim, EngineClaim, UserClaim
from autograd.check.directions import judge_all
from autograd.check.judging import judge
from autograd.check.measurer import Measurer, VariesError
from autograd.check.other_points import try_elsewhere
from autograd.check.report import MOST_ROWS, Report
from autograd.check.slopes import BUILT_IN, CORNERED, Line, Probe
from autograd.check.subject import MAX_EDGES, Subject, holds_arrays, require_at_most
from autograd.check.verdicts import VARIES, Finding, Verdict
from autograd.formula.algebra.derivative import as_read
from autograd.formula.algebra.printer import to_text
from autograd.formula.claimed import size_of
from autograd.formula.expansion import as_typed
from autograd.formula.function_symbols import is_symbol
from autograd.formula.parse import likely_letters
from autograd.support.faults import describe
from autograd.support.language import tr
from autograd.support.notation import listed, pretty, short
from autograd.value import Value, data_of, topological_order


def gradcheck(f: Any, at: Any, claimed: Any = None) -> Report:
    """Compare the engine's gradient of `f`, or a claimed one, with centred differences.

    `f` is a function with one output or several, and `at` its point. For a network, `f` takes no
    arguments and returns the loss, and `at` is the model. `f` may also be a formula, with `at` a
    dictionary. `claimed` is a function, a formula or numbers. No `.data` or `.grad` is changed.
    The point may hold NumPy arrays or PyTorch tensors, and the report then has a row for each.

    >>> gradcheck(lambda x: (5 - 3 * x) ** 2, [1.0], claimed=lambda x: 6 * (5 - 3 * x)).verdict
    'wrong'
    """
    at = list(at) if isinstance(at, Iterator) else at  # such as model.parameters()
    if holds_arrays(f, at):
        from autograd.check.layers import check_arrays  # which loads NumPy

        return check_arrays(f, at, claimed)
    subject = Subject(f, at, may_be_opaque=claimed is not None)
    claim = EngineClaim() if claimed is None else UserClaim(subject, claimed)
    findings: list[Finding] = []
    methods = []
    for k in range(len(subject.outputs)):
        measurer = Measurer(subject, k)
        try:
            row, method = _check(measurer, claim)
        except VariesError:
            row, method = [Finding(g, reason=tr(VARIES)) for g in claim.numbers(measurer)], ""
        top = _output_name(subject, k)
        for i, finding in enumerate(row):
            finding.name, finding.place = f"∂{top}/∂{pretty(subject.names[i])}", (k, i)
        findings += row
        if method:
            methods.append(f"{top}: {method}" if len(subject.outputs) > 1 else method)
    at_fault = claimed is None and any(finding.verdict is Verdict.WRONG for finding in findings)
    blame = culprit(subject.outputs) if at_fault else ""
    reading = _reading(subject, claim, findings)
    return Report(partial(_line, subject), findings, blame, "\n".join(methods), reading)


def assert_gradients(f: Any, at: Any, claimed: Any = None, *, allow: Collection[str] = ()) -> None:
    """`gradcheck` for a test suite. `allow` lists verdicts that pass too, such as "only here"."""
    __tracebackhide__ = True  # pytest then points at the caller's line
    report = gradcheck(f, at, claimed)
    if any(f.verdict is not Verdict.CORRECT and f.verdict not in allow for f in report.findings):
        raise AssertionError(f"\n{report}")


def _check(measurer: Measurer, claim: Claim) -> tuple[list[Finding], str]:
    """The findings on one output, and a word on the method if it was not the usual one."""
    edges = measurer.edges * len(measurer.subject.outputs)
    require_at_most(MAX_EDGES, edges, "edges, over all its outputs")
    measurer.require_repeatable(2)
    findings, method = judge_all(measurer, claim, claim.numbers(measurer))
    if isinstance(claim, UserClaim) and claim.is_formula:
        try_elsewhere(measurer, claim, findings)
    if any(finding.verdict is not Verdict.CORRECT for finding in findings):
        measurer.require_repeatable(16)  # two calls may have agreed by chance
    return findings, method


def _line(subject: Subject, finding: Finding) -> tuple[Line, float, Probe]:
    k, i = finding.place
    measurer = Measurer(subject, k)
    return measurer.line(i, rough=True), subject.point[i], measurer.centre


def _output_name(subject: Subject, k: int) -> str:
    output = subject.outputs[k]
    if output.parents and output.label:
        return pretty(output.label)
    return pretty(f"f{k + 1}") if len(subject.outputs) > 1 else "f"


def _reading(subject: Subject, claim: Claim, findings: list[Finding]) -> list[str]:
    """How text was understood, since a misreading would explain a surprising verdict."""
    if not subject.formula:
        return []
    values = subject.formula.values(subject.point)
    given = [f"{pretty(name)} = {as_typed(x)}" for name, x in values.items() if not is_symbol(x)]
    point = listed(given, MOST_ROWS)
    if list(values) != subject.names:  # there are arrays or functions
        shapes = {name: size_of(rows) for name, rows in subject.formula.inputs.items()}
        formula = as_read(subject.f, shapes).text
        return [tr("Read as {formula}, at {point}", formula=formula, point=point)]
    lines = [tr("Read as {formula}, at {point}", formula=_as_typed(subject), point=point)]
    if isinstance(claim, UserClaim) and claim.is_formula:
        claims = zip(findings, claim.graphs(Measurer(subject, 0)) or (), strict=False)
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


# ---- When the engine's gradient is wrong: which rule is to blame

MOST_SUSPECTS = 500


def culprit(outputs: Sequence[Value]) -> str:
    """Check operations alone, at the numbers that they met in the function."""
    order = topological_order(*outputs)
    own = [node for node in order if node.op and node.op not in BUILT_IN]
    faults: dict[tuple[ops.Op, int], str] = {}
    corners = []
    for node in [*own, *(node for node in order if node.op in CORNERED)][:MOST_SUSPECTS]:
        assert node.op
        numbers = [data_of(x) for x in node.operands]
        alone = Measurer(Subject(node.op, numbers), 0)
        for i, local in enumerate(alone.engine):
            if isinstance(node.operands[i], Value) and (node.op, i) not in faults:
                finding = judge(alone, i, local, Measurer.cancellation)
                if finding.verdict is Verdict.KINK:
                    corners.append(describe(node.op, numbers))
                elif finding.verdict is Verdict.WRONG:
                    faults[node.op, i] = tr(
                        "The rule of {name} is wrong for input {n}: at {call} it gives {claimed}, "
                        "but the slope is {slope}.",
                        name=node.op.name,
                        n=i + 1,
                        call=describe(node.op, numbers),
                        claimed=short(local, 6),
                        slope=short(finding.measured, 6),
                    )
    if faults:
        return "\n".join(faults.values())
    if corners:
        return tr(
            "{call} is on its kink, where the engine's slope is only a convention. The whole "
            "function is smooth here, so that convention can spoil its gradient.",
            call=corners[0],
        )
    return tr(
        "No operation's rule is at fault. Look for a use of .data, which cuts a path out of the "
        "graph."
    )
