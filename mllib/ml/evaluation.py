"""Evaluators: each reduces a DataFrame of predictions to one number, its metric."""

from __future__ import annotations

from engine.api.rdd.rdd import RDD
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from engine.sql.expressions import building as b
from mllib.algorithms import kmeans, silhouette
from mllib.algorithms.points import Points
from mllib.ml import inputs, scoring
from mllib.ml.base import require_frame, with_params
from mllib.ml.params import ParamMap, Params
from mllib.ml.stage_params.classification_evaluators import (
    BinaryClassificationEvaluatorParams,
    MulticlassClassificationEvaluatorParams,
    MultilabelClassificationEvaluatorParams,
)
from mllib.ml.stage_params.other_evaluators import (
    ClusteringEvaluatorParams,
    RankingEvaluatorParams,
    RegressionEvaluatorParams,
)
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
    """Scores a DataFrame of predictions. A subclass defines `_evaluate`."""

    def evaluate(self, dataset: DataFrame, params: ParamMap | None = None) -> float:
        """The metric. `params` overrides the evaluator's parameters, for this call only."""
        evaluator = with_params(self, params)
        require_frame(self, dataset)
        return evaluator._evaluate(dataset)

    def _evaluate(self, dataset: DataFrame) -> float:
        raise NotImplementedError(f"{type(self).__name__} must define _evaluate(dataset).")

    def isLargerBetter(self) -> bool:
        """Whether tuning should look for the largest metric, rather than the smallest."""
        return True


class _NamedMetricEvaluator(Evaluator):
    def isLargerBetter(self) -> bool:
        """Whether tuning should look for the largest metric. For an error or a loss, it should not."""
        return self.getOrDefault("metricName") not in _SMALLER_IS_BETTER


class BinaryClassificationEvaluator(BinaryClassificationEvaluatorParams, _NamedMetricEvaluator):
    """The area under the ROC curve or the precision-recall curve, for scores and labels of 0 and 1.

    >>> scored = spark.createDataFrame([(0.9, 1), (0.7, 0), (0.6, 1), (0.2, 0)], ["rawPrediction", "label"])
    >>> BinaryClassificationEvaluator().evaluate(scored)
    0.75
    """

    def _evaluate(self, dataset: DataFrame) -> float:
        curves = scoring.score_curves(dataset, self, self.getRawPredictionCol(), self.getNumBins())
        return curves.area_under_roc if self.getMetricName() == "areaUnderROC" else curves.area_under_pr


class RegressionEvaluator(RegressionEvaluatorParams, _NamedMetricEvaluator):
    """How far predicted numbers are from the labels: by default, the root of the mean squared error.

    >>> predicted = spark.createDataFrame([(11.0, 10.0), (17.0, 20.0)], ["prediction", "label"])
    >>> RegressionEvaluator(metricName="mae").evaluate(predicted)
    2.0
    """

    def _evaluate(self, dataset: DataFrame) -> float:
        errors = scoring.regression_errors(dataset, self, self.getThroughOrigin())
        return getattr(errors, self.getMetricName())


class MulticlassClassificationEvaluator(MulticlassClassificationEvaluatorParams, _NamedMetricEvaluator):
    """How well predicted classes match the labels: by default, the classes' F1 scores, weighted by their sizes.

    >>> predicted = spark.createDataFrame([(0, 0), (1, 1), (2, 2), (2, 1)], ["prediction", "label"])
    >>> MulticlassClassificationEvaluator(metricName="accuracy").evaluate(predicted)
    0.75
    """

    def _evaluate(self, dataset: DataFrame) -> float:
        name = self.getMetricName()
        if name == "logLoss":
            return self._log_loss(dataset)
        metrics = scoring.class_metrics(dataset, self)
        if name == "f1":
            return metrics.weightedFMeasure(1)
        if name == "weightedFMeasure":
            return metrics.weightedFMeasure(self.getBeta())
        if name == "hammingLoss":
            return 1 - metrics.accuracy
        if name == "fMeasureByLabel":
            return metrics.fMeasure(self.getMetricLabel(), self.getBeta())
        if name.endswith("ByLabel"):
            return getattr(metrics, name.removesuffix("ByLabel"))(self.getMetricLabel())
        return getattr(metrics, name)

    def _log_loss(self, dataset: DataFrame) -> float:
        label = inputs.number_column(dataset, self.getLabelCol())
        weight_column = self._optional(self.weightCol)
        weight = inputs.number_column(dataset, weight_column) if weight_column else b.literal(1.0)
        probability = inputs.vector_column(dataset, self.getProbabilityCol())
        rows = inputs.select(dataset, label, label, weight, probability)  # the first stands for an unused prediction
        return MulticlassMetrics(rows.rdd).logLoss(self.getEps())


def _pairs_of_lists(dataset: DataFrame, prediction_column: str, label_column: str) -> RDD:
    predictions = inputs.typed_column(dataset, prediction_column, t.ArrayType, "arrays")
    labels = inputs.typed_column(dataset, label_column, t.ArrayType, "arrays")
    return inputs.select(dataset, predictions, labels).rdd


class MultilabelClassificationEvaluator(MultilabelClassificationEvaluatorParams, _NamedMetricEvaluator):
    """How well each row's array of predicted classes matches its array of labels."""

    def _evaluate(self, dataset: DataFrame) -> float:
        metrics = MultilabelMetrics(_pairs_of_lists(dataset, self.getPredictionCol(), self.getLabelCol()))
        name = self.getMetricName()
        if name.endswith("ByLabel"):
            return getattr(metrics, name.removesuffix("ByLabel"))(self.getMetricLabel())
        if name in ("precision", "recall", "f1Measure"):
            return getattr(metrics, name)()
        return getattr(metrics, name)


class RankingEvaluator(RankingEvaluatorParams, _NamedMetricEvaluator):
    """How early each row's array of recommendations has the items of its array of labels."""

    def _evaluate(self, dataset: DataFrame) -> float:
        metrics = RankingMetrics(_pairs_of_lists(dataset, self.getPredictionCol(), self.getLabelCol()))
        name = self.getMetricName()
        if name.endswith("AtK"):
            return getattr(metrics, name.removesuffix("K"))(self.getK())
        return getattr(metrics, name)


class ClusteringEvaluator(ClusteringEvaluatorParams, _NamedMetricEvaluator):
    """The silhouette, from -1 to 1: how much nearer points are to their own cluster than to the next."""

    def _evaluate(self, dataset: DataFrame) -> float:
        weight_column = self._optional(self.weightCol)
        blocks = inputs.blocks(dataset, self.getFeaturesCol(), self.getPredictionCol(), "classes", weight_column)
        if self.getDistanceMeasure() == "cosine":
            # Between vectors of length 1, the cosine distance is half the squared one, and the ratio is the same.
            blocks = blocks.map(kmeans.normalised_block)
        with Points.cached(blocks) as points:
            return silhouette.measure(points)
