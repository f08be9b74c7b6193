"""What a name in the catalog stands for: a plan, which may scan a stored table, or a stored view."""

from __future__ import annotations

import math
from collections.abc import MutableMapping, Sequence
from typing import TYPE_CHECKING, Any

from engine.io.filesystem import Location
from engine.sql import types as t
from engine.sql.errors import AnalysisException
from engine.sql.execution.rdds import BatchRDD
from engine.sql.plan.nodes import Plan, Project, Scan
from engine.sql.sources.layouts import Layout
from engine.sql.sources.memory import local_table
from engine.sql.sources.source import Predicate, Source
from engine.sql.sources.statistics import ColumnStatistics
from engine.sql.values.layout import empty_batch

if TYPE_CHECKING:
    from engine.sql.session import SparkSession


class StoredTable(Source):
    """Its files are listed anew after each change, so a DataFrame of it sees what has been inserted since."""

    takes_predicates = True

    def __init__(self, name: str, format: str, options: dict[str, Any], layout: Layout, is_managed: bool) -> None:
        self.description = f"table {name}"
        self.format = format
        self.options = options
        self.layout = layout
        self.comment: str | None = None
        self.properties: dict[str, str] = {}
        self.is_managed = is_managed  # if so, its files are in the warehouse, and dropping it deletes them
        self.size = math.inf

    def load(self, session: SparkSession, schema: t.StructType | None) -> None:
        given_schema = None if self.format in ("jdbc", "delta") else schema  # these give their own
        scan = session.read.load(format=self.format, schema=given_schema, **self.options)._plan
        assert isinstance(scan, Scan)
        self.schema = scan.schema if self.format == "delta" else schema or scan.schema
        self._use(scan.source)

    def refresh(self, session: SparkSession) -> None:
        """As in Spark, it is then empty if its directory has gone."""
        path = self.options.get("path")
        if path and set(path).isdisjoint("*?[{") and not Location.of(path, session.sparkContext.conf).exists():
            self._use(
                local_table(session.sparkContext, empty_batch([each.dataType for each in self.schema]), self.schema)
            )
        else:
            self.load(session, self.schema)

    def _use(self, source: Source) -> None:
        self._source = source
        self.size = source.size
        self.files = source.files
        self.delta_path = source.delta_path

    def with_file_facts(self) -> Source | None:
        return self._source.with_file_facts()

    def partitions(self) -> dict[str, dict[str, Any]]:
        return self._source.partitions()

    def row_count(self) -> float:
        return self._source.row_count()

    def column_statistics(self, index: int) -> ColumnStatistics:
        return self._source.column_statistics(index)

    def skips_by(self, column: str) -> bool:
        return self._source.skips_by(column)

    def rdd(self, session: SparkSession, wanted: list[int], predicates: Sequence[Predicate], operator: str) -> BatchRDD:
        return self._source.rdd(session, wanted, predicates, operator)


class StoredView:
    """A view that outlives its application. A plan cannot, so it is kept as its CREATE VIEW statement."""

    def __init__(self, statement: str, database: str) -> None:
        self.statement = statement
        self.database = database  # where the statement's tables are, unless it says
        self.latest_plan: Plan | None = None
        self._inputs: list[Plan] = []

    def plan(self, session: SparkSession) -> Plan:
        """It stays the same object for as long as its inputs do, since the cache knows a plan by its identity."""
        from engine.sql.parsing.definitions import plan_stored_view  # which imports the catalog

        plan, inputs = plan_stored_view(session, self.statement, self.database)
        if self.latest_plan is None or inputs != self._inputs:
            self.latest_plan, self._inputs = plan, inputs
        return self.latest_plan


Entry = Plan | StoredView
Namespace = MutableMapping[str, Entry]  # a database, or a session's temporary views, by name in lower case


def stored_table(entry: Entry | None) -> StoredTable | None:
    """The table that a name stands for, or None if the name is a view's."""
    return entry.source if isinstance(entry, Scan) and isinstance(entry.source, StoredTable) else None


def delta_location(plan: Plan, name: str) -> str:
    """The path of the Delta table that the plan reads, perhaps through a view that only renames it."""
    while isinstance(plan, Project) and list(plan.expressions) == plan.child.output:
        plan = plan.child
    if not isinstance(plan, Scan) or not plan.source.delta_path:
        raise AnalysisException(
            f"[UNSUPPORTED_FEATURE.TABLE_OPERATION] `{name}` is not a Delta table. Only those have versions, and can "
            'have rows changed. Write it with format("delta").'
        )
    return plan.source.delta_path


def latest_plan(entry: Entry | None) -> Plan | None:
    """The plan by which queries, and so the cache, have known it."""
    return entry.latest_plan if isinstance(entry, StoredView) else entry
