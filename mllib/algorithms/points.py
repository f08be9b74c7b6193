"""Training data: blocks cached on the executors, and what one pass found out about them."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from engine.api.rdd.persistence import persist_decoded
from engine.core.errors import InputError, require
from mllib.algorithms.blocks import Block, Labels, blocks_of_records, is_sparse

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD


class Summary(NamedTuple):
    points: int
    mean: np.ndarray
    scatter: np.ndarray  # each feature's sum of squared distances from the mean
    labels: Counter[Any]  # each one's weight
    weight: float = 0
    squared_weight: float = 0

    @property
    def freedom(self) -> float:
        """One less than the number of points or, with weights, what keeps the variance unbiased."""
        return self.weight - self.squared_weight / self.weight if self.points > 1 else 1

    @property
    def variance(self) -> np.ndarray:
        return self.scatter / self.freedom

    def merged(self, other: Summary) -> Summary:
        if not self.points or not other.points:
            return self if self.points else other
        if len(self.mean) != len(other.mean):
            raise InputError(f"Some points have {len(self.mean)} features and others {len(other.mean)}.")
        weight, gap = self.weight + other.weight, other.mean - self.mean
        return Summary(
            self.points + other.points,
            self.mean + gap * (other.weight / weight),
            self.scatter + other.scatter + gap**2 * (self.weight * other.weight / weight),
            self.labels + other.labels,
            weight,
            self.squared_weight + other.squared_weight,
        )


NOTHING = Summary(0, np.empty(0), np.empty(0), Counter())


@dataclass(frozen=True)
class Points:
    """As a context manager, it frees its blocks at the end."""

    blocks: RDD
    summary: Summary

    @classmethod
    def cached(cls, blocks: RDD) -> Points:
        points = cls.of(persist_decoded(blocks).setName("point blocks"))
        require(points.summary.points, "There are no points to learn from.")
        is_finite = np.isfinite(points.summary.scatter.sum())
        require(is_finite, "The features include NaN, infinity, or numbers too large to square.")
        return points

    @classmethod
    def of(cls, blocks: RDD) -> Points:
        return cls(blocks, functools.reduce(Summary.merged, blocks.run(summarise), NOTHING))

    @classmethod
    def from_records(cls, records: RDD, labels: Labels = None) -> Points:
        return cls.cached(as_blocks(records, labels))

    @property
    def dimensions(self) -> int:
        return len(self.summary.mean)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.blocks.unpersist()

    def gather(self, function: Callable[[int, Iterable[Block]], Iterable[Any]]) -> list[Any]:
        """One job: the items of `function(partition, blocks)`, in one list."""
        return self.blocks.mapPartitionsWithIndex(function).collect()

    def total(self, sums: Callable[[Iterable[Block]], tuple[Any, ...]]) -> list[Any]:
        """One job: `sums` of each partition's blocks, added up item by item."""
        return [sum(items) for items in zip(*self.blocks.run(sums))]

    def sample(self, count: int, seed: int) -> list[Block]:
        """About so many points, or all if there are no more."""
        return self.gather(partial(_sampled, count / self.summary.points, seed))


class PointsInHand(Points):
    """A few blocks in this process, so that one task can run a whole algorithm on a sample."""

    def __init__(self, blocks: list[Block]) -> None:
        super().__init__(blocks, summarise(blocks))  # type: ignore[arg-type]

    def gather(self, function: Callable[[int, Any], Iterable[Any]]) -> list[Any]:
        return list(function(0, self.blocks))

    def total(self, sums: Callable[[Any], tuple[Any, ...]]) -> list[Any]:
        return list(sums(self.blocks))


def as_blocks(records: RDD, labels: Labels = None) -> RDD:
    if not hasattr(records, "mapPartitions"):
        raise TypeError(f"The data must be an RDD, not a {type(records).__name__}. sc.parallelize() makes one.")
    return records.mapPartitions(partial(blocks_of_records, labels))


def _sampled(share: float, seed: int, partition: int, blocks: Iterable[Block]) -> Iterable[Block]:
    generator = np.random.default_rng([seed, partition])
    return (block.part(np.flatnonzero(generator.random(block.size) < share)) for block in blocks)


def summarise(blocks: Iterable[Block]) -> Summary:
    return functools.reduce(Summary.merged, map(_summary_of, blocks), NOTHING)


@np.errstate(all="ignore")  # an overflow is reported once, from the total
def _summary_of(block: Block) -> Summary:
    if not block.size:
        return NOTHING
    # Measured from the first point, so that a constant feature has a scatter of exactly 0.
    features, weights = block.features, block.weights_of()
    total = float(weights.sum())
    if is_sparse(features):
        first, rows = features[:, :1].toarray()[:, 0], features.indices
        each, size = np.repeat(weights, np.diff(features.indptr)), len(first)
        zeros = np.where(np.bincount(rows, minlength=size) < block.size, total - np.bincount(rows, each, size), 0)
        mean = first + (np.bincount(rows, each * (features.data - first[rows]), size) - zeros * first) / total
        scatter = np.bincount(rows, each * (features.data - mean[rows]) ** 2, size) + zeros * mean**2
    else:
        offsets = features - features[:, :1]
        offsets -= (shift := offsets @ weights / total)[:, None]
        mean, scatter = features[:, 0] + shift, np.square(offsets, out=offsets) @ weights
    counts = (
        np.bincount(block.labels, block.weights).tolist() if block.labels is not None and block.label_values else ()
    )
    labels = +Counter(dict(zip(block.label_values, counts)))
    return Summary(block.size, mean, scatter, labels, total, float(weights @ weights))
