"""Side-by-side timing."""

import gc
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import median
from time import perf_counter


def race(*contestants, rounds=5, repeats=1, clock=perf_counter):
    """Each function's median seconds per call. They take turns, so noise falls on all alike."""
    times = [[] for _ in contestants]
    for _ in range(rounds):
        for own, run in zip(times, contestants, strict=True):
            gc.collect()
            start = clock()
            for _ in range(repeats):
                run()
            own.append((clock() - start) / repeats)
    return list(map(median, times))


def medians(measure, *arguments, processes=5):
    """Run `measure` in fresh processes, one after another, and take the median of each figure.

    It returns {name: [figure, …]}. Put the ratio among the figures, so that each ratio comes from
    one process.
    """
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        runs = [pool.submit(measure, *arguments).result() for _ in range(processes)]
    return {
        name: list(map(median, zip(*(run[name] for run in runs), strict=True))) for name in runs[0]
    }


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
