"""The tables that a person's programs have saved with Hive support.

The session of `sql` is not given that support. Somebody who may not run code can still upload a catalog's files, and
one that named a database's address, or held a view, would have the query read more than their own files.
"""

from pathlib import Path

from engine.core.errors import InputError
from engine.io.filesystem import Location
from engine.io.stored_names import DEFAULT_DATABASE
from engine.sql.catalog.entries import stored_table
from engine.sql.catalog.metastore import FileMetastore
from engine.sql.dataframe import DataFrame
from engine.sql.session import SparkSession
from jobs.builtin.inputs.file_kinds import WAREHOUSE

_FORMATS = ("parquet", "orc", "json", "csv", "text")


def find(spark: SparkSession, folder: Path, name: str) -> DataFrame | None:
    """`name` is a table's, or `database.table`."""
    database_name, _, key = name.lower().rpartition(".")
    metastore = FileMetastore(Location("file", "", str(folder / WAREHOUSE), {}), spark.sparkContext.conf)
    database = metastore.database(database_name or DEFAULT_DATABASE)
    entry = None if database is None else database.get(key)
    if entry is None:
        return None
    table = stored_table(entry)
    if not table or not table.is_managed or table.format.lower() not in _FORMATS:
        raise InputError(
            f"`{name}` is a view, or a table that is kept outside {WAREHOUSE}. Here only files and saved tables can be "
            "read. Query it in a notebook or a script."
        )
    return spark.read.load(format=table.format, schema=table.schema, **table.options)
