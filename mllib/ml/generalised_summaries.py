"""How well a generalised linear model fits, as R's `summary` says it."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from engine.core.errors import require
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Expr
from engine.sql.frame.columns import resolved
from engine.sql.values.layout import from_numpy
from mllib.algorithms import generalised
from mllib.algorithms.points import Points
from mllib.ml import attributes, inputs, outputs
from mllib.ml.builtin_stage import BuiltInStage
from mllib.ml.predictors import PredictionModel
from mllib.ml.summaries import Summary
from mllib.ml.vector_arrays import (
    to_numpy,
)

__all__ = ["GeneralizedLinearRegressionSummary", "GeneralizedLinearRegressionTrainingSummary"]


def offsets_of(stage: BuiltInStage, dataset: DataFrame) -> Expr:
    name = stage._optional("offsetCol")
    return inputs.number_column(dataset, name) if name else b.literal(0.0)


def points_of(stage: BuiltInStage, dataset: DataFrame) -> Points:
    return Points.cached(inputs.blocks_with_two_labels(dataset, stage, offsets_of(stage, dataset)))


class _Measures(NamedTuple):
    rows: int
    weight: float
    deviance: float
    pearson: float


class GeneralizedLinearRegressionSummary(Summary):
    """How well a generalised linear model fits some rows. Each measure is computed when it is first asked for."""

    def __init__(self, model: PredictionModel, dataset: DataFrame, fitted: generalised.Model) -> None:
        super().__init__(model, dataset)
        self._fitted = fitted
        self._has_intercept: bool = model.getOrDefault("fitIntercept")
        self._has_dispersion = fitted.family.name not in ("binomial", "poisson")

    @cached_property
    def _measures(self) -> _Measures:
        with points_of(self._model, self._dataset) as points:
            deviance, pearson = generalised.deviance_and_pearson(points, self._fitted)
        return _Measures(points.summary.points, points.summary.weight, deviance, pearson)

    @property
    def numInstances(self) -> int:
        """The number of rows."""
        return self._measures.rows

    @property
    def rank(self) -> int:
        """The number of coefficients, with the intercept."""
        return len(self._fitted.coefficients) + self._has_intercept

    @property
    def degreesOfFreedom(self) -> int:
        """The number of rows, less the rank."""
        return self.numInstances - self.rank

    residualDegreeOfFreedom = degreesOfFreedom

    @property
    def residualDegreeOfFreedomNull(self) -> int:
        """The same for the model with no features."""
        return self.numInstances - self._has_intercept

    @property
    def deviance(self) -> float:
        """Twice the log-likelihood that it lacks, beside a model that predicts every label exactly."""
        return self._measures.deviance

    @cached_property
    def nullDeviance(self) -> float:
        """The deviance of the model with no features."""
        with points_of(self._model, self._dataset) as points:
            return generalised.null_deviance(points, self._fitted, self._has_intercept)

    @property
    def dispersion(self) -> float:
        """Pearson's χ² for each degree of freedom, or 1 for the binomial and Poisson families."""
        return self._measures.pearson / self.degreesOfFreedom if self._has_dispersion else 1.0

    @cached_property
    def aic(self) -> float:
        """Akaike's information criterion. Of two models of the same rows, the one with the lower is better."""
        family = self._fitted.family.name
        require(family != "tweedie", "The tweedie family has no AIC.")
        dispersion = self.deviance / (self.numInstances if family == "gaussian" else self._measures.weight)
        with points_of(self._model, self._dataset) as points:
            likelihood = generalised.log_likelihood(points, self._fitted, dispersion)
        return 2 * (self.rank + self._has_dispersion - likelihood)

    def residuals(self, residualsType: str = "deviance") -> DataFrame:
        """Each row's residual, of the type "deviance", "pearson", "working" or "response"."""
        kind, (family, link, _, _) = residualsType.lower(), self._fitted
        require(kind in ("deviance", "pearson", "working", "response"), f"There are no {residualsType!r} residuals.")

        def of_rows(*columns: pa.Array) -> pa.Array:
            labels, means, weights = map(to_numpy, columns)
            if kind == "deviance":
                return from_numpy(np.sign(labels - means) * np.sqrt(weights * family.deviances(labels, means).clip(0)))
            if kind == "pearson":
                return from_numpy((labels - means) * np.sqrt(weights / family.variance(means)))
            return from_numpy((labels - means) * (link.slope(means) if kind == "working" else 1))

        rows = self.predictions
        values = [inputs.number_column(rows, name) for name in (self.labelCol, self.predictionCol)]
        values.append(inputs.number_column(rows, self.weightCol) if self.weightCol else b.literal(1.0))
        return rows.select(resolved(outputs.python_column(kind, of_rows, t.DOUBLE, *values)).alias(f"{kind}Residuals"))


class GeneralizedLinearRegressionTrainingSummary(GeneralizedLinearRegressionSummary):
    """The same for the rows that it was fitted to. In its lists, the intercept is last."""

    solver = "irls"

    def __init__(self, model: PredictionModel, dataset: DataFrame, fit: generalised.Fit) -> None:
        super().__init__(model, dataset, fit.model)
        self.numIterations = fit.rounds
        self._unit_variances = fit.unit_variances
        self._estimates = np.append(fit.model.coefficients, fit.model.intercept)[: self.rank]

    @property
    def coefficientStandardErrors(self) -> list[float]:
        """How uncertain each coefficient is."""
        return np.sqrt(self._unit_variances * self.dispersion).tolist()

    @property
    def tValues(self) -> list[float]:
        """Each coefficient, over its standard error."""
        return (self._estimates / self.coefficientStandardErrors).tolist()

    @property
    def pValues(self) -> list[float]:
        """How likely each coefficient would be to come out so far from 0, if it were really 0."""
        from scipy.special import ndtr, stdtr  # slow to import

        tails = -np.abs(self.tValues)
        return (2 * (stdtr(self.degreesOfFreedom, tails) if self._has_dispersion else ndtr(tails))).tolist()

    def __repr__(self) -> str:
        known = attributes.of_vector(inputs.column_metadata(self._dataset, self.featuresCol))
        count = len(self._fitted.coefficients)
        names = [known.get(index, {}).get("name", f"{self.featuresCol}_{index}") for index in range(count)]
        rows = zip([*names, "(Intercept)"], self._estimates, self.coefficientStandardErrors, self.tValues, self.pValues)
        lines = ["Coefficients:", f"{'Feature':>20} {'Estimate':>10} {'Std Error':>10} {'T Value':>10} {'P Value':>10}"]
        lines += [f"{name:>20}" + "".join(f" {number:10.4f}" for number in numbers) for name, *numbers in rows]
        lines.append(
            f"\n(Dispersion parameter for {self._fitted.family.name} family taken to be {self.dispersion:.4f})"
        )
        lines.append(
            f"    Null deviance: {self.nullDeviance:.4f} on {self.residualDegreeOfFreedomNull} degrees of freedom"
        )
        lines.append(f"Residual deviance: {self.deviance:.4f} on {self.degreesOfFreedom} degrees of freedom")
        return "\n".join(lines)
