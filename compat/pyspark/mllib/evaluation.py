"""`pyspark.mllib.evaluation`, as Kindling provides it."""

from mllib.rdd_api.evaluation.classes import MulticlassMetrics, MultilabelMetrics
from mllib.rdd_api.evaluation.ranking import RankingMetrics
from mllib.rdd_api.evaluation.scores import BinaryClassificationMetrics, RegressionMetrics

__all__ = [
    "BinaryClassificationMetrics",
    "MulticlassMetrics",
    "MultilabelMetrics",
    "RankingMetrics",
    "RegressionMetrics",
]
