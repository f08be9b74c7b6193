"""Delta tables. Whatever Kindling has written, the package `deltalake` must read the same."""

import datetime
import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import deltalake
import pyarrow as pa
import pytest
from delta.tables import DeltaTable
from hypothesis import given, settings
from hypothesis import strategies as st
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import functions as F

from engine.sql.sources.delta.log import Snapshot

LOGS = [(1, "oak", 30), (2, "ash", 45), (3, "oak", 12), (4, "elm", None), (5, None, 8)]
COLUMNS = "id int, wood string, length int"


def frame_of(spark, rows, columns=COLUMNS):
    return spark.createDataFrame(spark.sparkContext.parallelize(rows, 3), columns)


def rows_at(spark, path, version=None):
    rows = sorted(map(tuple, spark.read.format("delta").option("versionAsOf", version).load(path).collect()), key=repr)
    theirs = pa.table(
        deltalake.QueryBuilder()
        .register("t", deltalake.DeltaTable(path, version))
        .execute("SELECT * FROM t")
        .read_all()
    )
    names = spark.read.format("delta").option("versionAsOf", version).load(path).columns
    assert rows == sorted((tuple(row[name] for name in names) for row in theirs.to_pylist()), key=repr)
    return rows


def data_files(path):
    return {name for _, _, names in os.walk(path) for name in names if name.startswith("part-")}


@pytest.fixture(params=[[], ["wood"]], ids=["flat", "partitioned"])
def path(request, spark, tmp_path):
    frame_of(spark, LOGS).write.format("delta").partitionBy(*request.param).save(str(tmp_path / "logs"))
    return str(tmp_path / "logs")


def test_the_modes_of_a_write_and_going_back_in_time(spark, path):
    more = frame_of(spark, [(6, "yew", 1)]).write.format("delta")
    with pytest.raises(AnalysisException, match="PATH_ALREADY_EXISTS"):
        more.save(path)
    more.save(path, mode="ignore")
    more.save(path, mode="append")
    more.save(path, mode="overwrite", userMetadata="start again")
    assert [rows_at(spark, path, version) for version in range(3)] == [LOGS, [*LOGS, (6, "yew", 1)], [(6, "yew", 1)]]
    assert spark.sql(f"SELECT * FROM delta.`{path}` VERSION AS OF 1").count() == 6
    history = (
        DeltaTable.forPath(spark, path).history().selectExpr("version", "userMetadata", "string(timestamp)").collect()
    )
    assert [row[:2] for row in history] == [(2, "start again"), (1, None), (0, None)]
    assert spark.read.load(path, "delta", timestampAsOf="2999-01-01").count() == 1
    with pytest.raises(AnalysisException, match="The versions are 0 to 2, not 3"):
        spark.read.load(path, "delta", versionAsOf=3)
    with pytest.raises(AnalysisException, match="no version at 2001"):
        spark.read.load(path, "delta", timestampAsOf="2001-01-01")


def test_a_write_must_fit_the_columns_unless_it_may_change_them(spark, path):
    wider = frame_of(spark, [("yew", 6, True)], "WOOD string, id short, dry boolean").write.format("delta")
    with pytest.raises(AnalysisException, match="mergeSchema"):
        wider.save(path, mode="append")
    with pytest.raises(AnalysisException, match="`id` is int in the table, and string here"):
        frame_of(spark, [("x",)], "id string").write.save(path, "delta", "append")
    wider.save(path, mode="append", mergeSchema=True)
    assert rows_at(spark, path) == [*((*row, None) for row in LOGS), (6, "yew", None, True)]
    frame_of(spark, [("x", "fir")], "id string, wood string").write.save(
        path, "delta", "overwrite", overwriteSchema=True
    )
    assert rows_at(spark, path) == [("x", "fir")]
    assert rows_at(spark, path, 0) == LOGS


def test_overwriting_only_some_rows(spark, path):
    oak = frame_of(spark, [(9, "oak", 1)]).write.format("delta").mode("overwrite")
    with pytest.raises(PySparkException, match="DELTA_REPLACE_WHERE_MISMATCH"):
        oak.save(path, replaceWhere="wood = 'ash'")
    oak.save(path, replaceWhere="wood = 'oak'")
    assert rows_at(spark, path) == [LOGS[1], *LOGS[3:], (9, "oak", 1)]


def test_overwriting_only_the_partitions_that_are_written(spark, tmp_path):
    path = str(tmp_path)
    frame_of(spark, LOGS).write.save(path, "delta", partitionBy="wood")
    new = frame_of(spark, [(8, None, 1), (9, "oak", 1)])
    new.write.save(path, "delta", "overwrite", partitionOverwriteMode="dynamic")
    assert rows_at(spark, path) == [LOGS[1], LOGS[3], (8, None, 1), (9, "oak", 1)]


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("string", ["a b", "50%", "a/b=c", "é:+#?", "%20"]),
        ("date", [datetime.date(1969, 12, 31)]),
        ("decimal(5, 2)", [Decimal("1.50")]),
        ("boolean", [True, False]),
    ],
)
def test_any_value_may_name_a_partition(spark, tmp_path, kind, values):
    rows = list(enumerate([*values, None]))
    frame_of(spark, rows, f"id int, k {kind}").write.save(str(tmp_path), "delta", partitionBy="k")
    assert rows_at(spark, str(tmp_path)) == rows
    DeltaTable.forPath(spark, tmp_path).update(set={"id": "id + 1"})
    assert rows_at(spark, str(tmp_path)) == [(number + 1, key) for number, key in rows]


def test_a_table_that_another_program_wrote(spark, tmp_path):
    moment = datetime.datetime(2024, 3, 1, 12, 30, tzinfo=datetime.UTC)
    deltalake.write_deltalake(
        tmp_path, pa.table({"at": [moment], "k": ["a b%"], "v": [[{"x": 1}]]}), partition_by=["at", "k"]
    )
    table = DeltaTable.forPath(spark, tmp_path)
    table.update("k = 'a b%'", {"at": "at + INTERVAL 1 HOUR"})
    assert table.toDF().selectExpr("string(at)", "k", "v[0].x").collect() == [("2024-03-01 13:30:00", "a b%", 1)]
    assert deltalake.DeltaTable(tmp_path).to_pyarrow_table()["at"].to_pylist() == [moment.replace(hour=13)]
    deltalake.DeltaTable(tmp_path).alter.add_constraint({"named": "k IS NOT NULL"})
    with pytest.raises(NotImplementedError, match="constraints"):
        table.delete()


def test_update_and_delete_write_only_the_files_that_change(spark, path):
    before = {file.path for file in Snapshot.required(spark, path).files}
    assert spark.sql(f"UPDATE delta.`{path}` l SET l.length = length * 2, wood = 'fir' WHERE id = 1").collect() == [
        (1,)
    ]
    assert len(before - {file.path for file in Snapshot.required(spark, path).files}) == 1
    assert spark.sql(f"DELETE FROM delta.`{path}` WHERE length < 20").collect() == [(2,)]
    assert rows_at(spark, path) == [(1, "fir", 60), LOGS[1], LOGS[3]]
    table = DeltaTable.forPath(spark, path)
    table.update(F.col("length").isNull(), {"length": F.lit(0)})
    table.delete(f"id IN (SELECT max(id) FROM delta.`{path}` WHERE length > 0)")
    table.delete("false")
    assert rows_at(spark, path) == [(1, "fir", 60), (4, "elm", 0)]
    assert [row.operation for row in table.history().collect()] == ["DELETE", "UPDATE", "DELETE", "UPDATE", "WRITE"]
    with pytest.raises(AnalysisException, match="no column `lenght`"):
        table.update("false", {"lenght": "1"})


KEYED_ROWS = st.dictionaries(st.integers(0, 7), st.integers(0, 9), max_size=6)


@settings(max_examples=8)
@given(old=KEYED_ROWS, new=KEYED_ROWS)
def test_merge_against_dictionaries(spark, tmp_path_factory, old, new):
    path = str(tmp_path_factory.mktemp("merged"))
    frame_of(spark, list(old.items()), "k int, v int").write.save(path, "delta")
    frame_of(spark, list(new.items()), "k int, v int").createOrReplaceTempView("changes")
    spark.sql(
        f"""MERGE INTO delta.`{path}` t USING changes s ON t.k = s.k
        WHEN MATCHED AND s.v = 0 THEN DELETE
        WHEN MATCHED AND s.v > 2 THEN UPDATE SET v = t.v + s.v
        WHEN NOT MATCHED AND s.v > 0 THEN INSERT *
        WHEN NOT MATCHED BY SOURCE AND t.v < 3 THEN DELETE"""
    )
    expected = {key: value for key, value in old.items() if key in new or value >= 3}
    for key, value in new.items():
        if value == 0:
            expected.pop(key, None)
        elif key not in old or value > 2:
            expected[key] = old.get(key, 0) + value
    assert rows_at(spark, path) == sorted(expected.items())


def test_merge_through_the_api(spark, path):
    changes = frame_of(spark, [(1, "fir", 1), (7, "yew", 7)]).alias("s")
    table = DeltaTable.forPath(spark, path).alias("t")
    merge = table.merge(changes, "t.id = s.id").whenMatchedUpdateAll().whenNotMatchedInsert(values={"id": "s.id"})
    assert merge.whenNotMatchedBySourceUpdate("length IS NULL", {"length": "0"}).execute().collect() == [(3, 2, 0, 1)]
    after = [(1, "fir", 1), *LOGS[1:3], (4, "elm", 0), LOGS[4], (7, None, None)]
    assert rows_at(spark, path) == after
    with pytest.raises(PySparkException, match="Several rows of the source"):
        table.merge(changes.union(changes).alias("s"), "t.id = s.id").whenMatchedUpdateAll().execute()
    assert rows_at(spark, path) == after


def test_a_table_in_the_catalog(spark, tmp_path):
    spark.conf.set("spark.sql.warehouse.dir", str(tmp_path))
    spark.sql("CREATE OR REPLACE TABLE stock (id int NOT NULL, wood string) USING delta PARTITIONED BY (wood)")
    spark.sql("INSERT INTO stock VALUES (1, 'oak'), (2, 'ash')")
    frame_of(spark, [(3, "elm")], "id int, wood string").write.saveAsTable("stock", "delta", "append")
    spark.sql("ALTER TABLE stock ADD COLUMNS (length int)")
    spark.sql("UPDATE stock SET length = id * 10")
    DeltaTable.forName(spark, "stock").delete("id = 2")
    with pytest.raises(PySparkException, match="`id` cannot be NULL"):
        spark.sql("UPDATE stock SET id = NULL")
    assert sorted(spark.table("stock").collect()) == [(1, "oak", 10), (3, "elm", 30)]
    assert spark.sql("DESCRIBE HISTORY stock").count() == 6
    assert spark.sql("SELECT * FROM stock VERSION AS OF 1").count() == 2
    assert spark.read.option("versionAsOf", 2).table("stock").count() == 3
    spark.sql("RESTORE TABLE stock TO VERSION AS OF 4")
    assert spark.table("stock").count() == 3
    spark.sql("DROP TABLE stock")
    assert not (tmp_path / "stock").exists()


def test_compacting_and_vacuuming(spark, path):
    frame_of(spark, LOGS).write.save(path, "delta", "append")
    table = DeltaTable.forPath(spark, path)
    table.optimize().executeCompaction()
    detail = table.detail().first()
    assert detail.numFiles == (4 if detail.partitionColumns else 1)
    with pytest.raises(AnalysisException, match="retention"):
        table.vacuum(0)
    spark.conf.set("spark.databricks.delta.retentionDurationCheck.enabled", False)
    spark.sql(f"VACUUM delta.`{path}` RETAIN 0 HOURS")
    assert len(data_files(path)) == detail.numFiles
    assert rows_at(spark, path) == sorted(LOGS * 2, key=repr)


def test_writers_at_once_lose_nothing(spark, tmp_path):
    """Each one appends a row of its own, and adds 1 to a row that they share."""
    path = str(tmp_path)
    frame_of(spark, [(-1, 0)], "writer int, count int").write.save(path, "delta")

    def work(writer):
        spark.sql(f"SELECT {writer} writer, 0 count").write.save(path, "delta", "append")
        DeltaTable.forPath(spark, path).update("writer = -1", {"count": "count + 1"})

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(6)))
    assert rows_at(spark, path) == [(-1, 6), *((writer, 0) for writer in range(6))]
    commits = [json.loads(line) for log in tmp_path.glob("_delta_log/*.json") for line in log.read_text().splitlines()]
    assert data_files(path) == {action["add"]["path"] for action in commits if "add" in action}


def test_writers_that_make_one_table_at_once_lose_nothing(spark, tmp_path):
    def append(number):
        spark.range(number, number + 1).write.save(str(tmp_path), "delta", "append")

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(append, range(4)))
    assert rows_at(spark, str(tmp_path)) == [(0,), (1,), (2,), (3,)]


def test_a_killed_writer_changes_nothing(spark, submit, tmp_path):
    path = str(tmp_path / "logs")
    frame_of(spark, LOGS).write.save(path, "delta")
    before = data_files(path)
    code = """
        import os, signal
        from pyspark.sql import SparkSession
        from engine.sql.sources.delta.log import Snapshot

        Snapshot.commit = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
        SparkSession.builder.getOrCreate().sql("UPDATE delta.`logs` SET length = 0")
    """
    assert submit(code).returncode in (-signal.SIGKILL, 128 + signal.SIGKILL)
    assert data_files(path) > before
    assert rows_at(spark, path) == LOGS
    spark.conf.set("spark.databricks.delta.retentionDurationCheck.enabled", False)
    DeltaTable.forPath(spark, path).vacuum(0)
    assert data_files(path) == before


def test_what_is_no_delta_table_says_so(spark, tmp_path):
    spark.range(2).write.parquet(str(tmp_path / "plain"))
    assert not DeltaTable.isDeltaTable(spark, tmp_path / "plain")
    with pytest.raises(AnalysisException, match="has no _delta_log"):
        DeltaTable.forPath(spark, tmp_path / "plain")
    spark.range(2).createOrReplaceTempView("numbers")
    with pytest.raises(AnalysisException, match="Delta"):
        spark.sql("DELETE FROM numbers")
