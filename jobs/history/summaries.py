"""Figures drawn from history, for the pages and for the monitoring routes alike."""

import platform
from collections.abc import Sequence
from typing import Any

from django.db import connection
from django.db.models import Count, F, Q, QuerySet, Sum

from engine.core.conf import DEFAULTS, SparkConf
from engine.core.events import METRICS
from engine.core.version import KINDLING_VERSION, __version__
from jobs.models import Application, Block, CachedRDD, Executor, Stage, TaskAttempt

QUARTILES = (0, 0.25, 0.5, 0.75, 1)
FAILED = ("failed", "crashed", "over_limit", "fetch_failed")


def tasks_of(stage: Stage) -> QuerySet:
    return TaskAttempt.objects.filter(application=stage.application_id, stage=stage.number)


def quantiles(stage: Stage, tasks: QuerySet, points: Sequence[float] = QUARTILES) -> dict[str, list[float]]:
    """Of the tasks that succeeded: `seconds`, `delay`, and each metric."""
    measured = [name for name in METRICS if stage.metrics.get(name)]  # the others are all zeros, and need no reading
    rows = tasks.filter(state="succeeded").values_list(F("ended") - F("started"), F("started") - F("queued"), *measured)
    with connection.cursor() as cursor:  # past the ORM, whose conversion of each value would take most of the time
        cursor.execute(*rows.query.sql_with_params())
        columns = dict(zip(["seconds", "delay", *measured], map(sorted, zip(*cursor.fetchall()))))
    found = {
        name: [values[min(int(point * len(values)), len(values) - 1)] for point in points]
        for name, values in columns.items()
    }
    return {name: found.get(name, [0] * len(points)) for name in ("seconds", "delay", *METRICS)} if found else {}


def totals_by_attempt(stage: Stage) -> dict[int, dict[str, Any]]:
    """As the stage's own totals, for each of its attempts."""
    states = {"running": Q(ended=None), "succeeded": Q(state="succeeded"), "failed": Q(state__in=FAILED)}
    sums = {name: Count("partition", filter=state) for name, state in states.items()}
    sums |= {name: Sum(name) for name in METRICS} | {"seconds": Sum(F("ended") - F("started"), default=0.0)}
    rows = (
        tasks_of(stage)
        .values_list("stage_attempt")
        .annotate(**{f"total_{name}": total for name, total in sums.items()})
    )
    return {attempt: dict(zip(sums, totals)) for attempt, *totals in rows}


def cached_rdds(application: Application) -> list[dict[str, Any]]:
    stored = Block.objects.filter(Q(memory__gt=0) | Q(disk__gt=0), application=application)
    totals = stored.values("rdd").annotate(cached=Count("partition"), in_memory=Sum("memory"), on_disk=Sum("disk"))
    by_rdd, nothing = {row["rdd"]: row for row in totals}, {"cached": 0, "in_memory": 0, "on_disk": 0}
    rdds = CachedRDD.objects.filter(application=application).order_by("-number").values()[:1000]
    return [rdd | by_rdd.get(rdd["number"], nothing) for rdd in rdds]


def executors(application: Application) -> list[dict[str, Any]]:
    """Those that were there while it ran, with what each did for it."""
    work = (
        TaskAttempt.objects.filter(application=application)
        .values("slot")
        .annotate(
            total=Count("partition"),
            active=Count("partition", filter=Q(ended=None)),
            succeeded=Count("partition", filter=Q(state="succeeded")),
            failed=Count("partition", filter=Q(state__in=FAILED)),
            seconds=Sum(F("ended") - F("started"), default=0.0),
            input=Sum("input_bytes"),
            shuffle_read=Sum("shuffle_read_bytes"),
            shuffle_write=Sum("shuffle_write_bytes"),
        )
    )
    held = Block.objects.filter(application=application).values("slot")
    held = held.annotate(blocks=Count("partition"), in_memory=Sum("memory"), on_disk=Sum("disk"))
    by_slot = {row["slot"]: row for row in work}
    holdings = {row["slot"]: row for row in held}
    present = Q(name__in=by_slot) if application.ended else Q(name__in=by_slot) | Q(left=None)
    names = "total active succeeded failed seconds input shuffle_read shuffle_write blocks in_memory on_disk"
    return [
        dict.fromkeys(names.split(), 0) | slot | by_slot.get(slot["name"], {}) | holdings.get(slot["name"], {})
        for slot in Executor.objects.filter(present).order_by("name").values()
    ]


def environment(application: Application) -> dict[str, list[tuple[str, str]]]:
    """Settings arrive with their secrets already masked, so history never holds one."""
    conf = SparkConf(loadDefaults=False).setAll(application.conf.items())
    unused = set(conf.unused())
    return {
        "given": sorted(item for item in conf.getAll() if item[0] not in unused),
        "unused": sorted(item for item in conf.getAll() if item[0] in unused),
        "defaults": sorted((key, value) for key, value in DEFAULTS.items() if value and not conf.contains(key)),
        "versions": [("Kindling", KINDLING_VERSION), ("Spark API", __version__), ("Python", platform.python_version())],
    }
