"""A submission, as the API takes it and gives it."""

import hashlib
import json
from datetime import datetime
from typing import Any

from ninja import Field, Schema

from engine.core.conf import without_secrets
from jobs.api.shapes import Body, Text
from jobs.models import Submission

# Those of the first release. A stored digest has each of them, even if it was not given.
_ALWAYS_DIGESTED = {"app", "dataset", "params", "code", "name", "args", "conf", "datasets", "pool"}
LONGEST_TIMEOUT = 365 * 24 * 3600


class SubmissionIn(Body):
    """One of three: a built-in `app` with its input, a script or a notebook as `code`, or one at `path`."""

    app: Text | None = None
    dataset: int | None = None
    params: dict[Text, Any] | None = None
    code: Text | None = None
    path: Text | None = Field(None, description="In your folder: a file to run, or the input of `app`.")
    paths: list[Text] | None = Field(None, description="In your folder: the tables of the application `sql`.")
    name: Text | None = None
    args: list[Text] | None = None
    conf: dict[Text, Text] | None = None
    datasets: list[int] | None = None
    pool: Text | None = None
    after: list[int] | None = Field(None, description="The ids of your submissions that must succeed first.")
    timeout: float | None = Field(None, gt=0, le=LONGEST_TIMEOUT, description="The seconds that it may run.")
    labels: list[Text] | None = Field(None, description="Words to find it by.")
    show_data: bool | None = Field(None, description="Whether its dashboard shows the first records of each partition.")

    def digest(self) -> str:
        """The same for the same body, in every release."""
        fields = self.model_dump(exclude_none=True) | self.model_dump(include=_ALWAYS_DIGESTED)
        return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


class SubmissionOut(Schema):
    id: int
    name: str
    state: str
    error: str | None  # why it failed, or why it was cancelled with the rest of its chain
    warnings: list[str]  # doubts about how a built-in application's file was read
    owner: str = Field(validation_alias="owner.username")
    app: str | None
    path: str | None
    inputs: list[str]  # the names of its datasets, and the paths of its inputs in the folder
    datasets: list[int]
    params: dict[str, Any]
    args: list[str]
    conf: dict[str, str]
    pool: str
    timeout: float | None
    labels: list[str]
    after: list[int]
    waiting_for: list[int]  # those of `after` that have yet to succeed
    applications: list[str]  # their ids, for the monitoring routes
    size: int | None  # the bytes that it keeps on disk, once it has ended
    created: datetime
    started: datetime | None
    ended: datetime | None

    @staticmethod
    def resolve_name(submission: Submission) -> str:
        return submission.app or submission.script or submission.title

    @staticmethod
    def resolve_error(submission: Submission) -> str | None:
        return submission.error or None

    @staticmethod
    def resolve_warnings(submission: Submission) -> list[str]:
        return [warning.text for warning in submission.caveats.warnings]

    @staticmethod
    def resolve_app(submission: Submission) -> str | None:
        return submission.app or None

    @staticmethod
    def resolve_path(submission: Submission) -> str | None:
        if len(submission.input_paths) == 1:
            return submission.input_paths[0]
        return submission.path or None

    @staticmethod
    def resolve_datasets(submission: Submission) -> list[int]:
        return [dataset.pk for dataset in submission.datasets.all()]

    @staticmethod
    def resolve_conf(submission: Submission) -> dict[str, str]:
        return without_secrets(submission.conf.items())

    @staticmethod
    def resolve_applications(submission: Submission) -> list[str]:
        return [application.pk for application in submission.applications.all()]


_COUNT_SCRIPT = """\
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
print(spark.range(1000).count())
"""
_NOTEBOOK = {
    "cells": [{"cell_type": "code", "source": "6 * 7", "metadata": {}, "outputs": [], "execution_count": None}],
    "metadata": {},
    "nbformat": 4,
    "nbformat_minor": 4,
}
# For the API's page. None needs anything to have been uploaded, and the first needs no permission to run code.
EXAMPLES = {
    "sql": {
        "summary": "A built-in application: SQL",
        "value": {"app": "sql", "params": {"query": "SELECT id, id * id AS square FROM range(5)"}, "labels": ["demo"]},
    },
    "script": {"summary": "A script", "value": {"code": _COUNT_SCRIPT, "name": "count.py", "timeout": 300}},
    "notebook": {"summary": "A notebook", "value": {"code": json.dumps(_NOTEBOOK), "name": "answer.ipynb"}},
}
