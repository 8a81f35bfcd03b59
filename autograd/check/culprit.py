"""When the engine's gradient is wrong: which rule is to blame."""

from collections.abc import Sequence

from autograd import ops
from autograd.check.finding import Verdict
from autograd.check.gauge import Gauge
from autograd.check.judging import judge
from autograd.check.probe import BUILT_IN, CORNERED
from autograd.check.subject import Subject
from autograd.support.faults import describe
from autograd.support.language import tr
from autograd.support.notation import short
from autograd.value import Value, data_of, topological_order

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
        alone = Gauge(Subject(node.op, numbers), 0)
        for i, local in enumerate(alone.engine):
            if isinstance(node.operands[i], Value) and (node.op, i) not in faults:
                finding = judge(alone, i, local, Gauge.cancellation)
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
