"""The scheduler's state in words: events for history, and the errors that end jobs."""

from collections.abc import Iterable
from typing import Any

from engine.core.callsite import CallSite
from engine.core.errors import JobCancelled, SparkException
from engine.core.events import Event
from engine.core.units import format_size
from engine.lineage.dependency import ShuffleDependency
from engine.lineage.node import LineageNode
from engine.scheduler.messages import TaskReport
from engine.scheduler.stage import DESCRIPTION, QUERY, Job, Stage, TaskSet
from engine.storage.blocks import BlockChange

RDDS_SHOWN = 200  # of one stage: its last ones
STEPS_SHOWN = 300  # of one query: its last ones
TEXT_SHOWN = 4_000


def place(site: CallSite) -> dict[str, Any]:
    return {"name": str(site), "file": site.file, "line": site.line}


def ending(error: BaseException | None) -> dict[str, str]:
    state = "succeeded" if error is None else "cancelled" if isinstance(error, JobCancelled) else "failed"
    return {"state": state, "error": str(error or "")[-TEXT_SHOWN:]}


def job_started(job: Job) -> Event:
    return {
        "type": "job_started",
        "job": job.id,
        "group": job.group,
        "tags": job.tags,
        "query": int(job.properties[QUERY]) if job.properties.get(QUERY, "").isdecimal() else None,
        "description": job.properties.get(DESCRIPTION, "")[:TEXT_SHOWN],
        **place(job.call_site),
    }


def job_ended(job: Job, error: BaseException | None) -> Event:
    return {"type": "job_ended", "job": job.id, **ending(error)}


def _rdd(node: LineageNode) -> dict[str, Any]:
    return {
        "id": node.id,
        "kind": type(node).__name__,
        "label": node.name,
        "partitions": node.num_partitions,
        "reduces_groups": node.reduces_groups,
        "level": str(node.persistence.level) if node.persistence else None,
        "parents": [[edge.parent.id, isinstance(edge, ShuffleDependency)] for edge in node.dependencies[:RDDS_SHOWN]],
        **place(node.call_site),
    }


def stage_planned(stage: Stage, job: Job, parents: list[int]) -> Event:
    return {
        "type": "stage_planned",
        "stage": stage.id,
        "job": job.id,
        "tasks": len(stage.partitions),
        "parents": parents,
        "shared": len(stage.jobs) > 1,
        "rdds": [_rdd(node) for node in stage.pipeline[-RDDS_SHOWN:]],
        **place(stage.call_site),
    }


def stage_skipped(stage_id: int, job: Job, shuffle: ShuffleDependency, done_by: int | None) -> Event:
    return {
        "type": "stage_planned",
        "stage": stage_id,
        "job": job.id,
        "tasks": shuffle.parent.num_partitions,
        "parents": [],
        "rdds": [_rdd(shuffle.parent)],
        "skipped": True,
        "done_by": done_by,
        **place(shuffle.call_site),
    }


def stage_started(task_set: TaskSet) -> Event:
    return {"type": "stage_started", "stage": task_set.stage.id, "attempt": task_set.attempt, "tasks": task_set.size}


def stage_ended(stage: Stage, done: int, error: BaseException | None) -> Event:
    return {"type": "stage_ended", "stage": stage.id, "done": done, **ending(error)}


def blocks_changed(changes: Iterable[BlockChange], slot: str = "") -> Event:
    blocks = [[*change.block, change.memory, change.disk, slot if change.used_here else ""] for change in changes]
    return {"type": "blocks_changed", "blocks": blocks}


def task_failure(stage: Stage, partition: int, tries: int, report: TaskReport) -> Exception:
    if report.input_error:
        return report.input_error
    assert report.error
    times = f" {tries} times" if tries > 1 else ""
    lines = [f"Stage {stage.id} ({stage.call_site}) failed{times} on partition {partition}.", "", str(report.error)]
    if not report.error.frames:  # the error is in no function of the user's, so say which of their lines were running
        steps = dict.fromkeys([*(node.call_site for node in stage.pipeline[-10:]), stage.call_site])
        lines += ["", "The stage runs: " + " → ".join(map(str, steps))]
        if "unpack" in report.error.message:
            lines.append("Operations by key need every record to be a (key, value) pair.")
    return SparkException("\n".join(lines))


def input_keeps_vanishing(stage: Stage, times: int) -> Exception:
    return SparkException(f"Stage {stage.id} ({stage.call_site}) lost its shuffle input {times} times in a row.")


def result_too_large(limit: int) -> SparkException:
    return SparkException(
        f"The result is larger than spark.driver.maxResultSize ({format_size(limit)}). Bring less to the driver, "
        "with take(), a filter or an aggregate; write it out with saveAsTextFile(); or raise that setting."
    )
