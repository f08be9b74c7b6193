"""The built-in application `sql`: one query over the caller's datasets.

It needs no permission to run code, so the query can name only those tables. It cannot call Python, and DuckDB, which
never sees its text, has no access to files.
"""

import math
from decimal import Decimal
from typing import Any

from engine.api.context import SparkContext
from engine.core.errors import InputError
from engine.sql import types as t
from engine.sql.conf import session_zone
from engine.sql.dataframe import DataFrame
from engine.sql.errors import AnalysisException
from engine.sql.frame.display import for_page
from engine.sql.parsing.statements import parse_query, run_query
from engine.sql.session import SparkSession
from engine.sql.values.text import as_text
from jobs.builtin.inputs import sql_tables
from jobs.builtin.inputs.input_file import InputFile
from jobs.builtin.inputs.table_names import table_name, words_in
from jobs.builtin.outputs.frames import Frames
from jobs.builtin.outputs.result import Result, Stopwatch

MAX_ROWS = 100_000
ROWS_SHOWN = 100


def run(sc: SparkContext, film: Frames, *files: InputFile, query: str, dates: str) -> Result:
    spark, watch = SparkSession(sc), Stopwatch()
    try:
        tree = parse_query(query)
        for file in files:
            if (name := table_name(file.location.name)) in words_in(query):
                sc.setJobDescription(f"Find the types in {name}")
                file.prefix = f"{name}: "
                sql_tables.load(spark, file, dates).createTempView(f"`{name}`")
        watch.lap("load")
        sc.setJobDescription("Run the query")
        frame = run_query(spark, tree, query)
        batch = frame._query().collect_about(MAX_ROWS)
    except NotImplementedError as error:
        raise InputError(str(error)) from None
    except AnalysisException as error:
        # How a file was read is often why a column is missing, or has another type.
        raise InputError("\n".join([str(error), *(note for file in files for note in file.notes)])) from None
    if len(batch) > MAX_ROWS:
        raise InputError(
            f"The result has more than {MAX_ROWS:,} rows, which is the limit. Aggregate it, or add a LIMIT."
        )
    watch.lap("query")
    rows = _rows(frame, batch)
    columns = [{"name": name, "type": kind} for name, kind in frame.dtypes]
    shown = for_page(frame, batch, ROWS_SHOWN)
    return Result(
        {"row_count": len(rows)},
        {"columns": columns, "rows": rows},
        frame.columns,
        rows,
        watch.seconds,
        table=shown,
    )


def _rows(frame: DataFrame, batch: Any) -> list[tuple[Any, ...]]:
    zone = session_zone()

    def plain(value: Any, kind: t.DataType) -> Any:
        """As JSON can hold it."""
        if isinstance(value, Decimal | float) and math.isfinite(value):
            return float(value) if Decimal(repr(float(value))) == Decimal(str(value)) else str(value)
        is_plain = value is None or isinstance(kind, t.IntegralType | t.BooleanType)
        return value if is_plain else as_text(value, kind, zone)

    return list(
        zip(
            *(
                [plain(value, it.dataType) for value in column.to_pylist()]
                for column, it in zip(batch.columns, frame.schema)
            )
        )
    )
