"""What holds for every command: no input is overwritten, and errors are told apart."""

import errno
import glob
import os
import sys
from pathlib import Path

import pytest
import typer
from in_process import command

from autograd.support.writing import write_whole
from nn.app.cli import app, main
from nn.app.cli.errors import OUTPUTS, guarded

TABLE = "x,z,y\n" + "".join(f"{i / 4},{i % 3},{'ab'[i % 2]}\n" for i in range(12))
TRAIN = ["train", "d.txt", "--epochs", "0"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("d.txt", "other.txt", "b.csv", "bare"):
        Path(name).write_text(TABLE)
    os.link("d.txt", "alias.json")  # as D.txt is d.txt on Windows and macOS
    assert command(*TRAIN, "--hidden", "2", "--save", "m.json").returncode == 0


@pytest.mark.parametrize(
    "arguments",
    [
        ["steps", "m.json", "--data", "d.txt", "--row", "1", "-o", "d.txt"],
        ["paths", "m.json", "--data", "d.txt", "-o", "./d.txt"],
        ["steps", "x^2", "--at", "x=1", "-o", "other.txt"],
        ["draw", "m.json", "--data", "d.txt", "-o", "m.json"],
        ["grade", "b.csv", "-o", "b.csv"],
        [*TRAIN, "--save", "b.csv"],
        [*TRAIN, "--save", "bare"],
        [*TRAIN, "--save", "alias.json"],
        [*TRAIN, "--test", "other.txt", "--save", "other.txt"],
        [*TRAIN, "--save", "a.html", "--report", "a.html"],
    ],
)
def test_no_input_or_table_is_overwritten(tmp_path, arguments):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    refused = command(*arguments)
    assert refused.returncode == 2 and "would replace" in refused.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "arguments",
    [
        [*TRAIN, "--save", "model"],
        ["steps", "g = 3x; f = g x", "--at", "x=1", "-o", "out.txt"],
        ["paths", "g = 3x; f = g x", "--at", "x=1", "-o", "out.txt"],
        ["paths", "x^2", "--at", "x=1", "-o", "out.txt"],
    ],
)
def test_a_command_may_replace_what_it_wrote(arguments):
    assert [command(*arguments).returncode for _ in range(2)] == [0, 0]


def test_a_file_whose_name_the_command_makes_up_is_guarded_too():
    with pytest.raises(ValueError, match="would replace"):
        guarded(lambda file, out: write_whole(f"{out}.txt", "lost"))(file="d.txt", out="d")
    assert Path("d.txt").read_text() == TABLE


def test_the_guard_knows_every_o_option():
    for subcommand in typer.main.get_command(app).commands.values():
        assert all(p.name in OUTPUTS for p in subcommand.params if "-o" in p.opts)


def test_an_internal_error_is_shown_as_a_bug(monkeypatch):
    monkeypatch.setattr("nn.app.cli.table_commands.learn", None)
    failed = command(*TRAIN)
    assert failed.returncode == 70
    assert "TypeError" in failed.stderr and "a bug in Retrograd" in failed.stderr


def test_an_output_that_is_open_in_excel_is_named(monkeypatch, tmp_path):
    def locked(draft, target):
        raise PermissionError(errno.EACCES, "Access is denied", str(draft), None, str(target))

    monkeypatch.setattr(Path, "replace", locked)
    refused = command(*TRAIN, "--save", "m.json")
    assert refused.returncode == 2 and refused.stderr.startswith("Error: m.json: Access is denied")
    assert "close it" in refused.stderr and not list(tmp_path.glob(".*"))


def test_windows_does_not_expand_a_formula_to_file_names(monkeypatch, capsys):
    class Windows:
        name = "nt"

        def __getattr__(self, name):
            return getattr(os, name)

    Path("xor.py").touch()
    assert glob.glob("x*y") == ["xor.py"]
    monkeypatch.setattr(typer.core, "os", Windows())
    monkeypatch.setattr(sys, "argv", ["retrograd", "paths", "x*y", "--at", "x=2,y=3"])
    with pytest.raises(SystemExit) as end:
        main()
    assert not end.value.code and "from y" in capsys.readouterr().out
