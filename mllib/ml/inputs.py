"""A stage's input: finding columns, checking their types, and reading them as blocks for the algorithms."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from types import UnionType

import numpy as np
import pyarrow as pa

from engine.api.rdd.rdd import RDD
from engine.core.errors import require
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from engine.sql.errors import IllegalArgumentException
from engine.sql.expressions import building as b
from engine.sql.expressions import syntax as s
from engine.sql.expressions.casts import cast
from engine.sql.expressions.resolver import resolve
from engine.sql.expressions.typed import Attribute, Expr
from engine.sql.frame.columns import resolved
from engine.sql.session import SparkSession
from mllib.algorithms.blocks import BLOCK_ROWS, Block, Labels, is_sparse, labelled
from mllib.algorithms.points import Points
from mllib.linalg.column_type import DENSE
from mllib.ml import attributes
from mllib.ml.builtin_stage import BuiltInStage
from mllib.ml.vector_arrays import VECTOR, VectorBatch, to_numpy

DENSE_FROM = 0.2  # with this share of its values stored, a block is quicker to work on as a dense one


def active_session() -> SparkSession:
    """For a model that makes a DataFrame of what it has learnt."""
    return SparkSession.builder.getOrCreate()


def column(frame: DataFrame, name: str) -> Expr:
    """The column of exactly that name if there is one, or else a field of a struct, as in `a.b`."""
    reference = s.Name((name,)) if name in frame.columns else s.named(name)
    return resolve(reference, frame._scope())


def metadata_of(value: Expr) -> attributes.Metadata:
    return value.metadata if isinstance(value, Attribute) else {}


def column_metadata(frame: DataFrame, name: str) -> attributes.Metadata:
    return metadata_of(column(frame, name))


def recorded_categories(frame: DataFrame, name: str) -> int | None:
    """How many categories a column of numbers has, if its metadata says."""
    return attributes.category_count(attributes.of_scalar(column_metadata(frame, name)))


def _wrong_type(name: str, value: Expr, wanted: str) -> IllegalArgumentException:
    return IllegalArgumentException(f"The column `{name}` holds {value.type.simpleString()}, but must hold {wanted}.")


def typed_column(frame: DataFrame, name: str, allowed: type | UnionType, wanted: str) -> Expr:
    """`wanted` is the allowed types in words."""
    value = column(frame, name)
    if not isinstance(value.type, allowed):
        raise _wrong_type(name, value, wanted)
    return value


def number_column(frame: DataFrame, name: str) -> Expr:
    value = typed_column(frame, name, t.NumericType, "numbers. A StringIndexer or a cast makes them from text")
    return cast(value, t.DOUBLE)


def vector_column(frame: DataFrame, name: str) -> Expr:
    """Arrays of numbers will do too."""
    value = column(frame, name)
    if isinstance(value.type, t.ArrayType) and isinstance(value.type.elementType, t.NumericType):
        return arrays_as_vectors(value)
    return typed_column(frame, name, type(VECTOR), "vectors, such as a VectorAssembler makes")


def arrays_as_vectors(arrays: Expr) -> Expr:
    values = cast(arrays, t.ArrayType(t.DOUBLE))
    template = f"struct_pack(f0 := {DENSE}::TINYINT, f1 := NULL::INTEGER, f2 := NULL::INTEGER[], f3 := $0)"
    return b.unless_null(values, b.formula(template, VECTOR, values))


def word_column(frame: DataFrame, name: str) -> Expr:
    value = column(frame, name)
    if not isinstance(value.type, t.ArrayType) or value.type.elementType != t.STRING:
        raise _wrong_type(name, value, "arrays of words, such as a Tokenizer makes")
    return value


def select(frame: DataFrame, *values: Expr) -> DataFrame:
    """The values, as columns named c0, c1 and so on."""
    return frame.select([resolved(value).alias(f"c{index}") for index, value in enumerate(values)])


def batches(frame: DataFrame, *values: Expr) -> RDD:
    """An RDD of Arrow tables with those columns. None of them is empty."""
    return RDD(frame.sparkSession.sparkContext, select(frame, *values)._query().lineage()).filter(len)


def checked_weights(values: pa.ChunkedArray) -> np.ndarray:
    weights = to_numpy(values)
    require((np.isfinite(weights) & (weights >= 0)).all(), "A weight is NULL, NaN, infinite or negative.")
    return weights


def blocks(
    frame: DataFrame,
    features_column: str,
    label_column: str | None = None,
    label_kind: Labels = None,
    weight_column: str | None = None,
) -> RDD:
    """An RDD of `Block`s."""
    values = [vector_column(frame, features_column)]
    if label_column:
        values.append(number_column(frame, label_column))
    if weight_column:
        values.append(number_column(frame, weight_column))
    return batches(frame, *values).flatMap(partial(blocks_of_batch, label_kind, bool(weight_column)))


def blocks_of_batch(label_kind: Labels, is_weighted: bool, batch: pa.Table) -> Iterator[Block]:
    """The batch has vectors, then any labels, then any weights. Rows that weigh nothing are left out."""
    for start in range(0, len(batch), BLOCK_ROWS):
        columns = batch[start : start + BLOCK_ROWS].columns
        features = VectorBatch.from_arrow(columns[0]).features
        if not is_sparse(features):
            features = np.ascontiguousarray(features)
        elif features.nnz >= DENSE_FROM * features.shape[0] * features.shape[1]:
            features = features.toarray("C")
        if label_kind:
            require(not columns[1].null_count, "A label is NULL. Drop such rows first.")
            block = labelled(features, to_numpy(columns[1]), label_kind)
        else:
            block = Block(features)
        if is_weighted:
            weights = checked_weights(columns[-1])
            block = block._replace(weights=weights).part(np.flatnonzero(weights))
        if block.size:
            yield block


def training_points(
    frame: DataFrame, estimator: BuiltInStage, label_kind: Labels, is_validation: bool = False
) -> Points:
    """The estimator's features, labels and any weights, cached for as long as the `with` block lasts."""
    features = estimator.getOrDefault("featuresCol")
    label = estimator.getOrDefault("labelCol")
    if indicator := estimator._optional("validationIndicatorCol"):
        frame = frame.where(resolved(typed_column(frame, indicator, t.BooleanType, "booleans")) == is_validation)
    return Points.cached(blocks(frame, features, label, label_kind, estimator._optional("weightCol")))


def blocks_with_two_labels(frame: DataFrame, estimator: BuiltInStage, second: Expr) -> RDD:
    """Blocks whose labels have a second row, such as offsets."""
    values = [
        vector_column(frame, estimator.getOrDefault("featuresCol")),
        number_column(frame, estimator.getOrDefault("labelCol")),
    ]
    if weight := estimator._optional("weightCol"):
        values.append(number_column(frame, weight))
    return batches(frame, *values, second).flatMap(partial(_with_second_label, bool(weight)))


def _with_second_label(is_weighted: bool, batch: pa.Table) -> Iterator[Block]:
    for start in range(0, len(batch), BLOCK_ROWS):
        rows = batch[start : start + BLOCK_ROWS]
        second = to_numpy(rows.columns[-1])
        require(np.isfinite(second).all(), "An offset or a censor flag is NULL, NaN or infinite.")
        if is_weighted:
            second = second[np.flatnonzero(to_numpy(rows.columns[-2]))]
        for block in blocks_of_batch("numbers", is_weighted, rows.remove_column(rows.num_columns - 1)):
            yield block._replace(labels=np.array([block.targets(), second]))


def vector_size(dataset: DataFrame, source: Expr) -> int:
    """As the column's metadata says, or else the first vector's."""
    recorded = attributes.vector_size(metadata_of(source))
    if recorded is not None:
        return recorded
    first_rows = select(dataset, source).where("c0 IS NOT NULL").take(1)
    require(first_rows, f"`{source.label}` has no vector, so its size is not known.")
    return len(first_rows[0].c0)
