"""With Hive support, tables keep their names. Each call of `application` forgets all that is not in the files."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from engine.sql.catalog.tables import SharedState
from engine.sql.errors import AnalysisException
from engine.sql.session import SparkSession
from mllib.linalg.vectors import Vectors


@pytest.fixture
def application(sc, tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))

    def start(catalog="hive"):
        session = SparkSession(sc)
        session.conf.set("spark.sql.catalogImplementation", catalog)
        session.conf.set("spark.sql.warehouse.dir", "~/warehouse")
        session.catalog.tables.shared = shared = SharedState()
        session.catalog.cache = shared.cache
        return session

    return start


def rows(spark, query):
    return sorted(map(tuple, spark.sql(query).collect()))


def test_names_last_and_survive_a_move(application, tmp_path, monkeypatch):
    first = application()
    monkeypatch.chdir(tmp_path / "home")
    first.sql("CREATE DATABASE shed")
    first.sql("CREATE TABLE shed.logs (wood string, length int) USING csv PARTITIONED BY (wood)")
    first.sql("INSERT INTO shed.logs VALUES (3, 'oak'), (8, 'ash')")
    first.range(4, numPartitions=2).write.saveAsTable("outside", "csv", path="elsewhere", header=True)
    first.createDataFrame([(Vectors.dense(1, 2),)], ["features"]).write.saveAsTable("points")
    first.sql("USE shed")
    first.sql("CREATE VIEW default.long_logs (kind) AS SELECT wood FROM logs WHERE length > 5")

    shutil.move(tmp_path / "home", tmp_path / "moved")
    monkeypatch.setenv("HOME", str(tmp_path / "moved"))
    monkeypatch.chdir(tmp_path)
    second = application()
    second.createDataFrame([(9, "elm")]).write.insertInto("shed.logs")
    second.range(1).createTempView("logs")  # which the view must not take for its table
    assert rows(second, "SELECT kind FROM long_logs") == [("ash",), ("elm",)]
    assert rows(second, "SELECT sum(id) FROM outside") == [(6,)]
    assert second.table("points").first().features == Vectors.dense(1, 2)
    assert [column.isPartition for column in second.catalog.listColumns("shed.logs")] == [False, True]
    kinds = {table.name: table.tableType for table in second.catalog.listTables()}
    assert kinds == {"long_logs": "VIEW", "outside": "EXTERNAL", "points": "MANAGED", "logs": "TEMPORARY"}

    for statement in ("DROP DATABASE shed CASCADE", "DROP TABLE outside", "DROP TABLE points", "DROP VIEW long_logs"):
        second.sql(statement)
    assert not application().catalog.listTables() and rows(application(), "SHOW DATABASES") == [("default",)]
    assert {path.parent.name for path in (tmp_path / "moved").rglob("*") if path.is_file()} == {"elsewhere"}


def test_without_hive_support_no_name_is_kept_or_seen(application):
    application().range(1).write.saveAsTable("kept")
    plain = application("in-memory")
    plain.range(1).write.saveAsTable("passing")
    assert [table.name for table in application().catalog.listTables()] == ["kept"]
    plain.conf.set("spark.sql.catalogImplementation", "hive")  # too late, as it would hide the table
    assert [table.name for table in plain.catalog.listTables()] == ["passing"]


def test_a_running_application_sees_another_s_changes_even_in_its_cache(application):
    reader, writer = application(), application()
    writer.range(3).write.saveAsTable("numbers")
    writer.sql("CREATE VIEW total AS SELECT sum(id) FROM numbers")
    reader.sql("CACHE TABLE total")
    writer.sql("INSERT INTO numbers VALUES (10)")
    assert rows(reader, "TABLE total") == [(13,)] and reader.catalog.isCached("total")
    writer.sql("CREATE OR REPLACE TABLE numbers AS SELECT 'one' AS word, 1 AS id")
    assert rows(reader, "TABLE numbers") == [("one", 1)] and rows(reader, "TABLE total") == [(1,)]
    writer.sql("DROP TABLE numbers")
    with pytest.raises(AnalysisException, match="TABLE_OR_VIEW_NOT_FOUND"):
        reader.table("total")


def test_applications_that_write_at_once_lose_nothing(application):
    def write(spark, number):
        spark.range(number, number + 1).write.saveAsTable("appended", mode="append")
        spark.range(2).toDF(f"column_{number}").write.saveAsTable("replaced", mode="overwrite")

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write, [application() for _ in range(4)], range(4)))
    assert rows(application(), "TABLE appended") == [(0,), (1,), (2,), (3,)]
    assert rows(application(), "TABLE replaced") == [(0,), (1,)]  # not NULLs, from one's columns and another's files


@pytest.mark.parametrize(
    ("statement", "error"),
    [
        ("CREATE TABLE numbers (id int)", "TABLE_OR_VIEW_ALREADY_EXISTS"),
        ("CREATE VIEW numbers AS SELECT 1", "TABLE_OR_VIEW_ALREADY_EXISTS"),
        ("CREATE VIEW lasting AS SELECT * FROM passing", "INVALID_TEMP_OBJ_REFERENCE"),
        ("CREATE OR REPLACE VIEW inner_view AS SELECT * FROM outer_view", "RECURSIVE_VIEW"),
        ("CREATE VIEW absent.lasting AS SELECT 1", "SCHEMA_NOT_FOUND"),
        ("CREATE VIEW `../lasting` AS SELECT 1", "INVALID_SCHEMA_OR_RELATION_NAME"),
        ("SELECT * FROM `../numbers`", "TABLE_OR_VIEW_NOT_FOUND"),
    ],
)
def test_what_is_refused(application, statement, error):
    spark = application()
    spark.sql("CREATE TABLE numbers (id int)")
    spark.sql("CREATE TEMP VIEW passing AS SELECT 1")
    spark.sql("CREATE VIEW inner_view AS SELECT 1 AS one")
    spark.sql("CREATE VIEW outer_view AS SELECT * FROM inner_view")
    with pytest.raises(AnalysisException, match=error):
        spark.sql(statement)


def test_the_stored_format(application, tmp_path):
    application().sql("CREATE TABLE numbers (id int) USING csv OPTIONS (sep ';')")
    file = tmp_path / "home/warehouse/_kindling-catalog/default.numbers.json"
    record = json.loads(file.read_text())
    assert record == {
        "format": 1,
        "kind": "table",
        "source": "csv",
        "schema": {"type": "struct", "fields": [{"name": "id", "type": "integer", "nullable": True, "metadata": {}}]},
        "partition_by": [],
        "buckets": 0,
        "bucket_by": [],
        "sort_by": [],
        "cluster_by": [],
        "comment": None,
        "properties": {},
        "options": {"sep": ";"},
        "managed": True,
        "location": None,
    }
    always_there = ["format", "kind", "source", "schema", "partition_by", "options", "managed", "location"]
    file.write_text(json.dumps({name: record[name] for name in always_there}))
    assert application().table("numbers").columns == ["id"]
    for text, error in [
        (json.dumps(record | {"format": 2}), "later Kindling"),
        ("[", "damaged"),
        ('{"format": 1}', "damaged"),
    ]:
        file.write_text(text)
        with pytest.raises(AnalysisException, match=error):
            application().table("numbers")


def test_a_table_whose_files_have_gone_can_be_dropped(application, tmp_path):
    application().sql("CREATE TABLE numbers (id int)")
    shutil.rmtree(tmp_path / "home/warehouse/numbers")
    application().sql("DROP TABLE numbers")
    assert not application().catalog.tableExists("numbers")


def test_functions_alterations_and_buckets_last(application):
    first = application()
    first.sql("CREATE FUNCTION twice(n int) RETURNS int RETURN n * 2")
    first.range(4).write.bucketBy(2, "id").saveAsTable("numbers")
    first.sql("ALTER TABLE numbers ADD COLUMNS (word string)")
    first.sql("ALTER TABLE numbers SET TBLPROPERTIES ('kind' = 'even')")
    first.sql("ALTER TABLE numbers RENAME TO counted")
    first.sql("CREATE TABLE stock USING delta AS SELECT 1 id")

    second = application()
    assert rows(second, "SELECT twice(id), word FROM counted WHERE id > 1") == [(4, None), (6, None)]
    assert rows(second, "SHOW TBLPROPERTIES counted") == [("kind", "even")]
    assert [column.isBucket for column in second.catalog.listColumns("counted")] == [True, False]
    second.sql("UPDATE stock SET id = twice(id)")
    second.sql("DROP FUNCTION twice")

    third = application()
    assert rows(third, "SELECT * FROM stock") == [(2,)]
    assert [table.name for table in third.catalog.listTables()] == ["counted", "stock"]
    assert not third.catalog.functionExists("twice")
