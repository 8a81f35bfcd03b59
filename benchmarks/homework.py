"""How long the command takes to write homework for a class, and to mark it.

Name the parts to run: any kinds, `engines` or `formula`.
"""

import csv
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import median

from autograd import exercise

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/helpers"))
from student_engines import download

STUDENTS, CLASS = 200, 180
PARTS = sys.argv[1:] or ["chain", "network", "update", "engines", "formula"]
KINDS = [part for part in PARTS if part not in ("engines", "formula")]
NETWORK = (
    "h1 = σ(w11 x1 + w12 x2 + b1); h2 = σ(w21 x1 + w22 x2 + b2); "
    "o = σ(v1 h1 + v2 h2 + c); L = (y - o)^2"
)


def seconds(*arguments: object) -> float:
    """The median over three fresh processes."""
    command = [sys.executable, "-c", "from nn.app.cli import main; main()", *map(str, arguments)]
    times = []
    for _ in range(3):
        start = time.perf_counter()
        assert subprocess.run(command, capture_output=True).returncode in (0, 1)
        times.append(time.perf_counter() - start)
    return median(times)


def write_answers(kind: str, path: Path) -> None:
    """A class in which everyone has one answer wrong."""
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["student", "kind", "seed", *exercise(kind).solution])
        for seed in range(STUDENTS):
            answers = list(exercise(kind, seed).solution.values())
            answers[seed % len(answers)] *= -1
            table.writerow([f"student {seed}", kind, seed, *(f"{x:.3g}" for x in answers)])


if __name__ == "__main__":
    print(f"| Kind | A Moodle bank of {STUDENTS} | Marking {STUDENTS} |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        bank, answers = Path(folder, "bank.xml"), Path(folder, "answers.csv")
        for kind in KINDS:
            write_answers(kind, answers)
            written = seconds("exercise", kind, "--count", STUDENTS, "-o", bank)
            print(f"| {kind} | {written:.1f} s | {seconds('grade', answers):.1f} s |", flush=True)
        if "engines" in PARTS:
            archive = Path(folder, "class.zip")
            archive.write_bytes(download(CLASS, "moodle", Random(0))[0])
            print(f"Marking {CLASS} engines: {seconds('check-engine', archive):.1f} s")
        if "formula" in PARTS:
            out = Path(folder, "sheets.html")
            took = seconds("exercise", NETWORK, "--count", CLASS, "-o", out)
            print(f"{CLASS} sheets of a 2-2-1 network typed as a formula: {took:.1f} s")
