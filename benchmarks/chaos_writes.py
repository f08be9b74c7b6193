"""The part of `chaos` that strikes at the worst moment: as a directory is committed, or as an upload is stored."""

import os
import random
import signal
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import requests

from benchmarks.bench import require
from engine.core.units import MB
from tests.harness.service import Client, Service, wait_for

COMMITS, UPLOADS, ROWS = 18, 18, 100_000
WRITE = f"""
import sys
from pyspark.sql import SparkSession
path, mode, version = sys.argv[1:]
rows = SparkSession.builder.getOrCreate().range({ROWS}).selectExpr("id", "id % 365 AS day", f"{{version}} AS version")
rows.write.mode("overwrite").option("partitionOverwriteMode", mode).partitionBy("day").parquet(path)
"""
READ = """
import sys
from pyspark.sql import SparkSession
for version, count in SparkSession.builder.getOrCreate().read.parquet(sys.argv[1]).groupBy("version").count().collect():
    print(version, count)
"""


def _watch(condition: Callable[[], object]) -> None:
    """Closely, since a commit takes only some milliseconds."""

    def holds() -> object:
        with suppress(FileNotFoundError):  # a directory went as it was listed
            return condition()
        return False

    wait_for(holds, period=0.0005)


def _stop(service: Service, client: Client, submission: int, how: str) -> None:
    if how == "cancel":
        client.cancel(submission)
    elif how == "worker":
        os.killpg(service.child("jobs.driver.worker").pid, signal.SIGKILL)
    else:
        for driver in service.forked_by("jobs.driver.worker"):
            with suppress(psutil.NoSuchProcess):
                driver.kill()


def stop_commits(service: Service, client: Client, table: Path, chance: random.Random) -> Counter[str]:
    """How often a reader then found the old rows, and how often the new."""
    require(client.wait(client.submit(code=WRITE, args=[str(table), "static", 0]))["state"] == "succeeded", "a write")
    found, current = Counter[str](), 0
    for version in range(1, COMMITS + 1):
        mode, how = ("static", "dynamic")[version % 2], ("driver", "cancel", "worker")[version % 3]
        writing = client.submit(code=WRITE, args=[str(table), mode, version])
        if mode == "static":
            _watch(lambda: any(table.parent.glob("_temporary-*/output")))
        else:
            _watch(lambda: any(table.glob("_temporary-*/*journal.json")))
        time.sleep(chance.choice([0, chance.uniform(0, 0.3)]))
        _stop(service, client, writing, how)
        state = client.wait(writing)["state"]
        client.wait(reading := client.submit(code=READ, args=[str(table)]))
        printed, old, new = client.log(reading), f"{current} {ROWS}\n", f"{version} {ROWS}\n"
        require(printed == new or (printed == old and state != "succeeded"), f"after {how}, {mode}: {printed!r}")
        found["new" if printed == new else "old"] += 1
        current = version if printed == new else current
        wait_for(lambda: not any(table.parent.rglob("_temporary*")))
    return found


def stop_uploads(service: Service, client: Client, chance: random.Random) -> Counter[str]:
    """How many were stored, and how many had no answer and were not. Every one that is listed must be whole."""
    content, acknowledged = chance.randbytes(40 * MB), set()
    with ThreadPoolExecutor(1) as thread:
        for number in range(UPLOADS):
            with client.stalled_upload(sent=chance.randrange(5 * MB), declared=40 * MB):
                uploading = thread.submit(client.upload, "chaos.bin", content)
                sign = ("*.upload*", "*.unsettled", "never")[number % 3]  # being parsed, being stored, or done
                _watch(lambda: uploading.done() or any(service.home.glob(f"data/uploads/{sign}")))  # noqa: B023
                os.killpg((server := service.child("gunicorn")).pid, signal.SIGKILL)
            with suppress(requests.RequestException):
                acknowledged.add(uploading.result())
            wait_for(lambda: service.child("gunicorn").pid != server.pid and service.is_ready())
    wait_for(lambda: service.uploads_held() == 0)
    listed = {it["id"] for it in client.request("GET", "datasets").json()["items"] if it["name"] == "chaos.bin"}
    require(acknowledged <= listed, "an upload that was acknowledged is lost")
    for dataset in listed:
        stored = client.request("GET", f"datasets/{dataset}/content").content
        require(stored == content, f"dataset {dataset} is not whole")
    on_disk = [*service.home.glob("data/datasets/*/chaos.bin"), *service.home.glob("data/datasets/*/stalled.txt")]
    require(len(on_disk) == len(listed), f"{len(on_disk)} uploads are on disk, and {len(listed)} are listed")
    return Counter(stored=len(listed), unanswered=UPLOADS - len(listed))
