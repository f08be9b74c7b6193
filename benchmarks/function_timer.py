"""The program that times queries on a cached table. It reads its plan from a JSON file, and prints the seconds."""

import json
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
from pyspark.sql import SparkSession


def discard(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Take every value, so that no optimizer can leave the function out, and keep none."""
    for _ in batches:
        pass
    return iter(())


def seconds_of(spark: SparkSession, query: str) -> float:
    started = time.perf_counter()
    spark.sql(query).mapInArrow(discard, "nothing int").collect()
    return time.perf_counter() - started


def main(rows: int, runs: int, columns: dict[str, str], queries: dict[str, str]) -> None:
    spark = SparkSession.builder.getOrCreate()
    samples = spark.range(rows, numPartitions=2).selectExpr(*[f"{sql} AS `{name}`" for name, sql in columns.items()])
    samples.cache().createOrReplaceTempView("samples")
    seconds_of(spark, "SELECT * FROM samples")  # fills the cache
    seconds = {}
    for name, query in queries.items():
        seconds[name] = statistics.median(seconds_of(spark, query) for _ in range(runs))
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(**json.loads(Path(sys.argv[1]).read_text()))
