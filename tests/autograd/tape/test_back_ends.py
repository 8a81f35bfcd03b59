"""Each back end against the eager engine, on random graphs with shared weights."""

import math
import os
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache

import numpy as np
import pytest
from pytest import approx

from autograd import (
    UndefinedError,
    Value,
    dot,
    grad,
    jacobian,
    logsumexp,
    ops,
    primitive,
    record,
    softmax,
)
from autograd.tape import back_ends
from autograd.tape.lower import lower
from autograd.tape.native import compiler, partner
from autograd.tape.native.on_processor import NativeMachine
from autograd.tape.on_arrays import ArrayMachine
from autograd.tape.on_floats import FloatMachine
from autograd.tape.placeholder import pick
from autograd.tape.program import Outer, Product, Spread
from autograd.tape.replay import Outputs, Tape
from autograd.tape.trace import trace
from nn import MLP, SGD, Adam, Module, fit, predict, squared_error
from nn.training.eager import Task
from nn.training.taped import TapeTrainer

MACHINES = {
    "native": NativeMachine,
    "wide registers": NativeMachine,
    "arrays": ArrayMachine,
    "floats": FloatMachine,
}
ON_FLOATS = primitive("erf", math.erf, lambda x, y: 2 / math.pi**0.5 * math.exp(-x * x))


@pytest.fixture(params=MACHINES)
def back_end(request, monkeypatch):
    """One back end does all the work. If it handed any to the eager engine, they would agree."""
    monkeypatch.setattr(back_ends, "compiled", lambda: MACHINES[request.param])
    monkeypatch.setattr(compiler, "WIDEST", 8 if request.param == "wide registers" else 4)
    monkeypatch.setattr(Tape, "_eager", None)
    monkeypatch.setattr("nn.training.taped.EagerTrainer", None)
    monkeypatch.setattr("nn.training.taped.numbers", None)
    return request.param


class Tangle(Module):
    """Random steps from vectors to vectors, written in every style, on a small stock of weights."""

    def __init__(self, seed):
        self.seed, rng = seed, random.Random(seed)
        self.size = rng.choice([1, 2, 3, 5, 9])
        self.matrices = [
            [[Value(rng.gauss(0, 0.5)) for _ in range(self.size + 1)] for _ in range(height)]
            for height in (self.size, rng.choice([1, 2, 6, 13]))
        ]

    def parameters(self):
        return [w for matrix in self.matrices for row in matrix for w in row]

    def __call__(self, x):
        rng, n = random.Random(self.seed), self.size
        vectors = [[x[(i + k) % len(x)] for i in range(n)] for k in (0, 2)]
        for _ in range(rng.randint(2, 9)):
            step = rng.choice([self.layer] * 4 + [self.part, self.mixed, self.attend, self.apart])
            made = step(rng, rng.choice(vectors), rng.choice(vectors))
            vectors.append([made[i % len(made)] for i in range(n)])
            vectors += [made[-n:]] if len(made) > n else []
        penalty = sum(w * w for w in self.parameters()) / 100 if self.seed % 7 == 2 else 0
        return sum(ops.tanh(v) for vector in vectors[2:] for v in vector) / len(vectors) + penalty

    def layer(self, rng, a, b):
        write = rng.choice(
            [
                lambda w, c: dot(w, a, c),
                lambda w, c: dot(a, w),
                lambda w, c: dot(w, a) + c,
                lambda w, c: dot(w, a) + dot(w, b) + c,
                lambda w, c: sum((v * u for v, u in zip(w, a, strict=True)), c),
                lambda w, c: sum(u * v for v, u in zip(w, a, strict=True)) + c + b[0],
                lambda w, c: dot(w, a, self.matrices[0][0][-1]) + a[0] * b[-1],
            ]
        )
        squash = rng.choice([ops.tanh, ops.sigmoid, ops.softplus, ops.identity, ON_FLOATS])
        return [squash(write(row[:-1], row[-1])) for row in rng.choice(self.matrices)]

    def part(self, rng, a, b):
        places = rng.sample(range(self.size), rng.randint(1, self.size))
        rows = rng.choice(self.matrices)[: rng.randint(1, 13)]
        return [dot([row[k] for k in places], [a[k] for k in places], row[-1]) for row in rows]

    def mixed(self, rng, a, b):
        stock = [*self.parameters(), *a, *b, 0.5]
        return [ops.sin(dot(rng.choices(stock, k=3), rng.choices(stock, k=3))) for _ in a]

    def attend(self, rng, a, b):
        return [dot(softmax([u * v for v in b[:i]]), a[:i]) for i, u in enumerate(a, 1)]

    def apart(self, rng, a, b):
        combine = rng.choice(
            [
                lambda u, v, w: w * u + v,
                lambda u, v, w: w * u + u * v + self.matrices[1][0][0] * v,
                lambda u, v, w: u / (2 + v * v) - w**2,
                lambda u, v, w: ops.maximum(u, w) + ops.relu(v),
                lambda u, v, w: logsumexp([u, v, w, 1.0]),
            ]
        )
        return list(map(combine, a, b[::-1], self.matrices[0][0]))


@cache
def on_eager(training, *arguments):
    return training("eager", *arguments)


def tangled(engine, seed):
    rng, model, batch = np.random.default_rng(seed), Tangle(seed), [1, 3, 1, 10, 1, 70][seed % 6]
    X, Y = rng.normal(size=(batch + 3, 5)), rng.normal(size=batch + 3)
    trained = model.parameters()[: None if seed % 5 else model.size * (model.size + 1) + 2]
    optimizer = SGD(trained, 0.05, 0.5) if seed % 4 else Adam(trained, eps=1e-3)
    settings = {"batch_size": batch, "epochs": 1, "reduction": "sum" if seed % 12 == 3 else "mean"}
    history = fit(model, X, Y, optimizer=optimizer, engine=engine, **settings)
    weights = [p.data for p in model.parameters()]
    return [*history, *weights, *optimizer.memory.flat, *predict(model, X[:5], engine=engine)]


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 18))))
def test_training_on_random_graphs_with_shared_weights(back_end, seed):
    assert tangled("tape", seed) == approx(on_eager(tangled, seed), rel=1e-10, abs=1e-12)


def loss_of(model):
    return lambda x, y: squared_error(model(x), y[0])


@pytest.mark.parametrize("seed", range(24, 29))
def test_gradients_of_random_graphs(back_end, seed):
    model, X = Tangle(seed), np.random.default_rng(seed).normal(size=(6, 5))
    tape = record(lambda *x: model(x), 5)
    for x, value, gradient in [*zip(X, *tape(X), strict=True), (X[0], *tape(X[0]))]:
        inputs = list(map(Value, x))
        (y := model(inputs)).backward()
        assert [value, *gradient] == approx([y.data, *(v.grad for v in inputs)], 1e-10, 1e-12)


def layered(engine, sizes, batch):
    model = MLP(sizes[0], sizes[1:], seed=0)
    X = np.random.default_rng(0).normal(size=(batch + 1, sizes[0]))
    settings = {"optimizer": SGD(model.parameters(), 0.01), "batch_size": batch, "epochs": 1}
    fit(model, X, X[:, : sizes[-1]], engine=engine, **settings)
    return [p.data for p in model.parameters()]


@pytest.mark.parametrize("batch", [1, 40])
@pytest.mark.parametrize("sizes", [(131, 7, 2), (3, 141, 13, 1)])
def test_layers_larger_than_any_tile(back_end, sizes, batch):
    expected = on_eager(layered, sizes, batch)
    np.testing.assert_allclose(layered("tape", sizes, batch), expected, rtol=1e-10, atol=1e-13)


@pytest.mark.parametrize("batch", [37, 200])
def test_the_numbers_do_not_depend_on_a_second_thread(monkeypatch, batch):
    monkeypatch.setattr(partner, "LONGEST_REST", 0)
    X = np.random.default_rng(0).normal(size=(210, 40))

    def trained(cores, engine, epochs):
        monkeypatch.setattr(partner, "CORES", cores)
        model = MLP(40, [40, 3], seed=0)
        history = fit(model, X, X[:, :3], batch_size=batch, epochs=epochs, engine=engine)
        return [
            *history,
            *(p.data for p in model.parameters()),
            *model.predict(X, engine=engine).flat,
        ]

    visits = []
    monkeypatch.setattr(partner, "threads", lambda real=partner.threads: visits.append(1) or real())
    assert trained(1, "tape", 300) == trained(2, "tape", 300) and visits
    assert trained(2, "tape", 1) == approx(trained(1, "eager", 1), rel=1e-9, abs=1e-11)


def test_a_trainer_that_is_kept_between_bursts(back_end):
    model, X = MLP(2, [4, 1], seed=0), np.random.default_rng(0).normal(size=(9, 2))
    optimizer, Y = SGD(model.parameters(), 0.1), X[:, :1] * X[:, 1:]
    trainer = TapeTrainer(Task(model, None, loss_of(model), optimizer, X, Y, 1, True, True))
    hidden = Outputs(lambda *x: model.layers[0](x), 2)
    for _ in range(2):
        trainer.train(np.arange(9))
        trainer.publish()
        model.parameters()[0].data += 0.5
        trainer.refresh()
        loss = sum(map(loss_of(model), X.tolist(), Y.tolist())) / 9
        assert trainer.mean_loss(X, Y) == approx(loss.data)
        assert hidden(X) == approx(np.array([[h.data for h in model.layers[0](x)] for x in X]))


@cache
def over_its_whole_range(op):
    """A function, and the points, values and gradients where the eager engine has them."""
    shapes = {ops.power: lambda x: x**-1.5 + x**0.3, ops.exponential: lambda x: 2**x}
    f, n = shapes.get(op, op), 1 if op in shapes else op.arity or 3
    rng, rows, expected = np.random.default_rng(0), [], []
    for row in (rng.choice([-1, 1], (400, n)) * 10 ** rng.uniform(-12, 2.8, (400, n))).tolist():
        with suppress(UndefinedError):
            expected.append([f(*map(Value, row)).data, *jacobian(f)(*row)[0]])
            rows.append(row)
    return f, rows, expected


@pytest.mark.parametrize("op", ops.TABLE, ids=str)
def test_every_operation_over_its_whole_range(back_end, op):
    f, rows, expected = over_its_whole_range(op)
    found = np.column_stack(record(f, len(rows[0]))(rows))
    np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-300)


class Letters(Module):
    def __init__(self):
        self.table = [[Value(0.1 * i - 0.2 * j) for j in range(3)] for i in range(5)]

    def __call__(self, x):
        gain = pick([row[0] for row in self.table], x[1])
        return gain * dot(pick(self.table, x[0]), pick(self.table, x[1]))

    def parameters(self):
        return [w for row in self.table for w in row]


@pytest.mark.parametrize("batch", [1, 5])
def test_picking_an_embedding_by_an_inputs_number(back_end, batch):
    X, outcomes = np.random.default_rng(0).integers(0, 4, (12, 2)), []
    for engine in ("eager", "tape"):
        model = Letters()
        fit(model, X, X[:, 0] % 2, batch_size=batch, epochs=2, engine=engine)
        outcomes.append([p.data for p in model.parameters()])
    assert outcomes[1] == approx(outcomes[0], rel=1e-10)
    assert outcomes[1][-3:] == [p.data for p in Letters().table[4]]  # never picked


@pytest.mark.parametrize("engine", ["eager", "tape"])
@pytest.mark.parametrize("letter", [5, -1, 0.5])
def test_picking_what_is_not_there(engine, letter):
    with pytest.raises(ValueError, match=f"5 entries, numbered from 0, .* no entry {letter}"):
        fit(Letters(), [[0, 1]] * 40 + [[letter, 1]], [0] * 41, epochs=1, engine=engine)


def test_an_operation_that_a_student_adds_to_the_table(back_end):
    erf = ops.Op("erf", "erf", math.erf, lambda x, y: (2 / math.pi**0.5 * ops.exp(-x * x),))
    elu = ops.Op("elu", "elu", lambda x: x if x > 0 else math.expm1(x), lambda x, y: (1.0,))

    def f(x, y):
        return erf(x) * elu(y) + elu(x)

    points = [[0.3, -1.0], [-50.0, 2.0], [-1e-9, -1e-9], [1.0, 60.0]]
    for point, value, gradient in zip(points, *record(f, 2)(points), strict=True):
        assert [value, *gradient] == approx([f(*point), *grad(f)(*point)], rel=1e-12)


@pytest.mark.parametrize(
    "write",
    [
        dot,
        lambda w, x, b: dot(x, w) + b,
        lambda w, x, b: sum((u * v for u, v in zip(w, x, strict=True)), b),
        lambda w, x, b: sum(v * u for u, v in zip(w, x, strict=True)) + b,
    ],
)
def test_filters_are_one_product_however_they_are_written(write):
    filters = [[Value(0.1) for _ in range(4)] for _ in range(2)]

    def convolve(*x):
        patches = [x[i : i + 3] for i in range(7)]  # the last is cut short by the edge
        sums = [write(f[: len(patch)], patch, f[3]) for f in filters for patch in patches]
        return ops.total(*map(ops.tanh, sums))

    program = lower(trace(convolve, 8), trained=[w for f in filters for w in f])
    kinds = list(map(type, program.instructions))
    assert (kinds.count(Product), kinds.count(Outer), kinds.count(Spread)) == (1, 1, 0)


def test_a_penalty_on_the_weights_leaves_the_layers_as_matrices():
    model = MLP(6, [5, 2], seed=0)
    weights = model.parameters()
    graph = trace(lambda *x: sum(model(x)) + sum(w * w for w in weights), 6)
    found = [x.matrix for x in lower(graph, trained=weights).instructions if isinstance(x, Outer)]
    assert sorted((m.height, m.width) for m in found) == [(2, 6), (5, 7)]


def test_work_goes_on_when_no_thread_can_be_had(monkeypatch):
    X = np.random.default_rng(0).normal(size=(2000, 40))

    def trained():
        model = MLP(40, [40, 3], seed=0)
        fit(model, X, X[:, :3], batch_size=200, epochs=2, engine="tape")
        return model.predict(X, engine="tape").tolist()

    monkeypatch.setattr(partner, "CORES", 2)
    expected, closed = trained(), ThreadPoolExecutor()
    closed.shutdown()  # as every pool is once the main thread ends
    monkeypatch.setattr(partner, "threads", lambda: closed)
    assert trained() == expected
