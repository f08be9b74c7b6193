"""The task board: task sets wait in Redis, and slots claim from them.

There is no scheduler process. Every decision is made by the Lua scripts beside this file, which Redis runs one
at a time. Only supervisors hold a board; users' code cannot reach its keys.
"""

import json
import socket
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from redis import Redis
from redis.exceptions import NoScriptError

from engine.core import settings
from engine.scheduler.pools import Pool

APPLICATION_LEASE = 10.0
TASK_SET_LIMIT = 500  # for one application at one time, since every script reads them all


def bell(slot: str) -> str:
    return f"board:bell:{slot}"


def _source(name: str) -> str:
    """The first line lets it run when Redis is full, which is when an application most needs to be stopped."""
    return "#!lua flags=allow-oom\n" + "\n".join(
        (Path(__file__).parent / "lua" / f"{part}.lua").read_text() for part in ("state", "fairness", name)
    )


class Report(NamedTuple):
    """How a slot's turn at a task ended."""

    outcome: str
    payload: bytes = b""
    details: dict[str, Any] | None = None


class Claim(NamedTuple):
    task: dict[str, Any] | None
    ticket: bytes
    retry_after: float | None  # when a task that prefers another slot stops waiting for it


class Board:
    def __init__(self, redis: Redis, clock: Callable[[], float] | None = None) -> None:
        """Time is Redis's own unless a clock is given, so that machines need not agree on it."""
        self.redis: Any = redis
        self._clock = clock
        self._scripts = {name: redis.register_script(_source(name)) for name in ("beat", "claim", "control", "submit")}
        self._slot: dict[str, Any] = {"host": socket.gethostname(), "lease": settings.slot_lease()}
        self._time_slice = settings.time_slice()

    def _run(self, script: str, *payloads: bytes | str, send: Callable[..., Any] | None = None, **request: Any) -> Any:
        request["now"] = self._clock() if self._clock else None
        given = {name: value for name, value in request.items() if value is not None}  # null is not nil to Lua
        arguments = json.dumps(given), *payloads
        if send:
            with suppress(NoScriptError):  # it has not run, and the usual way loads it
                return send(b"EVALSHA", self._scripts[script].sha, b"0", *arguments)
        return self._scripts[script](args=arguments)

    def open_application(self, application: str, cap: int = 0, recorded: bool = True) -> None:
        self._run(
            "control", action="open_app", app=application, cap=cap, lease=APPLICATION_LEASE, unrecorded=not recorded
        )

    def close_application(self, application: str) -> None:
        self._run("control", action="close_app", app=application)

    def submit(
        self, application: str, queues: Mapping[str, list[str]], ticket: bytes, events: str = "", **task_set: Any
    ) -> list[str] | None:
        """Add tasks, listed by the slot they prefer. Returns the idle slots to offer them to, or None if refused."""
        offers = self._run(
            "submit", ticket, events, app=application, queues=queues, set_limit=TASK_SET_LIMIT, **task_set
        )
        return None if offers is None else [slot.decode() for slot in offers]

    def cancel(self, application: str, task_set: int, partition: int | None = None) -> None:
        self._run("control", action="cancel", app=application, number=task_set, partition=partition)

    def beat_application(self, application: str) -> dict[str, Any]:
        return json.loads(self._run("beat", app=application, lease=APPLICATION_LEASE))

    def join(self, slot: str) -> None:
        self._run("control", action="join", slot=slot, **self._slot)

    def drain(self, slot: str) -> bool:
        """Let a slot finish what it holds, and give it nothing more. True once it holds nothing."""
        return bool(self._run("control", action="drain", slot=slot))

    def leave(self, slot: str) -> None:
        self._run("control", action="leave", slot=slot)

    def claim(
        self, slot: str, last: Report | None = None, leaving: bool = False, send: Callable[..., Any] | None = None
    ) -> Claim:
        outcome, payload, details = last or (None, b"", None)
        described, *ticket = self._run(
            "claim", payload, send=send, slot=slot, outcome=outcome, details=details, leaving=leaving, **self._slot
        )
        reply = json.loads(described.decode())
        return Claim(reply.get("task"), ticket[0] if ticket else b"", reply.get("retry_after"))

    def beat_slot(self, slot: str, applications: list[str]) -> dict[str, Any]:
        return json.loads(self._run("beat", slot=slot, apps=applications, time_slice=self._time_slice, **self._slot))

    def configure_pools(self, pools: Mapping[str, Pool], between_pools: str = "FAIR") -> None:
        self._run(
            "control",
            action="configure_pools",
            fifo=between_pools == "FIFO",
            pools={name: asdict(pool) for name, pool in pools.items()},
        )

    def has_pool(self, name: str) -> bool:
        return self.redis.hexists("board:pools", name)

    def kill(self, slot: str) -> bool:
        """Have a slot kill itself at its next beat. False if there is no such slot."""
        return bool(self._run("control", action="kill", slot=slot))

    def look(self, sample: bool = False) -> dict[str, Any]:
        """The whole state, as lua/state.lua describes it. A sample starts the count of `spent` afresh."""
        return json.loads(self._run("control", action="look", sample=sample))

    def live_slots(self) -> list[str]:
        state = self.look()
        return [
            name
            for name, slot in state["slots"].items()
            if slot["expires"] > state["time"] and not slot.get("draining")
        ]
