"""The task board: task sets wait in Redis, and slots claim from them.

There is no scheduler process. Every decision is made by the Lua code beside this file, which Redis runs one call
at a time. A call reads only the records that it needs, so its cost does not grow with the cluster.
Only supervisors hold a board; users' code cannot reach its keys.
"""

import json
import socket
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from redis import Redis
from redis.exceptions import ResponseError

from engine.core import settings
from engine.core.messages.supervisor import TaskQueues
from engine.core.messages.tasks import Outcome
from engine.scheduler.board_state import BoardState, HeldTask
from engine.scheduler.pools import Pool

APPLICATION_LEASE = 10.0
TASK_SET_LIMIT = 500  # for one application at one time
RUNS_PER_CALL = 2_000  # of consecutive partitions. More are submitted in several calls, so that none holds Redis long.
ORDERS = b"orders"  # what a slot's bell says when there is more to tell than that tasks are waiting
# Each uses only those before it.
_LUA_FILES = (
    *("records", "events", "accounts", "task_sets", "slots", "fairness"),
    *("claim", "submit", "beat", "control", "whole"),
)

Send = Callable[..., Any]  # sends one command to Redis, on a connection that the caller holds


def bell(slot: str) -> str:
    """The channel on which a slot hears that there is work, or that it has orders."""
    return f"board:bell:{slot}"


@cache
def _library() -> tuple[str, str]:
    """The name and the source of the Redis function. Unlike a script, it is not set up again for every call."""
    directory = Path(__file__).parent / "lua"
    code = "\n".join((directory / f"{part}.lua").read_text() for part in _LUA_FILES)
    name = f"kindling_{zlib.crc32(code.encode()):08x}"  # so that a Redis which outlives an upgrade gets the new one
    # This flag lets it run when Redis is full, which is when an application most needs to be stopped.
    registration = f"redis.register_function({{function_name = '{name}', callback = answer, flags = {{'allow-oom'}}}})"
    return name, f"#!lua name={name}\n{code}\n{registration}"


def _runs(tasks: list[tuple[int, int]]) -> Iterator[tuple[int, int, int]]:
    """Tasks of consecutive partitions and the same attempt, as the first partition, their count and the attempt."""
    first = count = shared_attempt = 0
    for partition, attempt in tasks:
        if count and (partition != first + count or attempt != shared_attempt):
            yield first, count, shared_attempt
            count = 0
        if not count:
            first, shared_attempt = partition, attempt
        count += 1
    if count:
        yield first, count, shared_attempt


def _in_calls(queues: TaskQueues) -> Iterator[dict[str, Any]]:
    """The queues as submit.lua takes them, a part for each call."""
    part: dict[str, Any] = {}
    run_count = 0
    for slot, tasks in queues.items():
        for first, count, attempt in _runs(tasks):
            if run_count == RUNS_PER_CALL:
                yield part
                part, run_count = {}, 0
            queue = part.setdefault(slot, {"tasks": 0, "runs": []})
            queue["tasks"] += count
            queue["runs"].append(f"{first} {count} {attempt}")
            run_count += 1
    yield part


class NewTaskSet(NamedTuple):
    """What the board needs to know of a task set, beside its tasks."""

    number: int
    stage: int
    stage_attempt: int
    pool: str
    mode: str  # of that pool, unless staff have defined it
    order: float  # when its job arrived
    locality_wait: float  # how long a task waits for the slot that it prefers
    pool_id: int | None = None  # by which the board finds the pool if it has been renamed


class SlotReport(NamedTuple):
    """How a slot's turn at a task ended."""

    outcome: Outcome | Literal["suspended"]
    payload: bytes = b""  # for the driver
    details: dict[str, Any] | None = None  # for history: the task's metrics, and any "error"


class Claim(NamedTuple):
    task: HeldTask | None
    ticket: bytes  # it may be empty if it is the same as that of the slot's last task
    retry_after: float | None  # when a task that prefers another slot stops waiting for it


class SlotOrders(NamedTuple):
    """What a slot is told when it answers its bell."""

    ended_apps: list[str]  # those that the slot still has runners for
    suspended: list[HeldTask]  # the slot's suspended tasks that are still wanted
    kill: bool  # its running task is not wanted
    suspend: bool = False  # its running task must give way to another
    die: bool = False  # staff have asked it to kill itself


class WorkerNews(NamedTuple):
    """The board's reply to a worker's beat."""

    orphans: list[str]  # applications whose leases have run out, and which the caller must release
    slots: int  # how many of the worker's it knows


class Load(NamedTuple):
    slots: int  # that are alive and not draining
    free: int
    waiting: int  # tasks that a free slot could take


class ApplicationNews(NamedTuple):
    """The board's reply to the beat of a driver's supervisor."""

    orphans: list[str]
    alive: bool  # the board still knows the application
    offers: list[str]  # idle slots that the caller must tell of waiting tasks


class Board:
    def __init__(
        self, redis: Redis, clock: Callable[[], float] | None = None, worker: str = "", host: str = ""
    ) -> None:
        """A slot's board names its worker. Time is Redis's own unless a clock is given, so machines need not agree."""
        self.redis: Any = redis
        self._clock = clock
        self._of_worker: dict[str, Any] = {
            "worker": worker,
            "host": host or socket.gethostname(),
            "lease": settings.slot_lease(),
            "time_slice": settings.time_slice(),
        }

    def _run(self, action: str, *payloads: bytes | str, send: Send | None = None, **request: Any) -> Any:
        """Call the Lua function of that name in `actions`. It gets the keyword arguments as its `request`."""
        request.update(action=action, now=self._clock() if self._clock else None)
        given = {name: value for name, value in request.items() if value is not None}  # null is not nil to Lua
        name, source = _library()
        call = partial(send or self.redis.execute_command, "FCALL", name, 0, json.dumps(given), *payloads)
        try:
            return call()
        except ResponseError as error:
            if str(error) != "Function not found":  # Redis has no code for this error, and its client no class
                raise
        self.redis.function_load(source, replace=True)  # this Redis is new, or has been restarted
        return call()

    # For a driver's supervisor

    def open_application(self, application: str, cap: int = 0, recorded: bool = True) -> None:
        self._run("open_app", app=application, cap=cap, lease=APPLICATION_LEASE, unrecorded=not recorded)

    def close_application(self, application: str) -> None:
        self._run("close_app", app=application)

    def submit(
        self, application: str, task_set: NewTaskSet, queues: TaskQueues, ticket: bytes, events: str = ""
    ) -> list[str] | None:
        """Add tasks to a task set. Returns the idle slots to offer them to, or None if the board refuses them."""
        offers: list[str] = []
        for part in _in_calls(queues):
            offered = self._run(
                "submit", ticket, events, app=application, queues=part, set_limit=TASK_SET_LIMIT, **task_set._asdict()
            )
            if offered is None:
                return None
            offers += [slot.decode() for slot in offered]
            events = ""
        return offers

    def has_tasks(self, application: str) -> bool:
        return bool(self.redis.exists(f"board:sets_of:{application}"))

    def cancel(self, application: str, task_set: int, partition: int | None = None) -> None:
        self._run("cancel", app=application, number=task_set, partition=partition)

    def beat_application(self, application: str) -> ApplicationNews:
        """Renew an application's lease."""
        reply = self._run("beat_app", app=application, lease=APPLICATION_LEASE)
        return ApplicationNews(**json.loads(reply))

    # For a slot

    def join(self, slot: str) -> None:
        self._run("join", slot=slot, **self._of_worker)

    def drain(self, slot: str) -> bool:
        """Let a slot finish what it holds, and give it nothing more. True once it holds nothing."""
        return bool(self._run("drain", slot=slot))

    def leave(self, slot: str) -> None:
        self._run("leave", slot=slot)

    def claim(
        self, slot: str, last: SlotReport | None = None, leaving: bool = False, send: Send | None = None
    ) -> Claim:
        """Report on the slot's last task and take its next. A slot that is `leaving` goes idle if there is none."""
        outcome, payload, details = last or (None, b"", None)
        encoded, ticket = self._run(
            "claim",
            payload,
            send=send,
            slot=slot,
            outcome=outcome,
            details=details,
            leaving=leaving,
            **self._of_worker,
        )
        reply = json.loads(encoded.decode())
        return Claim(reply.get("task"), ticket, reply.get("retry_after"))

    def orders(self, slot: str, applications: list[str]) -> SlotOrders:
        """For a slot that has runners for these applications."""
        reply = self._run("orders", slot=slot, apps=applications, **self._of_worker)
        return SlotOrders(**json.loads(reply))

    def beat_worker(self, silent_slots: list[str]) -> WorkerNews:
        """Renew the lease of all the worker's slots, but for those that have fallen silent."""
        return WorkerNews(**json.loads(self._run("beat_worker", silent=silent_slots, **self._of_worker)))

    # For the service

    def configure_pools(
        self, pools: Mapping[str, Pool], between_pools: str = "FAIR", ids: Mapping[str, int] | None = None
    ) -> None:
        """A pool whose id had another name at the last call has been renamed, and keeps its tasks."""
        self._run(
            "configure_pools",
            fifo=between_pools == "FIFO",
            pools={name: asdict(pool) for name, pool in pools.items()},
            ids=dict(ids or {}),
        )

    def pool_ids(self) -> dict[str, int]:
        return {name.decode(): int(pool_id) for pool_id, name in self.redis.hgetall("board:pool_names").items()}

    def has_pool(self, name: str) -> bool:
        return self.redis.hexists("board:pools", name)

    def kill(self, slot: str) -> bool:
        """Have a slot kill itself. False if there is no such slot."""
        return bool(self._run("kill", slot=slot))

    def look(self, sample: bool = False) -> BoardState:
        """The whole state. A sample starts the count of `spent` afresh."""
        return json.loads(self._run("look", sample=sample))

    def load(self) -> Load:
        return Load(*self._run("load"))

    def live_slots(self) -> list[str]:
        return [name for name, slot in self.look()["slots"].items() if not slot.get("draining")]
