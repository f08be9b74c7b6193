"""Between columns of vectors and columns of arrays."""

from __future__ import annotations

from functools import partial
from typing import Any

import pyarrow as pa

from engine.core.errors import require
from engine.sql import types as t
from engine.sql.column import Column, column_syntax
from engine.sql.expressions import syntax as s
from engine.sql.expressions.coercion import mismatch
from engine.sql.expressions.typed import Expr
from engine.sql.values.layout import from_numpy
from mllib.algorithms.blocks import dense
from mllib.ml import columns
from mllib.ml.vector_arrays import VECTOR, VectorBatch, by_size, equal_lists

__all__ = ["array_to_vector", "vector_to_array"]


def vector_to_array(col: Any, dtype: str = "float64") -> Column:
    require(dtype in ("float64", "float32"), f"dtype must be 'float64' or 'float32', not {dtype!r}.")

    def as_lists(batch: VectorBatch) -> pa.Array:
        return equal_lists(from_numpy(dense(batch.features).T.astype(dtype).ravel()), len(batch.are_sparse))

    def resolved(value: Expr) -> Expr:
        if value.type != VECTOR:
            raise mismatch(value, "a vector")
        kind = t.ArrayType(t.DOUBLE if dtype == "float64" else t.FLOAT, False)
        return columns.computed("vector_to_array", partial(by_size, as_lists), kind, value)

    return Column(s.Apply("vector_to_array", resolved, (column_syntax(col),)))


def array_to_vector(col: Any) -> Column:
    return Column(s.Apply("array_to_vector", columns.as_vectors, (column_syntax(col),)))
