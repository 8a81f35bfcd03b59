"""`gradcheck` beside PyTorch's and JAX's checkers: python benchmarks/checker.py [CASES] [--alone]

Each checker, at its defaults, sees a right claim and a wrong one for each case of checker_cases.py.
PyTorch and JAX look at one point by design, and have no way to withhold a verdict.
"""

import math
import sys
import warnings
from collections import Counter
from time import process_time
from types import SimpleNamespace

from checker_cases import FAMILIES, FUNCTIONS, cases
from timing import duration, header, row

import autograd
import nn

MATH = SimpleNamespace(**vars(math), sigmoid=lambda u: autograd.sigmoid(float(u)))


def ours(case, claim):
    library = MATH if case.plain else autograd
    return autograd.gradcheck(lambda *xs: case.f(library, xs), case.point, claim).verdict


def numbers(case, claim):
    return claim(*case.point) if callable(claim) else claim


def pytorch(case, claim):
    import torch

    gradient = torch.tensor(numbers(case, claim), dtype=torch.float64)

    class Claimed(torch.autograd.Function):
        @staticmethod
        def forward(ctx, xs):
            return case.f(torch, xs)

        @staticmethod
        def backward(ctx, upstream):
            return upstream * gradient

    xs = torch.tensor(case.point, dtype=torch.float64, requires_grad=True)
    passed = torch.autograd.gradcheck(
        Claimed.apply, [xs], raise_exception=False, check_undefined_grad=False
    )
    return "correct" if passed else "wrong"


def jax(case, claim):
    import jax.test_util

    jax.config.update("jax_enable_x64", True)
    jnp, gradient = jax.numpy, numbers(case, claim)
    library = SimpleNamespace(
        sigmoid=jax.nn.sigmoid, relu=jax.nn.relu, **{f: getattr(jnp, f) for f in FUNCTIONS[:-1]}
    )
    claimed = jax.custom_vjp(lambda xs: case.f(library, xs))
    claimed.defvjp(
        lambda xs: (case.f(library, xs), None), lambda _, up: (up * jnp.array(gradient),)
    )
    try:
        jax.test_util.check_grads(claimed, (jnp.array(case.point),), order=1, modes=["rev"])
    except AssertionError:
        return "wrong"
    return "correct"


def tally(check, drawn):
    check(drawn[0], drawn[0].right)
    start = process_time()
    right = Counter(check(case, case.right) for case in drawn)
    wrong = Counter(check(case, case.wrong) for case in drawn)
    return Counter(
        checks=2 * len(drawn),
        accused=right["wrong"] + right["only here"],
        passed=wrong["correct"],
        undecided=sum(v["inconclusive"] + v["kink"] for v in (right, wrong)),
        seconds=process_time() - start,
    )


def show(family, checker, t):
    wrongly = [f"{t[key]:,} ({2 * t[key] / t['checks']:.1%})" for key in ("accused", "passed")]
    undecided = f"{t['undecided']:,} ({t['undecided'] / t['checks']:.1%})"
    row(family, checker, *wrongly, undecided, duration(t["seconds"] / t["checks"]))


def verdicts(count, checkers):
    header("Cases", "Checker", "Right, called wrong", "Wrong, called correct", "No verdict", "Time")
    totals = {name: Counter() for name in checkers}
    for family, (draw, share) in FAMILIES.items():
        drawn = list(cases(draw, round(share * count)))
        for name, check in checkers.items():
            show(f"{family}: {len(drawn):,}", name, found := tally(check, drawn))
            if family != "Noise":
                totals[name] += found
    for name, total in totals.items():
        show("All but noise", name, total)


def networks():
    header("Network", "Right gradient", "One weight's 1% off", "Named")
    for nin, *nouts in ([64, 32, 10], [784, 128, 10]):
        model = nn.MLP(nin, nouts, "relu", "softmax", seed=0)
        x = [abs(math.sin(j)) for j in range(1, nin + 1)]

        def loss(model=model, x=x):
            return nn.cross_entropy(model(x), 3)

        loss().backward()
        claims = [p.grad for p in model.parameters()]
        spoilt = next(i for i in range(len(claims) // 3, len(claims)) if claims[i])
        claims[spoilt] *= 1.01
        cells = []
        for claimed in (None, claims):
            start = process_time()
            report = autograd.gradcheck(loss, model, claimed)
            cells.append(f"{report.verdict}, {duration(process_time() - start)}")
        named = "yes" if report.worst is report.findings[spoilt] else "no"
        row("-".join(map(str, model.sizes)), *cells, named)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    peers = {} if "--alone" in sys.argv else {"PyTorch": pytorch, "JAX": jax}
    verdicts(int(next(filter(str.isdecimal, sys.argv), 2000)), {"Retrograd": ours} | peers)
    networks()
