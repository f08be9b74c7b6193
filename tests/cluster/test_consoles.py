"""Consoles and scripts through Livy's routes, with the `livy` client from PyPI."""

import base64

import livy
import pytest
import requests
from livy.models import SparkRuntimeError

from tests.harness.notebooks import NotebookClient
from tests.harness.service import wait_for


def credentials(client):
    return "student", client.session.headers["Authorization"].removeprefix("Bearer ")


@pytest.fixture
def session(service, student):
    with livy.LivySession.create(service.address, auth=credentials(student), echo=False) as opened:
        yield opened


def test_a_batch(service, student):
    student.upload("helper.py", "def double(n): return 2 * n")
    code = "import sys, helper, pyspark\nsc = pyspark.SparkContext()\n"
    code += "print(sc.appName, sc.range(int(sys.argv[1])).map(helper.double).sum())"
    student.upload("job.py", code)
    batch = livy.LivyBatch.create(
        service.address, "job.py", credentials(student), args=["4"], py_files=["helper.py"], name="nightly"
    )
    assert batch.wait() == livy.SessionState.SUCCESS and batch.log() == ["nightly 12"]
    batch.kill()
    assert batch.client.get_batch(batch.batch_id) is None


def test_a_session_keeps_variables_and_cached_data_through_an_error(session):
    session.run("seen = sc.accumulator(0)\nsquares = sc.range(4).map(lambda n: seen.add(1) or n * n).cache()")
    assert session.run("print('total')\nsquares.sum()").text == "total\n14"
    with pytest.raises(SparkRuntimeError) as raised:
        session.run("x = 1\nsquares.map(lambda n: 1 / n).sum()")
    assert (
        "squares.map(lambda n: 1 / n).sum()" in "".join(raised.value.traceback) and "engine" not in raised.value.evalue
    )
    assert session.run("squares.count(), seen.value, x").text == "(4, 4, 1)"
    assert session.run("spark.range(3).count()").text == "3"


def test_a_streaming_query_keeps_running_between_statements(service, student, session):
    session.run(
        "rows = spark.readStream.format('rate-micro-batch').option('rowsPerBatch', 2).load().coalesce(1)\n"
        "writer = rows.writeStream.trigger(processingTime='0.2 seconds').option('checkpointLocation', '~/saved')\n"
        "query = writer.start('~/ticks', 'csv')"
    )
    wait_for(lambda: student.request("GET", "files/ticks").text.count(".csv") >= 6)
    assert session.run("was_active = query.isActive\nquery.stop()\nwas_active").text == "True"


def test_cancelling_a_statement_stops_its_tasks_and_spares_the_session(service, student, session):
    statements, auth = f"{service.address}/sessions/{session.session_id}/statements", credentials(student)
    for code in ("kept = 1; sc.range(2).foreach(lambda n: sum(range(10**15)))", "kept = 2"):
        assert requests.post(statements, json={"code": code}, auth=auth).status_code == 201
    wait_for(lambda: all(slot.get("task") for slot in service.board.look()["slots"].values()))
    assert session.state == livy.SessionState.BUSY
    for number in (1, 0):
        requests.post(f"{statements}/{number}/cancel", auth=auth)
    assert session.run("kept + sc.range(3).sum()").text == "4"
    states = [statement["state"] for statement in requests.get(statements, auth=auth).json()["statements"]]
    assert states == ["cancelled", "cancelled", "available"]


def test_only_an_idle_console_times_out_and_none_takes_a_submission_s_place(new_service):
    service = new_service(slots=1, settings={"KINDLING_CONSOLE_IDLE": "2s", "KINDLING_DRIVERS": "1"})
    client = service.client("student", "--code")
    session = livy.LivySession.create(service.address, auth=credentials(client), echo=False)
    busy = session.client.create_statement(session.session_id, "import time; time.sleep(5); print('still here')")
    assert client.wait(client.submit(code="pass"))["state"] == "succeeded"
    assert not client.get(session.session_id)["ended"]
    assert client.wait(session.session_id)["state"] == "succeeded"
    assert "KINDLING_CONSOLE_IDLE" in client.log(session.session_id)
    assert session.client.get_statement(session.session_id, busy.statement_id).output.text == "still here"
    (browser,) = service.signed_in(["admin"])
    notebook = NotebookClient.new(service.address, browser)
    kernel = notebook.ask("start")["kernel"]["id"]
    wait_for(lambda: "with nothing to do" in notebook.ask("news", kernel=kernel)["kernel"]["note"], period=0.2)
    assert "42" in notebook.run("6 * 7")  # in a new kernel


def test_a_session_s_magics_completion_and_interrupt(service, student, session):
    address, auth = f"{service.address}/sessions/{session.session_id}", credentials(student)

    def send(code):
        return requests.post(f"{address}/statements", json={"code": code}, auth=auth).json()["id"]

    def ending(number):
        url = f"{address}/statements/{number}"
        return wait_for(lambda: (found := requests.get(url, auth=auth).json())["completed"] and found)

    def data(code):
        return ending(send(code))["output"]["data"]

    assert data("rows = sc.range(2).map(lambda n: {'n': n}).collect()\n%json rows") == {
        "application/json": [{"n": 0}, {"n": 1}]
    }
    blank = data("import matplotlib.pyplot as plt\n%matplot plt")
    assert data("plt.plot([1, 2]); display('drawn')")["text/plain"].endswith("'drawn'")
    plot = data("%matplot plt")
    assert base64.b64decode(plot["image/png"]).startswith(b"\x89PNG") and plot["image/png"] != blank["image/png"]

    asked = {"code": "sc.paral(x)", "kind": "pyspark", "cursor": 8}
    assert requests.post(f"{address}/completion", json=asked, auth=auth).json() == {"candidates": ["parallelize"]}

    endless = send("import time; print('begun'); time.sleep(99)")
    wait_for(lambda: "begun" in requests.get(f"{address}/log", auth=auth).json()["log"])
    assert requests.post(f"{address}/interrupt", auth=auth).json() == {"msg": "interrupted"}
    assert ending(endless)["state"] == "cancelled" and data("len(rows)") == {"text/plain": "2"}


def test_a_batch_reads_shared_datasets_and_may_be_a_file_of_the_folder(service, student):
    staff = service.client("admin")
    dataset = staff.upload("course.txt", "ash\nbirch\n")
    staff.request("PATCH", f"datasets/{dataset}", json={"shared": True})
    count = "import sys, pyspark; print(pyspark.SparkContext().textFile(sys.argv[1], 2).count())"
    student.upload("count.py", count)
    student.request("PUT", "files/livy/count.py", data=count)
    for batch in (
        livy.LivyBatch.create(
            service.address, "count.py", credentials(student), args=["course.txt"], files=["course.txt"]
        ),
        livy.LivyBatch.create(service.address, "~/livy/count.py", credentials(student), args=["~/datasets/course.txt"]),
    ):
        assert (batch.wait(), batch.log()) == (livy.SessionState.SUCCESS, ["2"])
    staff.request("DELETE", f"datasets/{dataset}")


def test_the_examples_on_the_page_of_routes_work_as_they_are(service, student):
    schemas = requests.get(f"{service.address}/livy/openapi.json").json()["components"]["schemas"]

    def send(path, schema):
        (example,) = schemas[schema]["examples"]
        return student.session.post(f"{service.address}/{path}", json=example).json()

    batch, session = send("batches", "BatchIn")["id"], send("sessions", "SessionIn")["id"]
    statement = (
        f"{service.address}/sessions/{session}/statements/{send(f'sessions/{session}/statements', 'StatementIn')['id']}"
    )
    assert wait_for(lambda: student.session.get(statement).json()["output"])["data"] == {"text/plain": "4950"}
    assert send(f"sessions/{session}/completion", "CompletionIn") == {"candidates": ["parallelize"]}
    student.session.delete(f"{service.address}/sessions/{session}")
    assert student.wait(batch)["state"] == "succeeded" and student.log(batch) == "Pi is about 3.14159\n"
