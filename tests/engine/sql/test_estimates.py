"""The planner's estimates, and the order of joins that follows from them."""

import datetime
import re

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet
from pyspark.sql import functions as F

SALES = 200_000


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    random = np.random.default_rng(1)
    days = [datetime.date(2020, 1, 1) + datetime.timedelta(day) for day in range(1000)]
    tables = {
        "sales": {
            "item": random.integers(0, 2000, SALES),
            "day": random.integers(0, 1000, SALES),
            "channel": random.choice(["web", "post", "shop", "fair"], SALES),
        },
        "items": {"item": np.arange(2000), "maker": np.arange(2000) % 200},
        "days": {"day": np.arange(1000), "date": days},
    }
    for name, columns in tables.items():
        parquet.write_table(pa.table(columns), folder / name, row_group_size=50_000)
    return folder


@pytest.fixture
def shop(spark, folder):
    for table in folder.iterdir():
        spark.read.parquet(str(table)).createOrReplaceTempView(table.name)
    return spark


@pytest.mark.parametrize(
    "query",
    [
        "FROM sales WHERE item < 100",
        "FROM sales WHERE channel = 'web'",
        "FROM sales WHERE item IN (1, 2, 3) OR day = 4",
        "FROM days WHERE date BETWEEN '2021-01-01' AND date '2021-01-01' + INTERVAL 30 DAYS",
        "FROM sales JOIN items USING (item) WHERE maker = 7",
        "FROM sales JOIN days USING (day) JOIN items USING (item) WHERE date < '2020-04-01' AND maker < 20",
        "FROM sales WHERE item IN (SELECT item FROM items WHERE maker < 10)",
        "FROM (SELECT day, channel, count(*) FROM sales GROUP BY day, channel)",
    ],
)
def test_footers_give_estimates_within_a_factor_of_two(shop, query):
    frame = shop.sql(f"SELECT * {query}")
    assert 0.5 < frame._query().outline().estimate.rows / frame.count() < 2


@pytest.mark.parametrize("tables", ["sales s, days d, items i", "days d, items i, sales s", "items i, sales s, days d"])
def test_the_join_that_removes_most_comes_first_however_it_is_written(shop, tables):
    frame = shop.sql(f"SELECT date, channel FROM {tables} WHERE s.day = d.day AND s.item = i.item AND maker = 7")
    assert re.findall(r"Scan: parquet (\w+)", frame._explained()) == ["sales", "items", "days"]


def test_so_it_does_in_a_chain_of_dataframe_joins(shop):
    frame = shop.table("sales").join(shop.table("days"), "day").join(shop.table("items").where("maker = 7"), "item")
    assert re.findall(r"Scan: parquet (\w+)", frame._explained()) == ["sales", "items", "days"]
    assert frame.columns == ["item", "day", "channel", "date", "maker"]


def test_the_rows_that_a_generator_makes_are_counted(spark):
    many = spark.range(1).select(F.explode(F.sequence(F.lit(1), F.lit(30_000_000))).alias("id"))
    assert "Broadcast: id\n   +- Scan: range(0, 1000)" in spark.range(1000).join(many, "id")._explained()


@pytest.mark.parametrize("one_row", [lambda rows: rows.agg(F.max("id").alias("id")), lambda rows: rows.limit(1)])
def test_a_side_of_one_row_is_broadcast_whatever_it_comes_from(spark, one_row):
    unknown = spark.sparkContext.parallelize([(1,)]).toDF("id long")
    assert "Broadcast join" in spark.range(10**9).join(one_row(unknown), "id")._explained()
