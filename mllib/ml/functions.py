"""Between columns of vectors and columns of arrays."""

from __future__ import annotations

from functools import partial

import pyarrow as pa

from engine.core.errors import require
from engine.sql import types as t
from engine.sql.column import Column, column_syntax
from engine.sql.expressions import syntax as s
from engine.sql.expressions.coercion import mismatch
from engine.sql.expressions.typed import Expr
from engine.sql.values.layout import from_numpy
from mllib.algorithms.blocks import dense
from mllib.ml import inputs, outputs
from mllib.ml.vector_arrays import VECTOR, VectorBatch, apply_by_size, equal_lists

__all__ = ["array_to_vector", "vector_to_array"]


def vector_to_array(col: Column | str, dtype: str = "float64") -> Column:
    """Each vector, sparse or dense, as an array of all its values. `dtype` is "float64" or "float32"."""
    require(dtype in ("float64", "float32"), f"dtype must be 'float64' or 'float32', not {dtype!r}.")

    def to_lists(batch: VectorBatch) -> pa.Array:
        values = dense(batch.features).T.astype(dtype).ravel()
        return equal_lists(from_numpy(values), len(batch.are_sparse))

    def resolve(vectors: Expr) -> Expr:
        if vectors.type != VECTOR:
            raise mismatch(vectors, "a vector")
        array_type = t.ArrayType(t.DOUBLE if dtype == "float64" else t.FLOAT, False)
        arrays = outputs.python_column("vector_to_array", partial(apply_by_size, to_lists), array_type, vectors)
        return arrays.changed(nullable=False)  # a vector that is NULL is an error

    return Column(s.Apply("vector_to_array", resolve, (column_syntax(col),)))


def array_to_vector(col: Column | str) -> Column:
    """Each array of numbers as a dense vector."""
    return Column(s.Apply("array_to_vector", inputs.arrays_as_vectors, (column_syntax(col),)))
