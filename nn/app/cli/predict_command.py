import sys
import warnings
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from autograd.support.notation import printable
from nn.app.cli.flags import with_flags
from nn.app.cli.recipe_options import with_options
from nn.data.csv_output import to_csv
from nn.tabular.predictor import Predictor
from nn.tabular.recipe import FILE_OPTIONS


@with_options(FILE_OPTIONS)
def predict(
    model: Annotated[Path, Argument(help="A model from train --save.")],
    file: Annotated[str, Argument(help="A table with the same columns; the target may be absent.")],
    **options: Any,
) -> None:
    """Print a prediction for each row, as CSV."""
    with warnings.catch_warnings(action="ignore"):  # they are among the notes
        columns = Predictor.load(model).predict(file, **options)
    for note in columns.notes:
        print(printable(with_flags(note)), file=sys.stderr)
    print(to_csv([list(columns), *zip(*columns.values(), strict=True)]), end="")
