"""Between DataFrames and the algorithms: reading columns as blocks, and adding columns that NumPy computes."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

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
from engine.sql.expressions.typed import Attribute, Expr, PythonColumn
from engine.sql.frame.columns import resolved
from engine.sql.plan.nodes import Project, kept
from mllib.algorithms.blocks import BLOCK_ROWS, Block, Labels, is_sparse, labelled
from mllib.algorithms.points import Points
from mllib.linalg.column_type import DENSE
from mllib.ml import attributes
from mllib.ml.vector_arrays import VECTOR, VectorBatch, by_size, numbers, whole

WORDS = t.ArrayType(t.STRING)
DENSE_FROM = 0.2  # with this share of its values stored, a block is quicker to work on as a dense one
_tokens = itertools.count()


def column(frame: DataFrame, name: str) -> Expr:
    return resolve(s.Name((name,)) if name in frame.columns else s.named(name), frame._scope())


def metadata_of(value: Expr) -> attributes.Metadata:
    return value.metadata if isinstance(value, Attribute) else {}


def metadata_named(frame: DataFrame, name: str) -> attributes.Metadata:
    return metadata_of(column(frame, name))


def typed(frame: DataFrame, name: str, kinds: Any, wanted: str) -> Expr:
    if not isinstance((value := column(frame, name)).type, kinds):
        raise IllegalArgumentException(
            f"The column `{name}` holds {value.type.simpleString()}, but must hold {wanted}."
        )
    return value


def number_column(frame: DataFrame, name: str) -> Expr:
    return cast(typed(frame, name, t.NumericType, "numbers. A StringIndexer or a cast makes them from text"), t.DOUBLE)


def vector_column(frame: DataFrame, name: str) -> Expr:
    """Arrays of numbers will do too."""
    if isinstance(kind := (value := column(frame, name)).type, t.ArrayType) and isinstance(
        kind.elementType, t.NumericType
    ):
        return as_vectors(value)
    return typed(frame, name, type(VECTOR), "vectors, such as a VectorAssembler makes")


def as_vectors(arrays: Expr) -> Expr:
    values = cast(arrays, t.ArrayType(t.DOUBLE))
    template = f"struct_pack(f0 := {DENSE}::TINYINT, f1 := NULL::INTEGER, f2 := NULL::INTEGER[], f3 := $0)"
    return b.unless_null(values, b.formula(template, VECTOR, values))


def word_column(frame: DataFrame, name: str) -> Expr:
    value = typed(frame, name, t.ArrayType, wanted := "arrays of words, such as a Tokenizer makes")
    return value if value.type.elementType == t.STRING else typed(frame, name, (), wanted)


def weight_column(frame: DataFrame, name: str | None) -> list[Expr]:
    """It may not be there."""
    return [number_column(frame, name)] if name else []


def selected(frame: DataFrame, *values: Expr) -> DataFrame:
    return frame.select([resolved(value).alias(f"c{at}") for at, value in enumerate(values)])


def batches(frame: DataFrame, *values: Expr) -> RDD:
    """An RDD of Arrow tables."""
    return RDD(frame.sparkSession.sparkContext, selected(frame, *values)._query().lineage()).filter(len)


def weights_in(values: Any) -> np.ndarray:
    found = numbers(values)
    require((np.isfinite(found) & (found >= 0)).all(), "A weight is NULL, NaN, infinite or negative.")
    return found


def blocks(
    frame: DataFrame, features: str, label: str | None = None, labels: Labels = None, weight: str | None = None
) -> RDD:
    values = [vector_column(frame, features), *([number_column(frame, label)] if label else [])]
    return batches(frame, *values, *weight_column(frame, weight)).flatMap(
        partial(blocks_of_batch, labels, bool(weight))
    )


def blocks_of_batch(labels: Labels, is_weighted: bool, batch: pa.Table) -> Iterator[Block]:
    for start in range(0, len(batch), BLOCK_ROWS):
        vectors, *others = batch[start : start + BLOCK_ROWS].columns
        features = VectorBatch.of(vectors).features
        if not is_sparse(features):
            features = np.ascontiguousarray(features)
        elif features.nnz >= DENSE_FROM * features.shape[0] * features.shape[1]:
            features = features.toarray("C")
        require(not labels or not others[0].null_count, "A label is NULL. Drop such rows first.")
        block = labelled(features, numbers(others[0]), labels) if labels else Block(features)
        if is_weighted:
            block = block._replace(weights=(weights := weights_in(others[-1]))).part(np.flatnonzero(weights))
        if block.size:
            yield block


def training_points(frame: DataFrame, given: Any, labels: Labels = None) -> Points:
    """From the columns that an estimator's parameters name."""
    label, weight = given.labelCol if labels else None, getattr(given, "weightCol", None)
    return Points.cached(blocks(frame, given.featuresCol, label, labels, weight))


def computed(name: str, function: Callable[..., Any], kind: t.DataType, *arguments: Expr) -> Expr:
    """`function` takes an Arrow array for each argument, and gives one."""
    call = PythonColumn(partial(_started, function), kind, True, arguments, f"ml {next(_tokens)}")
    return call.changed(label=f"{name}({', '.join(it.label for it in arguments)})")


def _started(function: Callable[..., Any], partition: int) -> Callable[..., Any]:
    return lambda rows, *columns: function(*map(whole, columns))


def added(frame: DataFrame, *new: tuple[t.StructField, Expr]) -> DataFrame:
    names = [name.lower() for name in frame.columns]
    for field, _ in new:
        if field.name.lower() in names:
            raise IllegalArgumentException(
                f"The output column `{field.name}` already exists. Drop it, or choose another."
            )
        names.append(field.name.lower())
    return frame._derive(
        Project(frame._plan, [*kept(frame._plan.output), *((Attribute.of(it), value) for it, value in new)])
    )


def with_columns(
    frame: DataFrame, stage: object, fields: Sequence[t.StructField], function: Callable[..., Any], *arguments: Expr
) -> DataFrame:
    """`function` gives an array for each field. A field that has no name is left out."""
    places = [at for at, field in enumerate(fields) if field.name]

    def together(*columns: Any) -> pa.Array:
        arrays = function(*columns)
        return pa.StructArray.from_arrays([arrays[at] for at in places], [f"f{at}" for at in range(len(places))])

    wanted = t.StructType([fields[at] for at in places])
    call = computed(type(stage).__name__, together, wanted, *arguments)
    return added(frame, *((field, b.field_of(call, at)) for at, field in enumerate(wanted)))


def with_column(
    frame: DataFrame, stage: object, field: t.StructField, function: Callable[..., Any], *arguments: Expr
) -> DataFrame:
    return added(frame, (field, computed(type(stage).__name__, function, field.dataType, *arguments)))


def with_vectors(
    frame: DataFrame,
    stage: Any,
    function: Callable[[VectorBatch], VectorBatch],
    size: int | None = None,
    metadata: attributes.Metadata | None = None,
) -> DataFrame:
    """The stage's output from its input, whose vectors must have that size, if one is given."""

    def changed(vectors: Any) -> pa.Array:
        if size is None:
            return by_size(lambda batch: function(batch).column(), vectors)
        return function(VectorBatch.of(vectors, size)).column()

    source = vector_column(frame, stage._needed("inputCol" if stage.hasParam("inputCol") else "featuresCol"))
    field = t.StructField(
        stage._given.outputCol, VECTOR, True, attributes.vector(size) if metadata is None else metadata
    )
    return with_column(frame, stage, field, changed, source)
