"""A driver's supervisor: speaks for it to the task board and the event stream, and says whose its messages are."""

import secrets
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engine.core import events, settings
from engine.core.channel import Message
from engine.core.units import MB, format_size
from engine.executor import registry
from engine.scheduler.board import TASK_SET_LIMIT, Board
from engine.scheduler.pools import MODES, Pool
from engine.storage.connection import connect

BEAT = 0.25
STORE_SLACK = 64 * MB
MAX_TASKS = 1_000_000  # in one stage
MAX_EVENT_BYTES = 256 * MB  # from one driver; later events are not recorded


class Refused(Exception):
    """The driver cannot go on. The message says why, to its user."""


@dataclass(frozen=True)
class Terms:
    """What the driver may do. They come from whoever started it, never from the driver."""

    scratch_root: Path
    pool: str
    other_pools: frozenset[str] | None = None  # those that its threads may choose; None is any
    shares_cluster: bool = True
    submission: int | None = None
    working_directory: str | None = None  # an operator's driver names its own
    reach: dict[str, list[str]] | None = None
    warn: Callable[[str], None] = field(default=lambda text: None)


class Supervisor:
    def __init__(self, url: str, terms: Terms, offer: Callable[[str], None]) -> None:
        self._url, self._terms, self._offer = url, terms, offer
        self.board = Board(connect(url))
        self.application: str | None = None
        self._is_recorded = terms.shares_cluster and settings.history_kept() > 0
        self._next_beat = 0.0
        self._event_bytes = 0
        self._job_order: dict[int, float] = {}
        self._pools_seen: set[str] = set()

    def handle(self, message: Message) -> dict[str, Any] | None:
        """Do what the driver asks, and return the answer if it waits for one."""
        fields = dict(message.fields)
        try:
            match fields.pop("op"):
                case "open":
                    return self._open(**fields)
                case "close":
                    self.close()
                    return {}
                case "submit" if self.application:
                    self._submit(self.application, message.payload, **fields)
                case "cancel" if self.application:
                    partition = None if fields["partition"] is None else _whole(fields["partition"])
                    self.board.cancel(self.application, _whole(fields["number"]), partition)
                case "record" if self.application:
                    if encoded := self._encode(fields["events"]):
                        self.board.redis.xadd(events.STREAM, {"json": encoded}, maxlen=events.STREAM_LIMIT)
                case "look":
                    return self._look()
        except (TypeError, ValueError, KeyError, AttributeError, OverflowError) as error:
            raise Refused(f"The driver sent a message that made no sense: {error!r}") from None
        return None

    def _open(self, name: str, conf: dict[str, str], cap: int, directory: str, pools: dict[str, Any]) -> dict[str, Any]:
        self.close()
        terms, cluster_quota = self._terms, settings.store_memory()
        kind = "app" if terms.shares_cluster else "local"
        self.application = application = f"{kind}-{time.strftime('%Y%m%d%H%M%S')}-{secrets.token_hex(3)}"
        entry = registry.Entry(
            id=application,
            password=secrets.token_hex(24),
            scratch=str(terms.scratch_root / application),
            quota=settings.application_store_memory() if terms.shares_cluster else cluster_quota,
            cluster_quota=cluster_quota,
            working_directory=terms.working_directory or str(directory),
            shares_cluster=terms.shares_cluster,
            reach=terms.reach,
        )
        self.board.open_application(application, _whole(cap), recorded=self._is_recorded)
        registry.register(self.board.redis, entry)
        self._job_order.clear()
        if terms.shares_cluster:
            shown = {str(key)[:200]: str(value)[:2000] for key, value in list(conf.items())[:500]}
            started = events.event("application_started", name=str(name)[:200], submission=terms.submission, conf=shown)
            events.publish(self.board.redis, [started], application)
        else:
            self.board.configure_pools({name: Pool(**pool) for name, pool in pools.items()})
        return {
            "store": entry.store_access(self._url),
            "slots": len(self.board.live_slots()),
            "runner_memory": settings.runner_memory() if terms.shares_cluster else None,
        }

    def _submit(
        self, application: str, ticket: bytes, job: int, pool: str | None, queues: dict[str, Any], **fields: Any
    ) -> None:
        tasks = {
            str(slot)[:200]: [f"{_whole(p)} {_whole(a)}" for p, a in queue] for slot, queue in queues.items() if queue
        }
        if sum(map(len, tasks.values())) > MAX_TASKS or len(tasks) > 10_000:
            raise Refused(f"A stage may have at most {MAX_TASKS:,} tasks.")
        if len(self._job_order) > 10 * TASK_SET_LIMIT:
            del self._job_order[next(iter(self._job_order))]
        offers = self.board.submit(
            application,
            tasks,
            ticket,
            self._encode(fields["events"]),
            pool=self._choose_pool(pool),
            mode=MODES[self._terms.shares_cluster],
            order=self._job_order.setdefault(_whole(job), time.time()),
            locality_wait=min(60.0, max(0.0, float(fields["locality_wait"]))),
            **{name: _whole(fields[name]) for name in ("number", "stage", "stage_attempt")},
        )
        if offers is None:
            self.beat(now=True)
            raise Refused(f"An application may run at most {TASK_SET_LIMIT} stages at once.")
        self._send_offers(offers)

    def _choose_pool(self, wanted: str | None) -> str:
        terms = self._terms
        if not wanted or wanted == terms.pool:
            return terms.pool
        wanted = str(wanted)[:200]
        is_allowed = terms.other_pools is None or wanted in terms.other_pools
        if wanted not in self._pools_seen and len(self._pools_seen) < 100:
            self._pools_seen.add(wanted)
            if not is_allowed:
                terms.warn(f"There is no pool {wanted!r} that you may use, so those jobs run in {terms.pool!r}.")
            elif not self.board.has_pool(wanted):
                terms.warn(f"The pool {wanted!r} is not defined, so it has a weight of 1 and no minimum share.")
        return wanted if is_allowed else terms.pool

    def _encode(self, reported: list[events.Event]) -> str:
        if not reported or not self._is_recorded or self._event_bytes > MAX_EVENT_BYTES:
            return ""
        encoded = events.encode(
            [event for event in reported if event["type"] in events.DRIVER_EVENTS], self.application
        )
        self._event_bytes += len(encoded)
        if self._event_bytes > MAX_EVENT_BYTES:
            self._terms.warn("This application has run so many jobs that history will leave out the rest.")
        return encoded

    def _look(self) -> dict[str, Any]:
        state = self.board.look()
        own = {
            name: task
            for name, slot in state["slots"].items()
            if (task := slot.get("task")) and task["app"] == self.application
        }
        return {
            "running": [[task["number"], task["partition"], state["time"] - task["started"]] for task in own.values()],
            "slots": [[slot["host"], int(name in own)] for name, slot in sorted(state["slots"].items())],
        }

    def has_tasks(self) -> bool:
        return any(task_set["app"] == self.application for task_set in self.board.look()["sets"].values())

    def beat(self, now: bool = False) -> None:
        """Renew the lease if it is time to. A driver cannot do so itself, since its user's code may never let it."""
        if not self.application or not (now or time.monotonic() >= self._next_beat):
            return
        self._next_beat = time.monotonic() + BEAT
        reply = self.board.beat_application(self.application)
        for orphan in reply["orphans"]:
            registry.release(self.board.redis, orphan, "its driver stopped answering")
        if not reply["alive"]:
            raise Refused("The cluster lost track of this application, as happens when Redis restarts.")
        self._send_offers(reply["offers"])
        if self._terms.shares_cluster:
            self._check_store(self.application)

    def _check_store(self, application: str) -> None:
        """The store spills at its quota, but users' code can write to its keys without going through the store."""
        quota, redis = settings.application_store_memory(), self.board.redis
        is_full = redis.info("memory")["used_memory"] > settings.store_memory() + STORE_SLACK
        if is_full and registry.memory_used(redis, application) > 1.25 * quota + STORE_SLACK:
            raise Refused(
                f"The program put more than {format_size(quota)} in Redis (KINDLING_APP_STORE_MEMORY). "
                "Keep data in RDDs, which spill to disk, and have tasks return and print less."
            )

    def _send_offers(self, slots: Iterable[str]) -> None:
        for slot in slots:
            self._offer(slot)

    def close(self, error: str = "") -> None:
        if application := self.application:
            self.application = None
            self.board.close_application(application)
            registry.release(self.board.redis, application, error)


def _whole(value: Any) -> int:
    if type(value) is not int or not 0 <= value < 2**31:
        raise ValueError(f"{value!r} is out of range")
    return value
