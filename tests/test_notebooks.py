"""The course runs, and survives a student who runs cells again and changes their numbers."""

import ast
import re
from collections import Counter

import nbformat
import pytest
from nbclient import NotebookClient
from places import ROOT
from pytest import approx

FOLDER = ROOT / "notebooks"
NOTEBOOKS = {int(path.name.split("-")[0]): path for path in FOLDER.glob("*.ipynb")}
every_notebook = pytest.mark.parametrize("number", sorted(NOTEBOOKS))


def code_cells(number):
    return [cell for cell in nbformat.read(NOTEBOOKS[number], 4).cells if cell.cell_type == "code"]


def shown(cell):
    """A cell's outputs, without a progress bar, which comes or not with the machine's speed."""
    assert "stderr" not in [output.get("name") for output in cell.outputs], cell.outputs
    printed = "".join(output.get("text", "") for output in cell.outputs)
    displayed = [output["data"] for output in cell.outputs if "data" in output]
    return [line.rpartition("\r")[2] for line in printed.split("\n")], displayed


@every_notebook
def test_every_cell_shows_the_same_when_run_again_in_reverse(number, tmp_path):
    sources = [cell.source for cell in code_cells(number)]
    cells = [nbformat.v4.new_code_cell(source) for source in sources + sources[::-1]]
    notebook = nbformat.v4.new_notebook(cells=cells)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    first, again = notebook.cells[: len(sources)], notebook.cells[len(sources) :]
    for cell, twin in zip(first, reversed(again), strict=True):
        assert shown(cell) == shown(twin), cell.source
    assert not list(tmp_path.iterdir())


def names_set_by(node):
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, ast.comprehension):
        for child in ast.iter_child_nodes(node):
            yield from names_set_by(child)


@every_notebook
def test_no_name_is_set_in_two_cells(number):
    cells = [set(names_set_by(ast.parse(cell.source))) for cell in code_cells(number)]
    counts = Counter(name for names in cells for name in names - {"_"})
    assert not [name for name, count in counts.items() if count > 1]


@every_notebook
def test_it_can_be_read_without_being_run(number):
    notebook = nbformat.read(NOTEBOOKS[number], 4)
    assert any(cell.get("outputs") for cell in notebook.cells), "run docs/redraw.py"
    assert NOTEBOOKS[number].stat().st_size < 400_000
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert not re.search(r"^\|.*\$", prose, re.MULTILINE), "an export breaks formulas in tables"


def run_with(number, changes):
    """Run a notebook as plain Python, after a student's edits. Returns its names."""
    source = "\n\n".join(cell.source for cell in code_cells(number))
    for old, new in changes.items():
        assert old in source
        source = source.replace(old, new)
    names = {"__name__": "__main__"}
    exec(source, names)
    return names


@pytest.mark.parametrize(
    ("number", "changes"),
    [
        (1, {"Value(1.0": "Value(2.5", "compare_at(0.5)": "compare_at(0.1)"}),
        (2, {"compare_at(0)": "compare_at(0.7)"}),
        (3, {"point = (2.0, 3.0)": "point = (-1.0, 0.5)"}),
        (7, {"[2.0, 1.0, -1.0]": "[0.3, -2.0, 1.0]", "one_hot(1, 3)": "one_hot(2, 3)"}),
        (10, {"[1, 2, 5, 4]": "[3, 0, 1, 7, 2]", "epochs=300": "epochs=1"}),
        (
            11,
            {
                "[3.0, -1.0]]": "[-0.5, 4.0]]",
                "import torch": "import not_installed",
                '"torch" in': '"" in',
            },
        ),
    ],
)
def test_working_by_hand_follows_a_changed_number(number, changes, capsys):
    run_with(number, changes)
    printed = capsys.readouterr().out
    engine, by_hand = (
        [
            float(x)
            for line in re.findall(start, printed)
            for x in re.findall(r"-?\d[\d.e+-]*", line)
        ]
        for start in ("(?m)^engine .*", "(?m)^by (?:hand|matrices) .*")
    )
    assert engine and by_hand == approx(engine)


def test_the_network_by_hand_follows_changed_weights_and_inputs(capsys):
    run_with(4, {"0.75, 0.5": "-2.0, 0.3", "x, y = [1.0, 2.0], 1.0": "x, y = [0.2, -3.0], 0.0"})
    rows = re.findall(r"(?m)^\S+ +(-?\d\.\d{12}) +(-?\d\.\d{12})$", capsys.readouterr().out)
    assert len(rows) == 14
    assert [float(a) for a, _ in rows] == approx([float(b) for _, b in rows], abs=2e-12)


def test_each_draft_engine_has_the_bug_of_its_stage_and_can_be_mended(capsys):
    drafts = run_with(9, {})
    bugs = {
        ("OneStep", 2): "not seeded",
        ("Chain", 3): "upstream gradient left out",
        ("Paths", 4): "overwritten",
        ("Ordered", 5): "wrong order",
    }
    for (name, stage), bug in bugs.items():
        assert bug in drafts["check_engine"](drafts[name], stage).faults[0].bug
    visit = "for parent, _ in node.edges:\n                    visit(parent)"
    mended = run_with(
        9,
        {
            "order.insert(0, node)": "pass",
            visit: f"{visit}\n                order.append(node)",
            "return self - other": "return self.wrap(other) - self",
            "1 - y)": "1 - y * y)",
        },
    )
    assert mended["report"] and mended["loss"].data < 1e-6


def test_the_character_model_learns_its_sentence():
    names = run_with(10, {})
    assert names["write"]("its gr", 15) in names["text"] and names["history"][-1] < 0.1
