from typing import Annotated

from typer import Argument, Option

from autograd.formula.algebra.derivative import derivation
from autograd.support.language import tr, tr_later


def derive(
    formula: Annotated[str, Argument(help="A formula, such as '(5 - 3x)^2'.", show_default=False)],
    by: Annotated[
        list[str] | None,
        Option(metavar="x", help="What to differentiate by. By default, each letter in turn."),
    ] = None,
    latex: Annotated[bool, Option("--latex", help="Print LaTeX in place of text.")] = False,
) -> None:
    """Print a formula's derivative, as a formula. It needs no point."""
    lines = derivation(formula, by or [])
    for line in lines:
        print(line.latex if latex else line.text)
    for word in lines[0].words:
        remark = tr_later("{name} is read as one name. For a product, write {product}.")
        print("% " if latex else "", tr(remark, name=word, product="·".join(word)), sep="")
