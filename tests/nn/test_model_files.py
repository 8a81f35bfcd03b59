"""Model files that earlier releases wrote, with the predictions that they made from them."""

import json

import pytest
from places import FIXTURES

from nn import Predictor

RELEASED = {
    f"{folder}/{name}": saved
    for folder in ("models", "release-0.2/models")
    for name, saved in json.loads((FIXTURES / folder / "predictions.json").read_bytes()).items()
}


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_model_predicts_the_same(name):
    path = FIXTURES / f"{name}.json"
    predicted = Predictor.load(path).predict(path.with_name(RELEASED[name]["table"]))
    expected = RELEASED[name]["predictions"]
    assert list(predicted) == list(expected)
    for key, column in expected.items():
        assert predicted[key] == (column if isinstance(column[0], str) else pytest.approx(column))


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_model_is_saved_again_whole(name, tmp_path):
    again = Predictor.load(FIXTURES / f"{name}.json").save(tmp_path / "again.json")
    old, new = (json.loads(path.read_bytes()) for path in (FIXTURES / f"{name}.json", again))
    assert {key: new[key] for key in old} == old
