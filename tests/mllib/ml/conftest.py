from functools import lru_cache

import pytest

from engine.sql.plan import nodes  # noqa: F401 - it raises the recursion limit, which Hypothesis minds mid-test
from engine.sql.session import SparkSession
from tests.mllib.ml import recording


@lru_cache(1)
def _names(sc):
    return recording.names(SparkSession.builder.getOrCreate())


@pytest.fixture
def known(sc):
    """The classes of pyspark.ml, and some DataFrames, by name."""
    return _names(sc)
