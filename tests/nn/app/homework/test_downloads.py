"""A class's code, from the download to the worksheet. Set STUDENTS=200 for the long run."""

import csv
import os
from pathlib import Path
from random import Random
from textwrap import indent

import pytest
from in_process import command
from student_engines import LAYOUTS, SOURCES, STRAY, changed, download, zipped

from nn.app.homework import downloads

RIGHT = SOURCES["closures"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(path, **options):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, **options))


def marked(files, *options):
    for name, content in files.items():
        Path("class", name).parent.mkdir(parents=True, exist_ok=True)
        Path("class", name).write_bytes(content.encode() if isinstance(content, str) else content)
    before = set(Path().rglob("*"))
    said = command("check-engine", "class", "-o", "marks.csv", *options)
    assert options or set(Path().rglob("*")) == before | {Path("marks.csv")}, said.stderr
    return {row["student"]: row for row in read("marks.csv")}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_rows_are_the_students(layout):
    data, truth = download(int(os.environ.get("STUDENTS", "12")), layout, Random(layout))
    Path("class.zip").write_bytes(data)
    said = command("check-engine", "class.zip", "-o", "marks.csv").stdout
    rows = read("marks.csv")
    assert sorted(row["student"] for row in rows) == sorted(truth)
    assert f"Not marked: {list(truth.values()).count(None)}." in said
    for row in rows:
        if (planted := truth[row["student"]]) is None:
            assert row["mark"] == "" and row["faults"]
        else:
            assert (float(row["mark"]) == 7) == (not planted), (row, planted)
            assert not planted or any(m in row["faults"] for m, _ in planted), (row, planted)


def test_a_stray_line_costs_a_remark():
    lines = [*STRAY[:6], "while True: pass", "import time; time.sleep(99)"]
    rows = marked({f"{i}/engine.py": f"{RIGHT}\n{x}" for i, x in enumerate(lines)}, "--timeout", 9)
    assert all(row["mark"] == "7" and "passed over" in row["remarks"] for row in rows.values())


def test_a_student_has_their_own_files_and_modules():
    source = "from nn import one\nSTART = float(open('start.txt').read())\n"
    source += changed("closures", ("self.grad = 1.0", "self.grad = one * START"))
    files = {"engine.py": source, "nn.py": "one = 1", "start.txt": "1"}
    rows = marked({f"a/{name}": text for name, text in files.items()} | {"b.zip": zipped(files)})
    assert [row["mark"] for row in rows.values()] == ["7", "7"]
    assert command("check-engine", "class/a/engine.py").returncode == 0


def test_what_is_not_the_students_work_has_no_mark():
    rows = marked(
        {
            "a/engine.py": "from micrograd.engine import Value as V\nclass Value(V): pass",
            "a/micrograd/engine.py": RIGHT,
            "b.py": "from c import Value",
            "c.py": RIGHT,
        }
    )
    assert [row["mark"] for row in rows.values()] == ["", "", "7"]
    assert all("not the student's own" in rows[name]["faults"] for name in "ab")


def test_the_skeleton_is_not_taken_for_the_work():
    command("assignment", "class/a")
    rows = marked({"a/final.py": RIGHT, "b/notes.pdf": ""})
    assert (rows["a"]["file"], rows["a"]["mark"], rows["b"]["mark"]) == ("final.py", "7", "")


def test_a_zip_stays_in_the_scratch_folder_and_within_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "MOST_BYTES_EACH", 10**5)
    deep = zipped({"engine.py": RIGHT})
    for _ in range(4):
        deep = zipped({"again.zip": deep})
    files = {
        "class/a.zip": zipped({"../../../out.py": RIGHT, str(tmp_path / "absolute.py"): ""}),
        "class/b.zip": zipped({"engine.py": " " * 10**6}),
        "class/c.zip": deep,
    }
    Path("all.zip").write_bytes(zipped(files))
    (scratch := tmp_path / "x/y/scratch").mkdir(parents=True)
    found, _ = downloads.unpack([Path("all.zip")], "engine.py", scratch)
    assert [bool(submission.problem) for submission in found] == [False, True, True]
    outside = [p.name for p in tmp_path.rglob("*.*") if scratch not in p.parents]
    assert outside == ["all.zip"]


@pytest.mark.parametrize(
    ("top", "grades"),
    [("20,00", ["20,00", "19,51", "", ""]), ("fail\npass\nmerit", ["merit", "merit", "", ""])],
)
def test_the_worksheet_is_filled_in_on_its_own_scale(top, grades):
    header = [
        "ID",
        "Name",
        "Status",
        "Bewertung",
        "Bestwertung",
        "Geändert",
        "Feedback als Kommentar",
    ]
    with open("sheet.csv", "w", encoding="utf-8-sig", newline="") as file:
        rows = ([f"Teilnehmer/in{i}", "Same Name", "x\ny", "", top, "-", ""] for i in (1, 2, 3, 4))
        csv.writer(file).writerows([header, *([*r[:2], f"{r[2]} {r[0]}", *r[3:]] for r in rows)])
    sources = [RIGHT, changed("closures", ("factor.grad +=", "factor.grad =")), "<b>"]
    files = {f"Same Name_{i}_assignsubmission_file/e.py": s for i, s in enumerate(sources, 1)}
    marked(files, "--worksheet", "sheet.csv", "--feedback", "pages")
    rows = read("sheet-marked.csv")
    assert [row["Bewertung"] for row in rows] == grades and rows[0]["Status"].startswith("x\ny")
    assert "overwritten" in rows[1]["Feedback als Kommentar"]
    pages = [page.read_text("utf-8") for page in sorted(Path("pages").iterdir())]
    assert len(pages) == 3 and "6.83 of 7" in pages[1] and "f.backward()" in pages[1]


def test_marks_are_numbers_in_any_language_and_a_remark_names_only_the_students_lines():
    source = (
        changed("closures", ("factor.grad +=", "factor.grad =")) + "\nimport json\njson.loads('')"
    )
    (row,) = marked({"A/engine.py": source}, "--lang", "fr").values()
    assert row["mark"] == "6.83"
    assert "JSONDecodeError" in row["remarks"] and "decoder.py" not in row["remarks"]
    assert row["remarks"].count("engine.py") == 1


def test_the_class_is_found_wherever_it_stands_but_a_wrapper_is_no_work():
    calls = "".join(
        f"    def {name}(*xs): return Theirs.{name}(*xs)\n"
        for name in ("__add__", "__mul__", "backward")
    )
    files = {
        "guarded/e.py": "if __name__ == '__main__':\n" + indent(RIGHT, "    "),
        "draft/e.py": RIGHT + "\nclass Value:\n    def __add__(self, other): pass",
        "package/my/e.py": RIGHT.replace("import math", "from .tools import math"),
        "package/my/tools.py": "import math",
        "wrapper/e.py": f"from autograd import Value as Theirs\nclass Value(Theirs):\n{calls}",
    }
    marks = {student: row["mark"] for student, row in marked(files).items()}
    assert marks == {"guarded": "7", "draft": "7", "package": "7", "wrapper": ""}
