"""`spark.catalog`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, NamedTuple

from engine.sql.catalog.tables import GLOBAL, Shared, Tables, stored
from engine.sql.errors import AnalysisException
from engine.sql.plan.nodes import Plan
from engine.storage.level import StorageLevel

if TYPE_CHECKING:
    from engine.sql.dataframe import DataFrame
    from engine.sql.session import SparkSession
    from engine.sql.types import StructType

CATALOG = "spark_catalog"


class Database(NamedTuple):
    name: str
    catalog: str
    description: str | None
    locationUri: str


class Table(NamedTuple):
    name: str
    catalog: str | None
    namespace: list[str]
    description: str | None
    tableType: str
    isTemporary: bool

    @property
    def database(self) -> str | None:
        return next(iter(self.namespace), None)


class Column(NamedTuple):
    name: str
    description: str | None
    dataType: str
    nullable: bool
    isPartition: bool
    isBucket: bool
    isCluster: bool


def _matches(name: str, pattern: str | None) -> bool:
    return pattern is None or any(
        re.fullmatch(it.strip().replace("*", ".*"), name, re.IGNORECASE) for it in pattern.split("|")
    )


def _described(name: str, database: str | None, plan: Plan) -> Table:
    if database in (None, GLOBAL):
        return Table(name, None, [database] if database else [], None, "TEMPORARY", True)
    kind = "VIEW" if not (table := stored(plan)) else "MANAGED" if table.is_managed else "EXTERNAL"
    return Table(name, CATALOG, [str(database)], None, kind, False)


class Catalog:
    def __init__(self, sparkSession: SparkSession) -> None:
        self._session = sparkSession
        shared = vars(sparkSession.sparkContext).setdefault("_sql", Shared())
        self.tables, self.cache = Tables(sparkSession, shared), shared.cache

    def currentCatalog(self) -> str:
        return CATALOG

    def currentDatabase(self) -> str:
        return self.tables.current

    def setCurrentDatabase(self, dbName: str) -> None:
        self.tables.database(dbName)
        self.tables.current = dbName.lower()

    def databaseExists(self, dbName: str) -> bool:
        return dbName.lower().removeprefix(f"{CATALOG}.") in self.tables.shared.databases

    def listDatabases(self, pattern: str | None = None) -> list[Database]:
        names = sorted(name for name in self.tables.shared.databases if name != GLOBAL and _matches(name, pattern))
        return [
            Database(name, CATALOG, None, self.tables.directory(f"{name}.table").url.rpartition("/")[0])
            for name in names
        ]

    def createDatabase(self, dbName: str, ifNotExists: bool = False) -> None:
        if not re.fullmatch(r"\w+", dbName := dbName.strip("`")):
            raise AnalysisException(
                f"[INVALID_SCHEMA_OR_RELATION_NAME] {dbName!r} cannot name a database. Use letters, digits and _."
            )
        if self.databaseExists(dbName) and not ifNotExists:
            raise AnalysisException(f"[SCHEMA_ALREADY_EXISTS] The database `{dbName}` already exists.")
        self.tables.shared.databases.setdefault(dbName.lower(), {})

    def dropDatabase(self, dbName: str, ifExists: bool = False, cascade: bool = False) -> None:
        if ifExists and not self.databaseExists(dbName):
            return
        if (tables := self.tables.database(dbName)) and not cascade:
            raise AnalysisException(f"[SCHEMA_NOT_EMPTY] `{dbName}` has tables in it. Use CASCADE to drop them too.")
        if dbName.lower() in ("default", GLOBAL, self.tables.current):
            raise AnalysisException(f"The database `{dbName}` is built in or in use, so it cannot be dropped.")
        for key in list(tables):
            self.tables.drop(tables, key)
        del self.tables.shared.databases[dbName.lower()]

    def listTables(self, dbName: str | None = None, pattern: str | None = None) -> list[Table]:
        database = (dbName or self.tables.current).lower()
        found = [_described(name, database, plan) for name, plan in sorted(self.tables.database(database).items())]
        found += [_described(name, None, plan) for name, plan in sorted(self.tables.views.items())]
        return [table for table in found if _matches(table.name, pattern)]

    def tableExists(self, tableName: str, dbName: str | None = None) -> bool:
        holder, key = self.tables.place(f"{dbName}.{tableName}" if dbName else tableName)
        return key in holder

    def listColumns(self, tableName: str, dbName: str | None = None) -> list[Column]:
        plan = self.tables.plan_of(f"{dbName}.{tableName}" if dbName else tableName)
        keys = table.partition_by if (table := stored(plan)) else []
        return [
            Column(
                it.name,
                it.metadata.get("comment"),
                it.dataType.simpleString(),
                it.nullable,
                it.name in keys,
                False,
                False,
            )
            for it in plan.schema
        ]

    def createTable(
        self,
        tableName: str,
        path: str | None = None,
        source: str | None = None,
        schema: StructType | None = None,
        **options: Any,
    ) -> DataFrame:
        """Over the files at `path` or, without one, empty."""
        self.tables.create(tableName, source, schema, options | ({"path": path} if path else {}), [])
        return self._session.table(tableName)

    def dropTable(self, tableName: str, ifExists: bool = False, purge: bool = False) -> None:
        """The files of a table that was given no path go too."""
        if not self.tables.drop(*self.tables.place(tableName)) and not ifExists:
            self.tables.plan_of(tableName)

    def truncateTable(self, tableName: str) -> None:
        self._session.table(tableName).limit(0).write.option("partitionOverwriteMode", "static").insertInto(
            tableName, overwrite=True
        )

    def dropTempView(self, viewName: str) -> bool:
        return self.tables.drop(self.tables.views, viewName.lower().strip("`"))

    def dropGlobalTempView(self, viewName: str) -> bool:
        return self.tables.drop(self.tables.database(GLOBAL), viewName.lower().strip("`"))

    def refreshTable(self, tableName: str) -> None:
        self.tables.refresh(self.tables.plan_of(tableName))

    def cacheTable(self, tableName: str, storageLevel: StorageLevel | None = None) -> None:
        self.cache.add(
            self._session, self.tables.plan_of(tableName), storageLevel or StorageLevel.MEMORY_AND_DISK_DESER
        )

    def isCached(self, tableName: str) -> bool:
        return self.cache.scan_of(self.tables.plan_of(tableName)) is not None

    def uncacheTable(self, tableName: str) -> None:
        self.cache.remove(self.tables.plan_of(tableName))

    def clearCache(self) -> None:
        self.cache.remove_all()

    def registerFunction(self, name: str, f: Any, returnType: Any = None) -> Any:
        return self._session.udf.register(name, f, returnType)
