"""The cache of compiled routines, and training without it or without a compiler."""

import os
import shutil
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import pytest
from pytest import approx

import autograd
from autograd.tape.native import compiler, loops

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
