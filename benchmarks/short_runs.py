"""Work of a classroom's size, where each call's fixed cost counts: python benchmarks/short_runs.py

Each figure is the median of three fresh processes. On a busy machine, hold the command to one core
and compare CPU time: taskset -c 1 python benchmarks/short_runs.py --cpu
"""

import gc
import math
import os
import sys
import warnings
from functools import partial
from importlib import import_module
from tempfile import TemporaryDirectory
from time import perf_counter, process_time
from typing import NamedTuple

import any_graph
import checker
import micrograd.nn
import numpy as np
import peers
import tape
from checker_cases import FAMILIES, cases
from graphs import Convolution, Network, Sums
from timing import duration, header, medians, race, row

import autograd
import nn

timed = partial(race, clock=process_time if "--cpu" in sys.argv else perf_counter)


class Run(NamedTuple):
    """Plain SGD: on 2,048 rows for a `Network`, and on 4,000 for the sizes of an MLP."""

    network: Network | tuple[int, ...]
    batch: int
    epochs: int
    aim: float

    def __str__(self):
        is_mlp = isinstance(self.network, tuple)
        name = "-".join(map(str, self.network)) if is_mlp else self.network
        return f"{name}, batch {self.batch}, {self.epochs} epochs"

    def ours(self):
        if isinstance(self.network, Network):
            return any_graph.with_retrograd(self.network, self.batch, self.epochs)
        return tape.with_retrograd(self._job(self.epochs))

    def jax(self, epochs):
        """A function that compiles, trains for one epoch, and returns the run of so many."""
        if isinstance(self.network, Network):
            return lambda: partial(any_graph.with_jax(self.network, self.batch), epochs)
        return partial(peers.with_jax, self._job(epochs))

    def require_agreement(self, ours, theirs):
        if not isinstance(self.network, Network):
            ours, theirs = peers.weights_of(ours)[0][0], theirs[0][0]
        assert np.allclose(ours, theirs, rtol=1e-5, atol=1e-8)

    def _job(self, epochs):
        job = peers.Job(self.network, "relu", self.batch, 4000, epochs)
        assert job.data and job.weights  # which are made here, outside the timing
        return job


SHORT = [
    Run(Sums(14, 12), 32, 10, aim=1),
    Run(Convolution(6, 3, 10), 32, 10, aim=1),
    Run((300, 100, 10), 200, 25, aim=1.5),
    Run((784, 64, 10), 50, 25, aim=1.5),
]
TUNED_ON = [*SHORT, Run(Convolution(6, 3, 10), 1, 10, aim=2), Run(Sums(14, 12), 32, 500, aim=2)]
UNSEEN = [
    Run(Sums(9, 20), 32, 10, aim=1),
    Run(Convolution(5, 3, 12, outputs=4), 32, 10, aim=1),
    Run((420, 72, 6), 80, 25, aim=1.5),
    Run(Convolution(5, 3, 12, outputs=4), 1, 10, aim=2),
    Run(Sums(9, 20), 32, 500, aim=2),
]


def training(run):
    ours, theirs = run.ours(), run.jax(run.epochs)()
    run.require_agreement(ours(), theirs())
    return timed(ours, theirs, rounds=3 if isinstance(run.network, Network) else 1)


def first_calls(run):
    """In a process that has imported both libraries, and has trained nothing yet."""
    import_module("jax")
    ours, compiled = run.ours(), run.jax(run.epochs - 1)
    return {"first": with_ratio(timed(ours, lambda: compiled()(), rounds=1))}


def first_call_ever(run):
    """Ours alone, with no machine code kept from an earlier process."""
    with TemporaryDirectory() as os.environ["RETROGRAD_CACHE"]:
        return {"first": timed(run.ours(), rounds=1)}


def students_loop(sizes):
    """100 updates from four examples, as micrograd's students write them."""
    rows = np.random.default_rng(0).uniform(-1, 1, (4, sizes[0] + 1)).tolist()
    ours, theirs = nn.MLP(sizes[0], sizes[1:], "relu"), micrograd.nn.MLP(sizes[0], sizes[1:])
    for p, q in zip(ours.parameters(), theirs.parameters(), strict=True):
        q.data = p.data

    def train(model):
        for _ in range(100):
            loss = sum((model(x) - y) ** 2 for *x, y in rows)
            model.zero_grad()
            loss.backward()
            for p in model.parameters():
                p.data -= 0.01 * p.grad

    gc.freeze()  # or micrograd, which makes cycles, would pay for a search of all that we imported
    seconds = timed(partial(train, ours), partial(train, theirs))
    gc.unfreeze()
    assert math.isclose(ours.parameters()[-1].data, theirs.parameters()[-1].data)
    return seconds


def one_check(claimed=None):
    import torch

    def f(library, x, y):
        return library.tanh(x * y) + x**2 * library.exp(-y)

    point = [0.7, -1.2]
    tensors = [torch.tensor(x, dtype=torch.float64, requires_grad=True) for x in point]
    checks = (
        partial(autograd.gradcheck, partial(f, autograd), point, claimed),
        partial(torch.autograd.gradcheck, partial(f, torch), tensors),
    )
    assert all(check() for check in checks)
    return timed(*checks, repeats=10)


def slopes(x, y):
    bend, fall = math.cosh(x * y) ** -2, math.exp(-y)
    return [y * bend + 2 * x * fall, x * bend - x * x * fall]


def hard_checks():
    """A right and a wrong claim for 190 of the functions in checker_cases.py."""
    families = [pair for name, pair in FAMILIES.items() if name != "Noise"]
    drawn = [case for draw, share in families for case in cases(draw, round(200 * share))]
    claims = [(case, claim) for case in drawn for claim in (case.right, case.wrong)]
    checks = [
        lambda check=check: [check(*pair) for pair in claims]
        for check in (checker.ours, checker.pytorch)
    ]
    timed(*checks, rounds=1)  # after which the claims remember what mpmath gave them
    return [seconds / len(claims) for seconds in timed(*checks, rounds=1)]


# Each is the work's name, the peer, the aim, and a function that gives our time and the peer's.
WORKS = [
    ("3-4-4-1, eager, 100 updates", "micrograd", 4, partial(students_loop, [3, 4, 4, 1])),
    ("4-5-3-1, eager, 100 updates †", "micrograd", 4, partial(students_loop, [4, 5, 3, 1])),
    *((str(run), "JAX", run.aim, partial(training, run)) for run in TUNED_ON),
    *((f"{run} †", "JAX", run.aim, partial(training, run)) for run in UNSEEN),
    ("`gradcheck` of tanh(xy) + x²e⁻ʸ", "PyTorch", 1, one_check),
    ("The same, with a claimed formula", "PyTorch", 1, partial(one_check, slopes)),
    ("`gradcheck`, the mean of 380 hard claims", "PyTorch", 1, hard_checks),
]


def with_ratio(seconds):
    return [*seconds, seconds[1] / seconds[0]]


def measure():
    warnings.simplefilter("ignore")
    return {name: with_ratio(work()) for name, _, _, work in WORKS}


def main():
    figures = medians(measure, processes=3)
    header("Work", "Retrograd", "Peer", "Ratio", "Aim")
    for name, peer, aim, _ in WORKS:
        ours, theirs, ratio = figures[name]
        verdict = f"{aim}, **missed**" if ratio < aim else aim
        row(name, duration(ours), f"{peer}, {duration(theirs)}", f"{ratio:.2f}", verdict)

    header("First call", "JAX", "Retrograd", "Ratio", "With an empty cache", "Ratio")
    for run in SHORT:
        ours, jax, ratio = medians(first_calls, run, processes=3)["first"]
        (cold,) = medians(first_call_ever, run, processes=3)["first"]
        row(run, duration(jax), duration(ours), f"{ratio:.2f}", duration(cold), f"{jax / cold:.2f}")


if __name__ == "__main__":
    main()
