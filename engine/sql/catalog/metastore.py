"""Where the names of databases, tables and views are kept.

Without Hive support that is in memory. With it, each has a JSON file in the warehouse, which docs/formats.md describes.
Other applications may change those files, so they are read at every use.
"""

from __future__ import annotations

import fcntl
import json
import os
import re
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from engine.core.conf import SparkConf
from engine.io.filesystem import Location
from engine.io.stored_names import CATALOG_DIRECTORY, DEFAULT_DATABASE, table_path
from engine.sql import types as t
from engine.sql.catalog.entries import Entry, Namespace, StoredTable, StoredView, stored_table
from engine.sql.errors import AnalysisException
from engine.sql.plan.nodes import Scan
from engine.sql.sources.layouts import Layout
from engine.sql.sources.options import as_text

FORMAT = 1
Record = dict[str, Any]  # what one of the files holds


def is_plain_name(name: str) -> bool:
    return re.fullmatch(r"\w+", name) is not None


def table_directory(warehouse: Location, database: str, table: str) -> Location:
    return warehouse.child(table_path(database, table))


class MemoryMetastore:
    """As in Spark without Hive, the names end with the application, and the files stay."""

    def __init__(self) -> None:
        self._databases: dict[str, Namespace] = {DEFAULT_DATABASE: {}}
        self._records: dict[str, Record] = {}  # of databases and functions. A table is kept as its plan.

    def names(self) -> list[str]:
        return list(self._records)

    def read(self, name: str) -> Record | None:
        return self._records.get(name)

    def write(self, name: str, record: Record) -> None:
        self._records[name] = record

    def remove(self, name: str) -> None:
        self._records.pop(name, None)

    def database_names(self) -> list[str]:
        return list(self._databases)

    def database(self, name: str) -> Namespace | None:
        return self._databases.get(name)

    def add_database(self, name: str) -> None:
        self._databases.setdefault(name, {})

    def remove_database(self, name: str) -> None:
        del self._databases[name]
        self.remove(name)

    def locked(self, name: str) -> AbstractContextManager[None]:
        return nullcontext()


class FileMetastore:
    """`sales.json` is a database, and `sales.orders.json` is a table or a view in it."""

    def __init__(self, warehouse: Location, conf: SparkConf) -> None:
        self.warehouse = warehouse
        self.conf = conf
        self._directory = warehouse.child(CATALOG_DIRECTORY)
        self._databases: dict[str, _StoredDatabase] = {}
        self._locks_held: set[tuple[int, str]] = set()  # each with its thread

    def database_names(self) -> list[str]:
        return sorted({DEFAULT_DATABASE, *filter(is_plain_name, self.names())})

    def database(self, name: str) -> Namespace | None:
        if name != DEFAULT_DATABASE and not (is_plain_name(name) and self.read(name)):
            return None
        return self._databases.setdefault(name, _StoredDatabase(self, name))

    def add_database(self, name: str) -> None:
        self.write(name, {"kind": "database"})

    def remove_database(self, name: str) -> None:
        self.remove(name)

    def remove(self, name: str) -> None:
        self.file(name).remove()

    def names(self) -> list[str]:
        return [name.removesuffix(".json") for name in self._directory.names() if name.endswith(".json")]

    def file(self, name: str) -> Location:
        return self._directory.child(f"{name}.json")

    def read(self, name: str) -> Record | None:
        try:
            record = json.loads(self.file(name).read_bytes())
            is_from_a_later_release = record.pop("format") > FORMAT
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (ValueError, KeyError, TypeError, AttributeError):
            raise self.damaged(name) from None
        if is_from_a_later_release:
            raise AnalysisException(f"{self.file(name).url} was written by a later Kindling. Upgrade this one.")
        return record

    def damaged(self, name: str) -> AnalysisException:
        return AnalysisException(f"{self.file(name).url} is damaged. Delete it, and create `{name}` again.")

    def write(self, name: str, record: Record) -> None:
        with self.locked(name):
            self._directory.make_directories()
            self.file(name).write_bytes(json.dumps({"format": FORMAT, **record}, indent=2).encode())

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        """One application at a time changes a table, so that its files and its columns agree. Readers do not wait."""
        holder = (threading.get_ident(), name)
        if holder in self._locks_held or not self._directory.is_local:  # an object store has no locks
            yield
            return
        self._directory.make_directories()
        with _lock_file(Path(self._directory.path, f".{name}.lock")):
            self._locks_held.add(holder)
            try:
                yield
            finally:
                self._locks_held.remove(holder)


@contextmanager
def _lock_file(path: Path) -> Iterator[None]:
    """Its holder removes the file, so whoever waited for that one starts again with a new one."""
    while True:
        with open(path, "a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if os.fstat(file.fileno()).st_nlink == 0:
                continue
            try:
                yield
            finally:
                path.unlink(missing_ok=True)
            return


class _StoredDatabase(Namespace):
    """An entry stays the same object until its record changes, since the cache knows a plan by its identity."""

    def __init__(self, metastore: FileMetastore, name: str) -> None:
        self._metastore = metastore
        self._name = name
        self._known: dict[str, tuple[Record, Entry]] = {}

    def __iter__(self) -> Iterator[str]:
        for name in self._metastore.names():
            database, _, key = name.partition(".")
            if database == self._name and is_plain_name(key):
                yield key

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getitem__(self, key: str) -> Entry:
        record = self._metastore.read(self._full_name(key)) if is_plain_name(key) else None
        if record is None:
            raise KeyError(key)
        if key not in self._known or self._known[key][0] != record:
            try:
                self._known[key] = (record, self._entry_of(key, record))
            except (KeyError, TypeError):
                raise self._metastore.damaged(self._full_name(key)) from None
        return self._known[key][1]

    def __setitem__(self, key: str, entry: Entry) -> None:
        self._metastore.write(self._full_name(key), self._record_of(entry))
        self._known.pop(key, None)

    def __delitem__(self, key: str) -> None:
        self._metastore.remove(self._full_name(key))
        self._known.pop(key, None)

    def _full_name(self, key: str) -> str:
        return f"{self._name}.{key}"

    def _record_of(self, entry: Entry) -> Record:
        if isinstance(entry, StoredView):
            return {"kind": "view", "statement": entry.statement, "database": entry.database}
        table = stored_table(entry)
        assert table
        options = {name: as_text(value) for name, value in table.options.items() if value is not None}
        path = options.pop("path", None)
        return {
            "kind": "table",
            "source": table.format,
            "schema": table.schema.jsonValue(),
            **table.layout._asdict(),
            "comment": table.comment,
            "properties": table.properties,
            "options": options,
            "managed": table.is_managed,
            "location": self._portable(path) if path and not table.is_managed else None,
        }

    def _entry_of(self, key: str, record: Record) -> Entry:
        """A table's files are not listed yet, so one can be described or dropped even if they have gone."""
        if record["kind"] == "view":
            return StoredView(record["statement"], record["database"])
        options = dict(record["options"])
        if record["managed"]:
            options["path"] = table_directory(self._metastore.warehouse, self._name, key).url
        elif record["location"]:
            options["path"] = record["location"]
        layout = Layout(**{name: record[name] for name in Layout._fields if name in record})
        table = StoredTable(key, record["source"], options, layout, record["managed"])
        table.comment, table.properties = record.get("comment"), dict(record.get("properties", {}))
        table.schema = t.StructType.fromJson(record["schema"])
        return Scan.of(table)

    def _portable(self, path: str) -> str:
        """A path that holds from any working directory and, within `~`, after that has been moved."""
        location = Location.of(path, self._metastore.conf)
        if location.is_local and Path(location.path).is_relative_to(Path.home()):
            return f"~/{Path(location.path).relative_to(Path.home())}"
        return location.url


Metastore = MemoryMetastore | FileMetastore
