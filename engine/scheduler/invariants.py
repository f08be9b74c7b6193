"""What must be true of the DAG scheduler between any two events. Only its tests check this, since it is slow."""

from __future__ import annotations

from typing import TYPE_CHECKING

from engine.core.traversal import parents_first
from engine.scheduler.stage import Stage

if TYPE_CHECKING:
    from engine.scheduler.dag import DAGScheduler


def check(scheduler: DAGScheduler) -> None:
    stages = [*scheduler.map_stages.values(), *scheduler.result_stages.values()]
    _check_task_sets(scheduler, stages)
    _check_map_stages_are_needed(scheduler)
    assert len({stage.id for stage in stages}) == len(stages), "two active stages have one id"
    for stage in stages:
        _check_parents(stage, stages)
        _check_tasks(stage, finished=set(scheduler.done(stage)))
    for shuffle in scheduler.shuffles.values():
        assert shuffle.outputs.keys() <= set(range(shuffle.map_count)), "a shuffle has an output of no map task"
        for partition, output in shuffle.outputs.items():
            assert shuffle.checksums[partition] == output.checksum, "a rerun would be compared with a stale checksum"


def _check_task_sets(scheduler: DAGScheduler, stages: list[Stage]) -> None:
    of_active_stages = {task_set.number: task_set for stage in stages for task_set in stage.task_sets}
    assert scheduler.task_sets == of_active_stages, "the task sets are not exactly those of the active stages"


def _check_map_stages_are_needed(scheduler: DAGScheduler) -> None:
    needed: set[Stage] = set()
    for result_stage in scheduler.result_stages.values():
        needed.update(parents_first(result_stage, lambda child: child.waiting_on))
    for shuffle_id, stage in scheduler.map_stages.items():
        assert stage.writes and stage.writes.id == shuffle_id, f"stage {stage.id} is filed under another's shuffle"
        assert stage in needed, f"no job is waiting for stage {stage.id}"


def _check_parents(stage: Stage, active: list[Stage]) -> None:
    for parent in stage.waiting_on:
        assert parent in active, f"stage {stage.id} waits for stage {parent.id}, which has ended"
        assert stage in parent.children, f"stage {parent.id} would not wake stage {stage.id}"
        assert parent.writes in stage.reads, f"stage {stage.id} waits for a shuffle that it does not read"


def _check_tasks(stage: Stage, finished: set[int]) -> None:
    assert stage.in_flight or stage.waiting_on, f"stage {stage.id} is stuck: it runs nothing, and waits for nothing"
    assert finished < set(stage.partitions), f"stage {stage.id} is active, but has no partition left to compute"
    assert stage.task_sets or not stage.in_flight, f"stage {stage.id} has tasks outside any task set"
    for partition, attempts in stage.in_flight.items():
        assert partition in stage.partitions, f"stage {stage.id} has no partition {partition}"
        assert partition not in finished, f"partition {partition} of stage {stage.id} is finished, and still runs"
        assert 1 <= len(attempts) <= 2, "a partition has one attempt in flight, and at most one speculative copy"
        assert max(attempts) < stage.launches[partition], "an attempt's number would be used again"
