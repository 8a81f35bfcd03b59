"""Record a graph once, and replay it at native speed.

trace     runs the function on placeholders, and refuses code that cannot be replayed
lower     turns that graph and its backward pass into one list of plain calculations
program   gathers like calculations into instructions that each cover many numbers
kernel    interprets the instructions, for many examples at once; compiler builds it
machine   holds a program's memory and calls the kernel
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from autograd.tape.placeholder import NotRecordableError

if TYPE_CHECKING:
    from autograd.tape.replay import Tape

__all__ = ["NotRecordableError", "record"]


def record(f: Callable[..., Any], n: int) -> "Tape":
    """A tape for `f` of `n` arguments. `tape(point)` gives the value and the gradient.

    >>> value, gradient = record(lambda x, y: x * y, 2)([2, 3])
    >>> value, gradient.tolist()
    (6.0, [3.0, 2.0])
    """
    from autograd.tape.replay import Tape  # NumPy and numba load only now

    return Tape(f, n)
