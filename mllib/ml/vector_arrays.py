"""On the executors: between an Arrow column of vectors and the arrays that the algorithms take."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from engine.core.errors import require
from engine.sql.values.layout import arrow_type, from_numpy
from mllib.algorithms.blocks import Features, dense, is_sparse
from mllib.linalg.column_type import DENSE, SPARSE, VectorUDT

VECTOR = VectorUDT()


def numbers(column: Any) -> np.ndarray:
    """NULL becomes NaN. `to_numpy` imports pandas, which takes longer than a small job, so it is the last resort."""
    array = whole(column)
    return (
        array.to_numpy(zero_copy_only=False) if array.null_count or array.type == pa.bool_() else np.from_dlpack(array)
    )


def whole(column: Any) -> pa.Array:
    if isinstance(column, pa.ChunkedArray):
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return column


def compressed_columns(*arguments: Any, **options: Any) -> Any:
    from scipy.sparse import csc_array

    return csc_array(*arguments, **options)


def sizes_of(column: Any) -> np.ndarray:
    require(not column.null_count, "A vector is NULL. Drop such rows first, or fill in what they are made from.")
    kinds, sizes, _, values = whole(column).flatten()
    found = np.diff(numbers(values.offsets))
    found[numbers(kinds) == SPARSE] = numbers(sizes.drop_null())
    return found


class VectorBatch(NamedTuple):
    """Vectors of one size. `features` is sparse if any of them is."""

    features: Features
    are_sparse: np.ndarray

    @classmethod
    def of(cls, column: Any, size: int | None = None) -> VectorBatch:
        sizes = sizes_of(column)
        size = sizes[0] if size is None else size
        other = sizes[np.argmax(sizes != size)]
        require(other == size, f"A vector has {other} values, where {size} are needed.")
        kinds, _, places, lists = whole(column).flatten()
        values, are_sparse = numbers(lists.flatten()), numbers(kinds) == SPARSE
        if not are_sparse.any():
            return cls(values.reshape(len(sizes), size).T, are_sparse)
        starts = numbers(lists.offsets) - lists.offsets[0].as_py()
        indices = np.arange(len(values), dtype=np.int32) - np.repeat(starts[:-1], np.diff(starts))
        indices[np.repeat(are_sparse, np.diff(starts))] = numbers(places.flatten())
        return cls(compressed_columns((values.copy(), indices, starts), (size, len(sizes))), are_sparse)

    @classmethod
    def all_dense(cls, features: Features) -> VectorBatch:
        return cls(dense(features), np.zeros(features.shape[1], bool))

    @classmethod
    def all_sparse(cls, features: Features) -> VectorBatch:
        return cls(compressed_columns(features), np.ones(features.shape[1], bool))

    @classmethod
    def compressed(cls, features: Features) -> VectorBatch:
        """Each vector in whichever form is smaller, by Spark's rule."""
        if is_sparse(features):
            (features := compressed_columns(features)).eliminate_zeros()
        counts = np.diff(features.indptr) if is_sparse(features) else np.count_nonzero(features, axis=0)
        return cls(features, 1.5 * (counts + 1) < features.shape[0])

    def changed(self, function: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]) -> VectorBatch:
        """Each stored value replaced by `function(value, its feature's number, its vector's number)`."""
        old, (size, count) = self.features, self.features.shape
        if not is_sparse(old):
            return self._replace(features=function(old, np.arange(size)[:, None], np.arange(count)))
        values = function(old.data, old.indices, np.repeat(np.arange(count), np.diff(old.indptr)))
        return self._replace(features=compressed_columns((values, old.indices, old.indptr), old.shape))

    def scaled(self, factors: np.ndarray) -> VectorBatch:
        return self.changed(lambda values, feature, _: values * factors[feature])

    def column(self) -> pa.Array:
        if self.are_sparse.all():
            return _sparse_column(compressed_columns(self.features))
        if not self.are_sparse.any():
            return _dense_column(dense(self.features))
        groups = [np.flatnonzero(self.are_sparse == it) for it in (True, False)]
        return _in_order([VectorBatch(self.features[:, it], self.are_sparse[it]).column() for it in groups], groups)


def _lists(starts: np.ndarray, values: np.ndarray) -> pa.Array:
    return pa.ListArray.from_arrays(from_numpy(starts.astype(np.int32)), from_numpy(np.ascontiguousarray(values)))


def equal_lists(values: pa.Array, count: int) -> pa.Array:
    return pa.ListArray.from_arrays(from_numpy(np.arange(count + 1, dtype=np.int32) * (len(values) // count)), values)


def _column(kind: int, sizes: pa.Array, indices: pa.Array, values: pa.Array) -> pa.Array:
    kinds = from_numpy(np.full(len(values), kind, np.int8))
    return pa.StructArray.from_arrays([kinds, sizes, indices, values], fields=list(arrow_type(VECTOR)))


def _dense_column(features: np.ndarray) -> pa.Array:
    size, count = features.shape
    require(features.size < 2**31, f"Vectors of {size:,} values are too large to be dense.")
    values = equal_lists(from_numpy(features.T.astype(float, copy=False).ravel()), count)
    return _column(DENSE, pa.nulls(count, pa.int32()), pa.nulls(count, pa.list_(pa.int32())), values)


def _sparse_column(features: Any) -> pa.Array:
    features.sort_indices()
    sizes, starts = from_numpy(np.full(features.shape[1], features.shape[0], np.int32)), features.indptr
    return _column(
        SPARSE, sizes, _lists(starts, features.indices.astype(np.int32)), _lists(starts, features.data.astype(float))
    )


def _in_order(parts: Sequence[pa.Array], places: Sequence[np.ndarray]) -> pa.Array:
    return pa.concat_arrays(parts).take(from_numpy(np.argsort(np.concatenate(places))))


def by_size(function: Callable[[VectorBatch], pa.Array], column: Any) -> pa.Array:
    """For vectors that need not all have one size."""
    sizes = sizes_of(column)
    if (sizes == sizes[0]).all():
        return function(VectorBatch.of(column))
    groups = [np.flatnonzero(sizes == size) for size in np.unique(sizes)]
    return _in_order([function(VectorBatch.of(column.take(from_numpy(group)))) for group in groups], groups)
