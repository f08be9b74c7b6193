"""Statistics of more rows than a task keeps, which are merged from partial sums and sketches."""

import numpy as np
import pytest
from pyspark.ml.feature import Imputer, QuantileDiscretizer, RobustScaler, VectorAssembler
from pyspark.ml.stat import Summarizer
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

COUNT = 50_000


@pytest.fixture
def rows(sc):
    """`x` has each number under COUNT once. The vectors are sparse, since most of the features are 0."""
    columns = "id", f"double(id * 7919 % {COUNT}) x", "if(id % 10 = 0, -1, 0) rare", "0 a", "0 b", "0 c"
    numbers = SparkSession(sc).range(0, COUNT, 1, 3).selectExpr(*columns)
    return VectorAssembler(inputCols=["x", "rare", "a", "b", "c"], outputCol="features").transform(numbers)


def test_summarizer_merges_large_groups_and_small_ones(rows):
    summary = Summarizer.metrics("mean", "variance", "count", "max").summary(rows.features, F.col("id") % 2)
    found = dict(rows.groupBy(F.col("id") < 20).agg(summary).collect())
    for is_small, ids in {True: np.arange(1, 20, 2), False: np.arange(21, COUNT, 2)}.items():
        x, metrics = ids * 7919 % COUNT, found[is_small]
        assert (metrics["count"], metrics.max[0]) == (len(x), x.max())
        assert (metrics.mean[0], metrics.variance[0]) == pytest.approx((x.mean(), x.var(ddof=1)))


@pytest.mark.parametrize("error", [0, 0.01])
def test_quantiles_are_within_the_relative_error(rows, error):
    scaler = RobustScaler(inputCol="features", outputCol="scaled", lower=0.05, relativeError=error).fit(rows)
    buckets = QuantileDiscretizer(inputCol="x", outputCol="bucket", numBuckets=2, relativeError=error).fit(rows)
    imputer = Imputer(inputCol="x", outputCol="filled", strategy="median", relativeError=error).fit(rows)
    medians = [scaler.median[0], buckets.getSplits()[1], imputer.surrogateDF.first()[0]]
    assert medians == pytest.approx([COUNT / 2 - 1] * 3, abs=COUNT * error)
    assert (scaler.median[1], scaler.range[1]) == (0, 1)
