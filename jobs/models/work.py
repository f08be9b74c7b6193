"""What people give the service: datasets and submissions."""

from __future__ import annotations

from pathlib import Path, PurePosixPath

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone

from engine.core import settings
from engine.core.notebooks import is_notebook
from engine.tables.options import ReadOptions
from jobs.builtin.outputs.caveats import Caveats
from jobs.builtin.outputs.result import MODEL_DIRECTORY, MODEL_FILE, ROWS_FILE
from jobs.driver.cell_files import CellFiles
from jobs.driver.protocol import SubmissionFiles


class Submissions(models.QuerySet):
    def visible_to(self, user: User) -> Submissions:
        return self if user.is_staff else self.filter(owner=user)

    def largest_first(self) -> Submissions:
        return self.order_by(models.F("size").desc(nulls_last=True), "-pk")


class Datasets(models.QuerySet):
    def usable_by(self, user: User) -> Datasets:
        return self.filter(models.Q(owner=user) | models.Q(shared=True), deleted=False)

    def visible_to(self, user: User) -> Datasets:
        return self.filter(deleted=False) if user.is_staff else self.usable_by(user)


class Dataset(models.Model):
    owner = models.ForeignKey(User, models.PROTECT, related_name="datasets")
    name = models.CharField(max_length=255)
    directory = models.CharField(max_length=100)  # within the data directory
    size = models.BigIntegerField()
    sha256 = models.CharField(max_length=64)
    shared = models.BooleanField(default=False)  # with everybody
    deleted = models.BooleanField(default=False)  # its file has gone; submissions still name it
    created = models.DateTimeField(auto_now_add=True)

    objects = Datasets.as_manager()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    @property
    def relative_path(self) -> str:
        return f"{self.directory}/{self.name}"

    @property
    def path(self) -> Path:
        return settings.data_directory() / self.relative_path


class Submission(models.Model):
    """A script, a notebook, a built-in application or a console. This table is also the dispatcher's queue."""

    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    STATES = (QUEUED, RUNNING, SUCCEEDED, FAILED, CANCELLED)
    UNFINISHED = (QUEUED, RUNNING)
    CLOSED = "closed"  # never stored: see `shown_state`

    owner = models.ForeignKey(User, models.PROTECT, related_name="submissions")
    app = models.CharField(max_length=50, blank=True)  # empty for a script
    params = models.JSONField(default=dict)
    input_paths = models.JSONField(default=list)  # a built-in application's inputs in the owner's folder
    script = models.CharField(max_length=255, blank=True)  # its file's name, which for a notebook ends in .ipynb
    code = models.TextField(blank=True)
    path = models.TextField(blank=True)  # in the owner's folder: the file that it runs, or a console's notebook
    neighbours = models.CharField(max_length=100, blank=True)  # in the data directory: files to copy beside its code
    args = models.JSONField(default=list)
    conf = models.JSONField(default=dict)
    is_console = models.BooleanField(default=False)
    kernel_id = models.UUIDField(null=True, db_index=True)  # how JupyterLab knows a console, across restarts
    timeout = models.FloatField(null=True)  # the seconds that it may run
    after = models.JSONField(default=list)  # the ids of the owner's earlier submissions that must succeed first
    labels = models.JSONField(default=list)
    dismissed = models.BooleanField(default=False)  # deleted through Livy's routes, which no longer list it
    idempotency_key = models.CharField(max_length=200, null=True)
    request_digest = models.CharField(max_length=64, blank=True)
    datasets = models.ManyToManyField(Dataset, related_name="submissions")
    pool = models.CharField(max_length=160)
    directory = models.CharField(max_length=100)  # within the data directory
    size = models.BigIntegerField(null=True)  # of that directory, in bytes, once it has ended and been measured
    state = models.CharField(max_length=10, choices=[(state, state) for state in STATES], default=QUEUED, db_index=True)
    error = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True)
    # Set for as long as it takes up one of the drivers' places, which a cancelled one does until its driver has gone.
    admitted = models.DateTimeField(null=True, db_index=True)
    started = models.DateTimeField(null=True)
    ended = models.DateTimeField(null=True)

    objects = Submissions.as_manager()

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["owner", "idempotency_key"], name="one_submission_for_a_key")]
        indexes = [
            models.Index(fields=["owner", "size"], name="submission_sizes"),
            models.Index(fields=["directory"], name="submission_directories"),
            models.Index(fields=["ended"], name="submission_endings"),
        ]
        default_permissions = ()
        permissions = [("run_code", "Can run their own code")]

    def get_absolute_url(self) -> str:
        return reverse("console" if self.is_console else "submission", args=[self.pk])

    @property
    def title(self) -> str:
        if self.app:
            from jobs.builtin.catalog import CATALOG  # with pydantic, which the dispatcher and the recorder do without

            return CATALOG[self.app].title
        if self.is_console:
            return f"Kernel of {self.path}" if self.path else "Console"
        return self.path or self.script

    @property
    def is_notebook(self) -> bool:
        """A notebook that was submitted, to run from top to bottom."""
        return is_notebook(self.script)

    @property
    def starts_in(self) -> str | None:
        """The directory of the owner's folder that its code runs in, or None if it has a private one."""
        if self.path or self.kernel_id:
            return str(PurePosixPath(self.path).parent)
        return None

    @property
    def files(self) -> SubmissionFiles:
        return SubmissionFiles(self.directory)

    @property
    def is_finished(self) -> bool:
        return self.state not in self.UNFINISHED

    @property
    def shown_state(self) -> str:
        """For pages. A console has no end of its own to reach, so one that did not fail was simply closed."""
        is_closed = self.is_console and self.state in (self.SUCCEEDED, self.CANCELLED)
        return self.CLOSED if is_closed else self.state

    @property
    def waiting_for(self) -> list[int]:
        """The ids of those that it runs after, and that have yet to succeed."""
        if self.state != self.QUEUED or not self.after:
            return []
        needed = Submission.objects.filter(pk__in=self.after).exclude(state=self.SUCCEEDED)
        return sorted(needed.values_list("pk", flat=True))

    @property
    def inputs(self) -> list[str]:
        return [dataset.name for dataset in self.datasets.all()] + self.input_paths

    @property
    def shown_params(self) -> dict[str, object]:
        """Not a query, which has a place of its own, nor the options for reading the file that were left alone."""
        shown = {}
        for name, value in self.params.items():
            is_default_reading = name in ReadOptions._fields and value == ReadOptions._field_defaults[name]
            is_left_open = value in ("", None) or (name == "partitions" and value == 0)
            if name != "query" and not is_left_open and not is_default_reading:
                shown[name] = value
        return shown

    @property
    def caveats(self) -> Caveats:
        return Caveats.read(self.files.result) if self.app and self.is_finished else Caveats()

    @property
    def has_result(self) -> bool:
        return bool(self.app) and self.state == self.SUCCEEDED

    @property
    def has_rows(self) -> bool:
        """Whether it has written the input's rows, each with a model's answer."""
        return self.has_result and (self.files.result / ROWS_FILE).exists()

    @property
    def has_model(self) -> bool:
        return self.has_result and (self.files.result / MODEL_DIRECTORY / MODEL_FILE).exists()

    @property
    def seconds(self) -> float | None:
        if not self.started:
            return None
        end = self.ended or timezone.now()
        return (end - self.started).total_seconds()


class Cell(models.Model):
    """One run of some code, in a console or a submitted notebook. Its output is in files: see `CellFiles`."""

    UNFINISHED = ("waiting", "running")

    console = models.ForeignKey(Submission, models.CASCADE, related_name="cells")
    number = models.IntegerField()
    notebook_cell = models.CharField(max_length=64, blank=True)  # its id in the notebook that it came from
    is_unsaved = models.BooleanField(default=False, db_index=True)  # its outputs have yet to be put in that notebook
    code = models.TextField()
    state = models.CharField(max_length=10, default="waiting")  # then running; then succeeded, failed or cancelled
    log_start = models.BigIntegerField(null=True)
    log_end = models.BigIntegerField(null=True)
    error_name = models.TextField(default="")
    error_value = models.TextField(default="")
    traceback = models.TextField(default="")
    table = models.JSONField(null=True)  # a DataFrame's first rows, in a cell from before there were `CellFiles`
    started = models.FloatField(null=True)
    ended = models.FloatField(null=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["console", "number"], name="one_cell_for_a_number")]

    @property
    def is_finished(self) -> bool:
        return self.state not in self.UNFINISHED

    @property
    def seconds(self) -> float | None:
        return self.ended - self.started if self.started and self.ended else None

    @property
    def files(self) -> CellFiles:
        return CellFiles(self.console.files.cells, self.number)
