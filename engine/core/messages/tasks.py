"""The exchange between a slot and a runner, and the ways in which an attempt at a task can end."""

from typing import Literal, NamedTuple, get_args

# What a runner may say of its attempt. With "fetch_failed", some of the task's shuffle input has been lost.
RunnerOutcome = Literal["succeeded", "failed", "fetch_failed"]
RUNNER_OUTCOMES: tuple[RunnerOutcome, ...] = get_args(RunnerOutcome)

# The others are said by the slot or the board, when the runner cannot speak for itself:
#   lost        its process or its slot was ended from outside
#   killed      the task was cancelled, or another attempt finished first
#   crashed     its process died by the task's own doing
#   over_limit  it used too much memory, printed too much, or started too many processes
Outcome = RunnerOutcome | Literal["lost", "killed", "crashed", "over_limit"]


class TaskIdentity(NamedTuple):
    """Which attempt at which task. A slot sends it to have a runner make that attempt, with the ticket as payload."""

    task_set: int
    stage: int
    partition: int
    attempt: int


class RunnerReport(NamedTuple):
    """What a runner tells its slot, for history. The payload is the `TaskReport`, which only the driver unpickles."""

    outcome: RunnerOutcome
    metrics: dict[str, int]
    error: str
