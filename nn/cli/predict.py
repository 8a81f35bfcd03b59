from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nn import Predictor
from nn.data.output import to_csv


def predict(
    model: Annotated[Path, Argument(help="A model from train --save.")],
    file: Annotated[str, Argument(help="A table with the same columns; the target may be absent.")],
    decimal: Annotated[
        str | None, Option(help="The decimal mark, if the file leaves it in doubt.")
    ] = None,
) -> None:
    """Print a prediction for each row, as CSV."""
    columns = Predictor.load(model).predict(file, decimal=decimal)
    print(to_csv([list(columns), *zip(*columns.values(), strict=True)]), end="")
