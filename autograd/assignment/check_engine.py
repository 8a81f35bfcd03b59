"""`check_engine`: the stages in turn, each resting on what the earlier ones showed to be right."""

import io
from contextlib import redirect_stdout, suppress

from autograd.assignment.bugs import Stage
from autograd.assignment.examination import BlockedError, Examination
from autograd.assignment.report import EngineReport, Mark
from autograd.assignment.snippets import BINARY, FORMS, Form
from autograd.assignment.stages import (
    check_chain,
    check_compounds,
    check_local,
    check_neuron,
    check_order,
    check_paths,
    check_values,
    remarks,
)


def check_engine(
    engine: type, stage: str | int | None = None, *, require: str = ""
) -> EngineReport:
    """Test a class in micrograd's style: `Value(x)`, `.data`, `.grad` and `.backward()`.

    With `stage`, a name or a number from 1 to 7, the report goes that far. Only the operations
    that the class has are tested, unless `require` lists them, as in "/ tanh".

    >>> from autograd import Value
    >>> check_engine(Value, "a chain").stages
    {'values': 'passed', 'local derivatives': 'passed', 'a chain': 'passed'}
    """
    if not isinstance(engine, type):
        raise TypeError("check_engine takes the class itself, as in check_engine(Value).")
    wanted, required = stages_up_to(stage), methods_for(require)
    reached = []
    with redirect_stdout(io.StringIO()):  # a student's print would run thousands of times
        exam = Examination(engine)
        steps = {
            Stage.VALUES: lambda exam: check_values(exam, required),
            Stage.LOCAL: check_local,
            Stage.CHAIN: check_chain,
            Stage.PATHS: check_paths,
            Stage.ORDER: check_order,
            Stage.LEFT: check_compounds,
            Stage.NEURON: check_neuron,
        }
        with suppress(BlockedError):
            for current, step in steps.items():
                step(exam)
                reached.append(current)
            if Stage.NEURON in wanted:
                exam.remarks += remarks(engine)

    faults = [fault for s in wanted for fault in exam.faults if fault.stage is s]
    marks = {s: Mark.PASSED if s in reached else Mark.WAITING for s in wanted}
    marks |= {fault.stage: Mark.FAILED for fault in faults}
    operations = list(dict.fromkeys(form.symbol for form in exam.forms))
    return EngineReport(marks, faults, operations, exam.remarks)


def stages_up_to(stage: str | int | None) -> list[Stage]:
    stages = list(Stage)
    for number, candidate in enumerate(stages, 1):
        if str(stage).lower() in (str(number), candidate, candidate.removeprefix("a ")):
            return stages[:number]
    if stage is not None:
        raise ValueError(f"There is no stage {stage!r}. Give 1 to 7, or: {', '.join(stages)}.")
    return stages


def methods_for(operations: str) -> list[str]:
    known = list(dict.fromkeys(form.symbol for form in FORMS))
    names = operations.replace(",", " ").split()
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"{unknown[0]!r} cannot be tested. Choose from: {' '.join(known)}")
    return [Form(name, "vv" if name in BINARY else "v").method for name in names]
