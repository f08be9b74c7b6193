"""What every row has to work with: a cluster, real Spark, Sail, and a way to report against a bar."""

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

SPARK = ["pyspark==4.3.0", "numpy", "pandas", "pyarrow", "psutil"]
SAIL = ["pysail==0.7.2", "pyspark-client==4.2.0", "tpcgen-cli==4.0.0"]
CACHE = platformdirs.user_cache_path("kindling")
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
    def __init__(
        self,
        runs: int,
        spark: Path | None,
        sail: Path | None = None,
        tables: Path | None = None,
        only: Sequence[str] = (),
    ) -> None:
        self.runs = range(runs)
        self._spark, self._sail = spark, sail
        self.tables = (tables or inputs.DIRECTORY / "suites").resolve()
        self.only = only  # if there are any, the suites run just the queries with these names
        self.missed = False

    @contextmanager
    def cluster(self, slots: int = 2, **settings: str) -> Iterator[Service]:
        settings = {"KINDLING_NICENESS": ""} | settings  # its default, which the tests do without
        with tempfile.TemporaryDirectory() as directory, Service(Path(directory, "home"), slots, settings) as service:
            yield service

    @cached_property
    def spark(self) -> Path:
        """A virtualenv with real PySpark, which needs Java 17."""
        return _installed(self._spark or CACHE / "spark", "spark-submit", SPARK)

    @cached_property
    def sail(self) -> Path:
        """A virtualenv with Sail, which runs Spark's DataFrames in Rust, and with the generator of TPC's tables."""
        return _installed(self._sail or CACHE / "sail", "tpcgen-cli", SAIL)

    def output_on_spark(self, script: str, *arguments: str) -> str:
        variables = {"SPARK_LOCAL_IP": "127.0.0.1", "PATH": f"{self.spark / 'bin'}{os.pathsep}{os.environ['PATH']}"}
        command = [str(self.spark / "bin" / "spark-submit"), "--master", "local[2]", "--driver-memory", "4g"]
        return _output([*command, str(HERE / script), *arguments], outside_environment() | variables)

    def output_on_sail(self, script: str, *arguments: str) -> str:
        return _output([str(self.sail / "bin" / "python"), str(HERE / script), *arguments], outside_environment())

    def on_spark(self, script: str, *arguments: str) -> str:
        return self.output_on_spark(script, *arguments).splitlines()[-1]

    def on_local(self, script: str) -> str:
        command = [*KINDLING, "submit", "--master", "local[2]", str(HERE / script)]
        return _output(command, outside_environment()).splitlines()[-1]

    def workload_on_spark(self, name: str) -> dict[str, Any]:
        return json.loads(self.on_spark("workloads.py", name, str(inputs.DIRECTORY)))

    def workload_on(self, service: Service, name: str, *options: str) -> dict[str, Any]:
        program = [str(HERE / "workloads.py"), name, str(inputs.DIRECTORY)]
        return json.loads(service.run("submit", "--master", "cluster", *options, *program))

    def report(self, name: str, measured: str, bar: str, met: bool) -> None:
        self.missed |= not met
        print(f"{name:22} {measured:72} bar: {bar:18} {'met' if met else 'MISSED'}", flush=True)

    def report_speed(self, name: str, ours: float, peer: str, theirs: float, at_least: float) -> None:
        measured = f"Kindling {ours:.4g} s, {peer} {theirs:.4g} s: {theirs / ours:.2f}× its speed"
        self.report(name, measured, f"{at_least:.2g}× or more", theirs / ours >= at_least)

    def report_limit(self, name: str, value: float, unit: str, at_most: float, note: str = "") -> None:
        self.report(name, f"{value:.3g} {unit} {note}", f"{at_most:g} {unit} or less", value <= at_most)


def _installed(venv: Path, program: str, packages: list[str]) -> Path:
    if not (venv / "bin" / program).exists():
        print(f"Installing {packages[0]} into {venv} …", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([venv / "bin" / "pip", "install", "--quiet", *packages], check=True)
    return venv


def _output(command: list[str], environment: dict[str, str]) -> str:
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr[-3000:])
    return done.stdout
