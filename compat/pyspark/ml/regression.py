"""`pyspark.ml.regression`, as Kindling provides it."""

from engine.core import compat
from mllib.ml.linear_regression import LinearRegression, LinearRegressionModel, LinearRegressionSummary
from mllib.ml.tree_regressors import (
    DecisionTreeRegressionModel,
    DecisionTreeRegressor,
    GBTRegressionModel,
    GBTRegressor,
    RandomForestRegressionModel,
    RandomForestRegressor,
)

__all__ = [
    "DecisionTreeRegressionModel",
    "DecisionTreeRegressor",
    "GBTRegressionModel",
    "GBTRegressor",
    "LinearRegression",
    "LinearRegressionModel",
    "LinearRegressionSummary",
    "RandomForestRegressionModel",
    "RandomForestRegressor",
]
__all__ += compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
