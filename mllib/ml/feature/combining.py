"""Stages that make vectors by hashing, multiplying or transforming, and one that checks their size."""

from __future__ import annotations

import itertools
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from engine.core.errors import require
from engine.sql import functions as F
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from engine.sql.expressions.casts import cast
from engine.sql.expressions.typed import Expr
from mllib.algorithms.blocks import dense
from mllib.ml import attributes, inputs, outputs
from mllib.ml.base import Transformer
from mllib.ml.feature.counts import hashed_index
from mllib.ml.stage_params.combining import DCTParams, FeatureHasherParams, InteractionParams, VectorSizeHintParams
from mllib.ml.vector_arrays import (
    VECTOR,
    VectorBatch,
    sparse_matrix,
    to_numpy,
)

__all__ = ["DCT", "FeatureHasher", "Interaction", "VectorSizeHint"]


class FeatureHasher(FeatureHasherParams, Transformer):
    """Makes one vector of any columns, with no vocabulary. A number goes where its column's name hashes to.

    Text and booleans are categories, each of which puts a 1 where "column=value" hashes to. NULL is left out.
    """

    def _transform(self, dataset: DataFrame) -> DataFrame:
        names, size = self._required(self.inputCols), self.getNumFeatures()
        sources = []
        for name in names:
            value = inputs.typed_column(dataset, name, t.NumericType | t.StringType | t.BooleanType, "numbers or text")
            is_number = isinstance(value.type, t.NumericType) and name not in (
                self._optional(self.categoricalCols) or ()
            )
            sources.append(cast(value, t.DOUBLE if is_number else t.STRING))
        field = t.StructField(self.getOutputCol(), VECTOR, True, attributes.vector_metadata(size))
        return outputs.with_column(dataset, self, field, partial(_hashed_features, names, size), *sources)


def _hashed_features(names: list[str], size: int, *columns: pa.Array) -> pa.Array:
    values, indices, rows = [], [], []
    for name, column in zip(names, columns):
        present = column.drop_null()
        rows.append(np.flatnonzero(to_numpy(column.is_valid())))
        if pa.types.is_floating(column.type):
            values.append(to_numpy(present))
            indices.append(np.full(len(present), hashed_index(size, None, name)))
        else:
            categories = present.dictionary_encode()
            hashes = [hashed_index(size, None, f"{name}={category}") for category in categories.dictionary.to_pylist()]
            values.append(np.ones(len(present)))
            indices.append(np.array(hashes, int)[to_numpy(categories.indices)])
    contents = np.concatenate(values), (np.concatenate(indices), np.concatenate(rows))
    return VectorBatch.all_sparse(sparse_matrix(contents, (size, len(columns[0])))).to_arrow()


class _Factor(NamedTuple):
    """What one column of an interaction is made of: a number of categories for each value, or None for a number."""

    categories: list[int | None]
    names: list[str]  # once its categories are spelt out


class Interaction(InteractionParams, Transformer):
    """Makes a vector of every product that has one value from each column. A category counts as a 1 among zeros.

    >>> rows = spark.createDataFrame([(2.0, Vectors.dense([3, 5]))], ["a", "b"])
    >>> Interaction(inputCols=["a", "b"], outputCol="ab").transform(rows).first().ab
    DenseVector([6.0, 10.0])
    """

    def _transform(self, dataset: DataFrame) -> DataFrame:
        names = self._required(self.inputCols)
        allowed = t.NumericType | t.BooleanType | type(VECTOR)
        sources = [inputs.typed_column(dataset, name, allowed, "numbers, booleans or vectors") for name in names]
        factors = [_factor_of(dataset, name, source) for name, source in zip(names, sources)]
        products = [":".join(parts) for parts in itertools.product(*(factor.names for factor in factors))]
        described = {index: {"type": "numeric", "name": name} for index, name in enumerate(products)}
        field = t.StructField(self.getOutputCol(), VECTOR, True, attributes.vector_metadata(len(products), described))
        values = [source if source.type == VECTOR else cast(source, t.DOUBLE) for source in sources]
        return outputs.with_column(dataset, self, field, partial(_products, factors), *values)


def _factor_of(dataset: DataFrame, name: str, source: Expr) -> _Factor:
    metadata = inputs.metadata_of(source)
    if source.type == VECTOR:
        known = attributes.of_vector(metadata)
        described = [known.get(index, {"type": "numeric"}) for index in range(inputs.vector_size(dataset, source))]
        labels = [f"{name}_{each.get('name', index)}" for index, each in enumerate(described)]
    else:
        described, labels = [attributes.of_scalar(metadata)], [name]
    factor = _Factor([], [])
    for attribute, label in zip(described, labels):
        count = attributes.category_count(attribute) if attribute["type"] == "nominal" else None
        factor.categories.append(count)
        values = attribute.get("vals", range(count or 0))
        factor.names.extend([label] if count is None else [f"{label}_{value}" for value in values])
    return factor


def _products(factors: list[_Factor], *columns: pa.Array) -> pa.Array:
    products = np.ones((1, len(columns[0])))
    for factor, column in zip(factors, columns):
        require(not column.null_count, "A value to multiply is NULL. Drop or fill in such rows first.")
        is_number = pa.types.is_floating(column.type)
        values = (
            [to_numpy(column)] if is_number else dense(VectorBatch.from_arrow(column, len(factor.categories)).features)
        )
        spelt_out = [
            row if count is None else row == np.arange(count)[:, None] for row, count in zip(values, factor.categories)
        ]
        products = (products[:, None] * np.vstack(spelt_out)).reshape(-1, len(column))
    return VectorBatch.compressed(products).to_arrow()


class DCT(DCTParams, Transformer):
    """The discrete cosine transform, of type II and scaled to keep each vector's length."""

    def _transform(self, dataset: DataFrame) -> DataFrame:
        from scipy.fft import dct, idct  # slow to import

        transform = partial(idct if self.getInverse() else dct, axis=0, norm="ortho")
        size = attributes.vector_size(inputs.column_metadata(dataset, self._required(self.inputCol)))
        return outputs.with_vectors(
            dataset, self, lambda batch: VectorBatch.all_dense(transform(dense(batch.features))), size
        )


class VectorSizeHint(VectorSizeHintParams, Transformer):
    """Records the size of a column's vectors, so a later stage need not look at a row. In a stream it cannot."""

    def _transform(self, dataset: DataFrame) -> DataFrame:
        name, size = self._required(self.inputCol), self._required(self.size)
        metadata = inputs.metadata_of(inputs.typed_column(dataset, name, type(VECTOR), "vectors"))
        recorded = attributes.vector_size(metadata)
        require(recorded in (None, size), f"`{name}` is known to have vectors of {recorded} values, not {size}.")
        vectors = F.col(t.quoted(name))
        fits = F.coalesce(F.unwrap_udt(vectors)["size"], F.size(F.unwrap_udt(vectors)["values"])) == size
        if self.getHandleInvalid() == "skip":
            dataset = dataset.where(fits)
        elif self.getHandleInvalid() == "error":
            complaint = f'A vector in `{name}` is NULL, or has not {size} values. To drop it, set handleInvalid="skip".'
            dataset = dataset.where(F.assert_true(fits, complaint).isNull())
        return dataset.withMetadata(name, metadata if recorded else attributes.vector_metadata(size))
