"""Side-by-side timing."""

import gc
from time import perf_counter


def race(*contestants, rounds=5, repeats=1):
    """Each function's best seconds per call. They take turns, so that noise falls on all alike."""
    best = [float("inf")] * len(contestants)
    for _ in range(rounds):
        for i, run in enumerate(contestants):
            gc.collect()
            start = perf_counter()
            for _ in range(repeats):
                run()
            best[i] = min(best[i], (perf_counter() - start) / repeats)
    return best


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size or unit == "µs":
            return f"{seconds / size:.3g} {unit}"


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells):
    print()
    row(*cells)
    print("|" + "---|" * len(cells))
