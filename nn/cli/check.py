import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from autograd import diagnose, gradcheck
from nn.cli import subject as s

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
    f = s.from_formula(formula, point)
    if not point:
        raise ValueError("Give the point to check at, as in --at x=1.")
    report = gradcheck(
        formula, point, claim and [re.sub(r"^[^=;]*['′/][^=;]*=", "", text) for text in claim]
    )
    print(report)
    for name, finding in zip(point, report.findings, strict=True):
        if finding.verdict == "wrong":
            with suppress(ValueError):  # an unused input, or too long a formula
                for mistake in diagnose(f, name, finding.claimed):
                    print(f"Possibly {mistake}")
    if plot:
        print("Wrote", report.plot().save(plot))
    raise Exit(EXIT_STATUS[report.verdict])
