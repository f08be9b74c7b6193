"""Actions, which run the plan and bring rows to the driver."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from engine.sql.conf import session_zone
from engine.sql.execution.query import Query
from engine.sql.execution.rdds import Batches
from engine.sql.frame.rows import whole_number
from engine.sql.plan.nodes import Project
from engine.sql.row import Row
from engine.sql.values import interchange
from engine.sql.values.batch_sizes import is_oversized
from engine.sql.values.conversion import to_rows
from engine.sql.values.layout import from_bytes, to_bytes

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame


def collect(frame: DataFrame) -> list[Row]:
    return list(to_rows(frame.schema, frame._query().collect()))


def toLocalIterator(frame: DataFrame, prefetchPartitions: bool = False) -> Iterator[Row]:
    """All the rows, with a job for each partition, so that the driver holds only one at a time."""
    for batch in frame._query().batches():
        yield from to_rows(frame.schema, batch)


def take(frame: DataFrame, num: int) -> list[Row]:
    return list(to_rows(frame.schema, frame._query().take(whole_number(num, 0))))


def head(frame: DataFrame, n: int | None = None) -> Any:
    """The first row or, with `n`, a list of the first rows."""
    return first(frame) if n is None else take(frame, n)


def first(frame: DataFrame) -> Row | None:
    return next(iter(take(frame, 1)), None)


def _last_rows(count: int, batches: Batches) -> bytes | None:
    last = None
    for batch in batches:
        last = batch if last is None else pa.concat_tables([last, batch])
        last = last[max(0, len(last) - count) :]
    return None if last is None else to_bytes(last)


def tail(frame: DataFrame, num: int) -> list[Row]:
    parts = filter(None, frame._query().run(partial(_last_rows, whole_number(num, 0))))
    last = _last_rows(num, map(from_bytes, parts))
    return list(to_rows(frame.schema, from_bytes(last))) if last else []


def _without_columns(frame: DataFrame) -> Query:
    return Query(frame.sparkSession, Project(frame._plan, []), frame._text)


def _row_count(batches: Batches) -> int:
    return sum(map(len, batches))


def count(frame: DataFrame) -> int:
    return sum(_without_columns(frame).run(_row_count))


def isEmpty(frame: DataFrame) -> bool:
    return not len(_without_columns(frame).take(1))


def toArrow(frame: DataFrame) -> pa.Table:
    table = frame._query().collect()
    return interchange.exported(table if is_oversized(table) else table.combine_chunks(), frame.schema)


def toPandas(frame: DataFrame) -> Any:
    """All the rows, on the driver."""
    return interchange.to_pandas(frame._query().collect(), frame.schema, session_zone())
