"""Views and tables by name. As in Spark without Hive, the names end with the application, and the files stay."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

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

GLOBAL = "global_temp"  # the database of the global temporary views
Namespace = dict[str, Plan]  # a database, or a session's temporary views, by name in lower case
ViewScope = Literal["session", "global", "database"]


class StoredTable(Source):
    """Its files are listed anew after each change, so a DataFrame of it sees what has been inserted since."""

    takes_predicates = True

    def __init__(
        self, name: str, format: str, options: dict[str, Any], partition_by: Sequence[str], is_managed: bool
    ) -> None:
        self.description = f"table {name}"
        self.format = format
        self.options = options
        self.partition_by = list(partition_by)
        self.is_managed = is_managed  # if so, its files are in the warehouse, and dropping it deletes them
        self.size = math.inf

    def load(self, session: SparkSession, schema: t.StructType | None) -> None:
        given_schema = None if self.format == "jdbc" else schema  # a database gives its own
        scan = session.read.load(format=self.format, schema=given_schema, **self.options)._plan
        assert isinstance(scan, Scan)
        self._source = scan.source
        self.schema = schema or scan.schema
        self.size = scan.source.size
        self.files = scan.source.files

    def rdd(
        self, session: SparkSession, wanted: list[int], predicates: Sequence[Predicate], operator: str
    ) -> LineageNode:
        return self._source.rdd(session, wanted, predicates, operator)


def stored_table(plan: Plan) -> StoredTable | None:
    """The table that a name's plan reads, or None if the name is a view's."""
    return plan.source if isinstance(plan, Scan) and isinstance(plan.source, StoredTable) else None


@dataclass
class SharedState:
    """What all of an application's sessions see."""

    databases: dict[str, Namespace] = field(default_factory=lambda: {"default": {}, GLOBAL: {}})
    cache: Cache = field(default_factory=Cache)


class Tables:
    """The names that one session sees."""

    def __init__(self, session: SparkSession, shared: SharedState) -> None:
        self._session = session
        self.shared = shared
        self.views: Namespace = {}
        self.current_database = "default"

    def database(self, name: str) -> Namespace:
        if name.lower() not in self.shared.databases:
            raise AnalysisException(
                f"[SCHEMA_NOT_FOUND] There is no database `{name}`. {nearest(name, list(self.shared.databases))}"
            )
        return self.shared.databases[name.lower()]

    def locate(self, name: str | Sequence[str], sees_views: bool = True) -> tuple[Namespace, str]:
        """The namespace where a name is or would be, and its key there. A temporary view hides a table."""
        database, key = _database_and_key(name)
        if database is None:
            if sees_views and key in self.views:
                return self.views, key
            database = self.current_database
        return self.shared.databases.get(database, {}), key

    def plan_of(self, name: str | Sequence[str]) -> Plan:
        namespace, key = self.locate(name)
        if key not in namespace:
            raise self.not_found(key)
        return namespace[key]

    def not_found(self, key: str) -> AnalysisException:
        global_views = [f"{GLOBAL}.{name}" for name in self.database(GLOBAL)]
        known = [*self.views, *self.database(self.current_database), *global_views]
        return AnalysisException(
            f"[TABLE_OR_VIEW_NOT_FOUND] There is no table or view `{key}`. {nearest(key, known)}".strip()
        )

    def add_view(self, name: str, plan: Plan, scope: ViewScope, replaces: bool) -> None:
        if scope != "database" and not re.fullmatch(r"\w+|`.+`", name):
            raise AnalysisException(
                f"[INVALID_IDENTIFIER] {name!r} cannot name a view. Use letters, digits and _, or backticks."
            )
        namespace, key = self.locate(name, sees_views=False)
        if scope == "session":
            namespace = self.views
        elif scope == "global":
            namespace = self.database(GLOBAL)
        if key in namespace:
            is_a_table = scope == "database" and stored_table(namespace[key])
            if is_a_table or not replaces:
                raise AnalysisException(
                    f"[TEMP_TABLE_OR_VIEW_ALREADY_EXISTS] `{key}` already exists. Use createOrReplaceTempView."
                )
        namespace[key] = plan

    def directory(self, name: str) -> Location:
        """Where in the warehouse a table of that name keeps its files."""
        database, key = _database_and_key(name)
        if database is None:
            database = self.current_database
        self.database(database)  # refuses one that does not exist
        if not re.fullmatch(r"\w+", key):
            raise AnalysisException(
                f"[INVALID_SCHEMA_OR_RELATION_NAME] {key!r} cannot name a table. Use letters, digits and _."
            )
        warehouse_path = self._session.conf.parsed("spark.sql.warehouse.dir", str)
        warehouse = Location.of(warehouse_path, self._session.sparkContext.conf)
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
        """`is_written` says that the table's files have just been written, in place of any earlier table's."""
        directory = self.directory(name)
        namespace, key = self.locate(name, sees_views=False)
        if key in namespace and not is_written:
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
        if is_managed:
            options = {"path": directory.url, **options}
        if schema is not None:
            schema = _with_partition_columns_last(schema, partition_by).toNullable()
        table = StoredTable(key, format, dict(options), partition_by, is_managed)
        table.load(self._session, schema)
        if key in namespace:
            self.shared.cache.remove_dependents(namespace[key])
        namespace[key] = Scan.of(table)

    def refresh(self, plan: Plan) -> None:
        if table := stored_table(plan):
            table.load(self._session, table.schema)
        self.shared.cache.refresh(self._session, plan)

    def drop(self, namespace: Namespace, key: str) -> bool:
        """Whether there was anything to drop."""
        plan = namespace.pop(key, None)
        if plan is None:
            return False
        self.shared.cache.remove(plan)
        table = stored_table(plan)
        if table and table.is_managed and namespace is not self.views:
            Location.of(table.options["path"], self._session.sparkContext.conf).remove()
        return True


def _database_and_key(name: str | Sequence[str]) -> tuple[str | None, str]:
    parts = [part.lower() for part in (name_parts(name) if isinstance(name, str) else name)]
    return parts[-2] if len(parts) > 1 else None, parts[-1]


def _with_partition_columns_last(schema: t.StructType, partition_by: Sequence[str]) -> t.StructType:
    """That is the order in which they are read, since their values are in the directories' names."""
    keys = []
    for name in partition_by:
        keys.append(next(column for column in schema if column.name.lower() == name.lower()))
    return t.StructType([*(column for column in schema if column not in keys), *keys])
