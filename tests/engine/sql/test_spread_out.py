"""The comparisons with Spark and DuckDB once more, on the paths that large data takes."""

import pytest

from tests.engine.sql import test_against_spark
from tests.engine.sql.test_against_duckdb import (  # noqa: F401
    tables,
    test_moments_keep_their_digits_far_from_zero,
    test_queries_on_tpch_s_tables,
)
from tests.engine.sql.test_against_spark import CASES, answers, directory, in_utc, name_of  # noqa: F401
from tests.engine.sql.test_sketches import test_a_large_group_is_estimated_and_a_small_one_beside_it_is_exact  # noqa: F401

pytestmark = pytest.mark.usefixtures("spread_out")
# An expression of constants has one row, which cannot be spread out.
CASES_WITH_ROWS = [case for case in CASES if case.kind != "expression" or case.source]


@pytest.mark.parametrize("case", CASES_WITH_ROWS, ids=name_of)
def test_it_gives_spark_s_answer(spark, in_utc, answers, directory, case):  # noqa: F811
    test_against_spark.test_it_gives_spark_s_answer(spark, in_utc, answers, directory, case)
