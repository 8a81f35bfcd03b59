"""Code that a replay would get wrong runs eagerly by default, and the tape refuses it."""

import functools
import io
import itertools
import random
import sys
import threading
import types

import numpy as np
import pytest
from pytest import approx

import nn
from autograd import NotRecordableError, Value, grad, primitive, record
from nn import MLP, SGD, Adam, Layer, Module, Neuron, fit, squared_error
from nn.training import engines
from nn.training.choice_of_loss import for_labels

X = np.random.default_rng(0).integers(0, 3, (60, 2)).astype(float)
Y = X[:, 0] % 2


@pytest.fixture(autouse=True)
def any_work_is_worth_a_tape(monkeypatch):
    monkeypatch.setattr(engines, "TAPE_PAYS_AFTER", 0)


class Wrapped(Module):
    def __init__(self, inner):
        self.inner = inner

    def __call__(self, x):
        return self.inner(x)

    def parameters(self):
        return self.inner.parameters()


class Flipping(Wrapped):
    def __init__(self, inner, chance):
        self.inner, self.chance, self.rng = inner, chance, np.random.default_rng(1)

    def __call__(self, x):
        return self.inner(x[::-1] if self.rng.random() < self.chance else x)


class Centring(Wrapped):
    mean = 0.0

    def __call__(self, x):
        self.mean = 0.9 * self.mean + 0.1 * x[0]
        return self.inner([x[0] - self.mean, x[1]])


def coin_flip(model):
    return {"model": Flipping(model, 0.5)}


def rare_flip(model):
    return {"model": Flipping(model, 1e-4)}


def running_mean(model):
    return {"model": Centring(model)}


def warm_up(model):
    optimizer = Adam(model.parameters())

    def loss(p, y):
        return (p - y) ** 2 + min(1, optimizer.updates / 50) * p * p

    return {"loss": loss, "optimizer": optimizer}


def class_weights(model):
    return {"loss": lambda p, y: {1: 10.0}.get(y, 1.0) * (p - y) ** 2}


def equal_inputs(model):
    return {
        "model": lambda x: model(x) + (1.0 if x[0] == x[1] else 0.0),
        "optimizer": Adam(model.parameters()),
    }


def by_type(model):
    return {"loss": lambda p, y: (p - y) ** 2 * (2 if isinstance(y, float) else 1)}


def nosy_primitive(model):
    a = model.parameters()[-1]
    scaled = primitive("scaled", lambda x: x * (1 + a.data), lambda x, y: (1 + a.data,))
    return {"model": lambda x: scaled(model(x)), "optimizer": Adam(model.parameters())}


def own_step(model):
    class Own(nn.Optimizer):
        def step(self):
            for p in self.parameters:
                p.data -= 0.01 * p.grad

    return {"optimizer": Own(model.parameters(), 0.1)}


def with_rule(step):
    class Own(nn.Optimizer):
        def rule(self, w, g, rate):
            return (w - rate * step(self, g),)

    return lambda model: {"optimizer": Own(model.parameters(), 0.1)}


def counting_rule(model):
    class Own(nn.Optimizer):
        calls = 0

        def rule(self, w, g, rate):
            self.calls += 1
            return (w - (0 if self.calls % 1000 == 0 else rate) * g,)

    return {"optimizer": Own(model.parameters(), 0.1)}


def counting_in_a_closure(model):
    calls = itertools.count(1)
    return with_rule(lambda self, g: g if next(calls) % 1000 else -g)(model)


def counting_by_a_log(model):
    log = []
    return with_rule(lambda self, g: log.append(g) or (g if len(log) % 1000 else -g))(model)


def counting_model(model):
    class Tiring(Wrapped):
        calls = 0

        def __call__(self, x):
            type(self).calls += 1
            return self.inner(x) * (1 if self.calls % 150 else 2)

    return {"model": Tiring(model)}


def rate_from_the_count(model):
    optimizer = SGD(model.parameters(), lambda t: 0.1 / (1 + optimizer.updates))
    return {"optimizer": optimizer}


def loss_from_the_count(model):
    optimizer = Adam(model.parameters())
    return {
        "loss": lambda p, y: (p - y) ** 2 * (2 if optimizer.updates == 3 else 1),
        "optimizer": optimizer,
    }


def slope_by_type(model):
    """Its loss is right on the tape, and only its gradient is wrong."""
    same = primitive("same", lambda x: x, lambda x, y: 2.0 if isinstance(x, float) else 1.0)
    return {"loss": lambda p, y: (same(p) - y) ** 2, "optimizer": SGD(model.parameters())}


def annealed(model):
    penalty = [0.0]
    return {
        "loss": lambda p, y: (p - y) ** 2 + penalty[0] * p * p,
        "on_epoch": lambda history: penalty.insert(0, len(history)),
    }


def annealed_primitive(model):
    slope = [1.0]
    scaled = primitive("scaled", lambda x: slope[0] * x, lambda x, y: (slope[0],))
    return {
        "loss": lambda p, y: (scaled(p) - y) ** 2,
        "on_epoch": lambda history: slope.insert(0, 1 + len(history)),
    }


def activation_changed(model):
    return {"on_epoch": lambda _: setattr(model.layers[0], "activation", "relu")}


def weight_replaced(model):
    def freeze(_):
        weights = model.layers[0].neurons[0].w
        weights[0] = Value(weights[0].data)

    return {"on_epoch": freeze}


IMPURE = [
    coin_flip,
    rare_flip,
    running_mean,
    warm_up,
    class_weights,
    equal_inputs,
    by_type,
    nosy_primitive,
    own_step,
    with_rule(lambda self, g: g / (1 + self.updates)),
    with_rule(lambda self, g: -g if self.updates % 100 == 7 else g),
    with_rule(lambda self, g: g * (2 if getattr(self, "updates", 0) == 3 else 1)),
    with_rule(lambda self, g: g * (1 + self.parameters[0].data ** 2)),
    counting_rule,
    counting_in_a_closure,
    counting_by_a_log,
    counting_model,
    rate_from_the_count,
    loss_from_the_count,
    slope_by_type,
    with_rule(lambda self, g: g / np.sum(g * g) ** 0.5),
    with_rule(lambda self, g: g.clip(-0.1, 0.1)),
]
CHANGED_BETWEEN_EPOCHS = [annealed, annealed_primitive, activation_changed, weight_replaced]


def losses(make, engine):
    model = MLP(2, [3, 1], seed=0)
    call = {"model": model, "loss": squared_error} | make(model)
    return fit(X=X, Y=Y, epochs=3, batch_size=10, engine=engine, **call)


@pytest.mark.parametrize("make", IMPURE + CHANGED_BETWEEN_EPOCHS)
def test_the_default_gives_eagers_losses(make):
    assert losses(make, "auto") == approx(losses(make, "eager"), rel=1e-9)


@pytest.mark.parametrize("make", IMPURE)
def test_the_tape_refuses_what_it_would_freeze(make):
    with pytest.raises(NotRecordableError, match="cannot be replayed"):
        losses(make, "tape")


@pytest.mark.parametrize("make", CHANGED_BETWEEN_EPOCHS)
def test_the_tape_follows_changes_between_epochs(make):
    assert losses(make, "tape") == approx(losses(make, "eager"), rel=1e-9)


class Halving(SGD):
    def rule(self, w, g, v, rate):
        return w - rate * g / 2, v


def first(model):
    return model.layers[0].parameters()


def second(model):
    return model.layers[1].parameters()


def retrained(change, engine):
    """The first of two layers of one size is trained, until `change` is made after two epochs."""
    model = MLP(2, [2, 2, 1], seed=0)
    optimizer = SGD(first(model), 0.1, momentum=0.5)
    history = fit(
        model,
        X,
        Y,
        optimizer=optimizer,
        epochs=5,
        batch_size=10,
        engine=engine,
        on_epoch=lambda history: len(history) == 2 and change(model, optimizer),
    )
    return [*history, *(p.data for p in model.parameters())]


@pytest.mark.parametrize("engine", ["auto", "tape"])
@pytest.mark.parametrize(
    "change",
    [
        lambda model, optimizer: setattr(optimizer, "parameters", second(model)),
        lambda model, optimizer: optimizer.__init__(model.parameters(), 0.05, 0.9),
        lambda model, optimizer: optimizer.__init__(second(model)[:2], 0.05),
        lambda model, optimizer: optimizer.parameters.reverse(),
        lambda model, optimizer: optimizer.parameters.__setitem__(0, second(model)[0]),
        lambda model, optimizer: optimizer.parameters.__setitem__(0, first(model)[1]),
        lambda model, optimizer: setattr(optimizer, "__class__", Halving),
        lambda model, optimizer: setattr(optimizer, "rule", lambda w, g, v, r: (w - r * g, v)),
        lambda model, optimizer: setattr(optimizer, "lr", lambda t: 1 / t),
        lambda model, optimizer: (
            setattr(optimizer, "__class__", Adam) or optimizer.__init__(first(model))
        ),
    ],
)
def test_a_change_to_the_optimiser_takes_effect_as_on_the_eager_engine(change, engine):
    expected = retrained(change, "eager")
    assert expected != approx(retrained(lambda *_: None, "eager"))
    assert retrained(change, engine) == approx(expected, rel=1e-9)


@pytest.mark.parametrize("engine", ["eager", "auto"])
def test_more_weights_than_the_optimiser_remembers_is_an_error_with_its_fix(engine):
    with pytest.raises(ValueError, match=r"remembers 6 weights, but now has 15.*set it up again"):
        retrained(lambda model, opt: setattr(opt, "parameters", model.parameters()), engine)


@pytest.mark.parametrize("engine", ["eager", "auto", "tape"])
def test_a_change_to_another_models_weights_is_an_error(engine):
    with pytest.raises((ValueError, NotRecordableError), match=r"No gradient|none of the optim"):
        retrained(lambda _, optimizer: optimizer.__init__(MLP(1, [1]).parameters()), engine)


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("step", lambda self: None),
        ("zero_grad", lambda self: setattr(self.parameters[0], "grad", 1.0)),
        ("next_state", lambda self, g: SGD.next_state(self, np.clip(g, -0.02, 0.02))),
    ],
)
def test_a_method_that_is_replaced_between_epochs_is_followed_or_refused(name, method):
    def change(model, optimizer):
        setattr(optimizer, name, types.MethodType(method, optimizer))

    assert retrained(change, "auto") == approx(retrained(change, "eager"), rel=1e-9)
    with pytest.raises(NotRecordableError, match=f"own {name}"):
        retrained(change, "tape")


def test_a_schedule_is_asked_once_about_each_update():
    def scheduled(model):
        rates = itertools.cycle([0.1, 0.01, 0.03, 0.2, 0.05])
        return {"optimizer": SGD(model.parameters(), lambda t: next(rates)), "on_epoch": len}

    assert losses(scheduled, "tape") == approx(losses(scheduled, "eager"), rel=1e-9)


@pytest.mark.parametrize("rows", [1, len(X)])
def test_a_frozen_loss_is_refused_before_any_weight_moves(rows):
    model = MLP(2, [3, 1], seed=0)
    before = [p.data for p in model.parameters()]
    with pytest.raises(NotRecordableError, match="after 0 updates"):
        fit(model, X[:rows], Y[:rows] + 1, engine="tape", **by_type(model))
    assert [p.data for p in model.parameters()] == before


def test_the_audit_passes_a_gradient_that_is_only_rounding():
    """A shift of all the scores has a gradient of 0, and this rule goes by its sign alone."""
    model, shift = MLP(2, [3, 3], seed=0), Value(0.1)
    signed = with_rule(lambda self, g: g / (abs(g) + 1e-30))
    optimizer = signed(types.SimpleNamespace(parameters=lambda: [shift, *model.parameters()]))
    for seed in range(10):
        settings = {"epochs": 1, "seed": seed, "engine": "tape", **optimizer}
        history = fit(lambda x: [u + shift for u in model(x)], X, X[:, 0], **settings)
        assert history.engine == "tape"


def test_the_default_takes_the_tape_for_the_librarys_own_code_alone(monkeypatch):
    def engine(model, **options):
        return fit(model, X, Y, epochs=1, **options).engine

    model = MLP(2, [3, 1], "leaky_relu")
    decaying = SGD(model.parameters(), nn.LinearDecay(0.1, 0, 9))
    assert engine(model, optimizer=decaying) == engine(Neuron(2)) == engine(Layer(2, 2)) == "tape"
    assert engine(Wrapped(model)) == engine(MLP(2, [3, 1], lambda u: u * u)) == "eager"
    assert engine(model, optimizer=SGD(model.parameters(), lambda t: 0.1)) == "eager"
    assert engine(model, loss=for_labels(lambda p, y: (p - y) ** 2)) == "eager"
    model.layers[0].neurons[1] = type("Mine", (Neuron,), {})(2)
    assert engine(model) == "eager"
    call = Layer.__call__
    monkeypatch.setattr(Layer, "__call__", functools.wraps(call)(lambda self, x: call(self, x)))
    assert engine(MLP(2, [3, 1])) == "eager"


def test_a_long_eager_run_mentions_the_tape_once(monkeypatch, capsys):
    fit(Wrapped(MLP(2, [1])), X, Y, epochs=2)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(engines, "LONG", 0)
    fit(Wrapped(MLP(2, [1])), X, Y, epochs=2, on_epoch=print)
    assert capsys.readouterr().err.count('engine="tape"') == 1
    fit(Wrapped(MLP(2, [1])), X, Y, epochs=2, engine="eager")
    assert capsys.readouterr().err == ""


def test_recording_leaves_the_users_objects_as_they_were():
    centring, flipping, seen = Centring(MLP(2, [1])), Flipping(MLP(2, [1]), 0.5), []
    states = random.getstate(), np.random.get_state()[1].tolist()
    for f in (centring, flipping, lambda x: x[0] * random.random() * np.random.rand()):
        with pytest.raises(NotRecordableError, match="different each time"):
            record(lambda *x, f=f: f(x), 2)
    record(lambda x: seen.append(x) or x * x, 1)
    assert centring.mean == 0.0 and type(centring.mean) is float and not seen
    assert flipping.rng.random() == np.random.default_rng(1).random()
    assert states == (random.getstate(), np.random.get_state()[1].tolist())


GLOBAL_WEIGHT = Value(2.0)


def test_a_look_at_a_weight_is_refused_wherever_it_is_kept():
    w, model = Value(2.0), MLP(1, [1])
    for f in (
        lambda x: x * w.data,
        lambda x: x if GLOBAL_WEIGHT > 0 else -x,
        lambda x: x * model.parameters()[0].data,
        functools.partial(lambda held, x: x * held["w"][0].data, {"w": (w,)}),
    ):
        with pytest.raises(NotRecordableError, match=r"\.data"):
            record(f, 1)
    assert record(lambda x: x * GLOBAL_WEIGHT, 1)([3])[0] == 6


class Parameter(Value):
    pass


GLOBAL_NETWORK, GLOBAL_TABLE = MLP(1, [1], seed=0), {"scale": [Parameter(2.0)]}
SETTINGS = types.ModuleType("settings")
SETTINGS.scale = Value(2.0)


class Nosy:
    shared = Value(2.0)

    def by_a_global(self, x):
        return x * GLOBAL_WEIGHT.data

    def by_a_global_network(self, x):
        return x * GLOBAL_NETWORK.parameters()[0].data

    def by_a_subclass(self, x):
        return x if GLOBAL_TABLE["scale"][0] > 0 else -x

    def by_the_class(self, x):
        return x * self.shared.data

    def by_a_module(self, x):
        return x * SETTINGS.scale.data

    def by_a_property(self, x):
        return x * self.scale

    @property
    def scale(self):
        return GLOBAL_WEIGHT.data

    @classmethod
    def by_another_method(cls, x):
        return cls().by_a_global(x)


@pytest.mark.parametrize("name", [name for name in vars(Nosy) if name.startswith("by_")])
def test_a_methods_look_at_a_value_from_elsewhere_is_refused(name):
    method = getattr(Nosy(), name)
    before = method(3.0)
    with pytest.raises(NotRecordableError, match=r"\.data"):
        record(method, 1)
    assert method(3.0) == before and type(GLOBAL_TABLE["scale"][0]) is Parameter


def test_a_look_at_a_value_that_the_function_imports_is_refused(monkeypatch):
    def f(x):
        from settings import scale

        return x * scale.data

    monkeypatch.setitem(sys.modules, "settings", SETTINGS)
    with pytest.raises(NotRecordableError, match=r"\.data"):
        record(f, 1)


def test_a_recording_neither_reads_nor_clears_a_weights_gradient():
    model = MLP(1, [1], seed=0)
    model([3.0]).backward()
    weight = model.parameters()[0]
    record(lambda x: model.zero_grad() or model([x]), 1)
    assert weight.grad == 3
    with pytest.raises(NotRecordableError, match=r"\.grad"):
        record(lambda x: x * weight.grad, 1)


def test_a_method_computes_with_globals_and_knows_them_when_it_sees_them():
    class Choosy(Wrapped):
        def __call__(self, x):
            scale = GLOBAL_WEIGHT * GLOBAL_TABLE["scale"][0]
            return x * scale if self.inner is GLOBAL_NETWORK else -x

    value, gradient = record(Choosy(GLOBAL_NETWORK), 1)([3])
    assert (value, gradient.tolist()) == (12, [4])


def test_another_thread_can_use_a_weight_while_it_is_recorded():
    w, printed = Value(3.0), io.StringIO()

    def square():
        y = w * w + w
        y.backward()
        print(w.data, y.data, w.grad, file=printed)

    def f(x):
        thread = threading.Thread(target=square)
        thread.start()
        thread.join()
        return w * x

    assert record(f, 1)([2])[0] == 6
    assert printed.getvalue().startswith("3.0 12.0 7.0")


def test_recording_does_not_alter_value():
    before = dict(vars(Value))

    def f(x):
        assert vars(Value) == before and Value(3.0).data == 3
        return x * x

    assert record(f, 1)([2])[0] == 4


@pytest.mark.parametrize("engine", ["eager", "tape"])
def test_a_model_can_fit_a_derivative(engine):
    w = Value(3.0)
    slope = grad(lambda t: w * t * t)
    fit(lambda x: slope(x[0]), [1], [2], optimizer=SGD([w], 0.1), epochs=50, engine=engine)
    assert w.data == approx(1)


@pytest.mark.parametrize(
    "loss",
    [
        lambda p, y: (p.data - y) ** 2,
        lambda p, y: Value((p.data - y) ** 2),
        lambda p, y: (Value(p.data) - y) ** 2 + GLOBAL_WEIGHT**2,
    ],
)
def test_a_loss_that_reads_data_is_an_error(loss):
    with pytest.raises(ValueError, match=r"\.data"):
        fit(MLP(2, [3, 1]), X, Y, loss=loss)


def test_a_model_that_reads_data_is_an_error():
    class Cut(Wrapped):
        def __call__(self, x):
            return Value(self.inner(x).data)

    with pytest.raises(ValueError, match=r"\.data"):
        fit(Cut(MLP(2, [1])), X, Y, epochs=1)


def test_a_loss_may_be_a_constant_on_some_rows():
    history = fit(
        MLP(2, [1], seed=0), X, X[:, 0], loss=lambda p, y: max(0, abs(p - y) - 1), epochs=9
    )
    assert history[-1] < history[0]
