"""The `wrangling` suite: what people do with DataFrames besides joining and summing. It runs on any of the engines."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pyspark.sql import Window
from pyspark.sql import functions as F

Rows = list[Any]
LOG_LINE = r'^(\S+) \S+ \S+ \[([^\]]+)\] "(\S+) (\S+) \S+" (\d{3}) (\d+)'


def _counts(frame: Any, *keys: Any) -> Rows:
    return frame.groupBy(*keys).count().collect()


class Wrangling:
    """Each public method is a job, and they run in this order."""

    def __init__(self, spark: Any, folder: Path) -> None:
        spark.conf.set("spark.sql.session.timeZone", "UTC")
        self.spark = spark
        self.folder = folder
        self.events = spark.read.parquet(str(folder / "events.parquet"))

    def log_parsing(self) -> Rows:
        moment, status, size = (F.regexp_extract("value", LOG_LINE, group) for group in (2, 5, 6))
        hour = F.hour(F.to_timestamp(moment, "dd/MMM/yyyy:HH:mm:ss Z"))
        log = self.spark.read.text(str(self.folder / "access.log"))
        return log.groupBy(hour.alias("hour"), status.alias("status")).agg(F.sum(size.cast("long"))).collect()

    def typed_dates(self) -> Rows:
        moment = F.to_timestamp("typed", "M/d/yyyy hh:mm a")
        return _counts(self.events, F.date_format(moment, "EEEE MMM").alias("day"))

    def time_zones(self) -> Rows:
        in_paris = F.from_utc_timestamp(F.to_timestamp("at"), "Europe/Paris")
        return _counts(self.events, F.hour(in_paris).alias("hour"))

    def json_path(self) -> Rows:
        return _counts(self.events, F.get_json_object("payload", "$.user.tier").alias("tier"))

    def json_parse(self) -> Rows:
        record = F.from_json("payload", "user struct<tier:string>, items array<struct<n:int>>")
        parsed = self.events.select(record.alias("p"))
        return _counts(parsed.select("p.user.tier", F.explode("p.items").alias("item")), "tier", "item.n")

    def json_write(self) -> Rows:
        return self.events.agg(F.sum(F.length(F.to_json(F.struct("id", "kind", "at"))))).collect()

    def json_file(self) -> Rows:
        frame = self.spark.read.json(str(self.folder / "events.jsonl"))
        return _counts(frame.select("user.tier", F.explode("items").alias("item")), "tier", "item.n")

    def csv_inferred(self) -> Rows:
        frame = self.spark.read.csv(str(self.folder / "events.csv"), header=True, inferSchema=True)
        return _counts(frame.dropDuplicates(["user", "kind"]), "kind")

    def words(self) -> Rows:
        cleaned = F.regexp_replace(F.lower("text"), r"[^\w\s]", "")
        return _counts(self.events.select(F.explode(F.split(cleaned, r"\s+")).alias("word")), "word")

    def text_tools(self) -> Rows:
        texts = [
            F.sha2("text", 256),
            F.initcap("text"),
            F.substring_index("text", ",", 2),
            F.format_number("amount", 1),
        ]
        lengths = [F.sum(F.length(text)) for text in texts]
        return self.events.agg(*lengths, F.max(F.format_string("%s-%07d", "kind", "id"))).collect()

    def python_udf(self) -> Rows:
        count_ones = F.udf(lambda text: text.count("1"), "int")
        return _counts(self.events, count_ones("text").alias("ones"))

    def pandas_groups(self) -> Rows:
        def spread(frame: Any) -> Any:
            return frame.head(1).assign(amount=frame.amount.std())

        groups = self.events.select((F.col("user") % 500).alias("g"), "amount").groupBy("g")
        return groups.applyInPandas(spread, "g long, amount double").collect()

    def sessions(self) -> Rows:
        timed = self.events.select("user", "id", F.unix_timestamp("at").alias("t"))
        order = Window.partitionBy("user").orderBy("t", "id")
        starts = timed.withColumn("new", (F.col("t") - F.lag("t").over(order) > 1800).cast("int"))
        return starts.withColumn("visit", F.sum("new").over(order)).agg(F.sum("visit")).collect()

    def pivot(self) -> Rows:
        return self.events.groupBy((F.col("user") % 100).alias("g")).pivot("kind").sum("amount").collect()

    def many_columns(self) -> Rows:
        frame = self.events.limit(1000).select("id", F.col("id").alias("c0"))
        for number in range(1, 200):
            previous = F.col(f"c{number - 1}")
            frame = frame.withColumn(f"c{number}", F.when(F.col("id") % number == 0, number).otherwise(previous))
        return [(len(frame.collect()),)]

    def join_loop(self) -> Rows:
        edges = self.events.select(F.col("user").alias("a"), (F.col("id") % 50_000).alias("b")).distinct().cache()
        labels = edges.select(F.col("b").alias("a"), F.col("b").alias("label")).distinct()
        for _ in range(5):
            labels = edges.join(labels, "a").groupBy(F.col("b").alias("a")).agg(F.min("label").alias("label"))
        return labels.agg(F.sum("label")).collect()

    def write_files(self) -> Rows:
        with tempfile.TemporaryDirectory(dir=".") as directory:
            out = Path(directory).resolve()
            self.events.write.partitionBy("kind").parquet(f"{out}/parquet")
            self.events.drop("payload").write.csv(f"{out}/csv", header=True)
            self.events.drop("payload").write.json(f"{out}/json")
            return [(self.spark.read.parquet(f"{out}/parquet").count(),)]

    def to_python(self) -> Rows:
        narrow = self.events.select("id", "kind", "amount")
        return [(len(narrow.toPandas()), len(narrow.limit(300_000).collect()))]


def jobs(spark: Any, folder: Path) -> dict[str, Callable[[], Rows]]:
    wrangling = Wrangling(spark, folder)
    return {name: getattr(wrangling, name) for name in vars(Wrangling) if not name.startswith("_")}
