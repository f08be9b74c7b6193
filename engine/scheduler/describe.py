"""The scheduler's state in words: events for history, and the errors that end jobs."""

from collections.abc import Iterable, Sequence
from typing import Any

from engine.core.callsite import CallSite
from engine.core.errors import JobCancelled, SparkException
from engine.core.events import driver as events
from engine.core.events.limits import TEXT_SHOWN
from engine.core.file_problems import marked
from engine.lineage.dependency import Dependency, MappedDependency, ShuffleDependency
from engine.lineage.node import LineageNode
from engine.lineage.task import explain_result_limit
from engine.scheduler.messages import TaskReport
from engine.scheduler.stage import DESCRIPTION, QUERY, Job, Stage, TaskSet
from engine.storage.blocks import BlockChange

FIRST_RDDS_SHOWN = 50  # of one stage
LAST_RDDS_SHOWN = 150
PARENTS_SHOWN = 200  # of one RDD
LINES_SHOWN = 10  # of a stage that failed: those that made its last RDDs


def place(site: CallSite) -> dict[str, Any]:
    """The fields of an event's `Place`."""
    return {"name": str(site), "file": site.file, "line": site.line}


def ending(error: BaseException | None) -> dict[str, Any]:
    """The fields of an event's `Ending`."""
    if error is None:
        return {"state": "succeeded", "error": ""}
    return {"state": "cancelled" if isinstance(error, JobCancelled) else "failed", "error": str(error)[-TEXT_SHOWN:]}


def job_started(job: Job) -> events.JobStarted:
    query = job.properties.get(QUERY, "")
    return events.JobStarted(
        job=job.id,
        group=job.group,
        tags=job.tags,
        query=int(query) if query.isdecimal() else None,
        description=job.properties.get(DESCRIPTION, "")[:TEXT_SHOWN],
        **place(job.call_site),
    )


def job_ended(job: Job, error: BaseException | None) -> events.JobEnded:
    return events.JobEnded(job=job.id, **ending(error))


def _planned_rdd(node: LineageNode) -> events.PlannedRDD:
    edges = node.dependencies[:PARENTS_SHOWN]
    return events.PlannedRDD(
        id=node.id,
        kind=type(node).__name__,
        label=node.name,
        partitions=node.num_partitions,
        reduces_groups=node.reduces_groups,
        level=str(node.persistence.level) if node.persistence else None,
        parents=[(edge.parent.id, isinstance(edge, ShuffleDependency)) for edge in edges],
        call=node.call_site.call,
        instruction=node.call_site.instruction,
        shuffle=next((edge.id for edge in edges if isinstance(edge, ShuffleDependency)), None),
        reads=[_partitions_read(edge, node.num_partitions) for edge in edges],
        **place(node.call_site),
    )


def _partitions_read(edge: Dependency, partitions: int) -> list[list[int]]:
    if not isinstance(edge, MappedDependency):
        return []
    drawn = range(min(partitions, events.PARTITIONS_DRAWN))
    return [list(edge.parent_partitions(partition)[: events.PARTITIONS_DRAWN + 1]) for partition in drawn]


def _planned_rdds(pipeline: Sequence[LineageNode]) -> list[events.PlannedRDD]:
    """One RDD stands for the middle of a very long pipeline."""
    by_id: dict[int, LineageNode] = {}
    for node in pipeline:  # which may have both a map and its snapshot
        if node.id not in by_id or node.persistence:
            by_id[node.id] = node
    pipeline = list(by_id.values())
    middle = pipeline[FIRST_RDDS_SHOWN:-LAST_RDDS_SHOWN]
    if len(middle) < 2:
        return list(map(_planned_rdd, pipeline))
    left_out = {node.id for node in middle}
    stand_in = _planned_rdd(middle[-1])
    stand_in.kind, stand_in.label, stand_in.level = events.LEFT_OUT, str(len(middle)), None
    inputs = {parent.id for node in middle for parent in node.narrow_parents()} - left_out
    stand_in.parents = [(parent, False) for parent in sorted(inputs)]
    stand_in.reads, stand_in.shuffle = [], None
    last = list(map(_planned_rdd, pipeline[-LAST_RDDS_SHOWN:]))
    for rdd in last:
        rdd.parents = [(stand_in.id if parent in left_out else parent, is_wide) for parent, is_wide in rdd.parents]
    return [*map(_planned_rdd, pipeline[:FIRST_RDDS_SHOWN]), stand_in, *last]


def stage_planned(stage: Stage, job: Job, parents: list[int]) -> events.StagePlanned:
    return events.StagePlanned(
        stage=stage.id,
        job=job.id,
        tasks=len(stage.partitions),
        parents=parents,
        shared=len(stage.jobs) > 1,
        rdds=_planned_rdds(stage.pipeline),
        call=stage.call_site.call,
        shuffle=stage.writes.id if stage.writes else None,
        **place(stage.call_site),
    )


def stage_skipped(stage_id: int, job: Job, shuffle: ShuffleDependency, done_by: int | None) -> events.StagePlanned:
    return events.StagePlanned(
        stage=stage_id,
        job=job.id,
        tasks=shuffle.parent.num_partitions,
        parents=[],
        rdds=[_planned_rdd(shuffle.parent)],
        call=shuffle.call_site.call,
        shuffle=shuffle.id,
        skipped=True,
        done_by=done_by,
        **place(shuffle.call_site),
    )


def stage_started(task_set: TaskSet) -> events.StageStarted:
    return events.StageStarted(stage=task_set.stage.id, attempt=task_set.attempt, tasks=task_set.size)


def stage_ended(stage: Stage, done: int, error: BaseException | None) -> events.StageEnded:
    """The scheduler does not know accumulators' values, so annotations.py adds them."""
    return events.StageEnded(stage=stage.id, done=done, accumulators=[], **ending(error))


def blocks_changed(news: Iterable[tuple[BlockChange, events.BlockState]], slot: str = "") -> events.BlocksChanged:
    blocks = [
        (*change.block, change.memory, change.disk, slot if change.used_here else "", state) for change, state in news
    ]
    return events.BlocksChanged(blocks=blocks)


def task_failure(stage: Stage, partition: int, tries: int, report: TaskReport) -> Exception:
    if report.input_error:
        return report.input_error
    assert report.error
    times = f" {tries} times" if tries > 1 else ""
    lines = [f"Stage {stage.id} ({stage.call_site}) failed{times} on partition {partition}.", "", str(report.error)]
    if not report.error.frames:  # the error is in no function of the user's, so say which of their lines were running
        sites = [*(node.call_site for node in stage.pipeline[-LINES_SHOWN:]), stage.call_site]
        lines += ["", "The stage runs: " + " → ".join(dict.fromkeys(map(str, sites)))]
        if report.failed_to_unpack:
            lines.append("Operations by key need every record to be a (key, value) pair.")
    return marked(SparkException("\n".join(lines)), report.file_problem)


def input_keeps_vanishing(stage: Stage, times: int) -> SparkException:
    return SparkException(f"Stage {stage.id} ({stage.call_site}) lost its shuffle input {times} times in a row.")


def result_too_large(limit: int) -> SparkException:
    return SparkException(explain_result_limit(limit))
