"""Checking each submission in a folder and a process of its own, one statement at a time.

This guards against accidents, not against malice: the code runs with the caller's rights.
"""

import __future__

import ast
import gc
import json
import os
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from autograd.assignment.accidents import ACCIDENTS, described, time_limit
from autograd.assignment.topic import Report, Topic, UnmarkableError, Work, stages_up_to
from autograd.support.language import current, language, tr
from autograd.support.notation import listed, short

SECONDS = 20.0
MOST_BYTES = 4 * 2**30  # an endless loop that appends to a list would soon fill the computer
MOST_REMARKS, MOST_SYNTAX_ERRORS = 5, 100
CODE = (".py", ".ipynb", ".pyw", ".txt", "")
LIBRARIES = {"micrograd", "retrograd", "autograd", "tinygrad", "minitorch", "torch", "numpy"}


class Submission(NamedTuple):
    """What one student handed in, copied into a folder that their code may write in."""

    student: str
    folder: Path
    files: list[Path]  # theirs; the folder may also hold files that the class shares
    id: str = ""  # the number that Moodle or Canvas gave them
    problem: str = ""  # why their files could not be read


def check_all(
    topic: Topic,
    submissions: Sequence[Submission],
    stage: str | None = None,
    require: str = "",
    seconds: float = SECONDS,
) -> list[Report]:
    """A report for each submission, in their order. Several are checked at a time."""
    import multiprocessing
    from multiprocessing.connection import wait

    stages = stages_up_to(stage, topic.stages)
    # A fork starts with everything imported, which takes longer than the check itself.
    context: Any = multiprocessing.get_context("fork" if hasattr(os, "fork") else "spawn")
    reports = {i: topic.report.unmarked(s.problem, stages) for i, s in enumerate(submissions)}
    waiting = [i for i, submission in enumerate(submissions) if not submission.problem]
    if topic.warm_up and len(waiting) > 4:
        topic.warm_up()
    running: dict[Any, tuple[int, float]] = {}
    while waiting or running:
        while waiting and len(running) < min(os.cpu_count() or 1, 8):
            i = waiting.pop(0)
            job = (topic, submissions[i], stages, require, seconds, current().source)
            process = context.Process(target=_check_here, args=job, daemon=True)
            process.start()
            running[process] = i, time.monotonic() + seconds
        wait([process.sentinel for process in running], timeout=0.1)
        for process, (i, deadline) in list(running.items()):
            if not process.is_alive():
                problem = tr("Python stopped before the tests were over. Look for a crash.")
            elif time.monotonic() > deadline:
                problem = tr(
                    "It was still running after {n} s. Look for an endless loop.", n=short(seconds)
                )
            else:
                continue
            process.kill()
            process.join()
            del running[process]
            reports[i] = topic.report.unmarked(problem, stages)
            with suppress(FileNotFoundError, json.JSONDecodeError):
                reports[i] = topic.report.from_json(
                    json.loads(_answer(submissions[i]).read_bytes())
                )
    return list(reports.values())


def _answer(submission: Submission) -> Path:
    return submission.folder.with_name(f"{submission.folder.name}.json")


# ---- In the student's process


def _check_here(
    topic: Topic, submission: Submission, stages: list[str], require: str, seconds: float, lang: str
) -> None:
    _isolate()
    language(lang)  # which only a fork would have kept
    remarks: list[str] = []
    name = ""
    try:
        own = [file for file in submission.files if not _is_library(file, submission.folder)]
        source = _choose(topic, own, submission, remarks)
        name = source.path.relative_to(submission.folder).as_posix()
        work = _load(source, own, submission.folder, seconds, remarks)
        report = topic.check(work, len(stages), require)
    except UnmarkableError as error:
        report = topic.report.unmarked(" ".join([str(error), *remarks[:MOST_REMARKS]]), stages)
    except ACCIDENTS as error:
        problem = tr("The tests stopped with {error}.", error=described(error))
        report = topic.report.unmarked(problem, stages)
    else:
        report.remarks[:0] = remarks[:MOST_REMARKS]
    report.file = name
    _answer(submission).write_text(json.dumps(report.to_json()), "utf-8")
    os._exit(0)  # without waiting for any thread that the student started


def _isolate() -> None:
    """No keyboard, no screen, no windows, no .pyc files, and a limit on memory."""
    gc.freeze()  # or the collector would touch, and so copy, every page shared with the parent
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)
    sys.stdin = os.fdopen(os.dup(nowhere), encoding="utf-8")
    sys.stdout = sys.stderr = os.fdopen(nowhere, "w", encoding="utf-8", errors="replace")
    os.environ["MPLBACKEND"], sys.dont_write_bytecode = "Agg", True
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # there is a lower limit already
            resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))


def _is_library(file: Path, folder: Path) -> bool:
    return not LIBRARIES.isdisjoint(part.lower() for part in file.relative_to(folder).parts[:-1])


class _Source(NamedTuple):
    path: Path
    tree: ast.Module
    errors: list[str]  # a remark for each statement that is not Python


def _choose(topic: Topic, own: list[Path], submission: Submission, remarks: list[str]) -> _Source:
    """The file that is most like the work; of equals, the one that the brief names."""
    sources = [_parsed(file) for file in own if file.suffix.lower() in CODE]
    likeness = {source.path: topic.likeness(source.tree) for source in sources}
    if not sources:
        names = [file.relative_to(submission.folder).as_posix() for file in submission.files]
        raise UnmarkableError(
            tr("None of these is the student's own Python code: {files}.", files=listed(names, 6))
            if names
            else tr("Nothing was handed in.")
        )

    def rank(source: _Source) -> tuple[object, ...]:
        name = source.path.name.lower()
        is_named = name == topic.file, name.startswith(Path(topic.file).stem)
        return likeness[source.path], *is_named, source.path.stat().st_size

    best = max(sources, key=rank)
    rivals = [path.name for path, like in likeness.items() if like and path != best.path]
    if rivals:
        remarks.append(
            tr(
                "{file} was marked, and not {others}.",
                file=best.path.name,
                others=listed(rivals, 6),
            )
        )
    return best


def text_of(path: Path) -> str:
    """The code in a file of any usual encoding, or in the cells of a notebook."""
    data = path.read_bytes()
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("latin-1")
    with suppress(ValueError, KeyError, TypeError):
        cells = json.loads(text)["cells"]
        text = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    return text.replace("\0", "").replace("\xa0", " ")


def _parsed(path: Path) -> _Source:
    """Without the top-level statements that Python cannot read, such as a notebook's !pip."""
    lines, errors = re.split(r"\r\n?|\n", text_of(path)), list[str]()
    while len(errors) < MOST_SYNTAX_ERRORS:
        try:
            return _Source(path, ast.parse("\n".join(lines)), errors)
        except SyntaxError as error:
            at = min(error.lineno or 1, len(lines)) - 1
            starts = [i for i, line in enumerate(lines) if re.match(r"[^\s#)\]}]", line)]
            first = max((i for i in starts if i <= at), default=0)
            end = min((i for i in starts if i > at), default=len(lines))
            if re.match(r"\s*[!%]", lines[at]):
                lines[at] = re.sub(r"\S.*", "pass", lines[at])
                continue
            lines[first:end] = [""] * (end - first)
            errors.append(_skipped(at + 1, path, f"{type(error).__name__}: {error.msg}"))
    return _Source(path, ast.Module([], []), errors)


def _skipped(line: int, path: Path, error: str) -> str:
    return tr(
        "The statement at line {n} of {file} was passed over: {error}.",
        n=line,
        file=path.name,
        error=error,
    )


def _load(
    source: _Source, own: list[Path], folder: Path, seconds: float, remarks: list[str]
) -> Work:
    """Run the file as an import does: with no code under `__main__`, unless a class is there."""
    _enter(source.path, folder)
    module = sys.modules["submitted"] = ModuleType("submitted")
    module.__file__ = str(source.path)
    module.__package__, module.__path__ = "submitted", [str(source.path.parent)]  # for `from .x`
    work, defined, allowed = Work(vars(module), own), dict[str, object](), seconds / 10
    remarks += source.errors
    for statement in _statements(source.tree.body):
        is_needed = isinstance(statement, ast.Import | ast.ImportFrom | ast.ClassDef)
        start = time.monotonic()
        try:
            tree, lazy = ast.Module([statement], []), __future__.annotations.compiler_flag
            with nullcontext() if is_needed else time_limit(allowed, by_the_clock=True):
                exec(compile(tree, source.path, "exec", lazy), work.names)
        except (*ACCIDENTS, KeyboardInterrupt) as error:
            said = described(error, (source.path.name, statement.lineno))
            remarks.append(_skipped(statement.lineno, source.path, said))
        else:
            if isinstance(statement, ast.ClassDef | ast.FunctionDef):
                if _is_a_draft(work.names[statement.name], defined.get(statement.name)):
                    work.names[statement.name] = defined[statement.name]
                defined[statement.name] = work.names[statement.name]
        if not is_needed:  # a few slow demonstrations must leave time for the tests
            allowed = max(allowed - (time.monotonic() - start) / 2, seconds / 100)
    # A later line may take the name for a library's class, to compare the two.
    work.names.update({n: x for n, x in defined.items() if not work.is_own(work.names.get(n))})
    return work


def _is_a_draft(later: object, earlier: object) -> bool:
    """Whether a class is only a part of an earlier one, as in a notebook's cell left at the end."""
    is_class = isinstance(later, type) and isinstance(earlier, type)
    return is_class and set(dir(later)) < set(dir(earlier))


def _enter(file: Path, folder: Path) -> None:
    """Work in the file's folder, with the student's own modules ahead of any that we loaded."""
    os.chdir(file.parent)
    sys.argv = [file.name]
    sys.path[:0] = places = [str(file.parent), str(folder)]
    entries = (entry for place in places for entry in Path(place).iterdir())
    theirs = {e.stem for e in entries if e.suffix == ".py" or any(e.glob("*.py"))}
    for name in [name for name in sys.modules if name.partition(".")[0] in theirs]:
        del sys.modules[name]


def _statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """`import a, b` counts as two, so that b does not go missing with a."""
    for statement in body:
        if isinstance(statement, ast.Import):
            yield from (ast.copy_location(ast.Import([x]), statement) for x in statement.names)
        elif isinstance(statement, ast.If) and _hides_a_class(statement):
            yield from _statements(statement.body)
        else:
            yield statement


def _hides_a_class(branch: ast.If) -> bool:
    has_class = any(isinstance(statement, ast.ClassDef) for statement in branch.body)
    return has_class and "__main__" in ast.unparse(branch.test)
