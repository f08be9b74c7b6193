"""Submissions through the API, on real Celery workers."""

import csv

import pytest

from tests.harness.service import wait_for


def test_pagerank_gives_ranks_that_a_spreadsheet_takes_for_text(student):
    submission = student.submit(app="pagerank", dataset=student.upload("edges.csv", "=1+1,b\nb,=1+1\n"))
    assert {item["vertex"] for item in student.result(submission)["ranks"]} == {"=1+1", "b"}
    header, *rows = csv.reader(student.request("GET", f"submissions/{submission}/result.csv").text.splitlines())
    assert header == ["vertex", "rank"]
    assert {vertex: float(rank) for vertex, rank in rows} == pytest.approx({"'=1+1": 0.5, "b": 0.5})


def test_kmeans_and_logistic_regression(student):
    table = student.upload("table.csv", "x,kind\n0,a\n2,b\n10,a\n12,b\n")
    clusters = student.submit(app="kmeans", dataset=table, params={"k": 2})
    model = student.submit(app="logistic_regression", dataset=table)
    assert sorted(student.result(clusters)["centres"]) == [[1], [11]]
    assert student.result(model)["classes"] == ["a", "b"]


def test_bad_data_fails_with_its_line(student):
    ended = student.wait(student.submit(app="pagerank", dataset=student.upload("edges.txt", "1 2\n2 3\n3\n3 1\n")))
    assert ended["state"] == "failed" and ended["error"].startswith("Line 3: expected 2 values")


def test_a_script_gets_its_arguments_and_datasets_and_its_tasks_print(student):
    code = """
import sys
from pyspark import SparkContext
lines = SparkContext("local[*]").textFile(sys.argv[1])
lines.foreach(lambda line: print("task saw", line))
print(lines.count(), "lines")
"""
    submission = student.submit(code=code, args=["a b.txt"], datasets=[student.upload("a b.txt", "one\ntwo\n")])
    assert student.wait(submission)["state"] == "succeeded"
    assert sorted(student.log(submission).splitlines()) == ["2 lines", "task saw one", "task saw two"]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("x = 1\nprint(x / 0)", "line 2, in <module>\n    print(x / 0)"),
        ("def broken(:", "SyntaxError"),
        ("import sys; sys.exit(3)", "exited with code 3"),
        ("import os; os._exit(4)", "exited with code 4"),
        ("import pyspark\npyspark.SparkContext().range(2).map(lambda n: 1 / n).sum()", "ZeroDivisionError"),
    ],
)
def test_a_failing_script_ends_as_failed(student, code, message):
    ended = student.wait(student.submit(code=code))
    assert ended["state"] == "failed" and message in ended["error"]
    assert "/engine/" not in ended["error"]


def test_cancel_stops_the_tasks_and_frees_the_application(service, student):
    submission = student.submit(
        code="import pyspark\npyspark.SparkContext().range(2).foreach(lambda n: sum(range(10**14)))"
    )
    wait_for(lambda: all(slot.get("task") for slot in service.board.look()["slots"].values()))
    assert student.cancel(submission) == "cancelled"
    wait_for(lambda: not (service.runners(1) or service.runners(2) or service.board.redis.keys("app:*")), 10)
    assert student.get(submission)["state"] == "cancelled"


def test_an_operator_s_program_runs_on_the_cluster_whatever_master_it_names(service, submit):
    code = "import pyspark; print(pyspark.SparkContext('local[7]').runtime.link.slots().__len__())"
    assert submit(code, "--master", "cluster", environment=service.environment).stdout == "2\n"
