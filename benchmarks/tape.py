"""`fit` on MLPs, and `record`, beside their peers: python benchmarks/tape.py

Retrograd's time is the whole public call, with its checks and its recording. PyTorch and
scikit-learn are timed on a few hundred updates, as they all cost the same.
"""

from dataclasses import replace
from functools import partial
from math import nan

import numpy as np
from peers import Job, weights_of, with_jax, with_pytorch, with_scikit_learn
from timing import duration, header, medians, race, row

import nn
from autograd import record

TUNED_ON = [
    Job((55, 5, 2), "sigmoid", 1, 8000, 10),
    Job((55, 5, 2), "sigmoid", 10, 8000, 40),
    Job((8, 4, 3), "sigmoid", 1, 150, 500),
    Job((55, 5, 2), "sigmoid", 100, 8000, 150),
    Job((2, 16, 16, 1), "tanh", 100, 2000, 400),
    Job((64, 32, 10), "relu", 32, 1792, 200),
    Job((784, 32, 10), "relu", 32, 6400, 30),
    Job((20, 50, 5), "sigmoid", 64, 3200, 150, "momentum"),
    Job((100, 64, 64, 4), "tanh", 128, 5120, 40, "adam", 0.0001),
    Job((4, 8, 3), "tanh", 8, 152, 1000, "adam", 0.001),
]
HELD_OUT = [
    Job((16, 3, 2), "tanh", 1, 435, 100, "momentum", 0.001),
    Job((13, 10, 3), "relu", 1, 178, 200, "adam", 0.0001),
    Job((30, 12, 6, 1), "softplus", 10, 570, 300, "rmsprop", 0.0001),
    Job((41, 90, 7), "relu", 50, 3000, 150, "adam", 0.0001),
    Job((200, 110, 30, 1), "tanh", 250, 5000, 40),
]
OPTIMIZERS = nn.optim.OPTIMIZERS | {"momentum": partial(nn.SGD, momentum=0.9)}
FEW_UPDATES = 200


def with_retrograd(job):
    model = job.model()
    loss = nn.softmax_cross_entropy if job.classifies else nn.squared_error
    optimizer = OPTIMIZERS[job.optimizer](model.parameters(), job.lr)

    def run():
        nn.fit(
            model,
            *job.data,
            loss=loss,
            optimizer=optimizer,
            batch_size=job.batch,
            epochs=job.epochs,
            shuffle=False,
            progress=False,
            engine="tape",
        )
        return model

    return run


def training(job):
    """Seconds for each update, and then each peer's time over ours."""
    rows = min(job.rows, FEW_UPDATES * job.batch)
    short = replace(job, rows=rows, epochs=FEW_UPDATES * job.batch // rows)
    final = short.loss(weights_of(with_retrograd(short)()))
    slow = [with_pytorch(short), with_scikit_learn(short)]
    for run in filter(None, slow):
        assert np.isclose(short.loss(run()), final, rtol=1e-6)

    results, runs = [], (with_retrograd(job), with_jax(job))
    ours, jax = race(*(lambda run=run: results.append(run()) for run in runs), rounds=1)
    assert np.isclose(job.loss(weights_of(results[0])), job.loss(results[1]), rtol=1e-6)
    seconds = ours * job.batch / job.rows / job.epochs
    updates = short.rows * short.epochs / job.batch
    others = [race(run, rounds=1)[0] / updates / seconds if run else nan for run in slow]
    return [seconds, jax / ours, *others]


def rosenbrock():
    import casadi
    import jax

    def scalar(*x):
        return sum(100 * (x[i + 1] - x[i] ** 2) ** 2 + (1 - x[i]) ** 2 for i in range(99))

    jax.config.update("jax_enable_x64", True)
    in_jax = jax.value_and_grad(
        lambda x: (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()
    )
    symbols = casadi.SX.sym("x", 100)
    value = scalar(*casadi.vertsplit(symbols))
    in_casadi = casadi.Function("f", [symbols], [value, casadi.gradient(value, symbols)])
    tape, points = record(scalar, 100), np.random.default_rng(0).normal(size=(10_000, 100))

    figures = {}
    for name, X, a, b, repeats in [
        ("One point", points[0], jax.jit(in_jax), in_casadi, 3000),
        ("10,000 points", points, jax.jit(jax.vmap(in_jax)), in_casadi.map(10_000, "thread", 2), 5),
    ]:
        assert np.allclose(tape(X)[1], a(X)[1]) and np.allclose(tape(X)[1], np.array(b(X.T)[1]).T)
        on_device, matrix = jax.numpy.array(X), casadi.DM(X.T)  # each gets its own kind of array
        calls = (
            partial(tape, X),
            lambda a=a, x=on_device: jax.block_until_ready(a(x)),
            partial(b, matrix),
        )
        ours, *peers = race(*calls, repeats=repeats, rounds=7)
        figures[name] = [ours, *(peer / ours for peer in peers)]
    return figures


def measure():
    return {repr(job): training(job) for job in TUNED_ON + HELD_OUT} | rosenbrock()


def shown(seconds, *ratios):
    return duration(seconds), *("–" if np.isnan(x) else f"{x:.1f}" for x in ratios)


if __name__ == "__main__":
    figures = medians(measure, processes=3)
    for title, jobs in (("Networks tuned on", TUNED_ON), ("Networks not tuned on", HELD_OUT)):
        header(title, "Batch", "Per update", "× JAX", "× PyTorch", "× scikit-learn")
        for job in jobs:
            name = f"{'-'.join(map(str, job.sizes))}, {job.activation}, {job.optimizer}"
            row(name, job.batch, *shown(*figures[repr(job)]))
    header("Rosenbrock, 100 variables", "Retrograd", "× JAX", "× CasADi")
    for name in ("One point", "10,000 points"):
        row(name, *shown(*figures[name]))
