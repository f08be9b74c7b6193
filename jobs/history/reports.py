"""The shapes of the events that drivers send. Users' code could send anything, so each is checked before it is kept."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter

from engine.core.events import storable
from engine.scheduler.annotations import MAX_SOURCE
from engine.scheduler.describe import STEPS_SHOWN

Number = Annotated[int, Field(ge=0, lt=2**31)]
Size = Annotated[int, Field(ge=0, lt=2**62)]
Seconds = Annotated[float, Field(ge=0, lt=1e11)]
Text = Annotated[str, BeforeValidator(lambda text: storable(text[:4000]) if isinstance(text, str) else text)]


class Shape(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Report(Shape):
    time: Seconds


class Place(Shape):
    name: Text
    file: Text
    line: Number


class Ending(Report):
    state: Literal["succeeded", "failed", "cancelled"]
    error: Text


class JobStarted(Report, Place):
    type: Literal["job_started"]
    job: Number
    group: Text
    description: Text
    query: Number | None = None


class JobEnded(Ending):
    type: Literal["job_ended"]
    job: Number


class RDD(Place):
    id: Number
    kind: Text
    label: Text | None
    level: Text | None
    partitions: Number
    reduces_groups: bool
    parents: list[tuple[Number, bool]]


class StagePlanned(Report, Place):
    type: Literal["stage_planned"]
    stage: Number
    job: Number
    tasks: Number
    parents: list[Number]
    rdds: list[RDD]
    shared: bool = False
    skipped: bool = False
    done_by: Number | None = None


class StageStarted(Report):
    type: Literal["stage_started"]
    stage: Number
    attempt: Annotated[int, Field(ge=0, lt=2**30)]


class StageEnded(Ending):
    type: Literal["stage_ended"]
    stage: Number
    accumulators: list[tuple[Number, Text, Text]] = Field(max_length=100)


class SourceSeen(Report):
    type: Literal["source_seen"]
    file: Text
    text: Annotated[str, Field(max_length=MAX_SOURCE), AfterValidator(storable)]


class BlocksChanged(Report):
    type: Literal["blocks_changed"]
    blocks: list[tuple[Number, Number, Size, Size, Text]]


class PlanStep(Shape):
    id: Number
    operators: list[Text]
    partitions: Number
    inputs: list[Number]
    is_shuffle: bool


class QueryStarted(Report, Place):
    type: Literal["query_started"]
    query: Number
    text: Text
    steps: list[PlanStep] = Field(max_length=STEPS_SHOWN)


class QueryEnded(Ending):
    type: Literal["query_ended"]
    query: Number
    steps: list[tuple[Number, Size, float]] = Field(max_length=STEPS_SHOWN)


class BatchEnded(Report):
    type: Literal["batch_ended"]
    batch: Number
    due: Seconds
    interval: Seconds
    records: Size
    delay: Seconds
    seconds: Seconds
    held_back: bool
    first_job: Number
    jobs: Number


AnyReport = (
    JobStarted
    | JobEnded
    | StagePlanned
    | StageStarted
    | StageEnded
    | BlocksChanged
    | SourceSeen
    | QueryStarted
    | QueryEnded
    | BatchEnded
)
REPORTS: TypeAdapter[AnyReport] = TypeAdapter(Annotated[AnyReport, Field(discriminator="type")])
