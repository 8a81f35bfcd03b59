"""Teachers mark by kind and seed, perhaps after an upgrade. A changed draw loses their marks.

Each fixture was written by the version in its name: three hexadecimal digits a seed, from 0 up.
"""

import json
import os
import zlib

import pytest
from places import FIXTURES

from autograd import exercise
from nn import grade

FILES = [*sorted(FIXTURES.glob("draws-*")), FIXTURES / "release-0.2" / "draws.json"]
DRAWS = [row for path in FILES for row in json.loads(path.read_bytes())]
SEEDS = int(os.environ.get("SEEDS", "20"))


def digest(sheet):
    """Of the numbers given and the answers. The odd factor keeps a 5 from being the last digit."""
    numbers = [f"{name}={x + 0.0:.6g}" for name, x in sorted(sheet.given.items())]
    numbers += [f"{x * 1.0000001 + 0.0:.6g}" for x in sheet.solution.values()]
    return f"{zlib.crc32(' '.join(numbers).encode()) % 4096:03x}"


@pytest.mark.parametrize("draws", DRAWS, ids=lambda draws: draws["kind"])
def test_a_printed_sheet_keeps_its_numbers(draws):
    for seed in range(min(SEEDS, len(draws["digests"]) // 3)):
        sheet = exercise(draws["kind"], seed, **draws["fixed"])
        assert digest(sheet) == draws["digests"][3 * seed : 3 * seed + 3], seed


@pytest.mark.parametrize(("name", "marks"), [("network", [8, 7, 6]), ("formula", [5, 4, 3])])
def test_an_answer_table_of_the_first_release_is_marked(name, marks):
    grades = grade(FIXTURES / f"{name}-answers-0.1.csv")
    assert [feedback.credited for *_, feedback in grades.sheets] == marks


def test_a_formula_that_is_now_refused_is_marked_as_the_first_release_read_it():
    grades = grade(FIXTURES / "unclear-answers-0.1.csv")
    assert not grades.unmarked and len(grades.sheets) == 13
    assert [student for student, _, feedback in grades.sheets if not feedback.correct] == []
