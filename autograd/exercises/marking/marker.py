"""Marking: a wrong answer is explained, and real work that follows from it is credited."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from math import isclose
from string import digits
from typing import Any, Literal, NamedTuple

from autograd import ops
from autograd.derivatives import sweep
from autograd.exercises.draws.draft import Draft, leaves
from autograd.exercises.marking.answers import TOLERANCE, agrees, is_blank, readings, worked_out
from autograd.exercises.marking.follow_on import (
    MOST_DOUBT,
    Estimate,
    Held,
    Work,
    expected,
    leads_to,
    rounding,
    slips_behind,
)
from autograd.exercises.marking.working import Route
from autograd.exercises.mistakes.calculator import WrongKey
from autograd.exercises.mistakes.table import MISTAKES, Diagnosis, matching
from autograd.exercises.questions import Gradient, Quantity, Question
from autograd.formula.read.tokens import FormulaError
from autograd.graph import rerun
from autograd.support.language import tr, tr_later
from autograd.support.notation import exact, listed, pretty, printable, short
from autograd.support.other_points import (
    Point,
    near_points,
    points_past_kinks,
    scattered_points,
    sides_of_kinks,
)
from autograd.support.text_table import ShownAsTable, Table
from autograd.value import Value, topological_order

Status = Literal["correct", "follows", "wrong", "guessed", "missing", "unreadable"]

_WORDS: dict[Status, str] = {
    "correct": tr_later("correct"),
    "follows": tr_later("follows"),
    "wrong": tr_later("wrong"),
    "guessed": tr_later("guessed"),
    "missing": tr_later("missing"),
    "unreadable": tr_later("unreadable"),
}
_COMMENTS: dict[Status, str] = {
    "follows": tr_later("This follows from your earlier answer."),
    "guessed": tr_later("Every blank holds this same number, so it earns no mark."),
    "missing": tr_later("No answer yet."),
}


class Mark(NamedTuple):
    question: Question
    status: Status
    answer: float | None = None
    mistakes: tuple[Diagnosis, ...] = ()  # likeliest first
    problem: str = ""  # what to say where no mistake is named
    is_close: bool = False  # wrong, but perhaps only by rounding too far
    typed: str = ""  # the answer, if it was text
    together: bool = False  # whether all of `mistakes` were made, rather than one of them

    @property
    def made(self) -> tuple[Diagnosis, ...]:
        """The mistakes that were most likely made."""
        return self.mistakes if self.together else self.mistakes[:1]

    @property
    def written(self) -> str:
        return self.typed.strip()[:60] if self.answer is None else short(self.answer, 4)

    @property
    def credited(self) -> bool:
        return self.status in ("correct", "follows")

    @property
    def word(self) -> str:
        """The status, as a student reads it."""
        return tr(_WORDS[self.status])

    @property
    def comment(self) -> str:
        if self.mistakes:
            first, *others = self.mistakes
            more = tr_later("And: {mistake}") if self.together else tr_later("Or: {mistake}")
            return "\n".join([repr(first), *(tr(more, mistake=x) for x in others)])
        return tr(_COMMENTS[self.status]) if self.status in _COMMENTS else self.problem


def unreadable(question: Question, answer: Any, problem: str) -> Mark:
    opening = tr("Cannot read '{answer}'.", answer=printable(str(answer)[:40]))
    return Mark(question, "unreadable", problem=f"{opening} {problem}")


class Feedback(ShownAsTable):
    def __init__(self, marks: list[Mark]) -> None:
        self.marks = marks
        self.first_wrong = next((mark for mark in marks if mark.status != "correct"), None)
        self.correct = self.first_wrong is None
        self.credited = sum(mark.credited for mark in marks)

    def __bool__(self) -> bool:
        return self.correct

    def table(self) -> Table:
        rows = [[mark.question.title, mark.written, mark.word] for mark in self.marks]
        advice = tr("All correct.")
        if first := self.first_wrong:
            advice = tr("Start at {quantity}.", quantity=first.question.title) + f" {first.comment}"
        header = [tr("quantity"), tr("your answer"), tr("mark")]
        return Table(header, rows, self.score, advice)

    @property
    def score(self) -> str:
        return tr("{mark} of {total}", mark=self.credited, total=len(self.marks))


# ---- One student's sheet

CLOSE = 0.05  # of the right answer
MOST_SLIPS = 2  # with more, so many hidden ones could be supposed that a guess would fit
MOST_RIVALS = 12  # pairs of mistakes that give a number of about the size of an answer
FIRST_DAY, LAST_DAY = 43_000, 55_000  # how a spreadsheet stores the days of these years


class Marker:
    """Marks one student's answers, in the order asked."""

    def __init__(self, draft: Draft, routes: Sequence[Route], compares: bool = True) -> None:
        self.compares = compares  # with a student who has only one of the mistakes
        self.draft, self.routes = draft, routes
        self.given = {leaf.label: leaf.data for leaf in leaves(draft.f)}
        self.marks: list[Mark] = []

    def feedback(self, answers: Mapping[str, Any]) -> Feedback:
        for question in self.draft.questions:
            mark = self._read_and_mark(question, answer := answers.get(question.name))
            self.marks.append(mark._replace(typed=answer if isinstance(answer, str) else ""))
        if self._is_one_number():
            self.marks = [m._replace(status="guessed") if m.credited else m for m in self.marks]
        return Feedback(self.marks)

    def _is_one_number(self) -> bool:
        """Whether every blank holds the same number, which is right in a few by luck."""
        right = sum(mark.status == "correct" for mark in self.marks)
        is_same = len({mark.answer for mark in self.marks}) == 1
        return is_same and len(self.marks) > 2 and right <= len(self.marks) / 2

    def _read_and_mark(self, question: Question, answer: Any) -> Mark:
        if is_blank(answer):
            return Mark(question, "missing")
        earlier = {m.question.name: m.answer for m in self.marks if m.answer is not None}
        try:
            numbers = readings(answer, self.draft.words | self.given | earlier)
        except (ValueError, TypeError) as error:
            problem = error.problem if isinstance(error, FormulaError) else str(error)
            if word := getattr(error, "missing", ""):
                problem = tr(
                    "{name} has no value here. Give a number, or a calculation such as 2/3.",
                    name=word,
                )
                if len(word.rstrip(digits)) > 1 and word not in self.routes[0]:  # it is prose
                    problem = tr("Give a number, or a calculation such as 2/3.")
            return unreadable(question, answer, problem)
        for number in numbers:
            if status := self._credit(question, number):
                problem = self._why_copied(question, answer, number)
                if problem := problem or where_it_fails(self.draft, question, answer):
                    return Mark(question, "wrong", number, problem=problem)
                return Mark(question, status, number)
        is_a_day = numbers[0].is_integer() and FIRST_DAY < numbers[0] < LAST_DAY
        if is_a_day and abs(question.value) < 1000:
            problem = tr(
                "{answer} may be a date, which a spreadsheet makes of a fraction.", answer=answer
            )
            return Mark(question, "unreadable", problem=problem)
        return self._wrong(question, numbers[0])

    def _why_copied(self, question: Question, answer: Any, number: float) -> str:
        """A sentence for a value that is given in letters, as the question gives it, or ""."""
        with suppress(ValueError):
            if isinstance(question, Gradient) or number in readings(answer, self.draft.words):
                return ""
        return tr("The question gives this formula. Put the numbers in, and work it out.")

    def _credit(self, question: Question, answer: float) -> Status | None:
        if agrees(answer, question.value):
            return "correct"
        if question.name not in self.routes[0]:
            return None
        # A right answer that is worked out again comes out the same, and excuses no more rounding.
        routes = [route for route in self.routes if not route.repeats_work]
        # They may go on from what they wrote down, or from digits that they kept to themselves.
        starts = [sound, {}] if (sound := self._work("correct")) else [{}]
        if any(leads_to(r, question.name, work, answer) for work in starts for r in routes):
            return "correct"
        return "follows" if self._follows(question, answer) else None

    def _work(self, *statuses: Status) -> dict[str, Estimate]:
        """The answers so far. Each may have been carried on with more digits than were written."""
        filler = self._filler()
        return {
            m.question.name: Estimate(x, min(rounding(x), abs(x - m.question.value)))
            for m in self.marks
            if m.status in statuses and (x := m.answer) is not None and x not in filler
        }

    def _filler(self) -> set[float | None]:
        """A number that is wrong in two blanks, by no known mistake, is there to fill them."""
        wrong = [mark for mark in self.marks if mark.status == "wrong"]
        seen = [mark.answer for mark in wrong]
        return {m.answer for i, m in enumerate(wrong) if m.answer in seen[:i] and not m.mistakes}

    def _count_slips(self) -> int:
        """A mistake that is made in several blanks is one."""
        wrong = [mark for mark in self.marks if mark.status == "wrong"]
        return len({m.mistakes[0].id if m.mistakes else m.question.name for m in wrong})

    def _expected(self, question: Question, work: Work) -> Iterator[Estimate]:
        return (e for route in self.routes for e in expected(route, question.name, work))

    def _follows(self, question: Question, answer: float) -> bool:
        work = self._work("correct", "follows", "wrong")
        wrong = [m.question.name for m in self.marks if m.status == "wrong"]
        wrong = [name for name in wrong if name in work and name in self.routes[0]]
        if not wrong or self._is_idle(question, answer, work, wrong):
            return False
        widest = MOST_DOUBT * max(abs(answer), abs(question.value))

        def gives_it(estimates: Iterator[Estimate]) -> bool:
            return any(Estimate(e.value, min(e.radius, widest)).admits(answer) for e in estimates)

        def follows_from(work: Work) -> bool:
            return any(leads_to(r, question.name, work, answer, widest) for r in self.routes)

        if follows_from(work) or self._is_by_the_same_key(question, answer):
            return True
        if self._count_slips() > MOST_SLIPS:
            return False
        for name in wrong:
            # It may have been miscopied into its blank, or passed by on another route.
            if follows_from({k: x for k, x in work.items() if k != name}):
                return True
        return any(
            gives_it(expected(route, question.name, work, slip))
            and all(self._fits(route, other, work, slip) for other in work.keys() - wrong)
            for name in wrong
            for route in self.routes
            for slip in slips_behind(route, name, work, question.name)
        )

    def _made(self) -> set[str]:
        return {mistake.id for mark in self.marks for mistake in mark.made}

    def _with_wrong_keys(self) -> list[dict[Value, Value]]:
        """The graph as it comes out with the calculator's wrong keys that were named so far."""
        keys = [m.answers for m in MISTAKES if m.id in self._made()]
        found, f = list[dict[Value, Value]](), self.draft.f
        for key in (key for key in keys if isinstance(key, WrongKey)):
            found = [
                {node: again[copy] for node, copy in copies.items()}
                for copies in found or [{node: node for node in topological_order(f)}]
                for again in key.graphs(copies[f])
            ]
        return found

    def _is_by_the_same_key(self, question: Question, answer: float) -> bool:
        """A calculator that is set to degrees is one slip, however many blanks it spoils."""
        for copies in self._with_wrong_keys():
            with suppress(ArithmeticError):
                twin = self.draft.ask(copies[self.draft.f])[self.draft.questions.index(question)]
                if agrees(answer, twin.value):
                    return True
        return False

    def _is_idle(self, question: Question, answer: float, work: Work, wrong: list[str]) -> bool:
        """Whether this is only what zeros lead to, which is no work.

        A dead ReLU's 0 is work. It is told apart by staying 0 when the wrong answers move a little.
        """
        zeros = (m for m in self.marks if m.answer == 0 and m.question.value != 0)
        if answer != question.after_zeros or not any(zeros):
            return False
        moved = {name: x for name, x in work.items() if x.value != 0}
        moved |= {name: Estimate(work[name].value + 1e-6, 0.0) for name in wrong}
        return all(e.value != answer for e in self._expected(question, moved))

    def _fits(self, route: Route, name: str, work: Work, slip: Held) -> bool:
        """Whether a credited answer is as well explained with this slip as without it."""
        if name not in route:
            return True
        before, after = (list(expected(route, name, work, s)) for s in (None, slip))
        return before == after or any(e.admits(work[name].value) for e in after)

    def _wrong(self, question: Question, answer: float) -> Mark:
        if named := self._named(question, answer):
            return named
        if question.name in self.routes[0] and isclose(answer, question.value, rel_tol=CLOSE):
            advice = tr("This is close. Keep at least three significant digits at every step.")
            return Mark(question, "wrong", answer, problem=advice, is_close=True)
        return Mark(question, "wrong", answer, problem=self._advice(question, answer))

    def _named(self, question: Question, answer: float) -> Mark | None:
        """The simplest account: one mistake, at their own numbers or the right ones, or two."""
        own = self._at_own_numbers(question)
        wrong = [mark for mark in self.marks if mark.status in ("wrong", "follows")]
        work = {mark.question.name: mark.answer for mark in wrong if mark.answer is not None}
        slips = question.slips
        if wrong and self._count_slips() <= MOST_SLIPS:
            slips = [*own.slips_after(work, self._made()), *own.slips, *slips]
        if mistakes := matching(slips, answer):
            is_free = self._costs_nothing_apart(question, mistakes[0].id)
            return Mark(question, "follows" if is_free else "wrong", answer, tuple(mistakes))
        pairs = list(own.double_slips(work)) if self._count_slips() < MOST_SLIPS else []
        sizes = {short(x.value, 3) for _, x in pairs if answer and 0.7 < x.value / answer < 1.4}
        # Among many pairs, one would fit any number.
        if len(sizes) <= MOST_RIVALS and (found := matching((x for _, x in pairs), answer)):
            both = next(pair for pair in pairs if pair[1] is found[0])
            return Mark(question, "wrong", answer, both, together=True)
        mistakes = matching(slips, answer, self._spread(question))
        return Mark(question, "wrong", answer, tuple(mistakes)) if mistakes else None

    def _costs_nothing_apart(self, question: Question, mistake: str) -> bool:
        """Whether someone with this mistake alone keeps the mark, which another must not take."""
        others = any(
            m.status == "wrong" and mistake not in [x.id for x in m.mistakes] for m in self.marks
        )
        if not (others and self.compares and isinstance(question, Gradient)):
            return False
        if mistake not in self._made():  # it shows here only at the student's own numbers
            is_own = self._at_own_numbers(question) is not question
            return is_own and all(slip.id != mistake for slip in question.slips)
        asked = self.draft.questions[: len(self.marks) + 1]
        answers = {q.name: q.value for q in asked}
        answers |= {q.name: x.value for q in asked for x in q.slips if x.id == mistake}
        alone = Marker(self.draft, self.routes, compares=False).feedback(answers)
        return alone.marks[len(self.marks)].credited

    def _at_own_numbers(self, question: Question) -> Question:
        """After a slip in the forward pass, a mistake gives other numbers."""
        own = {
            m.question.node: m.answer
            for m in self.marks
            if isinstance(m.question, Quantity) and m.status != "correct" and m.answer is not None
        }
        for copies in self._with_wrong_keys()[:1]:
            own = {n: copy.data for n, copy in copies.items() if copy.op is not n.op} | own
        with suppress(ArithmeticError):
            if own:
                redone = self.draft.ask(rerun(self.draft.f, own)[self.draft.f])
                if (twin := redone[self.draft.questions.index(question)]).slips:
                    return twin
        return question

    def _spread(self, question: Question) -> float:
        """The relative error that rounding leaves in this answer, and so in a mistaken one."""
        if not question.value or question.name not in self.routes[0]:
            return TOLERANCE
        radius = max((e.radius for e in expected(self.routes[0], question.name, {})), default=0)
        return min(max(radius / abs(question.value), 2 * TOLERANCE), CLOSE)

    def _advice(self, question: Question, answer: float) -> str:
        if question.name not in self.routes[0]:
            return tr("This is not the one.")
        if agrees(-answer, question.value):
            return tr("The size is right, but not the sign. Look for a lost minus.")
        node = question.node if isinstance(question, Quantity) else self.draft.f
        used = {step.op for step in topological_order(node)}
        advice = tr("Not yet. Go through the arithmetic one step at a time.")
        if used & {*ops.OF_AN_ANGLE, *ops.TO_AN_ANGLE}:
            advice += " " + tr("Angles are in radians.")
        if ops.log in used:
            advice += " " + tr("The logarithm is ln.")
        return advice


# ---- An answer that is the derivative on one side of a kink only, as 1/|x| is that of ln|x|

MOST_POINTS = 60
ROUNDING = 1e-6  # what floats may leave of a difference that is 0


class _Comparison(NamedTuple):
    point: Point
    claimed: float
    slope: float


def where_it_fails(draft: Draft, question: Question, answer: Any) -> str:
    """A sentence on where a formula that is exact around the sheet's point is false, or "".

    What the student has worked out may be put in: any number, the letters that the answer leaves
    out, and the side of a ReLU whose input or value was asked for. So those stay as they are.
    """
    if not (isinstance(question, Gradient) and isinstance(answer, str)):
        return ""
    asked = [q.node for q in draft.questions if isinstance(q, Quantity) and q.node is not draft.f]
    try:
        claim = worked_out(answer, {node.label: node for node in (*leaves(draft.f), *asked)})
    except ValueError:
        return ""
    if not isinstance(claim, Value):
        return ""
    inputs = [leaf for leaf in leaves(claim) if leaf.label]
    units = (node for node in topological_order(draft.f) if node.op in (ops.relu, ops.leaky_relu))
    known = [*asked, *(unit for unit in units if unit.parents[0] in asked)]
    known_sides = sides_of_kinks(known)

    def compared(points: Iterable[Point]) -> Iterator[_Comparison]:
        for point in points:
            with suppress(ArithmeticError, ValueError):
                moved = dict(zip(inputs, point, strict=True))
                copies = rerun(draft.f, moved)
                is_smooth = all(sides_of_kinks(copies.values()))
                if is_smooth and sides_of_kinks(copies[node] for node in known) == known_sides:
                    slope = sweep(topological_order(copies[draft.f]))[copies[question.problem.x]]
                    yield _Comparison(point, rerun(claim, moved)[claim].data, slope)

    here = [x.data for x in inputs]
    if not any(isclose(c.claimed, c.slope) for c in compared(near_points(here))):
        return ""  # a calculation, with some of this point's numbers put in
    far = chain(scattered_points(here), points_past_kinks([draft.f, claim], inputs))
    for point, claimed, slope in compared(islice(far, MOST_POINTS)):
        if abs(claimed - slope) > TOLERANCE * abs(slope) + ROUNDING:
            values = zip(inputs, point, strict=True)
            return tr(
                "This formula holds only here. At {point} it gives {claimed}, and the slope is "
                "{slope}.",
                point=listed([f"{pretty(x.label)} = {exact(y)}" for x, y in values], 6),
                claimed=short(claimed),
                slope=short(slope),
            )
    return ""
