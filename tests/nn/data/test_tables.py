"""Reading tables as people save them."""

import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import datasets

from nn import learn, read_table
from nn.data.builtin import open_table
from nn.data.cells import to_csv

NAMES = ["height", "weight", "town", "size"]
ROWS = [
    [1.5 + i / 100, 50.25 + 3 * i, ["Orléans", "Nîmes"][i % 3 == 0], ["small", "large"][i > 5]]
    for i in range(12)
]


def text(separator=",", mark=".", header=True, end="\n"):
    rows = [[f"{c:.2f}".replace(".", mark) if c != str(c) else c for c in row] for row in ROWS]
    return "".join(separator.join(row) + end for row in [NAMES] * header + rows)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def assert_whole(table):
    np.testing.assert_allclose(table.numbers(0), [row[0] for row in ROWS])
    np.testing.assert_allclose(table.numbers(1), [row[1] for row in ROWS])
    assert [list(table.columns[i]) for i in (2, 3)] == [[row[i] for row in ROWS] for i in (2, 3)]


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize(
    ("separator", "mark"),
    [(",", "."), (", ", "."), (";", "."), (";", ","), ("\t", ","), ("|", "."), ("   ", ",")],
)
def test_separators_and_decimal_marks(saved, separator, mark, header):
    table = read_table(saved(text(separator, mark, header)))
    assert table.names == (NAMES if header else ["1", "2", "3", "4"])
    assert_whole(table)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(saved, encoding, end):
    table = read_table(saved(text(end=end).encode(encoding)))
    assert table.names == NAMES
    assert_whole(table)


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("Our class, measured\n\n" + text(), "title"),
        ("Our class,,,\n,,,\n" + text() + ",,,\n" * 40, "title"),
        ("# from the survey\n" + text() + "# the end\n", "comment"),
        (text().replace("size\n", "size\nm,kg,,\n"), "units: line 2"),
        (text() + "Total,801,,\n", "total: line 14"),
        (text() + ",".join(NAMES) + "\n", "repeat of the header"),
    ],
)
def test_what_surrounds_the_rows_is_skipped_with_a_word(saved, content, note):
    table = read_table(saved(content))
    assert table.names == NAMES
    assert_whole(table)
    assert note in " ".join(table.notes)


def test_rows_that_only_resemble_units_or_totals_are_kept(saved):
    grades = "grade,a,b\npoor,NA,?\n" + "good,1,2\npoor,3,4\n" * 3 + "average,2,3\n"
    assert len(read_table(saved(grades))) == 8


def test_a_first_row_of_categories_is_not_taken_for_a_header(saved):
    votes = "left,n,y,?\nright,y,y,n\nleft,n,n,y\nright,y,n,n\nleft,n,y,y\nright,y,y,n\n"
    assert len(read_table(saved(votes))) == 6


def test_excel_and_data_frames(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Data")
    for row in [["Our class"], [], NAMES, *ROWS]:
        sheet.append(row)
    book.save(tmp_path / "class.xlsx")
    assert_whole(read_table(tmp_path / "class.xlsx"))
    assert_whole(read_table(pd.DataFrame(ROWS, columns=NAMES)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (text().replace("56.25,", ""), "line 4: this row has 3 cells"),
        (text().replace("56.25", "5b.25"), "line 4, weight: '5b.25' is not a number"),
        (text().replace("56.25,", '56.25,"'), "line 4: a quotation mark"),
        ("a;b;c\n" + "".join(f"{i},500;{i % 2};{'xy'[i % 2]}\n" for i in range(1, 9)), "decimal"),
        ("", "is empty"),
        (b"\x89PNG\0\0\0", "is not text"),
    ],
)
def test_a_broken_file_is_refused_by_cause(saved, content, message):
    with pytest.raises(ValueError, match=message):
        learn(saved(content), epochs=0)


def test_labels_that_differ_in_spelling_are_one_class(saved):
    labels = ["Café", "café ", "CAFE\u0301", "café.", "tea", "Tea", " tea", "tea"]
    rows = "".join(f"{i / 4},{label}\n" for i, label in enumerate(labels))
    assert learn(saved("x,drink\n" + rows), epochs=0).model.encoding.classes == ["Café", "tea"]


def test_an_identifier_is_left_out_and_a_row_without_a_target_is_named(saved):
    rows = "".join(f"{i},{i * 7 % 5},{'ab'[i > 10] * (i != 3)}\n" for i in range(1, 21))
    summary = learn(saved("Id,x,y\n" + rows), epochs=0).summary()
    assert (summary["rows"], summary["inputs"]) == (20, 1)
    assert summary["train_rows"] + summary["test_rows"] == 19
    assert "Left out Id: it is an identifier." in summary["notes"]
    assert "Left out 1 row with no y: line 4." in summary["notes"]


def test_columns_go_by_name_in_any_case_or_by_number(saved):
    table = read_table(saved(text()))
    assert [table.index(name) for name in ("Town", 3, "3")] == [2, 2, 2]
    with pytest.raises(ValueError, match="Did you mean weight"):
        table.index("wieght")


@pytest.mark.parametrize("name", ["iris", "wine", "digits", "diabetes"])
def test_built_in_sets_equal_scikit_learns(name):
    options = {"scaled": False} if name == "diabetes" else {}
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True, **options)
    table = open_table(name)
    assert np.array_equal(np.column_stack([table.numbers(i) for i in range(X.shape[1])]), X)
    assert len(set(zip(table.columns[-1], y, strict=True))) == len(set(y))


@given(st.text(st.sampled_from('ab1.,;"\n\t #-'), max_size=60))
def test_any_text_gives_a_table_or_a_message(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(content)
    try:
        table = read_table(path)
    except ValueError as error:
        assert "any.csv" in str(error)
    else:
        assert {len(column) for column in table.columns} == {len(table)}


def test_written_text_is_never_a_formula():
    (row,) = csv.reader(io.StringIO(to_csv([["=1+1", "@x", "-2.5", "+", 'a,"b"', -3]])))
    assert row == ["'=1+1", "'@x", "-2.5", "+", 'a,"b"', "-3"]


def test_an_unnamed_index_never_stands_in_for_a_numbered_column(tmp_path):
    frame = pd.DataFrame({0: np.arange(20) % 3 + 0.5, 1: np.arange(20) % 2 + 0.5, 2: [0, 1] * 10})
    frame.to_csv(tmp_path / "a.csv")
    X = learn(tmp_path / "a.csv", test_share=0, epochs=0).train.X
    np.testing.assert_allclose(
        X, (frame[[0, 1]] - frame[[0, 1]].mean()) / frame[[0, 1]].std(ddof=0)
    )


def test_a_frames_cells_keep_their_values():
    table = read_table(pd.DataFrame([[1.125, 7, "1,2"], [2.375, 8, "3,4"]], columns=list("aab")))
    assert [table.numbers(i).tolist() for i in (0, 1)] == [[1.125, 2.375], [7, 8]]


def test_numbers_as_they_are_written(saved):
    table = read_table(saved("share;sum;height\n64%;1'200.5;5'11\n5 %;２ 000;6'0\n"))
    assert [table.numbers(i).tolist() for i in (0, 1)] == [[0.64, 0.05], [1200.5, 2000]]
    assert list(table.contents(2).words) == ["5'11", "6'0"]


def test_a_column_with_both_marks_is_not_guessed(saved):
    with pytest.raises(ValueError, match="line 3, a: 2,500 may have decimals or thousands"):
        read_table(saved("a;b\n1,234.50;x\n2,500;y\n12,5;x\n")).numbers(0)


def test_a_model_remembers_its_decimal_mark(saved):
    rows = "".join(f"{i}.300;{2 * i},5\n" for i in range(1, 9))
    model = learn(saved("price;y\n" + rows), epochs=0).model
    assert model.predict(saved("price\n5.300\n", "new.csv")) == model.predict([[5300]])


@pytest.mark.parametrize("last", ["18.66,801,,", "1.555,66.75,Average,"])
def test_unlabelled_sums_and_late_labels_are_totals(saved, last):
    assert_whole(read_table(saved(text() + last)))


@pytest.mark.parametrize(
    ("content", "rows"),
    [("id,2019,2020,2021\na,1,2,3\nb,4,5,6\n", 2), ("0,1,2\n0,2,1\n1,1,2\n", 3)],
)
def test_a_first_row_of_numbers(saved, content, rows):
    assert len(read_table(saved(content))) == rows


def test_one_cell_too_many_is_not_taken_for_a_row_name(saved):
    with pytest.raises(ValueError, match="has 3 cells, but line 2 has 4"):
        read_table(saved("hours,sleep,group\n1,5,7,A\n"))


def test_merged_spellings_and_units_are_mentioned():
    frame = pd.DataFrame(
        {
            "colour": ["red", "Red", "b"] + ["red", "red", "b"] * 9,
            "mass": [f"{i} kg" for i in range(30)],
            "y": [0, 1] * 15,
        }
    )
    notes = " ".join(learn(frame, epochs=0).notes)
    assert "red = Red" in notes and "Left out mass: '0 kg' is no plain number" in notes


def test_a_full_row_of_averages_is_a_total(saved):
    rows = "1,a,5\n2,a,6\n3,b,7\n5,b,9\n"
    assert len(read_table(saved(f"x,group,y\n{rows}2.75,Average,6.75\n"))) == 4
