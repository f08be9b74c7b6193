"""Turning a SparkConf into a running application: its supervisor, its store and its scheduler."""

from __future__ import annotations

import os
import re
import sys
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from engine.cluster import link
from engine.core import settings
from engine.core.conf import EXECUTOR_ENV, SHOW_DATA, SparkConf, launch_settings, parse_boolean, without_secrets
from engine.core.messages.supervisor import Open
from engine.core.units import parse_duration, parse_size
from engine.io.filesystem import local_path
from engine.scheduler.policy import Policy
from engine.scheduler.pools import Pool, read_allocations
from engine.scheduler.ticket import Environment
from engine.storage.store import Store, StoreAccess

if TYPE_CHECKING:
    from engine.cluster.runtime import Runtime

MAX_LOCAL_SLOTS = 64
LOCAL_MASTER = re.compile(r"local(?:\[\s*(?P<slots>\*|[1-9]\d*)\s*(?:,\s*(?P<max_failures>[1-9]\d*)\s*)?\])?")
# What tasks need to reach the same files.
_PASSED_ON = ("AWS_", "FSSPEC_", "HADOOP_", "JAVA_HOME", "CLASSPATH", "MPLCONFIGDIR", "TZ")


class Master(NamedTuple):
    """What `spark.master` asks for: `cluster`, `local`, `local[SLOTS]` or `local[SLOTS, MAX_FAILURES]`."""

    on_cluster: bool
    parallelism: int | None  # None for as many as there are slots
    max_failures: str | None

    @classmethod
    def of(cls, conf: SparkConf) -> Master:
        """A program that was sent to the cluster runs there, whatever master its code names."""
        name = conf.parsed("spark.master", str)
        on_cluster = link.service_channel is not None or "cluster" in (name, launch_settings.get("spark.master"))
        if local := LOCAL_MASTER.fullmatch(name):
            parallelism = None if local["slots"] == "*" else int(local["slots"] or 1)
            return cls(on_cluster, parallelism, local["max_failures"])
        if on_cluster:
            return cls(True, None, None)
        raise ValueError(f"The master {name!r} is not supported. Use local, local[4], local[*] or cluster.")


def start(conf: SparkConf) -> tuple[Runtime, int]:
    """The application's runtime, and its default parallelism."""
    master = Master.of(conf)
    if master.max_failures:
        conf.setIfMissing("spark.task.maxFailures", master.max_failures)

    # Every setting is read first, so that a wrong one is reported before anything has been started.
    policy = _policy(conf)
    pools = {} if master.on_cluster else _local_pools(conf)
    locality_wait = conf.parsed("spark.locality.wait", partial(parse_duration, default_unit="ms"))
    task_memory = conf.parsed("spark.python.worker.memory", partial(parse_size, default_unit="m"))
    show_progress = conf.parsed("spark.ui.showConsoleProgress", parse_boolean)
    speculation = conf.parsed("spark.speculation", parse_boolean)
    shows_data = conf.parsed(SHOW_DATA, parse_boolean)
    parallelism = conf.parsed("spark.default.parallelism", lambda text: settings.parse_count(text) if text else None)
    request = Open(
        name=conf.parsed("spark.app.name", str),
        conf=without_secrets(conf.getAll()),
        cap=conf.parsed("spark.cores.max", lambda text: 0 if text == "0" else settings.parse_count(text)),
        directory=os.getcwd(),
        pools={name: asdict(pool) for name, pool in pools.items()},
    )

    local_slots = None if master.on_cluster else min(master.parallelism or settings.cores(), MAX_LOCAL_SLOTS)
    supervisor = link.Link(link.service_channel) if link.service_channel else link.Link.to_sidecar(local_slots)
    try:
        from engine.cluster.runtime import Runtime  # slow, so it is imported while the sidecar starts

        granted = supervisor.open(request)
    except BaseException:
        supervisor.close()
        raise
    supervisor.locality_wait = locality_wait
    supervisor.uses_pools = master.on_cluster or bool(pools)

    if granted.runner_memory:  # a task may have several operators filling memory, and blocks besides
        task_memory = min(task_memory, granted.runner_memory // 4)
    environment = Environment(task_memory, policy.max_result_size, show_progress, _import_paths(), _variables(conf))
    environment.is_interactive = not hasattr(sys.modules["__main__"], "__file__")
    runtime = Runtime(supervisor, Store(StoreAccess(**granted.store)), policy, environment, speculation)
    runtime.samples.shows_data = shows_data
    return runtime, parallelism or master.parallelism or local_slots or max(2, granted.slots)


def _policy(conf: SparkConf) -> Policy:
    return Policy(
        max_failures=conf.parsed("spark.task.maxFailures", settings.parse_count),
        max_fetch_failures=conf.parsed("spark.stage.maxConsecutiveAttempts", settings.parse_count),
        max_result_size=conf.parsed("spark.driver.maxResultSize", parse_size),
        speculation_quantile=conf.parsed("spark.speculation.quantile", float),
        speculation_multiplier=conf.parsed("spark.speculation.multiplier", float),
        speculation_minimum=conf.parsed("spark.speculation.minTaskRuntime", partial(parse_duration, default_unit="ms")),
    )


def _local_pools(conf: SparkConf) -> dict[str, Pool]:
    """As in Spark, pools count only in FAIR mode. On a cluster the staff define them, and they always count."""
    mode = conf.parsed("spark.scheduler.mode", lambda text: Pool(mode=text.upper()).mode)  # a Pool checks its mode
    if mode == "FIFO":
        return {}
    pools = {"default": Pool()}
    if path := conf.get("spark.scheduler.allocation.file"):
        with open(local_path(path.removeprefix("file://")), "rb") as allocations:
            pools |= read_allocations(allocations.read())
    return pools


def follow_import_paths(environment: Environment) -> None:
    """Pass on the directories that the program has put in `sys.path` since its context started."""
    if added := [path for path in _import_paths() if path not in environment.import_paths]:
        environment.import_paths = added + environment.import_paths


def _import_paths() -> list[str]:
    """The driver's own directories, such as its script's. Runners have an installation of their own."""
    installation = tuple(os.path.join(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix))
    paths = []
    for entry in sys.path:
        with suppress(FileNotFoundError):  # a relative one, in a working directory that has been deleted
            paths.append(os.path.abspath(entry))
    return [path for path in paths if not path.startswith(installation)]


def _variables(conf: SparkConf) -> dict[str, str]:
    """The environment variables that runners take on."""
    passed_on = {name: value for name, value in os.environ.items() if name.startswith(_PASSED_ON)}
    asked_for = {key.removeprefix(EXECUTOR_ENV): value for key, value in conf.getAll() if key.startswith(EXECUTOR_ENV)}
    return passed_on | asked_for
