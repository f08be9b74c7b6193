"""The database's tables."""

from jobs.models.accounts import ApiToken, AuditEntry, JoinLink, OwnQuota, SignInAttempt
from jobs.models.assignments import Assignment, HandIn
from jobs.models.history import (
    Application,
    Batch,
    Block,
    CachedRDD,
    DataSample,
    Departure,
    Executor,
    Job,
    PlanStep,
    Query,
    RecorderPosition,
    Source,
    Stage,
    StageRDD,
    TaskAttempt,
)
from jobs.models.identities import Identity
from jobs.models.pools import Pool, Scheduling
from jobs.models.sent_forms import SentForm
from jobs.models.work import Cell, Dataset, Submission

__all__ = [
    "ApiToken",
    "Application",
    "Assignment",
    "AuditEntry",
    "Batch",
    "Block",
    "CachedRDD",
    "Cell",
    "DataSample",
    "Dataset",
    "Departure",
    "Executor",
    "HandIn",
    "Identity",
    "Job",
    "JoinLink",
    "OwnQuota",
    "PlanStep",
    "Pool",
    "Query",
    "RecorderPosition",
    "Scheduling",
    "SentForm",
    "SignInAttempt",
    "Source",
    "Stage",
    "StageRDD",
    "Submission",
    "TaskAttempt",
]
