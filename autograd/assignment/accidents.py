"""Living with code that goes wrong: stopping it when it loops, and saying where it stopped."""

import gc
import os
import signal
import sysconfig
import threading
import traceback
from _thread import interrupt_main
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from autograd.support.language import tr


class TimeLimitError(BaseException):
    """It is no `Exception`, so that a student's `except Exception` does not go on with the loop."""


LONGEST_COLLECTION = 0.5  # seconds of garbage collection, which must not pass for a loop
ACCIDENTS = (Exception, SystemExit, TimeLimitError)


def _stop(*_: object) -> None:
    raise TimeLimitError


@contextmanager
def time_limit(seconds: float, *, by_the_clock: bool = False) -> Iterator[None]:
    """Raise `TimeLimitError` in a block that runs too long. Only the main thread can be stopped.

    Processor time is counted where the system can, since a busy computer does not change it.
    """
    with ExitStack() as undo:
        if seconds < LONGEST_COLLECTION and gc.isenabled():
            undo.callback(gc.enable)
            gc.disable()
        if threading.current_thread() is not threading.main_thread():
            pass
        elif hasattr(signal, "setitimer"):
            timer = signal.ITIMER_REAL if by_the_clock else signal.ITIMER_PROF
            alarm = signal.SIGALRM if by_the_clock else signal.SIGPROF
            undo.callback(signal.signal, alarm, signal.signal(alarm, _stop))
            undo.callback(signal.setitimer, timer, 0)
            signal.setitimer(timer, seconds, seconds)
        else:
            watch = threading.Timer(seconds, interrupt_main, [signal.SIGTERM])
            undo.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, _stop))
            undo.callback(watch.cancel)
            watch.start()
        yield


def described(error: BaseException, known: tuple[str, int] | None = None) -> str:
    """The error in one line, with the place in the student's code unless that is `known`."""
    libraries = (str(Path(__file__).parents[1]), *map(sysconfig.get_path, ("stdlib", "purelib")))
    theirs = [
        (Path(frame.filename).name, frame.lineno)
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(("<frozen", *(folder + os.sep for folder in libraries)))
    ]
    what = f"{type(error).__name__}{f': {error}'[:300] if str(error) else ''}"
    if not theirs or theirs[-1] == known:
        return what
    file, line = theirs[-1]
    return tr("{error} (line {line} of {file})", error=what, line=line, file=file)
