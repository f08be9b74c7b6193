"""`delta.tables`: a Delta table as an object, whose rows can be changed and whose history can be seen."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING

from engine.core.conf import parse_boolean
from engine.core.units import MB
from engine.core.unsupported import unsupported
from engine.io.filesystem import Location
from engine.sql.catalog.entries import delta_location
from engine.sql.column import Column
from engine.sql.dataframe import DataFrame
from engine.sql.errors import PySparkTypeError, PySparkValueError
from engine.sql.expressions import syntax as s
from engine.sql.functions import expr
from engine.sql.sources.delta import changing, merging
from engine.sql.sources.delta.log import STATEMENT, Snapshot
from engine.sql.sources.delta.reading import moment_of

if TYPE_CHECKING:
    from engine.sql.session import Builder, SparkSession

__all__ = ["DeltaMergeBuilder", "DeltaOptimizeBuilder", "DeltaTable", "configure_spark_with_delta_pip"]

Expression = Column | str  # text is SQL
CHECKS_RETENTION = "spark.databricks.delta.retentionDurationCheck.enabled"
_SMALL_FILE = 128 * MB


def _syntax(given: Expression) -> s.Syntax:
    if not isinstance(given, Column | str):
        raise PySparkTypeError(f"A Column or a string of SQL is needed, not {given!r:.60}. For a value, use lit().")
    return (expr(given) if isinstance(given, str) else given)._syntax


def _condition(given: Expression | None) -> s.Syntax | None:
    return None if given is None else _syntax(given)


def _assignments(given: Mapping[str, Expression] | None) -> changing.Assignments:
    if not given:
        raise PySparkValueError("Give a dictionary from the names of columns to their new values.")
    return [(s.name_parts(name), _syntax(value)) for name, value in given.items()]


def configure_spark_with_delta_pip(spark_session_builder: Builder, extra_packages: list[str] | None = None) -> Builder:
    """Return the builder as it is. On Spark this adds Delta's jars, and Kindling needs none."""
    return spark_session_builder


class DeltaTable:
    """Get one with `forPath` or `forName`. Each method works on the version that is then the latest."""

    def __init__(self, session: SparkSession, path: str, alias: str = "") -> None:
        self._session = session
        self.path = path
        self._alias = alias
        self._columns = session.read.load(path, "delta")._plan.output

    @classmethod
    def forPath(cls, sparkSession: SparkSession, path: str | os.PathLike[str]) -> DeltaTable:
        """The table in that directory."""
        return cls(sparkSession, Location.of(path, sparkSession.sparkContext.conf).url)

    @classmethod
    def forName(cls, sparkSession: SparkSession, tableOrViewName: str) -> DeltaTable:
        """The table that the catalog has under that name, or that "delta.`path`" names."""
        parts = s.name_parts(tableOrViewName)
        if len(parts) == 2 and parts[0].lower() == "delta" and not sparkSession.catalog.databaseExists("delta"):
            return cls.forPath(sparkSession, parts[1])
        return cls(sparkSession, delta_location(sparkSession.catalog.tables.plan_of(tableOrViewName), tableOrViewName))

    @classmethod
    def isDeltaTable(cls, sparkSession: SparkSession, identifier: str | os.PathLike[str]) -> bool:
        """Whether that directory has a Delta table in it."""
        return Snapshot.find(Location.of(identifier, sparkSession.sparkContext.conf)) is not None

    def _snapshot(self, version: int | datetime | None = None) -> Snapshot:
        return Snapshot.required(self._session, self.path, version)

    def _target(self) -> changing.Target:
        return changing.Target(self._session, self.path, self._alias, columns=self._columns)

    def alias(self, aliasName: str) -> DeltaTable:
        """The same table under a name, by which a merge tells its columns from the source's."""
        return DeltaTable(self._session, self.path, aliasName)

    def toDF(self) -> DataFrame:
        """The rows that it has now."""
        return DataFrame(changing.Rewrite(self._target()).all_rows(), self._session)

    def delete(self, condition: Expression | None = None) -> None:
        """Delete the rows for which the condition is true, or else all."""
        changing.update_or_delete(self._target(), _condition(condition), None)

    def update(self, condition: Expression | None = None, set: Mapping[str, Expression] | None = None) -> None:
        """Give some columns new values, in the rows for which the condition is true, or else in all."""
        changing.update_or_delete(self._target(), _condition(condition), _assignments(set))

    def merge(self, source: DataFrame, condition: Expression) -> DeltaMergeBuilder:
        """Match the source's rows with the table's. Say what is to happen to each kind, and then call `execute`."""
        return DeltaMergeBuilder(self._target(), source, _syntax(condition))

    def history(self, limit: int | None = None) -> DataFrame:
        """A row for each version, the latest first."""
        rows = []
        for commit in self._snapshot().table.history(limit):
            moment = datetime.fromtimestamp(commit["timestamp"] / 1000)
            operation = commit.get(STATEMENT) or commit.get("operation")
            details = [commit.get(name) or {} for name in ("operationParameters", "operationMetrics")]
            rows.append(
                (commit["version"], moment, operation, *details, commit.get("userMetadata"), commit.get("engineInfo"))
            )
        schema = (
            "version long, timestamp timestamp, operation string, operationParameters map<string, string>, "
            "operationMetrics map<string, string>, userMetadata string, engineInfo string"
        )
        return self._session.createDataFrame(rows, schema)

    def detail(self) -> DataFrame:
        """One row, which says where the table is, how it is partitioned and how large it is."""
        snapshot = self._snapshot()
        sizes = [file.size for file in snapshot.files]
        row = (
            "delta",
            snapshot.table.metadata().id,
            self.path,
            snapshot.partition_by,
            len(sizes),
            sum(sizes),
            snapshot.properties,
        )
        schema = (
            "format string, id string, location string, partitionColumns array<string>, numFiles long, "
            "sizeInBytes long, properties map<string, string>"
        )
        return self._session.createDataFrame([row], schema)

    def restoreToVersion(self, version: int) -> DataFrame:
        """Make a new version that has the rows of an earlier one. The result counts the files that it took."""
        counts = self._snapshot().restore(self._snapshot(version).version)
        row = (counts["numRemovedFile"], counts["numRestoredFile"])
        return self._session.createDataFrame([row], "num_removed_files long, num_restored_files long")

    def restoreToTimestamp(self, timestamp: str) -> DataFrame:
        """As `restoreToVersion`, for the version that was the latest at that time."""
        self._session.conf.take_effect()
        return self.restoreToVersion(self._snapshot(moment_of(timestamp)).version)

    def vacuum(self, retentionHours: float | None = None) -> DataFrame:
        """Delete the files that no version of the last week, or of so many hours, has needed."""
        hours = None if retentionHours is None else math.ceil(retentionHours)
        self._snapshot().vacuum(hours, self._session.conf.parsed(CHECKS_RETENTION, parse_boolean))
        return self._session.createDataFrame([(self.path,)], "path string")

    def optimize(self) -> DeltaOptimizeBuilder:
        """Its `executeCompaction` puts small files together."""
        return DeltaOptimizeBuilder(self._target())

    create = createIfNotExists = createOrReplace = convertToDelta = staticmethod(
        unsupported("This method of DeltaTable")
    )


@dataclass(frozen=True)
class DeltaOptimizeBuilder:
    """What `DeltaTable.optimize` returns."""

    _target: changing.Target

    def executeCompaction(self) -> DataFrame:
        """Put each partition's small files together. The result counts the table's files before and after."""
        row = (self._target.path, *changing.compact(self._target, _SMALL_FILE))
        return self._target.session.createDataFrame([row], "path string, numFilesBefore long, numFilesAfter long")

    executeZOrderBy = where = unsupported("This method of DeltaTable")


@dataclass(frozen=True)
class DeltaMergeBuilder:
    """What `DeltaTable.merge` returns. A row meets only the first clause whose condition is true of it."""

    _target: changing.Target
    _source: DataFrame
    _on: s.Syntax
    _clauses: tuple[merging.Clause, ...] = ()

    def _with(
        self,
        case: merging.Case,
        condition: Expression | None,
        values: changing.Assignments | None = None,
        deletes: bool = False,
    ) -> DeltaMergeBuilder:
        return replace(self, _clauses=(*self._clauses, merging.Clause(case, _condition(condition), deletes, values)))

    def whenMatchedUpdate(
        self, condition: Expression | None = None, set: Mapping[str, Expression] | None = None
    ) -> DeltaMergeBuilder:
        """Give some columns of a row that has a match new values."""
        return self._with("matched", condition, _assignments(set))

    def whenMatchedUpdateAll(self, condition: Expression | None = None) -> DeltaMergeBuilder:
        """Replace a row with its match."""
        return self._with("matched", condition)

    def whenMatchedDelete(self, condition: Expression | None = None) -> DeltaMergeBuilder:
        """Delete a row that has a match."""
        return self._with("matched", condition, deletes=True)

    def whenNotMatchedInsert(
        self, condition: Expression | None = None, values: Mapping[str, Expression] | None = None
    ) -> DeltaMergeBuilder:
        """Add a row for each of the source's that has no match. A column that is not given is NULL."""
        return self._with("only in the source", condition, _assignments(values))

    def whenNotMatchedInsertAll(self, condition: Expression | None = None) -> DeltaMergeBuilder:
        """Add each of the source's rows that has no match."""
        return self._with("only in the source", condition)

    def whenNotMatchedBySourceUpdate(
        self, condition: Expression | None = None, set: Mapping[str, Expression] | None = None
    ) -> DeltaMergeBuilder:
        """Give some columns of a row that has no match in the source new values."""
        return self._with("only in the target", condition, _assignments(set))

    def whenNotMatchedBySourceDelete(self, condition: Expression | None = None) -> DeltaMergeBuilder:
        """Delete a row that has no match in the source."""
        return self._with("only in the target", condition, deletes=True)

    def execute(self) -> DataFrame:
        """Do it all in one commit. The result counts the rows that were updated, deleted and inserted."""
        return merging.merge(self._target, self._source._plan, self._on, self._clauses).as_frame(self._target.session)

    withSchemaEvolution = unsupported("This method of DeltaTable")
