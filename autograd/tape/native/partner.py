"""Sharing work with a second thread, in such a way that it never matters whether one comes.

An update takes microseconds, far less than waking a thread, so the partner watches a board for
records to run. Whatever it has not taken in time, the first thread runs itself.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from time import monotonic
from typing import Any

import numpy as np

from autograd.tape.machine import aligned
from autograd.tape.native import compiler
from autograd.tape.native.ir import Code, Variable

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
LEAST_PATIENCE = 2**19  # looks at the board, which take a cycle or two each
# Seconds to work alone once the two have been held up by other programs, at first and at most.
SHORTEST_REST, LONGEST_REST = 0.004, 0.25

# The board's words. Each has a cache line to itself.
OFFER, RESULT, DISMISSED, BUSY, PATIENCE, INVITED = range(0, 48, 8)
_FINISHED = 2  # added to a result, so that it is never 0


def both(code: Code) -> None:
    """Offer one record, and run another."""
    board, own, other = code.fields(3)
    (board + 8 * OFFER).post(other)
    trouble = own.run()
    with code.when((board + 8 * OFFER).take().differs(0)):
        code.finish(trouble | other.run())
    looks = Variable(code.constant(0))
    for _ in code.until(lambda: (board + 8 * RESULT).peek().differs(0)):
        looks.value += 1
    with code.when(looks.value > (board + 8 * PATIENCE).load()):
        (board + 8 * DISMISSED).post(1)
    code.finish(trouble | ((board + 8 * RESULT).take() - _FINISHED))


def assist(code: Code) -> None:
    """The record is the board itself. Returns 1 if either thread was held up."""
    board, looks = code.record, Variable(code.constant(0))
    patience = (board + 8 * PATIENCE).load()
    for _ in code.until(lambda: looks.value > patience):
        looks.value += 1
        with code.when((board + 8 * OFFER).peek().differs(0)):
            with code.when((board + 8 * DISMISSED).peek().differs(0)):
                (board + 8 * INVITED).post(0)
                code.finish(1)
            record = (board + 8 * OFFER).take()
            with code.when(record.differs(0)):
                (board + 8 * RESULT).post(record.run() + _FINISHED)
                looks.value = code.constant(0)
    (board + 8 * INVITED).post(0)
    code.finish((board + 8 * BUSY).peek())


class Partner:
    """`with partner:` asks a thread to help, if there is a core to spare."""

    def __init__(self, work: int) -> None:
        self._board = aligned(48).view(np.int64)
        self._board[PATIENCE] = LEAST_PATIENCE + work // 16  # long halves differ more in length
        self.board = self._board.ctypes.data
        self._welcome, self._rest = 0.0, SHORTEST_REST
        self._routine = compiler.callable_routine(assist)

    def __enter__(self) -> None:
        self._board[BUSY] = 1
        if CORES > 1 and not self._board[INVITED] and monotonic() > self._welcome:
            self._board[DISMISSED], self._board[INVITED] = 0, 1
            _offer(self._assist)

    def __exit__(self, *_: object) -> None:
        self._board[BUSY] = 0

    def _assist(self) -> None:
        start = monotonic()
        if self._routine(self.board):
            is_crowded = monotonic() - start < 10 * SHORTEST_REST
            self._rest = min(2 * self._rest, LONGEST_REST) if is_crowded else SHORTEST_REST
            self._welcome = monotonic() + self._rest


def side_by_side(tasks: Sequence[Callable[[], int]]) -> list[int]:
    """Each task's result. This thread does the first, and any that no other has begun by then."""
    offers = list(map(_offer, tasks[1:]))
    try:
        results = [tasks[0]()]
        for task, offer in zip(tasks[1:], offers, strict=True):
            results.append(task() if offer.cancel() else offer.result())
        return results
    finally:
        wait([offer for offer in offers if not offer.cancel()])  # they write to the caller's memory


def _offer(task: Callable[[], Any]) -> Future[Any]:
    try:
        return threads().submit(task)
    except RuntimeError:  # the main thread has ended, or the system allows no more threads
        threads().shutdown(wait=False, cancel_futures=True)
        return Future()  # which nobody will begin


def threads() -> ThreadPoolExecutor:
    return _pool(os.getpid())  # a forked process has none of its parent's threads


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(CORES - 1, 1))
