"""What happened on the cluster, as the recorder keeps it. Times are seconds since 1970, as in the events."""

import time
from typing import NotRequired, TypedDict

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse

from engine.core.events import METRICS
from jobs.models.work import Submission


class RecorderPosition(models.Model):
    """The last event that is in the database. It is saved with the rows, so none is lost or counted twice."""

    event_id = models.CharField(max_length=50, default="0")


class Applications(models.QuerySet):
    def visible_to(self, user: User) -> "Applications":
        """One that an operator started on the cluster has no submission, and so no owner. Only staff see those."""
        visible = self.filter(deleted=False) if user.is_staff else self.filter(submission__owner=user)
        return visible.select_related("submission__owner").defer("submission__code")


class Application(models.Model):
    id = models.CharField(primary_key=True, max_length=50)
    submission = models.ForeignKey(Submission, models.CASCADE, null=True, related_name="applications")
    name = models.TextField()
    conf = models.JSONField(default=dict)
    changed_conf = models.JSONField(default=dict)  # by `spark.conf`, while it ran. A key that was unset has None
    started = models.FloatField(db_index=True)
    ended = models.FloatField(null=True, db_index=True)
    error = models.TextField(default="")
    deleted = models.BooleanField(default=False)  # its submission was, and its rows are on their way out
    pruned_batches = models.IntegerField(default=0)  # how many of a stream's have been forgotten, with their jobs

    objects = Applications.as_manager()

    class Meta:
        ordering = ["-started"]

    def get_absolute_url(self) -> str:
        return reverse("application", args=[self.pk])

    @property
    def seconds(self) -> float:
        return (self.ended or time.time()) - self.started

    @property
    def state(self) -> str:
        if self.ended is None:
            return "running"
        if self.submission and self.submission.is_finished and self._shares_its_submission_s_end():
            return self.submission.shown_state
        return "failed" if self.error else "succeeded"

    def _shares_its_submission_s_end(self) -> bool:
        """Not if the program stopped it, and then failed or was cancelled with a later context."""
        if self.submission.state == Submission.SUCCEEDED:
            return True
        return not self.submission.applications.filter(started__gt=self.started).exists()

    @property
    def is_built_in(self) -> bool:
        return bool(self.submission and self.submission.app)

    @property
    def owner(self) -> str:
        return self.submission.owner.username if self.submission else "operator"


class Source(models.Model):
    """A file of the program, as its driver read it."""

    pk = models.CompositePrimaryKey("application_id", "file")
    application = models.ForeignKey(Application, models.CASCADE, db_index=False)
    file = models.CharField(max_length=500)
    text = models.TextField()


class Executor(models.Model):
    name = models.CharField(primary_key=True, max_length=200)
    host = models.TextField(default="")
    joined = models.FloatField(null=True)
    left = models.FloatField(null=True)
    reason = models.TextField(default="")


class Departure(models.Model):
    """A slot has left. Its `Executor` row forgets that when another starts under the same name."""

    pk = models.CompositePrimaryKey("name", "time")
    name = models.CharField(max_length=200)
    time = models.FloatField(db_index=True)
    reason = models.TextField()


class Step(models.Model):
    """A job, a stage or a query, with the user's line that made it."""

    pk = models.CompositePrimaryKey("application_id", "number")
    application = models.ForeignKey(Application, models.CASCADE, db_index=False)
    number = models.IntegerField()
    name = models.TextField(default="")
    file = models.TextField(default="")
    line = models.IntegerField(default=0)
    state = models.CharField(max_length=10, default="waiting")
    error = models.TextField(default="")
    started = models.FloatField(null=True)
    ended = models.FloatField(null=True)

    class Meta:
        abstract = True

    @property
    def seconds(self) -> float | None:
        return max(0.0, self.ended - self.started) if self.started and self.ended else None


class Job(Step):
    stages = models.JSONField(default=list)
    group = models.TextField(default="")
    description = models.TextField(default="")
    query = models.IntegerField(null=True)


class PlanStep(TypedDict):
    """An entry of `Query.steps`: operators of which each gives its rows to the next.

    In history from the first release it lacks the last three keys, and its id is that of its RDD.
    """

    id: int
    operators: list[str]
    partitions: int
    inputs: list[int]
    is_shuffle: bool
    rdd: NotRequired[int]
    estimated_rows: NotRequired[float | None]
    changes: NotRequired[list[str]]


class Query(Step):
    """An action on a DataFrame."""

    text = models.TextField(default="")
    purpose = models.TextField(default="")  # if Kindling ran it for a reason of its own
    steps = models.JSONField(default=list)  # PlanSteps, each after those that it reads
    figures = models.JSONField(default=list)  # for those that ran: the id, the rows and the seconds


class Batch(models.Model):
    """One batch of a stream."""

    pk = models.CompositePrimaryKey("application_id", "number")
    application = models.ForeignKey(Application, models.CASCADE, db_index=False)
    number = models.IntegerField()
    due = models.FloatField()
    interval = models.FloatField()
    records = models.BigIntegerField()
    delay = models.FloatField()  # from when it was due until it started
    seconds = models.FloatField()
    held_back = models.BooleanField()  # whether more records were waiting than it was allowed
    first_job = models.IntegerField()
    jobs = models.IntegerField()
    # The rest are for Structured Streaming, where `number` counts the batches of all the application's queries.
    query = models.TextField(default="")
    query_batch = models.IntegerField(null=True)
    watermark = models.FloatField(null=True)
    state_rows = models.BigIntegerField(null=True)
    state_size = models.BigIntegerField(default=0)
    late_rows = models.BigIntegerField(default=0)

    @property
    def own_number(self) -> int:
        return self.number if self.query_batch is None else self.query_batch


class StageRDD(TypedDict):
    """An entry of `Stage.rdds`. In history from earlier releases it lacks the last four keys."""

    id: int
    name: str  # the call that made it, such as "map at job.py:3"
    file: str
    line: int
    kind: str  # its class in the lineage, such as ShuffledRDD
    label: str | None  # from setName
    level: str | None  # its storage level, if it is cached
    partitions: int
    reduces_groups: bool  # whether it only totals what groupByKey gathered
    parents: list[tuple[int, bool]]  # each one's id, and whether the dependency is wide
    call: NotRequired[int]  # the same for all the RDDs that one call of the program's made
    instruction: NotRequired[int]  # which of the calls on its line that was
    shuffle: NotRequired[int | None]  # the one that it reads
    reads: NotRequired[list[list[list[int]]]]  # as in `PlannedRDD`


class Stage(Step):
    jobs = models.JSONField(default=list)
    parents = models.JSONField(default=list)
    rdds = models.JSONField(default=list)  # StageRDDs, each after its parents
    done_by = models.IntegerField(null=True)  # for a skipped stage, the one whose output it uses
    attempts = models.IntegerField(default=0)
    tasks = models.IntegerField(default=0)
    running = models.IntegerField(default=0)
    succeeded = models.IntegerField(default=0)
    failed = models.IntegerField(default=0)
    metrics = models.JSONField(default=dict)  # its tasks' totals, with `seconds`, `longest` and `most_read`
    accumulators = models.JSONField(default=list)
    job = models.IntegerField(default=0)  # the first of `jobs`
    call = models.BigIntegerField(null=True)  # the call of the program's that made it, as in `StageRDD`
    shuffle = models.IntegerField(null=True)  # the one that it writes

    @property
    def done(self) -> int:
        """Tasks that had to run again count once, and so do those whose output an earlier job left."""
        return self.tasks if self.state in ("succeeded", "skipped") else min(self.succeeded, self.tasks)


class TaskAttempt(models.Model):
    pk = models.CompositePrimaryKey("application_id", "stage", "stage_attempt", "partition", "attempt")
    application = models.ForeignKey(Application, models.CASCADE, db_index=False)
    stage = models.IntegerField()
    stage_attempt = models.IntegerField()
    partition = models.IntegerField()
    attempt = models.IntegerField()
    slot = models.TextField()
    pool = models.TextField()
    locality = models.CharField(max_length=20)
    state = models.CharField(max_length=20)
    queued = models.FloatField()
    started = models.FloatField()
    ended = models.FloatField(null=True)
    error = models.TextField(default="")

    @property
    def seconds(self) -> float:
        return (self.ended or time.time()) - self.started

    @property
    def delay(self) -> float:
        """How long it waited for a slot, from when its stage was launched."""
        return self.started - self.queued


for metric in METRICS:  # as columns, so that a large stage's quantiles need no JSON parsed
    TaskAttempt.add_to_class(metric, models.BigIntegerField(default=0))


class DataSample(models.Model):
    """What one task saw of its records. engine/core/events/samples.py declares the two shapes."""

    pk = models.CompositePrimaryKey("application_id", "stage", "partition")
    application = models.ForeignKey(Application, models.CASCADE, db_index=False)
    stage = models.IntegerField()
    partition = models.IntegerField()
    partitions = models.JSONField(default=list)  # PartitionSamples
    shuffle = models.JSONField(default=dict)  # a ShuffleSample, or empty


class CachedRDD(models.Model):
    pk = models.CompositePrimaryKey("application_id", "number")
    application = models.ForeignKey(Application, models.CASCADE, db_index=False)
    number = models.IntegerField()
    name = models.TextField()
    label = models.TextField(null=True)
    level = models.TextField()
    partitions = models.IntegerField()


class Block(models.Model):
    pk = models.CompositePrimaryKey("application_id", "rdd", "partition")
    application = models.ForeignKey(Application, models.CASCADE, db_index=False)
    rdd = models.IntegerField()
    partition = models.IntegerField()
    memory = models.BigIntegerField()
    disk = models.BigIntegerField()
    slot = models.TextField()
    state = models.CharField(max_length=10, default="")  # a `BlockState`, or empty from an earlier release
