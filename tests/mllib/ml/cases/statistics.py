"""pyspark.ml.stat and pyspark.ml.functions."""

from pyspark.ml.functions import array_to_vector, vector_to_array
from pyspark.ml.stat import ChiSquareTest, Correlation, Summarizer
from pyspark.sql import functions as F

from tests.mllib.ml.cases import case
from tests.mllib.ml.data import small


@case()
def vectors_as_arrays():
    return small().select(vector_to_array("features").alias("a"))


@case()
def arrays_as_vectors():
    return small().select(array_to_vector(F.array("id", "w")).alias("v"))


@case()
def chi_squared_test_in_one_row():
    return ChiSquareTest.test(small(), "features", "label")


@case()
def chi_squared_test_flattened():
    return ChiSquareTest.test(small(), "features", "label", True).orderBy("featureIndex")


@case("pearson", "spearman")
def correlation(method):
    return Correlation.corr(small(), "features", method)


@case()
def several_weighted_metrics_in_one_struct():
    metrics = Summarizer.metrics(
        "mean", "sum", "variance", "std", "count", "numNonZeros", "max", "min", "normL2", "normL1"
    )
    rows = small()
    return rows.select(metrics.summary(rows.features, rows.w))


@case()
def single_metrics_of_groups():
    rows = small()
    return rows.groupBy("s").agg(Summarizer.mean(rows.features), Summarizer.count(rows.features)).orderBy("s")
