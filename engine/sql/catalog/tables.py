"""Views and tables by name. As in Spark without Hive, the names end with the application, and the files stay."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from engine.io.filesystem import Location
from engine.lineage.node import LineageNode
from engine.sql import types as t
from engine.sql.catalog.cache import Cache
from engine.sql.errors import AnalysisException, nearest
from engine.sql.expressions.syntax import name_parts
from engine.sql.plan.nodes import Plan, Scan
from engine.sql.sources.source import Predicate, Source

if TYPE_CHECKING:
    from engine.sql.session import SparkSession

GLOBAL = "global_temp"


class StoredTable(Source):
    """Its files are listed anew after each change, so a DataFrame of it sees what has been inserted since."""

    takes_predicates = True

    def __init__(
        self, name: str, format: str, options: dict[str, Any], partition_by: Sequence[str], is_managed: bool
    ) -> None:
        self.description, self.format, self.options = f"table {name}", format, options
        self.partition_by, self.is_managed, self.size = list(partition_by), is_managed, math.inf

    def load(self, session: SparkSession, schema: t.StructType | None) -> None:
        plan: Any = session.read.load(
            format=self.format, schema=None if self.format == "jdbc" else schema, **self.options
        )._plan
        self._source = plan.source
        self.schema, self.size, self.files = schema or plan.schema, plan.source.size, plan.source.files

    def rdd(
        self, session: SparkSession, wanted: list[int], predicates: Sequence[Predicate], operator: str
    ) -> LineageNode:
        return self._source.rdd(session, wanted, predicates, operator)


@dataclass
class Shared:
    """What all of an application's sessions see."""

    databases: dict[str, dict[str, Plan]] = field(default_factory=lambda: {"default": {}, GLOBAL: {}})
    cache: Cache = field(default_factory=Cache)


def stored(plan: Plan | None) -> StoredTable | None:
    return plan.source if isinstance(plan, Scan) and isinstance(plan.source, StoredTable) else None


class Tables:
    def __init__(self, session: SparkSession, shared: Shared) -> None:
        self._session, self.shared = session, shared
        self.views: dict[str, Plan] = {}
        self.current = "default"

    def database(self, name: str) -> dict[str, Plan]:
        if name.lower() not in self.shared.databases:
            raise AnalysisException(
                f"[SCHEMA_NOT_FOUND] There is no database `{name}`. {nearest(name, list(self.shared.databases))}"
            )
        return self.shared.databases[name.lower()]

    def place(self, name: str | Sequence[str], sees_views: bool = True) -> tuple[dict[str, Plan], str]:
        """Where a name is or would be, and its key there."""
        *owner, key = map(str.lower, name_parts(name) if isinstance(name, str) else name)
        if not owner and sees_views and key in self.views:
            return self.views, key
        return self.shared.databases.get(owner[-1] if owner else self.current, {}), key

    def plan_of(self, name: str | Sequence[str]) -> Plan:
        holder, key = self.place(name)
        if key not in holder:
            known = [*self.views, *self.database(self.current), *(f"{GLOBAL}.{it}" for it in self.database(GLOBAL))]
            raise AnalysisException(
                f"[TABLE_OR_VIEW_NOT_FOUND] There is no table or view `{key}`. {nearest(key, known)}".strip()
            )
        return holder[key]

    def add_view(self, name: str, plan: Plan, scope: str, replaces: bool) -> None:
        if scope != "database" and not re.fullmatch(r"\w+|`.+`", name):
            raise AnalysisException(
                f"[INVALID_IDENTIFIER] {name!r} cannot name a view. Use letters, digits and _, or backticks."
            )
        holder, key = self.place(name, sees_views=False)
        holder = {"session": self.views, "global": self.database(GLOBAL)}.get(scope, holder)
        if key in holder and (not replaces or (scope == "database" and stored(holder[key]))):
            raise AnalysisException(
                f"[TEMP_TABLE_OR_VIEW_ALREADY_EXISTS] `{key}` already exists. Use createOrReplaceTempView."
            )
        holder[key] = plan

    def directory(self, name: str) -> Location:
        *owner, key = map(str.lower, name_parts(name))
        self.database(database := owner[-1] if owner else self.current)
        if not re.fullmatch(r"\w+", key):
            raise AnalysisException(
                f"[INVALID_SCHEMA_OR_RELATION_NAME] {key!r} cannot name a table. Use letters, digits and _."
            )
        warehouse = Location.of(
            self._session.conf.parsed("spark.sql.warehouse.dir", str), self._session.sparkContext.conf
        )
        return warehouse.child(key if database == "default" else f"{database}.db/{key}")

    def create(
        self,
        name: str,
        format: str | None,
        schema: t.StructType | None,
        options: Mapping[str, Any],
        partition_by: Sequence[str],
        is_written: bool = False,
    ) -> None:
        directory, (holder, key) = self.directory(name), self.place(name, sees_views=False)
        if key in holder and not is_written:
            raise AnalysisException(f"[TABLE_OR_VIEW_ALREADY_EXISTS] `{key}` already exists.")
        format = format or self._session.conf.parsed("spark.sql.sources.default", str)
        is_managed = "path" not in options and format != "jdbc"
        if is_managed and not is_written:
            if directory.names():
                raise AnalysisException(
                    f"[LOCATION_ALREADY_EXISTS] {directory.url} has an earlier table's files. "
                    "Remove it, or give it as the path."
                )
            directory.make_directories()
        if schema is not None:  # the columns that are in directories' names come last
            keys = [schema[next(it for it in schema.names if it.lower() == name.lower())] for name in partition_by]
            schema = t.StructType([*(it for it in schema if it not in keys), *keys]).toNullable()
        table = StoredTable(
            key,
            format,
            {"path": directory.url} | dict(options) if is_managed else dict(options),
            partition_by,
            is_managed,
        )
        table.load(self._session, schema)
        self.shared.cache.remove_all(lambda plan: key in holder and holder[key] in plan.walk())
        holder[key] = Scan.of(table)

    def refresh(self, plan: Plan) -> None:
        if table := stored(plan):
            table.load(self._session, table.schema)
        self.shared.cache.refresh(self._session, plan)

    def drop(self, holder: dict[str, Plan], key: str) -> bool:
        if (plan := holder.pop(key, None)) is None:
            return False
        self.shared.cache.remove(plan)
        if holder is not self.views and (table := stored(plan)) and table.is_managed:
            Location.of(table.options["path"], self._session.sparkContext.conf).remove()
        return True
