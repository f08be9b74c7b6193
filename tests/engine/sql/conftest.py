import pytest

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
