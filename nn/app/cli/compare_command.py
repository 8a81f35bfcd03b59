from typing import Annotated, Any

from typer import Option

from nn.app.cli.flags import with_flags
from nn.app.cli.recipe_options import EVERY_OPTION, Source, Test, layer_sizes, parsed, with_options
from nn.tabular import compare as comparison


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
