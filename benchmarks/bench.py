"""What every row has to work with: a cluster, real Spark, and a way to report against a bar."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import platformdirs

from benchmarks import inputs
from tests.harness.service import KINDLING, Service, outside_environment

SPARK = "pyspark==4.3.0"
HERE = Path(__file__).parent
ROWS: dict[str, Callable[["Bench"], None]] = {}


def row(function: Callable[["Bench"], None]) -> Callable[["Bench"], None]:
    ROWS[function.__name__] = function
    return function


def median(samples: Sequence[Mapping[str, Any]], key: str = "seconds") -> float:
    return statistics.median(sample[key] for sample in samples)


def require(agreed: object, complaint: str) -> None:
    if not agreed:
        raise SystemExit(f"Wrong answer: {complaint}")


class Bench:
    def __init__(self, runs: int, spark: Path | None) -> None:
        self.runs, self._spark = range(runs), spark
        self.missed = False

    @contextmanager
    def cluster(self, slots: int = 2, **settings: str) -> Iterator[Service]:
        with tempfile.TemporaryDirectory() as directory, Service(Path(directory, "home"), slots, settings) as service:
            yield service

    @cached_property
    def spark(self) -> Path:
        """A virtualenv with real PySpark, which needs Java 17."""
        venv = self._spark or platformdirs.user_cache_path("kindling") / "spark"
        if not (venv / "bin" / "spark-submit").exists():
            print(f"Installing {SPARK} into {venv} …", file=sys.stderr)
            subprocess.run([sys.executable, "-m", "venv", venv], check=True)
            subprocess.run([venv / "bin" / "pip", "install", "--quiet", SPARK, "numpy", "psutil"], check=True)
        return venv

    def on_spark(self, script: str, *arguments: str) -> str:
        variables = {"SPARK_LOCAL_IP": "127.0.0.1", "PATH": f"{self.spark / 'bin'}{os.pathsep}{os.environ['PATH']}"}
        command = [str(self.spark / "bin" / "spark-submit"), "--master", "local[2]", "--driver-memory", "4g"]
        return _last_line([*command, str(HERE / script), *arguments], outside_environment() | variables)

    def on_local(self, script: str) -> str:
        return _last_line([*KINDLING, "submit", "--master", "local[2]", str(HERE / script)], outside_environment())

    def workload_on_spark(self, name: str) -> dict[str, Any]:
        return json.loads(self.on_spark("workloads.py", name, str(inputs.DIRECTORY)))

    def workload_on(self, service: Service, name: str) -> dict[str, Any]:
        return json.loads(
            service.run("submit", "--master", "cluster", str(HERE / "workloads.py"), name, str(inputs.DIRECTORY))
        )

    def report(self, name: str, measured: str, bar: str, met: bool) -> None:
        self.missed |= not met
        print(f"{name:22} {measured:72} bar: {bar:18} {'met' if met else 'MISSED'}", flush=True)

    def report_speed(self, name: str, ours: float, peer: str, theirs: float, at_least: float) -> None:
        measured = f"Kindling {ours:.4g} s, {peer} {theirs:.4g} s: {theirs / ours:.2f}× its speed"
        self.report(name, measured, f"{at_least:.2g}× or more", theirs / ours >= at_least)

    def report_limit(self, name: str, value: float, unit: str, at_most: float, note: str = "") -> None:
        self.report(name, f"{value:.3g} {unit} {note}", f"{at_most:g} {unit} or less", value <= at_most)


def _last_line(command: list[str], environment: dict[str, str]) -> str:
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr[-3000:])
    return done.stdout.splitlines()[-1]
