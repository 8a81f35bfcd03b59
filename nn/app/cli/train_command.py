from json import dumps
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from nn.app.cli.flags import with_flags
from nn.app.cli.recipe_options import EVERY_OPTION, Source, Test, parsed, with_options
from nn.tabular.learn import learn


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
