"""The commands on a table of data: train, predict and compare."""

import sys
import warnings
from json import dumps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from autograd.support.notation import printable
from nn.app.cli.errors import with_flags
from nn.app.cli.recipe_options import EVERY_OPTION, Source, Test, layer_sizes, parsed, with_options
from nn.data.cells import to_csv
from nn.tabular import compare as comparison
from nn.tabular.learn import learn
from nn.tabular.predictor import Predictor
from nn.tabular.recipe import FILE_OPTIONS


@with_options(EVERY_OPTION)
def train(
    file: Source,
    test: Test = None,
    save: Annotated[Path | None, Option(metavar="MODEL", help="Save the model as JSON.")] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write a page of pictures.")
    ] = None,
    json: Annotated[
        bool, Option("--json", help="Print one JSON object in place of the summary.")
    ] = False,
    **options: Any,
) -> None:
    """Train a network on a table, and report its training and test error."""
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"The report is a web page. End {report.name} in .html.")
    result = learn(file, test=test, curves=report is not None, **parsed(options, test))
    result.notes = list(map(with_flags, result.notes))
    print(dumps(result.summary()) if json else result)
    for path, write in ((save, result.model.save), (report, result.save_report)):
        if path:
            write(path)
            if not json:
                print("Wrote", path)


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


@with_options(set(EVERY_OPTION) - {"hidden"})
def compare(
    file: Source,
    hidden: Annotated[
        list[str] | None,
        Option(metavar="SIZES", help="An architecture: 0, 8 or 8-8. Repeat it for each."),
    ] = None,
    seeds: Annotated[int, Option(min=1, help="Runs of each architecture.")] = 5,
    jobs: Annotated[int, Option(help="Processes to use; -1 for one per core.")] = -1,
    test: Test = None,
    **options: Any,
) -> None:
    """Tabulate training and test error, from no hidden layer to too many."""
    shapes = [layer_sizes(text) for text in hidden] if hidden else comparison.ARCHITECTURES
    given = parsed(options, test, shapes)
    result = comparison.compare(file, shapes, seeds=seeds, jobs=jobs, test=test, **given)
    result.notes = list(map(with_flags, result.notes))
    print(result)
