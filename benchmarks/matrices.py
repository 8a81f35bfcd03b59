"""Matrix forms against PyTorch, and the time to derive: python benchmarks/matrices.py [formulas]"""

import sys
from pathlib import Path
from statistics import median
from time import perf_counter

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "helpers"))

from board import BOARD
from random_matrices import agrees_with_pytorch

from autograd import derivative


def milliseconds(row, spaces):
    """Spaces make it a new text, of which nothing is cached."""
    start = perf_counter()
    for name in row.answers:
        derivative(row.formula + " " * spaces, name, row.shapes)
    return 1000 * (perf_counter() - start) / len(row.answers)


if __name__ == "__main__":
    times = [median(milliseconds(row, spaces) for spaces in range(5)) for row in BOARD]
    print(f"A board's formula is derived in {min(times):.0f} to {max(times):.0f} ms.")
    count = int(sys.argv[1]) if sys.argv[1:] else 5000
    forms = sum(map(agrees_with_pytorch, range(1000, 1000 + count)))
    print(f"All {count:,} agree with PyTorch, and {forms / count:.1%} have a matrix form.")
