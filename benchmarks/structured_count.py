"""A windowed count with Structured Streaming: structured_count.py SCRATCH (DIRECTORY FILES_IN_A_BATCH | SECONDS)."""

import json
import statistics
import sys
import tempfile
import time

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.streaming import DataStreamWriter


def counting(clicks: DataFrame, directory: str) -> DataStreamWriter:
    counts = (
        clicks.withWatermark("timestamp", "10 seconds").groupBy(F.window("timestamp", "10 seconds"), "page").count()
    )
    return counts.writeStream.options(path=f"{directory}/counts", checkpointLocation=f"{directory}/saved")


def main(scratch: str, *arguments: str) -> None:
    spark = SparkSession.builder.config("spark.sql.shuffle.partitions", 2).getOrCreate()
    directory = tempfile.mkdtemp(dir=scratch)
    if len(arguments) == 1:
        numbers = spark.readStream.format("rate").option("rowsPerSecond", 50_000).load()
        query = counting(numbers.withColumn("page", F.col("value") % 10_000), directory).start()
        query.awaitTermination(int(arguments[0]))
        query.stop()
        return
    source, files_in_a_batch = arguments
    lines = spark.readStream.option("maxFilesPerTrigger", files_in_a_batch).csv(source, "millis long, page string")
    started = time.perf_counter()
    writer = counting(lines.select(F.timestamp_millis("millis").alias("timestamp"), "page"), directory)
    query = writer.trigger(availableNow=True).start()
    query.awaitTermination()
    seconds = time.perf_counter() - started
    later_half = query.recentProgress[len(query.recentProgress) // 2 :]  # by then the JVM has compiled its code
    batch_seconds = statistics.median(each["durationMs"]["triggerExecution"] for each in later_half) / 1000
    checksum = spark.read.parquet(f"{directory}/counts").selectExpr("count(*)", "sum(count)").collect()[0]
    print(json.dumps({"seconds": seconds, "batch_seconds": batch_seconds, "checksum": list(checksum)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
