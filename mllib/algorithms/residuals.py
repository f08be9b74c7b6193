"""Measures of a regression: how far its predictions are from the labels. They all come from one pass."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.core.errors import require
from mllib.algorithms.blocks import Block
from mllib.algorithms.points import Points

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD


class Errors(NamedTuple):
    mae: float  # the mean absolute error
    mse: float  # the mean squared error
    rmse: float  # the root of that
    var: float  # the explained variance: the predictions' mean squared distance from the labels' mean
    r2: float  # 1 - mse / the labels' variance
    weight: float  # of all the points


@np.errstate(all="ignore")
def measure(chunks: RDD, through_origin: bool = False) -> Errors:
    """The errors of an RDD of arrays with three rows: predictions, labels and weights.

    For a model `through_origin`, r2 measures the labels from 0, and not from their mean.
    """
    summary = Points.of(chunks.map(_as_block)).summary
    require(summary.points, "There are no predictions to measure.")
    mean_prediction, mean_label, mae, mse = summary.mean.tolist()
    prediction_variance, label_variance, _, _ = summary.scatter / summary.weight
    explained = prediction_variance + (mean_prediction - mean_label) ** 2
    baseline = label_variance + mean_label**2 if through_origin else label_variance
    return Errors(mae, mse, math.sqrt(mse), float(explained), float(1 - mse / baseline), summary.weight)


def _as_block(rows: np.ndarray) -> Block:
    """Points with four features, whose means and variances give every measure."""
    _, _, all_weights = rows
    predictions, labels, weights = rows[:, all_weights != 0]
    errors = predictions - labels
    return Block(np.array([predictions, labels, np.abs(errors), errors**2]), weights=weights)
