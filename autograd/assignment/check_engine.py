"""`check_engine`: the stages in turn, each on the operations that the earlier ones found right."""

import ast
import io
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

from autograd.assignment.bugs import Stage
from autograd.assignment.examination import BACKWARD, Examination
from autograd.assignment.report import EngineReport
from autograd.assignment.snippets import FORMS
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
from autograd.assignment.topic import Topic, UnmarkableError, Work, stages_up_to
from autograd.support.language import tr
from autograd.value import Value

BRIEF = "+ - * / ** neg exp tanh relu"  # the operations that the handout asks for


def check_engine(
    engine: type, stage: str | int | None = None, *, require: str = ""
) -> EngineReport:
    """Test a class in micrograd's style: `Value(x)`, `.data`, `.grad` and `.backward()`.

    With `stage`, a name or a number from 1 to 7, the report goes that far. The marks are for the
    operations that the class has, unless `require` lists them, as in "/ tanh".

    >>> from autograd import Value
    >>> check_engine(Value, "a chain").stages
    {'values': 'passed', 'local derivatives': 'passed', 'a chain': 'passed'}
    """
    if not isinstance(engine, type):
        raise TypeError("check_engine takes the class itself, as in check_engine(Value).")
    wanted = stages_up_to(stage, list(Stage))
    # A student's print would run thousands of times.
    with redirect_stdout(io.StringIO()), Examination(engine, operations_in(require)) as exam:
        check_values(exam)
        if Stage.LOCAL in wanted:
            for step in (check_local, check_chain, check_paths, check_order, check_compounds):
                step(exam)
        if Stage.NEURON in wanted:
            check_neuron(exam)
            exam.remarks += remarks(exam)
        exam.credit_compounds()

    found = list(dict.fromkeys(form.symbol for form in exam.forms))
    shares = {s: exam.shares(s) for s in wanted}
    return EngineReport(
        stages={s: exam.mark(s) for s in wanted},
        credit={s: exam.credit(s) for s in wanted},
        lacking={
            s: [x for x in own if own[x] < 1] for s, own in shares.items() if any(own.values())
        },
        faults=[fault for s in wanted for fault in exam.faults if fault.stage is s],
        operations=found,
        absent=[] if require else [x for x in BRIEF.split() if x not in found],
        remarks=exam.remarks,
    )


def operations_in(text: str) -> list[str]:
    known = list(dict.fromkeys(form.symbol for form in FORMS))
    names = text.replace(",", " ").split()
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"{unknown[0]!r} cannot be tested. Choose from: {' '.join(known)}")
    return names


# ---- The engine as an assignment: finding it among a student's files and classes


def _likeness(tree: ast.Module) -> int:
    """1 for a file with a class that adds, and 2 if its backward pass is written too."""
    classes = (node for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    methods = [m for node in classes for m in node.body if isinstance(m, ast.FunctionDef)]
    if not any(method.name in ("__add__", "__mul__") for method in methods):
        return 0
    passes = (method for method in methods if BACKWARD.fullmatch(method.name))
    return 1 + any(not isinstance(method.body[-1], ast.Raise | ast.Pass) for method in passes)


def _check(work: Work, stages: int, require: str) -> EngineReport:
    classes = [(name, x) for name, x in work.names.items() if isinstance(x, type)]
    engines = [
        ((work.is_own(x), hasattr(x, "backward"), name == "Value", i), x)
        for i, (name, x) in enumerate(classes)
        if name == "Value" or (work.is_own(x) and hasattr(x, "__add__"))
    ]
    if not engines:
        raise UnmarkableError(tr("The file has no class named Value."))
    _, engine = max(engines, key=lambda pair: pair[0])
    core = [name for name in ("backward", "__add__", "__mul__") if hasattr(engine, name)]
    inherited = (vars(kind)["backward"] for kind in engine.__mro__ if "backward" in vars(kind))
    work.require_own(*(getattr(engine, name) for name in core), *inherited)
    return check_engine(engine, stages, require=require)


ENGINE = Topic(
    "engine.py",
    Path(__file__).with_name("handout"),
    list(Stage),
    _likeness,
    _check,
    EngineReport,
    partial(check_engine, Value, require=BRIEF),
)
