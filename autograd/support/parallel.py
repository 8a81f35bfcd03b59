"""A loop on several cores, for work that takes seconds."""

import gc
import os
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

FEWEST = 24  # items, below which starting the processes costs more than they save
_job: list[Callable[[int], Any]] = []  # a forked process inherits it, so it needs no pickling


def workers_for(count: int) -> int:
    return min(os.cpu_count() or 1, 8) if count >= FEWEST and hasattr(os, "fork") else 1


def in_parallel(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`[function(x) for x in items]`. What the function changes may be lost, but for its result."""
    if (workers := workers_for(len(items))) == 1:
        return list(map(function, items))
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    first = function(items[0])  # whatever it imports or caches, the others then have
    _job.append(lambda i: function(items[i]))
    try:
        with ProcessPoolExecutor(workers, get_context("fork"), gc.freeze) as pool:
            return [first, *pool.map(_do, range(1, len(items)), chunksize=4)]
    finally:
        _job.pop()


def _do(i: int) -> Any:
    return _job[-1](i)
