"""The entries of a Redis Stream. An offset is the id of the last one that was read."""

from __future__ import annotations

import sys
from datetime import UTC, datetime

from engine.io.feeds.redis_streams import Entry, RedisFeed, fields_of
from engine.io.filesystem import Location
from engine.sql import types as t
from engine.sql.execution.rdds import Batches
from engine.sql.sources.options import Options
from engine.sql.sources.source import Source
from engine.sql.streaming.sources.source import Splits, StreamSource, required
from engine.sql.values.conversion import to_batch

_SCHEMA = t.StructType().add("id", t.STRING).add("timestamp", t.TIMESTAMP).add("fields", t.MapType(t.STRING, t.STRING))
_USUAL_LIMIT = 100_000  # the driver holds a batch's entries


class RedisSource(StreamSource):
    kind = "redis"
    schema = _SCHEMA

    def __init__(self, options: Options, slots: int) -> None:
        key = required(options, "key")
        self.description = f"Redis Stream {key}"
        self._feed = RedisFeed(required(options, "url"), key)
        self._start = options.text("startingOffsets", "earliest")
        self._limit = options.number("maxOffsetsPerTrigger") or _USUAL_LIMIT
        self._slots = slots

    def open(self, directory: Location) -> str:
        return self._feed.place_of(self._start)

    def latest(self, start: str) -> str:
        return self._feed.newest() if self._feed.entries(start, 1) else start

    def limited(self, start: str, latest: str) -> str:
        entries = self._feed.entries(start, self._limit, latest)
        return entries[-1][0].decode() if entries else start

    def rows(self, start: str, end: str) -> Source:
        entries = self._feed.entries(start, sys.maxsize, end)
        share = len(entries) // self._slots + 1
        splits = [entries[first : first + share] for first in range(0, len(entries), share)]
        return Splits(_SCHEMA, self.description, splits, _batches, len(entries))

    def close(self) -> None:
        self._feed.close()


def _batches(wanted: list[int], entries: list[Entry]) -> Batches:
    rows = []
    for entry_id, fields in entries:
        milliseconds = int(entry_id.partition(b"-")[0])
        rows.append((entry_id.decode(), datetime.fromtimestamp(milliseconds / 1000, UTC), fields_of(fields)))
    yield to_batch(rows, _SCHEMA, wanted)
