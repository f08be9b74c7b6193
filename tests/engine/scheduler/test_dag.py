"""The DAG scheduler, fed events by hand."""

from array import array

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule

from engine.core.callsite import CallSite, UserTraceback
from engine.core.errors import JobCancelled
from engine.lineage.dependency import ShuffleDependency
from engine.lineage.narrow import MapPartitionsRDD, UnionRDD
from engine.lineage.node import Persistence
from engine.lineage.partitioner import Partitioner
from engine.lineage.shuffled import ShuffledRDD
from engine.lineage.sources import RangeRDD
from engine.scheduler import messages as m
from engine.scheduler.dag import DAGScheduler, Policy
from engine.scheduler.stage import Job
from engine.storage.blocks import BlockChange, BlockId
from engine.storage.level import StorageLevel
from engine.storage.shuffle import MapOutput
from engine.storage.store import Origin


def source(partitions=2):
    return RangeRDD(range(10), partitions)


def mapped(node):
    return MapPartitionsRDD(node, list, False, False)


def shuffled(node, partitions=2):
    return ShuffledRDD(ShuffleDependency(node, Partitioner(partitions)))


class Cluster:
    """Keeps the tasks that the scheduler launches, for a test to end as it likes."""

    def __init__(self, **policy):
        self.scheduler = DAGScheduler(Policy(**policy))
        self.tasks, self.said, self.endings, self.jobs = [], [], {}, 0

    def tell(self, event):
        for instruction in self.scheduler.handle(event):
            self.said.append(instruction)
            if isinstance(instruction, m.Launch):
                self.tasks += [(instruction.task_set, task) for task in instruction.tasks]
            elif isinstance(instruction, m.EndJob):
                assert instruction.job.id not in self.endings
                self.endings[instruction.job.id] = instruction.error
        self.scheduler.check_invariants()

    def submit(self, node):
        job = Job(self.jobs, node, list, range(node.num_partitions), CallSite("collect", "app.py", 1))
        self.jobs += 1
        self.tell(m.JobSubmitted(job))
        return job

    @property
    def waiting(self):
        return [(task_set.stage.id, task.partition) for task_set, task in self.tasks]

    def end(self, outcome="succeeded", index=0, checksum=0, **fields):
        task_set, task = self.tasks.pop(index)
        report = m.TaskReport(**fields)
        if outcome != "succeeded":
            report.error = UserTraceback([], "ValueError: no", None)
        elif task_set.stage.writes:
            empty = array("q")
            report.map_output = MapOutput(Origin("", f"map-{task.partition}", 0), empty, empty, empty, checksum)
        self.tell(m.TaskEnded(outcome, task_set.number, task.partition, task.attempt, 1.0, "slot-a", report))

    def lose_input(self, index=0, token="map-0"):
        shuffle = self.tasks[index][0].stage.reads[0]
        self.end("fetch_failed", index, lost_shuffle=shuffle.id, lost_tokens={token})

    def finish(self, **fields):
        while self.tasks:
            self.end(**fields)

    def of_kind(self, kind):
        return [instruction for instruction in self.said if isinstance(instruction, kind)]


@pytest.fixture
def cluster():
    return Cluster()


def test_narrow_dependencies_are_one_stage(cluster):
    cluster.submit(mapped(mapped(source(3))))
    assert cluster.waiting == [(0, 0), (0, 1), (0, 2)]
    cluster.finish()
    assert cluster.endings == {0: None}


def test_a_stage_waits_for_the_whole_of_its_shuffle(cluster):
    cluster.submit(shuffled(source(), 3))
    cluster.end()
    assert cluster.waiting == [(0, 1)]
    cluster.end()
    assert cluster.waiting == [(1, 0), (1, 1), (1, 2)]


def test_a_second_job_skips_a_finished_shuffle(cluster):
    node = shuffled(source())
    cluster.submit(node)
    cluster.finish()
    cluster.submit(node)
    assert not any(task_set.stage.writes for task_set, _ in cluster.tasks)
    planned = [record.event for record in cluster.of_kind(m.Record) if record.event.type == "stage_planned"]
    assert [event.done_by for event in planned if event.skipped] == [0]


def test_cached_blocks_cut_off_their_lineage_and_draw_their_tasks(cluster):
    node = mapped(shuffled(source(), 1))
    node.persistence = Persistence(StorageLevel.MEMORY_ONLY)
    cluster.submit(node)
    cluster.end()
    cluster.end()
    cluster.end(blocks=[BlockChange(BlockId(node.id, 0), 10, 0, True)])
    cluster.tell(m.ShuffleReleased(node.dependencies[0].parent.dependencies[0].id))
    cluster.submit(mapped(node))
    assert [(bool(task_set.stage.writes), task.preferred_slot) for task_set, task in cluster.tasks] == [
        (False, "slot-a")
    ]


def test_the_fourth_failure_fails_the_job(cluster):
    cluster.submit(source(1))
    for _ in range(3):
        cluster.end("failed")
    assert not cluster.endings
    cluster.end("failed")
    assert "failed 4 times on partition 0" in str(cluster.endings[0])


def test_a_lost_slot_is_not_the_tasks_failure(cluster):
    cluster.submit(source(1))
    for _ in range(10):
        cluster.end("lost")
    cluster.finish()
    assert cluster.endings == {0: None}


def test_a_fetch_failure_reruns_only_what_was_lost_and_counts_it_once(cluster):
    cluster.submit(shuffled(source()))
    for _ in range(3):
        cluster.end(updates={7: 1})
    cluster.lose_input()
    assert cluster.waiting == [(0, 0)]
    cluster.end(updates={7: 1})
    assert cluster.waiting == [(1, 1)]
    cluster.end(updates={7: 1})
    assert cluster.endings == {0: None}
    assert len(cluster.of_kind(m.Accumulate)) == 4


def test_a_rerun_that_differs_rolls_back_its_readers(cluster):
    cluster.submit(shuffled(source()))
    for _ in range(3):
        cluster.end()
    cluster.lose_input()
    cluster.end(checksum=99)
    assert cluster.waiting == [(1, 0), (1, 1)]


def test_input_that_keeps_vanishing_fails_the_job(cluster):
    cluster.submit(shuffled(source(1), 1))
    for _ in range(4):
        cluster.end()
        cluster.lose_input()
    assert "lost its shuffle input 4 times" in str(cluster.endings[0])


def test_late_results_of_a_cancelled_job_are_ignored(cluster):
    cluster.submit(source())
    cluster.tell(m.JobAborted(0, JobCancelled()))
    cluster.finish(updates={7: 1})
    assert cluster.of_kind(m.Kill) and not cluster.of_kind(m.Accumulate)


def test_cancelling_one_job_spares_a_stage_that_another_shares(cluster):
    node = shuffled(source())
    cluster.submit(node)
    cluster.submit(mapped(node))
    assert len(cluster.tasks) == 2
    cluster.tell(m.JobAborted(0, JobCancelled()))
    cluster.finish()
    assert cluster.endings[1] is None


def test_a_straggler_is_copied_once_and_the_winner_kills_the_other(cluster):
    cluster.submit(source(10))
    for _ in range(9):
        cluster.end()
    cluster.tell(m.TaskRunning(0, 9, 2.9))
    assert len(cluster.tasks) == 1
    for _ in range(2):
        cluster.tell(m.TaskRunning(0, 9, 3.1))
    assert cluster.waiting == [(0, 9), (0, 9)]
    cluster.end(index=1)
    assert cluster.endings == {0: None} and m.Kill(0, 9) in cluster.of_kind(m.Kill)


def test_a_rerun_is_stopped_once_its_reader_has_finished_without_it(cluster):
    cluster.submit(shuffled(shuffled(source())))
    for _ in range(3):
        cluster.end()
    cluster.tell(m.TaskRunning(1, 1, 100.0))
    cluster.lose_input(index=1)  # the copy does, while the first attempt has already read it
    assert cluster.waiting == [(1, 1), (0, 0)]
    rerun, _ = cluster.tasks[1]
    cluster.end()
    assert m.Kill(rerun.number) in cluster.of_kind(m.Kill)


@given(st.lists(st.tuples(st.sampled_from(["succeeded"] * 3 + ["lost", "fetch", "changed"]), st.integers(0, 9))))
def test_any_order_of_faults_ends_every_job_with_nothing_left(moves):
    cluster = Cluster(max_losses=1000, max_fetch_failures=1000)
    middle = shuffled(source(3))
    jobs = [cluster.submit(shuffled(middle, 3)), cluster.submit(mapped(middle))]
    for turn, (move, place) in enumerate(moves):
        if cluster.tasks:
            index = place % len(cluster.tasks)
            if move == "fetch" and cluster.tasks[index][0].stage.reads:
                cluster.lose_input(index, f"map-{place % 2}")
            else:
                cluster.end("lost" if move == "lost" else "succeeded", index, checksum=turn * (move == "changed"))
    cluster.finish()
    assert cluster.endings == {0: None, 1: None}
    assert [sorted(job.results) for job in jobs] == [[0, 1, 2], [0, 1]]
    assert not (cluster.scheduler.task_sets or cluster.scheduler.map_stages or cluster.scheduler.result_stages)


def test_the_invariants_notice_a_stage_that_is_stuck(cluster):
    cluster.submit(source())
    cluster.scheduler.result_stages[0].in_flight.clear()
    with pytest.raises(AssertionError, match="stuck"):
        cluster.scheduler.check_invariants()


CHOICE = st.integers(0, 50)


def pick(items, choice):
    return items[choice % len(items)]


class AnyEvents(RuleBasedStateMachine):
    """Hypothesis chooses the events, for jobs whose lineages share shuffles and cached blocks."""

    def __init__(self):
        super().__init__()
        self.cluster = Cluster(max_losses=1000, max_fetch_failures=1000, max_failures=1000, speculation_quantile=0.1)
        first = shuffled(source(3))
        self.cached = mapped(first)
        self.cached.persistence = Persistence(StorageLevel.MEMORY_ONLY)
        second = shuffled(self.cached, 3)
        diamond = UnionRDD([second, shuffled(first)])
        self.nodes = [first, self.cached, second, diamond, shuffled(diamond), shuffled(UnionRDD([self.cached, second]))]
        self.jobs, self.stopped = [], set()

    def has_tasks(self):
        return bool(self.cluster.tasks)

    def task(self, choice):
        index = choice % len(self.cluster.tasks)
        return index, *self.cluster.tasks[index]

    @rule(choice=CHOICE)
    def submit(self, choice):
        self.jobs.append(self.cluster.submit(pick(self.nodes, choice)))

    @precondition(has_tasks)
    @rule(choices=st.lists(CHOICE, min_size=1, max_size=6), checksum=st.sampled_from([0, 0, 0, 1]))
    def succeed(self, choices, checksum):
        for choice in choices:
            if self.has_tasks():
                index, task_set, task = self.task(choice)
                blocks = []
                if self.cached in task_set.stage.pipeline and task.partition < self.cached.num_partitions:
                    blocks.append(BlockChange(BlockId(self.cached.id, task.partition), 10, 0, True))
                self.cluster.end(index=index, checksum=checksum, blocks=blocks)

    @precondition(has_tasks)
    @rule(choice=CHOICE, outcome=st.sampled_from(["failed", "lost"]))
    def fail(self, choice, outcome):
        self.cluster.end(outcome, self.task(choice)[0])

    @precondition(has_tasks)
    @rule(choice=CHOICE, which=CHOICE, lost=st.sets(st.sampled_from(["map-0", "map-1", "map-2"]), min_size=1))
    def fail_to_fetch(self, choice, which, lost):
        index, task_set, _ = self.task(choice)
        if task_set.stage.reads:
            shuffle = pick(task_set.stage.reads, which)
            self.cluster.end("fetch_failed", index, lost_shuffle=shuffle.id, lost_tokens=lost)

    @precondition(has_tasks)
    @rule(choice=CHOICE)
    def straggle(self, choice):
        _, task_set, task = self.task(choice)
        self.cluster.tell(m.TaskRunning(task_set.number, task.partition, 100.0))

    @rule(partition=st.integers(0, 1))
    def lose_a_block(self, partition):
        self.cluster.tell(m.BlockLost(BlockId(self.cached.id, partition)))

    @rule()
    def unpersist(self):
        self.cluster.tell(m.RDDReleased(self.cached.id))

    @precondition(lambda self: self.jobs)
    @rule(choice=CHOICE)
    def cancel(self, choice):
        job = pick(self.jobs, choice)
        self.stopped.add(job.id)
        self.cluster.tell(m.JobAborted(job.id, JobCancelled()))

    @precondition(has_tasks)
    @rule(choice=CHOICE)
    def abort_a_stage(self, choice):
        ended_before = set(self.cluster.endings)
        self.cluster.tell(m.StageAborted(self.task(choice)[1].number, ValueError()))
        self.stopped |= self.cluster.endings.keys() - ended_before

    def teardown(self):
        """Once the faults stop, every job ends, with all its results unless it was stopped, and nothing is left."""
        self.cluster.finish()
        assert self.cluster.endings.keys() == {job.id for job in self.jobs}
        for job in self.jobs:
            if job.id not in self.stopped:
                assert self.cluster.endings[job.id] is None
                assert sorted(job.results) == list(job.partitions)
        scheduler = self.cluster.scheduler
        assert not (scheduler.task_sets or scheduler.map_stages or scheduler.result_stages)


TestAnyEvents = AnyEvents.TestCase
TestAnyEvents.settings = settings(max_examples=100, stateful_step_count=60)
