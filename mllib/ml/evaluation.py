"""Evaluators: each reduces a DataFrame of predictions to one figure."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from engine.api.rdd.rdd import RDD
from engine.core.errors import require
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from engine.sql.expressions import building as b
from mllib.algorithms import curves, kmeans, residuals, silhouette
from mllib.algorithms.points import Points
from mllib.ml import columns
from mllib.ml.base import BuiltIn, require_frame, with_params
from mllib.ml.params import ParamMap, Params
from mllib.ml.settings import choice, flag, number, whole
from mllib.ml.shared import (
    HasFeaturesCol,
    HasLabelCol,
    HasPredictionCol,
    HasProbabilityCol,
    HasRawPredictionCol,
    HasWeightCol,
)
from mllib.ml.vector_arrays import VECTOR, VectorBatch, numbers
from mllib.rdd_api.evaluation.classes import MulticlassMetrics, MultilabelMetrics
from mllib.rdd_api.evaluation.ranking import RankingMetrics

__all__ = [
    "BinaryClassificationEvaluator",
    "ClusteringEvaluator",
    "Evaluator",
    "MulticlassClassificationEvaluator",
    "MultilabelClassificationEvaluator",
    "RankingEvaluator",
    "RegressionEvaluator",
]

_SMALLER_IS_BETTER = {
    "rmse",
    "mse",
    "mae",
    "logLoss",
    "hammingLoss",
    "weightedFalsePositiveRate",
    "falsePositiveRateByLabel",
}


class Evaluator(Params):
    def evaluate(self, dataset: DataFrame, params: ParamMap | None = None) -> float:
        return with_params(self, params)._evaluate(require_frame(self, dataset))

    def _evaluate(self, dataset: DataFrame) -> float:
        raise NotImplementedError(f"{type(self).__name__} must define _evaluate(dataset).")

    def isLargerBetter(self) -> bool:
        return True


class _ByName(BuiltIn, Evaluator):
    def isLargerBetter(self) -> bool:
        return self._given.metricName not in _SMALLER_IS_BETTER


def scored_rows(dataset: DataFrame, score: str, given: Any, takes_vectors: bool = False) -> RDD:
    """Arrays with three rows: scores, labels and weights. A vector's score is its second value."""
    is_vector = takes_vectors and columns.column(dataset, score).type == VECTOR
    scores = (columns.vector_column if is_vector else columns.number_column)(dataset, score)
    weights = columns.weight_column(dataset, given.weightCol)
    return columns.batches(dataset, scores, columns.number_column(dataset, given.labelCol), *weights).map(_as_rows)


def _as_rows(batch: pa.Table) -> np.ndarray:
    scores, labels, *weights = batch.columns
    require(not scores.null_count + labels.null_count, "A prediction or a label is NULL. Drop such rows first.")
    if pa.types.is_struct(scores.type):
        table = VectorBatch.of(scores).features
        require(table.shape[0] > 1, "A vector of scores must have one for each of two classes.")
        scores = VectorBatch.all_dense(table[[1]]).features[0]
    return np.array([scores, numbers(labels), columns.weights_in(*weights) if weights else np.ones(len(batch))], float)


def score_curves(dataset: DataFrame, score: str, given: Any, bins: int) -> curves.Curves:
    return curves.measure(scored_rows(dataset, score, given, takes_vectors=True).map(curves.by_class), bins)


def class_metrics(dataset: DataFrame, given: Any) -> MulticlassMetrics:
    return MulticlassMetrics(scored_rows(dataset, given.predictionCol, given).flatMap(_tallies))


def _tallies(rows: np.ndarray) -> Iterator[tuple[float, float, float]]:
    pairs, places = np.unique(rows[0] + 1j * rows[1], return_inverse=True)  # far quicker than along an axis
    return zip(pairs.real.tolist(), pairs.imag.tolist(), np.bincount(places, rows[2]).tolist())


class BinaryClassificationEvaluator(_ByName, HasLabelCol, HasRawPredictionCol, HasWeightCol):
    metricName = choice("the figure", "areaUnderROC", "areaUnderPR")
    numBins = whole("about how many points of the curve are used, or 0 for all", 1000, 0)

    def _evaluate(self, dataset: DataFrame) -> float:
        found = score_curves(dataset, self._given.rawPredictionCol, self._given, self._given.numBins)
        return found.area_under_roc if self._given.metricName == "areaUnderROC" else found.area_under_pr


class RegressionEvaluator(_ByName, HasLabelCol, HasPredictionCol, HasWeightCol):
    metricName = choice("the figure", "rmse", "mse", "r2", "mae", "var")
    throughOrigin = flag("whether r2 compares with predicting 0, rather than the mean", False)

    def _evaluate(self, dataset: DataFrame) -> float:
        given = self._given
        return getattr(
            residuals.measure(scored_rows(dataset, given.predictionCol, given), given.throughOrigin), given.metricName
        )


class MulticlassClassificationEvaluator(_ByName, HasLabelCol, HasPredictionCol, HasProbabilityCol, HasWeightCol):
    metricName = choice(
        "the figure",
        *("f1", "accuracy", "logLoss", "hammingLoss"),
        *(f"weighted{it}" for it in ("Precision", "Recall", "TruePositiveRate", "FalsePositiveRate", "FMeasure")),
        *(f"{it}ByLabel" for it in ("precision", "recall", "truePositiveRate", "falsePositiveRate", "fMeasure")),
    )
    metricLabel = number("the class, for the figures that are by label", 0.0, 0)
    beta = number("how many times as much recall matters as precision, in an F-measure", 1.0, 0)
    eps = number("how near 0 and 1 a probability is taken to come, for logLoss", 1e-15, 0, 0.5)

    def _evaluate(self, dataset: DataFrame) -> float:
        given, name = self._given, self._given.metricName
        if name == "logLoss":
            label = columns.number_column(dataset, given.labelCol)
            weight = columns.weight_column(dataset, given.weightCol) or [b.literal(1.0)]
            rows = columns.selected(
                dataset, label, label, *weight, columns.vector_column(dataset, given.probabilityCol)
            )
            return MulticlassMetrics(rows.rdd).logLoss(given.eps)
        metrics = class_metrics(dataset, given)
        if name in ("f1", "weightedFMeasure"):
            return metrics.weightedFMeasure(1 if name == "f1" else given.beta)
        if name.endswith("ByLabel"):
            return getattr(metrics, name.removesuffix("ByLabel"))(
                given.metricLabel, *[given.beta] * (name == "fMeasureByLabel")
            )
        return 1 - metrics.accuracy if name == "hammingLoss" else getattr(metrics, name)


class _OfLists(_ByName, HasLabelCol, HasPredictionCol):
    def _pairs(self, dataset: DataFrame) -> RDD:
        lists = [
            columns.typed(dataset, it, t.ArrayType, "arrays")
            for it in (self._given.predictionCol, self._given.labelCol)
        ]
        return columns.selected(dataset, *lists).rdd


class MultilabelClassificationEvaluator(_OfLists):
    metricName = choice(
        "the figure",
        *("f1Measure", "precision", "recall", "accuracy", "subsetAccuracy", "hammingLoss"),
        *("precisionByLabel", "recallByLabel", "f1MeasureByLabel", "microPrecision", "microRecall", "microF1Measure"),
    )
    metricLabel = number("the class, for the figures that are by label", 0.0, 0)

    def _evaluate(self, dataset: DataFrame) -> float:
        name = self._given.metricName
        figure = getattr(MultilabelMetrics(self._pairs(dataset)), name.removesuffix("ByLabel"))
        return figure(self._given.metricLabel if name.endswith("ByLabel") else None) if callable(figure) else figure


class RankingEvaluator(_OfLists):
    metricName = choice(
        "the figure", "meanAveragePrecision", "meanAveragePrecisionAtK", "precisionAtK", "ndcgAtK", "recallAtK"
    )
    k = whole("how many of the best count, for the figures that end in K", 10, 1)

    def _evaluate(self, dataset: DataFrame) -> float:
        figure = getattr(RankingMetrics(self._pairs(dataset)), self._given.metricName.removesuffix("K"))
        return figure(self._given.k) if callable(figure) else figure


class ClusteringEvaluator(_ByName, HasFeaturesCol, HasPredictionCol, HasWeightCol):
    metricName = choice("the figure", "silhouette")
    distanceMeasure = choice("the distance", "squaredEuclidean", "cosine")

    def _evaluate(self, dataset: DataFrame) -> float:
        given = self._given
        blocks = columns.blocks(dataset, given.featuresCol, given.predictionCol, "classes", given.weightCol)
        # Between vectors of length 1, the cosine distance is half the squared one, and the ratio is the same.
        with Points.cached(blocks.map(kmeans.directions) if given.distanceMeasure == "cosine" else blocks) as points:
            return silhouette.measure(points)
