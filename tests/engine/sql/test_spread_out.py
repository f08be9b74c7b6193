"""The comparisons with Spark and DuckDB once more, on the paths that large data takes."""

import pytest

from tests.engine.sql.test_against_duckdb import (  # noqa: F401
    tables,
    test_moments_keep_their_digits_far_from_zero,
    test_queries_on_tpch_s_tables,
    test_the_number_of_partitions_never_changes_a_result,
)
from tests.engine.sql.test_against_spark import answers, directory, in_utc, test_it_gives_spark_s_answer  # noqa: F401
from tests.engine.sql.test_sketches import test_a_large_group_is_estimated_and_a_small_one_beside_it_is_exact  # noqa: F401

pytestmark = pytest.mark.usefixtures("spread_out")
