"""Writing a file whole or not at all, and never over one that is being read."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

PathLike = str | os.PathLike[str]

_spared: ContextVar[tuple[PathLike, ...]] = ContextVar("spared", default=())


def write_whole(path: PathLike, content: str | bytes) -> Path:
    """Write beside the file and then swap, so that a crash leaves the old contents intact."""
    require_apart(_spared.get(), [path])
    target = Path(path).resolve()
    if target.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Give the name of a file.")
    draft = target.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:  # it names the draft, which the user has never heard of
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()
    return Path(path)


@contextmanager
def sparing(inputs: Iterable[PathLike]) -> Iterator[None]:
    """Within this block, `write_whole` refuses to replace these files."""
    token = _spared.set((*_spared.get(), *inputs))
    try:
        yield
    finally:
        _spared.reset(token)


def require_apart(inputs: Iterable[PathLike | None], outputs: Iterable[PathLike | None]) -> None:
    """Refuse to write over a file that is being read, or to write two things to one file."""
    taken = [path for path in inputs if path]
    for path in filter(None, outputs):
        if any(_is_same_file(path, other) for other in taken):
            raise ValueError(
                f"Writing {path} would replace a file that is in use here. Choose another name."
            )
        taken.append(path)


def _is_same_file(a: PathLike, b: PathLike) -> bool:
    if os.path.exists(a) and os.path.exists(b):
        return os.path.samefile(a, b)  # on Windows and macOS, A.csv is a.csv
    return Path(a).resolve() == Path(b).resolve()
