"""The rows that have no peer: how the service feels, and what it takes up."""

import statistics
import subprocess
import time
from contextlib import ExitStack, suppress

import networkx
import psutil
import requests

from benchmarks import inputs
from benchmarks.bench import HERE, Bench, require, row
from engine.core.units import MB
from tests.harness.service import KINDLING, wait_for


def small_graph() -> tuple[bytes, dict[int, float]]:
    path = inputs.find("edges_small.txt")
    graph = networkx.read_edgelist(path, create_using=networkx.DiGraph, nodetype=int)
    return path.read_bytes(), networkx.pagerank(graph, tol=1e-14, max_iter=1000)


def require_ranks(result: dict, expected: dict[int, float]) -> None:
    ranks = {item["vertex"]: item["rank"] for item in result["ranks"]}
    require(ranks.keys() == expected.keys() and all(abs(ranks[v] - expected[v]) < 1e-6 for v in ranks), "the ranks")


@row
def submit_to_result(bench: Bench) -> None:
    (edges, expected), samples = small_graph(), []
    with bench.cluster() as service:
        client = service.client("bench")
        dataset = client.upload("edges.txt", edges)
        for _ in range(3 * len(bench.runs)):
            wait_for(lambda: all(slot["mode"] == "idle" for slot in service.board.look()["slots"].values()))
            start = time.perf_counter()
            client.wait(submission := client.submit(app="pagerank", dataset=dataset), period=0.05)
            samples.append(time.perf_counter() - start)
            require_ranks(client.result(submission), expected)
    bench.report_limit("submit_to_result", statistics.median(samples), "s", 1.5)


@row
def wide_table(bench: Bench) -> None:
    lines = [[f"c{column}" for column in range(1_000)]]
    lines += [[str(row * column % 997) for column in range(1_000)] for row in range(20)]
    samples = []
    with bench.cluster() as service:
        client = service.client("bench")
        client.upload("wide.csv", "\n".join(map(",".join, lines)))
        for _ in bench.runs:
            start = time.perf_counter()
            submission = client.submit(app="sql", params={"query": "SELECT count(*) FROM wide"})
            client.wait(submission, period=0.05)
            samples.append(time.perf_counter() - start)
            require(client.result(submission)["rows"] == [[20]], "the count")
    bench.report_limit("wide_table", statistics.median(samples), "s", 3)


def _seconds_to_load(address: str) -> float:
    samples = []
    for _ in range(200):
        start = time.perf_counter()
        requests.get(address).raise_for_status()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples)


@row
def stalled_uploads(bench: Bench) -> None:
    with bench.cluster() as service, ExitStack() as connections:
        client, page = service.client("bench"), f"{service.address}/sign-in"
        usual = _seconds_to_load(page)
        for _ in range(100):
            connections.enter_context(client.stalled_upload(sent=1 * MB, declared=100 * MB))
        wait_for(lambda: service.uploads_held() == 100)
        beside = _seconds_to_load(page)
    times = f"({1000 * beside:.1f} ms against {1000 * usual:.1f} ms)"
    bench.report_limit("stalled_uploads", beside / usual, "times as long", 1.5, times)


def proportional_memory(pid: int) -> float:
    root = psutil.Process(pid)
    total = 0
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / MB


@row
def idle_memory(bench: Bench) -> None:
    with bench.cluster() as service:
        client = service.client("bench")  # after a job, so that everything has been loaded
        client.result(client.submit(app="pagerank", dataset=client.upload("edges.txt", small_graph()[0])))
        wait_for(lambda: not service.runners(1) and not service.runners(2))
        bench.report_limit("idle_memory", proportional_memory(service.process.pid), "MB", 600, "(kindling up)")
    command = [*KINDLING, "submit", "--master", "local[2]", str(HERE / "one_count.py"), "wait"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as local:
        require(local.stdout and local.stdout.readline() == b"100\n", "the count")
        bench.report_limit("idle_memory", proportional_memory(local.pid), "MB", 200, "(local[2])")
