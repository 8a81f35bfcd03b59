"""A table is read as it was meant, or the doubt is put to the user with the option that ends it."""

import csv
import io
import pickle
import random
import re
from pathlib import Path
from statistics import fmean, stdev

import numpy as np
import openpyxl
import pandas as pd
import pytest
from in_process import command

import nn
from nn import Predictor, learn, read_table
from nn.data.builtin import open_table


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(*lines, name="t.csv", encoding="utf-8"):
    Path(name).write_bytes("".join(f"{line}\n" for line in lines).encode(encoding))
    return name


def classes_of(labels, **options):
    file = saved("x,y", *(f"{i / 4},{label}" for i, label in enumerate(labels * 4)))
    result = learn(file, epochs=0, test_share=0, **options)
    return [result.model.encoding.classes[int(k)] for k in result.train.Y[: len(labels), 0]]


@pytest.mark.parametrize(
    "lines",
    [
        ["area;rent", "20;501 €", "90;2.281 €"],
        ["area;rent", "20;1.501", "90;2.281"],
        ["area\trent", "20\t501", "90\t2.281"],
        ["area,rent", "20,1.501 €", "90,2.281 €"],
    ],
)
def test_points_that_may_group_thousands(lines):
    with pytest.raises(ValueError, match=r"may have decimals or thousands.*decimal=','"):
        read_table(saved(*lines)).numbers(1)
    assert read_table("t.csv", decimal=",").numbers(1)[1] == 2281


@pytest.mark.parametrize(
    "lines",
    [["a,b", "1,1.125", "2,2.375"], ["a,b", "1,30", "2,2.375"], ["a;b", "0.5;7", "2;2.375"]],
)
def test_three_decimals_are_no_doubt_in_themselves(lines):
    assert read_table(saved(*lines)).numbers(1)[1] == 2.375


@pytest.mark.parametrize(
    "labels",
    [
        ["AA", "Aa", "aa"],
        ["AABB", "aabb"],
        ["1", "01", "001"],
        ["1.1", "1.10", "x"],
        ["Co", "CO"],
        ["mPa", "MPa"],
        ["type AA", "type Aa"],
        ["EU", "NA", "AS"],
        ["EMEA", "NA", "APAC"],
        ["null", "effect"],
    ],
)
def test_labels_that_may_differ_are_asked_about(labels):
    with pytest.raises(ValueError, match=r"exact='y' .*merge='y'"):
        classes_of(labels, task="classification")
    assert classes_of(labels, exact="y") == labels


@pytest.mark.parametrize(
    "labels",
    [
        ["yes", "Yes", "no", "NO"],
        ["y", "Y", "n", "N"],
        ["1", "1.0", "2", "+2"],
        ["a", "a.", "b", "b"],
    ],
)
def test_labels_that_are_plainly_one_are_merged(labels):
    assert classes_of(labels) == [labels[0], labels[0], labels[2], labels[2]]


def test_inputs_that_only_zeros_tell_apart_are_asked_about_too():
    file = saved("code,y", *["1,a", "01,b", "2,a"] * 3)
    with pytest.raises(ValueError, match="exact='code'"):
        learn(file)
    options = [{"exact": "code"}, {"merge": "code"}]
    assert [learn(file, epochs=0, **given).summary()["inputs"] for given in options] == [3, 1]


def test_merge_settles_the_doubt_the_other_way():
    assert classes_of(["a", "A", "b"], merge="y") == ["a", "a", "b"]


def test_sodium_is_a_class():
    assert classes_of(["Na", "K", "Li"]) == ["Na", "K", "Li"]


def test_a_model_keeps_exact_categories_apart():
    file = saved("gene,y", *["AA,1.5", "Aa,2.5", "aa,4.5"] * 4)
    learn(file, exact="gene", hidden=0, lr=0.1, epochs=200).model.save("m.json")
    predicted = Predictor.load("m.json").predict([["aa"], ["AA"], ["Aa"]])
    assert predicted["y"] == pytest.approx([4.5, 1.5, 2.5], abs=0.01)


def test_a_symbol_in_another_case_is_new_to_a_model():
    file = saved("gas,y", *["Co,1.5", "Iron,2.5", ",4.5"] * 4)
    model = Predictor.load(learn(file, hidden=0, epochs=1).model.save("m.json"))
    with pytest.warns(UserWarning, match=r"gas has categories in 2 rows \(CO, Xe\)"):
        y = model.predict([["Co"], ["CO"], ["Xe"], ["Iron"], ["IRON"], ["Co."], ["NA"], [""]])["y"]
    assert y[0] == y[5] != y[1] == y[2] and y[3] == y[4] and y[6] == y[7]


@pytest.mark.parametrize(("labels", "options"), [("Co Fe", {"merge": "g"}), ("Y N", {})])
def test_a_model_merges_the_spellings_that_training_would(labels, options):
    first, second = labels.split()
    model = learn(saved("g,y", f"{first},1.5", f"{second},2.5"), epochs=1, **options).model
    assert model.predict([[first.lower()]]) == model.predict([[first]])


def test_categories_that_are_numbers_go_in_order_of_size():
    file = saved("dose,y", *(f"{dose},{dose + 0.5}" for dose in (10, -1, 2.5, 1, -2)))
    result = learn(file, categorical="dose", categories="level", epochs=0)
    assert result.train.X[:, 0].tolist() == [1, 0.25, 0.75, 0.5, 0]


def test_a_target_with_no_name_is_called_a_column():
    assert "RMS error of column 2" in str(learn([[1, 1.5], [2, 2.5]], epochs=0))


@pytest.mark.parametrize(
    "name", ["Id", "", "PassengerId", "S.No", "Unnamed: 0", "Student", "Roll No", "t"]
)
def test_a_column_that_counts_the_rows(name):
    file = saved(f"{name},x,y", *(f"{i},{i % 7},{i * 1.5}" for i in range(90)))
    if name == "t":
        with pytest.raises(ValueError, match="keep='t' to use it, or ignore='t'"):
            learn(file, epochs=0)
        assert learn(file, keep="t", epochs=0).summary()["inputs"] == 2
    else:
        assert learn(file, epochs=0).summary()["inputs"] == 1


@pytest.mark.parametrize(("name", "inputs"), [("Student no", 1), ("Sample", 1), ("year", 2)])
def test_a_count_that_starts_further_on_is_judged_by_its_name(name, inputs):
    file = saved(f"{name},x,y", *(f"{1931 + i},{i % 7},{i * 1.5}" for i in range(90)))
    assert learn(file, epochs=0).summary()["inputs"] == inputs


def test_a_measurement_is_no_identifier_whatever_its_name():
    file = saved("index,NO,y", *(f"{1 + i / 70:.2f},{i * 15},{i % 2}" for i in range(20)))
    assert learn(file, epochs=0).summary()["inputs"] == 2


A, B = [3, 8, 4, 9, 5, 12], [2.5, 1.25, 7, 3, 4, 6]
SHOPS = ["shop,a,b", *(f"shop {k},{a},{b}" for k, a, b in zip("uvwxyz", A, B, strict=True))]
MEAN, SD = (f"{f(A):.2f},{f(B):.2f}" for f in (fmean, stdev))


@pytest.mark.parametrize(
    ("last", "rows"),
    [
        (["Total,41,23.75"], 6),
        (["Total,41,3.96"], 6),
        (["Total sales,41,23.75"], 6),
        (["TOTAL:,6,"], 6),
        (["Grand total,50,30", "Average,7,4"], 6),
        (["Subtotal,41,23.75", "shop t,1,1", "Subtotal,1,1", "Total,42,24.75"], 7),
        (["Max,12,7"], 7),
        (["Summe,41,23.75"], 6),
        (["Summer,41,2"], 7),
    ],
)
def test_a_plain_total_is_skipped(last, rows):
    assert len(read_table(saved(*SHOPS, *last))) == rows


@pytest.mark.parametrize(
    "last",
    [
        ["Total sales,41,3.96"],
        ["Total Recall,7,2"],
        ["Total,7,2"],
        [f"Mean,{MEAN}", f"SD,{SD}"],
        [f"Mean,{MEAN}", "SE,1.4,0.9"],
        [f"Class average:,{MEAN}", "Min,3,1.25", "Max,12,7"],
        ["Total,41,23.75", "Source: our survey,,"],
    ],
)
def test_any_other_footer_is_asked_about(last):
    with pytest.raises(ValueError, match=rf"line 8: .*footer={len(last)} .*footer=0"):
        read_table(saved(*SHOPS, *last))
    assert [len(read_table("t.csv", footer=n)) for n in (0, len(last))] == [6 + len(last), 6]


@pytest.mark.parametrize(("title", "gap"), [("Week 2", ""), ("Week 2,,", ",,")])
def test_a_second_block_is_read(title, gap):
    table = read_table(saved("Week 1", *SHOPS[:4], gap, title, SHOPS[0], *SHOPS[4:]))
    assert table.numbers(1).tolist() == A and table.lines == [3, 4, 5, 9, 10, 11]


def test_each_block_may_have_its_total():
    file = saved(*SHOPS[:4], "Total,15,10.75", "", SHOPS[0], *SHOPS[4:], "Total,26,13")
    assert read_table(file).numbers(1).tolist() == A


def test_a_footer_is_counted_in_each_block():
    footer = ["Mean,5,4", "SD,3,2"]
    file = saved(*SHOPS[:4], *footer, "", SHOPS[0], *SHOPS[4:], *footer)
    with pytest.raises(ValueError, match="footer=2"):
        read_table(file)
    assert read_table(file, footer=2).numbers(1).tolist() == A


def passengers(numbers, name):
    rng = random.Random(numbers[0])
    rows = [
        {
            "PassengerId": i,
            "Survived": int((sex := rng.choice(["male", "female"])) == "female"),
            "Name": f'Surname{i}, Mr. "A"',
            "Sex": sex,
            "Age": rng.choice([None, 0.5, *range(20, 26)]),
            "Ticket": rng.choice(["", "", "", "PC "]) + str(rng.randrange(10_000, 11_500)),
            "Cabin": f"C{rng.randrange(300)}" if rng.random() < 0.23 else None,
            "Embarked": rng.choice("SSCQ"),
        }
        for i in numbers
    ]
    pd.DataFrame(rows).to_csv(name, index=False)
    return name


def predicted(*arguments):
    done = command("predict", *arguments)
    assert done.returncode == 0, done.stderr
    return list(csv.reader(io.StringIO(done.stdout)))[1:], done.stderr


@pytest.mark.parametrize("size", [891, 40])
def test_a_passenger_list_needs_only_its_target(size):
    result = learn(passengers(range(1, size + 1), "a.csv"), target="Survived", lr=0.05, epochs=20)
    summary = result.summary()
    assert abs(summary["test_rows"] - size / 5) < 1 and summary["inputs"] < 15
    result.model.save("m.json")
    new = pd.read_csv(passengers(range(900, 950), "new.csv")).drop(columns="Survived")
    new.to_csv("new.csv", index=False)
    rows, notes = predicted("m.json", "new.csv")
    assert [row[0] == "1" for row in rows] == list(new.Sex == "female")
    assert "Cabin has categories" in notes and "unseen" in notes


def test_an_unseen_category_is_the_mean_of_those_seen():
    model = learn(saved("c,y", "a,1.5", "b,2.5"), hidden=0, epochs=1).model
    with pytest.warns(UserWarning, match=r"c has categories in 1 row \(z\)"):
        a, b, z = model.predict([["a"], ["b"], ["z"]])["y"]
    assert z == pytest.approx((a + b) / 2) and a != b


@pytest.mark.parametrize(
    ("start", "name"), [("% flowers\n\n@RELATION iris", "ARFF"), ('[{"a": 1},', "JSON")]
)
def test_another_format_is_named(start, name):
    with pytest.raises(ValueError, match=f"{name}.*Save it as CSV"):
        read_table(saved(start, "@data", "1,2,a"))


def test_a_hidden_sheet_is_read_only_by_name():
    book = openpyxl.Workbook()
    for name, size in (("Old", 9), ("Small", 2), ("Data", 4)):
        sheet = book.create_sheet(name)
        for row in [["a", "b"]] + [[1.125, 2]] * size:
            sheet.append(row)
    book["Old"].sheet_state = "hidden"
    book.save("b.xlsx")
    assert [len(read_table("b.xlsx", sheet=s)) for s in (None, "small", "2", "Old")] == [4, 2, 2, 9]
    with pytest.raises(ValueError, match=r"no sheet New. Choose from"):
        read_table("b.xlsx", sheet="New")
    model = learn("b.xlsx", sheet="Small", task="regression", epochs=0).model
    assert len(Predictor.load(model.save("m.json")).predict("b.xlsx")["b"]) == 2


def test_an_encoding_is_named_and_no_detector_is_asked(monkeypatch):
    monkeypatch.setattr("bs4.dammit._chardet_dammit", None)
    lines = ["город,y", "Тверь,1.5", "Омск,2.5"]
    notes = " ".join(read_table(saved(*lines, encoding="cp1251")).notes)
    assert "windows-1252" in notes and "encoding=" in notes
    model = learn("t.csv", encoding="cp1251", epochs=0).model
    assert model.encoding.inputs[0].names == ["Омск", "Тверь"]
    remembered = Predictor.load(model.save("m.json")).predict("t.csv")
    assert remembered == model.predict(saved(*lines, name="u.csv"))

    Path("t.csv").write_bytes("a,y\né,1\n".encode() + b"\xe9,2\n")
    assert "windows-1252" in " ".join(read_table("t.csv").notes)
    for stray, options in ((b"\x81", {}), (b"\xe9", {"encoding": "utf-8"})):
        Path("t.csv").write_bytes(b"a,y\n" + stray + b",2\n")
        with pytest.raises(ValueError, match=r"is not text in .*encoding="):
            read_table("t.csv", **options)


def test_one_column_never_stands_in_for_its_twin():
    model = learn(saved("m,M,y", "1,5,1.5", "2,3,2.5"), epochs=0).model
    with pytest.raises(ValueError, match="no column M"):
        model.predict(saved("m", 1, 2))


@pytest.mark.parametrize("lines", [["x", "1,5", "2,5"], ["1,5", "2,5"], ["X", "1,5", "2,5"]])
def test_predict_knows_its_one_column(lines):
    model = learn(saved("x;y", "1,5;2,5", "3,5;4,25"), epochs=1).model
    assert model.predict(saved(*lines)) == model.predict([[1.5], [2.5]])


@pytest.mark.parametrize(
    ("lines", "rows"),
    [
        (["a", 1, 2, 3, 4, 5, 15], [[1], [2], [3], [4], [5], [15]]),
        (["a", 1, "", 3, ""], [[1], [None], [3]]),
        (["a,b,c", "1,2,3", ",,", "4,5,6", ""], [[1, 2, 3], [None] * 3, [4, 5, 6]]),
        (["a,b,c", ",,", "1,2,3", "", ",,"], [[None] * 3, [1, 2, 3], [None] * 3]),
        (["a,b,c", "1,2,3", *[",,"] * 9], [[1, 2, 3]]),
        ([",,", "1,2,3"], [[None] * 3, [1, 2, 3]]),
        (["New rows,,", ",,", "1,2,3"], [[1, 2, 3]]),
        (["Year,2024", "a,b,c,d,e", "1,2,3,4,5"], [[1, 2, 3]]),
        ([",2,3", ",5,6"], [[None, 2, 3], [None, 5, 6]]),
    ],
)
def test_predict_gives_one_row_for_each(lines, rows):
    frame = pd.DataFrame([[1, 5, 2], [2, 3, 7]], columns=list("abc")).iloc[:, : len(rows[0])]
    model = learn(frame.assign(y=[1.5, 2.5]), epochs=1).model
    assert model.predict(saved(*lines)) == model.predict(rows)


def test_a_decimal_comma_is_never_split_under_another_name_or_beside_a_gap():
    model = learn(saved("x;y", "1,5;2,5", "3,5;4,25"), epochs=1).model
    assert model.predict(saved("1,5", "NA", "2,5")) == model.predict([[1.5], [None], [2.5]])
    with pytest.raises(ValueError, match="no column x"):
        model.predict(saved("value", "1,5", "2,5"))


@pytest.mark.parametrize(
    "rows",
    [
        ["good,1,2", "good,2,3", "average,1.5,2.5"],
        ["good,1,2", "good,2,3", "average,,7"],
        [",-,-", "good,1,2"],
        ["#N/A,,", "good,1,2"],
    ],
)
def test_predict_takes_no_example_for_a_total_units_or_a_comment(rows):
    model = learn(saved("g,a,b,y", "average,1,2,1.5", "good,2,1,2.5"), epochs=0).model
    assert len(model.predict(saved("g,a,b", *rows))["y"]) == len(rows)


def test_numbers_in_memory_never_become_text(monkeypatch):
    monkeypatch.setattr("nn.data.cells.as_cell", None)
    numbers = np.random.default_rng(0).normal(size=(20, 3))
    for source in (numbers, pd.DataFrame(numbers, columns=list("abc"))):
        assert learn(source, epochs=0).summary()["inputs"] == 2
        assert np.array_equal(open_table(source).numbers(1), numbers[:, 1])


def test_a_frames_own_gaps_and_types():
    frame = pd.DataFrame({"n": pd.array([1, None], "Int64"), "t": ["a", None], "b": [True, False]})
    assert read_table(frame).columns == [("1", ""), ("a", ""), ("True", "False")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train iris --test iris --test-share 0.2", "--test and --test-share"),
        ("compare iris --test iris --test-share 0.5", "--test and --test-share"),
        ("train iris --hidden 0 --activation tanh", "--activation is for hidden layers"),
        ("compare iris --hidden 0 --activation tanh", "--activation is for hidden layers"),
        ("train iris --no-header", "Leave out --header"),
        ("train iris --decimal ,", "Leave out --decimal"),
        ("train t.csv --sheet 1", "Leave out --sheet"),
        ("train iris --ignore 1 --keep 1", "Leave out --ignore, or --keep"),
        ("train iris --ignore class", "class is the target"),
        ("train digits --categorical class --task regression", "cannot be a quantity"),
        ("train iris --decay-updates 0", "at least 1 update"),
        ("train iris --momentum 0.9", "Momentum belongs to sgd"),
    ],
)
def test_no_option_is_ignored(arguments, message):
    saved(*SHOPS)
    refused = command(*arguments.split())
    assert refused.returncode == 2 and message in refused.stderr


def test_python_is_told_a_keyword_and_the_command_a_flag():
    file = saved("my {t},x,y", *(f"{i},{i % 7},{i % 3}" for i in range(30)))
    with pytest.raises(ValueError) as raised:
        learn(file)
    error = pickle.loads(pickle.dumps(raised.value))  # as it comes back from a worker of compare
    assert [option[:2] for option in error.options] == [("keep", "my {t}"), ("ignore", "my {t}")]
    assert "keep='my {t}'" in str(error) and "--" not in str(error)
    assert '--keep "my {t}" to use it' in command("train", file).stderr

    notes = learn(file, ignore=1, epochs=0).notes
    assert pickle.loads(pickle.dumps(notes)) == notes and "task='regression'" in " ".join(notes)
    for name, *more in (["train"], ["train", "--json"], ["compare", "--hidden", 0, "--jobs", 1]):
        said = command(name, file, "--ignore", 1, "--epochs", 0, *more).stdout
        assert "use --task regression." in said


def test_the_library_spells_no_flag():
    package = Path(nn.__file__).parent
    files = [*package.glob("*.py"), *package.glob("data/*.py"), *package.glob("tabular/*.py")]
    assert len(files) > 20
    assert not [file.name for file in files if re.search("--[a-z]", file.read_text("utf-8"))]
