"""Actions that describe an RDD in a few numbers."""

from __future__ import annotations

import functools
import heapq
import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, pairwise
from typing import TYPE_CHECKING, Any, Self

from engine.api.rdd.statcounter import StatCounter, Value
from engine.lineage.hashing import portable_hash

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

__all__ = ["BoundedFloat"]

_HASH_RANGE = 2**64


def stats(rdd: RDD) -> StatCounter:
    """The count, mean, standard deviation, largest and smallest, from one job.

    >>> sc.parallelize([150, 170]).stats()
    (count: 2, mean: 160.0, stdev: 10.0, max: 170.0, min: 150.0)
    """
    return functools.reduce(StatCounter.mergeStats, rdd.run(StatCounter), StatCounter())


def mean(rdd: RDD) -> Value:
    """The average of the records.

    >>> sc.parallelize([150, 160, 176]).mean()
    162.0
    """
    return rdd.stats().mean()


def variance(rdd: RDD) -> Value:
    """The mean squared distance from the mean."""
    return rdd.stats().variance()


def stdev(rdd: RDD) -> Value:
    """The square root of `variance`."""
    return rdd.stats().stdev()


def sampleVariance(rdd: RDD) -> Value:
    """As `variance`, dividing by n - 1."""
    return rdd.stats().sampleVariance()


def sampleStdev(rdd: RDD) -> Value:
    """The square root of `sampleVariance`."""
    return rdd.stats().sampleStdev()


def histogram(rdd: RDD, buckets: int | Sequence[Any]) -> tuple[Sequence[Any], list[int]]:
    """The edges, and the count between each two. Given a number, it makes that many buckets of equal width.

    A bucket includes its lower edge, and the last also its upper. None and NaN are left out.

    >>> sc.parallelize([4, 17, 18, 40, 71]).histogram([0, 18, 65, 120])
    ([0, 18, 65, 120], [2, 2, 1])
    """
    present = rdd.filter(_is_present)
    edges = _even_edges(present, buckets) if isinstance(buckets, int) else _checked_edges(buckets)
    totals = [0] * (len(edges) - 1)
    for counts in present.run(partial(_count_by_bucket, edges)):
        totals = [total + count for total, count in zip(totals, counts)]
    return edges, totals


def _is_present(value: object) -> bool:
    return value is not None and value == value  # only NaN differs from itself


def _checked_edges(edges: Sequence[Any]) -> Sequence[Any]:
    if not isinstance(edges, list | tuple):
        raise TypeError("buckets should be a list or a tuple of edges, or a number")
    if len(edges) < 2 or not all(map(_is_present, edges)) or any(low >= high for low, high in pairwise(edges)):
        raise ValueError("buckets should be two or more values in rising order, with no repeat, None or NaN")
    return edges


def _even_edges(rdd: RDD, count: int) -> Sequence[Any]:
    """The edges of `count` buckets of equal width, from the smallest record to the largest. It runs a job."""
    if count < 1:
        raise ValueError("The number of buckets must be at least 1")
    extremes = list(chain.from_iterable(rdd.run(_extremes)))
    if not extremes:
        raise ValueError("Can not make buckets for an empty RDD")
    lowest, highest = min(extremes), max(extremes)
    if lowest == highest or count == 1:
        return [lowest, highest]
    width = (highest - lowest) / count
    if not math.isfinite(width):
        raise ValueError("Can not make buckets for infinite values")
    if int(width) * count == highest - lowest:  # whole numbers then get whole edges
        width = int(width)
    lower_edges = [lowest + index * width for index in range(count)]
    return [*lower_edges, highest]


def _extremes(records: Iterator[Any]) -> list[Any]:
    """A partition's smallest and largest records, or an empty list."""
    extremes: list[Any] = []
    while batch := list(islice(records, 4096)):
        batch += extremes
        extremes = [min(batch), max(batch)]
    return extremes


def _count_by_bucket(edges: Sequence[Any], records: Iterable[Any]) -> list[int]:
    counts = [0] * (len(edges) - 1)
    for record in records:
        if edges[0] <= record <= edges[-1]:
            bucket = bisect_right(edges, record, hi=len(counts)) - 1  # `hi` puts the last edge in the last bucket
            counts[bucket] += 1
    return counts


class BoundedFloat(float):
    """An estimate, with the range that it is `confidence` sure of."""

    confidence: float
    low: float
    high: float

    def __new__(cls, mean: float, confidence: float, low: float, high: float) -> Self:
        estimate = super().__new__(cls, mean)
        estimate.confidence = confidence
        estimate.low = low
        estimate.high = high
        return estimate


def countApprox(rdd: RDD, timeout: int, confidence: float = 0.95) -> int:
    """The exact count, however long that takes."""
    return rdd.count()


def sumApprox(rdd: RDD, timeout: int, confidence: float = 0.95) -> BoundedFloat:
    """The exact sum, however long that takes."""
    total = float(rdd.sum())
    return BoundedFloat(total, confidence=1.0, low=total, high=total)


def meanApprox(rdd: RDD, timeout: int, confidence: float = 0.95) -> BoundedFloat:
    """The exact mean, however long that takes."""
    average = rdd.mean()
    return BoundedFloat(average, confidence=1.0, low=average, high=average)


def countApproxDistinct(rdd: RDD, relativeSD: float = 0.05) -> int:
    """About how many different records there are, with no shuffle.

    Of n evenly spread hashes, the k-th smallest lies near k / n of the way up. Fewer than k are counted exactly.
    """
    if not relativeSD >= 0.000017:
        raise ValueError("relativeSD should be greater than 0.000017")
    k = math.ceil(1 / relativeSD**2) + 2
    hashes_by_partition = rdd.run(partial(_smallest_hashes, k))
    smallest = heapq.nsmallest(k, set(chain.from_iterable(hashes_by_partition)))
    if len(smallest) < k:
        return len(smallest)
    return round((k - 1) * _HASH_RANGE / smallest[-1])


def _smallest_hashes(size: int, records: Iterator[Any]) -> list[int]:
    hashes = map(_spread_hash, records)
    smallest: list[int] = []
    while batch := set(islice(hashes, max(size, 65_536))):
        smallest = heapq.nsmallest(size, batch.union(smallest))
    return smallest


def _spread_hash(record: object) -> int:
    """A hash that is spread evenly. Python hashes a whole number to itself, so the hash is hashed again as bytes."""
    return hash(portable_hash(record).to_bytes(8, "little", signed=True)) % _HASH_RANGE
