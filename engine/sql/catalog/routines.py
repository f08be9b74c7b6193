"""The functions that CREATE FUNCTION has made. A temporary one is its session's, and any other is in a database."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from engine.sql.builtins.surroundings import CATALOG
from engine.sql.catalog.metastore import is_plain_name
from engine.sql.catalog.tables import Tables, database_and_key
from engine.sql.errors import AnalysisException

if TYPE_CHECKING:
    from engine.sql.parsing.sql_functions import SqlFunction
    from engine.sql.session import SparkSession

SUFFIX = ".function"  # of its name in the metastore, since a table may have the same


class Routines:
    def __init__(self, session: SparkSession, tables: Tables) -> None:
        self._session = session
        self._tables = tables
        self.temporary: dict[str, SqlFunction] = {}
        self._parsed: dict[tuple[str, str], SqlFunction] = {}

    def _qualified(self, name: str) -> str:
        database, key = database_and_key(name)
        return f"{database or self._tables.current_database}.{key}"

    def names_in(self, database: str) -> list[str]:
        stored = [name.removesuffix(SUFFIX) for name in self._tables.metastore.names() if name.endswith(SUFFIX)]
        return [name.partition(".")[2] for name in sorted(stored) if name.startswith(f"{database}.")]

    def find(self, name: str, is_builtin: bool = False) -> SqlFunction | None:
        """A temporary function hides a built-in one, and that hides one in a database."""
        if name in self.temporary or is_builtin:
            return self.temporary.get(name)
        qualified = self._qualified(name)
        is_valid = all(map(is_plain_name, qualified.split(".")))
        record = self._tables.metastore.read(qualified + SUFFIX) if is_valid else None
        if not record:
            return None
        if (qualified, record["statement"]) not in self._parsed:
            self._parsed[qualified, record["statement"]] = _function(record["statement"], f"{CATALOG}.{qualified}")
        return self._parsed[qualified, record["statement"]]

    def create(self, name: str, statement: str, is_temporary: bool, replaces: bool, may_exist: bool) -> None:
        key = database_and_key(name)[1]
        if not is_plain_name(key):
            raise AnalysisException(f"[INVALID_IDENTIFIER] {key!r} cannot name a function. Use letters, digits and _.")
        exists = key in self.temporary if is_temporary else self.find(self._qualified(name)) is not None
        if exists and may_exist:
            return
        if exists and not replaces:
            raise AnalysisException(f"[ROUTINE_ALREADY_EXISTS] `{key}` already exists. Use CREATE OR REPLACE FUNCTION.")
        function = _function(statement, key)
        function.description(self._session)
        if is_temporary:
            self._session.udf.registered.pop(key, None)
            self.temporary[key] = function
        else:
            self._tables.database(self._qualified(name).partition(".")[0])  # refuses one that does not exist
            self._tables.metastore.write(self._qualified(name) + SUFFIX, {"kind": "function", "statement": statement})

    def drop(self, name: str, is_temporary: bool, may_be_missing: bool) -> None:
        if is_temporary:
            registries: list[dict[str, Any]] = [
                self.temporary,
                self._session.udf.registered,
                self._session.udtf.registered,
            ]
            dropped = [registry.pop(name.lower(), None) for registry in registries]
            was_there = any(dropped)
        else:
            was_there = self.find(self._qualified(name)) is not None
            if was_there:
                self._tables.metastore.remove(self._qualified(name) + SUFFIX)
        if not was_there and not may_be_missing:
            raise AnalysisException(f"[ROUTINE_NOT_FOUND] There is no function `{name}` to drop.")


def _function(statement: str, full_name: str) -> SqlFunction:
    from engine.sql.parsing.sql_functions import SqlFunction  # sqlglot is slow to import

    return SqlFunction(statement, full_name)
