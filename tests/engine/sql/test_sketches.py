"""The approximate aggregates are as accurate as they promise, in a state that stays small."""

import datetime
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from engine.sql import functions as F
from engine.sql.errors import AnalysisException
from engine.sql.values.quantile_sketch import EXACT_UP_TO, QuantileSketch

FRACTIONS = np.linspace(0, 1, 41).tolist()
SHAPES = {
    "random": lambda random, count: random.normal(size=count),
    "rising": lambda random, count: np.arange(count),
    "falling": lambda random, count: -np.arange(count),
    "repeated": lambda random, count: random.geometric(0.2, count),
}


def rank_error(values, found, fractions):
    """By how many places the worst of the quantiles is off."""
    ordered, wanted = np.sort(values), np.multiply(fractions, len(values))
    too_high = np.searchsorted(ordered, found, "left") - wanted
    too_low = wanted - np.searchsorted(ordered, found, "right")
    return max(too_high.max(), too_low.max())


@settings(max_examples=30)
@given(
    shape=st.sampled_from(sorted(SHAPES)),
    sizes=st.lists(st.lists(st.integers(1, 40_000), min_size=1, max_size=4), min_size=1, max_size=5),
    accuracy=st.sampled_from([1, 7, 100, 10_000]),
)
def test_however_sketches_are_merged_the_error_is_within_the_accuracy(shape, sizes, accuracy):
    values = SHAPES[shape](np.random.default_rng(0), sum(map(sum, sizes)))
    total, start = QuantileSketch(accuracy), 0
    for of_task in sizes:
        sketch = QuantileSketch(accuracy)
        for size in of_task:
            sketch.update(values[start : start + size])
            start += size
        total.merge(sketch)
    found = total.finish(FRACTIONS)
    assert rank_error(values, found, FRACTIONS) <= (len(values) / accuracy if len(values) > EXACT_UP_TO else 0)
    assert (found[0], found[-1]) == (values.min(), values.max())


def test_a_sketch_that_is_merged_again_and_again_stays_small():
    random, total = np.random.default_rng(0), QuantileSketch(1000)
    for _ in range(200):
        total.update(random.random(30_000))
        assert len(total.samples().values) <= 2 * EXACT_UP_TO


def test_a_large_group_is_estimated_and_a_small_one_beside_it_is_exact(spark):
    rows = spark.range(0, 100_000, 1, 3).selectExpr("id < 999 small", "if(id % 10 = 0, null, id * 7919 % 100003) v")
    query = rows.groupBy("small").agg(F.percentile_approx("v", FRACTIONS, 200), F.collect_list("v")).orderBy("small")
    (_, estimated, many), (_, exact, few) = query.collect()
    assert 0 < rank_error(many, estimated, FRACTIONS) <= len(many) / 200
    assert rank_error(few, exact, FRACTIONS) <= 0
    assert query.first()[1] == estimated


def test_an_estimate_has_the_type_of_its_column(spark):
    columns = {
        "cast(id as int)": 59_999,
        "cast(id as float)": 59_999.0,
        "cast(id / 100 as decimal(20, 2))": Decimal("599.99"),
        "id + 9000000000000000000": 9_000_000_000_000_059_999,
        "date_add(date '1970-01-01', cast(id as int))": datetime.date(1970, 1, 1) + datetime.timedelta(59_999),
    }
    highest = [f"percentile_approx({column}, 1)" for column in columns]
    instant = "unix_micros(percentile_approx(timestamp_micros(id), 1))"
    found = spark.range(0, 60_000, 1, 2).selectExpr(*highest, instant, "percentile_approx(nullif(id, id), 1)").first()
    assert list(found) == [*columns.values(), 59_999, None]
    assert list(map(type, found))[:5] == list(map(type, columns.values()))


def test_what_is_asked_for_exactly_is_exact_on_large_data_too(spark):
    rows = spark.range(1, 100_001, 1, 3)
    assert rows.approxQuantile("id", [0.12345], 0) == [12_345]
    assert rows.selectExpr("percentile_disc(0.12345) within group (order by id)").first()[0] == 12_345
    assert rows.summary("count_distinct").first()[1] == "100000"


def test_an_accuracy_must_be_positive(spark):
    with pytest.raises(AnalysisException, match="The accuracy is from 1"):
        spark.range(1).select(F.percentile_approx("id", 0.5, 0))


def test_distinct_values_are_counted_exactly_while_they_are_few_and_then_estimated(spark):
    few = ["id % 4095", "cast(id % 9 - 4 as decimal(30, 0))", "array(nullif(id % 3, 0))", "nullif(id, id)"]
    many = ["id", "string(id)", "id / 7", "id, 0.01"]
    counts = [f"approx_count_distinct({arguments})" for arguments in few + many]
    found = spark.range(0, 100_000, 1, 3).selectExpr(*counts).first()
    assert found[:4] == (4095, 9, 3, 0)
    assert found[4:] == (*[pytest.approx(100_000, rel=0.05)] * 3, pytest.approx(100_000, rel=0.03))


@settings(max_examples=6)
@given(st.lists(st.tuples(st.integers(0, 3), st.none() | st.integers(-4, 4), st.none() | st.integers(0, 3))))
def test_the_mode_and_a_weighted_percentile_come_from_the_counts_of_values(spark, rows):
    frame = spark.createDataFrame(spark.sparkContext.parallelize(rows, 3), "k int, v int, times int")
    totals = F.mode("v"), F.percentile("v", [0, 0.3, 1], F.col("times")), F.collect_list("v")
    for key, mode, percentiles, values in frame.groupBy("k").agg(*totals).collect():
        assert values == [v for k, v, _ in rows if k == key and v is not None]
        assert mode == max(sorted(values), key=values.count, default=None)
        repeated = [v for k, v, times in rows if k == key and v is not None for _ in range(times or 0)]
        assert percentiles == (pytest.approx(np.quantile(repeated, [0, 0.3, 1]).tolist()) if repeated else None)


def test_a_frequency_may_not_be_negative(spark):
    with pytest.raises(Exception, match="NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION"):
        spark.range(3).selectExpr("percentile(id, 0.5, id - 1)").collect()


def test_higher_moments_keep_their_digits_far_from_zero(spark):
    rows = spark.range(0, 1000, 1, 7).selectExpr("1e9 + id * id / 1024 x", "0.1d same")
    found = rows.selectExpr("skewness(x)", "kurtosis(x)", "skewness(same)", "kurtosis(x) filter (where x < 0)").first()
    squares = np.arange(1000) ** 2
    assert found == (pytest.approx(stats.skew(squares)), pytest.approx(stats.kurtosis(squares)), None, None)


def test_there_may_be_no_rows(spark):
    none = spark.range(0, 10, 1, 2).where("id < 0")
    totals = "percentile_approx(id, 0.5)", "approx_count_distinct(id)", "mode(id)", "percentile(id, 0.5, 2)"
    assert none.selectExpr(*totals, "skewness(id)").first() == (None, 0, None, None, None)
    assert none.summary("25%", "count", "50%").collect() == [("25%", None), ("count", "0"), ("50%", None)]
