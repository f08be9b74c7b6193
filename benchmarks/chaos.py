"""1,000 mixed jobs while processes are killed and data is lost, and then commits and uploads that are cut short.

The seed fixes the jobs and the order of the faults.
"""

import os
import random
import signal
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import psutil
import requests

from benchmarks.as_a_service import require_ranks, small_graph
from benchmarks.bench import Bench, require, row
from benchmarks.chaos_writes import stop_commits, stop_uploads
from tests.harness.service import Client, Service, wait_for

T = TypeVar("T")
SEED, JOBS, USERS = 1, 1_000, 4
HANG = 120  # seconds for one job

PROGRAM = """
import sys, time
from operator import add
from pyspark import SparkContext

sc = SparkContext()
n, seen = int(sys.argv[1]), sc.accumulator(0)

def slowly(numbers):
    time.sleep(0.03)
    for number in numbers:
        seen.add(1)
        yield number % 17, number

pairs = sc.range(n, numSlices=6).mapPartitions(slowly)
print({}, seen.value)
"""
# Each expression, with its value for a size, and how many times it goes through the numbers.
KINDS: dict[str, tuple[Callable[[int], Any], int]] = {
    "pairs.reduceByKey(add, 3).values().sum()": (lambda n: sum(range(n)), 1),
    "pairs.groupByKey(4).mapValues(len).values().sum()": (lambda n: n, 1),
    "[pairs.cache().values().sum() + pairs.count() for _ in range(4)][-1]": (lambda n: sum(range(n)) + n, 1),
    "pairs.sortBy(lambda pair: -pair[1]).values().collect() == list(range(n))[::-1]": (lambda n: True, 2),
    "pairs.repartition(5).join(sc.range(17).keyBy(int)).values().keys().sum()": (lambda n: sum(range(n)), 1),
    "pairs.saveAsTextFile('out') or sc.textFile('out').count()": (lambda n: n, 1),
}


class Faults:
    def __init__(self, service: Service) -> None:
        self._service, self._random = service, random.Random(SEED)
        self.done: Counter[str] = Counter()

    def until(self, over: threading.Event) -> None:
        weights = {
            "runner": 8,
            "shuffle": 6,
            "block": 6,
            "slot": 3,
            "worker": 1,
            "freeze": 1,
            "driver": 1,
            "service": 1,
        }
        while not over.wait(self._random.uniform(0.1, 0.6)):
            (kind,), slot = self._random.choices(list(weights), list(weights.values())), self._random.choice([1, 2])
            with suppress(psutil.Error, IndexError, ProcessLookupError):  # there may be no such thing just now
                self._inflict(kind, slot, random.Random(self._random.random()))
                self.done[kind] += 1

    def _inflict(self, kind: str, slot: int, chance: random.Random) -> None:
        service, redis = self._service, self._service.board.redis
        match kind:
            case "runner":
                chance.choice(service.runners(slot)).kill()
            case "slot":
                service.slot(slot).kill()
            case "worker":
                os.killpg(service.child(f"slot_worker slot-{slot}").pid, signal.SIGKILL)
            case "freeze":
                (frozen := service.slot(slot)).suspend()
                time.sleep(chance.uniform(1, 4))
                frozen.resume()
            case "driver":
                chance.choice(service.forked_by("jobs.driver.worker")).kill()
            case "service":
                service.child(chance.choice(["gunicorn", "manage record", "manage dispatch"])).kill()
            case _:
                redis.unlink(chance.choice(redis.keys("app:*:shuffle_*" if kind == "shuffle" else "app:*:rdd_*")))


def _patiently(request: Callable[[], T]) -> T:
    """A request that the web server was killed in the middle of is sent again."""
    for _ in range(10):
        with suppress(requests.RequestException):
            return request()
    return request()


def _run_job(client: Client, graph: int, number: int) -> int:
    """How many times it had to be submitted again, because its driver was killed."""
    chance = random.Random(f"{SEED} {number}")
    kind, size = chance.choice([*KINDS, "pagerank"]), chance.randrange(1_000, 30_000)
    body = {"app": kind, "dataset": graph} if kind == "pagerank" else {"code": PROGRAM.format(kind), "args": [size]}
    for again in range(10):
        submission = _patiently(lambda: client.submit(**body))
        ended = _patiently(lambda: client.wait(submission, HANG, period=0.2))  # noqa: B023
        if ended["state"] == "succeeded":
            break
        require("The program was ended by signal 9" in ended["error"] and again < 9, f"job {number}: {ended['error']}")
    if kind == "pagerank":
        require_ranks(_patiently(lambda: client.result(submission)), small_graph()[1])
    else:
        printed, expected = (
            _patiently(lambda: client.log(submission)),
            f"{KINDS[kind][0](size)} {KINDS[kind][1] * size}\n",
        )
        require(printed == expected, f"job {number}, {kind}, printed {printed!r} and not {expected!r}")
    return again


def _holdings(service: Service) -> dict[str, Any]:
    """What the service holds, apart from the submissions' own directories, which are kept."""
    redis, data = service.board.redis, service.home / "data"
    state = service.board.look()
    return {
        "keys": sorted(redis.keys()),
        "users": redis.acl_users(),
        "board": [len(state[part]) for part in ("apps", "sets", "slots")],
        "processes": len(service.processes()),
        "files": sorted([*data.glob("scratch/*"), *data.glob("uploads/*"), *data.glob("submissions/*/scratch")]),
    }


def _added(before: Any, now: Any) -> Any:
    """The first few things that are new, or both values."""
    added = [item for item in now if item not in before] if isinstance(now, list) else []
    return added[:10] or (before, now)


@row
def chaos(bench: Bench) -> None:
    with (
        TemporaryDirectory() as tables,
        bench.cluster(KINDLING_WRITABLE=tables) as service,
        ThreadPoolExecutor(USERS + 1) as threads,
    ):
        clients = [service.client(f"user-{number}", "--code") for number in range(USERS)]
        graphs = [client.upload("edges.txt", small_graph()[0]) for client in clients]
        before, faults, over, start = _holdings(service), Faults(service), threading.Event(), time.perf_counter()
        inflicting = threads.submit(faults.until, over)
        try:
            again = sum(threads.map(lambda n: _run_job(clients[n % USERS], graphs[n % USERS], n), range(JOBS)))
        finally:
            over.set()
        seconds = time.perf_counter() - start
        inflicting.result()
        wait_for(service.is_ready)
        commits = stop_commits(service, clients[0], Path(tables, "days"), random.Random(SEED))
        uploads = stop_uploads(service, clients[0], random.Random(SEED))
        with suppress(TimeoutError):  # Celery lets its spare children go after half a minute
            wait_for(lambda: _holdings(service) == before, 120, period=1)
        changed = {name: _added(before[name], now) for name, now in _holdings(service).items() if now != before[name]}
    measured = f"{JOBS} right in {seconds:.0f} s, {again} run again; "
    measured += f"faults: {dict(faults.done)}; stopped commits: {dict(commits)}; stopped uploads: {dict(uploads)}; "
    measured += f"left over: {changed or 'nothing'}"
    bench.report("chaos", measured, "nothing left", not changed)
