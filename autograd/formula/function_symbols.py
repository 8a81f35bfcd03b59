"""Functions that a formula calls but never defines, such as the g of g(x), and primes on any."""

from collections.abc import Callable
from functools import cache, lru_cache
from math import isnan, nan, pi, sin
from random import Random
from typing import Any

from autograd.derivatives import grad
from autograd.ops import Op

PRIME = "′"


@cache
def symbol(name: str, primes: int = 0) -> Op:
    """An unknown function, or a derivative of it, which is written g′.

    So that a formula with it can be checked on numbers, it acts as a wave with no pattern to it.
    """
    rng = Random(name)
    rate, phase = rng.uniform(0.6, 1.4), rng.uniform(0, 6)

    def value(x: float) -> float:
        wave: float = 0.8 * rate**primes * sin(rate * x + phase + primes * pi / 2)
        return wave if primes else 1.3 + wave

    written = name + PRIME * primes
    return Op(f"unknown {written}", written, value, lambda x, y: (symbol(name, primes + 1)(x),))


def is_symbol(op: object) -> bool:
    return isinstance(op, Op) and op.name.startswith("unknown ")


@lru_cache(maxsize=256)
def primed(f: Callable[[Any], Any], name: str, primes: int = 1) -> Op:
    """The derivative of a function of one number, as an operation of its own, such as σ′."""
    if isinstance(f, Op) and is_symbol(f):
        return symbol(f.notation, primes)
    slope = f
    for _ in range(primes):
        slope = grad(slope)
    written = name + PRIME * primes

    def value(x: float) -> Any:
        return nan if isnan(x) else slope(x)

    return Op(written, written, value, lambda x, y: (primed(f, name, primes + 1)(x),))
