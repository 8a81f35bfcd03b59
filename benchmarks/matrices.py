"""Matrix forms against PyTorch, and the time to derive: python benchmarks/matrices.py [formulas]"""

import sys
from collections import Counter
from pathlib import Path
from statistics import median
from time import perf_counter

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "helpers"))

from board import BOARD
from random_matrices import agrees_with_pytorch

from autograd import FormulaError, derivative


def milliseconds(row, spaces):
    """Spaces make it a new text, of which nothing is cached."""
    start = perf_counter()
    for name in row.answers:
        derivative(row.formula + " " * spaces, name, row.shapes)
    return 1000 * (perf_counter() - start) / len(row.answers)


def outcome(seed):
    """A square matrix to a power, inside a product, is refused since it can be read two ways."""
    try:
        return "form" if agrees_with_pytorch(seed) else "entries"
    except FormulaError as error:
        if "² can be read two ways" not in str(error):
            raise
        return "refused"


if __name__ == "__main__":
    times = [median(milliseconds(row, spaces) for spaces in range(5)) for row in BOARD]
    print(f"A board's formula is derived in {min(times):.0f} to {max(times):.0f} ms.")
    count = int(sys.argv[1]) if sys.argv[1:] else 5000
    found = Counter(map(outcome, range(1000, 1000 + count)))
    print(f"Of {count:,}, {found['refused']} are refused, and the rest agree with PyTorch.")
    print(f"{found['form'] / count:.1%} of them all have a matrix form.")
