"""Marking, tried on simulated students. Set SEEDS=1000 for the long run, and -s for its figures."""

import os
from functools import cache
from itertools import combinations, product
from math import isclose
from random import Random

import pytest
from students import Pencil, can_reach, solve, untidy_pencil

from autograd import MISTAKES, exercise
from autograd.exercises.draws.kinds import KINDS

SEEDS = range(int(os.environ.get("SEEDS", "6")))
OWN = [
    "a = w1 x1 + w2 x2; A = tanh(a); L = 0.5(A - t)^2",
    "g = sin(x y); h = ln(2 + y^2); f = g h + x",
    "u = x y; v = max(z, w); f = 2(u + v)",
]
SLOPES = ["σ′ omitted", "σ′ taken as u(1 − u)", "σ′ evaluated at h", "output for slope"]
LOSS = ["sign of y − ŷ", "factor 2"]
LAYERS = ["input omitted", "outgoing weight omitted", "transpose missing", "path omitted"]
HABITS = {
    "chain": [
        *("inner derivative forgotten", "inner sign lost", "factors added", "power rule slip"),
        *("local derivative given alone", "rule's sign lost", "quotient rule slip", "√'s ½ lost"),
        *("f′(x) for f′(g)", "log₁₀ for ln", "power rule on an exponential"),
    ],
    "paths": [
        *("path omitted", "overwritten instead of summed", "paths multiplied"),
        *("x·x counted once", "(gh)′ taken as g′h′"),
    ],
    "gradient": [
        "inner derivative forgotten",
        "local derivative given alone",
        "power rule slip",
        "sign lost",
        "constant factor lost",
    ],
    "jacobian": ["transpose missing", "path omitted", "paths multiplied"],
    "neuron": [*SLOPES, *LOSS, "input omitted"],
    "network": [*SLOPES, *LOSS, *LAYERS],
    "relu": ["dead ReLU let through", "ReLU not applied", "output for slope", *LOSS, *LAYERS[:3]],
    "softmax": [
        *("sign of y − ŷ", "−1 forgotten", "−1 for every class"),
        *("only the diagonal of softmax", "log₁₀ for ln"),
    ],
    "update": [*LOSS, "sum for mean", "ascent", "rate left out", "updated weight used too early"],
    "matrix": ["the other layout", "summed along the wrong axis", "mean for sum"],
    "bug": ["wrong rule kept"],
    OWN[1]: ["degrees", "log₁₀ for ln"],
}
# Here two names are for one act, so no number can tell them apart: to keep one of two contributions
# is to leave a path out, and the minus sign of (1/x)′ may be that of an inner derivative.
SAME = {"overwritten instead of summed": "path omitted", "rule's sign lost": "inner sign lost"}
SAME |= {"sign lost": "inner sign lost"}
SLIPS = [lambda x: -x, lambda x: 1.3 * x, lambda x: x / 2, lambda x: x + 0.37]
every_kind = pytest.mark.parametrize("kind", [*KINDS, *OWN])


@cache
def drawn(kind, seed):
    sheet = exercise(kind, seed)
    return sheet, repr(sheet), solve(kind, repr(sheet))


def sheets(kind):
    return [drawn(kind, seed) for seed in SEEDS]


def differ(answers, right):
    return any(not isclose(a, b, rel_tol=0.1) for a, b in zip(answers, right, strict=True))


@every_kind
def test_a_right_student_gets_full_marks_even_rounding_every_step(kind):
    for sheet, text, right in sheets(kind):
        assert right == pytest.approx(list(sheet.solution.values()), rel=0.0051, abs=1e-12)
        for answers in (right, solve(kind, text, Pencil(rounds=True))):
            assert sheet.check(answers).correct, (sheet.seed, sheet.check(answers))


@every_kind
def test_so_does_one_who_rounds_only_some_steps_and_works_in_another_order(kind):
    rng = Random(0)
    for (sheet, text, _), habit in product(sheets(kind), ["", "short cuts"] * 3):
        feedback = sheet.check(solve(kind, text, untidy_pencil(iter(rng.random, None)), habit))
        assert feedback.correct, (sheet.seed, feedback)


def test_an_answer_over_1_percent_off_is_accepted_only_if_rounding_reaches_it():
    """For each that is accepted, a simulated student must get it, to within the usual 0.6%."""
    unreached, tried, accepted = [], 0, 0
    for kind, seed in product(KINDS, SEEDS[1::2]):
        sheet, text, _ = drawn(kind, seed)
        for i, (name, x) in enumerate(sheet.solution.items()):
            for off in (-0.05, -0.025, -0.013, 0.013, 0.025, 0.05) if x else ():
                answer, tried = x * (1 + off), tried + 1
                if sheet.check({name: answer}).marks[i].credited:
                    accepted += 1
                    if not can_reach(kind, text, i, answer):
                        unreached.append((kind, seed, name, off))
    print(f"\nOf {tried}, {accepted} were accepted, and {len(unreached)} of those not reached")
    assert accepted and not unreached


@every_kind
def test_one_slip_costs_one_mark(kind):
    faults, tried = [], 0
    for sheet, text, _ in sheets(kind):
        rng, counter = Random(sheet.seed), Pencil()
        solve(kind, text, counter)
        for step in rng.sample(range(counter.steps), 3):
            rounds = rng.random() < 0.5
            right = solve(kind, text, Pencil(rounds))
            try:
                answers = solve(kind, text, Pencil(rounds, step, rng.choice(SLIPS)))
            except (ArithmeticError, ValueError):  # the calculator says Error, so they start again
                continue
            feedback, tried = sheet.check(answers), tried + 1
            lost = len(answers) - feedback.credited
            if lost > 1 or (lost == 0 and differ(answers, right)):
                faults.append((sheet.seed, step, lost, answers, right))
    print(f"\n{kind}: {len(faults)} of {tried} slips did not cost one mark", *faults[:4], sep="\n")
    assert len(faults) <= 0.005 * tried


@pytest.mark.parametrize(
    ("kind", "habit"), [(k, h) for k, habits in HABITS.items() for h in habits]
)
def test_each_mistake_is_named_first(kind, habit):
    heard = []
    for seed in range(1000):
        if heard and seed not in SEEDS:
            break
        sheet, text, right = drawn(kind, seed)
        try:
            answers = solve(kind, text, habit=habit)
        except (ArithmeticError, ValueError):
            continue
        if answers != right:
            first = sheet.check(answers).first_wrong
            names = [mistake.name for mistake in first.mistakes] if first else []
            heard.append(names[0] if names else "nothing")
    named = heard.count(habit) + heard.count(SAME.get(habit))
    print(f"\n{kind}, {habit}: {named} of {len(heard)}", {n: heard.count(n) for n in heard})
    assert heard and len(heard) - named <= max(1, 0.05 * len(heard))


def test_two_mistakes_cost_no_more_together_than_apart_and_both_are_named():
    dearer, unnamed, tried = [], [], 0
    for kind, (sheet, text, right) in ((k, x) for k in HABITS for x in sheets(k)):
        lost = cache(lambda answers, sheet=sheet: len(answers) - sheet.check(answers).credited)
        for pair in combinations(HABITS[kind], 2):
            try:
                both, *apart = (tuple(solve(kind, text, habit=h)) for h in (pair, *pair))
            except (ArithmeticError, ValueError):
                continue
            if len({both, *apart, tuple(right)}) < 4:
                continue  # one of the two has no place here, or hides the other
            marks, tried = sheet.check(both).marks, tried + 1
            if sum(not mark.credited for mark in marks) > sum(map(lost, apart)):
                dearer.append((kind, sheet.seed, pair, both))
            heard = {mistake.name for mark in marks for mistake in mark.mistakes[:2]}
            if not all({habit, SAME.get(habit)} & heard for habit in pair):
                unnamed.append((kind, sheet.seed, pair, heard))
    print(f"\nOf {tried} pairs, {len(dearer)} cost more, {len(unnamed)} were not both named")
    print(*dearer[:9], *unnamed[:6], sep="\n")
    assert not dearer and len(unnamed) <= 0.1 * tried


def test_every_mistake_has_a_student():
    assert {mistake.name for mistake in MISTAKES} <= {h for hs in HABITS.values() for h in hs}


@every_kind
def test_guessing_earns_almost_nothing(kind):
    rng = Random(0)
    guesses = {f"always {c}": lambda c=c: c for c in (0, 1, -1, 0.5, 2)} | {
        "between -2 and 2": lambda: round(rng.uniform(-2, 2), 2),
        "between 0 and 1": lambda: round(rng.random(), 3),
        "whole numbers": lambda: rng.randint(-20, 20),
    }
    for name, guess in guesses.items():
        marks = [
            mark.credited
            for sheet, _, right in sheets(kind)
            for mark in sheet.check([guess() for _ in right]).marks
            if mark.question.name != "rule"
        ]
        print(f"\n{kind}, {name}: {sum(marks) / len(marks):.1%}", end="")
        assert sum(marks) <= max(2, 0.05 * len(marks)), name
