"""What the API takes and gives."""

from datetime import datetime
from typing import Any

from ninja import Schema
from pydantic import BaseModel, ConfigDict

from jobs.models import Submission


class DatasetOut(Schema):
    id: int
    name: str
    size: int
    created: datetime


class AppOut(Schema):
    name: str
    title: str
    description: str
    takes: str
    params: dict[str, Any]


class SubmissionIn(BaseModel):
    """Either a built-in application with its dataset, or a script."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    app: str | None = None
    dataset: int | None = None
    params: dict[str, Any] | None = None
    code: str | None = None
    args: list[str] | None = None
    datasets: list[int] | None = None
    pool: str | None = None


class SubmissionOut(Schema):
    id: int
    state: str
    error: str | None
    owner: str
    app: str | None
    params: dict[str, Any]
    args: list[str]
    pool: str
    created: datetime
    started: datetime | None
    ended: datetime | None

    @staticmethod
    def resolve_error(submission: Submission) -> str | None:
        return submission.error or None

    @staticmethod
    def resolve_owner(submission: Submission) -> str:
        return submission.owner.username

    @staticmethod
    def resolve_app(submission: Submission) -> str | None:
        return submission.app or None
