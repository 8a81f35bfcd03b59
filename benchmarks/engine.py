"""The eager engine beside micrograd: python benchmarks/engine.py"""

import math
import random
import sys
import tracemalloc
from functools import partial

import micrograd.engine
import micrograd.nn
from timing import duration, header, medians, race, row

import autograd
import nn

sys.setrecursionlimit(100_000)  # micrograd's backward pass recurses


def expression(Value):
    a, b = Value(1.5), Value(-0.5)
    c = a * b + b**3
    d = (c - 2 * a).relu() + (a / b) ** 2
    f = (d * c + 1) / (a * a + 3) - b
    f.backward()
    return a.grad


def products(Value):
    """No constants, for which micrograd makes extra nodes: its best case."""
    a, b, c = Value(1.5), Value(-0.5), Value(2.0)
    f = (a * b + c) * (b * c + a) + a * c * (a + b + c)
    f.backward()
    return a.grad


def chain(Value, steps=2500):
    x = y = Value(0.5)
    for _ in range(steps):
        y = y * x + x
    y.backward()
    return x.grad


def network(model, Value, rows):
    loss = sum((model(list(map(Value, x))) - y) ** 2 for *x, y in rows) * 0.01
    model.zero_grad()
    loss.backward()
    return model.parameters()[0].grad


def peak_megabytes(run):
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


SHAPES = [(2, 16, 16, 1), (6, 20, 12, 1), (2, 4, 1), (64, 32, 1)]
KINDS = (autograd.Value, micrograd.engine.Value)


def networks(nin, *nouts):
    """The same network and examples for each library, with about 30,000 products in all."""
    ours, theirs = nn.MLP(nin, nouts, "relu", seed=0), micrograd.nn.MLP(nin, list(nouts))
    for p, q in zip(ours.parameters(), theirs.parameters(), strict=True):
        q.data = p.data
    rng, count = random.Random(0), min(100, 33_700 // len(ours.parameters()))
    rows = [[rng.uniform(-1, 1) for _ in range(nin + 1)] for _ in range(count)]
    return [partial(network, m, kind, rows) for m, kind in zip((ours, theirs), KINDS, strict=True)]


def measure():
    works = [
        ("A 14-operation expression", [partial(expression, kind) for kind in KINDS], 500),
        ("Sums and products only", [partial(products, kind) for kind in KINDS], 500),
        ("A chain of 5,000", [partial(chain, kind) for kind in KINDS], 3),
        *(("-".join(map(str, shape)), networks(*shape), 1) for shape in SHAPES),
    ]
    results = {}
    for name, pair, repeats in works:
        assert math.isclose(pair[0](), pair[1]())
        ours, theirs = race(*pair, repeats=repeats, rounds=3)
        results[name] = [ours, theirs, theirs / ours]
    return results


def main():
    header("Forward and backward", "Retrograd", "micrograd", "Ratio")
    for name, (ours, theirs, ratio) in medians(measure).items():
        row(name, duration(ours), duration(theirs), f"{ratio:.1f}×")
    a, b = map(peak_megabytes, networks(*SHAPES[0]))
    row("2-16-16-1, peak memory", f"{a:.1f} MB", f"{b:.1f} MB", f"{b / a:.1f}×")

    header("Nodes in a chain", "Time per node", "Memory per node")
    for nodes in (100_000, 1_000_000):
        run = partial(chain, autograd.Value, nodes // 2)
        row(
            f"{nodes:,}",
            duration(race(run, rounds=1)[0] / nodes),
            f"{peak_megabytes(run) * 1e6 / nodes:.0f} B",
        )


if __name__ == "__main__":
    main()
