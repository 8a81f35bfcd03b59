"""The networks, answer tables and assignment that release 0.2 wrote still work."""

import csv
import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from in_process import command
from places import FIXTURES

from autograd import exercise
from nn import MLP, grade

RELEASE = FIXTURES / "release-0.2"
TABLES = json.loads((RELEASE / "answers" / "marks.json").read_bytes())
each_table = pytest.mark.parametrize("table", TABLES, ids=lambda table: table["name"])


def test_a_network_keeps_its_outputs_and_the_names_of_its_columns():
    swapped = pd.DataFrame({"w": [0, 1, 0, 1], "h": [0, 0, 1, 1]})
    expected = json.loads((RELEASE / "network-outputs.json").read_bytes())
    outputs = MLP.load(RELEASE / "network.json").predict(swapped)
    assert outputs.ravel() == pytest.approx(pd.DataFrame(expected).to_numpy().ravel())


@each_table
def test_a_filled_table_gets_the_same_marks(table):
    grades = grade(RELEASE / "answers" / f"{table['name']}-filled.csv")
    marks = [[feedback.credited, len(feedback.marks)] for *_, feedback in grades.sheets]
    assert marks == table["marks"] and not grades.unmarked


@each_table
def test_a_blank_table_can_be_filled_in(table, tmp_path):
    blank = (RELEASE / "answers" / f"{table['name']}-blank.csv").read_text("utf-8-sig")
    header, (_, kind, seed, *_), *_ = csv.reader(blank.splitlines())
    sheet = exercise(table["kind"], int(seed), **table["fixed"])
    answers = [sheet.solution.get(sheet.name_of(heading), "") for heading in header[3:]]
    with (tmp_path / "answers.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, ["A", kind, seed, *answers]])
    [(*_, feedback)] = grade(tmp_path / "answers.csv").sheets
    assert feedback.credited == table["marks"][0][1]


def test_a_blank_table_is_known_as_blank_when_sheets_are_made_again(tmp_path):
    answers = shutil.copy(RELEASE / "answers" / "relu-blank.csv", tmp_path / "week-answers.csv")
    assert command("exercise", "chain", "-o", tmp_path / "week.html").returncode == 0
    assert "chain" in answers.read_text("utf-8")


def test_the_handed_out_tests_fail_the_skeleton_and_pass_a_finished_engine(tmp_path):
    def run_tests():
        arguments = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
        return subprocess.run(arguments, cwd=tmp_path, capture_output=True, encoding="utf-8").stdout

    for file in (RELEASE / "assignment").iterdir():
        shutil.copy(file, tmp_path / file.stem)
    assert "7 failed" in run_tests()
    shutil.copy(FIXTURES / "engines" / "with_closures.py", tmp_path / "engine.py")
    assert "7 passed" in run_tests()
