import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from autograd import diagnose, gradcheck
from autograd.exercises.answers import agrees
from autograd.formula.tokens import spelling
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
    f = s.from_formula(formula, point)
    if not point:
        raise ValueError("Give the point to check at, as in --at x=1.")
    report = gradcheck(formula, point, claim and _by_input(claim, list(point)))
    print(report)
    for name, finding in zip(point, report.findings, strict=True):
        if finding.verdict == "wrong" and agrees(finding.claimed, finding.measured):
            print(f"{finding.name} agrees to about three digits. Claim a formula, or more digits.")
        elif finding.verdict == "wrong":
            with suppress(ValueError):  # an unused input, or too long a formula
                for mistake in diagnose(f, name, finding.claimed):
                    print(f"Possibly {mistake}")
    if plot:
        print("Wrote", report.plot().save(plot))
    raise Exit(EXIT_STATUS[report.verdict])


def _by_input(claims: list[str], inputs: list[str]) -> dict[str, str]:
    """A claim labelled df/dy = … is for y. The others go in the order of --at."""
    if len(claims) != len(inputs):
        raise ValueError(f"Give one --claim for each of {', '.join(inputs)}, in that order.")
    named, found = {spelling(name): name for name in inputs}, {}
    for own, claim in zip(inputs, claims, strict=True):
        label = re.match(r"[^=;]*(?:/\s*[d∂](\S+?)|['′][^=;]*)\s*=", claim)
        name = spelling(label[1]) if label and label[1] else spelling(own)
        if name not in named:
            raise ValueError(f"A claim is for {name}, which --at does not give. Add it there.")
        found[named[name]] = claim[label.end() :] if label else claim
    return found
