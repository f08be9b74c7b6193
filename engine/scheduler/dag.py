"""The DAG scheduler: cuts a job's lineage into stages at its shuffles, and runs those whose output is missing.

It is a state machine. Events go in and instructions come out; engine/cluster/runtime.py does the I/O.
"""

import itertools
import statistics
from collections.abc import Iterable
from typing import Any

from engine.core.errors import JobCancelled
from engine.core.events.driver import DriverEvent
from engine.core.traversal import parents_first
from engine.lineage.dependency import ShuffleDependency
from engine.lineage.node import LineageNode
from engine.scheduler import describe, invariants
from engine.scheduler import messages as m
from engine.scheduler.block_tracker import BlockTracker
from engine.scheduler.policy import Policy
from engine.scheduler.stage import Job, Shuffle, Stage, TaskSet, shuffles_read
from engine.storage.blocks import BlockChange
from engine.storage.shuffle import MapOutput, MapOutputs


class DAGScheduler:
    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.result_stages: dict[int, Stage] = {}  # of the jobs that are running, by job
        self.map_stages: dict[int, Stage] = {}  # that some job is waiting for, by shuffle
        self.task_sets: dict[int, TaskSet] = {}
        self.shuffles: dict[int, Shuffle] = {}
        self.blocks = BlockTracker()
        self._stage_ids = itertools.count()
        self._task_set_numbers = itertools.count()
        self._has_dropped_parents = False  # a stage has stopped waiting for another, which nothing may need now
        self._out: list[m.Instruction] = []

    def handle(self, event: m.Input) -> list[m.Instruction]:
        match event:
            case m.TaskEnded():
                self._task_ended(event)
            case m.JobSubmitted(job):
                self._record(describe.job_started(job))
                self.result_stages[job.id] = Stage(job, job.node)
                self._submit(self.result_stages[job.id], job)
            case m.JobAborted(job_id, error) if job_id in self.result_stages:
                self._end_job(job_id, error)
            case m.StageAborted(number, error) if number in self.task_sets:
                self._abort(self.task_sets[number].stage, error)
            case m.TaskRunning(number, partition, seconds) if number in self.task_sets:
                self._speculate(self.task_sets[number], partition, seconds)
            case m.RDDReleased(rdd_id):
                self._drop_blocks(rdd_id, counts_too=True)
            case m.BlockLost(block):
                self._out.append(m.DropBlocks([block]))
                self._record(describe.blocks_changed(self.blocks.update([BlockChange(block)], "")))
            case m.ShuffleReleased(shuffle_id):
                self.shuffles.pop(shuffle_id, None)
        if self._has_dropped_parents:
            self._close_unneeded_stages()
        instructions, self._out = self._out, []
        return instructions

    def check_invariants(self) -> None:
        """Raise AssertionError if the state is inconsistent. The tests call this after every event."""
        invariants.check(self)

    def _record(self, event: DriverEvent) -> None:
        self._out.append(m.Record(event))

    # Planning

    def _submit(self, last: Stage, job: Job) -> None:
        """Launch this stage or, if some of its input is missing, the earliest stages that make it."""
        for stage in list(parents_first(last, lambda child: self._find_missing_parents(child, job))):
            if job.id not in stage.jobs:
                self._announce(stage, job)
            if not stage.waiting_on and self._is_active(stage):
                self._launch_missing(stage)

    def _find_missing_parents(self, stage: Stage, job: Job) -> list[Stage]:
        def uncached_parents(node: LineageNode) -> list[LineageNode]:
            return [] if self.blocks.has_all(node) else node.narrow_parents()

        computed = [node for node in parents_first(stage.node, uncached_parents) if not self.blocks.has_all(node)]
        needed = [edge for edge in shuffles_read(computed) if not self._shuffle(edge).is_complete]
        parents = [self._map_stage(edge, job) for edge in needed]
        if not stage.waiting_on.issubset(parents):  # what it was waiting for has since been cached
            self._has_dropped_parents = True
        stage.waiting_on = set(parents)
        for parent in parents:
            parent.children[stage] = None
        return parents

    def _shuffle(self, edge: ShuffleDependency) -> Shuffle:
        if edge.id not in self.shuffles:
            self.shuffles[edge.id] = Shuffle(edge.parent.num_partitions)
        return self.shuffles[edge.id]

    def _map_stage(self, edge: ShuffleDependency, job: Job) -> Stage:
        if edge.id not in self.map_stages:
            stage = self.map_stages[edge.id] = Stage(job, edge.parent, edge)
            shuffle = self._shuffle(edge)
            if shuffle.job_id == job.id and shuffle.stage_id is not None:  # another attempt at the job's own stage
                stage.id, stage.attempts, stage.jobs = shuffle.stage_id, shuffle.attempts, {job.id}
        return self.map_stages[edge.id]

    def _announce(self, stage: Stage, job: Job) -> None:
        """Give a new stage its id, and tell history that the job needs it, and which of its parents are skipped."""
        parent_ids = []
        for edge in stage.reads:
            parent = self.map_stages.get(edge.id)
            if parent in stage.waiting_on:
                parent_ids.append(parent.id)
            else:
                skipped_id = next(self._stage_ids)
                parent_ids.append(skipped_id)
                self._record(describe.stage_skipped(skipped_id, job, edge, self._shuffle(edge).stage_id))
        if not stage.jobs:
            stage.id = next(self._stage_ids)
        stage.jobs.add(job.id)
        self._record(describe.stage_planned(stage, job, parent_ids))

    def done(self, stage: Stage) -> dict[int, Any]:
        """The stage's finished partitions, each with its output."""
        return self._shuffle(stage.writes).outputs if stage.writes else stage.job.results

    def _is_active(self, stage: Stage) -> bool:
        if stage.writes:
            return stage is self.map_stages.get(stage.writes.id)
        return stage is self.result_stages.get(stage.job.id)

    def _launch_missing(self, stage: Stage) -> None:
        done = self.done(stage)
        missing = [index for index in stage.partitions if index not in done and index not in stage.in_flight]
        if missing:
            map_outputs = self._locate_input(stage)
            task_set = TaskSet(next(self._task_set_numbers), stage, stage.attempts, len(missing), map_outputs)
            self.task_sets[task_set.number] = task_set
            stage.task_sets.append(task_set)
            stage.attempts += 1
            self._record(describe.stage_started(task_set))
            self._launch(task_set, missing)
        elif not stage.in_flight:
            self._finish(stage)

    def _locate_input(self, stage: Stage) -> dict[int, MapOutputs]:
        """A shuffle that is not complete is left out. It lies behind cached blocks, so no task should need it."""
        located = {}
        for edge in stage.reads:
            shuffle = self._shuffle(edge)
            if shuffle.is_complete:
                located[edge.id] = MapOutputs(shuffle.outputs[index] for index in range(shuffle.map_count))
        return located

    def _launch(self, task_set: TaskSet, partitions: Iterable[int], anywhere: bool = False) -> None:
        stage = task_set.stage
        reads_blocks = not anywhere and any(node.persistence for node in stage.pipeline)
        tasks = []
        for partition in partitions:
            preferred = stage.node.preferred_locations(partition, self.blocks.holder) if reads_blocks else []
            attempt = stage.launches[partition]
            tasks.append(m.PlannedTask(partition, attempt, preferred[0] if preferred else ""))
            stage.in_flight.setdefault(partition, set()).add(attempt)
            stage.launches[partition] += 1
        self._out.append(m.Launch(task_set, tasks))

    def _speculate(self, task_set: TaskSet, partition: int, seconds: float) -> None:
        """Copy a task that is far slower than its finished siblings. Whichever ends first kills the other."""
        policy, durations = self.policy, task_set.durations
        is_alone = len(task_set.stage.in_flight.get(partition, ())) == 1
        if is_alone and len(durations) >= max(1, int(policy.speculation_quantile * task_set.size)):
            slow = max(policy.speculation_minimum, policy.speculation_multiplier * statistics.median(durations))
            if seconds > slow:
                self._launch(task_set, [partition], anywhere=True)

    # Tasks ending

    def _task_ended(self, ended: m.TaskEnded) -> None:
        if news := self.blocks.update(ended.report.blocks, ended.slot):
            self._record(describe.blocks_changed(news, ended.slot))
        task_set = self.task_sets.get(ended.task_set)
        if not task_set or ended.attempt not in task_set.stage.in_flight.get(ended.partition, ()):
            return  # a late report from an attempt that was cancelled, beaten or rolled back
        stage = task_set.stage
        attempts = stage.in_flight[ended.partition]
        attempts.remove(ended.attempt)
        if not attempts:
            del stage.in_flight[ended.partition]
        if ended.outcome == "succeeded":
            self._task_succeeded(task_set, ended)
        elif ended.outcome == "fetch_failed":
            self._fetch_failed(task_set, ended)
        else:
            self._task_failed(task_set, ended)

    def _task_succeeded(self, task_set: TaskSet, ended: m.TaskEnded) -> None:
        stage, job, report = task_set.stage, task_set.stage.job, ended.report
        task_set.durations.append(ended.seconds)
        if stage.in_flight.pop(ended.partition, None):
            self._out.append(m.Kill(task_set.number, ended.partition))
        self._count_once(stage, ended.partition, report)
        if stage.writes and report.map_output:
            self._register_map_output(stage.writes, ended.partition, report.map_output)
        else:
            job.results[ended.partition] = report.result
            job.result_bytes += report.result_size
            if 0 < self.policy.max_result_size < job.result_bytes:
                self._abort(stage, describe.result_too_large(self.policy.max_result_size))
                return
        if len(self.done(stage)) == len(stage.partitions):
            self._finish(stage)
        elif not stage.in_flight:
            self._submit(stage, stage.job)

    def _register_map_output(self, edge: ShuffleDependency, partition: int, output: MapOutput) -> None:
        shuffle = self._shuffle(edge)
        shuffle.outputs[partition] = output
        if shuffle.checksums.get(partition, output.checksum) != output.checksum:
            self._roll_back_readers(edge)
        shuffle.checksums[partition] = output.checksum

    def _count_once(self, stage: Stage, partition: int, report: m.TaskReport) -> None:
        """A partition or a cached block adds to accumulators once, however often it is computed."""
        counted = (self._shuffle(stage.writes) if stage.writes else stage.job).accumulated
        batches = list(self.blocks.uncounted(report.block_updates))
        if partition not in counted:
            counted.add(partition)
            batches.append(report.updates)
        self._out += [m.Accumulate(stage.job.id, stage.id, updates) for updates in batches if updates]

    def _task_failed(self, task_set: TaskSet, ended: m.TaskEnded) -> None:
        stage, partition = task_set.stage, ended.partition
        if ended.outcome in ("lost", "killed"):  # not the task's fault
            tally, limit = stage.losses, self.policy.max_losses
        else:
            tally, limit = stage.failures, self.policy.max_failures
        tally[partition] += 1
        if tally[partition] >= limit or not ended.report.retry:
            self._abort(stage, describe.task_failure(stage, partition, tally[partition], ended.report))
        elif partition not in stage.in_flight:
            self._launch(task_set, [partition])

    def _fetch_failed(self, task_set: TaskSet, ended: m.TaskEnded) -> None:
        """Forget what is lost. The task waits for the stage's next attempt, while its siblings carry on."""
        stage, report = task_set.stage, ended.report
        latest = stage.task_sets[-1]
        if task_set is not latest and latest.number not in stage.fetch_failed:
            if ended.partition not in stage.in_flight:  # it was looking for input that has since been made again
                self._launch(latest, [ended.partition])
            return
        if shuffle := self.shuffles.get(report.lost_shuffle):
            lost = [index for index, output in shuffle.outputs.items() if output.origin.token in report.lost_tokens]
            for index in lost:
                del shuffle.outputs[index]
        stage.fetch_failed.add(latest.number)
        if len(stage.fetch_failed) >= self.policy.max_fetch_failures:
            self._abort(stage, describe.input_keeps_vanishing(stage, len(stage.fetch_failed)))
        else:
            self._submit(stage, stage.job)

    def _roll_back_readers(self, changed: ShuffleDependency) -> None:
        """A rerun wrote different records, so whatever was made from the old ones must not be mixed with the new."""
        for stage in [*self.map_stages.values(), *self.result_stages.values()]:
            if changed in stage.reads and stage.attempts:
                self._stop_tasks(stage)
                self.done(stage).clear()
                if not stage.writes:
                    stage.job.result_bytes = 0
                self._drop_blocks_made_from(changed, stage)
                stage.waiting_on.add(self.map_stages[changed.id])
                self.map_stages[changed.id].children[stage] = None

    def _drop_blocks_made_from(self, changed: ShuffleDependency, stage: Stage) -> None:
        tainted: set[LineageNode] = set()
        for node in stage.pipeline:
            if changed in node.dependencies or tainted.intersection(node.narrow_parents()):
                tainted.add(node)
                self._drop_blocks(node.id, counts_too=False)

    def _drop_blocks(self, rdd_id: int, counts_too: bool) -> None:
        if blocks := self.blocks.forget(rdd_id, counts_too):
            self._out.append(m.DropBlocks(blocks))
            self._record(describe.blocks_changed((BlockChange(block), "freed") for block in blocks))

    # Stages and jobs ending

    def _finish(self, stage: Stage) -> None:
        if not stage.writes:
            self._end_job(stage.job.id, None)
            return
        self._close(stage, None)
        for child in stage.children:
            child.waiting_on.discard(stage)
            if not child.waiting_on and self._is_active(child):
                self._submit(child, child.job)

    def _abort(self, stage: Stage, error: BaseException) -> None:
        doomed = [job_id for job_id, last in self.result_stages.items() if stage in _with_ancestors(last)]
        if stage.writes:
            self._close(stage, error)
        for job_id in doomed:
            self._end_job(job_id, error)

    def _end_job(self, job_id: int, error: BaseException | None) -> None:
        last = self.result_stages[job_id]
        self._close(last, error)
        self._close_unneeded_stages()
        self._record(describe.job_ended(last.job, error))
        self._out.append(m.EndJob(last.job, error))

    def _close_unneeded_stages(self) -> None:
        if self.map_stages:
            needed = {stage for last in self.result_stages.values() for stage in _with_ancestors(last)}
            for stage in [stage for stage in self.map_stages.values() if stage not in needed]:
                self._close(stage, JobCancelled("No job needs this stage any more."))
        self._has_dropped_parents = False

    def _close(self, stage: Stage, error: BaseException | None) -> None:
        self._stop_tasks(stage)
        if stage.waiting_on:
            self._has_dropped_parents = True
        if stage.writes:
            del self.map_stages[stage.writes.id]
            shuffle = self._shuffle(stage.writes)
            shuffle.stage_id, shuffle.job_id, shuffle.attempts = stage.id, stage.job.id, stage.attempts
        else:
            del self.result_stages[stage.job.id]
        self._record(describe.stage_ended(stage, len(self.done(stage)), error))

    def _stop_tasks(self, stage: Stage) -> None:
        for task_set in stage.task_sets:
            if stage.in_flight:
                self._out.append(m.Kill(task_set.number))
            self._out.append(m.Retire(task_set.number))
            del self.task_sets[task_set.number]
        stage.task_sets.clear()
        stage.in_flight.clear()


def _with_ancestors(stage: Stage) -> Iterable[Stage]:
    return parents_first(stage, lambda child: child.waiting_on)
