"""A progress bar that stays out of sight unless the work turns out to be long."""

import sys
from time import monotonic

QUIET_SECONDS = 1.0
WIDTH = 24


class Progress:
    """`wanted=None` shows it in a terminal or a notebook, but not in a pipe."""

    def __init__(self, total: int, wanted: bool | None) -> None:
        watched = sys.stderr.isatty() or "ipykernel" in sys.modules
        self.total, self.done, self.note = total, 0, ""
        self._due = monotonic() + QUIET_SECONDS if (watched if wanted is None else wanted) else None
        self._line = ""

    def advance(self, amount: int) -> None:
        self.done += amount
        if self._due is not None and monotonic() >= self._due:
            self._due = monotonic() + 0.2
            share = self.done / self.total
            bar = ("━" * round(WIDTH * share)).ljust(WIDTH, "·")
            self._show(f"{bar} {share:4.0%}  {self.note}")

    def close(self) -> None:
        if self._line:
            self._show("")

    def _show(self, line: str) -> None:
        print(f"\r{line.ljust(len(self._line))}\r", end="", file=sys.stderr, flush=True)
        self._line = line
