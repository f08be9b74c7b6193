"""Training data: blocks of points that are cached on the executors, with a summary of them on the driver."""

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
from mllib.algorithms.blocks import Block, Features, Labels, blocks_of_records, is_sparse

if TYPE_CHECKING:
    from engine.api.rdd.rdd import RDD


class Summary(NamedTuple):
    """The count, mean and spread of some points. The summaries of two sets merge into that of their union."""

    points: int
    mean: np.ndarray
    scatter: np.ndarray  # for each feature, Σ weight · (x - mean)²
    labels: Counter[Any]  # the weight of each class
    weight: float = 0  # Σ weight
    squared_weight: float = 0  # Σ weight²

    @property
    def degrees_of_freedom(self) -> float:
        """The degrees of freedom: one less than the number of points or, with weights, Σw - Σw² / Σw."""
        if self.points <= 1:
            return 1
        return self.weight - self.squared_weight / self.weight

    @property
    def variance(self) -> np.ndarray:
        """Each feature's unbiased variance."""
        return self.scatter / self.degrees_of_freedom

    def merged(self, other: Summary) -> Summary:
        """The scatters add up, with a term for the gap between the means. No large sums of squares are subtracted."""
        if not self.points:
            return other
        if not other.points:
            return self
        if len(self.mean) != len(other.mean):
            raise InputError(f"Some points have {len(self.mean)} features and others {len(other.mean)}.")
        weight = self.weight + other.weight
        gap = other.mean - self.mean
        return Summary(
            points=self.points + other.points,
            mean=self.mean + gap * (other.weight / weight),
            scatter=self.scatter + other.scatter + gap**2 * (self.weight * other.weight / weight),
            labels=self.labels + other.labels,
            weight=weight,
            squared_weight=self.squared_weight + other.squared_weight,
        )


NOTHING = Summary(0, np.empty(0), np.empty(0), Counter())  # the summary of no points


@dataclass(frozen=True)
class Points:
    """An RDD of `Block`s, and its summary. As a context manager, it frees the cached blocks at the end."""

    blocks: RDD
    summary: Summary

    @classmethod
    def cached(cls, blocks: RDD) -> Points:
        """Cache the blocks, and check that there is something in them to learn from."""
        points = cls.of(persist_decoded(blocks).setName("point blocks"))
        require(points.summary.points, "There are no points to learn from.")
        is_finite = np.isfinite(points.summary.scatter.sum())
        require(is_finite, "The features include NaN, infinity, or numbers too large to square.")
        return points

    @classmethod
    def of(cls, blocks: RDD) -> Points:
        """One job, which summarises the blocks and caches nothing."""
        return cls(blocks, functools.reduce(Summary.merged, blocks.run(summarise), NOTHING))

    @classmethod
    def from_records(cls, records: RDD, labels: Labels = None) -> Points:
        """Cached points, from an RDD of vectors or, with labels, of `LabeledPoint`s."""
        return cls.cached(as_blocks(records, labels))

    @property
    def dimensions(self) -> int:
        """The number of features."""
        return len(self.summary.mean)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.blocks.unpersist()

    def gather(self, function: Callable[[int, Iterable[Block]], Iterable[Any]]) -> list[Any]:
        """One job: the items of `function(partition, blocks)`, in one list."""
        return self.blocks.mapPartitionsWithIndex(function).collect()

    def total(self, sums: Callable[[Iterable[Block]], tuple[Any, ...]]) -> list[Any]:
        """One job: `sums(blocks)` gives a tuple for each partition, and the tuples are added item by item."""
        return [sum(items) for items in zip(*self.blocks.run(sums))]

    def sample(self, count: int, seed: int) -> list[Block]:
        """One job: about `count` points at random, or all of them if there are no more."""
        return self.gather(partial(_sampled, count / self.summary.points, seed))


class LocalPoints(Points):
    """Points whose blocks are a list in this process, so that one task can run a whole algorithm on a sample."""

    def __init__(self, blocks: list[Block]) -> None:
        super().__init__(blocks, summarise(blocks))  # type: ignore[arg-type]

    def gather(self, function: Callable[[int, Any], Iterable[Any]]) -> list[Any]:
        return list(function(0, self.blocks))

    def total(self, sums: Callable[[Any], tuple[Any, ...]]) -> list[Any]:
        return list(sums(self.blocks))


def as_blocks(records: RDD, labels: Labels = None) -> RDD:
    """An RDD of `Block`s, from one of vectors or, with labels, of `LabeledPoint`s."""
    if not hasattr(records, "mapPartitions"):
        raise TypeError(f"The data must be an RDD, not a {type(records).__name__}. sc.parallelize() makes one.")
    return records.mapPartitions(partial(blocks_of_records, labels))


def _sampled(share: float, seed: int, partition: int, blocks: Iterable[Block]) -> Iterable[Block]:
    generator = np.random.default_rng([seed, partition])
    return (block.sampled(share, generator) for block in blocks)


def summarise(blocks: Iterable[Block]) -> Summary:
    return functools.reduce(Summary.merged, map(_summary_of, blocks), NOTHING)


@np.errstate(all="ignore")  # an overflow is reported once, from the total
def _summary_of(block: Block) -> Summary:
    if not block.size:
        return NOTHING
    weights = block.point_weights()
    total_weight = float(weights.sum())
    if is_sparse(block.features):
        mean, scatter = _sparse_mean_and_scatter(block.features, weights, total_weight)
    else:
        mean, scatter = _dense_mean_and_scatter(block.features, weights, total_weight)
    return Summary(block.size, mean, scatter, _class_weights(block), total_weight, float(weights @ weights))


def _dense_mean_and_scatter(
    features: np.ndarray, weights: np.ndarray, total_weight: float
) -> tuple[np.ndarray, np.ndarray]:
    """Values are measured from the first point, so that a constant feature has a scatter of exactly 0."""
    offsets = features - features[:, :1]
    mean_offset = offsets @ weights / total_weight
    offsets -= mean_offset[:, None]
    return features[:, 0] + mean_offset, np.square(offsets, out=offsets) @ weights


def _sparse_mean_and_scatter(
    features: Features, weights: np.ndarray, total_weight: float
) -> tuple[np.ndarray, np.ndarray]:
    """The same, from the stored values and the weight of the zeros that each feature leaves out."""
    dimensions, point_count = features.shape
    first_point = features[:, :1].toarray()[:, 0]
    feature_of = features.indices  # for each stored value
    weight_of = np.repeat(weights, np.diff(features.indptr))

    def sum_by_feature(amounts: np.ndarray) -> np.ndarray:
        return np.bincount(feature_of, amounts, dimensions)

    has_zeros = np.bincount(feature_of, minlength=dimensions) < point_count
    weight_of_zeros = np.where(has_zeros, total_weight - sum_by_feature(weight_of), 0)
    stored_offsets = sum_by_feature(weight_of * (features.data - first_point[feature_of]))
    mean = first_point + (stored_offsets - weight_of_zeros * first_point) / total_weight
    stored_scatter = sum_by_feature(weight_of * (features.data - mean[feature_of]) ** 2)
    return mean, stored_scatter + weight_of_zeros * mean**2


def _class_weights(block: Block) -> Counter[Any]:
    """The weight of each class that has any."""
    if block.labels is None or not block.label_values:
        return Counter()
    weights = np.bincount(block.labels, block.weights).tolist()
    return Counter({label: weight for label, weight in zip(block.label_values, weights) if weight > 0})
