"""Every tool finds a quantity by the same names, and knows a Value that is not ours."""

import pytest
from in_process import command

from autograd import derivative, diagnose, draw, parse, paths, steps


@pytest.mark.parametrize("name", ["h1", "h_1", "h₁", "h_{1}", "h[1]"])
def test_one_name_serves_every_tool(name):
    loss = parse("h1 = 3x; L = h1^2", x=1)
    assert repr(paths(name, loss)) == repr(paths("h1", loss))
    assert diagnose(loss, name, 6).correct
    assert derivative(loss, name).text == derivative(loss, "h1").text


@pytest.mark.parametrize("tool", [draw, steps, lambda f: diagnose(f, "x", 1)])
def test_a_foreign_value_is_told_whose_it_is(tool):
    foreign = type("Value", (), {"__module__": "micrograd.engine", "data": 1.0})()
    with pytest.raises(TypeError, match=r"from micrograd\.engine"):
        tool(foreign)


@pytest.mark.parametrize("function", ["tan", "sec", "cot"])
def test_a_ratio_of_waves_is_one_operation(function):
    (parent,) = parse(f"{function} x", x=1).parents
    shown = command("steps", f"{function} x", "--at", "x=1")
    assert parent.label == "x" and shown.returncode == 0 and "twice" not in shown.stdout
