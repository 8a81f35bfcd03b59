"""`exercise` draws a question, and an `Exercise` states it, marks it and solves it."""

import re
from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from random import Random
from typing import Any
from unicodedata import normalize

from autograd.exercises.draws.ahead import searched
from autograd.exercises.draws.draft import Draft, leaves
from autograd.exercises.draws.fairness import hidden_mistakes, is_fair
from autograd.exercises.draws.kinds import KINDS, own_formula
from autograd.exercises.draws.old_sheets import spelled_out
from autograd.exercises.marking.answers import plain_name
from autograd.exercises.marking.marker import Feedback, Marker
from autograd.exercises.marking.working import Route, Worked
from autograd.formula.parse import letters, likely_letters
from autograd.formula.read.tokens import FormulaError, tokenise
from autograd.graph import is_on_a_kink, rerun
from autograd.render import Picture, Steps, draw, steps
from autograd.render.picture import blank
from autograd.support.language import tr
from autograd.support.notation import exact
from autograd.typeset.mathml import html_line
from autograd.typeset.text import text_line
from autograd.typeset.tree import Line, Number, between, row, tr_line
from autograd.value import topological_order

# In the second half of the tries, only the right answer still has to stand apart.
TRIES, TRIES_FOR_A_FORMULA = 2000, 120
MOST_LINES_BESIDE_A_PICTURE, HIGHEST_PICTURE = 10, 260  # in points

# What comes before a question's number in a heading: Moodle's "Response 1", in several languages.
_NUMBERED = "|q|answer|response|part|réponse|antwort|respuesta|resposta|risposta|ответ|回答|答案"
# A line break or a tab as 0.2 wrote it in a table, and LaTeX's commands that start as those do.
_ESCAPED = {r"\n": "\n", r"\r": " ", r"\t": " ", r"\xa0": " "}
_LATEX = (
    r"(?:nabla|nu|rho|right|r[a-z]*vert|rbrack|rm|tanh?|tau|text[a-z]*|tfrac|theta|tilde|times|top)"
)


class Exercise:
    """`solution` maps each asked name to its number, and `check` marks a student's answers."""

    def __init__(self, kind: str, seed: int, draft: Draft) -> None:
        self.kind, self.seed, self._draft = kind, seed, draft
        self.f, self.questions = draft.f, draft.questions
        self.function, self.point = draft.function, draft.point
        self.given = {leaf.label: leaf.data for leaf in leaves(self.f)}
        self.solution = {question.name: question.value for question in self.questions}
        self.notes: list[str] = []  # for the teacher

    def asking(self, names: Iterable[str]) -> "Exercise":
        """The same exercise with only these blanks, in their usual order."""
        kept, ask = set(map(self._asked, names)), self._draft.ask
        draft = replace(self._draft, ask=lambda f: [q for q in ask(f) if q.name in kept])
        narrowed = Exercise(self.kind, self.seed, draft)
        narrowed.notes = self.notes
        return narrowed

    @property
    def heading(self) -> str:
        if self.kind in KINDS:
            return tr("{kind}, seed {seed}", kind=self.kind, seed=self.seed)
        return tr("seed {seed}", seed=self.seed)

    @cached_property
    def statement(self) -> list[Line]:
        """What is given, as lines of words and mathematics."""
        return self._draft.statement()

    @property
    def prompt(self) -> list[str]:
        """The statement as plain text."""
        return list(map(text_line, self.statement))

    @property
    def request(self) -> Line:
        asked = (q.math for q in self.questions if q.name not in self._draft.reasons)
        return tr_line(
            "Find {quantities}, to three significant digits.", quantities=between(", ", asked)
        )

    def name_of(self, heading: str) -> str | None:
        """The question meant by a name in any spelling, such as dl/dw1, or by its number."""
        if heading in self.solution:
            return heading
        for spelled in (str, str.casefold):  # capitals count where they tell two questions apart
            wanted = spelled(plain_name(heading))
            found = [
                name
                for i, name in enumerate(self.solution, 1)
                if wanted in (own := spelled(plain_name(name)), f"{i}{own}")
                or re.fullmatch(f"(?:{_NUMBERED}){i}", wanted.casefold())
            ]
            if len(found) == 1:
                return found[0]
        return None

    def _asked(self, heading: str) -> str:
        if name := self.name_of(heading):
            return name
        asked = ", ".join(self.solution)
        raise ValueError(f"This exercise does not ask for {heading}. It asks for {asked}.")

    def check(self, answers: Any) -> Feedback:
        """Mark answers given as a list in the order asked, or any of them as a dictionary."""
        if isinstance(answers, set):
            raise TypeError("A set has no order. Put the answers in square brackets: [a, b].")
        if not isinstance(answers, Mapping):
            is_several = isinstance(answers, Iterable) and not isinstance(answers, str)
            listed = list(answers) if is_several else [answers]
            if len(listed) != len(self.solution):
                raise ValueError(
                    f"Give {len(self.solution)} answers in this order, or a dictionary: "
                    f"{', '.join(self.solution)}."
                )
            answers = dict(zip(self.solution, listed, strict=True))
        by_name = {self._asked(str(heading)): answer for heading, answer in answers.items()}
        return Marker(self._draft, self.routes).feedback(by_name)

    @cached_property
    def routes(self) -> list[Route]:
        """The ways to work this sheet by hand."""
        return self._draft.routes(self.f)

    @cached_property
    def _worked(self) -> Worked:
        return Worked(self.routes[0])

    def key(self, names: Iterable[str] | None = None) -> list[Line]:
        """The lines of working that lead to the answers, or to those named."""
        asked = list(self.solution) if names is None else list(map(self._asked, names))
        reasons = [reason() for name, reason in self._draft.reasons.items() if name in asked]
        return reasons + list(map(self._worked.line, self._worked.needed_for(asked)))

    def answers(self) -> list[Line]:
        return [[row(question.math, "=", Number(question.value))] for question in self.questions]

    def working(self, name: str | None = None) -> str:
        """The worked solution as text: all of it, or one answer's own line."""
        lines = self.key() if name is None else self.key([name])[-1:]
        return "\n".join(map(text_line, lines))

    def hint(self, name: str) -> str:
        """The rule to use for one answer, with no numbers in it."""
        if (name := self._asked(name)) in self._draft.reasons:
            return tr("Compare each rule with (F(z + h) − F(z − h))/2h, for a small h.")
        return self._worked.hint(name)

    def picture(self) -> Picture:
        """The graph, left blank to be filled in."""
        return blank(self.f)

    def solved_picture(self) -> Picture | None:
        """The graph filled in, if there is room to read it on the page of the key."""
        if len(self._worked.needed_for(self.solution)) > MOST_LINES_BESIDE_A_PICTURE:
            return None
        solved = rerun(self.f, {})[self.f]
        solved.backward()
        picture = draw(solved)
        return picture if picture.scene.height <= HIGHEST_PICTURE else None

    def steps(self) -> Steps:
        """The worked solution, to step through."""
        return steps(self.f, lr=self._draft.lr)

    def __repr__(self) -> str:
        return "\n".join([*self.prompt, text_line(self.request)])

    def _repr_html_(self) -> str:
        return "".join(f"<p>{html_line(line)}</p>" for line in (*self.statement, self.request))


def exercise(kind: str, seed: int = 0, **fixed: float) -> Exercise:
    """A question of one of the kinds, or on a formula of your own. Each seed gives another.

    The kinds are chain, paths, gradient, jacobian, neuron, network, relu, softmax, update and bug.
    In a formula, a letter is drawn at random unless you fix it: `exercise("(a - x)^3", a=5)`.

    >>> question = exercise("chain", seed=1)
    >>> question.check(question.solution).correct
    True
    """
    kind = full_kind(kind, fixed)
    if kind in KINDS:
        next_draft = partial(KINDS[kind].draw, Random(f"{kind} {int(seed)}"))
        return Exercise(kind, seed, _first_fair(next_draft, TRIES))
    return on_a_formula(kind, letters(kind), seed)


def as_printed(kind: str, seed: int) -> Exercise:
    """The exercise that a row of an answer table stands for, whichever version wrote it."""
    if re.search(r"\\[nrtx]", kind):
        for unless in (rf"(?!\\{_LATEX}(?![a-z]))", ""):  # \nu is ν, or else u on a new line
            plain = re.sub(rf"(?<!\\){unless}\\(?:[nrt]|xa0)", lambda m: _ESCAPED[m[0]], kind)
            with suppress(FormulaError):
                return exercise(plain, seed)
    try:
        return exercise(kind, seed)
    except FormulaError as error:
        if error.undefined or not (spelled := spelled_out(kind)):
            raise
        return on_a_formula(*spelled, seed)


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


def full_kind(kind: str, fixed: Mapping[str, float]) -> str:
    """The name of a kind, or a formula with its fixed letters written in front."""
    kind = str(kind).strip()
    if (name := normalize("NFKC", kind).lower().rstrip(".")) in KINDS:
        if fixed:
            raise ValueError(f"The {kind} kind draws its own numbers. Fix them only in a formula.")
        return name
    words = kind.lower().split()
    is_word = kind.isalpha() and likely_letters(kind) == [kind]
    if is_word or kind.isdecimal() or not kind or (KINDS.keys() - {"relu"}) & set(words):
        raise ValueError(
            f"There is no kind {kind!r}. Choose from {', '.join(KINDS)}, or give a formula."
        )
    return "".join(f"{letter} = {exact(x)}; " for letter, x in fixed.items()) + _on_one_line(kind)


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
