"""The DuckDB connection of this process. It sees only the batches and files that it is handed, and no network."""

from __future__ import annotations

import functools
import inspect
import os
import re
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from engine.core.units import MB
from engine.lineage import taskcontext
from engine.sql.errors import from_task
from engine.sql.execution.expression_sql import to_sql
from engine.sql.expressions.typed import AggregateCall, Expr, Helper, HelperCall, WindowCall
from engine.sql.values.batch_sizes import UNMEASURED_ROWS, gathered, rows_that_fit
from engine.sql.values.layout import arrow_type, batch_of, duckdb_type
from engine.storage.spill import resident_memory
from engine.storage.store import new_token

if TYPE_CHECKING:
    import duckdb

_ANY_LENGTH = ("varchar", "blob", "list", "map", "struct")
_FEWEST_ROWS = 64  # long rows that go in may give many short ones, which would be slow to fetch singly
_LEAST_MEMORY = 128 * MB  # below this DuckDB cannot sort or join, even on disk
_SETTINGS = {
    "threads": 1,
    "async_threads": 0,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "max_expression_depth": 20_000,
    "perfect_ht_threshold": 0,  # so that groups come out in the order in which they were first seen, as in Spark
}
_CONDITIONS = {
    "Overflow|out of range|can't be cast to the destination|Could not cast value": "ARITHMETIC_OVERFLOW",
    r"Overflow in \w+ of DECIMAL": "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION",
    "Date out of range|Time out of range": "DATETIME_FIELD_OUT_OF_BOUNDS",
    "Map keys must be unique": "DUPLICATED_MAP_KEY",
    "Map keys can not be NULL": "NULL_MAP_KEY",
}
HANDED = "handed"  # the protocol of the files that a task has handed over
_registered: set[str] = set()
_lock = threading.Lock()


@functools.cache
def _connection(process: int) -> duckdb.DuckDBPyConnection:
    import duckdb  # slow to import, and a driver seldom needs it

    _registered.clear()
    settings: dict[str, Any] = {"temp_directory": ""}
    if task := taskcontext.running:
        spill = os.path.join(task.store.access.directory, f"duckdb-{new_token()}")
        settings = {"temp_directory": spill, "memory_limit": f"{max(task.memory, _LEAST_MEMORY)}B"}
        settings["allocator_bulk_deallocation_flush_threshold"] = f"{max(task.memory, _LEAST_MEMORY) // 2}B"
    connection = duckdb.connect(config=settings | _SETTINGS)
    connection.execute("SET GLOBAL disabled_optimizers = 'join_order,build_side_probe_side,compressed_materialization'")
    connection.execute("SET GLOBAL enable_external_file_cache = false")
    connection.execute("SET GLOBAL parquet_metadata_cache = true")
    connection.execute("SET GLOBAL parquet_can_have_nan = true")  # a file's statistics leave NaN out
    connection.execute(f"SET allowed_directories = ['{HANDED}://files/']")
    connection.execute("SET enable_external_access = false")  # after the spill directory is set, which stays open
    return connection


def add_file_system(file_system: Any) -> None:
    with _lock:
        connection = _connection(os.getpid())
        if not connection.filesystem_is_registered(HANDED):
            connection.register_filesystem(file_system)


def helpers_in(expressions: Iterable[Expr]) -> dict[str, Helper]:
    helpers = {}
    for expression in expressions:
        if not expression.contains(HelperCall, AggregateCall, WindowCall):
            continue
        for node in expression.walk():
            if isinstance(node, WindowCall):
                node = node.call
            if isinstance(node, HelperCall):
                helpers[node.helper.name] = node.helper
            elif isinstance(node, AggregateCall) and node.kernel:
                helpers[node.kernel.name] = node.kernel
    return helpers


def _register(connection: Any, name: str, helper: Helper) -> None:
    function = functools.partial(helper.function, *helper.fixed)

    def for_each_row(*columns: Any) -> pa.Array:
        rows = zip(*(column.to_pylist() for column in columns))
        values = [function(*row) if helper.takes_nulls or None not in row else None for row in rows]
        return pa.array(values, arrow_type(helper.result))

    def for_all_rows(*columns: pa.ChunkedArray) -> pa.Array:
        return function(*[column.combine_chunks() for column in columns])

    called: Any = for_all_rows if helper.takes_arrays else for_each_row
    parameters = list(map(duckdb_type, helper.parameters))
    named = [inspect.Parameter(f"column{at}", inspect.Parameter.POSITIONAL_OR_KEYWORD) for at in range(len(parameters))]
    called.__signature__ = inspect.Signature(named)  # DuckDB counts them
    connection.create_function(
        name, called, parameters, duckdb_type(helper.result), type="arrow", null_handling="special"
    )


def run(
    sql: str, tables: Mapping[str, Any], helpers: Mapping[str, Helper], input_row_bytes: float = 0
) -> Iterator[pa.Table]:
    import duckdb  # slow to import, and a driver seldom needs it

    with _lock:
        connection = _connection(os.getpid())
        for name in helpers.keys() - _registered:
            _register(connection, name, helpers[name])
            _registered.add(name)
        _give_back_memory()
        cursor = connection.cursor()  # of its own, since a step reads its input while its output is being read
    with cursor:
        try:
            for name, table in tables.items():
                cursor.register(name, table)
            result = cursor.sql(sql)
            for batch in gathered(result.to_arrow_reader(_rows_per_fetch(result.types, input_row_bytes))):
                yield batch_of(batch.columns)
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            raise _explained(error) from None


def _give_back_memory() -> None:
    """Arrow's allocator keeps what it has freed. DuckDB cannot use that, and it counts against the runner's limit."""
    task = taskcontext.running
    if task and resident_memory() > 2 * max(task.memory, _LEAST_MEMORY):
        pa.default_memory_pool().release_unused()


def _rows_per_fetch(types: Sequence[Any], input_row_bytes: float) -> int:
    """DuckDB must be told this before any of the result can be measured."""
    if not any(kind.id in _ANY_LENGTH for kind in types):
        return rows_that_fit(8 * len(types))
    return max(_FEWEST_ROWS, min(UNMEASURED_ROWS, rows_that_fit(input_row_bytes)))


def _explained(error: Exception) -> Exception:
    """DuckDB's error as Spark's, without its SQL, which is not the user's. Only its text says what kind it is."""
    kind, _, message = str(error).partition(" Error: ")
    message = re.sub(r"^Python exception occurred while executing the UDF: \w+: ", "", message)
    message = re.split(r"\n\nLINE \d+:|\n\nAt:\n", message)[0].strip()
    if kind == "Out of Memory":
        return from_task(
            "[OUT_OF_MEMORY] One task of this query needs more than spark.python.worker.memory. The usual cause is one "
            "very large group, which more partitions cannot split. median, percentile, collect_list and collect_set "
            "hold all of a group's values: use percentile_approx or approx_count_distinct, or group by more columns. "
            "Otherwise select fewer columns, or raise spark.python.worker.memory before the application starts."
        )
    if "Arrow Appender" in str(error):
        return from_task(
            "[BATCH_TOO_LARGE] This query makes values so long that a few thousand rows of them pass 2 GB. "
            "Use repartition before the step that makes them, so that each partition has fewer rows."
        )
    if kind not in ("Invalid Input", "Conversion", "Out of Range"):
        return error
    conditions = [name for pattern, name in _CONDITIONS.items() if re.search(pattern, message)]
    return from_task(message if message.startswith("[") or not conditions else f"[{conditions[-1]}] {message}")


def evaluate(constants: Sequence[Expr]) -> pa.Table:
    select_list = ", ".join(to_sql(constant) for constant in constants)
    return pa.concat_tables(run(f"SELECT {select_list}", {}, helpers_in(constants)))
