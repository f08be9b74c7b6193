"""DuckDB reads large Parquet files by itself, and must see in them what Arrow does."""

import datetime
import math
import os
from decimal import Decimal

import pyarrow as pa
import pytest
from pyarrow import parquet

from engine.sql.errors import SparkRuntimeException
from engine.sql.execution import database, handed_files

ROWS = 12_000
MOMENT = datetime.datetime(1969, 7, 20, 20, 17, 40, 5)
COLUMNS = {
    "flag": pa.array([True, None, False]),
    "small": pa.array([-128, None, 127], pa.int8()),
    'it\'s "odd"': pa.array([1.5, math.inf, None], pa.float32()),
    "money": pa.array([Decimal("-1.25"), None, Decimal(10**20)], pa.decimal128(30, 2)),
    "text": pa.array(["é", "", None], pa.large_string()),
    "day": pa.array([datetime.date(1, 1, 1), None, MOMENT.date()]),
    "instant": pa.array([MOMENT, None, MOMENT], pa.timestamp("us", "UTC")),
    "clock": pa.array([MOMENT, None, MOMENT], pa.timestamp("us")),
}
LEFT_TO_ARROW = {
    "unsigned": pa.array([255, None, 0], pa.uint8()),
    "nanoseconds": pa.array([MOMENT, None, MOMENT], pa.timestamp("ns")),
    "nested": pa.array([{"a": 1}, None, {"a": None}]),
    "file_row_number": pa.array([-1, None, 10**9]),
}


def write(path, columns, rows=ROWS):
    path.parent.mkdir(exist_ok=True)
    repeated = {name: pa.concat_arrays([values] * (rows // len(values))) for name, values in columns.items()}
    parquet.write_table(pa.table({"id": range(rows), **repeated}), path, row_group_size=1_000)


@pytest.mark.parametrize("other", [None, *LEFT_TO_ARROW])
def test_a_filter_gives_the_rows_that_a_plain_scan_does(spark, tmp_path, other):
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    spark.conf.set("spark.sql.files.maxPartitionBytes", "40k")
    columns = COLUMNS | ({other: LEFT_TO_ARROW[other]} if other else {})
    write(tmp_path / "shop=o'clock" / "large [1].parquet", columns)
    write(tmp_path / "shop=other" / "small.parquet", columns, rows=3)
    frame = spark.read.parquet(str(tmp_path))
    assert frame.rdd.getNumPartitions() > 2
    expected = [row for row in frame.collect() if row.id % 7 == 1]
    assert frame.where("id % 7 = 1").collect() == expected and len(expected) == 1716


def test_nan_passes_a_filter_though_the_statistics_leave_it_out(spark, tmp_path):
    write(tmp_path / "t", {"x": pa.array([1.0, math.nan, 2.0])})
    assert spark.read.parquet(str(tmp_path / "t")).where("x > 5").count() == ROWS // 3


def test_a_damaged_page_is_an_error_that_says_so(spark, tmp_path):
    write(tmp_path / "t", {})
    with open(tmp_path / "t", "r+b") as file:
        file.seek(4)
        file.write(bytes([255]) * 200)
    with pytest.raises(SparkRuntimeException, match="FAILED_READ_FILE"):
        spark.read.parquet(str(tmp_path / "t")).where("id % 2 = 0").count()


def test_duckdb_finds_no_file_that_it_has_not_been_handed(tmp_path):
    write(tmp_path / "t", {})
    with handed_files.query_of([]):
        for name in ("0", tmp_path / "t", f"../..{tmp_path}/t"):
            with pytest.raises(Exception, match=r"No files found|disabled by configuration"):
                list(database.run(f"FROM read_parquet('handed://files/{name}')", {}, {}))


def test_a_file_that_is_replaced_is_not_read_by_its_old_footer(spark, tmp_path):
    path = tmp_path / "numbers.parquet"
    for modified, first in enumerate([0, 50_000], 1_000_000):
        parquet.write_table(pa.table({"n": range(first, first + 20_000)}), path, compression="none")
        os.utime(path, (modified, modified))
        assert spark.read.parquet(str(path)).where("n + 0 >= 50000").count() == (20_000 if first else 0)
