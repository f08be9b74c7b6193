import pytest

from engine.core.conf import SparkConf
from engine.sql.conf import RuntimeConfig
from engine.sql.plan import nodes  # noqa: F401 - it raises the recursion limit, which Hypothesis minds mid-test
from engine.sql.session import SparkSession


@pytest.fixture
def spark(sc):
    """A session of the test's own, so that its views and settings go with it."""
    session = SparkSession(sc)
    session.conf.set("spark.sql.session.timeZone", "UTC")
    session.conf.take_effect()
    yield session
    session.catalog.clearCache()


@pytest.fixture
def without_session():
    """The settings that expressions and formats need, for a test that runs no job."""
    RuntimeConfig(SparkConf(False).set("spark.sql.session.timeZone", "UTC")).take_effect()
