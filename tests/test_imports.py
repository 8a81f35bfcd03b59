"""The rules on who may import what, and on how the source is laid out."""

import ast
import re
import subprocess
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib import import_module
from importlib.metadata import packages_distributions
from types import ModuleType

import pytest
from places import ROOT

FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("autograd", "nn")
    for path in (ROOT / package).rglob("*.py")
}
TREES = {module: ast.parse(path.read_text("utf-8")) for module, path in FILES.items()}


def imported_by(module):
    """Wherever in the file the import stands: inside a function too, or for types alone."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "relative imports would slip past these rules"
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                yield submodule if submodule in FILES else node.module


IMPORTS = {module: set(imported_by(module)) for module in FILES}


def within(module, *packages):
    return any(module == package or module.startswith(f"{package}.") for package in packages)


def imports_of(*packages):
    return {name for module in FILES if within(module, *packages) for name in IMPORTS[module]}


def test_there_is_no_import_cycle():
    assert len(list(TopologicalSorter(IMPORTS).static_order())) >= len(FILES)


@pytest.mark.parametrize(
    ("room", "strangers"),
    [
        ("autograd", ["nn"]),
        ("autograd.explain", ["autograd.render", "graphviz"]),
        ("nn.data", ["nn.training", "nn.tabular", "nn.layers", "nn.losses", "nn.optim"]),
    ],
)
def test_imports_run_one_way(room, strangers):
    assert not [name for name in imports_of(room) if within(name, *strangers)]


def test_only_the_exports_import_the_app():
    importers = {m for m, names in IMPORTS.items() if any(within(n, "nn.app") for n in names)}
    assert {module for module in importers if not within(module, "nn.app")} == {"nn"}


def test_the_lesson_knows_nothing_of_the_rest():
    lesson = [f"autograd.{name}" for name in ("value", "ops", "functions", "derivatives", "graph")]
    for name in imports_of(*lesson, "autograd.support.faults", "autograd.support.faults"):
        assert within(name, *lesson, "autograd.support", *sys.stdlib_module_names), name


def test_the_lesson_on_networks_knows_only_the_engine():
    lesson = [f"nn.{name}" for name in ("layers", "activations", "losses", "optim")]
    support = [f"nn.support.{name}" for name in ("checks", "naming", "saturation", "updates")]
    engine = [
        f"autograd.{name}" for name in ("value", "ops", "functions", "derivatives", "support")
    ]
    others = ["nn.support.conveniences", "nn.data.arrays", "numpy", *sys.stdlib_module_names]
    for name in imports_of(*lesson, *support):
        assert within(name, *lesson, *support, *engine, *others), name


@pytest.mark.parametrize("package", [m for m, path in FILES.items() if path.stem == "__init__"])
def test_no_name_is_both_a_module_and_something_else(package):
    attributes = vars(import_module(package))
    for module in FILES:
        parent, _, name = module.rpartition(".")
        if parent == package and name in attributes:
            assert isinstance(attributes[name], ModuleType), module


def test_conditions_are_written_with_if():
    def is_condition(node):
        is_call = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "bool"
        is_not = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
        return is_call or is_not or isinstance(node, ast.Compare)

    assert not [
        f"{module}, line {node.lineno}"
        for module, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)
        if isinstance(node.left, ast.Constant | ast.JoinedStr | ast.List | ast.Tuple)
        if is_condition(node.right)
    ]


def test_what_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    declared = {re.match(r"[\w-]+", line)[0] for line in project["dependencies"]}
    outside = {name.partition(".")[0] for name in imports_of("autograd", "nn")}
    outside -= {"autograd", "nn", "js", *sys.stdlib_module_names}  # js is a browser's own
    providers = packages_distributions()
    used = {providers[name][0].lower().replace("_", "-") for name in outside}
    assert used == declared


@pytest.mark.parametrize(
    ("package", "also"), [("autograd", {"numpy"}), ("nn", set()), ("nn.app.cli", set())]
)
def test_importing_loads_nothing_heavy(package, also):
    code = f"import sys, {package}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not set(loaded) & ({"llvmlite", "matplotlib", "pandas", "pygraphviz"} | also)
