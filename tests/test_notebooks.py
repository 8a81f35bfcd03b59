"""The course runs, and survives a student who runs cells again and changes their numbers."""

import ast
import re
from collections import Counter

import nbformat
import pytest
from browser import require
from nbclient import NotebookClient
from nbconvert import HTMLExporter
from places import ROOT
from playwright.sync_api import sync_playwright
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


def edited(source, changes):
    for old, new in changes.items():
        assert source.count(old) == 1, f"{old} must be written once"
        source = source.replace(old, new)
    return source


def run_with(number, changes, cells=slice(None), names=None):
    """Run a notebook as plain Python, after a student's edits. Returns its names."""
    source = "\n\n".join(cell.source for cell in code_cells(number)[cells])
    names = names or {"__name__": "__main__"}
    exec(edited(source, changes), names)
    return names


def with_each_number_changed(text):
    for found in re.finditer(r"(?<![\w.])\d+(\.\d+)?", text):
        other = f"{0.8 * float(found[0]) + 0.07:.3f}" if found[1] else int(found[0]) + 1
        yield f"{text[: found.start()]}{other}{text[found.end() :]}"


def printed_by(number, last, changes, capsys):
    """What the cells print, up to the one that holds `last`, with the pictures left out."""
    sources = [cell.source for cell in code_cells(number)]
    end = max(i for i, source in enumerate(sources) if last in source)
    edited("\n".join(sources), changes)
    tree = ast.parse(edited("\n".join(sources[: end + 1]), changes))
    tree.body = [x for x in tree.body if not ast.unparse(x).startswith(("draw", "steps", "plots"))]
    exec(compile(tree, "notebook", "exec"), {})
    return capsys.readouterr().out


def numbers_in(printed, pattern):
    found = " ".join(re.findall(pattern, printed, re.MULTILINE))
    return [float(x) for x in re.findall(r"-?\d[\d.e+-]*", found)]


# Where each notebook's last comparison is, and the patterns of its two sides.
COMPARISONS = dict.fromkeys(NOTEBOOKS, ('"engine ', "^engine .*", "^by (?:hand|matrices) .*")) | {
    4: ("by_engine", r"\S+\.\d{12}$", r"\S+\.\d{12} "),
    6: ("summed", "^mean .*", "^summed .*"),
}
INVITED = {
    1: ["= 5, 3, 2", "Value(1.0", "a=5, b=3, c=4, n=2", "compare_at(0.5)"],
    2: ['"(5-3x)^2", "(2+3x)^3", "exp(2g + 0.5h)"', "point = 0"],
    3: ["(2.0, 3.0)", "x2**2]"],
    4: ["= [1.0, 2.0], 1.0", "[[0.5, -0.25], [0.75, 0.5]]", "[0.1, -0.2]", "[1.0, -0.5]), 0.25"],
    6: ["355, 255", '0.03, {"batch_size": None, "epochs": 20}'],
    7: ["label = 1", "2.0, 1.0, -1.0"],
    10: ["[1, 2, 5, 4]", "[-1, 1]"],
    11: ["[[1.0, 2.0], [3.0, -1.0]]", "[[0.5, -1.0, 1.0], [0.25, 2.0, -0.5]]", "[0.1, 0.2, 0.3]"],
}
RESHAPED = {
    2: [{"exp(2g + 0.5h)": "g sin(h)", '"(2+3x)^3"': '"e^(-x)"'}],
    7: [{"2.0, 1.0, -1.0": "2.0, 1.0, -1.0, 0.5"}],
    10: [{"[-1, 1]": "[-1, 2, 1]"}],
}


@pytest.mark.parametrize("number", INVITED)
def test_both_sides_of_a_comparison_follow_each_changed_number(number, capsys):
    last, *sides = COMPARISONS[number]
    edits = [{old: new} for old in INVITED[number] for new in with_each_number_changed(old)]
    results = set()
    for changes in [{}, *edits, *RESHAPED.get(number, [])]:
        printed = printed_by(number, last, changes, capsys)
        engine, by_hand = (numbers_in(printed, side) for side in sides)
        assert engine and by_hand == approx(engine, rel=1e-9, abs=2e-12), changes
        results.add(tuple(engine))
    assert len(results) > len(edits) / 2


def test_the_network_has_one_input_from_its_picture_to_its_update(capsys):
    names = run_with(4, {"= [1.0, 2.0], 1.0": "= [0.2, -3.0], 0.0"})
    printed = capsys.readouterr().out
    losses = numbers_in(printed, r"^ℓ (?:=|was) (\S+)")
    assert losses == approx([names["y_hat"] ** 2] * 2)
    assert numbers_in(printed, "^ŷ = .*") == approx([names["y_hat"]])


@pytest.mark.parametrize("numbers", list(with_each_number_changed("0.9, 10, 1.0")))
def test_the_two_forms_of_momentum_agree_at_a_constant_rate(numbers, capsys):
    changes = {"0.9, 10, 1.0": numbers, "(0.1, 0.01,": "(0.07, 0.07,"}
    imports, *cells = (cell.source for cell in code_cells(6))
    exec(edited(imports + "\n" + next(c for c in cells if "other_v" in c), changes), {})
    ours, theirs = numbers_in(capsys.readouterr().out, "^here .*")
    assert ours == theirs


@pytest.mark.parametrize("numbers", list(with_each_number_changed("5, 3, 4, [0.5]")))
def test_the_right_claim_follows_a_changed_function(numbers):
    assert run_with(5, {"5, 3, 4, [0.5]": numbers}, slice(2))["report"]


@pytest.mark.parametrize(
    ("answer", "verdict"), [("0.8233868", "wrong"), ("y + sigmoid(x) * (1 - y)", "correct")]
)
def test_swish_needs_a_rule_and_not_the_number_that_the_feedback_printed(answer, verdict):
    cell = next(cell.source for cell in code_cells(5) if "swish" in cell.source)
    rule, check = edited(cell, {"(1,)": f"({answer},)"}).split("\n")
    names = run_with(5, {}, slice(1))
    exec(rule, names)
    assert eval(check, names).verdict == verdict


def test_at_zero_a_node_is_still_visited_too_early():
    names = run_with(2, {'s + h", x=3': 's + h", x=0'})
    assert re.search(r"h passed on 1 .* the rest add 0", repr(names["wrong_order"](names["f"])))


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


VISIT = "for parent, _ in node.edges:\n                    visit(parent)"
MENDED_TO_STAGE_6 = {
    "order.insert(0, node)": "pass",
    VISIT: f"{VISIT}\n                order.append(node)",
    "return self - other": "return self.wrap(other) - self",
}
MENDED = MENDED_TO_STAGE_6 | {"1 - y)": "1 - y * y)"}


def test_the_mended_engine_learns():
    mended = run_with(9, MENDED)
    assert mended["report"] and mended["loss"].data < 1e-6


@pytest.mark.parametrize("changes", [MENDED_TO_STAGE_6, MENDED | {"def tanh": "def tahn"}])
def test_the_last_stage_fails_without_a_right_tanh(changes):
    report = run_with(9, changes)["report"]
    assert not report and report.stages["a neuron"] == "failed"
    assert [fault.method for fault in report.faults] == ["tanh"]


def test_the_character_model_learns_its_sentence_and_knows_when_it_is_out_of_date():
    names = run_with(10, {})
    write = names["write"]
    assert write("its gr", 15) in names["text"] and names["history"][-1] < 0.1
    assert all("at least 6 letters" in write(start) for start in ("its", "ITS GR"))
    run_with(10, {"a nudge goes": "Quiz: who goes"}, slice(-3, -2), names)
    assert "train again" in write("its gr")


def test_the_character_model_works_with_no_positions_and_another_text():
    changes = {
        "        xs = np.add(xs, self.positions)\n": "",
        "that the nudge took. ": "Why?",
        "6, 16": "4, 5",
        "epochs=300": "epochs=3",
    }
    names = run_with(10, changes)
    scores = [[s.data for s in names["model"](x)] for x in ([1, 2, 3, 4], [3, 1, 2, 4])]
    assert scores[0] == approx(scores[1])
    assert len(names["write"]("Why?", 5)) == 9


def test_an_exported_page_leads_to_the_next_page(tmp_path):
    chromium = require("chromium", "chromium-browser", "google-chrome")
    exporter = HTMLExporter(template_name="basic")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        for number in sorted(NOTEBOOKS)[:-1]:
            notebook = nbformat.read(NOTEBOOKS[number], 4)
            del notebook.cells[:-1]
            file = tmp_path / f"{NOTEBOOKS[number].stem}.html"
            file.write_text(exporter.from_notebook_node(notebook)[0], "utf-8")
            page.goto(file.as_uri())
            following = tmp_path / f"{NOTEBOOKS[number + 1].stem}.html"
            assert page.locator("a").last.get_attribute("href") == following.as_uri()
