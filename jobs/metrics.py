"""What an operator would alert on, in Prometheus' text format. docs/deployment.md lists the metrics.

Nothing is counted in this process. Each figure is read from the database, Redis or the disk when it is asked for, so
every web process gives the same answer, and a restart resets nothing.
"""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import closing

from django.contrib.auth.models import User
from django.db.models import Count, Min
from django.utils import timezone
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from engine.core import events, settings
from engine.scheduler.board import Board
from engine.scheduler.board_state import BoardState
from engine.storage.connection import connect
from jobs import cluster
from jobs.models import RecorderPosition, Submission

PARTS = ("redis", "dispatcher", "recorder", "drivers", "slots")
REDIS_SECONDS = 2  # well within the ten that Prometheus waits for an answer


class _Service(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _work()
        yield _people()
        yield from _disk()
        try:
            of_the_cluster = list(_cluster())
            missing = cluster.missing_parts()
        except cluster.UNREACHABLE:  # its figures are unknown, so they are left out and not given as 0
            of_the_cluster = []
            missing = ["redis"]
        yield from of_the_cluster
        is_up = {part: part not in missing and "redis" not in missing for part in PARTS}
        yield _gauges("part_up", "Whether each part of the service is working.", "part", is_up)


def as_text() -> bytes:
    return generate_latest(_Service())


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"kindling_{name}", meaning, value=value)


def _gauges(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"kindling_{name}", meaning, labels=[label])
    for label_value, value in values.items():
        family.add_metric([label_value], value)
    return family


def _work() -> Iterator[Metric]:
    submissions = dict.fromkeys(Submission.STATES, 0)
    kernels = dict.fromkeys(Submission.STATES, 0)
    for is_console, state, count in Submission.objects.values_list("is_console", "state").annotate(Count("pk")):
        counts = kernels if is_console else submissions
        counts[state] = count
    yield _gauges("submissions", "Submissions that have not been deleted.", "state", submissions)
    open_kernels = {state: kernels[state] for state in Submission.UNFINISHED}
    yield _gauges("kernels", "Kernels of notebooks, and other consoles.", "state", open_kernels)

    # One that runs after others is meant to wait.
    oldest = Submission.objects.filter(state=Submission.QUEUED, after=[]).aggregate(time=Min("created"))["time"]
    waited = (timezone.now() - oldest).total_seconds() if oldest else 0
    yield _gauge("queue_age_seconds", "How long the oldest queued submission or kernel has waited.", waited)


def _people() -> Metric:
    active = User.objects.filter(is_active=True).count()
    suspended = User.objects.filter(is_active=False).count()
    return _gauges("people", "People who have an account.", "state", {"active": active, "suspended": suspended})


def _disk() -> Iterator[Metric]:
    places = {"data": shutil.disk_usage(settings.data_directory()), "home": shutil.disk_usage(settings.home())}
    sizes = {place: disk.total for place, disk in places.items()}
    free = {place: disk.free for place, disk in places.items()}
    yield _gauges("disk_size_bytes", "The size of the file system that the directory is on.", "directory", sizes)
    yield _gauges("disk_free_bytes", "The free space of the file system that the directory is on.", "directory", free)


def _cluster() -> Iterator[Metric]:
    with closing(connect(settings.redis_url(), timeout=REDIS_SECONDS)) as redis:
        board = Board(redis)
        state = board.look()
        yield from _slots_and_tasks(state)
        lag = _recorder_lag(board, now=state["time"])
        yield _gauge("recorder_lag_seconds", "The age of the oldest event that is not yet in the database.", lag)
        memory = board.redis.info("memory")
        yield _gauge("redis_used_bytes", "The memory that Redis uses.", memory["used_memory"])
        yield _gauge("redis_limit_bytes", "Redis's maxmemory, which is 0 if it has none.", memory["maxmemory"])


def _slots_and_tasks(board: BoardState) -> Iterator[Metric]:
    slots = board["slots"].values()
    busy = sum("task" in slot for slot in slots)
    yield _gauges("slots", "Slots that are alive.", "state", {"busy": busy, "idle": len(slots) - busy})
    tasks = {
        "waiting": sum(task_set["waiting"] for task_set in board["sets"].values()),
        "running": busy,
        "suspended": sum(len(slot["suspended"]) for slot in slots),
    }
    yield _gauges("tasks", "Tasks of the stages that are running.", "state", tasks)


def _recorder_lag(board: Board, now: float) -> float:
    recorded = RecorderPosition.objects.values_list("event_id", flat=True).first() or "0"
    unrecorded = board.redis.xrange(events.STREAM, min=f"({recorded}", count=1)
    if not unrecorded:
        return 0
    ((entry_id, _),) = unrecorded
    milliseconds, _, _ = entry_id.partition(b"-")  # when Redis added it
    return max(0, now - int(milliseconds) / 1000)
