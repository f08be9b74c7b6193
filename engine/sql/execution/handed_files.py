"""Parquet files that DuckDB reads by itself, which is several times faster than passing it batches.

DuckDB may open no path. A task opens the file, and hands it over under a name that holds for one statement.
One version of a file always gets the same name, by which DuckDB remembers its footer.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import IO, Any

from fsspec import AbstractFileSystem

from engine.io.filesystem import Location
from engine.sql.errors import SparkRuntimeException
from engine.sql.execution import database
from engine.sql.execution.rdds import RowGroups
from engine.sql.values.batch_sizes import row_bytes

_handed: dict[str, list[RowGroups]] = {}  # by name, the parts of that file that statements are reading


class _HandedFiles(AbstractFileSystem):
    protocol = database.HANDED

    def info(self, path: str, **options: Any) -> dict[str, Any]:
        return {"name": path, "size": self._find(path).file_size, "type": "file"}

    def ls(self, path: str, detail: bool = True, **options: Any) -> list[Any]:
        return []

    def modified(self, path: str) -> datetime:
        return datetime.fromtimestamp(self._find(path).file_modified, UTC)

    def open(self, path: str, mode: str = "rb", **options: Any) -> IO[bytes]:
        if mode != "rb":
            raise PermissionError(path)
        file: Location = self._find(path).file
        return file.open()

    def _find(self, path: str) -> RowGroups:
        if not (parts := _handed.get(self._strip_protocol(path))):
            raise FileNotFoundError(path)
        return parts[0]


@contextmanager
def query_of(parts: Sequence[RowGroups]) -> Iterator[str]:
    """A SELECT of their rows, which DuckDB can run within this context."""
    database.add_file_system(_HandedFiles())
    named = [(_name_of(part), part) for part in parts]
    for name, part in named:
        _handed.setdefault(name, []).append(part)
    try:
        yield " UNION ALL ".join(_select(name, part) for name, part in named)
    except Exception:
        for name, part in named:
            _check_readable(name, part)
        raise
    finally:
        for name, _ in named:
            _handed[name].pop()
            if not _handed[name]:
                del _handed[name]


def _name_of(part: RowGroups) -> str:
    version = repr((part.file.url, part.file_size, part.file_modified))
    return f"files/{hashlib.sha256(version.encode()).hexdigest()}"


def _check_readable(name: str, part: RowGroups) -> None:
    """DuckDB's errors do not tell a damaged file from a faulty query, so the file is read once more by itself."""
    try:
        for _ in database.run(_select(name, part), {}, {}, row_bytes(part)):
            pass
    except Exception as error:
        raise SparkRuntimeException(f"[FAILED_READ_FILE] {part.file.url} cannot be read as Parquet: {error}") from None


def _select(name: str, part: RowGroups) -> str:
    """The file's columns are renamed by position, so that none of its names is in the SQL."""
    names = ", ".join(f"p{position}" for position in range(part.file_columns))
    file = f"read_parquet('{database.HANDED}://{name}', hive_partitioning = false) AS file({names})"
    rows = f"file_row_number >= {part.rows.start} AND file_row_number < {part.rows.stop}"
    return f"SELECT {', '.join(part.values) or 'NULL'} FROM {file} WHERE {rows}"
