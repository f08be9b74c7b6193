"""Figures drawn from history, for the pages and for the monitoring routes alike."""

import platform
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db import connection
from django.db.models import Count, F, Q, QuerySet, Sum

from engine.core.conf import DEFAULTS, SparkConf
from engine.core.events import METRICS
from engine.core.version import KINDLING_VERSION, __version__
from jobs.models import Application, Block, CachedRDD, Executor, Stage, TaskAttempt

QUARTILES = (0, 0.25, 0.5, 0.75, 1)
FAILED = ("failed", "crashed", "over_limit", "fetch_failed")


@dataclass
class RDDSummary:
    """A cached RDD, and how much of it is stored."""

    number: int
    name: str
    label: str | None
    level: str
    partitions: int
    cached: int = 0  # partitions
    in_memory: int = 0  # bytes
    on_disk: int = 0


@dataclass
class ExecutorSummary:
    """A slot, with the tasks that it ran and the blocks that it holds for one application."""

    name: str
    host: str
    joined: float | None
    left: float | None
    reason: str  # why it left
    total: int = 0  # tasks
    active: int = 0
    succeeded: int = 0
    failed: int = 0
    lost: int = 0  # with their process
    seconds: float = 0
    input: int = 0  # bytes
    shuffle_read: int = 0
    shuffle_write: int = 0
    blocks: int = 0
    in_memory: int = 0  # bytes
    on_disk: int = 0


class Environment(NamedTuple):
    given: list[tuple[str, str]]  # as it started
    changed: list[tuple[str, str]]  # while it ran
    unused: list[tuple[str, str]]  # given, but of no use without a JVM
    defaults: list[tuple[str, str]]
    versions: list[tuple[str, str]]


def tasks_of(stage: Stage) -> QuerySet[TaskAttempt]:
    return TaskAttempt.objects.filter(application=stage.application_id, stage=stage.number)


def quantiles(
    stage: Stage, tasks: QuerySet[TaskAttempt], points: Sequence[float] = QUARTILES
) -> dict[str, list[float]]:
    """The quantiles of `seconds`, `delay` and each metric over the tasks that succeeded. Empty if none did."""
    measured = [name for name in METRICS if stage.metrics.get(name)]  # the others are all zeros, and need no reading
    query = tasks.filter(state="succeeded").values_list(
        F("ended") - F("started"), F("started") - F("queued"), *measured
    )
    with connection.cursor() as cursor:  # past the ORM, whose conversion of each value would take most of the time
        cursor.execute(*query.query.sql_with_params())
        rows = cursor.fetchall()
    if not rows:
        return {}
    ranks = [min(int(point * len(rows)), len(rows) - 1) for point in points]
    found: dict[str, list[float]] = {name: [0] * len(points) for name in ("seconds", "delay", *METRICS)}
    for name, values in zip(["seconds", "delay", *measured], zip(*rows)):
        ordered = sorted(values)
        found[name] = [ordered[rank] for rank in ranks]
    return found


def totals_by_attempt(stage: Stage) -> dict[int, dict[str, float]]:
    """For each attempt at a stage, how many of its tasks are in each state, and the sums of their metrics."""
    totals = {
        "running": Count("partition", filter=Q(ended=None)),
        "succeeded": Count("partition", filter=Q(state="succeeded")),
        "failed": Count("partition", filter=Q(state__in=FAILED)),
        "seconds": Sum(F("ended") - F("started"), default=0.0),
        **{name: Sum(name) for name in METRICS},
    }
    annotations = {f"total_{name}": total for name, total in totals.items()}  # none may have the name of a field
    rows = tasks_of(stage).values_list("stage_attempt").annotate(**annotations)
    return {attempt: dict(zip(totals, values)) for attempt, *values in rows}


def cached_rdds(application: Application) -> list[RDDSummary]:
    """The latest first."""
    stored = Block.objects.filter(Q(memory__gt=0) | Q(disk__gt=0), application=application)
    sizes = stored.values("rdd").annotate(cached=Count("partition"), in_memory=Sum("memory"), on_disk=Sum("disk"))
    sizes_by_rdd = {row.pop("rdd"): row for row in sizes}
    rdds = CachedRDD.objects.filter(application=application).order_by("-number")
    return [
        RDDSummary(**rdd, **sizes_by_rdd.get(rdd["number"], {}))
        for rdd in rdds.values("number", "name", "label", "level", "partitions")[:1000]
    ]


def executors(application: Application) -> list[ExecutorSummary]:
    """The slots that ran its tasks and, while it is running, all others that are there."""
    work = (
        TaskAttempt.objects.filter(application=application)
        .values("slot")
        .annotate(
            total=Count("partition"),
            active=Count("partition", filter=Q(ended=None)),
            succeeded=Count("partition", filter=Q(state="succeeded")),
            failed=Count("partition", filter=Q(state__in=FAILED)),
            lost=Count("partition", filter=Q(state="lost")),
            seconds=Sum(F("ended") - F("started"), default=0.0),
            input=Sum("input_bytes"),
            shuffle_read=Sum("shuffle_read_bytes"),
            shuffle_write=Sum("shuffle_write_bytes"),
        )
    )
    blocks = (
        Block.objects.filter(application=application)
        .values("slot")
        .annotate(blocks=Count("partition"), in_memory=Sum("memory"), on_disk=Sum("disk"))
    )
    work_by_slot = {row.pop("slot"): row for row in work}
    blocks_by_slot = {row.pop("slot"): row for row in blocks}
    is_listed = Q(name__in=work_by_slot)
    if not application.ended:
        is_listed |= Q(left=None)
    slots = list(Executor.objects.filter(is_listed).order_by("name").values("name", "host", "joined", "left", "reason"))
    for name in sorted(work_by_slot.keys() - {slot["name"] for slot in slots}):  # the cores of real Spark's executors
        slots.append({"name": name, "host": "", "joined": application.started, "left": application.ended, "reason": ""})
    return [
        ExecutorSummary(**slot, **work_by_slot.get(slot["name"], {}), **blocks_by_slot.get(slot["name"], {}))
        for slot in slots
    ]


def environment(application: Application) -> Environment:
    """Settings arrive with their secrets already masked, so history never holds one."""
    latest = application.conf | application.changed_conf
    conf = SparkConf(loadDefaults=False).setAll((key, value) for key, value in latest.items() if value is not None)
    unused = set(conf.unused())
    used = [(key, value) for key, value in conf.getAll() if key not in unused]
    return Environment(
        given=sorted((key, value) for key, value in used if key not in application.changed_conf),
        changed=sorted((key, value) for key, value in used if key in application.changed_conf),
        unused=sorted((key, value) for key, value in conf.getAll() if key in unused),
        defaults=sorted((key, value) for key, value in DEFAULTS.items() if value and not conf.contains(key)),
        versions=[("Kindling", KINDLING_VERSION), ("Spark API", __version__), ("Python", platform.python_version())],
    )
