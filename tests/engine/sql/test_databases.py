"""Reading and writing SQLite, PostgreSQL and MariaDB. The types that are expected are those that Spark 4.3.0 gave."""

import datetime
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

import pytest
import sqlalchemy as sa
from pyspark import TaskContext
from pyspark.errors import AnalysisException, PythonException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from engine.sql.sources.jdbc import drafts
from tests.engine.sql.test_sources import ROWS, SCHEMA
from tests.harness.service import wait_for


class Server:
    """A database, with its JDBC URL and a connection of the test's own."""

    def __init__(self, url, own_url):
        self.url, self.engine = url, sa.create_engine(own_url, poolclass=sa.NullPool)

    def run(self, *statements):
        with self.engine.begin() as connection:
            for statement in statements:
                result = connection.exec_driver_sql(statement)
            return result.fetchall() if result.returns_rows else None

    def is_ready(self):
        with suppress(sa.exc.OperationalError):
            return self.run("select 1")

    def tables(self):
        return sa.inspect(self.engine).get_table_names()


@pytest.fixture(scope="module")
def postgresql_server(program, free_ports, tmp_path_factory, certificate):
    """Debian's, or else the one on PATH."""
    debians = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    programs = (debians[-1] if debians else Path(program("initdb"))).parent
    not_root = [] if os.geteuid() else ["unshare", "--user", "--map-user=1000", "--map-group=1000"]  # it insists
    (port,), data = free_ports(1), tmp_path_factory.mktemp("postgresql")
    initdb = [*not_root, programs / "initdb", "-D", data, "-U", "postgres", "-N", "-E", "UTF8"]
    subprocess.run(initdb, check=True, capture_output=True)
    settings = ["timezone=UTC", "fsync=off", "ssl=on", f"ssl_cert_file={certificate}", f"ssl_key_file={certificate}"]
    command = [*not_root, programs / "postgres", "-D", data, "-p", str(port), "-h", "127.0.0.1", "-k", ""]
    server = Server(
        f"jdbc:postgresql://127.0.0.1:{port}/postgres?user=postgres",
        f"postgresql+psycopg://postgres@127.0.0.1:{port}/postgres",
    )
    with subprocess.Popen([*command, *(f"--{setting}" for setting in settings)]) as process:
        wait_for(server.is_ready, period=0.1)
        yield server
        process.terminate()


@pytest.fixture(scope="module")
def mariadb_server(program, free_ports, tmp_path_factory, certificate):
    (port,), data = free_ports(1), tmp_path_factory.mktemp("mariadb")
    (data / "shop").mkdir()
    command = [program("mariadbd"), "--no-defaults", f"--datadir={data}", "--socket=socket", "--skip-grant-tables"]
    command += [f"--port={port}", "--bind-address=127.0.0.1", "--character-set-server=utf8mb4", "--sql-mode="]
    command += [f"--ssl-cert={certificate}", f"--ssl-key={certificate}", *([] if os.geteuid() else ["--user=root"])]
    server = Server(f"jdbc:mysql://127.0.0.1:{port}/shop?user=root", f"mysql+pymysql://root@127.0.0.1:{port}/shop")
    with subprocess.Popen(command) as process:
        wait_for(server.is_ready, period=0.1)
        yield server
        process.kill()


@pytest.fixture
def postgresql(postgresql_server):
    postgresql_server.run("drop schema public cascade", "create schema public")
    return postgresql_server


@pytest.fixture
def mariadb(mariadb_server):
    mariadb_server.run("drop database shop", "create database shop")
    return mariadb_server


@pytest.fixture
def sqlite(tmp_path):
    return Server(f"jdbc:sqlite:{tmp_path}/shop.db", f"sqlite:///{tmp_path}/shop.db")


@pytest.fixture(params=["sqlite", "postgresql", "mariadb"])
def server(request):
    return request.getfixturevalue(request.param)


def test_a_database_is_written_and_read_in_partitions(spark, server):
    url = server.url
    frame = spark.createDataFrame(ROWS, SCHEMA)
    frame.write.jdbc(url, "things")
    with pytest.raises(AnalysisException, match="already exists"):
        frame.write.jdbc(url, "things")
    spark.createDataFrame([(None,) * 7], SCHEMA).write.jdbc(url, "things", "append")

    read = spark.read.jdbc(url, "things", column="n", lowerBound=0, upperBound=6, numPartitions=3)
    assert read.dtypes == frame.dtypes
    assert read.rdd.map(lambda row: row.n).glom().map(set).collect() == [{1, None}, {2}, {2**40}]
    assert read.where("n > 0").sort("n").collect() == ROWS
    assert spark.read.jdbc(url, "things", predicates=["n = 1 or n = 2", "n is null"]).where("n < 2").count() == 1
    assert (
        spark.read.format("jdbc").options(url=url, query="select max(n) as most from things").load().first().most
        == 2**40
    )

    read.where("n = 2").write.jdbc(url, "things", "overwrite")
    assert spark.read.jdbc(url, "things").collect() == ROWS[1:2]
    with pytest.raises(PythonException, match="nowhere"):
        spark.read.jdbc(url, "nowhere")


def test_long_values_and_fractions_of_a_second_are_kept(spark, server):
    row = ("é" * 70_000, bytes(70_000), datetime.datetime(2025, 1, 2, 3, 4, 5, 678901))
    spark.range(1).write.jdbc(server.url, "things")
    spark.createDataFrame([row], "text string, data binary, at timestamp").write.jdbc(server.url, "things", "overwrite")
    assert spark.read.jdbc(server.url, "things").collect() == [row]


@pytest.mark.parametrize(("mode", "truncate"), [("overwrite", False), ("overwrite", True), ("append", False)])
def test_a_write_that_fails_changes_nothing(spark, server, mode, truncate):
    server.run("create table things (id bigint primary key)", "insert into things values (-1)")
    failing = spark.range(0, 8, 1, 4).select(F.udf(lambda n: n + 0 // (n - 7), "long")("id").alias("id"))
    with pytest.raises(PythonException, match="ZeroDivisionError"):
        failing.write.option("truncate", truncate).jdbc(server.url, "things", mode)
    if truncate or mode == "append":
        repeating = spark.range(0, 8, 1, 4).selectExpr("id % 7 as id")
        with pytest.raises(PythonException, match=r"(?i)duplicate|unique"):
            repeating.write.option("truncate", truncate).jdbc(server.url, "things", mode)
    assert server.run("select * from things") == [(-1,)] and server.tables() == ["things"]


def test_a_table_that_cannot_be_replaced_stays(spark, mariadb):
    mariadb.run("create table things (id int primary key)", "insert into things values (1)")
    with pytest.raises(PythonException, match="FAILED_JDBC"):
        spark.sql("select double('nan') as id").write.jdbc(mariadb.url, "things", "overwrite")
    mariadb.run("create table parts (thing int, foreign key (thing) references things (id))")
    with pytest.raises(PythonException, match="foreign key"):
        spark.range(5).write.jdbc(mariadb.url, "things", "overwrite")
    assert mariadb.run("select * from things") == [(1,)] and sorted(mariadb.tables()) == ["parts", "things"]


def test_a_task_that_runs_twice_inserts_once(spark, postgresql, monkeypatch):
    writer = drafts.TableDrafts.writer

    def failing_after_its_insert(self):
        write = writer(self)
        return lambda batches: write(batches) * (1 // TaskContext.get().attemptNumber())

    monkeypatch.setattr(drafts.TableDrafts, "writer", failing_after_its_insert)
    spark.range(0, 8, 1, 2).write.jdbc(postgresql.url, "things")
    assert postgresql.run("select count(*) from things") == [(8,)]


@pytest.mark.parametrize("kind", ["postgresql", "mariadb"])
def test_a_dead_writer_s_drafts_are_dropped_and_a_living_one_s_are_not(spark, request, kind):
    server = request.getfixturevalue(kind)
    server.run("create table things (id bigint)", "create table kindling_draft_0123456789ab (id int)")
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda _: spark.range(10).write.jdbc(server.url, "things", "append"), range(6)))
    assert server.run("select count(*) from things") == [(60,)] and server.tables() == ["things"]


def test_a_user_who_may_only_insert_can_append(spark, postgresql):
    postgresql.run("create table things (id bigint)", "create user clerk", "grant insert on things to clerk")
    postgresql.run("grant usage on schema public to clerk")
    spark.range(0, 9, 1, 3).write.jdbc(postgresql.url.replace("user=postgres", "user=clerk"), "things", "append")
    assert postgresql.run("select sum(id) from things") == [(36,)]


def test_appending_matches_columns_in_any_letter_case(spark, server):
    server.run("create table people (name varchar(3), age int)")
    spark.createDataFrame([(7, "ash")], "AGE int, Name string").write.jdbc(server.url, "people", "append")
    assert server.run("select * from people") == [("ash", 7)]
    with pytest.raises(AnalysisException, match="no column `nmae`"):
        spark.createDataFrame([("elm",)], "nmae string").write.jdbc(server.url, "people", "append")


def test_mysql_never_cuts_a_value_short(spark, mariadb):
    mariadb.run("create table people (name varchar(3))")
    with pytest.raises(PythonException, match="too long"):
        spark.createDataFrame([("birch",)], "name string").write.jdbc(mariadb.url, "people", "append")


@pytest.fixture
def in_new_york(new_context):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "America/New_York")
        time.tzset()
        yield SparkSession(new_context())
    time.tzset()


def test_postgresql_s_timestamps_away_from_the_server_s_zone(in_new_york, postgresql):
    spark, noon = in_new_york, datetime.datetime(2025, 1, 2, 12)
    postgresql.run("create table times (instant timestamptz, wall timestamp)")
    frame = spark.createDataFrame([(noon, noon)], "instant timestamp, wall timestamp")
    frame.write.jdbc(postgresql.url, "times", "append")
    assert postgresql.run("select instant::text, wall from times") == [("2025-01-02 17:00:00+00", noon)]
    assert spark.read.jdbc(postgresql.url, "times").collect() == [(noon, noon)]
    second_half_past_one = spark.sql("select timestamp '2025-11-02 06:30:00Z' as instant")
    second_half_past_one.write.jdbc(postgresql.url, "times", "overwrite")
    assert postgresql.run("select instant::text from times") == [("2025-11-02 06:30:00+00",)]


def read_as(spark, server, columns):
    """`columns` are pairs of a type and a value, in the database's SQL."""
    server.run(f"create table kinds ({', '.join(f'c{at} {kind}' for at, (kind, _) in enumerate(columns))})")
    server.run(f"insert into kinds values ({', '.join(value for _, value in columns)})")
    frame = spark.read.jdbc(server.url, "kinds")
    return [(kind, value) for (_, kind), value in zip(frame.dtypes, frame.first())]


def test_mysql_s_types(spark, mariadb):
    expected = {
        ("tinyint unsigned", "255"): ("smallint", 255),
        ("smallint unsigned", "65535"): ("int", 65535),
        ("mediumint unsigned", "16777215"): ("int", 16777215),
        ("int unsigned", "4294967295"): ("bigint", 2**32 - 1),
        ("bigint unsigned", "18446744073709551615"): ("decimal(20,0)", 2**64 - 1),
        ("tinyint", "-5"): ("tinyint", -5),
        ("boolean", "true"): ("boolean", True),
        ("bit(1)", "0"): ("boolean", False),
        ("decimal(9,2)", "1.5"): ("decimal(9,2)", Decimal("1.5")),
        ("decimal(9,0) unsigned", "3"): ("decimal(9,0)", 3),
        ("blob", "null"): ("binary", None),
        ("json", "'{}'"): ("string", "{}"),
    }
    assert read_as(spark, mariadb, expected) == list(expected.values())
    assert spark.read.jdbc(f"{mariadb.url}&tinyInt1isBit=false", "kinds").dtypes[6] == ("c6", "tinyint")


def test_postgresql_s_types(spark, postgresql):
    expected = {
        ("numeric[]", "'{1.5,null}'"): ("array<decimal(38,18)>", [Decimal("1.5"), None]),
        ("numeric(5,2)[]", "'{1.5}'"): ("array<decimal(5,2)>", [Decimal("1.5")]),
        ("date[]", "'{2024-01-02}'"): ("array<date>", [datetime.date(2024, 1, 2)]),
        ("timestamp[]", "'{2024-01-02 12:00}'"): ("array<timestamp>", [datetime.datetime(2024, 1, 2, 12)]),
        ("bool[]", "'{t}'"): ("array<boolean>", [True]),
        ("int2[]", "'{1}'"): ("array<smallint>", [1]),
        ("float4[]", "'{1.5}'"): ("array<float>", [1.5]),
        ("bytea[]", "'{abc}'"): ("array<binary>", [b"abc"]),
        ("int[][]", "'{{1},{2}}'"): ("array<array<int>>", [[1], [2]]),
        ("jsonb", """'"x"'"""): ("string", '"x"'),
        ("interval", "'1 day 2 hours'"): ("string", "1 day 02:00:00"),
    }
    assert read_as(spark, postgresql, expected) == list(expected.values())
    frame = spark.read.jdbc(postgresql.url, "kinds")
    frame.write.jdbc(postgresql.url, "copy")
    frame.write.jdbc(postgresql.url, "kinds", "append")
    assert spark.read.jdbc(postgresql.url, "copy").collect() * 2 == frame.collect()


def answer(spark, url, query, **properties):
    return spark.read.jdbc(url, f"({query}) as answer", properties=properties).first()[0]


def test_postgresql_s_connection_parameters(spark, postgresql, certificate):
    url, is_encrypted = postgresql.url, "select ssl from pg_stat_ssl where pid = pg_backend_pid()"
    assert answer(spark, url, is_encrypted, sslmode="require")
    assert not answer(spark, url, is_encrypted, sslmode="disable")
    assert not answer(spark, f"{url}&sslMode=DISABLE", is_encrypted, sslmode="require")
    assert answer(spark, f"{url}&ssl=true&sslrootcert={certificate}", is_encrypted)
    with pytest.raises(PythonException, match="certificate"):
        answer(spark, f"{url}&ssl=true", is_encrypted)
    assert answer(spark, f"{url}&ApplicationName=my%20job", "select current_setting('application_name')") == "my job"
    postgresql.run("create schema if not exists sales")
    spark.range(3).write.jdbc(f"{url}&currentSchema=sales", "things", "overwrite")
    assert postgresql.run("select count(*) from sales.things") == [(3,)]
    assert answer(spark, url, "select count(*) from things", currentSchema="sales") == 3


def test_mysql_s_connection_parameters(spark, mariadb, certificate):
    url = mariadb.url
    cipher = "select variable_value from information_schema.session_status where variable_name = 'ssl_cipher'"
    assert answer(spark, f"{url}&sslMode=REQUIRED", cipher)
    assert not answer(spark, f"{url}&useSSL=false&serverTimezone=UTC", cipher)
    assert answer(spark, url, cipher, sslMode="VERIFY_IDENTITY", serverSslCert=certificate)
    with pytest.raises(PythonException, match="certificate"):
        answer(spark, url, cipher, sslMode="VERIFY_CA")


def test_a_parameter_that_cannot_be_followed_is_refused(spark, mariadb):
    with pytest.raises(NotImplementedError, match="zeroDateTimeBehavior"):
        answer(spark, f"{mariadb.url}&zeroDateTimeBehavior=round", "select 1")
    with pytest.raises(NotImplementedError, match="trustCertificateKeyStoreUrl"):
        answer(spark, mariadb.url, "select 1", trustCertificateKeyStoreUrl="file:store.jks")
