from typing import Annotated

from typer import Argument, Option

from autograd.formula.symbolic import derivation


def derive(
    formula: Annotated[str, Argument(help="A formula, such as '(5 - 3x)^2'.", show_default=False)],
    by: Annotated[
        list[str] | None,
        Option(metavar="x", help="What to differentiate by. By default, each letter in turn."),
    ] = None,
    latex: Annotated[bool, Option("--latex", help="Print LaTeX in place of text.")] = False,
) -> None:
    """Print a formula's derivative, as a formula. It needs no point."""
    for line in derivation(formula, by or []):
        print(line.latex if latex else line.text)
