"""Training data as NumPy blocks, cached on the executors. The algorithms send a model and get back sums."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from engine.errors import InputError
from engine.rdd.persistence import persist_decoded

if TYPE_CHECKING:
    from engine.io.tables.parsing import Columns
    from engine.rdd.rdd import RDD

CHUNK_VALUES = 50_000  # rows are worked on in chunks of about this many numbers, which fit the processor's cache
BLOCK_ROWS = 16_384


class Block(NamedTuple):
    """Some points, one in each *column* of `features`: sums and minima over points then run along memory."""

    features: np.ndarray
    label_codes: np.ndarray | None = None  # for each point, an index into label_values
    label_values: tuple[Any, ...] = ()
    comments: int = 0

    def chunks(self, model_width: int = 0) -> Iterator[slice]:
        dimensions, points = self.features.shape
        step = max(256, CHUNK_VALUES // max(dimensions, model_width))
        return (slice(start, start + step) for start in range(0, points, step))


class Summary(NamedTuple):
    points: int
    mean: np.ndarray
    scatter: np.ndarray  # each feature's sum of squared distances from the mean
    labels: Counter[Any]
    comments: int

    def merged(self, other: Summary) -> Summary:
        if not self.points or not other.points:
            return (self if self.points else other)._replace(comments=self.comments + other.comments)
        if len(self.mean) != len(other.mean):
            raise InputError(f"Some points have {len(self.mean)} features and others {len(other.mean)}.")
        points, gap = self.points + other.points, other.mean - self.mean
        scatter = self.scatter + other.scatter + gap**2 * (self.points * other.points / points)
        mean = self.mean + gap * (other.points / points)
        return Summary(points, mean, scatter, self.labels + other.labels, self.comments + other.comments)


_NOTHING = Summary(0, np.empty(0), np.empty(0), Counter(), 0)


@dataclass(frozen=True)
class Points:
    blocks: RDD
    summary: Summary

    @classmethod
    def cached(cls, blocks: RDD) -> Points:
        persist_decoded(blocks).setName("point blocks")
        summary = functools.reduce(Summary.merged, blocks.run(_summarise), _NOTHING)
        if not summary.points:
            raise InputError("There are no points to learn from.")
        if not np.isfinite(summary.scatter.sum()):
            raise InputError("The features include NaN, infinity, or numbers too large to square.")
        return cls(blocks, summary)

    @classmethod
    def from_columns(cls, columns: RDD) -> Points:
        """From an RDD of `Columns`, whose text column, if it has one, is the label."""
        return cls.cached(columns.map(_block_of_columns))

    @classmethod
    def from_records(cls, records: RDD, labelled: bool) -> Points:
        """From an RDD of vectors, or of `LabeledPoint`s."""
        return cls.cached(records.mapPartitions(partial(_blocks_of_records, labelled)))

    def total(self, sums: Callable[[Iterable[Block]], tuple[Any, ...]]) -> list[Any]:
        """One job: `sums` of each partition's blocks, added up item by item."""
        return [sum(items) for items in zip(*self.blocks.run(sums))]


def _frozen(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array


def _block_of_columns(columns: Columns) -> Block:
    features = _frozen(np.array(columns.numbers))
    if not columns.texts:
        return Block(features, comments=columns.comments)
    labels = columns.texts[0].dictionary_encode()
    return Block(features, labels.indices.to_numpy(), tuple(labels.dictionary.to_pylist()), columns.comments)


def _blocks_of_records(labelled: bool, records: Iterator[Any]) -> Iterator[Block]:
    while batch := list(islice(records, BLOCK_ROWS)):
        vectors = [point.features for point in batch] if labelled else batch
        try:
            rows = np.array([getattr(vector, "array", vector) for vector in vectors], dtype=float).reshape(
                len(batch), -1
            )
        except (ValueError, TypeError) as error:
            raise InputError(f"Every point must be a vector of numbers, all of one length: {error}") from None
        features = _frozen(np.ascontiguousarray(rows.T))
        if labelled:
            values, codes = np.unique([point.label for point in batch], return_inverse=True)
            yield Block(features, _frozen(codes), tuple(values.tolist()))
        else:
            yield Block(features)


def _summarise(blocks: Iterable[Block]) -> Summary:
    return functools.reduce(Summary.merged, map(_summary_of, blocks), _NOTHING)


@np.errstate(all="ignore")  # an overflow is reported once, from the total
def _summary_of(block: Block) -> Summary:
    if not (points := block.features.shape[1]):
        return _NOTHING._replace(comments=block.comments)
    # Measured from the first point, so that a constant feature has a scatter of exactly 0.
    offsets = block.features - block.features[:, :1]
    offsets -= (shift := offsets.mean(axis=1, keepdims=True))
    counts = () if block.label_codes is None else np.bincount(block.label_codes).tolist()
    mean, scatter = block.features[:, 0] + shift[:, 0], np.einsum("ij,ij->i", offsets, offsets)
    return Summary(points, mean, scatter, Counter(dict(zip(block.label_values, counts))), block.comments)
