"""`spark.catalog`."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, NamedTuple

from engine.core.unsupported import refuses_absent_members
from engine.io.stored_names import DEFAULT_DATABASE
from engine.sql.catalog.cache import Cache
from engine.sql.catalog.entries import Entry, stored_table
from engine.sql.catalog.metastore import is_plain_name
from engine.sql.catalog.tables import GLOBAL, SharedState, Tables
from engine.sql.errors import AnalysisException
from engine.sql.types import quoted
from engine.storage.level import StorageLevel

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame
    from engine.sql.session import SparkSession
    from engine.sql.types import DataType, StructType
    from engine.sql.udf import UserDefinedFunction

CATALOG = "spark_catalog"


class Database(NamedTuple):
    """What `listDatabases` says of a database."""

    name: str
    catalog: str
    description: str | None
    locationUri: str


class Table(NamedTuple):
    """What `listTables` says of a table or a view."""

    name: str
    catalog: str | None
    namespace: list[str]
    description: str | None
    tableType: str
    isTemporary: bool

    @property
    def database(self) -> str | None:
        """None for a session's temporary view."""
        return self.namespace[0] if self.namespace else None


class Column(NamedTuple):
    """What `listColumns` says of a column."""

    name: str
    description: str | None
    dataType: str
    nullable: bool
    isPartition: bool
    isBucket: bool
    isCluster: bool


@refuses_absent_members("pyspark.sql.Catalog")
class Catalog:
    """The databases, tables and views that a session can name, and which of them are cached."""

    def __init__(self, sparkSession: SparkSession) -> None:
        self._session = sparkSession
        # It is kept on the context, so that all the context's sessions find it and it ends with the application.
        shared = vars(sparkSession.sparkContext).setdefault("_sql", SharedState())
        self.tables = Tables(sparkSession, shared)
        self.cache: Cache = shared.cache

    def currentCatalog(self) -> str:
        """Return "spark_catalog", which is the only catalog."""
        return CATALOG

    def currentDatabase(self) -> str:
        """Return the database in which this session looks for a table whose name has none."""
        return self.tables.current_database

    def setCurrentDatabase(self, dbName: str) -> None:
        """Choose the database in which this session looks for a table whose name has none."""
        self.tables.database(dbName)  # refuses one that does not exist
        self.tables.current_database = dbName.lower()

    def databaseExists(self, dbName: str) -> bool:
        """Return whether there is a database of that name."""
        return self.tables.find_database(dbName.lower().removeprefix(f"{CATALOG}.")) is not None

    def listDatabases(self, pattern: str | None = None) -> list[Database]:
        """List the databases, or those whose names match a pattern such as "sales*|stock"."""
        names = sorted(name for name in self.tables.metastore.database_names() if _matches(name, pattern))
        return [Database(name, CATALOG, None, self._location_of(name)) for name in names]

    def _location_of(self, database: str) -> str:
        any_table = self.tables.directory(f"{database}.table")
        return any_table.url.rpartition("/")[0]

    def createDatabase(self, dbName: str, ifNotExists: bool = False) -> None:
        """Make an empty database, which lasts as long as the application, or for good with Hive support."""
        name = dbName.strip("`")
        if not is_plain_name(name):
            raise AnalysisException(
                f"[INVALID_SCHEMA_OR_RELATION_NAME] {name!r} cannot name a database. Use letters, digits and _."
            )
        if not self.databaseExists(name):
            self.tables.add_database(name)
        elif not ifNotExists:
            raise AnalysisException(f"[SCHEMA_ALREADY_EXISTS] The database `{name}` already exists.")

    def dropDatabase(self, dbName: str, ifExists: bool = False, cascade: bool = False) -> None:
        """Remove a database. It must be empty, unless `cascade` says to drop its tables too."""
        if ifExists and not self.databaseExists(dbName):
            return
        database = self.tables.database(dbName)
        if database and not cascade:
            raise AnalysisException(f"[SCHEMA_NOT_EMPTY] `{dbName}` has tables in it. Use CASCADE to drop them too.")
        if dbName.lower() in (DEFAULT_DATABASE, GLOBAL, self.tables.current_database):
            raise AnalysisException(f"The database `{dbName}` is built in or in use, so it cannot be dropped.")
        for key in list(database):
            with self.tables.changing(f"{dbName}.{quoted(key)}"):
                self.tables.drop(database, key)
        self.tables.metastore.remove_database(dbName.lower())

    def listTables(self, dbName: str | None = None, pattern: str | None = None) -> list[Table]:
        """List a database's tables and views, then the session's temporary views. `pattern` is as for databases.

        >>> spark.range(3).createTempView("numbers")
        >>> [(table.name, table.isTemporary) for table in spark.catalog.listTables(pattern="num*")]
        [('numbers', True)]
        """
        database = (dbName or self.tables.current_database).lower()
        found = [_described(name, database, entry) for name, entry in sorted(self.tables.database(database).items())]
        found += [_described(name, None, view) for name, view in sorted(self.tables.views.items())]
        return [table for table in found if _matches(table.name, pattern)]

    def tableExists(self, tableName: str, dbName: str | None = None) -> bool:
        """Return whether there is a table or a view of that name."""
        namespace, key = self.tables.locate(_qualified(tableName, dbName))
        return key in namespace

    def listColumns(self, tableName: str, dbName: str | None = None) -> list[Column]:
        """List the columns of a table or a view."""
        plan = self.tables.plan_of(_qualified(tableName, dbName))
        table = stored_table(plan)
        partition_columns = table.partition_by if table else []
        return [
            Column(
                name=field.name,
                description=field.metadata.get("comment"),
                dataType=field.dataType.simpleString(),
                nullable=field.nullable,
                isPartition=field.name in partition_columns,
                isBucket=False,
                isCluster=False,
            )
            for field in plan.schema
        ]

    def createTable(
        self,
        tableName: str,
        path: str | None = None,
        source: str | None = None,
        schema: StructType | None = None,
        **options: object,
    ) -> DataFrame:
        """Make a table of the files at `path`, whose format is `source`. Without a path, it starts empty."""
        if path:
            options["path"] = path
        with self.tables.changing(tableName):
            self.tables.create(tableName, source, schema, options, partition_by=[])
        return self._session.table(tableName)

    def dropTable(self, tableName: str, ifExists: bool = False, purge: bool = False) -> None:
        """Remove a table or a view. If a table was given no path, its files are deleted too."""
        namespace, key = self.tables.locate(tableName)
        with nullcontext() if namespace is self.tables.views else self.tables.changing(tableName):
            was_there = self.tables.drop(namespace, key)
        if not was_there and not ifExists:
            raise self.tables.not_found(key)

    def truncateTable(self, tableName: str) -> None:
        """Delete all of a table's rows."""
        no_rows = self._session.table(tableName).limit(0)
        no_rows.write.option("partitionOverwriteMode", "static").insertInto(tableName, overwrite=True)

    def dropTempView(self, viewName: str) -> bool:
        """Remove a temporary view, and return whether there was one."""
        return self.tables.drop(self.tables.views, viewName.lower().strip("`"))

    def dropGlobalTempView(self, viewName: str) -> bool:
        """Remove a global temporary view, and return whether there was one."""
        return self.tables.drop(self.tables.database(GLOBAL), viewName.lower().strip("`"))

    def refreshTable(self, tableName: str) -> None:
        """List a table's files again. What was cached from it is computed again when it is next used."""
        self.tables.refresh(self.tables.plan_of(tableName))

    def cacheTable(self, tableName: str, storageLevel: StorageLevel | None = None) -> None:
        """Keep a table's rows once a query has computed them, as `DataFrame.persist` does."""
        level = storageLevel or StorageLevel.MEMORY_AND_DISK_DESER
        self.cache.add(self._session, self.tables.plan_of(tableName), level)

    def isCached(self, tableName: str) -> bool:
        """Return whether the table has been marked for caching."""
        return self.cache.scan_of(self.tables.plan_of(tableName)) is not None

    def uncacheTable(self, tableName: str) -> None:
        """Free the rows that `cacheTable` has kept."""
        self.cache.remove(self.tables.plan_of(tableName))

    def clearCache(self) -> None:
        """Free every cached table and DataFrame."""
        self.cache.remove_all()

    def registerFunction(
        self, name: str, f: Callable[..., Any], returnType: DataType | str | None = None
    ) -> UserDefinedFunction:
        """Give a Python function a name in SQL, as `spark.udf.register` does."""
        return self._session.udf.register(name, f, returnType)


def _qualified(table: str, database: str | None) -> str:
    return f"{database}.{table}" if database else table


def _matches(name: str, pattern: str | None) -> bool:
    """In a pattern, * stands for any text and | separates alternatives."""
    if pattern is None:
        return True
    alternatives = [part.strip().replace("*", ".*") for part in pattern.split("|")]
    return any(re.fullmatch(alternative, name, re.IGNORECASE) for alternative in alternatives)


def _described(name: str, database: str | None, entry: Entry) -> Table:
    if database is None or database == GLOBAL:
        return Table(name, None, [database] if database else [], None, "TEMPORARY", isTemporary=True)
    table = stored_table(entry)
    if not table:
        table_type = "VIEW"
    elif table.is_managed:
        table_type = "MANAGED"
    else:
        table_type = "EXTERNAL"
    return Table(name, CATALOG, [database], None, table_type, isTemporary=False)
