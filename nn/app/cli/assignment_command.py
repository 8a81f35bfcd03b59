from pathlib import Path
from typing import Annotated

from typer import Argument

from autograd.assignment.handing_out import write_assignment


def assignment(folder: Annotated[Path, Argument(help="Where to put the files.")]) -> None:
    """Write the assignment "write your own engine": a skeleton, a brief and tests.

    A file that is already there is left as it is.
    """
    for path, written in write_assignment(folder).items():
        print(f"Wrote {path}" if written else f"Kept {path}, which was already there")
    print(f"Start with {folder / 'README.md'}.")
