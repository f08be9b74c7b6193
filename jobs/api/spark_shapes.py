"""History under the names that Spark's monitoring routes give it. What only a JVM has is left out."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from engine.core.version import __version__
from jobs.errors import Rejected
from jobs.history import summaries
from jobs.models import Application, Block, Job, Stage, TaskAttempt

Json = dict[str, Any]
JOB_STATUS = {"running": "RUNNING", "succeeded": "SUCCEEDED", "failed": "FAILED", "cancelled": "FAILED"}
STAGE_STATUS = JOB_STATUS | {"waiting": "PENDING", "running": "ACTIVE", "succeeded": "COMPLETE", "skipped": "SKIPPED"}
TASK_STATUS = dict.fromkeys([*summaries.FAILED, "lost"], "FAILED")
TASK_STATUS |= {"running": "RUNNING", "suspended": "RUNNING", "succeeded": "SUCCESS", "killed": "KILLED"}


def moment(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%dT%H:%M:%S.%f")[:-3] + "GMT"


def parse_moment(text: str) -> float:
    try:
        parsed = datetime.fromisoformat(text.removesuffix("GMT"))
        return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        raise Rejected(f"{text[:40]!r} is not a date such as 2026-03-01 or 2026-03-01T09:30:00.000GMT.") from None


def _times(**times: float | None) -> Json:
    return {name: moment(time) for name, time in times.items() if time is not None}


def _milliseconds(seconds: float) -> int:
    return round(1000 * seconds)


def application(found: Application) -> Json:
    times = {"startTime": found.started, "endTime": found.ended or -0.001, "lastUpdated": found.ended or found.started}
    attempt = _times(**times) | {f"{name}Epoch": _milliseconds(time) for name, time in times.items()}
    attempt |= {"duration": _milliseconds(found.seconds), "sparkUser": found.owner, "completed": bool(found.ended)}
    return {"id": found.pk, "name": found.name, "attempts": [attempt | {"appSparkVersion": __version__}]}


def job(found: Job, stages_by_number: Mapping[int, Stage]) -> Json:
    stages = [stages_by_number[number] for number in found.stages if number in stages_by_number]
    ran, states = [stage for stage in stages if stage.state != "skipped"], [stage.state for stage in stages]
    return {
        "jobId": found.number,
        "name": found.name,
        **{name: text for name, text in (("description", found.description), ("jobGroup", found.group)) if text},
        **_times(submissionTime=found.started, completionTime=found.ended),
        "stageIds": found.stages,
        "status": JOB_STATUS[found.state],
        "numTasks": sum(stage.tasks for stage in stages),
        "numActiveTasks": sum(stage.running for stage in ran),
        "numCompletedTasks": sum(stage.succeeded for stage in ran),
        "numCompletedIndices": sum(stage.done for stage in ran),
        "numSkippedTasks": sum(stage.tasks for stage in stages if stage.state == "skipped"),
        "numFailedTasks": sum(stage.failed for stage in ran),
        "numActiveStages": states.count("running"),
        "numCompletedStages": states.count("succeeded"),
        "numSkippedStages": states.count("skipped"),
        "numFailedStages": states.count("failed"),
    }


def stage_attempts(stage: Stage) -> list[Json]:
    """Newest first. An earlier attempt ended because its input was lost."""
    totals = {**stage.metrics, "running": stage.running, "succeeded": stage.succeeded, "failed": stage.failed}
    by_attempt = summaries.totals_by_attempt(stage) if stage.attempts > 1 else {0: totals}
    latest = max(0, stage.attempts - 1)
    return [_stage(stage, attempt, by_attempt.get(attempt, {}), attempt == latest) for attempt in range(latest, -1, -1)]


def _stage(stage: Stage, attempt: int, totals: Json, is_latest: bool) -> Json:
    names = {
        "numActiveTasks": "running",
        "numCompleteTasks": "succeeded",
        "numFailedTasks": "failed",
        "resultSize": "result_bytes",
        "diskBytesSpilled": "spill_bytes",
    }
    for flow, ours in {
        "input": "input",
        "output": "output",
        "shuffleRead": "shuffle_read",
        "shuffleWrite": "shuffle_write",
    }.items():
        names |= {f"{flow}Bytes": f"{ours}_bytes", f"{flow}Records": f"{ours}_records"}
    reason = stage.error if is_latest else "Some of its input was lost."
    return {
        "status": STAGE_STATUS[stage.state] if is_latest else "FAILED",
        "stageId": stage.number,
        "attemptId": attempt,
        "name": stage.name,
        "details": f"{stage.file}:{stage.line}",
        "numTasks": stage.tasks,
        "numCompletedIndices": stage.done if is_latest else totals.get("succeeded", 0),
        **{name: totals.get(ours, 0) for name, ours in names.items()},
        **_times(submissionTime=stage.started, completionTime=stage.ended),
        **({"failureReason": reason} if reason else {}),
        "executorRunTime": _milliseconds(totals.get("seconds", 0)),
        "executorCpuTime": 1000 * totals.get("cpu_microseconds", 0),
        "rddIds": [rdd["id"] for rdd in reversed(stage.rdds)],
        "accumulatorUpdates": [
            {"id": number, "name": place, "value": value} for number, place, value in stage.accumulators
        ],
    }


def _metrics(
    of: Mapping[str, Any], milliseconds: Any, nanoseconds: Any, read_names: Sequence[str], write_names: Sequence[str]
) -> Json:
    return {
        "executorRunTime": milliseconds,
        "executorCpuTime": nanoseconds,
        "resultSize": of["result_bytes"],
        "diskBytesSpilled": of["spill_bytes"],
        "inputMetrics": {"bytesRead": of["input_bytes"], "recordsRead": of["input_records"]},
        "outputMetrics": {"bytesWritten": of["output_bytes"], "recordsWritten": of["output_records"]},
        "shuffleReadMetrics": dict(zip(read_names, (of["shuffle_read_bytes"], of["shuffle_read_records"]))),
        "shuffleWriteMetrics": dict(zip(write_names, (of["shuffle_write_bytes"], of["shuffle_write_records"]))),
    }


def task(found: TaskAttempt, hosts: Mapping[str, str]) -> Json:
    seconds, names = (
        _milliseconds(found.seconds),
        (("remoteBytesRead", "recordsRead"), ("bytesWritten", "recordsWritten")),
    )
    return {
        "taskId": (found.stage << 30) + (found.partition << 10) + found.attempt,
        "index": found.partition,
        "partitionId": found.partition,
        "attempt": found.attempt,
        "launchTime": moment(found.started),
        "duration": seconds,
        "executorId": found.slot,
        "host": hosts.get(found.slot, ""),
        "status": TASK_STATUS[found.state],
        "taskLocality": found.locality,
        "schedulerDelay": _milliseconds(found.delay),
        **({"errorMessage": found.error} if found.error else {}),
        "taskMetrics": _metrics(vars(found), seconds, 1000 * found.cpu_microseconds, *names),
    }


def task_summary(points: Sequence[float], quantiles: Mapping[str, list[float]]) -> Json:
    seconds, delays = ([1000 * value for value in quantiles[name]] for name in ("seconds", "delay"))
    nanoseconds = [1000 * value for value in quantiles["cpu_microseconds"]]
    metrics = _metrics(quantiles, seconds, nanoseconds, ("readBytes", "readRecords"), ("writeBytes", "writeRecords"))
    return {"quantiles": points, "duration": seconds, "schedulerDelay": delays, **metrics}


def executor(slot: Json) -> Json:
    return {
        "id": slot["name"],
        "hostPort": slot["host"],
        "isActive": slot["left"] is None,
        "rddBlocks": slot["blocks"],
        "memoryUsed": slot["in_memory"],
        "diskUsed": slot["on_disk"],
        "totalCores": 1,
        "maxTasks": 1,
        "activeTasks": slot["active"],
        "failedTasks": slot["failed"],
        "completedTasks": slot["succeeded"],
        "totalTasks": slot["total"],
        "totalDuration": _milliseconds(slot["seconds"]),
        "totalInputBytes": slot["input"],
        "totalShuffleRead": slot["shuffle_read"],
        "totalShuffleWrite": slot["shuffle_write"],
        **_times(addTime=slot["joined"], removeTime=slot["left"]),
        **({"removeReason": slot["reason"]} if slot["left"] else {}),
    }


def rdd(found: Json) -> Json:
    return {
        "id": found["number"],
        "name": found["label"] or found["name"],
        "numPartitions": found["partitions"],
        "numCachedPartitions": found["cached"],
        "storageLevel": found["level"],
        "memoryUsed": found["in_memory"],
        "diskUsed": found["on_disk"],
    }


def block(found: Block, level: str) -> Json:
    sizes = {"memoryUsed": found.memory, "diskUsed": found.disk}
    return {
        "blockName": f"rdd_{found.rdd}_{found.partition}",
        "storageLevel": level,
        **sizes,
        "executors": [found.slot],
    }
