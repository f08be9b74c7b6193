"""The names that the one-line programs in answers.tsv use.

After adding a line, have real PySpark fill in its answer: spark-submit --master 'local[2]' recording.py
"""

import datetime
import os
import re
import tempfile
import time
from decimal import Decimal
from pathlib import Path

ANSWERS = Path(__file__).with_name("answers.tsv")
COLUMNS = "id int, g string, i int, l long, x double, m decimal(10,2), s string, n string, bad string, ds string, "
COLUMNS += "us string, js string, d date, ts timestamp, a array<int>, mp map<string,int>, st struct<p:int,q:string>"


def _row(number, group, small, large, real, money, words, digits, odd, when, items):
    moment = datetime.datetime.fromisoformat(when)
    texts = words, digits, odd, when[:10], f"{moment:%d.%m.%Y}", f'{{"n":{number}}}'
    return (
        number,
        group,
        small,
        large,
        real,
        Decimal(money),
        *texts,
        moment.date(),
        moment,
        items,
        {"k": number},
        (small, group),
    )


ROWS = [
    _row(1, "a", 4, 2, 0.5, "8.25", "Dry twigs burn", "31", "2.5", "2025-03-30 08:15:00", [2, 9, 2]),
    _row(2, "a", -6, 3, -8.25, "-1.75", " oak,,ash ", " 4 ", "elm", "2025-02-14 23:00:07", [None, 1]),
    (3, "a", None, 4, *[None] * 13),
    _row(4, "b", 12, 5, 96.125, "40.00", "", "0", "8", "2016-02-29 12:00:00", [7, 6]),
]


def names(spark):
    from pyspark.sql import Row, Window, functions

    def file(content):
        (path := Path(tempfile.mkdtemp(), "input.txt")).write_bytes(content)
        return str(path)

    def r(frame):
        return frame.dtypes, list(map(tuple, frame.collect()))

    def v(columns):
        frame = spark.sql(f"select {columns}")
        return [(kind, value) for (_, kind), value in zip(frame.dtypes, frame.first())]

    spark.createDataFrame(ROWS, COLUMNS).createOrReplaceTempView("t")
    ours = {
        "df": spark.table("t"),
        "file": file,
        "r": r,
        "v": v,
        "q": lambda text: r(spark.sql(text)),
        "e": lambda text: r(spark.sql(f"select {text}")),
    }
    return ours | {
        "spark": spark,
        "sc": spark.sparkContext,
        "F": functions,
        "Row": Row,
        "Window": Window,
        "datetime": datetime,
        "Decimal": Decimal,
        "tempfile": tempfile,
    }


def answer(code, known, errors):
    """Doubles to ten digits, since the order of a sum changes the last few."""
    try:
        value = repr(eval(code, dict(known)))
    except errors:
        return "error"
    return re.sub(r"\d+\.\d{10,}", lambda number: f"{float(number[0]):.10g}", value)


def cases():
    return [line.partition("\t")[::2] for line in ANSWERS.read_text(encoding="utf-8").splitlines()]


if __name__ == "__main__":
    os.environ["TZ"] = "UTC"
    time.tzset()
    from pyspark.sql import SparkSession

    known = names(SparkSession.builder.getOrCreate())
    ANSWERS.write_text("".join(f"{code}\t{answer(code, known, Exception)}\n" for code, _ in cases()), encoding="utf-8")
