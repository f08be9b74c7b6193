"""Measures of predictions that are numbers. A record may have a weight after its prediction and label."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from mllib.algorithms import curves, residuals

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

__all__ = ["BinaryClassificationMetrics", "RegressionMetrics"]


RECORDS_PER_ARRAY = 100_000


def _as_arrays(records: Iterator[Sequence[float]]) -> Iterator[np.ndarray]:
    """Arrays with three rows: predictions, labels and weights. A record with no weight has the weight 1."""
    while batch := list(islice(records, RECORDS_PER_ARRAY)):
        yield np.array([(*record, 1)[:3] for record in batch], float).T


class BinaryClassificationMetrics:
    """Measures of an RDD of `(score, label)`, where a higher score should mean the label 1. A weight may follow.

    >>> BinaryClassificationMetrics(sc.parallelize([(0.9, 1), (0.7, 0), (0.5, 1), (0.2, 0)])).areaUnderROC
    0.75
    """

    def __init__(self, scoreAndLabels: RDD) -> None:
        self._chunks = scoreAndLabels.mapPartitions(_as_arrays)

    @cached_property
    def _curves(self) -> curves.Curves:
        return curves.measure(self._chunks.map(curves.by_class))

    @property
    def areaUnderROC(self) -> float:
        """The area under the ROC curve, which is the chance that a random positive outscores a random negative."""
        return self._curves.area_under_roc

    @property
    def areaUnderPR(self) -> float:
        """The area under the curve of precision against recall."""
        return self._curves.area_under_pr

    def unpersist(self) -> None:
        """Do nothing, since nothing stays cached."""


class RegressionMetrics:
    """Measures of an RDD of `(prediction, observation)`. A weight may follow.

    They are the attributes `meanAbsoluteError`, `meanSquaredError`, `rootMeanSquaredError`, `explainedVariance` and
    `r2`, which is 1 - the mean squared error / the observations' variance.

    >>> RegressionMetrics(sc.parallelize([(10, 11), (20, 17)])).meanAbsoluteError
    2.0
    """

    def __init__(self, predictionAndObservations: RDD) -> None:
        errors = residuals.measure(predictionAndObservations.mapPartitions(_as_arrays))
        self.meanAbsoluteError = errors.mae
        self.meanSquaredError = errors.mse
        self.rootMeanSquaredError = errors.rmse
        self.explainedVariance = errors.var
        self.r2 = errors.r2
