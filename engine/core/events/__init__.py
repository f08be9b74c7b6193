"""The stream of events from which history is recorded. docs/formats.md describes its format.

Each event is a dataclass, and travels as the JSON of its fields. driver.py declares those that drivers send, which the
recorder checks, and cluster.py those of supervisors and the task board, which it trusts.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from redis import Redis

    from engine.core.events.cluster import ClusterEvent

VERSION = 1
STREAM = "events"
STREAM_LIMIT = 500_000

EventFields = dict[str, Any]  # an event as JSON has it

# What a task may say that it did.
METRICS = (
    "input_bytes",
    "input_records",
    "output_bytes",
    "output_records",
    "shuffle_read_bytes",
    "shuffle_read_records",
    "shuffle_write_bytes",
    "shuffle_write_records",
    "blocks_computed",
    "blocks_read",
    "cpu_microseconds",
    "result_bytes",
    "spill_bytes",
)

_encoder = json.JSONEncoder(default=vars)


class StreamEntry(NamedTuple):
    """The application is named outside the events, so that none of them can claim to be another's."""

    version: int
    application: str | None
    events: list[EventFields]


def encode(events: Iterable[EventFields], application: str | None) -> str:
    """One entry of the stream. The task board writes its own in the same form (`record` in events.lua)."""
    return _encoder.encode(StreamEntry(VERSION, application, list(events))._asdict())


def decode(stored: dict[bytes, bytes]) -> StreamEntry:
    """An entry as Redis returns it. One of another version may have any shape, so only its version is read."""
    entry = json.loads(stored[b"json"])
    if entry["version"] != VERSION:
        return StreamEntry(entry["version"], None, [])
    return StreamEntry(**entry)


def append(redis: Redis, encoded: str) -> None:
    redis.xadd(STREAM, {"json": encoded}, maxlen=STREAM_LIMIT)


def publish(redis: Redis, event: ClusterEvent, application: str | None = None) -> None:
    append(redis, encode([vars(event)], application))


def storable(text: str) -> str:
    """Users' text without what a database refuses: NUL, and halves of surrogate pairs."""
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")
