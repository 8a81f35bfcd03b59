"""How long the command takes to write homework for 200 students, and to mark it."""

import csv
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from autograd import exercise

STUDENTS, RUNS = 200, 3
KINDS = sys.argv[1:] or ["chain", "network", "update"]


def seconds(*arguments: object) -> float:
    """The median over fresh processes."""
    command = [sys.executable, "-c", "from nn.app.cli import main; main()", *map(str, arguments)]
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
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
