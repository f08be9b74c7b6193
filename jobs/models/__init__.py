from jobs.models.accounts import ApiToken, JoinLink, SignInAttempt
from jobs.models.history import (
    Application,
    Batch,
    Block,
    CachedRDD,
    Executor,
    Job,
    Query,
    RecorderPosition,
    Source,
    Stage,
    TaskAttempt,
)
from jobs.models.pools import Pool, Scheduling
from jobs.models.work import Cell, Dataset, Submission

__all__ = [
    "ApiToken",
    "Application",
    "Batch",
    "Block",
    "CachedRDD",
    "Cell",
    "Dataset",
    "Executor",
    "Job",
    "JoinLink",
    "Pool",
    "Query",
    "RecorderPosition",
    "Scheduling",
    "SignInAttempt",
    "Source",
    "Stage",
    "Submission",
    "TaskAttempt",
]
