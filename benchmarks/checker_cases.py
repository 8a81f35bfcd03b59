"""Random functions for the gradient checkers, with the truth about each from mpmath.

A function takes a library and a list of inputs, so that one definition serves every checker. A case
is drawn again only if the function is undefined or not smooth there, or if some number in it, other
than 0, lies beyond 1e±150.
"""

import random
from functools import cache
from types import SimpleNamespace
from typing import Any, NamedTuple

import mpmath

import autograd

mp = mpmath.mp.clone()
mp.dps = 900

FUNCTIONS = ["exp", "log", "sqrt", "sin", "cos", "tanh", "sigmoid"]
UNARY = [*FUNCTIONS, "square", "cube", "scale"]
BINARY = [lambda a, b: a + b, lambda a, b: a - b, lambda a, b: a * b, lambda a, b: a / b]
EXACT = SimpleNamespace(relu=lambda u: max(u, mp.zero), **{f: getattr(mp, f) for f in FUNCTIONS})
LANDMARKS = [mp.zero, mp.zero, mp.one, -mp.one, mp.mpf(2), mp.mpf(0.5), mp.pi / 2, +mp.pi]
CANCELLING = [
    lambda m, u: m.relu(u) - m.relu(-u),
    lambda m, u: m.relu(u) + m.log(1 + m.exp(-abs(u))),
    lambda m, u: 2 * m.relu(u) - abs(u),
    lambda m, u: abs(u) * u,
    lambda m, u: m.relu(u) ** 2 + u,
    lambda m, u: m.cos(abs(u)),
]
FLAT = [
    lambda m, g, u: g - g,
    lambda m, g, u: m.sin(g) ** 2 + m.cos(g) ** 2,
    lambda m, g, u: (g * g + 1) / (g * g + 1),
    lambda m, g, u: m.relu(-1 - g * g) + 3,
    lambda m, g, u: u * u * g + 1,
    lambda m, g, u: u**3,
    lambda m, g, u: m.cos(u * g),
]


class Case(NamedTuple):
    f: Any
    point: list[float]
    right: Any  # a list of numbers, or a function of the inputs that gives one
    wrong: Any
    plain: bool = False  # to be given to Retrograd in `math`'s functions, with no graph


def expression(rng, depth, inputs, top=True):
    if depth == 0 or (not top and rng.random() < 0.25):
        i = rng.randrange(inputs)
        return lambda m, xs: xs[i]
    a, c = expression(rng, depth - 1, inputs, False), round(rng.uniform(-3, 3), 2)
    if rng.random() < 0.4:
        b, combine = expression(rng, depth - 1, inputs, False), rng.choice(BINARY)
        return lambda m, xs: combine(a(m, xs), b(m, xs))
    match name := rng.choice(UNARY):
        case "square" | "cube":
            return lambda m, xs: a(m, xs) ** (2 if name == "square" else 3)
        case "scale":
            return lambda m, xs: c * a(m, xs) + 1
    return lambda m, xs: getattr(m, name)(a(m, xs))


def true_gradient(f, point):
    """Raises ArithmeticError where the case must be drawn again."""
    graph = autograd.topological_order(f(autograd, [autograd.Value(float(x)) for x in point]))
    if not all(node.data == 0 or 1e-150 < abs(node.data) < 1e150 for node in graph):
        raise ArithmeticError
    exact, step = list(map(mp.mpf, point)), mp.mpf(10) ** -400
    centre, gradient = f(EXACT, exact), []
    for i in range(len(point)):
        values = [f(EXACT, [x + s * (i == j) for j, x in enumerate(exact)]) for s in (-step, step)]
        if not all(isinstance(y, mp.mpf) and abs(y) < 1e150 for y in [centre, *values]):
            raise ArithmeticError
        left, right = (centre - values[0]) / step, (values[1] - centre) / step
        if max(abs(left), abs(right)) < mp.mpf(10) ** -330:  # less than any float
            gradient.append(0.0)
        elif abs(left - right) < 1e-9 * abs(right) and 1e-150 < abs(right) < 1e150:
            gradient.append(float(right))
        else:
            raise ArithmeticError
    return gradient


def with_claims(rng, f, point, plain=False):
    """The wrong claim has one entry 1% too large, or 0, or of the wrong sign, or 0.01 for a 0."""
    right = true_gradient(f, point)
    wrong, i = right.copy(), rng.randrange(len(right))
    wrong[i] = rng.choice([1.01, 0.0, -1.0]) * right[i] if right[i] else rng.choice([0.01, -0.01])
    return Case(f, list(map(float, point)), right, wrong, plain)


def ordinary(rng, inputs):
    return [round(rng.uniform(-3, 3), 2) for _ in range(inputs)]


def wide(rng):
    point = [rng.choice([-1, 1]) * 10 ** rng.uniform(-8, 8) for _ in range(rng.choice([1, 2]))]
    return with_claims(rng, expression(rng, 3, len(point)), point)


def landmark(rng):
    point = [rng.choice(LANDMARKS) for _ in range(rng.choice([1, 2]))]
    return with_claims(rng, expression(rng, rng.choice([1, 2, 3]), len(point)), point)


def cancelling(rng):
    x, slope = rng.choice([0.0, 1.0, *ordinary(rng, 1)]), rng.choice([1, -2, 0.3])
    kinked, g, share = rng.choice(CANCELLING), expression(rng, 2, 1), rng.choice([0, 1])
    return with_claims(rng, lambda m, xs: kinked(m, slope * (xs[0] - x)) + share * g(m, xs), [x])


def flat(rng):
    (x,), shape, g = ordinary(rng, 1), rng.choice(FLAT), expression(rng, 2, 1)
    return with_claims(rng, lambda m, xs: shape(m, g(m, xs), xs[0] - x), [x])


def plain(rng):
    point = ordinary(rng, rng.choice([1, 2]))
    return with_claims(rng, expression(rng, 3, len(point)), point, plain=True)


def lucky(rng):
    """The right formula, and one with an extra term that happens to be 0 at the point."""
    (at,), f = ordinary(rng, 1), expression(rng, 2, 1)
    (slope,) = true_gradient(f, [at])

    @cache  # a student's formula takes microseconds, and mpmath a millisecond
    def right(x):
        return true_gradient(f, [x])

    return Case(f, [at], right, lambda x: [right(x)[0] + (abs(slope) + 1) * (x - at)])


def noisy(rng):
    """Four terms, each dropped at random on every call. The right claim is the mean's gradient."""
    terms, coin = [expression(rng, 2, 1) for _ in range(4)], random.Random(rng.random())
    case = with_claims(rng, lambda m, xs: sum(g(m, xs) for g in terms) / 2, ordinary(rng, 1))
    return case._replace(f=lambda m, xs: sum(coin.randrange(2) * g(m, xs) for g in terms))


FAMILIES = {  # and each one's share of the cases
    "Points from 1e-8 to 1e8": (wide, 0.4),
    "Points such as 0, 1 and π/2": (landmark, 0.2),
    "Kinks that cancel": (cancelling, 0.1),
    "True slopes of 0": (flat, 0.1),
    "Written with `math`": (plain, 0.1),
    "Formulas right by luck": (lucky, 0.05),
    "Noise": (noisy, 0.05),
}


def cases(draw, count, seed=0):
    rng = random.Random(seed)
    while count:
        try:
            case = draw(rng)
        except ArithmeticError:
            continue
        count -= 1
        yield case
