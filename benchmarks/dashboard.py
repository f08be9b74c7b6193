"""The rows about history: how fast its pages are, and what recording it costs."""

import statistics
import time

from benchmarks import inputs
from benchmarks.bench import Bench, median, require, row
from engine.core.conf import SHOW_DATA
from sparkui.starters import STARTERS
from tests.harness.service import Client, wait_for

APPLICATIONS, TASKS, LOADS = 1_000, 20_000, 40
BIG = f"""
import pyspark
pairs = pyspark.SparkContext().range({TASKS}, numSlices={TASKS}).keyBy(lambda n: n % 7).cache()
pairs.reduceByKey(max, 2).count()
"""
MANY = """
import pyspark, sys
for _ in range(int(sys.argv[1])):
    with pyspark.SparkContext() as sc:
        sc.range(10).keyBy(bool).reduceByKey(max).count()
"""


def _recorded(client: Client, code: str, *args: object) -> tuple[int, str]:
    """The submission, and its last application, once history has all of that."""
    ended = client.wait(client.submit(code=code, args=list(args)), 600, period=0.5)
    require(ended["state"] == "succeeded", ended["error"])
    wait_for(lambda: not client.request("GET", "applications?status=running").json(), period=0.5)
    return ended["id"], client.get(ended["id"])["applications"][0]


@row
def pages(bench: Bench) -> None:
    with bench.cluster() as service:
        client = service.client("bench", "--staff")
        many, _ = _recorded(client, MANY, APPLICATIONS - 2)
        (submission, big), (looping, loop) = _recorded(client, BIG), _recorded(client, STARTERS["loop"][1])
        require(len(client.request("GET", "applications?limit=2000").json()) == APPLICATIONS, "the applications stored")
        paths = ["", "run/script", "notebooks", "files", "submissions", "applications", "pools", "executors", "people"]
        paths += [f"submissions/{number}{part}" for number in (many, submission, looping) for part in ("", "/stages")]
        parts = [
            "",
            "/jobs/0",
            "/jobs/0?at=30",
            "/stages/0",
            "/stages/0?order=slowest&page=200",
            "/sql",
            "/storage",
            "/executors",
        ]
        paths += [f"applications/{application}{part}" for application in (big, loop) for part in parts]
        (browser,) = service.signed_in(["bench"])
        slow = {}
        for path in paths:
            samples = []
            for _ in range(LOADS):
                start = time.perf_counter()
                response = browser.get(f"{service.address}/{path}", allow_redirects=False)
                samples.append(time.perf_counter() - start)
                require(response.status_code == 200, f"{path} gave {response.status_code}")
            slow[path.replace(big, "BIG").replace(loop, "LOOP")] = round(1000 * statistics.quantiles(samples, n=20)[-1])
    worst = sorted(slow, key=slow.__getitem__)[:-5:-1]
    bench.report_limit(
        "pages", slow[worst[0]], "ms", 200, f"(the slowest of {len(slow)}: { {path: slow[path] for path in worst} })"
    )


@row
def recording(bench: Bench) -> None:
    with bench.cluster() as recorded, bench.cluster(KINDLING_HISTORY="0") as unrecorded:
        runs = [
            [bench.workload_on(service, "many_tasks") for service in (recorded, unrecorded)]
            for _ in range(5 * len(bench.runs))
        ]
    with_history, without = map(median, zip(*runs))
    times = f"(many_tasks: {with_history:.3g} s against {without:.3g} s)"
    bench.report_limit("recording", 100 * (with_history / without - 1), "% more", 20, times)


@row
def show_data(bench: Bench) -> None:
    inputs.find("corpus.txt")
    with bench.cluster() as service:
        runs = [
            [bench.workload_on(service, "wordcount", "--conf", f"{SHOW_DATA}={is_on}") for is_on in ("true", "false")]
            for _ in range(2 * len(bench.runs))
        ]
    require(all(on["checksum"] == off["checksum"] for on, off in runs), "the counts, with the data shown")
    shown, hidden = map(median, zip(*runs))
    times = f"(wordcount: {shown:.3g} s against {hidden:.3g} s)"
    bench.report_limit("show_data", 100 * (shown / hidden - 1), "% more", 15, times)
