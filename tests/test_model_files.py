"""Model files that release 0.1 wrote, with the predictions that it made from them."""

import json
from pathlib import Path

import pytest

from nn import Predictor

FOLDER = Path(__file__).parent / "fixtures" / "models"
RELEASED = json.loads((FOLDER / "predictions.json").read_text("utf-8"))


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_model_predicts_the_same(name):
    predicted = Predictor.load(FOLDER / f"{name}.json").predict(FOLDER / RELEASED[name]["table"])
    expected = RELEASED[name]["predictions"]
    assert list(predicted) == list(expected)
    for key, column in expected.items():
        assert predicted[key] == (column if isinstance(column[0], str) else pytest.approx(column))


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_model_is_saved_again_whole(name, tmp_path):
    again = Predictor.load(FOLDER / f"{name}.json").save(tmp_path / "again.json")
    old, new = (json.loads(path.read_bytes()) for path in (FOLDER / f"{name}.json", again))
    assert {key: new[key] for key in old} == old
