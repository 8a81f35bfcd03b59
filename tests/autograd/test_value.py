"""The worked examples, and the inputs that break other engines."""

import copy
import gc
import math
import pickle

import numpy as np
import pytest
from pytest import approx

from autograd import (
    UndefinedError,
    Value,
    dot,
    exp,
    grad,
    hessian,
    jacobian,
    jvp,
    log,
    logsumexp,
    maximum,
    primitive,
    sigmoid,
    softmax,
    to_text,
    topological_order,
)


@pytest.mark.parametrize(
    ("f", "point", "value", "gradient"),
    [
        (lambda x: (5 - 3 * x) ** 2, [1], 4, [-12]),
        (lambda x: (5 - 3 * exp(-4 * x)) ** 2, [0.5], 21.1047822529002, [14.9215079884047]),
        (
            lambda x: exp(2 * (5 - 3 * x) ** 2 + 0.5 * (2 + 3 * x) ** 3),
            [0],
            2.83075330327469e23,
            [-1.18891638737537e25],
        ),
        (lambda a, b: (5 * a - 3 * a * b) ** 2, [2, 1], 16, [16, -48]),
        (lambda x: (h := x * x) * h + h, [3], 90, [114]),
        (lambda x: x**0, [0], 1, [0]),
        (lambda x: x**1 + x**2, [0], 0, [1]),
        (lambda x: x**3, [-2], -8, [12]),
        (lambda x: 0**x, [0.5], 0, [0]),
        (lambda a, b: a**b, [3, 2], 9, [6, 9.887510598012987]),
        (lambda a, b: a**b, [0, 2], 0, [0, 0]),
        (lambda a, b: a / b, [1e-200, 1e-200], 1, [1e200, -1e200]),
        (lambda x: x.tanh(), [400], 1, [0]),
        (sigmoid, [-800], 0, [0]),
        (sigmoid, [45], 1, [2.8625185805493937e-20]),
        (lambda x: x.softplus(), [800], 800, [1]),
        (lambda x: maximum(x, x), [2], 2, [1]),
        (lambda a, b: logsumexp([a, b]), [1e17, 1e17], 1e17, [0.5, 0.5]),
        (lambda a, b: softmax([a, b])[0], [1e17, 1e17], 0.5, [0.25, -0.25]),
    ],
)
def test_values_and_gradients(f, point, value, gradient):
    leaves = [Value(x) for x in point]
    result = f(*leaves)
    result.backward()
    assert result.data == approx(value, rel=1e-13, abs=0)
    assert [leaf.grad for leaf in leaves] == approx(gradient, rel=1e-13, abs=0)


def test_a_constant_is_not_a_parent():
    x = Value(2.0)
    for y, local in ((3 * x, 3), (5 - x, -1), (dot([4, 1], [x, 2]), 4)):
        assert (y.parents, tuple(y.local_grads)) == ((x,), (local,))


def test_backward_adds_into_leaves_and_sets_inner_nodes_afresh():
    x = Value(2.0)
    inner = 3 * x + 1
    y = inner * 5
    for expected in (15, 30, 45):
        y.backward()
        assert (x.grad, inner.grad) == (expected, 5)


def test_nothing_recurses_on_depth():
    x = Value(1.0, "x")
    y = sum(x * 1.0 for _ in range(20_000))
    for twin in (copy.deepcopy(y), pickle.loads(pickle.dumps(y))):
        twin.backward()
        assert topological_order(twin)[0].grad == 20_000
    assert x.grad == 0
    assert to_text(y).count("x") == 20_000
    assert grad(grad(lambda x: sum(x * x for _ in range(3000))))(1.0) == 6000


def test_a_copy_knows_that_its_gradient_of_0_was_worked_out():
    x = Value(0.0)
    assert not copy.copy(x).has_grad
    (x * x).backward()
    assert copy.copy(x).has_grad and copy.copy(x).grad == 0


def test_a_chain_of_a_million():
    x = y = Value(1.0)
    for _ in range(1_000_000):
        y = y + 1
    y.backward()
    assert (y.data, x.grad) == (1_000_001, 1)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_keep_what_was_shared(duplicate):
    x = Value(3.0, "x")
    h = x * x
    f2, x2, h2 = duplicate([h.sigmoid() + h * h, x, h])
    f2.backward()
    assert (x.grad, h.grad, x2.label) == (0, 0, "x")
    assert (h2.grad, x2.grad) == approx((18, 108), rel=1e-4)
    assert h2.op is h.op


def test_a_graph_is_freed_without_the_collector():
    gc.collect()
    gc.disable()
    try:
        y = (Value(1.0) * 2).exp() + dot([Value(1.0)], [Value(2.0)])
        y.backward()
        del y
        assert gc.collect() == 0
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Value(-4) ** 0.5, r"power\(−4, 0.5\)"),
        (lambda: (-4) ** Value(0.5), r"\(−4, 0.5\)"),
        (lambda: log(Value(0)), r"log\(0\)"),
        (lambda: log(0), r"log\(0\)"),
        (lambda: 1 / Value(0), r"div\(1, 0\)"),
        (lambda: Value(1000).exp(), r"exp\(1000\) is too large"),
        (lambda: Value(math.nan), "finite"),
        (lambda: primitive("root", lambda x: x**0.5, lambda x, y: 1)(Value(-1)), r"root\(−1\)"),
    ],
)
def test_no_real_value(make, message):
    with pytest.raises(UndefinedError, match=message):
        make()


@pytest.mark.parametrize(
    ("f", "message"),
    [
        (lambda x: (x - 2).sqrt().exp(), r"sqrt\(0\) has no finite slope"),
        (lambda x: (x * 1e200 * 1e200).tanh(), r"mul\(2e200, 1e200\)"),
        (lambda x: (x - 2) * 1e200 * 1e200, "mul.* too large"),
        (lambda x: (-3 * x) ** x, r"pow\(−6, 2\)"),
    ],
)
def test_no_finite_slope_leaves_the_gradients_alone(f, message):
    x = Value(2.0)
    (3 * x).backward()
    y = f(x)
    with pytest.raises(UndefinedError, match=message):
        y.backward()
    assert x.grad == 3
    with pytest.raises(UndefinedError, match=message):
        grad(f)(2.0)


@pytest.mark.parametrize("data", ["3", Value(2), None, [1.0], 1j, np.array([1.0, 2.0])])
def test_wrong_types(data):
    with pytest.raises(TypeError):
        Value(data)


@pytest.mark.parametrize("two", [np.float32(2), np.float64(2), np.int64(2), np.array(2.0)])
def test_numpy_operands(two):
    for y in (Value(0.1) * two, two * Value(0.1), dot([Value(0.1)], [two])):
        assert type(y.data) is float and y.data == 0.2


def test_arrays_work_element_by_element():
    x = Value(2.0)
    sum(x * np.array([1.0, 2.0]) + np.array([3.0, 4.0]) * x).backward()
    assert x.grad == 10


def test_math_functions_cannot_lose_a_gradient():
    with pytest.raises(TypeError, match=r"x\.exp\(\)"):
        math.exp(Value(1.0))


def test_comparisons():
    a, b = Value(1), Value(2)
    assert a < b and a <= 1 and 3 > b >= a and max(a, b) is b
    assert a == 1 and a != Value(1) and not Value(0)


def test_nested_derivatives_are_not_confused():
    assert grad(lambda x: x * grad(lambda y: x + y)(1.0))(1.0) == 1
    assert grad(lambda x: x * grad(lambda y: x * y)(x))(3.0) == 6
    assert grad(lambda x: jvp(lambda y: x * y * y, [2.0], [1.0])[1])(3.0) == 4
    assert grad(grad(grad(lambda x: x**4)))(2.0) == 48
    assert grad(grad(lambda x: 3 * x))(1.0) == 0


def test_derivatives_have_the_documented_shapes_and_touch_no_grad():
    w = Value(5.0)
    assert grad(lambda a, b: w * a)(1, 2) == (5, 0)
    assert jacobian(lambda a, b: [a * b, a, 7])(2, 3) == [[3, 2], [1, 0], [0, 0]]
    assert hessian(lambda a, b: a * a * b)(2, 3) == [[6, 4], [4, 0]]
    assert jvp(lambda a, b: [a * b, b], [2, 3], [1, 10]) == ([6, 3], [23, 10])
    assert w.grad == 0


def test_a_primitive_has_every_derivative():
    hypot = primitive("hypot", math.hypot, lambda a, b, y: (a / y, b / y))
    assert grad(hypot)(3, 4) == approx((0.6, 0.8))
    assert hessian(hypot)(3, 4)[0] == approx([16 / 125, -12 / 125])
    with pytest.raises(TypeError, match="one per input"):
        primitive("bad", math.hypot, lambda a, b, y: (a / y,))(Value(3), Value(4))


def test_micrograds_readme_example():
    a, b = Value(-4.0), Value(2.0)
    c, d = a + b, a * b + b**3
    c += c + 1
    c += 1 + c + (-a)
    d += d * 2 + (b + a).relu()
    d += 3 * d + (b - a).relu()
    f = (c - d) ** 2
    g = f / 2.0
    g += 10.0 / f
    g.backward()
    assert (g.data, a.grad, b.grad) == approx((24.7041, 138.8338, 645.5773), abs=1e-4)


def test_a_derivative_keeps_the_gradient_of_a_value_that_it_uses():
    for slope in (lambda f: grad(f)(1.0), lambda f: jvp(f, [1.0], [1.0])[1]):
        w = Value(3.0)
        ((slope(lambda t, w=w: w * t) - 1) ** 2 + 0 * w).backward()
        assert w.grad == 4
    assert type(grad(lambda t: Value(3.0) * t)(1.0)) is float


def test_a_value_prints_its_label_only_if_it_has_one():
    assert repr(Value(2)) == "Value(data=2.0, grad=0.0)"
    assert repr(Value(2, "x")) == "Value(data=2.0, grad=0.0, label='x')"


def test_the_leaky_relu_method_lets_a_hundredth_through():
    y = Value(-3).leaky_relu()
    assert (y.data, *y.local_grads) == approx((-0.03, 0.01))


def test_minus_infinity_masks_its_place_in_a_softmax():
    first, masked, last = softmax([Value(0), -math.inf, Value(math.log(3))])
    assert (first.data, masked, last.data) == approx((0.25, 0, 0.75))
    assert not isinstance(masked, Value)  # it stays out of the graph


def test_dot_adds_its_bias():
    w, bias = [Value(2), Value(3)], Value(7)
    u = dot(w, [10, 100], bias)
    u.backward()
    assert (u.data, w[0].grad, w[1].grad, bias.grad) == (327, 10, 100, 1)


def test_relu_of_minus_zero_is_plain_zero():
    assert f"{(-Value(0)).relu():g}" == "0"
