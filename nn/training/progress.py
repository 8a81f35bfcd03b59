"""A progress bar that stays out of sight unless the work turns out to be long."""

import sys
from time import monotonic
from typing import Any, TextIO

from autograd.support.notation import short

QUIET_SECONDS = 1.0


def _in_notebook() -> bool:
    return type(sys.stdout).__module__.startswith("ipykernel")


def _stream() -> TextIO:
    """A notebook shows standard error in a red box, as if something had gone wrong."""
    return sys.stdout if _in_notebook() else sys.stderr


def tell(remark: str) -> None:
    print(remark, file=_stream())


class Progress:
    """`wanted=None` shows it in a terminal or a notebook, but not in a pipe."""

    def __init__(self, total: int, wanted: bool | None) -> None:
        self._wanted = (sys.stderr.isatty() or _in_notebook()) if wanted is None else wanted
        self._total, self._done, self._due = total, 0, monotonic() + QUIET_SECONDS
        self._bar: Any = None

    def advance(self, amount: int, losses: list[float]) -> None:
        self._done += amount
        if self._bar is not None:
            if losses:
                self._bar.set_postfix_str(
                    f"epoch {len(losses)}, loss {short(losses[-1], 4)}", False
                )
            self._bar.update(amount)
        elif self._wanted and monotonic() >= self._due:
            from tqdm import tqdm

            layout = "{percentage:3.0f}%|{bar:24}| {remaining} left{postfix}"
            self._bar = tqdm(
                total=self._total,
                initial=self._done,
                file=_stream(),
                leave=False,
                bar_format=layout,
            )

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
