"""Comparing a column of predictions with a column of labels, for evaluators and models' summaries alike."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from engine.api.rdd.rdd import RDD
from engine.core.errors import require
from engine.sql.dataframe import DataFrame
from engine.sql.expressions.typed import Expr
from mllib.algorithms import curves, residuals
from mllib.ml import inputs
from mllib.ml.builtin_stage import BuiltInStage
from mllib.ml.vector_arrays import VECTOR, VectorBatch, to_numpy
from mllib.rdd_api.evaluation.classes import MulticlassMetrics


def regression_errors(dataset: DataFrame, stage: BuiltInStage, through_origin: bool) -> residuals.Errors:
    predictions = inputs.number_column(dataset, stage.getOrDefault("predictionCol"))
    return residuals.measure(_scored_arrays(dataset, stage, predictions), through_origin)


def class_metrics(dataset: DataFrame, stage: BuiltInStage) -> MulticlassMetrics:
    predictions = inputs.number_column(dataset, stage.getOrDefault("predictionCol"))
    return MulticlassMetrics(_scored_arrays(dataset, stage, predictions).flatMap(_weights_of_pairs))


def score_curves(dataset: DataFrame, stage: BuiltInStage, score_column: str, bins: int) -> curves.Curves:
    """The scores are numbers, or vectors whose second value is that of class 1."""
    scores = inputs.column(dataset, score_column)
    if scores.type != VECTOR:
        scores = inputs.number_column(dataset, score_column)
    return curves.measure(_scored_arrays(dataset, stage, scores).map(curves.by_class), bins)


def _scored_arrays(dataset: DataFrame, stage: BuiltInStage, scores: Expr) -> RDD:
    """An RDD of arrays with three rows: the scores, and the stage's labels and weights."""
    columns = [scores, inputs.number_column(dataset, stage.getOrDefault("labelCol"))]
    if weight_column := stage._optional("weightCol"):
        columns.append(inputs.number_column(dataset, weight_column))
    return inputs.batches(dataset, *columns).map(_to_array)


def _to_array(batch: pa.Table) -> np.ndarray:
    scores, labels = batch.columns[:2]
    require(not (scores.null_count or labels.null_count), "A prediction or a label is NULL. Drop such rows first.")
    if pa.types.is_struct(scores.type):
        by_class = VectorBatch.from_arrow(scores).features
        require(by_class.shape[0] > 1, "A vector of scores must have one for each of two classes.")
        scores = VectorBatch.all_dense(by_class[[1]]).features[0]
    weights = inputs.checked_weights(batch.column(2)) if batch.num_columns > 2 else np.ones(len(batch))
    return np.array([scores, to_numpy(labels), weights], float)


def _weights_of_pairs(array: np.ndarray) -> Iterator[tuple[float, float, float]]:
    """Each distinct prediction and label, with the total weight of its rows."""
    predictions, labels, weights = array
    # As complex numbers, pairs are far quicker to tell apart than along an axis.
    pairs, pair_of_row = np.unique(predictions + 1j * labels, return_inverse=True)
    return zip(pairs.real.tolist(), pairs.imag.tolist(), np.bincount(pair_of_row, weights).tolist())
