import re

import pytest
from student_engines import BUGS, SOURCES, SUMMED, changed, engine

from autograd import Value, check_engine

PLANTED = [(style, *bug) for style, bugs in BUGS.items() for bug in bugs]
REPEATABLE = [bug for bug in PLANTED if bug[-1] != "seen"]  # a set's order differs between runs


def named(report):
    return [(fault.method, fault.bug) for fault in report.faults]


@pytest.mark.parametrize(("style", "method", "bug", "right", "wrong"), PLANTED)
def test_each_bug_is_named_and_nothing_else(style, method, bug, right, wrong):
    report = check_engine(engine(changed(style, (right, wrong))))
    assert named(report) == [(method, bug)] and not report
    assert len(report.faults[0].snippet.lines) <= 4


@pytest.mark.parametrize("style", SOURCES)
def test_a_right_engine_is_not_accused_and_is_left_as_it_was(style):
    own = engine(SOURCES[style])
    before = dict(vars(own))
    report = check_engine(own)
    assert report and report.score == 7 and not report.faults and vars(own) == before


def test_our_own_engine_passes():
    assert check_engine(Value)


def test_micrograd_passes_with_remarks():
    report = check_engine(pytest.importorskip("micrograd.engine").Value)
    assert report and "recursion" in report.remarks[0] and "second" in report.remarks[1]


@pytest.mark.parametrize(
    ("style", "right", "wrong"),
    [
        ("closures", "set(parents)", "list(parents)"),
        ("closures", "self.grad = 1.0", "self.grad += 1"),
        ("closures", "(self.data > 0)", "(self.data >= 0)"),
        ("closures", "visit(self)", "visit(self); [setattr(n, 'grad', 0) for n in order]"),
        ("closures", "def relu", "def unknown"),
        ("closures", "return total", "print('added'); return total"),
        ("edges", "ready.pop()", "ready.pop(0)"),
        ("edges", "s = 1 / (1 + math.exp(-a.data))", "return 1 / (1 + Value(0) + a.e())\n"
         "    def e(a):\n        return Value(math.exp(-a.data), (a, -math.exp(-a.data)))"),
    ],
)  # fmt: skip
def test_another_right_way_is_not_accused(style, right, wrong, capsys):
    assert check_engine(engine(changed(style, (right, wrong))))
    assert not capsys.readouterr().out


def test_a_walk_that_lists_a_node_before_its_parents_is_the_wrong_order():
    early = ("seen.add(node)", "seen.add(node); order.insert(0, node)")
    report = check_engine(engine(changed("closures", early, ("order.append(node)", "pass"))))
    assert named(report) == [("backward", "wrong order")]


def test_overwriting_is_named_in_a_recursive_pass_too():
    source = SOURCES["closures"]
    walk = source[source.index("        order, seen") : source.index("    def __neg__")]
    recursive = """        self.grad = 1
        self.go_on()

    def go_on(self):
        self.pass_back()
        for parent in self.parents:
            parent.go_on()

"""
    for method, name in (("__add__", "other"), ("__mul__", "factor")):
        swaps = (walk, recursive), (f"{name}.grad +=", f"{name}.grad =")
        found = named(check_engine(engine(changed("closures", *swaps))))
        assert found == [(method, SUMMED), ("backward", "node visited twice")]

    source = SOURCES["edges"]
    recursive = (
        source[: source.index("        users, stack")]
        + """        self.grad = 1
        self.go_on()

    def go_on(self):
        for parent, local in self.edges:
            parent.grad = local * self.grad
            parent.go_on()
"""
    )
    assert named(check_engine(engine(recursive))) == [("backward", SUMMED)]


def test_independent_bugs_are_each_named_and_cost_their_own_stage():
    swaps = [
        ("grown.data *", "2 *"),
        ("grad += (1", "grad = (1"),
        ("other + -self", "self - other"),
    ]
    report = check_engine(engine(changed("closures", *swaps)))
    assert [method for method, _ in named(report)] == ["exp", "tanh", "__rsub__"]
    failed = [stage for stage, mark in report.stages.items() if mark != "passed"]
    assert failed == ["local derivatives", "several paths", "numbers on the left"]


@pytest.mark.parametrize(("style", "method", "bug", "right", "wrong"), REPEATABLE[::5])
def test_the_printed_lines_give_the_printed_numbers(style, method, bug, right, wrong):
    buggy = engine(changed(style, (right, wrong)).replace("set(parents)", "parents"))
    shown = repr(check_engine(buggy)).replace("−", "-")
    code = "\n".join(re.findall(r"^    (.* = .*|f\.backward\(\))$", shown, re.MULTILINE))
    rows = re.findall(r"^    (\w+\.\w+) +(\S+) +(\S+)", shown, re.MULTILINE)
    for column, kind in enumerate([engine(SOURCES[style]), buggy], 1):
        names = {"Value": kind}
        if rows:
            exec(code, names)
        elif kind is buggy:
            with pytest.raises(Exception) as caught:
                exec(code, names)
            assert str(caught.value) in shown
        for row in rows:
            assert eval(row[0], names) == pytest.approx(float(row[column]), rel=1e-5)


def test_the_picture_shows_the_right_and_the_got():
    report = check_engine(engine(changed("edges", ("parent.grad +=", "parent.grad ="))))
    assert "your a.grad = 2" in report.picture().render("svg").decode()
    with pytest.raises(ValueError, match="nothing to draw"):
        check_engine(Value, 1).picture()


def test_a_stage_ignores_what_comes_after_it():
    own = engine(changed("closures", ("seen.add(node)", "pass")))
    assert check_engine(own, "several paths") and check_engine(own, 4)
    assert not check_engine(own, "order")


def test_an_operation_is_missed_only_if_required():
    own = engine(SOURCES["edges"])
    assert named(check_engine(own, require="/ tanh")) == [("tanh", "not written yet")]


def test_misuse():
    with pytest.raises(TypeError, match="the class itself"):
        check_engine(Value(1.0))
    with pytest.raises(ValueError, match="1 to 7"):
        check_engine(Value, 8)
    with pytest.raises(ValueError, match="cannot be tested"):
        check_engine(Value, require="erf")
