"""The exercise in which one of three derivative rules is wrong, and a gradient check finds it."""

from random import Random
from typing import Any, NamedTuple

from autograd import ops
from autograd.exercises.draws.draft import Draft, as_math, at, conventions, equals
from autograd.exercises.draws.formulas import POINTS
from autograd.exercises.mistakes.table import Diagnosis
from autograd.exercises.questions import Gradient, Question
from autograd.formula.parse import evaluate, parse
from autograd.graph import find
from autograd.support.language import tr, tr_later
from autograd.support.primitive import primitive
from autograd.typeset.tree import Line, Math, Number, Word, between, call, name, row, tr_line
from autograd.value import Value, data_of

STEP = 0.001  # of the key's centred difference


class _Rule(NamedTuple):
    """A function of z, its derivative, a wrong derivative, and what is wrong with that."""

    value: str
    right: str
    wrong: str
    fault: str


# fmt: off
_RULES = [
    _Rule("z^3", "3z^2", "3z",
          tr_later("The exponent is lowered by two.")),
    _Rule("1/(1 + z^2)", "-2z/(1 + z^2)^2", "-1/(1 + z^2)^2",
          tr_later("The inner derivative 2z is missing.")),
    _Rule("exp(-z/2)", "-exp(-z/2)/2", "exp(-z/2)/2",
          tr_later("The inner derivative has lost its sign.")),
    _Rule("ln(1 + z^2)", "2z/(1 + z^2)", "1/(1 + z^2)",
          tr_later("The inner derivative 2z is missing.")),
    _Rule("sqrt(4 + z^2)", "z/sqrt(4 + z^2)", "2z/sqrt(4 + z^2)",
          tr_later("The root's ½ is missing.")),
    _Rule("z exp(z)", "(1 + z)exp(z)", "z exp(z)",
          tr_later("One term of the product rule is missing.")),
    _Rule("σ(z)", "σ(z)(1 - σ(z))", "z(1 - z)",
          tr_later("It has the input z where the output belongs.")),
    _Rule("cos(2z)", "-2sin(2z)", "-sin(2z)",
          tr_later("The inner derivative 2 is missing.")),
]
# fmt: on


def _operation(letter: str, value: str, slope: str) -> ops.Op:
    return primitive(
        letter, lambda z: evaluate(value, {"z": z}), lambda z, _: evaluate(slope, {"z": z})
    )


def _defines(function: str, formula: str) -> Math:
    return row(call(function, name("z")), "=", as_math(formula))


def bug(rng: Random) -> Draft:
    rules, faulty, x = rng.sample(_RULES, 3), rng.randint(1, 3), rng.choice(POINTS)
    slopes = [rule.wrong if i == faulty else rule.right for i, rule in enumerate(rules, 1)]
    shown = list(map(_operation, "ABC", (rule.value for rule in rules), slopes))
    f = Value(x, "x")
    for label, rule in zip("abf", rules, strict=True):
        f = parse(rule.value, z=f).named(label)

    def function(x: Any) -> Any:
        return shown[2](shown[1](shown[0](x)))

    def ask(f: Value) -> list[Question]:
        gradient, leaf = Gradient(f, "x"), Value(find(f, "x").data)
        function(leaf).backward()
        where, hint = tr("This is what the rules give as written."), tr("Mend the wrong one first.")
        kept = Diagnosis(tr("wrong rule kept"), where, hint, leaf.grad, "wrong_rule_kept")
        gradient.traps.append(kept)
        return [Question("rule", Word(tr("rule")), faulty), gradient]

    def statement() -> list[Line]:
        listed: list[Line] = [
            tr_line(
                "Rule {n}:  {function},  {derivative}",
                n=str(i),
                function=_defines(letter, rule.value),
                derivative=_defines(f"{letter}′", slope),
            )
            for i, (letter, rule, slope) in enumerate(zip("ABC", rules, slopes, strict=True), 1)
        ]
        chained = (row(name(y), "=", call(g, name(z))) for y, g, z in ("aAx", "bBa", "fCb"))
        return [
            [tr("One of these three derivative rules is wrong.")],
            *listed,
            [*between("; ", chained), "  ", *at([equals("x", x)])],
            *conventions(f),
            [
                tr(
                    "Check the rules numerically. Give the wrong rule's number, and the true "
                    "derivative."
                )
            ],
        ]

    def reason() -> Line:
        rule, letter, z = rules[faulty - 1], "ABC"[faulty - 1], find(f, "xab"[faulty - 1]).data
        up, down = (data_of(evaluate(rule.value, {"z": z + h})) for h in (STEP, -STEP))
        claimed = data_of(evaluate(rule.wrong, {"z": z}))
        return tr_line(
            "Rule {n} is wrong. {fault} At {point} it gives {claimed}, but a centred difference "
            "gives {measured}. It should be {rule}.",
            n=str(faulty),
            fault=tr(rule.fault),
            point=row(name("z"), "=", Number(z)),
            claimed=Number(claimed),
            measured=Number((up - down) / (2 * STEP)),
            rule=_defines(f"{letter}′", rule.right),
        )

    words = {"A": 1.0, "B": 2.0, "C": 3.0}
    return Draft(
        f, ask, statement, reasons={"rule": reason}, function=function, point=[x], words=words
    )
