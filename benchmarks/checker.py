"""`gradcheck` beside PyTorch's and JAX's checkers: python benchmarks/checker.py [CASES] [--alone]

A case is a random expression of up to three levels in one or two inputs, at a point whose sizes
are log-uniform from 1e-8 to 1e8, with either sign. mpmath gives the true gradient. A case is drawn
again only if the function is undefined there or some number in it lies beyond 1e±150, which
includes a slope of 0. Each checker sees the true gradient, then that gradient made 1% too large.
"""

import random
import sys
import warnings
from collections import Counter
from time import perf_counter
from types import SimpleNamespace

import mpmath as mp
from timing import duration, header, row

import autograd

UNARY = ["exp", "log", "sqrt", "sin", "cos", "tanh", "sigmoid", "square", "cube", "scale"]
BINARY = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "/": lambda a, b: a / b,
}


def expression(rng, depth, inputs):
    """A function of (library, xs)."""
    if depth == 0 or (depth < 3 and rng.random() < 0.25):
        i = rng.randrange(inputs)
        return lambda m, xs: xs[i]
    a, c = expression(rng, depth - 1, inputs), round(rng.uniform(-3, 3), 2)
    if rng.random() < 0.4:
        b, combine = expression(rng, depth - 1, inputs), rng.choice(list(BINARY.values()))
        return lambda m, xs: combine(a(m, xs), b(m, xs))
    match name := rng.choice(UNARY):
        case "square" | "cube":
            return lambda m, xs: a(m, xs) ** (2 if name == "square" else 3)
        case "scale":
            return lambda m, xs: c * a(m, xs) + 1
    return lambda m, xs: getattr(m, name)(a(m, xs))


def cases(count):
    rng = random.Random(0)
    mp.mp.dps = 400
    while count:
        point = [rng.choice([-1, 1]) * 10 ** rng.uniform(-8, 8) for _ in range(rng.choice([1, 2]))]
        f, step = expression(rng, 3, len(point)), mp.mpf(10) ** -100
        try:
            graph = autograd.topological_order(f(autograd, [autograd.Value(x) for x in point]))
            if not all(1e-150 < abs(node.data) < 1e150 for node in graph):
                continue
            exact = list(map(mp.mpf, point))
            sides = [
                [f(mp, [x + s * (i == j) for j, x in enumerate(exact)]) for s in (step, -step)]
                for i in range(len(point))
            ]
            gradient = [float((up - down) / (2 * step)) for up, down in sides]
        except (ArithmeticError, TypeError):
            continue
        if all(1e-150 < abs(g) < 1e150 for g in gradient):
            count -= 1
            yield f, point, gradient


def ours(f, point, claim):
    return autograd.gradcheck(lambda *xs: f(autograd, xs), point, claim).verdict


def pytorch(f, point, claim):
    import torch

    class Claimed(torch.autograd.Function):
        @staticmethod
        def forward(ctx, xs):
            return f(torch, xs)

        @staticmethod
        def backward(ctx, upstream):
            return upstream * torch.tensor(claim, dtype=torch.float64)

    xs = torch.tensor(point, dtype=torch.float64, requires_grad=True)
    passed = torch.autograd.gradcheck(
        Claimed.apply, [xs], raise_exception=False, check_undefined_grad=False
    )
    return "correct" if passed else "wrong"


def jax(f, point, claim):
    import jax.test_util

    jax.config.update("jax_enable_x64", True)
    jnp = jax.numpy
    library = SimpleNamespace(
        sigmoid=jax.nn.sigmoid, **{name: getattr(jnp, name) for name in UNARY[:6]}
    )
    claimed = jax.custom_vjp(lambda xs: f(library, xs))
    claimed.defvjp(lambda xs: (f(library, xs), None), lambda _, up: (up * jnp.array(claim),))
    try:
        jax.test_util.check_grads(claimed, (jnp.array(point),), order=1, modes=["rev"])
    except AssertionError:
        return "wrong"
    return "correct"


def main():
    warnings.simplefilter("ignore")
    drawn = list(cases(int(sys.argv[1]) if sys.argv[1:] else 10_000))
    checkers = {"Retrograd": ours} | (
        {} if "--alone" in sys.argv else {"PyTorch": pytorch, "JAX": jax}
    )
    header(
        "Checker",
        "Right, called wrong",
        "1% off, called correct",
        "No verdict",
        "Time if right",
        "Time if off",
    )
    for name, check in checkers.items():
        check(*drawn[0])
        verdicts, seconds = [], []
        for factor in (1, 1.01):
            start = perf_counter()
            verdicts.append(
                Counter(check(f, point, [factor * g for g in true]) for f, point, true in drawn)
            )
            seconds.append((perf_counter() - start) / len(drawn))
        right, off = verdicts
        undecided = sum(v["inconclusive"] + v["kink"] for v in verdicts) / 2
        shares = [
            f"{n:,.0f} ({n / len(drawn):.1%})" for n in (right["wrong"], off["correct"], undecided)
        ]
        row(name, *shares, *map(duration, seconds))


if __name__ == "__main__":
    main()
