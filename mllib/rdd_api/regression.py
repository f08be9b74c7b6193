"""Labelled points, and linear regression by gradient descent."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mllib.algorithms import losses
from mllib.linalg.vectors import VectorLike, as_vector
from mllib.rdd_api.linear_models import LinearModel, Penalty, train_with_sgd
from mllib.rdd_api.models import as_fitted

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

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
    """A training example: a label, which is a number, and a vector of features.

    >>> LabeledPoint(1, [2.5, 0]).features
    DenseVector([2.5, 0.0])
    """

    __slots__ = ("features", "label")

    def __init__(self, label: float, features: VectorLike) -> None:
        self.label = float(label)
        self.features = as_vector(features)

    def __reduce__(self) -> tuple[Any, ...]:
        return LabeledPoint, (self.label, self.features)

    def __str__(self) -> str:
        return f"({self.label},{self.features})"

    def __repr__(self) -> str:
        return f"LabeledPoint({self.label}, {self.features})"


class LinearRegressionModelBase(LinearModel):
    """A regression model, which predicts  weights · x + intercept."""

    sklearn_name = "LinearRegression"  # its counterpart in `sklearn.linear_model`

    def to_sklearn(self) -> BaseEstimator:
        """A fitted scikit-learn estimator that makes the same predictions."""
        from sklearn import linear_model  # slow to import

        estimator = getattr(linear_model, self.sklearn_name)()
        weights = self.weights.toArray().copy()
        return as_fitted(estimator, coef_=weights, intercept_=self.intercept, n_features_in_=len(weights))


class LinearRegressionModel(LinearRegressionModelBase):
    """The model that `LinearRegressionWithSGD` trains."""


class RidgeRegressionModel(LinearRegressionModelBase):
    """The model that `RidgeRegressionWithSGD` trains."""

    sklearn_name = "Ridge"


class LassoModel(LinearRegressionModelBase):
    """The model that `LassoWithSGD` trains."""

    sklearn_name = "Lasso"


class LinearRegressionWithSGD:
    """Least-squares regression, by gradient descent."""

    @classmethod
    def train(
        cls,
        data: RDD,
        iterations: int = 100,
        step: float = 1.0,
        miniBatchFraction: float = 1.0,
        initialWeights: VectorLike | None = None,
        regParam: float = 0.0,
        regType: str | None = None,
        intercept: bool = False,
        validateData: bool = True,
        convergenceTol: float = 0.001,
    ) -> LinearRegressionModel:
        """Minimise the mean of (w · x - y)² / 2, over an RDD of `LabeledPoint`s.

        Round t looks at the share `miniBatchFraction` of the points, and moves by `step / √t` times their gradient.
        Scale the features first, or the steps may overshoot. `regType` is "l1", "l2" or None.
        """
        weights, bias = train_with_sgd(
            data,
            losses.squared,
            Penalty.of(regType, regParam),
            iterations=iterations,
            step=step,
            share=miniBatchFraction,
            start=initialWeights,
            intercept=intercept,
            tolerance=convergenceTol,
        )
        return LinearRegressionModel(weights, bias)


class RidgeRegressionWithSGD:
    """Least-squares regression with an L2 penalty, by gradient descent."""

    @classmethod
    def train(
        cls,
        data: RDD,
        iterations: int = 100,
        step: float = 1.0,
        regParam: float = 0.01,
        miniBatchFraction: float = 1.0,
        initialWeights: VectorLike | None = None,
        intercept: bool = False,
        validateData: bool = True,
        convergenceTol: float = 0.001,
    ) -> RidgeRegressionModel:
        """Minimise the mean of (w · x - y)² / 2, plus regParam/2 · Σw², over an RDD of `LabeledPoint`s."""
        weights, bias = train_with_sgd(
            data,
            losses.squared,
            Penalty.of("l2", regParam),
            iterations=iterations,
            step=step,
            share=miniBatchFraction,
            start=initialWeights,
            intercept=intercept,
            tolerance=convergenceTol,
        )
        return RidgeRegressionModel(weights, bias)


class LassoWithSGD:
    """Least-squares regression with an L1 penalty, which leaves some weights at exactly 0."""

    @classmethod
    def train(
        cls,
        data: RDD,
        iterations: int = 100,
        step: float = 1.0,
        regParam: float = 0.01,
        miniBatchFraction: float = 1.0,
        initialWeights: VectorLike | None = None,
        intercept: bool = False,
        validateData: bool = True,
        convergenceTol: float = 0.001,
    ) -> LassoModel:
        """Minimise the mean of (w · x - y)² / 2, plus regParam · Σ|w|, over an RDD of `LabeledPoint`s."""
        weights, bias = train_with_sgd(
            data,
            losses.squared,
            Penalty.of("l1", regParam),
            iterations=iterations,
            step=step,
            share=miniBatchFraction,
            start=initialWeights,
            intercept=intercept,
            tolerance=convergenceTol,
        )
        return LassoModel(weights, bias)
