"""The rules on who may import what."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def imports(*patterns):
    found = set()
    for path in (path for pattern in patterns for path in ROOT.glob(pattern)):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                found |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, "relative imports would slip past these rules"
                found |= {f"{node.module}.{alias.name}" for alias in node.names}
    assert found
    return found


def test_autograd_never_imports_nn():
    assert not [name for name in imports("autograd/**/*.py") if name.split(".")[0] == "nn"]


def test_nothing_imports_the_command():
    assert not [
        name for name in imports("nn/*.py", "nn/[!a]*/*.py") if name.startswith("nn.app.cli")
    ]


def test_the_lesson_needs_only_the_standard_library():
    names = imports("autograd/ops.py", "autograd/value.py")
    outside = [name for name in names if name.split(".")[0] not in sys.stdlib_module_names]
    assert all(name.startswith("autograd.ops") for name in outside)


def test_explain_draws_nothing():
    assert not [
        name for name in imports("autograd/explain/*.py") if "draw" in name or "graphviz" in name
    ]


@pytest.mark.parametrize(
    ("package", "also"), [("autograd", {"numpy"}), ("nn", set()), ("nn.app.cli", set())]
)
def test_importing_loads_nothing_heavy(package, also):
    code = f"import sys, {package}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not set(loaded) & (
        {"numba", "matplotlib", "pandas", "sklearn", "scipy", "pygraphviz"} | also
    )
