"""Handing a DataFrame's rows to Python functions on the executors."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import tzinfo
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from engine.api.rdd.rdd import RDD
from engine.core.unsupported import not_supported
from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.conf import session_zone
from engine.sql.ddl import as_schema
from engine.sql.execution.rdds import Batches
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import Attribute
from engine.sql.frame.columns import resolved
from engine.sql.plan import nodes as n
from engine.sql.row import Row
from engine.sql.values import interchange
from engine.sql.values.conversion import to_rows

if TYPE_CHECKING:
    import pandas as pd

    from engine.sql.dataframe import DataFrame

PANDAS_ROWS = 10_000  # the most that `mapInPandas` hands over at once


def rdd_of_rows(frame: DataFrame) -> RDD:
    batches = RDD(frame.sparkSession.sparkContext, frame._query().lineage())
    return batches.flatMap(partial(to_rows, frame.schema))


def foreach(frame: DataFrame, f: Callable[[Row], object]) -> None:
    """Call `f` with each row, on the executors."""
    frame.rdd.foreach(f)


def foreachPartition(frame: DataFrame, f: Callable[[Iterator[Row]], object]) -> None:
    """Call `f` with an iterator of each partition's rows, on the executors."""
    frame.rdd.foreachPartition(f)


def toJSON(frame: DataFrame, use_unicode: bool = True) -> RDD:
    """Return an RDD with the text of a JSON object for each row."""
    frame.sparkSession.conf.take_effect()
    whole_row = b.struct_of((column.name, column) for column in frame._plan.visible)
    texts = frame.select(resolved(apply("to_json", whole_row)))
    return texts.rdd.map(lambda row: row[0] if use_unicode else row[0].encode())


def mapInPandas(
    frame: DataFrame,
    func: Callable[[Iterator[pd.DataFrame]], Iterable[pd.DataFrame]],
    schema: t.StructType | str,
    barrier: bool = False,
    profile: object = None,
) -> DataFrame:
    """Transform each partition with `func`, which takes an iterator of pandas DataFrames and yields others.

    `schema` describes what it yields.
    """
    _refuse_barrier_and_profile(barrier, profile)
    return _map_batches(frame, frame._plan, func, _run_in_pandas, schema)


def mapInArrow(
    frame: DataFrame,
    func: Callable[[Iterator[pa.RecordBatch]], Iterable[pa.RecordBatch]],
    schema: t.StructType | str,
    barrier: bool = False,
    profile: object = None,
) -> DataFrame:
    """As `mapInPandas`, with Arrow's record batches."""
    _refuse_barrier_and_profile(barrier, profile)
    return _map_batches(frame, frame._plan, func, _run_in_arrow, schema)


def _refuse_barrier_and_profile(barrier: bool, profile: object) -> None:
    if barrier or profile:
        raise not_supported(
            "The barrier or profile argument of mapInPandas and mapInArrow", "Barrier execution, or a resource profile,"
        )


@dataclass(frozen=True)
class _UserFunction:
    """A user's function, with what a task needs to convert its input and its output."""

    function: Callable[..., Any]
    input_schema: t.StructType
    output_schema: t.StructType
    zone: tzinfo


def _map_batches(
    frame: DataFrame,
    plan: n.Plan,
    func: Callable[..., Any],
    run: Callable[[_UserFunction, int, Batches], Batches],
    schema: t.StructType | str,
) -> DataFrame:
    frame.sparkSession.conf.take_effect()
    output_schema = as_schema(schema)
    run_partition = partial(run, _UserFunction(func, plan.schema, output_schema, session_zone()))
    name = getattr(func, "__name__", type(func).__name__)
    output = [Attribute.of(field) for field in output_schema.toNullable()]
    return frame._derive(n.MapBatches(plan, name, run_partition, plan.visible, output))


def _run_in_pandas(user: _UserFunction, partition: int, batches: Batches) -> Batches:
    frames = (interchange.to_pandas(batch, user.input_schema, user.zone) for batch in _slices(batches))
    return (interchange.from_pandas(frame, user.output_schema, user.zone) for frame in user.function(frames))


def _slices(batches: Batches) -> Batches:
    for batch in batches:
        for start in range(0, len(batch), PANDAS_ROWS):
            yield batch[start : start + PANDAS_ROWS]


def _run_in_arrow(user: _UserFunction, partition: int, batches: Batches) -> Batches:
    parts = chain.from_iterable(interchange.exported(batch, user.input_schema).to_batches() for batch in batches)
    return (interchange.from_arrow(part, user.output_schema) for part in user.function(parts))
