"""The registry of what is not supported agrees with the code, and with its page in the docs."""

import ast
import importlib
import pickle
import pkgutil
import re
import runpy
from pathlib import Path

import pytest

from engine.core.unsupported import absent_members, refused_names
from engine.core.unsupported.registry import (
    ABSENT_MEMBERS,
    CASES,
    FEATURES,
    FIXED_OPTIONS,
    FIXED_SETTINGS,
    MODULES,
    NAMES,
)
from engine.sql.errors import AnalysisException, PySparkAttributeError
from engine.sql.session import SparkSession
from engine.sql.types import LongType
from mllib.ml.persistence import MLWriter

ROOT = Path(__file__).parents[2]


@pytest.fixture
def spark(sc):
    return SparkSession.builder.getOrCreate()


def first_arguments(function_name):
    """Those of every call of that function in the product, as they are written."""
    for package in ("compat", "engine", "graphx", "jobs", "mllib", "sparkui"):
        for path in (ROOT / package).rglob("*.py"):
            source = path.read_text()
            if f"{function_name}(" not in source:
                continue
            for node in ast.walk(ast.parse(source)):
                if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == function_name:
                    yield ast.unparse(node.args[0])


@pytest.mark.parametrize(("function_name", "table"), [("not_supported", CASES), ("unsupported", FEATURES)])
def test_every_refusal_is_in_the_registry_and_every_entry_is_used(function_name, table):
    assert set(first_arguments(function_name)) == set(map(repr, table))


def test_no_refusal_is_raised_past_the_registry():
    for package in ("compat", "engine", "graphx", "mllib"):
        for path in (ROOT / package).rglob("*.py"):
            assert not re.search(r'NotImplementedError\(\s*f?"[^"]*not supported', path.read_text()), path


def test_a_refusal_names_what_was_met_and_gives_the_registry_s_advice(spark):
    with pytest.raises(NotImplementedError, match=r"^The format 'kafka' is not supported\. Use csv, json"):
        spark.read.format("kafka").load("anything")


def test_a_fixed_setting_takes_only_its_own_value(spark):
    for key, value in FIXED_SETTINGS.items():
        spark.conf.set(key, value)
        with pytest.raises(NotImplementedError, match=f"Setting {key} to other is not supported"):
            spark.conf.set(key, "other")


def test_a_fixed_option_refuses_another_value(spark, tmp_path):
    (tmp_path / "lines.txt").write_text("oak")
    for name in FIXED_OPTIONS:
        with pytest.raises(NotImplementedError, match=f"The option {name}=other is not supported"):
            spark.read.option(name, "other").text(str(tmp_path))


@pytest.mark.parametrize("module", MODULES)
def test_a_missing_module_says_so(module):
    with pytest.raises(ImportError, match=f"Kindling does not support {module}"):
        importlib.import_module(module)


@pytest.mark.parametrize("module_name", NAMES)
def test_a_missing_name_can_be_imported_and_not_used(module_name):
    module = importlib.import_module(module_name)
    for name in refused_names(module_name):
        assert module.__all__.count(name) == 1
        refusing = getattr(module, name)
        with pytest.raises(NotImplementedError, match=f"{name} is not supported"):
            refusing()


@pytest.mark.parametrize("feature", FEATURES)
def test_a_missing_method_names_its_feature(feature):
    for path in FEATURES[feature].methods:
        method = pkgutil.resolve_name(path)
        with pytest.raises(NotImplementedError, match=f"{feature} is not supported"):
            (method.fget if isinstance(method, property) else method)(None)


@pytest.mark.parametrize("path", ABSENT_MEMBERS)
def test_an_absent_member_says_so(spark, path):
    frame = spark.range(1)
    instance = {
        "pyspark.Broadcast": spark.sparkContext.broadcast(1),
        "pyspark.errors.AnalysisException": AnalysisException("wrong"),
        "pyspark.ml.util.MLWriter": MLWriter(),
        "pyspark.sql.DataFrame": frame,
        "pyspark.sql.DataFrameReader": spark.read,
        "pyspark.sql.GroupedData": frame.groupBy(),
        "pyspark.sql.SparkSession": spark,
        "pyspark.sql.types.DataType": LongType(),
    }[path]
    kind = pkgutil.resolve_name(path)
    assert isinstance(instance, kind)
    for name in absent_members(path):
        with pytest.raises(NotImplementedError, match=f"{kind.__name__}.{name} is not supported") as caught:
            getattr(instance, name)()
        assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
        assert not hasattr(kind, name)
        assert not hasattr(instance, name)


def test_a_column_may_have_the_name_of_an_absent_member_or_of_a_later_method(spark):
    frame = spark.sql("select 10115 as zip, 2 as plot")
    assert tuple(frame.select(frame.zip, frame.plot).first()) == (10115, 2)
    with pytest.raises(PySparkAttributeError, match="ATTRIBUTE_NOT_SUPPORTED"):
        frame.select("zip").plot()


def test_a_subclass_or_an_instance_may_define_an_absent_member():
    class Converted(LongType):
        def needConversion(self):
            return True

    writer = MLWriter()
    writer.option = "mine"
    assert Converted().needConversion()
    assert writer.option == "mine"


def test_an_except_clause_may_name_a_missing_error():
    from pyspark.errors import QueryExecutionException

    with pytest.raises(KeyError):
        try:
            raise KeyError
        except QueryExecutionException:
            pass


def test_the_page_is_current():
    writer = runpy.run_path(ROOT / "docs/write_unsupported.py")
    assert writer["PAGE"].read_text() == writer["page"](), "Run `python docs/write_unsupported.py`."
