"""History under the names that Spark's monitoring routes give it. What only a JVM has is left out."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from engine.core.version import __version__
from jobs.api.shapes import Json
from jobs.errors import Rejected
from jobs.history import summaries
from jobs.models import Application, Block, Job, Stage, TaskAttempt

JOB_STATUS = {"running": "RUNNING", "succeeded": "SUCCEEDED", "failed": "FAILED", "cancelled": "FAILED"}
STAGE_STATUS = {
    "waiting": "PENDING",
    "running": "ACTIVE",
    "succeeded": "COMPLETE",
    "skipped": "SKIPPED",
    "failed": "FAILED",
    "cancelled": "FAILED",
}
TASK_STATUS = {
    "running": "RUNNING",
    "suspended": "RUNNING",
    "succeeded": "SUCCESS",
    "killed": "KILLED",
    "lost": "FAILED",
    **dict.fromkeys(summaries.FAILED, "FAILED"),
}
# Spark's name for each of a stage's totals.
STAGE_TOTALS = {
    "numActiveTasks": "running",
    "numCompleteTasks": "succeeded",
    "numFailedTasks": "failed",
    "resultSize": "result_bytes",
    "diskBytesSpilled": "spill_bytes",
    "inputBytes": "input_bytes",
    "inputRecords": "input_records",
    "outputBytes": "output_bytes",
    "outputRecords": "output_records",
    "shuffleReadBytes": "shuffle_read_bytes",
    "shuffleReadRecords": "shuffle_read_records",
    "shuffleWriteBytes": "shuffle_write_bytes",
    "shuffleWriteRecords": "shuffle_write_records",
}
NOT_ENDED = -0.001  # Spark gives an application that is running the end time of -1 ms


def moment(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%dT%H:%M:%S.%f")[:-3] + "GMT"


def parse_moment(text: str) -> float:
    try:
        parsed = datetime.fromisoformat(text.removesuffix("GMT"))
        return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        raise Rejected(f"{text[:40]!r} is not a date such as 2026-03-01 or 2026-03-01T09:30:00.000GMT.") from None


def _times(**times: float | None) -> Json:
    """Those that have happened, as Spark writes them."""
    return {name: moment(time) for name, time in times.items() if time is not None}


def _unless_empty(**texts: str) -> Json:
    return {name: text for name, text in texts.items() if text}


def _milliseconds(seconds: float) -> int:
    return round(1000 * seconds)


def application(found: Application) -> Json:
    times = {
        "startTime": found.started,
        "endTime": found.ended or NOT_ENDED,
        "lastUpdated": found.ended or found.started,
    }
    attempt = {
        **_times(**times),
        **{f"{name}Epoch": _milliseconds(time) for name, time in times.items()},
        "duration": _milliseconds(found.seconds),
        "sparkUser": found.owner,
        "completed": bool(found.ended),
        "appSparkVersion": __version__,
    }
    return {"id": found.pk, "name": found.name, "attempts": [attempt]}


def job(found: Job, stages_by_number: Mapping[int, Stage]) -> Json:
    stages = [stages_by_number[number] for number in found.stages if number in stages_by_number]
    ran = [stage for stage in stages if stage.state != "skipped"]
    states = [stage.state for stage in stages]
    return {
        "jobId": found.number,
        "name": found.name,
        **_unless_empty(description=found.description, jobGroup=found.group),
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
    if stage.attempts <= 1:
        totals = {**stage.metrics, "running": stage.running, "succeeded": stage.succeeded, "failed": stage.failed}
        return [_stage_attempt(stage, 0, totals)]
    by_attempt = summaries.totals_by_attempt(stage)
    return [_stage_attempt(stage, attempt, by_attempt.get(attempt, {})) for attempt in reversed(range(stage.attempts))]


def _stage_attempt(stage: Stage, attempt: int, totals: Mapping[str, float]) -> Json:
    is_latest = attempt >= stage.attempts - 1
    return {
        "status": STAGE_STATUS[stage.state] if is_latest else "FAILED",
        "stageId": stage.number,
        "attemptId": attempt,
        "name": stage.name,
        "details": f"{stage.file}:{stage.line}",
        "numTasks": stage.tasks,
        "numCompletedIndices": stage.done if is_latest else totals.get("succeeded", 0),
        **{name: totals.get(ours, 0) for name, ours in STAGE_TOTALS.items()},
        **_times(submissionTime=stage.started, completionTime=stage.ended),
        **_unless_empty(failureReason=stage.error if is_latest else "Some of its input was lost."),
        "executorRunTime": _milliseconds(totals.get("seconds", 0)),
        "executorCpuTime": 1000 * totals.get("cpu_microseconds", 0),
        "rddIds": [rdd["id"] for rdd in reversed(stage.rdds)],
        "accumulatorUpdates": [
            {"id": number, "name": place, "value": value} for number, place, value in stage.accumulators
        ],
    }


def _common_metrics(metrics: Mapping[str, Any]) -> Json:
    """Those that have the same names for one task and for the quantiles of many. The shuffle's names differ."""
    return {
        "resultSize": metrics["result_bytes"],
        "diskBytesSpilled": metrics["spill_bytes"],
        "inputMetrics": {"bytesRead": metrics["input_bytes"], "recordsRead": metrics["input_records"]},
        "outputMetrics": {"bytesWritten": metrics["output_bytes"], "recordsWritten": metrics["output_records"]},
    }


def task(found: TaskAttempt, hosts: Mapping[str, str]) -> Json:
    duration = _milliseconds(found.seconds)
    return {
        "taskId": (found.stage << 30) + (found.partition << 10) + found.attempt,  # unique within the application
        "index": found.partition,
        "partitionId": found.partition,
        "attempt": found.attempt,
        "launchTime": moment(found.started),
        "duration": duration,
        "executorId": found.slot,
        "host": hosts.get(found.slot, ""),
        "status": TASK_STATUS[found.state],
        "taskLocality": found.locality,
        "schedulerDelay": _milliseconds(found.delay),
        **_unless_empty(errorMessage=found.error),
        "taskMetrics": {
            "executorRunTime": duration,
            "executorCpuTime": 1000 * found.cpu_microseconds,
            **_common_metrics(vars(found)),
            "shuffleReadMetrics": {
                "remoteBytesRead": found.shuffle_read_bytes,
                "recordsRead": found.shuffle_read_records,
            },
            "shuffleWriteMetrics": {
                "bytesWritten": found.shuffle_write_bytes,
                "recordsWritten": found.shuffle_write_records,
            },
        },
    }


def task_summary(points: Sequence[float], quantiles: Mapping[str, list[float]]) -> Json:
    durations = [1000 * seconds for seconds in quantiles["seconds"]]
    return {
        "quantiles": points,
        "duration": durations,
        "schedulerDelay": [1000 * seconds for seconds in quantiles["delay"]],
        "executorRunTime": durations,
        "executorCpuTime": [1000 * microseconds for microseconds in quantiles["cpu_microseconds"]],
        **_common_metrics(quantiles),
        "shuffleReadMetrics": {
            "readBytes": quantiles["shuffle_read_bytes"],
            "readRecords": quantiles["shuffle_read_records"],
        },
        "shuffleWriteMetrics": {
            "writeBytes": quantiles["shuffle_write_bytes"],
            "writeRecords": quantiles["shuffle_write_records"],
        },
    }


def executor(slot: summaries.ExecutorSummary) -> Json:
    described = {
        "id": slot.name,
        "hostPort": slot.host,
        "isActive": slot.left is None,
        "rddBlocks": slot.blocks,
        "memoryUsed": slot.in_memory,
        "diskUsed": slot.on_disk,
        "totalCores": 1,
        "maxTasks": 1,
        "activeTasks": slot.active,
        "failedTasks": slot.failed,
        "completedTasks": slot.succeeded,
        "totalTasks": slot.total,
        "totalDuration": _milliseconds(slot.seconds),
        "totalInputBytes": slot.input,
        "totalShuffleRead": slot.shuffle_read,
        "totalShuffleWrite": slot.shuffle_write,
        **_times(addTime=slot.joined, removeTime=slot.left),
    }
    if slot.left:
        described["removeReason"] = slot.reason
    return described


def rdd(found: summaries.RDDSummary) -> Json:
    return {
        "id": found.number,
        "name": found.label or found.name,
        "numPartitions": found.partitions,
        "numCachedPartitions": found.cached,
        "storageLevel": found.level,
        "memoryUsed": found.in_memory,
        "diskUsed": found.on_disk,
    }


def block(found: Block, level: str) -> Json:
    return {
        "blockName": f"rdd_{found.rdd}_{found.partition}",
        "storageLevel": level,
        "memoryUsed": found.memory,
        "diskUsed": found.disk,
        "executors": [found.slot],
    }
