"""The manual's examples and the notebooks all run."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import autograd
import nn

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
FENCE = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def named(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.name)


def shell(command):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return subprocess.run(
        command, shell=True, capture_output=True, encoding="utf-8", env=os.environ | {"PATH": path}
    )


@named([page for page in PAGES if re.search("```py|^[$] ", page.read_text("utf-8"), re.MULTILINE)])
def test_examples(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names, mistakes = {}, list(autograd.MISTAKES)
    try:
        for language, file, code in FENCE.findall(path.read_text("utf-8")):
            run_example(language, file, code, names)
    finally:
        autograd.MISTAKES[:] = mistakes


def run_example(language, file, code, names):
    match language:
        case "csv":
            Path(file).write_text(code, "utf-8")
        case "python":
            exec(code, names)
        case "pycon":
            example = doctest.DocTestParser().get_doctest(code, names, "example", None, 0)
            assert not doctest.DocTestRunner(verbose=False).run(example, clear_globs=False).failed
            names |= example.globs
        case "sh":  # the lines that install are run by .ci/run
            for command in re.findall(r"^retrograd .*", code, re.MULTILINE):
                assert (result := shell(command)).returncode == 0, result.stderr
        case "console":
            command, expected = code.removeprefix("$ ").split("\n", 1)
            result = shell(command)
            matches = doctest.OutputChecker().check_output(
                expected, result.stdout, doctest.ELLIPSIS
            )
            assert matches, result.stdout + result.stderr
        case _:
            pytest.fail(f"A block of {language} cannot be run.")


@named(PAGES + NOTEBOOKS)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", path.read_text("utf-8")):
        target = path.parent / file if file else path
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [h.lower().replace(",", "").replace(" ", "-") for h in headings]


def test_the_reference_has_every_public_name():
    words = set(re.findall(r"\w+", (ROOT / "docs/python.md").read_text("utf-8")))
    assert not {*autograd.__all__, *nn.__all__} - words


@named(NOTEBOOKS)
def test_notebooks(path, tmp_path):
    notebook = nbformat.read(path, 4)
    assert any(cell.get("outputs") for cell in notebook.cells), "run docs/redraw.py"
    assert path.stat().st_size < 300_000
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert not list(tmp_path.iterdir())
