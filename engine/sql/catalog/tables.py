"""Views and tables by name, as one session sees them."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from copy import copy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from engine.io.filesystem import Location
from engine.sql import types as t
from engine.sql.catalog.cache import Cache
from engine.sql.catalog.entries import Entry, Namespace, StoredTable, StoredView, latest_plan, stored_table
from engine.sql.catalog.metastore import (
    FileMetastore,
    MemoryMetastore,
    Metastore,
    is_plain_name,
    table_directory,
)
from engine.sql.conf import CATALOG_IMPLEMENTATION, WAREHOUSE
from engine.sql.errors import AnalysisException, nearest
from engine.sql.expressions.syntax import name_parts
from engine.sql.plan.nodes import Plan, Scan
from engine.sql.sources.layouts import Layout

if TYPE_CHECKING:
    from engine.sql.session import SparkSession

GLOBAL = "global_temp"  # the database of the global temporary views
ViewScope = Literal["session", "global", "database"]


@dataclass
class SharedState:
    """What all of an application's sessions see."""

    in_memory: MemoryMetastore = field(default_factory=MemoryMetastore)
    in_files: dict[str, FileMetastore] = field(default_factory=dict)  # by the setting that names the warehouse
    global_views: Namespace = field(default_factory=dict)
    cache: Cache = field(default_factory=Cache)


class Tables:
    """The names that one session sees."""

    def __init__(self, session: SparkSession, shared: SharedState) -> None:
        self._session = session
        self.shared = shared
        self.views: Namespace = {}
        self._has_names_in_memory = False

    @property
    def current_database(self) -> str:
        return self._session.conf.current_database

    @property
    def metastore(self) -> Metastore:
        """Hive support may be turned on in a running session, unless that would hide the tables that it has made."""
        conf = self._session.conf
        if conf.has_hive_support and self._has_names_in_memory:
            conf.set(CATALOG_IMPLEMENTATION, "in-memory")
            print("Hive support stays off, because this session has made tables without it.", file=sys.stderr)
        if not conf.has_hive_support:
            return self.shared.in_memory
        setting = conf.parsed(WAREHOUSE, str)
        if setting not in self.shared.in_files:
            self.shared.in_files[setting] = FileMetastore(self._warehouse_as_set(), self._session.sparkContext.conf)
        return self.shared.in_files[setting]

    @property
    def keeps_names(self) -> bool:
        """Whether they last from one application to the next."""
        return isinstance(self.metastore, FileMetastore)

    def _warehouse_as_set(self) -> Location:
        return Location.of(self._session.conf.parsed(WAREHOUSE, str), self._session.sparkContext.conf)

    def find_database(self, name: str) -> Namespace | None:
        return self.shared.global_views if name.lower() == GLOBAL else self.metastore.database(name.lower())

    def database(self, name: str) -> Namespace:
        found = self.find_database(name)
        if found is None:
            known = [*self.metastore.database_names(), GLOBAL]
            raise AnalysisException(f"[SCHEMA_NOT_FOUND] There is no database `{name}`. {nearest(name, known)}")
        return found

    def add_database(self, name: str) -> None:
        self.metastore.add_database(name.lower())
        self._has_names_in_memory = not self.keeps_names

    def locate(self, name: str | Sequence[str], sees_views: bool = True) -> tuple[Namespace, str]:
        """The namespace where a name is or would be, and its key there. A temporary view hides a table."""
        database, key = database_and_key(name)
        if database is None:
            if sees_views and key in self.views:
                return self.views, key
            database = self.current_database
        found = self.find_database(database)
        return {} if found is None else found, key

    def changing(self, name: str) -> AbstractContextManager[None]:
        """Hold this from looking at a table until it has been changed, since another application may do the same."""
        database, key = database_and_key(name)
        database = database or self.current_database
        if database == GLOBAL or not (is_plain_name(database) and is_plain_name(key)):
            return nullcontext()
        return self.metastore.locked(f"{database}.{key}")

    def plan_of(self, name: str | Sequence[str], sees_views: bool = True) -> Plan:
        namespace, key = self.locate(name, sees_views)
        entry = namespace.get(key)
        if entry is None:
            raise self.not_found(key)
        if isinstance(entry, StoredView):
            return entry.plan(self._session)
        table = stored_table(entry)
        if table and (self.keeps_names or table.format == "delta"):
            self._catch_up(entry, table)
            if table.schema.simpleString() != entry.schema.simpleString():  # a Delta table has its columns in its log
                self.shared.cache.remove_dependents(entry)
                entry = namespace[key] = Scan.of(table)
        return entry

    def table(self, name: str) -> StoredTable:
        table = stored_table(self.plan_of(name))
        if not table:
            raise AnalysisException(f"[EXPECT_TABLE_NOT_VIEW] `{name}` is a view, and this needs a table.")
        return table

    @contextmanager
    def altering(self, name: str) -> Iterator[StoredTable]:
        """A copy of the table, which takes its place once it has been changed."""
        with self.changing(name):
            table = copy(self.table(name))
            yield table
            table.load(self._session, table.schema)
            namespace, key = self.locate(name)
            self.shared.cache.remove_dependents(self.plan_of(name))
            namespace[key] = Scan.of(table)

    def rename(self, name: str, new_name: str) -> None:
        """A table that is in the warehouse has its directory moved."""
        namespace, key = self.locate(name)
        if database_and_key(new_name)[0] is None and namespace is not self.views:
            new_name = f"{database_and_key(name)[0] or self.current_database}.{new_name}"
        with self.changing(name), self.changing(new_name):
            plan, entry = self.plan_of(name), namespace[key]
            new_namespace, new_key = self.locate(new_name, sees_views=False)
            if namespace is self.views:
                new_namespace = self.views
            elif new_namespace is not self.shared.global_views:
                self.directory(new_name)  # refuses a name that no table could have
            if new_key in new_namespace:
                raise _view_exists(new_key, "database")
            if (table := stored_table(entry)) and table.is_managed and namespace is not self.views:
                self.shared.cache.remove_dependents(plan)
                entry = Scan.of(self._moved(table, new_name))
            new_namespace[new_key] = entry
            del namespace[key]

    def _moved(self, table: StoredTable, new_name: str) -> StoredTable:
        old, new = Location.of(table.options["path"], self._session.sparkContext.conf), self.directory(new_name)
        if new.names():
            raise AnalysisException(f"[LOCATION_ALREADY_EXISTS] {new.url} has an earlier table's files. Remove it.")
        new.remove()
        old.move_directory_to(new)
        moved = copy(table)
        moved.description = f"table {database_and_key(new_name)[1]}"
        moved.options = table.options | {"path": new.url}
        moved.load(self._session, table.schema)
        return moved

    def _catch_up(self, plan: Plan, table: StoredTable) -> None:
        """Another application may have written to it."""
        files_before = table.files
        table.load(self._session, table.schema)
        if table.files != files_before:
            self.shared.cache.refresh(self._session, plan)

    def not_found(self, key: str) -> AnalysisException:
        global_views = [f"{GLOBAL}.{name}" for name in self.database(GLOBAL)]
        known = [*self.views, *self.database(self.current_database), *global_views]
        return AnalysisException(
            f"[TABLE_OR_VIEW_NOT_FOUND] There is no table or view `{key}`. {nearest(key, known)}".strip()
        )

    def add_view(self, name: str, view: Entry, scope: ViewScope, replaces: bool) -> None:
        if scope != "database" and not re.fullmatch(r"\w+|`.+`", name):
            raise AnalysisException(
                f"[INVALID_IDENTIFIER] {name!r} cannot name a view. Use letters, digits and _, or backticks."
            )
        database, key = database_and_key(name)
        if scope == "database":
            namespace = self.database(database or self.current_database)
        else:
            namespace = self.views if scope == "session" else self.shared.global_views
        if isinstance(view, StoredView):
            _require_plain_name(key)
        if key in namespace:
            is_a_table = scope == "database" and stored_table(namespace[key])
            if is_a_table or not replaces:
                raise _view_exists(key, scope)
        namespace[key] = view
        if scope == "database":
            self._has_names_in_memory = not self.keeps_names

    def directory(self, name: str) -> Location:
        """Where in the warehouse a table of that name keeps its files."""
        database, key = database_and_key(name)
        if database is None:
            database = self.current_database
        self.database(database)  # refuses one that does not exist
        _require_plain_name(key)
        metastore = self.metastore
        warehouse = metastore.warehouse if isinstance(metastore, FileMetastore) else self._warehouse_as_set()
        return table_directory(warehouse, database, key)

    def create(
        self,
        name: str,
        format: str | None,
        schema: t.StructType | None,
        options: Mapping[str, Any],
        layout: Layout,
        is_written: bool = False,
    ) -> None:
        """`is_written` says that the table's files have just been written, in place of any earlier table's."""
        directory = self.directory(name)
        namespace, key = self.locate(name, sees_views=False)
        if key in namespace and not is_written:
            raise AnalysisException(f"[TABLE_OR_VIEW_ALREADY_EXISTS] `{key}` already exists.")
        format = (format or self._session.conf.parsed("spark.sql.sources.default", str)).lower()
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
        if format == "delta":
            from engine.sql.sources.delta.writing import registered

            layout = registered(self._session, options["path"], None if is_written else schema, layout)
        elif schema is not None:
            schema = _with_partition_columns_last(schema, layout.partition_by).toNullable()
        table = StoredTable(key, format, dict(options), layout, is_managed)
        table.load(self._session, schema)
        if replaced := latest_plan(namespace.get(key)):
            self.shared.cache.remove_dependents(replaced)
        namespace[key] = Scan.of(table)
        self._has_names_in_memory = not self.keeps_names

    def refresh(self, plan: Plan) -> None:
        if table := stored_table(plan):
            table.refresh(self._session)
        self.shared.cache.refresh(self._session, plan)

    def drop(self, namespace: Namespace, key: str) -> bool:
        """Whether there was anything to drop."""
        entry = namespace.get(key)
        if entry is None:
            return False
        if plan := latest_plan(entry):
            self.shared.cache.remove(plan)
        table = stored_table(entry)
        if table and table.is_managed and namespace is not self.views:
            Location.of(table.options["path"], self._session.sparkContext.conf).remove()
        del namespace[key]  # last, so that a drop that was cut short can be done again
        return True


def _require_plain_name(key: str) -> None:
    if not is_plain_name(key):
        raise AnalysisException(
            f"[INVALID_SCHEMA_OR_RELATION_NAME] {key!r} cannot name a table. Use letters, digits and _."
        )


def _view_exists(key: str, scope: ViewScope) -> AnalysisException:
    if scope == "database":
        return AnalysisException(
            f"[TABLE_OR_VIEW_ALREADY_EXISTS] `{key}` already exists. To replace a view, use CREATE OR REPLACE VIEW."
        )
    return AnalysisException(
        f"[TEMP_TABLE_OR_VIEW_ALREADY_EXISTS] `{key}` already exists. Use createOrReplaceTempView."
    )


def database_and_key(name: str | Sequence[str]) -> tuple[str | None, str]:
    parts = [part.lower() for part in (name_parts(name) if isinstance(name, str) else name)]
    return parts[-2] if len(parts) > 1 else None, parts[-1]


def _with_partition_columns_last(schema: t.StructType, partition_by: Sequence[str]) -> t.StructType:
    """That is the order in which they are read, since their values are in the directories' names."""
    keys = []
    for name in partition_by:
        keys.append(next(column for column in schema if column.name.lower() == name.lower()))
    return t.StructType([*(column for column in schema if column not in keys), *keys])
