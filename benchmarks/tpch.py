"""Check queries on TPC-H's tables at scale 0.1 against DuckDB: python -m benchmarks.tpch DIRECTORY_OF_SQL_FILES.

The specification's 22 queries are TPC's, so they are not kept here. DuckDB's `tpch_queries()` has them.
"""

import math
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb


def beside_duckdb(spark: Any, tables: Path) -> Any:
    """A connection that has the same tables as the session is given."""
    connection = duckdb.connect()
    for file in tables.glob("*.parquet"):
        spark.read.parquet(str(file)).createOrReplaceTempView(file.stem)
        connection.read_parquet(str(file)).create_view(file.stem)
    return connection


def _is_same(ours: Any, theirs: Any) -> bool:
    """DuckDB divides decimals as doubles, and Spark rounds the quotient to at least six places."""
    if isinstance(theirs, float) and isinstance(ours, Decimal | float):
        return math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-6)
    return ours == theirs


def agree(ours: Sequence[Iterable[Any]], theirs: Sequence[Iterable[Any]]) -> bool:
    pairs = (pair for rows in zip(ours, theirs) for pair in zip(*rows, strict=True))
    return len(ours) == len(theirs) and all(_is_same(*pair) for pair in pairs)


def on_cluster(tables: str, queries: str) -> int:
    from pyspark.sql import SparkSession

    spark = SparkSession.builder.getOrCreate()
    reference, wrong = beside_duckdb(spark, Path(tables)), 0
    for file in sorted(Path(queries).glob("*.sql")):
        started = time.perf_counter()
        rows = spark.sql(file.read_text()).collect()
        seconds, is_right = time.perf_counter() - started, agree(rows, reference.sql(file.read_text()).fetchall())
        wrong += not is_right
        print(f"{file.stem}: {len(rows):5,} rows in {seconds:.2f} s, {'as' if is_right else 'NOT as'} in DuckDB")
    return wrong


def main(queries: str) -> int:
    from benchmarks import inputs
    from benchmarks.bench import Bench
    from tests.harness.service import KINDLING

    with Bench(1, None).cluster() as service:
        command = [*KINDLING, "submit", "--master", "cluster", __file__, str(inputs.find("tpch")), queries]
        return subprocess.run(command, env=service.environment).returncode


if __name__ == "__main__":
    sys.exit(on_cluster(*sys.argv[1:]) if len(sys.argv) > 2 else main(sys.argv[1]))
