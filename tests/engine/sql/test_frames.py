"""The DataFrame API: what it prints, what it refuses, and Python's functions in it."""

import datetime
from collections.abc import Iterator

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyspark.errors import AnalysisException, NumberFormatException, ParseException, PythonException
from pyspark.ml.linalg import Vectors
from pyspark.sql import Row, SQLContext
from pyspark.sql import functions as F


@pytest.fixture
def logs(spark):
    return spark.createDataFrame(
        [("oak", 3, 1.5), ("ash", 8, None), ("oak", 5, 2e10)], "wood string, length int, heat double"
    )


def test_show_and_print_schema(spark, logs, capsys):
    logs.show(2)
    logs.select(F.array("length").alias("a"), F.lit("木" * 3).alias("b")).limit(1).show(truncate=False)
    logs.select(F.create_map("wood", F.struct("heat")).alias("m")).printSchema()
    assert capsys.readouterr().out.splitlines() == [
        *("+----+------+----+", "|wood|length|heat|", "+----+------+----+"),
        *("| oak|     3| 1.5|", "| ash|     8|NULL|", "+----+------+----+", "only showing top 2 rows"),
        *("+---+------+", "|a  |b     |", "+---+------+", "|[3]|木木木|", "+---+------+", ""),
        *("root", " |-- m: map (nullable = false)", " |    |-- key: string"),
        *(" |    |-- value: struct (valueContainsNull = false)", " |    |    |-- heat: double (nullable = true)", ""),
    ]


@pytest.mark.parametrize(
    ("attempt", "error", "words"),
    [
        (lambda logs: logs.select("lenght"), AnalysisException, r"no column `lenght`.*\[`length`"),
        (lambda logs: logs.lenght, AttributeError, r"\[`length`"),
        (lambda logs: logs.groupby("wood").agg(F.col("heat")), AnalysisException, "neither grouped"),
        (lambda logs: logs.selectExpr("uper(wood)"), AnalysisException, r"not supported.*\[`upper`"),
        (lambda logs: logs.where("length >"), ParseException, "Syntax error"),
        (lambda logs: logs.selectExpr("(" * 300 + "1" + ")" * 300), ParseException, "nested at most"),
        (lambda logs: logs.selectExpr("1" + "+1" * 3000), ParseException, "chain at most"),
        (lambda logs: logs.join(logs).select(logs.wood), AnalysisException, "both sides of a self-join"),
        (lambda logs: logs.where(logs.length > 1 and logs.length < 5), ValueError, "Use & for and"),
        (
            lambda logs: logs.select(F.col("wood").cast("int")).collect(),
            NumberFormatException,
            "'(oak|ash)' is malformed",
        ),
        (lambda logs: logs.select(F.parse_json("wood")), NotImplementedError, "parse_json is not supported"),
        (lambda logs: logs.sparkSession.sql("select 1 for update"), NotImplementedError, "not supported"),
        (
            lambda logs: logs.sparkSession.conf.set("spark.sql.caseSensitive", True),
            NotImplementedError,
            "not supported",
        ),
        (lambda logs: logs.sparkSession.createDataFrame([("3",)], "n int"), TypeError, "`n`: int cannot hold the str"),
    ],
)
def test_a_mistake_is_named(logs, attempt, error, words):
    with pytest.raises(error, match=words):
        attempt(logs)


@given(st.text(st.sampled_from("'\"`\\$0;-\0\n é😀%{}?") | st.characters(codec="utf-8"), max_size=12))
def test_any_text_is_only_a_value_or_a_name(spark, text):
    frame = spark.createDataFrame([(text,)], [text or "empty"])
    row = frame.select(
        frame[0] == text, F.struct(F.lit(text).alias(text)).alias(text), F.concat(frame[0], F.lit(text))
    ).first()
    assert row == (True, (text,), 2 * text) and row[1].asDict() == {text: text}
    assert spark.sql("select :value, {other}", {"value": text}, other=text).first() == (text, text)


def test_each_side_of_a_self_join_keeps_its_columns(logs):
    longer = logs.where("length > 4")
    pairs = logs.join(longer, logs.length < longer.length).select(logs.length, longer.length)
    assert sorted(pairs.collect()) == [(3, 5), (3, 8), (5, 8)]
    assert logs.join(logs, logs.length == logs.length).count() == 3


def test_a_udf_runs_on_the_executors_and_after_the_filters_before_it(logs):
    inverse = F.udf(lambda heat: 3 / heat, "double")
    assert logs.where(logs.heat.isNotNull()).where(inverse("heat") > 1).select(inverse("heat")).collect() == [(2.0,)]
    with pytest.raises(PythonException, match=r"(?s)Stage \d+.*3 / heat.*TypeError"):
        logs.select(inverse("heat")).collect()


def test_a_registered_function_can_be_a_key_in_sql(spark, logs):
    spark.udf.register("initial", lambda word: word[0])
    context = SQLContext(spark.sparkContext, spark)
    context.registerDataFrameAsTable(logs, "logs")
    assert context.sql("select initial(wood), sum(length) from logs group by initial(wood) order by 1").collect() == [
        ("a", 8),
        ("o", 8),
    ]


def test_functions_of_pandas(logs):
    @F.pandas_udf("long")
    def doubled(lengths: pd.Series) -> pd.Series:
        return 2 * lengths

    @F.pandas_udf("long")
    def lazily(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        return (lengths + 1 for lengths in batches)

    @F.pandas_udf("double")
    def middle(lengths: pd.Series) -> float:
        return lengths.median()

    def centred(key, group):
        return pd.DataFrame({"wood": key[0], "gap": group.length - group.length.mean()})

    assert logs.select(doubled("length"), lazily("length")).collect() == [(6, 4), (16, 9), (10, 6)]
    assert sorted(logs.groupBy("wood").agg(middle("length")).collect()) == [("ash", 8), ("oak", 4)]
    assert sorted(logs.groupBy("wood").applyInPandas(centred, "wood string, gap double").collect()) == [
        ("ash", 0),
        ("oak", -1),
        ("oak", 1),
    ]
    longest = logs.mapInPandas(lambda parts: (part[part.length > 5] for part in parts), logs.schema)
    assert longest.collect() == [("ash", 8, None)]


def test_pandas_there_and_back(spark):
    given = pd.DataFrame(
        {"n": [1.5, None], "word": ["a", None], "at": pd.to_datetime(["2025-01-02 03:04", None]).as_unit("us")}
    )
    frame = spark.createDataFrame(given)
    assert frame.dtypes == [("n", "double"), ("word", "string"), ("at", "timestamp")]
    pd.testing.assert_frame_equal(frame.toPandas(), given)


def test_rows_with_vectors_go_through_rdds_shuffles_and_parquet(spark, tmp_path):
    rows = [Row(day=datetime.date(2025, 1, 2), v=Vectors.dense(1, 2)), Row(day=None, v=Vectors.sparse(2, {1: 3}))]
    spark.createDataFrame(spark.sparkContext.parallelize(rows)).repartition(3).write.parquet(str(tmp_path / "out"))
    read = spark.read.parquet(str(tmp_path / "out"))
    assert read.dtypes == [("day", "date"), ("v", "vector")] and read.sort(F.desc("day")).rdd.collect() == rows


def test_the_time_is_the_same_throughout_a_query(spark):
    assert (
        spark.range(0, 8, 1, 4).select(F.current_timestamp()).union(spark.sql("select now()")).distinct().count() == 1
    )


def test_tables_are_created_filled_and_dropped(spark, logs, tmp_path):
    spark.conf.set("spark.sql.warehouse.dir", tmp_path)
    spark.sql("create database shed")
    spark.sql("create table shed.logs (wood string, length int) using parquet partitioned by (wood)")
    table = spark.table("shed.logs").cache()
    assert table.count() == 0
    spark.sql("insert into shed.logs values (1, 'elm')")
    logs.drop("heat").write.saveAsTable("shed.logs", mode="append")
    assert sorted(table.collect()) == [(1, "elm"), (3, "oak"), (5, "oak"), (8, "ash")]
    spark.sql("insert overwrite table shed.logs select * from shed.logs where length > 5")
    assert spark.sql("select * from shed.logs").collect() == [(8, "ash")]
    assert spark.sql("show tables in shed").collect() == [("shed", "logs", False)]
    spark.sql("drop database shed cascade")
    assert list((tmp_path / "shed.db").iterdir()) == []
