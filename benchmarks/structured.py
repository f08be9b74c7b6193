"""The rows for Structured Streaming. They run structured_count.py."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.as_a_service import proportional_memory
from benchmarks.bench import HERE, Bench, median, require, row
from benchmarks.inputs import write_table
from tests.harness.service import KINDLING

PROGRAM = "structured_count.py"
MEMORY_SECONDS = 300


def _write_clicks(directory: Path, files: int, rows: int) -> None:
    """Each file has ten seconds of clicks on 1,000 pages, and some are up to five seconds late."""
    generator = np.random.default_rng(19)
    directory.mkdir()
    for number in range(files):
        millis = 1_000_000 + 10_000 * number + generator.integers(-5_000, 10_000, rows)
        path = directory / f"{number:03}.csv"
        write_table(path, np.column_stack([millis, generator.integers(0, 1_000, rows)]), "%d,page%d")
        os.utime(path, (time.time() - files + number,) * 2)


def _side_by_side(bench: Bench, name: str, files: int, rows: int, files_in_a_batch: int, key: str, bar: float) -> None:
    with tempfile.TemporaryDirectory() as scratch, bench.cluster() as service:
        _write_clicks(Path(scratch, "clicks"), files, rows)
        arguments = [scratch, f"{scratch}/clicks", str(files_in_a_batch)]
        ours, theirs = [], []
        for _ in bench.runs:
            ours.append(json.loads(service.run("submit", "--master", "cluster", str(HERE / PROGRAM), *arguments)))
            theirs.append(json.loads(bench.on_spark(PROGRAM, *arguments)))
    checksums = {tuple(run["checksum"]) for run in ours + theirs}
    require(len(checksums) == 1, f"{name} gave {checksums}")
    bench.report_speed(name, median(ours, key), "Spark", median(theirs, key), bar)


@row
def structured_throughput(bench: Bench) -> None:
    _side_by_side(bench, "structured_throughput", 40, 250_000, files_in_a_batch=4, key="seconds", bar=2)


@row
def structured_latency(bench: Bench) -> None:
    _side_by_side(bench, "structured_latency", 50, 100, files_in_a_batch=1, key="batch_seconds", bar=10)


@row
def structured_memory(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as scratch, bench.cluster() as service:
        command = [*KINDLING, "submit", "--master", "cluster", str(HERE / PROGRAM), scratch, str(MEMORY_SECONDS + 5)]
        memory = []
        with subprocess.Popen(command, env=service.environment) as driver:
            for _ in range(MEMORY_SECONDS // 10):
                time.sleep(10)
                memory.append(proportional_memory(service.process.pid) + proportional_memory(driver.pid))
        require(driver.returncode == 0, "the query failed")
    before, after = statistics.median(memory[6:12]), statistics.median(memory[-6:])
    note = f"({after:.0f} MB in minute 5, {before:.0f} MB in minute 2)"
    bench.report_limit("structured_memory", after / before, "× the memory", 1.05, note)
