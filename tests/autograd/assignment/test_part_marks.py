"""Part marks. Set STUDENTS=200 for the long run."""

import ast
import gc
import os
import re
from random import Random

import pytest
from student_engines import BRIEF, SOURCES, STYLES, changed, engine, student

from autograd import check_engine
from autograd.assignment.accidents import time_limit

RIGHT = SOURCES["closures"]
WALK = RIGHT[RIGHT.index("        order, seen") : RIGHT.index("    def __neg__")]


def report_on(source, stage=None):
    return check_engine(engine(source.replace("Node", "Value")), stage, require=BRIEF)


def without(source, unwanted, stub=False):
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and node.name in unwanted:
            node.body = ast.parse("raise NotImplementedError").body
            node.name = node.name if stub else f"gone{node.name}"
    return ast.unparse(tree).replace("= __add__", "= None").replace("= __mul__", "= None")


@pytest.mark.parametrize("style", STYLES)
def test_a_right_engine_has_7(style):
    base, restyled = STYLES[style]
    assert report_on(restyled(SOURCES[base])).score == 7


def test_one_wrong_word_costs_less_than_seven_missing_operations():
    slip = report_on(changed("closures", ("+= factor.data *", "+= self.data *")))
    assert slip.score == round(7 - 4 / 9, 2)  # one of nine operations, in stages 2, 3, 4 and 7
    assert re.search(r"a chain +passed +0.89 +marks lost for: \*\n", repr(slip))
    others = re.findall(r"def (\w+)", RIGHT)
    kept = {"__init__", "__add__", "__mul__", "backward", "pass_back", "visit"}
    bare = without(RIGHT, set(others) - kept)
    assert report_on(bare).score == round(5 * 2 / 9 + 1, 2)
    assert "not tested: - / ** neg exp tanh relu" in repr(check_engine(engine(bare)))


@pytest.mark.parametrize("seed", range(int(os.environ.get("STUDENTS", "12"))))
def test_deleting_work_never_raises_a_mark(seed):
    rng = Random(seed)
    source, planted = student(rng)
    source = source.replace("set(parents)", "parents").replace("__radd__ = __add__", "")
    source = source.replace("__rmul__ = __mul__", "")
    mark = report_on(source).score
    methods = re.findall(r"def (__(?!init|repr)\w+|exp|tanh|relu|backward)", source)
    for method in {*(m for m, _ in planted if m != "__init__"), rng.choice(methods)}:
        for stub in (False, True):
            assert report_on(without(source, {method}, stub)).score <= mark, (method, planted)


@pytest.mark.parametrize(
    ("swaps", "said", "least"),
    [
        (
            [("def backward(self)", "def backward(self, order=[], seen=set())"),
             ("order, seen = [], set()", "pass")],
            "backward: an earlier graph is remembered", 6,
        ),
        ([("self.data = data", "self.data = round(data, 4)")], "__init__: value rounded", 6.5),
        ([("math.tanh(self.data)", "round(math.tanh(self.data), 4)")], "tanh: value rounded", 6.4),
        (
            [(WALK, "        self.grad = 1\n        self.pass_back()\n"
                    "        for parent in self.parents:\n            parent.backward()\n\n")],
            "backward: called again on each parent", 1,
        ),
        ([("def backward", "def backprop")], "backprop: should be named backward", 6.5),
        ([("self.grad = 1.0", "pass")], "backward: result's gradient not seeded", 6.5),
        (
            [("parents=()):", "parents=(), requires_grad=False):\n"
              "        self.requires_grad = requires_grad or "
              "any(p.requires_grad for p in parents)"),
             ("node.pass_back()", "node.requires_grad and node.pass_back()")],
            "__init__: needs requires_grad", 6.5,
        ),
        ([("grown.data * grown.grad", "0\n            while True: pass")], "exp: never ends", 6.5),
        (
            [("        out = Value(self.data**n", "        n = getattr(n, 'data', n)\n"
              "        out = Value(self.data**n")],
            "", 7,
        ),
    ],
)  # fmt: skip
def test_the_real_cause_is_named(swaps, said, least):
    report = report_on(changed("closures", *swaps))
    assert report.summary() == said and least <= report.score and (report.score < 7) == bool(said)


def test_an_endless_backward_pass_leaves_stage_1():
    assert report_on(changed("closures", ("visit(self)", "while True: pass")), 1)


def test_a_missing_seed_is_mended_even_if_the_product_is_wrong_too():
    seed, rule = ("self.grad = 1.0", "pass"), ("+= factor.data *", "+= self.data *")
    both, *apart = (report_on(changed("closures", *x)) for x in ([seed, rule], [seed], [rule]))
    assert 7 - both.score <= sum(7 - report.score for report in apart)
    assert "not seeded" in both.summary() and "__mul__: wrong rule" in both.summary()


def test_collecting_garbage_is_not_taken_for_an_endless_loop():
    with time_limit(0.4):
        before = gc.get_stats()
        kept = [[] for _ in range(5000)]
        assert kept and gc.get_stats() == before
    assert gc.isenabled()
