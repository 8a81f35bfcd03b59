"""Checking a class's engines, and the table of their marks."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from autograd.assignment.report import EngineReport, Mark
from autograd.support.text_table import Table

Reports = Mapping[Path, EngineReport]

FIRST_COLUMNS = ["file", "mark", "out of"]
SIGNS = {Mark.PASSED: "✓", Mark.FAILED: "✗", Mark.WAITING: "·"}


def submissions(paths: Sequence[Path]) -> list[Path]:
    """The files named, and those within each folder named, less its tests and hidden files."""
    files = []
    for path in paths:
        if not path.exists():
            raise ValueError(f"There is no file {path}. Check the path.")
        found = [f for f in sorted(path.rglob("*.py")) if _is_work(f.relative_to(path))]
        if path.is_dir() and not found:
            raise ValueError(f"There is no Python file in {path}. Name the students' folder.")
        if path.suffix == ".ipynb":
            raise ValueError(f"{path} is a notebook. Call check_engine(Value) in a cell of it.")
        files += found or [path]
    return list(dict.fromkeys(files))


def _is_work(file: Path) -> bool:
    hidden = any(part.startswith((".", "__")) for part in file.parts)
    return not (hidden or file.name.startswith("test_") or "site-packages" in file.parts)


def check_all(files: Sequence[Path], check: Callable[[Path], EngineReport]) -> Reports:
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:  # each waits on a process
        return dict(zip(files, pool.map(check, files), strict=True))


def for_terminal(reports: Reports) -> Table:
    stages = next(iter(reports.values())).stages
    numbers = [str(number) for number in range(1, len(stages) + 1)]
    rows = [
        [str(file), str(r.score), *(SIGNS[mark] for mark in r.stages.values()), r.summary()]
        for file, r in reports.items()
    ]
    key = ", ".join(f"{number} {stage}" for number, stage in zip(numbers, stages, strict=True))
    signs = ", ".join(f"{sign} {mark}" for mark, sign in SIGNS.items())
    return Table(["file", "mark", *numbers, "faults"], rows, below=f"{key}\n{signs}")


def for_spreadsheet(reports: Reports) -> list[list[object]]:
    stages = next(iter(reports.values())).stages
    rows: list[list[object]] = [[*FIRST_COLUMNS, *stages, "operations", "faults", "remarks"]]
    for file, r in reports.items():
        words = [" ".join(r.operations), r.summary(), " ".join(r.remarks)]
        rows.append([str(file), r.score, len(stages), *r.stages.values(), *words])
    return rows


def require_marks_file(path: Path) -> None:
    """Only an earlier marks table may be replaced."""
    if path.is_file() and ",".join(FIRST_COLUMNS).encode() not in path.read_bytes()[:40]:
        raise ValueError(f"Writing {path} would replace another table. Choose another name.")
