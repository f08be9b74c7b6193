"""The driver's I/O: feeds the DAG scheduler from the application's inbox, and carries out what it decides."""

from __future__ import annotations

import itertools
import pickle
import sys
import threading
import time
from collections import Counter, UserDict, defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

from redis import RedisError

from engine.cluster.link import Link
from engine.cluster.progress import ProgressBar
from engine.cluster.sample_budget import SampleBudget
from engine.cluster.status import StatusTracker
from engine.core.callsite import UserTraceback, call_site
from engine.core.errors import JobCancelled, SparkException
from engine.core.events.driver import DataSampled, DriverEvent
from engine.core.events.samples import TaskSample
from engine.core.messages import inbox
from engine.core.messages.supervisor import TaskQueues
from engine.core.messages.tasks import RUNNER_OUTCOMES
from engine.lineage.ledger import merge_updates
from engine.lineage.node import LineageNode
from engine.scheduler import messages as m
from engine.scheduler.annotations import Annotations
from engine.scheduler.cleaner import Cleaner
from engine.scheduler.dag import DAGScheduler
from engine.scheduler.policy import Policy
from engine.scheduler.stage import Job, TaskSet
from engine.scheduler.ticket import Environment, StageCode, Ticket, result_group, task_set_group
from engine.storage.blocks import BlockId, BlockManager
from engine.storage.connection import dedicated_connection
from engine.storage.shuffle import MapOutput, shuffle_group
from engine.storage.store import Store

TICK = 0.1  # the seconds between rounds of freeing garbage and looking for slow tasks
# While every stage has this many tasks left, none is about to end. Their reports are then left to gather for a moment,
# because waking for each one costs more than reading it.
MANY_TASKS = 64
GATHERING_SECONDS = 0.01


class Waiter:
    """How the thread that started a job hears of its end."""

    def __init__(self) -> None:
        self.ended = threading.Event()
        self.error: BaseException | None = None


class Runtime:
    def __init__(self, link: Link, store: Store, policy: Policy, environment: Environment, speculation: bool) -> None:
        self.link = link
        self.store = store
        self.environment = environment
        self.cleaner = Cleaner()
        self.scheduler = DAGScheduler(policy)
        self.lock = threading.RLock()  # held by whichever thread is using the scheduler
        self.status = StatusTracker(self.scheduler, link, self.lock)
        self.jobs_started = 0
        self.metrics: Counter[str] = Counter()  # of all tasks so far
        self.samples = SampleBudget(shows_data=False)
        self.task_observers: list[Callable[[m.TaskEnded], None]] = []  # each is told of every attempt that ends
        self._steps: WeakValueDictionary[int, UserDict[int, list[float]]] = WeakValueDictionary()
        self._speculation = speculation
        self._job_ids = itertools.count()
        self._waiters: dict[int, Waiter] = {}  # by job
        self._tickets: dict[int, Ticket] = {}  # by task set
        self._events: list[DriverEvent] = []  # not yet sent to the supervisor
        self._annotations = Annotations()
        self._stopped: BaseException | None = None  # once set, what any new job raises
        self._listener = threading.Thread(target=self._listen, name="scheduler", daemon=True)
        self._listener.start()

    # For the program's threads

    def run_job(
        self, node: LineageNode, function: Callable[..., Any], partitions: Sequence[int], properties: dict[str, str]
    ) -> list[Any]:
        """Run `function` on these partitions of an RDD, and wait for its results."""
        job = Job(next(self._job_ids), node, function, list(dict.fromkeys(partitions)), call_site(), properties)
        waiter = Waiter()
        self.cleaner.break_cycles(self.metrics["shuffle_write_bytes"])
        try:
            with self.lock:
                if self._stopped:
                    raise self._stopped
                self._waiters[job.id] = waiter
                self.jobs_started += 1
                self.tell(m.JobSubmitted(job))
            self._wait(job, waiter)
            if waiter.error:
                raise waiter.error
            return [pickle.loads(self.store.unpack(job.results[partition])) for partition in partitions]
        finally:
            if not waiter.ended.is_set():
                self.tell(m.JobAborted(job.id, JobCancelled(f"Job {job.id} was interrupted.")))
            if waiter.error or _has_stored_results(job):
                self.cleaner.discard(result_group(job.id))
            waiter.error = None  # its traceback holds this frame, and so the job's whole lineage

    def _wait(self, job: Job, waiter: Waiter) -> None:
        if not waiter.ended.wait(ProgressBar.DELAY):
            with ProgressBar(self.environment.show_progress) as bar:
                while not waiter.ended.wait(ProgressBar.PERIOD):
                    bar.draw(self.status.progress(job.id))

    def cancel_jobs(self, chosen: Callable[[Job], bool], reason: str) -> None:
        with self.lock:
            for job in [stage.job for stage in self.scheduler.result_stages.values() if chosen(stage.job)]:
                self.tell(m.JobAborted(job.id, JobCancelled(f"Job {job.id} was cancelled {reason}.")))

    def record(self, event: DriverEvent) -> None:
        """Add to the history an event that is not the scheduler's."""
        with self.lock:
            if not self._stopped:
                self._events += self._annotations.complete(event)
                self.tell()

    def watch_steps(self, rdd_ids: Sequence[int]) -> dict[int, UserDict[int, list[float]]]:
        """For each RDD of a query, the rows and seconds of each partition. It fills for as long as it is held."""
        return {rdd_id: self._steps.setdefault(rdd_id, UserDict()) for rdd_id in rdd_ids}

    def map_outputs(self, shuffle_id: int) -> list[MapOutput]:
        """Those that a shuffle's map tasks have written so far."""
        with self.lock:
            return list(self.scheduler.shuffles[shuffle_id].outputs.values())

    def unpersist(self, node: LineageNode) -> None:
        if not self._stopped:
            self.cleaner.persisted.pop(node.id, None)
            self.tell(m.RDDReleased(node.id))
            # The scheduler knows only of the blocks that tasks lived to report.
            BlockManager(self.store).drop(BlockId(node.id, index) for index in range(node.num_partitions))

    def free_shuffles(self, shuffle_ids: list[int]) -> None:
        with self.lock:
            if self.scheduler.result_stages:
                raise SparkException("Shuffles cannot be freed while a job is running, which may need them.")
            self.tell(*map(m.ShuffleReleased, shuffle_ids))
            self.store.free(list(map(shuffle_group, shuffle_ids)))

    def stop(self) -> None:
        with self.lock:
            self.cancel_jobs(lambda job: True, "because the SparkContext was stopped")
            self._stopped = self._stopped or SparkException("This SparkContext has been stopped.")
        with suppress(RedisError):
            self.store.redis.rpush(self.store.key(inbox.KEY), inbox.encode(inbox.Wake()))
        self._listener.join(5)
        self.link.close()
        self.store.close()

    # The scheduler's events and instructions

    def tell(self, *events: m.Input) -> None:
        """Give events to the scheduler, and carry out its instructions. Jobs' threads are woken last of all."""
        with self.lock:
            pending = deque(events)
            ended: list[Waiter] = []
            try:
                while pending:
                    for instruction in self.scheduler.handle(pending.popleft()):
                        self._carry_out(instruction, pending, ended)
                if self._events:
                    self.link.record(self._take_events())
            except (ConnectionError, RedisError) as error:
                self._lose_cluster(error)
            finally:
                for waiter in ended:
                    waiter.ended.set()

    def _carry_out(self, instruction: m.Instruction, pending: deque[m.Input], ended: list[Waiter]) -> None:
        match instruction:
            case m.Record(event):
                self.status.note(event)
                self._events += self._annotations.complete(event)
            case m.Launch(task_set, tasks):
                try:
                    self._launch(task_set, tasks)
                except (pickle.PicklingError, OSError, SparkException) as error:
                    pending.appendleft(m.StageAborted(task_set.number, error))
            case m.Kill(number, partition):
                self.link.cancel(number, partition)
            case m.Retire(number):
                ticket = self._tickets.pop(number, None)
                if ticket and ticket.uses_store:
                    self.cleaner.discard(task_set_group(number))
            case m.Accumulate(job_id, stage_id, updates):
                self._annotations.note_updates(stage_id, updates)
                try:
                    merge_updates(updates)
                except Exception as error:  # in the user's own AccumulatorParam
                    if waiter := self._waiters.get(job_id):
                        waiter.error = error
            case m.DropBlocks(blocks):
                BlockManager(self.store).drop(blocks)
            case m.EndJob(job, failure) if job.id in self._waiters:
                waiter = self._waiters.pop(job.id)
                waiter.error = failure or waiter.error
                ended.append(waiter)

    def _launch(self, task_set: TaskSet, tasks: Sequence[m.PlannedTask]) -> None:
        if task_set.stage.writes:
            self.cleaner.watch_shuffle(task_set.stage.writes)
        if task_set.number not in self._tickets:
            takes_samples = self.samples.has_room_for(task_set.stage.job)
            code = StageCode.of(task_set, self.store, self.environment, self.cleaner.in_use(), takes_samples)
            self._tickets[task_set.number] = code.ticket(self.store, task_set.number)
        queues: TaskQueues = defaultdict(list)
        for task in tasks:
            queues[task.preferred_slot].append((task.partition, task.attempt))
        self.link.submit(task_set, queues, self._tickets[task_set.number].data, self._take_events())

    def _take_events(self) -> list[DriverEvent]:
        events, self._events = self._events, []
        return events

    def _lose_cluster(self, cause: BaseException) -> None:
        with self.lock:
            self._stopped = self._stopped or SparkException(f"The connection to the cluster was lost: {cause}")
            while self._waiters:
                _, waiter = self._waiters.popitem()
                waiter.error = self._stopped
                waiter.ended.set()

    # The listening thread

    def _listen(self) -> None:
        pop_inbox = f"BLMPOP {TICK} 1 {self.store.key(inbox.KEY)} LEFT COUNT 1000".encode().split()
        next_tick = 0.0
        try:
            with dedicated_connection(self.store.redis) as send:
                while not self._stopped:
                    if popped := send(*pop_inbox):
                        _, entries = popped
                        self._receive(entries)
                        if len(entries) < MANY_TASKS and self._is_far_from_any_ending():
                            time.sleep(GATHERING_SECONDS)
                    if time.monotonic() >= next_tick:
                        next_tick = time.monotonic() + TICK
                        self._tick()
        except BaseException as error:
            self._lose_cluster(error)

    def _is_far_from_any_ending(self) -> bool:
        with self.lock:
            tasks_left = [len(task_set.stage.in_flight) for task_set in self.scheduler.task_sets.values()]
        return min(tasks_left, default=0) >= MANY_TASKS

    def _receive(self, entries: list[bytes]) -> None:
        events: list[m.Input] = []
        for entry in entries:
            message, payload = inbox.decode(entry)
            if isinstance(message, inbox.AttemptEnded):
                events.append(self._task_ended(message, payload))
            elif isinstance(message, inbox.DropBlock):
                events.append(m.BlockLost(BlockId(message.rdd, message.partition)))
            elif isinstance(message, inbox.Printed):
                sys.stderr.write(payload.decode(errors="replace"))
                sys.stderr.flush()
        self.tell(*events)

    def _task_ended(self, ended: inbox.AttemptEnded, payload: bytes) -> m.TaskEnded:
        outcome = ended.outcome
        if outcome in RUNNER_OUTCOMES:
            report = self._unpack_report(payload)
            self._note_measurements(report)
        else:
            report = m.TaskReport.of_failure(payload.decode(), retry=outcome != "over_limit")
        if outcome == "succeeded" and report.error:  # its report could not be read
            outcome = "failed"
        if outcome in ("failed", "crashed"):
            self.status.note_failure(ended.task_set)
        if report.sample:
            self._record_sample(ended, report.sample)
        event = m.TaskEnded(outcome, ended.task_set, ended.partition, ended.attempt, ended.seconds, ended.slot, report)
        for observe in self.task_observers:
            observe(event)
        return event

    def _record_sample(self, ended: inbox.AttemptEnded, sample: TaskSample) -> None:
        with self.lock:
            task_set = self.scheduler.task_sets.get(ended.task_set)
            if task_set and self.samples.spend(task_set.stage.job, sample):
                self._events.append(DataSampled(stage=task_set.stage.id, partition=ended.partition, sample=sample))

    def _note_measurements(self, report: m.TaskReport) -> None:
        self.metrics.update(report.metrics)
        for (rdd_id, partition), figures in report.steps.items():
            watched = self._steps.get(rdd_id)
            if watched is not None:
                watched[partition] = figures

    def _unpack_report(self, payload: bytes) -> m.TaskReport:
        try:
            parcel = pickle.loads(payload)
            if isinstance(parcel, m.TaskReport):
                return parcel
            self.cleaner.discard(parcel.origin.group)  # it was large, and was put in the store
            return pickle.loads(self.store.unpack(parcel))
        except Exception as error:
            return m.TaskReport(error=UserTraceback.of(error))

    def _tick(self) -> None:
        garbage = list(self.cleaner.collect())
        self.tell(*[item for item in garbage if not isinstance(item, str)])
        self.store.free([item for item in garbage if isinstance(item, str)])
        if self._speculation and self.scheduler.task_sets:
            with self.lock:
                self.tell(*[m.TaskRunning(*task) for task in self.link.running_tasks()])


def _has_stored_results(job: Job) -> bool:
    """A small result comes in its task's report. A large one is put in the store, and must be freed."""
    return not all(isinstance(result, bytes) for result in job.results.values())
