"""Handing a DataFrame's rows to Python functions on the executors."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import tzinfo
from functools import partial
from itertools import chain, groupby
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from engine.api.rdd.rdd import RDD
from engine.sql import types as t
from engine.sql.builtins import apply
from engine.sql.conf import session_zone
from engine.sql.ddl import as_schema
from engine.sql.errors import not_supported
from engine.sql.execution.rdds import Batches
from engine.sql.expressions import building as b
from engine.sql.expressions.typed import AggregateCall, Attribute, Expr, SortKey, WindowCall
from engine.sql.frame.columns import resolved
from engine.sql.plan import nodes as n
from engine.sql.plan.selecting import select
from engine.sql.row import Row
from engine.sql.values import interchange
from engine.sql.values.conversion import to_rows
from engine.sql.values.layout import batch_of

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame

PANDAS_ROWS = 10_000


def rdd(frame: DataFrame) -> RDD:
    """The rows, as an RDD of `Row`."""
    if "_rdd" not in vars(frame):
        batches = RDD(frame.sparkSession.sparkContext, frame._query().lineage())
        vars(frame)["_rdd"] = batches.flatMap(partial(to_rows, frame.schema))
    return vars(frame)["_rdd"]


def foreach(frame: DataFrame, f: Callable[[Row], object]) -> None:
    rdd(frame).foreach(f)


def foreachPartition(frame: DataFrame, f: Callable[[Iterator[Row]], object]) -> None:
    rdd(frame).foreachPartition(f)


def toJSON(frame: DataFrame, use_unicode: bool = True) -> RDD:
    """An RDD with a JSON object for each row."""
    frame.sparkSession.conf.take_effect()
    texts = frame.select(resolved(apply("to_json", b.struct_of((it.name, it) for it in frame._plan.visible))))
    return rdd(texts).map(lambda row: row[0] if use_unicode else row[0].encode())


def _mapped(frame: DataFrame, plan: n.Plan, func: Any, run: Callable[..., Batches], schema: Any) -> DataFrame:
    frame.sparkSession.conf.take_effect()
    result = as_schema(schema)
    function = partial(run, func, plan.schema, result, session_zone())
    name = getattr(func, "__name__", type(func).__name__)
    return frame._derive(n.MapBatches(plan, name, function, plan.visible, list(map(Attribute.of, result.toNullable()))))


def slices(batches: Iterable[pa.Table]) -> Batches:
    return (batch[start : start + PANDAS_ROWS] for batch in batches for start in range(0, len(batch), PANDAS_ROWS))


def _in_pandas(
    func: Any, given: t.StructType, result: t.StructType, zone: tzinfo, partition: int, batches: Batches
) -> Batches:
    frames = (interchange.to_pandas(batch, given, zone) for batch in slices(batches))
    return (interchange.from_pandas(frame, result, zone) for frame in func(frames))


def _in_arrow(
    func: Any, given: t.StructType, result: t.StructType, zone: tzinfo, partition: int, batches: Batches
) -> Batches:
    parts = chain.from_iterable(interchange.exported(batch, given).to_batches() for batch in batches)
    return (interchange.from_arrow(part, result) for part in func(parts))


def _require_plain(barrier: bool, profile: object) -> None:
    if barrier or profile:
        raise not_supported("Barrier execution, or a resource profile,")


def mapInPandas(frame: DataFrame, func: Any, schema: Any, barrier: bool = False, profile: object = None) -> DataFrame:
    """`func` takes a partition as an iterator of pandas DataFrames, and yields others."""
    _require_plain(barrier, profile)
    return _mapped(frame, frame._plan, func, _in_pandas, schema)


def mapInArrow(frame: DataFrame, func: Any, schema: Any, barrier: bool = False, profile: object = None) -> DataFrame:
    """`func` takes a partition as an iterator of Arrow record batches, and yields others."""
    _require_plain(barrier, profile)
    return _mapped(frame, frame._plan, func, _in_arrow, schema)


def apply_to_groups(frame: DataFrame, keys: Sequence[Expr], func: Any, schema: Any) -> DataFrame:
    """A window sorts each group's rows together, and numbers them from 1."""
    call: AggregateCall = apply("row_number")  # type: ignore[assignment]
    extra = [*keys, WindowCall(call, keys, [SortKey(b.TRUE)], "")]
    plan = select(frame._plan, [*n.kept(frame._plan.visible), *((Attribute.holding(it), it) for it in extra)])
    return _mapped(frame, plan, func, partial(_by_group, len(frame.columns)), schema)


def _by_group(
    width: int, func: Any, given: t.StructType, result: t.StructType, zone: tzinfo, partition: int, batches: Batches
) -> Batches:
    takes_key = len(inspect.signature(func).parameters) == 2
    for _, parts in groupby(_runs(batches), key=lambda run: run[0]):
        group = pa.concat_tables([part for _, part in parts])
        key = tuple(next(to_rows(given[width:-1], batch_of(group[:1].columns[width:-1], 1))))
        rows = interchange.to_pandas(group, given[:width], zone)
        yield interchange.from_pandas(func(key, rows) if takes_key else func(rows), result, zone)


def _runs(batches: Batches) -> Iterator[tuple[int, pa.Table]]:
    """The batches cut where a group starts, each piece with its group's number."""
    number = 0
    for batch in batches:
        starts = [at for at, position in enumerate(batch.columns[-1].to_pylist()) if position == 1]
        for start, end in zip([0, *starts], [*starts, len(batch)]):
            if end > start:
                yield number, batch[start:end]
            number += end < len(batch)
