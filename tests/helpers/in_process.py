"""The command, without the second that a new process costs."""

import io
from contextlib import redirect_stderr, redirect_stdout
from subprocess import CompletedProcess

import pytest

from nn.app.cli import app
from nn.app.cli.errors import run


def command(*arguments):
    """Its `returncode`, `stdout` and `stderr`. It runs in the current folder."""
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as end:
        run(app, list(map(str, arguments)))
    return CompletedProcess(arguments, end.value.code or 0, out.getvalue(), err.getvalue())
