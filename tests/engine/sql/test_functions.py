"""What a reader sees of the functions, Column and Window: their definitions, docstrings and examples."""

import doctest
import importlib
import inspect
import pickle
import pkgutil

import pytest
from pyspark.sql import Column, Window, WindowSpec
from pyspark.sql import functions as F

from engine.sql import column, functions, row, types, udf, udtf, window

FAMILIES = [
    importlib.import_module(f"{functions.__name__}.{module.name}")
    for module in pkgutil.iter_modules(functions.__path__)
    if module.name != "calls"
]
EXAMPLES = [
    example
    for module in (*FAMILIES, column, row, types, udf, udtf, window)
    for example in doctest.DocTestFinder().find(module)
    if example.examples
]


def public_functions(owner):
    return {name: value for name, value in inspect.getmembers(owner, inspect.isfunction) if not name.startswith("_")}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name.removeprefix("engine.sql."))
def test_a_docstring_s_example_is_true(spark, example):
    example.globs.update(spark=spark, F=F, Window=Window)
    report = []
    results = doctest.DocTestRunner(verbose=False).run(example, out=report.append, clear_globs=False)
    assert not results.failed, "".join(report)


def test_every_function_of_every_family_is_exported():
    defined = {
        name
        for family in FAMILIES
        for name, function in public_functions(family).items()
        if function.__module__ == family.__name__
    }
    defined_elsewhere = {*vars(udf), *vars(udtf)}
    assert defined == set(functions.__all__) - defined_elsewhere


@pytest.mark.parametrize("owner", [functions, Column, Window, WindowSpec], ids=lambda owner: owner.__name__)
def test_help_has_a_name_types_and_a_description_for_each(owner):
    found = public_functions(owner)
    assert found
    for name, function in found.items():
        parameters = inspect.signature(function).parameters.keys() - {"self"}
        assert function.__name__ == name
        assert function.__annotations__.keys() == {*parameters, "return"}, name
        assert function.__doc__, name


@pytest.mark.parametrize(
    ("module", "name", "arguments", "expected"),
    [
        ("special", "col", ["tree"], F.col("tree")),
        ("table", "argument_syntax", ["tree", True], F.lit("tree")._syntax),
    ],
)
def test_a_closure_in_an_earlier_release_s_checkpoint_finds_what_it_names(module, name, arguments, expected):
    function = pickle.loads(f"cengine.sql.functions.{module}\n{name}\n.".encode())
    assert repr(function(*arguments)) == repr(expected)
