"""Writing a file whole or not at all."""

import os
from collections.abc import Iterable
from pathlib import Path

PathLike = str | os.PathLike[str]


def write_whole(path: PathLike, content: str | bytes) -> Path:
    """Write beside the file and then swap, so that a crash leaves the old contents intact."""
    target = Path(path).resolve()
    if target.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Give the name of a file.")
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    return Path(path)


def require_apart(inputs: Iterable[PathLike | None], outputs: Iterable[PathLike | None]) -> None:
    """Refuse to write over a file that is being read, or to write two things to one file."""
    taken = {Path(path).resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if Path(path).resolve() in taken:
            raise ValueError(
                f"Writing {path} would replace a file that is in use here. Choose another name."
            )
        taken.add(Path(path).resolve())
