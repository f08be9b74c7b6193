"""Two hundred unit tests of DataFrames, as a project has them, for `small_tests`.

There are twenty kinds. Each runs on ten tables, which differ in their rows and in the names of their columns.
"""

import datetime
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

WOODS = ["oak", "ash", "elm"]


class Log(NamedTuple):
    id: int
    wood: str
    length: int | None
    cut: datetime.date


class Table:
    def __init__(self, spark: SparkSession, number: int) -> None:
        self.spark = spark
        self.limit = 10 + number
        self.logs = [
            Log(n, WOODS[n % 3], None if n == 2 else 5 * n + number, datetime.date(2024, 1 + n, 1 + number))
            for n in range(4 + number % 5)
        ]
        self.id, self.wood, self.length, self.cut = (f"{name}_{number}" for name in Log._fields)
        schema = f"{self.id} int, {self.wood} string, {self.length} int, {self.cut} date"
        self.frame = spark.createDataFrame(self.logs, schema)

    def lengths_by_wood(self) -> dict[str, list[int]]:
        lengths = defaultdict(list)
        for log in self.logs:
            if log.length is not None:
                lengths[log.wood].append(log.length)
        return lengths

    def prices(self) -> DataFrame:
        return self.spark.createDataFrame([("oak", self.limit), ("ash", 2)], [self.wood, "price"])


Outcome = tuple[DataFrame, Iterable[tuple[Any, ...]]]  # what is computed, and the rows that are expected
KINDS: list[Callable[[Table], Outcome]] = []


def kind(test: Callable[[Table], Outcome]) -> Callable[[Table], Outcome]:
    KINDS.append(test)
    return test


@kind
def filtering(t: Table) -> Outcome:
    return t.frame.where(F.col(t.length) > t.limit), [log for log in t.logs if (log.length or 0) > t.limit]


@kind
def arithmetic(t: Table) -> Outcome:
    frame = t.frame.withColumn("scaled", F.col(t.id) * t.limit + 1)
    return frame, [(*log, log.id * t.limit + 1) for log in t.logs]


@kind
def conditions(t: Table) -> Outcome:
    size = F.when(F.col(t.length) > t.limit, "long").otherwise("short")
    return t.frame.select(size), [("long" if (log.length or 0) > t.limit else "short",) for log in t.logs]


@kind
def filling(t: Table) -> Outcome:
    frame = t.frame.fillna({t.length: t.limit}).select(t.length)
    return frame, [(t.limit if log.length is None else log.length,) for log in t.logs]


@kind
def text(t: Table) -> Outcome:
    label = F.concat_ws("-", F.upper(t.wood), t.id, F.lit(t.limit))
    return t.frame.select(label), [(f"{log.wood.upper()}-{log.id}-{t.limit}",) for log in t.logs]


@kind
def patterns(t: Table) -> Outcome:
    masked = F.regexp_replace(t.wood, "^.", f"<{t.limit}>")
    return t.frame.select(masked), [(f"<{t.limit}>{log.wood[1:]}",) for log in t.logs]


@kind
def dates(t: Table) -> Outcome:
    frame = t.frame.select(F.date_add(t.cut, t.limit), F.date_format(t.cut, "yyyy/MM"))
    return frame, [(log.cut + datetime.timedelta(t.limit), f"{log.cut:%Y/%m}") for log in t.logs]


@kind
def counting(t: Table) -> Outcome:
    return t.frame.groupBy(t.wood).count(), Counter(log.wood for log in t.logs).items()


@kind
def aggregates(t: Table) -> Outcome:
    frame = t.frame.dropna().groupBy(t.wood).agg(F.avg(t.length), F.max(t.length) + t.limit)
    return frame, [(wood, statistics.mean(each), max(each) + t.limit) for wood, each in t.lengths_by_wood().items()]


@kind
def distinct(t: Table) -> Outcome:
    return t.frame.select(t.wood).distinct(), [(wood,) for wood in WOODS]


@kind
def inner_join(t: Table) -> Outcome:
    frame = t.frame.join(t.prices(), t.wood).select(t.id, "price")
    return frame, [(log.id, t.limit if log.wood == "oak" else 2) for log in t.logs if log.wood != "elm"]


@kind
def anti_join(t: Table) -> Outcome:
    return t.frame.join(t.prices(), t.wood, "anti").select(t.id), [(log.id,) for log in t.logs if log.wood == "elm"]


@kind
def ranking(t: Table) -> Outcome:
    place = F.row_number().over(Window.partitionBy(t.wood).orderBy(t.id))
    return t.frame.select(t.id, place), [(log.id, log.id // 3 + 1) for log in t.logs]


@kind
def top(t: Table) -> Outcome:
    return t.frame.orderBy(F.desc(t.cut)).limit(2), t.logs[-2:]


@kind
def union(t: Table) -> Outcome:
    return t.frame.unionByName(t.frame.where(F.col(t.id) == 1)), [*t.logs, t.logs[1]]


@kind
def exploding(t: Table) -> Outcome:
    frame = t.frame.select(F.explode(F.array(t.id, F.lit(t.limit))))
    return frame, [(number,) for log in t.logs for number in (log.id, t.limit)]


@kind
def json(t: Table) -> Outcome:
    parsed = F.from_json(F.to_json(F.struct(t.id, t.wood)), f"{t.wood} string")
    return t.frame.select(parsed[t.wood]), [(log.wood,) for log in t.logs]


@kind
def pivot(t: Table) -> Outcome:
    totals = tuple(sum(log.id for log in t.logs if log.wood == wood) for wood in WOODS)
    return t.frame.groupBy().pivot(t.wood, WOODS).sum(t.id), [totals]


@kind
def python_function(t: Table) -> Outcome:
    limit = t.limit
    return t.frame.select(F.udf(lambda n: n + limit, "int")(t.id)), [(log.id + limit,) for log in t.logs]


@kind
def sql(t: Table) -> Outcome:
    t.frame.createOrReplaceTempView("logs")
    frame = t.spark.sql(f"SELECT {t.wood}, sum({t.length}) FROM logs GROUP BY 1 HAVING count({t.length}) > 0")
    return frame, [(wood, sum(each)) for wood, each in t.lengths_by_wood().items()]


def main() -> None:
    # These are the settings that a project gives to make Spark's tests quick.
    builder = SparkSession.builder.config("spark.sql.shuffle.partitions", 1).config("spark.ui.enabled", False)
    spark = builder.getOrCreate()
    passed = 0
    for number in range(10):
        for test in KINDS:
            frame, expected = test(Table(spark, number))
            passed += Counter(map(tuple, frame.collect())) == Counter(map(tuple, expected))
    print(passed, "passed")


if __name__ == "__main__":
    main()
