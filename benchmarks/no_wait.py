"""A first run, and the tape with no compiler: python benchmarks/no_wait.py"""

import os
import subprocess
import sys
import tempfile
from functools import partial

import numpy as np
from timing import duration, header, medians, race, row

import nn

COMMAND = "from nn.app.cli import main; main()"
PYTORCH_SCRIPT = """
import torch
from sklearn.datasets import load_iris
X, y = map(torch.tensor, load_iris(return_X_y=True))
nn = torch.nn
model = nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 3)).double()
optimizer = torch.optim.Adam(model.parameters(), 0.01, fused=True)
for _ in range(200):
    for rows in torch.randperm(150).split(10):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(X[rows]), y[rows]).backward()
        optimizer.step()
"""
OUR_SCRIPT = """
import nn
from sklearn.datasets import load_iris
nn.fit(nn.MLP(4, [8, 3]), *load_iris(return_X_y=True), batch_size=10, epochs=200)
"""
OURS = {
    "The same script, with `fit`": [OUR_SCRIPT],
    "`retrograd train iris`": [COMMAND, "train", "iris"],
    "`retrograd demo`": [COMMAND, "demo"],
}

# Sizes, batch and optimiser. The first is the lab's.
NETWORKS = [
    ((2, 4, 2, 1), 10, nn.SGD),
    ((2, 4, 2, 1), 1, nn.SGD),
    ((4, 8, 3), 1, nn.Adam),
    ((4, 8, 3), 10, nn.Adam),
    ((2, 16, 16, 1), 32, nn.Adam),
    ((64, 32, 10), 1, nn.SGD),
    ((64, 32, 10), 32, nn.Adam),
]


def new_processes():
    def run(folder, *arguments):
        settings = os.environ | {"RETROGRAD_CACHE": folder, "BROWSER": "true"}
        command = [sys.executable, "-c", *arguments]
        subprocess.run(command, cwd=folder, env=settings, check=True, capture_output=True)

    figures = {}
    with tempfile.TemporaryDirectory() as folder:
        (pytorch,) = race(partial(run, folder, PYTORCH_SCRIPT), rounds=1)
    for name, arguments in OURS.items():
        with tempfile.TemporaryDirectory() as empty:
            first, later = race(*[partial(run, empty, *arguments)] * 2, rounds=1)
        figures[name] = [first, pytorch / first, later, pytorch / later]
    return figures


def without_a_compiler():
    sys.modules["llvmlite"] = None
    figures, rng = {}, np.random.default_rng(0)
    for sizes, batch, optimizer in NETWORKS:
        X, y = rng.normal(size=(320, sizes[0])), rng.integers(0, 2, 320)

        def fit(engine, epochs, X=X, y=y, sizes=sizes, batch=batch, optimizer=optimizer):
            model = nn.MLP(sizes[0], sizes[1:], seed=0)
            settings = {"optimizer": optimizer(model.parameters(), 0.01), "batch_size": batch}
            nn.fit(model, X, y, epochs=epochs, engine=engine, progress=False, **settings)

        fit("tape", 1)
        tape, eager = race(partial(fit, "tape", 30), partial(fit, "eager", 1), rounds=1)
        name = f"{'-'.join(map(str, sizes))}, {optimizer.__name__}"
        figures[name, batch] = [tape / 30 * batch / len(X), 30 * eager / tape]
    return figures


if __name__ == "__main__":
    header("A new process", "With an empty cache", "× PyTorch's script", "Later", "× PyTorch's")
    for name, (first, lead, later, later_lead) in medians(new_processes, processes=3).items():
        row(name, duration(first), f"{lead:.1f}", duration(later), f"{later_lead:.1f}")
    header("With no compiler", "Batch", "Per update", "× eager")
    for key, (seconds, ratio) in medians(without_a_compiler, processes=3).items():
        row(*key, duration(seconds), f"{ratio:.1f}")
