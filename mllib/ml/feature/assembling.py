"""Stages that build vectors: from columns, from products of their values, and from their principal components."""

from __future__ import annotations

import math
from functools import partial

import numpy as np
import pyarrow as pa

from engine.core.errors import InputError, require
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
from mllib.ml import attributes, inputs, outputs
from mllib.ml.base import Estimator, Model, Transformer
from mllib.ml.stage_params.assembling import PCAParams, PolynomialExpansionParams, VectorAssemblerParams
from mllib.ml.vector_arrays import VECTOR, VectorBatch, sparse_matrix, to_numpy

__all__ = ["PCA", "PCAModel", "PolynomialExpansion", "VectorAssembler"]

MAX_NAMED_VALUES = 10_000  # a longer vector's values get no names of their own, which every later stage would carry


def _stack(parts: list[Features]) -> Features:
    if not any(map(is_sparse, parts)):
        return np.vstack(parts)
    from scipy.sparse import vstack  # slow to import, and dense data never needs it

    return vstack([sparse_matrix(part) for part in parts], "csc")


class VectorAssembler(VectorAssemblerParams, Transformer):
    """Joins columns of numbers, booleans and vectors into one vector. With handleInvalid="keep", NULL becomes NaN.

    >>> flats = spark.createDataFrame([(3, 74.5, True)], ["rooms", "area", "has_lift"])
    >>> assembler = VectorAssembler(inputCols=["rooms", "area", "has_lift"], outputCol="features")
    >>> assembler.transform(flats).first().features
    DenseVector([3.0, 74.5, 1.0])
    """

    def _transform(self, dataset: DataFrame) -> DataFrame:
        names = self._required(self.inputCols)
        require(names, "inputCols is empty.")
        allowed = t.NumericType | t.BooleanType | type(VECTOR)
        wanted = "numbers, booleans or vectors. A StringIndexer or a cast makes numbers from text"
        sources = [inputs.typed_column(dataset, name, allowed, wanted) for name in names]
        sizes = [inputs.vector_size(dataset, source) if source.type == VECTOR else None for source in sources]

        output_attributes: dict[int, attributes.Attribute] = {}
        output_size = 0
        for name, source, size in zip(names, sources, sizes):
            for index, attribute in _named_attributes(name, inputs.metadata_of(source), size).items():
                output_attributes[output_size + index] = attribute
            output_size += 1 if size is None else size
        metadata = attributes.vector_metadata(output_size, output_attributes)

        values = [source if source.type == VECTOR else cast(source, t.DOUBLE) for source in sources]
        if self.getHandleInvalid() == "skip":
            dataset = dataset.where(resolved(b.conjunction([_is_present(value) for value in values])))
        assemble = partial(_assemble, names, sizes, self.getHandleInvalid() == "keep")
        field = t.StructField(self.getOutputCol(), VECTOR, True, metadata)
        return outputs.with_column(dataset, self, field, assemble, *values)


def _is_present(value: Expr) -> Expr:
    """Neither NULL nor NaN."""
    return apply("isnotnull", value if value.type == VECTOR else apply("nanvl", value, None))


def _named_attributes(column: str, metadata: attributes.Metadata, size: int | None) -> dict[int, attributes.Attribute]:
    """What one input column contributes, by index. `size` is None for a column of numbers."""
    if size is None:
        return {0: attributes.of_scalar(metadata) | {"name": column}}
    known = attributes.of_vector(metadata)
    if size <= MAX_NAMED_VALUES:
        known = {index: {"type": "numeric"} for index in range(size)} | known
    return {
        index: attribute | {"name": f"{column}_{attribute.get('name', index)}"} for index, attribute in known.items()
    }


def _assemble(names: list[str], sizes: list[int | None], keeps_invalid: bool, *arrays: pa.Array) -> pa.Array:
    parts = []
    for name, size, array in zip(names, sizes, arrays):
        if size is None:
            numbers = to_numpy(array)
            if not keeps_invalid and np.isnan(numbers).any():
                raise _missing_value(name)
            parts.append(numbers[None])
            continue
        if array.null_count:
            if not keeps_invalid:
                raise _missing_value(name)
            all_nan = to_column([DenseVector([math.nan] * size)], t.StructField(name, VECTOR))[0]
            array = array.fill_null(all_nan)
        parts.append(VectorBatch.from_arrow(array, size).features)
    return VectorBatch.compressed(_stack(parts)).to_arrow()


def _missing_value(column: str) -> InputError:
    return InputError(f"`{column}` has NULL or NaN. Fill it in, or set the VectorAssembler's handleInvalid to 'skip'.")


class PolynomialExpansion(PolynomialExpansionParams, Transformer):
    """Makes all products of up to `degree` of a vector's values. For (x, y) and 2, they are x, x², y, xy and y²."""

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return outputs.with_vectors(dataset, self, partial(_expand, self.getDegree()))


def _expand(max_degree: int, batch: VectorBatch) -> VectorBatch:
    size, count = batch.features.shape
    require(
        math.comb(size + max_degree, max_degree) < 2**31,
        f"{size} values have too many products of degree {max_degree}.",
    )
    rows = batch.features.tocsr() if is_sparse(batch.features) else batch.features
    products: list[tuple[int, Features]] = [(0, np.ones((1, count)))]  # each with its degree, from the constant 1
    for feature in range(size):
        # The products of the earlier features are multiplied by this one, then by it again, up to the highest degree.
        latest = products
        while latest:
            latest = [(degree + 1, rows[[feature]] * product) for degree, product in latest if degree < max_degree]
            products = products + latest
    return batch._replace(features=_stack([product for _, product in products[1:]]))


class PCA(PCAParams, Estimator["PCAModel"]):
    """Principal component analysis: finds the k directions in which the vectors vary most."""

    def _fit(self, dataset: DataFrame) -> PCAModel:
        with Points.cached(inputs.blocks(dataset, self._required(self.inputCol))) as points:
            directions, shares = decomposition.principal_components(points, self._required(self.k))
        return PCAModel._fitted_by(self, pc=directions, explainedVariance=shares)


class PCAModel(PCAParams, Model):
    """Projects vectors onto the directions that `PCA` has found. As in Spark, the mean is not subtracted first."""

    @property
    def pc(self) -> DenseMatrix:
        """The principal components, one in each column."""
        return DenseMatrix.of(self._learnt["pc"])

    @property
    def explainedVariance(self) -> DenseVector:
        """Each component's share of the variance."""
        return DenseVector(self._learnt["explainedVariance"])

    def _transform(self, dataset: DataFrame) -> DataFrame:
        directions = self._learnt["pc"]
        input_size, output_size = directions.shape

        def project(batch: VectorBatch) -> VectorBatch:
            return VectorBatch.all_dense(directions.T @ batch.features)

        return outputs.with_vectors(dataset, self, project, input_size, attributes.vector_metadata(output_size))

    def __repr__(self) -> str:
        return self._describe(k=self.getK())
