"""A driver's calls to its supervisor, and the answers. engine/cluster/link.py makes the calls."""

from typing import Any, NamedTuple

# The tasks to launch, each as its partition and attempt, by the slot that they prefer. "" is no preference.
TaskQueues = dict[str, list[tuple[int, int]]]


class Open(NamedTuple):
    """Start an application. The answer is `Opened`."""

    name: str
    conf: dict[str, str]
    cap: int  # the most slots that it may use at once, or 0 for no limit
    directory: str
    pools: dict[str, dict[str, Any]]  # for `local[k]`: the fields of each `Pool`, by its name


class Opened(NamedTuple):
    store: dict[str, Any]  # the fields of a `StoreAccess`
    slots: int
    runner_memory: int | None


class Submit(NamedTuple):
    """Put tasks on the board. The payload is their task set's ticket."""

    task_set: int
    job: int
    stage: int
    stage_attempt: int
    pool: str | None
    locality_wait: float
    queues: TaskQueues
    events: list[dict[str, Any]]  # as in `Record`; they must reach history before the tasks' own events do


class Cancel(NamedTuple):
    """Stop one task's running attempts or, with no partition, all that is left of the task set."""

    task_set: int
    partition: int | None


class Record(NamedTuple):
    """Add events to history."""

    events: list[dict[str, Any]]  # the fields of each `DriverEvent`


class Look(NamedTuple):
    """Ask what the application is running. The answer is `Activity`."""


class Activity(NamedTuple):
    running: list[tuple[int, int, float]]  # each task's task set, partition and seconds so far
    slots: list[tuple[str, int]]  # each slot's host, and how many of this application's tasks it is running


class Close(NamedTuple):
    """End the application. The answer is `Closed`."""


class Closed(NamedTuple):
    """The application's tasks have been stopped, and its store freed."""


class Refusal(NamedTuple):
    """The last words of a supervisor that cannot go on, in place of any answer."""

    reason: str


CALLS = (Submit, Record, Cancel, Look, Open, Close)
Answer = Opened | Activity | Closed
