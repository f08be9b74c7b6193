"""A stage's output: adding columns that a Python function computes from Arrow arrays, a batch at a time."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from functools import partial

import pyarrow as pa

from engine.sql import functions as F
from engine.sql import types as t
from engine.sql.dataframe import DataFrame
from engine.sql.errors import IllegalArgumentException
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Attribute, Expr, PythonColumn
from engine.sql.frame.columns import resolved
from engine.sql.plan.nodes import Project, kept
from mllib.ml import attributes, inputs
from mllib.ml.builtin_stage import BuiltInStage
from mllib.ml.vector_arrays import VECTOR, VectorBatch, apply_by_size, unchunked

ArrayFunction = Callable[..., pa.Array]  # it takes an Arrow array for each argument
_call_numbers = itertools.count()


def python_column(name: str, function: ArrayFunction, result_type: t.DataType, *arguments: Expr) -> Expr:
    call = PythonColumn(partial(_for_partition, function), result_type, True, arguments, f"ml {next(_call_numbers)}")
    return call.changed(label=f"{name}({', '.join(argument.label for argument in arguments)})")


def _for_partition(function: ArrayFunction, partition: int) -> ArrayFunction:
    return lambda rows, *columns: function(*map(unchunked, columns))


def append(frame: DataFrame, *columns: tuple[t.StructField, Expr]) -> DataFrame:
    """Unlike `withColumn`, it keeps each field's nullability and metadata, and never replaces a column."""
    taken = {name.lower() for name in frame.columns}
    for field, _ in columns:
        if field.name.lower() in taken:
            raise IllegalArgumentException(
                f"The output column `{field.name}` already exists. Drop it, or choose another."
            )
        taken.add(field.name.lower())
    added = [(Attribute.of(field), value) for field, value in columns]
    return frame._derive(Project(frame._plan, [*kept(frame._plan.output), *added]))


def with_column(
    frame: DataFrame, stage: BuiltInStage, field: t.StructField, function: ArrayFunction, *arguments: Expr
) -> DataFrame:
    return append(frame, (field, python_column(type(stage).__name__, function, field.dataType, *arguments)))


def with_columns(
    frame: DataFrame,
    stage: BuiltInStage,
    fields: Sequence[t.StructField],
    function: Callable[..., Sequence[pa.Array]],
    *arguments: Expr,
) -> DataFrame:
    """`function` gives an array for each field. A field that has no name is left out."""
    wanted = [index for index, field in enumerate(fields) if field.name]

    def as_struct(*columns: pa.Array) -> pa.Array:
        arrays = function(*columns)
        names = [f"f{position}" for position in range(len(wanted))]
        return pa.StructArray.from_arrays([arrays[index] for index in wanted], names)

    struct_type = t.StructType([fields[index] for index in wanted])
    call = python_column(type(stage).__name__, as_struct, struct_type, *arguments)
    return append(frame, *((field, b.field_of(call, position)) for position, field in enumerate(struct_type)))


def with_columns_in_pairs(
    frame: DataFrame,
    stage: BuiltInStage,
    fields: Sequence[t.StructField],
    functions: Sequence[ArrayFunction],
    sources: Sequence[Expr],
) -> DataFrame:
    """Each field is made by its own function from its own source."""

    def apply_each(*arrays: pa.Array) -> list[pa.Array]:
        return [function(array) for function, array in zip(functions, arrays)]

    return with_columns(frame, stage, fields, apply_each, *sources)


def with_vectors(
    frame: DataFrame,
    stage: BuiltInStage,
    function: Callable[[VectorBatch], VectorBatch],
    size: int | None = None,
    metadata: attributes.Metadata | None = None,
) -> DataFrame:
    """The stage's output vectors from its input vectors, which must have that size, if one is given."""

    def transform(vectors: pa.Array) -> pa.Array:
        if size is None:
            return apply_by_size(lambda batch: function(batch).to_arrow(), vectors)
        return function(VectorBatch.from_arrow(vectors, size)).to_arrow()

    input_name = stage._required("inputCol" if stage.hasParam("inputCol") else "featuresCol")
    if metadata is None:
        metadata = attributes.vector_metadata(size)
    field = t.StructField(stage.getOrDefault("outputCol"), VECTOR, True, metadata)
    return with_column(frame, stage, field, transform, inputs.vector_column(frame, input_name))


def without_nan(frame: DataFrame, fields: Sequence[t.StructField]) -> DataFrame:
    """The rows that have no NaN in those columns. A stage marks the rows to skip in this way."""
    for field in fields:
        frame = frame.where(~F.isnan(resolved(inputs.column(frame, field.name))))
    return frame
