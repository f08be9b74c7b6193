"""Points as array blocks, dense or sparse, with one point in each *column*: sums over points then run along memory."""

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
BLOCK_ROWS, BLOCK_VALUES = 16_384, 2_000_000

Features = Any  # a NumPy array, or a SciPy `csc_array`
Labels = Literal["classes", "numbers"] | None
Classes = Mapping[Any, Any]  # each label's class


class Block(NamedTuple):
    features: Features
    labels: np.ndarray | None = None  # for each point a number or, with classes, an index into `label_values`
    label_values: tuple[Any, ...] = ()
    held_out: bool = False
    weights: np.ndarray | None = None  # how much each point counts, if not all alike

    @property
    def size(self) -> int:
        return self.features.shape[1]

    def chunks(self, model_width: int = 0) -> Iterator[tuple[Features, slice]]:
        if is_sparse(self.features):  # cutting would copy it
            step = BLOCK_VALUES // max(1, model_width)
        else:
            step = max(256, CHUNK_VALUES // max(1, len(self.features), model_width))
        for start in range(0, self.size, step):
            span = slice(start, start + step)
            yield self.features if step >= self.size else self.features[:, span], span

    def targets(self, classes: Classes | None = None) -> np.ndarray:
        assert self.labels is not None
        if not self.label_values:
            return self.labels
        return np.array([classes[value] if classes else value for value in self.label_values]).take(self.labels)

    def part(self, chosen: np.ndarray) -> Block:
        labels = None if self.labels is None else self.labels[chosen]
        features = self.features[:, chosen] if is_sparse(self.features) else self.features.take(chosen, axis=1)
        weights = None if self.weights is None else self.weights[chosen]
        return self._replace(features=features, labels=labels, weights=weights)

    def weights_of(self) -> np.ndarray:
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
    """The text column, if there is one, is the label."""
    features = np.array(columns.numbers)
    if not columns.texts:
        return Block(features)
    labels = columns.texts[0].dictionary_encode()
    return Block(features, labels.indices.to_numpy(), tuple(labels.dictionary.to_pylist()))


def blocks_of_records(labels: Labels, records: Iterator[Any]) -> Iterator[Block]:
    """From vectors or, with labels, from `LabeledPoint`s."""
    rows = 256  # until it is known how large a point is
    while batch := list(islice(records, rows)):
        if labels and not all(hasattr(point, "label") for point in batch):
            raise InputError(f"The data must be an RDD of LabeledPoint, not of {type(batch[0]).__name__}.")
        features = stacked([point.features for point in batch] if labels else batch)
        rows = min(BLOCK_ROWS, max(256, BLOCK_VALUES * len(batch) // max(1, features.size)))
        yield (
            labelled(features, np.array([point.label for point in batch], float), labels) if labels else Block(features)
        )


def labelled(features: Features, numbers: np.ndarray, labels: Labels) -> Block:
    if not np.isfinite(numbers).all():
        raise InputError("A label is NaN or infinite.")
    if labels == "numbers":
        return Block(features, numbers)
    values, codes = np.unique(numbers, return_inverse=True)
    return Block(features, codes, tuple(values.tolist()))


def stacked(points: Sequence[Any]) -> Features:
    """Sparse if any of them is."""
    try:
        if set(map(type, points)) <= {list, tuple, np.ndarray, DenseVector}:
            rows = np.array([point.array if type(point) is DenseVector else point for point in points], float)
            return np.ascontiguousarray(rows.reshape(len(points), -1).T)
        vectors = list(map(as_vector, points))
    except (ValueError, TypeError) as error:
        raise InputError(f"Every point must be a vector of numbers, all of one length: {error}") from None
    if len(sizes := sorted(set(map(len, vectors)))) > 1:
        raise InputError(f"Some points have {sizes[0]} features and others {sizes[1]}.")
    if not any(isinstance(vector, SparseVector) for vector in vectors):
        return stacked(vectors)
    from scipy.sparse import csc_array

    indices, values = zip(*(vector.nonzeros() for vector in vectors))
    starts = np.cumsum([0, *map(len, values)])
    return csc_array((np.concatenate(values), np.concatenate(indices), starts), (sizes[0], len(vectors)))
