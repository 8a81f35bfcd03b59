"""Tables as pandas, R and spreadsheets write them teach a network nothing that is not in them."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris

from nn import MLP, Predictor, fit, learn, read_table
from nn.data.options import OptionError


@pytest.fixture(autouse=True, scope="module")
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("tables"))
        yield


def saved(*lines):
    Path("t.csv").write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return "t.csv"


def noise(rows=600):
    """Sorted by class, so that any trace of a row's place gives its class away."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 2)).round(3), columns=["a", "b"])
    frame.loc[rng.random(rows) < 0.1, "a"] = None
    return frame.assign(y=np.repeat(["no", "yes"], rows // 2))


def read_back(frame):
    frame.to_csv("first.csv")
    return pd.read_csv("first.csv")


STEPS = {
    "dropna": lambda frame: frame.dropna(),
    "sample": lambda frame: frame.sample(frac=0.8, random_state=1),
    "filter": lambda frame: frame[frame.b > -0.8],
    "sort": lambda frame: frame.sort_values("b"),
    "trim": lambda frame: frame.iloc[30:-30],
    "reset_index": lambda frame: frame.reset_index(allow_duplicates=True),
    "read back": read_back,
    "name the index": lambda frame: frame.rename_axis("sample"),
    "as read.csv names it": lambda frame: frame.rename_axis("X"),
    "concat with keys": lambda frame: pd.concat(dict(list(frame.groupby("y")))),
}
R = {"quoting": csv.QUOTE_NONNUMERIC, "na_rep": "NA"}
WRITERS = {
    "to_csv": ("t.csv", lambda frame, name: frame.to_csv(name)),
    "no index": ("t.csv", lambda frame, name: frame.to_csv(name, index=False)),
    "to_excel": ("t.xlsx", lambda frame, name: frame.to_excel(name)),
    "write.csv": ("t.csv", lambda frame, name: frame.rename(index=str).to_csv(name, **R)),
    "write.csv2": ("t.csv", lambda frame, name: frame.to_csv(name, sep=";", decimal=",")),
    "write.table": (
        "t.txt",
        lambda frame, name: frame.rename(index=str).to_csv(name, sep=" ", index_label=False, **R),
    ),
    "no header": ("t.csv", lambda frame, name: frame.to_csv(name, header=False)),
}


def learned(file):
    """A question is answered as its asker would: the column is no input."""
    ignore = []
    while True:
        try:
            return learn(file, ignore=ignore, hidden=0, lr=0.1, epochs=5, test_share=0.5)
        except OptionError as error:
            ignore.append({name: value for name, value, _ in error.options}["ignore"])


def assert_nothing_leaks(result):
    assert result.summary()["inputs"] == 2 and result.test_error > 0.35


@settings(max_examples=40)
@given(st.lists(st.sampled_from(list(STEPS)[:-1]), max_size=3), st.sampled_from(list(WRITERS)))
def test_noise_stays_noise(steps, writer):
    frame, (file, write) = noise(), WRITERS[writer]
    for step in steps:
        frame = STEPS[step](frame)
    write(frame, file)
    assert_nothing_leaks(learned(file))


@pytest.mark.parametrize("writer", list(WRITERS)[:-1])
@pytest.mark.parametrize("step", ["dropna", "sample"])
def test_an_index_is_left_out_without_a_question(step, writer):
    file, write = WRITERS[writer]
    write(STEPS[step](noise()), file)
    assert_nothing_leaks(learn(file, hidden=0, lr=0.1, epochs=5, test_share=0.5))


@pytest.mark.parametrize("then", [lambda frame: frame, read_back, pd.DataFrame.reset_index])
def test_an_index_of_two_levels_is_left_out(then):
    then(STEPS["concat with keys"](noise())).to_csv("t.csv")
    assert_nothing_leaks(learned("t.csv"))


def test_an_index_that_repeats_is_no_input():
    frame = noise().set_axis([*range(300), *range(200, 500)])
    frame.to_csv("t.csv")
    assert_nothing_leaks(learned("t.csv"))
    assert_nothing_leaks(learned(frame.reset_index()))


def test_whole_measurements_are_inputs():
    rng = np.random.default_rng(0)
    frame = noise(60).assign(age=rng.integers(18, 90, 60), pay=rng.permutation(90_000)[:60])
    assert learn(frame, target="y", epochs=0).summary()["inputs"] == 4


@pytest.mark.parametrize("options", [{}, {"ramps": 3}, {"whiten": True}, {"output": "sigmoid"}])
@pytest.mark.parametrize("target", ["y", "b"])
def test_the_held_out_rows_do_not_shape_the_encoding(options, target):
    frame = noise(100).assign(c=list("pqrs") * 25, mark=np.arange(100) + 0.5)
    options = options | {"target": target, "epochs": 0}
    plain = learn(frame, target=target, epochs=0)
    code = plain.model.encoding.inputs[-1]
    held_out = (plain.test.X[:, -1] * code.spread + code.centre).astype(int)
    changed = frame.copy()
    changed.loc[held_out, ["a", "b", "c", "mark"]] = [900.5, -70.5, "new", 0.25]
    before, after = learn(frame, **options), learn(changed, **options)
    assert before.model.encoding.to_json() == after.model.encoding.to_json()
    assert np.array_equal(before.train.X, after.train.X)
    assert not np.array_equal(before.test.X, after.test.X)


IRIS = load_iris()
FLOWERS = [",".join(map(str, row)) for row in IRIS.data]


@pytest.mark.parametrize(
    ("header", "classes"),
    [
        ("400,450,500,550,species", IRIS.target_names),
        ("5,3,4,1,species", IRIS.target_names),
        ("0.5,1.0,1.5,2.0,class", [0, 1, 2]),
        ("400,450,500,550,600", [0, 1, 2]),
        ("2020-01-01,2020-02-01,2020-03-01,2020-04-01,kind", IRIS.target_names),
    ],
)
def test_a_header_of_numbers_is_never_a_class(header, classes):
    rows = [f"{row},{classes[k]}" for row, k in zip(FLOWERS, IRIS.target, strict=True)]
    with pytest.raises(ValueError, match=r"line 1: .* may be names or a row.*header=True"):
        learn(saved(header, *rows))
    model = learn("t.csv", header=True, epochs=0).model
    assert (
        len(model.encoding.classes) == 3
        and len(model.predict("t.csv")[header.split(",")[4]]) == 150
    )
    assert len(read_table(saved(*rows))) == 150


def shares(spelled):
    rows = (f"{spelled(x)},{0.8 * x + 5.5}" for x in [*range(5, 100, 5)] * 2)
    model = learn(saved("share,y", *rows), hidden=0, lr=0.1, epochs=200).model
    return Predictor.load(model.save("m.json"))


@pytest.mark.parametrize(
    ("spelled", "right", "doubtful"),
    [
        (lambda x: f"{x}%", ["80%", "80 %", 0.8], [80, "80", "3"]),
        (lambda x: x, [80], ["80%", "5%"]),
        (lambda x: x / 100, [0.8, "80%"], [80]),
    ],
)
def test_a_percentage_is_never_taken_in_another_unit(spelled, right, doubtful):
    model = shares(spelled)
    for cell in right:
        assert model.predict([[cell]])["y"] == pytest.approx([69.5], abs=0.5)
    for cell in doubtful:
        with pytest.raises(ValueError, match=f"line 1, column 1: is {cell} in the unit"):
            model.predict([[cell]])


def test_a_test_tables_target_is_in_the_same_unit():
    with pytest.raises(ValueError, match="is 70 in the unit"):
        learn([[1.5, "60%"], [2.5, "80%"]], test=[[2.0, 70]], epochs=0)


@pytest.mark.parametrize("cells", [["80%", "70"], ["0.7", "80%"], ["$80", "€70"]])
def test_a_column_has_one_unit(cells):
    with pytest.raises(ValueError, match="in the same unit as"):
        learn(saved("x,y", f"{cells[0]},1.5", f"{cells[1]},2.5"))


def test_a_bare_zero_or_price_is_no_other_unit():
    table = read_table(saved("x,y", "80%,$5", "0,7"))
    assert [table.numbers(i).tolist() for i in (0, 1)] == [[0.8, 0], [5, 7]]


FRAME = pd.DataFrame({"h": [1.0, 2, 4], "w": [5.0, -3, 0]})


@pytest.mark.parametrize("names", [["W", "H"], [" w", " h"], ["w ", "H"]])
def test_a_frames_columns_go_by_name_in_any_case_or_spacing(names):
    network = MLP(2, [1], seed=0)
    fit(network, FRAME, [0, 1, 1], epochs=1)
    model = learn(FRAME.assign(y=[0.5, 1, 2]), epochs=1).model
    other = FRAME[["w", "h"]].set_axis(names, axis=1)
    assert list(network.predict(other)) == list(network.predict(FRAME.to_numpy()))
    assert model.predict(other) == model.predict(FRAME)


@pytest.mark.parametrize("names", [["width", "height"], ["h", "depth"], ["W", "w "]])
def test_other_names_are_never_taken_by_position(names):
    network = MLP(2, [1], seed=0)
    fit(network, FRAME, [0, 1, 1], epochs=1)
    with pytest.raises(ValueError, match=r"this frame has no [hw]\."):
        network.predict(FRAME.set_axis(names, axis=1))
    assert list(network.predict(pd.DataFrame(FRAME.to_numpy()))) == list(network.predict(FRAME))


@pytest.mark.parametrize("tie", ["weights", "one bias", "across layers", "a neuron"])
def test_shared_weights_are_not_saved_untied(tie):
    network = MLP(2, [2, 2], seed=0)
    (a, b), (c, _) = (layer.neurons for layer in network.layers)
    match tie:
        case "weights":
            b.w = a.w
        case "one bias":
            b.b = a.b
        case "across layers":
            c.w[1] = a.w[0]
        case "a neuron":
            network.layers[0].neurons[1] = a
    with pytest.raises(ValueError, match="weights that are shared"):
        network.save("tied.json")
    assert not Path("tied.json").exists()


NORTH, SOUTH = ["n,3,2.5", "n,8,1.25", "n,4,7"], ["s,9,3", "s,5,4", "s,12,6"]


@pytest.mark.parametrize(
    "rows",
    [
        ["Total,41,23.75", *NORTH, *SOUTH],
        ["Mean,6.83,3.96", *NORTH, *SOUTH],
        [*NORTH, "Subtotal,15,10.75", *SOUTH, "Subtotal,26,13"],
        [*NORTH, "Total,15,10.75", *SOUTH, "Total,26,13"],
        [*NORTH, "n Total,15,10.75", *SOUTH, "s Total,26,13", "Grand Total,41,23.75"],
        [*NORTH, "Total,15,10.75", *SOUTH, "Total,26,13", "Total,41,23.75"],
        ["Total n,15,10.75", *NORTH, "Total s,26,13", *SOUTH],
        [*NORTH, "n Average,5,3.58", *SOUTH, "s Average,8.67,4.33"],
    ],
)
def test_a_total_is_no_example_wherever_it_stands(rows):
    assert read_table(saved("g,a,b", *rows)).numbers(1).tolist() == [3, 8, 4, 9, 5, 12]


@pytest.mark.parametrize(
    "rows",
    [
        [*NORTH, *SOUTH, ",6.83,3.96"],
        [*NORTH, *SOUTH, "Mittel,6.83,3.96", ",3.43,2.17"],
        [",41,23.75", *NORTH, *SOUTH],
        [*NORTH, ",15,10.75", *SOUTH, ",26,13"],
        [*NORTH, "n Ergebnis,15,10.75", *SOUTH, "s Ergebnis,26,13", "Gesamt,41,23.75"],
        [*NORTH, "Total,99,50", *SOUTH],
        ["Total,99,50", *NORTH, *SOUTH],
        [*NORTH, "n,15,10.75", *SOUTH, "s,26,13"],
        [*NORTH, "n,5,3.58", *SOUTH, "s,8.67,4.33"],
        ["n,5,3.58", *NORTH, "s,8.67,4.33", *SOUTH],
        [*NORTH, "Nord,15,10.75", *SOUTH, "Sud,26,13"],
        [*NORTH, "Nord,15,10.75", *SOUTH, "Sud,26,13", "France,41,23.75"],
        ["France,41,23.75", "Nord,15,10.75", *NORTH, "Sud,26,13", *SOUTH],
        [*NORTH, *SOUTH, ",7,4"],
        [*NORTH, *SOUTH, "Moyenne,7,4"],
        [*(f"{g},{a}317,{b}" for g, a, b in (x.split(",") for x in NORTH + SOUTH)), ",7200,3.96"],
    ],
)
def test_a_row_that_may_sum_up_others_is_asked_about(rows):
    with pytest.raises(ValueError, match=r"may sum up .*footer=0"):
        read_table(saved("g,a,b", *rows))
    assert len(read_table("t.csv", footer=0)) == len(rows)


def test_examples_in_groups_are_seldom_taken_for_totals():
    rng, asked = np.random.default_rng(0), 0
    for _ in range(200):
        groups, size, top = rng.integers(2, 8), rng.integers(2, 8), rng.choice([2, 6, 100])
        rows = [
            f"g{k // size},{rng.integers(top)},{rng.integers(top)}" for k in range(groups * size)
        ]
        try:
            assert len(read_table(saved("g,a,b", *rows))) == len(rows)
        except ValueError:
            asked += 1
    assert asked <= 2
    trials = [f"g{k // 3},{1 + k % 3},{'yes' if k % 2 else 'no'}" for k in range(60)]
    assert len(read_table(saved("g,trial,y", *trials))) == 60


def test_what_describe_adds_is_asked_about():
    frame = noise(20)[["a", "b"]]
    pd.concat([frame, frame.describe()]).to_csv("t.csv")
    with pytest.raises(ValueError, match="footer=8 to skip"):
        read_table("t.csv")


def test_total_may_be_a_category():
    rows = [f"{kind},{k},{k % 4}.5" for k in (7, 2, 9) for kind in ("total", "partial", "none")]
    assert len(read_table(saved("g,a,b", *rows))) == 9


def test_predictions_line_up_with_the_rows():
    model = learn(saved("id,a,b,y", "#1,1,2,1.5", "#2,2,1,2.5"), ignore="id", epochs=0).model
    rows = ["#6,1,2", "#7,,", "Subtotal,1,2", "#8,3,4"]
    expected = model.predict([[1, 2], [None, None], [1, 2], [3, 4]])
    assert model.predict(saved("id,a,b", "# a remark,,", *rows, "Total,5,8")) == expected
    assert len(model.predict(saved("id,a,b", *rows, "Sum,2,1"))["y"]) == 5  # a surname


def test_a_first_row_of_unseen_categories_is_asked_about():
    model = learn([["a", "p", 1.5], ["b", "q", 2.5]], epochs=0).model
    with pytest.raises(ValueError, match="may be names or a row"):
        model.predict(saved("c,r", "a,p"))
    with pytest.warns(UserWarning, match="unseen"):
        assert len(model.predict("t.csv", header=False)["column 3"]) == 2


@pytest.mark.parametrize("names", [["h", "w"], [0, 1]])
def test_an_index_is_no_input_to_a_model_that_goes_by_position(names):
    model = learn(FRAME.assign(y=[0.5, 1, 2]).to_numpy(), epochs=1).model
    frame = noise(20)[["a", "b"]].set_axis(names, axis=1)
    frame.to_csv("t.csv")
    assert model.predict("t.csv") == model.predict(frame.to_numpy())


def test_one_column_of_a_frame_never_stands_in_for_two():
    network = MLP(2, [1], seed=0)
    fit(network, FRAME.set_axis(["m", "M"], axis=1), [0, 1, 1], epochs=1)
    with pytest.raises(ValueError, match="do not tell apart"):
        network.predict(FRAME.set_axis(["m", "w"], axis=1))


@pytest.mark.parametrize(
    ("name", "first"), [("Date", 45292), ("order_date", 20240101), ("timestamp", 1.7e9)]
)
def test_dates_written_as_numbers_are_left_out_like_any_others(name, first):
    frame = noise()
    frame.insert(2, name, first + np.arange(600) // 25)
    assert_nothing_leaks(learned(frame))


@pytest.mark.parametrize("pair", [("Polish", "polish"), ("CAT", "Cat"), ("March", "march")])
def test_two_common_spellings_are_asked_about_and_a_slip_is_merged(pair):
    def classes(labels, **options):
        rows = [[k / 7, label] for k, label in enumerate([*labels, "other"])]
        return learn(rows, epochs=0, **options).model.encoding.classes

    with pytest.raises(ValueError, match="may be one category or several"):
        classes(pair * 10)
    assert set(classes(pair * 10, exact=2)) == {*pair, "other"}
    assert set(classes([pair[0]] * 20 + [pair[1]])) == {pair[0], "other"}


def test_ordinary_rows_are_not_taken_for_totals():
    rng = np.random.default_rng(0)
    for _ in range(150):
        rows, width, top = rng.integers(6, 40), rng.integers(1, 4), rng.choice([2, 5, 100])
        frame = pd.DataFrame(rng.integers(0, top, (rows, width))).add_prefix("x")
        frame.assign(y=rng.choice(["good", "average", "poor"], rows)).to_csv("t.csv", index=False)
        assert len(read_table("t.csv")) == rows
