"""The pools that the lesson `fair_pools` is lent for as long as it runs. Each serves its jobs in order of arrival."""

BOTH_JOBS = "both jobs"
LONG_JOB = "long job"
SHORT_JOB = "short job"


def lent_to(app: str, submission: int) -> dict[str, str]:
    """Their names on the task board, by the names that the driver asks for."""
    if app != "fair_pools":
        return {}
    return {name: f"lesson {submission}: {name}" for name in (BOTH_JOBS, LONG_JOB, SHORT_JOB)}
