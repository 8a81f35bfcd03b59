"""The manual's examples and the notebooks all run."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from places import ROOT

import autograd
import nn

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


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Examples write files, and one of them adds to the table of mistakes."""
    monkeypatch.chdir(tmp_path)
    mistakes = list(autograd.MISTAKES)
    yield
    autograd.MISTAKES[:] = mistakes


@named([page for page in PAGES if FENCE.search(page.read_text("utf-8"))])
def test_examples(path, folder):
    names = {}
    for language, file, code in FENCE.findall(path.read_text("utf-8")):
        run_example(language, file, code, names)


@named(sorted(ROOT.glob("tests/fixtures/**/*manual/*")))
def test_earlier_releases_examples_still_run(path, folder):
    """Python must give the same results. A command may word its report differently."""
    names = {}
    for language, file, code in FENCE.findall(path.read_text("utf-8")):
        if language == "console":
            result = shell(code.removeprefix("$ ").split("\n")[0])
            fails = re.search(r"check: wrong|check-engine", code)
            assert result.returncode == (1 if fails else 0), result.stderr
        else:
            run_example(language, file, code, names)


def run_example(language, file, code, names):
    match language:
        case "csv" | "toml":
            Path(file).write_text(code, "utf-8")
        case "python" if file:  # a quotation from the source, in which … stands for a cut
            source = [line.strip() for line in (ROOT / file).read_text("utf-8").splitlines()]
            for part in re.split(r"^ *…\n", code, flags=re.MULTILINE):
                assert "\n".join(map(str.strip, part.splitlines())) in "\n".join(source), part
        case "python":
            exec(code, names)
        case "pycon":
            example = doctest.DocTestParser().get_doctest(code, names, "example", None, 0)
            runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
            assert not runner.run(example, clear_globs=False).failed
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
        case "bat" | "text":  # for Windows, Colab or a browser's address bar
            pass
        case _:
            pytest.fail(f"A block of {language} cannot be run.")


@named(PAGES + NOTEBOOKS)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", path.read_text("utf-8")):
        target = path.parent / file if file else path
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_manual_has_every_public_name():
    words = set(re.findall(r"\w+", " ".join(page.read_text("utf-8") for page in PAGES[1:])))
    assert not {*autograd.__all__, *nn.__all__} - words
