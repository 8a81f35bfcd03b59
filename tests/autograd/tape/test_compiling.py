"""The cache of compiled routines, and training without it or without a compiler."""

import functools
import os
import shutil
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import autograd
from autograd import record
from autograd.tape.native import compiler, loops
from nn import MLP, fit

TRAIN = """
import nn
model, X = nn.MLP(2, [3, 1], "relu", seed=0), [[0, 0], [0, 1], [1, 0], [1, 1]]
history = nn.fit(model, X, [0, 1, 1, 0], epochs=2000)
print(history.engine, history[20])
"""


def start(code, cache, folder=None, **settings):
    environment = os.environ | {"RETROGRAD_CACHE": str(cache)} | settings
    return subprocess.Popen(
        [sys.executable, "-c", code],
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def printed(*arguments, **settings):
    return start(*arguments, **settings).communicate()[0]


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    """A cache, and all that was printed in filling it, by a process that looks like a notebook."""
    cache = tmp_path_factory.mktemp("cache")
    return cache, printed("import sys; sys.modules['ipykernel'] = sys\n" + TRAIN, cache)


def test_later_runs_give_the_same_numbers_and_compile_nothing(first_run):
    cache, first = first_run
    assert first.startswith("tape ") and first.count("\n") == 1
    no_compiling = "from autograd.tape.native import compiler; del compiler._compile\n"
    assert printed(no_compiling + TRAIN, cache, NUMBA_DISABLE_JIT="1") == first


def test_empty_cut_and_altered_files_are_rebuilt(first_run, tmp_path):
    cache = shutil.copytree(first_run[0], tmp_path / "cache")
    sound = {path: path.read_bytes() for path in cache.iterdir()}
    for i, (path, content) in enumerate(sound.items()):
        path.write_bytes([b"", content[: len(content) // 2], content[:-1] + b"?"][i % 3])
    assert printed(TRAIN, cache) == first_run[1]
    assert len(sound) > 5 and sound == {path: path.read_bytes() for path in cache.iterdir()}


def test_without_a_compiler_the_tape_still_trains(first_run, tmp_path):
    absent = "import sys; sys.modules.update(llvmlite=None, platformdirs=None)\n"
    engine, loss = printed(absent + TRAIN, tmp_path).split()
    assert (engine, float(loss)) == ("tape", approx(float(first_run[1].split()[1]), rel=1e-10))
    assert not list(tmp_path.iterdir())


def test_a_sound_file_under_anothers_name_is_made_again(first_run, tmp_path):
    cache = shutil.copytree(first_run[0], tmp_path / "cache")
    sound = {path: path.read_bytes() for path in sorted(cache.iterdir())}
    a, b, c, d, e, *_ = sound
    a.write_bytes(sound[b])  # two that are swapped
    b.write_bytes(sound[a])
    c.write_bytes(sound[d])  # a copy
    e.write_bytes(sha256(sound[d][32:]).digest() + sound[d][32:])  # as 0.2.0 wrote them
    assert printed(TRAIN, cache) == first_run[1]
    assert sound == {path: path.read_bytes() for path in cache.iterdir()}


WHICH = """
from autograd.tape import lower
from autograd.tape import back_ends, trace
print(type(back_ends.machine_for(lower.lower(trace.trace(lambda x: x * x, 1)), 1)).__name__)
"""


@pytest.mark.parametrize(
    "fault",
    [
        "import os; os.environ['RETROGRAD_MACHINE_CODE'] = '0'",
        "import llvmlite.binding as llvm; llvm.llvm_version_info = (15, 0, 7)",
        "import llvmlite.binding as llvm; del llvm.create_pass_builder",
        "import llvmlite.binding as llvm; llvm.get_host_cpu_features = lambda: 1 / 0",
        "from autograd.tape.native import ir; ir.Term.intrinsic = lambda self, name: self",
    ],
    ids=["turned off", "too old", "cannot compile", "fails to load", "wrong numbers"],
)
def test_a_compiler_that_does_not_prove_itself_is_not_used(first_run, tmp_path, fault):
    engine, loss, machine = printed(fault + TRAIN + WHICH, tmp_path).split()
    assert (engine, machine) == ("tape", "FloatMachine")
    assert float(loss) == approx(float(first_run[1].split()[1]), rel=1e-10)


def test_a_compiler_that_works_is_used(first_run):
    assert printed(WHICH, first_run[0]) == "NativeMachine\n"


@pytest.mark.parametrize("broken", ["elementwise", "accumulate", "train", "fill", "assist"])
def test_any_one_routine_may_fail_to_compile(monkeypatch, broken):
    def results():
        model, X = MLP(20, [40, 1], seed=0), np.random.default_rng(0).normal(size=(256, 20))
        settings = {"batch_size": None, "epochs": 3, "validation": (X[:9], X[:9, 0])}
        history = fit(model, X, X[:, 0], engine="tape", **settings)
        tape = record(lambda x, y: x * y, 2)
        points = [*tape([2, 3])[1], *tape([4, 5])[1]]
        return [*history, *history.validation, *model.predict(X, engine="tape"), *points]

    def load(name, code, load=compiler._load):
        if name.startswith(broken):
            failed.append(name)
            raise RuntimeError("LLVM IR parsing error")
        return load(name, code)

    expected, failed = results(), []
    known = {name: x for name, x in compiler._addresses.items() if not name.startswith(broken)}
    monkeypatch.setattr(compiler, "_addresses", known)
    monkeypatch.setattr(compiler, "_load", load)
    for name in ("routine", "callable_routine"):
        monkeypatch.setattr(compiler, name, functools.cache(getattr(compiler, name).__wrapped__))
    assert results() == approx(expected, rel=1e-9) and failed


FORK = """
import os, signal, threading, time, warnings
import nn
from autograd import record
from autograd.tape.native import compiler

warnings.simplefilter("ignore")
shared, compiling, compile = record(lambda x: x * x, 1), threading.Event(), compiler._compile

def slowly(source):
    compiling.set()
    time.sleep(0.1)
    return compile(source)

def train():
    X = [[0.5]] * 40
    return nn.fit(nn.MLP(1, [1]), X, X, epochs=1, validation=(X, X), engine="tape").engine

assert compiler.works()
compiler._compile = slowly
threading.Thread(target=lambda: {in_a_thread}).start()
compiling.wait()
if os.fork() == 0:
    signal.alarm(60)
    compiler._compile = compile
    print({in_the_child}, flush=True)
    os._exit(0)
compiler._compile = compile
os.wait()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize(
    ("in_a_thread", "in_the_child", "expected"),
    [
        ("shared([2])", "record(abs, 1)([-3])[0]", "3.0"),
        ("shared([2])", "shared([3])[0]", "9.0"),
        ("train()", "train()", "tape"),
    ],
)
def test_a_fork_while_another_thread_compiles(tmp_path, in_a_thread, in_the_child, expected):
    code = FORK.format(in_a_thread=in_a_thread, in_the_child=in_the_child)
    assert printed(code, tmp_path) == expected + "\n"


def test_processors_and_register_widths_do_not_share_files(tmp_path, monkeypatch):
    monkeypatch.setenv("RETROGRAD_CACHE", str(tmp_path))
    for processor in ("one", "another"):
        monkeypatch.setattr(compiler, "_TARGET", processor)
        for width in (4, 8):
            compiler.routine.__wrapped__(loops.spread, width)
    assert len(list(tmp_path.iterdir())) == 4


def test_the_cache_follows_the_rules_and_survives_a_crowd_and_no_disk(tmp_path):
    """Three processes start at once on a copy of the package whose relu was changed."""
    code, cache = "from autograd import *; print(record(relu, 1)([-1])[0])", tmp_path / "cache"
    assert printed(code, cache) == "0.0\n"
    rules = shutil.copytree(Path(autograd.__file__).parent, tmp_path / "autograd") / "ops.py"
    rules.write_text(
        rules.read_text("utf-8").replace("0.0 if x <= 0 else x", "7.0 if x <= 0 else x"), "utf-8"
    )
    crowd = [start(code, place, tmp_path) for place in (cache, cache, rules / "below a file")]
    assert [process.communicate()[0] for process in crowd] == ["7.0\n"] * 3
