"""`fit` and `record` beside their peers: python benchmarks/tape.py [--jax-only]

Retrograd's time is the whole public call, with its checks and its recording.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from time import perf_counter

import numpy as np
from peers import Job, weights_of, with_jax, with_pytorch, with_scikit_learn
from timing import duration, header, race, row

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
]
HELD_OUT = [
    Job((16, 3, 2), "tanh", 1, 435, 100, "momentum", 0.001),
    Job((13, 10, 3), "relu", 1, 178, 200, "adam", 0.0001),
    Job((30, 12, 6, 1), "softplus", 10, 570, 300, "rmsprop", 0.0001),
    Job((4, 8, 3), "tanh", 8, 152, 1000, "adam", 0.001),
    Job((20, 50, 5), "sigmoid", 64, 3200, 150, "momentum"),
    Job((100, 64, 64, 4), "tanh", 128, 5120, 40, "adam", 0.0001),
]
OPTIMIZERS = nn.optim.OPTIMIZERS | {"momentum": partial(nn.SGD, momentum=0.9)}
ROUNDS = 5


def with_retrograd(job):
    models = [job.model() for _ in range(ROUNDS + 1)]
    loss = nn.softmax_cross_entropy if job.classifies else nn.squared_error

    def run():
        model = models.pop()
        optimizer = OPTIMIZERS[job.optimizer](model.parameters(), job.lr)
        nn.fit(
            model,
            *job.data,
            loss=loss,
            optimizer=optimizer,
            batch_size=job.batch,
            epochs=job.epochs,
            shuffle=False,
            progress=False,
        )
        return model

    return run


def training(title, jobs):
    header(title, "Batch", "Per update", "× JAX", "× PyTorch", "× scikit-learn", "Final loss")
    for job in jobs:
        ours, jax = with_retrograd(job), with_jax(job)
        final = job.loss(weights_of(ours()))
        assert np.isclose(job.loss(jax()), final, rtol=1e-6)
        seconds, peer = race(ours, jax, rounds=ROUNDS)
        ratios = [f"{peer / seconds:.1f}"]
        for make in (with_pytorch, with_scikit_learn):
            if run := "--jax-only" not in sys.argv and make(job):
                start, weights = perf_counter(), run()
                ratios.append(f"{(perf_counter() - start) / seconds:.1f}")
                assert np.isclose(job.loss(weights), final, rtol=1e-6)
            else:
                ratios.append("–")
        name = f"{'-'.join(map(str, job.sizes))}, {job.activation}, {job.optimizer}"
        row(
            name,
            job.batch,
            duration(seconds * job.batch / job.rows / job.epochs),
            *ratios,
            f"{final:.6g}",
        )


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

    header("Rosenbrock, 100 variables", "Retrograd", "× JAX", "× CasADi")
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
        row(name, duration(ours), *(f"{peer / ours:.1f}" for peer in peers))


IRIS = "from sklearn.datasets import load_iris\nX, y = load_iris(return_X_y=True)\n"
OUR_SCRIPT = IRIS + "import nn\nnn.fit(nn.MLP(4, [8, 3]), X, y, batch_size=10, epochs=200)"
PYTORCH_SCRIPT = (
    IRIS
    + """
import torch
X, y, nn = torch.tensor(X), torch.tensor(y), torch.nn
model = nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 3)).double()
optimizer = torch.optim.Adam(model.parameters(), 0.01, fused=True)
for _ in range(200):
    for rows in torch.randperm(150).split(10):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(X[rows]), y[rows]).backward()
        optimizer.step()
"""
)


def new_process():
    with tempfile.TemporaryDirectory() as empty:
        settings = os.environ | {"RETROGRAD_CACHE": empty}
        ours, theirs = (
            partial(subprocess.run, [sys.executable, "-c", s], env=settings, check=True)
            for s in (OUR_SCRIPT, PYTORCH_SCRIPT)
        )
        (first,), (later, pytorch) = race(ours, rounds=1), race(ours, theirs, rounds=3)
    header("A new process that trains on Iris", "Time", "× PyTorch")
    for name, seconds in (
        ("The very first run, which compiles the kernel", first),
        ("Later runs", later),
    ):
        row(name, duration(seconds), f"{pytorch / seconds:.1f}")


if __name__ == "__main__":
    training("Networks tuned on", TUNED_ON)
    training("Networks not tuned on", HELD_OUT)
    rosenbrock()
    new_process()
