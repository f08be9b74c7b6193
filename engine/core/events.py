"""The stream of events from which history is recorded. docs/formats.md lists their fields."""

import json
import time
from collections.abc import Iterable
from typing import Any

VERSION = 1
STREAM = "events"
STREAM_LIMIT = 500_000

Event = dict[str, Any]

# What a task may say that it did.
METRICS = (
    *(
        f"{flow}_{unit}"
        for flow in ("input", "output", "shuffle_read", "shuffle_write")
        for unit in ("bytes", "records")
    ),
    *("blocks_computed", "blocks_read", "cpu_microseconds", "result_bytes", "spill_bytes"),
)

# What a driver may say about its own application. Supervisors and the scheduler say the rest.
DRIVER_EVENTS = frozenset(
    [
        "job_started",
        "job_ended",
        "stage_planned",
        "stage_started",
        "stage_ended",
        "blocks_changed",
        "source_seen",
        "query_started",
        "query_ended",
        "batch_ended",
    ]
)


def event(kind: str, **fields: Any) -> Event:
    return {"type": kind, "time": time.time(), **fields}


def encode(events: Iterable[Event], application: str | None) -> str:
    """One stream entry. The application is named outside the events, so none of them can claim another's."""
    return json.dumps({"version": VERSION, "application": application, "events": list(events)})


def publish(redis: Any, events: Iterable[Event], application: str | None = None) -> None:
    redis.xadd(STREAM, {"json": encode(events, application)}, maxlen=STREAM_LIMIT)


def storable(text: str) -> str:
    """Users' text without what a database refuses: NUL, and halves of surrogate pairs."""
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")
