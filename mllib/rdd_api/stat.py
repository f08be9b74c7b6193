"""Statistics and hypothesis tests."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.api.rdd.rdd import RDD
from engine.core.errors import require
from mllib.algorithms import decomposition, statistics
from mllib.algorithms.blocks import Block
from mllib.algorithms.points import Points, as_blocks
from mllib.linalg.matrices import Matrix
from mllib.linalg.vectors import VectorLike, as_vector

__all__ = [
    "ChiSqTestResult",
    "KernelDensity",
    "KolmogorovSmirnovTestResult",
    "MultivariateStatisticalSummary",
    "Statistics",
]

# The null hypotheses of the χ² tests, in the words that Spark prints
FITS = "observed follows the same distribution as expected."
INDEPENDENT = "the occurrence of the outcomes is statistically independent."


class MultivariateStatisticalSummary:
    """The statistics of each column of some vectors, from `Statistics.colStats`."""

    def __init__(self, found: statistics.ColumnStatistics) -> None:
        self._found = found

    def count(self) -> int:
        """The number of vectors."""
        return self._found.summary.points

    def mean(self) -> np.ndarray:
        """Each column's mean."""
        return self._found.summary.mean

    def variance(self) -> np.ndarray:
        """Each column's sample variance, Σ (x - mean)² / (n - 1)."""
        return self._found.summary.variance

    def min(self) -> np.ndarray:
        """Each column's lowest value."""
        return self._found.lowest

    def max(self) -> np.ndarray:
        """Each column's highest value."""
        return self._found.highest

    def numNonzeros(self) -> np.ndarray:
        """How many of each column's values are not 0."""
        nonzeros, _, _ = self._found.sums
        return nonzeros

    def normL1(self) -> np.ndarray:
        """Each column's Σ|x|."""
        _, magnitudes, _ = self._found.sums
        return magnitudes

    def normL2(self) -> np.ndarray:
        """Each column's √Σx²."""
        _, _, squares = self._found.sums
        return np.sqrt(squares)


@dataclass(repr=False)
class TestResult:
    """The outcome of a hypothesis test. `pValue` is the chance of so extreme a statistic under the null hypothesis."""

    statistic: float
    degreesOfFreedom: int
    pValue: float
    nullHypothesis: str
    heading = ""

    def _strength_of_evidence(self) -> str:
        if self.pValue <= 0.01:
            return "Very strong"
        if self.pValue <= 0.05:
            return "Strong"
        if self.pValue <= 0.1:
            return "Low"
        return "No"

    def __str__(self) -> str:
        return (
            f"{self.heading}\n"
            f"degrees of freedom = {self.degreesOfFreedom} \n"
            f"statistic = {self.statistic} \n"
            f"pValue = {self.pValue} \n"
            f"{self._strength_of_evidence()} presumption against null hypothesis: {self.nullHypothesis}."
        )


class ChiSqTestResult(TestResult):
    """The outcome of Pearson's χ² test."""

    method = "pearson"
    heading = "Chi squared test summary:\nmethod: pearson"


class KolmogorovSmirnovTestResult(TestResult):
    """The outcome of the Kolmogorov-Smirnov test."""

    heading = "Kolmogorov-Smirnov test summary:"


class Statistics:
    """Summaries, correlations and hypothesis tests."""

    @staticmethod
    def colStats(rdd: RDD) -> MultivariateStatisticalSummary:
        """The statistics of each column of an RDD of vectors.

        >>> summary = Statistics.colStats(sc.parallelize([[1, 10], [3, 50]]))
        >>> summary.mean().tolist(), summary.max().tolist()
        ([2.0, 30.0], [3.0, 50.0])
        """
        return MultivariateStatisticalSummary(statistics.of_columns(as_blocks(rdd)))

    @staticmethod
    def corr(x: RDD, y: RDD | None = None, method: str | None = None) -> float | np.ndarray:
        """The correlation of two RDDs of numbers, or a matrix of those between the columns of one RDD of vectors.

        `method` is "pearson", the default, or "spearman", which is Pearson's correlation of the values' ranks.

        >>> round(Statistics.corr(sc.parallelize([1, 2, 3]), sc.parallelize([30, 20, 10])), 6)
        -1.0
        """
        if isinstance(y, str):
            raise TypeError("Use 'method=' to specify method name.")
        require(method in (None, "pearson", "spearman"), f"method must be 'pearson' or 'spearman', not {method!r}.")
        rows = x if y is None else x.zip(y)
        if method == "spearman":
            rows = statistics.ranked(rows)
        correlations = decomposition.correlation(Points.of(as_blocks(rows)))
        return correlations if y is None else float(correlations[0, 1])

    @staticmethod
    def chiSqTest(
        observed: RDD | Matrix | VectorLike, expected: VectorLike | None = None
    ) -> ChiSqTestResult | list[ChiSqTestResult]:
        """Pearson's χ² test. What it tests depends on `observed`:

        - a vector of counts: whether they fit the `expected` proportions, or else equal ones;
        - a matrix of counts: whether its rows and columns are independent;
        - an RDD of `LabeledPoint`s: whether each feature is independent of the label, with a result for each.
        """
        if isinstance(observed, RDD | Matrix):
            require(expected is None, "Only a vector of counts is compared with expected ones.")
        if isinstance(observed, Matrix):
            return ChiSqTestResult(*statistics.independence(observed.toArray()), INDEPENDENT)
        if isinstance(observed, RDD):
            with Points.from_records(observed, "classes") as points:
                return [ChiSqTestResult(*test, INDEPENDENT) for test in statistics.each_feature_against_label(points)]
        counts = as_vector(observed).toArray()
        proportions = np.ones(len(counts)) if expected is None else as_vector(expected).toArray()
        require(len(proportions) == len(counts), "observed and expected must have the same length.")
        scale = counts.sum() / (proportions.sum() or 1)
        return ChiSqTestResult(*statistics.chi_squared(counts, proportions * scale, freedom=len(counts) - 1), FITS)

    @staticmethod
    def kolmogorovSmirnovTest(data: RDD, distName: str = "norm", *params: float) -> KolmogorovSmirnovTestResult:
        """Test whether an RDD of numbers is normal, with the mean and standard deviation that follow, or 0 and 1.

        The statistic is the largest gap between the sample's cumulative distribution and the normal one.
        """
        from scipy.stats import kstwo  # slow to import

        require(distName == "norm", f"The only distribution is 'norm', not {distName!r}.")
        require(len(params) in (0, 2), "Give both a mean and a standard deviation, or neither.")
        mean, deviation = params or (0, 1)
        count = data.count()

        def gap_at(value_and_rank: tuple[float, int]) -> float:
            """The sample's distribution steps from rank / count to (rank + 1) / count at this value."""
            value, rank = value_and_rank
            normal_share = math.erfc((mean - value) / deviation / math.sqrt(2)) / 2
            return max(normal_share - rank / count, (rank + 1) / count - normal_share)

        statistic = data.sortBy(float).zipWithIndex().map(gap_at).max()
        p_value = float(kstwo.sf(statistic, count))
        return KolmogorovSmirnovTestResult(statistic, 0, p_value, "Sample follows theoretical distribution")


class KernelDensity:
    """Estimates a probability density, as the mean of a normal curve around each number of a sample."""

    def __init__(self) -> None:
        self._bandwidth = 1.0
        self._sample: RDD | None = None

    def setBandwidth(self, bandwidth: float) -> None:
        """Set the standard deviation of each curve. It is 1 at first."""
        require(bandwidth > 0, f"The bandwidth must be above 0, but is {bandwidth}.")
        self._bandwidth = bandwidth

    def setSample(self, sample: RDD) -> None:
        """Set the RDD of numbers whose density is estimated."""
        self._sample = sample

    def estimate(self, points: Iterable[float]) -> np.ndarray:
        """The density at each of those points."""
        if not isinstance(self._sample, RDD):
            raise TypeError("Give setSample an RDD of numbers first.")
        blocks = as_blocks(self._sample.map(lambda value: [value]))
        *sums, count = blocks.map(partial(_kernel_sums, list(points), self._bandwidth)).reduce(np.add)
        return np.array(sums) / (count * self._bandwidth * math.sqrt(2 * math.pi))


def _kernel_sums(points: list[float], bandwidth: float, sample: Block) -> list[float]:
    """For each point, Σ e^(-z²/2), where z is a sampled number's distance in bandwidths; and last the sample's size."""
    sums = []
    for point in points:
        z = (sample.features - point) / bandwidth
        sums.append(np.exp(-(z**2) / 2).sum())
    return [*sums, sample.size]
