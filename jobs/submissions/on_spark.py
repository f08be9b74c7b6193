"""What may run in a pool of real Spark."""

from engine.core.errors import SetupError
from jobs.models import Submission
from jobs.real_spark.pools import spark_pools


def objection(submission: Submission) -> str:
    """Empty if it may run in its pool. Spark's executors are not confined, so being open to everybody is not enough."""
    name = submission.pool
    try:
        if name not in spark_pools():
            return ""
    except SetupError as error:
        return f"The operator's list of pools cannot be read. {error}"
    if not submission.owner.pools.filter(name=name).exists():
        return f"The pool {name!r} is real Spark, and only its members may use it."
    if submission.app or submission.is_console or submission.is_notebook:
        return f"The pool {name!r} is real Spark, which runs only scripts. Choose another pool for this."
    return ""
