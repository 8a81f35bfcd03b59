"""Compiling LaTeX in tests."""

import os
import shutil
import subprocess

import pytest

needs_latex = pytest.mark.skipif(
    not shutil.which("pdflatex") and not os.environ.get("CI"), reason="pdflatex is not installed"
)

HOSTILE = [
    r"\undefined{x}", "}{", "$x^^5c$", "50% & #1_a~", r"\end{frame}", "a\n\nb", "[1] *", "--!`''",
    '"a" <b> |c|', "größe ą ș ế", "рост", "身長", "😀", "θ̂", "\x00\x1b\u202e", "x²₁ᵀ", "a;b]",
]  # fmt: skip


def compiled(path):
    """Run pdflatex on the file, and return the text of each page."""
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"]
    run = subprocess.run([*command, path.name], cwd=path.parent, capture_output=True, timeout=300)
    assert run.returncode == 0, run.stdout.decode(errors="replace")[-1500:]
    assert "Missing character" not in path.with_suffix(".log").read_text(errors="replace")
    text = subprocess.check_output(["pdftotext", path.with_suffix(".pdf"), "-"], encoding="utf-8")
    return text.split("\f")[:-1]
