"""Every row of the table, to second order and in both modes, against mpmath."""

import math

import mpmath as mp
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from oracle import EXACT, MPMATH, OURS, derivative, points, programs, run
from pytest import approx

from autograd import Value, grad, hessian, jacobian, jvp, ops
from autograd.support.faults import require_a_partial_per_input

POSITIVE_FIRST = {
    ops.log,
    ops.log_base,
    ops.log10,
    ops.log1p,
    ops.sqrt,
    ops.power,
    ops.exponential,
    ops.pow,
}
CONSTANT_AT = {ops.power: 1, ops.exponential: 0}
away_from_zero = st.floats(0.05, 4).flatmap(lambda x: st.sampled_from([x, -x]))


@pytest.mark.parametrize("op", ops.TABLE, ids=str)
@given(data=st.data())
def test_value_and_two_derivatives(op, data):
    numbers = data.draw(st.lists(away_from_zero, min_size=op.arity or 2, max_size=op.arity or 5))
    assume(len(numbers) == 1 or abs(numbers[0] - numbers[1]) > 0.01)
    if op in POSITIVE_FIRST:
        numbers[0] = abs(numbers[0])
    if op in (ops.asin, ops.acos):
        numbers[0] /= 4.1
    place = CONSTANT_AT.get(op, len(numbers))
    constant, point = numbers[place : place + 1], numbers[:place] + numbers[place + 1 :]

    def ours(*xs):
        return op(*xs[:place], *constant, *xs[place:])

    def exact(*xs):
        return EXACT[op.name](*xs[:place], *constant, *xs[place:])

    assert ours(*point) == approx(float(exact(*map(mp.mpf, point))), rel=1e-12, abs=1e-14)
    check_derivatives(ours, exact, point)


@pytest.mark.parametrize("op", ops.TABLE, ids=str)
def test_nan_is_passed_on_from_any_input(op):
    for operands in {(math.nan, 2.0)[: op.arity], (2.0, math.nan)[-(op.arity or 2) :]}:
        assert math.isnan(op(*operands)) or (op is ops.leaky_relu and operands[0] > 0)


@given(programs, points)
def test_random_graphs_with_shared_nodes(program, point):
    check_derivatives(
        lambda *xs: run(program, OURS, *xs), lambda *xs: run(program, MPMATH, *xs), point
    )


def check_derivatives(ours, exact, point):
    axes = range(len(point))
    first = approx([derivative(exact, point, i) for i in axes], rel=1e-10, abs=1e-12)
    leaves = [Value(x) for x in point]
    ours(*leaves).backward()
    assert [leaf.grad for leaf in leaves] == first
    assert jacobian(ours)(*point)[0] == first
    assert [jvp(ours, point, [float(i == j) for j in axes])[1] for i in axes] == first
    for i, row in enumerate(hessian(ours)(*point)):
        assert row == approx([derivative(exact, point, i, j) for j in axes], rel=1e-9, abs=1e-11)
    forward_over_reverse = jvp(jacobian_row(ours), point, [float(j == 0) for j in axes])[1]
    assert forward_over_reverse == approx(
        [derivative(exact, point, 0, j) for j in axes], rel=1e-9, abs=1e-11
    )


def jacobian_row(f):
    return lambda *xs: jacobian(f)(*xs)[0]


@pytest.mark.parametrize("name", ["tanh", "sigmoid", "softplus"])
@given(st.floats(-50, 50))
def test_slopes_keep_their_digits_in_the_tails(name, x):
    assert grad(getattr(ops, name))(x) == approx(derivative(EXACT[name], [x], 0), rel=1e-12, abs=0)


@pytest.mark.parametrize("partials", [lambda a, b, y: (a / y,), lambda a, b, y: a / y])
def test_a_row_with_too_few_partials_is_refused(partials):
    with pytest.raises(TypeError, match="hypot must give a tuple of 2"):
        require_a_partial_per_input([ops.Op("hypot", "hypot", math.hypot, partials, arity=2)])


@pytest.mark.parametrize("kind", [float, Value])
def test_too_many_operands_are_refused(kind):
    with pytest.raises(TypeError, match="takes 2 argument"):
        ops.maximum(kind(1), kind(2), kind(3))
