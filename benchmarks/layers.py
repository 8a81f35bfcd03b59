"""Checking layers, beside torch.autograd.gradcheck: python benchmarks/layers.py [PART …]

The parts are speed, large, alarms and bugs. The layers and bugs are those that the tests use.
"""

import resource
import sys
import warnings
from collections import Counter
from pathlib import Path
from time import process_time

import numpy as np
from timing import duration, header, row

from autograd import check_layer, gradcheck

sys.path.append(str(Path(__file__).parents[1] / "tests" / "helpers"))
from student_layers import BUGS, SOURCES, arguments, deep_relu_network, layer

SIZES = {
    "dense": [[(4, 8), (8, 8), (8,)], [(16, 24), (24, 24), (24,)], [(36, 80), (80, 88), (88,)]],
    "batch norm": [[(8, 10), (10,), (10,)], [(23, 40), (40,), (40,)], [(98, 100), (100,), (100,)]],
    "convolution": [
        [(1, 2, 5, 5), (3, 2, 3, 3), (3,)],
        [(2, 4, 10, 10), (6, 4, 3, 3), (6,)],
        [(2, 32, 8, 8), (20, 32, 3, 3), (20,)],
    ],
    "attention": [[(6, 6)] * 3, [(18, 18)] * 3, [(52, 64)] * 3],
}
LARGE = {
    "dense": ([(80, 250), (250, 320), (320,)], "x.T @ dout", "x.T @ dout / len(x)"),
    "batch norm": ([(400, 250), (250,), (250,)], " - d.mean(axis=0)", ""),
    "convolution": ([(8, 12, 32, 32), (16, 12, 3, 3), (16,)], "K] += ", "K] = "),
}


def drawn(name, shapes):
    rng = np.random.default_rng(0)
    return [rng.normal(size=shape) for shape in shapes] + ([{}] if name == "batch norm" else [])


def timed(f, *args, **keywords):
    """The least CPU time of up to five calls, and the result."""
    times = []
    while len(times) < 5 and sum(times) < 0.5:
        start = process_time()
        result = f(*args, **keywords)
        times.append(process_time() - start)
    return min(times), result


def speed():
    import torch
    from torch.nn import functional

    torch.set_num_threads(1)
    torch.autograd.gradcheck(torch.sin, [torch.ones(1).double().requires_grad_()])  # warm up
    theirs = {
        "dense": lambda x, w, b: x @ w + b,
        "batch norm": lambda x, g, b: functional.batch_norm(x, None, None, g, b, training=True),
        "convolution": functional.conv2d,
        "attention": lambda q, k, v: (q @ k.T / q.shape[1] ** 0.5).softmax(1) @ v,
    }
    header("Layer", "Entries", "PyTorch", "Its fast mode", "Ours, same tensors", "Ours, in NumPy")
    for name, f in theirs.items():
        for shapes in SIZES[name]:
            given = drawn(name, shapes)
            tensors = [torch.tensor(a, requires_grad=True) for a in given[:3]]
            runs = [
                timed(torch.autograd.gradcheck, f, tensors),
                timed(torch.autograd.gradcheck, f, tensors, fast_mode=True),
                timed(check_layer, f, *tensors),
                timed(check_layer, *layer(name), *given),
            ]
            assert all(passed for _, passed in runs)
            slow, fast, *ours = (seconds for seconds, _ in runs)
            cells = [f"{duration(t)} ({slow / t:,.1f}×)" for t in ours]
            row(name, f"{sum(a.size for a in given[:3]):,}", duration(slow), duration(fast), *cells)


def large():
    header("Layer", "Entries", "Right", "With a bug", "Named", "Peak memory")
    for name, (shapes, old, new) in LARGE.items():
        given = drawn(name, shapes)
        runs = [timed(check_layer, *layer(name, *bug), *given) for bug in ((), (old, new))]
        cells = [f"{report.verdict}, {duration(seconds)}" for seconds, report in runs]
        peak = f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB"
        row(name, f"{sum(a.size for a in given[:3]):,}", *cells, runs[1][1].worst.cause, peak)


def as_function(name, given):
    """A NumPy layer as PyTorch's checker needs it: a custom Function, with fixed random numbers."""
    import torch

    forward, backward = layer(name)
    places = [i for i, x in enumerate(given) if getattr(x, "dtype", np.dtype(int)).kind == "f"]

    class Wrapped(torch.autograd.Function):
        @staticmethod
        def forward(ctx, *tensors):
            np.random.seed(0)
            own = dict(zip(places, (t.detach().numpy().copy() for t in tensors), strict=True))
            out, ctx.cache = forward(*(own.get(i, x) for i, x in enumerate(given)))
            return torch.tensor(out)

        @staticmethod
        def backward(ctx, dout):
            found = backward(dout.numpy(), ctx.cache)
            found = found if isinstance(found, tuple) else [found]
            return tuple(None if g is None else torch.tensor(g) for g in found)

    wanted = [not (name == "network" and i == 4) for i in places]  # its targets get no gradient
    tensors = [torch.tensor(given[i], requires_grad=w) for i, w in zip(places, wanted, strict=True)]
    return Wrapped.apply, tensors


def deep_in_torch(seed, dtype):
    import torch

    rng, params = np.random.default_rng(seed), deep_relu_network(seed, dtype=dtype)[1]
    x, y = torch.tensor(rng.normal(size=(4, 10)).astype(dtype)), rng.integers(10, size=4)

    def loss(*p):
        h = x @ p[0] + p[1]
        for w, b in zip(p[2::2], p[3::2], strict=True):
            h = h.relu() @ w + b
        return torch.nn.functional.cross_entropy(h, torch.tensor(y))

    return loss, [torch.tensor(a, requires_grad=True) for a in params.values()]


def alarms():
    import torch

    def theirs(f, tensors, fast):
        try:
            return torch.autograd.gradcheck(f, tensors, fast_mode=fast)
        except RuntimeError:
            return False

    def tally(title, cases, in_numpy):
        accused = [sum(not theirs(f, xs, fast) for f, xs in cases) for fast in (False, True)]
        ours = [Counter(r.verdict for r in rs) for rs in ((gradcheck(*c) for c in cases), in_numpy)]
        cells = [f"{c['wrong']} ({c.total() - c['wrong'] - c['correct']} undecided)" for c in ours]
        row(title, len(cases), *accused, *cells)

    header("Right, called wrong", "Cases", "PyTorch", "Its fast mode", "Ours, same", "Ours, NumPy")
    for dtype in (np.float64, np.float32):
        names = [name for name in SOURCES if not name.endswith("2")]
        given = [(name, arguments(name, seed, dtype)) for name in names for seed in range(2)]
        reports = (check_layer(*layer(name), *own) for name, own in given)
        tally(f"Layers, {dtype.__name__}", [as_function(*case) for case in given], reports)
        reports = (gradcheck(*deep_relu_network(seed, dtype=dtype)) for seed in range(4))
        tally(f"Deep ReLU, {dtype.__name__}", [deep_in_torch(s, dtype) for s in range(4)], reports)


def bugs(seeds=3):
    header("Type", "Right layers", "Correct", "Bugs", "Caught", "Named", "Misnamed")
    for dtype in (np.float64, np.float32):
        right = [
            bool(check_layer(*layer(name), *arguments(name, seed, dtype)))
            for name in SOURCES
            for seed in range(10)
        ]
        count = Counter()
        for name, old, new, cause in BUGS:
            for seed in range(seeds):
                report = check_layer(*layer(name, old, new), *arguments(name, seed, dtype))
                named = {finding.cause for finding in report.findings} - {""}
                count.update(
                    caught=int(report.verdict == "wrong"),
                    named=int(named == {cause}),
                    misnamed=int(not named <= {cause}),
                )
        row(dtype.__name__, len(right), sum(right), seeds * len(BUGS), *count.values())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in (large, bugs, speed, alarms):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
