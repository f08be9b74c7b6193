"""Time a suite of DataFrame queries in one session: python queries.py SUITE FOLDER. It runs on any of the engines.

Prints a JSON line for each query, with its seconds and either a summary of its answer or its error.
"""

import argparse
import json
import os
import re
import signal
import time
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

Rows = list[Any]
SECONDS_FOR_A_QUERY = 300


def sail_session() -> tuple[Any, Any]:
    """The session, and the server in this process that it talks to."""
    from pysail.spark import SparkConnectServer

    os.environ["RUST_LOG"] = "error"
    server = SparkConnectServer(ip="127.0.0.1")
    server.start()
    builder: Any = SparkSession.builder
    return builder.remote(f"sc://127.0.0.1:{server.listening_address[1]}").getOrCreate(), server


def run_script(spark: Any, script: str) -> Rows:
    """The rows of all its queries. TPC-H's query 15 also makes a view, and drops it."""
    script = re.sub(r"--.*", "", script)
    script = re.sub(r"(?i)create view", "create temporary view", script)
    rows = []
    for statement in filter(str.strip, script.split(";")):
        answer = spark.sql(statement).collect()
        if not re.match(r"(?i)\s*(create|drop)", statement):
            rows += answer
    return rows


def tpc_queries(spark: Any, folder: Path) -> dict[str, Callable[[], Rows]]:
    for table in folder.glob("*.parquet"):
        spark.read.parquet(str(table)).createOrReplaceTempView(table.stem)
    files = sorted(folder.glob("queries/q*.sql"), key=lambda file: int(file.stem.removeprefix("q")))
    return {file.stem: partial(run_script, spark, file.read_text()) for file in files}


def summary(rows: Rows) -> list[float]:
    """The numbers of rows, of NULLs and of characters, and the sum of all numbers. No order of rows changes them."""
    values = [value for row in rows for value in row]
    characters = sum(len(value) for value in values if isinstance(value, str))
    total = sum(float(value) for value in values if isinstance(value, int | float | Decimal))
    return [len(rows), values.count(None), characters, total]


def give_up(*_: object) -> None:
    raise TimeoutError(f"it took more than {SECONDS_FOR_A_QUERY} s")


def measure(query: Callable[[], Rows]) -> dict[str, Any]:
    outcome: dict[str, Any]
    signal.alarm(SECONDS_FOR_A_QUERY)
    start = time.perf_counter()
    try:
        outcome = {"answer": summary(query())}
    except Exception as error:
        outcome = {"error": f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"}
    signal.alarm(0)
    return {"seconds": time.perf_counter() - start, **outcome}


def main() -> None:
    parser = argparse.ArgumentParser(description="Time a suite of DataFrame queries.")
    parser.add_argument("suite", choices=["wrangling", "tpch", "tpcds"])
    parser.add_argument("folder", type=Path, help="the suite's inputs")
    parser.add_argument("--only", nargs="+", metavar="QUERY", help="leave out the queries with other names")
    parser.add_argument("--sail", action="store_true", help="start Sail, and run on that")
    options = parser.parse_args()

    spark, _server = sail_session() if options.sail else (SparkSession.builder.getOrCreate(), None)
    if options.suite == "wrangling":
        import wrangling  # from beside this file, since the peers do not have the package `benchmarks`

        queries = wrangling.jobs(spark, options.folder)
    else:
        queries = tpc_queries(spark, options.folder)
    signal.signal(signal.SIGALRM, give_up)
    for name, query in queries.items():
        if not options.only or name in options.only:
            print(json.dumps({"query": name, **measure(query)}), flush=True)
    if options.sail:
        os._exit(0)  # its server would keep the process alive


if __name__ == "__main__":
    main()
