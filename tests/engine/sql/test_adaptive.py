"""What the real sizes of shuffles change in a plan, and the work that is done once or not at all."""

import duckdb
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyspark.sql import functions as F

from engine.core.events.driver import QueryPlanned, QueryStarted
from engine.sql.physical import slicing
from engine.sql.physical.settings import PlanSettings
from engine.sql.plan import join_order
from tests.engine.sql.test_against_duckdb import comparable
from tests.engine.sql.test_plans import read_by

ADAPTIVE = "spark.sql.adaptive"


@pytest.fixture
def final_plan(spark, monkeypatch):
    """The operators and the changes of the latest query, as the dashboard is told them."""
    runtime, plans = spark.sparkContext.runtime, []
    record = runtime.record

    def note(event):
        if isinstance(event, QueryStarted | QueryPlanned):
            plans.append(event.steps)
        record(event)

    monkeypatch.setattr(runtime, "record", note)
    return lambda: "\n".join(line for step in plans[-1] for line in (*step.operators, *step.changes))


def unknown_size(frame):
    return frame.mapInArrow(lambda batches: batches, frame.schema)


def test_small_partitions_are_merged(spark, final_plan):
    rows = spark.range(0, 400_000, 1, 4)
    assert rows.groupBy(F.col("id") % 3).count().rdd.getNumPartitions() == 1
    assert "its 8 partitions were merged into 1." in final_plan()
    assert rows.groupBy("id").count().rdd.getNumPartitions() == 2


def test_a_side_that_turns_out_small_is_broadcast_and_the_other_is_not_shuffled(spark, final_plan):
    joined = unknown_size(spark.range(500_000)).join(unknown_size(spark.range(10)), "id")
    assert "Shuffle join" in joined._explained()
    assert read_by(spark, joined.collect, "shuffle_write_records") == 10
    assert "Broadcast join" in final_plan() and "so it was broadcast, and not shuffled" in final_plan()


def test_a_side_that_turns_out_large_is_not_broadcast(spark, final_plan):
    spark.conf.set("spark.sql.autoBroadcastJoinThreshold", "1m")
    hardly_filtered = spark.range(400_000).where("id % 1 = 0")
    joined = spark.range(500_000).join(hardly_filtered, "id")
    assert "Broadcast join" in joined._explained() and joined.count() == 400_000
    assert "Shuffle join" in final_plan() and "so it was shuffled, and not broadcast" in final_plan()


@pytest.mark.parametrize(("how", "is_split"), [("inner", True), ("left", True), ("anti", True), ("full", False)])
def test_a_skewed_partition_is_split_where_that_keeps_the_answer(spark, final_plan, how, is_split):
    spark.conf.set("spark.sql.autoBroadcastJoinThreshold", -1)
    spark.conf.set(f"{ADAPTIVE}.skewJoin.skewedPartitionThresholdInBytes", "1m")
    skewed = spark.range(0, 300_000, 1, 4).selectExpr("if(id % 10 = 0, id, 0) AS k")
    counts = skewed.join(spark.range(0, 400_000, 20).toDF("k"), "k", how).groupBy("k").count()
    expected = {"inner": 285_000, "left": 300_000, "anti": 15_000, "full": 305_000}[how]
    groups = {"inner": 15_000, "left": 30_000, "anti": 15_000, "full": 35_000}[how]
    assert counts.agg(F.sum("count"), F.count("k")).first() == (expected, groups)
    assert ("was skewed" in final_plan()) == is_split


def test_ten_unions_of_a_frame_with_itself_write_one_shuffle(spark):
    frame = spark.range(0, 100, 1, 2).repartition(1)
    for _ in range(10):
        frame = frame.union(frame)
    assert frame._explained().count("Exchange") == 1
    assert read_by(spark, frame.coalesce(2).count, "shuffle_write_records") == 100


@pytest.mark.parametrize(
    "query",
    [
        "WITH g AS (SELECT id % 5 k, sum(id) s, max(id) m FROM t GROUP BY 1) SELECT a.s, g.m FROM g a JOIN g USING (k)",
        "SELECT (SELECT max(id) FROM t) - (SELECT max(id) FROM t) / 2",
        "SELECT id % 5, count(*) FROM t GROUP BY 1 UNION ALL SELECT id % 5, count(*) FROM t GROUP BY 1",
    ],
    ids=["named", "scalar", "written twice"],
)
def test_a_subquery_that_is_used_twice_reads_its_table_once(spark, query):
    spark.range(1000).createOrReplaceTempView("t")
    assert read_by(spark, spark.sql(query).collect) in (1000, 1001)  # a select with no table reads one row


def test_a_join_s_small_side_filters_the_other_before_it_is_shuffled(spark, final_plan):
    totals = spark.range(300_000).groupBy("id").count()
    chosen = spark.createDataFrame([(7,), (9,), (None,)], "id long")
    assert read_by(spark, totals.join(chosen, "id").collect, "shuffle_write_records") == 3 + 2
    assert "Join filter" in final_plan()
    assert read_by(spark, totals.join(chosen, "id", "left").count, "shuffle_write_records") > 300_000


def test_a_join_s_small_side_chooses_the_directories_to_read(spark, final_plan, tmp_path):
    spark.range(200_000).selectExpr("id", "int(id % 10) AS day").write.partitionBy("day").parquet(str(tmp_path / "t"))
    table = spark.read.parquet(str(tmp_path / "t"))
    days = spark.createDataFrame([(day, day in (2, 5)) for day in range(10)], "day int, is_wanted boolean")
    assert read_by(spark, table.join(days.where("is_wanted"), "day").select("id").collect) == 40_000
    assert "gave the filter day = 2 or 5" in final_plan()
    assert table.join(days.where("day > 99"), "day").count() == 0


@given(sizes=st.lists(st.integers(0, 10**8), min_size=1, max_size=30), data=st.data())
def test_merging_keeps_every_bucket_once_and_in_order(spark, sizes, data):
    apart = data.draw(st.lists(st.integers(0, len(sizes) - 1), max_size=3))
    slices = slicing.merged(sizes, PlanSettings.of(spark), apart)
    assert [bucket for piece in slices for bucket in piece.buckets] == list(range(len(sizes)))
    assert all(len(piece.buckets) == 1 for piece in slices if set(piece.buckets) & set(apart))


QUERIES = [
    "select a.v, b.v, c.v from a, b, c where a.k = b.k and b.v = c.v and (a.v > 0 and c.k = 1 or a.v < 0 and c.k = 2)",
    "select k, count(*), sum(c.v) from a join b using (k) left join c using (k) group by k",
    "select g.k, g.n, c.v from (select k, count(*) n from a group by k) g join c on g.k = c.k",
    "select c.k, g.n from c left join (select a.k, count(b.v) n from a left join b using (k) group by a.k) g using (k)",
    "select c.v, a.v, b.v from a full join b on a.k = b.k join c on c.k = b.k",
    "select c.v, a.v, b.v from a right join b on a.k = b.k right join c on c.k = a.k where b.v is null or b.v > 0",
    "select a.v, b.v, c.v from a left join b on a.k = b.k and b.v > 0 join c on c.k = a.k where c.k in (0, 1)",
    "select k, v, count(*), max(v), avg(k) from (select * from a union all select 0, 0) group by rollup(k, v)",
    "select * from a semi join c using (k) anti join b on a.v = b.v",
    "select * from c where v > (select avg(v) from a where a.k = c.k) or exists (select 1 from b where b.k = c.k)",
    "with g as (select k, sum(v) s from a group by k) select x.s, g.s from g x, g, c where x.k = g.k + 1 and c.k = x.k",
    "select c.v, r from c join (select k, rank() over (partition by k order by v nulls first) r from a) using (k)",
    "select c.k, u.v from c join (select k, v from a union select k, v from b) u on c.k is not distinct from u.k",
]
KEYS = st.none() | st.just(0) | st.integers(0, 30)
ROWS = st.tuples(KEYS, st.none() | st.integers(-5, 5))


@pytest.mark.parametrize("query", QUERIES)
@settings(max_examples=6)
@given(
    a=st.lists(ROWS, min_size=25, max_size=60),
    b=st.lists(ROWS, max_size=30),
    c=st.lists(ROWS, max_size=3),
    broadcast_bytes=st.sampled_from([-1, 100, 1000]),
    partition_bytes=st.sampled_from([10, 100, 2000]),
)
def test_no_adaptation_changes_a_result(spark, monkeypatch, query, a, b, c, broadcast_bytes, partition_bytes):
    """With sizes so low that these few rows are merged, split, filtered and reordered as large tables are."""
    monkeypatch.setattr(join_order, "WORTH_REORDERING", 0)
    spark.conf.set("spark.sql.shuffle.partitions", 5)
    spark.conf.set("spark.sql.autoBroadcastJoinThreshold", broadcast_bytes)
    spark.conf.set(f"{ADAPTIVE}.advisoryPartitionSizeInBytes", partition_bytes)
    spark.conf.set(f"{ADAPTIVE}.coalescePartitions.minPartitionSize", 1)
    spark.conf.set(f"{ADAPTIVE}.skewJoin.skewedPartitionThresholdInBytes", 1)
    spark.conf.set(f"{ADAPTIVE}.skewJoin.skewedPartitionFactor", 1)
    reference = duckdb.connect()
    for name, rows in {"a": a, "b": b, "c": c}.items():
        spark.createDataFrame(rows, "k int, v int").createOrReplaceTempView(name)
        columns = {column: pa.array([row[at] for row in rows], pa.int32()) for at, column in enumerate("kv")}
        reference.register(name, pa.table(columns))
    assert comparable(spark.sql(query).collect(), False) == comparable(reference.sql(query).fetchall(), False)
