"""Measures of predictions that are classes, or sets of classes.

For one label, TP counts the records that have it and are predicted to, FP those that are predicted to but do not, and
FN those that have it but are not predicted to.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import partial
from operator import add
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.core.errors import require
from mllib.linalg.matrices import DenseMatrix

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

__all__ = ["MulticlassMetrics", "MultilabelMetrics"]

LabelSets = tuple[Collection[float], Collection[float]]  # a record's predicted labels, and its true ones


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0


class MulticlassMetrics:
    """Measures of an RDD of `(prediction, label)`. A weight may follow, and after that each class's probability.

    >>> metrics = MulticlassMetrics(sc.parallelize([(0, 0), (1, 0), (1, 1), (2, 2)]))
    >>> metrics.accuracy, metrics.precision(1), metrics.recall(1)
    (0.75, 0.5, 1.0)
    """

    def __init__(self, predictionAndLabels: RDD) -> None:
        self._records = predictionAndLabels
        # The weight of each `(label, prediction)`, of each label, and of each prediction.
        self._table = Counter(self._records.map(_weighted_cell).reduceByKey(add).collectAsMap())
        require(self._table, "There are no predictions to measure.")
        self._actual: Counter[float] = Counter()
        self._predicted: Counter[float] = Counter()
        for (label, prediction), weight in self._table.items():
            self._actual[label] += weight
            self._predicted[prediction] += weight

    @property
    def labels(self) -> list[float]:
        """The labels that occur, in order."""
        return sorted(self._actual)

    def confusionMatrix(self) -> DenseMatrix:
        """The records of each label (a row, in order) that got each prediction (a column)."""
        labels = self.labels
        rows = []
        for label in labels:
            rows.append([self._table[label, prediction] for prediction in labels])
        return DenseMatrix.of(np.array(rows, float))

    def _true_positives(self, label: float) -> float:
        require(label in self._actual, f"No record has the label {label}.")
        return self._table[label, label]

    def precision(self, label: float) -> float:
        """TP / (TP + FP): of the records predicted to have this label, the share that have it."""
        return _ratio(self._true_positives(label), self._predicted[label])

    def recall(self, label: float) -> float:
        """TP / (TP + FN): of the records that have this label, the share predicted to."""
        return _ratio(self._true_positives(label), self._actual[label])

    def truePositiveRate(self, label: float) -> float:
        """Another name for `recall`."""
        return self.recall(label)

    def falsePositiveRate(self, label: float) -> float:
        """Of the records with other labels, the share predicted to have this one. It is NaN if there are none."""
        negatives = self._actual.total() - self._actual[label]
        if not negatives:
            return math.nan
        return (self._predicted[label] - self._true_positives(label)) / negatives

    def fMeasure(self, label: float, beta: float | None = None) -> float:
        """(1 + β²) · precision · recall / (β² · precision + recall), where β is 1 unless it is given."""
        beta_squared = 1.0 if beta is None else beta**2
        numerator = (1 + beta_squared) * self._true_positives(label)
        return _ratio(numerator, beta_squared * self._actual[label] + self._predicted[label])

    def _weighted(self, measure: Callable[[float], float]) -> float:
        return sum(measure(label) * weight for label, weight in self._actual.items()) / self._actual.total()

    @property
    def accuracy(self) -> float:
        """The share of the records whose prediction is right."""
        return sum(self._true_positives(label) for label in self._actual) / self._actual.total()

    @property
    def weightedRecall(self) -> float:
        """The mean of the labels' recalls, each weighted by its records. That comes to the accuracy."""
        return self.accuracy

    @property
    def weightedTruePositiveRate(self) -> float:
        """Another name for `weightedRecall`."""
        return self.accuracy

    @property
    def weightedPrecision(self) -> float:
        """The mean of the labels' precisions, each weighted by its records."""
        return self._weighted(self.precision)

    @property
    def weightedFalsePositiveRate(self) -> float:
        """The mean of the labels' false positive rates, each weighted by its records."""
        return self._weighted(self.falsePositiveRate)

    def weightedFMeasure(self, beta: float | None = None) -> float:
        """The mean of the labels' F-measures, each weighted by its records."""
        return self._weighted(partial(self.fMeasure, beta=beta))

    def logLoss(self, eps: float = 1e-15) -> float:
        """The mean of -log P(label), with each probability kept at least `eps` away from 0 and 1."""
        return self._records.map(partial(_log_loss, eps)).sum() / self._actual.total()


def _weighted_cell(record: Sequence[float]) -> tuple[tuple[float, float], float]:
    prediction, label = record[0], record[1]
    weight = record[2] if len(record) > 2 else 1.0
    return (float(label), float(prediction)), weight


def _log_loss(eps: float, record: Sequence[Any]) -> float:
    require(len(record) == 4, "logLoss takes (prediction, label, weight, probabilities).")
    _, label, weight, probabilities = record
    probability = min(max(probabilities[int(label)], eps), 1 - eps)
    return -weight * math.log(probability)


class MultilabelMetrics:
    """Measures of an RDD of `(predicted labels, true labels)`.

    With P and T for those two sets, these attributes are means over the records:

    - `accuracy`: |P ∩ T| / |P ∪ T|
    - `subsetAccuracy`: 1 if P = T, and otherwise 0
    - `hammingLoss`: the labels that are in only one of them, as a share of all the true labels that occur

    `microPrecision`, `microRecall` and `microF1Measure` come from TP, FP and FN summed over all the labels.
    """

    def __init__(self, predictionAndLabels: RDD) -> None:
        sums = predictionAndLabels.map(_measures_of_record).reduce(np.add)
        precision, recall, f1, accuracy, subset_accuracy, mistakes = (sums[1:] / sums[0]).tolist()
        self._precision: float = precision
        self._recall: float = recall
        self._f1: float = f1
        self.accuracy: float = accuracy
        self.subsetAccuracy: float = subset_accuracy

        # For each label, how many records have it: both predicted and true, predicted, and true.
        self._tallies = predictionAndLabels.flatMap(_tallies_of_record).reduceByKey(np.add).collectAsMap()
        true_labels = [label for label, (_, _, actual) in self._tallies.items() if actual]
        self.hammingLoss = _ratio(mistakes, len(true_labels))
        right, predicted, actual = np.sum(list(self._tallies.values()), axis=0)
        self.microPrecision = _ratio(right, predicted)
        self.microRecall = _ratio(right, actual)
        self.microF1Measure = _ratio(2 * right, predicted + actual)

    def precision(self, label: float | None = None) -> float:
        """A label's TP / (TP + FP) or, with no label, the records' mean of |P ∩ T| / |P|."""
        if label is None:
            return self._precision
        right, predicted, _ = self._tallies[label]
        return _ratio(right, predicted)

    def recall(self, label: float | None = None) -> float:
        """A label's TP / (TP + FN) or, with no label, the records' mean of |P ∩ T| / |T|."""
        if label is None:
            return self._recall
        right, _, actual = self._tallies[label]
        return _ratio(right, actual)

    def f1Measure(self, label: float | None = None) -> float:
        """A label's 2 TP / (2 TP + FP + FN) or, with no label, the records' mean of 2 |P ∩ T| / (|P| + |T|)."""
        if label is None:
            return self._f1
        right, predicted, actual = self._tallies[label]
        return _ratio(2 * right, predicted + actual)


def _measures_of_record(record: LabelSets) -> np.ndarray:
    """A 1, which counts the records, and then this record's measures."""
    predicted, actual = map(set, record)
    right = len(predicted & actual)
    precision = _ratio(right, len(predicted))
    recall = _ratio(right, len(actual))
    f1 = _ratio(2 * right, len(predicted) + len(actual))
    accuracy = _ratio(right, len(predicted | actual))
    return np.array([1, precision, recall, f1, accuracy, predicted == actual, len(predicted ^ actual)])


def _tallies_of_record(record: LabelSets) -> list[tuple[float, np.ndarray]]:
    predicted, actual = map(set, record)
    tallies = []
    for label in predicted | actual:
        is_predicted = label in predicted
        is_actual = label in actual
        tallies.append((label, np.array([is_predicted and is_actual, is_predicted, is_actual], int)))
    return tallies
