"""Reading and writing files."""

import datetime
import itertools
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyspark.errors import AnalysisException, PythonException
from pyspark.sql import functions as F

SCHEMA = "n long, x double, money decimal(9,2), word string, yes boolean, day date, at timestamp"
ROWS = [
    (1, 0.5, Decimal("1.25"), 'a, "b"', True, datetime.date(2025, 1, 2), datetime.datetime(2025, 1, 2, 3, 4, 5)),
    (2, *[None] * 6),
    (2**40, -1e300, Decimal("-7.00"), "é\\", False, datetime.date(1999, 12, 31), datetime.datetime(1999, 12, 31)),
]
_names = itertools.count()


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("csv", {"header": True}),
        ("csv", {"sep": ";", "compression": "gzip", "encoding": "utf-16"}),
        ("json", {}),
        ("parquet", {}),
        ("orc", {}),
        ("avro", {}),
        ("xml", {"rowTag": "log"}),
    ],
)
@pytest.mark.parametrize("keys", [[], ["day", "word"]])
def test_what_is_written_is_read_back(spark, tmp_path, kind, options, keys):
    frame = spark.createDataFrame(ROWS, SCHEMA)
    frame.write.save(str(tmp_path / "out"), kind, partitionBy=keys, **options)
    assert (
        spark.read.load(str(tmp_path / "out"), kind, SCHEMA, **options).select(frame.columns).sort("n").collect()
        == ROWS
    )


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(*[st.none() | st.text('a,"\\\né', min_size=1, max_size=4).map(lambda it: f"<{it}>")] * 2), max_size=5
    )
)
def test_any_text_survives_csv(spark, tmp_path, rows):
    spark.createDataFrame(rows, "a string, b string").coalesce(1).write.csv(
        path := str(tmp_path / str(next(_names))), header=True
    )
    assert spark.read.csv(path, header=True, multiLine=True).collect() == rows


@pytest.mark.parametrize("size", [7, 40, 10**6])
def test_every_row_is_in_exactly_one_split(spark, tmp_path, size):
    (tmp_path / "in.csv").write_text("n,word\r\n" + "".join(f'{n},"w,{n}"\r\n' for n in range(12)) + "1.5,\r\n")
    spark.conf.set("spark.sql.files.maxPartitionBytes", size)
    frame = spark.read.csv(str(tmp_path / "in.csv"), header=True, inferSchema=True)
    assert frame.collect() == [*((n, f"w,{n}") for n in range(12)), (1.5, None)]


def test_save_modes_and_a_failure_that_loses_nothing(spark, tmp_path):
    path = str(tmp_path / "out")
    spark.range(2).write.parquet(path)
    with pytest.raises(AnalysisException, match="already exists"):
        spark.range(5).write.parquet(path)
    spark.range(5).write.parquet(path, mode="ignore")
    spark.range(2, 3).write.parquet(path, mode="append")
    with pytest.raises(PythonException, match="ZeroDivisionError"):
        spark.range(9).select(F.udf(lambda n: 1 // (n - 8), "long")("id")).write.parquet(path, mode="overwrite")
    spark.read.parquet(path).selectExpr("id * 10 as id").write.parquet(path, mode="overwrite")
    assert sorted(row.id for row in spark.read.parquet(path).collect()) == [0, 10, 20]
    assert {file.name[:5] for file in (tmp_path / "out").iterdir()} == {"part-", "_SUCC"}


def test_a_dynamic_overwrite_keeps_the_other_directories(spark, tmp_path):
    path = str(tmp_path / "out")
    spark.createDataFrame([(1, "a"), (2, "b"), (3, "b")], "n int, k string").write.option(
        "maxRecordsPerFile", 1
    ).partitionBy("k").json(path)
    assert len(list((tmp_path / "out" / "k=b").iterdir())) == 2
    spark.createDataFrame([(9, "b")], "n int, k string").write.json(
        path, "overwrite", partitionBy="k", partitionOverwriteMode="dynamic"
    )
    assert sorted(spark.read.json(path).collect()) == [(1, "a"), (9, "b")]


def test_an_option_is_never_passed_over_in_silence(spark, tmp_path, capsys):
    (tmp_path / "in.csv").write_text("1\n")
    spark.read.option("inferShema", True).csv(str(tmp_path / "in.csv"))
    assert "`inferShema` means nothing here. Did you mean one of these? [`inferSchema`" in capsys.readouterr().err
    with pytest.raises(NotImplementedError, match="locale"):
        spark.read.csv(str(tmp_path / "in.csv"), locale="de-DE")


@pytest.mark.parametrize(
    "odd", ["7", " 7", "+7", "0x1F", "7.0", "1e2", "inf", "NaN", "Infinity", '"7"', "", "7d", "3000000000"]
)
def test_numbers_read_straight_from_the_bytes_are_those_read_from_text(spark, tmp_path, odd):
    (path := tmp_path / "numbers.csv").write_text(f"1,2.5,a\n{odd},{odd},b\n")
    table = spark.read.csv(str(path), "i int, x double, s string")
    assert repr(list(map(tuple, table.select("x", "i").collect()))) == repr([(row.x, row.i) for row in table.collect()])
