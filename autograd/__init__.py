"""Backpropagation on single numbers, with every step on show. Start at `value.py` and `ops.py`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from autograd.assignment.check_engine import check_engine
from autograd.check.gradcheck import assert_gradients, gradcheck
from autograd.derivatives import grad, hessian, jacobian, jvp
from autograd.exercises.mistakes.table import MISTAKES, Mistake, diagnose
from autograd.exercises.setting import exercise
from autograd.explain.jacobians import jacobians
from autograd.explain.paths import paths
from autograd.explain.update import mark_parameters
from autograd.explain.wrong_order import wrong_order
from autograd.formula.algebra.derivative import derivative
from autograd.formula.algebra.printer import to_latex, to_text
from autograd.formula.parse import parse
from autograd.formula.read.tokens import FormulaError
from autograd.functions import dot, leaky_relu, logsumexp, mean, softmax, vector
from autograd.graph import find
from autograd.ops import (
    acos,
    asin,
    atan,
    cos,
    cosh,
    cot,
    csc,
    exp,
    log,
    log10,
    maximum,
    minimum,
    relu,
    sec,
    sigmoid,
    sin,
    sinh,
    softplus,
    sqrt,
    tan,
    tanh,
)
from autograd.render import Picture, Steps, draw, steps
from autograd.support import copying as copying
from autograd.support.faults import UndefinedError
from autograd.support.language import language
from autograd.support.primitive import primitive
from autograd.tape import NotRecordableError, record
from autograd.tape.placeholder import pick
from autograd.value import Value, topological_order

if TYPE_CHECKING:
    from autograd.check.arrays import gradient_of, named_array
    from autograd.check.layers import check_layer

_WITH_NUMPY = {"check_layer": "layers", "gradient_of": "arrays", "named_array": "arrays"}


def __getattr__(name: str) -> Any:
    """The names that need NumPy are loaded when they are first used."""
    if name not in _WITH_NUMPY:
        raise AttributeError(f"module 'autograd' has no attribute {name!r}")
    return getattr(import_module(f"autograd.check.{_WITH_NUMPY[name]}"), name)


__all__ = [
    "MISTAKES",
    "FormulaError",
    "Mistake",
    "NotRecordableError",
    "Picture",
    "Steps",
    "UndefinedError",
    "Value",
    "acos",
    "asin",
    "assert_gradients",
    "atan",
    "check_engine",
    "check_layer",
    "cos",
    "cosh",
    "cot",
    "csc",
    "derivative",
    "diagnose",
    "dot",
    "draw",
    "exercise",
    "exp",
    "find",
    "grad",
    "gradcheck",
    "gradient_of",
    "hessian",
    "jacobian",
    "jacobians",
    "jvp",
    "language",
    "leaky_relu",
    "log",
    "log10",
    "logsumexp",
    "mark_parameters",
    "maximum",
    "mean",
    "minimum",
    "named_array",
    "parse",
    "paths",
    "pick",
    "primitive",
    "record",
    "relu",
    "sec",
    "sigmoid",
    "sin",
    "sinh",
    "softmax",
    "softplus",
    "sqrt",
    "steps",
    "tan",
    "tanh",
    "to_latex",
    "to_text",
    "topological_order",
    "vector",
    "wrong_order",
]
