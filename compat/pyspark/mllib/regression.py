"""`pyspark.mllib.regression`, as Kindling provides it."""

from engine.core import compat
from mllib.rdd_api.isotonic import IsotonicRegression, IsotonicRegressionModel
from mllib.rdd_api.regression import (
    LabeledPoint,
    LassoModel,
    LassoWithSGD,
    LinearModel,
    LinearRegressionModel,
    LinearRegressionModelBase,
    LinearRegressionWithSGD,
    RidgeRegressionModel,
    RidgeRegressionWithSGD,
)
from mllib.rdd_api.streaming import StreamingLinearAlgorithm, StreamingLinearRegressionWithSGD

__all__ = [
    "IsotonicRegression",
    "IsotonicRegressionModel",
    "LabeledPoint",
    "LassoModel",
    "LassoWithSGD",
    "LinearModel",
    "LinearRegressionModel",
    "LinearRegressionModelBase",
    "LinearRegressionWithSGD",
    "RidgeRegressionModel",
    "RidgeRegressionWithSGD",
    "StreamingLinearAlgorithm",
    "StreamingLinearRegressionWithSGD",
]
__all__ += compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
