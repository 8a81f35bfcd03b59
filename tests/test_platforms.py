"""What pip is asked to install on each kind of computer."""

import tomllib

import pytest
from packaging.requirements import Requirement
from places import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))


def versions_asked_for(system, machine, python):
    computer = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    listed = map(Requirement, PROJECT["project"]["dependencies"])
    return {r.name: r.specifier for r in listed if not r.marker or r.marker.evaluate(computer)}


@pytest.mark.parametrize(
    ("computer", "without_wheels"),
    [
        ("linux x86_64 3.11", set()),
        ("linux aarch64 3.14", set()),
        ("win32 AMD64 3.14", set()),
        ("darwin arm64 3.14", set()),
        ("darwin x86_64 3.13", set()),
        ("darwin x86_64 3.14", {"llvmlite"}),
        ("win32 ARM64 3.11", {"llvmlite", "pygraphviz"}),
        ("win32 ARM64 3.13", {"pygraphviz"}),
    ],
)
def test_a_package_is_left_out_only_where_it_has_no_wheel(computer, without_wheels):
    asked = versions_asked_for(*computer.split())
    assert {"llvmlite", "pygraphviz"} - asked.keys() == without_wheels


def test_an_intel_mac_gets_the_last_llvmlite_that_was_built_for_it():
    versions = versions_asked_for("darwin", "x86_64", "3.12")["llvmlite"]
    assert "0.45.1" in versions and "0.46.0" not in versions


def test_colab_keeps_what_its_numba_needs_and_loses_a_typer_that_misreads_click():
    asked = versions_asked_for("linux", "x86_64", "3.12")
    assert "0.44.0" in asked["llvmlite"] and "2.0.2" in asked["numpy"]
    assert "0.16.0" not in asked["typer"] and "0.17.5" not in asked["typer"]
