"""Memory for records, and for the lists and numbers that they point to."""

import ctypes
from collections.abc import Callable, Hashable, Iterable, Sequence
from struct import pack, unpack
from typing import Any

import numpy as np

from autograd.tape.native import compiler
from autograd.tape.program import PADDING


class Words:
    """Lists of words, and numbers, that stay at their addresses for as long as this lives."""

    def __init__(self) -> None:
        self._kept: list[Any] = []
        self._masks: dict[int, int] = {}
        self._room, self._used, self._start = np.empty(0, np.int64), 0, 0
        self.zero, self.no_mask = self.number(0.0), self.mask(32, 32)

    def add(self, words: Sequence[int]) -> int:
        if self._used + len(words) > len(self._room):
            self._room, self._used = np.empty(max(len(words), 4096), np.int64), 0
            self._start = self._room.ctypes.data
            self._kept.append(self._room)
        self._room[self._used : self._used + len(words)] = words
        self._used += len(words)
        return self._start + 8 * (self._used - len(words))

    def record(self, write: Callable[..., None], options: Iterable[Hashable], *words: int) -> int:
        return self.add([compiler.routine(write, *options), *words])

    def span(self, words: Sequence[int]) -> tuple[int, int]:
        start = self.add(words)
        return start, start + 8 * len(words)

    def number(self, x: float) -> int:
        return self.add(unpack("q", pack("d", x)) * PADDING)

    def mask(self, count: int, width: int = PADDING) -> int:
        """Set bits for those of `count` numbers that lie in the last `width`, then clear ones."""
        if (kept := (count - 1) % width + 1) not in self._masks:
            self._masks[kept] = self.add([-1] * kept + [0] * PADDING)
        return self._masks[kept]

    def callback(self, function: Callable[[int], int]) -> int:
        self._kept.append(compiler.ROUTINE(function))
        return ctypes.cast(self._kept[-1], ctypes.c_void_p).value or 0
