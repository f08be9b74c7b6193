"""How a model did on some rows. Each figure is worked out when it is first asked for."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from engine.sql import functions as F
from engine.sql.dataframe import DataFrame
from engine.sql.errors import not_supported
from mllib.algorithms import curves, residuals
from mllib.ml import evaluation
from mllib.rdd_api.evaluation.classes import MulticlassMetrics

CURVE_BINS = 1000


class Summary:
    def __init__(self, model: Any, dataset: DataFrame, objectiveHistory: Sequence[float] = (0.0,)) -> None:
        self._model, self._dataset = model.copy(), dataset
        for name in ("predictionCol", "rawPredictionCol", "probabilityCol"):  # a summary needs them all
            if model.hasParam(name) and not model.getOrDefault(name):
                self._model._set(**{name: f"{name}_{model.uid}"})
        given = vars(self._model._given)
        vars(self).update({name: given[name] or "" for name in given if name.endswith("Col")})
        self._given = self._model._given
        self.objectiveHistory, self.totalIterations = list(objectiveHistory), len(objectiveHistory) - 1

    @cached_property
    def predictions(self) -> DataFrame:
        return self._model.transform(self._dataset)


def _overall(name: str) -> Any:
    return property(lambda summary: getattr(summary._metrics, name))


def _by_label(name: str) -> Any:
    return property(lambda summary: list(map(getattr(summary._metrics, name), summary.labels)))


class ClassificationSummary(Summary):
    @cached_property
    def _metrics(self) -> MulticlassMetrics:
        return evaluation.class_metrics(self.predictions, self._given)

    labels, accuracy = _overall("labels"), _overall("accuracy")
    weightedPrecision, weightedFalsePositiveRate = _overall("weightedPrecision"), _overall("weightedFalsePositiveRate")
    weightedRecall = weightedTruePositiveRate = accuracy
    precisionByLabel, falsePositiveRateByLabel = _by_label("precision"), _by_label("falsePositiveRate")
    recallByLabel = truePositiveRateByLabel = _by_label("recall")

    def fMeasureByLabel(self, beta: float = 1.0) -> list[float]:
        return [self._metrics.fMeasure(label, beta) for label in self.labels]

    def weightedFMeasure(self, beta: float = 1.0) -> float:
        return self._metrics.weightedFMeasure(beta)


class BinaryClassificationSummary(ClassificationSummary):
    @property
    def scoreCol(self) -> str:
        return getattr(self._given, "probabilityCol", self._given.rawPredictionCol)

    @cached_property
    def _curves(self) -> curves.Curves:
        return evaluation.score_curves(self.predictions, self.scoreCol, self._given, CURVE_BINS)

    def _table(self, **columns: Any) -> DataFrame:
        rows = np.column_stack(list(columns.values())).tolist()
        return self._dataset.sparkSession.createDataFrame(rows, list(columns))

    @property
    def areaUnderROC(self) -> float:
        return self._curves.area_under_roc

    @property
    def roc(self) -> DataFrame:
        _, false, true, _ = self._curves.steps
        return self._table(FPR=[0, *false, 1], TPR=[0, *true, 1])

    @property
    def pr(self) -> DataFrame:
        _, _, recalls, precisions = self._curves.steps
        return self._table(recall=[0, *recalls], precision=[precisions[0], *precisions])

    @property
    def fMeasureByThreshold(self) -> DataFrame:
        thresholds, _, recalls, precisions = self._curves.steps
        measures = 2 * recalls * precisions / np.where(recalls, recalls + precisions, 1)
        return self._table(threshold=thresholds, **{"F-Measure": measures})

    @property
    def precisionByThreshold(self) -> DataFrame:
        return self._table(threshold=self._curves.steps[0], precision=self._curves.steps[3])

    @property
    def recallByThreshold(self) -> DataFrame:
        return self._table(threshold=self._curves.steps[0], recall=self._curves.steps[2])


def of_classifier(model: Any, dataset: DataFrame, history: Sequence[float] = (0.0,)) -> ClassificationSummary:
    return (BinaryClassificationSummary if model.numClasses == 2 else ClassificationSummary)(model, dataset, history)


class LinearRegressionSummary(Summary):
    inverse_diagonal: np.ndarray | None = None  # of (XᵀWX)⁻¹, if it was solved by the normal equations

    @cached_property
    def _metrics(self) -> residuals.Errors:
        chunks = evaluation.scored_rows(self.predictions, self._given.predictionCol, self._given)
        return residuals.measure(chunks, through_origin=not self._given.fitIntercept)

    explainedVariance, meanAbsoluteError, r2 = map(_overall, ("var", "mae", "r2"))
    meanSquaredError, rootMeanSquaredError = map(_overall, ("mse", "rmse"))

    @cached_property
    def numInstances(self) -> int:
        return self._dataset.count()

    @property
    def degreesOfFreedom(self) -> int:
        return self.numInstances - self._model.numFeatures - self._given.fitIntercept

    @property
    def r2adj(self) -> float:
        spare = self.numInstances - self._given.fitIntercept
        return 1 - (1 - self.r2) * spare / self.degreesOfFreedom if self.degreesOfFreedom else math.nan

    def _errors(self) -> Any:
        return F.col(self._given.labelCol).cast("double") - F.col(self._given.predictionCol)

    @property
    def residuals(self) -> DataFrame:
        return self.predictions.select(self._errors().alias("residuals"))

    @property
    def devianceResiduals(self) -> list[float]:
        """The lowest and the highest."""
        weighted = self._errors() * F.sqrt(self._given.weightCol or F.lit(1))
        return list(self.predictions.select(F.min(weighted), F.max(weighted)).collect()[0])

    @property
    @np.errstate(all="ignore")
    def coefficientStandardErrors(self) -> list[float]:
        """With any intercept's last."""
        if self.inverse_diagonal is None:
            raise not_supported("A standard error of this model", "It takes the normal solver, and no L1 penalty.")
        return np.sqrt(
            self.inverse_diagonal * self._metrics.mse * self._metrics.weight / self.degreesOfFreedom
        ).tolist()

    @property
    @np.errstate(all="ignore")
    def tValues(self) -> list[float]:
        estimates = [*self._model.coefficients, *[self._model.intercept] * self._given.fitIntercept]
        return np.divide(estimates, self.coefficientStandardErrors).tolist()

    @property
    def pValues(self) -> list[float]:
        from scipy.special import stdtr

        return (2 * stdtr(self.degreesOfFreedom, -np.abs(self.tValues))).tolist()
