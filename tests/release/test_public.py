"""Today's names, commands, variables, routes and applications, against the lists of each release."""

import argparse
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import pytest

from tests.harness.service import outside_environment
from tests.release import interfaces, names


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    """Listed by a process of its own, since running the commands sets Django up afresh."""
    directory = tmp_path_factory.mktemp("lists")
    environment = outside_environment() | {"KINDLING_HOME": str(directory / "home")}
    command = [sys.executable, "-m", "tests.release.interfaces", directory]
    subprocess.run(command, cwd=Path(__file__).parents[2], env=environment, check=True)
    return directory


@pytest.mark.parametrize("name", ["applications.txt", "commands.txt", "routes.txt", "variables.txt"])
def test_a_release_s_interfaces_are_kept(release, today, name):
    released = (release / name).read_text().splitlines()
    assert released
    assert interfaces.breaks(released, (today / name).read_text().splitlines()) == []


def test_a_release_s_python_names_are_kept(release):
    modules = names.parse((release / "names.txt").read_text())
    assert "reduceByKey" in modules["pyspark"].members["RDD"].members
    assert names.breaks(modules) == []


@pytest.fixture
def breaks_of(monkeypatch):
    """Of a module `library` with that source, against that list."""

    def check(listed, source):
        module = ModuleType("library")
        exec(source, vars(module))
        monkeypatch.setitem(sys.modules, "library", module)
        return names.breaks(names.parse(f"library\n{listed}"))

    return check


@pytest.mark.parametrize(
    ("released", "parameters", "expected"),
    [
        ("a, b=", "a, b=1, c=2, *, d=3", []),
        ("a, b=", "a=0, b=1", []),
        ("a, *, b=", "a, b=1", []),
        ("a, *, b=", "a, **options", []),
        ("a, b=", "*args, **kwargs", []),
        ("a, /", "renamed", []),
        ("a, b=", "a", ["no longer takes b=", "no longer takes b by position"]),
        ("a, b=", "a, c=1", ["no longer takes b=", "takes c where it took b"]),
        ("a, b", "b, a", ["takes b where it took a", "takes a where it took b"]),
        ("a, b=", "a, *, b=1", ["no longer takes b by position"]),
        ("a", "a, /", ["no longer takes a="]),
        ("a, b=", "a, b", ["now requires b"]),
        ("a", "a, *, b", ["now requires b"]),
        ("*cols", "", ["no longer takes *cols"]),
        ("*cols", "how=1, *cols", ["takes how where it took *cols"]),
        ("**options", "sep=1", ["no longer takes **options"]),
    ],
)
def test_which_changes_to_parameters_are_breaks(breaks_of, released, parameters, expected):
    found = breaks_of(f"  f({released})", f"def f({parameters}): pass")
    assert found == [f"library.f {problem}" for problem in expected]


CLASSES = """\
  Base
    fit(data)
  Child
    is a library.Base
    has all of library.Base
    size
"""
BASE = "class Base:\n def fit(self, data): pass\n"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (BASE + "class Child(Base):\n size = property(len)", []),
        (BASE + "class Child(Base):\n def __init__(self): self.size = 1", []),
        (BASE, ["Child is gone"]),
        (BASE + "class Child(Base): pass", ["Child.size is gone"]),
        (BASE + "class Child:\n size = 1", ["Child is no longer a library.Base", "Child.fit is gone"]),
        (BASE + "class Child(Base):\n size = fit = 1", ["Child.fit can no longer be called"]),
        (BASE + "class Child(Base):\n size = 1\n__all__ = ['Base']", ["Child is not given by `import *`"]),
    ],
)
def test_which_changes_to_classes_are_breaks(breaks_of, source, expected):
    assert breaks_of(CLASSES, source) == [f"library.{problem}" for problem in expected]


def test_a_module_that_has_gone_is_a_break():
    assert names.breaks(names.parse("pyspark.nowhere")) == ["pyspark.nowhere is gone"]


def facts_of(flags):
    parser = argparse.ArgumentParser()
    for flag, options in flags.items():
        parser.add_argument(flag, **options)
    return ["up", *interfaces.arguments("up", parser)]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ({"--port": {}, "--host": {}}, []),
        ({"--number": {}}, ["gone: up > --port", "gone: up > --port > takes a value"]),
        ({"--port": {"action": "store_true"}}, ["gone: up > --port > takes a value"]),
        ({"--port": {"required": True}}, ["new: up > --port > required"]),
        ({"--port": {}, "home": {}}, ["new: up > argument 1 > required"]),
    ],
)
def test_which_changes_to_flags_are_breaks(flags, expected):
    assert interfaces.breaks(facts_of({"--port": {}}), facts_of(flags)) == expected
