"""`retrograd assignment` and `retrograd check-engine`."""

import csv
import re
import subprocess
import sys
from pathlib import Path

import pytest
from in_process import command
from places import FIXTURES
from student_engines import SOURCES, changed, engine

from autograd import check_engine

OVERWRITES = changed("closures", ("factor.grad +=", "factor.grad ="))


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pytest_says():
    arguments = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    return subprocess.run(arguments, cwd="work", capture_output=True, encoding="utf-8").stdout


@pytest.mark.parametrize("release", ["today", "0.2"])
def test_the_skeleton_fails_and_a_solution_passes(release):
    assert command("assignment", "work").returncode == 0
    for old in (FIXTURES / "release-0.2/assignment").iterdir() if release == "0.2" else ():
        Path("work", old.stem).write_bytes(old.read_bytes())
    said = pytest_says()
    assert "7 failed" in said and re.search("Not written yet: .*__mul__", said)
    Path("work/engine.py").write_text(SOURCES["closures"], "utf-8")
    assert "7 passed" in pytest_says()


def test_a_student_is_not_overwritten():
    command("assignment", "work")
    Path("work/engine.py").write_text("my work", "utf-8")
    Path("work/README.md").unlink()
    assert "Kept" in command("assignment", "work").stdout
    assert Path("work/engine.py").read_text("utf-8") == "my work"
    assert Path("work/README.md").exists()
    assert command("assignment", "work/engine.py").returncode == 2


def test_the_stages_can_be_passed_one_at_a_time():
    source = SOURCES["closures"]
    walk = source[source.index("        order, seen") : source.index("    def __neg__")]
    unfinished = source[: source.index("    def __radd__")]
    recursive = "self.pass_back(); [p.on() for p in self.parents]"
    chain = unfinished.replace(
        walk, f"        self.grad = 1; self.on()\n    def on(self): {recursive}\n"
    )
    drafts = [
        unfinished.replace(walk, "        raise NotImplementedError\n"),
        unfinished.replace(walk, "        self.grad = 1; self.pass_back()\n"),
        chain.replace("+=", "="),
        chain,
        unfinished,
    ]
    for done, draft in enumerate(drafts, 1):
        assert check_engine(engine(draft), done) and not check_engine(engine(draft), done + 1)


def test_one_file_gets_its_report_and_its_picture():
    Path("mine.py").write_text(OVERWRITES, "utf-8")
    result = command("check-engine", "mine.py", "-o", "failure.svg")
    assert result.returncode == 1 and repr(check_engine(engine(OVERWRITES))) in result.stdout
    assert "your b.grad" in Path("failure.svg").read_text("utf-8")
    assert command("check-engine", "mine.py", "--stage", "3").returncode == 0


def test_a_bad_file_spoils_its_own_row_only():
    right = SOURCES["closures"]
    files = {
        "right": (right + "\nif __name__ == '__main__':\n    input()", "7", ""),
        "=buggy": (OVERWRITES, "6.83", "__mul__: gradient overwritten"),
        "loop": (changed("closures", ("visit(self)", "while True: pass")), "1.5", "never ends"),
        "hangs": (right.replace("import math", "class Slow:\n while True: pass"), "", "endless"),
        "exit": ("exit()", "", "SystemExit"),
        "dies": ("import os; os._exit(0)", "", "stopped"),
        "syntax": ("x = 1\ndef f(:", "", "line 2"),
        "asks": ("input()", "", "EOFError"),
        "empty": ("", "", "no class named Value"),
    }
    for name, (source, _, _) in files.items():
        Path(f"{name}.py").write_text(source, "utf-8")
    result = command("check-engine", ".", "--timeout", "6", "-o", "marks.csv")
    with open("marks.csv", encoding="utf-8-sig") as table:
        rows = {row["student"]: row for row in csv.DictReader(table)}
    assert result.returncode == 1 and len(rows) == len(files)
    for name, (_, mark, said) in files.items():
        row = rows[name.replace("=", "'=")]
        assert row["mark"] == mark and said in row["faults"] and said in result.stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ["absent.py"],
        ["a.py", "--stage", "9"],
        ["a.py", "--require", "erf"],
        ["a.py", "-o", "a.py"],
        ["a.py", "-o", "register.csv"],
        ["a.py", "b.py", "-o", "failure.svg"],
    ],
)
def test_a_mistake_in_the_command_is_refused(arguments):
    for name in ("a.py", "b.py", "register.csv"):
        Path(name).write_text("name, number", "utf-8")
    assert command("check-engine", *arguments).returncode == 2
    assert {path.read_text("utf-8") for path in Path().iterdir()} == {"name, number"}
