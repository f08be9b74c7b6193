"""What goes into the DAG scheduler, and what comes out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from engine.core.callsite import UserTraceback
from engine.core.errors import InputError
from engine.core.events import Event
from engine.scheduler.stage import Job, TaskSet
from engine.storage.blocks import BlockChange, BlockId
from engine.storage.shuffle import MapOutput
from engine.storage.store import Parcel

Updates = dict[int, Any]  # accumulator id -> what to add


@dataclass
class TaskReport:
    """What a runner says of an attempt. Which fields are set depends on the outcome."""

    result: Parcel = b""
    result_size: int = 0
    map_output: MapOutput | None = None
    updates: Updates = field(default_factory=dict)
    block_updates: dict[BlockId, Updates] = field(default_factory=dict)
    blocks: list[BlockChange] = field(default_factory=list)
    metrics: dict[str, int] = field(default_factory=dict)
    steps: dict[tuple[int, int], list[float]] = field(default_factory=dict)
    error: UserTraceback | None = None
    input_error: InputError | None = None
    retry: bool = True
    lost_shuffle: int = -1
    lost_tokens: set[str] = field(default_factory=set)


# Events


class JobSubmitted(NamedTuple):
    job: Job


class JobAborted(NamedTuple):
    job_id: int
    error: BaseException


class TaskEnded(NamedTuple):
    """Runners say succeeded, failed or fetch_failed. Their supervisors say lost, killed, crashed or over_limit."""

    outcome: str
    task_set: int
    partition: int
    attempt: int
    seconds: float
    slot: str
    report: TaskReport


class TaskRunning(NamedTuple):
    task_set: int
    partition: int
    seconds: float


class StageAborted(NamedTuple):
    task_set: int
    error: BaseException


class RDDReleased(NamedTuple):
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
    task_set: int


class Accumulate(NamedTuple):
    job_id: int
    stage_id: int
    updates: Updates


class DropBlocks(NamedTuple):
    blocks: Sequence[BlockId]


class EndJob(NamedTuple):
    job: Job
    error: BaseException | None


class Record(NamedTuple):
    event: Event


Instruction = Launch | Kill | Retire | Accumulate | DropBlocks | EndJob | Record
