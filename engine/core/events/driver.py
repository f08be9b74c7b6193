"""What a driver may say about its own application.

Users' code could send anything, so the recorder checks each event against its declaration here before it keeps it.
"""

from dataclasses import dataclass, field
from time import time as now
from typing import Annotated, Literal, get_args

from engine.core.events.limits import Finite, Limit, Number, Seconds, Size, SourceText, Text
from engine.core.events.samples import TaskSample
from engine.core.messages.tasks import Outcome

STEPS_SHOWN = 300  # of one query: its last ones
ACCUMULATORS_SHOWN = 100  # of one stage
PARTITIONS_DRAWN = 6  # of one RDD, in the lineage by partition
LEFT_OUT = "LeftOut"  # the kind of the one RDD that stands for the middle of a very long stage

EndState = Literal["succeeded", "failed", "cancelled"]
# A block is lost if it went while its RDD was still persisted, and rebuilt if it has been computed again since.
BlockState = Literal["cached", "lost", "rebuilt", "freed"]


@dataclass(kw_only=True)
class Timed:
    """What every event has, beside its type."""

    time: Seconds = field(default_factory=now)


@dataclass(kw_only=True)
class Place:
    """A line of the user's program, and a name for what it did, such as "collect at app.py:7"."""

    name: Text
    file: Text
    line: Number


@dataclass(kw_only=True)
class Ending(Timed):
    """How a job, a stage or a query ended."""

    state: EndState
    error: Text


@dataclass(kw_only=True)
class JobStarted(Timed, Place):
    """The program has called an action."""

    type: Literal["job_started"] = "job_started"
    job: Number
    group: Text
    tags: list[Text]
    description: Text
    query: Number | None = None


@dataclass(kw_only=True)
class JobEnded(Ending):
    """Sent after the endings of its stages."""

    type: Literal["job_ended"] = "job_ended"
    job: Number


@dataclass(kw_only=True)
class PlannedRDD(Place):
    """One RDD of a stage's pipeline."""

    id: Number
    kind: Text
    label: Text | None
    level: Text | None  # of storage, if it is persisted
    partitions: Number
    reduces_groups: bool
    parents: list[tuple[Number, bool]]  # each one's id, and whether a shuffle lies between
    call: Size  # as in a `CallSite`
    instruction: Number
    shuffle: Number | None = None  # the one that it reads
    # For each parent, which of its partitions each of the first few here reads. Empty if it is one to one, or wide.
    reads: list[list[list[Number]]] = field(default_factory=list)


@dataclass(kw_only=True)
class StagePlanned(Timed, Place):
    """A job needs this stage."""

    type: Literal["stage_planned"] = "stage_planned"
    stage: Number
    job: Number
    tasks: Number
    parents: list[Number]
    rdds: list[PlannedRDD]
    call: Size  # as in a `CallSite`
    shuffle: Number | None  # the one that it writes
    shared: bool = False  # another job is already waiting for it
    skipped: bool = False  # it need not run
    done_by: Number | None = None  # for a skipped stage, the earlier one that wrote its output


@dataclass(kw_only=True)
class StageStarted(Timed):
    """An attempt at the stage has been launched, with so many tasks."""

    type: Literal["stage_started"] = "stage_started"
    stage: Number
    attempt: Annotated[int, Limit(ge=0, lt=2**30)]
    tasks: Number


@dataclass(kw_only=True)
class StageEnded(Ending):
    """Has the id, the line and the value of each accumulator that its tasks added to."""

    type: Literal["stage_ended"] = "stage_ended"
    stage: Number
    done: Number  # of its partitions
    accumulators: Annotated[list[tuple[Number, Text, Text]], Limit(max_length=ACCUMULATORS_SHOWN)]


@dataclass(kw_only=True)
class BlocksChanged(Timed):
    """Has each block's RDD and partition, its bytes in memory and on disk, its last user's slot, and its state."""

    type: Literal["blocks_changed"] = "blocks_changed"
    blocks: list[tuple[Number, Number, Size, Size, Text, BlockState]]


@dataclass(kw_only=True)
class DataSampled(Timed):
    """A task has ended, in a job that shows its data."""

    type: Literal["data_sampled"] = "data_sampled"
    stage: Number
    partition: Number
    sample: TaskSample


@dataclass(kw_only=True)
class SettingChanged(Timed):
    """The program has called `spark.conf.set` or, if there is no value, `unset`."""

    type: Literal["setting_changed"] = "setting_changed"
    key: Text
    value: Text | None


@dataclass(kw_only=True)
class SourceSeen(Timed):
    """The text of one of the program's files, which the pages may not read for themselves."""

    type: Literal["source_seen"] = "source_seen"
    file: Text
    text: SourceText


@dataclass
class PlanStep:
    """Some operators of a query, of which each gives its rows to the next."""

    id: Number
    operators: list[Text]
    partitions: Number
    inputs: list[Number]
    is_shuffle: bool
    rdd: Number  # whose tasks run it
    estimated_rows: Finite | None
    changes: list[Text]  # what the sizes of finished shuffles led to


@dataclass(kw_only=True)
class QueryStarted(Timed, Place):
    """The program has called an action on a DataFrame."""

    type: Literal["query_started"] = "query_started"
    query: Number
    text: Text
    steps: Annotated[list[PlanStep], Limit(max_length=STEPS_SHOWN)]
    purpose: Text = ""  # if Kindling ran it for a reason of its own, such as to find the values to pivot on


@dataclass(kw_only=True)
class QueryPlanned(Timed):
    """More of a query has been planned, now that some of its stages have run."""

    type: Literal["query_planned"] = "query_planned"
    query: Number
    steps: Annotated[list[PlanStep], Limit(max_length=STEPS_SHOWN)]


@dataclass(kw_only=True)
class QueryEnded(Ending):
    """Has the id, the rows and the seconds of each step that ran."""

    type: Literal["query_ended"] = "query_ended"
    query: Number
    steps: Annotated[list[tuple[Number, Size, Finite]], Limit(max_length=STEPS_SHOWN)]


@dataclass(kw_only=True)
class BatchEnded(Timed):
    """A stream has processed one batch."""

    type: Literal["batch_ended"] = "batch_ended"
    batch: Number
    due: Seconds
    interval: Seconds
    records: Size
    delay: Seconds  # from when it was due until it started
    seconds: Seconds
    held_back: bool  # a source had more records than the batch took
    first_job: Number
    jobs: Number
    # The rest are for Structured Streaming, where `batch` counts those of all the application's queries.
    query: Text = ""
    query_batch: Number | None = None
    watermark: Seconds | None = None
    state_rows: Size | None = None
    state_size: Size = 0
    late_rows: Size = 0


# The next two come from an event log of real Spark. Kindling's own tasks and times are told by the task board.


@dataclass(kw_only=True)
class TaskReplayed(Timed):
    """An attempt at a task has started or, with an outcome, ended."""

    type: Literal["task_replayed"] = "task_replayed"
    stage: Number
    stage_attempt: Number
    partition: Number
    attempt: Number
    slot: Text
    pool: Text
    locality: Literal["PROCESS_LOCAL", "NODE_LOCAL", "NO_PREF", "ANY"]
    queued: Seconds
    started: Seconds
    outcome: Outcome | None = None
    error: Text = ""
    metrics: dict[str, Annotated[int, Limit(ge=0, lt=10**14)]] = field(default_factory=dict)


@dataclass(kw_only=True)
class ApplicationReplayed(Timed):
    """When the application really started and, if it has, ended."""

    type: Literal["application_replayed"] = "application_replayed"
    started: Seconds
    ended: Seconds | None


DriverEvent = (
    JobStarted
    | JobEnded
    | StagePlanned
    | StageStarted
    | StageEnded
    | BlocksChanged
    | DataSampled
    | SettingChanged
    | SourceSeen
    | QueryStarted
    | QueryPlanned
    | QueryEnded
    | BatchEnded
    | TaskReplayed
    | ApplicationReplayed
)
DRIVER_EVENT_TYPES = frozenset(kind.type for kind in get_args(DriverEvent))
