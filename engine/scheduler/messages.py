"""What goes into the DAG scheduler, and what comes out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from engine.core.callsite import UserTraceback
from engine.core.errors import InputError
from engine.core.file_problems import FileProblem
from engine.core.messages.tasks import Outcome
from engine.scheduler.stage import Job, TaskSet
from engine.storage.blocks import BlockChange, BlockId
from engine.storage.shuffle import MapOutput
from engine.storage.store import Parcel

if TYPE_CHECKING:  # runners import this module, and start sooner without the events
    from engine.core.events.driver import DriverEvent
    from engine.core.events.samples import TaskSample

Updates = dict[int, Any]  # accumulator id -> what to add


@dataclass
class TaskReport:
    """What a runner says of an attempt. Which fields are set depends on the outcome."""

    # Whatever the outcome
    blocks: list[BlockChange] = field(default_factory=list)
    metrics: dict[str, int] = field(default_factory=dict)
    sample: TaskSample | None = None

    # When it succeeded
    result: Parcel = b""
    result_size: int = 0
    map_output: MapOutput | None = None
    updates: Updates = field(default_factory=dict)
    block_updates: dict[BlockId, Updates] = field(default_factory=dict)  # made in computing each cached block
    steps: dict[tuple[int, int], list[float]] = field(default_factory=dict)  # as `Task.steps`

    # When it failed
    error: UserTraceback | None = None
    input_error: InputError | None = None  # to be raised in the driver as it is
    retry: bool = True
    file_problem: FileProblem | None = None
    failed_to_unpack: bool = False  # it was raised by a statement such as `key, value = record`

    # When it could not fetch its input
    lost_shuffle: int = -1
    lost_tokens: set[str] = field(default_factory=set)  # of the writers whose output is gone

    @classmethod
    def of_failure(cls, reason: str, retry: bool) -> TaskReport:
        """For a failure that has no traceback to show."""
        return cls(error=UserTraceback([], reason, None), retry=retry)


# Events


class JobSubmitted(NamedTuple):
    job: Job


class JobAborted(NamedTuple):
    job_id: int
    error: BaseException


class TaskEnded(NamedTuple):
    outcome: Outcome
    task_set: int
    partition: int
    attempt: int
    seconds: float
    slot: str
    report: TaskReport


class TaskRunning(NamedTuple):
    """How long a task has run so far, for speculation."""

    task_set: int
    partition: int
    seconds: float


class StageAborted(NamedTuple):
    task_set: int
    error: BaseException


class RDDReleased(NamedTuple):
    """A persisted RDD has been unpersisted, or the program can reach it no more."""

    rdd_id: int


class BlockLost(NamedTuple):
    block: BlockId


class ShuffleReleased(NamedTuple):
    shuffle_id: int


Input = JobSubmitted | JobAborted | TaskEnded | TaskRunning | StageAborted | RDDReleased | BlockLost | ShuffleReleased


# Instructions


class PlannedTask(NamedTuple):
    partition: int
    attempt: int
    preferred_slot: str


class Launch(NamedTuple):
    task_set: TaskSet
    tasks: Sequence[PlannedTask]


class Kill(NamedTuple):
    """Stop one task's running attempts or, with no partition, all that is left of the task set."""

    task_set: int
    partition: int | None = None


class Retire(NamedTuple):
    """The task set will launch no more tasks, so its ticket can be freed."""

    task_set: int


class Accumulate(NamedTuple):
    """Add a task's updates to the driver's accumulators."""

    job_id: int
    stage_id: int
    updates: Updates


class DropBlocks(NamedTuple):
    blocks: Sequence[BlockId]


class EndJob(NamedTuple):
    job: Job
    error: BaseException | None


class Record(NamedTuple):
    event: DriverEvent


Instruction = Launch | Kill | Retire | Accumulate | DropBlocks | EndJob | Record
