"""What a query becomes: its operators, its stages, and the work that it avoids."""

import functools
import gc
import operator
import os

import pytest
from pyspark import TaskContext
from pyspark.sql import Window
from pyspark.sql import functions as F

from engine.sql.session import SparkSession
from tests.harness.service import wait_for


def plan(frame):
    return frame._explained()


def read_by(spark, action, metric="input_records"):
    before = spark.sparkContext.runtime.metrics[metric]
    action()
    return spark.sparkContext.runtime.metrics[metric] - before


@pytest.fixture
def numbers(spark):
    return spark.range(0, 200_000, 1, 4).withColumn("k", F.col("id") % 5)


def test_an_aggregate_shuffles_one_row_for_each_group_of_each_task(spark, numbers, stages_run):
    assert read_by(spark, numbers.groupBy("k").avg("id").collect, "shuffle_write_records") == 4 * 5
    assert [len(partitions) for _, partitions in stages_run] == [4, 1]


def test_explain_runs_no_job(numbers, stages_run, capsys):
    numbers.join(numbers.limit(3), "k").sort("k").explain(True)
    assert "Broadcast join" in capsys.readouterr().out and stages_run == []


def test_a_small_side_is_broadcast_unless_told_otherwise(spark, numbers):
    small = spark.createDataFrame([(1, "one")], "k long, name string")
    assert "Broadcast join" in plan(numbers.join(small, "k")) and "Exchange" not in plan(small.join(numbers, "k"))
    assert "Shuffle join" in plan(numbers.join(small.hint("merge"), "k"))
    assert "Shuffle join" in plan(numbers.join(small, "k", "full"))


def test_a_join_stands_above_both_of_its_sides(spark):
    spark.range(100).selectExpr("id % 7 AS k").createOrReplaceTempView("t")
    joined = spark.sql("WITH g AS (SELECT k, count(*) n FROM t GROUP BY k) SELECT a.n, b.n FROM g a JOIN g b USING (k)")
    assert [line.partition(": ")[0] for line in plan(joined).replace(":  ", "|  ").splitlines()[1:]] == [
        "Broadcast join",
        ":- Aggregate",
        "|  +- Exchange",
        "|     +- Partial aggregate",
        "|        +- Project",
        "|           +- Scan",
        "+- Broadcast",
        "   +- Aggregate",
    ]


@pytest.mark.parametrize(
    ("mode", "words"),
    [
        ("extended", ["== Analyzed Logical Plan ==", "== Optimized Logical Plan ==", "== Physical Plan =="]),
        ("cost", ["== Optimized Logical Plan ==", "Filter: (id < 1000) [about 1,000 rows"]),
        ("formatted", ["+- Scan (6)", "(2) Exchange\nArguments: by hash of k", "Output [2]: [k, count(1)]"]),
        ("codegen", ["== DuckDB Statements ==", "GROUP BY 1"]),
    ],
)
def test_explain_has_modes(spark, numbers, stages_run, capsys, mode, words):
    numbers.createOrReplaceTempView("numbers")
    query = "SELECT k, count(1) FROM numbers WHERE id < 1000 GROUP BY k"
    spark.sql(query).explain(mode=mode)
    for text in capsys.readouterr().out, spark.sql(f"EXPLAIN {mode} {query}").first().plan:
        assert [word for word in words if word not in text] == []


def test_a_literal_does_not_change_the_plan(spark):
    def shape(word):
        counts = spark.createDataFrame([("a",)], "v string").groupBy("v").count()
        return plan(counts.where("count > 1").where(F.col("v") != word)).replace(word, "")

    assert shape("error(") == shape("plain")


@pytest.mark.parametrize("test", ["v * v > 0", "v + v > 0", "cast(v AS int) > 0", "10 / (v - 5000000000000000000) < 1"])
def test_a_filter_that_can_fail_sees_no_row_that_an_earlier_one_removed(spark, test):
    rows = spark.createDataFrame([(2,), (2,), (5 * 10**18,)], "v long")
    assert rows.groupBy("v").count().where("count > 1").where(test).collect() == [(2, 2)]


def test_a_window_may_be_ordered_by_a_quotient_of_decimal_sums(spark):
    rows = spark.range(6).selectExpr("id % 3 k", "cast(id AS decimal(7, 2)) a", "cast(7 - id AS decimal(7, 2)) b")
    ranks = spark.sql("SELECT k, rank() OVER (ORDER BY sum(a) / sum(b) DESC) FROM {rows} GROUP BY k", rows=rows)
    assert sorted(ranks.collect()) == [(0, 3), (1, 2), (2, 1)]


def test_a_part_of_a_union_that_a_filter_rules_out_is_not_read(spark, numbers):
    both = numbers.withColumn("shop", F.lit("web")).union(spark.range(10).selectExpr("id", "id k", "'town' shop"))
    assert read_by(spark, both.where("shop = 'town'").collect) == 10


def test_rows_that_are_already_together_are_not_shuffled_again(numbers):
    ranked = numbers.withColumn("rank", F.rank().over(Window.partitionBy("k").orderBy("id")))
    assert plan(ranked.groupBy("k").max("rank")).count("Exchange") == 1


def test_the_first_rows_of_a_sort_need_no_full_sort(spark, numbers):
    top = numbers.sort(F.desc("id")).select("k").limit(3)
    assert "Top-k" in plan(top) and "Sort" not in plan(top)
    assert read_by(spark, top.collect, "shuffle_write_records") == 4 * 3


def test_a_sort_is_shared_by_range(numbers):
    parts = numbers.sort(F.desc("id")).rdd.map(lambda row: row.id).glom().collect()
    assert [n for part in parts for n in part] == list(range(199_999, -1, -1))
    assert len(parts) == 2 and all(70_000 < len(part) < 130_000 for part in parts)


def test_the_plan_says_what_cannot_be_split(numbers):
    running = numbers.select(F.nth_value("id", 2).over(Window.orderBy("id")))
    assert "into one partition, for a window without PARTITION BY" in plan(running)


def test_show_reads_only_the_start(spark):
    assert read_by(spark, spark.range(0, 10**12, 1, 8).where("id > 5").show) < 200_000


def test_filters_and_columns_reach_the_scan(spark, numbers, tmp_path):
    numbers.withColumn("text", F.lit("x")).write.partitionBy("k").parquet(str(tmp_path / "out"))
    chosen = spark.read.parquet(str(tmp_path / "out")).join(spark.range(1).toDF("zero")).where("k = 2 and id < 20")
    assert "columns: id, k; pushed filters: k = 2, id < 20; 4 of 20 files" in plan(chosen.select("id"))
    assert read_by(spark, chosen.count) == 10_000 + 1  # one row group of one file


def test_a_cached_frame_is_computed_once_for_all_that_use_it(spark, numbers):
    cached = numbers.where("k = 1").cache()
    cached.createOrReplaceTempView("cached")
    assert read_by(spark, cached.count) == 200_000
    assert read_by(spark, spark.sql("select max(a.id) from cached a join cached b using (id)").collect) == 0
    assert read_by(spark, cached.unpersist().count) == 200_000


def test_the_parts_of_a_random_split_neither_overlap_nor_lose_rows(numbers):
    wide = numbers.where("id < 30000").withColumn("text", F.repeat(F.lit("x"), 50)).distinct()
    train, test = wide.randomSplit([3, 1], seed=1)
    assert sorted(row.id for row in [*train.select("id").collect(), *test.collect()]) == list(range(30_000))


def test_a_task_that_dies_is_run_again(spark, numbers):
    @F.udf("long")
    def fragile(key):
        if TaskContext.get().attemptNumber() == 0 and TaskContext.get().partitionId() == 1:
            os._exit(1)
        return key

    assert sorted(numbers.groupBy(fragile("k")).count().collect()) == [(k, 40_000) for k in range(5)]


def test_what_does_not_fit_in_memory_spills(new_context):
    spark = SparkSession(new_context({"spark.python.worker.memory": "32m", "spark.sql.shuffle.partitions": 1}))
    rows = spark.range(2_500_000).select(F.concat(F.lit("x" * 40), F.col("id") * 7919 % 2_500_000).alias("text"))
    assert rows.sort("text").tail(1) == [("x" * 40 + "999999",)]
    assert spark.sparkContext.runtime.metrics["spill_bytes"] > 100_000_000


def test_long_chains_and_wide_expressions(spark):
    frame = spark.range(3)
    for _ in range(600):
        frame = frame.withColumn("id", F.col("id") + 1)
    total = functools.reduce(operator.add, [F.col("id")] * 300)
    nested = functools.reduce(
        lambda text, _: F.upper(F.substring(text, 1, 9)).cast("double").cast("string"), range(8), total
    )
    assert frame.select(total, nested).first() == (180_000, "180000.0")
    assert functools.reduce(lambda one, other: one.union(other), [spark.range(0, 1, 1, 1)] * 150).count() == 150


def test_hundreds_of_columns(spark):
    frame = spark.range(3).select([(F.col("id") * at).alias(f"c{at}") for at in range(200)])
    for name in frame.columns:
        frame = frame.withColumn(name, F.col(name).cast("double"))
    assert plan(frame).count("Project") == 2
    assert [row.c100 for row in frame.describe().collect()] == ["3", "100.0", "100.0", "0.0", "200.0"]


def test_a_program_of_rdds_imports_none_of_the_sql_engine(submit):
    code = """
        import sys
        from pyspark.sql import Row, SparkSession
        print(SparkSession.builder.getOrCreate().sparkContext.range(3).count())
        print(sorted({"duckdb", "numpy", "pyarrow", "sqlglot"} & sys.modules.keys()))
    """
    assert submit(code).stdout == "3\n[]\n"


@pytest.fixture
def shuffles_held(sc):
    """How many of those that the test makes are still in the store. Python's own collector is off meanwhile."""

    def stored():
        return {key for key in sc.runtime.store.redis.hkeys(sc.runtime.store.key("usage")) if b"shuffle" in key}

    earlier = stored()
    gc.disable()
    yield lambda: len(stored() - earlier)
    gc.enable()


@pytest.mark.parametrize(
    "action",
    [
        lambda frame, path: frame.repartition(4).count(),
        lambda frame, path: frame.repartition(3).groupBy(F.udf(str)("k")).count().collect(),
        lambda frame, path: frame.sort("k").write.parquet(path),
        lambda frame, path: frame.join(frame.limit(5), "id").show(),
        lambda frame, path: frame.distinct().rdd.count(),
    ],
    ids=["count", "udf", "write", "broadcast", "rdd"],
)
def test_a_query_s_shuffles_are_freed_when_it_ends(spark, numbers, shuffles_held, action, tmp_path):
    assert read_by(spark, lambda: action(numbers, str(tmp_path / "out")), "shuffle_write_bytes") > 0
    wait_for(lambda: shuffles_held() == 0, 5)


def test_shuffles_in_a_cycle_of_the_program_s_are_freed_before_they_add_up(spark, shuffles_held):
    for _ in range(3):
        cycle = [spark.range(10_000_000).repartition(2).rdd]
        cycle.append(cycle)
        cycle[0].first()
    del cycle
    spark.range(1).collect()
    wait_for(lambda: shuffles_held() <= 1, 5)


@pytest.mark.parametrize("empty_side", ["left", "right"])
def test_an_empty_table_can_be_crossed_with_one_of_unknown_size(spark, empty_side):
    empty = spark.range(0)
    unknown = spark.createDataFrame(spark.sparkContext.parallelize([("oak",)]), "wood string")
    pairs = empty.crossJoin(unknown) if empty_side == "left" else unknown.crossJoin(empty)
    assert pairs.groupBy("wood").count().collect() == []
