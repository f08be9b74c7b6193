"""`pyspark.mllib.classification`, as Kindling provides it."""

from engine.core import compat
from mllib.rdd_api.classification import (
    LabeledPoint,
    LogisticRegressionModel,
    LogisticRegressionWithLBFGS,
    LogisticRegressionWithSGD,
    NaiveBayes,
    NaiveBayesModel,
    SVMModel,
    SVMWithSGD,
)
from mllib.rdd_api.streaming import StreamingLogisticRegressionWithSGD

__all__ = [
    "LabeledPoint",
    "LogisticRegressionModel",
    "LogisticRegressionWithLBFGS",
    "LogisticRegressionWithSGD",
    "NaiveBayes",
    "NaiveBayesModel",
    "SVMModel",
    "SVMWithSGD",
    "StreamingLogisticRegressionWithSGD",
]
__all__ += compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
