"""Each command's help starts with what most people need, and leaves nothing out."""

import re

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from nn.app.cli import app
from nn.app.cli.help import SECTIONS

COMMANDS = get_command(app).commands


def help_of(name):
    return CliRunner().invoke(app, [name, "--help"]).output


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_is_listed_once_and_few_come_first(name):
    text, option = help_of(name), r"(?m)^  (?:-\w, )?(--[\w-]+)"
    flags = {flag for p in COMMANDS[name].params for flag in p.opts if flag.startswith("--")}
    assert sorted(re.findall(option, text)) == sorted({*flags, "--help"})
    assert len(re.findall(option, text.split("Options:\n")[1].split("\n\n")[0])) <= 8


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("steps", ["--at", "--out", "--network", "--digits", "--encoding"]),
        ("train", ["--target", "--hidden", "--epochs", "--whiten", "--footer"]),
        ("grade", ["--out", "--feedback", "--dealt", "--sheet"]),
    ],
)
def test_rare_options_come_last(name, flags):
    listed = re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", help_of(name))
    assert [flag for flag in listed if flag in flags] == flags


def test_the_sections_name_only_options_that_exist():
    known = {parameter.name for name in SECTIONS for parameter in COMMANDS[name].params}
    assert set(" ".join(x for own in SECTIONS.values() for x in own.values()).split()) <= known
