"""Running statistics that can be merged, so that each partition can make its own."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable
from typing import Any, Self

__all__ = ["StatCounter"]


Value = Any  # a float, or a NumPy array of them


class StatCounter:
    """The count, mean, variance and extremes of numbers, or of NumPy arrays item by item.

    It keeps the sum of squared distances from the mean, which stays precise where a sum of squares would not.

    >>> heights = StatCounter([150, 160]).merge(170)
    >>> heights.count(), heights.mean(), heights.sampleStdev()
    (3, 160.0, 10.0)
    """

    def __init__(self, values: Iterable[Value] | None = None) -> None:
        self.n = 0
        self.mu: Value = 0.0  # the mean
        self.m2: Value = 0.0  # the sum of squared distances from it
        self.maxValue: Value = -math.inf
        self.minValue: Value = math.inf
        if values is not None:
            for value in values:
                self.merge(value)

    def merge(self, value: Value) -> Self:
        """Count one more value, and return this counter."""
        value = value + 0.0  # makes floats of whole numbers, and of arrays of them
        return self._absorb(1, value, 0.0, value, value)

    def mergeStats(self, other: StatCounter) -> Self:
        """Count all the values that `other` has counted, and return this counter."""
        if other.n == 0:
            return self
        return self._absorb(other.n, other.mu, other.m2, other.minValue, other.maxValue)

    def _absorb(self, count: int, mean: Value, m2: Value, lowest: Value, highest: Value) -> Self:
        total = self.n + count
        gap = mean - self.mu
        self.m2 = self.m2 + m2 + gap * gap * (self.n * count) / total
        self.mu = self.mu + gap * count / total if self.n else mean
        self.n = total
        self.minValue = _minimum(self.minValue, lowest)
        self.maxValue = _maximum(self.maxValue, highest)
        return self

    def copy(self) -> Self:
        """A counter that starts as this one is, and then changes by itself."""
        return copy.copy(self)

    def count(self) -> int:
        """The number of values."""
        return self.n

    def mean(self) -> Value:
        """The average of the values, or 0.0 if there are none."""
        return self.mu

    def sum(self) -> Value:
        """The total of the values, worked out from their mean."""
        return self.n * self.mu

    def min(self) -> Value:
        """The smallest value, or infinity if there are none."""
        return self.minValue

    def max(self) -> Value:
        """The largest value, or minus infinity if there are none."""
        return self.maxValue

    def variance(self) -> Value:
        """The mean squared distance from the mean, or NaN if there are no values."""
        return self.m2 / self.n if self.n else math.nan

    def sampleVariance(self) -> Value:
        """As `variance`, dividing by n - 1. It is NaN for fewer than two values."""
        return self.m2 / (self.n - 1) if self.n > 1 else math.nan

    def stdev(self) -> Value:
        """The square root of `variance`."""
        return self.variance() ** 0.5

    def sampleStdev(self) -> Value:
        """The square root of `sampleVariance`."""
        return self.sampleVariance() ** 0.5

    def asDict(self, sample: bool = False) -> dict[str, Value]:
        """The statistics by name. As in PySpark, it is `sample=False` that gives `sampleVariance`."""
        variance = self.variance() if sample else self.sampleVariance()
        return {
            "count": self.n,
            "mean": self.mu,
            "sum": self.sum(),
            "min": self.min(),
            "max": self.max(),
            "stdev": variance**0.5,
            "variance": variance,
        }

    def __repr__(self) -> str:
        return f"(count: {self.n}, mean: {self.mu}, stdev: {self.stdev()}, max: {self.max()}, min: {self.min()})"


def _minimum(left: Value, right: Value) -> Value:
    if isinstance(left, float) and isinstance(right, float):
        return math.nan if math.isnan(left) or math.isnan(right) else min(left, right)
    import numpy  # slow to import, and only arrays need it

    return numpy.minimum(left, right)


def _maximum(left: Value, right: Value) -> Value:
    if isinstance(left, float) and isinstance(right, float):
        return math.nan if math.isnan(left) or math.isnan(right) else max(left, right)
    import numpy  # slow to import, and only arrays need it

    return numpy.maximum(left, right)
