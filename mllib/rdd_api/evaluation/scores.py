"""Measures of predictions that are numbers. A record may have a weight after its prediction and label."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from mllib.algorithms import curves, residuals

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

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
        return curves.measure(self._chunks.map(curves.by_class))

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
        found = residuals.measure(predictionAndObservations.mapPartitions(_as_arrays))
        self.meanAbsoluteError, self.meanSquaredError, self.rootMeanSquaredError = found.mae, found.mse, found.rmse
        self.explainedVariance, self.r2 = found.var, found.r2
