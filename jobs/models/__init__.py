from jobs.models.accounts import ApiToken
from jobs.models.history import Application, Block, Executor, Job, RecorderPosition, Round, Stage, TaskAttempt
from jobs.models.pools import Pool, Scheduling
from jobs.models.work import Dataset, Submission

__all__ = [
    "ApiToken",
    "Application",
    "Block",
    "Dataset",
    "Executor",
    "Job",
    "Pool",
    "RecorderPosition",
    "Round",
    "Scheduling",
    "Stage",
    "Submission",
    "TaskAttempt",
]
