"""What people give the service: datasets and submissions."""

from __future__ import annotations

from pathlib import Path

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone

from engine import settings
from jobs.builtin.catalog import CATALOG
from jobs.driver.protocol import SubmissionFiles


class Owned(models.QuerySet):
    def visible_to(self, user: User) -> Owned:
        return self if user.is_staff else self.filter(owner=user)


class Dataset(models.Model):
    owner = models.ForeignKey(User, models.PROTECT, related_name="datasets")
    name = models.CharField(max_length=255)
    directory = models.CharField(max_length=100)  # within the data directory
    size = models.BigIntegerField()
    created = models.DateTimeField(auto_now_add=True)

    objects = Owned.as_manager()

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
    """The table of these is also the queue: the dispatcher admits those that are waiting."""

    QUEUED, RUNNING, SUCCEEDED, FAILED, CANCELLED = STATES = ("queued", "running", "succeeded", "failed", "cancelled")
    UNFINISHED = (QUEUED, RUNNING)

    owner = models.ForeignKey(User, models.PROTECT, related_name="submissions")
    app = models.CharField(max_length=50, blank=True)  # empty for a script
    params = models.JSONField(default=dict)
    script = models.CharField(max_length=255, blank=True)
    code = models.TextField(blank=True)
    args = models.JSONField(default=list)
    datasets = models.ManyToManyField(Dataset, related_name="submissions")
    pool = models.CharField(max_length=160)
    directory = models.CharField(max_length=100)  # within the data directory
    state = models.CharField(max_length=10, choices=[(state, state) for state in STATES], default=QUEUED, db_index=True)
    error = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True)
    # Set for as long as it takes up one of the drivers' places, which a cancelled one does until its driver has gone.
    admitted = models.DateTimeField(null=True, db_index=True)
    started = models.DateTimeField(null=True)
    ended = models.DateTimeField(null=True)

    objects = Owned.as_manager()

    class Meta:
        ordering = ["-id"]
        default_permissions = ()
        permissions = [("run_code", "Can run their own code")]

    def get_absolute_url(self) -> str:
        return reverse("submission", args=[self.pk])

    @property
    def title(self) -> str:
        return CATALOG[self.app].title if self.app else self.script

    @property
    def files(self) -> SubmissionFiles:
        return SubmissionFiles(self.directory)

    @property
    def is_finished(self) -> bool:
        return self.state not in self.UNFINISHED

    @property
    def has_result(self) -> bool:
        return bool(self.app) and self.state == self.SUCCEEDED

    @property
    def seconds(self) -> float | None:
        return ((self.ended or timezone.now()) - self.started).total_seconds() if self.started else None
