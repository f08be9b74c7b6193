"""One-line programs, against the answers that real PySpark 4.3.0 gave."""

import time

import pytest

from engine.sql.errors import QueryError
from tests.engine.sql import recording


@pytest.fixture
def in_utc():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(("code", "expected"), recording.cases(), ids=lambda text: text[:40])
def test_it_gives_spark_s_answer(spark, in_utc, code, expected):
    assert recording.answer(code, recording.names(spark), QueryError) == expected
