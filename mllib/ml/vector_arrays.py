"""On the executors: between an Arrow column of vectors and the arrays that the algorithms take.

In Arrow, a vector is a struct of its kind (sparse or dense), its size, its indices and its values. A dense one has NULL
for its size and indices. The algorithms take a matrix with a row for each feature and a column for each vector.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from engine.core.errors import require
from engine.sql.values.layout import arrow_type, from_numpy
from mllib.algorithms.blocks import Features, dense, is_sparse
from mllib.linalg.column_type import DENSE, SPARSE, VectorUDT

if TYPE_CHECKING:
    from scipy.sparse import csc_array

VECTOR = VectorUDT()


def to_numpy(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """NULL becomes NaN."""
    array = unchunked(column)
    if array.null_count or array.type == pa.bool_():
        return array.to_numpy(zero_copy_only=False)  # the last resort: it imports pandas, which outlasts a small job
    return np.from_dlpack(array)


def unchunked(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(column, pa.ChunkedArray):
        return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return column


def sparse_matrix(contents: Any, shape: tuple[int, int] | None = None) -> csc_array:
    """In compressed sparse columns, from whatever SciPy's `csc_array` takes."""
    from scipy.sparse import csc_array  # slow to import, and dense data never needs it

    return csc_array(contents, shape)


def vector_sizes(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    require(not column.null_count, "A vector is NULL. Drop such rows first, or fill in what they are made from.")
    kinds, sparse_sizes, _, values = unchunked(column).flatten()
    sizes = np.diff(to_numpy(values.offsets))
    sizes[to_numpy(kinds) == SPARSE] = to_numpy(sparse_sizes.drop_null())
    return sizes


class VectorBatch(NamedTuple):
    """Vectors of one size, as the columns of `features`, which is a sparse matrix if any of them is sparse."""

    features: Features
    are_sparse: np.ndarray

    @classmethod
    def from_arrow(cls, column: pa.Array | pa.ChunkedArray, size: int | None = None) -> VectorBatch:
        """Every vector must have that size or, if none is given, the first one's."""
        sizes = vector_sizes(column)
        if size is None:
            size = sizes[0]
        odd_size = sizes[np.argmax(sizes != size)]
        require(odd_size == size, f"A vector has {odd_size} values, where {size} are needed.")
        kinds, _, index_lists, value_lists = unchunked(column).flatten()
        values = to_numpy(value_lists.flatten())
        are_sparse = to_numpy(kinds) == SPARSE
        if not are_sparse.any():
            return cls(values.reshape(len(sizes), size).T, are_sparse)

        starts = to_numpy(value_lists.offsets) - value_lists.offsets[0].as_py()
        lengths = np.diff(starts)
        # A dense vector's indices are 0, 1, 2 and so on. The sparse ones' are then written over them.
        indices = np.arange(len(values), dtype=np.int32) - np.repeat(starts[:-1], lengths)
        indices[np.repeat(are_sparse, lengths)] = to_numpy(index_lists.flatten())
        return cls(sparse_matrix((values.copy(), indices, starts), (size, len(sizes))), are_sparse)

    @classmethod
    def all_dense(cls, features: Features) -> VectorBatch:
        return cls(dense(features), np.zeros(features.shape[1], bool))

    @classmethod
    def all_sparse(cls, features: Features) -> VectorBatch:
        return cls(sparse_matrix(features), np.ones(features.shape[1], bool))

    @classmethod
    def compressed(cls, features: Features) -> VectorBatch:
        """Each vector in whichever form is smaller, by Spark's rule."""
        if is_sparse(features):
            features = sparse_matrix(features)
            features.eliminate_zeros()
            nonzeros = np.diff(features.indptr)
        else:
            nonzeros = np.count_nonzero(features, axis=0)
        return cls(features, 1.5 * nonzeros + 2 < features.shape[0])

    def map_values(self, function: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]) -> VectorBatch:
        """Each stored value replaced by `function(values, their features' indices, their vectors' indices)`."""
        features = self.features
        size, count = features.shape
        if not is_sparse(features):
            return self._replace(features=function(features, np.arange(size)[:, None], np.arange(count)))
        vector_indices = np.repeat(np.arange(count), np.diff(features.indptr))
        values = function(features.data, features.indices, vector_indices)
        return self._replace(features=sparse_matrix((values, features.indices, features.indptr), features.shape))

    def scaled(self, factors: np.ndarray) -> VectorBatch:
        return self.map_values(lambda values, feature, _: values * factors[feature])

    def to_arrow(self) -> pa.Array:
        if self.are_sparse.all():
            return _sparse_column(sparse_matrix(self.features))
        if not self.are_sparse.any():
            return _dense_column(dense(self.features))
        groups = [np.flatnonzero(self.are_sparse), np.flatnonzero(~self.are_sparse)]
        parts = [VectorBatch(self.features[:, rows], self.are_sparse[rows]).to_arrow() for rows in groups]
        return _in_original_order(parts, groups)


def equal_lists(values: pa.Array, count: int) -> pa.Array:
    """The values cut into that many lists of one length."""
    starts = np.arange(count + 1, dtype=np.int32) * (len(values) // count)
    return pa.ListArray.from_arrays(from_numpy(starts), values)


def _lists(starts: np.ndarray, values: np.ndarray) -> pa.Array:
    return pa.ListArray.from_arrays(from_numpy(starts.astype(np.int32)), from_numpy(np.ascontiguousarray(values)))


def _vector_structs(kind: int, sizes: pa.Array, indices: pa.Array, values: pa.Array) -> pa.Array:
    kinds = from_numpy(np.full(len(values), kind, np.int8))
    return pa.StructArray.from_arrays([kinds, sizes, indices, values], fields=list(arrow_type(VECTOR)))


def _dense_column(features: np.ndarray) -> pa.Array:
    size, count = features.shape
    require(features.size < 2**31, f"Vectors of {size:,} values are too large to be dense.")
    values = equal_lists(from_numpy(features.T.astype(float, copy=False).ravel()), count)
    return _vector_structs(DENSE, pa.nulls(count, pa.int32()), pa.nulls(count, pa.list_(pa.int32())), values)


def _sparse_column(features: csc_array) -> pa.Array:
    features.sort_indices()
    size, count = features.shape
    sizes = from_numpy(np.full(count, size, np.int32))
    indices = _lists(features.indptr, features.indices.astype(np.int32))
    values = _lists(features.indptr, features.data.astype(float))
    return _vector_structs(SPARSE, sizes, indices, values)


def _in_original_order(parts: Sequence[pa.Array], rows_of_parts: Sequence[np.ndarray]) -> pa.Array:
    return pa.concat_arrays(parts).take(from_numpy(np.argsort(np.concatenate(rows_of_parts))))


def apply_by_size(function: Callable[[VectorBatch], pa.Array], column: pa.Array) -> pa.Array:
    """For vectors that need not all have one size: the function gets a batch for each size."""
    sizes = vector_sizes(column)
    if (sizes == sizes[0]).all():
        return function(VectorBatch.from_arrow(column))
    groups = [np.flatnonzero(sizes == size) for size in np.unique(sizes)]
    parts = [function(VectorBatch.from_arrow(column.take(from_numpy(rows)))) for rows in groups]
    return _in_original_order(parts, groups)
