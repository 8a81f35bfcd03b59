"""Record a graph once, and replay it at native speed.

trace          runs the function on placeholders, and refuses code that cannot be replayed
nodes          sees each sum of products as one node, however it was written
groups         finds the matrices among those sums, and gathers other like nodes
lower          turns the groups into a program, and adds the backward pass
back_ends      chooses a machine to run it: on_floats, on_arrays, in_webassembly, or native/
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
    from autograd.tape.replay import Tape  # NumPy loads only now

    return Tape(f, n)
