"""Running statistics that can be merged, so that each partition can make its own."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterable
from typing import Any, Self

__all__ = ["StatCounter"]


def _extreme(of_numbers: Callable[[Any, Any], Any], of_arrays: str, left: Any, right: Any) -> Any:
    if isinstance(left, float) and isinstance(right, float):
        return math.nan if math.isnan(left) or math.isnan(right) else of_numbers(left, right)
    import numpy

    return getattr(numpy, of_arrays)(left, right)


class StatCounter:
    """Of numbers, or of NumPy arrays item by item. It keeps the squared distances from the mean, which stay precise."""

    def __init__(self, values: Iterable[Any] | None = None) -> None:
        self.n = 0
        self.mu: Any = 0.0
        self.m2: Any = 0.0
        self.maxValue: Any = -math.inf
        self.minValue: Any = math.inf
        for value in () if values is None else values:
            self.merge(value)

    def merge(self, value: Any) -> Self:
        value = value + 0.0
        return self._absorb(1, value, 0.0, value, value)

    def mergeStats(self, other: StatCounter) -> Self:
        return self._absorb(other.n, other.mu, other.m2, other.minValue, other.maxValue) if other.n else self

    def _absorb(self, count: int, mean: Any, scatter: Any, lowest: Any, highest: Any) -> Self:
        gap, total = mean - self.mu, self.n + count
        self.m2 = self.m2 + scatter + gap * gap * (self.n * count) / total
        self.mu, self.n = self.mu + gap * count / total if self.n else mean, total
        self.minValue = _extreme(min, "minimum", self.minValue, lowest)
        self.maxValue = _extreme(max, "maximum", self.maxValue, highest)
        return self

    def copy(self) -> Self:
        return copy.copy(self)

    def count(self) -> int:
        return self.n

    def mean(self) -> Any:
        return self.mu

    def sum(self) -> Any:
        return self.n * self.mu

    def min(self) -> Any:
        return self.minValue

    def max(self) -> Any:
        return self.maxValue

    def variance(self) -> Any:
        return self.m2 / self.n if self.n else math.nan

    def sampleVariance(self) -> Any:
        return self.m2 / (self.n - 1) if self.n > 1 else math.nan

    def stdev(self) -> Any:
        return self.variance() ** 0.5

    def sampleStdev(self) -> Any:
        return self.sampleVariance() ** 0.5

    def asDict(self, sample: bool = False) -> dict[str, Any]:
        """As in PySpark, it is `sample=False` that gives the sample's variance, which divides by n - 1."""
        variance = self.variance() if sample else self.sampleVariance()
        ends = {"min": self.min(), "max": self.max()}
        return {
            "count": self.n,
            "mean": self.mu,
            "sum": self.sum(),
            **ends,
            "stdev": variance**0.5,
            "variance": variance,
        }

    def __repr__(self) -> str:
        return f"(count: {self.n}, mean: {self.mu}, stdev: {self.stdev()}, max: {self.max()}, min: {self.min()})"
