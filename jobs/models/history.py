"""What happened on the cluster, as the recorder keeps it. Times are seconds since 1970, as in the events."""

from django.db import models

from jobs.models.work import Submission


class RecorderPosition(models.Model):
    """The last event that is in the database. It is saved with the rows, so none is lost or counted twice."""

    event_id = models.CharField(max_length=50, default="0")


class Application(models.Model):
    id = models.CharField(primary_key=True, max_length=50)
    submission = models.ForeignKey(Submission, models.CASCADE, null=True, related_name="applications")
    name = models.TextField()
    conf = models.JSONField(default=dict)
    started = models.FloatField()
    ended = models.FloatField(null=True, db_index=True)
    error = models.TextField(default="")


class Executor(models.Model):
    name = models.CharField(primary_key=True, max_length=200)
    host = models.TextField(default="")
    joined = models.FloatField(null=True)
    left = models.FloatField(null=True)
    reason = models.TextField(default="")


class Step(models.Model):
    """A job or a stage, with the user's line that made it."""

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
    group = models.TextField(default="")
    description = models.TextField(default="")


class Stage(Step):
    jobs = models.JSONField(default=list)
    parents = models.JSONField(default=list)
    rdds = models.JSONField(default=list)
    done_by = models.IntegerField(null=True)  # for a skipped stage, the one whose output it uses
    attempts = models.IntegerField(default=0)
    tasks = models.IntegerField(default=0)
    running = models.IntegerField(default=0)
    succeeded = models.IntegerField(default=0)
    failed = models.IntegerField(default=0)
    metrics = models.JSONField(default=dict)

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
    details = models.JSONField(null=True)  # its metrics, and its error


class Block(models.Model):
    pk = models.CompositePrimaryKey("application_id", "rdd", "partition")
    application = models.ForeignKey(Application, models.CASCADE, db_index=False)
    rdd = models.IntegerField()
    partition = models.IntegerField()
    memory = models.BigIntegerField()
    disk = models.BigIntegerField()
    slot = models.TextField()


class Round(models.Model):
    """One round of an iterative algorithm."""

    pk = models.CompositePrimaryKey("application_id", "number")
    application = models.ForeignKey(Application, models.CASCADE, db_index=False)
    number = models.IntegerField()
    time = models.FloatField()
    values = models.JSONField()
