"""The task board's state, as its scripts keep it and `Board.look` gives it.

Lua leaves out a field that is nil, and cannot tell an empty list from an empty mapping: both arrive as `{}`.
The records have a few more fields, which are the scripts' own bookkeeping.
"""

from typing import Literal, NotRequired, TypedDict


class HeldTask(TypedDict):
    """An attempt at a task, which a slot is running or has suspended."""

    set: str  # the id of its task set on the board: "APPLICATION:NUMBER"
    app: str
    number: int  # of its task set, within the application
    stage: int
    stage_attempt: int
    pool: str
    partition: int
    attempt: int
    locality: Literal["PROCESS_LOCAL", "NODE_LOCAL", "NO_PREF", "ANY"]
    queued: float
    started: float
    since: float  # when its present time slice began
    killed: NotRequired[bool]  # it has been cancelled, and its slot has been rung


class SlotState(TypedDict):
    host: str
    worker: str  # the `kindling up` or `kindling worker` that started it, and holds its lease
    # A lingering slot is listening for its bell. An idle one is reached through Celery. Either has then been offered.
    mode: Literal["busy", "lingering", "idle", "offered"]
    offered: NotRequired[float]  # when
    task: NotRequired[HeldTask]
    suspended: list[HeldTask]
    draining: NotRequired[bool]
    doomed: NotRequired[bool]  # staff have asked it to kill itself


class ApplicationState(TypedDict):
    running: int  # tasks
    cap: int  # the most slots that it may use at once, or 0 for no limit
    unrecorded: NotRequired[bool]  # its tasks are left out of history


class PoolState(TypedDict):
    weight: int
    min_share: int
    mode: str
    used: float  # slot time for each unit of its weight


class TaskSetState(TypedDict):
    app: str
    number: int
    stage: int
    stage_attempt: int
    pool: str
    order: float  # when its job arrived
    used: float  # slot time
    waiting: int
    preferring: int  # those of the waiting tasks that prefer some slot
    running: int
    suspended: int
    queued: float
    host_from: float  # when its tasks stop waiting for the slots that they prefer
    anywhere_from: float  # and for those slots' hosts


class BoardState(TypedDict):
    time: float
    slots: dict[str, SlotState]
    apps: dict[str, ApplicationState]
    pools: dict[str, PoolState]
    sets: dict[str, TaskSetState]
    spent: dict[str, float]  # each pool's slot time since the dashboard last took a sample
    line: list[str]  # the pools that are asking for a slot, in the order in which they would get one
    fifo: NotRequired[bool]  # jobs go in order of arrival, whatever their pools


def empty_board() -> BoardState:
    """What to show in place of a board that cannot be reached."""
    return BoardState(time=0, slots={}, apps={}, pools={}, sets={}, spent={}, line=[])
