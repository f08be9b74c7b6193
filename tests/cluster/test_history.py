"""What is recorded of real jobs, as the monitoring routes and the advice give it."""

import io
import subprocess
import sys
import zipfile
from pathlib import Path

PROGRAM = """
    sc = SparkContext(conf=SparkConf().set("spark.hadoop.fs.s3a.secret.key", "hunter2"))
    seen = sc.accumulator(0)
    totals = sc.range(100, numSlices=4).map(lambda n: seen.add(1) or (n % 5, n)).reduceByKey(add, 2)
    totals.count()
    kept = totals.values().cache()
    kept.count()
"""


def test_the_monitoring_routes(run, student):
    script = run(PROGRAM)
    script.output()
    script.attempts()  # waits until history has everything

    def get(path):
        return student.request("GET", f"applications/{script.application}{path}")

    assert student.get(script.id)["applications"] == [script.application] and get("").json()["attempts"][0]["completed"]
    jobs = [(job["jobId"], job["status"], job["numTasks"], job["numSkippedTasks"]) for job in get("/jobs").json()]
    assert jobs == [(1, "SUCCEEDED", 6, 4), (0, "SUCCEEDED", 6, 0)]
    assert [stage["stageId"] for stage in get("/stages?status=skipped").json()] == [2]
    first = get("/stages/0/0").json()
    assert first["shuffleWriteRecords"] == 20 and len(first["tasks"]) == 4
    assert first["accumulatorUpdates"][0]["value"] == "100"
    assert get("/stages/0/0/taskSummary?quantiles=0,1").json()["shuffleWriteMetrics"]["writeRecords"] == [5, 5]
    assert [task["index"] for task in get("/stages/0/0/taskList?offset=1&length=2").json()] == [1, 2]
    assert sum(executor["completedTasks"] for executor in get("/executors").json()) == 8
    (cached,) = get("/storage/rdd").json()
    assert len(get(f"/storage/rdd/{cached['id']}").json()["partitions"]) == cached["numCachedPartitions"] == 2
    assert ["spark.hadoop.fs.s3a.secret.key", "(hidden)"] in get("/environment").json()["sparkProperties"]
    assert "stages.json" in zipfile.ZipFile(io.BytesIO(get("/logs").content)).namelist()


def test_the_sql_routes(run, student):
    script = run("""
        from pyspark.sql import SparkSession
        spark = SparkSession.builder.getOrCreate()
        spark.range(100, numPartitions=4).selectExpr("id % 5 AS key").repartition(2, "key").collect()
        spark.sql("SELECT raise_error('no') FROM range(2)").collect()
    """)
    script.error()
    script.attempts()  # waits until history has everything

    def get(path):
        return student.request("GET", f"applications/{script.application}/sql{path}")

    worked, failed = get("").json()
    assert (worked["status"], failed["status"]) == ("COMPLETED", "FAILED")
    assert worked["successJobIds"] and failed["failedJobIds"] and not worked["failedJobIds"]
    assert "raise_error" in failed["description"] and "no" in failed["errorMessage"]
    names = {node["nodeId"]: node["nodeName"] for node in worked["nodes"]}
    assert all(name in worked["planDescription"] for name in names.values()) and "Exchange" in str(names)
    assert sorted(edge["fromId"] for edge in worked["edges"]) == sorted(names)[1:]  # all but the last feed another
    assert {"name": "number of output rows", "value": "100"} in worked["nodes"][-1]["metrics"]
    assert get("?offset=1&length=1").json() == [failed]
    bare = get(f"/{worked['id']}?details=false&planDescription=false").json()
    assert bare == worked | {"nodes": [], "edges": [], "planDescription": ""}
    assert get("/99").status_code == 404


def test_schemathesis_finds_no_server_error(new_service, start, tmp_path):
    # With the drivers' worker stopped, the code that it makes up is accepted but never run.
    service = new_service(slots=1)
    client = service.client("tester", "--staff")
    client.upload("job.py", "pass")
    (script := start(service, client, PROGRAM)).output()
    service.child("jobs.driver.worker").suspend()
    console = client.session.post(f"{service.address}/sessions", json={}).json()["id"]
    known = {
        "app_id": f'"{script.application}"',
        "submission_id": script.id,
        "pk": console,
        "stage_id": 0,
        "attempt": 0,
    }
    (tmp_path / "schemathesis.toml").write_text(
        "[parameters]\n" + "".join(f"{name} = {value}\n" for name, value in known.items())
    )
    # Livy's routes come first, since ours can delete the script and its history.
    for specification in ("/livy/openapi.json", "/api/v1/openapi.json"):
        command = [Path(sys.executable).with_name("schemathesis"), "run", service.address + specification]
        command += ["--checks=not_a_server_error", "--max-examples=3", "--seed=1", "--phases=examples,fuzzing"]
        command += ["--header", f"Authorization: {client.session.headers['Authorization']}"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-4000:] + service.output[-4000:]
