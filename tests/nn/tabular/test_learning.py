"""From a table to a trained, saved and compared model."""

import csv
import io
import json
import os
import re

import numpy as np
import pandas as pd
import pytest
from in_process import command

from autograd import topological_order
from autograd.explain.example import example_behind
from nn import MLP, Predictor, compare, fit, learn

rng = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {"a": rng.normal(5, 2, 60), "b": rng.normal(0, 9, 60), "colour": ["red", "green", "blue"] * 20}
).round(3)
FRAME["kind"] = np.where(FRAME.a > 5, "=high", "<low>")
QUICK = {"hidden": 3, "lr": 0.05, "epochs": 60}


@pytest.fixture(scope="module")
def result():
    return learn(FRAME, **QUICK)


def test_the_encoding_is_fitted_on_the_training_rows_alone():
    train = pd.DataFrame({"x": [1.5, 2.5, None, 6.5], "y": list("abab")})
    test = pd.DataFrame({"x": [1000, None], "y": list("ab")})
    found, known = learn(train, test=test, epochs=0), np.array([1.5, 2.5, 6.5])
    assert found.test.X[:, 0] == pytest.approx((np.array([1000, 2.5]) - 3.5) / known.std())


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [[0, 1, 0], [0, 0, 1], [1, 0, 0]]),
        ({"categories": "binary"}, [[0, 1], [1, 0], [0, 0]]),
        ({"categories": "level"}, [[0], [1], [0.5]]),
    ],
)
def test_codes_for_categories(options, expected):
    votes = pd.DataFrame({"vote": ["n", "y", "?"], "party": list("aba")})
    assert learn(votes, epochs=0, **options).train.X.tolist() == expected


def test_ramps_run_between_quantiles():
    table = pd.DataFrame({"x": [0, 1, 2, 6, 10], "y": list("aabbb")})
    expected = [[0, 0], [0.5, 0], [1, 0], [1, 0.5], [1, 1]]
    assert learn(table, ramps=2, epochs=0).train.X.tolist() == expected


def test_whitened_inputs_are_uncorrelated():
    X = learn(FRAME, ignore="colour", whiten=True, epochs=0).train.X
    np.testing.assert_allclose(X.T @ X / len(X), np.eye(2), atol=1e-4)


def test_the_reported_error_is_that_of_the_predictions():
    train, test = FRAME[:40], FRAME[40:]
    found = learn(train, test=test, hidden=2, lr=0.01, epochs=1)
    assert 0 < found.test_error == np.mean(found.model.predict(test)["kind"] != test.kind)


def test_regression_on_two_targets_is_in_their_own_units():
    table = FRAME[["a", "b"]].assign(p=100 * FRAME.a + 7, q=FRAME.a - FRAME.b)
    found = learn(table, target=["p", "q"], hidden=0, lr=0.05, final_lr=0, epochs=300)
    predicted = found.model.predict(table)
    np.testing.assert_allclose([predicted["p"], predicted["q"]], [table.p, table.q], atol=0.05)


def test_restarts_keep_the_best_on_the_training_rows():
    options = {"hidden": 2, "lr": 0.01, "epochs": 2, "test_share": 0}
    singles = [learn(FRAME, seed=seed, **options).train_error for seed in range(4)]
    assert learn(FRAME, restarts=4, **options).train_error == min(singles) < max(singles)


@pytest.mark.parametrize(("name", "limit"), [("moons", 0.04), ("spirals", 0.04), ("wine", 0.06)])
def test_the_defaults_give_a_good_model(name, limit):
    assert learn(name, curves=False).test_error <= limit


def test_a_model_file_gives_back_the_same_bits(result, tmp_path):
    loaded = Predictor.load(result.model.save(tmp_path / "a.json"))
    weights = [[p.data.hex() for p in m.network.parameters()] for m in (loaded, result.model)]
    assert weights[0] == weights[1]
    assert loaded.predict(FRAME) == result.model.predict(FRAME)
    assert loaded.save(tmp_path / "b.json").read_bytes() == (tmp_path / "a.json").read_bytes()


def test_a_version_1_file_opens(tmp_path):
    (tmp_path / "old.json").write_text("""{"format": "retrograd-model", "version": 1,
      "layers": [{"activation": "linear", "weights": [[2, 1, -1]], "biases": [0.5]}],
      "encoding": {"columns": ["x", "c", "y"], "has_header": true, "loss": "squared_error",
        "whitening": null,
        "inputs": [{"column": "x", "fill": 0, "centre": 1, "spread": 2, "knots": []},
          {"column": "c", "labels": ["a", "b"], "names": ["A", "B"], "code": "one-hot"}],
        "targets": [{"column": "y", "fill": 0, "centre": 10, "spread": 4, "knots": []}]}}""")
    table = pd.DataFrame({"c": ["b"], "x": [5]})
    assert Predictor.load(tmp_path / "old.json").predict(table) == {"y": [10 + 4 * (4 - 1 + 0.5)]}


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer Retrograd"),
        (lambda text: text.replace('"weights": [[', '"weights": [[1, ', 1), "damaged"),
        (lambda text: re.sub(r'"biases": \[[^,]*', '"biases": [NaN', text), "damaged"),
        (lambda text: text.replace('"spread"', '"width"'), "damaged"),
    ],
)
def test_a_bad_model_file_is_refused(result, tmp_path, damage, message):
    path = result.model.save(tmp_path / "model.json")
    path.write_text(damage(path.read_text()))
    with pytest.raises(ValueError, match=message):
        Predictor.load(path)


def test_a_failed_save_leaves_the_old_model(result, tmp_path, monkeypatch):
    path = MLP(1, [1], seed=0).save(tmp_path / "model.json")
    before = path.read_bytes()

    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        result.model.save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]


def test_a_table_that_does_not_suit_the_model_is_refused(result):
    with pytest.raises(ValueError, match="no column b"):
        result.model.predict(FRAME.drop(columns="b"))
    with pytest.raises(ValueError, match="the class 'pink' was never seen"):
        result.model.loss_on(FRAME.assign(kind="pink"))


def test_compare_is_the_same_in_parallel_and_shows_that_xor_needs_a_hidden_layer():
    one, two = (compare("xor", [0, 8], seeds=2, jobs=n, lr=0.05, epochs=60) for n in (1, 2))
    assert np.array_equal(one.test_errors, two.test_errors)
    assert one.train_errors[0].min() > 0.15 > one.train_errors[1].max()


def test_the_commands_train_predict_and_step_through(retrograd, tmp_path):
    FRAME.to_csv(tmp_path / "all.csv", index=False)
    FRAME[["colour", "b", "a"]].to_csv(tmp_path / "new.csv", index=False, sep=";", decimal=",")
    trained = retrograd(
        "train", "all.csv", "--hidden", "3", "--json", "--save", "m.json", "--report", "r.html"
    )
    summary = json.loads(trained.stdout)
    assert [summary[key] for key in ("rows", "inputs", "classes")] == [60, 5, 2]
    assert summary["train_error"] <= 0.05

    header, *rows = csv.reader(io.StringIO(retrograd("predict", "m.json", "new.csv").stdout))
    assert header == ["kind", "p(<low>)", "p(=high)"]
    assert np.mean([row[0] for row in rows] == FRAME.kind.replace("=high", "'=high")) > 0.9
    assert [float(p) + float(q) for _, p, q in rows] == pytest.approx([1] * 60)

    report = (tmp_path / "r.html").read_text("utf-8")
    assert "<low>" not in report and "&lt;low&gt;" in report
    assert re.findall(r'src="(\w+):', report) == ["data"] * 6
    assert "∂ℓ/∂W" in retrograd("steps", "m.json", "--data", "all.csv", "--row", "2").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "nothing.csv"], "no file nothing.csv"),
        (["train", "iris", "--target", "clas"], "Did you mean class"),
        (["train", "iris", "--optimizer", "eve"], "Choose from sgd"),
        (["train", "iris", "--save", "a.html", "--report", "a.html"], "Choose another name"),
        (["predict", "nothing.json", "iris"], "Check the path"),
        (["compare", "iris", "--hidden", "many"], "takes sizes"),
    ],
)
def test_bad_commands_say_what_to_do(arguments, message):
    refused = command(*arguments)
    assert refused.returncode == 2 and message in refused.stderr


def test_a_small_class_is_tested_under_some_seeds():
    table = pd.DataFrame({"x": np.arange(40) % 7, "y": ["a"] * 3 + ["b"] * 37})
    assert any(0 in learn(table, seed=seed, epochs=0).test.Y for seed in range(6))


def test_a_frames_columns_go_by_name_after_fit():
    model, X = MLP(2, [1], seed=0), FRAME[["a", "b"]]
    fit(model, X, FRAME.a, epochs=1)
    assert np.array_equal(model.predict(X[["b", "a"]]), model.predict(X.to_numpy()))


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("columns", [["a", "b", "colour"], ["a", "b", "colour", "kind"]])
def test_new_rows_may_lack_the_header_or_the_target(result, tmp_path, header, columns):
    FRAME[columns].to_csv(tmp_path / "new.csv", index=False, header=header)
    assert result.model.predict(tmp_path / "new.csv") == result.model.predict(FRAME)


@pytest.mark.parametrize("row", [1, 2, 17, 60])
def test_loss_on_is_of_that_row_and_carries_it(result, row):
    cells, predicted = FRAME.iloc[row - 1], result.model.predict(FRAME)
    loss = result.model.loss_on(FRAME, row)
    assert loss.data == pytest.approx(-np.log(predicted[f"p({cells.kind})"][row - 1]))
    example = example_behind(topological_order(loss))
    assert (example.truth, example.predicted) == (cells.kind, predicted["kind"][row - 1])
    assert list(example.outputs) == ["<low>", "=high"] and example.title.endswith(f"row {row}")
    inputs = dict(example.inputs)
    assert [float(inputs[name]) for name in "ab"] == [cells.a, cells.b]
    assert inputs["colour (is it red?)"] == cells.colour
    assert result.model.key(FRAME, row).rows[3][:2] == ["colour", cells.colour]


def test_loss_on_a_quantity_gives_it_in_its_own_unit():
    table = pd.DataFrame({"x": [1.5, 2.5, 4], "y": [150.5, 250, 400]})
    model = learn(table, hidden=0, epochs=0, ramps=2).model
    example = example_behind(topological_order(model.loss_on(table, 2)))
    assert example.inputs == [("x (ramp 1)", "2.5"), ("x (ramp 2)", "2.5")]
    assert example.truth == "250"
    assert float(example.predicted) == pytest.approx(model.predict(table)["y"][1], rel=1e-3)


def test_learn_on_two_arrays_says_what_to_write():
    with pytest.raises(TypeError, match=r"fit\(model, X, y\)"):
        learn([[1], [2]], [0, 1])


@pytest.mark.parametrize("test", [None, "iris"])
def test_a_comparison_speaks_of_splits_only_if_it_made_them(test):
    said = repr(compare("iris", [0], seeds=1, jobs=1, epochs=0, test=test))
    assert ("its own split" in said) == (test is None)
