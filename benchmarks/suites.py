"""The rows in which a whole suite of DataFrame queries runs on Kindling, on Spark and on Sail."""

import json
import math
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks import suite_inputs
from benchmarks.bench import HERE, Bench, median, row
from tests.harness.service import Service

# One run of a suite: for each query, the line that queries.py printed.
Run = dict[str, dict[str, Any]]
PROGRAM = "queries.py"
LISTED = 5  # so many of the longest queries, and so many of the slowest beside Spark


@row
def wrangling(bench: Bench) -> None:
    _side_by_side(bench, "wrangling", suite_inputs.wrangling(bench), mean_bar=5, worst_bar=2)


@row
def tpch(bench: Bench) -> None:
    _side_by_side(bench, "tpch", suite_inputs.tpc(bench, "tpch"), mean_bar=8, worst_bar=3)


@row
def tpcds(bench: Bench) -> None:
    _side_by_side(bench, "tpcds", suite_inputs.tpc(bench, "tpcds"), mean_bar=6, worst_bar=1)


@row
def tpch_five_times(bench: Bench) -> None:
    small = _arguments(bench, "tpch", suite_inputs.tpc(bench, "tpch"))
    large = _arguments(bench, "tpch", suite_inputs.tpc(bench, "tpch", scale=5))
    small_runs, large_runs = [], []
    with bench.cluster(2, KINDLING_RUNNER_MEMORY="512m") as service:
        for _ in bench.runs:
            small_runs.append(on_kindling(service, small))
            large_runs.append(on_kindling(service, large))
    report_answers(bench, "tpch_five_times", small_runs, "Sail's at scale 1", _on_sail(bench, small))
    report_answers(bench, "tpch_five_times", large_runs, "Sail's at scale 5", _on_sail(bench, large))

    once, fivefold = _seconds(small_runs), _seconds(large_runs)
    total_once, total_fivefold = sum(once.values()), sum(fivefold.values())
    times = f"({total_fivefold:.3g} s against {total_once:.3g} s)"
    bench.report_limit("tpch_five_times", total_fivefold / total_once, "× the time", 7, times)
    for query in sorted(once, key=lambda query: once[query] / fivefold[query])[:LISTED]:
        _note(f"{query:14} {fivefold[query]:.2f} s against {once[query]:.2f} s")


def _side_by_side(bench: Bench, suite: str, folder: Path, mean_bar: float, worst_bar: float) -> None:
    arguments = _arguments(bench, suite, folder)
    ours, spark, sail = [], [], []
    with bench.cluster() as service:
        for _ in bench.runs:
            ours.append(on_kindling(service, arguments))
            spark.append(_parsed(bench.output_on_spark(PROGRAM, *arguments)))
            sail.append(_on_sail(bench, arguments))
    report_answers(bench, suite, ours, "Spark's", spark[0])
    report_speeds(bench, suite, ours, spark, sail, mean_bar, worst_bar)


def _arguments(bench: Bench, suite: str, folder: Path) -> list[str]:
    return [suite, str(folder), *(["--only", *bench.only] if bench.only else [])]


def on_kindling(service: Service, arguments: list[str]) -> Run:
    return _parsed(service.run("submit", "--master", "cluster", str(HERE / PROGRAM), *arguments))


def _on_sail(bench: Bench, arguments: list[str]) -> Run:
    return _parsed(bench.output_on_sail(PROGRAM, *arguments, "--sail"))


def _parsed(output: str) -> Run:
    lines = [json.loads(line) for line in output.splitlines() if line.startswith('{"query"')]
    if not lines:
        raise SystemExit("No query ran. Queries have names such as q6 and typed_dates.")
    return {line["query"]: line for line in lines}


def report_answers(bench: Bench, name: str, runs: Sequence[Run], whose: str, reference: Run) -> None:
    faults = {}
    for run in runs:
        for query, expected in reference.items():
            if fault := _fault(run[query], expected):
                faults[query] = fault
    bench.report(name, f"{len(reference) - len(faults)} of {len(reference)} answers are {whose}", "all", not faults)
    for query, fault in faults.items():
        _note(f"{query:14} {fault}")


def _fault(found: dict[str, Any], expected: dict[str, Any]) -> str | None:
    if "error" in found:
        return f"failed with {found['error']}"
    if "error" in expected:
        return f"cannot be checked, since the peer failed with {expected['error']}"
    *counts, total = found["answer"]
    *expected_counts, expected_total = expected["answer"]
    if counts == expected_counts and math.isclose(total, expected_total, rel_tol=1e-5):
        return None
    return f"gave {found['answer']}, not {expected['answer']}"


def report_speeds(
    bench: Bench,
    suite: str,
    our_runs: Sequence[Run],
    spark_runs: Sequence[Run],
    sail_runs: Sequence[Run],
    mean_bar: float,
    worst_bar: float,
) -> None:
    ours, spark, sail = _seconds(our_runs), _seconds(spark_runs), _seconds(sail_runs)
    speeds = {query: spark[query] / ours[query] for query in ours}
    slowest_first = sorted(speeds, key=lambda query: speeds[query])
    mean, worst = statistics.geometric_mean(speeds.values()), slowest_first[0]
    totals = f"Kindling {sum(ours.values()):.3g} s, Spark {sum(spark.values()):.3g} s"
    bench.report(suite, f"{totals}: {mean:.2f}× its speed, geometric mean", f"{mean_bar}× or more", mean >= mean_bar)
    worst_speed = f"the worst query, {worst}: {speeds[worst]:.2f}× Spark's speed"
    bench.report(suite, worst_speed, f"{worst_bar}× or more", speeds[worst] >= worst_bar)

    done_by_sail = [query for query in ours if all("answer" in run[query] for run in sail_runs)]
    if done_by_sail:
        against_sail = statistics.geometric_mean(sail[query] / ours[query] for query in done_by_sail)
        sail_total = sum(sail[query] for query in done_by_sail)
        _note(f"Sail {sail_total:.3g} s for the {len(done_by_sail)} that it ran: {against_sail:.2f}× its speed")

    longest = sorted(ours, key=lambda query: ours[query])[-LISTED:]
    _note(f"{'slowest':14} {'Kindling':>9} {'Spark':>9} {'Sail':>9}")
    for query in slowest_first:
        if query in longest or query in slowest_first[:LISTED]:
            on_sail = f"{sail[query]:7.2f} s" if query in done_by_sail else "   failed"
            _note(f"{query:14} {ours[query]:7.2f} s {spark[query]:7.2f} s {on_sail}  {speeds[query]:.2f}× Spark's")


def _seconds(runs: Sequence[Run]) -> dict[str, float]:
    """Each query's median. One that failed counts with the time that it took."""
    return {query: median([run[query] for run in runs]) for query in runs[0]}


def _note(text: str) -> None:
    print(f"{'':22} {text}", flush=True)
