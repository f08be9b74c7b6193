"""Actions, which run the plan and bring rows to the driver."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, overload

import pyarrow as pa

from engine.sql.conf import session_zone
from engine.sql.execution.query import Query
from engine.sql.execution.rdds import Batches
from engine.sql.frame.arguments import checked_integer
from engine.sql.plan.nodes import Project
from engine.sql.row import Row
from engine.sql.values import interchange
from engine.sql.values.batch_sizes import is_oversized
from engine.sql.values.conversion import to_rows
from engine.sql.values.layout import from_bytes, to_bytes

if TYPE_CHECKING:
    import pandas as pd

    from engine.sql.dataframe import DataFrame


def collect(frame: DataFrame) -> list[Row]:
    """Run the query and return all its rows, which must fit in the driver's memory.

    >>> spark.range(2).collect()
    [Row(id=0), Row(id=1)]
    """
    return list(to_rows(frame.schema, frame._query().collect()))


def toLocalIterator(frame: DataFrame, prefetchPartitions: bool = False) -> Iterator[Row]:
    """Yield all the rows. Each partition is a job of its own, so the driver holds only one at a time."""
    for batch in frame._query().batches():
        yield from to_rows(frame.schema, batch)


def take(frame: DataFrame, num: int) -> list[Row]:
    """Return the first `num` rows. It stops computing partitions once it has enough.

    >>> spark.range(10, 1000).take(2)
    [Row(id=10), Row(id=11)]
    """
    return list(to_rows(frame.schema, frame._query().take(checked_integer(num, least=0))))


@overload
def head(frame: DataFrame, n: None = None) -> Row | None: ...
@overload
def head(frame: DataFrame, n: int) -> list[Row]: ...
def head(frame: DataFrame, n: int | None = None) -> Row | list[Row] | None:
    """Return the first row or, with `n`, a list of the first `n` rows."""
    return first(frame) if n is None else take(frame, n)


def first(frame: DataFrame) -> Row | None:
    """Return the first row, or None if there are no rows.

    >>> spark.range(7, 10).first()
    Row(id=7)
    """
    rows = take(frame, 1)
    return rows[0] if rows else None


def tail(frame: DataFrame, num: int) -> list[Row]:
    """Return the last `num` rows. Every partition is computed."""
    count = checked_integer(num, least=0)
    partition_tails = frame._query().run(partial(_last_rows, count))
    last = _last_rows(count, (from_bytes(data) for data in partition_tails if data))
    return list(to_rows(frame.schema, from_bytes(last))) if last else []


def _last_rows(count: int, batches: Batches) -> bytes | None:
    last = None
    for batch in batches:
        last = batch if last is None else pa.concat_tables([last, batch])
        last = last[max(0, len(last) - count) :]
    return None if last is None else to_bytes(last)


def count(frame: DataFrame) -> int:
    """Return the number of rows.

    >>> spark.range(100).where("id % 10 = 0").count()
    10
    """
    return sum(_without_columns(frame).run(_row_count))


def isEmpty(frame: DataFrame) -> bool:
    """Return whether there are no rows. It stops at the first one that it finds."""
    return len(_without_columns(frame).take(1)) == 0


def _without_columns(frame: DataFrame) -> Query:
    return Query(frame.sparkSession, Project(frame._plan, []), frame._text)


def _row_count(batches: Batches) -> int:
    return sum(map(len, batches))


def toArrow(frame: DataFrame) -> pa.Table:
    """Return all the rows as an Arrow table, which must fit in the driver's memory."""
    table = frame._query().collect()
    if not is_oversized(table):
        table = table.combine_chunks()
    return interchange.exported(table, frame.schema)


def toPandas(frame: DataFrame) -> pd.DataFrame:
    """Return all the rows as a pandas DataFrame, which must fit in the driver's memory.

    >>> spark.range(3).toPandas()["id"].tolist()
    [0, 1, 2]
    """
    return interchange.to_pandas(frame._query().collect(), frame.schema, session_zone())
