"""The rows in which one PySpark program runs on both engines."""

import statistics
import time
from collections.abc import Callable
from functools import partial

from benchmarks import inputs
from benchmarks.bench import ROWS, Bench, median, require, row

# Each workload's bar, as a multiple of Spark's speed, and the file that it reads.
WORKLOADS = {
    "tiny_job": (15, None),
    "tiny_shuffle": (12, None),
    "many_tasks": (70, None),
    "wordcount": (2.3, "corpus.txt"),
    "sort": (2.4, None),
    "join": (3, None),
    "group": (1.4, None),
    "pagerank_rdd": (4, "edges_200k.txt"),
    "kmeans_mllib": (3, "points.csv"),
    "logreg_mllib": (3, "labelled.csv"),
    "kmeans_ml": (4, "points.csv"),
    "logreg_ml": (4, "labelled.csv"),
    "df_small": (6, None),
    "df_agg": (4, "sales.csv"),
}


def _whole_process(name: str, bench: Bench, script: str, last_line: str) -> None:
    def seconds(run: Callable[[str], str]) -> float:
        start = time.perf_counter()
        require(run(script) == last_line, f"the output of {script}")
        return time.perf_counter() - start

    _ = bench.spark  # installed before the clock starts
    ours, theirs = zip(*[(seconds(bench.on_local), seconds(bench.on_spark)) for _ in bench.runs])
    bench.report_speed(name, statistics.median(ours), "Spark", statistics.median(theirs), 10)


@row
def cold_start(bench: Bench) -> None:
    _whole_process("cold_start", bench, "one_count.py", "100")


@row
def small_tests(bench: Bench) -> None:
    _whole_process("small_tests", bench, "small_tests.py", "200 passed")


def _side_by_side(name: str, bench: Bench) -> None:
    bar, file = WORKLOADS[name]
    if file:
        inputs.find(file)
    with bench.cluster() as service:
        ours, theirs = zip(*[(bench.workload_on(service, name), bench.workload_on_spark(name)) for _ in bench.runs])
    checksums = [run["checksum"] for run in ours + theirs]
    if name == "kmeans_ml":  # each engine's own random start leads to its own local optimum
        costs, rounds = zip(*checksums)
        require(len(set(rounds)) == 1 and max(costs) < 1.5 * min(costs), f"{name} gave {checksums}")
        print(f"{name:22} cost after {rounds[0]} rounds: Kindling {costs[0]:.4g}, Spark {costs[-1]:.4g}")
    else:
        require(len(set(checksums)) == 1, f"{name} gave {checksums}")
    bench.report_speed(name, median(ours), "Spark", median(theirs), bar)


ROWS.update({name: partial(_side_by_side, name) for name in WORKLOADS})


@row
def ten_times(bench: Bench) -> None:
    inputs.find("corpus_x10.txt")
    key_total = sum(index * 2_654_435_761 % 2**32 for index in range(20_000_000))
    small = dict.fromkeys(["KINDLING_RUNNER_MEMORY", "KINDLING_STORE_MEMORY"], "512m")
    with bench.cluster(2, **small) as service:
        for name in ("wordcount", "sort"):
            once, tenfold = zip(
                *[[bench.workload_on(service, name + size) for size in ("", "_x10")] for _ in bench.runs]
            )
            expected = key_total if name == "sort" else once[0]["checksum"]
            require(all(run["checksum"] == expected for run in tenfold), f"{name} at ten times the size")
            times = f"({name}: {median(tenfold):.3g} s against {median(once):.3g} s)"
            bench.report_limit("ten_times", median(tenfold) / median(once), "× the time", 15, times)
