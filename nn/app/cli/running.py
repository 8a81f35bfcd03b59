"""Running the command, and telling the user's mistakes from ours."""

import gc
import io
import sys
import traceback

import typer

from autograd.support.notation import printable
from nn.app.cli.flags import with_flags

BAD_INPUT, BUG = 2, 70  # 70 is the customary status for an internal error


def run(app: typer.Typer, arguments: list[str] | None = None) -> None:
    """It always ends in `SystemExit`. The arguments are by default those of the process."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")  # ŷ and ℓ are in no legacy code page
    try:
        # On Windows, the formula x*y would otherwise become the names of the files that match it.
        app(arguments, windows_expand_args=False)
    except (ValueError, OverflowError, OSError, MemoryError) as error:
        lines = _explained(error).split("\n")
        print("Error:", "\n".join(map(printable, lines)), file=sys.stderr)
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
