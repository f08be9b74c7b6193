"""Stages that build vectors: from columns, from products of their values, and from their principal components."""

from __future__ import annotations

import math
from functools import partial

import numpy as np
import pyarrow as pa

from engine.core.errors import InputError, require
from engine.sql import functions as F
from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.dataframe import DataFrame
from engine.sql.expressions import building as b
from engine.sql.expressions.casts import cast
from engine.sql.expressions.typed import Expr
from engine.sql.frame.columns import resolved
from engine.sql.values.conversion import to_column
from mllib.algorithms import decomposition
from mllib.algorithms.blocks import Features, is_sparse
from mllib.algorithms.points import Points
from mllib.linalg.matrices import DenseMatrix
from mllib.linalg.vectors import DenseVector
from mllib.ml import attributes, columns
from mllib.ml.base import BuiltIn, Estimator, Fitted, Transformer, learnt
from mllib.ml.feature.stages import OneColumn
from mllib.ml.settings import whole
from mllib.ml.shared import HasHandleInvalid, HasInputCols, HasOutputCol
from mllib.ml.vector_arrays import VECTOR, VectorBatch, compressed_columns, numbers

__all__ = ["PCA", "PCAModel", "PolynomialExpansion", "VectorAssembler"]

MOST_NAMED = 10_000  # a longer vector's values get no names of their own, which every later stage would carry


def _stacked(parts: list[Features]) -> Features:
    if not any(map(is_sparse, parts)):
        return np.vstack(parts)
    from scipy.sparse import vstack

    return vstack(list(map(compressed_columns, parts)), "csc")


class VectorAssembler(BuiltIn, HasInputCols, HasOutputCol, HasHandleInvalid, Transformer):
    """One vector from columns of numbers, booleans and vectors. With "keep", NULL becomes NaN."""

    def _transform(self, dataset: DataFrame) -> DataFrame:
        names, handling = self._needed("inputCols"), self._given.handleInvalid
        require(names, "inputCols is empty.")
        wanted = "numbers, booleans or vectors. A StringIndexer or a cast makes numbers from text"
        sources = [columns.typed(dataset, name, t.NumericType | t.BooleanType | type(VECTOR), wanted) for name in names]
        sizes = [_size(dataset, source) if source.type == VECTOR else None for source in sources]
        described: dict[int, attributes.Attribute] = {}
        start = 0
        for name, source, size in zip(names, sources, sizes):
            described |= {start + at: it for at, it in _described(name, columns.metadata_of(source), size).items()}
            start += 1 if size is None else size
        values = [source if source.type == VECTOR else cast(source, t.DOUBLE) for source in sources]
        if handling == "skip":
            present = [it if it.type == VECTOR else apply("nanvl", it, None) for it in values]
            dataset = dataset.where(resolved(b.conjunction([apply("isnotnull", it) for it in present])))
        field = t.StructField(self._given.outputCol, VECTOR, True, attributes.vector(start, described))
        return columns.with_column(dataset, self, field, partial(_assembled, names, sizes, handling == "keep"), *values)


def _size(dataset: DataFrame, source: Expr) -> int:
    """As it is recorded, or else the first vector's."""
    if (size := attributes.size_of(columns.metadata_of(source))) is not None:
        return size
    first = columns.selected(dataset, source).where(F.col("c0").isNotNull()).take(1)
    require(first, f"`{source.label}` has no vector, so its size is not known.")
    return len(first[0][0])


def _described(name: str, metadata: attributes.Metadata, size: int | None) -> dict[int, attributes.Attribute]:
    if size is None:
        return {0: attributes.of_scalar(metadata) | {"name": name}}
    known = {at: {"type": "numeric"} for at in range(size if size <= MOST_NAMED else 0)} | attributes.of_vector(
        metadata
    )
    return {at: it | {"name": f"{name}_{it.get('name', at)}"} for at, it in known.items()}


def _assembled(names: list[str], sizes: list[int | None], keeps: bool, *arrays: pa.Array) -> pa.Array:
    parts = []
    for name, size, array in zip(names, sizes, arrays):
        if size is None:
            parts.append(numbers(array)[None])
        if not keeps and (array.null_count or (size is None and np.isnan(parts[-1]).any())):
            raise InputError(
                f"`{name}` has NULL or NaN. Fill it in, or set the VectorAssembler's handleInvalid to 'skip'."
            )
        if size is not None:
            if array.null_count:
                array = array.fill_null(to_column([DenseVector([math.nan] * size)], t.StructField(name, VECTOR))[0])
            parts.append(VectorBatch.of(array, size).features)
    return VectorBatch.compressed(_stacked(parts)).column()


class PolynomialExpansion(OneColumn, Transformer):
    """All products of up to `degree` values. For (x, y) and 2, they are x, x², y, xy and y²."""

    degree = whole("the highest degree", 2, 1)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return columns.with_vectors(dataset, self, partial(_expanded, self._given.degree))


def _expanded(degree: int, batch: VectorBatch) -> VectorBatch:
    size, count = batch.features.shape
    require(math.comb(size + degree, degree) < 2**31, f"{size} values have too many products of degree {degree}.")
    rows = batch.features.tocsr() if is_sparse(batch.features) else batch.features
    products: list[tuple[int, Features]] = [(0, np.ones((1, count)))]  # each with its degree
    for feature in range(size):
        latest = products
        while latest := [(own + 1, rows[[feature]] * product) for own, product in latest if own < degree]:
            products = products + latest
    return batch._replace(features=_stacked([product for _, product in products[1:]]))


class _Components(OneColumn):
    k = whole("the number of components", low=1)


class PCA(_Components, Estimator):
    """Projects onto the k directions of most variance. As in Spark, the mean is not subtracted first."""

    def _fit(self, dataset: DataFrame) -> PCAModel:
        with Points.cached(columns.blocks(dataset, self._needed("inputCol"))) as points:
            directions, shares = decomposition.principal_components(points, self._needed("k"))
        return PCAModel._from(self, pc=directions, explainedVariance=shares)


class PCAModel(_Components, Fitted):
    pc, explainedVariance, _shown = learnt("pc", DenseMatrix.of), learnt("explainedVariance", DenseVector), "k"

    def _transform(self, dataset: DataFrame) -> DataFrame:
        directions = self._learnt["pc"]

        def projected(batch: VectorBatch) -> VectorBatch:
            return VectorBatch.all_dense(directions.T @ batch.features)

        return columns.with_vectors(dataset, self, projected, len(directions), attributes.vector(directions.shape[1]))
