"""Spark's events about tasks, as ours."""

from collections import defaultdict
from itertools import count
from typing import Any

from engine.core.events.driver import TaskReplayed
from engine.core.events.limits import TEXT_SHOWN
from engine.core.messages.tasks import Outcome
from jobs.real_spark.stages import Fields

MOST_CORES = 1024  # of one executor, that are told apart
_OUTCOMES: dict[str, Outcome] = {
    "Success": "succeeded",
    "FetchFailed": "fetch_failed",
    "TaskKilled": "killed",
    "TaskCommitDenied": "killed",
    "ExecutorLostFailure": "lost",
    "TaskResultLost": "lost",
}
_LOCALITIES: dict[str, Any] = {"PROCESS_LOCAL": "PROCESS_LOCAL", "NODE_LOCAL": "NODE_LOCAL", "NO_PREF": "NO_PREF"}


class Tasks:
    """Spark's executors run several tasks at once, and our slots one. So each of their cores is shown as a slot."""

    def __init__(self) -> None:
        self._core_of: dict[int, int] = {}  # by running task
        self._busy_cores: dict[str, set[int]] = defaultdict(set)  # by executor

    def started(self, event: Fields, queued: float, pool: str) -> TaskReplayed:
        info = event["Task Info"]
        busy = self._busy_cores[info["Executor ID"]]
        core = next(number for number in count(1) if number not in busy or number == MOST_CORES)
        busy.add(core)
        self._core_of[info["Task ID"]] = core
        return _replayed(event, core, queued, pool)

    def ended(self, event: Fields, queued: float, pool: str) -> TaskReplayed | None:
        """None for a task that has ended before. Spark tells of one again when its output is lost."""
        info, reason = event["Task Info"], event["Task End Reason"]
        core = self._core_of.pop(info["Task ID"], None)
        if core is None:
            return None
        self._busy_cores[info["Executor ID"]].discard(core)
        task = _replayed(event, core, queued, pool)
        task.time = info["Finish Time"] / 1000
        task.outcome = _OUTCOMES.get(reason["Reason"], "failed")
        if task.outcome != "succeeded":
            explanation = reason.get("Description") or reason.get("Message") or reason.get("Loss Reason")
            task.error = (explanation or reason["Reason"])[-TEXT_SHOWN:]
        if event.get("Task Metrics"):
            task.metrics = _metrics(event["Task Metrics"])
        return task


def _replayed(event: Fields, core: int, queued: float, pool: str) -> TaskReplayed:
    info = event["Task Info"]
    started = info["Launch Time"] / 1000
    partition = info.get("Partition ID", -1)  # which Spark has had since 3.3
    return TaskReplayed(
        time=started,
        stage=event["Stage ID"],
        stage_attempt=event["Stage Attempt ID"],
        partition=partition if partition >= 0 else info["Index"],
        attempt=info["Attempt"],
        slot=f"{info['Host']}:{info['Executor ID']}.{core}",
        pool=pool,
        locality=_LOCALITIES.get(info["Locality"], "ANY"),
        queued=min(queued, started) or started,
        started=started,
    )


def _metrics(given: Fields) -> dict[str, int]:
    read, written = given.get("Shuffle Read Metrics", {}), given.get("Shuffle Write Metrics", {})
    inputs, outputs = given.get("Input Metrics", {}), given.get("Output Metrics", {})
    return {
        "input_bytes": inputs.get("Bytes Read", 0),
        "input_records": inputs.get("Records Read", 0),
        "output_bytes": outputs.get("Bytes Written", 0),
        "output_records": outputs.get("Records Written", 0),
        "shuffle_read_bytes": read.get("Remote Bytes Read", 0) + read.get("Local Bytes Read", 0),
        "shuffle_read_records": read.get("Total Records Read", 0),
        "shuffle_write_bytes": written.get("Shuffle Bytes Written", 0),
        "shuffle_write_records": written.get("Shuffle Records Written", 0),
        "cpu_microseconds": given.get("Executor CPU Time", 0) // 1000,
        "result_bytes": given.get("Result Size", 0),
        "spill_bytes": given.get("Disk Bytes Spilled", 0),
    }
