"""`spark.catalog`."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from engine.io.filesystem import Location
from engine.io.stored_names import DEFAULT_DATABASE
from engine.sql.builtins import BUILTINS
from engine.sql.builtins.surroundings import CATALOG
from engine.sql.catalog.cache import Cache
from engine.sql.catalog.descriptions import (
    CatalogMetadata,
    Column,
    Database,
    Function,
    Table,
    TablePartition,
    create_statement,
    described,
)
from engine.sql.catalog.entries import StoredView, stored_table
from engine.sql.catalog.metastore import is_plain_name
from engine.sql.catalog.routines import SUFFIX, Routines
from engine.sql.catalog.tables import GLOBAL, SharedState, Tables, database_and_key
from engine.sql.errors import AnalysisException
from engine.sql.sources.layouts import Layout
from engine.sql.types import quoted
from engine.storage.level import StorageLevel

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame
    from engine.sql.session import SparkSession
    from engine.sql.types import DataType, StructType
    from engine.sql.udf import UserDefinedFunction


class Catalog:
    """The databases, tables and views that a session can name, and which of them are cached."""

    def __init__(self, sparkSession: SparkSession) -> None:
        self._session = sparkSession
        # It is kept on the context, so that all the context's sessions find it and it ends with the application.
        shared = vars(sparkSession.sparkContext).setdefault("_sql", SharedState())
        self.tables = Tables(sparkSession, shared)
        self.routines = Routines(sparkSession, self.tables)
        self.cache: Cache = shared.cache

    def currentCatalog(self) -> str:
        """Return "spark_catalog", which is the only catalog."""
        return CATALOG

    def setCurrentCatalog(self, catalogName: str) -> None:
        """Choose the catalog, which can only be "spark_catalog"."""
        if catalogName.lower() != CATALOG:
            raise AnalysisException(f"[CATALOG_NOT_FOUND] The only catalog is {CATALOG}, and not `{catalogName}`.")

    def listCatalogs(self, pattern: str | None = None) -> list[CatalogMetadata]:
        """List the only catalog, if its name matches the pattern."""
        return [CatalogMetadata(CATALOG, None)] if matches(CATALOG, pattern) else []

    def currentDatabase(self) -> str:
        """Return the database in which this session looks for a table whose name has none."""
        return self.tables.current_database

    def setCurrentDatabase(self, dbName: str) -> None:
        """Choose the database in which this session looks for a table whose name has none."""
        self.tables.database(dbName)  # refuses one that does not exist
        self._session.conf.current_database = dbName.lower()

    def databaseExists(self, dbName: str) -> bool:
        """Return whether there is a database of that name."""
        return self.tables.find_database(dbName.lower().removeprefix(f"{CATALOG}.")) is not None

    def listDatabases(self, pattern: str | None = None) -> list[Database]:
        """List the databases, or those whose names match a pattern such as "sales*|stock"."""
        names = sorted(name for name in self.tables.metastore.database_names() if matches(name, pattern))
        return list(map(self.getDatabase, names))

    def getDatabase(self, dbName: str) -> Database:
        """Describe one database."""
        name = dbName.lower().removeprefix(f"{CATALOG}.")
        self.tables.database(name)  # refuses one that does not exist
        properties = (self.tables.metastore.read(name) or {}).get("properties", {})
        comment = properties.get("comment", "default database" if name == DEFAULT_DATABASE else "")
        return Database(name, CATALOG, comment, self._location_of(name))

    def _location_of(self, database: str) -> str:
        any_table = self.tables.directory(f"{database}.table")
        return any_table.url.rpartition("/")[0]

    def createDatabase(
        self, dbName: str, ifNotExists: bool = False, properties: Mapping[str, str] | None = None
    ) -> None:
        """Make an empty database, which lasts as long as the application, or for good with Hive support."""
        name = dbName.strip("`")
        if not is_plain_name(name):
            raise AnalysisException(
                f"[INVALID_SCHEMA_OR_RELATION_NAME] {name!r} cannot name a database. Use letters, digits and _."
            )
        if not self.databaseExists(name):
            self.tables.add_database(name)
            self.tables.metastore.write(name.lower(), {"kind": "database", "properties": dict(properties or {})})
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
        for function in self.routines.names_in(dbName.lower()):
            self.tables.metastore.remove(f"{dbName.lower()}.{function}{SUFFIX}")
        self.tables.metastore.remove_database(dbName.lower())

    def listTables(self, dbName: str | None = None, pattern: str | None = None) -> list[Table]:
        """List a database's tables and views, then the session's temporary views. `pattern` is as for databases.

        >>> spark.range(3).createTempView("numbers")
        >>> [(table.name, table.isTemporary) for table in spark.catalog.listTables(pattern="num*")]
        [('numbers', True)]
        """
        database = (dbName or self.tables.current_database).lower()
        found = [described(name, database, entry) for name, entry in sorted(self.tables.database(database).items())]
        found += [described(name, None, view) for name, view in sorted(self.tables.views.items())]
        return [table for table in found if matches(table.name, pattern)]

    def listViews(self, dbName: str | None = None, pattern: str | None = None) -> list[Table]:
        """As `listTables`, for the views alone."""
        return [table for table in self.listTables(dbName, pattern) if table.tableType in ("VIEW", "TEMPORARY")]

    def getTable(self, tableName: str) -> Table:
        """Describe one table or view."""
        namespace, key = self.tables.locate(tableName)
        if key not in namespace:
            raise self.tables.not_found(key)
        database = database_and_key(tableName)[0] or self.tables.current_database
        return described(key, None if namespace is self.tables.views else database, namespace[key])

    def getTableProperties(self, tableName: str) -> dict[str, str]:
        """Return what TBLPROPERTIES has set. A view has none."""
        table = stored_table(self.tables.plan_of(tableName))
        return dict(table.properties) if table else {}

    def getCreateTableString(self, tableName: str, asSerde: bool = False) -> str:
        """Return the statement that would make the table again. There is no form of it for Hive's SerDes."""
        if asSerde:
            raise AnalysisException("[UNSUPPORTED_SHOW_CREATE_TABLE] This is no table of Hive's, so it has no SerDe.")
        namespace, key = self.tables.locate(tableName)
        if isinstance(view := namespace.get(key), StoredView):
            return view.statement
        return create_statement(f"{CATALOG}.{self.getTable(tableName).database}.{key}", self.tables.table(tableName))

    def listPartitions(self, tableName: str) -> list[TablePartition]:
        """List the directories, such as `year=2024`, that have any of the table's files."""
        table = self.tables.table(tableName)
        depth = len(table.layout.partition_by)
        if not depth:
            raise AnalysisException(f"[INVALID_PARTITION_OPERATION.PARTITION_SCHEMA_IS_EMPTY] `{tableName}` has none.")
        return sorted(TablePartition("/".join(url.split("/")[-depth:])) for url in table.partitions())

    def tableExists(self, tableName: str, dbName: str | None = None) -> bool:
        """Return whether there is a table or a view of that name."""
        namespace, key = self.tables.locate(_qualified(tableName, dbName))
        return key in namespace

    def listColumns(self, tableName: str, dbName: str | None = None) -> list[Column]:
        """List the columns of a table or a view."""
        plan = self.tables.plan_of(_qualified(tableName, dbName))
        table = stored_table(plan)
        layout = table.layout if table else Layout()
        return [
            Column(
                name=field.name,
                description=field.metadata.get("comment"),
                dataType=field.dataType.simpleString(),
                nullable=field.nullable,
                isPartition=field.name in layout.partition_by,
                isBucket=field.name in layout.bucket_by,
                isCluster=field.name in layout.cluster_by,
            )
            for field in plan.schema
        ]

    def createTable(
        self,
        tableName: str,
        path: str | None = None,
        source: str | None = None,
        schema: StructType | None = None,
        description: str | None = None,
        **options: object,
    ) -> DataFrame:
        """Make a table of the files at `path`, whose format is `source`. Without a path, it starts empty."""
        if path:
            options["path"] = path
        with self.tables.changing(tableName):
            self.tables.create(tableName, source, schema, options, Layout())
            if description:
                with self.tables.altering(tableName) as table:
                    table.comment = description
        return self._session.table(tableName)

    createExternalTable = createTable

    def dropTable(self, tableName: str, ifExists: bool = False, purge: bool = False) -> None:
        """Remove a table or a view. If a table was given no path, its files are deleted too."""
        namespace, key = self.tables.locate(tableName)
        with nullcontext() if namespace is self.tables.views else self.tables.changing(tableName):
            was_there = self.tables.drop(namespace, key)
        if not was_there and not ifExists:
            raise self.tables.not_found(key)

    def dropView(self, viewName: str, ifExists: bool = False) -> None:
        """Remove a view, and refuse to remove a table."""
        if self.tableExists(viewName) and self.getTable(viewName).tableType in ("MANAGED", "EXTERNAL"):
            raise AnalysisException(f"[WRONG_COMMAND_FOR_OBJECT_TYPE] `{viewName}` is a table. Use dropTable.")
        self.dropTable(viewName, ifExists)

    def analyzeTable(self, tableName: str, noScan: bool = False) -> None:
        """List the table's files again. Plans take their statistics from the files, so there is nothing to compute."""
        self.refreshTable(tableName)

    def recoverPartitions(self, tableName: str) -> None:
        """Find the directories that others have added to the table, as `refreshTable` does."""
        self.refreshTable(tableName)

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

    def refreshByPath(self, path: str) -> None:
        """Refresh each cached table that has files under the path, and free any other cached rows from there."""
        url = Location.of(path, self._session.sparkContext.conf).url.replace("file:", "file://", 1)
        for scan in self.cache.scans():
            if not any(f"{file}/".startswith(f"{url}/") for file in scan.source.files):
                continue
            if stored_table(scan):
                self.tables.refresh(scan)
            else:
                self.cache.remove_dependents(scan)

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

    def listFunctions(self, dbName: str | None = None, pattern: str | None = None) -> list[Function]:
        """List the built-in functions and the session's own, and then those of a database."""
        database = self.getDatabase(dbName or self.tables.current_database).name
        names = sorted({*filter(str.isidentifier, BUILTINS), *self._own_functions()})
        stored = self.routines.names_in(database)
        found = [self.getFunction(name) for name in names if matches(name, pattern)]
        return found + [self.getFunction(f"{database}.{name}") for name in stored if matches(name, pattern)]

    def _own_functions(self) -> list[str]:
        return [*self._session.udf.registered, *self._session.udtf.registered, *self.routines.temporary]

    def functionExists(self, functionName: str, dbName: str | None = None) -> bool:
        """Return whether SQL can call a function of that name."""
        name = _qualified(functionName, dbName).lower()
        return name in BUILTINS or name in self._own_functions() or self.routines.find(name) is not None

    def getFunction(self, functionName: str) -> Function:
        """Describe one function."""
        name = functionName.lower()
        if not self.functionExists(name):
            raise AnalysisException(f"[UNRESOLVED_ROUTINE] There is no function `{functionName}`.")
        in_sql = self.routines.find(name, is_builtin=name in BUILTINS)
        if in_sql and name not in self.routines.temporary:
            return Function(in_sql.name, CATALOG, [in_sql.full_name.split(".")[1]], in_sql.comment, "SQL", False)
        if in_sql:
            return Function(name, None, None, in_sql.comment, "SQL", isTemporary=True)
        if name in self._own_functions():
            return Function(name, None, None, None, "Python", isTemporary=True)
        from engine.sql import functions  # slow to import

        python_def = getattr(functions, name, None)
        description = " ".join((python_def.__doc__ or "").partition("\n\n")[0].split()) if python_def else None
        return Function(name, None, None, description, "built-in", isTemporary=True)

    def registerFunction(
        self, name: str, f: Callable[..., Any], returnType: DataType | str | None = None
    ) -> UserDefinedFunction:
        """Give a Python function a name in SQL, as `spark.udf.register` does."""
        return self._session.udf.register(name, f, returnType)


def _qualified(table: str, database: str | None) -> str:
    return f"{database}.{table}" if database else table


def matches(name: str, pattern: str | None) -> bool:
    """In a pattern, * stands for any text and | separates alternatives."""
    if pattern is None:
        return True
    alternatives = [part.strip().replace("*", ".*") for part in pattern.split("|")]
    return any(re.fullmatch(alternative, name, re.IGNORECASE) for alternative in alternatives)
