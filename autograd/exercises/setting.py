"""Setting an exercise: from a kind or a formula, and a seed, to the fair draw that they name."""

import re
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from functools import partial
from random import Random
from typing import Any
from unicodedata import normalize

from autograd.exercises.draws.ahead import searched
from autograd.exercises.draws.draft import Draft
from autograd.exercises.draws.fairness import hidden_mistakes, is_fair
from autograd.exercises.draws.formulas import in_formulas
from autograd.exercises.draws.kinds import KINDS, own_arrays, own_formula
from autograd.exercises.draws.old_sheets import spelled_out, unescaped
from autograd.exercises.exercise import FORMULAS, Exercise, FormulaExercise
from autograd.formula.expansion import as_typed, small_sizes
from autograd.formula.in_letters import (
    as_a_loss,
    class_targets,
    examples,
    has_arrays,
    in_letters,
    letters_of,
    symbols_of,
)
from autograd.formula.parse import letters, likely_letters
from autograd.formula.read.tokens import FormulaError, declarations, declared_shapes, tokenise
from autograd.formula.read.vocabulary import FUNCTIONS
from autograd.formula.shapes import shape_of
from autograd.graph import is_on_a_kink
from autograd.support.catalogue import ENGLISH
from autograd.support.language import speaking, tr, tr_later
from autograd.value import Value, topological_order

# In the second half of the tries, only the right answer still has to stand apart.
TRIES, TRIES_FOR_A_FORMULA = 2000, 120


def exercise(kind: str, seed: int = 0, *, formulas: bool = False, **fixed: Any) -> Exercise:
    """A question of one of the kinds, or on a formula of your own. Each seed gives another.

    The kinds are chain, paths, gradient, jacobian, neuron, network, relu, softmax, update, matrix
    and bug. With `formulas`, there are no numbers, and the answers are formulas.
    In a formula, a letter is drawn at random unless you fix it: `exercise("(a - x)^3", a=5)`.

    >>> question = exercise("chain", seed=1)
    >>> question.check(question.solution).correct
    True
    """
    kind = full_kind(kind, fixed)
    if formulas or kind.startswith(FORMULAS):
        kind = kind.removeprefix(FORMULAS)
        draft = in_formulas(kind, Random(f"{FORMULAS}{kind} {int(seed)}"))
        return FormulaExercise(FORMULAS + kind, seed, draft)
    if kind in KINDS:
        next_draft = partial(KINDS[kind].draw, Random(f"{kind} {int(seed)}"))
        return Exercise(kind, seed, _first_fair(next_draft, TRIES))
    root = as_a_loss(in_letters(kind))
    if unknown := symbols_of(root):
        problem = tr_later("{name} is not defined. Define it, or ask for formulas.")
        raise FormulaError(tr(problem, name=min(unknown)), kind, max(kind.find(min(unknown)), 0))
    if has_arrays(root) and not declared_shapes(kind) and (shapes := _shapes_for(root)):
        return exercise(declarations(shapes) + kind, seed)
    if has_arrays(root):
        next_draft = partial(own_arrays, kind, root, Random(f" {int(seed)}"))
        moving = _all_but_targets(root)
        return Exercise(kind, seed, _first_fair(next_draft, TRIES_FOR_A_FORMULA, moving))
    return on_a_formula(kind, letters(kind), seed)


def _shapes_for(root: Value) -> dict[str, list[int]]:
    """Small and unequal ones, which then become part of the kind."""
    sizes = small_sizes(keep_known=True)
    arrays = (x for x in letters_of(root) if shape_of(x).rank and x.role == "input")
    return {x.label: list(map(sizes, shape_of(x)))[: shape_of(x).rank] for x in arrays}


def _all_but_targets(root: Value) -> set[str]:
    """The entries that may take any number, as those of a one-hot target may not."""
    fixed = class_targets(root)
    example = next(examples(root, keep_sizes=True), None)
    arrays = (example.entries[x] for x in letters_of(root) if example and x not in fixed)
    return {x.label for rows in arrays for row in rows for x in row}


def as_printed(kind: str, seed: int) -> Exercise:
    """The exercise that a row of an answer table stands for, whichever version wrote it."""
    for plain in unescaped(kind):
        with suppress(FormulaError):
            return _as_read_then(plain, seed)
    return _as_read_then(kind, seed)


def _as_read_then(kind: str, seed: int) -> Exercise:
    """A table declares the shapes of arrays. So with none, a bold letter was one number."""
    try:
        sheet = exercise(kind, seed)
    except FormulaError as error:
        if error.undefined or not (spelled := spelled_out(kind)):
            raise
        return on_a_formula(*spelled, seed)
    if declared_shapes(sheet.kind) and not declared_shapes(kind):
        with suppress(ValueError):
            return on_a_formula(kind, likely_letters(kind), seed)
    return sheet


def on_a_formula(kind: str, drawn: list[str], seed: int) -> Exercise:
    """The exercise on a teacher's formula, with a number drawn for each of these letters."""
    next_draft = partial(own_formula, kind, drawn, Random(f" {int(seed)}"))
    try:
        return Exercise(kind, seed, _first_fair(next_draft, TRIES_FOR_A_FORMULA if drawn else 1))
    except _UnfairError:
        if not drawn:
            return _with_notes(Exercise(kind, seed, draft := next_draft()), draft)
    # A fixed letter can hide a mistake whatever is drawn, as y = 1 hides the path through 1 − y.
    return Exercise(kind, seed, _first_fair(next_draft, TRIES_FOR_A_FORMULA, drawn))


def _with_notes(sheet: Exercise, draft: Draft) -> Exercise:
    for question, names in hidden_mistakes(draft).items():
        sheet.notes.append(
            tr(
                "At these numbers, {quantity} comes out right, or nearly, in spite of: {mistakes}.",
                quantity=question.title,
                mistakes=", ".join(names),
            )
        )
    return sheet


def _on_one_line(formula: str) -> str:
    """With a semicolon for each line break that stands for one, so that it fits in a cell."""
    if "\n" in formula:
        ends = {token.position for token in tokenise(formula) if token.kind == ";"}
        formula = re.sub(r"\n", lambda found: "; " if found.start() in ends else " ", formula)
    return re.sub(r"\s*[^\S ]\s*", " ", formula)


def full_kind(kind: str, fixed: Mapping[str, Any]) -> str:
    """The name of a kind, or a formula with its fixed letters written in front."""
    kind = str(kind).strip()
    if kind.lower().startswith(FORMULAS.strip()):
        return FORMULAS + full_kind(kind.partition(":")[2], fixed)
    if (name := normalize("NFKC", kind).lower().rstrip(".")) in KINDS:
        if fixed:
            raise ValueError(f"The {kind} kind draws its own numbers. Fix them only in a formula.")
        return name
    words = kind.lower().split()
    is_word = kind.isalpha() and likely_letters(kind) == [kind]
    if is_word or kind.isdecimal() or not kind or (KINDS.keys() - FUNCTIONS) & set(words):
        raise ValueError(
            f"There is no kind {kind!r}. Choose from {', '.join(KINDS)}, or give a formula."
        )
    with speaking(ENGLISH):  # since the kind draws the numbers, and is stored
        definitions = "".join(f"{letter} = {as_typed(x)}; " for letter, x in fixed.items())
    return definitions + _on_one_line(kind)


class _UnfairError(ValueError):
    """No draw gave a question whose answers can be marked."""


def _first_fair(draw: partial[Draft], tries: int, moving: Container[str] | None = None) -> Draft:
    return searched(partial(_search, tries=tries, moving=moving), draw, (tries, repr(moving)))


def _search(
    next_draft: Callable[[], Draft], tries: int, moving: Container[str] | None = None
) -> Draft:
    fault: Exception | None = None
    for attempt in range(tries):
        try:
            draft = next_draft()
            if any(map(is_on_a_kink, topological_order(draft.f))):
                fault = fault or ValueError(
                    tr(
                        "At these numbers the formula has a corner, and so no derivative. "
                        "Fix others."
                    )
                )
            elif is_fair(draft, attempt < tries // 2, moving):
                return draft
            else:
                fault = _UnfairError(
                    tr(
                        "At these numbers a common mistake gives the right answer, or nearly. Fix "
                        "fewer of them, or change the formula's constants."
                    )
                )
        except (FormulaError, ArithmeticError) as error:  # undefined at this draw
            fault = fault or error
    assert fault
    raise fault
