"""The built-in application `sql`: one query over the caller's files.

It needs no permission to run code, so the query can name only those tables. It cannot call Python, and DuckDB, which
never sees its text, has no access to files.
"""

import math
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa

from engine.api.context import SparkContext
from engine.api.local_properties import own_purpose
from engine.core.errors import InputError
from engine.sql import types as t
from engine.sql.conf import session_zone
from engine.sql.dataframe import DataFrame
from engine.sql.errors import AnalysisException, nearest
from engine.sql.frame.display import for_page
from engine.sql.parsing.statements import parse_query, run_query
from engine.sql.session import SparkSession
from engine.sql.values.text import as_text
from jobs.builtin.inputs import lasting_tables, sql_tables
from jobs.builtin.inputs.query_inputs import QueryInputs
from jobs.builtin.inputs.table_names import table_name
from jobs.builtin.inputs.table_references import references_in
from jobs.builtin.outputs.frames import Frames
from jobs.builtin.outputs.result import Result, Stopwatch

MAX_ROWS = 100_000
ROWS_SHOWN = 100


def run(sc: SparkContext, frames: Frames, inputs: QueryInputs, query: str, dates: str) -> Result:
    spark = SparkSession(sc)
    watch = Stopwatch()
    try:
        tree = parse_query(query)
        _create_views(spark, inputs, tree, dates)
        watch.lap("load")
        sc.setJobDescription("Run the query")
        answer = run_query(spark, tree, query)
        collected = answer._query().collect_about(MAX_ROWS)
    except NotImplementedError as error:
        raise InputError(str(error)) from None
    except AnalysisException as error:
        # How a file was read is often why a column is missing, or has another type.
        reading_notes = [note for file in inputs.opened for note in file.notes]
        raise InputError("\n".join([str(error), *reading_notes])) from None
    if len(collected) > MAX_ROWS:
        raise InputError(
            f"The result has more than {MAX_ROWS:,} rows, which is the limit. Aggregate it, or add a LIMIT."
        )
    watch.lap("query")

    rows = _json_rows(answer, collected)
    return Result(
        facts={"row_count": len(rows)},
        details={"columns": [{"name": name, "type": kind} for name, kind in answer.dtypes], "rows": rows},
        header=answer.columns,
        rows=rows,
        seconds=watch.seconds,
        table=for_page(answer, collected, ROWS_SHOWN),
    )


def _create_views(spark: SparkSession, inputs: QueryInputs, tree: Any, dates: str) -> None:
    """Make a view of each file, directory or saved table that the query uses, and point the query at it."""
    references = references_in(tree)
    paths = inputs.find([reference.name for reference in references])
    views: dict[Path | str, str] = {}
    for reference in references:
        path = paths.get(reference.name)
        source = path or reference.name
        if source not in views:
            views[source] = f"input {len(views) + 1}"  # since two files may have one name
            table = _load(spark, inputs, reference.name, path, dates)
            spark.catalog.tables.add_view(f"`{views[source]}`", table._plan, "session", replaces=False)
        reference.point_at(views[source], alias=table_name(path.name) if path else reference.node.name)


def _load(spark: SparkSession, inputs: QueryInputs, name: str, path: Path | None, dates: str) -> DataFrame:
    if path:
        spark.sparkContext.setJobDescription(f"Find the types in {name}")
        file = inputs.open(path)
        file.prefix = f"{name}: "
        with own_purpose(f"Find the types in {name}"):
            return sql_tables.load(spark, file, dates)
    saved = lasting_tables.find(spark, inputs.folder, name) if inputs.folder else None
    if saved is None:
        problem = f"There is no table or view `{name}`, and no such path in your folder."
        raise InputError(f"[TABLE_OR_VIEW_NOT_FOUND] {problem} {nearest(name, inputs.table_names)}".strip())
    return saved


def _json_rows(answer: DataFrame, collected: pa.Table) -> list[tuple[object, ...]]:
    """Integers, booleans and the numbers that a float holds exactly stay as they are. The rest become text."""
    zone = session_zone()

    def for_json(value: object, kind: t.DataType) -> object:
        if isinstance(value, Decimal | float) and math.isfinite(value):
            is_exact = Decimal(repr(float(value))) == Decimal(str(value))
            return float(value) if is_exact else str(value)
        if value is None or isinstance(kind, t.IntegralType | t.BooleanType):
            return value
        return as_text(value, kind, zone)

    columns = []
    for column, field in zip(collected.columns, answer.schema):
        columns.append([for_json(value, field.dataType) for value in column.to_pylist()])
    return list(zip(*columns))
