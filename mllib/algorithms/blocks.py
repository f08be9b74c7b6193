"""Points as array blocks, dense or sparse.

A block has one point in each *column*, so that a sum over the points runs along memory.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from engine.core.errors import InputError
from mllib.linalg.vectors import DenseVector, SparseVector, as_vector

if TYPE_CHECKING:
    from engine.tables.parsing import Columns

CHUNK_VALUES = 50_000  # points are worked on in chunks of about this many numbers, which fit the processor's cache
BLOCK_ROWS = 16_384  # the most points in a block
BLOCK_VALUES = 2_000_000  # about the most numbers in a block
FEWEST_ROWS = 256  # the fewest points in a block or a chunk, however large they are

Features = Any  # a NumPy array, or a SciPy `csc_array`
Labels = Literal["classes", "numbers"] | None  # what the points' labels are, if they have any
Classes = Mapping[Any, Any]  # each label's class


class Block(NamedTuple):
    """Some thousands of points, with their labels and weights if they have any."""

    features: Features  # a row for each feature, and a column for each point
    labels: np.ndarray | None = None  # for each point a number or, with classes, an index into `label_values`
    label_values: tuple[Any, ...] = ()  # the classes that this block has
    held_out: bool = False  # whether the points are kept for testing
    weights: np.ndarray | None = None  # how much each point counts, if not all alike

    @property
    def size(self) -> int:
        """The number of points."""
        return self.features.shape[1]

    def chunks(self, model_width: int = 0) -> Iterator[tuple[Features, slice]]:
        """The points in chunks that fit the processor's cache, each with its slice of the block.

        `model_width` is how many numbers the caller computes for each point.
        """
        if is_sparse(self.features):  # slicing copies a sparse array, so its chunks are large
            chunk_size = BLOCK_VALUES // max(1, model_width)
        else:
            chunk_size = max(FEWEST_ROWS, CHUNK_VALUES // max(1, len(self.features), model_width))
        for start in range(0, self.size, chunk_size):
            span = slice(start, start + chunk_size)
            points = self.features if chunk_size >= self.size else self.features[:, span]
            yield points, span

    def targets(self, classes: Classes | None = None) -> np.ndarray:
        """Each point's label or, with `classes`, the class that its label maps to."""
        assert self.labels is not None
        if not self.label_values:
            return self.labels
        values = [classes[label] for label in self.label_values] if classes else self.label_values
        return np.array(values).take(self.labels)

    def part(self, chosen: np.ndarray) -> Block:
        """A block of the points at those indices."""
        features = self.features[:, chosen] if is_sparse(self.features) else self.features.take(chosen, axis=1)
        labels = None if self.labels is None else self.labels[chosen]
        weights = None if self.weights is None else self.weights[chosen]
        return self._replace(features=features, labels=labels, weights=weights)

    def sampled(self, share: float, generator: np.random.Generator) -> Block:
        """A block that has each of these points with the probability `share`."""
        return self.part(np.flatnonzero(generator.random(self.size) < share))

    def point_weights(self) -> np.ndarray:
        """Each point's weight, which is 1 in a block that has none."""
        return np.ones(self.size) if self.weights is None else self.weights


def is_sparse(features: Features) -> bool:
    return not isinstance(features, np.ndarray)


def dense(features: Features) -> np.ndarray:
    return features.toarray() if is_sparse(features) else features


def stored_values(features: Features) -> Iterable[np.ndarray]:
    """Each feature's values, without the zeros that a sparse block leaves out."""
    if not is_sparse(features):
        return features
    rows = features.tocsr()
    return np.split(rows.data, rows.indptr[1:-1])


def squared_lengths(features: Features) -> np.ndarray:
    return (features * features).sum(axis=0)


def block_of_columns(columns: Columns) -> Block:
    """A block from a table's parsed columns. The text column, if there is one, is the label."""
    features = np.array(columns.numbers)
    if not columns.texts:
        return Block(features)
    labels = columns.texts[0].dictionary_encode()
    return Block(features, labels.indices.to_numpy(), tuple(labels.dictionary.to_pylist()))


def blocks_of_records(labels: Labels, records: Iterator[Any]) -> Iterator[Block]:
    """Blocks from vectors or, with labels, from `LabeledPoint`s."""
    block_size = FEWEST_ROWS  # until it is known how large a point is
    while batch := list(islice(records, block_size)):
        if not labels:
            block = Block(stacked(batch))
        elif all(hasattr(point, "label") for point in batch):
            features = stacked([point.features for point in batch])
            block = labelled(features, np.array([point.label for point in batch], float), labels)
        else:
            raise InputError(f"The data must be an RDD of LabeledPoint, not of {type(batch[0]).__name__}.")
        points_that_fit = BLOCK_VALUES * len(batch) // max(1, block.features.size)
        block_size = min(BLOCK_ROWS, max(FEWEST_ROWS, points_that_fit))
        yield block


def labelled(features: Features, numbers: np.ndarray, labels: Labels) -> Block:
    """A block whose labels are those numbers, taken as they are or as the names of classes."""
    if not np.isfinite(numbers).all():
        raise InputError("A label is NaN or infinite.")
    if labels == "numbers":
        return Block(features, numbers)
    values, codes = np.unique(numbers, return_inverse=True)
    return Block(features, codes, tuple(values.tolist()))


def stacked(points: Sequence[Any]) -> Features:
    """An array with a column for each point. It is sparse if any of the points is."""
    try:
        if set(map(type, points)) <= {list, tuple, np.ndarray, DenseVector}:
            rows = np.array([point.array if type(point) is DenseVector else point for point in points], float)
            return np.ascontiguousarray(rows.reshape(len(points), -1).T)
        vectors = [as_vector(point) for point in points]
    except (ValueError, TypeError) as error:
        raise InputError(f"Every point must be a vector of numbers, all of one length: {error}") from None
    sizes = sorted(set(map(len, vectors)))
    if len(sizes) > 1:
        raise InputError(f"Some points have {sizes[0]} features and others {sizes[1]}.")
    if not any(isinstance(vector, SparseVector) for vector in vectors):
        return stacked(vectors)
    from scipy.sparse import csc_array  # slow to import, and dense data never needs it

    indices, values = zip(*(vector.nonzeros() for vector in vectors))
    column_starts = np.cumsum([0, *map(len, values)])
    return csc_array((np.concatenate(values), np.concatenate(indices), column_starts), (sizes[0], len(vectors)))
