"""The rows in which people get in each other's way, or a slot dies."""

import os
import signal
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import requests

from benchmarks import inputs
from benchmarks.as_a_service import require_ranks, small_graph
from benchmarks.bench import Bench, require, row
from tests.harness.service import wait_for

# The clock covers the application's first job, and so the start of its runners.
SHORT_JOB = """
import time, pyspark
sc = pyspark.SparkContext()
start = time.perf_counter()
assert sc.parallelize(range(100), 2).count() == 100
print(time.perf_counter() - start)
"""
CLASS_SIZE = 30


def _short_behind(bench: Bench, name: str, hog: str, bar: float) -> None:
    with bench.cluster() as service:
        first, second, samples = service.client("hog", "--code"), service.client("other", "--code"), []
        for _ in range(3 * len(bench.runs)):
            wait_for(lambda: not service.board.look()["apps"])
            blocker = first.submit(code=f"import time, pyspark\npyspark.SparkContext().{hog}")
            wait_for(lambda: all(slot.get("task") for slot in service.board.look()["slots"].values()), period=0.02)
            require(
                second.wait(short := second.submit(code=SHORT_JOB), period=0.2)["state"] == "succeeded", "the count"
            )
            samples.append(float(second.log(short)))
            require(first.cancel(blocker) == "cancelled", "the long job ended by itself")
    bench.report_limit(name, statistics.median(samples), "s", bar, f"(slowest {max(samples):.3g} s)")


@row
def short_behind_long(bench: Bench) -> None:
    _short_behind(
        bench, "short_behind_long", "range(10_000, numSlices=10_000).foreach(lambda n: time.sleep(0.05))", 0.25
    )


@row
def short_behind_stuck(bench: Bench) -> None:
    _short_behind(bench, "short_behind_stuck", "range(2, numSlices=2).foreach(lambda n: sum(range(10**15)))", 5)


@row
def cancel(bench: Bench) -> None:
    with bench.cluster() as service:
        client, samples = service.client("hog", "--code"), []
        for _ in range(3 * len(bench.runs)):
            code = "import pyspark\npyspark.SparkContext().range(2, numSlices=2).foreach(lambda n: sum(range(10**15)))"
            submission = client.submit(code=code)
            runners = wait_for(lambda: len(found := service.runners(1) + service.runners(2)) == 2 and found) or []
            start = time.perf_counter()
            client.cancel(submission)
            wait_for(lambda: not any(runner.is_running() for runner in runners), period=0.02)  # noqa: B023
            samples.append(time.perf_counter() - start)
    bench.report_limit("cancel", max(samples), "s", 1, "(the slowest)")


@row
def recovery(bench: Bench) -> None:
    with bench.cluster() as service:
        client = service.client("bench")
        dataset = client.upload("points.csv", inputs.find("points.csv").read_bytes())
        params = {"k": 10, "seeding": "first", "max_rounds": 40, "tolerance": 0}

        def run(kill: bool) -> tuple[float, list[list[float]]]:
            wait_for(lambda: len(service.board.live_slots()) == 2 and service.slot(1))
            worker, submission = (
                service.child("slot_worker slot-1"),
                client.submit(app="kmeans", dataset=dataset, params=params),
            )
            wait_for(lambda: "Round 5:" in client.log(submission), period=0.05)
            if kill:
                os.killpg(worker.pid, signal.SIGKILL)
                require(not client.get(submission)["ended"], "k-means was over before the kill")
            result = client.result(submission)
            return sum(result["seconds"].values()), result["centres"]

        added = []
        for _ in bench.runs:
            (calm, expected), (disturbed, centres) = run(False), run(True)
            require(centres == expected, "the centres after the kill")
            added.append(disturbed - calm)
    bench.report_limit("recovery", statistics.median(added), "s added", 5)


@row
def classroom(bench: Bench) -> None:
    """Each student uploads and submits through the form, and their page then refreshes itself every second."""
    (edges, expected), samples = small_graph(), []

    def attend(browser: requests.Session) -> None:
        form = {"csrfmiddlewaretoken": browser.cookies["kindling_csrf"]}
        page = browser.post(f"{service.address}/run/pagerank", form, files={"file": ("edges.txt", edges)})
        while 'id="result"' not in page.text:
            require(
                page.ok and 'id="error"' not in page.text, f"{page.url} gave {page.status_code}: {page.text[-500:]}"
            )
            time.sleep(1)
            page = browser.get(page.url, headers={"HX-Request": "true"})
        require_ranks(browser.get(f"{page.url}/result.json").json(), expected)

    with bench.cluster() as service, ThreadPoolExecutor(CLASS_SIZE) as threads:
        browsers = service.signed_in([f"student-{number}" for number in range(CLASS_SIZE)])
        require(len(browsers) == CLASS_SIZE, "the class's size")
        for _ in bench.runs:
            start = time.perf_counter()
            list(threads.map(attend, browsers))
            samples.append(time.perf_counter() - start)
    bench.report_limit(
        "classroom", statistics.median(samples), "s", 45, f"(slowest {max(samples):.3g} s; no failed request)"
    )
