"""Statistics and hypothesis tests."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.api.rdd.rdd import RDD
from engine.core.errors import require
from mllib.algorithms import decomposition, statistics
from mllib.algorithms.points import Points, as_blocks
from mllib.linalg.matrices import Matrix
from mllib.linalg.vectors import as_vector

__all__ = [
    "ChiSqTestResult",
    "KernelDensity",
    "KolmogorovSmirnovTestResult",
    "MultivariateStatisticalSummary",
    "Statistics",
]

FITS = "observed follows the same distribution as expected."
INDEPENDENT = "the occurrence of the outcomes is statistically independent."


class MultivariateStatisticalSummary:
    def __init__(self, found: statistics.ColumnStatistics) -> None:
        self._found = found

    def count(self) -> int:
        return self._found.summary.points

    def mean(self) -> np.ndarray:
        return self._found.summary.mean

    def variance(self) -> np.ndarray:
        return self._found.summary.variance

    def min(self) -> np.ndarray:
        return self._found.lowest

    def max(self) -> np.ndarray:
        return self._found.highest

    def numNonzeros(self) -> np.ndarray:
        return self._found.sums[0]

    def normL1(self) -> np.ndarray:
        return self._found.sums[1]

    def normL2(self) -> np.ndarray:
        return np.sqrt(self._found.sums[2])


@dataclass(repr=False)
class TestResult:
    statistic: float
    degreesOfFreedom: int
    pValue: float
    nullHypothesis: str
    heading = ""

    def __str__(self) -> str:
        levels = {"Very strong": 0.01, "Strong": 0.05, "Low": 0.1}
        strength = next((word for word, level in levels.items() if self.pValue <= level), "No")
        figures = (
            f"degrees of freedom = {self.degreesOfFreedom} \nstatistic = {self.statistic} \npValue = {self.pValue} "
        )
        return f"{self.heading}\n{figures}\n{strength} presumption against null hypothesis: {self.nullHypothesis}."


class ChiSqTestResult(TestResult):
    method, heading = "pearson", "Chi squared test summary:\nmethod: pearson"


class KolmogorovSmirnovTestResult(TestResult):
    heading = "Kolmogorov-Smirnov test summary:"


class Statistics:
    @staticmethod
    def colStats(rdd: RDD) -> MultivariateStatisticalSummary:
        return MultivariateStatisticalSummary(statistics.of_columns(as_blocks(rdd)))

    @staticmethod
    def corr(x: RDD, y: RDD | None = None, method: str | None = None) -> Any:
        """Between two RDDs of numbers, or as a matrix between the columns of one RDD of vectors."""
        if isinstance(y, str):
            raise TypeError("Use 'method=' to specify method name.")
        require(method in (None, "pearson", "spearman"), f"method must be 'pearson' or 'spearman', not {method!r}.")
        rows = x if y is None else x.zip(y)
        points = Points.of(as_blocks(statistics.ranked(rows) if method == "spearman" else rows))
        table = decomposition.correlation(points)
        return table if y is None else float(table[0, 1])

    @staticmethod
    def chiSqTest(observed: Any, expected: Any = None) -> Any:
        """A vector of counts against the expected ones, or even ones; a table for independence; or each feature of
        an RDD of `LabeledPoint`s for independence from the label.
        """
        if isinstance(observed, RDD | Matrix):
            require(expected is None, "Only a vector of counts is compared with expected ones.")
            if isinstance(observed, Matrix):
                return ChiSqTestResult(*statistics.independence(observed.toArray()), INDEPENDENT)
            with Points.from_records(observed, "classes") as points:
                return [ChiSqTestResult(*test, INDEPENDENT) for test in statistics.each_feature_against_label(points)]
        counts = as_vector(observed).toArray()
        shares = np.ones(len(counts)) if expected is None else as_vector(expected).toArray()
        require(len(shares) == len(counts), "observed and expected must have the same length.")
        scale = counts.sum() / (shares.sum() or 1)
        return ChiSqTestResult(*statistics.chi_squared(counts, shares * scale, len(counts) - 1), FITS)

    @staticmethod
    def kolmogorovSmirnovTest(data: RDD, distName: str = "norm", *params: float) -> KolmogorovSmirnovTestResult:
        """Against a normal distribution, whose mean and standard deviation may follow."""
        from scipy.stats import kstwo

        require(distName == "norm", f"The only distribution is 'norm', not {distName!r}.")
        require(len(params) in (0, 2), "Give both a mean and a standard deviation, or neither.")
        (mean, deviation), count = params or (0, 1), data.count()

        def gap(pair: tuple[float, int]) -> float:
            below = math.erfc((mean - pair[0]) / deviation / math.sqrt(2)) / 2
            return max(below - pair[1] / count, (pair[1] + 1) / count - below)

        largest = data.sortBy(float).zipWithIndex().map(gap).max()
        p = float(kstwo.sf(largest, count))
        return KolmogorovSmirnovTestResult(largest, 0, p, "Sample follows theoretical distribution")


class KernelDensity:
    """A density, as the mean of a normal curve around each number of a sample."""

    def __init__(self) -> None:
        self._bandwidth, self._sample = 1.0, None

    def setBandwidth(self, bandwidth: float) -> None:
        require(bandwidth > 0, f"The bandwidth must be above 0, but is {bandwidth}.")
        self._bandwidth = bandwidth

    def setSample(self, sample: Any) -> None:
        self._sample = sample

    def estimate(self, points: Iterable[float]) -> np.ndarray:
        if not isinstance(self._sample, RDD):
            raise TypeError("Give setSample an RDD of numbers first.")
        places, width = list(points), self._bandwidth
        blocks = as_blocks(self._sample.map(lambda value: [value]))
        *sums, count = blocks.map(
            lambda block: [*(np.exp(-(((block.features - x) / width) ** 2) / 2).sum() for x in places), block.size]
        ).reduce(np.add)
        return np.array(sums) / (count * width * math.sqrt(2 * math.pi))
