"""`pyspark.ml.regression`, as Kindling provides it."""

from engine.core import compat
from mllib.ml.fm_regression import FMRegressionModel, FMRegressor
from mllib.ml.generalised import GeneralizedLinearRegression, GeneralizedLinearRegressionModel
from mllib.ml.generalised_summaries import (
    GeneralizedLinearRegressionSummary,
    GeneralizedLinearRegressionTrainingSummary,
)
from mllib.ml.isotonic import IsotonicRegression, IsotonicRegressionModel
from mllib.ml.linear_regression import LinearRegression, LinearRegressionModel, LinearRegressionSummary
from mllib.ml.survival import AFTSurvivalRegression, AFTSurvivalRegressionModel
from mllib.ml.tree_regressors import (
    DecisionTreeRegressionModel,
    DecisionTreeRegressor,
    GBTRegressionModel,
    GBTRegressor,
    RandomForestRegressionModel,
    RandomForestRegressor,
)

__all__ = [
    "AFTSurvivalRegression",
    "AFTSurvivalRegressionModel",
    "DecisionTreeRegressionModel",
    "DecisionTreeRegressor",
    "FMRegressionModel",
    "FMRegressor",
    "GBTRegressionModel",
    "GBTRegressor",
    "GeneralizedLinearRegression",
    "GeneralizedLinearRegressionModel",
    "GeneralizedLinearRegressionSummary",
    "GeneralizedLinearRegressionTrainingSummary",
    "IsotonicRegression",
    "IsotonicRegressionModel",
    "LinearRegression",
    "LinearRegressionModel",
    "LinearRegressionSummary",
    "RandomForestRegressionModel",
    "RandomForestRegressor",
]
__all__ += compat.refused_names(__name__)
__getattr__ = compat.other_names(__name__)
