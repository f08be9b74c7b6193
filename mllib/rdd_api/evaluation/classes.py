"""Measures of predictions that are classes, or sets of them."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Collection
from functools import partial
from operator import add
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.core.errors import require
from mllib.linalg.matrices import DenseMatrix

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

__all__ = ["MulticlassMetrics", "MultilabelMetrics"]


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0


class MulticlassMetrics:
    """From `(prediction, label)`, and perhaps then a weight, and each class's probability."""

    def __init__(self, predictionAndLabels: RDD) -> None:
        self._records = predictionAndLabels
        weights = self._records.map(lambda record: ((float(record[1]), float(record[0])), (*record, 1.0)[2]))
        self._table = Counter(weights.reduceByKey(add).collectAsMap())
        require(self._table, "There are no predictions to measure.")
        self._actual, self._predicted = Counter[float](), Counter[float]()
        for (label, prediction), weight in self._table.items():
            self._actual[label] += weight
            self._predicted[prediction] += weight

    @property
    def labels(self) -> list[float]:
        return sorted(self._actual)

    def confusionMatrix(self) -> DenseMatrix:
        """A row for each label, in order, and a column for each as a prediction."""
        labels = self.labels
        return DenseMatrix.of(np.array([[self._table[row, column] for column in labels] for row in labels], float))

    def _right(self, label: float) -> float:
        require(label in self._actual, f"No record has the label {label}.")
        return self._table[label, label]

    def precision(self, label: float) -> float:
        return _ratio(self._right(label), self._predicted[label])

    def recall(self, label: float) -> float:
        return _ratio(self._right(label), self._actual[label])

    truePositiveRate = recall

    def falsePositiveRate(self, label: float) -> float:
        others = self._actual.total() - self._actual[label]
        return (self._predicted[label] - self._right(label)) / others if others else math.nan

    def fMeasure(self, label: float, beta: float | None = None) -> float:
        square = 1.0 if beta is None else beta**2
        return _ratio((1 + square) * self._right(label), square * self._actual[label] + self._predicted[label])

    def _weighted(self, measure: Callable[[float], float]) -> float:
        return sum(measure(label) * weight for label, weight in self._actual.items()) / self._actual.total()

    @property
    def accuracy(self) -> float:
        return sum(map(self._right, self._actual)) / self._actual.total()

    weightedRecall = weightedTruePositiveRate = accuracy

    @property
    def weightedPrecision(self) -> float:
        return self._weighted(self.precision)

    @property
    def weightedFalsePositiveRate(self) -> float:
        return self._weighted(self.falsePositiveRate)

    def weightedFMeasure(self, beta: float | None = None) -> float:
        return self._weighted(partial(self.fMeasure, beta=beta))

    def logLoss(self, eps: float = 1e-15) -> float:
        def loss(record: Any) -> float:
            require(len(record) == 4, "logLoss takes (prediction, label, weight, probabilities).")
            return -record[2] * math.log(min(max(record[3][int(record[1])], eps), 1 - eps))

        return self._records.map(loss).sum() / self._actual.total()


class MultilabelMetrics:
    """From `(predicted labels, true labels)`. Without a label, a measure is the mean over the records."""

    def __init__(self, predictionAndLabels: RDD) -> None:
        sums = predictionAndLabels.map(_of_record).reduce(np.add)
        means = (sums[1:] / sums[0]).tolist()
        self._precision, self._recall, self._f1, self.accuracy, self.subsetAccuracy, wrong = means
        self._tallies = predictionAndLabels.flatMap(_by_label).reduceByKey(np.add).collectAsMap()
        right, predicted, actual = np.sum(list(self._tallies.values()), axis=0)
        self.hammingLoss = _ratio(wrong, sum(bool(tally[2]) for tally in self._tallies.values()))
        self.microPrecision, self.microRecall = _ratio(right, predicted), _ratio(right, actual)
        self.microF1Measure = _ratio(2 * right, predicted + actual)

    def precision(self, label: float | None = None) -> float:
        return self._precision if label is None else _ratio(*self._tallies[label][[0, 1]])

    def recall(self, label: float | None = None) -> float:
        return self._recall if label is None else _ratio(*self._tallies[label][[0, 2]])

    def f1Measure(self, label: float | None = None) -> float:
        return self._f1 if label is None else _ratio(2 * self._tallies[label][0], self._tallies[label][1:].sum())


def _of_record(record: tuple[Collection[float], Collection[float]]) -> np.ndarray:
    predicted, actual = map(set, record)
    right, sizes = len(predicted & actual), (len(predicted), len(actual))
    shares = [_ratio(right, whole) for whole in (*sizes, sum(sizes) / 2, sum(sizes) - right)]
    return np.array([1, *shares, predicted == actual, len(predicted ^ actual)])


def _by_label(record: tuple[Collection[float], Collection[float]]) -> list[tuple[float, np.ndarray]]:
    predicted, actual = map(set, record)
    groups = predicted & actual, predicted, actual
    return [(label, np.array([label in group for group in groups], int)) for label in predicted | actual]
