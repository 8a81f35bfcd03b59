"""From a folder or a zip, as Moodle or Canvas makes it, to one submission for each student."""

import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple
from unicodedata import normalize
from zipfile import BadZipFile, ZipFile

from autograd.assignment.runner import CODE, Submission, text_of
from autograd.support.language import tr

MOST_FILES, MOST_BYTES = 100_000, 2 * 10**9  # in a download, unpacked
MOST_FILES_EACH, MOST_BYTES_EACH, DEEPEST_ZIP = 2000, 100 * 10**6, 3  # for one student

# A folder or a file: Ann Lee_123_assignsubmission_file_engine.py, leeann_LATE_123_456_engine.py
_MOODLE = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+_?(?P<file>.*)")
_CANVAS = re.compile(r"(?P<name>[^_]+)(?i:_late)?_(?P<id>\d+)_(?:\d+_|(?=text|link))(?P<file>.+)")
_CLUTTER = re.compile(r"\..*|__MACOSX|__pycache__|site-packages|venv|Thumbs\.db|desktop\.ini")
_SHARED = re.compile(r"(?i)(test_.*|conftest)\.py|readme.*|.*\.(csv|json|md|svg|toml|xlsx)")
_UNREADABLE = (BadZipFile, OSError, RuntimeError, EOFError, zlib.error, ValueError)


class _Entry(NamedTuple):
    """A file in a folder or in a zip. A folder itself has nothing to `open`."""

    parts: tuple[str, ...]
    size: int = 0
    open: Callable[[], IO[Any]] | None = None

    def at(self, *parts: str) -> "_Entry":
        return self._replace(parts=parts)


class _Student(NamedTuple):
    name: str
    id: str
    entries: list[_Entry]
    neighbours: list[_Entry]  # files beside a lone file, which it may open or import


def students_in(paths: Sequence[Path], expected: str) -> list[str]:
    with ExitStack() as opened:
        return [student.name for path in paths for student in _students(path, expected, opened)[0]]


def unpack(
    paths: Sequence[Path], expected: str, scratch: Path
) -> tuple[list[Submission], list[str]]:
    """Each student's files, copied into `scratch`, and the names of the files that are no one's.

    `expected` is the file that the brief asks for, such as engine.py.
    """
    submissions, left, room = list[Submission](), list[str](), MOST_BYTES
    with ExitStack() as opened:
        for path in dict.fromkeys(paths):
            students, shared = _students(path, expected, opened)
            left += shared
            for student in students:
                folder = _Folder(scratch / str(len(submissions)))
                submissions.append(folder.filled(student))
                if (room := room - folder.bytes) < 0:
                    raise _too_large(path)
    return submissions, left


def _too_large(path: Path) -> ValueError:
    return ValueError(
        f"{path} holds over {MOST_FILES:,} files or {MOST_BYTES // 10**9} GB. Mark it in parts."
    )


# ---- Whose file is which


def _students(path: Path, expected: str, opened: ExitStack) -> tuple[list[_Student], list[str]]:
    if not path.exists():
        raise ValueError(f"There is no file {path}. Check the path.")
    if path.is_file() and path.suffix.lower() != ".zip":
        own = _Entry((path.name,), path.stat().st_size, partial(path.open, "rb"))
        beside = list(islice(_in_folder(path.parent, depth=2), MOST_FILES_EACH))
        return [_Student(path.as_posix(), "", [own], beside)], []
    try:
        found = _in_folder(path) if path.is_dir() else _in_zip(opened.enter_context(ZipFile(path)))
    except BadZipFile:
        raise ValueError(f"{path} is not a whole zip file. Download it again.") from None
    entries = list(islice(found, MOST_FILES + 1))
    if len(entries) > MOST_FILES:
        raise _too_large(path)
    students, shared = _grouped(_unwrapped(entries, expected))
    if not students:
        raise ValueError(f"There is no student's work in {path}. Name the folder or the zip of it.")
    return students, shared


def _unwrapped(entries: list[_Entry], expected: str) -> list[_Entry]:
    """Without any folders that only hold the whole class."""
    while len({entry.parts[0] for entry in entries}) == 1:
        inside = [entry.at(*entry.parts[1:]) for entry in entries if entry.parts[1:]]
        is_one_student = any(entry.parts == (expected,) for entry in inside)
        if not inside or is_one_student or _MOODLE.fullmatch(entries[0].parts[0]):
            break
        entries = inside
    return entries


def _grouped(entries: list[_Entry]) -> tuple[list[_Student], list[str]]:
    students: dict[tuple[str, str], _Student] = {}
    shared = []
    for entry in sorted(entries, key=lambda entry: entry.parts):
        top, *below = entry.parts
        is_loose = not below and entry.open is not None
        name, number, parts = top, "", below
        if found := _MOODLE.fullmatch(top) or _CANVAS.fullmatch(top):
            name, number = found["name"], found["id"] or ""
            parts = [part for part in (found["file"], *below) if part.strip(".")]
        elif is_loose and _SHARED.fullmatch(top):
            shared.append(top)
            continue
        elif is_loose:
            name, parts = re.sub(r"(?i)(\.py|\.ipynb)?\.\w+$", "", top), [top]
        neighbours = entries if is_loose and not found else []
        student = students.setdefault((name, number), _Student(name, number, [], neighbours))
        if entry.open:
            student.entries.append(entry.at(*parts or [top]))
    return list(students.values()), shared


def _in_folder(folder: Path, above: tuple[str, ...] = (), depth: int = 30) -> Iterator[_Entry]:
    """Links are not followed, since one may lead anywhere."""
    with suppress(PermissionError):
        for path in sorted(folder.iterdir()) if depth else ():
            parts = (*above, normalize("NFC", path.name))
            if _CLUTTER.fullmatch(path.name):
                continue
            if path.is_symlink() or not path.is_file():
                yield _Entry(parts)
                if path.is_dir() and not path.is_symlink():
                    yield from _in_folder(path, parts, depth - 1)
            else:
                yield _Entry(parts, path.stat().st_size, partial(path.open, "rb"))


def _in_zip(archive: ZipFile) -> Iterator[_Entry]:
    """With no .. or drive in any path, so that each stays within the folder that it is put in."""
    for info in archive.infolist():
        name = info.filename
        with suppress(UnicodeError):  # macOS writes UTF-8, and does not say so
            name = name if info.flag_bits & 0x800 else name.encode("cp437").decode()
        pieces = re.split(r"[/\\]", normalize("NFC", name))
        parts = tuple(re.sub(r'[:*?"<>|]', "_", piece) for piece in pieces if piece.strip(". "))
        clutter = [i for i, part in enumerate(parts) if _CLUTTER.fullmatch(part)]
        if kept := parts[: min(clutter, default=None)]:
            is_file = not (clutter or info.is_dir())
            yield _Entry(kept, info.file_size, partial(archive.open, info) if is_file else None)


# ---- Copying one student's files


class _TooLargeError(Exception):
    """One student's files are past the limits."""


class _Folder:
    def __init__(self, path: Path) -> None:
        self.path, self.files, self.bytes = path, 0, 0
        path.mkdir()

    def filled(self, student: _Student) -> Submission:
        own, problem = [], ""
        try:
            own = list(self._copied(student.entries))
            with suppress(_TooLargeError, *_UNREADABLE):
                self._add_named(own, student.neighbours)
        except _TooLargeError:
            problem = tr(
                "There are over {files} files, over {size} MB, or zips more than {depth} deep.",
                files=MOST_FILES_EACH,
                size=MOST_BYTES_EACH // 10**6,
                depth=DEEPEST_ZIP,
            )
        except _UNREADABLE as error:
            problem = tr("The files cannot be read: {error}.", error=error)
        return Submission(student.name, self.path, own, student.id, problem)

    def _copied(self, entries: Iterable[_Entry], depth: int = 0) -> Iterator[Path]:
        for entry in entries:
            if not entry.open:
                continue
            self.files += 1
            is_large = self.bytes + entry.size > MOST_BYTES_EACH
            if is_large or self.files > MOST_FILES_EACH or depth > DEEPEST_ZIP:
                raise _TooLargeError
            with entry.open() as file:
                data = file.read(entry.size)
            self.bytes += len(data)
            target = self.path.joinpath(*entry.parts)
            if target.suffix.lower() == ".zip" and data.startswith(b"PK"):
                inner = _in_zip(ZipFile(io.BytesIO(data)))
                yield from self._copied((e.at(*entry.parts, *e.parts) for e in inner), depth + 1)
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(data)
                yield target

    def _add_named(self, files: list[Path], neighbours: list[_Entry]) -> None:
        """Copy the neighbours that these files import or name, and those that they do."""
        while neighbours and (code := [f for f in files if f.suffix.lower() in CODE]):
            text = "\n".join(map(text_of, code))
            modules = set(re.findall(r"(?:import|from|,) +(\w+)", text))
            named = [
                entry
                for entry in neighbours
                if entry.parts[0].removesuffix(".py") in modules or entry.parts[-1] in text
                if not self.path.joinpath(*entry.parts).exists()
            ]
            files = list(self._copied(named))
