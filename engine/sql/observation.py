"""Metrics that a query gathers on its way, such as the number of rows that it wrote, at no cost of a second pass."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from engine.api.accumulators import Accumulator, AccumulatorParam
from engine.core.unsupported import not_supported
from engine.sql import types as t
from engine.sql.column import Column
from engine.sql.errors import AnalysisException, PySparkAssertionError, PySparkTypeError, PySparkValueError
from engine.sql.execution import database
from engine.sql.execution.expression_sql import list_sql
from engine.sql.execution.fragments import select_list
from engine.sql.execution.rdds import Batches
from engine.sql.expressions.typed import AggregateCall, Attribute, Generator, Helper, Subquery, WindowCall
from engine.sql.frame.columns import items_of
from engine.sql.plan import nodes as n
from engine.sql.plan.selecting import extracted, forbid, select
from engine.sql.sources.memory import local_table
from engine.sql.values.layout import batch_of, empty_batch, from_bytes, to_bytes

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame

__all__ = ["Observation"]

Partials = dict[int, list[bytes]]  # for each partition, the totals of each of its batches


class Observation:
    """Give it to `DataFrame.observe`. After the first action on the result, `get` has the metrics.

    >>> from pyspark.sql import Observation
    >>> seen = Observation()
    >>> spark.range(10).observe(seen, F.sum("id").alias("total")).where("id > 7").count()
    2
    >>> seen.get
    {'total': 45}
    """

    def __init__(self, name: str | None = None) -> None:
        if name == "":
            raise PySparkValueError("[VALUE_NOT_NON_EMPTY_STR] An observation's name cannot be empty.")
        self._name = name
        self._metrics: _Metrics | None = None

    @property
    def get(self) -> dict[str, Any]:
        """The value of each metric, by its column's name."""
        if not self._metrics or not self._metrics.has_run():
            raise PySparkAssertionError("[NO_OBSERVE_BEFORE_GET] First run an action on what `observe` returned.")
        return dict(self._metrics.values)


def observe(frame: DataFrame, observation: Observation | str, *exprs: Column) -> DataFrame:
    """Compute aggregates of the rows as they pass, for an `Observation`. The rows stay as they are.

    Under a plain name they are only checked, since only a stream's listener could ask for them.
    """
    if not isinstance(observation, Observation | str) or not exprs or not all(isinstance(e, Column) for e in exprs):
        raise PySparkTypeError("[NOT_LIST_OF_COLUMN] observe takes an Observation or a name, and then columns.")
    metrics = _Metrics(frame, items_of(frame, exprs))
    if isinstance(observation, str):
        return frame
    if observation._metrics:
        raise PySparkAssertionError("[REUSE_OBSERVATION] An Observation can be used only once.")
    observation._metrics = metrics
    return frame._derive(metrics.observing())


class _ByPartition(AccumulatorParam):
    """A task that runs again replaces what it had added."""

    def zero(self, value: Partials) -> Partials:
        return {}

    def addInPlace(self, value1: Partials, value2: Partials) -> Partials:
        value1.update(value2)
        return value1


class _Metrics:
    def __init__(self, frame: DataFrame, items: list[n.Item]) -> None:
        self._frame = frame
        forbid([value for _, value in items], "an observed metric", WindowCall, Generator, Subquery)
        results, calls = extracted([value for _, value in items], AggregateCall)
        self._results = list(zip(n.columns_of(items), results))
        self._calls: list[tuple[Attribute, Any]] = list(calls)
        if any(not result.references.isdisjoint(frame._plan.ids) for result in results):
            raise AnalysisException(
                "[INVALID_OBSERVED_METRICS.NON_AGGREGATE_FUNC_ARG_IS_ATTRIBUTE] A column must be within an aggregate."
            )
        if any(call.distinct for _, call in self._calls):
            raise AnalysisException(
                "[INVALID_OBSERVED_METRICS.AGGREGATE_EXPRESSION_WITH_DISTINCT_UNSUPPORTED] Use approx_count_distinct."
            )
        if any(not call.is_splittable or call.takes_frequencies for _, call in self._calls):
            raise not_supported("An exact percentile or mode as an observed metric")
        self._gathered = frame.sparkSession.sparkContext.accumulator({}, _ByPartition())
        self.partials: Partials | None = None  # those of the first action

    def observing(self) -> n.Plan:
        plan = self._frame._plan
        columns = list(dict.fromkeys(plan.output))
        arguments = {argument: Attribute.holding(argument) for _, call in self._calls for argument in call.children}
        given = select(plan, [*n.kept(columns), *[(column, argument) for argument, column in arguments.items()]])
        calls = [
            (column, call.changed(children=tuple(map(arguments.get, call.children)))) for column, call in self._calls
        ]
        sql = f"SELECT {select_list(calls)} FROM given AS given({list_sql(given.output)})"
        helpers = database.helpers_in([call for _, call in calls])
        function = partial(_totalling, self._gathered, sql if calls else "", helpers, len(columns))
        observed = n.Observe(given, "observe", function, given.output, columns, self._keep_first)
        return n.Project(observed, n.kept(plan.output))

    def _keep_first(self) -> None:
        if self.partials is None:
            self.partials = dict(self._gathered.value)

    def has_run(self) -> bool:
        if self._gathered.value:  # as by an action on its RDD, whose end no query sees
            self._keep_first()
        return self.partials is not None

    @cached_property
    def values(self) -> dict[str, Any]:
        """A small query merges the totals."""
        parts = [column.renewed() for column, _ in self._calls]
        schema = t.StructType([part.field for part in parts])
        batches = [from_bytes(data) for _, totals in sorted((self.partials or {}).items()) for data in totals]
        table = pa.concat_tables(batches) if batches else empty_batch([part.type for part in parts])
        scan = n.Scan.of(local_table(self._frame.sparkSession.sparkContext, table, schema), parts)
        merges: list[n.Item] = [(column, call.merging(part)) for (column, call), part in zip(self._calls, parts)]
        (row,) = self._frame._derive(select(n.Aggregate(scan, [], merges), self._results)).collect()
        return row.asDict()


def _totalling(
    gathered: Accumulator, sql: str, helpers: Mapping[str, Helper], width: int, partition: int, batches: Batches
) -> Batches:
    totals: list[bytes] = []
    gathered.add({partition: totals})  # first, since a LIMIT above may never ask for the last batch
    for batch in batches:
        if sql:
            totals += map(to_bytes, database.run(sql, {"given": batch.to_reader()}, helpers))
        yield batch_of(batch.columns[:width], len(batch))
