"""The tape against the eager engine, which is itself checked against mpmath."""

import math
import random
import signal
import sys
import tracemalloc
from dataclasses import dataclass
from itertools import count
from typing import ClassVar

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import OURS, points, programs, run
from pytest import approx

from autograd import (
    NotRecordableError,
    UndefinedError,
    Value,
    dot,
    grad,
    jacobian,
    log,
    ops,
    primitive,
    record,
    sqrt,
)
from autograd.tape import back_ends
from autograd.tape.native import compiler
from autograd.tape.native.on_processor import NativeMachine
from autograd.tape.on_arrays import ArrayMachine
from autograd.tape.on_floats import FloatMachine
from autograd.tape.replay import Tape
from nn import (
    MLP,
    SGD,
    DivergenceError,
    Layer,
    LinearDecay,
    Module,
    fit,
    predict,
    softmax_cross_entropy,
)
from nn.activations import ELEMENTWISE
from nn.losses import LOSSES
from nn.optim import OPTIMIZERS
from nn.training.eager import EagerTrainer

X = np.random.default_rng(0).normal(size=(23, 3))
CLASSES = np.arange(23) % 3


@pytest.fixture
def no_fallback(monkeypatch):
    """A tape that handed its work to the eager engine would agree with it trivially."""
    monkeypatch.setattr(Tape, "_eager", None)
    monkeypatch.setattr("nn.training.taped.EagerTrainer", None)


@pytest.fixture(params=[NativeMachine, ArrayMachine, FloatMachine])
def any_machine(request, monkeypatch):
    monkeypatch.setattr(back_ends, "compiled", lambda: request.param)


@settings(max_examples=100)
@given(programs, points)
def test_random_graphs(no_fallback, program, point):
    def f(*xs):
        return run(program, OURS, *xs)

    tape, rows = record(f, len(point)), np.array(point) * np.linspace(0.2, 1, 5)[:, None]
    values, gradients = tape(rows)
    for row, value, gradient in [*zip(rows, values, gradients, strict=True), (point, *tape(point))]:
        assert [value, *gradient] == approx([f(*row), *jacobian(f)(*row)[0]], rel=1e-10, abs=1e-12)


def test_many_like_terms_and_derivatives_of_derivatives(no_fallback):
    def f(*x):
        return sum(100 * (x[i + 1] - x[i] ** 2) ** 2 + (1 - x[i * 7 % 30]) ** 2 for i in range(29))

    rows = np.random.default_rng(0).normal(size=(3001, 30))
    values, gradients = record(f, 30)(rows)
    for i in (0, 1500, 3000):
        assert (values[i], gradients[i]) == (approx(f(*rows[i])), approx(grad(f)(*rows[i])))
    assert record(grad(lambda x: x**5), 1)([2])[1] == approx([160])


def test_a_tape_reads_the_weights_as_they_now_are(no_fallback):
    model = MLP(2, [3, 1], seed=0)
    tape = record(lambda *x: model(x), 2)
    tape([1, 2])
    model.parameters()[0].data += 1
    assert tape([1, 2])[0] == approx(model([1, 2]).data)


def test_a_tape_that_is_called_while_another_is_recorded(no_fallback):
    w = Value(2.0)
    square, weighted = record(lambda x: x * x, 1), record(lambda x: w * x, 1)
    square([5]), weighted([5])
    assert record(lambda x: x * square([3])[0], 1)([2])[0] == 18
    with pytest.raises(NotRecordableError):
        record(lambda x: x * weighted([3])[0], 1)


def test_a_deep_graph_of_many_mixtures_is_not_compiled_piece_by_piece(no_fallback):
    def f(*xs):
        rng = random.Random(0)
        for _ in range(1500):
            xs = list(map(rng.choice([ops.sin, ops.cos, ops.atan]), xs))
        return ops.total(*xs)

    before = compiler.routine.cache_info().currsize
    assert record(f, 2)([0.3, 0.4])[0] == approx(f(0.3, 0.4))
    assert compiler.routine.cache_info().currsize < before + 30


def same_training(make, Y, optimizer=lambda ps: SGD(ps, 0.05), **options):
    outcomes = []
    for engine in ("eager", "tape"):
        model = make()
        descent = optimizer(model.parameters())
        settings = {"batch_size": 5, "epochs": 3, "validation": (X[:7], Y[:7])} | options
        for _ in range(2):  # the second run carries on from the optimiser's state
            history = fit(model, X, Y, optimizer=descent, engine=engine, **settings)
        weights = [p.data for p in model.parameters()]
        outcomes.append(
            [*history, *history.validation, *weights, *predict(model, X, engine=engine).flat]
        )
    assert outcomes[1] == approx(outcomes[0], rel=1e-10, abs=1e-11)


@settings(max_examples=40)
@given(
    hidden=st.lists(st.integers(1, 5), max_size=2),
    activation=st.sampled_from(list(ELEMENTWISE)),
    loss=st.sampled_from(
        ["squared_error", "cross_entropy", "softmax_cross_entropy", "binary_cross_entropy"]
    ),
    optimizer=st.sampled_from(list(OPTIMIZERS)),
    lr=st.sampled_from([0.01, LinearDecay(0.02, 0.001, 9), lambda t: 0.02 / (1 + t)]),
    decay=st.sampled_from([0, 0.01]),
    batch_size=st.sampled_from([1, 5, None]),
    bias=st.booleans(),
)
def test_whole_training_runs(
    no_fallback, hidden, activation, loss, optimizer, lr, decay, batch_size, bias
):
    output = {"cross_entropy": "softmax", "binary_cross_entropy": "sigmoid"}.get(loss)
    same_training(
        lambda: MLP(3, [*hidden, 3], activation, output, bias=bias, seed=1),
        CLASSES,
        lambda ps: OPTIMIZERS[optimizer](ps, lr, weight_decay=decay),
        loss=LOSSES[loss],
        batch_size=batch_size,
    )


class Tied(Module):
    """A layer used twice, weights shared between sums, and a weight on its own."""

    def __init__(self):
        self.layer, self.gain = Layer(3, 3, seed=0), Value(0.5)
        self.filter = [Value(0.3), Value(-0.2)]

    def __call__(self, x):
        h = self.layer(self.layer(x))
        return (
            self.gain * dot(self.filter, h[:2])
            + dot(h[1:], self.filter[::-1])
            + x[0] * self.gain**2
        )

    def parameters(self):
        return [self.gain, *self.layer.parameters(), *self.filter]


def test_a_users_own_model_loss_and_frozen_weights(no_fallback):
    same_training(
        Tied, X[:, 1], lambda ps: SGD(ps, 0.05, momentum=0.9), loss=lambda p, y: abs(p - y)
    )
    same_training(Tied, np.sign(X[:, 1]), lambda ps: SGD(ps[:6], 0.05), loss=LOSSES["hinge"])
    same_training(
        lambda: MLP(3, [4, 3], seed=0),
        CLASSES,
        lambda ps: SGD(ps[16:]),
        loss=lambda u, y: 2 * softmax_cross_entropy(u, y),
    )


@pytest.mark.parametrize(
    "own",
    [
        primitive("soft", lambda x: x / sqrt(1 + x * x), lambda x, y: (1 + x * x) ** -1.5),
        primitive("atan", math.atan, lambda x, y: 1 / (1 + x * x)),
        primitive(
            "elu", lambda x: x if x > 0 else math.expm1(x), lambda x, y: 1 if x > 0 else y + 1
        ),
        primitive("wrong on purpose", lambda x: x * x / 4, lambda x, y: 0.5),
    ],
    ids=str,
)
def test_a_users_primitive(no_fallback, own):
    same_training(lambda: MLP(3, [4, 1], own, seed=0), X[:, 0])


def swallowed(x):
    try:
        return x * x.data
    except TypeError:
        return x


@pytest.mark.parametrize(
    "f",
    [
        lambda x: x if x > 0 else -x,
        lambda x: x * x.data,
        lambda x: max(x, 0),
        lambda x: x if x else x + 1,
        lambda x: x if x == 0 else 2 * x,
        lambda x, w=Value(2.0): x * w.data,  # noqa: B008
        lambda x: x * random.random(),
        lambda x: x * np.random.default_rng().normal(),
        swallowed,
    ],
)
def test_what_cannot_be_replayed_is_refused_or_run_eagerly(f, monkeypatch):
    with pytest.raises(NotRecordableError, match="cannot be replayed"):
        record(f, 1)
    with pytest.raises(NotRecordableError, match="cannot be replayed"):
        fit(MLP(3, [2, 1], f), X, X[:, 0], engine="tape")
    monkeypatch.setattr(sys.modules["nn.training.engines"], "TAPE_PAYS_AFTER", 0)
    assert len(fit(MLP(3, [2, 1], f), X, X[:, 0], epochs=1)) == 1


def test_auto_takes_the_tape_for_long_work(monkeypatch):
    monkeypatch.delattr(EagerTrainer, "train")
    assert fit(MLP(3, [4, 3], seed=0), X, CLASSES, epochs=2000)[-1] < 0.3


@pytest.mark.parametrize(
    ("f", "x"),
    [
        (lambda x: log(x).relu(), -1),
        (sqrt, 0),
        (lambda x: 1 / x.exp(), 1000),
        (lambda x: (x * x).tanh(), 1e200),
        (primitive("acos", math.acos, lambda x, y: -1 / math.sin(y)), 2),
        (primitive("floored", lambda x: ops.maximum(log(x), x), lambda x, y: 1), -1),
    ],
)
def test_undefined_values_give_the_eager_error(any_machine, f, x):
    with pytest.raises(UndefinedError) as eager:
        grad(f)(x)
    for where in ([x], [[0.5]] * 200 + [[x]]):
        with pytest.raises(UndefinedError) as taped:
            record(f, 1)(where)
        assert str(taped.value) == str(eager.value)


def test_divergence_in_the_middle_of_an_epoch(any_machine):
    outcomes = []
    for engine in ("eager", "tape"):
        model = MLP(3, [1], seed=0)
        with pytest.raises(DivergenceError) as caught:
            fit(
                model,
                X,
                X[:, 0],
                optimizer=SGD(model.parameters(), 50, 0.5),
                batch_size=2,
                engine=engine,
            )
        outcomes.append((str(caught.value), [p.data for p in model.parameters()]))
    assert outcomes[1] == (outcomes[0][0], approx(outcomes[0][1], rel=1e-10))


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGALRM")
def test_ctrl_c_stops_a_long_run_and_keeps_its_weights():
    model = MLP(3, [8, 3], seed=0)
    first = fit(model, X, CLASSES, epochs=1, engine="tape")[0]
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 1)
            fit(model, np.tile(X, (5000, 1)), np.tile(CLASSES, 5000), epochs=10**6)
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert fit(model, X, CLASSES, epochs=1)[0] < first / 2


def test_memory_beyond_the_data_does_not_grow():
    def peak(rows, epochs):
        data, labels = np.ones((rows, 50)), np.arange(rows) % 3
        tracemalloc.start()
        fit(MLP(50, [8, 3]), data, labels, epochs=epochs, batch_size=10, engine="tape")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(10, 1)
    small = peak(2000, 2)
    assert peak(2000, 200) < small + 100_000
    assert peak(100_000, 2) < small + 100_000 * 60  # the shuffle and the targets, as floats


def test_a_primitive_need_only_work_on_the_numbers_it_meets():
    square = primitive("square", lambda x: {2.0: 4.0, 3.0: 9.0}[x], lambda x, y: (2 * x,))
    value, gradient = record(square, 1)([3])
    assert (value, gradient.tolist()) == (9, [6])


LAST_SEEN, ALL_SEEN = 0.0, []


def test_a_refused_recording_leaves_classes_globals_and_slots_as_they_were():
    @dataclass(slots=True)
    class Remembering:
        seen: list
        mean: ClassVar = 0.0
        by_count: ClassVar = {}

        def __call__(self, x):
            global LAST_SEEN
            type(self).mean = type(self).latest = LAST_SEEN = 0.9 * self.mean + 0.1 * x
            self.by_count[len(self.seen)] = x
            self.seen.append(x)
            ALL_SEEN.append(x)
            return x - self.mean

    f = Remembering([])
    with pytest.raises(NotRecordableError, match="remembers"):
        record(f, 1)
    assert (f.seen, f.by_count, ALL_SEEN) == ([], {}, []) and not hasattr(f, "latest")
    assert type(f.mean) is type(LAST_SEEN) is float


def test_eager_prediction_shows_a_model_each_row_once():
    calls = count(1)
    assert predict(lambda x: next(calls) * x[0], [[1], [1], [1]]).tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "change",
    [
        lambda model, optimizer: setattr(model.layers[0], "activation", "relu"),
        lambda model, optimizer: model.layers[1].neurons[0].w.reverse(),
        lambda model, optimizer: model.layers[0].neurons.reverse(),
        lambda model, optimizer: setattr(model.layers[1].neurons[0], "b", Value(0.3)),
        lambda model, optimizer: setattr(optimizer, "beta1", optimizer.beta1 / 2),
        lambda model, optimizer: setattr(
            optimizer, "lr", LinearDecay(0.1, 0, optimizer.updates * 3)
        ),
        lambda model, optimizer: setattr(optimizer, "updates", 2),
        lambda model, optimizer: optimizer.memory.fill(0),
    ],
)
def test_any_change_to_the_librarys_own_objects_between_epochs(no_fallback, change):
    def losses(engine):
        model = MLP(3, [4, 3], seed=0)
        optimizer = OPTIMIZERS["adam"](model.parameters())
        settings = {"optimizer": optimizer, "batch_size": 5, "epochs": 4, "engine": engine}
        return fit(model, X, CLASSES, on_epoch=lambda _: change(model, optimizer), **settings)

    assert losses("tape") == approx(losses("eager"), rel=1e-10)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGALRM")
def test_ctrl_c_in_machine_code_that_calls_python():
    model = MLP(3, [64, 64, 1], seed=0)
    atan = primitive("atan", math.atan, lambda x, y: 1 / (1 + x * x))
    tape, rows = record(lambda *x: atan(model(x)), 3), np.tile(X, (500, 1))
    values, _ = tape(rows)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for _ in range(10):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, 0.01)
                for _ in range(100):
                    tape(rows)
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert (tape(rows)[0] == values).all()


class Mode:
    pass


def swish(x, slope=1.0):
    return x * ops.sigmoid(slope * x)


DOUBLE = Mode()


def test_a_method_still_knows_the_functions_and_markers_that_its_object_holds(no_fallback):
    class Gated:
        def __init__(self):
            self.activation, self.mode = swish, DOUBLE

        def __call__(self, x):
            self.mode.latest = x
            return (2 if self.mode is DOUBLE else 1) * {swish: 3}.get(self.activation, 1) * x

    assert record(Gated(), 1)([1])[0] == 6
    assert vars(DOUBLE) == {}
