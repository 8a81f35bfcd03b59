"""Checking a file in a process of its own, so that whatever it does spoils its own report only.

This guards against accidents, not against malice: the file runs with the caller's rights.
"""

import json
import sys
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType

from autograd.assignment.check_engine import check_engine, stages_up_to
from autograd.assignment.report import EngineReport
from autograd.assignment.snippets import described
from autograd.support.language import tr
from autograd.support.notation import short

SECONDS = 20.0
MOST_BYTES = 4 * 2**30  # an endless loop that appends to a list would soon fill the computer


def check_file(
    path: Path, stage: str | None = None, require: str = "", seconds: float = SECONDS
) -> EngineReport:
    import subprocess
    from tempfile import TemporaryDirectory

    stages = stages_up_to(stage)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        answer, nowhere = Path(folder, "report.json"), subprocess.DEVNULL
        start = f"from {__name__} import _main; _main()"
        arguments = [str(path.resolve()), str(answer), stages[-1], require]
        try:
            subprocess.run(
                [sys.executable, "-B", "-c", start, *arguments],
                stdin=nowhere,
                stdout=nowhere,
                stderr=nowhere,
                cwd=folder,
                timeout=seconds,
            )
            problem = tr("Python stopped before the tests were over. Look for an exit or a crash.")
        except subprocess.TimeoutExpired:
            problem = tr(
                "It was still running after {n} s. Look for an endless loop.", n=short(seconds)
            )
        with suppress(FileNotFoundError, json.JSONDecodeError):
            return EngineReport.from_json(json.loads(answer.read_text("utf-8")))
    return EngineReport.spoilt(problem, stages)


def _main() -> None:
    path, answer, stage, require = sys.argv[1:]
    sys.argv = [path]
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # there is a lower limit already
            resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    report = _report(Path(path), stage, require)
    Path(answer).write_text(json.dumps(report.to_json()), "utf-8")


def _report(path: Path, stage: str, require: str) -> EngineReport:
    try:
        module = _load(path)
    except (Exception, SystemExit) as error:
        problem = tr("The file stops with {error}.", error=described(error))
        return EngineReport.spoilt(problem, stages_up_to(stage))
    classes = {kind for kind in vars(module).values() if isinstance(kind, type)}
    engines = [kind for kind in classes if hasattr(kind, "backward")]
    engine = getattr(module, "Value", engines[0] if len(engines) == 1 else None)
    if not isinstance(engine, type):
        return EngineReport.spoilt(tr("The file has no class named Value."), stages_up_to(stage))
    report = check_engine(engine, stage, require=require)
    if engine.__module__ != module.__name__:
        report.remarks.append(
            tr("The class is imported from {module}, not written here.", module=engine.__module__)
        )
    return report


def _load(path: Path) -> ModuleType:
    """Run the file as an import does, so that code under `if __name__ == "__main__"` does not."""
    loader = SourceFileLoader("submitted_engine", str(path))
    spec = spec_from_loader(loader.name, loader)
    assert spec
    module = sys.modules[loader.name] = module_from_spec(spec)
    sys.path.append(str(path.parent))
    loader.exec_module(module)
    return module
