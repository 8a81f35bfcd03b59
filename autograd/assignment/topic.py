"""What any programming assignment has: a handout, a way to check the work, and a report."""

import ast
import inspect
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from html import escape
from pathlib import Path
from textwrap import indent
from typing import Any, NamedTuple, Self, TypeVar

from autograd.support.language import tr, tr_later
from autograd.support.notation import clauses, printable, short
from autograd.support.text_table import Table
from autograd.support.writing import PathLike, write_whole


class Mark(StrEnum):
    PASSED = tr_later("passed")
    FAILED = tr_later("failed")
    WAITING = tr_later("not reached")

    __repr__ = str.__repr__


@dataclass(repr=False, kw_only=True)
class Report:
    """True only when every stage that was asked for has passed. Each stage is worth one mark.

    A topic's own report adds its faults, and overrides `heading`, `findings` and `evidence`.
    """

    stages: dict[str, Mark]
    credit: dict[str, float] = field(default_factory=dict)  # each stage's part mark, from 0 to 1
    lacking: dict[str, list[str]] = field(default_factory=dict)  # what each lost marks for
    remarks: list[str] = field(default_factory=list)
    problem: str = ""  # why the work has no mark at all
    file: str = ""  # which of the student's files was checked

    @classmethod
    def unmarked(cls, problem: str, stages: Sequence[str]) -> Self:
        return cls(stages=dict.fromkeys(stages, Mark.WAITING), problem=problem)

    @property
    def score(self) -> float:
        total = round(sum(self.credit.values()), 2)
        return int(total) if total % 1 == 0 else total

    @property
    def passed(self) -> int:
        return sum(mark is Mark.PASSED for mark in self.stages.values())

    def __bool__(self) -> bool:
        return self.passed == len(self.stages)

    def heading(self) -> str:
        return tr("{n} of {total} stages passed", n=self.passed, total=len(self.stages))

    def findings(self) -> list[str]:
        """A few words on each fault."""
        return []

    def evidence(self) -> list[str | Table]:
        """The lines and tables that show each fault."""
        return []

    def summary(self) -> str:
        """What is wrong, in one line."""
        return self.problem or clauses(self.findings())

    def stage_rows(self) -> Iterator[tuple[int, str, str, str, str]]:
        """Each stage's number, name, outcome and mark, and what it lost marks for."""
        for number, (stage, outcome) in enumerate(self.stages.items(), 1):
            lacking = self.lacking.get(stage)
            lost = tr("marks lost for: {parts}", parts=" ".join(lacking)) if lacking else ""
            credit = short(round(self.credit.get(stage, 0), 2), 2)
            yield number, tr(stage), tr(outcome), credit, lost

    def details(self) -> list[str | Table]:
        """All that comes below the stages."""
        parts: list[str | Table] = [tr("Not marked. {problem}", problem=self.problem)]
        if not self.problem:
            mark, total = short(self.score, 3), len(self.stages)
            parts = [tr("Mark: {mark} of {total}", mark=mark, total=total), *self.evidence()]
        if self.remarks:
            parts += ["", *(tr("Remark: {remark}", remark=remark) for remark in self.remarks)]
        return [printable(part) if isinstance(part, str) else part for part in parts]

    def __repr__(self) -> str:
        stages = ("  {}  {:<21}{:<13}{:<6}{}".format(*row).rstrip() for row in self.stage_rows())
        above = [] if self.problem else map(printable, [self.heading(), *stages])
        below = (x if isinstance(x, str) else indent(repr(x), "    ") for x in self.details())
        return "\n".join([*above, *below])

    def _repr_html_(self) -> str:
        plain = 'class="tex2jax_ignore mathjax_ignore" style="font-family:monospace"'
        return f"<pre {plain}>{escape(repr(self))}</pre>"

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        data = data | {"stages": {stage: Mark(mark) for stage, mark in data["stages"].items()}}
        return cls(**data)


class UnmarkableError(Exception):
    """The work gets no mark, rather than 0. The message says why."""


class Work(NamedTuple):
    """The names that a student's file defined, and the files that are that student's own."""

    names: dict[str, Any]
    files: Collection[Path]

    def is_own(self, thing: Any) -> bool:
        """Whether the student wrote this function, or any method of this class."""
        if isinstance(thing, type):
            return any(self.is_own(x) for x in vars(thing).values() if inspect.isfunction(x))
        code = getattr(inspect.unwrap(thing), "__code__", None)
        return code is not None and Path(code.co_filename) in self.files

    def require_own(self, *functions: Any) -> None:
        for function in functions:
            if not self.is_own(function):
                raise UnmarkableError(
                    tr(
                        "{name} comes from {module}, and so is not the student's own work.",
                        name=getattr(function, "__qualname__", function),
                        module=getattr(function, "__module__", "?"),
                    )
                )


class Topic(NamedTuple):
    """An assignment. Its functions must stand at the top level of a module, for Windows."""

    file: str  # what the brief asks for, such as engine.py
    handout: Path  # a folder, in which each file is a template that ends in an extra .txt
    stages: Sequence[str]
    likeness: Callable[[ast.Module], int]  # 0 for a file that holds none of the work
    check: Callable[[Work, int, str], Report]  # given how many stages, and what is required
    report: type[Report]
    warm_up: Callable[[], object] | None = None  # fills caches, once, before a class is checked

    def hand_out(self, folder: PathLike) -> dict[Path, bool]:
        """Each file, and whether it was written. One that exists may hold work, and is kept."""
        if Path(folder).is_file():
            raise ValueError(f"{folder} is a file. Give the name of a folder.")
        written = {}
        for source in sorted(self.handout.glob("*.txt")):
            target = Path(folder, source.stem)
            written[target] = not target.exists()
            if written[target]:
                write_whole(target, _worded(source))
        return written


def _worded(template: Path) -> str:
    from jinja2 import Template  # it is slow to load

    def as_text(sentence: str) -> str:
        """So that it cannot end the comment or the docstring that it stands in."""
        return printable(tr(sentence)).replace("\\", "\\\\").replace('"', "'")

    page: Template = Template(template.read_text("utf-8"), keep_trailing_newline=True)
    return page.render(tr=as_text)


_Stage = TypeVar("_Stage", bound=str)


def stages_up_to(stage: str | int | None, stages: Sequence[_Stage]) -> list[_Stage]:
    """The stages as far as the one with this name or number, or all of them."""
    for number, candidate in enumerate(stages, 1):
        if str(stage).lower() in (str(number), candidate, candidate.removeprefix("a ")):
            return list(stages[:number])
    if stage is not None:
        raise ValueError(
            f"There is no stage {stage!r}. Give 1 to {len(stages)}, or: {', '.join(stages)}."
        )
    return list(stages)
