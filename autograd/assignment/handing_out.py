"""Writing out the assignment: a skeleton engine, a brief and the tests."""

from pathlib import Path

from autograd.support.writing import PathLike, write_whole

HANDOUT = Path(__file__).with_name("handout")  # each file there ends in an extra .txt


def write_assignment(folder: PathLike) -> dict[Path, bool]:
    """Each file, and whether it was written. One that exists may hold work, and is left alone."""
    if Path(folder).is_file():
        raise ValueError(f"{folder} is a file. Give the name of a folder.")
    written = {}
    for source in sorted(HANDOUT.glob("*.txt")):
        target = Path(folder, source.stem)
        written[target] = not target.exists()
        if written[target]:
            write_whole(target, source.read_text("utf-8"))
    return written
