"""A window without PARTITION BY gives over several partitions what it gives in one."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

PARTITION_BYTES = "spark.sql.adaptive.advisoryPartitionSizeInBytes"
SELECTS = {
    "rankings": [
        f"{function} over (order by k desc, s)"
        for function in ("row_number()", "rank()", "dense_rank()", "percent_rank()", "cume_dist()", "ntile(3)")
    ],
    "rows that are equal may be parted": [
        "ntile(20) over (order by k)",
        "lag(v, 3, 99) over (order by k)",
        "lead(s) over (order by k)",
        "collect_list(v) over (order by k rows between 2 preceding and 4 following)",
        "sum(v) over (order by k rows between unbounded preceding and 1 preceding)",
        "last(v, true) over (order by k rows unbounded preceding)",
        "first(v) over (order by k rows between 1 following and unbounded following)",
    ],
    "running": [
        "avg(v) over (order by s nulls last)",
        "stddev(v) over (order by s nulls last)",
        "max(s) filter (where v > 0) over (order by s nulls last)",
        "bit_xor(v) over (order by s nulls last range between current row and unbounded following)",
        "sum(v / 4.0) over (order by s nulls last rows between unbounded preceding and unbounded following)",
    ],
    "ranges": [
        "sum(v) over (order by k desc range between 2 preceding and 1 following)",
        "lag(v) over (order by k desc)",
    ],
    "ranges of dates and of doubles": [
        "count(v) over (order by date_add(date '2024-01-28', k * 9) range interval 1 month preceding)",
        "min(v) over (order by k / 4 range between 0.25 following and 0.75 following)",
    ],
    "grand totals and two orders": [
        "v / sum(abs(v) + 1) over ()",
        "median(v) over ()",
        "approx_count_distinct(s) over ()",
        "rank() over (order by v)",
    ],
    # Beside a window that sorts the rows, any of them might be the first.
    "the first of all": ["first(v, true) over ()"],
}
ROWS = st.lists(
    st.tuples(st.none() | st.integers(0, 8), st.none() | st.integers(-5, 5), st.sampled_from([None, "", "x", "é"])),
    min_size=1,
    max_size=25,
)
MANY = [(i * 7 % 11 or None, i * 5 % 9 - 4 or None, [None, "", "x", "é"][i % 7 % 4]) for i in range(30)]


def rounded(rows):
    return [[round(value, 9) if isinstance(value, float) else value for value in row] for row in rows]


@pytest.mark.parametrize("name", SELECTS)
@settings(max_examples=3)
@given(rows=ROWS, partitions=st.integers(2, 6))
@example(rows=MANY, partitions=12)
def test_several_partitions_give_what_one_gives(spark, name, rows, partitions):
    spark.conf.set("spark.sql.adaptive.enabled", False)
    spark.conf.set("spark.sql.shuffle.partitions", partitions)
    frame = spark.createDataFrame(rows, "k int, v int, s string").repartition(2)
    query = frame.selectExpr("*", *SELECTS[name])
    spark.conf.unset(PARTITION_BYTES)
    expected = query.collect()
    assert query.rdd.getNumPartitions() == 1

    spark.conf.set(PARTITION_BYTES, 1)
    query = frame.selectExpr("*", *SELECTS[name])
    assert rounded(query.collect()) == rounded(expected)
    assert query.rdd.getNumPartitions() == partitions


def test_an_order_by_a_constant_is_shared_out_by_real_sizes(spark):
    spark.conf.set(PARTITION_BYTES, "1m")
    numbered = spark.range(0, 200_000, 1, 3).selectExpr("id", "row_number() over (order by 'any') n")
    assert numbered.where("n = id + 1").count() == 200_000
    assert numbered.rdd.getNumPartitions() > 1


def test_a_function_that_cannot_be_split_runs_in_one_partition(spark):
    spark.conf.set(PARTITION_BYTES, 1)
    query = spark.range(0, 4, 1, 2).selectExpr("nth_value(id, 2) over (order by id)")
    assert [value for (value,) in query.collect()] == [None, 1, 1, 1]


def test_a_pandas_function_of_no_keys_still_gets_all_the_rows(spark):
    spark.conf.set(PARTITION_BYTES, 1)
    sizes = spark.range(0, 100, 1, 3).groupBy().applyInPandas(lambda rows: rows.count().to_frame("n"), "n long")
    assert sizes.collect() == [(100,)]
