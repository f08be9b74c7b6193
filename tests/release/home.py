"""Writes a small class's home through a running service, and records what that service then says about it."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import requests

from tests.harness.service import Client, Service, wait_for

# They open nothing but this fixture, which holds only their hashes.
PASSWORD = "only-for-tests"
TOKENS = {name: f"kindling_test-{name}" for name in ("teacher", "student", "visitor")}

ACCOUNTS = f"""
from unittest.mock import patch
from django.contrib.auth.models import User
from jobs.accounts.access import allow_code
from jobs.models import ApiToken

for name in {list(TOKENS)}:
    user = User.objects.create_user(name, password={PASSWORD!r}, is_staff=name == "teacher")
    allow_code(user, name == "student")
    with patch("secrets.token_urlsafe", return_value="test-" + name):
        ApiToken.issue(user, "laptop")
"""

MARKS = "".join(f"{i % 10},{5 + i % 4},{'pass' if i % 10 + i % 3 > 5 else 'fail'}\n" for i in range(40))
DATASETS = {
    "marks.csv": f"hours,sleep,result\n{MARKS}".encode(),
    "links.txt": b"home about\nhome blog\nblog home\nabout blog\n",
    "points.csv": b"x,y\n0,1\n0,3\n8,5\n10,5\n",
    "story.txt": b"a spark lights the kindling\nthe kindling lights the log\n",
    "café prices.csv": "drink;price\r\ncafé;2,5\r\nthé;2,25\r\ncafé;3,5\r\n".encode("cp1252"),
    "every-byte.bin": bytes(range(256)),
}
BUILT_IN = {
    "pagerank": ("links.txt", {"damping": 0.8, "max_rounds": 3}),
    "kmeans": ("points.csv", {"k": 2, "seeding": "first"}),
    "logistic_regression": ("marks.csv", {"regularization": 0.1, "max_rounds": 3}),
    "pick_model": ("marks.csv", {"folds": 2}),
    "wordcount": ("story.txt", {"shortest": 2}),
    "streaming_wordcount": ("story.txt", {"window": 2, "duration": 2}),
    "why_spark": ("links.txt", {"rounds": 1}),
    "sql": ("café prices.csv", {"query": "SELECT drink, sum(price) AS total FROM café_prices GROUP BY 1 ORDER BY 1"}),
}
SCRIPT = """\
import sys
from operator import add
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
words = spark.sparkContext.textFile(sys.argv[1], 2).flatMap(str.split).cache()
counts = words.map(lambda word: (word, 1)).reduceByKey(add, 2)
counts.saveAsTextFile("counts")
print("different words:", counts.toDF(["word", "count"]).count())
with open("summary.txt", "w") as file:
    file.write(f"{words.count()} words")
"""
FAILING_SCRIPT = """\
from pyspark import SparkContext

SparkContext().parallelize([1, 0], 2).map(lambda number: 1 / number).collect()
"""
MONITORING = ["stages", "stages/0/0", "stages/0/0/taskSummary", "allexecutors", "storage/rdd", "environment"]
CELLS = ["sc.range(100).sum()", "spark.range(2)", "1 / 0"]
REPEATED = {"json": {"code": "print('once')"}, "headers": {"Idempotency-Key": "only-once"}}


def write(directory: Path, home: Path) -> None:
    """The service runs in `home`, whose path goes into its logs and history."""
    service = Service(home)
    service.run("manage", "migrate")
    service.run("manage", "shell", "--command", ACCOUNTS)
    with service:
        teacher, student = Client(service.address, TOKENS["teacher"]), Client(service.address, TOKENS["student"])
        _use(teacher, student)
        wait_for(lambda: all(_is_recorded(application) for application in _get(teacher, "applications")))
    with service:  # started again, so that it says only what it has stored
        teacher = Client(service.address, TOKENS["teacher"])
        answers = {path: answer(teacher.session, service.address, path) for path in _paths(teacher)}
    _drop_libraries_source(home / "kindling.sqlite3")
    shutil.copytree(home, directory / "home", symlinks=True, ignore=shutil.ignore_patterns("secret-key", "redis-url"))
    (directory / "answers.json").write_text(json.dumps(answers, indent=1))
    (directory / "frames.json").write_text(json.dumps(_frames(home)))


def _use(teacher: Client, student: Client) -> None:
    pool = {"weight": 3, "min_share": 1, "mode": "FIFO", "members": ["student"]}
    teacher.request("PUT", "pools/lab", json=pool).raise_for_status()
    ids = {name: (teacher if name == "marks.csv" else student).upload(name, data) for name, data in DATASETS.items()}
    teacher.request("PATCH", f"datasets/{ids['marks.csv']}", json={"shared": True}).raise_for_status()

    for app, (dataset, params) in BUILT_IN.items():
        student.result(student.submit(app=app, dataset=ids[dataset], params=params, pool="lab"))
    script = {"code": SCRIPT, "name": "count.py", "args": ["story.txt"], "datasets": [ids["story.txt"]]}
    assert student.wait(student.submit(**script, conf={"spark.app.name": "counting"}))["state"] == "succeeded"
    assert student.wait(student.submit(code=FAILING_SCRIPT, name="divide.py"))["state"] == "failed"
    student.wait(student.request("POST", "submissions", **REPEATED).json()["id"])

    deleted = student.upload("ragged.csv", b"x,y\n1,2\n3,4\n5\n6,7\n")
    assert student.wait(student.submit(app="kmeans", dataset=deleted, params={"k": 2}))["state"] == "failed"
    student.request("DELETE", f"datasets/{deleted}").raise_for_status()

    console = student.session.post(f"{student.address}/sessions", json={}).json()["id"]
    statements = f"{student.address}/sessions/{console}/statements"
    for code in CELLS:
        student.session.post(statements, json={"code": code}).raise_for_status()
    wait_for(lambda: student.session.get(f"{statements}/{len(CELLS) - 1}").json()["output"])
    student.cancel(console)


def _drop_libraries_source(path: Path) -> None:
    """History keeps the text of each file that started a job. SciPy's is among them, and is not ours to commit."""
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("DELETE FROM jobs_source WHERE file LIKE '%/site-packages/%'")
        database.execute("VACUUM")


def _frames(home: Path) -> dict[str, list]:
    """Of each submission that has a result, by its application's id."""
    frames = {}
    for result in home.glob("data/submissions/*/result/result.json"):
        lines = [json.loads(line) for line in result.with_name("frames.jsonl").read_text().splitlines()]
        frames[lines[0]["application"]] = lines
    return frames


def _get(client: Client, path: str):
    return client.request("GET", path).json()


def _is_recorded(application: dict) -> bool:
    return application["attempts"][0]["completed"]


def _paths(teacher: Client) -> list[str]:
    paths = ["datasets", "submissions", "pools", "applications"]
    livy = ["/batches", "/sessions"]
    for submission in _get(teacher, "submissions")["items"]:
        root = f"submissions/{submission['id']}"
        paths += [root, f"{root}/log"]
        if not submission["app"]:
            paths += [f"{root}/files"]
            paths += [f"{root}/files/{file['path']}" for file in _get(teacher, f"{root}/files")["items"]]
        elif submission["state"] == "succeeded":
            paths += [f"{root}/result.json", f"{root}/result.csv"]
        for application in submission["applications"]:
            paths += [f"applications/{application}/jobs"]
            if submission["args"]:  # the script that counts words
                paths += [f"applications/{application}/{route}" for route in MONITORING]
                livy += [f"/batches/{submission['id']}{route}" for route in ("", "/state", "/log")]
    for session in teacher.session.get(f"{teacher.address}/sessions").json()["sessions"]:
        livy += [f"/sessions/{session['id']}{route}" for route in ("", "/state", "/log", "/statements")]
    return [f"/api/v1/{path}" for path in paths] + livy


def answer(session: requests.Session, address: str, path: str):
    """Its JSON or its text, with the service's address left out of any links."""
    response = session.get(address + path, timeout=30)
    assert response.status_code == 200, f"{path}: {response.status_code} {response.text}"
    text = response.content.decode().replace(address, "")
    return json.loads(text) if "json" in response.headers["Content-Type"] else text
