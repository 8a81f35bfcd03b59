"""Running a command, so that a mistake gives a message and an exit status, and no traceback."""

import gc
import io
import os
import re
import sys
import traceback
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import typer

from autograd.support.language import language, tr
from autograd.support.notation import printable
from autograd.support.writing import require_apart, sparing
from nn.data.lines import SPREADSHEETS
from nn.data.options import Advice, Option, OptionError, worded
from nn.data.sources import read_table


def with_flags(message: str | Exception) -> str:
    if isinstance(message, Advice | OptionError):
        return worded(message.start, message.options, _flag)
    return str(message)


def _flag(option: Option) -> str:
    """As it is typed, in any shell."""
    name, value = option.name.replace("_", "-"), option.value
    if value is None or isinstance(value, bool):
        return f"--no-{name}" if value is False else f"--{name}"
    return f"--{name} {value}" if re.fullmatch(r"[\w.,-]+", str(value)) else f'--{name} "{value}"'


# ---- Running a command, so that a mistake gives a message and an exit status, and no traceback

# The parameters that say where to write. A file that any other parameter names is an input.
OUTPUTS = ("out", "save", "report", "plot")

_TABLES = (".csv", ".tsv", ".data", ".arff", *SPREADSHEETS)
_NEVER_TABLES = ".json .html .htm .xml .svg .png .pdf .gif .dot .tex .py"


def guarded(command: Callable[..., None]) -> Callable[..., None]:
    """Check the named outputs before any work, and the others as they are written."""

    @wraps(command)
    def run(**given: Any) -> None:
        outputs = {name: Path(given[name]) for name in OUTPUTS if given.get(name)}
        inputs = [
            path
            for name, value in given.items()
            for path in (value if isinstance(value, list | tuple) else [value])
            if name not in OUTPUTS and isinstance(path, str | Path) and os.path.isfile(path)
        ]
        require_apart(inputs, outputs.values())
        for name, path in outputs.items():
            writes_a_table = name == "out" and path.suffix.lower() == ".csv"
            if not writes_a_table and _holds_a_table(path):
                raise ValueError(f"Writing {path} would replace a table. Choose another name.")
        gc.freeze()  # so that no search for cycles goes through the modules that are loaded
        with sparing(inputs):
            command(**given)

    return run


def _holds_a_table(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix in _NEVER_TABLES.split() or not path.is_file():
        return False
    if suffix in _TABLES:
        return True
    try:
        table = read_table(path, header=False, footer=0)
    except ValueError:
        return False
    return len(table) > 1 and len(table.names) > 1


# ---- Running the command, and telling the user's mistakes from ours

BAD_INPUT, BUG = 2, 70  # 70 is the customary status for an internal error


def run(app: typer.Typer, arguments: list[str] | None = None) -> None:
    """It always ends in `SystemExit`. The arguments are by default those of the process."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")  # ŷ and ℓ are in no legacy code page
    with language(None):  # a command's --lang lasts until its error has been printed
        _run(app, arguments)


def _run(app: typer.Typer, arguments: list[str] | None) -> None:
    try:
        # On Windows, the formula x*y would otherwise become the names of the files that match it.
        app(arguments, windows_expand_args=False)
    except (ValueError, OverflowError, OSError, MemoryError) as error:
        lines = _explained(error).split("\n")
        print(tr("Error: {problem}", problem="\n".join(map(printable, lines))), file=sys.stderr)
        sys.exit(BAD_INPUT)
    except Exception:
        traceback.print_exc()
        print(
            "\nThis is a bug in Retrograd, not a mistake of yours. Please report it, with the "
            "lines above.",
            file=sys.stderr,
        )
        sys.exit(BUG)
    finally:
        gc.freeze()  # or Python, on its way out, searches every module it loaded for cycles


def _explained(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Use fewer rows, or a smaller network."
    if not (isinstance(error, OSError) and error.filename):
        return with_flags(error)
    if isinstance(error, PermissionError):  # which is how Windows says that a file is open
        fix = "If it is open in Excel or another program, close it and try again."
    else:
        fix = "Check the path."
    return f"{error.filename}: {error.strerror}. {fix}"
