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

from engine.api.rdd.statcounter import StatCounter
from engine.lineage.hashing import portable_hash

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD

__all__ = ["BoundedFloat"]

_WORD = 2**64


def stats(rdd: RDD) -> StatCounter:
    """The count, mean, standard deviation, largest and smallest, from one job."""
    return functools.reduce(StatCounter.mergeStats, rdd.run(StatCounter), StatCounter())


def mean(rdd: RDD) -> Any:
    """The average of the records."""
    return rdd.stats().mean()


def variance(rdd: RDD) -> Any:
    """The mean squared distance from the mean."""
    return rdd.stats().variance()


def stdev(rdd: RDD) -> Any:
    """The square root of `variance`."""
    return rdd.stats().stdev()


def sampleVariance(rdd: RDD) -> Any:
    """As `variance`, dividing by n - 1."""
    return rdd.stats().sampleVariance()


def sampleStdev(rdd: RDD) -> Any:
    """The square root of `sampleVariance`."""
    return rdd.stats().sampleStdev()


def histogram(rdd: RDD, buckets: int | Sequence[Any]) -> tuple[Sequence[Any], list[int]]:
    """The edges, and the count between each two. Given a number, it makes that many buckets of equal width.

    A bucket includes its lower edge, and the last also its upper. None and NaN are left out.
    """
    present = rdd.filter(_is_present)
    if isinstance(buckets, int):
        edges = _even_edges(present, buckets)
    elif not isinstance(buckets, list | tuple):
        raise TypeError("buckets should be a list or a tuple of edges, or a number")
    elif len(edges := buckets) < 2 or not all(map(_is_present, edges)) or any(a >= b for a, b in pairwise(edges)):
        raise ValueError("buckets should be two or more values in rising order, with no repeat, None or NaN")
    return edges, [sum(counts) for counts in zip([0] * (len(edges) - 1), *present.run(partial(_tally, edges)))]


def _is_present(value: Any) -> bool:
    return value is not None and value == value


def _even_edges(rdd: RDD, count: int) -> Sequence[Any]:
    if count < 1:
        raise ValueError("The number of buckets must be at least 1")
    if not (ends := list(chain.from_iterable(rdd.run(_ends)))):
        raise ValueError("Can not make buckets for an empty RDD")
    lowest, highest = min(ends), max(ends)
    if lowest == highest or count == 1:
        return [lowest, highest]
    if not math.isfinite(width := (highest - lowest) / count):
        raise ValueError("Can not make buckets for infinite values")
    width = int(width) if int(width) * count == highest - lowest else width
    return [*(lowest + index * width for index in range(count)), highest]


def _ends(records: Iterator[Any]) -> list[Any]:
    ends: list[Any] = []
    while batch := list(islice(records, 4096)):
        ends = [min(batch + ends), max(batch + ends)]
    return ends


def _tally(edges: Sequence[Any], records: Iterable[Any]) -> list[int]:
    counts = [0] * (len(edges) - 1)
    for record in records:
        if edges[0] <= record <= edges[-1]:
            counts[bisect_right(edges, record, hi=len(counts)) - 1] += 1
    return counts


class BoundedFloat(float):
    """An estimate, with the range that it is `confidence` sure of."""

    confidence: float
    low: float
    high: float

    def __new__(cls, mean: float, confidence: float, low: float, high: float) -> Self:
        estimate = super().__new__(cls, mean)
        estimate.confidence, estimate.low, estimate.high = confidence, low, high
        return estimate


def countApprox(rdd: RDD, timeout: int, confidence: float = 0.95) -> int:
    """The exact count, however long that takes."""
    return rdd.count()


def sumApprox(rdd: RDD, timeout: int, confidence: float = 0.95) -> BoundedFloat:
    """The exact sum, however long that takes."""
    return BoundedFloat(total := float(rdd.sum()), 1.0, total, total)


def meanApprox(rdd: RDD, timeout: int, confidence: float = 0.95) -> BoundedFloat:
    """The exact mean, however long that takes."""
    return BoundedFloat(average := rdd.mean(), 1.0, average, average)


def countApproxDistinct(rdd: RDD, relativeSD: float = 0.05) -> int:
    """About how many different records there are, with no shuffle.

    Of n evenly spread hashes, the k-th smallest lies near k / n of the way up. Fewer than k are counted exactly.
    """
    if not relativeSD >= 0.000017:
        raise ValueError("relativeSD should be greater than 0.000017")
    size = math.ceil(1 / relativeSD**2) + 2
    smallest = heapq.nsmallest(size, set().union(*rdd.run(partial(_smallest_hashes, size))))
    return len(smallest) if len(smallest) < size else round((size - 1) * _WORD / smallest[-1])


def _smallest_hashes(size: int, records: Iterator[Any]) -> list[int]:
    hashes, smallest = map(_spread_hash, records), list[int]()
    while batch := set(islice(hashes, max(size, 65_536))):
        smallest = heapq.nsmallest(size, batch.union(smallest))
    return smallest


def _spread_hash(record: Any) -> int:
    """Python hashes a whole number to itself, but hashes bytes evenly."""
    return hash(portable_hash(record).to_bytes(8, "little", signed=True)) % _WORD
