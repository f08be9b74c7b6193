"""Labelled points, and linear regression by gradient descent."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mllib.algorithms import losses
from mllib.linalg.vectors import as_vector
from mllib.rdd_api.linear_models import LinearModel, descend, fitted, penalties

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

__all__ = [
    "LabeledPoint",
    "LassoModel",
    "LassoWithSGD",
    "LinearModel",
    "LinearRegressionModel",
    "LinearRegressionModelBase",
    "LinearRegressionWithSGD",
    "RidgeRegressionModel",
    "RidgeRegressionWithSGD",
]


class LabeledPoint:
    __slots__ = ("features", "label")

    def __init__(self, label: float, features: Any) -> None:
        self.label, self.features = float(label), as_vector(features)

    def __reduce__(self) -> tuple[Any, ...]:
        return LabeledPoint, (self.label, self.features)

    def __str__(self) -> str:
        return f"({self.label},{self.features})"

    def __repr__(self) -> str:
        return f"LabeledPoint({self.label}, {self.features})"


class LinearRegressionModelBase(LinearModel):
    sklearn_name = "LinearRegression"

    def to_sklearn(self) -> Any:
        from sklearn import linear_model

        estimator, weights = getattr(linear_model, self.sklearn_name)(), self.weights.toArray().copy()
        return fitted(estimator, coef_=weights, intercept_=self.intercept, n_features_in_=len(weights))


class LinearRegressionModel(LinearRegressionModelBase):
    pass


class RidgeRegressionModel(LinearRegressionModelBase):
    sklearn_name = "Ridge"


class LassoModel(LinearRegressionModelBase):
    sklearn_name = "Lasso"


class LinearRegressionWithSGD:
    @classmethod
    def train(
        cls,
        data: RDD,
        iterations: int = 100,
        step: float = 1.0,
        miniBatchFraction: float = 1.0,
        initialWeights: Any = None,
        regParam: float = 0.0,
        regType: str | None = None,
        intercept: bool = False,
        validateData: bool = True,
        convergenceTol: float = 0.001,
    ) -> LinearRegressionModel:
        """Minimise half the mean squared error. Scale the features first, or the steps may overshoot."""
        options = (
            iterations,
            step,
            miniBatchFraction,
            initialWeights,
            penalties(regType, regParam),
            intercept,
            convergenceTol,
        )
        return LinearRegressionModel(*descend(data, losses.squared, *options))


class RidgeRegressionWithSGD:
    @classmethod
    def train(
        cls,
        data: RDD,
        iterations: int = 100,
        step: float = 1.0,
        regParam: float = 0.01,
        miniBatchFraction: float = 1.0,
        initialWeights: Any = None,
        intercept: bool = False,
        validateData: bool = True,
        convergenceTol: float = 0.001,
    ) -> RidgeRegressionModel:
        """With an L2 penalty."""
        options = (
            iterations,
            step,
            miniBatchFraction,
            initialWeights,
            penalties("l2", regParam),
            intercept,
            convergenceTol,
        )
        return RidgeRegressionModel(*descend(data, losses.squared, *options))


class LassoWithSGD:
    @classmethod
    def train(
        cls,
        data: RDD,
        iterations: int = 100,
        step: float = 1.0,
        regParam: float = 0.01,
        miniBatchFraction: float = 1.0,
        initialWeights: Any = None,
        intercept: bool = False,
        validateData: bool = True,
        convergenceTol: float = 0.001,
    ) -> LassoModel:
        """With an L1 penalty, which leaves some weights at exactly 0."""
        options = (
            iterations,
            step,
            miniBatchFraction,
            initialWeights,
            penalties("l1", regParam),
            intercept,
            convergenceTol,
        )
        return LassoModel(*descend(data, losses.squared, *options))
