from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from autograd.check.formula_check import FormulaCheck
from nn.app.cli.graph_options import At, from_formula, point

# 2 is for bad input.
EXIT_STATUS = {"correct": 0, "wrong": 1, "kink": 3, "inconclusive": 4, "only here": 5}


def check(
    formula: Annotated[str, Argument(help="A formula, such as '(5-3x)^2'.")],
    at: At = None,
    claim: Annotated[
        list[str] | None,
        Option(help="Your derivative, as a formula. Give one per input, in the order of --at."),
    ] = None,
    plot: Annotated[
        Path | None, Option(help="Plot the error against the step into this file.")
    ] = None,
) -> None:
    """Check a derivative against centred differences.

    The exit status is 0 for correct, 1 for wrong, 3 for a kink, 4 for inconclusive, and 5 for a
    formula that holds only here.
    """
    values = point(at)
    from_formula(formula, values)  # whose errors speak of --at
    if not values:
        raise ValueError("Give the point to check at, as in --at x=1.")
    result = FormulaCheck(formula, values, claim)
    print(result)
    if plot:
        print("Wrote", result.report.plot().save(plot))
    raise Exit(EXIT_STATUS[result.report.verdict])
