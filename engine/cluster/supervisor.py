"""A driver's supervisor: carries out its calls on the task board and the event stream.

The driver runs users' code, so every value that it sends is checked, and the supervisor itself says which application
the call is for.
"""

import secrets
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from engine.cluster.store_watch import StoreWatch
from engine.core import events, settings
from engine.core.messages import supervisor as calls
from engine.core.messages.envelope import Envelope
from engine.core.units import MB, format_size
from engine.executor import registry
from engine.scheduler.board import TASK_SET_LIMIT, Board, NewTaskSet
from engine.scheduler.pools import Pool
from engine.storage.connection import connect

BEAT = 0.5
MAX_TASKS = 1_000_000  # in one stage
MAX_QUEUES = 10_000  # slots that one stage's tasks prefer
MAX_NAME = 200  # characters, for an application, a slot, a pool or a setting
MAX_LOCALITY_WAIT = 60.0
MAX_EVENT_BYTES = 256 * MB  # from one driver, or one batch of its stream; later events are not recorded


class Refused(Exception):
    """The driver cannot go on. The message says why, to its user."""


@dataclass(frozen=True)
class Terms:
    """What the driver may do. They come from whoever started it, never from the driver."""

    scratch_root: Path
    pool: str
    other_pools: frozenset[str] | None = None  # those that its threads may choose; None is any
    shares_cluster: bool = True  # False for `local[k]`
    submission: int | None = None
    working_directory: str | None = None  # an operator's driver names its own
    reach: registry.Reach | None = None
    home: str | None = None
    warn: Callable[[str], None] = field(default=lambda text: None)
    on_batch: Callable[[], None] = field(default=lambda: None)  # called when a stream has ended a batch
    pool_ids: Mapping[str, int] | None = None  # by the names that the pools had then; None is to ask the board
    lent_pools: Mapping[str, str] = field(default_factory=dict)  # FIFO pools of its own, by what the driver calls them


class Supervisor:
    def __init__(self, url: str, terms: Terms, offer: Callable[[str], None]) -> None:
        """`offer` tells an idle slot that tasks are waiting."""
        self._url = url
        self._terms = terms
        self._offer = offer
        self.board = Board(connect(url))
        self.application: str | None = None
        self._is_recorded = terms.shares_cluster and settings.history_kept() > 0
        self._store_watch: StoreWatch | None = None
        self._next_beat = 0.0
        self._event_bytes = 0
        self._job_arrivals: dict[int, float] = {}  # the board serves a FIFO pool's jobs in this order
        self._pools_seen: set[str] = set()
        self._pool_ids = dict(terms.pool_ids or {})

    def handle(self, message: Envelope) -> calls.Answer | None:
        """Do what the driver asks, and return the answer if it waits for one."""
        try:
            call = message.open(*calls.CALLS)
            match call:
                case calls.Submit() if self.application:
                    self._submit(self.application, call, ticket=message.payload)
                case calls.Record() if self.application:
                    self._notice_batches(call.events)
                    if encoded := self._encode(call.events):
                        events.append(self.board.redis, encoded)
                case calls.Cancel() if self.application:
                    partition = None if call.partition is None else _checked_number(call.partition)
                    self.board.cancel(self.application, _checked_number(call.task_set), partition)
                case calls.Look():
                    return self._look()
                case calls.Open():
                    return self._open(call)
                case calls.Close():
                    self.close()
                    return calls.Closed()
        except (TypeError, ValueError, KeyError, AttributeError, OverflowError) as error:
            raise Refused(f"The driver sent a message that made no sense: {error!r}") from None
        return None

    def _open(self, call: calls.Open) -> calls.Opened:
        self.close()
        terms = self._terms
        cluster_quota = settings.store_memory()
        kind = "app" if terms.shares_cluster else "local"
        self.application = application = f"{kind}-{time.strftime('%Y%m%d%H%M%S')}-{secrets.token_hex(3)}"
        entry = registry.Entry(
            id=application,
            password=secrets.token_hex(24),
            scratch=str(terms.scratch_root / application),
            quota=settings.application_store_memory() if terms.shares_cluster else cluster_quota,
            cluster_quota=cluster_quota,
            working_directory=terms.working_directory or str(call.directory),
            shares_cluster=terms.shares_cluster,
            reach=terms.reach,
            home=terms.home,
            cluster_url=settings.store_url() if terms.shares_cluster else "",
        )
        self.board.open_application(application, _checked_number(call.cap), recorded=self._is_recorded)
        registry.register(self.board.redis, entry)
        self._job_arrivals.clear()
        if terms.shares_cluster:
            from engine.core.events.cluster import ApplicationStarted  # here, so that `local[k]` starts sooner

            self._store_watch = StoreWatch(self.board.redis, entry)
            name = str(call.name)[:MAX_NAME]
            started = ApplicationStarted(name=name, submission=terms.submission, conf=_shortened(call.conf))
            events.publish(self.board.redis, started, application)
        else:
            self.board.configure_pools({name: Pool(**fields) for name, fields in call.pools.items()})
        return calls.Opened(
            store=entry.store_access(self._url),
            slots=self.board.load().slots,
            runner_memory=settings.runner_memory() if terms.shares_cluster else None,
        )

    def _submit(self, application: str, call: calls.Submit, ticket: bytes) -> None:
        self._notice_batches(call.events)
        queues = _checked_queues(call.queues)
        lent_pool = self._terms.lent_pools.get(str(call.pool))
        pool = lent_pool or self._choose_pool(call.pool)
        task_set = NewTaskSet(
            number=_checked_number(call.task_set),
            stage=_checked_number(call.stage),
            stage_attempt=_checked_number(call.stage_attempt),
            pool=pool,
            pool_id=self._pool_ids.get(pool),
            mode="FAIR" if self._terms.shares_cluster and not lent_pool else "FIFO",
            order=self._arrival_of(_checked_number(call.job)),
            locality_wait=min(MAX_LOCALITY_WAIT, max(0.0, float(call.locality_wait))),
        )
        offers = self.board.submit(application, task_set, queues, ticket, self._encode(call.events))
        if offers is None:
            self.beat(now=True)  # which raises if the reason is that the board has forgotten the application
            raise Refused(f"An application may run at most {TASK_SET_LIMIT} stages at once.")
        self._send_offers(offers)

    def _arrival_of(self, job: int) -> float:
        """When the job's first stage was submitted."""
        if len(self._job_arrivals) > 10 * TASK_SET_LIMIT:
            oldest = next(iter(self._job_arrivals))
            del self._job_arrivals[oldest]
        return self._job_arrivals.setdefault(job, time.time())

    def _choose_pool(self, wanted: str | None) -> str:
        """The pool that a thread asked for if its user may use that, and otherwise the user's own."""
        terms = self._terms
        if not wanted or wanted == terms.pool:
            return terms.pool
        wanted = str(wanted)[:MAX_NAME]
        is_allowed = terms.other_pools is None or wanted in terms.other_pools
        if wanted not in self._pools_seen and len(self._pools_seen) < 100:
            self._pools_seen.add(wanted)
            if terms.pool_ids is None:
                self._pool_ids = self.board.pool_ids() | self._pool_ids
            if not is_allowed:
                terms.warn(f"There is no pool {wanted!r} that you may use, so those jobs run in {terms.pool!r}.")
            elif wanted not in self._pool_ids and not self.board.has_pool(wanted):
                terms.warn(f"The pool {wanted!r} is not defined, so it has a weight of 1 and no minimum share.")
        return wanted if is_allowed else terms.pool

    def _notice_batches(self, reported: list[events.EventFields]) -> None:
        """History forgets a stream's old batches, so a stream may go on reporting for ever."""
        if any(event["type"] == "batch_ended" for event in reported):
            self._event_bytes = 0
            self._terms.on_batch()

    def _encode(self, reported: list[events.EventFields]) -> str:
        """An entry for the stream, or "" if they are not to be recorded. The recorder checks their fields."""
        if not reported or not self._is_recorded or self._event_bytes > MAX_EVENT_BYTES:
            return ""
        from engine.core.events.driver import DRIVER_EVENT_TYPES  # here, so that `local[k]` starts sooner

        encoded = events.encode([event for event in reported if event["type"] in DRIVER_EVENT_TYPES], self.application)
        self._event_bytes += len(encoded)
        if self._event_bytes > MAX_EVENT_BYTES:
            self._terms.warn("This application has run so many jobs that history will leave out the rest.")
        return encoded

    def _look(self) -> calls.Activity:
        state = self.board.look()
        activity = calls.Activity(running=[], slots=[])
        for _, slot in sorted(state["slots"].items()):
            task = slot.get("task")
            if task and task["app"] == self.application:
                activity.running.append((task["number"], task["partition"], state["time"] - task["started"]))
                activity.slots.append((slot["host"], 1))
            else:
                activity.slots.append((slot["host"], 0))
        return activity

    def has_tasks(self) -> bool:
        return self.application is not None and self.board.has_tasks(self.application)

    def beat(self, now: bool = False) -> None:
        """Renew the lease if it is time to. A driver cannot do so itself, since its user's code may never let it."""
        if not self.application or not (now or time.monotonic() >= self._next_beat):
            return
        self._next_beat = time.monotonic() + BEAT
        news = self.board.beat_application(self.application)
        for orphan in news.orphans:
            registry.release(self.board.redis, orphan, "its driver stopped answering")
        if not news.alive:
            raise Refused("The cluster lost track of this application, as happens when Redis restarts.")
        self._send_offers(news.offers)
        if self._store_watch and self._store_watch.is_over_quota():
            quota = format_size(settings.application_store_memory())
            raise Refused(
                f"The program put more than {quota} in Redis (KINDLING_APP_STORE_MEMORY). "
                "Keep data in RDDs, which spill to disk, and have tasks return and print less."
            )

    def _send_offers(self, slots: Iterable[str]) -> None:
        for slot in slots:
            self._offer(slot)

    def close(self, error: str = "") -> None:
        """End the application, if one is open: stop its tasks, and take back all that it was given."""
        if application := self.application:
            self.application = None
            if self._store_watch:
                self._store_watch.stop()
            self.board.close_application(application)
            registry.release(self.board.redis, application, error)


def _checked_number(value: object) -> int:
    if type(value) is not int or not 0 <= value < 2**31:
        raise ValueError(f"{value!r} is out of range")
    return value


def _checked_queues(queues: calls.TaskQueues) -> calls.TaskQueues:
    checked = {}
    for slot, tasks in queues.items():
        if tasks:
            checked[str(slot)[:MAX_NAME]] = [
                (_checked_number(partition), _checked_number(attempt)) for partition, attempt in tasks
            ]
    if sum(map(len, checked.values())) > MAX_TASKS or len(checked) > MAX_QUEUES:
        raise Refused(f"A stage may have at most {MAX_TASKS:,} tasks.")
    return checked


def _shortened(conf: dict[str, str]) -> dict[str, str]:
    """As much of an application's settings as history keeps."""
    first_settings = list(conf.items())[:500]
    return {str(key)[:MAX_NAME]: str(value)[:2000] for key, value in first_settings}
