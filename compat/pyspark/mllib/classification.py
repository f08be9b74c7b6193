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

__all__ = [
    "LabeledPoint",
    "LogisticRegressionModel",
    "LogisticRegressionWithLBFGS",
    "LogisticRegressionWithSGD",
    "NaiveBayes",
    "NaiveBayesModel",
    "SVMModel",
    "SVMWithSGD",
]
__all__ += compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
