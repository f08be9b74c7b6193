"""A pool that runs on a standalone Spark, and event logs that people upload."""

import gzip
import io
import json
import os
import subprocess
import zipfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa
import pytest
import requests

from tests.cluster.conftest import query
from tests.harness.homes import migrated
from tests.harness.service import Service, outside_environment, wait_for

SPARK = Path(__file__).parents[2] / ".venv/spark/bin"  # `.ci/run` installs it
# What Spark 4.3.0 logged for a count of words in which one task fails once, a second action on it, and a query.
RECORDED = Path(__file__).with_name("events_1_trees.zstd")
LINES = pa.input_stream(RECORDED, "zstd").read().splitlines(keepends=True)


@pytest.fixture(scope="module")
def master(tmp_path_factory, free_ports):
    """The addresses of a master and of its pages. It has one worker, with two cores."""
    if not (SPARK / "spark-class").exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"PySpark is not installed at {SPARK.parent}")
    directory, (port, pages, worker_pages) = tmp_path_factory.mktemp("spark"), free_ports(3)
    url, environment = f"spark://127.0.0.1:{port}", outside_environment()
    environment |= {"SPARK_LOCAL_IP": "127.0.0.1", "PATH": f"{SPARK}:{os.environ['PATH']}"}
    environment |= {"SPARK_DAEMON_JAVA_OPTS": "-XX:TieredStopAtLevel=1 -Dspark.master.rest.enabled=false"}
    commands = [
        f"master.Master --host 127.0.0.1 --port {port} --webui-port {pages}",
        f"worker.Worker --host 127.0.0.1 --webui-port {worker_pages} --cores 2 --work-dir {directory} {url}",
    ]
    with ExitStack() as running, open(directory / "log", "w") as log:
        for command in commands:
            arguments = [SPARK / "spark-class", *f"org.apache.spark.deploy.{command}".split()]
            process = running.enter_context(subprocess.Popen(arguments, env=environment, stdout=log, stderr=log))
            running.callback(process.terminate)
            wait_for(lambda: "ALIVE" in (directory / "log").read_text())
        yield url, f"http://127.0.0.1:{pages}/json/"


@pytest.fixture(scope="module")
def with_spark(master, tmp_path_factory):
    """A service whose pool `big` is that Spark, and a member of the pool."""
    directory = tmp_path_factory.mktemp("pools")
    (directory / "pools.toml").write_text(f"""
        [big]
        spark_submit = "{SPARK / "spark-submit"}"
        master = "{master[0]}"
        environment.SPARK_LOCAL_IP = "127.0.0.1"
        conf."spark.driver.extraJavaOptions" = "-XX:TieredStopAtLevel=1"
        conf."spark.executor.extraJavaOptions" = "-XX:TieredStopAtLevel=1"
    """)
    settings = {"KINDLING_SPARK_POOLS": str(directory / "pools.toml")}
    with Service(migrated(directory / "home"), slots=1, settings=settings) as service:
        member = service.client("member", "--code", "--staff")
        pool = {"open_to_all": True, "members": ["member"]}
        member.request("PUT", "pools/big", json=pool).raise_for_status()
        yield service, member


def test_a_script_runs_there_with_its_files_and_history_and_is_confined(with_spark, start):
    service, member = with_spark
    code = f"""
        sc = SparkContext(appName="trees")
        counts = sc.textFile("trees.txt", 3).flatMap(str.split).map(lambda word: (word, 1)).reduceByKey(add, 2)
        print("It is", sc.master[:8], sorted(counts.collect()), sys.argv[1:])
        open("kept.txt", "w").write(str(counts.count()))
        open("{service.home / "secret-key"}")
    """
    trees = member.upload("trees.txt", "oak ash\noak elm\noak ash\n")
    script = start(service, member, code, pool="big", datasets=[trees], args=["--master", "x y"])
    assert script.error().splitlines()[-1].startswith("PermissionError")
    assert "It is spark:// [('ash', 2), ('elm', 1), ('oak', 3)] ['--master', 'x y']" in member.log(script.id)
    assert (script.work / "kept.txt").read_text() == "3"
    assert Counter(script.attempts("stage, state")) == {(0, "succeeded"): 3, (1, "succeeded"): 2, (3, "succeeded"): 2}


def test_a_run_there_is_seen_live_and_can_be_cancelled(with_spark, master, start):
    service, member = with_spark
    script = start(service, member, "SparkContext().range(2).foreach(lambda n: time.sleep(600))", pool="big")
    running = "SELECT 1 FROM jobs_stage WHERE application_id = ? AND state = 'running'"
    wait_for(lambda: query(service, running, script.application), 90)
    assert requests.get(master[1]).json()["activeapps"]
    script.cancel()
    assert member.wait(script.id)["state"] == "cancelled"
    wait_for(lambda: not requests.get(master[1]).json()["activeapps"])


def test_only_its_members_and_only_scripts(with_spark):
    service, member = with_spark
    outsider = service.client("outsider", "--code")
    assert "only its members" in outsider.request("POST", "submissions", json={"code": "1", "pool": "big"}).text
    assert "only scripts" in member.request("POST", "submissions", json={"app": "fair_pools", "pool": "big"}).text


# Uploaded logs


def zipped(**members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, lines in members.items():
            archive.writestr(f"eventlog_v2_app/{name}", b"".join(lines))
    return content.getvalue()


def read_log(student, name, content):
    return student.wait(student.submit(app="event_log", dataset=student.upload(name, content)))


def rows_of(service, ended, table, columns):
    of_it = "SELECT id FROM jobs_application WHERE submission_id = ?"
    return query(service, f"SELECT {columns} FROM jobs_{table} WHERE application_id IN ({of_it})", ended["id"])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (RECORDED.name, RECORDED.read_bytes()),
        ("app-1", b"".join(LINES).replace(b"\n", b"\r\n")),
        ("app-1.gz", gzip.compress(b"".join(LINES))),
        ("logs.zip", zipped(events_10_app=LINES[20:], events_9_app=LINES[:20], appstatus_app=[])),
    ],
    ids=["zstd", "plain", "gzip", "zip of parts"],
)
def test_an_uploaded_log_becomes_history(service, student, name, content):
    ended = read_log(student, name, content)
    assert (ended["state"], ended["warnings"]) == ("succeeded", [])
    stages = rows_of(service, ended, "stage", "number, state, tasks, failed, done_by")
    assert sorted(stages) == [
        (0, "succeeded", 3, 1, None),
        (1, "succeeded", 2, 0, None),
        (2, "skipped", 3, 0, 0),
        (3, "succeeded", 2, 0, None),
        (4, "succeeded", 2, 0, None),
        (5, "skipped", 2, 0, 4),
        (6, "succeeded", 1, 0, None),
    ]
    assert Counter(rows_of(service, ended, "taskattempt", "state")) == {("succeeded",): 10, ("failed",): 1}
    times = query(service, "SELECT name, ended - started FROM jobs_application WHERE submission_id = ?", ended["id"])
    assert times == [("trees", pytest.approx(17.537))]


def test_a_damaged_log_gives_what_it_can_and_says_so(service, student):
    task = json.loads(next(line for line in LINES if b"SparkListenerTaskStart" in line))
    task["Task Info"] |= {"Task ID": 99, "Attempt": -(10**30)}
    spoilt = [
        b"{\n",
        b"[" * 100_000 + b"\n",
        b'{"Event": "SparkListenerJobStart"}\n',
        json.dumps(task).encode() + b"\n",
    ]
    ended = read_log(student, "spoilt.inprogress", b"".join(LINES[:10] + spoilt))
    assert ended["warnings"][0].endswith("left out: 3.") and "stops before" in ended["warnings"][1]
    assert rows_of(service, ended, "job", "state") == [("cancelled",)]
    assert rows_of(service, ended, "taskattempt", "attempt, state") == [(0, "killed")] * 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("table.csv", b"a,b\n1,2\n", "not an event log"),
        ("broken.zstd", b"not zstd", "damaged"),
        ("app.lz4", b"LZ4Block", "compression.codec"),
        ("two.zip", zipped(first=LINES, second=LINES), "more than one"),
        ("long.gz", gzip.compress(bytes(33 * 2**20), 1), "A line of an event log may be at most"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_log_is_refused(student, name, content, message):
    assert message in read_log(student, name, content)["error"]
