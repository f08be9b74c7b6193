"""How far numbers that were predicted are from the true ones, in one pass."""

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
    mae: float
    mse: float
    rmse: float
    var: float  # the predictions' mean squared distance from the labels' mean
    r2: float
    weight: float


@np.errstate(all="ignore")
def measure(chunks: RDD, through_origin: bool = False) -> Errors:
    """From an RDD of arrays with three rows: predictions, labels and weights."""
    summary = Points.of(chunks.map(_as_block)).summary
    require(summary.points, "There are no predictions to measure.")
    (predicted, label, mae, mse), variances = summary.mean.tolist(), summary.scatter / summary.weight
    explained, total = variances[0] + (predicted - label) ** 2, variances[1] + through_origin * label**2
    return Errors(mae, mse, math.sqrt(mse), float(explained), float(1 - mse / total), summary.weight)


def _as_block(rows: np.ndarray) -> Block:
    predictions, labels, weights = rows[:, rows[2] != 0]
    errors = predictions - labels
    return Block(np.array([predictions, labels, np.abs(errors), errors**2]), weights=weights)
