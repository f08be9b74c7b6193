"""The libraries' public names are documented, and their docstrings' examples print what they say."""

import doctest
import importlib
import inspect
from pathlib import Path

import pytest
from pyspark.sql import SparkSession

ROOT = Path(__file__).parents[1]
LIBRARIES = ["engine/mapreduce", "engine/streaming", "graphx", "mllib/linalg", "mllib/rdd_api"]
WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for library in LIBRARIES
    for path in sorted((ROOT / library).rglob("*.py"))
    if ">>> " in path.read_text()
]
PUBLIC_MODULES = """
    engine.mapreduce graphframes graphframes.lib graphx pyspark.streaming pyspark.streaming.kafka
    pyspark.mllib.classification pyspark.mllib.clustering pyspark.mllib.evaluation pyspark.mllib.feature
    pyspark.mllib.fpm pyspark.mllib.linalg pyspark.mllib.linalg.distributed pyspark.mllib.random
    pyspark.mllib.recommendation pyspark.mllib.regression pyspark.mllib.stat pyspark.mllib.tree pyspark.mllib.util
""".split()  # noqa: SIM905


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_a_module_s_examples_print_what_they_say(name, sc):
    given = {"sc": sc, "spark": SparkSession.builder.getOrCreate()}
    failed, attempted = doctest.testmod(importlib.import_module(name), extraglobs=given)
    assert attempted and not failed


def public_definitions(module):
    """The module's functions and classes, and those classes' methods and properties, if a library defines them."""
    for name in module.__all__:
        value = getattr(module, name)
        yield name, value
        for member_name, member in inspect.getmembers(value) if inspect.isclass(value) else ():
            if not member_name.startswith("_"):
                yield f"{name}.{member_name}", member.fget if isinstance(member, property) else member


def is_from_a_library(value):
    is_definition = inspect.isclass(value) or inspect.isfunction(value) or inspect.ismethod(value)
    return is_definition and value.__module__.replace(".", "/").startswith(tuple(LIBRARIES))


@pytest.mark.parametrize("name", PUBLIC_MODULES)
def test_every_public_name_has_a_docstring(name):
    definitions = public_definitions(importlib.import_module(name))
    ours = {path: value for path, value in definitions if is_from_a_library(value)}
    assert ours
    assert [path for path, value in ours.items() if not inspect.getdoc(value)] == []
