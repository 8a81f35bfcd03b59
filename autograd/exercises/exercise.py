"""An `Exercise` states its question, marks it and solves it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from autograd.derivatives import merged_edges
from autograd.exercises.draws.draft import Draft, leaves
from autograd.exercises.draws.kinds import KINDS
from autograd.exercises.marking.answers import plain_name
from autograd.exercises.marking.formulas import FormulaQuestion, NewWeightFormula
from autograd.exercises.marking.marker import Feedback, Marker
from autograd.exercises.marking.working import Route, Worked
from autograd.formula.shapes import shape_of
from autograd.graph import rerun
from autograd.render import Picture, Steps, draw, steps
from autograd.render.picture import blank
from autograd.support.language import tr
from autograd.support.notation import pretty
from autograd.typeset.mathml import html_line
from autograd.typeset.text import text_line
from autograd.typeset.tree import Line, between, tr_line
from autograd.value import topological_order

FORMULAS = "formulas: "  # before a kind that is asked in letters, so that a table keeps it too
MOST_LINES_BESIDE_A_PICTURE, HIGHEST_PICTURE = 10, 260  # in points

# What comes before a question's number in a heading: Moodle's "Response 1", in several languages.
_NUMBERED = "|q|answer|response|part|réponse|antwort|respuesta|resposta|risposta|ответ|回答|答案"


class Exercise:
    """`solution` maps each asked name to its number, and `check` marks a student's answers."""

    def __init__(self, kind: str, seed: int, draft: Draft) -> None:
        self.kind, self.seed, self._draft = kind, seed, draft
        self.f, self.questions = draft.f, draft.questions
        self.function, self.point = draft.function, draft.point
        self.given = {leaf.label: leaf.data for leaf in leaves(self.f)}
        self.solution = {question.name: question.answer for question in self.questions}
        self.notes: list[str] = []  # for the teacher

    def asking(self, names: Iterable[str]) -> "Exercise":
        """The same exercise with only these blanks, in their usual order."""
        kept, ask = set(map(self._asked, names)), self._draft.ask
        draft = replace(self._draft, ask=lambda f: [q for q in ask(f) if q.name in kept])
        narrowed = type(self)(self.kind, self.seed, draft)
        narrowed.notes = self.notes
        return narrowed

    @property
    def heading(self) -> str:
        if self.kind in KINDS:
            return tr("{kind}, seed {seed}", kind=tr(self.kind), seed=self.seed)
        if (kind := self.kind.removeprefix(FORMULAS)) in KINDS:
            return tr("{kind} in formulas, seed {seed}", kind=tr(kind), seed=self.seed)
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
        return self._feedback(by_name)

    def _feedback(self, answers: Mapping[str, Any]) -> Feedback:
        return Marker(self._draft, self.routes).feedback(answers)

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
        reasons = dict.fromkeys(x for name, x in self._draft.reasons.items() if name in asked)
        worked = map(self._worked.line, self._worked.needed_for(asked))
        return [*(reason() for reason in reasons), *worked]

    def answers(self) -> list[Line]:
        return [[question.solved] for question in self.questions]

    def working(self, name: str | None = None) -> str:
        """The worked solution as text: all of it, or one answer's own line."""
        lines = self.key() if name is None else self.key([name])[-1:]
        return "\n".join(map(text_line, lines))

    def hint(self, name: str) -> str:
        """The rule to use for one answer, with no numbers in it."""
        if (name := self._asked(name)) in self._draft.reasons:
            return tr(self._draft.hint)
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


class FormulaExercise(Exercise):
    """It has no point. `solution` holds formulas, and any that is equivalent is right too."""

    @property
    def _asks(self) -> dict[str, FormulaQuestion]:
        return {q.name: q for q in self.questions if isinstance(q, FormulaQuestion)}

    @property
    def request(self) -> Line:
        asked = between(", ", (question.math for question in self.questions))
        return tr_line("Find {quantities}, each as a formula.", quantities=asked)

    def _feedback(self, answers: Mapping[str, Any]) -> Feedback:
        return Feedback([q.mark(answers.get(name)) for name, q in self._asks.items()])

    def key(self, names: Iterable[str] | None = None) -> list[Line]:
        if names is not None:
            return [[self._asks[self._asked(name)].solved] for name in names]
        lines = [line for step in self.steps() if step.kind == "backward" for line in step.lines]
        updates = [q.solved for q in self.questions if isinstance(q, NewWeightFormula)]
        return [[line] for line in (*lines, *updates)]

    def hint(self, name: str) -> str:
        question = self._asks[self._asked(name)]
        if isinstance(question, NewWeightFormula):
            return tr("The gradient points uphill.")
        named = [node for node in topological_order(question.f) if node.label]
        after = [x for x in named if x.parents and question.x in dict(merged_edges(x, set(named)))]
        advice = tr(
            "Start from {names}, which {x} goes into.",
            names=", ".join(pretty(node.label) for node in after),
            x=pretty(question.x.label),
        )
        if shape_of(question.x).rank:
            advice += " " + tr("A gradient has the shape of its variable.")
        return advice

    def solved_picture(self) -> None:
        return None

    def steps(self) -> Steps:
        return steps(self.f)
