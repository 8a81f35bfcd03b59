from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from autograd.check.formula_check import FormulaCheck
from nn.app.cli import graph_options as s

EXIT_STATUS = {"correct": 0, "wrong": 1, "kink": 3, "inconclusive": 4}  # 2 is for bad input


def check(
    formula: Annotated[str, Argument(help="A formula, such as '(5-3x)^2'.")],
    at: s.At = None,
    claim: Annotated[
        list[str] | None,
        Option(help="Your derivative, as a formula. Give one per input, in the order of --at."),
    ] = None,
    plot: Annotated[
        Path | None, Option(help="Plot the error against the step into this file.")
    ] = None,
) -> None:
    """Check a derivative against centred differences.

    The exit status is 0 for correct, 1 for wrong, 3 for a kink and 4 for inconclusive.
    """
    point = s.point(at)
    s.from_formula(formula, point)  # whose errors speak of --at
    if not point:
        raise ValueError("Give the point to check at, as in --at x=1.")
    result = FormulaCheck(formula, point, claim)
    print(result)
    if plot:
        print("Wrote", result.report.plot().save(plot))
    raise Exit(EXIT_STATUS[result.report.verdict])
