import pytest

from engine.sql.plan import nodes  # noqa: F401 - it raises the recursion limit, which Hypothesis minds mid-test
from engine.sql.session import SparkSession


@pytest.fixture
def spark(sc):
    return SparkSession.builder.getOrCreate()
