"""What `help` and an editor show of the DataFrame API."""

import doctest
import inspect
from functools import cached_property

import pytest
from pyspark.sql import (
    Catalog,
    DataFrame,
    DataFrameNaFunctions,
    DataFrameReader,
    DataFrameStatFunctions,
    DataFrameWriter,
    GroupedData,
    SparkSession,
    SQLContext,
)
from pyspark.sql import functions as F
from pyspark.sql.conf import RuntimeConfig

CLASSES = [
    Catalog,
    DataFrame,
    DataFrameNaFunctions,
    DataFrameReader,
    DataFrameStatFunctions,
    DataFrameWriter,
    GroupedData,
    RuntimeConfig,
    SparkSession,
    SparkSession.Builder,
    SQLContext,
]


def public_functions(cls):
    """Those behind its methods and properties, without the ones that only refuse."""
    for name in dir(cls):
        member = inspect.getattr_static(cls, name)
        if isinstance(member, property):
            member = member.fget
        elif isinstance(member, cached_property):
            member = member.func
        elif isinstance(member, classmethod):
            member = member.__func__
        if not name.startswith("_") and inspect.isfunction(member) and member.__module__.startswith("engine.sql"):
            yield member


FUNCTIONS = {f"{cls.__name__}.{function.__name__}": function for cls in CLASSES for function in public_functions(cls)}
WITH_EXAMPLES = [name for name, function in FUNCTIONS.items() if ">>>" in (function.__doc__ or "")]


def test_every_method_is_a_def_with_a_docstring_and_a_return_type():
    assert {"DataFrame.select", "DataFrame.rdd", "GroupedData.sum", "SQLContext.sql"} <= FUNCTIONS.keys()
    assert [name for name, function in FUNCTIONS.items() if "<locals>" in function.__qualname__] == []
    assert [name for name, function in FUNCTIONS.items() if not function.__doc__] == []
    assert [name for name, function in FUNCTIONS.items() if function.__annotations__["return"] == "Any"] == []


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_example_gives_what_it_shows(spark, tmp_path, name):
    names = {"spark": spark, "F": F, "folder": tmp_path}
    example = doctest.DocTestParser().get_doctest(FUNCTIONS[name].__doc__, names, name, None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example)
    assert attempted
    assert not failed
