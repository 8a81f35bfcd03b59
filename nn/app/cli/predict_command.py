import sys
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument, Option

from autograd.support.notation import printable
from nn import Predictor
from nn.data.csv_output import to_csv


def predict(
    model: Annotated[Path, Argument(help="A model from train --save.")],
    file: Annotated[str, Argument(help="A table with the same columns; the target may be absent.")],
    decimal: Annotated[
        str | None, Option(help="The decimal mark, if the file leaves it in doubt.")
    ] = None,
) -> None:
    """Print a prediction for each row, as CSV."""
    predictor = Predictor.load(model)
    table = predictor.encoding.open(file, decimal)
    columns = predictor.predict(table)
    for note in table.notes + predictor.encoding.gaps(table, np.arange(len(table))):
        print(printable(note), file=sys.stderr)
    print(to_csv([list(columns), *zip(*columns.values(), strict=True)]), end="")
