"""Measures of predictions that are numbers. A record may have a weight after its prediction and label."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from mllib.algorithms import curves

if TYPE_CHECKING:
    from engine.rdd.rdd import RDD

__all__ = ["BinaryClassificationMetrics", "RegressionMetrics"]


def _as_arrays(records: Iterator[Any]) -> Iterator[np.ndarray]:
    """With three rows: predictions, labels and weights."""
    while batch := list(islice(records, 100_000)):
        yield np.array([(*record, 1)[:3] for record in batch], float).T


class BinaryClassificationMetrics:
    def __init__(self, scoreAndLabels: RDD) -> None:
        self._chunks = scoreAndLabels.mapPartitions(_as_arrays)

    @cached_property
    def _curves(self) -> curves.Curves:
        by_class = self._chunks.map(
            lambda rows: np.array([rows[0], rows[2] * (rows[1] <= 0.5), rows[2] * (rows[1] > 0.5)])
        )
        return curves.measure(by_class)

    @property
    def areaUnderROC(self) -> float:
        return self._curves.area_under_roc

    @property
    def areaUnderPR(self) -> float:
        return self._curves.area_under_pr

    def unpersist(self) -> None:
        """Nothing stays cached, so there is nothing to free."""


class RegressionMetrics:
    def __init__(self, predictionAndObservations: RDD) -> None:
        chunks = predictionAndObservations.mapPartitions(_as_arrays)
        total, weight = chunks.map(lambda rows: np.array([rows[1] @ rows[2], rows[2].sum()])).reduce(np.add)

        def sums(rows: np.ndarray) -> np.ndarray:
            errors, spreads = rows[0] - rows[1], rows[:2] - total / weight
            return np.array([np.abs(errors), errors**2, *spreads**2]) @ rows[2]

        means = (chunks.map(sums).reduce(np.add) / weight).tolist()
        self.meanAbsoluteError, self.meanSquaredError, self.explainedVariance, variance = means
        self.rootMeanSquaredError = math.sqrt(self.meanSquaredError)
        with np.errstate(all="ignore"):
            self.r2 = float(1 - np.divide(self.meanSquaredError, variance))
